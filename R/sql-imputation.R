# The imputation as SQL: see src/core/score/imputation.h for its formula.

# An input's summary: the gap between the `sql` of its `term` for two `classes`,
# or NULL if its value is missing or unseen.
summary_column <- function(plan, term, value, sql, classes) {
  db <- plan$db
  axis <- term$axes[[1L]]
  gap <- paste(replace(sql, is.na(sql), "0"), collapse = " - ")
  if (!has_levels(axis)) {
    known <- paste(finite_columns(plan, value), "IS NOT NULL")
    return(add_columns(plan, sql_case(known, gap)))
  }
  other <- regular_size(axis) + 1L
  # A gap of 0 marks a level as unseen, which mostly spares a second search.
  known <- if (diff(term$table[classes, other]) == 0) {
    present_sql(db, value, axis$levels)
  } else {
    paste(entry_sql(plan, list(value), term$axes), "<", other)
  }
  add_columns(plan, sql_case(known, sprintf("NULLIF(%s, 0)", gap)))
}

# What each class gets where the target's `value` on its `axis` is not known.
imputed_sql <- function(plan, target, axis, value, summaries, exact) {
  db <- plan$db
  unknown <- paste(summaries[target$input], "IS NULL")
  if (!target$missing) {
    present <- if (has_levels(axis)) present_sql(db, value, axis$levels)
    unknown <- paste(unknown, "AND", present %||% "1 = 0")
  }
  from <- summaries[target$from]
  bits <- sprintf(
    "%.0f * CAST(%s IS NOT NULL AS INTEGER)", 2^(seq_along(from) - 1L), from
  )
  pattern <-
    add_columns(plan, sql_case(unknown, paste(c(1L, bits), collapse = " + ")))
  written <- if (exact) identity else relative_table
  constant <- table_sql(db, written(target$constant), pattern, near_digits)
  weights <- table_sql(db, target$weights, pattern, near_digits)
  products <- sprintf("%s * COALESCE(%s, 0)", weights, from)[!is.na(weights)]
  if (length(products) == 0L) {
    return(cbind(or_zero(constant)))
  }
  guess <- add_columns(plan, sql_fold(products))
  slope <- c(written(cbind(target$slope)))
  scaled <- replace(paste(sql_number(db, slope), "*", guess), slope == 0, NA)
  cbind(or_zero(constant), or_zero(scaled))
}
