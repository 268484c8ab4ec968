# The squared error of a fitted term. The fit shrinks what the rows do not show,
# which is no proof that it is 0. So a term is judged under a wider Gaussian
# prior: cosines of falling variance along a number, and independent levels. Its
# error is that posterior's variance, plus the square of the way to its mean.
#
# `own` is one class's side of a term, by cell: the `odds` that it adds against
# the other classes, its `residual` and `information`, and the `rows`.

# The prior always allows log odds of about this size.
least_prior_sd <- 0.5
# The variance of a cosine falls as one of these powers of its frequency.
prior_powers <- c(1, 2, 4)
# The scales that are tried rise by this factor.
scale_step <- 3
# So many cosines are solved for together, and the rest taken to be independent.
joint_waves <- 24L

# `term` also has its `residual` and `information`, if its model kept them.
with_former_variance <- function(term, class_weights) {
  live <- which(class_weights > 0)
  if (is.null(term$information) || length(live) < 2L) {
    return(term)
  }
  odds <- added_odds(t(term$table[live, ]), class_weights[live])
  rows <- colSums(term$counts)
  axis <- term$axes[[1L]]
  on_line <- seq_along(rows) <= regular_size(axis) & !has_levels(axis)
  waves <- if (is_pair_term(term)) {
    lapply(term$axes, axis_waves)
  } else if (any(on_line)) {
    new_waves(sum(on_line))
  }
  term$variance <- array(NA_real_, dim(term$table))
  # With two classes, the log odds of one are those of the other.
  for (k in if (length(live) == 2L) 2L else seq_along(live)) {
    own <- list(
      odds = odds[, k], information = term$information[live[k], ],
      residual = term$residual[live[k], ] %||% (0 * rows), rows = rows
    )
    term$variance[live[k], ] <- if (is_pair_term(term)) {
      pair_variance(own, waves)
    } else {
      single_variance(own, on_line, waves) + pmax(
        shared_variance(own, term$inflation),
        sum(term$slope_error[live[k]]) * squared_scores(axis, rows * on_line)
      )
    }
  }
  if (length(live) == 2L) term$variance[live[1L], ] <- term$variance[live[2L], ]
  term
}

# The square of each bin's standard score along a number.
squared_scores <- function(axis, weight) {
  at <- replace(bin_values(axis) / 2, weight == 0, 0)
  weight <- weight / (sum(weight) + 1e-300)
  at <- (at - sum(weight * at)) * (weight > 0)
  at <- at / (max(abs(at)) + 1e-300)
  at^2 / (sum(weight * at^2) + 1e-300)
}

# The `basis` functions over `ordered` cells and then `free` ones, which have a
# function each, and their `frequency`.
new_waves <- function(ordered, free = 0L) {
  frequency <- seq_len(max(ordered - 1L, 0L))
  basis <- matrix(0, ordered + free, length(frequency) + free)
  basis[seq_len(ordered), frequency] <-
    sqrt(2) * cos(outer(pi * (seq_len(ordered) - 0.5) / ordered, frequency))
  basis[cbind(ordered + seq_len(free), length(frequency) + seq_len(free))] <- 1
  list(
    basis = basis, frequency = c(frequency, rep(1, free)),
    norm = c(rep(ordered, length(frequency)), rep(1, free))
  )
}

axis_waves <- function(axis) {
  ordered <- if (length(axis$breaks) > 0L) length(axis$breaks) + 1L else 0L
  new_waves(ordered, axis_size(axis) - ordered)
}

# The variances of greatest marginal likelihood, for coefficients with this
# `gradient` of the log likelihood.
prior_variances <- function(coefficient, gradient, information, frequency = 1) {
  squared <- (information * coefficient + gradient)^2 / (information + 1e-9)
  least <- least_prior_sd^2
  most <- ceiling(log(max(coefficient^2 / least, 1), scale_step)) + 2
  tried <- lapply(prior_powers, function(power) {
    shape <- rep_len(frequency^-power, length(squared))
    scales <- least * scale_step^seq(-6, most)
    ratio <- 1 + outer(information * shape, scales)
    fit <- colSums(-squared / ratio - log(ratio))
    list(fit = max(fit), prior = scales[which.max(fit)] * shape)
  })
  prior <- tried[[which.max(joined(tried, "fit"))]]$prior
  pmax(prior, least * frequency^-max(prior_powers))
}

