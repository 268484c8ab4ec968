#' Check a model's assumptions
#'
#' Naive Bayes assumes that within each class the features are unrelated, and
#' that each follows its likelihood. `nb_diagnose()` checks both on data with
#' known classes, and says what to try next.
#'
#' Each check is made within each class. It is flagged if it is both significant
#' and large:
#'
#' | Features | Measure | Large |
#' |---|---|---|
#' | Two numbers | Pearson's correlation | 0.3 or more in size |
#' | Multinomial, complement terms | the same, given the row total | the same |
#' | A number and a factor | correlation ratio (eta) | 0.3 or more |
#' | Two factors | Cramer's V | 0.3 or more |
#' | Gaussian, kernel | Anderson-Darling statistic | 0.005 or more per row |
#' | Poisson | variance over mean | below 0.5 or above 2 |
#'
#' Significant means a false discovery rate of 5% within each table. The p
#' values themselves are not adjusted. The limits on size keep large data from
#' flagging departures too small to matter.
#'
#' The advice also names three things that mislead without an error:
#'
#' * More mistakes than always answering with the majority class, by over 2%
#'   and over two standard errors.
#' * A Gaussian or kernel feature of a plain model that has one value in 60% of
#'   the rows or more. A term such as `I(x > 0)` serves better. The first 500
#'   features are searched, as well as those that are checked.
#' * A feature that was missing in training significantly more often in one
#'   class than in the others: by 5 points or more, and at 3 times the odds. A
#'   plain model skips missing values, so it needs `is.na(x)` to use that.
#'
#' Of over 100 classes, the 100 largest are checked.
#' A class of over 5,000 rows is checked on 5,000 of them, spread evenly through
#' the data, with no use of random numbers. Missing values are left out pair by
#' pair. Bernoulli features count as 0 or 1.
#'
#' @param model A model of class `nbayes`.
#' @param data A data frame, matrix, sparse matrix or contingency table. `NULL`
#'   uses the training rows that the model keeps.
#' @param y A vector with the class of each row. `NULL` takes it from the
#'   model's formula.
#' @param ... `nb_diagnose()` does not use them. For `plot()`, graphical
#'   parameters such as `main`. `print()` passes them to [print.data.frame()].
#' @param weights A numeric vector of case weights, looked up in `data`.
#' @param which A character or numeric vector of the features to check. `NULL`
#'   means all, or the 30 that [nb_importance()] ranks first.
#' @param x A result of `nb_diagnose()`.
#' @param n A whole number: how many pairs or features to show, worst first.
#'   `plot()` draws 12 features' correlations or 6 features' quantiles if it is
#'   `NULL`.
#' @param type A string: `"correlation"` for a map of the pairs, or
#'   `"normality"` for a normal quantile plot of each feature. `NULL` draws the
#'   first that there is.
#' @param class A string: the class to draw. `NULL` draws each pair's strongest
#'   correlation, or the quantiles of the 8 largest classes.
#' @return A list of class `nbayes_diagnosis`:
#'
#'   * `correlations`: a data frame with `feature`, `other`, `class`, `n`,
#'     `measure` (`"pearson"`, `"partial"`, `"eta"` or `"cramer"`),
#'     `correlation`, `p_value` and `flagged`. The flagged and the strongest
#'     come first.
#'   * `normality`: a data frame with `feature`, `class`, `n`, `statistic`,
#'     `p_value` and `flagged`. The test needs 8 values that are not all equal.
#'   * `dispersion`: the same columns for Poisson features.
#'   * `advice`: a character vector of next steps.
#'
#'   What cannot be computed is `NA`. `print()` and `plot()` give `x`,
#'   invisibly.
#' @examples
#' model <- naive_bayes(prog ~ science + socst + math + ses, data = students)
#' checks <- nb_diagnose(model, students)
#' checks
#' head(checks$correlations)
#' plot(checks)
#' plot(checks, "normality")
#' @export
nb_diagnose <- function(model, data = NULL, y = NULL, ..., weights = NULL,
                        which = NULL) {
  model <- open_statistics(model)
  report_unknown(
    dots_names(...), names(formals(nb_diagnose)),
    if (is.null(data)) abort else warn
  )
  check_in_memory(data, "nb_diagnose")
  rows <- diagnosis_rows(model, data, y, substitute(weights), parent.frame())
  features <- unique(pick_features(model, which))
  if (is.null(which) && length(features) > most_features_checked) {
    ranked <- intersect(rank_features(model)$feature, features)
    features <- intersect(features, ranked[seq_len(most_features_checked)])
  }
  ids <- by_feature(model)
  ids <- ids[match(features, names(ids))]
  members <- class_members(rows)
  samples <- class_samples(rows, members, model$groups, ids)
  plain <- plain_view(model)
  asks_for <- function(check) {
    asks <- function(group) identical(group_likelihood(group)$check, check)
    features %in% joined(Filter(asks, plain$groups), "features")
  }
  numeric <- asks_for("normality")
  shape <- function(...) shape_table(samples, model$classes, ...)
  checks <- list(
    correlations = correlation_table(samples, model$classes),
    normality = shape(numeric, anderson_darling, is_far_from_normal),
    dispersion = shape(asks_for("dispersion"), dispersion, is_far_from_poisson)
  )
  suspects <- if (is.null(which)) model$inputs$names else features
  tied <- tied_features(model, rows, c(features, utils::head(suspects, 500L)))
  advice <- c(
    majority_advice(rows, model), feature_advice(checks, model, tied),
    missing_advice(model, setdiff(model$inputs$names, suspects))
  )
  checks$advice <- advice %||% "These checks found nothing to change."
  structure(
    checks,
    class = "nbayes_diagnosis", features = features,
    of = length(model$inputs$names), rows = sum(lengths(members)),
    sizes = rows$totals[match(names(members), model$classes)],
    among = classes_note(most_classes_checked, sum(rows$totals > 0)),
    quantiles = lapply(samples, function(sample) {
      lapply(sample[numeric], normal_quantiles)
    })
  )
}
