poisson_likelihood <- function() {
  list(
    label = "Poisson", input = "counts", laplace = 0,
    matrices = c("sum", "n"),
    collect = function(source, labels, settings) {
      collect_sums(source, labels, observed = TRUE)
    },
    merge = merge_sums,
    observed = function(stats) stats$n,
    estimate = function(stats, settings, features) {
      sums <- pooled_sums(stats)
      list(lambda = (sums$sum + settings$laplace) / sums$n)
    },
    terms = poisson_terms,
    values = function(params) params,
    curve = poisson_curve
  )
}

# At a rate of 0 any count above 0 is impossible, and gets `threshold`.
poisson_terms <- function(params, threshold, eps) {
  lambda <- params$lambda
  never <- lambda == 0
  list(
    shape = "linear", base = -lambda, slope = replace(log(lambda), never, 0),
    step = if (any(never)) never * log_threshold(threshold),
    factorial = never - 1, floor = density_floor(threshold, eps)
  )
}

poisson_curve <- function(params, j) {
  lambda <- params$lambda[, j]
  ends <- range(stats::qpois(0.001, lambda), stats::qpois(0.999, lambda))
  x <- unique(round(seq(ends[1L], ends[2L], length.out = 500L)))
  list(
    x = if (length(x) <= 20L) as.character(x) else x,
    y = outer(x, lambda, stats::dpois)
  )
}
