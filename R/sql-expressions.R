# Builds SQL as text. `db` is a sql_dialect(). The user's own text enters only
# through sql_name() and sql_string(), and numbers through sql_number().

no_rows <- " WHERE 0 = 1"

sql_name <- function(db, text) db$name(engine_text(text))

sql_string <- function(db, text) db$string(engine_text(text))

# In UTF-8. Bytes that mean nothing in the locale, as under LC_ALL=C, are taken
# to be that already.
engine_text <- function(text) {
  bare <- Encoding(text) == "unknown" & is.na(iconv(text, "", "UTF-8"))
  text[bare] <- iconv(text[bare], "UTF-8", "UTF-8", sub = "byte")
  enc2utf8(text)
}

# Digits that give back the same double: up to 15 if they lie so far inside its
# rounding interval that no engine's parser can miss, and else 17.
exact_digits <- function(x) {
  long <- sprintf("%.22e", abs(replace(x, !is.finite(x), 0)))
  rest <- as.double(substr(long, 17L, 24L)) / 1e8
  gap <- pmin(rest, 1 - rest) * 10^(as.double(substring(long, 26L)) - 14)
  spacing <- 2^(ceiling(log2(abs(x))) - 53)
  short <- x == 0 | gap < 0.499 * spacing & abs(x) > 1e-22 & abs(x) < 1e22
  sprintf(c("%.17g", "%.15g")[1L + short %in% TRUE], x)
}

# For a fitted table, whose last bit decides nothing.
near_digits <- function(x) sprintf("%.15g", x)

sql_number <- function(db, x) {
  x <- as.double(x)
  digits <- exact_digits(x)
  sql <- db$number(digits)
  sql[which(x == Inf)] <- db$infinity
  sql[which(x == -Inf)] <- sprintf("(-%s)", db$infinity)
  replace(sql, is.na(x), sql_double(db, "NULL"))
}

sql_double <- function(db, sql) sprintf("CAST(%s AS %s)", sql, db$double)

# `values[index]`. An array is one token however long it is, so it costs the
# planner nothing, where a branch per value or a join per feature would.
sql_element <- function(db, values, index, digits = exact_digits) {
  if (is.null(db$array)) {
    return(element_of_blob(db, array_digits(values, digits), index))
  }
  sprintf(db$element, sql_array(db, values, digits), index)
}

# SQLite has no arrays, but a blob's bytes are reached in constant time. A digit
# takes two of them in a file of UTF-16, and HEX() gives two letters for each.
element_of_blob <- function(db, digits, index) {
  digits <- sub("Infinity", db$infinity, digits, fixed = TRUE)
  width <- max(nchar(digits), 1L)
  sprintf(
    "CAST(SUBSTR(CAST('%1$s' AS BLOB), %2$s*(%3$s)+1,-%2$s) AS REAL)",
    paste(formatC(digits, width = width), collapse = ""),
    sprintf("%g*LENGTH(HEX(' '))", width / 2), index
  )
}

sql_integer <- function(db, values, index) {
  sprintf("CAST(%s AS INTEGER)", sql_element(db, values, index))
}

used_rows <- function(table) rowSums(is.na(table) | table != 0) > 0

# Each row of a table at `index`, or NA for a row of zeros.
table_sql <- function(db, table, index, digits = exact_digits) {
  sql <- rep(NA_character_, nrow(table))
  for (k in which(used_rows(table))) {
    sql[k] <- sql_element(db, table[k, ], index, digits)
  }
  sql
}

or_zero <- function(sql) ifelse(is.na(sql), NA, sprintf("COALESCE(%s, 0)", sql))

sql_array <- function(db, values, digits = exact_digits) {
  sprintf(db$array, paste(array_digits(values, digits), collapse = ","))
}

array_digits <- function(values, digits) {
  text <- sub("^(-?)0[.]", "\\1.", digits(as.double(values)), perl = TRUE)
  sub("Inf", "Infinity", text, fixed = TRUE)
}

# A binary search for the leaf whose interval holds `x`.
sql_tree <- function(x, breaks, leaves) {
  if (length(leaves) == 1L) {
    return(as.character(leaves))
  }
  left <- seq_len(length(leaves) %/% 2L)
  middle <- length(left)
  sprintf(
    "CASE WHEN %s < %s THEN %s ELSE %s END", x, breaks[middle],
    sql_tree(x, breaks[left[-middle]], leaves[left]),
    sql_tree(x, breaks[-left], leaves[-left])
  )
}

# Joins terms in pairs, since engines limit the depth of an expression.
sql_fold <- function(terms, template = "(%s + %s)") {
  while (length(terms) > 1L) {
    second <- 2L * seq_len(length(terms) %/% 2L)
    terms <- c(
      sprintf(template, terms[second - 1L], terms[second]),
      terms[-seq_len(max(second))]
    )
  }
  terms
}

# CASE, over conditions or, with a `subject`, over its values.
sql_case <- function(when, then, subject = NULL, otherwise = NULL) {
  if (length(when) == 0L) {
    return(otherwise)
  }
  branches <- paste("WHEN", when, "THEN", then)
  last <- sprintf("ELSE %s", otherwise)
  paste(c("CASE", subject, branches, last, "END"), collapse = " ")
}

# Up to this many, keys are compared in turn.
few_keys <- 16L
# Spark compiles a tree to Java, and one of more keys stays too cold to be fast.
most_tree_keys <- 128L

# As sql_case() over the values of a `subject`, but by a binary search among the
# `keys`, which are in the engine's order.
sql_match <- function(db, subject, keys, then) {
  if (!is.null(db$match) && length(keys) > most_tree_keys) {
    array <- sprintf("ARRAY(%s)", comma_list(keys))
    place <- sprintf(db$match, array, subject, halving_steps(length(keys)))
    return(sql_integer(db, then, place))
  }
  runs <- in_batches(seq_along(keys), few_keys)
  leaves <- vapply(runs, function(i) sql_case(keys[i], then[i], subject), "")
  sql_tree(subject, keys[vapply(runs, min, 0L)][-1L], leaves)
}

# The steps of a binary search among so many.
halving_steps <- function(count) {
  comma_list(sprintf("%.0f", 2^(floor(log2(count)):0)))
}

in_batches <- function(items, size) {
  index <- seq_along(items)
  lapply(unname(split(index, (index - 1L) %/% size)), function(i) items[i])
}

comma_list <- function(sql) paste(sql, collapse = ", ")

sql_as <- function(sql, names) sprintf("%s AS %s", sql, names)

select_query <- function(columns, from, clauses = NULL) {
  paste0(
    "SELECT ", paste(columns, collapse = ",\n  "), "\nFROM (\n", from,
    "\n) AS nbayes_rows", clauses
  )
}
