# Rows of a lazy table for the methods that need them: all, or else a sample.

most_fetched_rows <- function() {
  name <- "nbayes.sample_rows"
  check_count(getOption(name, 1e6), name)
}

# The remote_rows() with their `classes`, and each one's `totals` of weight and
# `counts` of rows.
count_classes <- function(rows) {
  sums <- fetch_sums(rows, list())
  c(rows, sums[c("classes", "totals", "counts")], list(count = sums$rows))
}

# A data frame of all the count_classes() `rows` or, if there are over `size`,
# of about that many. A rare class gets more than its share. Columns that are
# not `used` hold only NA, and are there for a formula to name.
draw_rows <- function(rows, size = most_fetched_rows()) {
  db <- rows$db
  counts <- c(rows$counts)
  x <- paste0("x", seq_along(rows$used))
  query <- coded_rows_query(rows, sql_as(sql_name(db, rows$used), x))
  chance <- rep(1, length(counts))
  if (sum(counts) > size) {
    quota <- size * pmax(counts / sum(counts), 0.25 / length(counts))
    chance <- pmin(quota / counts, 1)
    query <- select_query(
      "*", select_query(c("*", sql_as(db$uniform, "u")), query),
      paste(" WHERE u <", sql_element(db, chance, "y"))
    )
  }
  # A table that has grown since it was counted must not fill R's memory.
  query <- select_query(c("y", x), query, limit_clause(2 * size + 100))
  drawn <- fetch(db, query, if (all(chance == 1)) "the rows" else "a sample")
  # Ten standard errors, and a few rows where those say little.
  slack <- 10 * sqrt(counts * chance * (1 - chance)) + 10 * (chance < 1)
  if (any(abs(tabulate(drawn$y, length(counts)) - counts * chance) > slack)) {
    abort_changed_rows()
  }
  columns <- rep(list(rep(NA, nrow(drawn))), length(rows$types))
  names(columns) <- names(rows$types)
  new_data_frame(replace(columns, rows$used, drawn[-1L]), nrow(drawn))
}
