# The last stage of reference_fit(). Tables are cells x columns, with a column
# for each class, or one for the second of two.

reference_columns <- function(y) {
  if (nlevels(y) == 2L) 2L else seq_len(nlevels(y))
}

reference_errors <- function(x, y, scores) {
  p <- proportions(exp(scores), 1L)
  error <- reference_classes(y) - p
  cell <- interaction(lapply(x, reference_bin))
  by_cell <- function(v) {
    crossprod(reference_classes(cell), v[, reference_columns(y), drop = FALSE])
  }
  list(residual = by_cell(error), variance = by_cell(p * (1 - p) + error^2) / 2)
}

# The `values` (bins x functions) of one feature, and their `frequency`.
reference_basis <- function(x, weight, trend) {
  bins <- length(weight)
  if (is.factor(x)) {
    return(list(values = diag(bins), frequency = rep(1, bins)))
  }
  frequency <- seq_len(min(bins - 1, 8 + length(x) %/% 40))
  waves <- sqrt(2) * cos(pi * outer(1:bins - 0.5, frequency) / bins)
  line <- if (trend) reference_trend(x)[match(1:bins, reference_bin(x))]
  line <- line - sum(line * weight) / sum(weight)
  lost <- cbind(rep(1, bins), if (trend) line)
  waves <- lm.wfit(lost, waves, weight)$residuals
  list(
    values = cbind(waves, if (trend) line), frequency = c(frequency, 1[trend])
  )
}

# A correction of 0 to the term of the one or two features `x`.
reference_smoother <- function(x, sums) {
  weight <- array(rowSums(sums$variance), lengths(lapply(x, unique)))
  sides <- lapply(seq_along(x), function(j) {
    reference_basis(x[[j]], c(marginSums(weight, j)), length(x) == 1L)
  })
  product <- function(name) Reduce(`%x%`, rev(lapply(sides, `[[`, name)))
  basis <- product("values")
  zero <- 0 * sums$residual
  line <- length(x) == 1L && is.numeric(x[[1L]])
  # A factor also has a bin for other levels, and one for missing values.
  tries <- (nrow(zero) + 2 * !line) * ncol(zero)
  list(
    basis = basis, frequency = c(product("frequency")), line = line,
    rare = if (length(x) == 1L) 4 + 2 * log(tries) else Inf,
    coefficients = crossprod(basis, zero), constant = zero, jumps = zero,
    applied = zero, jump_evidence = 0
  )
}

# Adds the sums about the last solution, with outlying bins counting for less.
reference_pose <- function(s, sums) {
  solution <- s$constant + s$basis %*% s$coefficients + s$jumps
  residual <- sums$residual + sums$variance * (s$applied - solution)
  s$excess <- pmax(residual^2 / (sums$variance + 1e-9) - s$rare, 0)
  s$variance <- sums$variance / (1 + s$excess)
  residual <- residual / (1 + s$excess)
  shift <- (colSums(residual) / (colSums(s$variance) + 1))[col(residual)]
  s$constant <- s$constant + shift
  s$residual <- residual - s$variance * shift
  s
}

# The `prior` variances of greatest marginal likelihood, and their `evidence`.
reference_prior <- function(s) {
  information <- crossprod(s$basis^2, s$variance)
  score <- crossprod(s$basis, s$residual) + information * s$coefficients
  scales <- 0.1 / max(information) * 3^(0:20)
  tried <- expand.grid(scale = scales[scales < 10], power = c(1, 2, 4))
  priors <- Map(function(a, q) a / s$frequency^q, tried$scale, tried$power)
  priors <- c(list(0 * s$frequency), priors)
  evidence <- vapply(priors, function(v) {
    sum(score^2 * v / (1 + v * information) - log1p(v * information)) / 2
  }, 0)
  s$prior <- priors[[which.max(evidence)]]
  s$evidence <- max(evidence)
  s
}

