#' Compare models by cross-validation
#'
#' Predicts each fold of the rows with a model of all the other folds, and
#' compares settings by those predictions. Every combination of `method`,
#' `usekernel`, `laplace`, `adjust` and `top` is tried, on the same folds.
#'
#' A fold's model equals a direct fit on its training rows. So it ranks the
#' features itself, and knows only those rows' words. Two things are learnt from
#' all the rows: the parameters of a formula term such as `scale(x)`, and the
#' ratio of a `bw` rule that needs the raw values to the default rule.
#'
#' For plain models the rows are counted once for each value of `usekernel`,
#' whatever the number of folds and settings: a fold's model is a sum of the
#' other folds' statistics, which agrees with a direct fit as closely as
#' [nb_merge()] does. The other methods are fitted anew in each fold, and so
#' are plain models on splits that do not divide the rows into
#' folds, such as those in time order. A long run shows its progress in an
#' interactive session.
#'
#' A row stays in one fold, whatever its weight. A contingency table is first
#' expanded to a row per case.
#'
#' @inheritParams naive_bayes
#' @param x A data frame, matrix or sparse matrix of features. For `print()` and
#'   `plot()`, an object of class `nbayes_cv`.
#' @param data A data frame, matrix, list or contingency table with the
#'   formula's variables.
#' @param ... Arguments of the fitting function, by name. `laplace`, `adjust`
#'   and `usekernel` may be vectors; left out, they have each method's own
#'   default. For `plot()`, graphical parameters. For `predict()`, arguments of
#'   [predict.nbayes()].
#' @param folds One of:
#'   * a whole number of folds, drawn at random with each class spread evenly
#'     over them: see [set.seed()];
#'   * a vector with a fold id for each row that `subset` and `na.action` keep;
#'   * a resampling object of the rsample package, made from those rows, such as
#'     `group_vfold_cv()` or `sliding_window()` gives.
#' @param method A character vector of `"plain"` for [naive_bayes()],
#'   `"calibrated"` for [calibrated_naive_bayes()] and `"semi"` for
#'   [semi_naive_bayes()]. Only the last uses `pairs`. A formula with `a:b`
#'   suits it alone.
#' @param top A vector of whole numbers: how many features to keep, as ranked by
#'   [nb_importance()] of the plain model. `Inf` or `NULL` keeps them all.
#' @param object An object of class `nbayes_cv`.
#' @param measure A string: the measure to draw, which is `"log_loss"`,
#'   `"accuracy"`, `"auc"` or `"brier"`.
#' @param digits A whole number: the significant digits to print.
#'
#' @return A list of class `nbayes_cv`. The best setting is the first with the
#'   least log loss. As it is picked from many, its own scores flatter it a
#'   little.
#'   * `results`: a data frame with a row per setting: `laplace`, `adjust`,
#'     `method`, `usekernel` and `top`; the `accuracy`, `log_loss`, `brier` and
#'     `auc` of all the held-out rows together, as [nb_evaluate()] defines them;
#'     and `log_loss_se`, the standard error of the log loss across the folds.
#'   * `prob`: the matrix of out-of-fold probabilities under the best setting. A
#'     row that has no class, or is never held out, is `NA`. One that is held
#'     out several times has those of the first time.
#'   * `model`: the model with the best setting, fitted on all the rows.
#'     `predict()` uses it. With `top` it keeps no rows, as in [nb_select()].
#'   * `folds`: an integer vector with the fold behind each row of `prob`. If
#'     the folds divide the rows, pass it as `folds` to try another model.
#'   * `held_out`: the best setting's predictions, for [nb_evaluate()].
#' @examples
#' set.seed(1)
#' result <- nb_cv(Species ~ ., iris, usekernel = c(FALSE, TRUE), top = c(2, 4))
#' result
#' plot(result)
#' nb_evaluate(result)
#' predict(result, iris[c(1, 71, 150), ])
#'
#' # The calibrated model, on the same folds
#' nb_cv(iris[1:4], iris$Species, method = "calibrated", folds = result$folds)
#' @export
nb_cv <- function(x, ...) UseMethod("nb_cv")

