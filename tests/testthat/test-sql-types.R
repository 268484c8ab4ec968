# Three values of each type, as text for the engine to cast.
whole <- c("1", "2", "5")
long <- c("4000000000000001", "4000000000000002", "9007199254740993")
tenths <- c("0.1", "0.7", "2.3")
words <- c("ab", "c d", "e ")
truths <- c("true", "false", "true")
days <- c("2020-01-15", "1960-07-01", "2020-07-20")
clock <- c("10:00:00", "23:30:00.25", "01:00:00.5")
times <- paste(days, clock)
spans <- c("1 year", "13 months", "-2 days")
ids <- paste0("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1", 1:3)
hosts <- c("10.0.0.1", "10.0.0.0/8", "::1")
arrays <- c("[1]", "[2]", "[3]")

each_type <- function(values, ...) {
  stats::setNames(rep(list(values), length(c(...))), c(...))
}

readable_types <- list(
  SQLite = c(
    each_type(whole, "INTEGER", "BOOLEAN", "NUMERIC", "DATE", "TIME", ""),
    each_type(tenths, "REAL", "INTEGER", "DATE", "TIMESTAMP", "TIME"),
    each_type(words, "TEXT", "CHAR(5)", "INTEGER", ""),
    each_type(times, "DATE", "TIMESTAMP", "DATETIME", "TEXT"),
    list(BIGINT = long, BIGINT = c("1", "3000000000", "5"), DATE = days)
  ),
  DuckDB = c(
    each_type(
      whole, "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "UTINYINT",
      "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"
    ),
    each_type(tenths, "FLOAT", "DOUBLE", "DECIMAL(4,1)", "DECIMAL(38,25)"),
    each_type(words, "VARCHAR", "ENUM('e ', 'c d', 'ab')"),
    each_type(times, paste0("TIMESTAMP", c("", "TZ", "_S", "_MS", "_NS"))),
    list(
      BOOLEAN = truths, BIGINT = long, UUID = ids, DATE = days, TIME = clock,
      INTERVAL = spans
    )
  ),
  PostgreSQL = c(
    each_type(whole, "int2", "int4", "int8"),
    each_type(tenths, "float4", "float8", "numeric", "pg_temp.small"),
    each_type(words, "text", "varchar(5)", "char(5)", "name", "pg_temp.mood"),
    each_type(times, "timestamp", "timestamptz"),
    each_type(hosts, "inet", "cidr"), each_type(arrays, "json", "jsonb"),
    list(
      bool = truths, int8 = long, uuid = ids, date = days, time = clock,
      interval = spans, "int4[]" = chartr("[]", "{}", arrays),
      "bit(2)" = c("01", "10", "11"), point = sprintf("(1,%s)", whole),
      int4range = sprintf("[0,%s)", whole), macaddr = strrep(whole, 12L)
    )
  ),
  Spark = c(
    each_type(whole, "TINYINT", "SMALLINT", "INT", "BIGINT"),
    each_type(tenths, "FLOAT", "DOUBLE", "DECIMAL(10,2)"),
    each_type(words, "STRING", "VARCHAR(5)", "CHAR(5)"),
    list(BOOLEAN = truths, BIGINT = long, DATE = days, TIMESTAMP = times)
  )
)

refused_types <- list(
  SQLite = list(
    BLOB = words, REAL = c("1.5", "", "2"), TIME = clock, TIMESTAMP = days,
    DATE = chartr("-", "/", days), TIMESTAMP = paste0(times, "+02:00")
  ),
  DuckDB = list(
    BLOB = words, "INTEGER[]" = arrays,
    "STRUCT(a INT)" = sprintf("{a: %s}", whole),
    "MAP(INT, INT)" = sprintf("{1=%s}", whole)
  ),
  PostgreSQL = list(money = tenths, oid = whole, timetz = clock, bytea = words),
  Spark = c(
    each_type(words, "BINARY", "VARIANT"),
    each_type(whole, "INTERVAL DAY", "INTERVAL MONTH")
  )
)

# The columns id, y, and x1, x2, ... of the given types.
typed_table <- function(con, types) {
  x <- paste0("x", seq_along(types))
  pick <- c(1, 1, 2, 3, 4, 2, 3, 3, 1, 3)
  cells <- lapply(unname(types), function(values) {
    c(sprintf("'%s'", values), "NULL")[pick]
  })
  cells <- c(list(1:10, rep(c("'a'", "'b'"), each = 5L)), cells, sep = ", ")
  values <- paste("VALUES", toString(sprintf("(%s)", do.call(paste, cells))))
  if (!inherits(con, "SQLiteConnection")) {
    return(from_sql(
      con, "SELECT id, y,",
      toString(sprintf("CAST(%1$s AS %2$s) AS %1$s", x, names(types))),
      "FROM (", values, ") AS t(id, y,", toString(x), ")"
    ))
  }
  name <- basename(tempfile("t"))
  DBI::dbExecute(con, sprintf(
    "CREATE TEMP TABLE %s (id INT, y TEXT, %s)", name,
    toString(paste(x, names(types)))
  ))
  DBI::dbExecute(con, paste("INSERT INTO", name, values))
  dplyr::tbl(con, name)
}

