#' Compare models by cross-validation
#'
#' Estimates how well a model predicts new rows, by k-fold cross-validation, and
#' picks the setting with the least log loss. Every combination of `method`,
#' `usekernel`, `laplace`, `adjust`, `pairs` and `top` is tried on the same
#' folds.
#'
#' @section Folds:
#' Random folds are stratified by class, and rows that are not independent share
#' a fold:
#' * With `groups`, the rows of each group do, so the scores are those of new
#'   groups. A group of several classes is stratified by the rarest. There are
#'   no more folds than groups.
#' * Without it, exact copies do, such as up-sampled rows. So do the rows of a
#'   subject, if a number names subjects by the rule in
#'   [calibrated_naive_bayes()]. `print()` says when one does.
#'
#' Repeats that chance explains, as in a table of a few factors, are independent
#' observations. There a weight is a frequency, and is shared among the folds. A
#' contingency table is first expanded to a row per observation.
#'
#' Folds that you give stand as they are. There is a warning if over a fifth of
#' the held-out rows have a copy, or a row of their group, among those fitted.
#'
#' @section The model of a fold:
#' It equals a direct fit on the other folds' rows, with their `weights` and
#' `groups`. So it selects its own features, and knows only those rows' words.
#' Three things come from all the rows:
#' * the parameters of a formula term such as `scale(x)`;
#' * the ratio of a `bw` rule that needs the raw values to the default rule;
#' * the prior, if most folds lack a class, as in leave-one-out. Holding a row
#'   out would otherwise make its class the rarer, and bias the AUC downwards.
#'
#' A plain model's statistics add up, so its rows are counted once for each
#' value of `usekernel`, whatever the number of folds and settings; only `top`
#' reads its numbers again. That agrees with a direct fit as closely as
#' [nb_merge()] does. The other methods are fitted anew in each fold, and so are
#' plain models on splits that are no partition of the rows, such as those in
#' time order.
#'
#' @inheritParams naive_bayes
#' @param groups A vector with the group of each row, such as its patient or
#'   shop, looked up in `data`. `.` leaves out a column that is named here.
#' @param x A data frame, matrix or sparse matrix of features. For `print()` and
#'   `plot()`, an object of class `nbayes_cv`.
#' @param data A data frame, matrix, list or contingency table with the
#'   formula's variables.
#' @param ... Arguments of the fitting function, by name. `laplace`, `adjust`,
#'   `usekernel` and `pairs` may be vectors; left out, they have each method's
#'   own default. A plain model ignores the `monotone` and `special` that are
#'   given for the methods beside it. For `plot()`, graphical parameters. For
#'   `predict()`, arguments of [predict.nbayes()].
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
#' @param top A vector of whole numbers: how many features to keep, as
#'   [nb_select()] chooses them in each fold. `Inf` or `NULL` keeps them all.
#' @param object An object of class `nbayes_cv`.
#' @param measure A string: the measure to draw, which is `"log_loss"`,
#'   `"accuracy"`, `"auc"` or `"brier"`.
#' @param digits A whole number: the significant digits to print.
#'
#' @return A list of class `nbayes_cv`. The best setting is the first with the
#'   least log loss. As it is picked from many, its own scores flatter it a
#'   little.
#'   * `results`: a data frame with a row per setting: `laplace`, `adjust`,
#'     `method`, `usekernel`, `top`, and `pairs` if several were tried; the
#'     `accuracy`, `log_loss`, `brier` and `auc` of all the held-out rows
#'     together, as [nb_evaluate()] defines them; and `log_loss_se`, the
#'     standard deviation of the folds' log losses over the root of their
#'     number. Repeats hold out the same rows, so they do not shrink it.
#'   * `prob`: the matrix of out-of-fold probabilities under the best setting. A
#'     row that has no class, or is never held out, is `NA`. One that is held
#'     out several times, or in shares, has those of the first time.
#'   * `model`: the model with the best setting, fitted on all the rows.
#'     `predict()` uses it. With `top` it is that of [nb_select()].
#'   * `folds`: an integer vector with the fold behind each row of `prob`. If
#'     the folds divide the rows, pass it as `folds` to try another model.
#'   * `clusters`: for grouped rows, the `count` of groups, and the features
#'     that they were `named_by` if `groups` was not given.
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
#'
#' # Each chick is weighed many times, so whole chicks are held out
#' nb_cv(Diet ~ weight + Time, ChickWeight, groups = Chick, folds = 5)
#' @export
nb_cv <- function(x, ...) UseMethod("nb_cv")

