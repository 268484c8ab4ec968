# What the three frameworks share.

host_method <- function(method) {
  check_choice(method %||% "plain", names(fitting_functions), "method")
}

# A value that the host tunes must act. So one that shapes kernels turns them
# on, and is refused where `likelihood` leaves no number to them.
with_kernels <- function(arguments) {
  shaping <- intersect(c("adjust", "bw", "kernel"), names(arguments))
  if (length(shaping) > 0L) {
    arguments$usekernel <- arguments[["usekernel"]] %||% TRUE
  }
  asked <- check_likelihood(arguments[["likelihood"]])
  if (isTRUE(arguments[["usekernel"]]) && excludes_kernels(asked)) {
    abort(
      "`likelihood = \"", asked, "\"` leaves no column a kernel, so ",
      quote_names(c(shaping, "usekernel")[1L]), " would change nothing."
    )
  }
  arguments
}

excludes_kernels <- function(likelihood) {
  !is.null(likelihood) && is.null(names(likelihood)) && likelihood != "kernel"
}

# `inputs` is list(x, y) or list(formula, data). `arguments` is a list of the
# fitting function's other arguments, and `method` to choose it.
fit_for_host <- function(inputs, weights, arguments) {
  method <- host_method(arguments[["method"]])
  arguments <- Filter(Negate(is.null), arguments)
  if (method != "semi" && "pairs" %in% names(arguments)) {
    abort("`pairs` needs `method = \"semi\"`.")
  }
  constraints <- intersect(names(arguments), feature_constraints)
  if (method == "plain" && length(constraints) > 0L) {
    abort(
      quote_names(constraints[1L]), " needs `method = \"calibrated\"` or ",
      "`method = \"semi\"`."
    )
  }
  arguments <- with_kernels(arguments)
  arguments$method <- NULL
  # The host has the training data, and keeps a model for every resample.
  arguments$keep_data <- arguments[["keep_data"]] %||% FALSE
  arguments$weights <- weights
  # The data goes by name, so that the model prints a readable call. The weights
  # cannot, since a formula would look their name up among the columns.
  data <- setdiff(names(inputs), "formula")
  shown <- replace(inputs, data, lapply(data, as.name))
  fit <- fitting_functions[[method]]
  model <- do.call(fit, c(shown, arguments), envir = list2env(inputs))
  if (is.null(inputs$x) || arguments$keep_data) {
    return(model)
  }
  # caret and mlr3 ask for the importance when the rows are gone.
  with_number_counts(model, inputs$x, inputs$y, weights)
}

# The hosts rank only their own columns, so a pair gives each of its two a half.
column_importance <- function(model) {
  ranked <- nb_importance(model)
  own <- stats::setNames(ranked$importance, ranked$feature)
  pairs <- model[["pairs"]]
  own <- own[names(own) %in% model$inputs$names]
  place <- match(c(pairs$first, pairs$second), names(own))
  shares <- sum_by(rep(pairs$importance / 2, 2L), place, length(own))
  sort(own + shares, decreasing = TRUE)
}

# as.data.frame() alone would rename a class called "".
probability_frame <- function(prob) {
  stats::setNames(as.data.frame(unname(prob)), colnames(prob))
}
