# The rows that a card is made on, and what the model says of them.

# The model's terms carry no noise, so a sample shows them well enough.
scorecard_rows <- 10000L

# Past these log odds a plain model's term decides the class, whatever its size.
sure_odds <- 15

# The `table` of the model's features, with the rows' `weights` and, if it is
# known, their `class` (1 or 2) and `groups`. A row with no class has a weight
# of 0.
scorecard_data <- function(model, data, y, needed) {
  rows <- weighted_rows(model, data, "data")
  names <- rows$table$names
  if (!all(needed %in% names)) {
    derived <- model$inputs$recipe$derived
    absent <- columns_behind(setdiff(needed, names), derived)
    abort("`data` lacks ", name_columns(setdiff(absent, names)), ".")
  }
  recipe <- model$inputs$recipe
  take <- function(own) table_columns(rows$table, match(own, names))
  if (is.null(data)) {
    y <- model$data$y
    rows$groups <- model$data$groups
    # A model of a lazy table keeps only a sample of the rows that it counted.
    if (is.null(model[["origin"]])) {
      rows$dispersion <- model$calibration[["dispersion"]]
    }
  } else if (!is.null(y) || any(all.vars(recipe$response) %in% names)) {
    if (is_string(y) && y %in% names) y <- take(y)[[1L]]
    y <- labelled_rows(model, data, y, NULL, emptyenv())$y
    if (!any(is_blank(model$classes))) y <- blanks_to_na(y)
    y <- label_table(rows$table, y, rows$weights, model$inputs, "data")$y
    if (any(recipe$groups %in% names)) rows$groups <- take(recipe$groups)[[1L]]
  }
  features <- intersect(plain_features(model), names)
  columns <- stats::setNames(take(features), features)
  rows$table <- column_table(columns, rows$table$rows)
  if (!all(is.na(y))) rows <- with_classes(rows, y, model$classes[model$live])
  # Models of format 2 kept their rows, but not the weights.
  if (is.null(data %||% model[["fingerprint"]] %||% model[["scorecard"]])) {
    weights <- new_labels(rows$class, 2L, rows$weights)$totals
    if (!isTRUE(all.equal(weights, model$class_weights[model$live]))) {
      abort(
        "This model does not keep the weights of its rows. Pass the rows as ",
        "`data`, or fit it again."
      )
    }
  }
  rows
}

with_classes <- function(rows, y, classes) {
  totals <- new_labels(y, nlevels(y), rows$weights)$totals
  found <- levels(y)[totals > 0]
  if (!setequal(found, classes)) {
    abort(
      "The rows of `data` must have the model's two classes, ",
      quote_values(classes), ", but they have ", quote_values(found), "."
    )
  }
  rows$class <- match(levels(y), classes)[y]
  if (anyNA(rows$class)) {
    rows$weights <- (rows$weights %||% 1) * !is.na(rows$class)
  }
  rows
}

# The weight that is worth one independent observation. It is over 1 for copies,
# clusters and uneven weights, which must not outweigh the model.
row_dispersion <- function(model, rows) {
  if (is.null(rows$class)) {
    return(1)
  }
  levels <- feature_levels(model)[rows$table$names]
  axes <- Map(new_axis, names(levels), levels = levels)
  kind <- ifelse(vapply(axes, has_levels, NA), "categorical", "gaussian")
  sources <- lapply(split(axes, kind), axis_source, rows$table, model$inputs)
  labels <- new_labels(rows$class, 2L, rows$weights)
  training <- list(
    labels = labels, clusters = rows$groups,
    groups = Map(new_group, names(sources), list(NULL), list(list()))
  )
  sum(labels$totals) / sum(observation_rows(sources, training)$effective)
}

