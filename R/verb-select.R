#' Keep some of a model's features
#'
#' Gives the model that a fit on only these features would give. Name the
#' `features`, or let the `top` ones be chosen. New data then needs only the
#' columns that are left.
#'
#' To judge a value of `top`, give it to [nb_cv()], which chooses within each
#' fold. Choosing on all rows and then cross-validating flatters the model, even
#' on pure noise.
#'
#' @section Plain models:
#' The model is cut down from its statistics, so it needs no rows, and keeps
#' none. `top` follows [nb_importance()], which judges each feature alone. A
#' selected vocabulary stays as it is: [nb_update()] adds no terms to it.
#'
#' @section Calibrated and semi-naive models:
#' The model is fitted again on the rows that it keeps, with the same weights,
#' groups and settings.
#'
#' `top` chooses features for what they add together, by forward selection on
#' the classes' indicators, as in stepwise discriminant analysis. The candidates
#' are a straight line in each number's normal scores, a step function of each
#' feature's bins, and a table for each of the model's pairs. Each step adds the
#' one whose fit to the residuals has the least p-value in a chi-squared test. A
#' pair's log p-value is divided among the features that it would add. So a
#' column of IDs gains nothing, and nor does a second copy of a feature. Up to
#' 20,000 rows are read. A model with words or a sparse matrix is ranked as the
#' plain model is.
#'
#' A fit to features that were chosen on its own rows is too sure. Choosing `k`
#' of `p` gains about `log(choose(p, k))` in log likelihood by chance. If that
#' is over 5% of the model's gain, all its terms are multiplied by one shrinkage
#' factor, estimated by five-fold cross-validation of the choice and the fit.
#' Pure noise then gives the base rate. No step uses random numbers.
#'
#' @param model A model of class `nbayes`, but not a scorecard.
#' @param features A character or numeric vector of the features to keep. The
#'   name of a text column stands for all of its [nb_words()].
#' @param top A whole number: how many features to keep. With `features`, it
#'   chooses among those.
#' @return A model of class `nbayes`, of the same kind.
#' @examples
#' model <- naive_bayes(Species ~ ., iris)
#' coef(nb_select(model, top = 2))
#' predict(nb_select(model, "Petal.Width"), data.frame(Petal.Width = 0.3))
#'
#' # The scores are correlated, so the best alone are not the best together
#' model <- calibrated_naive_bayes(prog ~ . - id - train, students)
#' formula(nb_select(model, top = 3))
#' @export
nb_select <- function(model, features = NULL, top = NULL) {
  model <- open_statistics(model)
  if (is.null(features) && is.null(top)) {
    abort("Say what to keep, with `features` or with `top`.")
  }
  for (block in if (is.character(features)) joined(model$groups, "block")) {
    asked <-
      setdiff(intersect(features, block_names(block)), model$inputs$names)
    words <- if (length(asked) > 0L) model$groups[[block]]$features
    features <- c(setdiff(features, asked), words)
  }
  features <- pick_features(model, features, "features")
  top <- if (is.null(top)) Inf else check_count(top, "top")
  call <- stored_call(match.call(), "nb_select")
  if (has_fitted_terms(model)) {
    return(present(refit_selected(model, features, top, call)))
  }
  if (is.finite(top)) {
    features <-
      utils::head(intersect(rank_features(model)$feature, features), top)
  }
  settings <- replace(model$settings, "keep_data", FALSE)
  present(new_model(select_summary(model, features), settings, call))
}

refit_selected <- function(model, features, top, call) {
  if (!is.null(model[["scorecard"]])) {
    abort(
      "A scorecard cannot be cut down. Select from its model and make the ",
      "card again, or delete lines of its table: see ?nb_scorecard."
    )
  }
  if (is.null(model[["data"]]$x)) {
    abort(
      fitted_subject(model), " is fitted again on the features that are left, ",
      "but this one does not keep its training rows. Fit it in memory with ",
      "`keep_data = TRUE`, or with only those features."
    )
  }
  training <- select_training(kept_training(model), features)
  settings <-
    without_features(model$settings, setdiff(model$inputs$names, features))
  pairs <- if (settings$style == semi_style) settings[["pairs"]] else 0L
  fit_top(training, settings, call, pairs, top, model[["pairs"]])
}
