# The statistical tests of nb_diagnose(). `samples` is from class_samples().

least_correlation <- 0.3
least_statistic_per_row <- 0.005

is_significant <- function(p) (stats::p.adjust(p, "BH") < 0.05) %in% TRUE

# A row for each class and each column of `columns`, which holds the features of
# a test. test() takes their values, and gives c(n, statistic, p value).
test_by_class <- function(samples, columns, test, classes) {
  class <- rep(seq_along(samples), ncol(columns))
  column <- each_class(seq_len(ncol(columns)), length(samples))
  results <- vapply(seq_along(column), function(i) {
    do.call(test, unname(samples[[class[i]]][columns[, column[i]]]))
  }, double(3L))
  new_data_frame(list(
    feature = names(samples[[1L]])[columns[1L, column]],
    class = class_factor(match(names(samples), classes)[class], classes),
    n = as.integer(results[1L, ]), statistic = results[2L, ],
    p_value = results[3L, ]
  ))
}

correlation_table <- function(samples, classes) {
  values <- samples[[1L]]
  pairs <- matrix(integer(), 2L)
  if (length(values) > 1L) pairs <- utils::combn(length(values), 2L)
  tests <- test_by_class(samples, pairs, correlation_test, classes)
  measure <- Map(pair_measure, values[pairs[1L, ]], values[pairs[2L, ]])
  large <- abs(tests$statistic) >= least_correlation
  table <- data.frame(
    tests["feature"],
    other = each_class(names(values)[pairs[2L, ]], length(samples)),
    tests[c("class", "n")],
    measure = each_class(as.character(measure), length(samples)),
    correlation = tests$statistic, tests["p_value"],
    flagged = is_significant(tests$p_value) & large
  )
  table <- table[order(!table$flagged, -abs(table$correlation)), ]
  `row.names<-`(table, NULL)
}

pair_measure <- function(a, b) {
  if (!is.null(attr(a, "total")) && !is.null(attr(b, "total"))) {
    return("partial")
  }
  c("pearson", "eta", "cramer")[1L + is.integer(a) + is.integer(b)]
}

# Each measure gives c(strength, p value).
correlation_test <- function(a, b) {
  both <- !is.na(a) & !is.na(b)
  x <- a[both]
  y <- b[both]
  if (length(x) < 3L || !varies(x) || !varies(y)) {
    return(c(length(x), NA, NA))
  }
  c(length(x), switch(pair_measure(a, b),
    pearson = pearson(x, y),
    partial = word_correlation(x, y, attr(a, "total")[both]),
    eta = if (is.integer(y)) eta(x, dense_codes(y)) else eta(y, dense_codes(x)),
    cramer = cramers_v(dense_codes(x), dense_codes(y))
  ))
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

# The correlation ratio.
eta <- function(values, codes) {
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

# test() gives c(statistic, p value) of the values that are not missing.
shape_table <- function(samples, classes, chosen, test, is_large) {
  run <- function(values) c(sum(!is.na(values)), test(values[!is.na(values)]))
  tests <- test_by_class(samples, matrix(which(chosen), 1L), run, classes)
  tests$flagged <- is_significant(tests$p_value) & is_large(tests)
  tests
}

anderson_darling <- function(values) {
  if (length(values) < 8L || !varies(values)) {
    return(c(NA, NA))
  }
  test <- nortest::ad.test(values)
  c(test$statistic, test$p.value)
}

is_far_from_normal <- function(x) x$statistic >= least_statistic_per_row * x$n

# Fisher's index of dispersion, tested on both sides.
dispersion <- function(values) {
  df <- length(values) - 1L
  if (df < 1L || all(values == 0)) {
    return(c(NA, NA))
  }
  ratio <- stats::var(values) / mean(values)
  c(ratio, min(2 * stats::pchisq(df * ratio, df, lower.tail = ratio < 1), 1))
}

is_far_from_poisson <- function(x) x$statistic < 0.5 | x$statistic > 2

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
