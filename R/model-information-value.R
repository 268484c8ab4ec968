# The information value of credit scoring: the symmetric Kullback-Leibler
# divergence between two classes' distributions of a feature.

# The usual thresholds, such as 0.02 for a useless feature, assume deciles.
value_deciles <- 10L

# What stands in for a class's count of 0, whose logarithm is infinite.
empty_count <- 0.5

# By feature and pair, with names. `live` are the two classes that have rows.
information_values <- function(model, live, training = kept_labels(model)) {
  values <- lapply(model$groups, function(group) {
    if (group_is(group, "shared")) {
      return(rep(NA_real_, length(group$features)))
    }
    group <- with_kept_bins(group, model, training)
    assumed <- group_is(group, "assumed") || group_kind(group)$input == "counts"
    (if (assumed) fitted_values else counted_values)(group, model, live)
  })
  stats::setNames(
    unlist(values, use.names = FALSE), joined(model$groups, "features")
  )
}

# The support of each `live` class, with its rows as the mass.
class_supports <- function(group, model, live) {
  lapply(live, function(class) {
    value_support(group, as.double(seq_along(model$classes) == class))
  })
}

# A card has its own bins. A model's numbers are joined into deciles, and its
# pairs have too many bins to give a value.
counted_values <- function(group, model, live) {
  card <- model[["scorecard"]]
  count <- length(group$features)
  totals <- model$class_weights[live]
  sides <- class_supports(group, model, live)
  counts <- rbind(sides[[1L]]$mass, sides[[2L]]$mass)
  support <- sides[[1L]]
  feature <- support$feature
  alone <- is_coded(group$terms, feature) | !is.null(card)
  alone[support$irregular] <- TRUE
  # A value that has its own bin is binned as a feature of its own.
  owner <- replace(feature, alone, count + seq_len(sum(alone)))
  bin <- quantile_bins(colSums(counts), value_deciles, owner, support$values)
  missing <- remainder(totals, sum_by(counts, feature, count))
  counts <- cbind(sum_by(counts, bin), missing)
  feature <- c(replace(integer(), bin, feature), seq_len(count))
  # Weights may be scaled down, and an empty bin must not outweigh its fellow.
  rows <- colSums(counts)
  empty <- counts == 0
  counts[empty] <- pmin(empty_count, rows[col(counts)[empty]] / 2)
  share <- counts / totals
  parts <- (share[1L, ] - share[2L, ]) * log(share[1L, ] / share[2L, ])
  unknown <- if (is.null(card)) group$terms$second > 0L else !card$observed
  replace(sum_by(replace(parts, rows == 0, 0), feature), unknown, NA)
}

# From the classes' distributions: how far the mean of the feature's log odds
# differs between them.
fitted_values <- function(group, model, live) {
  if (group_kind(group)$input == "numbers") group <- with_common_spread(group)
  group$terms <- group_terms(group)
  means <- Map(function(own, rows) {
    terms <- term_values(group, length(model$classes), own$feature, own$values)
    odds <- terms[, live[2L]] - terms[, live[1L]]
    sum_by(own$mass * odds, own$feature, length(group$features)) / rows
  }, class_supports(group, model, live), model$class_weights[live])
  pmax(means[[2L]] - means[[1L]], 0)
}
