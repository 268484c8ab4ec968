# Chooses a scorecard's pairs, and their bins: see method-scorecard-drafts.R.

# A reader can follow a few small tables. A number has up to `pair_steps` steps
# in one, and a factor up to `pair_levels` levels.
most_card_pairs <- 6L
pair_steps <- 4L
pair_levels <- 8L

# So many of the model's leading pairs are tried.
tried_card_pairs <- 16L

# Each line of a pair must gain this share of all that the model knows.
pair_line_share <- 0.001

pair_draft <- function(axes, value, model, sample) {
  list(
    axes = axes, value = value, prior = value, trust = cell_trust,
    directions = declared_directions(axes, model),
    cell = term_cells(axes, sample$table, model$inputs)
  )
}

# A card that is made again starts with those of its pairs that `bins` allows.
earlier_pair_drafts <- function(model, sample, bins) {
  card <- model[["scorecard"]]
  fits <- function(term) {
    is_pair_term(term) && max(lengths(lapply(term$axes, `[[`, "breaks"))) < bins
  }
  lapply(Filter(fits, card$terms), function(term) {
    towards <- if (card$good == model$classes[2L]) 1 else -1
    value <- term$points * towards * point_value(card)
    pair_draft(term$axes, value, model, sample)
  })
}

add_pair_drafts <- function(fit, sample, model, bins, known) {
  group <- binned_group(Filter(is_pair_term, model_terms(model)))
  if (length(group$features) == 0L) {
    return(fit)
  }
  model$groups <- list(group)
  fresh <- setdiff(
    rank_features(model)$feature, vapply(fit$drafts, term_name, "")
  )
  leading <- match(fresh, group$features)
  pairs <- lapply(utils::head(leading, tried_card_pairs), function(j) {
    fit$drafts[names(term_axes(group$terms, j))]
  })
  pairs <- Filter(function(sides) all(lengths(sides) > 0L), pairs)
  rule <- list(steps = min(bins, pair_steps), price = known * pair_line_share)
  work <- working_rows(fit, sample)
  cut <- function(sides) cut_pair(sides, work, rule, model)
  gains <- vapply(lapply(pairs, cut), `[[`, 0, "gain")
  most <- sum(!vapply(fit$drafts, is_pair_term, NA)) + most_card_pairs
  for (sides in pairs[utils::head(order(-gains), sum(gains > 0))]) {
    # The pairs before it may have taken what it had to offer.
    best <- cut(sides)
    if (best$gain <= 0 || length(fit$drafts) >= most) next
    draft <- pair_draft(best$axes, numeric(prod(vapply(best$axes, side_size, 0L))), model, sample)
    draft$value <- refit_draft(draft, work, rule)
    work$residual <- work$residual - draft$value[draft$cell]
    fit$odds <- fit$odds + draft$value[draft$cell]
    fit$drafts <- c(fit$drafts, list(draft))
  }
  fit
}

# The `axes` on which two drafts' pair does most for the working rows, and its
# `gain` less the price of its lines. The two sides are cut in turn.
cut_pair <- function(sides, work, rule, model) {
  axes <- lapply(sides, function(side) side$axes[[1L]])
  directions <- declared_directions(axes, model)
  bins <- Map(first_bins, sides, directions, list(work))
  size <- vapply(bins, function(own) max(own$cell, 0L, na.rm = TRUE), 0L)
  if (min(size) < 2L) {
    return(list(gain = 0))
  }
  cell <- bins[[1L]]$cell[sides[[1L]]$cell] +
    size[1L] * (bins[[2L]]$cell[sides[[2L]]$cell] - 1L)
  fine <- residual_sums(cell, size[1L] * size[2L], work)
  fine <- lapply(fine, matrix, size[1L])
  trust <- cell_trust * work$row
  runs <- lapply(bins, `[[`, "run")
  for (side in c(1L, 2L, 1L, 2L)) {
    turned <- if (side == 1L) lapply(fine, t) else fine
    own <- lapply(turned, function(x) t(join_rows(x, runs[[3L - side]])))
    price <- rule$price * ncol(own$sums)
    runs[[side]] <- if (is.null(axes[[side]]$levels)) {
      weights <- own$weights + trust / size[side]
      best_runs(own$sums, weights, rule$steps, price)
    } else {
      # To leave a level of a monotone factor out would give it 0.
      gain <- rowSums(own$sums^2 / (own$weights + trust)) / 2
      kept <- gain > price | gain == max(gain) | directions[side] != 0
      replace(cumsum(kept), !kept, NA)
    }
  }
  grid <- lapply(fine, function(x) {
    t(join_rows(t(join_rows(x, runs[[1L]])), runs[[2L]]))
  })
  weights <- grid$weights + trust
  value <- isotonic_grid(grid$sums / weights, weights, directions)
  list(
    axes = Map(coarse_axis, axes, bins, runs),
    gain = sum(value * (grid$sums - weights * value / 2) - rule$price)
  )
}

# For one side of a pair: the bin of each `cell` of its draft, or NA, and the
# `run` that each bin starts in. A factor brings only its commonest levels.
first_bins <- function(draft, direction, work) {
  own <- own_cells(draft$axes)
  weights <- residual_sums(draft$cell, length(draft$value), work)$weights[own]
  run <- findInterval(cumsum(weights), sum(weights) * 1:3 / 4) + 1L
  if (!is.null(draft$axes[[1L]]$levels)) {
    fits <- direction == 0 || length(own) <= pair_levels
    own <- sort(utils::head(order(-weights), pair_levels * fits))
    run <- seq_along(own)
  }
  list(cell = match(seq_along(draft$value), own), run = run)
}

# The sums of the rows of each run. A row whose run is NA is left out.
join_rows <- function(x, run) {
  unname(rowsum(x[!is.na(run), , drop = FALSE], run[!is.na(run)]))
}

coarse_axis <- function(axis, bins, run) {
  if (is.null(axis$levels)) {
    axis$breaks <- axis$breaks[diff(run) != 0L]
  } else {
    axis$levels <- axis$levels[which(!is.na(run[bins$cell]))]
  }
  axis
}
