# Correlated features can trade their effects, which the errors of one term at a
# time do not show. So the columns of the linear learner are judged together, as
# in a logistic regression, and then feature by feature.

# Solving takes the cube of the columns, so only the leading ones take part.
most_joint_columns <- 64L
# A covariance of so few needs no more rows.
covariance_rows <- 1500L
# The prior variance of a slope, which bounds its error where columns repeat.
slope_prior <- 0.25

# classes x cells: the squared error that correlation adds. It is the rise in
# the variance, and the square of the rise in the Newton step that is left.
shared_variance <- function(fitted, bins, sample, prob) {
  shared <- 0 * fitted$table
  columns <- leading_columns(fitted, bins)
  features <- sort(unique(columns$feature))
  if (length(features) < 2L) {
    return(shared)
  }
  few <- take_evenly(seq_along(sample$row), covariance_rows)
  doubt <- sample$weights[few] * (1 - rowSums(prob[few, , drop = FALSE]^2))
  doubt <- proportions(doubt + 1e-12)
  blocks <- lapply(features, function(j) {
    own <- own_bins(bins, j)
    bin <- columns$bin[columns$feature == j]
    values <- outer(own, bin, `==`) + tcrossprod(bins$trend[own], bin == 0L)
    seen <- sample$codes[few, j] + 1L
    means <- doubt %*% values[seen, , drop = FALSE]
    values <- values - each_class(means, length(own))
    list(
      own = own, values = values, x = values[seen, ] * sqrt(doubt),
      gradient = fitted$residual[, own, drop = FALSE] %*% values
    )
  })
  covariance <- crossprod(matrix(joined(blocks, "x"), length(few)))
  gradient <- side_by_side(blocks, "gradient")
  information <- rowSums(fitted$information[, own_bins(bins, 1L), drop = FALSE])
  # By class and eigenvector of these columns, the variance and the Newton step.
  regress <- function(own) {
    axes <- eigen(covariance[own, own], symmetric = TRUE)
    variance <-
      1 / (tcrossprod(information, pmax(axes$values, 0)) + 1 / slope_prior)
    step <- gradient[, own, drop = FALSE] %*% axes$vectors * variance
    list(vectors = axes$vectors, variance = variance, step = step)
  }
  joint <- regress(TRUE)
  owner <- sort(columns$feature)
  for (b in seq_along(blocks)) {
    own <- owner == features[b]
    alone <- regress(own)
    values <- t(blocks[[b]]$values)
    with_all <- crossprod(joint$vectors[own, , drop = FALSE], values)
    with_own <- crossprod(alone$vectors, values)
    shared[, blocks[[b]]$own] <-
      pmax(joint$variance %*% with_all^2 - alone$variance %*% with_own^2, 0) +
      (joint$step %*% with_all - alone$step %*% with_own)^2
  }
  shared
}

# By column, its `feature`, and the `bin` that it indicates or 0 for the trend.
# Those of the largest terms come first.
leading_columns <- function(fitted, bins) {
  indicated <- which(has_indicator(bins))
  numbers <- which(bins$number & bins$line > 1L)
  feature <- c(numbers, bins$owner[indicated])
  size <- colSums(fitted$table^2 * fitted$information)[seq_along(bins$owner)]
  kept <- order(-sum_by(size, bins$owner)[feature])
  columns <- list(feature = feature, bin = c(0L * numbers, indicated))
  take_values(columns, utils::head(kept, most_joint_columns))
}
