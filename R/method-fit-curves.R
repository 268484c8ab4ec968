# From the table of a number to the curve that scores it.

# A knot goes if the line between its neighbours passes this near, in log odds.
knot_tolerance <- 0.002
# Values are stored to so many decimals, which keeps their SQL short.
table_digits <- 6L
# A curve is carried beyond the training values unless it rises and falls by
# more than so many times its range. Then its end says little of what lies
# beyond, as the last day of a season does not, so a date is allowed the least.
most_swings <- c(number = 5, date = 1)

# Every other knot is tried in each pass, so that its neighbours stay.
thin_curves <- function(table, cells) {
  kept <- cells$on_line & cells$number[cells$owner]
  curve <- which(kept)
  between <- function(i, left, right) {
    at <- cells$at / 2
    onward <- (at[i] - at[left]) / (at[right] - at[left])
    from <- table[, left, drop = FALSE]
    from + (table[, right] - from) * each_class(onward, nrow(table))
  }
  for (pass in 1:6) {
    knots <- which(kept)
    size <- tabulate(cells$owner[knots])
    place <- sequence(size)
    inner <-
      which(place %% 2L == pass %% 2L & place > 1L & place < rep(size, size))
    off <- table[, knots[inner], drop = FALSE] -
      between(knots[inner], knots[inner - 1L], knots[inner + 1L])
    kept[knots[inner][colSums(!abs(off) < knot_tolerance) %in% 0]] <- FALSE
  }
  knots <- which(kept)
  gone <- curve[!kept[curve]]
  left <- findInterval(gone, knots)
  table[, gone] <- between(gone, knots[left], knots[left + 1L])
  list(table = table, kept = kept)
}

# By feature, the share of a curve's ends that holds beyond the training values.
carried_shares <- function(table, cells, curve, units) {
  table <- table[, curve, drop = FALSE]
  owner <- cells$owner[curve]
  carried <- rep(1, length(cells$size))
  last <- length(curve)
  if (last == 0L) {
    return(carried)
  }
  steps <- colSums(abs(table[, -1L, drop = FALSE] - table[, -last]))
  starts <- c(TRUE, diff(owner) != 0L)
  swings <- sum_by(c(0, steps) * !starts, cumsum(starts))
  range <- 0
  for (k in seq_len(nrow(table))) {
    sorted <- table[k, order(owner, table[k, ])]
    range <- range + sorted[c(starts[-1L], TRUE)] - sorted[starts]
  }
  dated <- units[cells$features[cells$number]] %in% names(instant_seconds)
  most <- most_swings[1L + dated] * range
  carried[cells$number] <- round(pmin((most + 1e-3) / (swings + 1e-3), 1)^4, 2L)
  carried
}

# The least and greatest values along each number's line, and the mean gap
# between its cells.
line_ends <- function(cells, features) {
  first <- match(features, cells$owner)
  low <- cells$low[first]
  high <- cells$high[first + cells$line[features] - 1L]
  size <- cells$line[features]
  list(low = low, high = high, gap = high / size - low / size)
}

# The curves through the `knots`. One that is not carried in full gains two
# knots at each end, between which it falls to its share.
carried_pieces <- function(cells, knots, values, carried) {
  owner <- cells$owner[knots]
  fading <- unique(owner[carried[owner] < 1])
  ends <- line_ends(cells, fading)
  first <- match(fading, owner)
  last <- length(owner) + 1L - match(fading, rev(owner))
  at <- c(cells$at[knots], ends$low, ends$high)
  share <- c(rep(1, length(at)), rep(carried[fading], 2L))
  at <- c(at, ends$low - ends$gap, ends$high + ends$gap)
  from <- c(seq_along(knots), rep(c(first, last), 2L))
  order <- order(owner[from], at)
  distinct <- c(TRUE, diff(at[order]) != 0 | diff(owner[from[order]]) != 0L)
  order <- order[is.finite(at[order]) & distinct]
  values <-
    values[, from[order], drop = FALSE] * each_class(share[order], nrow(values))
  size <- rle(owner[from[order]])$lengths
  linear_pieces(at[order], size, round(values, table_digits))
}

# Piecewise terms through the classes x knots `values`, with flat ends. A
# feature's first knot stands twice: once for the piece that runs leftwards.
linear_pieces <- function(knots, size, values) {
  owner <- rep(seq_along(size), size)
  used <- tabulate(owner[colSums(values != 0) > 0], length(size)) > 0L
  first <- cumsum(size) - size + 1L
  last <- cumsum(size)
  after <- replace(seq_along(knots) + 1L, last, last)
  slope <- (values[, after, drop = FALSE] - values) /
    each_class(replace(knots[after] - knots, last, 1), nrow(values))
  pieces <- 1L + size * used
  piece <- pmax(sequence(pieces, from = first - 1L), rep(first, pieces))
  slope <- slope[, piece, drop = FALSE]
  slope[, cumsum(pieces) - pieces + 1L] <- 0
  list(
    shape = "piecewise", limit = pmax(abs(knots[first]), abs(knots[last])),
    size = pieces, knots = knots[piece],
    coefficients = rbind(values[, piece, drop = FALSE], slope, 0 * slope)
  )
}
