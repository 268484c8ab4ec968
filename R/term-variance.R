# The variance of each entry of a fitted term, by the smoother that fitted it:
# see src/core/fit/smoother.h.

# Terms with these `axes`. `sums` has classes x entries matrices for them all:
# their `table` and `counts`, the `residual` and `information` of their rows,
# and the variance that they have `shared` with other terms.
terms_with_variance <- function(axes, interpolate, sums, class_weights) {
  size <- vapply(axes, term_size, 0L)
  variance <- t(added_odds(t(sums$table), class_weights))
  live <- which(class_weights > 0)
  if (length(live) > 1L) {
    # With two classes, the log odds of one are those of the other.
    judged <- if (length(live) == 2L) live[2L] else live
    problem <- list(
      axes = axes, trend = entry_trends(axes, size, colSums(sums$counts)),
      table = variance[judged, ], residual = sums$residual[judged, ],
      variance = sums$information[judged, ]
    )
    errors <- in_core(core_squared_errors(problem, threading())) +
      sums$shared[judged, , drop = FALSE]
    variance[live, ] <- errors[match(live, judged, 1L), ]
  }
  split_terms(axes, interpolate, c(sums, list(variance = variance)), size)
}

split_terms <- function(axes, interpolate, sums, size) {
  Map(function(axes, interpolate, own) {
    new_term(
      axes, sums$table[, own, drop = FALSE], interpolate,
      sums$counts[, own, drop = FALSE], sums$variance[, own, drop = FALSE]
    )
  }, axes, interpolate, split_rows(rep(seq_along(size), size), length(size)))
}

# The standard score of each entry along a curve, and otherwise 0.
entry_trends <- function(axes, size, weight) {
  knots <- lapply(axes, function(own) if (length(own) == 1L) own[[1L]]$knots)
  own <- sequence(lengths(knots), cumsum(size) - size + 1L)
  owner <- rep(seq_along(size), lengths(knots))
  trend <- trend_scores(as.double(unlist(knots)), weight[own], owner)
  replace(numeric(sum(size)), own, trend)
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
  scores <- standard_scores(values, weight, owner)
  standard_scores(pmin(pmax(scores, -most_score), most_score), weight, owner)
}
