#' Explain predictions
#'
#' Splits each row's prediction into the evidence that each feature gives for
#' each class. Nothing is sampled or approximated: add up a class's evidence,
#' take the softmax over classes, and you have [predict()]'s probabilities.
#'
#' A value's evidence for a class is `log(P(value | class) / P(value))`, where
#' `P(value)` averages over the classes by their shares of the training rows.
#' It is positive if the value speaks for the class, and 0.69 alone doubles the
#' class's share.
#'
#' A calibrated or semi-naive model has a fitted term `f[k](value)` in place of
#' `log P(value | class k)`. Its evidence is `f[k] - log(sum(share * exp(f)))`,
#' which is the same formula.
#'
#' A missing value, or a level never seen in training, has the value `NA`. In a
#' plain model its evidence is 0. Otherwise it includes any imputed term: see
#' "Values in new rows" in [calibrated_naive_bayes()].
#'
#' The feature `"(baseline)"` holds the log prior, and a calibrated model's
#' intercept. It also holds the terms that a document lacks, so that only those
#' that are present are listed. That applies to the zeros of sparse data, and of
#' multinomial and complement features.
#'
#' With `top`, each row keeps its reasons: the features that add most to the log
#' odds of its predicted class against the runner-up, strongest first. Then come
#' `"(others)"`, the sum of the rest, and `"(baseline)"`. The result stays small
#' however wide the model is, and still adds up. With `class` too, they are the
#' reasons for that class against the most probable other one, whichever is
#' predicted. Use it where a cut-off or a cost decides: an applicant who is
#' refused at a risk of 0.3 needs the reasons for `"bad"`.
#'
#' A pair of a semi-naive model is the feature `"a:b"`, and its value names the
#' bin of each of the two.
#'
#' `print()` and `plot()` set one class against another. The difference of their
#' evidence is what a feature adds to the log odds. For a scorecard they show
#' points instead, which add up from the baseline to the row's score.
#'
#' @inheritParams predict.nbayes
#' @param model A model of class `nbayes`.
#' @param newdata A data frame, matrix or sparse matrix, or a named vector or
#'   list for one row. `NULL` explains the training rows.
#' @param ... `nb_explain()` does not use them. For `plot()`, graphical
#'   parameters such as `main`, and `col` for the two classes. `print()` passes
#'   them to [print.data.frame()].
#' @param top A whole number: how many features to keep for each row. `NULL`
#'   keeps all.
#' @param x A result of `nb_explain()`.
#' @param row A whole number: the row of `newdata` to draw. `print()` takes
#'   several, and shows the first three if it is `NULL`.
#' @param n A whole number: how many features to show. The others are summed.
#' @param class,against Strings: the class to give the reasons for, and for
#'   `plot()` the one to set it against. `NULL` takes the most probable classes.
#' @return A data frame of class `nbayes_explanation`, with a line per row,
#'   feature and class:
#'
#'   * `row`: the number of the row in `newdata`.
#'   * `feature`: its name. Without `top`, each row starts with `"(baseline)"`.
#'   * `value`: the feature's value in that row, as text.
#'   * `class`: a factor.
#'   * `evidence`: a natural logarithm.
#'   * `points`: for a scorecard, unless `prior` is given, the feature's points.
#'     They are the same on the lines of both classes, and one class's lines add
#'     up to the score.
#'
#'   `print()` and `plot()` give `x`, invisibly. A subset of the lines prints as
#'   a plain data frame.
#' @seealso [nb_importance()] to rank the features over all rows,
#'   [nb_effects()] for the evidence of every value, and `type = "terms"` in
#'   [predict.nbayes()] for two classes' log odds as a matrix.
#' @examples
#' model <- naive_bayes(prog ~ science + socst + ses, data = students)
#' why <- nb_explain(model, students[1:2, ])
#' why
#' plot(why, row = 2)
#' head(why)
#' nb_explain(model, students[1:2, ], top = 1)
#' nb_explain(model, students[1:2, ], top = 1, class = "general")
#'
#' # The evidence adds up to the prediction
#' score <- exp(xtabs(evidence ~ row + class, why))
#' proportions(score, 1)
#' predict(model, students[1:2, ], type = "prob")
#' @export
nb_explain <- function(model, newdata = NULL, threshold = NULL, eps = 0, ...,
                       prior = NULL, top = NULL, class = NULL) {
  object <- model
  model <- open_model(object)
  report_unknown(
    dots_names(...), names(formals(nb_explain)),
    if (is.null(newdata)) abort else warn
  )
  check_in_memory(newdata, "nb_explain")
  if (!is.null(top)) top <- check_count(top, "top")
  scorer <- model_scorer(model, threshold, eps, prior)
  if (!is.null(class)) {
    possible <- which(scorer$offset > -Inf)
    class <- find_class(class, model$classes, "class", possible)
  }
  model$groups <- Map(`[[<-`, model$groups, "terms", scorer$terms)
  sources <- model_sources(model, newdata)
  rows <- sources[[1L]]$rows
  folded <- Map(function(group, source) {
    folds_zeros(group, model$inputs$sparse || isS4(source$data))
  }, model$groups, sources)
  values <- sum(unlist(Map(count_values, model$groups, sources, folded)))
  listed <- min(values, rows * (1 + (top %||% Inf)), na.rm = TRUE)
  check_lines(
    length(model$classes) * (rows + listed),
    paste("Explaining", count_of(rows, "row")),
    paste0("Pass fewer rows", if (is.null(top)) " or `top`")
  )
  # Scoring checks the values, with the warnings and errors of predict().
  log_prob <- score_sources(scorer, sources, "log_prob")
  read <- function(sources) row_evidence(model, scorer, sources, folded)
  found <- if (is.null(top) || rows == 0L) {
    read(sources)
  } else {
    leading_evidence(read, sources, log_prob, top, values / rows, class)
  }
  asked <- if (!is.null(class)) model$classes[class]
  explanation <- structure(new_explanation(found, model), reasons_for = asked)
  if (is.null(prior)) with_points(object, explanation) else explanation
}

