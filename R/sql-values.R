# Columns and formula terms as SQL values: list(sql, type, name), where `type`
# is a zero-length R vector of the kind that the term would have in memory.
# Whatever is not text or logical is a double, with NULL for NaN. A column of
# numbers also has its `digits` as text, since a double holds only 15.

column_value <- function(table, name) {
  db <- table$db
  type <- table$types[[name]]
  sql <- sprintf(table$read[[name]] %||% "%s", sql_name(db, name))
  if (is.list(type) || is.raw(type)) {
    abort_type(name, "holds lists or binary data")
  }
  text <- sprintf(db$text, sql)
  if (is_text(type)) {
    sql <- text
  } else if (!is.null(type) && !is.logical(type)) {
    sql <- sql_double(db, sprintf(time_template(db, type), sql))
    if (is.double(type)) sql <- sprintf(db$not_nan, sql)
  }
  list(sql = sql, type = type, name = name, digits = if (is.numeric(type)) text)
}

abort_type <- function(name, ...) {
  abort(
    "Column ", quote_names(name), " ", ..., ". Cast it to numbers or text ",
    "with dplyr::mutate(), or leave it out."
  )
}

# Gives the number that R keeps for a date or a time, and leaves other types.
time_template <- function(db, type) {
  unit <- time_unit(type)
  if (is.na(unit)) {
    return("%s")
  }
  switch(unit, Date = db$days, POSIXct = db$seconds, db$duration %||% "%s")
}

is_text <- function(type) {
  is.character(type) || is.factor(type) && is.null(attr(type, "numbers"))
}

# The value as a double, in the training `unit` if it is a time.
number_sql <- function(db, value, unit = NA) {
  type <- value$type
  if (is.character(type) || is.factor(type)) {
    abort(
      "Column `", value$name, "` must hold numbers, but it holds text. ",
      "Convert it with dplyr::mutate(), or model it as \"categorical\"."
    )
  }
  if (is.null(type)) {
    # SQLite would cast stray text to 0. It sorts after every number.
    return(sprintf(
      "CASE WHEN %1$s <= 9e999 THEN CAST(%1$s AS REAL) END", value$sql
    ))
  }
  if (is.logical(type)) {
    return(sql_double(db, sprintf("CAST(%s AS INTEGER)", value$sql)))
  }
  if (is.na(time_unit(type))) {
    return(value$sql)
  }
  one <- structure(1, class = class(type), units = attr(type, "units"))
  factor <- sql_number(db, number_column(one, value$name, 1L, unit))
  sprintf("(%s * %s)", value$sql, factor)
}

is_long <- function(type) inherits(attr(type, "numbers") %||% type, "integer64")

has_text_key <- function(value) {
  is_text(value$type) || is_long(value$type) && !is.null(value$digits)
}

# The value as something to group by: text, or else a double.
key_sql <- function(db, value) {
  if (has_text_key(value)) {
    return(value$digits %||% value$sql)
  }
  if (!time_unit(value$type) %in% c(NA, "Date")) {
    abort(
      "Column `", value$name, "` holds times, which have no labels in a ",
      "database. Turn them into text with dplyr::mutate()."
    )
  }
  if (is.factor(value$type)) value$sql else number_sql(db, value)
}

# Keys that came back from the engine, as the column would be in memory.
key_column <- function(keys, type) {
  if (is_text(type)) {
    keys <- as.character(keys)
    return(if (length(levels(type)) > 0L) factor(keys, levels(type)) else keys)
  }
  if (is_long(type)) {
    return(bit64::as.integer64(keys))
  }
  keys <- as.double(keys)
  if (is.logical(type)) {
    as.logical(keys)
  } else if (is.integer(attr(type, "numbers") %||% type)) {
    as.integer(keys)
  } else if (inherits(type, "Date")) {
    structure(keys, class = "Date")
  } else {
    keys
  }
}

