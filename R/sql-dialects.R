# All that differs between the engines. Strings are sprintf() templates.
#
# `connections`, `aliases`  The classes of its connections, and its names.
# `double`       The name of the type of doubles.
# `number`       function(digits): a double. `infinity` is one too.
# `half`         Half of an integer, rounded down.
# `text`         A value as text that compares byte by byte.
# `not_blank`    Whether a text holds more than spaces and tabs.
# `not_nan`      A double, or NULL for NaN.
# `slow_nan_test`  Whether `not_nan` costs much beside the rest of a scan.
# `range_errors` The operators that fail if a result is too large or too small.
#                `flush` (a tiny value as 0), `square` and `weigh` (times the
#                column w) never do.
# `ln`           The natural logarithm.
# `greatest`     The larger of two values.
# `days`, `seconds`  A date, or a time, since 1970.
# `duration`     In seconds. NULL if durations are stored as plain numbers.
# `typeof`       The name of a column's type. NULL if R's type tells all.
# `types`        By a pattern of that name, a column as its driver reads it.
#                `printed` does that for any other type that R gets as text.
# `open_types`   Whether a column may hold values of any type.
# `hash`         A 64-bit integer from some values. NULL if there is none.
# `array`        A constant array, from its comma-separated numbers. NULL if
#                there are none. `element` takes one by its position, from 1.
# `interval`     1 + the number of elements of a sorted array that are at or
#                below a value, given halving_steps(). NULL if the engine has
#                no such search.
# `position`     Where a text is among some literals. NULL if a tree of
#                comparisons serves better.
# `match`        As `interval`, where a value is in a sorted array, if it is.
# `only_utf8`    Whether all text is stored in that encoding.
# `fence`        Keeps a subquery's columns from being computed at each use.
# `layer`        function(plan, keep, sql, names, from): see plan_query().
# `pack`, `unpack`  A whole row as one column, and back. NULL if it cannot be.
# `columns`      The most columns that a result may have.
# `name_bytes`, `folds_case`  The longest name, and whether case is ignored.
# `name`, `string`  function(text): quoted names, and string literals.
# `run`          function(con, query): the result.
# `unpivot`      function(keep, wide, from): `from` made long, in one scan.
#                `wide` has, for each new column, its expression in each row.
sql_dialects <- function() {
  standard <- list(
    double = "DOUBLE", number = standard_number, half = "((%s) >> 1)",
    infinity = "CAST('Infinity' AS DOUBLE)",
    not_nan = "NULLIF(%s, CAST('NaN' AS DOUBLE))", slow_nan_test = FALSE,
    not_blank = "RTRIM(%s, ' ' || CHR(9)) <> ''",
    flush = "%s", square = "%1$s * %1$s",
    weigh = "w * (%s)", ln = "LN(%s)", greatest = "GREATEST(%s, %s)",
    open_types = FALSE, element = "(%s)[%s]", fence = "",
    layer = standard_layer, only_utf8 = FALSE,
    unpack = "%s.*", columns = 16000L, name_bytes = Inf, folds_case = TRUE,
    name = function(text) enclose(text, "\""), string = standard_string,
    run = function(con, query) DBI::dbGetQuery(con, query),
    unpivot = unpivot_by_arrays
  )
  own <- list(
    SQLite = sqlite_dialect(), DuckDB = duckdb_dialect(),
    PostgreSQL = postgres_dialect(), Spark = spark_dialect()
  )
  lapply(own, utils::modifyList, x = standard)
}

sqlite_dialect <- function() {
  list(
    connections = "SQLiteConnection", aliases = "sqlite", open_types = TRUE,
    double = "REAL", infinity = "9e999", not_nan = "%s", range_errors = "^",
    text = "CAST(%s AS TEXT) COLLATE BINARY",
    not_blank = "RTRIM(%s, CHAR(32, 9)) <> ''",
    # RSQLite's LOG() has base e, and SQLite's own has base 10.
    ln = "(LOG(%s) / LOG(2.718281828459045))", greatest = "MAX(%s, %s)",
    # A number, or the ISO text that RSQLite reads too.
    days = paste(
      "CASE WHEN TYPEOF(%1$s) < 'text' THEN CAST(%1$s AS INTEGER)",
      "WHEN RTRIM(SUBSTR(%1$s, 1, 11)) = DATE(%1$s)",
      "THEN JULIANDAY(DATE(%1$s)) - 2440587.5 END"
    ),
    seconds = paste(
      "CASE WHEN TYPEOF(%1$s) < 'text' THEN %1$s",
      "WHEN SUBSTR(%1$s, 1, 19) = DATETIME(SUBSTR(%1$s, 1, 19))",
      "AND RTRIM(SUBSTR(%1$s, 20), '0123456789') IN ('', '.') THEN",
      "STRFTIME('%%s', SUBSTR(%1$s, 1, 19)) + ('0' || SUBSTR(%1$s, 20)) END"
    ),
    fence = " LIMIT -1 OFFSET 0", columns = 2000L, unpivot = unpivot_by_join,
    # An unknown name in double quotes would be taken for a string.
    name = function(text) enclose(text, "`"),
    string = function(text) standard_string(text, "CHAR(%d)")
  )
}