new_explanation <- function(found, model) {
  features <- scored_features(model)
  place <- integer(length(found$row))
  value <- character(length(place))
  members <- split_rows(found$group, length(model$groups))
  for (g in seq_along(members)) {
    group <- model$groups[[g]]
    own <- members[[g]]
    place[own] <- match(group$features, features)[found$feature[own]]
    value[own] <- value_text(
      group, found$feature[own], found$values[own], model$inputs$units
    )
  }
  top <- !is.null(found$others)
  rows <- seq_len(nrow(found$baseline))
  totals <- each_class(c(if (top) "(others)", "(baseline)"), length(rows))
  items <- list(
    row = c(found$row, rep(rows, 1L + top)),
    feature = c(features[place], totals),
    value = c(value, rep(NA, length(totals))),
    evidence = rbind(found$evidence, found$others, found$baseline)
  )
  order <- if (top) order(items$row) else order(items$row, c(place, 0L * rows))
  structure(
    evidence_lines(items, explanation_fields, order, model$classes),
    class = c("nbayes_explanation", "data.frame"), top = if (top) TRUE
  )
}

# A scorecard's explanation gains the `points` of each line's feature.
with_points <- function(object, explanation) UseMethod("with_points")

with_points.default <- function(object, explanation) explanation

with_points.nbayes_scorecard <- function(object, explanation) {
  card <- object[["scorecard"]]
  good <- explanation$class == card$good
  odds <- explanation$evidence[good] - explanation$evidence[!good]
  first <- explanation$feature[good] == "(baseline)"
  points <- round((odds - first * zero_odds(card)) / point_value(card))
  explanation$points <- each_class(as.integer(points), 2L)
  structure(explanation, good = card$good)
}
