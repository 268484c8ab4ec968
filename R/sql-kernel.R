# Kernel statistics of a remote table: the occupied cells of a power-of-two
# lattice, which bin_points() joins into the bins of a fit in memory.
#
# The lattice must be much finer than the bandwidth, which follows the smaller
# of the sd and the IQR. The first scan trusts the sd, and bounds the IQR. Where
# that proves far smaller, more scans close in on the quartiles, each time with
# a finer lattice between them only, so that heavy tails cost few cells.

fetch_bins <- function(rows, j, moments, settings) {
  names <- vapply(rows$features[j], `[[`, "", "name")
  overall <- overall_moments(moments)
  check_scale(overall, sample_sd(overall), names)
  rule <- lattice_rule(moments, settings)
  sd <- sample_sd(moments)
  # The step that a bandwidth needs, and that gives the IQR to 1 part in 128.
  coarsest <- function(cell, iqr) {
    min(rule$bandwidth[cell] / 32, rule$per_iqr[cell] * iqr / 32, iqr / 256)
  }
  todo <- which(moments$n > 0)
  lattices <- lapply(todo, function(cell) {
    new_lattice(cell, coarsest(cell, 0.7 * sd[cell]))
  })
  bins <- vector("list", length(sd))
  while (length(lattices) > 0L) {
    found <- fetch_cells(rows, j, do.call(rbind, lattices))
    for (i in seq_along(lattices)) {
      lattice <- lattices[[i]]
      if (is_whole_line(lattice)) bins[[lattice[["cell"]]]] <- found[[i]]
      lattices[i] <- list(next_lattice(lattice, found[[i]], coarsest))
    }
    lattices <- Filter(Negate(is.null), lattices)
  }
  column <- function(name) as.double(unlist(lapply(bins, `[[`, name)))
  cell <- rep(seq_along(bins), vapply(bins, NROW, 0L))
  bin_points(moments, cell, column("at"), column("weight"), settings)
}

# Values outside `from` and `to` fall in one cell on each side.
new_lattice <- function(cell, step, from = -1e300, to = 1e300) {
  step <- if (step > 0) 2^floor(log2(step)) else 1
  c(cell = cell, step = step, from = from, to = to)
}

is_whole_line <- function(lattice) lattice[["from"]] == -1e300

# The lattice to try after one that gave `cells`, or NULL if none is needed.
next_lattice <- function(lattice, cells, coarsest) {
  cell <- lattice[["cell"]]
  whole <- is_whole_line(lattice)
  if (NROW(cells) == 0L || (whole && all(cells$low == cells$high))) {
    return(NULL)
  }
  iqr <- iqr_bounds(cells)
  if (is_flat(iqr$upper, iqr$from)) {
    return(NULL)
  }
  if (iqr$lower < iqr$upper / 2) {
    step <- min(iqr$upper / 1024, lattice[["step"]] / 2)
    return(new_lattice(cell, step, iqr$from, iqr$to))
  }
  step <- coarsest(cell, iqr$lower)
  # Half of it, so that the next scan's own bounds find it fine enough.
  if (!whole || lattice[["step"]] > step) new_lattice(cell, step / 2)
}

# Bounds on the type 7 IQR, and the range of the values that decide it.
iqr_bounds <- function(cells) {
  passed <- cumsum(cells$weight)
  rank <- c(0.25, 0.75) * max(passed[length(passed)] - 1, 0)
  holder <- function(rank) pmin(findInterval(rank, passed) + 1L, length(passed))
  below <- holder(floor(rank))
  above <- holder(ceiling(rank))
  quartiles <- function(x) x[below] + rank %% 1 * (x[above] - x[below])
  low <- quartiles(cells$low)
  high <- quartiles(cells$high)
  list(
    lower = low[2L] - high[1L], upper = high[2L] - low[1L],
    from = cells$low[below[1L]], to = cells$high[above[2L]]
  )
}

# For each row of `lattices`, its occupied cells in order: their weight, their
# mean `at`, and their `low` and `high` values.
fetch_cells <- function(rows, j, lattices) {
  classes <- length(rows$classes)
  features <- unique((lattices[, "cell"] - 1L) %/% classes + 1L)
  cells <- do.call(rbind, lapply(
    in_batches(features, rows$db$columns %/% 2L),
    function(batch) {
      query <- cells_query(rows, j, batch, lattices)
      fetch(rows$db, paste0(query, limit_clause(max_cells())), "kernel bins")
    }
  ))
  if (nrow(cells) > max_cells()) {
    names <- vapply(rows$features[j], `[[`, "", "name")
    feature <- (cells$cell - 1L) %/% classes + 1L
    abort_too_large(tabulate(feature, length(j)), names)
  }
  mean <- cells$edge + cells$offsets / cells$weight
  cells$at <- pmin(pmax(mean, cells$low), cells$high)
  cells <- cells[order(cells$low), ]
  split(cells, factor(as.integer(cells$cell), as.integer(lattices[, "cell"])))
}

cells_query <- function(rows, j, batch, lattices) {
  db <- rows$db
  classes <- length(rows$classes)
  x <- paste0("x", batch)
  cases <- list(cell = sprintf("y + %.0f", (batch - 1L) * classes), x = x)
  values <- sprintf(db$flush, rows$sql[j[batch]])
  from <- coded_rows_query(rows, sql_as(values, x))
  long <- unpivot_query(db, "w", cases, from)
  # A step of 0 marks the classes that need no further scan.
  settings <- matrix(0, classes * length(j), 3L)
  settings[lattices[, "cell"], ] <- lattices[, c("step", "from", "to")]
  settings <- apply(settings, 2L, sql_element, db = db, index = "cell")
  placed <- select_query(
    c("cell", "w", "x", sql_as(settings, c("step", "first_x", "last_x"))), long,
    paste0(" WHERE x IS NOT NULL", db$fence)
  )
  # FLOOR() may give a 64-bit integer. Beyond its reach, x is on the lattice.
  edge <- paste(
    "CASE WHEN x < first_x THEN -1e300 WHEN x > last_x THEN 1e300",
    "WHEN ABS(x) < 9e15 * step THEN FLOOR(x / step) * step ELSE x END"
  )
  aggregates <- c(
    weight = sql_double(db, "SUM(w)"), low = "MIN(x)", high = "MAX(x)",
    offsets = "SUM(CASE WHEN ABS(edge) < 1e300 THEN w * (x - edge) ELSE 0 END)"
  )
  keyed <- select_query(c("*", sql_as(edge, "edge")), placed, " WHERE step > 0")
  select_query(
    c("cell", "edge", sql_as(aggregates, names(aggregates))), keyed,
    " GROUP BY cell, edge"
  )
}
