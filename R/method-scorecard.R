# Fits a scorecard's terms to a model's probabilities. Each starts as the
# model's own, and then they take turns to move towards what the others leave
# over. So the card makes up for its steps, and for the terms and pairs that it
# drops.

# The model's probabilities carry no noise, so a sample loses next to nothing.
scorecard_rows <- 20000L

# A term that adds little on the whole still stays if a rare value moves the log
# odds by this much.
notable_odds <- 0.25

# The `card` with its `baseline` and `terms`. `rows` has a feature `table` and
# its `weights`, and `model$live` is the position of the model's two classes.
fit_scorecard <- function(card, model, rows, bins) {
  sample <- scorecard_sample(model, rows)
  drafts <- feature_drafts(model, sample, bins)
  share <- stats::weighted.mean(sample$prob, sample$weights)
  entropy <- function(p) -p * log(p + 1e-300) - (1 - p) * log(1 - p + 1e-300)
  known <- sum(sample$weights * (entropy(share) - entropy(sample$prob)))
  # The last of k steps on a straight line gains 2 / k^3 of what the line tells.
  # At this price a feature of average strength can afford all its steps.
  rule <- list(bins = bins, price = known / length(drafts) / max(bins, 8L)^3)
  drafts <- c(drafts, earlier_pair_drafts(model, sample, bins))
  fit <- list(
    drafts = drafts, baseline = 0,
    odds = Reduce(`+`, lapply(drafts, function(x) x$value[x$cell]))
  )
  fit <- refit_drafts(settle_baseline(fit, sample), sample, rule, 2L)
  fit <- add_pair_drafts(fit, sample, model, bins, known)
  fit <- refit_drafts(drop_idle_drafts(fit, sample, rule), sample, rule, 3L)
  round_drafts(card, fit, sample, model)
}

# The `table` of the rows, their `weights` with a mean of 1, and the model's
# `odds` and `prob` of the second class.
scorecard_sample <- function(model, rows) {
  table <- rows$table
  weights <- rows$weights %||% rep(1, table$rows)
  if (sum(weights > 0) > scorecard_rows) {
    # Steps of the golden ratio spread evenly, and follow no period of the rows.
    at <- sort((seq_len(scorecard_rows) * (sqrt(5) - 1) / 2) %% 1)
    picked <- findInterval(at * sum(weights), cumsum(weights)) + 1L
    weights <- tabulate(picked, table$rows)
  }
  picked <- which(weights > 0)
  table <- column_table(lapply(table$data, column_rows, picked), length(picked))
  sources <- lapply(model$groups, group_source, table, model$inputs)
  scores <- score_sources(model_scorer(model), sources, "log_joint")
  odds <- drop(scores[, model$live, drop = FALSE] %*% c(-1, 1))
  list(
    table = table, weights = weights[picked] / mean(weights[picked]),
    odds = odds, prob = stats::plogis(odds)
  )
}

# Gives the mean probability of the model.
settle_baseline <- function(fit, sample) {
  gap <- function(shift) {
    sum(sample$weights * (stats::plogis(fit$odds + shift) - sample$prob))
  }
  shift <- stats::uniroot(gap, c(-0.1, 0.1), extendInt = "upX", tol = 1e-4)$root
  fit$baseline <- fit$baseline + shift
  fit$odds <- fit$odds + shift
  fit
}

# The features that pairs read need a term, if only one of no points.
is_needed <- function(terms) {
  paired <- lapply(Filter(is_pair_term, terms), function(x) names(x$axes))
  !vapply(terms, is_pair_term, NA) &
    vapply(terms, term_name, "") %in% unlist(paired)
}

drop_idle_drafts <- function(fit, sample, rule) {
  work <- working_rows(fit, sample)
  idle <- !is_needed(fit$drafts) & vapply(fit$drafts, function(draft) {
    weights <- residual_sums(draft$cell, length(draft$value), work)$weights
    spread <- draft$value - stats::weighted.mean(draft$value, weights)
    sum(weights * spread^2) / 2 <= rule$price && max(abs(spread)) < notable_odds
  }, NA)
  # A model needs a feature, even if none tells anything.
  if (all(idle)) idle[1L] <- FALSE
  for (draft in fit$drafts[idle]) fit$odds <- fit$odds - draft$value[draft$cell]
  fit$drafts <- fit$drafts[!idle]
  fit
}

round_drafts <- function(card, fit, sample, model) {
  # What a point adds to the log odds of the second class.
  point <- point_value(card)
  if (card$good == model$classes[model$live[1L]]) point <- -point
  fit$odds <- fit$baseline
  terms <- list()
  for (draft in fit$drafts) {
    points <- round(draft$value / point)
    fit$odds <- fit$odds + (points * point)[draft$cell]
    terms <- c(terms, list(join_equal_steps(draft$axes, as_points(points))))
  }
  odds <- settle_baseline(fit, sample)$baseline * sign(point)
  card$baseline <- as_points(round((odds - zero_odds(card)) / abs(point)))
  earns <- vapply(terms, function(term) any(term$points != 0L), NA)
  paired <- vapply(terms, is_pair_term, NA)
  terms <- terms[earns | !paired]
  kept <- earns[earns | !paired] | is_needed(terms)
  card$terms <- terms[if (any(kept)) kept else 1L]
  card
}

# So many points, in each of 2,000 terms, still add up to an integer.
most_points <- 1e6

as_points <- function(points) {
  if (any(abs(points) > most_points)) {
    abort(
      "A line of the card would have over ", format_count(most_points),
      " points. Give a smaller `points` or `doubling`."
    )
  }
  as.integer(points)
}

# A term without the breaks at which no points change.
join_equal_steps <- function(axes, points) {
  points <- matrix(points, side_size(axes[[1L]]))
  for (side in seq_along(axes)) {
    breaks <- axes[[side]]$breaks
    step <- seq_along(breaks)
    changes <- points[step, , drop = FALSE] != points[step + 1L, , drop = FALSE]
    same <- which(rowSums(changes) == 0)
    if (length(same) > 0L) {
      axes[[side]]$breaks <- breaks[-same]
      points <- points[-same, , drop = FALSE]
    }
    if (length(axes) == 2L) points <- t(points)
  }
  list(axes = axes, points = c(points))
}
