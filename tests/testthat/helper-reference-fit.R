# The method of ?calibrated_naive_bayes in plain R, with nothing of the package.
# It is for complete, independent rows, whose numbers have so few values that
# each is a bin, in a pair too. Scores are rows x classes.

reference_bin <- function(x) as.integer(factor(x))
reference_classes <- function(y) 1 * outer(y, levels(y), `==`)
reference_ranks <- function(x) (rank(x) - 0.5) / length(x)
reference_standard <- function(x) (x - mean(x)) / sqrt(mean((x - mean(x))^2))
reference_trend <- function(x) {
  reference_standard(pmin(pmax(reference_standard(x), -3), 3))
}

# Base learners. Each has its `whole` scores, from all the rows, and `held_out`.

# In bandwidths, by Silverman's rule for the spread within the classes.
reference_position <- function(x, y) {
  x / (0.9 * sqrt(mean((x - ave(x, y))^2)) * (length(y) / nlevels(y))^-0.2)
}

# Bins x bins, of a number at this `position` in each row, or of a factor.
reference_kernel <- function(x, position) {
  if (is.factor(x)) {
    return(diag(nlevels(x)))
  }
  exp(-as.matrix(dist(sort(unique(position))))^2 / 2)
}

reference_ratio <- function(observed, expected, y, added, more = 0) {
  share <- rep(nlevels(y) * proportions(table(y)), each = nrow(expected))
  added <- added * pmin(share + expected, 1) + more
  log((observed + added) / (expected + added))
}

# Of one feature. `count(own)` is the observed count of each class at each row,
# without the row if `own` marks its class. The scores lose their regression on
# the columns of `lost`.
reference_counted <- function(y, count, added, lost, gone = 1) {
  own <- reference_classes(y)
  totals <- rep(colSums(own), each = length(y))
  near <- rowSums(count(0 * own))
  whole <- reference_ratio(count(0 * own), near %o% colMeans(own), y, added)
  expected <- (near - gone) * (totals - own) / (length(y) - 1)
  held_out <- reference_ratio(count(own), expected, y, added)
  removed <- lm.fit(lost, whole)$fitted.values
  list(whole = whole - removed, held_out = held_out - removed)
}

reference_histogram <- function(x, y) {
  bin <- reference_bin(x)
  lost <- matrix(1, length(y))
  if (is.numeric(x)) {
    rows <- tabulate(bin)
    between <- (rows[-1L] + rows[-length(rows)]) / 2 / sqrt(length(y))
    gaps <- pmin(diff(sort(unique(reference_position(x, y)))), between)
    lost <- cbind(lost, reference_trend(x))
  }
  counts <- reference_kernel(x, cumsum(c(0, gaps))) %*% table(bin, y)
  reference_counted(y, function(own) counts[bin, ] - own, 0.5, lost)
}

reference_gaussian <- function(x, y) {
  x <- reference_position(x, y)
  count <- function(own) {
    sum_of <- function(v) rep(rowsum(v, y), each = length(y)) - own * v
    rows <- sum_of(x^0)
    centre <- sum_of(x) / rows
    variance <- (sum_of(x^2) + mean((x - mean(x))^2)) / rows - centre^2
    rows * sqrt(2 * pi) * dnorm(x, centre, sqrt(variance))
  }
  reference_counted(y, count, 0.05, matrix(1, length(y)), gone = 0)
}

# The cell of each row in the table of the one or two features `x`.
reference_cell <- function(x) as.integer(interaction(lapply(x, reference_bin)))

reference_pair <- function(x, y) {
  bins <- lapply(x, reference_bin)
  bandwidth <- 0.24 * (length(y) / nlevels(y))^-0.2
  near <- lapply(x, function(v) {
    reference_kernel(v, reference_ranks(v) / bandwidth)
  })
  grid <- expand.grid(lapply(bins, function(bin) seq_len(max(bin))))
  both <- (near[[2L]] %x% near[[1L]]) %*% table(interaction(bins), y)
  each <- Map(function(k, bin, at) {
    (k %*% table(bin, y))[at, ]
  }, near, bins, grid)
  ratio <- function(cell, own) {
    totals <- rep(table(y), each = length(cell)) - own
    expected <- (each[[1L]][cell, ] - own) * (each[[2L]][cell, ] - own) / totals
    more <- 10 * expected / totals
    reference_ratio(both[cell, ] - own, expected, y, 0.5, more)
  }
  whole <- ratio(seq_len(nrow(grid)), 0)
  sides <- model.matrix(~ factor(grid[[1L]]) + factor(grid[[2L]]))
  cell <- reference_cell(x)
  removed <- lm.wfit(sides, whole, rowSums(both))$fitted.values[cell, ]
  list(
    whole = whole[cell, ] - removed,
    held_out = ratio(cell, reference_classes(y)) - removed
  )
}

