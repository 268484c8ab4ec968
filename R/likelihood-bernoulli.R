bernoulli_likelihood <- function() {
  list(
    label = "Bernoulli", kind = sum_kind(binary = TRUE, observed = TRUE),
    settings = "laplace", suits_words = TRUE,
    estimate = function(stats, settings, features) {
      sums <- pooled_sums(stats)
      rows <- sums$n + 2 * settings$laplace
      list(
        absent = (remainder(sums$n, sums$sum) + settings$laplace) / rows,
        present = (sums$sum + settings$laplace) / rows, rows = rows
      )
    },
    terms = function(params, threshold, eps) {
      logs <- function(x) log_probabilities(x, params$rows, threshold, eps)
      base <- logs(params$absent)
      list(shape = "linear", base = base, step = logs(params$present) - base)
    },
    values = function(params) list("0" = params$absent, "1" = params$present),
    curve = function(params, j, ...) {
      list(x = c("0", "1"), y = rbind(params$absent[, j], params$present[, j]))
    },
    support = function(stats, share) {
      absent <- remainder(stats$n, stats$sum)
      Map(c, at_value(0, absent, share), at_value(1, stats$sum, share))
    },
    variance = function(group, feature, values) {
      rows <- group$stats$n[, feature, drop = FALSE]
      present <- group$stats$sum[, feature, drop = FALSE]
      absent <- each_class(values == 0, nrow(rows))
      share_variance(abs(absent * rows - present), rows)
    },
    gaps = function(stats, seen) {
      absent <- remainder(stats$n, stats$sum)
      which(has_gap(stats$sum, seen) | has_gap(absent, seen))
    }
  )
}
