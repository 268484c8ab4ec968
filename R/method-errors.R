# The standard error of what a value adds to the log odds of each class against
# the others. Matrices here are values x classes, or cells x classes.

# `terms` are those of the `grid`'s values.
value_errors <- function(group, grid, terms, model) {
  class_weights <- model$class_weights
  live <- which(class_weights > 0)
  variance <- array(NA_real_, dim(terms))
  if (length(live) < 2L || nrow(terms) == 0L) {
    return(variance)
  }
  if (!is.null(group[["cells"]])) {
    variance[, live] <- fitted_variance(group, grid, class_weights)
  } else if (group_is(group, "variance") && !is_calibrated(model)) {
    own <- group_likelihood(group)$variance(group, grid$feature, grid$values)
    # A missing value adds exactly 0.
    own[is.na(grid$values), ] <- 0
    variance[, live] <- odds_variance(
      own[, live, drop = FALSE], terms[, live, drop = FALSE],
      class_weights[live]
    )
  }
  sqrt(variance)
}

# The classes of a plain model are estimated from different rows, so the delta
# method adds up the `variance` of their terms.
odds_variance <- function(variance, terms, weights) {
  variance + over_others(terms, weights, function(odds, sum_others, top) {
    pmax(sum_others(odds^2 * variance), 0) / sum_others(odds)^2
  })
}
