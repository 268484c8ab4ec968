# Tables over pairs of features, which semi_naive_bayes() fits. An axis is
# list(breaks) or list(levels), and may have `missing`, `special` and `limits`:
# see CONTRIBUTING.md. A pair's cells have its first axis varying fastest, and
# the pairs' cells stand side by side in `table` and `counts`.

pair_likelihood <- function() {
  list(
    label = "Pair", source = pair_source,
    kind = new_kind(
      NULL, "counts",
      name = "cells", input = "cells", is_whole = is_whole_cells
    ),
    estimate = function(stats, settings, features) stats,
    support = function(stats, share) {
      list(
        feature = rep(seq_along(stats$size), stats$size),
        values = sequence(stats$size), mass = drop(share %*% stats$counts)
      )
    }
  )
}

# `axes` is named by feature, and `first` and `second` give each pair's two.
# `table` and `counts` are classes x cells.
pair_group <- function(axes, first, second, table, counts) {
  used <- sort(unique(c(first, second)))
  bins <- axis_sizes(axes)
  size <- bins[first] * bins[second]
  list(
    id = "pairs", likelihood = "pair",
    features = paste(names(axes)[first], names(axes)[second], sep = ":"),
    settings = list(), stats = list(size = size, counts = counts),
    unobserved = integer(),
    terms = list(
      shape = "grid", axes = axes[used], first = match(first, used),
      second = match(second, used), size = size, table = table
    )
  )
}

is_whole_cells <- function(stats, classes, features) {
  size <- stats[["size"]]
  is.integer(size) && length(size) == features && isTRUE(all(size >= 0L)) &&
    are_matrices(stats["counts"], c(classes, sum(size)))
}

pair_axes <- function(group, j) {
  group$terms$axes[c(group$terms$first[j], group$terms$second[j])]
}

axis_sizes <- function(axes) {
  size <- function(axis) {
    length(axis$levels %||% c(0, axis$breaks)) + isTRUE(axis$missing)
  }
  vapply(axes, size, 0L, USE.NAMES = FALSE)
}

# The rows x axes bins of a source's values, which are NA for a value in none.
axis_bins <- function(axes, source) {
  in_core(core_axis_bins(axes, source, threading()))
}

# A source with a feature per axis. The columns' own groups report what is
# absent, unseen or infinite.
axis_source <- function(axes, table, inputs) {
  features <- names(axes)
  position <- match(features, table$names)
  levels <- lapply(axes, `[[`, "levels")
  coded <- !vapply(levels, is.null, NA)
  if (any(coded) && !is.list(table$data)) {
    table <- column_table(table_columns(table, position), table$rows)
    position[!is.na(position)] <- which(!is.na(position))
  }
  source <-
    number_source(table, replace(position, coded, NA), features, inputs$units)
  if (any(coded)) {
    own <-
      known_level_source(table, position[coded], features[coded], levels[coded])
    source$position[coded] <- own$position + length(source$data)
    source$data <- c(source$data, own$data)
    source$maps <- vector("list", length(axes))
    if (!is.null(own$maps)) source$maps[coded] <- own$maps
  }
  source
}

# The core reads its axes, and source_values() gives each pair's cells.
pair_source <- function(group, table, inputs) {
  terms <- group$terms
  axes <- terms[["axes"]]
  whole <- is.list(axes) && all(vapply(axes, is.list, NA)) &&
    length(axes) > 0L && all(names(axes) %in% inputs$names)
  if (!whole) abort_damaged()
  source <- axis_source(axes, table, inputs)
  source$cells <- function(source, j) {
    own <- c(terms$first[j], terms$second[j])
    source$position <- source$position[own]
    source$maps <- source$maps[own]
    bins <- axis_bins(axes[own], source)
    bins[, 1L] + (bins[, 2L] - 1L) * axis_sizes(axes[own[1L]])
  }
  source
}

# For each cell of pair `j`, the label of its bin on either axis, and a number
# inside that bin. `units` is `inputs$units`.
pair_cells <- function(group, j, units = NULL) {
  axes <- pair_axes(group, j)
  size <- axis_sizes(axes)
  bins <-
    Map(axis_values, axes, units[match(names(axes), names(units))] %||% NA)
  first <- lapply(bins[[1L]], rep, times = size[2L])
  second <- lapply(bins[[2L]], rep, each = size[1L])
  c(first, list(value2 = second$value, number2 = second$number))
}

missing_label <- "(missing)"

axis_values <- function(axis, unit) {
  bins <- present_bins(axis, unit)
  if (isTRUE(axis$missing)) Map(c, bins, list(missing_label, NA)) else bins
}

present_bins <- function(axis, unit) {
  breaks <- axis$breaks
  if (length(breaks) == 0L) {
    value <- axis$levels %||% "any"
    return(list(value = value, number = rep(NA_real_, length(value))))
  }
  last <- length(breaks)
  text <- break_labels(breaks, unit)
  # The open bins are taken to be as wide as their neighbours.
  width <- if (last > 1L) diff(breaks) else max(abs(breaks), 1)
  width <- c(width[1L], diff(breaks), width[length(width)])
  list(
    value = c(
      paste("<", text[1L]), sprintf("[%s, %s)", text[-last], text[-1L]),
      paste(">=", text[last])
    ),
    number = c(breaks[1L] - width[1L], breaks) + width / 2
  )
}

# With the fewest digits, from 4, that keep the breaks apart.
break_labels <- function(breaks, unit) {
  if (unit %in% names(instant_seconds)) {
    days <- unit == "Date"
    return(
      format(if (days) .Date(ceiling(breaks)) else .POSIXct(breaks, "UTC"))
    )
  }
  apart <- function(digits) anyDuplicated(signif(breaks, digits)) == 0L
  sprintf("%.15g", signif(breaks, Find(apart, 4:15) %||% 15L))
}
