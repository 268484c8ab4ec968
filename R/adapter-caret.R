#' Naive Bayes for caret
#'
#' Gives the `method` of `caret::train()`, with class probabilities, case
#' weights and `caret::varImp()`.
#'
#' Give `train()` the features as `x` and the classes as `y`. With a formula,
#' caret turns each factor into 0/1 numbers before the model sees it, and stops
#' at a missing value. `x` may be a sparse matrix.
#'
#' `train()` passes its other arguments, such as `prior`, `pairs` and
#' `monotone`, on to the fitting function. `monotone` refers to the second level
#' of `y`, although caret takes the first as the event. `keep_data` defaults to
#' `FALSE`. `weights` count rows, so scale relative weights to a mean of 1.
#'
#' `varImp()` gives [nb_importance()], with a pair's importance shared by its
#' two features, so `caret::rfe()` works with every method.
#'
#' @section Tuning parameters:
#' * `laplace` takes `tuneLength` values from 0.1 to 10, if a column is
#'   modelled by counts, as factors and sparse matrices are.
#' * `usekernel` takes `FALSE` and `TRUE`, if `x` is not sparse, and has numbers
#'   for which no `likelihood` is named.
#' * `adjust` takes `tuneLength` values from 0.5 to 2, if there are kernels.
#'
#' A parameter that is not tuned stays at 1, or at `FALSE`. Random search draws
#' from the same ranges. A `tuneGrid` needs all three columns, as for caret's
#' own `method = "naive_bayes"`.
#'
#' @param method A string: `"plain"` for [naive_bayes()], which is the default,
#'   `"calibrated"` for [calibrated_naive_bayes()], or `"semi"` for
#'   [semi_naive_bayes()].
#' @param likelihood,usepoisson As in [naive_bayes()]. Give them here, and not
#'   to `train()`, so that the grid holds the parameters that they read.
#' @return A list that describes the model to caret. The `$finalModel` of the
#'   result of `train()` is a model of class `nbayes`.
#' @seealso [nbayes-parsnip], [nbayes-mlr3] and
#'   `vignette("frameworks", "nbayes")`.
#' @examples
#' nb_caret()$parameters
#'
#' \donttest{
#' # Loading caret takes a few seconds
#' if (requireNamespace("caret", quietly = TRUE)) {
#'   set.seed(1)
#'   tuned <- caret::train(
#'     iris[1:4], iris$Species,
#'     method = nb_caret(), tuneLength = 2,
#'     trControl = caret::trainControl("cv", 3)
#'   )
#'   print(tuned)
#'   caret::varImp(tuned)
#' }
#' }
#' @export
nb_caret <- function(method = "plain", likelihood = NULL, usepoisson = NULL) {
  own <- list(likelihood = likelihood, usepoisson = usepoisson)
  own <- Filter(Negate(is.null), own)
  settings <- settings_from(own)
  method <- host_method(method)
  prefix <- c(plain = "", calibrated = "Calibrated ", semi = "Semi-")
  list(
    label = paste0(prefix[[method]], "Naive Bayes"),
    library = "nbayes",
    type = "Classification",
    tags = c(
      "Bayesian Model", "Accepts Case Weights", "Handle Missing Predictor Data"
    ),
    parameters = data.frame(
      parameter = c("laplace", "usekernel", "adjust"),
      class = c("numeric", "logical", "numeric"),
      label = c("Laplace Correction", "Kernel Densities", "Bandwidth Factor")
    ),
    grid = function(x, y, len = 3L, search = "grid") {
      caret_grid(acting_parameters(x, settings), len, search)
    },
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      arguments <- caret_arguments(param, utils::modifyList(own, list(...)))
      arguments$method <- method
      fit_for_host(list(x = x, y = y), wts, arguments)
    },
    predict = function(modelFit, newdata, submodels = NULL) {
      predict(modelFit, newdata)
    },
    prob = function(modelFit, newdata, submodels = NULL) {
      probability_frame(predict(modelFit, newdata, type = "prob"))
    },
    varImp = function(object, ...) {
      importance <- column_importance(object)
      data.frame(Overall = unname(importance), row.names = names(importance))
    },
    predictors = function(x, ...) x$inputs$names,
    levels = function(x) x$classes,
    # The simplest model first, which here is the smoothest.
    sort = function(x) x[order(x$usekernel, -x$adjust, -x$laplace), ]
  )
}

caret_arguments <- function(param, given) {
  twice <- intersect(names(given), names(param))
  if (length(twice) > 0L) {
    abort("caret tunes ", quote_names(twice), ". Set it in `tuneGrid`.")
  }
  # The grid cannot see a `likelihood` that was given to train().
  if (excludes_kernels(check_likelihood(given[["likelihood"]]))) {
    param$usekernel <- FALSE
  }
  c(as.list(param), given)
}

# Which of the parameters can change the model of `x`.
acting_parameters <- function(x, settings) {
  table <- as_feature_table(x, "x")
  table$names <- complete_names(table)
  groups <- function(usekernel) {
    assign_groups(table, replace(settings, "usekernel", usekernel))
  }
  plain <- groups(FALSE)
  smooth <- groups(!isS4(table$data))
  reads <- names(unlist(unname(lapply(smooth, `[[`, "settings")), FALSE))
  list(
    laplace = "laplace" %in% reads, adjust = "adjust" %in% reads,
    usekernel = !identical(plain, smooth)
  )
}

# A parameter that cannot change the model is held still.
caret_grid <- function(acts, len, search) {
  steps <- function() {
    if (search != "grid") {
      return(stats::runif(len, -1, 1))
    }
    if (len > 1L) seq(-1, 1, length.out = len) else 0
  }
  laplace <- if (acts$laplace) 10^steps() else 1
  # NA is the model without `usekernel`.
  adjust <- if (acts$adjust && len > 1L) 2^steps()
  if (acts$usekernel || is.null(adjust)) {
    adjust <- c(NA, if (search == "grid") adjust else adjust[-1L])
  }
  cross <- if (search == "grid") expand.grid else data.frame
  grid <- cross(laplace = laplace, adjust = adjust)
  usekernel <- !is.na(grid$adjust)
  data.frame(
    laplace = grid$laplace, usekernel,
    adjust = ifelse(usekernel, grid$adjust, 1)
  )
}