# The connection's own settings decide what collect() gives, so each is tried
# with its dates, zones and long integers switched on.
local_typed_engine <- function(engine, con, frame = parent.frame()) {
  if (engine == "Spark") {
    return(con)
  }
  con <- switch(engine,
    SQLite = DBI::dbConnect(RSQLite::SQLite(), extended_types = TRUE),
    DuckDB = DBI::dbConnect(
      duckdb::duckdb(bigint = "integer64", config = list(threads = "2")),
      timezone_out = "America/New_York", bigint = "integer64"
    ),
    PostgreSQL = getOption("nbayes.test_postgres")(timezone = "Europe/London")
  )
  withr::defer(DBI::dbDisconnect(con), frame)
  if (engine == "PostgreSQL") {
    DBI::dbExecute(con, "CREATE TYPE pg_temp.mood AS ENUM ('e ', 'c d', 'ab')")
    DBI::dbExecute(con, "CREATE DOMAIN pg_temp.small AS float4")
  }
  con
}

test_on_engines("each type of column is read as collect() reads it", {
  need_package("bit64", "hms")
  con <- local_typed_engine(engine, con)
  # The drivers warn of the digits that a double cannot hold.
  table <- suppressWarnings(typed_table(con, readable_types[[engine]]))
  rows <- as.data.frame(suppressWarnings(dplyr::collect(table)))
  rows <- rows[order(rows$id), ]
  x <- rows[-(1:2)]
  expect_true(all(colSums(is.na(x)) == 1L))
  labelled <- !vapply(x, inherits, NA, c("POSIXct", "difftime"))
  firsts <- lapply(x, function(column) {
    if (is.character(column)) as.character(unclass(column)[1L]) else column[1L]
  })
  compared <- sprintf("I(%1$s == firsts$%1$s)", names(x))
  settings <- list(
    list(y ~ . - id),
    list(
      stats::reformulate(names(x)[labelled], "y"),
      likelihood = vapply(x[labelled], function(column) "categorical", "")
    ),
    list(stats::reformulate(compared, "y"))
  )
  for (arguments in settings) {
    fit <- function(data) {
      suppressWarnings(do.call(naive_bayes, c(arguments, list(data = data))))
    }
    local <- fit(rows)
    expect_same_fit(fit(table), local)
    scored <- predict(local, table, "log_joint")
    expect_close(
      collect_scores(dplyr::select(scored, !dplyr::starts_with("x"))),
      suppressWarnings(predict(local, rows, "log_joint")), 1e-9
    )
  }
})

test_on_engines("any other type is refused, unless it is left out", {
  need_package("hms")
  con <- local_typed_engine(engine, con)
  types <- refused_types[[engine]]
  table <- typed_table(con, types)
  rows <- data.frame(y = c("a", "b"), id = 1:10)
  for (name in paste0("x", seq_along(types))) {
    formula <- stats::reformulate(name, "y")
    rows[[name]] <- rows$id
    way_out <- paste0("`", name, "`.*Cast it")
    expect_error(naive_bayes(formula, table), way_out, class = "nbayes_error")
    expect_error(
      predict(naive_bayes(formula, rows), table), way_out,
      class = "nbayes_error"
    )
  }
  rows$y <- sort(rows$y)
  expect_same_fit(naive_bayes(y ~ id, table), naive_bayes(y ~ id, rows))
})

test_on_engines("an infinite date is as an infinite number", {
  table <- typed_table(con, list(
    DATE = c(days[-3L], "infinity"), TIMESTAMPTZ = c(times[-3L], "-infinity")
  ))
  rows <- as.data.frame(dplyr::collect(table))
  rows[c(4L, 7L, 8L, 10L), c("x1", "x2")] <- NA
  expect_error(
    naive_bayes(y ~ x1 + x2, table), "Inf or -Inf in columns `x1` and `x2`",
    class = "nbayes_error"
  )
  expect_scores_as_in_memory(naive_bayes(y ~ x1 + x2, rows), table, rows)
}, engines = c("DuckDB", "PostgreSQL"))

test_on_engines("times that the driver shifts to another zone are refused", {
  if (engine == "DuckDB") {
    con <- DBI::dbConnect(
      duckdb::duckdb(config = list(threads = "2")),
      timezone_out = "Europe/London", tz_out_convert = "force"
    )
    withr::defer(DBI::dbDisconnect(con))
  } else {
    con <- local_typed_engine(engine, con)
    DBI::dbExecute(con, "SET TIME ZONE 'UTC'")
  }
  expect_error(
    naive_bayes(y ~ x1, typed_table(con, list(TIMESTAMP = times))),
    "`x1`.*different zones",
    class = "nbayes_error"
  )
}, engines = c("DuckDB", "PostgreSQL"))

test_on_engines("text where the model has numbers is refused", {
  table <- typed_table(con, list(DATE = days))
  rows <- data.frame(y = c("a", "b"), x1 = as.Date(days[1L]) + 1:6)
  expect_error(
    predict(naive_bayes(y ~ x1, rows), table), "`x1` must hold numbers",
    class = "nbayes_error"
  )
}, engines = "SQLite")
