# How a group's values are written, in explanations and effects.

# A term's `value` and `number` for each entry, and a pair's `value2` and
# `number2`. `units` is `inputs$units`.
entry_labels <- function(axes, units = NULL) {
  sides <- lapply(axes, function(axis) {
    unit <- unname(units[match(axis$feature, names(units))]) %||% NA
    list(value = bin_labels(axis, unit), number = bin_middles(axis))
  })
  if (length(axes) == 1L) {
    return(sides[[1L]])
  }
  first <- lapply(sides[[1L]], rep, times = axis_size(axes[[2L]]))
  second <- lapply(sides[[2L]], rep, each = axis_size(axes[[1L]]))
  c(first, list(value2 = second$value, number2 = second$number))
}

# The open bins are taken to be as wide as their neighbours.
bin_middles <- function(axis) {
  breaks <- axis$breaks
  if (length(breaks) == 0L) {
    regular <- rep(NA_real_, axis_size(axis) - length(axis$special) - 1L)
    return(c(regular, axis$special, NA))
  }
  width <- if (length(breaks) > 1L) diff(breaks) else max(abs(breaks), 1)
  width <- c(width[1L], diff(breaks), width[length(width)])
  c(c(breaks[1L] - width[1L], breaks) + width / 2, axis$special, NA)
}

# The text of each of the `values` that term_values() takes. It is NA for one
# that is missing or unseen.
value_text <- function(group, feature, values, units) {
  coded <- is_coded(group$terms, feature)
  text <- character(length(values))
  if (any(coded)) {
    labels <- code_labels(group, unique(feature[coded]), units)
    before <- cumsum(lengths(labels)) - lengths(labels)
    codes <- replace(values, values %in% unseen_level, NA)[coded]
    text[coded] <- as.character(unlist(labels))[before[feature[coded]] + codes]
  }
  # Writing numbers is slow, and most columns repeat theirs.
  distinct <- unique(values[!coded])
  written <- replace(number_labels(distinct), is.na(distinct), NA)
  text[!coded] <- written[match(values[!coded], distinct)]
  for (j in which(group$features %in% names(units))) {
    own <- which(feature == j & !coded & is.finite(values))
    text[own] <- number_labels(values[own], units[[group$features[j]]])
  }
  text
}

# By feature, the labels of its levels or entries, at least for those `used`.
code_labels <- function(group, used, units) {
  if (!is_binned(group)) {
    return(group$terms$levels)
  }
  labels <- vector("list", length(group$features))
  labels[used] <- lapply(used, function(j) {
    axes <- term_axes(group$terms, j)
    if (length(axes) == 1L) {
      return(axes[[1L]]$levels)
    }
    sides <- entry_labels(axes, units)
    paste0(sides$value, ", ", sides$value2)
  })
  labels
}
