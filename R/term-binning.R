# Bins of about equal weight, and quantiles, of many features at once.
#
# A *support* has the `values` that some rows take, with the `feature` and the
# `mass` of each.

# The bin of each value, among at most `count` of its feature. A value goes by
# its middle rank, so equal ones stay together. Bins are numbered from 1 with no
# gap, feature after feature.
quantile_bins <- function(mass, count, feature = rep(1L, length(mass)),
                          values = seq_along(mass)) {
  share <- mass / (sum_by(mass, feature)[feature] + 1e-300)
  order <- order(feature, values)
  tie <- run_numbers(feature[order], values[order])
  share <- sum_by(share[order], tie)
  # Each feature's shares add up to 1. Rounding must not decide the bin of a
  # middle that lies on a boundary.
  step <- floor((cumsum(share) - share / 2) * count + 1e-7)
  replace(order, order, run_numbers(feature[order], step[tie]))
}

# Numbers the runs over which no vector changes. An NA is a run of its own.
run_numbers <- function(...) {
  changes <- function(x) x != c(NA, x[-length(x)])
  first <- Reduce(`|`, lapply(list(...), changes))
  cumsum(first | is.na(first))
}

# Terrell and Scott's rule, raised to a multiple of the classes so that equally
# common ones can be told apart without fail.
histogram_size <- function(rows, classes) {
  size <- ceiling((2 * rows)^(1 / 3))
  if (classes > size) size else classes * ceiling(size / classes)
}

# For each `feature` that has `mass`, a column of `values` at the `probs`.
support_quantiles <- function(support, probs) {
  order <- order(support$feature, support$values)
  order <- order[support$mass[order] > 0]
  runs <- rle(support$feature[order])
  totals <- c(rowsum(support$mass[order], support$feature[order]))
  # Feature i takes up the stretch from i - 1 to i.
  below <- cumsum(support$mass[order] / rep(totals, runs$lengths))
  at <- findInterval(outer(probs, seq_along(totals) - 1, `+`), below) + 1L
  list(
    feature = runs$values, mass = totals,
    values = matrix(support$values[order[at]], length(probs))
  )
}
