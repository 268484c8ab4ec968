# A heat map with named rows and columns.

# `values` has dimnames, and NA for a blank cell. `look` is a list of:
#   colours  those of negative and of positive values
#   limit    the value with the full colour, if not the largest
#   text     a matrix of what to write in the cells, where it fits
#   dotted   a logical matrix of the cells to mark with a dot instead
#   note     for draw_note()
# `style` and `given` are ours and the user's arguments to plot.default().
draw_map <- function(values, look, style, given) {
  style <- utils::modifyList(style, given)
  room <- graphics::par("pin") * c(0.55, 0.75)
  fitted <- fit_labels(
    plot_text(rownames(values)), 0.33 * graphics::par("fin")[1L],
    room[2L] / nrow(values)
  )
  rows <- fitted$text
  cex <- fitted$cex
  columns <- plot_text(colnames(values))
  upright <- text_inches(columns, cex) * length(columns) < room[1L]
  slanted <- fit_labels(columns, 0.5 * room[2L], 0.8 * room[1L] / ncol(values))
  across <- slanted$cex
  if (!upright) columns <- slanted$text
  below <- if (upright) 1 else 0.71 * text_inches(columns, across) /
    line_inches() + 0.5 * count_lines(columns)
  left <- text_inches(rows, cex) / line_inches()
  titled <- 1.3 * lengths(list(style$xlab, style$ylab))
  restore <- graphics::par(
    mar = c(c(below, left) + titled + 1, graphics::par("mar")[3L], 3.6)
  )
  on.exit(graphics::par(restore))
  draw_titled(graphics::plot.default, list(
    x = NA, type = "n", xlim = c(0.5, ncol(values) + 0.5),
    ylim = c(nrow(values) + 0.5, 0.5), xaxs = "i", yaxs = "i", axes = FALSE
  ), utils::modifyList(style, list(xlab = "", ylab = "")))
  draw_titled(graphics::title, list(xlab = style$xlab, line = below + 0.8))
  draw_titled(graphics::title, list(ylab = style$ylab, line = left + 1))
  write <- function(...) graphics::text(..., xpd = NA)
  gap <- graphics::xyinch(0.4 * line_inches())
  write(0.5 - gap[1L], seq_along(rows), rows, adj = 1, cex = cex)
  write(
    seq_along(columns), nrow(values) + 0.5 - gap[2L], columns,
    srt = if (upright) 0 else 45, adj = if (upright) c(0.5, 1) else c(1, 0.7),
    cex = if (upright) cex else across
  )
  draw_note(look$note)
  look$limit <- look$limit %||% max(abs(values), 1e-9, na.rm = TRUE)
  draw_cells(values, look)
  draw_scale(values, look)
}

# `share` runs from -1 to 1.
map_shades <- function(share, colours) {
  ramp <- grDevices::colorRampPalette(c(colours[1L], "grey97", colours[2L]))
  ramp(201L)[round(100 * share) + 101L]
}

draw_cells <- function(values, look) {
  x <- c(col(values))
  y <- c(row(values))
  shades <- map_shades(values / look$limit, look$colours)
  graphics::rect(
    x - 0.5, y - 0.5, x + 0.5, y + 0.5,
    col = shades, border = "white", lwd = 0.5
  )
  text <- replace(look$text %||% format_digits(values), is.na(values), "")
  if (any(look$dotted)) {
    text[look$dotted] <- ""
    graphics::points(
      x[look$dotted], y[look$dotted],
      pch = 16L, col = "grey30", cex = min(0.6, 5 / max(dim(values)))
    )
  }
  room <- graphics::par("pin") / rev(dim(values))
  cex <- min(0.9, c(0.8, 1.05) * room / c(text_inches(text), line_inches()))
  if (cex >= 0.5) {
    dark <- colSums(grDevices::col2rgb(shades) * c(0.3, 0.6, 0.1)) < 130
    graphics::text(x, y, text, cex = cex, col = ifelse(dark, "white", "black"))
  }
}

# The colours' meaning, in the right margin.
draw_scale <- function(values, look) {
  share <- seq(if (any(values < 0, na.rm = TRUE)) -1 else 0, 1, by = 0.02)
  height <- function(at) {
    graphics::grconvertY(0.2 + 0.6 * (at - share[1L]) / (1 - share[1L]), "npc")
  }
  x <- ncol(values) + 0.5 + graphics::xinch(c(0.4, 1) * line_inches())
  graphics::rect(
    x[1L], height(share - 0.015), x[2L], height(share + 0.015),
    col = map_shades(share, look$colours), border = NA, xpd = NA
  )
  ticks <- unique(c(share[1L], 0, 1))
  graphics::text(
    x[2L], height(ticks), signif(ticks * look$limit, 2L),
    pos = 4L, offset = 0.2, cex = 0.75, xpd = NA
  )
}
