# The base learners of naive Bayes: a histogram of each factor, and a kernel and
# a normal curve of each number. The kernel leaves the number's trend to the
# linear learner, whose one weight could not otherwise serve both straight and
# curved features.

# `laplace` adds so many rows to a bin's observed and expected counts. Half a
# row is Jeffreys' prior. A normal curve rests on all the rows, and needs less.
added_rows <- c(counted = 0.5, normal = 0.05)
# With fewer rows than this, a missing value has no counted term, and no bin has
# a column of its own in the linear one.
least_rows <- 4.5
# In bandwidths. The levels of a monotone factor are in order, but not smoothed.
level_gap <- 100

counting_rule <- function(settings, normal = FALSE) {
  list(normal = normal, laplace = settings$laplace * added_rows[[1L + normal]])
}

counted_learners <- function(bins, sample, settings) {
  learner <- function(term, features, position, trend = NULL, normal = FALSE) {
    if (!any(features)) {
      return(NULL)
    }
    cell <- which(features[bins$owner])
    designs <- single_designs(bins, which(features), position)
    counts <- bins$counts[, cell, drop = FALSE]
    rare <- is.na(bins$at[cell]) & colSums(counts) < least_rows
    designs$margins$bin[rare] <- -1L
    counts[, rare] <- 0
    rule <- c(counting_rule(settings, normal), list(trend = trend[cell]))
    counted <- counted_terms(sample, designs, counts, rule)
    counted$table[, rare] <- 0
    list(c(counted, list(
      feature = bins$features[features], term = rep(term, sum(features)),
      naive = TRUE, cell = cell, owner = cumsum(features)[bins$owner[cell]]
    )))
  }
  position <- kernel_positions(bins, settings)
  c(
    learner("categorical", !bins$number, level_gap * seq_along(position)),
    learner("kernel", bins$smoothed, widened(position, bins), bins$trend),
    learner("gaussian", bins$number, position, normal = TRUE)
  )
}

# In bandwidths, by the rule of the plain model for the spread within classes.
kernel_positions <- function(bins, settings) {
  classes <- nrow(bins$counts)
  counts <- bins$counts * each_class(bins$curve, classes)
  weight <- colSums(counts)
  z <- standard_scores(bins$at, weight, bins$owner)
  by_class <- sum_by(counts, bins$owner) + 1e-300
  rows <- colSums(by_class)
  sums <- sum_by(counts * each_class(z, classes), bins$owner)
  between <- colSums(sums^2 / by_class) / rows
  bandwidth <- silverman_factor(rows / classes) * sqrt(pmax(1 - between, 0.01))
  if (is.numeric(settings$bw)) {
    z <- replace(bins$at, weight == 0, 0)
    bandwidth[] <- settings$bw
  }
  # So that no square overflows, however narrow the bandwidth.
  pmin(pmax(z / (bandwidth * settings$adjust)[bins$owner], -1e100), 1e100)
}

# The kernel widens where rows are sparse, as in a tail, so that a bandwidth
# holds at least the root of their number.
widened <- function(position, bins) {
  weight <- colSums(bins$counts) * bins$curve
  nearest <- sqrt(sum_by(weight, bins$owner))[bins$owner] + 1e-300
  between <- (weight + c(0, weight[-length(weight)])) / 2
  cumsum(pmin(abs(c(0, diff(position))), between / nearest, na.rm = TRUE))
}
