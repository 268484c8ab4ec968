# One feature by class: its distributions, or its effects. A panel is a list of:
#
# `x`        numbers, drawn as curves, or labels, drawn as bars
# `y`        a column per class, or one of log odds between two
# `classes`  their labels, with their `colours`
# `cells`    a matrix to draw in place of `x` and `y`, for a pair of features
# `name`, `measure`  what `x` and `y` are
# `titled`   TRUE to put the name above the plot, and not below
# `note`     what was left out, if anything
# `unit`     that of `x`, if it is a date or a time
#
# A panel of effects may also have:
#
# `low`, `high`  the ends of the band about `y`
# `rows`     the training rows behind each of `x`, or each of the `cells`
# `steps`    TRUE if `y` holds from each `x` up to the next
# `aside`    the values that are no part of a curve: labels as `x`, their
#            `number`, and their `y`, `low`, `high` and `rows`

# With more classes than colours each gets a labelled row, up to this many.
most_class_rows <- 40L

# Below this a class is as good as ruled out, and a Gaussian falls on so steeply
# that it would flatten the other curves.
lowest_evidence <- -6

# `given` holds the user's graphical parameters, and `key` is a legend or NULL.
draw_panel <- function(panel, given, key) {
  many <- ncol(panel$y) > most_colours
  colours <- given[["col"]] %||% if (many) class_colours(1L) else panel$colours
  colours <- rep_len(colours, length(panel$classes))
  odds <- length(colours) > ncol(panel$y)
  bars <- is.character(panel$x)
  if (!is.null(panel$cells) || (many && bars)) {
    sides <- if (odds) colours else c(class_colours(2L)[2L], colours[1L])
    return(draw_panel_map(panel, sides, given))
  }
  if (odds) {
    # A bar has the colour of the class that it speaks for.
    line <- given[["col"]] %||% "grey15"
    colours <- if (bars) colours[1L + (panel$y > 0)] else line
    key <- NULL
  }
  given$col <- colours
  draw <- if (many) draw_ridges else if (bars) draw_bars else draw_lines
  draw(panel, given, key)
}

value_fields <- c("x", "number", "y", "low", "high", "rows")

# The panel with only the values at `kept`, which its name calls the `best`.
keep_values <- function(panel, kept, best = NULL) {
  if (!is.null(best) && length(kept) < length(panel$x)) {
    panel$name <- paste0(
      panel$name, " (the ", length(kept), " ", best, " of ",
      format_count(length(panel$x)), ")"
    )
  }
  for (field in intersect(value_fields, names(panel))) {
    own <- panel[[field]]
    panel[[field]] <-
      if (is.matrix(own)) own[kept, , drop = FALSE] else own[kept]
  }
  panel
}

# How many labels have room, beside the bars of so many classes.
most_labels <- function(classes) {
  if (classes > most_colours) 20L else min(120L %/% classes, 20L)
}

# The y axis, with room above the data for the legend, and a share `below`.
height_style <- function(panel, key, below = 0) {
  ends <- effect_range(panel)
  if (ncol(panel$y) > 1L) ends[1L] <- max(ends[1L], lowest_evidence)
  above <- key_share(key)
  ends <- ends + c(-below, above) * diff(ends) / (1 - above - below)
  # Long numbers, written across, would run into the axis title.
  short <- max(nchar(format(pretty(ends)))) <= 3L
  titled <- isTRUE(panel$titled)
  list(
    ylim = ends, las = as.integer(short), xlab = if (titled) "" else panel$name,
    main = if (titled) panel$name, ylab = panel$measure
  )
}

draw_lines <- function(panel, given, key) {
  places <- if (!is.null(panel$aside)) aside_places(panel)
  style <- list(
    type = if (isTRUE(panel$steps)) "s" else "l", lwd = 2, bty = "l",
    xaxt = "n", lty = class_dashes(ncol(panel$y)), xlim = places$xlim
  )
  heights <- height_style(panel, key, strip_share * has_rows(panel))
  style <- utils::modifyList(c(heights, style), given)
  draw_titled(function(...) graphics::matplot(panel$x, panel$y, ...), style)
  draw_number_axis(panel, given, any(places$slotted))
  if (min(panel$y) < 0) graphics::abline(h = 0, col = "grey60")
  draw_curve_support(panel, places, rep_len(style$col, ncol(panel$y)))
  draw_note(panel$note)
  draw_key(key, style[c("col", "lty", "lwd")])
}