# Rows that stand for all, with the model's `odds` on the second class, their
# `information`, and the `values` and `effects` of each feature. A plain model's
# correlated terms count the same evidence twice, so its odds and effects are
# multiplied by the `temper` that suits the classes.
scorecard_sample <- function(model, rows) {
  weights <- rows$weights %||% rep(1, rows$table$rows)
  if (sum(weights > 0) > scorecard_rows) {
    unit <- mean(weights[weights > 0])
    picked <- systematic_sample(weights / unit, scorecard_rows)
    weights <- tabulate(picked, length(weights)) * sum(weights) / scorecard_rows
  }
  picked <- which(weights > 0)
  columns <- lapply(rows$table$data, column_rows, picked)
  sample <- list(
    table = column_table(columns, length(picked)), weights = weights[picked],
    class = rows$class[picked], temper = 1, levels = feature_levels(model),
    dispersion = rows$dispersion %||% row_dispersion(model, rows),
    sure = if (has_fitted_terms(model)) Inf else sure_odds
  )
  sample$values <- Map(
    plain_values, list(sample$table), seq_along(columns),
    sample$levels[names(columns)], list(model$inputs$units)
  )
  names(sample$values) <- names(columns)
  scores <- joint_scores(model, sample$table)[, model$live, drop = FALSE]
  sample$odds <- bounded(scores[, 2L] - scores[, 1L], 2 * sample$sure)
  if (!has_fitted_terms(model) && !is.null(sample$class)) {
    sample <- temper_sample(sample)
  }
  sample$effects <- sapply(names(columns), simplify = FALSE, function(name) {
    model_effect(model, sample, sample$values[name])
  })
  prob <- stats::plogis(sample$odds)
  share <- stats::weighted.mean(prob, sample$weights)
  # Rows that the model is sure of still count for something.
  sample$information <-
    sample$weights * (prob * (1 - prob) + share * (1 - share) / 10 + 1e-9)
  sample
}

bounded <- function(x, limit) {
  if (limit == Inf) x else pmin(pmax(replace(x, is.na(x), 0), -limit), limit)
}

temper_sample <- function(sample) {
  start <- stats::qlogis(stats::weighted.mean(sample$class - 1, sample$weights))
  start <- bounded(start, sure_odds)
  odds <- function(temper) start + temper * (sample$odds - start)
  sign <- 2 * sample$class - 3
  sample$temper <- stats::optimize(function(temper) {
    -sum(sample$weights * stats::plogis(sign * odds(temper), log.p = TRUE))
  }, 0:1, tol = 0.01)$minimum
  sample$odds <- odds(sample$temper)
  sample
}

# What the model's term of one or two features adds to the log odds, given a
# list of their plain values by name. It is 0 if the model has no such term.
model_effect <- function(model, sample, values) {
  features <- names(values)
  names <- vapply(list(features, rev(features)), paste, "", collapse = ":")
  group <- Find(function(group) any(names %in% group$features), model$groups)
  j <- match(TRUE, group$features %in% names)
  if (is.na(j)) {
    return(numeric(length(values[[1L]])))
  }
  among <- function(name, levels) {
    relevel_values(values[[name]], sample$levels[[name]], levels)
  }
  own <- if (length(features) == 1L) {
    among(features, group$stats[["levels"]][[j]])
  } else {
    axes <- term_axes(group$terms, j)
    bins <- lapply(axes, function(x) value_bins(x, among(x$feature, x$levels)))
    bin_entries(axes, do.call(cbind, bins))
  }
  scores <- term_values(group, length(model$classes), j, own)
  odds <- scores[, model$live[2L]] - scores[, model$live[1L]]
  sample$temper * bounded(odds, sample$sure)
}

# Positions among the levels `from`, as positions among those `to`.
relevel_values <- function(values, from, to) {
  if (is.null(to)) values else c(0L, match(from, to, 0L))[values + 1L]
}

# The `entry` of each row of the sample in a term on `axes`, and by entry their
# `weights` and the `sums` of the model's effect.
effect_sums <- function(axes, model, sample) {
  effect <- if (length(axes) == 1L) {
    sample$effects[[names(axes)]]
  } else {
    model_effect(model, sample, sample$values[names(axes)])
  }
  entry <- bin_entries(axes, axis_bins(axes, sample$table, model$inputs))
  size <- term_size(axes)
  list(
    entry = entry, weights = sum_by(sample$information, entry, size),
    sums = sum_by(sample$information * effect, entry, size)
  )
}

# The model's effect at some value in each entry.
entry_effects <- function(axes, model, sample) {
  values <- lapply(axes, function(axis) {
    relevel_values(bin_values(axis), axis$levels, sample$levels[[axis$feature]])
  })
  model_effect(model, sample, as.list(expand.grid(values)))
}
