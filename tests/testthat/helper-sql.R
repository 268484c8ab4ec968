# The SQL tests run on the embedded engines that are installed. .ci/databases
# passes its own connections, which add PostgreSQL and Spark.

embedded_engines <- c(SQLite = "RSQLite", DuckDB = "duckdb")

test_engines <- function() {
  given <- getOption("nbayes.test_connections")
  if (!is.null(given)) {
    return(names(given))
  }
  required <- identical(Sys.getenv("NBAYES_REQUIRE_ALL"), "true")
  installed <- vapply(embedded_engines, function(x) {
    nzchar(system.file(package = x))
  }, NA)
  names(embedded_engines)[installed | required]
}

local_engine <- function(engine, frame = parent.frame()) {
  need_package("dbplyr", "withr")
  con <- getOption("nbayes.test_connections")[[engine]]
  if (!is.null(con)) {
    return(con)
  }
  need_package(embedded_engines[[engine]])
  con <- switch(engine,
    SQLite = DBI::dbConnect(RSQLite::SQLite(), ":memory:"),
    DuckDB = DBI::dbConnect(duckdb::duckdb(config = list(threads = "2")))
  )
  withr::defer(DBI::dbDisconnect(con), frame)
  con
}

# One test per engine, whose code sees `engine` and its connection `con`.
test_on_engines <- function(description, code, engines = test_engines()) {
  code <- substitute(code)
  for (engine in intersect(engines, test_engines())) {
    eval(bquote(test_that(.(paste0(engine, ": ", description)), {
      engine <- .(engine)
      con <- local_engine(engine)
      .(code)
    })), parent.frame())
  }
}

# Writes the rows to the engine, without the package's own quoting.
upload <- function(con, data, name = basename(tempfile("t"))) {
  if (!inherits(con, "spark_connection")) {
    data[] <- lapply(data, function(x) if (is.factor(x)) as.character(x) else x)
    DBI::dbWriteTable(con, name, data, temporary = TRUE)
    return(dplyr::tbl(con, name))
  }
  plain <- stats::setNames(data, paste0("c", seq_along(data)))
  copy <- sparklyr::sdf_copy_to(con, plain, paste0(name, "c"), memory = FALSE)
  frame <- sparklyr::spark_dataframe(copy)
  frame <- sparklyr::invoke(frame, "toDF", as.list(names(data)))
  sparklyr::invoke(frame, "createOrReplaceTempView", name)
  # sparklyr's tbl() fails on some odd names.
  with_query(copy, paste("SELECT * FROM", name), names(data))
}

# A table from SQL, for values that drivers do not write faithfully.
from_sql <- function(con, ...) dplyr::tbl(con, dbplyr::sql(paste(...)))

# Every kind of feature, with missing values in all of them.
mixed_rows <- function(n = 400L, seed = 1L) {
  set.seed(seed)
  k <- sample(3L, n, TRUE, c(0.5, 0.3, 0.2))
  features <- data.frame(
    x = stats::rnorm(n, k, k), z = stats::rexp(n, 1 / k),
    g = letters[1L + stats::rbinom(n, 3L, k / 4)],
    code = stats::rbinom(n, 2L, k / 4), visits = stats::rpois(n, 2 * k),
    seen = stats::rbinom(n, 2L, k / 8), u = stats::rpois(n, k),
    v = stats::rpois(n, 4 - k) / 2
  )
  features[] <- lapply(features, function(x) replace(x, sample(n, n / 20), NA))
  data.frame(
    id = seq_len(n), y = c("a", "b", "c")[k], features,
    w = sample(c(0, 0.5, 1, 3), n, TRUE)
  )
}

mixed_likelihoods <- c(
  code = "categorical", visits = "poisson", seen = "bernoulli",
  u = "multinomial", v = "multinomial"
)

