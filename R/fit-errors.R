# Correlated features can trade their effects, which the errors of one term at a
# time do not show. So the columns of the linear learner are judged together, as
# in a logistic regression, and then feature by feature.

# Solving takes the cube of the columns, so only the leading ones take part.
most_joint_columns <- 128L
# A covariance of so few needs no more rows.
covariance_rows <- 1500L
# The prior variance of a slope, which bounds its error where columns repeat.
slope_prior <- 0.25

# classes x cells: the squared error that correlation adds. It is the rise in
# the variance, and the square of the rise in the Newton step that is left.
shared_variance <- function(fitted, bins, sample, prob) {
  shared <- 0 * fitted$table
  columns <- leading_columns(fitted, bins)
  if (length(unique(columns$feature)) < 2L) {
    return(shared)
  }
  own <- which(bins$owner %in% columns$feature)
  belongs <- outer(bins$owner[own], columns$feature, `==`)
  trends <- bins$trend[own] %o% (columns$bin == 0L)
  values <- outer(own, columns$bin, `==`) + trends * belongs

  few <- take_evenly(seq_along(sample$row), covariance_rows)
  x <- vapply(seq_along(columns$bin), function(c) {
    codes <- sample$codes[few + (columns$feature[c] - 1) * length(sample$row)]
    values[belongs[, c], c][codes + 1L]
  }, as.double(few))
  doubt <- sample$weights[few] * (1 - rowSums(prob[few, , drop = FALSE]^2))
  found <- stats::cov.wt(x, doubt + 1e-12, method = "ML")
  values <- values - belongs * each_class(found$center, length(own))

  information <- rowSums(fitted$information[, own_bins(bins, 1L), drop = FALSE])
  gradient <- fitted$residual[, own, drop = FALSE] %*% values
  judge <- function(covariance) {
    axes <- eigen(covariance, symmetric = TRUE)
    variance <- 1 / (information %o% pmax(axes$values, 0) + 1 / slope_prior)
    along <- values %*% axes$vectors
    list(
      variance = tcrossprod(variance, along^2),
      step = tcrossprod(gradient %*% axes$vectors * variance, along)
    )
  }
  joint <- judge(found$cov)
  alone <- judge(found$cov * outer(columns$feature, columns$feature, `==`))
  shared[, own] <-
    pmax(joint$variance - alone$variance, 0) + (joint$step - alone$step)^2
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
