# Fits a card's blank points to the classes of its rows: see ?nb_scorecard.
#
# A *draft* is a card with its `terms`, each with `axes` and by entry its
# `points`. A blank is NA, as the `baseline` may be.

# The least standard deviations, in log odds, of the normal priors about the
# model's values. A base rate moves more freely than an effect.
points_spread <- 0.1
baseline_spread <- 0.5

# So many points, in each of 2,000 terms, still add up to an integer.
most_points <- 1e6

# A pair has points only where both its values are in regular bins.
blank_term <- function(axes) {
  points <- rep(NA_real_, term_size(axes))
  if (length(axes) == 2L) points[-regular_entries(axes)] <- 0
  list(axes = axes, points = points)
}

draft_points <- function(draft) c(draft$baseline, joined(draft$terms, "points"))

# What a point adds to the log odds of the second class, and those at a score of
# 0. A `prior` is the card's base rate, whatever share the rows have.
draft_scale <- function(draft, model, rows = NULL) {
  sign <- if (draft$good == model$classes[model$live[2L]]) 1 else -1
  zero <- sign * zero_odds(draft)
  prior <- model$settings$prior[model$live]
  if (!is.null(prior) && !is.null(rows$class)) {
    totals <- new_labels(rows$class, 2L, rows$weights)$totals
    zero <- zero + unname(diff(log(totals / prior)))
  }
  list(point = sign * point_value(draft), zero = zero)
}

# The draft with the model's mean effects, not yet whole, in its blanks.
with_model_points <- function(draft, model, sample) {
  scale <- draft_scale(draft, model)
  left <- sample$odds - scale$zero
  for (i in seq_along(draft$terms)) {
    term <- draft$terms[[i]]
    own <- effect_sums(term$axes, model, sample)
    effects <- ifelse(
      own$weights > 0, own$sums / own$weights,
      entry_effects(term$axes, model, sample)
    )
    blank <- is.na(term$points)
    term$points[blank] <- effects[blank] / scale$point
    left <- left - scale$point * term$points[own$entry]
    draft$terms[[i]] <- term
  }
  if (is.na(draft$baseline)) {
    draft$baseline <-
      stats::weighted.mean(left, sample$information) / scale$point
  }
  draft
}

# The core's Designs of the baseline and the `terms`, for codes that start at 1.
card_designs <- function(terms, axes, model) {
  size <- vapply(axes, axis_size, 0L)
  paired <- vapply(terms, is_pair_term, NA)
  first <- cumsum(1L + paired) - paired + 1L
  margins <- list(
    feature = c(1L, seq_along(axes)), size = c(1L, size),
    ordered = c(0L, vapply(axes, regular_size, 0L)),
    direction = c(0L, card_directions(axes, model)),
    bin = c(integer(size[1L] + 1L), sequence(size + 1L, -1L)),
    position = numeric(sum(size) + 1L)
  )
  list(
    margins = margins, first = c(1L, first),
    second = c(0L, (first + 1L) * paired)
  )
}

# The core's fit of the points, about those of the draft. `free` is by entry: 0
# to hold it, or else how many levels share it. Gives the draft with whole
# points, and with the `counts` and `information` of the rows in its terms.
fit_entries <- function(draft, free, model, rows, dispersion = 1) {
  axes <- do.call(c, lapply(draft$terms, `[[`, "axes"))
  scale <- draft_scale(draft, model, rows)
  start <- replace(numeric(length(free)), 1L, scale$zero)
  class <- rows$class %||% rep(1L, rows$table$rows)
  fit <- in_core(core_fit_points(
    list(
      class = replace(class, is.na(class), 1L),
      weights = rep_len(as.double(rows$weights %||% 1), length(class)),
      classes = 2L, codes = axis_bins(axes, rows$table, model$inputs),
      bins = vapply(axes, axis_size, 0L) + 1L,
      dispersion = rep(dispersion, length(axes))
    ),
    card_designs(draft$terms, axes, model),
    list(
      mean = start + scale$point * draft_points(draft), free = as.integer(free),
      spread = c(baseline_spread, rep(points_spread, length(draft$terms)))
    ),
    threading()
  ))
  points <- (fit$values - start) / scale$point
  if (free[1L] && fit$information[1L] > 0) {
    # The baseline makes up for the rounding of the others.
    lost <- (points - round(points)) * fit$information
    points[1L] <- points[1L] + sum(lost[-1L]) / fit$information[1L]
  }
  if (any(abs(points) > most_points + 0.5)) {
    abort(
      "A line of the card would have over ", format_count(most_points),
      " points. Give a smaller `points` or `doubling`."
    )
  }
  points <- round(points) + 0
  counts <- matrix(fit$counts, 2L)
  if (is.null(rows$class)) {
    # The rows were all given the first class. The card shares them out.
    second <- pmin(pmax(-fit$residual, 0), counts[1L, ])
    counts <- counts + outer(c(-1, 1), second)
  }
  size <- lengths(lapply(draft$terms, `[[`, "points"))
  draft$baseline <- points[1L]
  draft$terms <- Map(function(term, own) {
    list(
      axes = term$axes, points = points[own], counts = counts[, own],
      information = fit$information[own]
    )
  }, draft$terms, split_rows(c(NA, rep(seq_along(size), size)), length(size)))
  draft
}

