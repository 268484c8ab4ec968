# All that differs between the engines. Strings are sprintf() templates.
#
# `connections`  The classes of the engine's connections.
# `double`       The name of the type of doubles.
# `number`       A double, from its digits. `infinity` is one too.
# `text`         A value as text that compares byte by byte.
# `not_nan`      A double, or NULL for NaN.
# `slow_nan_test`  Whether `not_nan` costs much beside the rest of a scan.
# `flush`        A double that can be squared without an underflow error.
# `ln`           The natural logarithm.
# `greatest`     The larger of two values.
# `days`, `seconds`  A date, or a time, since 1970.
# `array`        A constant array, from its comma-separated numbers.
# `element`      An array's element, counted from 1.
# `interval`     How many elements of a sorted array are at or below a value.
#                NULL if a tree of comparisons serves better.
# `fence`        Keeps a subquery's columns from being computed at each use.
# `columns`      The most columns that a result may have.
# `name_bytes`, `folds_case`  The longest name, and whether case is ignored.
# `name`, `string`  function(con, text): quoted names, and string literals.
# `run`          function(con, query): the result.
# `unpivot`      function(keep, cases, from): see unpivot_query().
sql_dialects <- function() {
  standard <- list(
    double = "DOUBLE", number = "(%s)",
    infinity = "CAST('Infinity' AS DOUBLE)",
    not_nan = "NULLIF(%s, CAST('NaN' AS DOUBLE))", flush = "%s", ln = "LN(%s)",
    greatest = "GREATEST(%s, %s)", days = "(%s - DATE '1970-01-01')",
    seconds = "EXTRACT(EPOCH FROM %s)", element = "(%s)[%s]", fence = "",
    columns = 16000L, name_bytes = Inf, folds_case = TRUE,
    slow_nan_test = FALSE,
    name = function(con, text) as.character(DBI::dbQuoteIdentifier(con, text)),
    string = function(con, text) as.character(DBI::dbQuoteString(con, text)),
    run = function(con, query) DBI::dbGetQuery(con, query),
    unpivot = unpivot_by_arrays
  )
  dialect <- function(...) utils::modifyList(standard, list(...))
  list(
    SQLite = dialect(
      connections = "SQLiteConnection", double = "REAL", infinity = "9e999",
      text = "CAST(%s AS TEXT) COLLATE BINARY", not_nan = "%s",
      # RSQLite's LOG() has base e, and SQLite's own has base 10.
      ln = "(LOG(%s) / LOG(2.718281828459045))", greatest = "MAX(%s, %s)",
      days = "%s", seconds = "%s",
      # There are no arrays, but a blob's bytes are reached in constant time.
      array = "CAST('%s' AS BLOB)",
      element = "CAST(SUBSTR(%s, 26 * (%s) - 25, 25) AS REAL)",
      fence = " LIMIT -1 OFFSET 0", columns = 2000L, unpivot = unpivot_by_join
    ),
    DuckDB = dialect(
      connections = "duckdb_connection", slow_nan_test = TRUE,
      text = "(CAST(%s AS VARCHAR) COLLATE C)", array = "'[%s]'::DOUBLE[]"
    ),
    PostgreSQL = dialect(
      connections = c("PqConnection", "PostgreSQLConnection", "PostgreSQL"),
      double = "FLOAT8", number = "'%s'::FLOAT8",
      infinity = "'Infinity'::FLOAT8", not_nan = "NULLIF(%s, 'NaN')",
      text = "(CAST(%s AS TEXT) COLLATE \"C\")",
      flush = "CASE WHEN ABS(%1$s) < 1e-145 THEN 0 ELSE %1$s END",
      array = "'{%s}'::FLOAT8[]", interval = "WIDTH_BUCKET(%2$s, %1$s)",
      fence = " OFFSET 0", columns = 1600L, name_bytes = 63L, folds_case = FALSE
    ),
    Spark = dialect(
      connections = "spark_connection", text = "CAST(%s AS STRING)",
      days = "UNIX_DATE(%s)", seconds = "(UNIX_MICROS(TIMESTAMP(%s)) / 1e6)",
      array = "CAST(SPLIT('%s', ',') AS ARRAY<DOUBLE>)",
      element = "ELEMENT_AT(%s, %s)",
      interval = paste(
        "AGGREGATE(SEQUENCE(%3$s, 0, -1), 0, (found, power) -> found +",
        "IF(TRY_ELEMENT_AT(%1$s, found + SHIFTLEFT(1, power)) <= %2$s,",
        "SHIFTLEFT(1, power), 0))"
      ),
      name = spark_name, string = spark_string, run = spark_run,
      unpivot = unpivot_by_stack
    )
  )
}

# The connection's dialect, with its `engine` name and the connection itself.
sql_dialect <- function(con) {
  dialects <- sql_dialects()
  known <- vapply(dialects, function(x) inherits(con, x$connections), NA)
  # Redshift's connections inherit from PostgreSQL's, but it has no arrays.
  if (!any(known) || inherits(con, "RedshiftConnection")) {
    abort(
      "nbayes writes SQL for ", enumerate(names(dialects)), ", but the ",
      "connection is ", describe(con), ". Read the rows in chunks with ",
      "DBI::dbFetch(), and pass each to nb_update() or predict()."
    )
  }
  c(dialects[known][[1L]], list(engine = names(dialects)[known], con = con))
}

# Spark replaces ${x} anywhere in a query, once. An unset variable between the
# two characters vanishes and leaves them as they were.
spark_name <- function(con, text) {
  text <- gsub("${", "$${nbayes.unset}{", text, fixed = TRUE)
  sprintf("`%s`", gsub("`", "``", text, fixed = TRUE))
}

spark_string <- function(con, text) {
  hex <- vapply(text, function(x) paste(charToRaw(x), collapse = ""), "")
  ifelse(
    grepl("^[A-Za-z0-9 _.+-]*$", text),
    sprintf("'%s'", text), sprintf("CAST(X'%s' AS STRING)", unname(hex))
  )
}

# sparklyr's dbGetQuery() takes a ' or ? in a name for the start of a value.
spark_run <- function(con, query) {
  session <- sparklyr::spark_session(con)
  frame <- sparklyr::invoke(session, "sql", query)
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

unpivot_by_arrays <- function(keep, cases, from) {
  lists <- vapply(cases, comma_list, "")
  columns <- sprintf("UNNEST(ARRAY[%s]) AS %s", lists, names(cases))
  select_query(c(keep, columns), from)
}

unpivot_by_stack <- function(keep, cases, from) {
  stack <- sprintf(
    "STACK(%d, %s) AS (%s)", length(cases[[1L]]),
    comma_list(do.call(rbind, cases)), comma_list(names(cases))
  )
  select_query(c(keep, stack), from)
}

unpivot_by_join <- function(keep, cases, from) {
  turns <- seq_along(cases[[1L]])
  columns <- vapply(cases, function(x) sql_tree("column1", turns[-1L], x), "")
  paste0(
    select_query(c(keep, sql_as(columns, names(cases))), from),
    " CROSS JOIN (VALUES ", comma_list(sprintf("(%d)", turns)), ")"
  )
}
