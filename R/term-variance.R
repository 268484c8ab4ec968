# The variance of each entry of a fitted term, by the smoother that fitted it:
# see src/core/fit/smoother.h.

# Each term has the classes x entries `information` of its rows, and may have
# their `residual`, and a variance that it has `shared` with other terms.
with_variance <- function(terms, class_weights) {
  live <- which(class_weights > 0)
  if (length(live) < 2L || length(terms) == 0L) {
    return(terms)
  }
  # With two classes, the log odds of one are those of the other.
  judged <- if (length(live) == 2L) live[2L] else live
  sums <- function(field) {
    own <- lapply(terms, function(term) term[[field]] %||% (0 * term$table))
    do.call(cbind, own)[judged, , drop = FALSE]
  }
  odds <- t(added_odds(t(side_by_side(terms, "table")), class_weights))
  problem <- list(
    axes = lapply(unname(terms), `[[`, "axes"), trend = entry_trends(terms),
    table = odds[judged, ], residual = sums("residual"),
    variance = sums("information")
  )
  errors <- in_core(core_squared_errors(problem, threading())) + sums("shared")
  odds[live, ] <- errors[match(live, judged, 1L), ]
  size <- vapply(terms, function(term) ncol(term$table), 0L)
  Map(function(term, before) {
    term$variance <- odds[, before + seq_len(ncol(term$table)), drop = FALSE]
    term
  }, terms, cumsum(size) - size)
}

# The standard score of each entry along a single number, and otherwise 0.
entry_trends <- function(terms) {
  at <- lapply(terms, function(term) {
    axis <- term$axes[[1L]]
    along <- !is_pair_term(term) && !has_levels(axis)
    values <- if (along) bin_values(axis)[seq_len(regular_size(axis))]
    as.double(values)[seq_len(ncol(term$table))]
  })
  owner <- rep(seq_along(at), lengths(at))
  at <- unlist(at, use.names = FALSE)
  trend_scores(at, colSums(side_by_side(terms, "counts")) * !is.na(at), owner)
}

# Each value's standard score among its owner's. Those of no weight have 0.
standard_scores <- function(values, weight, owner) {
  values[weight == 0] <- 0
  weight <- weight / (sum_by(weight, owner)[owner] + 1e-300)
  # Halved and scaled, so that no value overflows.
  values <- values / 2 - sum_by(weight * values / 2, owner)[owner]
  values <- values / (sum_by(weight * abs(values), owner)[owner] + 1e-300)
  values[weight == 0] <- 0
  values / (sqrt(sum_by(weight * values^2, owner))[owner] + 1e-300)
}

# A trend holds a standard score within this, so that no row has leverage.
most_score <- 3

trend_scores <- function(values, weight, owner) {
  pmin(pmax(standard_scores(values, weight, owner), -most_score), most_score)
}
