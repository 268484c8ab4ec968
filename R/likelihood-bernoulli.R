bernoulli_likelihood <- function() {
  list(
    label = "Bernoulli", input = "counts", laplace = 0,
    matrices = c("sum", "n"),
    collect = function(source, labels, settings) {
      collect_sums(source, labels, binary = TRUE, observed = TRUE)
    },
    merge = merge_sums,
    observed = function(stats) stats$n,
    estimate = function(stats, settings, features) {
      sums <- pooled_sums(stats)
      rows <- sums$n + 2 * settings$laplace
      list(
        absent = (remainder(sums$n, sums$sum) + settings$laplace) / rows,
        present = (sums$sum + settings$laplace) / rows
      )
    },
    terms = function(params, threshold, eps) {
      base <- log_or_threshold(params$absent, threshold, eps)
      step <- log_or_threshold(params$present, threshold, eps) - base
      list(shape = "linear", base = base, step = step)
    },
    values = function(params) list("0" = params$absent, "1" = params$present),
    curve = function(params, j) {
      list(x = c("0", "1"), y = rbind(params$absent[, j], params$present[, j]))
    }
  )
}
