multinomial_likelihood <- function() {
  list(
    label = "Multinomial", kind = sum_kind(), settings = "laplace",
    laplace = 0.5, shared = TRUE, suits_words = TRUE, measure = "Probability",
    estimate = estimate_shares,
    terms = function(params, threshold, eps) {
      list(shape = "linear", slope = log_shares(params))
    },
    values = function(params) list(prob = t(word_shares(params))),
    support = function(stats, share) at_value(1, stats$sum, share),
    variance = function(group, feature, values) {
      sums <- group$stats$sum
      share_variance(sums[, feature, drop = FALSE], rowSums(sums))
    }
  )
}

# A class's share of a term is (sum + laplace) / total.
estimate_shares <- function(stats, settings, features) {
  sums <- stats$sum
  laplace <- settings$laplace
  # A product with ones is several times faster than rowSums() on wide sums.
  totals <- drop(sums %*% rep(1, ncol(sums))) + laplace * ncol(sums)
  if (any(totals == 0)) {
    sums[totals == 0, ] <- 1
    totals[totals == 0] <- ncol(sums)
  }
  list(sum = sums, laplace = laplace, totals = totals)
}

# As terms x classes, the layout of naivebayes's `$params`.
word_shares <- function(params) {
  in_core(core_shares(params$sum, params$laplace, params$totals, threading()))
}

# Without smoothing a share can be 0. Its term is then the limit of ever less
# smoothing: `threshold` would beat the shares of most real terms.
log_shares <- function(params) {
  in_core(core_log_shares(
    params$sum, params$laplace, log(params$totals), log(least_probability),
    threading()
  ))
}