# The position of the value among `labels`, or NULL: as match_levels(). `then`
# gives the SQL for each label, in place of its position.
level_sql <- function(db, value, labels, then = seq_along(labels)) {
  type <- value$type
  long <- grepl("^-?[0-9]{16,}$", labels)
  if (is.null(type) || any(long) && !is.null(value$digits)) {
    text <- value$digits %||% sprintf(db$text, value$sql)
    number <- if (is.null(type)) number_sql(db, value) else value$sql
    return(sprintf(
      "COALESCE(%s, %s)",
      level_sql(db, list(sql = text, type = character()), labels, then),
      level_sql(
        db, list(sql = number, type = double()),
        replace(labels, long & is_long(type), NA), then
      )
    ))
  }
  value$digits <- NULL
  key <- key_sql(db, value)
  keys <- if (is_text(type)) labels else label_numbers(labels, type)
  known <- which(!is.na(keys))
  keys <- keys[known]
  if (length(known) == 0L) {
    "CAST(NULL AS INTEGER)"
  } else if (is_text(type)) {
    text_match_sql(db, key, engine_text(keys), then[known])
  } else if (all(keys == round(keys) & abs(keys) < 1e15)) {
    sql_match(db, key, sql_number(db, sort(keys)), then[known][order(keys)])
  } else {
    # A number's label has 15 digits, unless it has them all.
    slack <- 0.5 * 10^(floor(log10(abs(keys))) - 14) * !long[known]
    sql_case(sprintf(
      "%s BETWEEN %s AND %s",
      key, sql_number(db, keys - slack), sql_number(db, keys + slack)
    ), then[known])
  }
}

# `then` for the key that the `subject` equals. Over a few, they are positions.
text_match_sql <- function(db, subject, keys, then) {
  sql <- sql_string(db, keys)
  quick <- !duplicated(keys) & if (is.null(db$position)) {
    # Only ASCII text sorts alike in every encoding that a database may have.
    db$only_utf8 | !grepl("[^ -~]", keys, perl = TRUE, useBytes = TRUE)
  } else {
    startsWith(sql, "'")
  }
  if (sum(quick) <= few_keys) {
    return(sql_case(sql, then, subject))
  }
  own <- which(quick)[order(keys[quick], method = "radix")]
  found <- if (is.null(db$position)) {
    sql_match(db, subject, sql[own], then[own])
  } else {
    position <- sprintf(db$position, subject, comma_list(sql[own]))
    sql_integer(db, then[own], position)
  }
  rest <- !quick & !duplicated(keys)
  sql_case(sql[rest], then[rest], subject, otherwise = found)
}

# True unless a value that is read as a level is missing: NULL, infinite, or a
# blank that is none of the `levels`. It is then false or NULL.
present_sql <- function(db, value, levels = character()) {
  type <- value$type
  if (is.logical(type)) {
    return(paste(value$sql, "IS NOT NULL"))
  }
  infinite <- comma_list(sql_number(db, c(-Inf, Inf)))
  tests <- c(
    if (!is_text(type)) sprintf("%s NOT IN (%s)", value$sql, infinite),
    if (is_text(type) || is.null(type)) sprintf(db$not_blank, value$sql)
  )
  blanks <- sql_string(db, levels[is_blank(levels)])
  known <- if (is_text(type)) sprintf("%s = %s", value$sql, blanks)
  sql_fold(c(sql_fold(tests, "(%s AND %s)"), known), "(%s OR %s)")
}

# The number that each label stands for. SQLite stores logicals as 0 and 1,
# and dates as days.
label_numbers <- function(labels, type) {
  numbers <- suppressWarnings(as.double(labels))
  dates <- grepl("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", labels)
  numbers[dates] <- as.Date(labels[dates], "%Y-%m-%d")
  truth <- match(labels, c("FALSE", "TRUE")) - 1
  replace(ifelse(is.na(truth), numbers, truth), is.infinite(numbers), NA)
}
