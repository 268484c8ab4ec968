# Values as bins, and bins as the columns of a classes x bins table. A term is
# NA if it is always 0.

# The most breaks to compare in turn, before a search by halves takes over.
few_breaks <- 7L

# `then` for each interval between the breaks, or NULL for a NULL `x`.
chain_sql <- function(db, x, breaks, then) {
  below <- sprintf("%s < %s", x, sql_number(db, breaks))
  sql_case(c(below, paste(x, "IS NOT NULL")), then)
}

# 1 + findInterval(x, breaks) for a finite `x`, or NULL. Without a search of the
# engine's own, each further layer halves the block of breaks that holds `x`.
# That writes a break once, in an array, where a tree would add a branch.
interval_sql <- function(plan, x, breaks) {
  db <- plan$db
  count <- length(breaks)
  if (count <= few_breaks) {
    return(chain_sql(db, x, breaks, seq_len(count + 1L)))
  }
  shared <- plan$shared[[x]]
  if (length(shared) > count && all(breaks %in% shared)) {
    fine <- add_columns(plan, interval_sql(plan, x, shared))
    return(sql_integer(db, 1L + findInterval(c(-Inf, shared), breaks), fine))
  }
  if (!is.null(db$interval)) {
    steps <- halving_steps(count)
    # sprintf() warns of an argument that the template does not use.
    return(
      suppressWarnings(sprintf(db$interval, sql_array(db, breaks), x, steps))
    )
  }
  if (!plan$layered) {
    tree <- sql_tree(x, sql_number(db, breaks), seq_len(count + 1L))
    return(sql_case(paste(x, "IS NOT NULL"), tree))
  }
  size <- 2^(floor(log2(count)) + 1L) / (few_breaks + 1L)
  found <- interval_sql(plan, x, breaks[seq(size, count, size)])
  while (size > 1) {
    middles <- breaks[seq(size / 2, by = size, length.out = count %/% size + 1)]
    block <- add_columns(plan, found)
    found <- sprintf(
      "2 * %s - CAST(%s < %s AS INTEGER)", block, x,
      sql_element(db, replace(middles, is.na(middles), Inf), block)
    )
    size <- size / 2
  }
  found
}

# From here on, one search among these breaks serves for any part of them.
share_search <- function(plan, value, breaks) {
  if (plan$layered) {
    plan$shared[[finite_columns(plan, value)]] <- sort(unique(breaks))
  }
}

# The numbers, with NULL for those that are not finite.
finite_columns <- function(plan, x) {
  template <- "CASE WHEN ABS(%1$s) < %2$s THEN %1$s END"
  add_columns(plan, sprintf(template, x, plan$db$infinity))
}

# The values within +-limit, and NULL for those that are not finite.
bounded_columns <- function(plan, x, limit) {
  db <- plan$db
  add_columns(plan, sprintf(
    paste(
      "CASE WHEN ABS(%1$s) <= %2$s THEN %3$s",
      "WHEN ABS(%1$s) < %4$s THEN SIGN(%1$s) * %2$s END"
    ),
    x, sql_number(db, limit), sprintf(db$flush, x), db$infinity
  ))
}

# As axis_bins(): the bin of a feature_values() `value`, or NULL. The numbers
# `apart` have bins of their own, after those of the breaks. `then` gives the
# SQL for each bin, in place of its number.
bin_sql <- function(plan, value, axis, then = NULL) {
  db <- plan$db
  own <- seq_along(axis$levels %||% c(0, axis$breaks))
  bins <- then %||% seq_len(bin_count(axis))
  missing <- if (isTRUE(axis$missing)) bins[length(bins)]
  if (is.null(axis$breaks)) {
    level <- level_sql(db, value, axis$levels, bins[own])
    if (is.null(missing)) {
      return(level)
    }
    # As a column, the search also serves a term with no bin for missing values.
    if (is.null(then)) level <- add_columns(plan, level)
    present <- present_sql(db, value, c(axis$levels, value$levels))
    return(sql_case(present, level, otherwise = missing))
  }
  x <- finite_columns(plan, value)
  limits <- sql_number(db, axis$limits)
  sql_case(
    c(
      sprintf("%s = %s", x, sql_number(db, c(axis$apart, axis$special))),
      if (!is.null(missing)) paste(x, "IS NULL"),
      if (length(limits) > 0L) paste(x, c("<", ">"), limits)
    ),
    c(
      bins[length(own) + seq_along(axis$apart)],
      rep(missing %||% "NULL", length(axis$special)), missing,
      rep("NULL", length(limits))
    ),
    otherwise = if (is.null(then)) {
      interval_sql(plan, x, axis$breaks)
    } else {
      chain_sql(db, x, axis$breaks, bins[own])
    }
  )
}

bin_count <- function(axis) axis_sizes(list(axis)) + length(axis$apart)

bin_column <- function(plan, value, axis) {
  add_columns(plan, bin_sql(plan, value, axis))
}

# The cell that the `bins` of one or two axes share. The first varies fastest.
cell_sql <- function(bins, first_size) {
  if (length(bins) == 1L) {
    return(bins[[1L]])
  }
  sprintf("%s + %.0f * (%s - 1)", bins[[1L]], first_size, bins[[2L]])
}

# The `values` that feature `j` sets apart, and their columns as a `table`.
apart_entries <- function(terms, j) {
  apart <- terms[["apart"]]
  if (is.null(apart)) {
    return(list(table = matrix(0, 1L, 0L)))
  }
  own <- sum(apart$size[seq_len(j - 1L)]) + seq_len(apart$size[j])
  list(values = apart$values[own], table = apart$table[, own, drop = FALSE])
}

# Decimals past these are the noise of a subtraction.
table_decimals <- 12L

# Where only the differences between classes count, the first needs no table.
short_table <- function(table, relative) {
  if (!relative || !all(is.finite(table))) {
    return(table)
  }
  round(table - each_class(table[1L, ], nrow(table)), table_decimals)
}

used_rows <- function(table) rowSums(is.na(table) | table != 0) > 0

# For each class, its row of the table at `index`.
table_sql <- function(db, table, index, digits = exact_digits) {
  sql <- rep(NA_character_, nrow(table))
  for (k in which(used_rows(table))) {
    sql[k] <- sql_element(db, table[k, ], index, digits)
  }
  sql
}

# For each class, the column of `table` for the value's bin, or that of `apart`.
# A single short row, as a scorecard has, is one CASE that anyone can read.
binned_sql <- function(plan, value, axis, table, apart) {
  missing <- is.na(apart$values)
  if (is.null(axis$levels)) axis$apart <- apart$values[!missing]
  axis$missing <- any(missing)
  own <- c(which(!missing)[seq_along(axis$apart)], which(missing))
  if (length(own) > 0L) table <- cbind(table, apart$table[, own, drop = FALSE])
  used <- used_rows(table)
  if (sum(used) != 1L || ncol(table) > few_keys) {
    return(table_sql(plan$db, table, bin_column(plan, value, axis)))
  }
  sql <- bin_sql(plan, value, axis, sql_number(plan$db, table[used, ]))
  ifelse(used, sql, NA)
}

or_zero <- function(sql) ifelse(is.na(sql), NA, sprintf("COALESCE(%s, 0)", sql))
