# The terms of a fitted model or a scorecard as SQL: see term-term.R. `values`
# holds a feature's value for each axis, as match_table() reads it.

# The bin of a value on an axis, as axis_bins() finds it. It is never NULL.
# `then` gives the SQL for each of a few bins, in place of its number.
bin_sql <- function(plan, value, axis, then = NULL) {
  db <- plan$db
  bins <- then %||% seq_len(axis_size(axis))
  regular <- seq_along(bins) <= regular_size(axis)
  rest <- bins[!regular]
  if (has_levels(axis)) {
    own <- axis$bin > 0L
    found <- level_sql(db, value, axis$levels[own], bins[axis$bin[own]])
    present <- if (rest[1L] != rest[2L]) present_sql(db, value, axis$levels)
    rest <- sql_case(present, rest[1L], otherwise = rest[2L])
    return(sprintf("COALESCE(%s, %s)", found, rest))
  }
  x <- finite_columns(plan, value)
  found <- if (is.null(then)) {
    interval_sql(plan, x, axis$breaks)
  } else {
    chain_sql(db, x, axis$breaks, bins[regular])
  }
  with_special_values(db, x, axis$special, found, rest)
}

# kSpecialTolerance in src/core/data/axis.cpp.
special_tolerance <- 2^-23

# `regular` unless the number `x` is special or NULL. `then` has the SQL for
# each special value, and last for NULL.
with_special_values <- function(db, x, special, regular, then) {
  near <- which(special != floor(special))
  reach <- sql_number(db, special_tolerance * abs(special[near]))
  # An exact match wins, which needs saying only if there is another value.
  exact <- setdiff(seq_along(special), if (length(special) == 1L) near)
  special <- sql_number(db, special)
  sql_case(
    c(
      sprintf("%s = %s", x, special[exact]),
      sprintf("ABS(%s - %s) <= %s", x, special[near], reach)
    ),
    then[c(exact, near)],
    otherwise = sprintf("COALESCE(%s, %s)", regular, then[length(then)])
  )
}

# The entry of a term with these axes, as term_entries() finds it.
entry_sql <- function(plan, values, axes) {
  bins <- add_columns(plan, unlist(Map(bin_sql, list(plan), values, axes)))
  if (length(axes) == 1L) {
    return(bins)
  }
  sprintf("%s + %d * (%s - 1)", bins[1L], axis_size(axes[[1L]]), bins[2L])
}

# The shape "binned": see sql-score.R.
binned_sql <- function(plan, terms, values, j, exact) {
  mapply(function(term, values) {
    table <- if (exact) term$table else relative_table(term$table)
    if (term$interpolate && regular_size(term$axes[[1L]]) > 1L) {
      curve_sql(plan, values[[1L]], term$axes[[1L]], table, kinks(term))
    } else {
      entries_sql(plan, values, term$axes, table)
    }
  }, unpack_terms(terms)[j], values)
}

# For each class, its row of a classes x entries table at the values' entry. A
# single short row, as a scorecard has, is one CASE that anyone can read.
entries_sql <- function(plan, values, axes, table) {
  used <- used_rows(table)
  size <- max(ncol(table) - 1L, length(axes[[1L]][["levels"]]))
  if (length(axes) > 1L || sum(used) != 1L || size > few_keys) {
    # In SQLite, one entry of 17 digits would widen all the others.
    rounded <- all(abs(table - round(table, table_decimals)) < 1e-15)
    digits <- if (rounded) near_digits else exact_digits
    return(table_sql(plan$db, table, entry_sql(plan, values, axes), digits))
  }
  then <- sql_number(plan$db, table[used, ])
  ifelse(used, bin_sql(plan, values[[1L]], axes[[1L]], then), NA)
}

# Decimals past these are the noise of a subtraction.
table_decimals <- 12L

# Where only the differences between classes count, the first needs no table.
# One class's table keeps its digits, so that equal points still tie.
relative_table <- function(table) {
  if (sum(used_rows(table)) <= 1L) {
    return(table)
  }
  round(table - each_class(table[1L, ], nrow(table)), table_decimals)
}

# A knot this near the line between its neighbours is on it but for rounding.
collinear_tolerance <- 1e-13

# The positions of the knots that a curve needs: its ends, and where it bends.
kinks <- function(term) {
  # Halved, so that no difference overflows.
  at <- term$axes[[1L]]$knots / 2
  inner <- seq_along(at)[-c(1L, length(at))]
  value <- function(i) term$table[, i, drop = FALSE]
  onward <- (at[inner] - at[inner - 1L]) / (at[inner + 1L] - at[inner - 1L])
  from <- value(inner - 1L)
  rise <- (value(inner + 1L) - from) * each_class(onward, nrow(from))
  off <- value(inner) - from - rise
  straight <- onward > 0 & onward < 1 & colSums(abs(off)) < collinear_tolerance
  setdiff(seq_along(at), inner[which(straight)])
}

# For each class, the straight lines between the knots that are `kept`. Each has
# one end at an odd knot and one at an even knot. With an array for either kind,
# each value is written once, and no slope at all.
curve_sql <- function(plan, value, axis, table, kept) {
  db <- plan$db
  knots <- with_distinct_ends(axis$knots[kept])
  last <- length(knots)
  odd <- seq_len(last) %% 2L == 1L
  x <- finite_columns(plan, value)
  line <- add_columns(plan, interval_sql(plan, x, knots[-c(1L, last)]))
  index <- sprintf(db$half, paste(line, "+", 2:1))
  ends <- sql_number(db, knots[c(1L, last)])
  beyond <- paste(x, c("<", ">"), ends)
  at <- add_columns(plan, c(
    sql_case(beyond, ends, otherwise = sprintf(db$flush, x)),
    sql_element(db, knots[odd], index[1L]),
    sql_element(db, knots[!odd], index[2L])
  ))
  share <- add_columns(
    plan, sprintf("(%1$s - %2$s) / (%3$s - %2$s)", at[1L], at[2L], at[3L])
  )
  apply(table, 1L, function(values) {
    if (all(values == 0)) {
      return(NA_character_)
    }
    regular <- sprintf(
      "%2$s * (1 - %1$s) + %3$s * %1$s", share,
      sql_element(db, values[kept][odd], index[1L], near_digits),
      sql_element(db, values[kept][!odd], index[2L], near_digits)
    )
    rest <- sql_number(db, values[-seq_along(axis$knots)])
    with_special_values(db, x, axis$special, regular, rest)
  })
}

# No value falls on an inner line of no width, but one at an end would divide
# by 0. It is widened by a last bit.
with_distinct_ends <- function(knots) {
  last <- length(knots)
  ends <- c(1L, last)
  tied <- knots[ends] == knots[c(2L, last - 1L)]
  bit <- pmax(abs(knots[ends]) * .Machine$double.eps, 1e-140)
  replace(knots, ends, knots[ends] + tied * c(-1, 1) * bit)
}
