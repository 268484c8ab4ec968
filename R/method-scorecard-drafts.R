# A scorecard's terms while they are fitted.
#
# The work is in the log odds of the second class. A *draft* is a term on finer
# axes than it will have: see model-scorecard.R. It has the `cell` of each row
# of the sample, its `directions`, and by cell a `value`, the model's own value
# as `prior`, and how many rows that is worth as `trust`. A *fit* has the
# `drafts`, a `baseline`, and the `odds` that they give each row.

# A step may start at about this many quantiles for each of `bins`.
limits_per_bin <- 5L

# The model's own value counts as so many rows: in each cell, so that a rare
# level keeps it, and along a curve, where it only settles ties.
cell_trust <- 5
curve_trust <- 0.05

# Past these log odds a value decides the class, whatever its size.
sure_odds <- 15

feature_drafts <- function(model, sample, bins) {
  levels <- feature_levels(model)
  drafts <- list()
  for (group in model$groups) {
    for (j in setdiff(seq_along(group$features), group$unobserved)) {
      name <- group$features[j]
      if (!name %in% names(levels)) next
      draft <- if (is.null(levels[[name]])) {
        number_draft(name, model, sample, bins)
      } else {
        all <- group$terms$axes[[name]]$levels %||% group$stats$levels[[j]]
        own <- match(levels[[name]], all)
        list(
          axes = list(list(levels = levels[[name]])),
          at = c(own, NA, unseen_level)
        )
      }
      names(draft$axes) <- name
      terms <- term_values(group, length(model$classes), j, draft$at)
      prior <- drop(terms[, model$live, drop = FALSE] %*% c(-1, 1))
      drafts[[name]] <- start_draft(draft, prior, model, sample)
    }
  }
  if (length(drafts) == 0L) abort("No feature of the model ever had a value.")
  drafts[intersect(names(levels), names(drafts))]
}

# The axis, and a value `at` the middle of each cell.
number_draft <- function(name, model, sample, bins) {
  units <- model$inputs$units
  special <- model$settings$special[[name]]
  table <- sample$table
  values <- plain_values(table, match(name, table$names), NULL, units)
  if (length(special) > 0L) values[values %in% special] <- NA
  order <- order(values, na.last = NA)
  sorted <- values[order]
  breaks <- if (is.null(model[["scorecard"]])) {
    candidate_limits(
      sorted, sample$weights[order], limits_per_bin * max(bins, 8L),
      unname(units[name]) %||% NA
    )
  } else {
    earlier <- lapply(model$scorecard$terms, function(term) term$axes[[name]])
    sort(unique(as.double(joined(earlier, "breaks"))))
  }
  axis <- list(breaks = breaks)
  if (length(special) > 0L) axis$special <- sort(as.double(special))
  at <- step_starts(axis)
  ends <- c(0L, findInterval(breaks, sorted, left.open = TRUE), length(sorted))
  filled <- diff(ends) > 0L
  at[filled] <- sorted[(ends[-1L] - diff(ends) %/% 2L)[filled]]
  list(axes = list(axis), at = c(at, NA, axis$special))
}

start_draft <- function(draft, prior, model, sample) {
  prior <- pmin(pmax(prior, -sure_odds), sure_odds)
  own <- own_cells(draft$axes)
  trust <- rep(cell_trust, length(prior))
  directions <- declared_directions(draft$axes, model)
  if (is.null(draft$axes[[1L]]$levels)) {
    trust[own] <- curve_trust / length(own)
    # A curve that happens to be monotone must not start to turn on the card.
    slopes <- sign(diff(prior[own]))
    if (directions == 0) directions <- sum(unique(slopes))
  }
  list(
    axes = draft$axes, value = prior, prior = prior, trust = trust,
    directions = directions,
    cell = term_cells(draft$axes, sample$table, model$inputs)
  )
}

declared_directions <- function(axes, model) {
  monotone <- model$settings$monotone
  c(0, unname(monotone))[1L + match(names(axes), names(monotone), 0L)]
}

# The least-squares problem whose solution is a step towards the least
# divergence from the model. The weights are at least the slope of the chord to
# the model's probability, so no row asks to go past its target.
working_rows <- function(fit, sample) {
  prob <- stats::plogis(fit$odds)
  gap <- sample$prob - prob
  chord <- gap / (sample$odds - fit$odds)
  chord[!(abs(sample$odds - fit$odds) > 1e-6)] <- 0
  slope <- pmax(chord, prob * (1 - prob), 1e-9)
  weights <- slope * sample$weights
  list(residual = gap / slope, weights = weights, row = mean(weights))
}

# By cell, the `weights` of the working rows and the `sums` of their residuals.
residual_sums <- function(cell, size, work) {
  source <- new_source(list(work$residual), length(cell), 1L)
  labels <- list(class = cell, classes = size, weights = work$weights)
  moments <- in_core(core_moments(source, labels, threading()))
  weights <- c(moments$n)
  means <- replace(c(moments$mean), weights == 0, 0)
  list(weights = weights, sums = weights * means)
}

refit_drafts <- function(fit, sample, rule, rounds) {
  for (round in seq_len(rounds)) {
    work <- working_rows(fit, sample)
    shift <- stats::weighted.mean(work$residual, work$weights)
    target <- fit$odds + work$residual
    fit$baseline <- fit$baseline + shift
    work$residual <- work$residual - shift
    for (i in seq_along(fit$drafts)) {
      draft <- fit$drafts[[i]]
      value <- refit_draft(draft, work, rule)
      work$residual <- work$residual - (value - draft$value)[draft$cell]
      fit$drafts[[i]]$value <- value
    }
    fit$odds <- target - work$residual
  }
  fit
}

refit_draft <- function(draft, work, rule) {
  left <- residual_sums(draft$cell, length(draft$value), work)
  trust <- draft$trust * work$row
  weights <- left$weights + trust
  value <-
    (left$sums + left$weights * draft$value + trust * draft$prior) / weights
  own <- own_cells(draft$axes)
  as_grid <- function(x) matrix(x[own], own_size(draft$axes[[1L]]))
  if (is_pair_term(draft)) {
    grid <- isotonic_grid(as_grid(value), as_grid(weights), draft$directions)
    return(replace(0 * value, own, grid))
  }
  value[own] <- isotonic(value[own], weights[own], draft$directions)
  if (is.null(draft$axes[[1L]]$levels)) {
    sums <- as_grid(value * weights)
    run <- best_runs(sums, as_grid(weights), rule$bins, rule$price)
    steps <- c(rowsum(sums, run) / rowsum(weights[own], run))
    # Rounding can leave the means of a monotone curve out of order.
    value[own] <- isotonic(steps, rep(1, length(steps)), draft$directions)[run]
  }
  value
}
