# The standard error of what a value adds to the log odds of each class against
# the others. Matrices here are values x classes.

# `terms` are those of the `grid`'s values.
value_errors <- function(group, grid, terms, model) {
  class_weights <- model$class_weights
  live <- which(class_weights > 0)
  variance <- array(NA_real_, dim(terms))
  if (length(live) < 2L || nrow(terms) == 0L) {
    return(variance)
  }
  if (is_binned(group)) {
    variance[, live] <- binned_variance(group, grid, ncol(terms))[, live]
  } else if (group_is(group, "variance") && !is_fitted(group)) {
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

# Between two knots it is interpolated, as the term is.
binned_variance <- function(group, grid, classes) {
  group$terms$tables <- Map(
    function(variance, table) variance %||% (NA * table),
    group$stats$variance, group$terms$tables
  )
  variance <- term_values(group, classes, grid$feature, grid$values)
  replace(variance, is.nan(variance), NA)
}

# The classes of a plain model are estimated from different rows, so the delta
# method adds up the `variance` of their terms.
odds_variance <- function(variance, terms, weights) {
  variance + over_others(terms, weights, function(odds, sum_others, top) {
    pmax(sum_others(odds^2 * variance), 0) / sum_others(odds)^2
  })
}
