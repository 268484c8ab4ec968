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

test_on_engines("labels and names that are not ASCII survive the C locale", {
  label <- "caf\u00e9"
  rows <- data.frame(id = 1:6, y = c(label, "b"), g = "u")
  rows$g[c(1L, 3L)] <- label
  rows[[label]] <- c(1, 5, 2, 7, 3, 9)
  name <- basename(tempfile("t"))
  table <- upload(con, rows, name)
  expected <- unname(predict(naive_bayes(y ~ . - id, rows), rows, "prob"))
  withr::local_locale(c(LC_CTYPE = "C"))
  # As read.csv() gives them there.
  bytes <- function(x) if (is.character(x)) `Encoding<-`(x, "unknown") else x
  unmarked <- stats::setNames(lapply(rows, bytes), bytes(names(rows)))
  for (data in list(rows, unmarked, table)) {
    model <- naive_bayes(y ~ . - id, data)
    query <- as.character(nb_sql(model, con, table, "prob"))
    scored <- sql_dialect(con)$run(con, query)
    expect_close(
      unname(as.matrix(scored[order(scored$id), 5:6])), expected, 1e-9
    )
  }
  query <- suppressMessages(nb_sql(naive_bayes(y ~ g, unmarked), engine, name))
  expect_false(grepl("[^ -~\n]", query, useBytes = TRUE))
  scored <- sql_dialect(con)$run(con, as.character(query))
  expect_identical(scored$.pred_class, ifelse(scored$g == "u", "b", label))
})

test_on_engines("tiny and huge values do not stop the engine", {
  rows <- data.frame(
    id = 1:8, y = rep(c("a", "b"), each = 4L), x = c(1e20, 2:5, 5, 6, 8),
    tiny = c(0, 1e-200, 0, 0, 1:4), w = c(1e-300, rep(1, 7L))
  )
  table <- upload(con, rows)
  rows <- as.data.frame(dplyr::collect(table))
  model <- naive_bayes(y ~ x, table, weights = w)
  expect_close(model$tables$x["sd", "a"], 1, 1e-8)
  formula <- y ~ tiny + I(tiny^2) + I(tiny * tiny) + I(tiny / 1e200 * 1e200) +
    I(x^20 > 1e6) + I(-x * 1e300 < -1e305) + I(1 / tiny / tiny > 1) +
    I(tiny^-0.5 > 1)
  local <- naive_bayes(formula, rows, weights = w)
  expect_same_fit(naive_bayes(formula, table, weights = w), local)
  expect_scores_as_in_memory(local, table, rows)
  expect_scores_as_in_memory(
    naive_bayes(y ~ tiny, rows, usekernel = TRUE), table, rows
  )
  expect_error(
    naive_bayes(y ~ I(x * 1e180), table), "too large or too small",
    class = "nbayes_error"
  )
})

test_on_engines("a file in UTF-16 gives the answers of one in UTF-8", {
  rows <- mixed_rows(600L)
  rows$shop <- paste0(c("a", "\u00e9", "\u4e2d"), rows$id %% 40L)
  model <- semi_naive_bayes(y ~ x:g + z + shop, rows)
  withr::local_options(nbayes.sample_rows = 200)
  answers <- function(encoding) {
    own <- DBI::dbConnect(RSQLite::SQLite(), withr::local_tempfile())
    on.exit(DBI::dbDisconnect(own))
    DBI::dbExecute(own, sprintf("PRAGMA encoding = '%s'", encoding))
    DBI::dbWriteTable(own, "t", rows)
    expect_identical(DBI::dbGetQuery(own, "PRAGMA encoding")[[1L]], encoding)
    table <- dplyr::tbl(own, "t")
    expect_scores_as_in_memory(model, table, rows)
    scored <- run_text(own, deploy(model, engine, "t", "prob"))
    expect_close(collect_scores(scored), predict(model, rows, "prob"), 1e-9)
    expect_equal(
      nb_evaluate(model, table)$log_loss, nb_evaluate(model, rows)$log_loss
    )
    expect_equal(nb_drift(model, table), nb_drift(model, rows))
    kernel <- function(x) naive_bayes(y ~ I(x + 1e4), x, usekernel = TRUE)
    expect_same_prob(kernel(table), kernel(rows), rows, 1e-6)
    fitted <- suppressMessages(calibrated_naive_bayes(y ~ x + g, table))
    predict(fitted, rows, "prob")
  }
  expected <- answers("UTF-8")
  expect_equal(answers("UTF-16le"), expected)
  expect_equal(answers("UTF-16be"), expected)
}, engines = "SQLite")
