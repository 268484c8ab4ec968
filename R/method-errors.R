# The standard error of what a value adds to the log odds of each class against
# the others. Matrices here are values x classes, or cells x classes.

# `terms` are those of the `grid`'s values.
value_errors <- function(group, grid, terms, model) {
  class_weights <- model$class_weights
  live <- which(class_weights > 0)
  variance <- array(NA_real_, dim(terms))
  if (length(live) < 2L || nrow(terms) == 0L) {
    return(variance)
  }
  if (!is.null(group[["cells"]])) {
    variance[, live] <- fitted_variance(group, grid, class_weights)
  } else if (group_is(group, "variance") && !is_calibrated(model)) {
    own <- group_likelihood(group)$variance(group, grid$feature, grid$values)
    # A missing value adds exactly 0.
    own[is.na(grid$values), ] <- 0
    variance[, live] <- odds_variance(
      own[, live, drop = FALSE], terms[, live, drop = FALSE],
      class_weights[live]
    )
  }
  sqrt(variance)
}

# For each class, what(odds, sum_others, top). The classes' `odds` are relative
# to exp(top), and sum_others() adds up those of all the other classes.
over_others <- function(terms, weights, what) {
  scores <- terms + each_class(log(weights), nrow(terms))
  best <- cbind(seq_len(nrow(terms)), max.col(scores, "first"))
  top <- scores[best]
  odds <- exp(scores - top)
  result <- what(odds, function(x) rowSums(x) - x, top)
  # The best class's odds would round the others' away.
  scores[best] <- -Inf
  top <- row_max(scores)
  odds <- exp(scores - top)
  replace(result, best, what(odds, rowSums, top))
}

# The classes of a plain model are estimated from different rows, so the delta
# method adds up the `variance` of their terms.
odds_variance <- function(variance, terms, weights) {
  variance + over_others(terms, weights, function(odds, sum_others, top) {
    pmax(sum_others(odds^2 * variance), 0) / sum_others(odds)^2
  })
}

# What the terms add to the log odds of each class against the others.
added_odds <- function(terms, weights) {
  others <- over_others(terms, weights, function(odds, sum_others, top) {
    top + log(sum_others(odds))
  })
  terms - others + each_class(log(sum(weights) - weights), nrow(terms))
}

# A fitted term's variance is that of its posterior under a Gaussian prior like
# the fit's: cosines of falling variance along a number, and independent levels.

# The fit shrinks an effect that the rows do not show, which is no proof that it
# is 0. So the prior always allows log odds of about this size.
least_prior_sd <- 0.5
# The variance of a cosine falls as one of these powers of its frequency.
prior_powers <- c(1, 2, 4)
# The scales that are tried rise by this factor.
scale_step <- 3
# So many cosines are solved for together, and the rest taken to be independent.
joint_waves <- 24L

fitted_variance <- function(group, grid, class_weights) {
  cells <- group$cells
  live <- which(class_weights > 0)
  # With two classes, the log odds of one are those of the other.
  distinct <- if (length(live) == 2L) 2L else seq_along(live)
  before <- cumsum(cells$size) - cells$size
  lines <- split(seq_along(grid$feature), grid$feature)
  variance <- lapply(lines, function(own) {
    j <- grid$feature[own[1L]]
    place <- before[j] + seq_len(cells$size[j])
    at <- as_term_values(cells$at[place], group)
    terms <- term_values(group, length(class_weights), j, at)
    odds <- added_odds(terms[, live, drop = FALSE], class_weights[live])
    rows <- colSums(cells$counts[, place, drop = FALSE])
    on_line <- !cells$apart[place] & is.double(at)
    axes <- if (has_pairs(group)) lapply(pair_axes(group, j), axis_waves)
    waves <- if (any(on_line)) new_waves(sum(on_line))
    found <- vapply(distinct, function(k) {
      information <- cells$information[live[k], place]
      by_cell <- if (has_pairs(group)) {
        pair_variance(odds[, k], information, axes)
      } else {
        single_variance(odds[, k], information, rows, on_line, waves) +
          shared_variance(odds[, k], information, cells[["inflation"]][j])
      }
      at_values(by_cell, at, on_line, grid$values[own])
    }, numeric(length(own)))
    matrix(found, length(own), length(live))
  })
  do.call(rbind, unname(variance))
}

