#' Judge a model on rows with known classes
#'
#' Compares a model's predictions with the true classes: how often it is right,
#' how well it ranks the rows, and whether its probabilities can be trusted.
#' Give it rows that the model was not fitted on, since the training rows
#' flatter it. `nb_evaluate(p, y = )` judges the probabilities of any other
#' model in the same way.
#'
#' A weight counts as that many rows in every measure. Rows with a missing class
#' are dropped, and rows of a class that the model does not know count as
#' mistakes, each with a warning.
#'
#' @section Two classes:
#' The *event* is the class that is not a card's `good`, or else the rarer class
#' among the rows judged (the second, if they are as common). With \eqn{p} its
#' predicted probability, the result also has:
#'
#' * `event`: its name.
#' * `auc_se`: the standard error of `auc` (DeLong et al., 1988), for
#'   independent rows. Weights that are not counts should add up to the number
#'   of rows. `print()` gives the 95% interval, `auc` plus or minus 1.96 of it.
#' * `ks`: the Kolmogorov-Smirnov statistic: the widest gap between the two
#'   classes' cumulative distributions of \eqn{p}.
#' * `calibration_slope`: the slope of `glm(event ~ qlogis(p), binomial)` (Cox,
#'   1958). It should be 1, and is less if the model is too sure. It is `NA` if
#'   \eqn{p} is constant or separates the classes.
#' * `calibration_intercept`: the intercept with that slope held at 1.
#'   It should be 0, and is more if the event is commoner than predicted. In
#'   both fits, infinite log odds count as those of a probability 1e-15 from 0
#'   or 1.
#' * `gains`: a data frame of ten bands of about equal rows, from the band where
#'   the event is likeliest. Tied rows stay together, so there may be fewer.
#'   A band has the rows with `lower <= score < upper`.
#'
#' | In `gains` | Holds |
#' |---|---|
#' | `lower`, `upper` | Limits of a card's points, or else of \eqn{p} |
#' | `rows` | The band's rows |
#' | `rate`, `predicted` | The event's share of them, and their mean \eqn{p} |
#' | `cumulative_rows` | The share of all rows, down to this band |
#' | `cumulative_<class>` | The same share of each class's rows |
#'
#' These measures leave out rows of a class that the model does not know.
#'
#' @section Plots:
#' * `"calibration"` sorts the predictions into ten bins by probability, and
#'   draws how often the class was the true one, with Wilson's 95% interval.
#'   Trustworthy probabilities lie on the diagonal. A point's area grows with
#'   its rows.
#' * `"roc"` draws recall against false alarms, and `"pr"` precision against
#'   recall. A dashed line shows what guessing gives.
#' * `"confusion"` draws the confusion table, of up to 30 classes.
#' * `"cutoff"` draws one class's precision, recall and specificity against the
#'   cut-off.
#'
#' @section Beside yardstick:
#' | Result | Here | In yardstick |
#' |---|---|---|
#' | `confusion` | True classes in rows | `conf_mat()` is its transpose |
#' | `brier` | From 0 to 2 | `brier_class()` is half of it |
#' | `balanced_accuracy` | The mean recall | See below |
#' | `by_class` | Each class against the rest | The first class, or a mean |
#' | `log_loss` | Probabilities are held above 1e-15 | Above 2e-16 |
#'
#' `bal_accuracy()` is the mean of recall and specificity, which is the same for
#' two classes only. For more, `recall()` gives our figure.
#'
#' @section Tables in a database:
#' The engine scores a lazy table and sums its predictions, so no rows come
#' back. The counts, the losses and `calibration` are exact, and up to 5,000
#' rows so is the rest. More rows are ranked in narrow bins of the log odds.
#' That keeps `auc` and `ks` within 0.001, and makes `average_precision`,
#' `auc_se` and the calibration slope and intercept approximate. The bands of
#' `gains` then end where bins do. See [nb_sql()].
#'
#' @param model One of:
#'   * a model of class `nbayes`;
#'   * the result of [nb_cv()]. Without `data`, its out-of-fold predictions are
#'     judged;
#'   * a numeric matrix or data frame of probabilities from any model, with a
#'     row for each value of `y` and a column for each class. Columns are named
#'     by class, with or without `.pred_`, or else are in the order of the
#'     levels of `y`. Each row adds up to 1.
#' @param data A data frame, matrix or sparse matrix of rows to predict. For a
#'   model fitted by formula it holds the response too, and may be a contingency
#'   table or a dbplyr lazy table.
#' @param y A factor or vector of the rows' classes, for probabilities, or for
#'   a model fitted on `x` and `y`, as a workflow's engine is. Give that engine
#'   `data` as the workflow's recipe leaves it. With a lazy table, `y` is a
#'   string: the name of the classes' column.
#' @param weights A numeric vector of case weights, looked up in `data`. If the
#'   model's own `weights` named a column, that column is the default.
#' @param prior,threshold,eps As in [predict.nbayes()].
#' @param cost,cutoff As in [predict.nbayes()]: either decides the predicted
#'   classes. Given both, `cutoff` decides and `cost` prices its answers.
#' @param x An object of class `nbayes_evaluation`.
#' @param classes A character vector of the classes to draw. `NULL` draws the
#'   rarer of two classes, or up to eight with most rows. The plot of cut-offs
#'   draws the rarest.
#' @param type A string: the plot to draw.
#' @param digits A whole number: the significant digits to print.
#' @param ... For `plot()`, graphical parameters such as `main`.
#'
#' @return A list of class `nbayes_evaluation`:
#'   * `confusion`: a table of true classes (rows) by predicted ones (columns).
#'   * `accuracy`: the share of rows whose class was predicted.
#'   * `log_loss`: the mean of -log(probability of the true class), with
#'     probabilities held above 1e-15.
#'   * `brier`: the mean over rows of the squared errors of the probabilities,
#'     summed over the classes. For two it is twice the mean of (p - y)^2.
#'   * `by_class`: a data frame of `class`, `rows`, `precision`, `recall`, `f1`,
#'     and the `auc` and `average_precision` against all the other classes.
#'     Precision and F1 are `NA` for a class that was never predicted. For a
#'     class with no rows, all but precision are.
#'   * `calibration`: a data frame of the bins that `plot()` draws: `class`,
#'     `predicted`, `observed` and `rows`.
#'   * `auc`: the area under the ROC curve: the chance that a row of a class
#'     ranks above a row of another, with a tie as half. With more than two
#'     classes it is the mean over the pairs that have rows (Hand and Till,
#'     2001). Rows rank by log odds, so probabilities that round to 1 do not
#'     tie.
#'   * `balanced_accuracy`: the mean recall of the classes that have rows.
#'   * `baseline`: a list of the `accuracy` and `log_loss` of always answering
#'     with the classes' shares of the training rows or, for a matrix of
#'     probabilities, of `y`.
#'   * `cutoffs`: a data frame of `class`, `cutoff`, `precision`, `recall` and
#'     `specificity`, with at most 1,000 rows for each class. Passing a row's
#'     cut-off as `cutoff` gives that row's rates.
#'   * `cost`: the mean cost of a row, if `cost` was given. It is `NA` if some
#'     rows have a class that the model does not know.
#'   * For two classes, the measures of the section below.
#' @references Cox, D. R. (1958). Two further applications of a model for binary
#'   regression. *Biometrika*, 45.
#'
#'   DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing
#'   the areas under two or more correlated receiver operating characteristic
#'   curves: a nonparametric approach. *Biometrics*, 44.
#'
#'   Hand, D. J. and Till, R. J. (2001). A simple generalisation of the area
#'   under the ROC curve for multiple class classification problems. *Machine
#'   Learning*, 45.
#' @seealso [nb_cv()] when there are no rows to spare.
#' @examples
#' model <- naive_bayes(Species ~ ., iris[c(TRUE, FALSE), ])
#' result <- nb_evaluate(model, iris[c(FALSE, TRUE), ])
#' result
#' plot(result)
#' plot(result, type = "roc")
#'
#' # Answer virginica from a probability of 0.1
#' nb_evaluate(model, iris[c(FALSE, TRUE), ], cutoff = c(virginica = 0.1))
#'
#' # Two classes, beside a logistic regression
#' train <- infert[c(TRUE, FALSE), ]
#' test <- infert[c(FALSE, TRUE), ]
#' formula <- factor(case) ~ spontaneous + induced + age
#' nb_evaluate(naive_bayes(formula, train), test)$gains
#' p <- predict(glm(formula, binomial, train), test, type = "response")
#' nb_evaluate(cbind("0" = 1 - p, "1" = p), y = test$case)
#' @export
nb_evaluate <- function(model, data, y = NULL, weights = NULL, ...,
                        prior = NULL, cost = NULL, cutoff = NULL,
                        threshold = NULL, eps = 0) {
  report_unknown(dots_names(...), names(formals(nb_evaluate)), abort)
  given <- names(match.call())
  if (is.numeric(model) || is.matrix(model) || is.data.frame(model)) {
    return(evaluate_probabilities(model, y, weights, cost, cutoff, given))
  }
  cv <- if (inherits(model, "nbayes_cv")) model
  model <- open_model(cv$model %||% model)
  rule <- check_rule(cost, cutoff, model$classes)
  if (missing(data) || is.null(data)) {
    held_out <- check_held_out(cv[["held_out"]], given)
    return(evaluate_scores(model, held_out$scores, held_out$labels, rule))
  }
  scorer <- model_scorer(model, threshold, eps, prior)
  if (inherits(data, "tbl_lazy")) {
    rows <- remote_model_rows(
      model, data, "data", remote_response(model, y), substitute(weights),
      parent.frame()
    )
    return(evaluate_remote(model, scorer, rows, rule))
  }
  rows <- labelled_rows(model, data, y, substitute(weights), parent.frame())
  sources <- model_sources(model, rows$x)
  labels <- true_labels(model, rows, sources[[1L]]$rows)
  check_evaluation_size(sources[[1L]]$rows, labels$classes)
  scores <- score_documents(model, scorer, sources, "log_joint")
  evaluate_scores(model, scores, labels, rule, scorer)
}

check_held_out <- function(held_out, given) {
  if (is.null(held_out)) {
    abort("`data` is missing. Give the rows to judge the model on.")
  }
  unused <- setdiff(given, c("", "model", "data", "cost", "cutoff"))
  if (length(unused) > 0L) {
    abort(
      "The folds' predictions are already made, so ", quote_names(unused),
      " cannot apply. Give `weights` and `prior` to nb_cv(), or pass `data`."
    )
  }
  held_out
}
