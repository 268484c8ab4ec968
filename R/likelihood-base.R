# What the likelihoods share.

# What the peers put in place of a probability of zero.
peer_threshold <- 0.001

# The smallest probability that scoring uses. It keeps every term finite, so a
# row that is impossible in every class still gets probabilities.
least_probability <- 1e-300

log_threshold <- function(threshold) log(pmax(threshold, least_probability))

# What stands in for the `zero` cells of `probability`, a matrix of shares of
# `rows` with a column per value. So as never to outweigh rows that were seen,
# it is the least of the peers' number, half a row of the class, and the value's
# share of all rows. A value that no class had must favour none.
stand_ins <- function(probability, rows, zero) {
  column <- (zero - 1) %/% nrow(probability) + 1
  share <- (colSums(probability * rows) / colSums(rows))[column]
  least <- pmin(peer_threshold, 0.5 / rows[zero], share)
  replace(least, is.na(share) | share == 0, peer_threshold)
}

# A `threshold` asks for the peers' rule for a probability at or below `eps`.
log_probabilities <- function(probability, rows, threshold, eps) {
  zero <- which(probability <= eps)
  logs <- log(probability)
  if (length(zero) > 0L) {
    threshold <- threshold %||% stand_ins(probability, rows, zero)
    logs[zero] <- log_threshold(threshold)
  }
  logs
}

# The peers' rule for densities, which the core applies as it scores. With
# eps = 0 there is nothing to do, since log densities do not underflow.
density_floor <- function(threshold, eps) {
  if (eps > 0) c(log(eps), log_threshold(threshold))
}

constant_curve <- function(mean) {
  list(x = format(mean[1L]), y = matrix(1, 1L, length(mean)))
}

# The support of a fitted distribution. nodes(stats, k, count) gives `values`
# that stand for class k's distribution of each `feature`, with their `prob`.
over_nodes <- function(nodes) {
  function(stats, share) {
    # Every value is scored for every class, so a very large model gets fewer.
    count <- as.integer(min(max(2e6 / length(share) / length(stats$n), 8), 256))
    parts <- lapply(which(share > 0), function(k) {
      own <- nodes(stats, k, count)
      c(own, list(mass = share[k] * stats$n[k, own$feature] * own$prob))
    })
    fields <- c("feature", "values", "mass")
    sapply(fields, joined, items = parts, simplify = FALSE)
  }
}

# The variance of the log of count / total, as values x classes. A count of 0 is
# taken as half a row.
share_variance <- function(count, total) {
  t(pmax(1 / pmax(count, 0.5) - 1 / pmax(total, 1), 0))
}

# The support of one `value` of each feature, which occurred `counts` times.
at_value <- function(value, counts, share) {
  list(
    feature = seq_len(ncol(counts)), values = rep(value, ncol(counts)),
    mass = drop(share %*% counts)
  )
}

# The columns of `counts` that some of the `seen` classes have, but not all.
has_gap <- function(counts, seen) {
  colSums(counts[seen, , drop = FALSE] == 0) > 0 & colSums(counts) > 0
}
