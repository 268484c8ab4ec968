test_that("an unknown dialect names the way out", {
  need_package("dbplyr")
  table <- dbplyr::lazy_frame(y = "a", x = 1, con = dbplyr::simulate_mssql())
  model <- naive_bayes(Species ~ ., iris)
  way_out <- "writes SQL for SQLite, DuckDB, PostgreSQL and Spark.*nb_update"
  expect_error(naive_bayes(y ~ x, table), way_out, class = "nbayes_error")
  expect_error(predict(model, table), way_out, class = "nbayes_error")
  expect_error(nb_sql(model, "db", "t"), way_out, class = "nbayes_error")
})

test_that("a script hears of scans only once the fit is slow", {
  db <- list(engine = "DuckDB")
  expect_silent(scan_progress(db, console = FALSE, patience = Inf)("sums"))
  slow <- scan_progress(db, console = FALSE, patience = 0)
  expect_message(slow("sums"), "^Scan 1 in DuckDB, after [0-9]+ s: sums\n")
  expect_message(erase <- slow("bins"), "^Scan 2 .*: bins\n")
  expect_silent(erase())
})

test_that("the console's progress line is erased", {
  progress <- scan_progress(list(engine = "Spark"), console = TRUE)
  line <- capture_messages(erase <- progress("sums"))
  expect_match(line, "^Scan 1 in Spark.*sums$")
  expect_identical(
    capture_messages(erase()),
    paste0("\r", strrep(" ", nchar(line)), "\r")
  )
})

test_on_engines("rows that change between scans are refused", {
  set.seed(10)
  n <- 2000L
  rows <- data.frame(
    y = letters[1:10], x = stats::rnorm(n), g = sample(c("u", "v"), n, TRUE)
  )
  rows$far <- 1e3 + rows$x
  name <- basename(tempfile("t"))
  upload(con, rows, name)
  # Spark's own RAND() gets a new seed with each query too.
  random <- if (engine == "Spark") "RAND()" else "RANDOM()"
  table <-
    from_sql(con, "SELECT * FROM", name, "ORDER BY", random, "LIMIT 1000")
  refused <- function(formula, ...) {
    expect_error(
      naive_bayes(formula, table, ...), "compute",
      class = "nbayes_error"
    )
  }
  refused(y ~ g)
  expect_equal(nobs(naive_bayes(y ~ x, table)), 1000)
  # A sample by class has the same totals each time.
  table <- from_sql(
    con, "SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY y ORDER BY",
    random, ") AS turn FROM", name, ") AS t WHERE turn <= 50"
  )
  refused(y ~ x + g)
  refused(y ~ far)
  refused(y ~ x, usekernel = TRUE)
})

test_on_engines("a stream that can be read once is refused", {
  need_package("arrow")
  rows <- mixed_rows()
  rows$x[1L] <- NaN
  for (formula in c(y ~ g, y ~ x)) {
    reader <- arrow::as_record_batch_reader(arrow::as_arrow_table(rows))
    expect_error(
      naive_bayes(formula, arrow::to_duckdb(reader, con)), "compute",
      class = "nbayes_error"
    )
  }
}, engines = "DuckDB")

test_on_engines("a grouped table keeps its groups", {
  rows <- mixed_rows()
  model <- naive_bayes(y ~ x + g, rows)
  scored <- predict(model, dplyr::group_by(upload(con, rows), y))
  expect_identical(dplyr::group_vars(scored), "y")
  counts <-
    dplyr::collect(dplyr::tally(dplyr::filter(scored, .pred_class == y)))
  expect_equal(
    as.double(counts$n[order(counts$y)]),
    as.double(table(rows$y[predict(model, rows) == rows$y]))
  )
})

test_on_engines("a pool serves as a connection, and gets each one back", {
  need_package("pool")
  file <- withr::local_tempfile()
  pool <- pool::poolCreate(maxSize = 1L, factory = switch(engine,
    SQLite = function() DBI::dbConnect(RSQLite::SQLite(), file),
    DuckDB = function() {
      DBI::dbConnect(duckdb::duckdb(file, config = list(threads = "2")))
    },
    PostgreSQL = getOption("nbayes.test_postgres")
  ))
  withr::defer(pool::poolClose(pool))
  rows <- mixed_rows()
  name <- basename(tempfile("t"))
  DBI::dbWriteTable(pool, name, rows)
  table <- dplyr::tbl(pool, name)
  model <- naive_bayes(y ~ x + g, table)
  expect_same_fit(model, naive_bayes(y ~ x + g, rows))
  expect_scores_as_in_memory(model, table, rows)
  scored <- DBI::dbGetQuery(pool, nb_sql(model, pool, name, "prob"))
  expect_close(collect_scores(scored), predict(model, rows, "prob"), 1e-9)
  expect_error(nb_sql(model, pool, "absent"), "absent", class = "nbayes_error")
  expect_equal(pool$counters$taken, 0)
}, engines = c("SQLite", "DuckDB", "PostgreSQL"))

test_on_engines("scored tables can be joined end to end", {
  rows <- mixed_rows(60L)
  model <- naive_bayes(y ~ x + g, rows)
  parts <- lapply(split(rows, rows$id > 20L), function(part) {
    predict(model, upload(con, part), "prob")
  })
  expected <- predict(model, rows, "prob")
  for (join in c(dplyr::union_all, dplyr::union)) {
    expect_close(collect_scores(join(parts[[1L]], parts[[2L]])), expected, 1e-9)
  }
  only_first <- dplyr::collect(dplyr::setdiff(parts[[1L]], parts[[2L]]))
  expect_setequal(only_first$id, 1:20)
})

test_on_engines("a table keeps the order and the frame of its windows", {
  rows <- mixed_rows(20L)
  model <- naive_bayes(y ~ x + g, rows)
  table <- upload(con, rows)
  read <- function(table, call) {
    scored <- predict(model, table)
    found <- dplyr::collect(dplyr::mutate(scored, found = !!call))
    as.double(found$found[order(found$id)])
  }
  ordered <- dbplyr::window_order(table, desc(id))
  expect_equal(read(ordered, quote(lag(id))), c(2:20, NA))
  framed <- dbplyr::window_frame(ordered, -1, 0)
  expect_equal(read(framed, quote(sum(id, na.rm = TRUE))), 1:20 + c(2:20, 0))
  # dbplyr warns that it leaves an order out of a subquery.
  computed <- dplyr::arrange(table, 0 - id)
  expect_equal(suppressWarnings(read(computed, quote(lag(id)))), c(2:20, NA))
})

test_on_engines("every function that is sent is in the oldest Spark promised", {
  code <- unlist(eapply(asNamespace("nbayes"), function(x) {
    if (is.function(x)) deparse(x)
  }))
  calls <- regmatches(code, gregexpr("[A-Z_0-9]+(?=[(])", code, perl = TRUE))
  # Those that Spark does not know are for the other engines.
  known <- fetch(sql_dialect(con), "SHOW SYSTEM FUNCTIONS")[[1L]]
  calls <- intersect(unlist(calls), toupper(known))
  expect_gt(length(calls), 25L)
  for (name in calls) {
    manual <- fetch(sql_dialect(con), paste("DESCRIBE FUNCTION EXTENDED", name))
    since <- regmatches(manual[[1L]], regexpr("Since: [0-9.]+", manual[[1L]]))
    expect_true(numeric_version(substring(since, 8L)) <= "3.3.0", label = name)
  }
}, engines = "Spark")