#' @rdname nb_cv
#' @export
nb_cv.formula <- function(formula, data = NULL, ..., folds = 10, subset = NULL,
                          weights = NULL, groups = NULL,
                          na.action = stats::na.pass, method = "plain",
                          top = NULL) {
  check_in_memory(data, "nb_cv")
  caller <- parent.frame()
  warn_once({
    grid <- candidate_grid(list(...), method, top, sparse = FALSE)
    training <- formula_training(
      formula, data, substitute(subset), substitute(weights), na.action,
      grid[[1L]]$settings, caller,
      pairs = all(joined(grid, "method") == "semi"), groups = substitute(groups)
    )
    given <- formula_table(data)
    if (!is.null(given$counts)) training <- expand_cells(training)
    read <- names(given$data) %in% training$inputs$recipe$variables
    call <- without_column(match.call(), formula, training$inputs$recipe$groups)
    cross_validate(training, grid, folds, call, given$data[read])
  })
}

#' @rdname nb_cv
#' @export
nb_cv.default <- function(x, y, ..., folds = 10, weights = NULL,
                          groups = NULL, method = "plain", top = NULL) {
  check_xy_given(missing(x), missing(y))
  check_in_memory(x, "nb_cv")
  warn_once({
    grid <- candidate_grid(list(...), method, top, is_sparse(x))
    training <- xy_training(x, y, weights, grid[[1L]]$settings, groups)
    cross_validate(training, grid, folds, match.call())
  })
}

# The call of a plain model has no `groups` to keep their `column` out of `.`.
without_column <- function(call, formula, column) {
  named <- all.vars(formula)
  if (length(column) > 0L && "." %in% named && !column %in% named) {
    formula[[3L]] <- call("-", formula[[3L]], as.name(column))
    call$formula <- formula
  }
  call
}

# Each setting would repeat the warnings about the arguments and the data.
warn_once <- function(code) {
  seen <- NULL
  withCallingHandlers(code, nbayes_warning = function(condition) {
    if (conditionMessage(condition) %in% seen) invokeRestart("muffleWarning")
    seen <<- c(seen, conditionMessage(condition))
  })
}

# Holding out a whole cell of a table would hold out every observation like it.
expand_cells <- function(training) {
  counts <- training$labels$weights
  if (any(counts != round(counts)) || sum(counts) > 1e8) {
    abort(
      "To cross-validate a contingency table, its counts must be whole and ",
      "total at most 100,000,000. Pass a data frame with `weights` instead."
    )
  }
  rows <- training_rows(training, rep(seq_along(counts), counts), NULL)
  if (!is.null(training$data)) {
    x <- new_data_frame(rows$table$data, rows$table$rows)
    rows$data <- list(x = x, y = rows$y)
  }
  with_clusters(rows, rows[["clusters"]])
}

cross_validate <- function(training, grid, folds, call, columns = NULL) {
  labels <- training$labels
  rows <- training$table$rows
  check_has_rows(labels$totals, rows)
  prior <- grid[[1L]]$settings$prior
  if (!is.null(prior)) {
    prior <- check_prior(prior, training$classes)
    for (i in seq_along(grid)) grid[[i]]$settings$prior <- prior
  }
  clusters <-
    find_clusters(training_sources(training), labels, training[["clusters"]])
  folds <- assign_folds(folds, training, clusters, columns)
  check_evaluation_size(length(folds$fold), labels$classes)
  held <- folds$row %||% seq_len(rows)
  # A copy, since the result keeps it and a data.table is edited in place.
  weights <- if (!is.null(labels$weights)) {
    labels$weights[held] * (folds$share %||% 1)
  } else {
    folds$share
  }
  labels <- new_labels(.subset(labels$class, held), labels$classes, weights)
  folds$totals <- common_totals(folds, labels)
  best <- if (is.null(folds$share)) {
    search_grid(training, grid, folds, labels)
  } else {
    # Each share of a row becomes a row, and the folds divide those.
    shared <- training_rows(training, held, weights)
    found <- search_grid(shared, grid, folds[names(folds) != "row"], labels)
    found[names(found) != "summary"]
  }
  model <- fit_candidate(training, best, best_call(call, best))
  prob <- best$prob
  if (!is.null(folds$row)) {
    prob <- prob[match(seq_len(rows), held), , drop = FALSE]
  }
  structure(class = "nbayes_cv", list(
    results = best$results, prob = prob, model = present(model),
    folds = first_folds(folds, rows), clusters = describe_clusters(clusters),
    held_out = list(
      scores = best$scores, labels = c(labels, list(names = training$classes)),
      count = folds$count
    )
  ))
}

# The call that fits the best model, so that update() works.
best_call <- function(call, best) {
  chosen <- c(best$settings, best[c("method", "top", "pairs")])
  tried <- c("laplace", "adjust", "usekernel", "method", "top", "pairs")
  for (name in intersect(tried, names(call))) call[[name]] <- chosen[[name]]
  own <- c(
    "folds", "method", "top", if (best$method != "semi") "pairs",
    if (best$method == "plain") c(feature_constraints, "groups")
  )
  call <- call[!names(call) %in% own]
  call <- stored_call(call, fitting_functions[[best$method]])
  if (is.finite(best$top)) call("nb_select", call, top = best$top) else call
}

#' @rdname nb_cv
#' @export
predict.nbayes_cv <- function(object, ...) stats::predict(object$model, ...)
