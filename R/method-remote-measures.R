# nb_evaluate() and nb_drift() of a lazy table.

# The rows of `data` that a model is judged on, with their classes counted.
# `weights` is unevaluated, and `response` is NULL to put all in one class.
remote_model_rows <- function(model, data, argument, response = NULL,
                              weights = NULL, caller = emptyenv()) {
  recipe <- model$inputs$recipe
  table <- remote_table(data, argument)
  columns <- names(table$types)
  weights <- weights %||% training_weights(recipe, columns)
  if (!is.null(response) && !reads_columns(response, table)) {
    abort("`data` lacks the response ", quote_names(all.vars(response)), ".")
  }
  variables <- recipe$variables %||% model$inputs$names
  if (!any(variables %in% columns) && !model$inputs$named) variables <- columns
  parsed <- list(response = response, names = variables, derived = no_terms)
  rows <- remote_rows(table, parsed, recipe$scope %||% baseenv(), list(weights))
  rows$weight <- argument_value(rows, weights, caller, caller)
  rows$blank_missing <- !any(is_blank(model$classes))
  fetch_sums(rows)
}

remote_response <- function(model, y) {
  recipe <- model$inputs$recipe
  if (is_string(y)) {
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

# No bin of unequal log odds may hold more than this of the rows, nor of both a
# class and the others. That bounds the error of an AUC and of the KS statistic.
rank_tolerance <- 0.001

# A table of no more rows has fewer distinct log odds than there would be bins.
most_unbinned_rows <- 5000L

# Each scan cuts a coarse bin into 16 or more, so this many take any bin down to
# rounding, unless the scores change from one scan to the next.
most_rank_scans <- 12L

# As evaluate_scores(). `rows` are remote_model_rows().
evaluate_remote <- function(model, scorer, rows, rule) {
  y <- factor(rows$classes, rows$classes)
  # SQLite stores logicals as 0 and 1.
  if (all(model$classes %in% c(FALSE, TRUE), y %in% 0:1)) y <- y == "1"
  labels <- true_labels(model, list(y = y, weights = rows$totals), length(y))
  sums <- fetch_fine_bins(model, scorer, rows, labels, rule)
  answers <- sums[sums$k == 0L, ]
  sums <- sums[sums$k > 0L, ]
  classes <- length(model$classes)
  unknown <- sum(labels$totals[-seq_len(classes)])
  roles <- two_class_roles(model, labels, scorer)
  parts <- lapply(split(sums, sums$k), measure_bins, roles, labels$names)
  stack <- function(name) do.call(rbind, unname(lapply(parts, `[[`, name)))
  total <- sum(labels$totals)
  measures <- list(
    confusion = sum_by(answers$weight, answers$bin, labels$classes^2),
    log_loss = (sum(sums$log_loss) - unknown * log(loss_floor)) / total,
    brier = (sum(sums$brier) + unknown) / total, by_class = stack("by_class"),
    cutoffs = stack("cutoffs"), bins = stack("bins"),
    two_class = if (!is.null(roles)) parts[[roles$ranked]]$two_class
  )
  new_evaluation(measures, labels, model$class_weights, rule$prices)
}

# fetch_predictions(), in bins that meet the rank_tolerance.
fetch_fine_bins <- function(model, scorer, rows, labels, rule) {
  breaks <- if (rows$count > most_unbinned_rows) first_breaks()
  rows <- scored_rows(rows)
  scorer <- table_scorer(model, scorer, rows)
  seen <- NULL
  for (scan in seq_len(most_rank_scans)) {
    sums <- fetch_predictions(rows, scorer, labels, rule, breaks)
    totals <- sum_by(sums$own, sums$k + 1L)[-1L]
    predicted <- sum(sums$p[sums$k == 1L])
    seen <- seen %||% predicted
    check_same_rows(
      c(totals, predicted), c(labels$totals[seq_along(totals)], seen)
    )
    finer <- finer_breaks(sums[sums$k > 0L, ])
    if (length(finer) == 0L) {
      return(sums)
    }
    breaks <- sort(unique(c(breaks, finer)))
  }
  abort_changed_rows()
}

# Fine enough for one scan to do for most models. Beyond log odds of 50 they are
# 1% apart, and whole percents are among the cut-offs that an evaluation lists.
first_breaks <- function() {
  near <- round(sinh(seq(0, asinh(50), length.out = 4096L)), 4L)
  side <- c(near, signif(50 * 1.01^(1:700), 4L))
  sort(unique(c(-side, side, stats::qlogis(1:99 / 100))))
}

# More breaks, within the bins that are too coarse for some class.
finer_breaks <- function(sums) {
  share <- function(weight) {
    weight / pmax(sum_by(weight, sums$k), .Machine$double.xmin)[sums$k]
  }
  others <- pmax(share(sums$rivals + sums$unknown), share(sums$balanced))
  load <- pmax(pmin(share(sums$own), others), share(sums$weight))
  # Closer than this, two log odds differ by rounding alone.
  apart <- sums$high - sums$low > 1e-9 * pmax(abs(sums$low), 1)
  coarse <- which(apart & load > rank_tolerance)
  unlist(lapply(split(coarse, sums$bin[coarse]), function(own) {
    ends <- asinh(range(sums$low[own], sums$high[own]))
    count <- ceiling(16 * max(load[own]) / rank_tolerance)
    sinh(ends[1L] + diff(ends) * (seq_len(count) - 0.5) / count)
  }), use.names = FALSE)
}

# One class against the rest. Each bin stands for three rows, with the weights
# of the class, its rivals and unknown classes, so the core can measure them.
measure_bins <- function(sums, roles, classes) {
  k <- sums$k[1L]
  weights <- c(sums$own, sums$rivals, sums$unknown)
  used <- which(weights > 0)
  bin <- (used - 1L) %% nrow(sums) + 1L
  class <- (used - 1L) %/% nrow(sums) + 1L
  labels <- new_labels(class, 3L, weights[used])
  scores <- cbind(sums$low[bin], 0)
  prob <- cbind(sums$least[bin], 1 - sums$least[bin])
  ranks <- rank_rows(scores, prob, labels, cutoffs = TRUE)
  by_class <- ranks$by_class[1L, , drop = FALSE]
  balanced <- c(sums$own, sums$balanced, sums$unknown)[used]
  balanced <- rank_rows(scores, prob, new_labels(class, 3L, balanced))
  by_class[, "pairwise_auc"] <- balanced$by_class[1L, "pairwise_auc"]
  mean <- pmin(pmax(sums$p / sums$weight, sums$least), 1)
  rows <- list(
    side = c(1L, 2L, NA)[class], weight = labels$weights, prob = mean[bin],
    odds = (sums$low + sums$high)[bin] / 2, low = sums$low[bin]
  )
  cutoffs <- ranks$cutoffs[ranks$cutoffs[, "class"] == 1L, -1L, drop = FALSE]
  tenths <- cbind(predicted = sums$p, observed = sums$own, rows = sums$weight)
  tenths <- `rownames<-`(rowsum(tenths, pmin(sums$tenth, 9)), NULL)
  tenths[, 1:2] <- tenths[, 1:2] / tenths[, "rows"]
  list(
    by_class = by_class, cutoffs = cbind(class = k, cutoffs),
    bins = cbind(class = k, tenths),
    two_class = if (isTRUE(k == roles$ranked)) {
      two_class_measures(rows, ranks, 1L, roles, classes)
    }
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
  if (sum(rows$totals) == 0) {
    abort("`", argument, "` has no rows, or none with a weight above 0.")
  }
  # fetch_bin_counts() reports the columns that the table lacks.
  drawn <- if (argument == "reference") {
    suppressWarnings(
      drift_rows(model, draw_rows(rows), argument),
      classes = "nbayes_warning"
    )
  }
  c(drawn, list(remote = scored_rows(rows)))
}

# The weight in each entry of each of `axes`, and last in each bin of the axis
# of the `score`: the log odds of two classes, or else the class that leads.
fetch_bin_counts <- function(rows, model, axes, score) {
  score_value <- function(plan, scores) {
    if (!has_levels(score)) {
      return(paste(rev(scores[possible_classes(model)]), collapse = " - "))
    }
    best <- add_columns(plan, class_sql(plan, scores, model$classes), TRUE)
    list(sql = sprintf(plan$db$text, best), type = character())
  }
  axes <- lapply(axes, function(x) stats::setNames(x, joined(x, "feature")))
  lapply(fetch_bin_sums(
    rows, model, model_scorer(model), c(axes, list(list(score))),
    function(plan, scores) character(), score_value
  ), c)
}
