#' Predict classes or probabilities
#'
#' Scores each row in log space, so no density underflows. A row's result never
#' depends on the other rows. `fitted()` predicts the training rows.
#'
#' In a model of term counts alone, a document with no known term gets the
#' prior, and one warning of class `nbayes_no_terms` counts such rows.
#'
#' @section Terms:
#' With two classes, `type = "terms"` gives what each feature and pair adds to
#' the log odds of the second class against the first. As in [predict.glm()],
#' the matrix has the attribute `"constant"`, and a row's sum plus the constant
#' is its log odds. For a scorecard they are points, and the constant is the
#' baseline. The words of a text are one term.
#'
#' A plain model's terms are not centred: each is the log likelihood ratio of
#' its value, or 0 if that is missing. For more classes, see [nb_explain()].
#'
#' @section Zero counts:
#' With no smoothing, a value that a class never had would rule that class out.
#' A small number stands in for the zero, so as never to outweigh rows that were
#' seen:
#' * For a level, a Bernoulli value or a Poisson rate, it is the least of 0.001,
#'   half a row of that class, and the value's share of all rows. A value that
#'   no class had favours none.
#' * Out of a compact kernel's reach, it is the density of half a row among all
#'   rows, and at most 0.001.
#'
#' `threshold = 0.001` gives the rule of e1071, naivebayes and klaR. Multinomial
#' and complement terms rely on `laplace` instead, and a calibrated or
#' semi-naive model has no zeros.
#'
#' @param object A model of class `nbayes`.
#' @param newdata A data frame, matrix or sparse matrix, or a named vector or
#'   list for one row: see [nbayes-input]. `NULL` scores the training rows. A
#'   dbplyr lazy table is scored inside its database: see [nb_sql()].
#' @param type A string: `"class"`; `"prob"`, or e1071's `"raw"`, for
#'   probabilities; `"log_prob"` for their logarithms; `"log_joint"` for the log
#'   prior plus the log likelihood; `"points"` for the score of a card from
#'   [nb_scorecard()]; or `"terms"` for what each term adds: see "Terms".
#' @param threshold A number that stands in for every probability of zero, or
#'   `NULL` for the rule under "Zero counts".
#' @param eps A number. If it is above 0, every probability, density and
#'   standard deviation at or below it becomes `threshold`, or else 0.001.
#' @param ... For `fitted()`, arguments of `predict()`.
#' @param prior A numeric vector with one probability per class, to use in place
#'   of the fitted prior. It is matched by name if it has names.
#' @param cost A numeric matrix, where `cost[truth, predicted]` is the cost of
#'   that outcome. `type = "class"` then gives the class of least expected cost.
#'   Rows and columns are matched by name if they have names.
#' @param cutoff A number from 0 to 1, named by a class, such as `c(bad = 0.2)`.
#'   `type = "class"` then gives that class wherever its probability is at least
#'   this, and otherwise the most probable other class. It does not go with
#'   `cost`. [nb_evaluate()] lists the rates at each cut-off.
#'
#' @return For `type = "class"` a factor, where a tie goes to the first class.
#'   For `"points"` an integer vector. Otherwise a matrix, with a column per
#'   term for `"terms"` and else per class.
#' @examples
#' model <- naive_bayes(Species ~ ., data = iris)
#' flowers <- iris[c(1, 71, 78), ]
#' predict(model, flowers)
#' predict(model, flowers, type = "prob")
#'
#' # Missing a versicolor costs ten times as much as any other mistake
#' cost <- 1 - diag(3)
#' cost[2, -2] <- 10
#' predict(model, flowers, cost = cost)
#' predict(model, flowers, cutoff = c(versicolor = 0.1))
#'
#' # What each feature adds to the log odds
#' two <- naive_bayes(Species == "virginica" ~ ., data = iris)
#' predict(two, flowers, type = "terms")
#' @export
predict.nbayes <- function(object, newdata = NULL,
                           type = c(
                             "class", "prob", "raw", "log_prob",
                             "log_joint", "points", "terms"
                           ),
                           threshold = NULL, eps = 0, ..., prior = NULL,
                           cost = NULL, cutoff = NULL) {
  model <- open_model(object, "object")
  if (...length() > 0L) {
    # Without `newdata`, a stray argument is probably the data itself.
    report_unknown(
      dots_names(...), names(formals(predict.nbayes)),
      if (is.null(newdata)) abort else warn
    )
  }
  type <- check_type(type)
  scorer <- model_scorer(model, threshold, eps, prior)
  if (!is.null(cost) || !is.null(cutoff)) {
    check_one_rule(cost, cutoff, type)
    cost <- check_cost(cost, model$classes)
    cutoff <- check_cutoff(cutoff, model$classes)
  }
  if (type == "points") {
    points <- predict_scores(model, card_scorer(model, prior), newdata)
    return(if (inherits(newdata, "tbl_lazy")) points else as.integer(points))
  }
  if (type != "terms") {
    return(predict_scores(model, scorer, newdata, type, cost, cutoff))
  }
  scorer <- terms_scorer(object, model, scorer, prior)
  contrast <- score_contrast(model, scorer)
  if (inherits(newdata, "tbl_lazy")) {
    request <- list(type = type, contrast = contrast)
    return(predict_remote(model, scorer, newdata, request))
  }
  term_contributions(model, scorer, newdata, contrast)
}

predict_scores <- function(model, scorer, newdata, type = "log_joint",
                           cost = NULL, cutoff = NULL) {
  ready <- score_ready_rows(model, scorer, newdata, type, cost, cutoff)
  if (!is.null(ready)) {
    return(ready)
  }
  if (inherits(newdata, "tbl_lazy")) {
    request <- list(type = type, cost = cost, cutoff = cutoff)
    return(predict_remote(model, scorer, newdata, request))
  }
  x <- if (isTRUE(model$settings$row_names)) newdata %||% model$data$x
  rows <- if (isS4(x) || is.matrix(x)) rownames(x)
  sources <- model_sources(model, newdata)
  if (type != "class") {
    check_result_size(sources[[1L]]$rows, length(model$classes))
  }
  score_documents(model, scorer, sources, type, cost, rows, cutoff)
}

# The scorer on whose scale the terms of the opened `model` are given.
terms_scorer <- function(object, model, scorer, prior) UseMethod("terms_scorer")

terms_scorer.default <- function(object, model, scorer, prior) scorer

terms_scorer.nbayes_scorecard <- function(object, model, scorer, prior) {
  card_scorer(model, prior)
}

card_scorer <- function(model, prior) {
  scorer <- points_scorer(model)
  if (!is.null(prior)) {
    abort("`prior` does not change a card's points. Leave it out.")
  }
  scorer
}

#' @rdname predict.nbayes
#' @export
fitted.nbayes <- function(object, ...) stats::predict(object, NULL, ...)

# A script may copy a peer's whole default, such as c("class", "raw").
check_type <- function(type) {
  types <- c(names(prediction_types), "points", "terms")
  if (!is.character(type) || length(type) == 0L || anyNA(match(type, types))) {
    return(check_choice(type, types, "type"))
  }
  type[[1L]]
}

check_one_rule <- function(cost, cutoff, type) {
  given <- c("`cost`", "`cutoff`")[!c(is.null(cost), is.null(cutoff))]
  if (length(given) > 1L) {
    abort("`cutoff` and `cost` each choose the class. Give only one of them.")
  }
  if (type != "class") {
    abort(given, " chooses a class, so it needs `type = \"class\"`.")
  }
}
