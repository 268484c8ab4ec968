#' Fit a naive Bayes classifier whose probabilities can be trusted
#'
#' Plain naive Bayes counts correlated features twice, so its probabilities are
#' far too sure. This function starts from the same counts, and fits them so
#' that the probabilities match what happens. The model still has one term per
#' feature, a curve or a table, so [nb_effects()], [nb_explain()] and [nb_sql()]
#' read it like any other.
#'
#' @section Method:
#' Count, then fit. The counts decide on small tables, and the fit takes over as
#' rows grow. No step uses random numbers.
#'
#' 1. **Cells.** A number is cut into about 50 to 250 cells, or keeps up to
#'    1,024 common values such as days. Each level has a cell, and so has a
#'    missing value, and a code such as 0 or -999 that is common or far from the
#'    rest.
#' 2. **Count.** A term is the log of what a class has in a cell, over what it
#'    would have by chance. A number has three, smoothed by a kernel on its
#'    values, a kernel on its ranks and a normal curve. Linear discriminants of
#'    all the features allow for correlation.
#' 3. **Weigh.** Each term gets a weight that minimises the log loss of up to
#'    20,000 cases, each left out of its own terms (Zaidi et al., 2013). Terms
#'    of one kind are shrunk towards one weight, and all towards 0 if they beat
#'    guessing by no more than chance would. If the errors then show that
#'    correlated numbers err in opposite ways, one more term corrects their
#'    slopes together.
#' 4. **Fit.** Term by term, the errors of all the rows are summed by cell, and
#'    a Newton step corrects the term. The correction has a Gaussian prior,
#'    smooth along a number, whose scale has the greatest marginal likelihood.
#'    It is made only if its Bayes factor beats the odds against it. A
#'    cell that is far out gets an effect of its own.
#'
#' The columns of a count likelihood add up to one term. Words get a second,
#' from a ridge logistic regression (Wang and Manning, 2012). Beside them, step
#' 4 uses the cases of step 3.
#'
#' The terms depend on all the rows together, so [nb_update()] and [nb_merge()]
#' refuse the model. [tables()] shows the distributions of the plain model.
#'
#' @section Values in new rows:
#' Each term averages 0 over the training rows. A missing value has the effect
#' that training showed for it. An unseen level, or a missing value that
#' training rarely had, gets a prediction of its term from up to four correlated
#' features.
#'
#' Beyond the training values a curve is flat. One that rose and fell many
#' times, or a date's that did so at all, returns to 0 there: what is particular
#' to the last days is not carried forward.
#'
#' @section Constraints:
#' With `monotone = c(income = 1)`, the probability of the second class never
#' falls as `income` grows, whatever the other features are. With -1 it never
#' rises. Every term of that feature, a pair too, is held to this at each step
#' of the fit, so that the other terms adapt. The feature is a number, a date,
#' or a factor in the order of its levels; `cut()` gives bins of your own.
#'
#' With `special = list(income = c(-999, -998))`, each of those values has an
#' effect of its own. It is no part of the curve and is free of the constraint,
#' as a missing value is. In a pair it counts as missing.
#'
#' @section Weights and repeated rows:
#' Smoothing, priors and standard errors follow the effective number of
#' independent observations. A row with a weight, or with its exact copies, is
#' one observation. So up-sampling a class changes its prior, and does not make
#' the model surer. Repeats that chance can explain, as in [Titanic], are
#' separate observations.
#'
#' Give `groups` if several rows come from one subject. The rows of a group are
#' held out together. For the term of a feature, a group of \eqn{m} rows counts
#' as \eqn{m / (1 + (m - 1) r_y r_x)}, where \eqn{r_y} and \eqn{r_x} are the
#' intra-class correlations of the class and of that feature. So a subject with
#' one class counts once for its year of birth, and once a row for a feature
#' that is new in each row. Groups that say nothing of the class cost nothing.
#' Given groups are all that is used: copies are then not looked for.
#'
#' Without `groups`, a number is taken to name subjects if rows that share a
#' value share a class, and rows of neighbouring values do not. `print()` says
#' when that has happened, and `groups = seq_len(nrow(data))` overrules it.
#' Subjects whose class varies, or who have only factors, cannot be found so.
#'
#' @section Tables in a database:
#' A lazy table of up to a million rows gives the model that the same rows give
#' in memory. Of a larger one, a sample of that size is fitted, and the engine
#' then corrects the terms on every row: see [nb_sql()]. `print()` says which.
#' The model keeps no rows.
#'
#' @inheritParams naive_bayes
#' @param data A data frame, matrix, list, contingency table or dbplyr lazy
#'   table with the formula's variables.
#' @param ... Arguments of [naive_bayes()], by name: `prior`, `laplace` (1 by
#'   default), `usekernel` (`TRUE` by default, unless `x` is sparse),
#'   `usepoisson`, `likelihood`, `keep_data`, `bw` and `adjust`. A `"gaussian"`
#'   column gets no kernel terms. The weights are fitted under the classes'
#'   shares of the rows, and `prior` then replaces those shares.
#' @param groups A vector with the group of each row, such as its patient or
#'   shop, looked up in `data`. `.` leaves out a column that is named here. See
#'   "Weights and repeated rows".
#' @param monotone A numeric vector of 1 (rises) and -1 (falls), named by
#'   feature. It needs two classes.
#' @param special A list of numeric vectors, named by feature: values that are
#'   codes, and not amounts.
#'
#' @return A model of class `nbayes`. Its field `$calibration` is a list that
#'   records step 3:
#'   * `temperature`, the best single weight for all the counted terms;
#'   * `weights`, a matrix with a row per term and a column per class;
#'   * `feature` and `term`, character vectors that name those rows. `feature`
#'     is `"(all)"` for a term of all features, and `NA` for those of counts;
#'   * `scores`, the `accuracy` and `log_loss` that those weights reached. They
#'     are the aim of that step, and [nb_cv()] estimates those of new rows;
#'   * `dispersion`, the weight of rows that is worth one independent row.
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
#'
#' # A better mark in maths never makes the academic program less likely
#' steady <- calibrated_naive_bayes(
#'   prog == "academic" ~ math + read + ses, students,
#'   monotone = c(math = 1, ses = 1)
#' )
#' plot(steady)
#' @export
calibrated_naive_bayes <- function(x, ...) UseMethod("calibrated_naive_bayes")

#' @rdname calibrated_naive_bayes
#' @export
calibrated_naive_bayes.formula <- function(formula, data = NULL, ...,
                                           monotone = NULL, special = NULL,
                                           subset = NULL, weights = NULL,
                                           groups = NULL,
                                           na.action = stats::na.pass) {
  arguments <- list(..., monotone = monotone, special = special)
  settings <- calibration_settings(arguments, sparse = FALSE)
  training <- sampled_training(
    formula, data, substitute(subset), substitute(weights), na.action, settings,
    parent.frame(), substitute(groups)
  )
  call <- stored_call(match.call(), "calibrated_naive_bayes")
  present(fit_weighted(training, settings, call))
}

#' @rdname calibrated_naive_bayes
#' @export
calibrated_naive_bayes.default <- function(x, y, ..., monotone = NULL,
                                           special = NULL, weights = NULL,
                                           groups = NULL) {
  check_xy_given(missing(x), missing(y))
  arguments <- list(..., monotone = monotone, special = special)
  settings <- calibration_settings(arguments, is_sparse(x))
  training <- xy_training(x, y, weights, settings, groups)
  call <- stored_call(match.call(), "calibrated_naive_bayes")
  present(fit_weighted(training, settings, call))
}
