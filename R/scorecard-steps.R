# Cuts a curve into steps: where they may start, and which lose least.

# Whether each number is neither missing nor `special`.
is_ordinary <- function(values, special) {
  value_bins(new_axis("", special = special), values) == 1L
}

# The limits that a step may start at: the roundest number between each two of
# about `count` quantiles, and on either side of a common value. `sorted` are
# the values, and `weights` theirs.
candidate_limits <- function(sorted, weights, count, unit) {
  last <- c(which(diff(sorted) != 0), length(sorted))
  if (length(last) > count) {
    below <- cumsum(weights)[last] / sum(weights)
    shares <- c(0.01, seq_len(count - 1L) / count, 0.99)
    common <- which(diff(c(0, below)) >= 1 / count)
    ends <- c(findInterval(shares, below) + 1L, outer(common, -1:1, `+`))
    last <- last[sort(unique(pmin(pmax(ends, 1L), length(last))))]
  }
  ends <- sorted[last]
  roundest(ends[-length(ends)], ends[-1L], unit, sorted)
}

# How far a four-byte float may move `x`, with room to spare. Values that are
# told apart by smaller steps than that have not been floats.
float_margin <- function(x, values) {
  spread <- if (length(values) > 0L) max(values) - min(values) else 0
  margin <- 2^-22 * pmax(abs(x), 1e-100)
  ifelse(spread > 1e-12 * abs(x), pmin(margin, 1e-4 * spread), margin)
}

# Whether none of the `sorted` values could cross each limit by a change in its
# last bits. Whole numbers have none to lose.
is_clear_limit <- function(limits, sorted) {
  margin <- float_margin(limits, sorted)
  first <- findInterval(limits - margin, sorted) + 1L
  last <- findInterval(limits + margin, sorted)
  near <- cbind(limits, sorted[first], c(0, sorted)[last + 1L])
  first > last | rowSums(near != round(near)) == 0
}

# The roundest number above each `low` and at most its `high` that is clear of
# the `sorted` values. It has at most 15 digits, which a text file and a
# spreadsheet keep, or else it is left out.
roundest <- function(low, high, unit, sorted) {
  power <- 10^floor(log10(high - low))
  options <- lapply(c(10, 5, 1, 0.5, 0.1, 0.05, 0.01, 0.005), function(times) {
    step <- times * power
    nearest <- round((low + high) / 2 / step) * step
    nearest + step * (signif(nearest, 15L) <= low)
  })
  # Where every round number is a value, the gap under `high` is still free.
  under <- sorted[findInterval(high, sorted, left.open = TRUE)]
  options <- c(options, list((under + high) / 2))
  if (unit %in% names(instant_seconds)) {
    seconds <- instant_seconds[[unit]]
    periods <- c("years", "months", "days", "hours", "mins")
    options <- c(lapply(periods, function(period) {
      as.double(trunc(.POSIXct(high * seconds, "UTC"), period)) / seconds
    }), options)
  }
  options <- as.double(sprintf("%.15g", unlist(options))) + 0
  fits <- options > low & options <= high & is_clear_limit(options, sorted)
  fits <- which(fits)
  gap <- (fits - 1L) %% length(low)
  sort(options[fits[!duplicated(gap)]])
}

# Joins neighbouring bins into at most `most` runs, and gives each bin's run.
# Half the weighted squares of `effect` that are lost, plus `rule$price` for
# each run, is least, and each run has `rule$least` of the `rows`.
best_runs <- function(effect, weights, rows, most, rule) {
  size <- length(effect)
  # By [last, first], the sum over the bins of one run.
  between <- function(x) outer(cumsum(x), cumsum(x) - x, `-`)
  gain <- between(weights * effect)^2 / pmax(between(weights), 1e-12) / 2
  gain[upper.tri(gain) | between(rows) < max(rule$least, 1e-9)] <- -Inf
  best <- gain[, 1L]
  totals <- best[size]
  firsts <- list(rep(1L, size))
  for (runs in seq_len(min(most, size))[-1L]) {
    both <- gain + rep(c(-Inf, best[-size]), each = size)
    firsts[[runs]] <- max.col(both, "first")
    best <- both[cbind(seq_len(size), firsts[[runs]])]
    totals[runs] <- best[size]
  }
  starts <- size + 1L
  count <- which.max(totals - rule$price * seq_along(totals))
  for (runs in rev(seq_len(count))) {
    starts <- c(firsts[[runs]][starts[1L] - 1L], starts)
  }
  findInterval(seq_len(size), starts)
}
