odd_text <- c(
  "it's", "say \"hi\"", "back\\slash\\", "${x}", "a -- b", "caf\u00e9 \u65e5",
  "tick`s", "100%s ?", "'); DROP TABLE t; /*", "a.b {c}"
)

test_on_engines("odd names, levels and classes stay text", {
  set.seed(8)
  n <- 300L
  k <- rep_len(seq_along(odd_text), n)
  levels <- c(odd_text, "", "NULL", "two\nlines")
  rows <- data.frame(id = seq_len(n), y = odd_text[k])
  for (j in seq_along(odd_text)) {
    rows[[odd_text[j]]] <-
      if (j %% 2L == 0L) sample(levels, n, TRUE) else stats::rnorm(n, k / 5)
  }
  table <- upload(con, rows)
  local <- naive_bayes(y ~ . - id, rows)
  expect_same_fit(naive_bayes(y ~ . - id, table), local)
  scored <- predict(local, table)
  expect_identical(colnames(scored), c(names(rows), ".pred_class"))
  expect_scores_as_in_memory(local, table, rows, "prob")
  expect_scores_as_in_memory(local, table, rows, "class")
})

test_on_engines("NaN is missing, and so is Inf when scoring", {
  special <- if (engine == "SQLite") {
    c("NULL", "9e999", "-9e999")
  } else {
    sprintf("CAST('%s' AS FLOAT)", c("NaN", "Infinity", "-Infinity"))
  }
  rows <- data.frame(
    id = 1:9, y = c("a", "b", "a"), x = c(1, 5, 2, 3, 8, 3, NA, NA, NA)
  )
  plain <- basename(tempfile("t"))
  upload(con, rows, plain)
  table <- from_sql(
    con, "SELECT id, y, CASE id",
    paste("WHEN", 7:9, "THEN", special, collapse = " "),
    "ELSE x END AS x FROM", plain
  )
  for (name in c("gaussian", "kernel", "poisson", "categorical")) {
    local <- naive_bayes(y ~ x, rows[1:7, ], likelihood = name)
    remote <- naive_bayes(y ~ x, table, subset = id <= 7, likelihood = name)
    expect_same_fit(remote, local)
    expect_scores_as_in_memory(local, table, rows)
    expect_error(
      naive_bayes(y ~ x, table, likelihood = name), "Inf or -Inf in column `x`",
      class = "nbayes_error"
    )
  }
})

test_on_engines("a collation that ignores case does not merge labels", {
  rows <- data.frame(id = 1:8, y = c("a", "A"), g = c("u", "U", "u", "u"))
  name <- basename(tempfile("t"))
  upload(con, rows, name)
  if (engine == "PostgreSQL") {
    DBI::dbExecute(con, paste(
      "CREATE COLLATION pg_temp.nocase (provider = icu,",
      "locale = 'und-u-ks-level2', deterministic = false)"
    ))
  }
  collation <- switch(engine,
    Spark = "UTF8_LCASE", PostgreSQL = "pg_temp.nocase", "NOCASE"
  )
  table <- from_sql(
    con, "SELECT id, y COLLATE", collation, "AS y, g COLLATE", collation,
    "AS g FROM", name
  )
  expect_warning(
    expect_warning(remote <- naive_bayes(y ~ g, table), "differ only in case"),
    "typed in two ways"
  )
  expect_same_fit(remote, suppressWarnings(naive_bayes(y ~ g, rows)))
  expect_scores_as_in_memory(remote, table, rows, "class")
})

test_on_engines("logicals, dates, times and numeric labels are read as in R", {
  set.seed(9)
  n <- 60L
  rows <- data.frame(
    id = seq_len(n), y = c(TRUE, FALSE), flag = stats::runif(n) < 0.4,
    day = as.Date("2020-01-01") + sample(900L, n),
    time = as.POSIXct("2021-05-01", tz = "UTC") + sample(1e6, n),
    third = sample(3L, n, TRUE) / 3, big = sample(c(100000L, 2L), n, TRUE),
    empty = NA_real_
  )
  table <- upload(con, rows)
  fit <- function(data) {
    labels <- c(third = "categorical", big = "categorical")
    naive_bayes(y ~ . - id, data, likelihood = labels)
  }
  expect_same_fit(fit(table), fit(dplyr::collect(table)))
  expect_scores_as_in_memory(fit(rows), table, rows)
  # Fitted on dates, and given times.
  days <- naive_bayes(y ~ time, transform(rows, time = as.Date(time)))
  if (engine != "SQLite") expect_scores_as_in_memory(days, table, rows)
})

test_on_engines("an ENUM keeps its order and its unused levels", {
  rows <- data.frame(
    y = factor(c("z", "a", "z", "a"), c("z", "none", "a")),
    g = factor(c("u", "v", "u", "u"), c("w", "v", "u"))
  )
  DBI::dbWriteTable(con, "enums", rows, temporary = TRUE)
  expect_same_fit(
    naive_bayes(y ~ g, dplyr::tbl(con, "enums")), naive_bayes(y ~ g, rows)
  )
}, engines = "DuckDB")

test_on_engines("computed columns, which have no declared type, are read", {
  rows <- mixed_rows()
  compute <- function(data) {
    dplyr::mutate(data, x = x * 2, g = toupper(g), u = u + 1L)
  }
  table <- compute(upload(con, rows))
  local <- naive_bayes(y ~ x + g + u, compute(rows), usepoisson = TRUE)
  expect_same_fit(naive_bayes(y ~ x + g + u, table, usepoisson = TRUE), local)
  expect_scores_as_in_memory(local, table, compute(rows))
}, engines = "SQLite")

test_on_engines("text in a column declared as DATE is text", {
  DBI::dbExecute(con, "CREATE TEMP TABLE days (id INT, y TEXT, day DATE)")
  days <- c("2020-01-01", "2020-01-02")[c(1, 2, 1, 1)]
  rows <- data.frame(id = 1:4, y = c("a", "b"), day = days)
  DBI::dbAppendTable(con, "days", rows)
  table <- dplyr::tbl(con, "days")
  local <- naive_bayes(y ~ day, rows)
  expect_same_fit(naive_bayes(y ~ day, table), local)
  expect_scores_as_in_memory(local, table, rows)
}, engines = "SQLite")
