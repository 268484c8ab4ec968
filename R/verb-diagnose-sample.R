# The rows that nb_diagnose() checks.

most_rows_checked <- 5000L
most_features_checked <- 30L
most_classes_checked <- 100L

# list(sources, predicted, totals, class, weights), with the model's classes.
diagnosis_rows <- function(model, data, y, weights, caller) {
  kept <- is.null(data)
  rows <- if (kept) {
    own <- model[["data"]]
    list(y = y %||% own$y, weights = eval(weights, caller) %||% own$weights)
  } else {
    labelled_rows(model, data, y, weights, caller)
  }
  sources <- model_sources(model, rows$x)
  # Scoring checks the values, with the warnings and errors of predict().
  predicted <- score_sources(model_scorer(model), sources, "class")
  labels <- true_labels(model, rows, length(predicted), "are left out")
  if (kept && is.null(c(y, rows$weights)) &&
    !identical(labels$totals, model$class_weights)) {
    abort(
      "The model keeps its rows but not their weights. Pass `data`, and ",
      "`weights` if it is not a contingency table."
    )
  }
  known <- seq_along(model$classes)
  list(
    sources = sources, predicted = predicted, totals = labels$totals[known],
    class = class_factor(match(labels$class, known), model$classes),
    weights = labels$weights %||% rep(1, length(predicted))
  )
}

# The sampled rows of each of the largest classes.
class_members <- function(rows) {
  members <- split(seq_along(rows$class), rows$class)
  members <- members[largest_classes(rows$totals, most_classes_checked)]
  members <- lapply(members, function(own) {
    own[systematic_sample(rows$weights[own], most_rows_checked)]
  })
  members <- members[lengths(members) > 0L]
  if (length(members) == 0L) {
    abort("`data` has no row of the model's classes to check.")
  }
  members
}

# For each class of `members`, a list of the features' values: numbers, or
# integer level numbers. A term's counts have the `total` of their rows as an
# attribute.
class_samples <- function(rows, members, groups, ids) {
  totals <- lapply(groups[unique(ids)], function(group) {
    if (group_is(group, "shared")) row_totals(rows$sources[[group$id]])
  })
  columns <- Map(function(feature, id) {
    j <- match(feature, groups[[id]]$features)
    values <- source_values(rows$sources[[id]], j)
    values[is.infinite(values)] <- NA
    if (isTRUE(group_kind(groups[[id]])$binary)) values <- 1 * (values != 0)
    lapply(members, function(own) {
      structure(values[own], total = totals[[id]][own])
    })
  }, names(ids), ids)
  samples <- lapply(seq_along(members), function(k) lapply(columns, `[[`, k))
  stats::setNames(samples, names(members))
}
