# Calibrated and semi-naive models: a plain model whose terms are replaced by a
# weighted sum of better ones. src/core/fit/calibration.h has the plan.
#
# A *part* is some terms that get a weight each:
#   held_out       their values for the sample's rows, in the core's layout
#   feature, term  their names; terms of one name start from one weight
#   naive          whether they count towards the temperature
# and what it takes to fold the weights into the model. All of them see only the
# classes that have rows.

semi_style <- "semi_naive_bayes"

calibration_settings <- function(arguments, sparse, style = "naive_bayes") {
  arguments$laplace <- arguments[["laplace"]] %||% 1
  settings <- settings_from(
    arguments,
    style = style, usekernel = !sparse,
    peer = if (style == semi_style) "none" else "naivebayes"
  )
  if (settings$kernel != "gaussian") {
    abort(
      "A model with fitted weights always smooths with the Gaussian kernel, ",
      "not ", quote_values(settings$kernel), ". Leave `kernel` out."
    )
  }
  settings
}

# The bare model. `pairs` is the most pairs to choose, or NULL for the default.
fit_weighted <- function(training, settings, call, pairs = 0L,
                         progress = TRUE) {
  pairs <- check_pairs(pairs)
  bar <- new_progress(6L, progress && interactive())
  on.exit(bar$close())
  # Kernels would take most of a wide fit's time, and then have no part in it.
  smoothed <- joined(Filter(has_bandwidth, training$groups), "features")
  rows <- max(training$table$rows, sum(training$labels$totals))
  if (is_wide(smoothed, rows)) {
    settings$usekernel <- FALSE
    training$groups <- assign_groups(training$table, settings)
  }
  sources <- training_sources(training)
  drawn <- draw_cases(training, sources, pairs)
  summary <- summarise_training(training, sources)
  # Only a peer's tables would read the plain kernels.
  left <- if (settings$peer == "none") Filter(has_bandwidth, summary$groups)
  model <- new_model(summary, settings, call, training$data, names(left))
  # The model lacks the words and the levels that only dropped rows hold.
  sources <- lapply(model$groups, group_source, training$table, model$inputs)
  bar$step()
  sample <- inner_sample(model, sources, training$labels, drawn)
  bar$step()
  wide <- is_wide(sample$cells$features, sum(sample$effective))
  parts <- if (wide) {
    list(screened_part(sample))
  } else {
    c(feature_parts(sample, model$settings$laplace), linear_parts(sample))
  }
  for (group in Filter(has_counts, model$groups)) {
    parts <- c(parts, count_parts(group, sources[[group$id]], sample))
  }
  bar$step()
  fit <- fit_weights(parts, sample)
  bar$step()
  paired <- pair_part(fit, sample, if (wide) 0L else pairs, model, training)
  bar$step()
  if (!is.null(paired)) fit <- fit_weights(c(parts, list(paired)), sample, fit)
  model <- fold_weights(model, fit, sample)
  if (settings$style == semi_style) model$pairs <- rank_pairs(model)
  bar$step()
  add_fill(model, training, sample$row, sample$weights)
}

is_wide <- function(features, cases) length(features) > max(cases, 50)

fold_weights <- function(model, fit, sample) {
  cells <- sample$cells
  live <- sample$live
  table <- all_classes(cell_table(fit, sample), live)
  for (id in unique(cells$group)) {
    own <- cells$group == id
    values <- table[, own[cells$owner], drop = FALSE]
    if (group_kind(model$groups[[id]])$input == "levels") {
      model$groups[[id]]$terms$table <- values
    } else {
      model$groups[[id]]$terms <-
        linear_pieces(cells$knots[own[cells$owner]], cells$size[own], values)
    }
  }
  for (part in fit$parts) {
    if (is.null(part$fold)) next
    model$groups[[part$id]] <-
      part$fold(model$groups[[part$id]], all_classes(t(part$weights), live))
  }
  # A scoring rule has no prior of its own, but the weights assume one.
  model$log_prior <- log(class_prior(model))
  model$intercept[live] <- fit$intercept
  weights <- t(all_classes(t(fit$weights), live))
  colnames(weights) <- model$classes
  model$calibration <- list(
    temperature = fit$temperature, weights = weights,
    feature = joined(fit$parts, "feature"), term = joined(fit$parts, "term"),
    scores = sample_scores(fit$prob, sample)
  )
  model
}

# Piecewise terms through the classes x knots `values`, with flat ends. A
# feature's first knot stands twice: once for the piece that runs leftwards.
linear_pieces <- function(knots, size, values) {
  owner <- rep(seq_along(size), size)
  used <- tabulate(owner[colSums(values != 0) > 0], length(size)) > 0L
  first <- cumsum(size) - size + 1L
  last <- cumsum(size)
  after <- replace(seq_along(knots) + 1L, last, last)
  slope <- (values[, after, drop = FALSE] - values) /
    each_class(replace(knots[after] - knots, last, 1), nrow(values))
  pieces <- 1L + size * used
  piece <- pmax(sequence(pieces, from = first - 1L), rep(first, pieces))
  slope <- slope[, piece, drop = FALSE]
  slope[, cumsum(pieces) - pieces + 1L] <- 0
  list(
    shape = "piecewise", limit = pmax(abs(knots[first]), abs(knots[last])),
    size = pieces, knots = knots[piece],
    coefficients = rbind(values[, piece, drop = FALSE], slope, 0 * slope)
  )
}
