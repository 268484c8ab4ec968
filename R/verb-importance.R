#' Rank the features of a model
#'
#' Measures how much each feature, on its own, tells of the class. A feature
#' that tells two equally common classes apart without fail has 1 bit, and a
#' useless one has 0. With two classes it also gives the information value.
#'
#' @section Importance:
#' It is the Kullback-Leibler divergence, in bits, of the class probabilities
#' that the feature alone gives from the prior, averaged over the training rows.
#'
#' For a calibrated or semi-naive model or a scorecard, those probabilities come
#' from the feature's fitted term, with the effects of missing and special
#' values. Copies of a feature share its effect, so each ranks lower.
#'
#' For a plain model it is the mutual information of feature and class, also
#' called information gain. Copies are each as important as one, and a feature
#' that is often missing counts for less.
#' * Numbers are not judged by their fitted densities, which make a column that
#'   is nearly always 0 look decisive. They get the larger of two estimates. One
#'   takes the classes as Gaussian with a common variance, and so sees only
#'   their means. The other cuts the rows into about `(2 * rows)^(1/3)` bins of
#'   equal size, and takes off Akaike's penalty for their number. A Poisson
#'   feature gets the second.
#' * A factor with more levels than that, and over 10, gets the same penalty. So
#'   a column of IDs has 0.
#' * Without its training rows, as with `keep_data = FALSE`, a database or
#'   [nb_merge()], a Gaussian feature has only the first estimate, and a Poisson
#'   feature that of its fitted distributions. Other features need no rows.
#'
#' A multinomial or complement term gets the divergence of one occurrence, times
#' its mean count per row. A text, such as `"nb_words(body)"`, has a row of its
#' own beside those of its words. That is an estimate from the sum `S` of
#' theirs, which levels off at the entropy `H` of the classes:
#' `H * (1 - exp(-S / H))`.
#'
#' @section Information value:
#' It is `sum((p - q) * log(p / q))` over a feature's bins, where `p` and `q`
#' are each bin's shares of the two classes' training rows. By custom, under
#' 0.02 is useless and over 0.3 is strong. It ignores the other features, and
#' grows with the number of bins even on noise.
#'
#' A scorecard's bins are its own. Otherwise they are a factor's levels or a
#' number's deciles, with a bin for missing values and for each special value. A
#' class with no row in a bin counts half a row there. Bernoulli features, and
#' numbers whose rows are needed but not kept, use their fitted distributions.
#' Multinomial and complement terms have `NA`. So have a model's pairs, and a
#' card that was made from rows without classes.
#'
#' @param model A model of class `nbayes`.
#' @param x A result of `nb_importance()`.
#' @param n A whole number: how many features to show. If all are counts, as in
#'   text, each class gets an equal part of them.
#' @param ... For `plot()`, graphical parameters such as `main` and `col`.
#'   `print()` passes them to [print.data.frame()].
#' @return A data frame of class `nbayes_importance`, with a row per feature and
#'   the most important first:
#'
#'   * `feature`: its name.
#'   * `importance`: in bits.
#'   * `class`: a factor. For a Bernoulli, Poisson, multinomial or complement
#'     feature, the class that it marks, which is the one that gains most when
#'     it occurs. Otherwise `NA`.
#'   * `iv`: the information value, if two classes have rows.
#'
#'   `print()` and `plot()` give `x`, invisibly.
#' @seealso [nb_select()] to choose features for what they add together, and
#'   [nb_explain()] for the reasons behind one prediction.
#' @examples
#' model <- naive_bayes(prog ~ . - id - train, data = students)
#' importance <- nb_importance(model)
#' importance
#' plot(importance)
#'
#' # The terms that mark each class
#' counts <- rbind(c(3, 0, 1, 0), c(2, 0, 1, 1), c(0, 2, 1, 0), c(0, 1, 2, 3))
#' colnames(counts) <- c("tasty", "stale", "the", "refund")
#' verdict <- c("good", "good", "bad", "bad")
#' nb_importance(multinomial_naive_bayes(counts, verdict))
#' @export
nb_importance <- function(model) {
  model <- open_statistics(model)
  ranked <- rank_with_texts(model)
  ranked$class <- class_factor(ranked$class, model$classes)
  live <- which(model$class_weights > 0)
  if (length(live) == 2L) {
    values <- information_values(model, live)
    ranked$iv <- unname(values[match(ranked$feature, names(values))])
  }
  structure(
    new_data_frame(ranked),
    class = c("nbayes_importance", "data.frame"),
    texts = joined(model$groups, "block")
  )
}
