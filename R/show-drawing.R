# Drawing that the plots share.

# More colours than this cannot be told apart.
most_colours <- 8L

# Okabe and Ito's palette, with the colours that read best on white first.
class_colours <- function(count) {
  palette <- grDevices::palette.colors(palette = "Okabe-Ito")
  rep_len(unname(palette[c(6L, 2L, 4L, 7L, 8L, 3L, 1L, 5L)]), count)
}

# A class keeps its colour from plot to plot, if there are enough to go round.
colours_of <- function(drawn, live) {
  if (length(live) > most_colours) live <- drawn
  class_colours(length(live))[match(drawn, live)]
}

# The positions of the classes with most rows, in their own order.
largest_classes <- function(weights, most) {
  sort(utils::head(order(-weights), min(most, sum(weights > 0))))
}

# Says so, if only some of the classes are shown.
classes_note <- function(shown, total) {
  if (shown < total) {
    paste("the", shown, "largest of", format_count(total), "classes")
  }
}

# The `col`, `lty` and `lwd` of each class's line: the user's, or else ours.
line_marks <- function(count, given = list()) {
  ours <- list(col = class_colours(count), lty = c(1, 2, 4, 5, 6, 3), lwd = 2)
  lapply(utils::modifyList(ours, given)[names(ours)], rep_len, count)
}

# Calls a graphics function, with the user's arguments over the defaults.
draw_with <- function(draw, defaults, given = list()) {
  do.call(draw, utils::modifyList(defaults, given), quote = TRUE)
}

# As draw_with(), for a new plot whose titles may be long.
draw_titled <- function(draw, defaults, given = list()) {
  draw_with(draw, fit_titles(utils::modifyList(defaults, given)))
}

# An empty plot with a row per label, the first at the top, where row i is at
# y = i. `key` is a legend to leave room for. Gives the parameters to restore.
start_rows <- function(labels, style, given, key = NULL) {
  fitted <- row_labels(labels, graphics::par("pin")[2L] * (1 - key_share(key)))
  left <- text_inches(fitted$text, fitted$cex) / line_inches() + 1
  restore <- graphics::par(mar = replace(graphics::par("mar"), 2L, left))
  rows <- length(labels)
  top <- 0.4 - rows * (1 / (1 - key_share(key)) - 1)
  frame <- list(
    x = NA, type = "n", ylim = c(rows + 0.6, top), yaxs = "i", yaxt = "n",
    ylab = "", bty = "n"
  )
  draw_titled(graphics::plot.default, c(frame, style), given)
  ticks <- graphics::axTicks(1L)
  graphics::segments(ticks, 0.4, ticks, rows + 0.6, col = "grey90")
  graphics::mtext(
    fitted$text, 2L, 0.5,
    at = seq_len(rows), las = 1L, cex = fitted$cex * graphics::par("cex")
  )
  restore
}

# A legend of classes. Along the top or bottom it is as wide as the plot.
new_key <- function(classes, position = "top", cex = 0.9, box = FALSE) {
  list(
    labels = plot_text(classes), position = position, cex = cex, box = box
  )
}

key_layout <- function(key) {
  size <- graphics::par("pin")
  count <- length(key$labels)
  across <- key$position %in% c("top", "bottom")
  # The text shrinks until the legend fits.
  for (cex in key$cex * 0.9^(0:12)) {
    entry <- text_inches(key$labels, cex) + 3 * cex * line_inches()
    columns <- if (across) max(min(size[1L] %/% entry, count), 1) else 1
    rows <- ceiling(count / columns)
    share <- (rows + 1) * cex * line_inches() / size[2L]
    if (entry <= size[1L] && share <= if (across) 0.3 else 1) break
  }
  list(cex = cex, columns = ceiling(count / rows), share = share)
}

# The part of the plot's height to keep free for the legend.
key_share <- function(key) {
  if (identical(key$position, "top")) min(key_layout(key)$share, 0.5) else 0
}

# `marks` are legend()'s arguments for the lines, points or boxes.
draw_key <- function(key, marks) {
  if (is.null(key)) {
    return(invisible())
  }
  layout <- key_layout(key)
  marks <- lapply(marks, rep_len, length(key$labels))
  draw_with(graphics::legend, marks, list(
    x = key$position, legend = key$labels, ncol = layout$columns,
    cex = layout$cex, bty = if (key$box) "o" else "n", x.intersp = 0.6,
    text.width = 1.1 * max(graphics::strwidth(key$labels, cex = layout$cex))
  ))
}

# Small print between the title and the plot.
draw_note <- function(...) {
  note <- paste(c(...), collapse = "; ")
  cex <- min(0.8, title_size(note)) * graphics::par("cex")
  if (nzchar(note)) graphics::mtext(note, 3L, 0.1, cex = cex)
}

# Calls draw(panel, key) for each of `panels`, on one page under the `heading`.
# The legend goes in the first panel, or with its `marks` in one of its own. A
# single panel leaves the user's own layout alone.
draw_page <- function(panels, draw, key, marks = NULL, heading = NULL) {
  if (length(panels) == 1L) {
    return(draw(panels[[1L]], key))
  }
  key_panel <- !is.null(key) && !is.null(marks)
  columns <- ceiling(sqrt(length(panels) + key_panel))
  restore <- graphics::par(c("mfrow", "cex", "mar", "mgp", "oma"))
  on.exit(graphics::par(restore))
  graphics::par(
    mfrow = c(ceiling((length(panels) + key_panel) / columns), columns),
    mar = c(3.6, 3.6, 3.2, 0.8), mgp = c(2.3, 0.7, 0),
    oma = c(0, 0, 1.5 * length(heading), 0)
  )
  for (i in seq_along(panels)) draw(panels[[i]], if (i == 1L && !key_panel) key)
  for (i in seq_along(heading)) {
    room <- 0.95 * graphics::par("din")[1L] * graphics::par("cex")
    graphics::mtext(
      heading[i], 3L, 1.3 * (length(heading) - i),
      outer = TRUE, cex = min(0.8, room / text_inches(heading[i]))
    )
  }
  if (key_panel) {
    graphics::par(mar = c(0, 1, 1, 0))
    graphics::plot.new()
    draw_key(replace(key, c("position", "cex"), list("left", 1.1)), marks)
  }
}

# A row of bars for each row of `values`, with a colour per value in `fill`.
# annotate(at) draws over them, given the bars' middles.
draw_bar_rows <- function(values, labels, fill, style, given, key = NULL,
                          annotate = identity) {
  values <- as.matrix(values)
  restore <- start_rows(labels, style, given[names(given) != "border"], key)
  on.exit(graphics::par(restore))
  thickness <- 0.8 / ncol(values)
  edge <- row(values) - 0.4 + thickness * (col(values) - 1)
  graphics::rect(
    0, edge, values, edge + thickness,
    col = fill, border = given$border %||% NA
  )
  annotate(edge + thickness / 2)
  draw_key(key, list(fill = key$fill, border = NA))
}

# A plot of `curves`, which are list(x, y), with their line_marks().
# behind(colours) draws what goes under them.
draw_curves <- function(curves, marks, style, given, behind) {
  draw_titled(graphics::plot.default, c(style, x = NA, las = 1L), given)
  behind(marks$col)
  for (k in which(lengths(curves) > 0L)) {
    draw_with(graphics::lines, curves[[k]][c("x", "y")], lapply(marks, `[`, k))
  }
}
