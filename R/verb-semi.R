#' Fit a classifier with terms for single features and for pairs
#'
#' This is [calibrated_naive_bayes()] with more terms, each a table over a pair
#' of features that matter together. It is about as accurate as a random forest
#' on small tables and near a booster on large ones, and each term is still a
#' curve or a table that [nb_effects()] can draw.
#'
#' @section Method:
#' The steps are those of [calibrated_naive_bayes()], with pairs among the
#' terms.
#'
#' * In a pair, a number has up to 48 bins, and a factor keeps its 128 commonest
#'   levels. A missing value has a bin. Other levels add 0.
#' * The candidates are all pairs of the 22 features that count most. Two
#'   features with no effect of their own can matter together, so other pairs
#'   join them if a coarse table shows a pattern in the errors.
#' * Up to 60 candidates whose tables best explain the held-out errors get a
#'   counted term, `log(P(a, b | class) / (P(a | class) P(b | class)))`, and all
#'   the weights are fitted again. What such a term says of one feature alone
#'   moves to that feature's own term.
#' * Any candidate joins the fit to all the rows if its Bayes factor beats the
#'   odds against it. A pair that ends by adding nothing is dropped.
#'
#' Columns with a count likelihood, such as words, are in no pair.
#'
#' The model works with [predict()], [nb_explain()], [nb_importance()],
#' [nb_evaluate()] and [nb_sql()], where a pair is the feature `"a:b"`. It
#' cannot be updated or merged, since its weights depend on all the rows
#' together.
#'
#' @inheritSection calibrated_naive_bayes Values in new rows
#' @inheritSection calibrated_naive_bayes Constraints
#' @inheritSection calibrated_naive_bayes Weights and repeated rows
#' @inheritSection calibrated_naive_bayes Tables in a database
#' @inheritParams calibrated_naive_bayes
#' @param formula A formula such as `class ~ .`. A term `a:b` or `a * b` forces
#'   that pair into the model.
#' @param pairs A whole number: the most pairs to choose, besides those in the
#'   formula. `NULL` lets the data decide, up to 100.
#'
#' @return A model of class `nbayes`, with the field `$calibration` of
#'   [calibrated_naive_bayes()]. Its field `$pairs` is a data frame, best pair
#'   first, of the features `first` and `second` and their `importance` in bits,
#'   as in [nb_importance()].
#' @seealso `vignette("accuracy")` for when to use which model.
#' @examples
#' # The class depends on whether two signs agree, and on neither alone
#' set.seed(1)
#' d <- data.frame(a = rnorm(600), b = rnorm(600), c = rnorm(600))
#' d$agree <- d$a * d$b > 0
#' model <- semi_naive_bayes(agree ~ ., d[1:400, ])
#' model$pairs
#' nb_evaluate(model, d[-(1:400), ])$accuracy
#' nb_evaluate(naive_bayes(agree ~ ., d[1:400, ]), d[-(1:400), ])$accuracy
#'
#' # One pair of your own choice, and no others
#' semi_naive_bayes(Survived ~ Age + Class * Sex, Titanic, pairs = 0)$pairs
#' @export
semi_naive_bayes <- function(x, ...) UseMethod("semi_naive_bayes")

#' @rdname semi_naive_bayes
#' @export
semi_naive_bayes.formula <- function(formula, data = NULL, ..., pairs = NULL,
                                     monotone = NULL, special = NULL,
                                     subset = NULL, weights = NULL,
                                     groups = NULL,
                                     na.action = stats::na.pass) {
  arguments <- list(..., monotone = monotone, special = special)
  settings <- calibration_settings(arguments, FALSE, semi_style)
  training <- sampled_training(
    formula, data, substitute(subset), substitute(weights), na.action, settings,
    parent.frame(), substitute(groups),
    pairs = TRUE
  )
  call <- stored_call(match.call(), semi_style)
  present(fit_weighted(training, settings, call, pairs))
}

#' @rdname semi_naive_bayes
#' @export
semi_naive_bayes.default <- function(x, y, ..., pairs = NULL, monotone = NULL,
                                     special = NULL, weights = NULL,
                                     groups = NULL) {
  check_xy_given(missing(x), missing(y))
  arguments <- list(..., monotone = monotone, special = special)
  settings <- calibration_settings(arguments, is_sparse(x), semi_style)
  training <- xy_training(x, y, weights, settings, groups)
  call <- stored_call(match.call(), semi_style)
  present(fit_weighted(training, settings, call, pairs))
}
