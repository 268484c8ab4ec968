#' Fit a naive Bayes classifier whose probabilities can be trusted
#'
#' Plain naive Bayes counts correlated features twice, so its probabilities are
#' far too sure. This function starts from the same counts, and fits them so
#' that the probabilities match what happens. The result is a generalised
#' additive model: the score of class \eqn{k} is \eqn{a_k + \sum_j f_{jk}(x_j)},
#' with a curve or a table for each feature, and the probabilities are the
#' softmax of the scores. [nb_effects()], [nb_explain()] and [nb_sql()] read it
#' like any other model.
#'
#' The terms depend on all the rows together, so [nb_update()] and [nb_merge()]
#' refuse the model. [tables()] shows the distributions of the plain model.
#'
#' @section Method:
#' Count, weigh, then fit on every row. The counts decide on small tables, and
#' the last stage on large ones. No stage uses random numbers.
#'
#' 1. **Binning.** A number gets about 50 to 250 bins of equal counts, or one
#'    for each of up to 1,024 common values. Each level has a bin. So have
#'    missing values, and a code such as 0 or -999 that is common or far out.
#' 2. **Base learners.** Those of naive Bayes are \eqn{\log((O + c) / (E + c))}
#'    for each bin and class, where \eqn{O} is the observed count and \eqn{E}
#'    that under independence. A factor has one, with \eqn{c} = `laplace` / 2,
#'    or less for a rare class. A number has two. One takes \eqn{O} from a
#'    normal curve, with a tenth of that \eqn{c}. The other smooths it by a
#'    Gaussian kernel, whose bandwidth is Silverman's within the classes,
#'    widened to span \eqn{\sqrt{n}} rows, and leaves out its straight trend.
#'    One more is a linear discriminant of all \eqn{p} columns: the standard
#'    scores of numbers, cut off at 3, the normal scores of skewed ones, and
#'    indicators of levels, which get a ridge. Its covariances are shrunk toward
#'    their diagonal by the share \eqn{\lambda = p / (p + 2n)}, and it drops a
#'    column whose \eqn{\chi^2} for \eqn{K} classes is below
#'    \eqn{\lambda^3 (K - 1 + \log p)}.
#' 3. **Stacking.** Weights of 0 or more minimise the log loss of held-out
#'    values of the learners in up to 20,000 rows: leave-one-out for the counted
#'    ones, and by five folds for the linear one. Learners of a kind first
#'    share a weight \eqn{w}, with the penalty \eqn{w^2 / 2}. Then each has its
#'    own, drawn to \eqn{\min(w, 1)} by 5 or more times the squared distance,
#'    unless it is alone of its kind. With over two classes, a weight per class
#'    is then drawn to that. All are multiplied by
#'    \eqn{G^2 / (G^2 + \log^2(m + 1))}, where \eqn{G} is the first step's gain
#'    in penalised log likelihood from the \eqn{m} features, so that noise gives
#'    the base rates.
#' 4. **Backfitting.** Twelve rounds of damped Newton steps, on all the rows,
#'    add a correction to each term. Its prior is Gaussian: independent across
#'    levels, and along a number a trend and a cosine basis whose variance at
#'    frequency \eqn{f} is \eqn{s / f^q}, with \eqn{q} = 1, 2 or 4. Both
#'    \eqn{s} and \eqn{q} maximise the marginal likelihood. One of \eqn{B} bins
#'    gets an effect of its own, and a boundary a jump, if its squared z score
#'    passes \eqn{4 + 2 \log B}, or \eqn{4 + 2 \log BK} for over two classes.
#'    Every third round, a term starts to be corrected if the log Bayes factor
#'    \eqn{L} of that passes \eqn{t = \max(1, \log((m + 1) / (d + 1)))}, where
#'    \eqn{d} terms have one above \eqn{\log(m + 1)}. Its \eqn{s} is multiplied
#'    by \eqn{1 - t / L}.
#'
#' The columns of a count likelihood add up to one base learner. Words get a
#' second, from a ridge logistic regression (Wang and Manning, 2012). Beside
#' them, stage 4 uses the rows of stage 3.
#'
#' @section Values in new rows:
#' A curve is linear between the means of its bins, and each term averages 0
#' over the training rows. A missing value has the effect that training showed
#' for it.
#'
#' An unseen level, or a missing value of a feature that under 5% of the
#' training rows lacked, gets a regression imputation of its term. The term is
#' regressed, within the classes, on those that are known of the four most
#' correlated with it. That amounts to a linear discriminant refitted without
#' the feature.
#'
#' Beyond the training values a curve stays at its end. A rough one, which rises
#' and falls by over five times its range, goes to the end of Tukey's resistant
#' line through it instead, and its pairs add 0. So later dates keep the level
#' that the trend reached, and not what is particular to the last days.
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
#' as a missing value is.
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
#'   column gets no kernel. The weights are fitted under the classes'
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
#'   records the stacking:
#'   * `temperature`, the best single weight for all the counted learners;
#'   * `weights`, a matrix with a row per base learner and a column per class;
#'   * `feature` and `term`, character vectors that name those rows. `feature`
#'     is `"(all)"` for the linear learner, and `NA` for those of counts;
#'   * `scores`, the `accuracy` and `log_loss` that those weights reached. They
#'     are the aim of that stage, and [nb_cv()] estimates those of new rows;
#'   * `dispersion`, the weight of rows that is worth one independent row.
#' @references Hastie, T., Tibshirani, R. and Friedman, J. (2009). *The Elements
#'   of Statistical Learning*, 2nd ed. Springer. It covers stacking, backfitting
#'   and regularised discriminant analysis.
#'
#'   Zaidi, N. A., Cerquides, J., Carman, M. J. and Webb, G. I.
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
