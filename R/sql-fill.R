# The fill as SQL: what stands in for the term of an unknown value. An input's
# summary is the gap between two classes' terms, and NULL if it is unknown.

input_value <- function(values, fill, i) {
  values[[fill$group[i]]][[fill$feature[i]]]
}

# A number's value is SQL, and a level's is a list.
summary_column <- function(plan, terms, value) {
  gap <- paste(replace(terms, is.na(terms), "0"), collapse = " - ")
  add_columns(plan, if (is.character(value)) {
    sql_case(sprintf("ABS(%s) < %s", value, plan$db$infinity), gap)
  } else {
    present <- present_sql(plan$db, value, value$levels)
    sql_case(present, sprintf("NULLIF(%s, 0)", gap))
  })
}

# What each class gets where the target's input, of this `value`, is unknown.
target_sql <- function(plan, target, value, summaries, exact) {
  db <- plan$db
  unknown <- paste(summaries[target$input], "IS NULL")
  if (!target$missing) {
    present <- if (!is.null(value)) present_sql(db, value, value$levels)
    unknown <- paste(unknown, "AND", present %||% "1 = 0")
  }
  from <- summaries[target$from]
  bits <- sprintf(
    "%.0f * CAST(%s IS NOT NULL AS INTEGER)", 2^(seq_along(from) - 1L), from
  )
  pattern <-
    add_columns(plan, sql_case(unknown, paste(c(1L, bits), collapse = " + ")))
  constant <- short_table(target$constant, !exact)
  constant <- table_sql(db, constant, pattern, near_digits)
  weights <- table_sql(db, target$weights, pattern, near_digits)
  products <- sprintf("%s * COALESCE(%s, 0)", weights, from)[!is.na(weights)]
  if (length(products) == 0L) {
    return(or_zero(constant))
  }
  guess <- add_columns(plan, sql_fold(products))
  slope <- c(short_table(cbind(target$slope), !exact))
  scaled <- replace(paste(sql_number(db, slope), "*", guess), slope == 0, NA)
  cbind(or_zero(constant), or_zero(scaled))
}
