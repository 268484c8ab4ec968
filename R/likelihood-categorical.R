categorical_likelihood <- function() {
  list(
    label = "Categorical", kind = level_kind(), settings = "laplace",
    estimate = estimate_levels,
    terms = function(params, threshold, eps) {
      list(
        shape = "lookup", levels = params$levels, size = lengths(params$levels),
        table = log_probabilities(params$prob, params$rows, threshold, eps)
      )
    },
    tables = level_tables,
    curve = function(params, j, ...) {
      list(x = params$levels[[j]], y = level_tables(params, j)[[1L]])
    },
    support = function(stats, share) {
      list(
        feature = level_owner(stats$levels),
        values = sequence(lengths(stats$levels)),
        mass = drop(share %*% stats$counts)
      )
    },
    variance = function(group, feature, values) {
      stats <- group$stats
      before <- cumsum(lengths(stats$levels)) - lengths(stats$levels)
      share_variance(
        stats$counts[, before[feature] + values, drop = FALSE],
        sum_by_feature(stats$counts, stats$levels)[, feature, drop = FALSE]
      )
    },
    gaps = function(stats, seen) {
      level_owner(stats$levels)[has_gap(stats$counts, seen)]
    }
  )
}

estimate_levels <- function(stats, settings, features) {
  owner <- level_owner(stats$levels)
  observed <- sum_by_feature(stats$counts, stats$levels)[, owner, drop = FALSE]
  counts <- pool_empty(stats$counts, observed == 0)
  observed <- pool_empty(observed, observed == 0)
  size <- each_class(lengths(stats$levels)[owner], nrow(counts))
  prob <- (counts + settings$laplace) / (observed + settings$laplace * size)
  prob[is.nan(prob)] <- 0
  list(levels = stats$levels, prob = prob, rows = observed)
}

level_tables <- function(params, columns) {
  before <- cumsum(lengths(params$levels)) - lengths(params$levels)
  lapply(columns, function(j) {
    levels <- params$levels[[j]]
    table <- t(params$prob[, before[j] + seq_along(levels), drop = FALSE])
    dimnames(table) <- list(levels, NULL)
    table
  })
}