# The draft with its blanks filled and its rows counted. Bins that are `fresh`
# were chosen on these rows, and go if the points do not tell them apart.
fit_draft <- function(draft, model, rows, sample, learn = TRUE, fresh = FALSE) {
  free <- is.na(draft_points(draft))
  draft$observed <- !is.null(rows$class)
  learn <- learn && draft$observed
  draft$fitted <- learn && all(free | draft_points(draft) == 0)
  if (any(free)) draft <- with_model_points(draft, model, sample)
  if (!learn) {
    # Without rows, the fit only makes the model's values whole and monotone.
    none <- list(table = sample$table, weights = 0)
    draft <- fit_entries(draft, free, model, none)
    free[] <- FALSE
  }
  if (fresh) free <- free * c(1L, unlist(lapply(draft$terms, level_members)))
  draft <- fit_entries(draft, free, model, rows, sample$dispersion)
  if (fresh) draft$terms <- tidy_terms(draft$terms)
  draft$level_counts <- level_counts(draft, model, rows)
  draft
}

# The levels in each entry. They were grouped for their like rates, so each
# keeps its own prior, or the fit would take that likeness for evidence.
level_members <- function(term) {
  members <- lapply(term$axes, function(axis) {
    pmax(tabulate(as.integer(axis$bin), axis_size(axis)), 1L)
  })
  c(Reduce(outer, members))
}

tidy_terms <- function(terms) {
  terms <- lapply(terms, function(term) {
    own <- regular_entries(term$axes)
    key <- replace(NA * term$points, own, term$points[own])
    new <- join_equal_bins(term, key, steps = TRUE)
    c(new, lapply(term[c("counts", "information")], sum_by, new$entry))
  })
  earns <- vapply(terms, function(term) any(term$points != 0), NA)
  paired <- vapply(terms, is_pair_term, NA)
  needed <- lapply(terms[earns & paired], function(term) names(term$axes))
  kept <- earns | !paired & vapply(terms, term_name, "") %in% unlist(needed)
  terms[if (any(kept)) kept else 1L]
}

# With no rows to count, a term can only have the bins that it had.
carry_counts <- function(draft, model) {
  earlier <- model_terms(model)
  bins <- function(term) lapply(term$axes, side_lines, NA, TRUE, FALSE)
  draft$terms <- lapply(draft$terms, function(term) {
    same <- earlier[[term_name(term)]]
    if (is.null(same) || !identical(bins(same), bins(term))) {
      abort(
        "`table` changes the bins of ", quote_names(term_name(term)), ", and ",
        "the card keeps no rows to count in them. Pass the rows as `data`."
      )
    }
    c(term, same[c("counts", "variance")])
  })
  card <- model$scorecard
  kept <- names(card$level_counts) %in% vapply(draft$terms, term_name, "")
  draft$level_counts <- card$level_counts[kept]
  draft[c("observed", "fitted")] <- list(card$observed, FALSE)
  draft
}

# Whether the card's points were fitted to these very rows, which must not count
# twice.
has_learnt <- function(model, rows) {
  if (!isTRUE(model$scorecard$fitted) || is.null(rows$class)) {
    return(FALSE)
  }
  draft <- c(model$scorecard, list(terms = card_terms(model)))
  held <- logical(length(draft_points(draft)))
  counts <- joined(fit_entries(draft, held, model, rows)$terms, "counts")
  isTRUE(all.equal(counts, joined(draft$terms, "counts"), 1e-12))
}
