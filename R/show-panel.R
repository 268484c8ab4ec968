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
  fields <- intersect(value_fields, names(panel))
  replace(panel, fields, take_values(panel[fields], kept))
}

# How many labels have room, beside the bars of so many classes.
most_labels <- function(classes) {
  if (classes > most_colours) 20L else min(120L %/% classes, 20L)
}

draw_lines <- function(panel, given, key) {
  places <- if (!is.null(panel$aside)) aside_places(panel)
  # The legend goes above the curves, and the rows below.
  room <- c(-strip_share * has_rows(panel), key_share(key))
  ends <- effect_range(panel)
  ends <- ends + room * diff(ends) / (1 - diff(room))
  titled <- isTRUE(panel$titled)
  style <- utils::modifyList(list(
    main = if (titled) panel$name, xlab = if (titled) "" else panel$name,
    ylab = panel$measure, xlim = places$xlim, ylim = ends, bty = "l",
    type = if (isTRUE(panel$steps)) "s" else "l", xaxt = "n",
    # Long numbers, written across, would run into the axis title.
    las = as.integer(max(nchar(format(pretty(ends)))) <= 3L)
  ), given)
  marks <- line_marks(ncol(panel$y), given)
  curves <- function(...) graphics::matplot(panel$x, panel$y, ...)
  draw_titled(curves, style, marks)
  draw_number_axis(panel, given, any(places$slotted))
  if (min(panel$y) < 0) graphics::abline(h = 0, col = "grey60")
  draw_curve_support(panel, places, marks$col)
  draw_note(panel$note)
  draw_key(key, marks)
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

# Bars lie on their sides, where a label of any length has room. The user's
# parameters are those of the curves, so their axes change places.
draw_bars <- function(panel, given, key) {
  style <- list(
    xlim = given$ylim %||% effect_range(panel),
    main = given$xlab %||% panel$name, xlab = given$ylab %||% panel$measure
  )
  frame <- given[!names(given) %in% c(curve_styles, "xlim", "xlab", "ylab")]
  if (!is.null(key)) key$fill <- given$col
  fill <- if (ncol(panel$y) > 1L) given$col[col(panel$y)] else given$col
  if (has_rows(panel)) {
    restore <- graphics::par(mar = pmax(graphics::par("mar"), c(0, 0, 0, 2)))
    on.exit(graphics::par(restore))
  }
  annotate <- function(at) {
    if (!is.null(panel$low)) {
      graphics::segments(panel$low, at, panel$high, col = "grey20", xpd = FALSE)
    }
    if (has_rows(panel)) {
      text <- rows_text(panel$rows)
      graphics::mtext(
        text, 4L, 0.2,
        at = seq_along(text), las = 1L, col = "grey35",
        cex = min(0.7, row_labels(text)$cex) * graphics::par("cex")
      )
    }
    draw_note(if (!is.null(given[["main"]])) style$main, panel$note)
  }
  draw_bar_rows(panel$y, plot_text(panel$x), fill, style, frame, key, annotate)
}

# One call may style the curves of some features and the rows of others.
curve_styles <- c("col", "type", "lty", "lwd", "pch", "ylim")

draw_ridges <- function(panel, given, ...) {
  style <- list(
    xlim = range(panel$x), xlab = panel$name, main = panel$measure, xaxt = "n"
  )
  frame <- given[!names(given) %in% curve_styles]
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
  given[c(curve_styles, "border", "xlim")] <- NULL
  draw_map(values, look, style, given)
}
