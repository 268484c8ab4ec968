poisson_likelihood <- function() {
  list(
    label = "Poisson", kind = sum_kind(observed = TRUE), settings = "laplace",
    estimate = function(stats, settings, features) {
      sums <- pooled_sums(stats)
      list(lambda = (sums$sum + settings$laplace) / sums$n, rows = sums$n)
    },
    terms = poisson_terms, values = function(params) params["lambda"],
    curve = poisson_curve,
    support = over_nodes(poisson_nodes), assumed = TRUE,
    variance = poisson_variance, check = "dispersion",
    advice = paste(
      "The variance of %s is far from the mean, which a Poisson count would",
      "match. Try the \"kernel\" or \"categorical\" likelihood there."
    )
  )
}

# At a rate of 0 any count above 0 is impossible, and gets `threshold`. Without
# one, the stand-in is the rate: any fixed probability would outweigh a count
# that is large for the classes that have counts.
poisson_terms <- function(params, threshold, eps) {
  lambda <- params$lambda
  never <- lambda == 0 & !is.null(threshold)
  slope <- log_probabilities(lambda, params$rows, NULL, 0)
  list(
    shape = "linear", base = -lambda, slope = replace(slope, never, 0),
    step = if (any(never)) never * log_threshold(threshold),
    factorial = never - 1, floor = density_floor(threshold, eps)
  )
}

poisson_variance <- function(group, feature, values) {
  part <- function(x) t(x[, feature, drop = FALSE])
  sums <- lapply(pooled_sums(group$stats), part)
  (values - sums$sum / sums$n)^2 / pmax(sums$sum, 0.5)
}

poisson_curve <- function(params, j, ...) {
  lambda <- params$lambda[, j]
  ends <- range(stats::qpois(0.001, lambda), stats::qpois(0.999, lambda))
  x <- unique(round(seq(ends[1L], ends[2L], length.out = 500L)))
  list(
    x = if (length(x) <= 20L) as.character(x) else x,
    y = outer(x, lambda, stats::dpois)
  )
}

poisson_nodes <- function(stats, k, count) {
  rate <- replace(stats$sum[k, ] / stats$n[k, ], stats$n[k, ] == 0, 0)
  lowest <- pmax(floor(rate - 5 * sqrt(rate)), 0)
  width <- ceiling(rate + 5 * sqrt(rate)) + 2 * (rate > 0) - lowest + 1
  step <- ceiling(width / count)
  size <- ceiling(width / step)
  feature <- rep(seq_along(rate), size)
  values <- lowest[feature] + step[feature] * (sequence(size) - 1)
  prob <- stats::dpois(values, rate[feature])
  list(
    feature = feature, values = values,
    prob = prob / rowsum(prob, feature)[feature]
  )
}
