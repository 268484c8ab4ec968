test_on_engines("text written with no connection scores, and keeps columns", {
  rows <- mixed_rows(100L)
  rows$flag <- rows$x > 2
  rows$day <- as.Date("2020-01-01") + 30L * rows$visits
  # sparklyr would upload a missing time as 1970.
  rows$time <- as.POSIXct("2021-05-01", tz = "UTC") + 3600 * rows$id
  rows$home <- c("it's", "back\\slash", "caf\u00e9")[rows$code + 1L]
  rows$nb_14 <- "kept"
  model <- naive_bayes(
    y ~ . - id - w - nb_14 - g + I(g %in% c("a", "b")) + log(w + 1), rows,
    likelihood = c(z = "kernel", mixed_likelihoods)
  )
  name <- basename(tempfile("t"))
  upload(con, rows, name)
  for (type in c("prob", "log_joint")) {
    query <- deploy(model, engine, name, type, prior = c(0, 1, 3))
    scored <- run_text(con, query)
    expect_named(scored, c(names(rows), paste0(".pred_", model$classes)))
    expected <- predict(model, rows, type, prior = c(0, 1, 3))
    expect_close(collect_scores(scored), expected, 1e-9)
  }
  scored <- run_text(con, deploy(model, engine, name))
  expect_identical(scored$.pred_class, as.character(predict(model, rows)))
  expect_equal(scored[c("x", "home", "nb_14")], rows[c("x", "home", "nb_14")],
    ignore_attr = TRUE
  )
})

test_on_engines("a model that records no types is read by its groups", {
  rows <- mixed_rows(100L)
  rows$flag <- rows$x > 2
  rows$day <- as.Date("2020-01-01") + 30L * rows$visits
  rows$half <- rows$code / 2
  model <- naive_bayes(
    y ~ g + flag + day + half + log(z), rows,
    likelihood = c(half = "categorical")
  )
  model$inputs$types <- NULL
  name <- basename(tempfile("t"))
  upload(con, rows, name)
  scored <- run_text(con, deploy(model, engine, name, "prob"))
  expect_close(collect_scores(scored), predict(model, rows, "prob"), 1e-9)
})

test_that("the text says what it assumes, and names stay names", {
  rows <- stats::setNames(iris[4:5], c("a\n\"b", "y"))
  model <- naive_bayes(y ~ ., rows)
  expect_message(query <- nb_sql(model, "PostgreSQL", "t\"; --"), "assumes")
  expect_match(query, "\n-- \"a \"\"b\": double\n", fixed = TRUE)
  expect_match(query, "FROM \"t\"\"; --\" AS", fixed = TRUE)
  need_package("dbplyr")
  names <- list(
    DBI::Id(schema = "s", table = "t"), dbplyr::in_schema("s", "t"),
    I("`s`.`t`")
  )
  for (name in names) {
    expect_match(deploy(model, "spark", name), "FROM `s`.`t` AS", fixed = TRUE)
  }
  expect_error(nb_sql(model, "duckdb", iris), "name of", class = "nbayes_error")
  model <- naive_bayes(Sepal.Width > 3 ~ I(Species %in% "setosa"), iris)
  model$inputs$types <- model$inputs$recipe$levels <- NULL
  expect_error(nb_sql(model, "spark", "t"), "`Species`", class = "nbayes_error")
})

test_on_engines("a column that the table lacks is the engine's error", {
  name <- basename(tempfile("t"))
  upload(con, data.frame(id = 1L), name)
  query <- deploy(naive_bayes(y ~ x, mixed_rows()), engine, name)
  expect_error(run_text(con, query), "nbayes_rows.*x|\"x\"|`x`")
})

test_on_engines("a scorecard's points take a few KB, and are those in memory", {
  card <- loan_card()
  rows <- loan_rows(200L, seed = 2L)
  rows$id <- seq_len(200L)
  name <- basename(tempfile("t"))
  table <- upload(con, rows, name)
  expected <- predict(card, rows, "points")
  query <- deploy(card, engine, name, "points")
  expect_lt(nchar(query), 5000)
  expect_equal(run_text(con, query)$.pred_points, expected)
  expect_equal(c(collect_scores(predict(card, table, "points"))), expected)
  expect_scores_as_in_memory(card, table, rows)
})
