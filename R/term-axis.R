# An axis is one feature's bins, in this order:
#   the regular bins, between a number's `breaks` or of a factor's `levels`;
#   each `special` value of a number, or the one "(other)" bin of a factor;
#   missing values, which include infinities.
# Every value is in exactly one bin. src/core/data/axis.h is the core's view.

# A number's bin i is [breaks[i - 1], breaks[i]), and may have a position in
# `knots`. A factor's `bin` is by level, with 0 for "(other)".
new_axis <- function(feature, breaks = double(), knots = NULL,
                     special = double(), levels = NULL,
                     bin = seq_along(levels)) {
  if (is.null(levels)) {
    axis <- list(
      feature = feature, breaks = as.double(breaks),
      knots = if (!is.null(knots)) as.double(knots),
      special = as.double(special)
    )
  } else {
    axis <- list(feature = feature, levels = levels, bin = as.integer(bin))
  }
  if (!is_whole_axis(axis)) abort_damaged("the bins of ", quote_names(feature))
  axis
}

is_whole_axis <- function(axis) {
  is.list(axis) && is_string(axis[["feature"]]) && core_is_axis(axis)
}

has_levels <- function(axis) !is.null(axis[["levels"]])

regular_size <- function(axis) {
  if (has_levels(axis)) max(axis$bin, 0L) else length(axis$breaks) + 1L
}

axis_size <- function(axis) {
  regular_size(axis) + if (has_levels(axis)) 2L else length(axis$special) + 1L
}

# A value in each bin: a number, or a level's position.
bin_values <- function(axis) {
  if (has_levels(axis)) {
    return(c(match(seq_len(regular_size(axis)), axis$bin), unseen_level, NA))
  }
  c(axis$knots %||% step_starts(axis), axis$special, NA)
}

# Each regular bin's lower limit, or its middle if that limit is special.
step_starts <- function(axis) {
  breaks <- if (length(axis$breaks) > 0L) axis$breaks else 1
  width <- c(diff(breaks), max(abs(breaks), 1))
  # Few numbers with positive limits are ever negative.
  if (breaks[1L] > 0) width[1L] <- min(width[1L], breaks[1L])
  values <- c(breaks[1L] - width[1L], axis$breaks)
  width <- c(width[1L], width)[seq_along(values)]
  values + width / 2 * (values %in% axis$special)
}

missing_label <- "(missing)"
other_label <- "(other)"

# `unit` is the feature's entry in a model's `inputs$units`.
bin_labels <- function(axis, unit = NA) {
  if (has_levels(axis)) {
    members <- split_rows(axis$bin + 1L, regular_size(axis) + 1L)[-1L]
    shared <- lengths(members) != 1L
    labels <- axis$levels[match(seq_along(members), axis$bin)]
    labels[shared] <-
      vapply(members[shared], function(own) toString(axis$levels[own]), "")
    return(c(labels, other_label, missing_label))
  }
  text <- break_labels(axis$breaks, unit)
  last <- length(text)
  regular <- if (last == 0L) {
    "any"
  } else {
    inner <- sprintf("[%s, %s)", text[-last], text[-1L])
    c(paste("<", text[1L]), inner, paste(">=", text[last]))
  }
  c(regular, number_labels(axis$special, unit), missing_label)
}

# With the fewest digits, from 4, that keep the breaks distinct.
break_labels <- function(breaks, unit) {
  if (unit %in% names(instant_seconds)) {
    days <- unit == "Date"
    return(
      format(if (days) .Date(ceiling(breaks)) else .POSIXct(breaks, "UTC"))
    )
  }
  distinct <- function(digits) !anyDuplicated(signif(unique(breaks), digits))
  sprintf("%.15g", signif(breaks, Find(distinct, 4:15) %||% 15L))
}

number_labels <- function(values, unit = NA) {
  if (is.na(unit)) {
    return(sprintf("%.15g", values))
  }
  switch(unit,
    Date = format(.Date(values)),
    POSIXct = format(.POSIXct(values, "UTC"), usetz = TRUE),
    paste(values, unit, recycle0 = TRUE)
  )
}

# The bin of each number, or of each level's position or `unseen_level`.
value_bins <- function(axis, values) {
  source <- value_source(values, has_levels(axis))
  c(source_bins(list(axis), source))
}

# A source of one column: of numbers or, if `coded`, of levels' positions.
value_source <- function(values, coded) {
  if (!coded) {
    return(new_source(list(values), length(values), 1L))
  }
  map <- seq.int(unseen_level, max(values, 0L, na.rm = TRUE))
  new_source(list(as.integer(values) + 1L), length(values), 1L, NULL, list(map))
}

# The rows x axes matrix of the bins of a feature table.
axis_bins <- function(axes, table, inputs) {
  source_bins(axes, axis_source(axes, table, inputs))
}

source_bins <- function(axes, source) {
  in_core(core_axis_bins(axes, source, threading()))
}

# A source with a feature for each axis. Those at a `position` of NA are
# missing.
axis_source <- function(axes, table, inputs, position = NULL) {
  features <- as.character(joined(axes, "feature"))
  position <- position %||% match(features, table$names)
  levels <- unname(lapply(axes, `[[`, "levels"))
  coded <- !vapply(levels, is.null, NA)
  if (any(coded) && !is.list(table$data)) {
    table <- column_table(table_columns(table, position), table$rows)
    position[!is.na(position)] <- which(!is.na(position))
  }
  # Several axes may read one column, which is converted once.
  numbers <- replace(position, coded | duplicated(position), NA)
  source <- number_source(table, numbers, features, inputs$units)
  source$position <- position
  if (any(coded)) {
    own <-
      known_level_source(table, position[coded], features[coded], levels[coded])
    source$position[coded] <- own$position + length(source$data)
    source$data <- c(source$data, own$data)
    source$maps <- vector("list", length(axes))
    if (!is.null(own$maps)) source$maps[coded] <- own$maps
    source$levels <- levels
    source$infinite <- own$infinite
    # A feature's first axis is its own, and a pair's may have fewer levels.
    known <- levels[match(names(own$unseen), features)]
    source$unseen <- Filter(length, Map(
      function(labels, known) labels[!labels %in% known], own$unseen, known
    ))
  }
  source
}
