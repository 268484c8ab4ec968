# What a panel of effects rests on: its error bands, its rows, and the values
# that stand beside its curve. show-panel.R describes the fields.

# The share of a curve's plot, at the bottom, that shows where the rows lie.
strip_share <- 0.14
# Up to this many values each show their number of rows.
most_counted <- 10L

# Below this a class is as good as ruled out, and a Gaussian falls on so steeply
# that it would flatten the other curves.
lowest_evidence <- -6

has_rows <- function(panel) length(panel$rows) > 0L && !anyNA(panel$rows)

# With few digits, so that neighbours have room.
rows_text <- function(rows) {
  unit <- findInterval(rows, c(1e4, 1e6, 1e9))
  number <- rows / 1000^unit
  number <- ifelse(number < 100, round(number, 1L), round(number))
  sprintf("%g%s", number, c("", "k", "M", "G")[unit + 1L])
}

# The range of the values and of 0, and as much of the bands as leaves large
# values half the plot. The rest of a band runs off the edge.
effect_range <- function(panel) {
  ends <- range(0, panel$y, panel$aside$y)
  bands <- c(panel$low, panel$high, panel$aside$low, panel$aside$high)
  reach <- ends + c(-1, 1) * max(diff(ends) / 2, 1)
  ends <- range(ends, pmin(pmax(bands, reach[1L]), reach[2L]), na.rm = TRUE)
  if (ncol(panel$y) > 1L) pmax(ends, lowest_evidence) else ends
}

# Where the values aside go: at their own place if that is near the curve, and
# otherwise in slots to its right. Gives their `at`, which are `slotted`, and
# the size of their labels.
aside_places <- function(panel) {
  at <- panel$aside$number
  ends <- range(panel$x)
  width <- diff(ends)
  slotted <- is.na(at) | abs(at - mean(ends)) > 0.6 * width
  count <- sum(slotted)
  inches <- 1.15 * text_inches(panel$aside$x[slotted], 0.85)
  needed <- inches / graphics::par("pin")[1L]
  slot <- min(max(needed, 0.1), 0.45 / count)
  step <- width * slot / (1 - count * slot)
  at[slotted] <- ends[2L] + step * (seq_len(count) - 0.15)
  list(
    at = at, slotted = slotted, cex = 0.85 * min(slot / needed, 1),
    xlim = range(ends, at, at[slotted] + 0.3 * step)
  )
}

draw_band <- function(x, low, high, colour, steps) {
  if (steps) {
    x <- rep(x, each = 2L)[-1L]
    low <- utils::head(rep(low, each = 2L), -1L)
    high <- utils::head(rep(high, each = 2L), -1L)
  }
  # A device can fail to fill a shape that reaches very far outside it.
  limits <- graphics::par("usr")[3:4]
  limits <- limits + c(-100, 100) * diff(limits)
  graphics::polygon(
    c(x, rev(x)), pmin(pmax(c(low, rev(high)), min(limits)), max(limits)),
    col = grDevices::adjustcolor(colour, 0.17), border = NA
  )
}

# `places` come from aside_places(), and `colours` has one per column of `y`.
draw_curve_support <- function(panel, places, colours) {
  aside <- panel$aside
  count <- ncol(panel$y)
  for (k in seq_len(count)) {
    colour <- colours[k]
    if (!is.null(panel$low) && !anyNA(panel$low[, k])) {
      draw_band(panel$x, panel$low[, k], panel$high[, k], colour, panel$steps)
    }
    if (is.null(aside)) next
    at <- places$at + graphics::xinch(0.04 * (k - (count + 1) / 2))
    graphics::segments(at, aside$low[, k], y1 = aside$high[, k], col = colour)
    graphics::points(at, aside$y[, k], pch = 19L, col = colour)
  }
  if (has_rows(panel)) draw_row_strip(panel, places)
  if (any(places$slotted)) {
    graphics::mtext(
      aside$x[places$slotted], 1L, graphics::par("mgp")[2L],
      at = places$at[places$slotted], cex = places$cex * graphics::par("cex")
    )
  }
}

strip_height <- function(share) graphics::grconvertY(strip_share * share, "npc")

# A histogram under a curve of many values, and else a bar for each value.
draw_row_strip <- function(panel, places) {
  at <- c(panel$x, places$at)
  rows <- c(panel$rows, panel$aside$rows)
  line <- seq_along(panel$x)
  many <- length(line) > most_counted
  half <- graphics::xinch(0.025)
  left <- at - half
  right <- at + half
  height <- rows / max(rows, 1e-300)
  if (many) {
    edges <- seq(min(panel$x), max(panel$x), length.out = 21L)
    ends <- c(panel$x[1L], panel$x[-1L] - diff(panel$x) / 2, max(panel$x))
    # The first and last values also stand for the rows beyond them.
    below <- c(0, cumsum(panel$rows))
    binned <- diff(stats::approx(ends, below, edges, ties = "ordered")$y)
    height <- c(binned, rows[-line]) / max(binned, rows[-line], 1e-300)
    left <- c(edges[-21L], left[-line])
    right <- c(edges[-1L], right[-line])
  }
  top <- strip_height(0.55 * height + 0.03 * (height > 0))
  graphics::rect(left, strip_height(0), right, top, col = "grey65", border = NA)
  counted <- which(c(rep(!many, length(line)), !many | places$slotted))
  # The last point of steps only ends the last one.
  if (panel$steps) counted <- setdiff(counted, length(line))
  # An axis leaves out a label that would run into the one before.
  graphics::axis(
    3L, at[counted], rows_text(rows[counted]), FALSE,
    pos = strip_height(0.7), mgp = c(0, 0, 0), las = 1L, gap.axis = 0.25,
    cex.axis = 0.7, col.axis = "grey35"
  )
}
