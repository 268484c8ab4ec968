#' A model as tibbles
#'
#' Methods for the verbs of broom and tidymodels. They need the tibble package,
#' and the verbs themselves come from broom, parsnip or generics.
#'
#' @param x A model of class `nbayes`.
#' @param data,newdata,new_data A data frame, matrix or sparse matrix to score,
#'   under any of these names. `NULL` scores the training rows, if the model
#'   keeps them.
#' @param ... Not used.
#' @return A tibble.
#'
#'   `tidy()` has a row per feature, parameter and class, with the priors first:
#'
#'   * `term`: the feature, or `"(prior)"`.
#'   * `likelihood`: its likelihood, or `NA` for the prior.
#'   * `parameter`: `"mean"`, `"sd"`, `"bw"`, `"lambda"` or `"prob"`, or the
#'     level whose probability this is.
#'   * `class`: the class.
#'   * `estimate`: the value.
#'
#'   A calibrated or semi-naive model gives the terms that it scores with, as
#'   [coef.nbayes()] does. After the priors comes the term `"(baseline)"`, and
#'   then each feature and each pair `"a:b"`. There `likelihood` is the term's
#'   form, as in [summary.nbayes()], `parameter` is the feature's value, and
#'   `estimate` is what that value adds to the class's score.
#'
#'   `glance()` has one row: `nobs`, `n_classes`, `n_features`, `laplace` and
#'   `calibrated`, which is also `TRUE` for a semi-naive model.
#'
#'   `augment()` has `.pred_class` and a probability `.pred_<class>` for each
#'   class, followed by the columns of the data unless that is sparse.
#' @seealso [coef.nbayes()] for the parameters in wide form.
#' @examplesIf requireNamespace("generics") && requireNamespace("tibble")
#' model <- naive_bayes(Species ~ ., data = iris)
#' generics::tidy(model)
#' generics::glance(model)
#' generics::augment(model, iris[c(1, 71), ])
#' @exportS3Method generics::tidy
tidy.nbayes <- function(x, ...) {
  model <- open_statistics(x, "x")
  report_unknown(dots_names(...), character())
  rows <- coefficient_rows(model)
  fitted <- !is.null(rows$baseline)
  forms <- term_forms(model)
  forms <- unname(forms[match(rows$feature, names(forms))])
  column <- function(prior, baseline, others) {
    each_class(c(prior, if (fitted) baseline, others), length(model$classes))
  }
  estimate <- c(class_prior(model), rows$baseline, t(rows$values))
  as_tidy(list(
    term = column("(prior)", "(baseline)", rows$feature),
    likelihood = column(NA, NA, forms),
    parameter = column("prob", "score", rows$parameter),
    class = rep_len(model$classes, length(estimate)), estimate = estimate
  ))
}

#' @rdname tidy.nbayes
#' @exportS3Method generics::glance
glance.nbayes <- function(x, ...) {
  model <- open_statistics(x, "x")
  report_unknown(dots_names(...), character())
  as_tidy(list(
    nobs = nobs(x), n_classes = length(model$classes),
    n_features = length(model$inputs$names), laplace = shown_laplace(model),
    calibrated = has_fitted_terms(model)
  ))
}

#' @rdname tidy.nbayes
#' @exportS3Method generics::augment
augment.nbayes <- function(x, data = NULL, newdata = data, ...,
                           new_data = newdata) {
  model <- open_model(x, "x")
  report_unknown(
    dots_names(...), names(formals(augment.nbayes)),
    if (is.null(new_data)) abort else warn
  )
  if (inherits(new_data, "tbl_lazy")) {
    abort("augment() works in memory. Use predict() on a database table.")
  }
  if ("class" %in% model$classes) {
    abort(
      "The class \"class\" would give two columns the name `.pred_class`. ",
      "Rename it, or use predict()."
    )
  }
  prob <- predict(x, new_data, type = "prob")
  best <- factor(max.col(prob, "first"), seq_len(ncol(prob)), model$classes)
  predicted <- c(list(class = best), probability_frame(prob))
  names(predicted) <- paste0(".pred_", names(predicted))
  shown <- if (is.null(new_data)) {
    kept_columns(model)
  } else {
    dense_columns(new_data, nrow(prob))
  }
  as_tidy(c(predicted, shown[!names(shown) %in% names(predicted)]))
}

kept_columns <- function(model) {
  response <- deparse1(model$inputs$recipe$response %||% quote(.outcome))
  c(
    stats::setNames(list(model$data$y), response),
    dense_columns(model$data$x, length(model$data$y))
  )
}

# The data as a named list of columns, or none if it is sparse.
dense_columns <- function(data, rows) {
  if (is_sparse(data)) {
    return(list())
  }
  if (is_plain_vector(data) && rows == 1L) data <- as.list(data)
  if (inherits(data, "table")) data <- as.data.frame(data)
  table <- as_feature_table(data, "data")
  columns <- table_columns(table, seq_len(count_columns(table)))
  stats::setNames(columns, complete_names(table))
}

as_tidy <- function(columns) {
  check_installed("tibble", "for tidy(), glance() and augment()")
  tibble::as_tibble(columns, .name_repair = "minimal")
}
