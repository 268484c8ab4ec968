# nb_evaluate() and nb_drift() of a lazy table.

# The rows of `data` that a model is judged on, with their classes counted.
# `weights` is unevaluated, and `response` is NULL to put all in one class.
remote_model_rows <- function(model, data, argument, response = NULL,
                              weights = NULL, caller = emptyenv()) {
  recipe <- model$inputs$recipe
  table <- remote_table(data, argument)
  columns <- names(table$types)
  if (is.null(weights) && isTRUE(recipe$weights %in% columns)) {
    weights <- as.name(recipe$weights)
  }
  if (!is.null(response) && !reads_columns(response, table)) {
    abort("`data` lacks the response ", quote_names(all.vars(response)), ".")
  }
  variables <- recipe$variables %||% model$inputs$names
  if (!any(variables %in% columns) && !model$inputs$named) variables <- columns
  parsed <- list(response = response, names = variables, derived = no_terms)
  rows <- remote_rows(table, parsed, recipe$scope %||% baseenv(), list(weights))
  on.exit(rows$db$progress$erase())
  rows$weight <- argument_value(rows, weights, caller, caller)
  count_classes(rows)
}

remote_response <- function(model, y) {
  recipe <- model$inputs$recipe
  if (is.character(y) && length(y) == 1L && !is.na(y)) {
    return(as.name(y))
  }
  if (!is.null(y) || is.null(recipe)) {
    abort(
      "The rows of a lazy table have no order, so give `y` as the name of the ",
      "column that holds the classes."
    )
  }
  response <- recipe$labelling %||% recipe$response
  if (is_call_to(response, "$")) as.name(response[[3L]]) else response
}

# No bin of unequal log odds may hold more than this of the rows, nor of a class
# and of another one. That bounds the error of an AUC, and of the KS statistic.
rank_tolerance <- 0.001

# As evaluate_scores(). `rows` are remote_model_rows(), and `labels` has a row
# for each of their classes.
evaluate_remote <- function(model, scorer, rows, labels, cost, cutoff) {
  on.exit(rows$db$progress$erase())
  rows <- scored_rows(rows)
  values <- feature_values(model, rows)
  classes <- seq_along(model$classes)
  breaks <- rep(list(first_breaks(length(classes))), length(classes))
  seen <- NULL
  repeat {
    sums <- fetch_predictions(
      rows, scorer, values, breaks, if (is.null(cutoff)) cost, cutoff
    )
    first <- sums[sums$k == 1L, ]
    totals <- sum_by(first$weight, first$y, length(rows$totals))
    seen <- seen %||% sum(first$p)
    check_same_rows(c(totals, sum(first$p)), c(rows$totals, seen))
    sums$y <- labels$class[sums$y]
    by_class <- split(sums, factor(sums$k, classes))
    by_class <- lapply(by_class, join_bins)
    finer <- lapply(by_class, finer_breaks, labels$totals)
    if (all(lengths(finer) == 0L)) break
    breaks[lengths(finer) > 0L] <- Filter(length, finer)
  }
  size <- labels$classes
  confusion <- sum_by(sums$chosen, sums$y + size * (sums$k - 1L), size^2)
  true <- sums$k == sums$y
  unknown <- sum(labels$totals[-classes])
  losses <- c(
    log_loss = sum(sums$loss[true]) - unknown * log(loss_floor),
    brier = sum(sums$hit[true], sums$miss[!true], unknown)
  )
  parts <- lapply(by_class, measure_bins, length(classes), size)
  stacked <- function(name) do.call(rbind, unname(lapply(parts, `[[`, name)))
  measures <- list(
    confusion = confusion, losses = losses, bins = stacked("bins"),
    ranks = list(by_class = stacked("by_class"), cutoffs = stacked("cutoffs"))
  )
  new_evaluation(measures, labels, model$class_weights, cost)
}

# Whole percents are among the cut-offs that an evaluation lists.
percent_breaks <- stats::qlogis(1:99 / 100)

