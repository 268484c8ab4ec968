#' Fit a classifier with terms for single features and for pairs
#'
#' This is [calibrated_naive_bayes()] with more terms, each a table over a pair
#' of features that matter together. It is about as accurate as a random forest
#' on small tables and near a booster on large ones, and each term is still a
#' curve or a table that [nb_effects()] can draw.
#'
#' @section Method:
#' The model and its stages are those of [calibrated_naive_bayes()], with terms
#' \eqn{f_{abk}(x_a, x_b)} for pairs.
#'
#' 1. **Binning.** In a pair, a number has up to 48 bins, and a factor keeps its
#'    128 commonest levels. Missing and special values have bins. Other levels
#'    add 0.
#' 2. **Candidates.** These are all pairs of the 22 features with the largest
#'    terms. Two features with no effect of their own can matter together, so
#'    other pairs join them if a table of 4 x 4 bins passes the test below.
#' 3. **Test.** A pair must pass backfitting's test of its Bayes factor, where
#'    \eqn{m} counts the candidates. Its prior is on the products of its two
#'    features' cosines or levels, with no trend, jumps or outlying bins.
#' 4. **Base learners.** Pairs are tested on the held-out errors of the
#'    stacking's shared weights. The formula's pairs, and up to 60 that pass
#'    (fewer beyond 10,000 rows a class), then join the stacking with the
#'    learner \eqn{\log(P(a, b | k) / (P(a | k) P(b | k)))}. Its counts are
#'    smoothed by a kernel on the ranks, and each class gains 10 rows in which
#'    the two are independent. It is centred in each bin of either feature,
#'    which leaves their own effects to their own terms.
#' 5. **Backfitting.** From the fourth round, pairs are corrected too, and other
#'    candidates join if they pass on all the rows. A chosen pair that ends by
#'    adding nothing is dropped.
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
