# The measures that only two classes have, from rows in memory or from the bins
# of a lazy table.

# NULL unless the model has two classes. The score rises with the probability of
# the class `ranked`, and falls with that of its `rival`. A card has `points`: a
# function of the ranked class's log odds.
two_class_roles <- function(model, labels, scorer = NULL) {
  live <- which(model$class_weights > 0)
  if (length(live) != 2L) {
    return(NULL)
  }
  good <- match(model[["scorecard"]]$good, model$classes)
  if (length(good) == 0L) {
    rarer <- order(labels$totals[live], 2:1)
    return(list(ranked = live[[rarer[1L]]], rival = live[[rarer[2L]]]))
  }
  # Another prior moves the log odds, and leaves the points.
  shift <- unname(diff(scorer$offset - model_scorer(model)$offset))
  points <- function(odds) {
    round(odds_to_points(c(-1, 1)[good] * odds - shift, model))
  }
  list(ranked = good, rival = 3L - good, points = points)
}

# `rows` has each row's `weight`, its `side` (1 in the ranked class, 2 in its
# rival, else NA), and the ranked class's `prob` and log `odds`. Where a row
# stands for a bin, `odds` is its middle and `low` its lower end. `ranks` is
# rank_rows() of them, with the ranked class in place `k`.
two_class_measures <- function(rows, ranks, k, roles, classes) {
  limits <- (rows$low %||% rows$odds)[ranks$deciles[[k]]]
  if (anyNA(rows$side)) rows <- take_values(rows, !is.na(rows$side))
  fit <- calibration_fit(rows)
  # A card reports the class that is not good, as its table does.
  sides <- if (is.null(roles$points)) 1:2 else 2:1
  classes <- classes[c(roles$ranked, roles$rival)][sides]
  list(
    ks = ranks$by_class[[k, "ks"]], auc_se = ranks$by_class[[k, "auc_se"]],
    event = classes[1L], calibration_slope = fit[["slope"]],
    calibration_intercept = fit[["intercept"]] * c(1, -1)[sides[1L]],
    gains = gains_table(rows, limits, roles$points, sides, classes)
  )
}

# 2 x `count` matrices, by side and `group`: the rows' `weight`, and the
# weighted `total` of their `value`.
side_sums <- function(rows, group, count, value) {
  cell <- 2L * group - 2L + rows$side
  weight <- new_labels(cell, 2L * count, rows$weight)$totals
  if (!is.null(rows$weight)) value <- rows$weight * value
  total <- sum_by(value, cell, 2L * count)
  list(weight = matrix(weight, 2L), total = matrix(total, 2L))
}

# Bands between `limits` of the log odds. The first of the `sides` and `classes`
# is the event, whose likeliest band comes first.
gains_table <- function(rows, limits, points, sides, classes) {
  if (is.null(points)) {
    score <- rows$prob
    # Just under a probability, so that its last bits cannot move it out.
    limits <- stats::plogis(limits) * (1 - 1e-12)
  } else {
    score <- points(rows$low %||% rows$odds)
    limits <- points(limits)
  }
  limits <- c(-Inf, sort(limits))
  band <- findInterval(score, limits)
  sums <- side_sums(rows, band, length(limits), rows$prob)
  # Near 0 and 1, rows that rank apart can share a probability.
  held <- which(colSums(sums$weight) > 0)
  inner <- limits[held[-1L]]
  order <- order(held, decreasing = sides[1L] == 1L)
  weights <- lapply(sides, function(side) sums$weight[side, held[order]])
  size <- weights[[1L]] + weights[[2L]]
  prob <- colSums(sums$total)[held[order]] / size
  gains <- data.frame(
    lower = c(-Inf, inner)[order], upper = c(inner, Inf)[order],
    rows = as_whole(size), rate = weights[[1L]] / size,
    predicted = if (sides[1L] == 1L) prob else 1 - prob
  )
  so_far <- function(weight) cumsum(weight) / positive_or_na(sum(weight))
  gains[make.unique(paste0("cumulative_", c("rows", classes)))] <-
    lapply(c(list(size), weights), so_far)
  gains
}

positive_or_na <- function(total) unname(replace(total, total == 0, NA))

# Logistic regressions of the side on the log odds (Cox, 1958): the `slope`, and
# the `intercept` with the slope held at 1.
calibration_fit <- function(rows) {
  pools <- pool_log_odds(rows)
  odds <- pools$odds
  own <- pools$own
  fit <- c(slope = NA_real_, intercept = NA_real_)
  if (all(own) || !any(own)) {
    return(fit)
  }
  weight <- pools$weight / mean(pools$weight)
  # glm() with an offset diverges where a model is far too sure.
  excess <- function(shift) sum(weight * (stats::plogis(odds + shift) - own))
  even <- stats::qlogis(stats::weighted.mean(own, weight))
  ends <- even - rev(range(odds)) + c(-1, 1)
  fit[["intercept"]] <- stats::uniroot(excess, ends, tol = 1e-12)$root
  # Unless the classes overlap, the slope has no finite estimate.
  if (min(odds[own]) < max(odds[!own]) && min(odds[!own]) < max(odds[own])) {
    line <- suppressWarnings(stats::glm.fit(
      cbind(1, odds), own, weight,
      start = c(0, 0), family = stats::quasibinomial(),
      control = list(epsilon = 1e-12, maxit = 200L)
    ))
    if (line$converged) fit[["slope"]] <- line$coefficients[[2L]]
  }
  fit
}

# Rows of one side with nearly equal log odds, as one row at their mean. That
# leaves some thousands to fit, and moves the estimates by about 1e-7.
pool_log_odds <- function(rows) {
  odds <- rows$odds
  # Those beyond this are infinite, or stand for that in an engine.
  certain <- which(abs(odds) > 1e12)
  if (length(certain)) odds[certain] <- -sign(odds[certain]) * log(loss_floor)
  ends <- asinh(c(min(odds), max(odds)))
  width <- max(min(diff(ends) / 4096, 1 / 1024), 1e-12)
  pool <- as.integer((asinh(odds) - ends[1L]) / width) + 1L
  sums <- side_sums(rows, pool, max(pool), odds)
  held <- which(sums$weight > 0)
  list(
    odds = (sums$total / sums$weight)[held], own = held %% 2L == 1L,
    weight = sums$weight[held]
  )
}
