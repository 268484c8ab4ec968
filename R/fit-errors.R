# Correlated features can trade their effects, which the errors of one term at a
# time do not show. So each term gets a slope, along its number or else along
# its own effect, and the slopes are judged together as in a regression.

# Solving takes the cube of the features, so only the leading ones take part.
most_joint_slopes <- 128L
# A covariance of so few needs no more rows.
covariance_rows <- 1500L
# The prior variance of a slope, which bounds its error where columns repeat.
slope_prior <- 0.25

# classes x cells: the squared error that correlation adds. It is the rise in
# the slope's variance, and the square of the rise in the step that is left.
shared_variance <- function(fitted, bins, sample, prob) {
  owner <- bins$owner
  singles <- lapply(fitted[c("table", "residual", "information")], function(x) {
    x[, seq_along(owner), drop = FALSE]
  })
  spread <- sum_by(singles$table^2 * singles$information, owner)
  leading <- utils::head(order(-colSums(spread)), most_joint_slopes)
  effect <- singles$table[cbind(max.col(t(spread), "first")[owner], seq_along(owner))]
  effect <- standard_scores(effect, colSums(bins$counts), owner)
  along <- ifelse(bins$number[owner], bins$trend, effect)
  found <- doubt_covariance(along, bins$before[leading], leading, sample, prob)

  total <- function(x, times = 1) {
    sum_by(x * each_class(times, nrow(x)), owner)[, leading, drop = FALSE]
  }
  information <- total(singles$information)
  gradient <- total(singles$residual, along) - total(singles$information, along) *
    total(singles$residual) / (information + 1e-300)
  posterior <- function(variances) {
    1 / (outer(rowMeans(information), variances) + 1 / slope_prior)
  }
  joint <- posterior(pmax(found$values, 0))
  alone <- posterior(c(found$vectors^2 %*% found$values))
  step <- tcrossprod(gradient %*% found$vectors * joint, found$vectors)
  added <- matrix(0, nrow(spread), ncol(spread))
  added[, leading] <- pmax(tcrossprod(joint, found$vectors^2) - alone, 0) +
    (step - gradient * alone)^2
  shared <- 0 * fitted$table
  shared[, seq_along(owner)] <- added[, owner] * each_class(along^2, nrow(added))
  shared
}

# The eigen() of the covariance of these `features`' values by bin, among the
# sampled rows whose class is in doubt.
doubt_covariance <- function(values, before, features, sample, prob) {
  size <- length(sample$row)
  few <- take_evenly(seq_len(size), covariance_rows)
  codes <- sample$codes[c(outer(few, (features - 1) * size, `+`))]
  x <- matrix(values[codes + each_class(before + 1L, length(few))], length(few))
  doubt <- sample$weights[few] * (1 - rowSums(prob[few, , drop = FALSE]^2))
  found <- stats::cov.wt(x, doubt + 1e-12, method = "ML")
  eigen(found$cov, symmetric = TRUE)
}
