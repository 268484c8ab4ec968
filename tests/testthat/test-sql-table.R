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
  expect_silent(scan_progress(db, console = FALSE, patience = Inf)$show("sums"))
  slow <- scan_progress(db, console = FALSE, patience = 0)
  expect_message(slow$show("sums"), "^Scan 1 in DuckDB, after [0-9]+ s: sums\n")
  expect_message(slow$show("bins"), "^Scan 2 .*: bins\n")
  expect_silent(slow$erase())
})

test_that("the console's progress line is erased", {
  progress <- scan_progress(list(engine = "Spark"), console = TRUE)
  line <- capture_messages(progress$show("sums"))
  expect_match(line, "^Scan 1 in Spark.*sums$")
  expect_identical(
    capture_messages(progress$erase()),
    paste0("\r", strrep(" ", nchar(line)), "\r")
  )
})