# For factors of three levels or more.
reference_linear <- function(x, y, fold) {
  columns <- lapply(x, function(v) {
    if (is.factor(v)) {
      return(2 * reference_classes(v))
    }
    normal <- reference_standard(qnorm(reference_ranks(v)))
    trend <- reference_trend(v)
    cbind(trend, if (cor(normal, trend) < 0.96) normal)
  })
  level <- rep(vapply(x, is.factor, NA), vapply(columns, ncol, 0L))
  scores <- function(used) {
    n <- sum(used)
    z <- do.call(cbind, columns)
    z <- sweep(z, 2L, colMeans(z[used, ]))
    means <- rowsum(z[used, ], y[used]) / c(table(y[used]))
    within <- crossprod(z[used, ] - means[y[used], ]) / n
    share <- ncol(z) / (ncol(z) + 2 * n)
    ridge <- share * diag(within) + 0.001 + level * min(300 / n, 0.5)
    chi_squared <- colSums(means[y[used], ]^2) / colMeans(z[used, ]^2)
    kept <- chi_squared >= share^3 * (nlevels(y) - 1 + log(ncol(z)))
    covariance <- ((1 - share) * within + diag(ridge))[kept, kept]
    z[, kept] %*% solve(covariance, (t(means) - colMeans(means))[kept, ])
  }
  whole <- held_out <- scores(fold > 0L)
  for (f in 1:5) held_out[fold == f, ] <- scores(fold != f)[fold == f, ]
  list(whole = whole, held_out = held_out)
}

# Stacking. The names of the `learners` are their kinds.

reference_sum <- function(scores, weights, intercept) {
  rows <- nrow(scores[[1L]])
  total <- matrix(intercept, rows, length(intercept), byrow = TRUE)
  for (l in seq_along(scores)) {
    total <- total + scores[[l]] * rep(weights[l, ], each = rows)
  }
  total
}

# `tie` is learners x classes: the place of each weight among the `centre`s.
reference_weights <- function(scores, y, tie, centre, penalty) {
  own <- reference_classes(y)
  free <- seq_along(centre)
  centre <- c(centre, numeric(ncol(own)))
  penalty <- c(rep_len(penalty, length(free)), rep(0.02, ncol(own)))
  weights <- function(p) matrix(p[tie], length(scores), ncol(own))
  prob <- function(p) {
    total <- reference_sum(scores, weights(p), p[-free] + log(colSums(own)))
    proportions(exp(total), 1L)
  }
  loss <- function(p) sum(penalty * (p - centre)^2) - sum(own * log(prob(p)))
  gradient <- function(p) {
    error <- prob(p) - own
    slopes <- c(t(sapply(scores, function(s) colSums(s * error))))
    c(rowsum(slopes, rep_len(tie, length(slopes))), colSums(error)) +
      2 * penalty * (p - centre)
  }
  best <- optim(
    centre, loss, gradient,
    method = "L-BFGS-B", lower = replace(centre - Inf, free, 0)
  )
  list(
    weights = weights(best$par), intercept = best$par[-free], loss = best$value
  )
}

reference_stacking <- function(learners, y, features) {
  scores <- lapply(learners, `[[`, "held_out")
  kind <- reference_bin(names(learners))
  tied <- reference_weights(scores, y, kind, numeric(max(kind)), 0.5)
  penalty <- 5 + 20 * length(kind) / length(y)
  alone <- tabulate(kind)[kind] == 1L
  fit <- reference_weights(
    scores, y, seq_along(kind), pmin(tied$weights[, 1L], 1) * !alone,
    ifelse(alone, 0.5, penalty)
  )
  if (nlevels(y) > 2L) {
    each <- c(fit$weights)
    fit <- reference_weights(scores, y, seq_along(each), each, penalty)
  }
  gain <- max(-sum(log(proportions(table(y))[y])) - tied$loss, 0)
  kept <- gain^2 / (gain^2 + log(features + 1)^2)
  list(weights = kept * fit$weights, intercept = kept * fit$intercept)
}

# The probabilities of the training rows. `pair` names two features.
reference_fit <- function(x, y, fold, pair = NULL, linear = TRUE,
                          rounds = 12L) {
  of_kind <- function(kind, x, learner) {
    setNames(lapply(x, learner, y), rep(kind, length(x)))
  }
  learners <- c(
    of_kind("categorical", Filter(is.factor, x), reference_histogram),
    of_kind("kernel", Filter(is.numeric, x), reference_histogram),
    of_kind("gaussian", Filter(is.numeric, x), reference_gaussian),
    if (linear) list(linear = reference_linear(x, y, fold)),
    if (!is.null(pair)) list(pair = reference_pair(x[pair], y))
  )
  stacked <- reference_stacking(learners, y, ncol(x))
  scores <- reference_sum(
    lapply(learners, `[[`, "whole"), stacked$weights,
    stacked$intercept + log(tabulate(y))
  )
  terms <- lapply(names(x), function(name) x[name])
  if (!is.null(pair)) terms <- c(terms, list(x[pair]))
  proportions(exp(reference_backfitting(terms, y, scores, rounds)), 1L)
}