# The error of a coefficient that is independent of the others.
lone_error <- function(coefficient, gradient, information, prior) {
  variance <- 1 / (information + 1 / prior)
  variance + (variance * (gradient - coefficient / prior))^2
}

# By cell, for a term that averages 0 over the rows. The cells `on_line` count
# as one level, beside which each of the others has its own.
single_variance <- function(own, on_line, waves) {
  share <- own$rows / (sum(own$rows) + 1e-300)
  free <- !on_line
  odds <- own$odds - sum(share * own$odds)
  prior <- if (any(free)) {
    prior_variances(odds[free], own$residual[free], own$information[free])
  }
  # A level that is far out is not shrunk as the others are.
  prior <- c(pmax(prior, odds[free]^2), if (any(on_line)) max(odds^2, 1))
  pooled <- function(x) c(x[free], if (any(on_line)) sum(x[on_line]))
  variance <- level_variance(
    pooled(own$information), pooled(own$residual), prior, pooled(share)
  )
  variance <- variance[replace(cumsum(free), on_line, length(variance))]
  if (sum(on_line) > 1L) {
    variance[on_line] <- variance[on_line] +
      curve_variance(take_values(own, on_line), waves)
  }
  variance
}

# Of independent effects about an unknown mean, less their average by `share`.
level_variance <- function(information, residual, prior, share) {
  own <- 1 / (information + 1 / prior)
  shrunk <- own / prior
  mean_precision <- sum(information * shrunk) + 1e-9
  step <- own * residual + shrunk * sum(residual * shrunk) / mean_precision
  centred <- function(x) x - sum(share * x)
  own * (1 - 2 * share) + sum(share^2 * own) +
    centred(shrunk)^2 / mean_precision + centred(step)^2
}

curve_variance <- function(own, waves) {
  about <- function(weight) {
    mean <- crossprod(weight / (sum(weight) + 1e-300), waves$basis)
    waves$basis - each_class(c(mean), length(weight))
  }
  # The intercept takes up what is constant where the information lies.
  fitted <- about(own$information)
  precision <- c(crossprod(own$information, fitted^2))
  gradient <- c(crossprod(own$residual, fitted))
  coefficient <- c(crossprod(own$odds, waves$basis)) / waves$norm
  prior <- prior_variances(coefficient, gradient, precision, waves$frequency)
  joint <- seq_len(min(joint_waves, length(prior)))
  root <- chol(
    crossprod(fitted[, joint, drop = FALSE] * sqrt(own$information)) +
      diag(1 / prior[joint], length(joint))
  )
  centred <- about(own$rows)
  solve_half <- function(x) backsolve(root, x, transpose = TRUE)
  solved <- solve_half(t(centred[, joint, drop = FALSE]))
  step <- crossprod(solved, solve_half((gradient - coefficient / prior)[joint]))
  rest <- lone_error(coefficient, gradient, precision, prior)
  colSums(solved^2) + c(step)^2 + c(centred^2 %*% replace(rest, joint, 0))
}

# Features that go together can trade their effects, as far as a prior allows.
# `inflation` is the variance inflation factor.
shared_variance <- function(own, inflation) {
  total <- sum(own$information) + 1e-300
  odds <- own$odds - sum(own$information * own$odds) / total
  excess <- max(inflation - 1, 0)
  size <- sum(own$information * odds^2) / total
  most <- max(size, least_prior_sd^2)
  odds^2 / (size + 1e-300) * excess / (total + excess / most)
}

# The products of the two axes' functions are taken to be independent.
pair_variance <- function(own, axes) {
  first <- axes[[1L]]
  second <- axes[[2L]]
  project <- function(cells, power = 1) {
    across <- crossprod(first$basis^power, matrix(cells, nrow(first$basis)))
    c(across %*% second$basis^power)
  }
  precision <- project(own$information, 2)
  gradient <- project(own$residual)
  coefficient <- project(own$odds) / c(outer(first$norm, second$norm))
  frequency <- c(outer(first$frequency, second$frequency))
  prior <- prior_variances(coefficient, gradient, precision, frequency)
  error <- lone_error(coefficient, gradient, precision, prior)
  error <- matrix(error, ncol(first$basis), ncol(second$basis))
  c(first$basis^2 %*% tcrossprod(error, second$basis^2))
}