# It ends `within` the values if something else stands beside them.
draw_number_axis <- function(panel, given, within = FALSE) {
  x <- switch(c(panel$unit, "")[1L],
    Date = .Date(panel$x),
    POSIXct = .POSIXct(panel$x, "UTC"),
    panel$x
  )
  own <- given[intersect(names(given), c("las", "cex.axis", "col.axis"))]
  if (within) {
    ticks <- pretty(x)
    last <- max(panel$x) - 0.04 * diff(range(panel$x))
    own$at <- ticks[unclass(ticks) <= last]
  }
  if (is.null(given$xaxt) && !isFALSE(given$axes)) {
    draw_with(graphics::Axis, list(x = x, side = 1L), own)
  }
}

draw_bars <- function(panel, given, key) {
  # One call may style the curves of other features too.
  given[c("lty", "lwd", "type", "pch")] <- NULL
  labels <- plot_text(panel$x)
  # axis() drops a label that comes within an "m" of the one before.
  width <- (text_inches(labels) + text_inches("m")) * length(labels)
  if (width > 0.92 * graphics::par("pin")[1L]) {
    return(draw_level_rows(panel, labels, given, key))
  }
  style <- c(height_style(panel, key), list(border = NA, names.arg = labels))
  if (length(labels) == 1L) style$xlim <- c(-1, 2) * ncol(panel$y) + 1
  style$ylim <- 1.02 * style$ylim
  bars <- function(...) graphics::barplot(t(panel$y), beside = TRUE, ...)
  at <- t(draw_titled(bars, c(style, xpd = FALSE), given))
  draw_whiskers(at, panel$low, panel$high)
  if (has_rows(panel)) {
    graphics::mtext(
      rows_text(panel$rows), 1L, graphics::par("mgp")[2L] + 0.85,
      at = rowMeans(at), cex = 0.7 * graphics::par("cex"), col = "grey35"
    )
  }
  draw_note(panel$note)
  draw_key(key, list(fill = given$col, border = NA))
}

# Bars on their sides, for labels that do not fit under upright ones.
draw_level_rows <- function(panel, labels, given, key) {
  style <- list(
    xlim = given$ylim %||% height_style(panel, NULL)$ylim,
    main = given$xlab %||% panel$name, xlab = given$ylab %||% panel$measure
  )
  frame <- given[setdiff(names(given), c("xlim", "ylim", "xlab", "ylab"))]
  if (!is.null(key)) key$fill <- given$col
  fill <- if (ncol(panel$y) > 1L) given$col[col(panel$y)] else given$col
  if (has_rows(panel)) {
    margins <- graphics::par("mar")
    restore <- graphics::par(mar = replace(margins, 4L, max(margins[4L], 2)))
    on.exit(graphics::par(restore))
  }
  draw_bar_rows(panel$y, labels, fill, style, frame, key, function(at) {
    draw_whiskers(at, panel$low, panel$high, upright = FALSE)
    if (has_rows(panel)) {
      text <- rows_text(panel$rows)
      graphics::mtext(
        text, 4L, 0.2,
        at = seq_along(text), las = 1L, col = "grey35",
        cex = min(0.7, row_labels(text)$cex) * graphics::par("cex")
      )
    }
  })
  draw_note(panel$note)
}

draw_ridges <- function(panel, given, ...) {
  style <- list(
    xlim = range(panel$x), xlab = panel$name, main = panel$measure, xaxt = "n"
  )
  frame <- given[setdiff(names(given), c("col", "type", "lty", "lwd", "ylim"))]
  restore <- start_rows(plot_text(panel$classes), style, frame)
  on.exit(graphics::par(restore))
  draw_number_axis(panel, given)
  # One scale for all, on which a spike is cut off and flattens no other class.
  peaks <- row_max(t(panel$y))
  height <- 0.9 * panel$y / min(max(peaks), 2 * stats::median(peaks[peaks > 0]))
  for (k in which(peaks > 0)) {
    graphics::polygon(
      c(panel$x[1L], panel$x, max(panel$x)),
      k + 0.45 - c(0, pmin(height[, k], 1), 0),
      col = grDevices::adjustcolor(given$col[k], 0.6), border = given$col[k]
    )
  }
  draw_note(panel$note)
}

# A row per class, or the cells of a pair.
draw_panel_map <- function(panel, colours, given) {
  values <- panel$cells
  look <- list(colours = colours, note = c(panel$measure, panel$note))
  style <- list(main = panel$name)
  if (is.null(values)) {
    look$text <- format_digits(t(panel$y))
    values <- pmax(t(panel$y), lowest_evidence)
    dimnames(values) <- list(panel$classes, panel$x)
  } else {
    style[c("ylab", "xlab")] <- plot_text(names(dimnames(values)))
    look$dotted <- if (has_rows(panel)) panel$rows == 0
    look$note <- c(look$note, if (any(look$dotted)) "dots: no rows")
  }
  given[c("col", "border", "xlim", "ylim", "type")] <- NULL
  draw_map(values, look, style, given)
}
