#' Naive Bayes for mlr3
#'
#' Loading nbayes adds the learner `"classif.nbayes"` to `mlr3::mlr_learners`.
#'
#' It takes two or more classes, every feature type of mlr3, missing values, new
#' levels and weights. Weights count rows, so scale relative weights to a mean
#' of 1. It predicts `"response"` and `"prob"`. `$importance()` gives
#' [nb_importance()] as a named vector, in which a pair's importance is shared
#' by its two features. `$model` is the model of class `nbayes`, without the
#' training rows.
#'
#' @section Parameters:
#' These have the type and the default of the argument of that name:
#' * `laplace`, `usekernel`, `usepoisson`, `adjust`, `bw`, `kernel`,
#'   `likelihood` and `prior` in [naive_bayes()]. Name a `prior` by class.
#' * `monotone` and `special` in [calibrated_naive_bayes()].
#' * `pairs` in [semi_naive_bayes()].
#' * `threshold` and `eps` in [predict.nbayes()].
#'
#' `method` is `"plain"` by default, `"calibrated"` or `"semi"`. For the last
#' two, `laplace` is 1 and `usekernel` is `TRUE` by default.
#'
#' Setting `adjust`, `bw` or `kernel` turns kernels on, unless `usekernel` is
#' `FALSE`. `monotone` refers to the second level of the target in the data,
#' whichever class the task takes as positive. `threads`, which
#' `mlr3::set_threads()` sets, overrides `options(nbayes.threads)`.
#'
#' @seealso [nb_caret()], [nbayes-parsnip] and
#'   `vignette("frameworks", "nbayes")`.
#' @examplesIf requireNamespace("mlr3", quietly = TRUE)
#' learner <- mlr3::lrn("classif.nbayes", laplace = 1, predict_type = "prob")
#' task <- mlr3::tsk("penguins")
#' learner$train(task)
#' learner$predict(task)
#' learner$importance()
#' @name nbayes-mlr3
#' @aliases mlr_learners_classif.nbayes
NULL

mlr3_key <- "classif.nbayes"

register_mlr3 <- function(...) mlr3::mlr_learners$add(mlr3_key, mlr3_learner())

unregister_mlr3 <- function() {
  if (mlr3::mlr_learners$has(mlr3_key)) mlr3::mlr_learners$remove(mlr3_key)
}

# The class is made on demand, because its parent lives in mlr3.
mlr3_learner <- function() {
  # R6 binds these in each method.
  self <- private <- super <- NULL
  R6::R6Class(
    "LearnerClassifNbayes",
    inherit = mlr3::LearnerClassif,
    parent_env = topenv(),
    public = list(
      initialize = function() {
        super$initialize(
          id = mlr3_key, label = "Naive Bayes", packages = "nbayes",
          man = "nbayes::mlr_learners_classif.nbayes",
          param_set = mlr3_parameters(), properties = mlr3_properties(),
          predict_types = c("response", "prob"),
          feature_types = c(
            "logical", "integer", "numeric", "character", "factor", "ordered",
            "POSIXct", "Date"
          )
        )
      },
      importance = function() {
        if (is.null(self$model)) {
          abort("The learner has no model yet. Call `$train()` first.")
        }
        column_importance(self$model)
      }
    ),
    private = list(
      .train = function(task) {
        x <- task$data(cols = task$feature_names)
        inputs <- list(x = x, y = task_classes(task))
        with_threads(self$param_set$get_values(tags = "train"), function(own) {
          fit_for_host(inputs, private$.get_weights(task), own)
        })
      },
      .predict = function(task) {
        newdata <- task$data(cols = task$feature_names)
        type <- c(response = "class", prob = "prob")[[self$predict_type]]
        score <- function(...) predict(self$model, newdata, type, ...)
        values <- self$param_set$get_values(tags = "predict")
        scored <- with_threads(values, function(own) do.call(score, own))
        stats::setNames(list(scored), self$predict_type)
      }
    )
  )
}

# mlr3 moves the positive class to the front, which would reverse `monotone`.
# Its backend has the classes in the data's own order.
task_classes <- function(task) {
  y <- task$truth()
  given <- task$backend$data(task$row_ids, task$target_names)[[1L]]
  factor(y, union(intersect(levels(as.factor(given)), levels(y)), levels(y)))
}

# Calls `run` with the learner's `values`, of which `threads` is an option.
with_threads <- function(values, run) {
  if (!is.null(values$threads)) {
    before <- options(nbayes.threads = values$threads)
    on.exit(options(before))
  }
  run(values[names(values) != "threads"])
}

# mlr3 refuses a property that it does not know, and "new_levels" is recent.
mlr3_properties <- function() {
  intersect(
    c(
      "twoclass", "multiclass", "missings", "new_levels", "weights",
      "importance"
    ),
    mlr3::mlr_reflections$learner_properties$classif
  )
}

mlr3_parameters <- function() {
  paradox::ps(
    laplace = paradox::p_dbl(
      0,
      special_vals = list(NULL), default = NULL, tags = "train"
    ),
    usekernel = paradox::p_lgl(default = FALSE, tags = "train"),
    usepoisson = paradox::p_lgl(default = FALSE, tags = "train"),
    adjust = paradox::p_dbl(0, default = 1, tags = "train"),
    bw = paradox::p_uty(default = "nrd0", tags = "train"),
    kernel = paradox::p_fct(kernel_names, default = "gaussian", tags = "train"),
    likelihood = paradox::p_uty(default = NULL, tags = "train"),
    prior = paradox::p_uty(default = NULL, tags = "train"),
    monotone = paradox::p_uty(default = NULL, tags = "train"),
    special = paradox::p_uty(default = NULL, tags = "train"),
    threads = paradox::p_int(1L, tags = c("train", "predict", "threads")),
    method = paradox::p_fct(
      names(fitting_functions),
      default = "plain", tags = "train"
    ),
    pairs = paradox::p_int(
      0L,
      special_vals = list(NULL), default = NULL, tags = "train",
      depends = quote(method == "semi")
    ),
    threshold = paradox::p_dbl(
      0,
      special_vals = list(NULL), default = NULL, tags = "predict"
    ),
    eps = paradox::p_dbl(0, default = 0, tags = "predict")
  )
}
