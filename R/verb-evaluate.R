#' Judge a model on rows with known classes
#'
#' Compares a model's predictions with the true classes. Give it rows that the
#' model was not fitted on: the training rows flatter it.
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
#' back. The counts, the losses and `calibration` are exact. Rows are ranked in
#' narrow bins, which keeps `auc` and `ks` within 0.001 and makes
#' `average_precision` approximate. See [nb_sql()].
#'
#' @param model A model of class `nbayes`, or the result of [nb_cv()]. Without
#'   `data`, that result's out-of-fold predictions are judged.
#' @param data A data frame, matrix or sparse matrix of rows to predict. For a
#'   model fitted by formula it holds the response too, and may be a contingency
#'   table or a dbplyr lazy table.
#' @param y A factor or vector of the rows' classes, for a model fitted on `x`
#'   and `y`, as a workflow's engine is. Give that engine `data` as the
#'   workflow's recipe leaves it. With a lazy table, `y` is a string: the name
#'   of the classes' column.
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
#'     summed over the classes. It runs from 0 to 2, so for two classes it is
#'     twice the mean of (p - y)^2.
#'   * `by_class`: a data frame of `class`, `rows`, `precision`, `recall`, `f1`,
#'     and the `auc` and `average_precision` against all the other classes.
#'     Precision and F1 are `NA` for a class that was never predicted. For a
#'     class with no rows, all but precision are.
#'   * `calibration`: a data frame of the bins that `plot()` draws: `class`,
#'     `predicted`, `observed` and `rows`.
#'   * `auc`: the area under the ROC curve: the chance that a row of a class
#'     ranks above a row of another. With more than two classes it is the mean
#'     over the pairs that have rows (Hand and Till, 2001). Rows rank by log
#'     odds, so probabilities that round to 1 do not tie.
#'   * `balanced_accuracy`: the mean recall of the classes that have rows.
#'   * `baseline`: a list of the `accuracy` and `log_loss` of always answering
#'     with the classes' shares of the training rows.
#'   * `cutoffs`: a data frame of `class`, `cutoff`, `precision`, `recall` and
#'     `specificity`, with at most 1,000 rows for each class. Passing a row's
#'     cut-off as `cutoff` gives that row's rates.
#'   * `ks`: for two classes only, the Kolmogorov-Smirnov statistic: the widest
#'     gap between the two classes' cumulative distributions of the score.
#'   * `cost`: the mean cost of a row, if `cost` was given. It is `NA` if some
#'     rows have a class that the model does not know.
#'
#'   Rows with a missing class are dropped, and rows of a class that the model
#'   does not know count as mistakes, each with a warning.
#' @references Hand, D. J. and Till, R. J. (2001). A simple generalisation of
#'   the area under the ROC curve for multiple class classification problems.
#'   *Machine Learning*, 45.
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
#' @export
nb_evaluate <- function(model, data, y = NULL, weights = NULL, ...,
                        prior = NULL, cost = NULL, cutoff = NULL,
                        threshold = NULL, eps = 0) {
  report_unknown(dots_names(...), names(formals(nb_evaluate)), abort)
  cv <- if (inherits(model, "nbayes_cv")) model
  model <- open_model(cv$model %||% model)
  cost <- check_cost(cost, model$classes)
  cutoff <- check_cutoff(cutoff, model$classes)
  if (!missing(data) && !is.null(data)) {
    scorer <- model_scorer(model, threshold, eps, prior)
    if (inherits(data, "tbl_lazy")) {
      rows <- remote_model_rows(
        model, data, "data", remote_response(model, y), substitute(weights),
        parent.frame()
      )
      y <- factor(rows$classes, rows$classes)
      given <- list(y = y, weights = rows$totals)
      labels <- true_labels(model, given, length(y))
      return(evaluate_remote(model, scorer, rows, labels, cost, cutoff))
    }
    rows <- labelled_rows(model, data, y, substitute(weights), parent.frame())
    sources <- model_sources(model, rows$x)
    labels <- true_labels(model, rows, sources[[1L]]$rows)
    check_evaluation_size(sources[[1L]]$rows, labels$classes)
    scores <- score_documents(model, scorer, sources, "log_joint")
  } else {
    check_held_out(cv[["held_out"]], names(match.call()))
    labels <- cv$held_out$labels
    scores <- cv$held_out$scores
  }
  evaluate_scores(scores, labels, model$class_weights, cost, cutoff)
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
}

# The rows' labels. Their `names` are the model's classes, then any others.
true_labels <- function(model, rows, count) {
  given <- label_table(
    list(rows = count), rows$y, rows$weights, model$inputs, "data"
  )
  totals <- given$labels$totals
  if (sum(totals) == 0) abort("`data` has no rows with a known class.")
  unknown <- setdiff(levels(given$y)[totals > 0], model$classes)
  if (length(unknown) == sum(totals > 0)) {
    abort(
      "The rows' classes, ", quote_values(unknown), ", are none of the ",
      "model's: ", quote_values(model$classes), ". Code them in the same way."
    )
  }
  if (length(unknown) > 0L) {
    warn(
      "The model does not know the class ", quote_values(unknown),
      ", so those rows count as mistakes."
    )
  }
  names <- c(model$classes, unknown)
  class <- match(levels(given$y), names)[given$y]
  c(new_labels(class, length(names), given$labels$weights), list(names = names))
}

#' @rdname nb_evaluate
#' @export
print.nbayes_evaluation <- function(x, digits = 3L, ...) {
  cat("Evaluation on ", count_of(sum(x$confusion), "row"), "\n", sep = "")
  print_measures(x, digits)
  total <- nrow(x$confusion)
  shown <- largest_classes(x$by_class$rows + 1, 10L)
  note <- classes_note(length(shown), total)
  cat("\n", sprintf("Only %s ($confusion and $by_class have all):\n", note),
    sep = ""
  )
  confusion <- x$confusion[shown, shown, drop = FALSE]
  rownames(confusion) <- shorten_label(rownames(confusion), 20L)
  rates <- x$by_class[shown, ]
  rates$class <- colnames(confusion) <- rownames(confusion)
  if (sum(nchar(rates$class, "width") + 1L) > 56L) {
    # The names do not fit side by side, so numbers stand for them.
    colnames(confusion) <- seq_along(shown)
    rownames(confusion) <- paste(format(seq_along(shown)), rates$class)
  }
  print(confusion, digits = digits)
  cat("\n")
  rates[-(1:2)] <- round(rates[-(1:2)], digits)
  print(rates, digits = digits, row.names = FALSE)
  invisible(x)
}

print_measures <- function(x, digits) {
  fields <- intersect(names(measure_names), names(x))
  cells <- vapply(fields, function(field) {
    values <- format(c(x[[field]], x$baseline[[field]]),
      digits = digits, nsmall = digits, scientific = 2L
    )
    c(values, "")[1:2]
  }, character(2L))
  rownames(cells) <- c("This model", "Baseline (no features)")
  colnames(cells) <- measure_names[fields]
  print(cells, quote = FALSE, right = TRUE)
}