#' @rdname nb_cv
#' @export
nb_cv.formula <- function(formula, data = NULL, ..., folds = 10, subset = NULL,
                          weights = NULL, na.action = stats::na.pass,
                          method = "plain", top = NULL) {
  check_in_memory(data, "nb_cv")
  caller <- parent.frame()
  warn_once({
    grid <- candidate_grid(list(...), method, top, sparse = FALSE)
    training <- formula_training(
      formula, data, substitute(subset), substitute(weights), na.action,
      grid[[1L]]$settings, caller,
      pairs = all(joined(grid, "method") == "semi")
    )
    if (!is.null(formula_table(data)$counts)) training <- expand_cells(training)
    cross_validate(training, grid, folds, match.call())
  })
}

#' @rdname nb_cv
#' @export
nb_cv.default <- function(x, y, ..., folds = 10, weights = NULL,
                          method = "plain", top = NULL) {
  check_xy_given(missing(x), missing(y))
  check_in_memory(x, "nb_cv")
  warn_once({
    grid <- candidate_grid(list(...), method, top, is_sparse(x))
    training <- xy_training(x, y, weights, grid[[1L]]$settings)
    cross_validate(training, grid, folds, match.call())
  })
}

# Each setting would repeat the warnings about the arguments and the data.
warn_once <- function(code) {
  seen <- NULL
  withCallingHandlers(code, nbayes_warning = function(condition) {
    if (conditionMessage(condition) %in% seen) invokeRestart("muffleWarning")
    seen <<- c(seen, conditionMessage(condition))
  })
}

# Holding out a whole cell of a table would hold out every case like it.
expand_cells <- function(training) {
  counts <- training$labels$weights
  if (any(counts != round(counts)) || sum(counts) > 1e8) {
    abort(
      "To cross-validate a contingency table, its counts must be whole and ",
      "total at most 100,000,000. Pass a data frame with `weights` instead."
    )
  }
  cases <- training_rows(training, rep(seq_along(counts), counts), NULL)
  if (!is.null(training$data)) {
    x <- new_data_frame(cases$table$data, cases$table$rows)
    cases$data <- list(x = x, y = cases$y)
  }
  cases
}

cross_validate <- function(training, grid, folds, call) {
  labels <- training$labels
  rows <- training$table$rows
  check_has_rows(labels$totals, rows)
  grid <- lapply(grid, function(candidate) {
    prior <- candidate$settings$prior
    if (!is.null(prior)) {
      candidate$settings$prior <- check_prior(prior, training$classes)
    }
    candidate
  })
  folds <- assign_folds(folds, training)
  check_evaluation_size(length(folds$fold), labels$classes)
  held <- folds$row
  # A copy, since the result keeps it and a data.table is edited in place.
  taken <- held %||% seq_len(rows)
  labels <- new_labels(
    .subset(labels$class, taken), labels$classes, labels$weights[taken]
  )
  found <- search_grid(training, grid, folds, labels)
  best <- found$best
  result <- list(
    results = found$results, prob = best$prob,
    model = present(best$fit(best, best_call(call, best))), folds = folds$fold,
    held_out = list(
      scores = best$scores, labels = c(labels, list(names = training$classes)),
      count = folds$count
    )
  )
  if (!is.null(held)) {
    first <- match(seq_len(rows), held)
    result$prob <- best$prob[first, , drop = FALSE]
    result$folds <- folds$fold[first]
  }
  structure(result, class = "nbayes_cv")
}

# The call that fits the best model, so that update() works.
best_call <- function(call, best) {
  chosen <- c(best$settings, best[c("method", "top")])
  tried <- c("laplace", "adjust", "usekernel", "method", "top")
  for (name in intersect(tried, names(call))) call[[name]] <- chosen[[name]]
  selects <- is.finite(best$top)
  # No other function selects features and then fits their weights.
  if (selects && best$method != "plain") {
    return(stored_call(call, "nb_cv"))
  }
  own <- c("folds", "method", "top", if (best$method != "semi") "pairs")
  name <- sub("plain_", "", paste0(best$method, "_naive_bayes"), fixed = TRUE)
  call <- stored_call(call[!names(call) %in% own], name)
  if (selects) call("nb_select", call, top = best$top) else call
}

#' @rdname nb_cv
#' @export
predict.nbayes_cv <- function(object, ...) stats::predict(object$model, ...)
