# A counted pair can hold effects of its two features alone, above all if they
# are correlated. Those move to the features' own terms, so that a curve shows
# all that its feature does.

# This share of a bin's rows, and one more, hold its effect near 0. Without them
# two features that are nearly the same could share an effect in any way.
margin_ridge <- 0.01

# `start` is classes x cells, of the single features and then the counted pairs,
# whose cells have the weights `rows`.
move_margins <- function(start, cells, paired, rows) {
  scales <- paired$scales
  singles <- length(cells$owner)
  before <- cumsum(scales$size) - scales$size
  margins <- matrix(0, sum(scales$size), nrow(start))
  done <- 0L
  for (pair in seq_len(paired$counted)) {
    sides <- c(paired$first[pair], paired$second[pair])
    size <- scales$size[sides]
    own <- done + seq_len(prod(size))
    done <- done + length(own)
    table <- t(start[, singles + own, drop = FALSE])
    found <- additive_part(table, matrix(rows[own], size[1L]))
    start[, singles + own] <- t(table - found$cells)
    bins <- sequence(size, before[sides] + 1L)
    margins[bins, ] <- margins[bins, ] + found$bins
  }
  weight <- colSums(cells$counts)
  bins <- split(scales$bin, rep(seq_along(before), cells$size[scales$feature]))
  for (s in unique(c(paired$first, paired$second)[is_counted(paired)])) {
    own <- which(cells$owner == scales$feature[s])
    start[, own] <- start[, own] + t(spread_bins(
      margins[before[s] + seq_len(scales$size[s]), , drop = FALSE],
      bins[[s]] + 1L, cells$at[own],
      weight[own] * (cells$on_line[own] & cells$number[scales$feature[s]])
    ))
  }
  start
}

is_counted <- function(paired) seq_along(paired$first) <= paired$counted

# The least squares fit of a row effect and a column effect to a cells x classes
# `table`: the effects of both sides' `bins`, and their sum in all `cells`.
additive_part <- function(table, weight) {
  first <- c(row(weight))
  second <- c(col(weight))
  weighted <- t(table * c(weight))
  sums <- cbind(sum_by(weighted, first), sum_by(weighted, second))
  totals <- c(rowSums(weight), colSums(weight))
  system <- diag(totals * (1 + margin_ridge) + 1)
  system[cbind(first, nrow(weight) + second)] <- weight
  root <- chol(system)
  bins <- backsolve(root, backsolve(root, t(sums), transpose = TRUE))
  list(bins = bins, cells = bins[first, ] + bins[nrow(weight) + second, ])
}

# cells x classes: the effect of each cell's `bin`, which is 0 for none. Cells
# with weight `along` a curve follow the lines between the bins' centres.
spread_bins <- function(effects, bin, at, along) {
  spread <- rbind(0, effects)[bin + 1L, , drop = FALSE]
  line <- which(along > 0 & bin > 0L)
  used <- unique(bin[line])
  if (length(used) < 2L) {
    return(spread)
  }
  place <- match(bin[line], used)
  share <- along[line] / sum_by(along[line], place)[place]
  centre <- sum_by(share * at[line] / 2, place)
  left <- findInterval(at[line] / 2, centre, all.inside = TRUE)
  onward <- (at[line] / 2 - centre[left]) / (diff(centre)[left] + 1e-300)
  onward <- pmin(pmax(onward, 0), 1)
  spread[line, ] <-
    (1 - onward) * effects[used[left], ] + onward * effects[used[left + 1L], ]
  spread
}
