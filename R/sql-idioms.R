# The engines' ways to write the same thing, which sql_dialects() chooses from.

# Without an exponent it would be an integer or a decimal.
standard_number <- function(digits) {
  digits <- sub("^([^e]*)$", "\\1e0", digits)
  sub("^(-.*)$", "(\\1)", digits)
}

standard_layer <- function(plan, keep, sql, names, from) {
  columns <- c(comma_list(keep), sql_as(sql, names))
  paste0(
    "SELECT ", paste(columns, collapse = ",\n  "), "\nFROM ", from,
    plan$db$fence
  )
}

# Up to this many, a layer takes PostgreSQL's JIT a moment and may repay it.
most_compiled_bytes <- 8000L

# PostgreSQL compiles any costly plan, which for a wide model takes minutes, and
# a query cannot turn that off. But it neither costs nor compiles the rows of a
# VALUES list, and it prepares a row only once if it has a subplan, as of IN
# (nodeValuesscan.c). A list of one row would be folded into the plan.
uncompiled_layer <- function(plan, keep, sql, names, from) {
  if (sum(nchar(sql, "bytes")) <= most_compiled_bytes) {
    return(standard_layer(plan, keep, sql, names, from))
  }
  row <- c(sql, "1 IN (SELECT 1)")
  paste0(
    "SELECT ", comma_list(c(keep, names)), "\nFROM ", from,
    " CROSS JOIN LATERAL (VALUES (\n  ", paste(row, collapse = ",\n  "),
    "\n), (", comma_list(rep("NULL", length(row))), ") LIMIT 1) AS nbayes_new(",
    comma_list(c(names, paste0(plan$prefix, 0L))), ")", plan$db$fence
  )
}

enclose <- function(text, mark) {
  doubled <- gsub(mark, strrep(mark, 2L), text, fixed = TRUE)
  paste0(mark, doubled, mark, recycle0 = TRUE)
}

# A server's settings can change what a backslash means, and outside UTF-8 R
# writes other letters as <U+00E9>. Such text is spelt by its code points.
standard_string <- function(text, letter = "CHR(%d)") {
  unsafe <- if (l10n_info()[["UTF-8"]]) "\\\\" else "\\\\|[^ -~]"
  unsafe <- grepl(unsafe, text, perl = TRUE, useBytes = TRUE)
  spelt <- vapply(text[unsafe], function(x) {
    sql_fold(sprintf(letter, utf8ToInt(x)), "(%s || %s)")
  }, "")
  replace(enclose(text, "'"), unsafe, spelt)
}

# Spark replaces ${x} anywhere in a query, once. An unset variable between the
# two characters vanishes and leaves them as they were.
spark_name <- function(text) {
  enclose(gsub("${", "$${nbayes.unset}{", text, fixed = TRUE), "`")
}

spark_string <- function(text) {
  hex <- vapply(text, function(x) paste(charToRaw(x), collapse = ""), "")
  ifelse(
    grepl("^[A-Za-z0-9 _.+-]*$", text),
    sprintf("'%s'", text), sprintf("CAST(X'%s' AS STRING)", unname(hex))
  )
}

# sparklyr's dbGetQuery() takes a ' or ? in a name for the start of a value.
spark_run <- function(con, query) {
  session <- sparklyr::spark_session(con)
  # Text would be translated to the locale on its way, and bytes are not.
  frame <- sparklyr::invoke(session, "sql", `Encoding<-`(query, "bytes"))
  if (!endsWith(query, no_rows)) {
    return(sparklyr::sdf_collect(frame))
  }
  # With no rows, sparklyr gives NA for a logical and for a collated string.
  types <- vapply(sparklyr::sdf_schema(frame), `[[`, "", "type")
  new_data_frame(stats::setNames(lapply(types, spark_type), names(types)), 0L)
}

spark_type <- function(type) {
  types <- list(
    "^(String|Varchar|Char)" = character(), "^(Boolean|Null)" = logical(),
    "^(Byte|Short|Integer)" = integer(),
    "^(Long|Float|Double|Decimal)" = double(), "^Date" = .Date(double()),
    "^Timestamp" = .POSIXct(double()), "." = list()
  )
  types[[which.max(vapply(names(types), grepl, NA, type))]]
}

unpivot_by_arrays <- function(keep, wide, from) {
  lists <- vapply(wide, comma_list, "")
  columns <- sprintf("UNNEST(ARRAY[%s]) AS %s", lists, names(wide))
  select_query(c(keep, columns), from)
}

unpivot_by_stack <- function(keep, wide, from) {
  stack <- sprintf(
    "STACK(%d, %s) AS (%s)", length(wide[[1L]]),
    comma_list(do.call(rbind, wide)), comma_list(names(wide))
  )
  select_query(c(keep, stack), from)
}

unpivot_by_join <- function(keep, wide, from) {
  turns <- seq_along(wide[[1L]])
  columns <- vapply(wide, function(x) sql_tree("column1", turns[-1L], x), "")
  paste0(
    select_query(c(keep, sql_as(columns, names(wide))), from),
    " CROSS JOIN (VALUES ", comma_list(sprintf("(%d)", turns)), ")"
  )
}
