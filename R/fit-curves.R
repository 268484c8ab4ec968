# What the table of a number needs to be a curve: fewer knots, and a rule for
# extrapolation. Tables are classes x bins.

# A knot goes if the line between its neighbours passes this near, in log odds.
knot_tolerance <- 0.002
# A curve is rough if it rises and falls by more than so many times its range.
# Its end then says little of what lies beyond, as one day does of the next.
rough_variation <- 5

# The values at the bins `i` of the lines between the bins `left` and `right`.
on_lines <- function(table, bins, i, left, right) {
  at <- bins$at / 2
  onward <- (at[i] - at[left]) / (at[right] - at[left])
  from <- table[, left, drop = FALSE]
  from + (table[, right] - from) * each_class(onward, nrow(table))
}

# The knots that a curve needs, which keeps its SQL short. Every other knot is
# tried in each pass, so that its neighbours stay.
needed_knots <- function(table, bins) {
  knots <- which(bins$curve)
  for (pass in 1:6) {
    size <- tabulate(bins$owner[knots])
    place <- sequence(size)
    i <- which(place %% 2L == pass %% 2L & place > 1L & place < rep(size, size))
    off <- table[, knots[i], drop = FALSE] -
      on_lines(table, bins, knots[i], knots[i - 1L], knots[i + 1L])
    near <- colSums(abs(off) < knot_tolerance) %in% nrow(off)
    knots <- knots[replace(place > 0L, i[near], FALSE)]
  }
  knots
}

# The table with its curves straight between the `knots`.
straighten <- function(table, bins, knots) {
  gone <- setdiff(which(bins$curve), knots)
  left <- findInterval(gone, knots)
  table[, gone] <- on_lines(table, bins, gone, knots[left], knots[left + 1L])
  table
}

# By feature, whether its curve is rough.
is_rough <- function(table, bins) {
  curve <- which(bins$curve)
  owner <- bins$owner[curve]
  first <- !duplicated(owner)
  last <- !duplicated(owner, fromLast = TRUE)
  steps <- table[, curve, drop = FALSE] - table[, curve - !first, drop = FALSE]
  excess <- sum_by(colSums(abs(steps)), owner, length(bins$size))[owner[first]]
  for (k in seq_len(nrow(table))) {
    sorted <- table[k, curve][order(owner, table[k, curve])]
    excess <- excess - rough_variation * (sorted[last] - sorted[first])
  }
  replace(bins$number, bins$number, excess > knot_tolerance)
}

# Just beyond the values of the bins `line`, by the mean width of one.
outer_limits <- function(bins, line, widths) {
  ends <- c(min(bins$low[line]), max(bins$high[line]))
  ends + c(-1, 1) * widths * diff(ends / sum(bins$curve[line]))
}

# classes x 2: the ends of Tukey's resistant line through the curve on `line`,
# which a few odd days do not tilt. They stay within the curve's own range.
trend_ends <- function(table, bins, line) {
  t(apply(table[, line, drop = FALSE], 1L, function(curve) {
    trend <- stats::fitted(stats::line(bins$at[line] / 4, curve))
    pmin(pmax(trend[c(1L, length(line))], min(curve)), max(curve))
  }))
}