# Each column's best jump, which fades on both sides, if that adds evidence.
reference_jumps <- function(s) {
  bins <- nrow(s$residual)
  tried <- expand.grid(at = 2:bins - 0.5, width = 2^(0:log2(bins / 4)))
  shapes <- mapply(function(at, width) {
    sign(1:bins - at) * exp((0.5 - abs(1:bins - at)) / width)
  }, tried$at, tried$width)
  score <- crossprod(shapes, s$residual)
  height <- score / (crossprod(shapes^2, s$variance) + 1)
  best <- cbind(apply(score * height, 2L, which.max), seq_len(ncol(score)))
  excess <- pmax((score * height)[best] - s$rare, 0)
  jumps <- shapes[, best[, 1L]] * rep(height[best] * (excess > 0), each = bins)
  gain <- sum(excess) / 2 + sum(s$variance * jumps * s$basis %*% s$coefficients)
  beside <- s
  beside$residual <- s$residual - s$variance * jumps
  beside <- reference_prior(beside)
  beside$jumps <- s$jumps + jumps
  beside$jump_evidence <- s$jump_evidence + gain
  if (gain + beside$evidence > s$evidence) beside else s
}

reference_weigh <- function(s, sums, threshold = 0) {
  s <- reference_prior(reference_pose(s, sums))
  if (s$line) s <- reference_jumps(s)
  s$evidence <- s$evidence + sum(s$excess) / 2 + s$jump_evidence
  s$prior <- s$prior * max(1 - threshold / (s$evidence + 1e-300), 0)
  s
}

# Takes a damped `step` toward the posterior mode.
reference_step <- function(s, sums) {
  s <- reference_pose(s, sums)
  before <- s$basis %*% s$coefficients
  for (k in seq_len(ncol(before))) {
    v <- s$variance[, k]
    s$coefficients[, k] <- solve(
      s$prior * crossprod(s$basis, v * s$basis) + diag(length(s$prior)),
      s$prior * crossprod(s$basis, s$residual[, k] + v * before[, k])
    )
  }
  smooth <- s$basis %*% s$coefficients
  outlying <- s$excess / (sums$variance + 1e-9) *
    (s$residual - s$variance * (smooth - before))
  step <- s$constant + smooth + s$jumps + outlying - s$applied
  s$step <- step * min(if (ncol(step) == 1L) 0.7 else 0.5, 4 / abs(step))
  s$applied <- s$applied + s$step
  s$gain <- sum(sums$variance * s$step^2)
  s
}

reference_threshold <- function(evidence) {
  tries <- log(length(evidence) + 1)
  max(tries - log(sum(evidence > tries) + 1), 1)
}

# A term rests until the next review once its steps gain little.
reference_rests <- function(s, rows) is.null(s) || s$gain < 2e-5 * rows

# The corrected `scores`. `terms` has a data frame of each term's features.
reference_backfitting <- function(terms, y, scores, rounds) {
  pair <- lengths(terms) == 2L
  evidence <- threshold <- rep(Inf, length(terms))
  moving <- vector("list", length(terms))
  used <- reference_columns(y)
  for (round in seq_len(rounds)) {
    review <- round %% 3L == 1L
    if (review) {
      still <- lengths(moving) == 0L
      due <- still & (!pair | round > 1L & evidence >= threshold / 4)
      evidence[due] <- vapply(terms[due], function(x) {
        sums <- reference_errors(x, y, scores)
        reference_weigh(reference_smoother(x, sums), sums)$evidence
      }, 0)
      threshold <- ave(evidence, pair, FUN = reference_threshold)
      turns <- order(pair, -evidence)
      turns <- turns[(!still | due & evidence > threshold)[turns]]
    } else {
      turns <- turns[!vapply(moving[turns], reference_rests, NA, length(y))]
    }
    for (j in turns) {
      s <- moving[[j]]
      sums <- reference_errors(terms[[j]], y, scores)
      if (is.null(s)) s <- reference_smoother(terms[[j]], sums)
      if (review) s <- reference_weigh(s, sums, threshold[j])
      evidence[j] <- s$evidence
      if (all(still[j], review, evidence[j] <= threshold[j])) next
      moving[[j]] <- s <- reference_step(s, sums)
      scores[, used] <- scores[, used] + s$step[reference_cell(terms[[j]]), ]
    }
  }
  scores
}
