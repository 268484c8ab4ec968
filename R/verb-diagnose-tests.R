# The statistical tests of nb_diagnose(). `samples` is from class_samples().

least_correlation <- 0.3
least_statistic_per_row <- 0.005

is_significant <- function(p) (stats::p.adjust(p, "BH") < 0.05) %in% TRUE

# One row per class and column of `columns`, which holds the features of a
# test. `test` gives c(n, size, p value).
test_by_class <- function(samples, columns, test, classes) {
  class <- rep(seq_along(samples), ncol(columns))
  column <- rep(seq_len(ncol(columns)), each = length(samples))
  results <- vapply(seq_along(column), function(i) {
    do.call(test, unname(samples[[class[i]]][columns[, column[i]]]))
  }, double(3L))
  list(
    columns = columns[, column, drop = FALSE],
    class = class_factor(match(names(samples), classes)[class], classes),
    n = as.integer(results[1L, ]), size = results[2L, ], p = results[3L, ]
  )
}

correlation_table <- function(samples, classes) {
  features <- names(samples[[1L]])
  pairs <- matrix(integer(), 2L)
  if (length(features) > 1L) pairs <- utils::combn(length(features), 2L)
  tests <- test_by_class(samples, pairs, correlation_test, classes)
  first <- tests$columns[1L, ]
  second <- tests$columns[2L, ]
  is_factor <- vapply(samples[[1L]], is.integer, NA)
  is_term <- !vapply(lapply(samples[[1L]], attr, "total"), is.null, NA)
  measures <- c("pearson", "eta", "cramer")
  measure <- measures[1L + is_factor[first] + is_factor[second]]
  table <- new_data_frame(list(
    feature = features[first], other = features[second], class = tests$class,
    n = tests$n,
    measure = replace(measure, is_term[first] & is_term[second], "partial"),
    correlation = tests$size, p_value = tests$p,
    flagged = is_significant(tests$p) & abs(tests$size) >= least_correlation
  ))
  table <- table[order(!table$flagged, -abs(table$correlation)), ]
  `row.names<-`(table, NULL)
}

correlation_test <- function(a, b) {
  both <- !is.na(a) & !is.na(b)
  total <- if (!is.null(attr(b, "total"))) attr(a, "total")[both]
  a <- a[both]
  b <- b[both]
  testable <- length(a) >= 3L && varies(a) && varies(b)
  c(length(a), if (testable) association(a, b, total) else c(NA, NA))
}

# These give c(strength, p value).
association <- function(a, b, total) {
  if (!is.null(total)) {
    word_correlation(a, b, total)
  } else if (is.integer(a) && is.integer(b)) {
    cramers_v(dense_codes(a), dense_codes(b))
  } else if (is.integer(a)) {
    correlation_ratio(b, dense_codes(a))
  } else if (is.integer(b)) {
    correlation_ratio(a, dense_codes(b))
  } else {
    pearson(a, b)
  }
}

pearson <- function(a, b) {
  r <- if (varies(a) && varies(b)) stats::cor(a, b) else NA
  c(r, explained_p(r^2, length(a), 1L))
}

# Long documents have more of every term, which the multinomial allows. Under
# it, `a` is a binomial share of the total and `b` of what is left, so that
# their residuals are uncorrelated.
word_correlation <- function(a, b, total) {
  residual <- function(count, of) {
    excess <- count - of * sum(count) / sum(of)
    # What rounding leaves of an exact fit must not count as variation.
    (excess * (abs(excess) > 1e-9 * total) / sqrt(total))[total > 0]
  }
  pearson(residual(a, total), residual(b, total - a))
}

varies <- function(x) any(x != x[1L])

dense_codes <- function(codes) match(codes, unique(codes))

# The F test of a share of variance, explained with `df` degrees of freedom.
explained_p <- function(share, n, df) {
  if (n - df < 2L) {
    return(NA)
  }
  stats::pbeta(share, df / 2, (n - df - 1) / 2, lower.tail = FALSE)
}

correlation_ratio <- function(values, codes) {
  values <- values - mean(values)
  between <- sum(rowsum(values, codes)^2 / tabulate(codes))
  share <- min(between / sum(values^2), 1)
  c(sqrt(share), explained_p(share, length(values), max(codes) - 1L))
}

# Only occupied cells are visited, since two text columns can have thousands of
# levels each.
cramers_v <- function(a, b) {
  cell <- dense_codes(a + max(a) * (b - 1L))
  expected <- as.double(tabulate(a)[a]) * tabulate(b)[b]
  phi_squared <- max(sum(tabulate(cell)[cell] / expected) - 1, 0)
  df <- c(max(a), max(b)) - 1
  c(
    sqrt(min(phi_squared / min(df), 1)),
    stats::pchisq(length(a) * phi_squared, prod(df), lower.tail = FALSE)
  )
}

# `test` is list(run, is_large): see normality_test.
shape_table <- function(samples, chosen, test, classes) {
  run <- function(values) {
    values <- values[!is.na(values)]
    c(length(values), test$run(values))
  }
  columns <- matrix(which(chosen), 1L)
  tests <- test_by_class(samples, columns, run, classes)
  new_data_frame(list(
    feature = names(samples[[1L]])[tests$columns], class = tests$class,
    n = tests$n, statistic = tests$size, p_value = tests$p,
    flagged = is_significant(tests$p) & test$is_large(tests$size, tests$n)
  ))
}

anderson_darling <- function(values) {
  if (length(values) < 8L || !varies(values)) {
    return(c(NA, NA))
  }
  test <- nortest::ad.test(values)
  c(test$statistic, test$p.value)
}

normality_test <- list(
  run = anderson_darling,
  is_large = function(statistic, n) statistic >= least_statistic_per_row * n
)

# Fisher's index of dispersion, tested on both sides.
dispersion_test <- list(
  run = function(values) {
    df <- length(values) - 1L
    if (df < 1L || all(values == 0)) {
      return(c(NA, NA))
    }
    ratio <- stats::var(values) / mean(values)
    tail <- stats::pchisq(df * ratio, df, lower.tail = ratio < 1)
    c(ratio, min(2 * tail, 1))
  },
  is_large = function(statistic, n) statistic < 0.5 | statistic > 2
)

# Up to 100 standardised quantiles `y`, and those of the normal curve `x`.
normal_quantiles <- function(values) {
  values <- sort(values)
  if (length(values) < 2L || !varies(values)) {
    return(NULL)
  }
  normal <- stats::qnorm(stats::ppoints(length(values)))
  grid <- seq(normal[1L], normal[length(normal)], length.out = 100L)
  kept <- unique(findInterval(grid, normal))
  list(x = normal[kept], y = (values[kept] - mean(values)) / stats::sd(values))
}