# Fine enough for one scan to do for most models of few classes.
first_breaks <- function(classes) {
  spread <- seq(-asinh(50), asinh(50), length.out = 8192 / max(classes, 2L))
  sort(unique(c(round(sinh(spread), 4L), percent_breaks)))
}

# Gives the sums of one bin, which differ in their true class, the same ends.
join_bins <- function(sums) {
  sums$bin <- as.integer(factor(sums$bin * 11 + sums$tenth))
  for (end in c("low", "least")) {
    sums[[end]] <- stats::ave(sums[[end]], sums$bin, FUN = min)
  }
  sums$high <- stats::ave(sums$high, sums$bin, FUN = max)
  sums
}

# One class's breaks for the next scan, or NULL if its bins are fine enough.
finer_breaks <- function(sums, totals) {
  by_bin <- function(x, how) c(tapply(x, sums$bin, how))
  share <- sums$weight / totals[sums$y]
  own <- sums$y == sums$k
  load <- pmax(
    pmin(by_bin(share * own, max), by_bin(share * !own, max)),
    by_bin(sums$weight, sum) / sum(totals)
  ) / rank_tolerance
  low <- by_bin(sums$low, min)
  high <- by_bin(sums$high, max)
  # Closer than this, two log odds differ by rounding alone.
  apart <- high - low > 1e-9 * pmax(abs(low), 1)
  coarse <- which(apart & load > 1)
  if (length(coarse) == 0L) {
    return(NULL)
  }
  inner <- lapply(coarse, function(b) {
    sinh(seq(asinh(low[b]), asinh(high[b]), length.out = 16 * load[b]))
  })
  # Halfway, so that rounding cannot move a tie across.
  between <- low[-1L] - diff(low) / 2 + (high - low)[-length(low)] / 2
  sort(unique(c(between, unlist(inner), percent_breaks)))
}

# Each sum stands for a row of that weight, so the core can rank and bin them.
measure_bins <- function(sums, classes, size) {
  k <- sums$k[1L]
  labels <- new_labels(as.integer(sums$y), size, sums$weight)
  spread <- function(own, rest, empty) {
    cells <- matrix(empty, length(own), classes)
    cells[, k %% classes + 1L] <- rest
    cells[, k] <- own
    cells
  }
  prob <- spread(sums$least, 1 - sums$least, 0)
  ranks <- rank_rows(spread(sums$low, 0, -Inf), prob, labels, cutoffs = TRUE)
  mean <- pmin(pmax(sums$p / sums$weight, sums$least), 1)
  bins <- probability_bins(spread(mean, 0, 0), labels)
  own <- function(cells) cells[cells[, "class"] == k, , drop = FALSE]
  list(
    by_class = ranks$by_class[k, , drop = FALSE], cutoffs = own(ranks$cutoffs),
    bins = own(bins)
  )
}

# As drift_rows(), with the rows of a lazy table left in the engine as `remote`.
# The `reference` needs some in memory, to place its bins.
remote_drift_rows <- function(model, data, argument) {
  if (has_sparse_counts(model)) {
    abort(
      "A model of sparse counts is checked for drift in memory. Pass `",
      argument, "` as a sparse matrix."
    )
  }
  rows <- remote_model_rows(model, data, argument)
  on.exit(rows$db$progress$erase())
  if (sum(rows$totals) == 0) {
    abort("`", argument, "` has no rows, or none with a weight above 0.")
  }
  # count_remote_cells() reports the columns that the table lacks.
  drawn <- if (argument == "reference") {
    suppressWarnings(
      drift_rows(model, draw_rows(rows), argument),
      classes = "nbayes_warning"
    )
  }
  c(drawn, list(remote = scored_rows(rows)))
}

count_remote_cells <- function(model, axes, rows) {
  on.exit(rows$remote$db$progress$erase())
  live <- possible_classes(model)
  fetch_drift_counts(rows$remote, model, model_scorer(model), live, axes)
}
