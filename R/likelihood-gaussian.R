gaussian_likelihood <- function() {
  list(
    label = "Gaussian", kind = moment_kind(),
    estimate = function(stats, settings, features) {
      class_spread(stats, features)
    },
    terms = gaussian_terms, values = function(params) params[c("mean", "sd")],
    curve = gaussian_curve, support = over_nodes(gaussian_nodes),
    assumed = TRUE, variance = gaussian_variance,
    check = "normality",
    advice = paste(
      "A normal curve is a poor fit to %s. Try usekernel = TRUE, which follows",
      "the shape of the data."
    )
  )
}

gaussian_terms <- function(params, threshold, eps) {
  sd <- params$sd
  if (eps > 0) sd[sd <= eps | params$flat] <- max(threshold, 1e-100)
  scale <- sqrt(0.5) / sd
  peak <- -log(sd) - log(2 * pi) / 2
  scale[, !params$active] <- 0
  peak[, !params$active] <- 0
  list(
    shape = "quadratic", mean = params$mean, scale = scale, peak = peak,
    limit = params$limit, floor = density_floor(threshold, eps)
  )
}

# From the errors of the mean and of the standard deviation.
gaussian_variance <- function(group, feature, values) {
  part <- function(x) t(x[, feature, drop = FALSE])
  terms <- group$terms
  squared <- 2 * ((values - part(terms$mean)) * part(terms$scale))^2
  (1 + squared^2) / (2 * pmax(part(group$stats$n), 1)) * (part(terms$scale) > 0)
}

gaussian_curve <- function(params, j, ...) {
  mean <- params$mean[, j]
  sd <- params$sd[, j]
  if (!params$active[j]) {
    return(constant_curve(mean))
  }
  # Each class gets points of its own, so a narrow peak is not stepped over.
  x <- sort(outer(sd, seq(-3.5, 3.5, length.out = 101L)) + mean)
  y <- vapply(seq_along(mean), function(k) stats::dnorm(x, mean[k], sd[k]), x)
  list(x = x, y = y)
}

# The trapezoid rule, which needs few nodes under a normal curve.
gaussian_nodes <- function(stats, k, count) {
  z <- seq(-1, 1, length.out = count) * min(1.25 * sqrt(count), 5)
  sd <- sample_sd(list(squares = stats$squares[k, ], n = stats$n[k, ]))
  feature <- rep(seq_along(sd), each = count)
  list(
    feature = feature, values = stats$mean[k, feature] + sd[feature] * z,
    prob = proportions(stats::dnorm(z))
  )
}
