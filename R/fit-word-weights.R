# A weight per term of a count group, as one more base learner.
# src/core/fit/word_weights.h has the method.

# list(scores, slope, field), or NULL if there is nothing to fit.
# `scores` is the sample's rows x classes, out of fold, and `slope` is classes x
# features, to add to that `field` of the group's terms. Both are centred across
# the classes that have rows. The sample's weights are part of the labels'.
fit_word_weights <- function(group, source, labels, sample, tolerance = 0.05) {
  live <- which(labels$totals > 0)
  if (length(live) < 2L || length(group$features) < 2L) {
    return(NULL)
  }
  check_word_weights_size(source, length(live))
  field <- if (is.null(group$terms$slope)) "step" else "slope"
  class <- match(seq_len(labels$classes), live)[labels$class]
  plan <- list(
    row = as.integer(sample$row), fold = joined_folds(sample, labels),
    weight = sample$weights, presence = field == "step", tolerance = tolerance
  )
  own <- list(class = class, classes = length(live), weights = labels$weights)
  fit <- in_core(core_word_weights(source, own, plan, threading()))
  scores <- matrix(0, length(sample$row), labels$classes)
  scores[, live] <- fit$scores - rowMeans(fit$scores)
  slope <- matrix(0, labels$classes, length(group$features))
  slope[live, ] <- centre_classes(fit$slope)
  list(scores = scores, slope = slope, field = field)
}

# A fit holds several arrays by row, and by term that two rows or more hold.
check_word_weights_size <- function(source, classes) {
  terms <- length(source$position)
  if (isS4(source$data)) terms <- min(terms, sum(diff(source$data@p) > 1L))
  check_cells(
    8 * classes * (terms + source$rows / 2),
    paste(
      "Fitting weights for", count_of(terms, "term"), "in",
      count_of(classes, "class", "classes")
    ),
    "Lower `ngrams`, drop rare terms, use naive_bayes()"
  )
}

# Each fold costs a fit. Where the sample is a small share of every class, its
# folds are joined until one is as large as a fold of all the rows would be.
joined_folds <- function(sample, labels) {
  class <- labels$class[sample$row]
  sampled <- new_labels(class, labels$classes, sample$weights)
  share <- min(max(sampled$totals / labels$totals, na.rm = TRUE), 1)
  as.integer((sample$fold - 1L) %% ceiling(share * max(sample$fold)) + 1L)
}
