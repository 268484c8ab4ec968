# What a card does with axes.

# As feature_levels(). A blank is missing, unless a saved card has its line.
card_levels <- function(model) {
  levels <- feature_levels(model)
  if (!is.null(model[["scorecard"]])) {
    return(levels)
  }
  lapply(levels, function(own) if (!is.null(own)) own[!is_blank(own)])
}

# The group of a card's terms, or NULL for any other model.
card_group <- function(model) {
  if (!is.null(model[["scorecard"]])) model$groups$binned
}

# The `axes` of a term of one feature.
axes_of <- function(axis) stats::setNames(list(axis), axis$feature)

# By axis, 1 if the odds on the second class may only rise, -1 only fall, or 0.
card_directions <- function(axes, model) {
  monotone <- model$settings$monotone
  found <- match(joined(axes, "feature"), names(monotone), 0L)
  c(0L, as.integer(monotone))[found + 1L]
}

# The entries in which each axis has a regular bin.
regular_entries <- function(axes) {
  bins <- lapply(axes, function(axis) seq_len(regular_size(axis)))
  bin_entries(axes, as.matrix(expand.grid(bins)))
}

# The sum of squares of a term's `values` over the rows that it `counts`.
term_spread <- function(values, counts) {
  rows <- colSums(counts)
  sum(rows * values^2) - sum(rows * values)^2 / max(sum(rows), 1e-300)
}

# The axis whose regular bins are the `run` of each of its own. A factor's may
# be 0, for "(other)".
joined_axis <- function(axis, run) {
  if (has_levels(axis)) {
    axis$bin <- c(0L, as.integer(run))[axis$bin + 1L]
  } else {
    axis$breaks <- axis$breaks[diff(run) != 0L]
  }
  axis
}

# A term's `axes` and `points`, with one bin for the levels whose entries have
# the same `key`, and if `steps` for such neighbours of a number. `entry` is
# where each of its entries has gone.
join_equal_bins <- function(term, key, steps) {
  keys <- matrix(key, axis_size(term$axes[[1L]]))
  axes <- term$axes
  bins <- list()
  for (side in seq_along(axes)) {
    run <- seq_len(regular_size(axes[[side]]))
    own <- apply(keys, side, toString)
    if (has_levels(axes[[side]])) {
      run <- match(own[run], setdiff(own[run], own[length(run) + 1L]), 0L)
    } else if (steps) {
      run <- cumsum(own[run] != c("", own)[run])
    }
    axes[[side]] <- joined_axis(axes[[side]], run)
    irregular <- max(run, 0L) + seq_len(length(own) - length(run))
    bins[[side]] <- c(replace(run, run == 0L, irregular[1L]), irregular)
  }
  entry <- bin_entries(axes, as.matrix(expand.grid(bins)))
  points <- replace(numeric(term_size(axes)), entry, term$points)
  list(axes = axes, points = points, entry = entry)
}

# The model's `monotone` features along which some of a draft's points, blanks
# aside, run the wrong way.
broken_constraints <- function(draft, model) {
  towards <- if (draft$good == model$classes[model$live[2L]]) 1 else -1
  unique(unlist(lapply(draft$terms, function(term) {
    points <- matrix(towards * term$points, axis_size(term$axes[[1L]]))
    broken <- mapply(function(axis, points, direction) {
      along <- axis$bin %||% seq_len(regular_size(axis))
      along[along == 0L] <- regular_size(axis) + 1L
      lines <- direction * points[along, , drop = FALSE]
      any(apply(lines, 2L, is.unsorted, na.rm = TRUE))
    }, term$axes, list(points, t(points))[seq_along(term$axes)],
    card_directions(term$axes, model))
    names(term$axes)[broken]
  })))
}
