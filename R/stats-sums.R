# Sums by class, for the count likelihoods.

# `binary` counts every non-zero value as 1. `observed` adds `n`, the weight of
# the values that are not missing.
sum_kind <- function(binary = FALSE, observed = FALSE) {
  matrices <- c("sum", if (observed) "n")
  new_kind(
    matrices, matrices,
    name = "sums", input = "counts", binary = binary, fields = matrices,
    merge = merge_sums,
    collect = function(source, labels, settings) {
      collect_sums(source, labels, binary, observed)
    }
  )
}

collect_sums <- function(source, labels, binary = FALSE, observed = FALSE) {
  sums <- in_core(core_sums(source, labels, binary, observed, threading()))
  if (any(sums$found != 0L)) {
    abort_infinite(source$features[bitwAnd(sums$found, found_infinite) > 0L])
    abort_negative(source$features[sums$found != 0L])
  }
  check_count_total(sums$sum)
  c(sums["sum"], if (observed) list(n = remainder(labels$totals, sums$missing)))
}

check_count_total <- function(sums) {
  if (!is.finite(sum(sums))) {
    abort("The counts are too large to add up. Rescale them.")
  }
}

# total - part, where what rounding leaves of equal sums is 0. A zero gets a
# stand-in, so 1e-17 in its place would change the answer.
remainder <- function(total, part) {
  rest <- total - part
  replace(rest, rest <= 1e-11 * total, 0)
}

merge_sums <- function(parts, size, settings = NULL) {
  placed <- lapply(parts, function(part) lapply(part$stats, place, part, size))
  Reduce(function(a, b) Map(`+`, a, b), placed)
}

# `sum` and `n`, pooled over the classes where a class has no value. A feature
# that is missing throughout gets one row of zero.
pooled_sums <- function(stats) {
  empty <- stats$n == 0
  n <- pool_empty(stats$n, empty)
  list(sum = pool_empty(stats$sum, empty), n = replace(n, n == 0, 1))
}