at_values <- function(by_cell, at, on_line, values) {
  found <- by_cell[match(values, at)]
  between <- is.na(found)
  found[between] <- if (sum(on_line) > 1L) {
    stats::approx(
      at[on_line], by_cell[on_line], values[between],
      rule = 2L, ties = "ordered"
    )$y
  } else {
    by_cell[on_line][1L]
  }
  found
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
  new_waves(ordered, axis_sizes(list(axis)) - ordered)
}

# The variances of greatest marginal likelihood. The coefficients are shrunk, so
# their squared scores are taken with the noise of raw ones added.
prior_variances <- function(coefficient, information, frequency = 1) {
  squared <- 1 + information * coefficient^2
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

# The part of a coefficient that its prior takes for noise is an error too.
squared_noise <- function(coefficient, information, prior) {
  (coefficient / (1 + information * prior))^2
}

# By cell, for a term that averages 0 over the `rows`. The cells `on_line` count
# as one level, beside which each of the others has its own.
single_variance <- function(odds, information, rows, on_line, waves) {
  share <- rows / (sum(rows) + 1e-300)
  free <- !on_line
  odds <- odds - sum(share * odds)
  prior <- if (any(free)) prior_variances(odds[free], information[free])
  # A level that is far out is not shrunk as the others are.
  prior <- c(pmax(prior, odds[free]^2), if (any(on_line)) max(odds^2, 1))
  pooled <- function(x) c(x[free], if (any(on_line)) sum(x[on_line]))
  variance <- level_variance(pooled(information), prior, pooled(share))
  variance <- variance[replace(cumsum(free), on_line, length(variance))]
  if (sum(on_line) > 1L) {
    variance[on_line] <- variance[on_line] +
      curve_variance(odds[on_line], information[on_line], rows[on_line], waves)
  }
  variance
}

# Of independent effects about an unknown mean, less their average by `share`.
level_variance <- function(information, prior, share) {
  own <- 1 / (information + 1 / prior)
  shrunk <- own / prior
  own * (1 - 2 * share) + sum(share^2 * own) +
    (shrunk - sum(share * shrunk))^2 / (sum(information * shrunk) + 1e-9)
}

curve_variance <- function(odds, information, rows, waves) {
  about <- function(weight) {
    mean <- crossprod(weight / (sum(weight) + 1e-300), waves$basis)
    waves$basis - each_class(c(mean), length(weight))
  }
  # The intercept takes up what is constant where the information lies.
  fitted <- about(information)
  precision <- c(crossprod(information, fitted^2))
  coefficient <- c(crossprod(odds, waves$basis)) / waves$norm
  prior <- prior_variances(coefficient, precision, waves$frequency)
  joint <- seq_len(min(joint_waves, length(prior)))
  root <- chol(
    crossprod(fitted[, joint, drop = FALSE] * sqrt(information)) +
      diag(1 / prior[joint], length(joint))
  )
  centred <- about(rows)
  solved <- backsolve(root, t(centred[, joint, drop = FALSE]), transpose = TRUE)
  rest <- replace(1 / (precision + 1 / prior), joint, 0) +
    squared_noise(coefficient, precision, prior)
  colSums(solved^2) + c(centred^2 %*% rest)
}

# Features that go together can trade their effects, as far as a prior allows.
# `inflation` is the variance inflation factor.
shared_variance <- function(odds, information, inflation) {
  total <- sum(information) + 1e-300
  odds <- odds - sum(information * odds) / total
  excess <- max(inflation - 1, 0)
  size <- sum(information * odds^2) / total
  most <- max(size, least_prior_sd^2)
  odds^2 / (size + 1e-300) * excess / (total + excess / most)
}

# The products of the two axes' functions are taken to be independent.
pair_variance <- function(odds, information, axes) {
  first <- axes[[1L]]
  second <- axes[[2L]]
  project <- function(cells, power) {
    crossprod(first$basis^power, matrix(cells, nrow(first$basis))) %*%
      second$basis^power
  }
  precision <- project(information, 2)
  coefficient <- project(odds, 1) / outer(first$norm, second$norm)
  frequency <- c(outer(first$frequency, second$frequency))
  prior <- prior_variances(c(coefficient), c(precision), frequency)
  variance <- 1 / (precision + 1 / prior) +
    squared_noise(coefficient, precision, prior)
  c(first$basis^2 %*% tcrossprod(variance, second$basis^2))
}
