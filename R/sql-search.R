# Numbers made finite, and the search for their place among breaks.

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
  # One search among finer breaks serves for any part of them.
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
