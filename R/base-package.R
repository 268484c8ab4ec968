#' @section Options:
#' * `nbayes.threads` (a whole number, 2 by default): how many threads fit and
#'   score. Results do not depend on it.
#' * `nbayes.max_cells` (a number, 2e8 by default): the most parameters that a
#'   model may have. A larger one is refused before its memory is taken.
#' * `nbayes.sample_rows` (a whole number, 1e6 by default): how many rows of a
#'   lazy table come into R for a calibrated or semi-naive fit. See [nb_sql()].
#'
#' @section Conditions:
#' Errors have the class `nbayes_error`, and warnings `nbayes_warning`. A call
#' warns once per cause, however many rows or columns share it.
#'
#' @seealso [naive_bayes()] to fit a model, and [nbayes-input] for what each
#'   kind of data gets.
#' @keywords internal
#' @useDynLib nbayes, .registration = TRUE
#' @importFrom Rcpp sourceCpp
#' @importFrom stats coef fitted formula getCall nobs predict
"_PACKAGE"
