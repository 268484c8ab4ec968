# Calibrated and semi-naive models of a lazy table.

# As formula_training(). A lazy table gives a sample, which is weighted up to
# the class totals of the whole.
sampled_training <- function(formula, data, subset, weights, na_action,
                             settings, caller, ...) {
  drawn <- if (inherits(data, "tbl_lazy")) {
    sample_remote(formula, data, subset, weights, na_action, caller)
  }
  training <- formula_training(
    formula, drawn$data %||% data, subset, weights, na_action, settings, caller,
    ...
  )
  if (is.null(drawn)) {
    return(training)
  }
  labels <- training$labels
  totals <- unname(drawn$totals[match(training$classes, names(drawn$totals))])
  scale <- ifelse(is.na(totals) | labels$totals == 0, 1, totals / labels$totals)
  if (any(abs(scale - 1) > 1e-9)) {
    training$labels <- scale_labels(labels, scale)
    training$labels$totals[scale != 1] <- totals[scale != 1]
  }
  training[names(training) != "data"]
}
