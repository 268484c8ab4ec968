# Forward selection of features, by least squares on the classes' indicators, as
# in stepwise discriminant analysis. The *candidates* are a line in the normal
# scores of each number, a step function of each feature's bins, and a table for
# each given pair. They are fitted anew, since a model's own terms flatter what
# fits only its rows, and share one effect among correlated features.

# The selection reads about so many values, from this range of rows.
selection_values <- 2e6
selection_rows <- c(2000, 20000)

# More classes are merged, since each one costs a pass over the values.
most_contrasts <- 32L

# A ridge penalty of one row, so that copies of a line divide by no 0.
selection_ridge <- 1

# The names of `top` features. `sources` are those of the training set's groups,
# `rows` is from observation_rows(), and `pairs` has the `first` and `second`
# features of those that may enter together.
forward_selection <- function(sources, rows, top, special, pairs) {
  features <- joined(sources, "features")
  most <- selection_values / length(features)
  picked <- balanced_rows(rows, stats::median(c(most, selection_rows)))
  weights <- rows$weights[picked]
  sources <- lapply(sources, source_rows, picked)
  design <- selection_design(sources, special, pairs)
  target <- sqrt(weights) * class_contrasts(rows$class[picked], weights)
  lines <- line_fitter(design$lines, weights)
  steps <- step_fitter(design$bins, weights)
  singles <- c(design$numbers, seq_along(features))
  first <- c(singles, match(pairs$first, features))
  second <- c(singles, match(pairs$second, features))
  freedom <- c(rep(1, length(design$numbers)), steps$freedom)
  chosen <- logical(length(features))
  open <- rep(TRUE, length(first))
  while (sum(chosen) < top) {
    residual <- lines$residual(target)
    explained <- c(lines$explained(residual), steps$explained(residual))
    # Minus the log p-value. A column of IDs explains all, as chance would.
    scale <- ncol(residual) * sum(weights) / (sum(residual^2) + 1e-300)
    gain <- -stats::pchisq(
      scale * explained, ncol(residual) * freedom,
      lower.tail = FALSE, log.p = TRUE
    )
    gain[freedom == 0 | is.na(gain)] <- 0
    added <- (!chosen[first]) + (!chosen[second] & second != first)
    fits <- which(open & added <= top - sum(chosen))
    best <- fits[which.max((gain / pmax(added, 1))[fits])]
    open[best] <- FALSE
    chosen[c(first[best], second[best])] <- TRUE
    if (best <= length(design$numbers)) {
      lines$add(best)
    } else {
      fitted <- steps$fitted(residual, best - length(design$numbers))
      # James and Stein's shrinkage.
      chance <- ncol(residual) * freedom[best] / scale
      share <- max(1 - chance / explained[best], 0, na.rm = TRUE)
      target <- target - share * fitted
    }
  }
  features[chosen]
}

# Up to `most` rows that count, of which a rare class keeps all that it has.
balanced_rows <- function(rows, most) {
  class <- replace(rows$class, !rows$weights > 0, NA)
  by_class <- split(seq_along(class), class)
  if (sum(lengths(by_class)) > most) {
    by_class <- lapply(by_class, take_evenly, max(most %/% rows$classes, 2))
  }
  sort(unlist(by_class, use.names = FALSE))
}

# Uncorrelated scores of the classes, by row, with mean 0 and variance 1.
class_contrasts <- function(class, weights) {
  class <- (class - 1L) %% most_contrasts
  class <- match(class, unique(class))
  root <- sqrt(proportions(sum_by(weights, class)))
  (qr.Q(qr(root), complete = TRUE) / root)[class, -1L, drop = FALSE]
}

# `lines` has a column for each feature that is among the `numbers`, and `bins`
# one for each feature and then each pair. Missing and special values have bins
# of their own, and lie in the middle of a line.
selection_design <- function(sources, special, pairs) {
  features <- joined(sources, "features")
  values <- do.call(c, unname(lapply(sources, function(source) {
    lapply(seq_along(source$features), source_values, source = source)
  })))
  rows <- sources[[1L]]$rows
  numbers <- which(vapply(values, is.double, NA))
  ranks <- Map(function(x, codes) {
    x[x %in% codes] <- NA
    (rank(x, na.last = "keep") - 0.5) / sum(!is.na(x))
  }, values[numbers], as.list(special)[features[numbers]])
  bins <- function(j, count) {
    key <- values[[j]]
    if (is.double(key)) {
      code <- match(key, special[[features[j]]], 0L)
      key <- ceiling(ranks[[match(j, numbers)]] * count)
      key[code > 0L] <- -code[code > 0L]
    }
    match(key, unique(key))
  }
  count <- histogram_size(rows, 2L)
  coarse <- 2 * ceiling(sqrt(count) / 2)
  crossed <- Map(function(a, b) {
    sides <- lapply(match(c(a, b), features), bins, coarse)
    key <- sides[[1L]] + as.double(rows) * sides[[2L]]
    match(key, unique(key))
  }, pairs$first, pairs$second)
  lines <- matrix(stats::qnorm(as.double(unlist(ranks, FALSE, FALSE))), rows)
  list(
    numbers = numbers, lines = replace(lines, is.na(lines), 0),
    bins = c(lapply(seq_along(values), bins, count), unname(crossed))
  )
}

# Ridge regression on the columns of `x` that have been added, by Gram-Schmidt.
# Here and below, a target's rows are scaled by the roots of their weights.
line_fitter <- function(x, weights) {
  means <- drop(weights %*% x) / sum(weights)
  x <- sqrt(weights) * (x - rep(means, each = nrow(x)))
  left <- colSums(x^2) + selection_ridge
  basis <- x[, 0L, drop = FALSE]
  residual <- function(target) target - basis %*% crossprod(basis, target)
  list(
    residual = residual,
    explained = function(target) rowSums(crossprod(x, target)^2) / left,
    add = function(j) {
      direction <- residual(x[, j]) / sqrt(left[j])
      basis <<- cbind(basis, direction)
      left <<- pmax(left - drop(crossprod(x, direction))^2, selection_ridge)
    }
  )
}

# Means by bin. `bins` is a list of the rows' bins, numbered from 1 with no gap.
step_fitter <- function(bins, weights) {
  size <- vapply(bins, max, 0L)
  owner <- rep(seq_along(size), size)
  cells <- unlist(bins) + rep(cumsum(size) - size, each = length(weights))
  sums <- function(values) sum_by(rep(values, length(bins)), cells)
  totals <- sums(weights)
  root <- sqrt(weights)
  list(
    freedom = size - 1,
    explained = function(target) {
      squares <- numeric(length(totals))
      for (k in seq_len(ncol(target))) {
        squares <- squares + sums(root * target[, k])^2
      }
      sum_by(squares / totals, owner)
    },
    fitted = function(target, j) {
      means <- rowsum(root * target, bins[[j]]) / totals[owner == j]
      root * means[bins[[j]], , drop = FALSE]
    }
  )
}
