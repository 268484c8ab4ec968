# The information value of credit scoring: the symmetric Kullback-Leibler
# divergence between two classes' distributions of a feature.

# The usual thresholds, such as 0.02 for a useless feature, assume deciles.
value_deciles <- 10L

# What stands in for a class's count of 0, whose logarithm is infinite.
empty_count <- 0.5

# By feature and pair, with names. `live` are the two classes that have rows.
information_values <- function(model, live, training = kept_labels(model)) {
  values <- lapply(model$groups, function(group) {
    if (is_binned(group)) {
      return(term_information_values(model, live))
    }
    count <- length(group$features)
    if (group_is(group, "shared")) {
      return(rep(NA_real_, count))
    }
    bins <- if (group_kind(group)$input == "levels") {
      stats <- group$stats
      list(feature = level_owner(stats$levels), counts = stats$counts)
    } else {
      number_counts(group, model, training, value_deciles)
    }
    if (is.null(bins)) {
      return(fitted_information_values(group, model$class_weights, live))
    }
    missing <- remainder(
      matrix(model$class_weights, length(model$classes), count),
      sum_by(bins$counts, bins$feature, count)
    )
    counts <- cbind(bins$counts, missing)[live, , drop = FALSE]
    binned_values(counts, c(bins$feature, seq_len(count)), model, live)
  })
  stats::setNames(
    unlist(values, use.names = FALSE), joined(model$groups, "features")
  )
}

# `counts` has a row for each `live` class, and a column per bin of a `feature`.
binned_values <- function(counts, feature, model, live) {
  # Weights may be scaled down, and an empty bin must not outweigh its fellow.
  used <- colSums(counts) > 0
  empty <- counts == 0
  counts[empty] <- pmin(empty_count, colSums(counts)[col(counts)[empty]] / 2)
  share <- counts / model$class_weights[live]
  parts <- (share[1L, ] - share[2L, ]) * log(share[1L, ] / share[2L, ])
  sum_by(replace(parts, !used, 0), feature)
}

# A card has its own bins. A model's many bins of a number are joined, and its
# pairs have too many to give a value.
term_information_values <- function(model, live) {
  card <- model[["scorecard"]]
  vapply(model_terms(model), function(term) {
    counts <- term$counts[live, , drop = FALSE]
    if (if (is.null(card)) is_pair_term(term) else !card$observed) {
      return(NA_real_)
    }
    if (is.null(card) && !has_levels(term$axes[[1L]])) {
      counts <- decile_counts(counts, regular_size(term$axes[[1L]]))
    }
    binned_values(counts, rep(1L, ncol(counts)), model, live)
  }, 0)
}

# The counts with their first `regular` bins joined, as quantile_counts() joins
# values.
decile_counts <- function(counts, regular) {
  rows <- colSums(counts)[seq_len(regular)]
  middle <- (cumsum(rows) - rows / 2) / max(sum(rows), 1e-300)
  decile <- floor(middle * value_deciles + 1e-6) + 1L
  sum_by(counts, c(decile, max(decile) + seq_len(ncol(counts) - regular)))
}

# From the classes' distributions: how far the mean of the feature's log odds
# differs between them.
fitted_information_values <- function(group, class_weights, live) {
  if (group_kind(group)$input == "numbers") group <- with_common_spread(group)
  group$terms <- group_terms(group)
  means <- lapply(live, function(class) {
    share <- replace(0 * class_weights, class, 1 / class_weights[class])
    support <- value_support(group, share)
    terms <- term_values(group, length(share), support$feature, support$values)
    odds <- terms[, live[2L]] - terms[, live[1L]]
    sum_by(support$mass * odds, support$feature, length(group$features))
  })
  pmax(means[[2L]] - means[[1L]], 0)
}
