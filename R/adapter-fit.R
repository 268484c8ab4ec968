# What the three frameworks share.

# `inputs` is list(x, y) or list(formula, data). `arguments` is a list of the
# fitting function's other arguments, and `calibrate` to choose the function.
fit_for_host <- function(inputs, weights, arguments) {
  calibrate <- check_flag(arguments[["calibrate"]] %||% FALSE, "calibrate")
  arguments$calibrate <- NULL
  # The host has the training data, and keeps a model for every resample.
  arguments$keep_data <- arguments[["keep_data"]] %||% FALSE
  arguments$weights <- weights
  # The data goes by name, so that the model prints a readable call. The weights
  # cannot, since a formula would look their name up among the columns.
  data <- setdiff(names(inputs), "formula")
  shown <- replace(inputs, data, lapply(data, as.name))
  fit <- if (calibrate) "calibrated_naive_bayes" else "naive_bayes"
  do.call(fit, c(shown, arguments), envir = list2env(inputs))
}

named_importance <- function(model) {
  ranked <- nb_importance(model)
  stats::setNames(ranked$importance, ranked$feature)
}

# as.data.frame() alone would rename a class called "".
probability_frame <- function(prob) {
  stats::setNames(as.data.frame(unname(prob)), colnames(prob))
}
