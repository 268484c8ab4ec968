#' Rank the features of a model
#'
#' Measures how much each feature, on its own, tells of the class. A feature
#' that tells two equally common classes apart without fail has 1 bit, and a
#' useless one has 0.
#'
#' A feature's importance is the Kullback-Leibler divergence, in bits, of the
#' class probabilities that it alone gives from the prior, averaged over the
#' training rows. For a plain model that is the mutual information of feature
#' and class, also called information gain. For a calibrated or semi-naive model
#' the probabilities are those of the feature's fitted term.
#'
#' * A plain model's numbers are not judged by their fitted densities, which
#'   make a column that is nearly always 0 look decisive. They get the larger of
#'   two estimates. One takes the classes as Gaussian with a common variance,
#'   and so sees only their means. The other cuts the rows into about
#'   `(2 * rows)^(1/3)` bins of equal size, and takes off Akaike's penalty for
#'   their number. A Poisson feature gets the second.
#' * Without its training rows, as with `keep_data = FALSE`, a database or
#'   [nb_merge()], a Gaussian feature has only the first estimate, and a Poisson
#'   feature that of its fitted distributions. Other features need no rows.
#' * In a plain model a missing value moves nothing, so a feature that is often
#'   missing counts for less. In a calibrated or semi-naive model, missing and
#'   special values count with their own effects.
#' * A multinomial or complement term gets the divergence of one occurrence,
#'   times its mean count per row.
#' * A text, such as `"nb_words(body)"`, has a row of its own beside those of
#'   its words. It is an estimate from the sum `S` of theirs, which levels off
#'   at the entropy `H` of the classes: `H * (1 - exp(-S / H))`.
#' * In a plain model, two copies of a feature are both as important as one. In
#'   a calibrated model they share a weight, and each ranks lower.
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
#'
#'   `print()` and `plot()` give `x`, invisibly.
#' @seealso [nb_explain()] for the reasons behind one prediction.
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
  structure(
    new_data_frame(ranked),
    class = c("nbayes_importance", "data.frame"),
    texts = joined(model$groups, "block")
  )
}