# The rows under the names that Spark gave them, which sparklyr cannot collect.
collect_odd <- function(table) {
  frame <- sparklyr::spark_dataframe(table)
  names <- unlist(sparklyr::invoke(frame, "columns"))
  plain <- as.list(paste0("c", seq_along(names)))
  rows <- sparklyr::sdf_collect(sparklyr::invoke(frame, "toDF", plain))
  stats::setNames(rows, names)
}

# The added columns of a scored table, in the order of `id`.
collect_scores <- function(scored, prefix = ".pred_") {
  odd <- inherits(scored, "tbl_spark") && any(grepl("['?`$]", colnames(scored)))
  collect <- if (odd) collect_odd else dplyr::collect
  rows <- as.data.frame(collect(scored))
  scores <- rows[startsWith(names(rows), prefix)]
  scores <- scores[order(rows$id), , drop = FALSE]
  names(scores) <- substring(names(scores), nchar(prefix) + 1L)
  as.matrix(scores, rownames.force = FALSE)
}

# Compares cell by cell, which a mean difference would not.
expect_close <- function(actual, expected, tolerance) {
  testthat::expect_identical(dim(actual), dim(expected))
  gap <- abs(actual - expected) / pmax(abs(expected), 1)
  gap[which(actual == expected)] <- 0
  testthat::expect_lt(max(gap), tolerance)
}

expect_scores_as_in_memory <- function(model, table, rows, type = "prob", ...) {
  actual <- collect_scores(predict(model, table, type, ...))
  expected <- suppressWarnings(predict(model, rows, type, ...))
  if (type == "class") {
    expected <- as.character(expected)
    return(testthat::expect_identical(actual[, "class"], expected))
  }
  testthat::expect_identical(colnames(actual), colnames(expected))
  expect_close(actual, expected, 1e-9)
}

remote_log_odds <- function(model, table) {
  scores <- collect_scores(predict(model, table, "log_joint"))
  unname(scores[, 2L] - scores[, 1L])
}

expect_terms_as_in_memory <- function(model, scored, rows) {
  expected <- suppressWarnings(predict(model, rows, "terms"))
  actual <- collect_scores(scored, ".term_")
  testthat::expect_identical(colnames(actual), colnames(expected))
  expect_close(actual, expected, 1e-9)
}

expect_same_prob <- function(actual, expected, rows, tolerance) {
  expect_close(
    predict(actual, rows, "prob"), predict(expected, rows, "prob"), tolerance
  )
}

expect_same_fit <- function(actual, expected) {
  testthat::expect_identical(actual$classes, expected$classes)
  expect_close(actual$class_weights, expected$class_weights, 1e-8)
  testthat::expect_identical(names(actual$groups), names(expected$groups))
  for (name in names(expected$groups)) {
    stats <- lapply(list(actual, expected), function(x) x$groups[[name]]$stats)
    testthat::expect_identical(stats[[1L]]$levels, stats[[2L]]$levels)
    fields <- intersect(
      names(stats[[2L]]), c("n", "mean", "squares", "sum", "counts")
    )
    for (field in fields) {
      expect_close(stats[[1L]][[field]], stats[[2L]][[field]], 1e-8)
    }
  }
}

# The statements that `code` sends through fetch(), with their numbers of rows.
# `task` is NA for those that do not scan the table.
record_queries <- function(code) {
  log <- NULL
  note <- function(query, task, result) {
    task <- task %||% NA
    log <<- rbind(log, data.frame(query, task, rows = NROW(result)))
  }
  package <- asNamespace("nbayes")
  suppressMessages(trace(
    "fetch",
    exit = bquote(.(note)(query, task, returnValue())), print = FALSE,
    where = package
  ))
  on.exit(suppressMessages(untrace("fetch", where = package)))
  force(code)
  log
}

# Runs text as it is, as a user would outside R.
run_text <- function(con, query) {
  db <- sql_dialect(con)
  rows <- as.data.frame(db$run(con, as.character(query)))
  rows[order(rows$id), ]
}

deploy <- function(model, engine, ...) {
  suppressMessages(nb_sql(model, sub("ql$", "", tolower(engine)), ...))
}
