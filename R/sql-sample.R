# Rows of a lazy table for the methods that need them: all, or else a sample.

# A data frame of all the fetch_sums() `rows` or, if there are over `size`,
# of about that many. A rare class gets more than its share. Columns that are
# not `used` hold only NA, and are there for a formula to name.
draw_rows <- function(rows, size = getOption("nbayes.sample_rows", 1e6)) {
  size <- check_count(size, "nbayes.sample_rows")
  counts <- rows$counts
  drawn <- if (sum(counts) > size) {
    quota <- size * pmax(counts / sum(counts), 0.25 / length(counts))
    fetch_sample(rows, pmin(quota / counts, 1))
  } else {
    fetch_all_rows(rows)
  }
  columns <- rep(list(rep(NA, nrow(drawn))), length(rows$types))
  names(columns) <- names(rows$types)
  new_data_frame(replace(columns, rows$used, drawn), nrow(drawn))
}

fetch_all_rows <- function(rows) {
  x <- paste0("x", seq_along(rows$used))
  query <- coded_rows_query(rows, sql_as(sql_name(rows$db, rows$used), x))
  # A table that has grown since it was counted must not fill R's memory.
  query <- select_query(c("y", x), query, limit_clause(sum(rows$counts)))
  drawn <- fetch(rows$db, query, "the rows")
  check_same_rows(tabulate(drawn$y, length(rows$counts)), rows$counts)
  drawn[x]
}

# Each class's rows with its `chance`. The sample follows from the rows' values,
# since a query has no order. A hash of them takes one cheap scan, but it takes
# all copies of a row or none. Where that matters, the engine counts the copies.
fetch_sample <- function(rows, chance) {
  expected <- rows$counts * chance
  within <- function(drawn, errors) {
    # A few rows more, where standard errors say little.
    slack <- errors * (sqrt(expected * (1 - chance)) + (chance < 1))
    all(abs(sum_by(drawn$n, drawn$y, length(chance)) - expected) <= slack + 0.1)
  }
  # The variance of drawing rows of one hash together, over that of free draws.
  design_effect <- function(drawn) {
    sum(rowsum(drawn$n, drawn$u, reorder = FALSE)^2) / max(sum(drawn$n), 1)
  }
  draw <- function(query) {
    query <- select_query("*", query, limit_clause(2 * sum(expected) + 100))
    fetch(rows$db, query, "a sample")
  }
  chance_sql <- sql_element(rows$db, chance, "y")
  drawn <- if (!is.null(rows$db$hash)) {
    draw(distinct_rows_query(rows, paste(" WHERE u <", chance_sql)))
  }
  if (is.null(drawn) || !within(drawn, 4) || design_effect(drawn) > 2) {
    drawn <- draw(systematic_sample_query(rows, chance_sql))
    if (!within(drawn, 10)) abort_changed_rows()
  }
  # Sums in R then add up in the same order too.
  order <- order(drawn$u)
  order <- rep(order, drawn$n[order])
  columns <- Map(function(x, type) {
    if (is_text(type)) key_column(x[order], type) else x[order]
  }, drawn[paste0("x", seq_along(rows$used))], rows$types[rows$used])
  new_data_frame(columns, length(order))
}

# The distinct rows of the `used` columns, as x1, x2, ..., with their class y,
# their hash u in [0, 1) and their number of copies n.
distinct_rows_query <- function(rows, where = "") {
  db <- rows$db
  x <- paste0("x", seq_along(rows$used))
  types <- rows$types[rows$used]
  sql <- sql_name(db, rows$used)
  # Grouping must not join labels that a collation takes for equal.
  for (j in which(vapply(types, is_text, NA))) {
    sql[j] <- column_value(rows, rows$used[j])$sql
  }
  # The last bits of a computed sum differ from run to run, so hash four bytes.
  inexact <- vapply(types, function(x) is.double(x) && !is.object(x), NA)
  keys <- replace(x, inexact, sprintf(
    "CASE WHEN ABS(%1$s) BETWEEN 1e-37 AND 1e38 THEN CAST(%1$s AS REAL) END",
    sql_double(db, x[inexact])
  ))
  hash <- if (is.null(db$hash)) "0" else sprintf(db$hash, comma_list(keys))
  u <- sprintf("(%s & %.0f) / %.0fe0", hash, 2^52 - 1, 2^52)
  query <- coded_rows_query(rows, sql_as(sql, x))
  select_query(
    c("u", "y", x, sql_as(sql_double(db, "COUNT(*)"), "n")),
    select_query(c("y", x, sql_as(sql_double(db, u), "u")), query),
    paste(where, "GROUP BY u, y,", comma_list(x))
  )
}

# A row gets its share of its copies, rounded up or down at random. Rows of one
# hash, which is all of them where there is none, step on by the golden ratio,
# whose multiples spread evenly over any regular pattern.
systematic_sample_query <- function(rows, chance) {
  db <- rows$db
  keys <- c("y", paste0("x", seq_along(rows$used)))
  turn <- sprintf(
    "u + %s * ROW_NUMBER() OVER (PARTITION BY u ORDER BY %s) AS turn",
    sql_number(db, (sqrt(5) - 1) / 2), comma_list(keys)
  )
  ranked <- select_query(c("*", turn), distinct_rows_query(rows))
  u <- "turn - FLOOR(turn)"
  n <- sprintf("FLOOR(n * %s + %s)", chance, u)
  drawn <- c(keys, sql_as(c(u, sql_double(db, n)), c("u", "n")))
  select_query("*", select_query(drawn, ranked), " WHERE n > 0")
}
