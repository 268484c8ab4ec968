#' Fit a naive Bayes classifier whose probabilities can be trusted
#'
#' Plain naive Bayes counts correlated features twice, so its probabilities are
#' far too sure. This function gives each feature a weight, fitted so that the
#' probabilities match what happens on held-out rows. The model still has one
#' term per feature, so it predicts as fast as a kernel model, and
#' [nb_explain()] and [nb_sql()] read it like any other.
#'
#' @section Method:
#' A class's score is its log prior, plus an intercept, plus the weighted sum
#' of the features' terms (Zaidi et al., 2013).
#'
#' 1. A categorical feature's term is its smoothed log probability. A numeric
#'    feature has three: the log of a kernel density, of a Gaussian, and of a
#'    kernel density of its ranks. Kernels widen where rows are few, and terms
#'    are flat beyond the training values.
#' 2. No term puts a class more than 6 below the best one, so that one wrong
#'    value cannot decide a row. The limit is wider for a class that is many
#'    times the size of the rarest.
#' 3. Two linear terms allow for correlation: linear discriminant analysis of
#'    the levels and the standardised numbers, and of the levels and the
#'    numbers' normal scores. Both fold into the features' own terms.
#' 4. Each term averages 0 over the training rows. A missing value adds 0.
#' 5. The terms of the training rows are computed out of fold, with 5 stratified
#'    folds.
#' 6. One weight for all the terms of step 1, the temperature, minimises the log
#'    loss. Then each kind of term gets a weight, then each term, and with three
#'    or more classes each term and class. Each step is shrunk towards the one
#'    before. All are shrunk towards 0 if they beat guessing by no more than
#'    chance would.
#'
#' The columns of a count likelihood add up to one term with no limit. Words get
#' a second, from a ridge logistic regression with a weight for each word (Wang
#' and Manning, 2012).
#'
#' With more features than rows, and over 50 of them, one term stands for steps
#' 1 to 3. It has pooled variances, and only the features with the largest F
#' statistics in each fold. The out-of-fold loss says how many. With over 20
#' features and under 10 rows for each, that term joins the others.
#'
#' The fit uses no random numbers. The densities use every row. The weights and
#' the linear terms use a stratified sample of about 20,000 rows at most, and
#' fewer if there are many features and classes.
#'
#' The weights depend on all the rows together, so [nb_update()] and
#' [nb_merge()] refuse a calibrated model. [tables()] and [coef()] show the
#' distributions before any weighting, and [plot()] and [nb_effects()] the
#' terms.
#'
#' @section Weights and repeated rows:
#' A row with a weight, or a row with all its copies, is one case: it stays in
#' one fold, and smoothing and penalties follow the effective number of cases.
#' So up-sampling a class changes its prior, and does not make the model surer.
#'
#' Repeats that chance can explain are separate cases, as in [Titanic]: those
#' whose values also occur in another class, or are common enough to recur.
#'
#' @section Tables in a database:
#' If `data` is a lazy table of over 100,000 rows, the database draws a sample
#' of about that size by class, and the model is fitted on it in memory. The
#' prior and the class totals are those of the whole table. The model keeps no
#' rows.
#'
#' @inheritParams naive_bayes
#' @param data A data frame, matrix, list, contingency table or dbplyr lazy
#'   table with the formula's variables.
#' @param ... Arguments of [naive_bayes()], by name: `prior`, `laplace` (1 by
#'   default), `usekernel` (`TRUE` by default, unless `x` is sparse),
#'   `usepoisson`, `likelihood`, `keep_data`, `bw` and `adjust`. A `"gaussian"`
#'   column gets no kernel terms. The weights are fitted under the classes'
#'   shares of the rows, and `prior` then replaces those shares.
#'
#' @return A model of class `nbayes`. Its field `$calibration` is a list:
#'   * `temperature`, a number;
#'   * `weights`, a matrix with a row per term and a column per class;
#'   * `feature` and `term`, character vectors that name those rows. `feature`
#'     is `"(all)"` for a linear term, and `NA` for those of a count likelihood;
#'   * `scores`, the `accuracy` and `log_loss` of the out-of-fold terms. The
#'     weights were fitted to the same rows, so on small data these flatter the
#'     model; [nb_cv()] does not.
#' @references Zaidi, N. A., Cerquides, J., Carman, M. J. and Webb, G. I.
#'   (2013). Alleviating naive Bayes attribute independence assumption by
#'   attribute weighting. *Journal of Machine Learning Research*, 14.
#'
#'   Wang, S. and Manning, C. D. (2012). Baselines and bigrams. *Proceedings of
#'   the Association for Computational Linguistics*.
#' @seealso [semi_naive_bayes()] to add pairs of features, [nb_evaluate()] to
#'   check the probabilities on new rows, and `vignette("accuracy")`.
#' @examples
#' set.seed(1)
#' train <- sample(nrow(students), 150)
#' plain <- naive_bayes(prog ~ read + write + math + science, students[train, ])
#' model <- calibrated_naive_bayes(
#'   prog ~ read + write + math + science, students[train, ]
#' )
#' nb_evaluate(plain, students[-train, ])$log_loss
#' nb_evaluate(model, students[-train, ])$log_loss
#'
#' # Four correlated scores count for far less than four independent ones
#' with(model$calibration, rowsum(weights, feature))
#' @export
calibrated_naive_bayes <- function(x, ...) UseMethod("calibrated_naive_bayes")

#' @rdname calibrated_naive_bayes
#' @export
calibrated_naive_bayes.formula <- function(formula, data = NULL, ...,
                                           subset = NULL, weights = NULL,
                                           na.action = stats::na.pass) {
  settings <- calibration_settings(list(...), sparse = FALSE)
  training <- sampled_training(
    formula, data, substitute(subset), substitute(weights), na.action, settings,
    parent.frame()
  )
  call <- stored_call(match.call(), "calibrated_naive_bayes")
  present(fit_weighted(training, settings, call))
}

#' @rdname calibrated_naive_bayes
#' @export
calibrated_naive_bayes.default <- function(x, y, ..., weights = NULL) {
  check_xy_given(missing(x), missing(y))
  settings <- calibration_settings(list(...), is_sparse(x))
  training <- xy_training(x, y, weights, settings)
  call <- stored_call(match.call(), "calibrated_naive_bayes")
  present(fit_weighted(training, settings, call))
}
