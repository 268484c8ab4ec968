# Kernel statistics of a remote table: the occupied bins of a power-of-two
# lattice, which bin_points() joins into those of a fit in memory.
#
# The lattice must be much finer than the bandwidth, which follows the smaller
# of the sd and the IQR. The first scan trusts the sd. Each later one splits the
# bins that prove too wide, until the quartiles and the common values stand
# alone, as src/core/density/kernel_plan.h has them.
#
# A *plan* cuts one class's values of one feature into zones at its `breaks`.
# It has a `step` for each zone: 0 joins no values, and -1 skips the zone, whose
# bins it has `kept`.

# kMostExactValues in src/core/density/kernel_plan.h.
most_exact_rows <- 8192

fetch_bins <- function(rows, j, settings) {
  moments <- fetch_moments(rows, j)
  overall <- overall_moments(moments)
  check_scale(overall, sample_sd(overall), names(rows$features)[j])
  rule <- lattice_rule(moments, settings)
  widest <- function(i, iqr) {
    min(rule$bandwidth[i], min(rule$per_iqr[i], 1 / 16) * iqr) / 32
  }
  sd <- sample_sd(moments)
  many <- rep_len(rows$counts > most_exact_rows, length(sd))
  plans <- lapply(seq_along(sd), function(i) {
    if (moments$n[i] > 0) list(step = if (many[i]) widest(i, sd[i]) else 0)
  })
  lattices <- vector("list", length(sd))
  while (length(todo <- which(lengths(plans) > 0L)) > 0L) {
    found <- fetch_lattice(rows, j, plans)
    for (i in todo) {
      bins <- rbind(plans[[i]]$kept, found[[i]])
      sums <- cbind(1, bins$at) * bins$weight
      check_same_rows(
        colSums(sums), moments$n[i] * c(1, moments$mean[i]), colSums(abs(sums))
      )
      lattices[[i]] <- bins[order(bins$low), ]
      plans[i] <- list(finer_plan(lattices[[i]], function(iqr) widest(i, iqr)))
    }
  }
  cell <- rep(seq_along(lattices), vapply(lattices, NROW, 0L))
  step <- vapply(lattices, function(bins) max(bins$high - bins$low, 0), 0)
  field <- function(name) as.double(joined(lattices, name))
  bin_points(moments, cell, field("at"), field("weight"), settings, step = step)
}

# The plan for the next scan, or NULL if `bins` are fine enough.
finer_plan <- function(bins, widest) {
  passed <- cumsum(bins$weight)
  total <- passed[length(passed)]
  margin <- 1.5 * total / sqrt(sum(bins$size)) + 1
  # The first and last bin that may hold each quartile, also after a merge.
  ranks <- rep(c(0.25, 0.75) * (total - 1), each = 2L) + c(-margin, margin)
  ends <- pmin(findInterval(ranks, passed) + 1L, length(passed))
  alone <- bins$weight >= total / 64
  alone[c(ends[1L]:ends[2L], ends[3L]:ends[4L])] <- TRUE
  iqr <- max(bins$high[ends[3L]] - bins$low[ends[2L]], 0)
  # If one value holds both quartiles, the bandwidth follows the sd.
  limit <- widest(if (ends[1L] == ends[4L]) Inf else iqr)
  width <- bins$high - bins$low
  wide <- width > limit * !alone
  if (!any(wide)) {
    return(NULL)
  }
  needed <- ifelse(alone, width / 1024 * (bins$size > most_exact_rows), Inf)
  first <- which(diff(alone) != 0) + 1L
  zone <- findInterval(seq_along(alone), first) + 1L
  step <- c(tapply(ifelse(wide, pmin(needed, limit / 2), -1), zone, max))
  list(
    breaks = bins$low[first] - (bins$low[first] - bins$high[first - 1L]) / 3,
    step = step, kept = bins[step[zone] < 0, ]
  )
}

# For each plan, its occupied bins: their `size` in rows, their `weight`, their
# mean `at`, and their `low` and `high` values.
fetch_lattice <- function(rows, j, plans) {
  feature <- rep(seq_along(j), each = length(rows$classes))
  zones <- max(lengths(lapply(plans, `[[`, "step")))
  padded <- function(field, filler) {
    matrix(vapply(plans, function(plan) {
      c(plan[[field]], rep(filler, zones))[seq_len(zones)]
    }, numeric(zones)), zones)
  }
  breaks <- padded("breaks", 1e308)[-zones, , drop = FALSE]
  step <- padded("step", -1)
  step <- sign(step) * 2^floor(log2(abs(step)))
  scan <- function(batch) {
    fetch(rows$db, lattice_query(rows, j, batch, breaks, step), "kernel bins")
  }
  todo <- unique(feature[lengths(plans) > 0L])
  bins <- do.call(rbind, lapply(in_batches(todo, rows$db$columns %/% 2L), scan))
  cell <- as.integer((bins$zone_id - 1) %/% zones + 1)
  if (nrow(bins) > max_cells()) {
    sizes <- tabulate(feature[cell], length(j))
    abort_too_large(sizes, names(rows$features)[j])
  }
  mean <- bins$edge + bins$offsets / bins$weight
  bins$at <- pmin(pmax(mean, bins$low), bins$high)
  split(bins, factor(cell, seq_along(plans)))
}

# `breaks` and `step` have a column for each class and feature.
lattice_query <- function(rows, j, batch, breaks, step) {
  db <- rows$db
  x <- paste0("x", batch)
  cell <- sprintf("y + %.0f", (batch - 1L) * length(rows$classes))
  from <- coded_rows_query(rows, sql_as(rows$sql[j[batch]], x))
  long <- db$unpivot("w", list(cell = cell, x = x), from)
  below <- vapply(seq_len(nrow(breaks)), function(k) {
    paste("x <", sql_element(db, breaks[k, ], "cell"))
  }, "")
  zone <- sprintf(
    "%d * (cell - 1) + %s", nrow(step),
    sql_case(c(below, "1 = 1"), seq_len(nrow(step)))
  )
  placed <- select_query(
    c("w", "x", sql_as(zone, "zone_id")), long,
    paste0(" WHERE x IS NOT NULL", db$fence)
  )
  stepped <- select_query(
    c("*", sql_as(sql_element(db, step, "zone_id"), "step")), placed, db$fence
  )
  # Zero is often a tie, and the quotient of a value near it could underflow.
  # FLOOR() may give a 64-bit integer. Beyond its reach, x is on the lattice.
  edge <- paste(
    "CASE WHEN ABS(x) < step THEN SIGN(x) * step / 2",
    "WHEN ABS(x) < 9e15 * step THEN FLOOR(x / step) * step ELSE x END AS edge"
  )
  keyed <- select_query(c("*", edge), stepped, " WHERE step >= 0")
  aggregates <- c(
    size = sql_double(db, "COUNT(*)"), weight = sql_double(db, "SUM(w)"),
    low = "MIN(x)", high = "MAX(x)", offsets = weighted_sum(rows, "x - edge")
  )
  select_query(
    c("zone_id", "edge", sql_as(aggregates, names(aggregates))), keyed,
    paste0(" GROUP BY zone_id, edge", limit_clause(max_cells()))
  )
}
