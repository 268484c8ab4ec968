# How much each feature tells of the class.

# list(feature, importance, class), best first. `importance` is in bits, and
# `class` is the position of the class that a count marks. `training` is
# list(table, labels), the rows behind the model, or NULL.
rank_features <- function(model, training = kept_labels(model)) {
  prior <- class_prior(model)
  # The probability that one training row of each class stands for.
  share <- replace(prior / model$class_weights, prior == 0, 0)
  groups <- lapply(model$groups, function(group) {
    list(
      bits = group_information(group, model, training, prior, share) / log(2),
      class = marked_class(group, prior)
    )
  })
  feature <- joined(model$groups, "features")
  bits <- joined(groups, "bits")
  order <- if (length(groups) == 1L) {
    order(-bits)
  } else {
    order(-bits, match(feature, model$inputs$names))
  }
  list(
    feature = feature[order], importance = bits[order],
    class = joined(groups, "class")[order]
  )
}

# In nats, for each of the group's features.
group_information <- function(group, model, training, prior, share) {
  plain <- !is_fitted(group)
  bins <- if (plain) number_counts(group, model, training)
  binned <- if (!is.null(bins)) {
    binned_information(bins, length(group$features), prior, share)
  }
  if (plain && group_kind(group)$input == "numbers") {
    group <- with_common_spread(group)
  } else if (!is.null(binned)) {
    return(binned)
  }
  # The statistics say how often a value occurs, and the terms what it does.
  nats <- sum_divergence(group, prior, value_support(group, share))
  if (plain && group_kind(group)$input == "levels") {
    nats <- nats - level_penalty(group$stats, model$class_weights, prior, share)
  }
  # Bins see any shape, but on few rows the means show a shift better.
  pmax(nats, binned %||% 0)
}

# list(feature, values, mass): the values of a group's training rows, where a
# row of class k has the mass share[k]. Only binned terms have missing values.
value_support <- function(group, share) {
  if (is_binned(group)) {
    return(binned_support(group, share))
  }
  group_likelihood(group)$support(group$stats, share)
}

text_groups <- function(groups) {
  Filter(function(group) !is.null(group[["block"]]), groups)
}

# As rank_features(), with each text as a whole too. Its words overlap in what
# they tell, as repeated measurements do, so their sum is scaled to level off at
# the entropy of the classes.
rank_with_texts <- function(model) {
  ranked <- rank_features(model)
  texts <- text_groups(model$groups)
  entropy <- class_entropy(class_prior(model)) / log(2)
  bits <- vapply(texts, function(group) {
    summed <- sum(ranked$importance[ranked$feature %in% group$features])
    if (entropy > 0) -entropy * expm1(-summed / entropy) else 0
  }, 0, USE.NAMES = FALSE)
  ranked <- Map(c, list(
    feature = names(texts), importance = bits, class = rep(NA, length(bits))
  ), ranked)
  lapply(ranked, `[`, order(-ranked$importance))
}

# For each feature, the sum over its values of mass x divergence.
sum_divergence <- function(group, prior, support) {
  sums <- numeric(length(group$features))
  if (is.double(support$values)) support <- thin_support(support, length(prior))
  for (block in index_blocks(which(support$mass > 0), length(prior))) {
    own <- support$feature[block]
    terms <- term_values(group, length(prior), own, support$values[block])
    parts <- support$mass[block] * divergence(terms, prior)
    sums <- sums + sum_by(parts, own, length(sums))
  }
  sums
}

# Each class brings values of its own, and each is scored for every class. Among
# thousands of classes, quantiles of equal mass stand in for them.
thin_support <- function(support, classes) {
  count <- max(2^22 %/% classes, 256)
  if (classes <= 500L || max(tabulate(support$feature)) <= count) {
    return(support)
  }
  thin <- support_quantiles(support, (seq_len(count) - 0.5) / count)
  list(
    feature = each_class(thin$feature, count), values = c(thin$values),
    mass = each_class(thin$mass / count, count)
  )
}

# Cuts `index` so that a block x classes matrix stays near 8 MB.
index_blocks <- function(index, classes) {
  size <- max(2^20 %/% classes, 1)
  lapply(seq_len(ceiling(length(index) / size)), function(block) {
    index[seq((block - 1) * size + 1, min(block * size, length(index)))]
  })
}

# The class that gains most when a count goes from 0 to 1.
marked_class <- function(group, prior) {
  marked <- rep(NA_integer_, length(group$features))
  if (group_kind(group)$input != "counts") {
    return(marked)
  }
  possible <- which(prior > 0)
  for (block in index_blocks(seq_along(marked), length(prior))) {
    at <- function(value) {
      terms <- term_values(
        group, length(prior), block, rep(value, length(block))
      )
      terms[, possible, drop = FALSE]
    }
    gain <- at(1) - at(0)
    best <- possible[max.col(gain, "first")]
    marked[block] <- replace(best, row_max(gain) == -row_max(-gain), NA)
  }
  marked
}
