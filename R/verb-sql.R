#' Fit and score inside a database
#'
#' `nb_sql()` writes a model as one SQL query, which scores a table without R.
#' From R you do not need it. The fitting functions, [nb_update()],
#' [predict()][predict.nbayes()], [nb_evaluate()] and [nb_drift()] take a *lazy
#' table* in place of a data frame: a [dplyr::tbl()] on SQLite, DuckDB,
#' PostgreSQL or Spark, whose rows stay in the database. The database does the
#' work, and nothing is written to it.
#'
#' @section Scoring:
#' The query, like `predict()` on a lazy table, gives the table's own columns
#' and adds these:
#'
#' | `type` | Columns |
#' |---|---|
#' | `"class"` | `.pred_class` |
#' | `"prob"`, `"log_prob"`, `"log_joint"` | `.pred_<class>` for each class |
#' | `"points"` | `.pred_points` |
#' | `"terms"` | `.term_<name>` for each feature and pair |
#'
#' The terms are a scorecard's points, or else log odds. They leave out the
#' constant, which `predict()` gives for any row in memory. A name that the
#' engine would change is an error: PostgreSQL cuts names at 63 bytes, and the
#' others ignore case.
#'
#' Columns and missing values follow [nbayes-input], with NULL as `NA`, but a
#' value gets no warning, and a row with a negative count gets NULL. `predict()`
#' keeps a lazy table's groups and window order.
#'
#' Spark fits and scores names with `'`, `?`, a backtick, or a dollar sign and
#' brace, but sparklyr's own `tbl()` and `collect()` may fail on them. So they
#' do on names that are not ASCII, outside a UTF-8 locale. For such classes, use
#' `type = "class"` or run the text of `nb_sql()` in Spark.
#'
#' @section Fitting:
#' The model is an ordinary one, and keeps no rows. [naive_bayes()] needs only
#' counts and sums from the database, and equals the fit on the collected rows
#' as closely as [nb_merge()] does.
#'
#' A calibrated or semi-naive model is fitted in R. Of a table with more rows
#' than `options(nbayes.sample_rows)` it takes a sample, which sums over all
#' rows then correct, as `print()` reports: see `vignette("large-data")`.
#'
#' `subset`, `weights` and `groups` are computed from the table's columns.
#' `na.action` can be `na.pass` or `na.omit`. These are errors: a `bw` rule that
#' needs the raw values, such as `"SJ"`; a fit that would fetch over a million
#' counts of levels, unless you set `options(nbayes.max_cells)`; and rows that
#' change from one scan to the next, as those of [dplyr::slice_sample()] do
#' until [dplyr::compute()] stores it.
#'
#' @section Engines and column types:
#' A column means what it does after [dplyr::collect()], except that an infinite
#' date is infinite. Any type that is not listed is an error that asks for a
#' cast, as are times that the connection shifts to another zone.
#'
#' * **SQLite** 3.35 or later with its math functions, tested on 3.53: integers,
#'   reals or text, but no mix of numbers and text. With `extended_types`, dates
#'   and timestamps as numbers or as `2020-01-31 12:00:00.5`, and times as
#'   numbers. The file may be in UTF-8 or UTF-16.
#' * **DuckDB** 1.4 or later, tested on 1.5: `BOOLEAN`, the integers, `FLOAT`,
#'   `DOUBLE`, `DECIMAL`, `VARCHAR`, `ENUM`, `UUID`, `DATE`, `TIME`, the
#'   timestamps and `INTERVAL`.
#' * **PostgreSQL** 12 or later, tested on 15: `boolean`, the integers, `real`,
#'   `double precision`, `numeric`, `date`, `time`, the timestamps, and all that
#'   R gets as text, such as `char(n)`, `inet` and enums. Long queries are
#'   written so that the JIT compiler leaves them alone, and need no setting.
#' * **Spark** 3.3 or later, tested on 4.1: `BOOLEAN`, the integers, `FLOAT`,
#'   `DOUBLE`, `DECIMAL`, `STRING`, `CHAR`, `DATE` and `TIMESTAMP`.
#'
#' SQLite's logicals are plain numbers unless you name them in `likelihood`. In
#' scoring, only its first 1,000 rows are checked, and a later row with text in
#' a column of numbers gets NULL.
#'
#' @section Without a connection:
#' With an engine's name as `con`, the query assumes that each column has the
#' name and the type that it had in training, and lists them in comments. A
#' factor is text. A time with no zone is in the session's zone on PostgreSQL
#' and Spark, and otherwise in UTC. A column that the table lacks is the
#' database's error. On SQLite this query needs version 3.38, for its JSON
#' functions.
#'
#' @section Formula terms:
#' Terms, `subset` and `weights` may use these, with the meaning they have in R:
#' * `+`, `-`, `*`, `/`, `^`, `abs()`, `sqrt()`, `exp()`, `log()`, `log2()`,
#'   `log10()`, `log1p()`, `as.numeric()` and `I()`;
#' * comparisons, `&`, `|`, `!`, `%in%`, `is.na()` and `ifelse()`;
#' * `factor()`, `cut()` with given breaks, and `scale()` in a model that was
#'   fitted in memory, or is calibrated or semi-naive.
#'
#' Compute anything else with [dplyr::mutate()] first. Raw text, as in
#' `nb_words()`, has no SQL form.
#'
#' @param model A model of class `nbayes`.
#' @param con A DBI or sparklyr connection, or a pool of the pool package, which
#'   is asked for the types of the table's columns. Or a string: `"sqlite"`,
#'   `"duckdb"`, `"postgres"` or `"spark"`.
#' @param table A string or [DBI::Id()] that names a table or view, or a lazy
#'   table on `con`.
#' @param type A string, as in [predict.nbayes()].
#' @param ... `threshold`, `eps`, `prior`, `cost` and `cutoff`, as in
#'   [predict.nbayes()].
#'
#' @return A string with one `SELECT` statement, which holds all of the model's
#'   numbers. With a connection, it has dbplyr's class `sql`. Outside a UTF-8
#'   locale, save it with `writeLines(useBytes = TRUE)`.
#' @seealso `vignette("large-data", "nbayes")`
#' @examplesIf requireNamespace("dbplyr") && requireNamespace("RSQLite")
#' con <- DBI::dbConnect(RSQLite::SQLite(), ":memory:")
#' DBI::dbWriteTable(con, "flowers", iris)
#' flowers <- dplyr::tbl(con, "flowers")
#'
#' model <- naive_bayes(Species ~ ., data = flowers)
#' dplyr::count(predict(model, flowers), Species, .pred_class)
#'
#' query <- nb_sql(model, con, "flowers", type = "prob")
#' head(DBI::dbGetQuery(con, query))
#' DBI::dbDisconnect(con)
#'
#' # For a database that R cannot reach
#' cat(nb_sql(naive_bayes(Species ~ Petal.Width, iris), "postgres", "flowers"))
#' @export
nb_sql <- function(model, con, table, type = "class", ...) {
  bare <- open_model(model)
  db <- sql_dialect(con)
  known <- c("threshold", "eps", "prior", "cost", "cutoff")
  report_unknown(setdiff(dots_names(...), known), known, abort)
  if (is.character(con)) {
    table <- assumed_table(db, table_name_sql(db, table), bare)
    query <- predict.nbayes(model, table, type, ...)
    message(
      "The query assumes that the table has the training columns, with the ",
      "same names and types. Its comments list them, and cat() shows it."
    )
    return(query)
  }
  check_installed("dbplyr", "to read a table's columns")
  if (!inherits(table, "tbl_lazy")) {
    table_name_sql(db, table)
    table <- tryCatch(
      dplyr::tbl(con, table),
      error = function(failure) abort_engine(db, failure$parent %||% failure)
    )
  } else if (!identical(dbplyr::remote_con(table), con)) {
    abort("`table` is a lazy table on another connection than `con`.")
  }
  dbplyr::remote_query(predict.nbayes(model, table, type, ...))
}

# I() and sql() mark text that is SQL already.
table_name_sql <- function(db, table) {
  if (inherits(table, c("dbplyr_schema", "dbplyr_catalog", "Id"))) {
    parts <- if (isS4(table)) table@name else unclass(table)
    return(paste(vapply(parts, table_name_sql, "", db = db), collapse = "."))
  }
  if (!is_string(table)) {
    abort(
      "`table` must be the name of a table",
      if (!is.character(db$con)) ", or a lazy table", ", not ", describe(table),
      "."
    )
  }
  if (inherits(table, c("AsIs", "sql", "SQL"))) table else sql_name(db, table)
}
