# The coarser bins that features have in a pair.

# The bins of a number grow as a histogram's do, with the rows in a class. They
# are even in number, so that one break is at the median.
pair_bin_count <- function(rows) min(2 * round((rows / 4)^(1 / 3)) + 4, 48)
most_pair_levels <- 128L

# The core's Designs of `pairs`, which has two features in each row.
pair_designs <- function(pairs, bins, ...) {
  features <- sort(unique(c(pairs)))
  list(
    margins = pair_margins(bins, features, ...),
    first = match(pairs[, 1L], features), second = match(pairs[, 2L], features)
  )
}

# A number has about `count` bins, and a factor at most so many `levels`. Then
# come the special and missing values that have rows. A bin's `position` is its
# rank, in bandwidths.
pair_margins <- function(bins, features, count, levels, bandwidth) {
  owner <- bins$owner
  weight <- colSums(bins$counts)
  wanted <- owner %in% features
  regular <- wanted & !is.na(bins$at) & !bins$declared
  bin <- rep(-1L, length(owner))
  own <- which(regular & bins$number[owner])
  own <- own[order(owner[own], bins$at[own])]
  bin[own] <- join_numbers(bins, own, weight, count)
  coded <- which(regular & !bins$number[owner])
  for (own in split(coded, owner[coded])) {
    bin[own] <- common_levels(weight[own], levels, bins$on_line[own])
  }
  line <- integer(length(bins$size))
  line[owner[order(bin)]] <- sort(bin) + 1L
  share <- weight / sum_by(weight, owner)[owner]
  own <- which(wanted & !regular & share > 0 & share < 1)
  more <- tabulate(owner[own], length(line))
  bin[own] <- sequence(more, from = line)
  size <- pmax(line + more, 1L)[features]
  # The weight of each bin, with the bins of all features side by side.
  own <- which(regular & bin >= 0L)
  place <- (cumsum(size) - size)[match(owner[own], features)] + bin[own] + 1L
  sums <- sum_by(weight[own], place, sum(size))
  ranks <- middle_ranks(sums, rep(seq_along(size), size)) / bandwidth
  smooth <- rep(bins$number[features], size)
  list(
    feature = features, size = size,
    ordered = (line * (bins$line > 0L))[features],
    direction = bins$direction[features], bin = bin[wanted],
    position = ifelse(smooth, ranks, level_gap * seq_along(ranks))
  )
}

# The 0-based coarse bin of each of the bins `own`, which are in the order of
# their values. Those hold about equal shares of the rows, and a common value
# has one to itself.
join_numbers <- function(bins, own, weight, count) {
  owner <- match(bins$owner[own], unique(bins$owner[own]))
  capped <- pmin(weight[own], sum_by(weight[own], owner)[owner] / count)
  alone <- !bins$on_line[own] | (tabulate(owner) <= count)[owner]
  bin <- run_numbers(quantile_bins(capped, count, owner), alone * own)
  bin - bin[match(owner, owner)]
}

# The commonest levels get a bin each. Those that tie for the last are all left
# out, since only their names could choose among them.
common_levels <- function(weight, most, ordered) {
  least <- if (length(weight) > most) sort(weight, TRUE)[most + 1L] else 0
  kept <- weight > least * (1 + 1e-9) | ordered
  ifelse(kept, cumsum(kept) - 1L, -1L)
}