duckdb_dialect <- function() {
  instant <- function(finite) {
    paste(
      "CASE WHEN ISFINITE(%1$s) THEN", finite, "WHEN %1$s > '1970-01-01' THEN",
      "'Infinity'::DOUBLE WHEN %1$s IS NOT NULL THEN '-Infinity'::DOUBLE END"
    )
  }
  list(
    connections = "duckdb_connection", aliases = "duckdb", slow_nan_test = TRUE,
    text = "(CAST(%s AS VARCHAR) COLLATE C)", array = "'[%s]'::DOUBLE[]",
    days = instant("%1$s - DATE '1970-01-01'"),
    seconds = instant("EPOCH_US(%1$s) / 1e6"), duration = "EPOCH_US(%s) / 1e6",
    position = "CAST(ENUM_CODE(TRY_CAST(%s AS ENUM(%s))) AS INTEGER) + 1",
    typeof = "TYPEOF(%s)", pack = "nbayes_rows",
    types = c(
      "^(BOOLEAN|U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE)$" = "%s",
      "^(DECIMAL.*[)]|DATE|TIME|TIMESTAMP[A-Z_ ]*|INTERVAL)$" = "%s"
    ),
    printed = "%s", hash = "HASH(HASH(%s))"
  )
}

postgres_dialect <- function() {
  list(
    connections = c("PqConnection", "PostgreSQLConnection", "PostgreSQL"),
    aliases = c("postgres", "postgresql"),
    double = "FLOAT8", infinity = "'Infinity'::FLOAT8",
    number = function(digits) sprintf("'%s'::FLOAT8", digits),
    not_nan = "NULLIF(%s, 'NaN')", text = "(CAST(%s AS TEXT) COLLATE \"C\")",
    range_errors = c("*", "/", "^"),
    flush = "CASE WHEN ABS(%1$s) < 1e-145 THEN 0 ELSE %1$s END",
    square = paste(
      "CASE WIDTH_BUCKET(ABS(%1$s), '{1e-160,1.3e154}'::FLOAT8[]) WHEN 0 THEN",
      "0 WHEN 2 THEN 'Infinity' ELSE %1$s * %1$s END"
    ),
    weigh = paste(
      "CASE WHEN ABS(%1$s) <= 1e-300 / LEAST(w, 1) THEN 0 ELSE w * (%1$s) END"
    ),
    days = "DATE_PART('epoch', %s) / 86400",
    seconds = "DATE_PART('epoch', CAST(%s AS TIMESTAMPTZ))",
    duration = "DATE_PART('epoch', %s)",
    # COALESCE() turns a domain into the type beneath it.
    typeof = "CAST(PG_TYPEOF(COALESCE(%s, NULL)) AS TEXT)",
    types = c(
      "^(boolean|smallint|integer|bigint|double precision|numeric)$" = "%s",
      "^(text|character varying|date|time without time zone)$" = "%s",
      "^timestamp with(out)? time zone$" = "%s",
      # R reads its digits: 0.1, where a cast gives 0.10000000149.
      "^real$" = "CAST(%s AS TEXT)"
    ),
    # A cast would strip char(n) of its padding, and add a mask to inet.
    printed = "CASE WHEN NUM_NULLS(%1$s) = 0 THEN CONCAT(%1$s) END",
    array = "'{%s}'::FLOAT8[]", interval = "1 + WIDTH_BUCKET(%2$s, %1$s)",
    hash = "HASHTEXTEXTENDED(CAST(ROW(%s) AS TEXT), 0)",
    fence = " OFFSET 0", layer = uncompiled_layer,
    pack = "nbayes_rows", unpack = "(%s).*",
    columns = 1600L, name_bytes = 63L, folds_case = FALSE
  )
}

spark_dialect <- function() {
  # The number of elements that are at or below the value, in halving steps.
  below <- paste(
    "AGGREGATE(ARRAY(%3$s), 0, (found, step) ->",
    "IF(TRY_ELEMENT_AT(%1$s, found + step) <= %2$s, found + step, found)"
  )
  list(
    connections = "spark_connection", aliases = "spark",
    text = "CAST(%s AS STRING)", hash = "XXHASH64(%s)", pack = "STRUCT(*)",
    not_blank = "BTRIM(%s, ' ' || CHR(9)) <> ''",
    days = "UNIX_DATE(%s)", seconds = "(UNIX_MICROS(TIMESTAMP(%s)) / 1e6)",
    array = "CAST(SPLIT('%s', ',') AS ARRAY<DOUBLE>)",
    element = "ELEMENT_AT(%s, %s)", half = "SHIFTRIGHT(%s, 1)",
    interval = paste0("CASE WHEN %2$s IS NOT NULL THEN 1 + ", below, ") END"),
    match = paste0(
      below, ", found -> IF(ELEMENT_AT(%1$s, GREATEST(found, 1)) = %2$s, ",
      "found, NULL))"
    ),
    only_utf8 = TRUE,
    name = spark_name, string = spark_string, run = spark_run,
    unpivot = unpivot_by_stack
  )
}

# The dialect of a connection, a pool or an engine's name, with its `engine`
# name and `con` itself. DBI takes a connection from a pool for each query.
sql_dialect <- function(con) {
  example <- con
  if (inherits(con, "Pool")) {
    example <- tryCatch(pool::poolCheckout(con), error = function(condition) {
      abort("The pool gave no connection: ", conditionMessage(condition))
    })
    on.exit(pool::poolReturn(example))
  }
  dialects <- sql_dialects()
  known <- vapply(dialects, function(x) {
    inherits(example, x$connections) ||
      is.character(con) && isTRUE(tolower(con) %in% x$aliases)
  }, NA)
  # Redshift's connections inherit from PostgreSQL's, but it has no arrays.
  if (!any(known) || inherits(example, "RedshiftConnection")) {
    abort(
      "nbayes writes SQL for ", enumerate(names(dialects)), ", but the ",
      "connection is ", describe(example), ". Read the rows in chunks with ",
      "DBI::dbFetch(), and pass each to nb_update() or predict()."
    )
  }
  c(dialects[known][[1L]], list(engine = names(dialects)[known], con = con))
}
