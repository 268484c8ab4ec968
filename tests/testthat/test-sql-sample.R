draw <- function(formula, table, subset = NULL, weights = NULL, ...) {
  rows <- remote_formula_rows(formula, table, subset, weights, parent.frame())
  draw_rows(fetch_sums(rows), ...)
}

# What the fit gets from a table of over `size` rows.
large_training <- function(formula, table, size, weights = NULL, ...) {
  withr::local_options(nbayes.sample_rows = size)
  sampled_training(
    formula, table, NULL, weights, stats::na.pass,
    calibration_settings(list(...), FALSE), parent.frame()
  )
}

test_on_engines("a small table comes whole, with the columns that are read", {
  rows <- mixed_rows()
  sample <- draw(
    y ~ scale(x) + g, upload(con, rows), quote(id > 50), quote(w)
  )
  rows <- rows[rows$id > 50 & rows$w > 0, ]
  read <- c("y", "x", "g", "id", "w")
  expect_equal(sample[order(sample$id), read], rows[read], ignore_attr = TRUE)
  expect_true(all(is.na(sample[setdiff(names(rows), read)])))
})

test_on_engines("a sample keeps rare classes, is even, and repeats", {
  n <- 12000L
  rows <- data.frame(id = seq_len(n), y = c("a", "a", "b"), turn = 0:3)
  rows$y[seq(5L, n, 400L)] <- "rare"
  table <- upload(con, rows)
  sample <- draw(y ~ ., table, size = 1200)
  taken <- c(table(sample$y))
  expect_identical(taken[["rare"]], 30L)
  # Within four standard errors of a random sample.
  expected <- c(table(rows$y))[1:2] / 10
  expect_true(all(abs(taken[1:2] - expected) < 4 * sqrt(expected)))
  common <- sample[sample$y != "rare", ]
  expect_lt(abs(mean(common$id) - n / 2), 4 * stats::sd(rows$id) / sqrt(1200))
  expect_true(all(abs(table(common$turn) - 300) < 4 * sqrt(300)))
  expect_identical(draw(y ~ ., table, size = 1200), sample)
})

test_on_engines("a sample follows from the rows' values, not their order", {
  distinct <- mixed_rows(3000L)[c("y", "x", "g", "visits")]
  for (rows in list(distinct, distinct[-2L])) {
    sample <- draw(y ~ ., upload(con, rows), size = 300)
    reversed <- upload(con, rows[rev(seq_len(nrow(rows))), ])
    expect_identical(draw(y ~ ., reversed, size = 300), sample)
    expect_true(all(do.call(paste, sample) %in% do.call(paste, rows)))
  }
})

test_on_engines("a sample's columns are those that collect() gives", {
  n <- 600L
  rows <- data.frame(
    id = seq_len(n), y = c("a", "b"), flag = c(TRUE, NA, FALSE),
    g = factor(c("u", "U", NA), c("v", "U", "u")), x = c(1e300, 1e-300, 0, NA),
    day = as.Date("2020-01-01") + seq_len(n),
    time = as.POSIXct("2021-05-01", tz = "UTC") + 3600.5 * seq_len(n)
  )
  table <- upload(con, rows)
  if (engine == "DuckDB") {
    table <- dplyr::copy_to(con, rows, basename(tempfile("t")))
  }
  sample <- draw(y ~ ., table, size = 100)
  whole <- as.data.frame(dplyr::collect(table))
  expected <- whole[match(sample$id, whole$id), ]
  expect_identical(as.list(sample), as.list(expected))
})

test_on_engines("a sample is the same when sums differ in their last bits", {
  rows <- mixed_rows(3000L)[c("y", "x", "z")]
  sample <- draw(y ~ ., upload(con, rows), size = 300)
  rows$x <- rows$x * (1 + 2^-51)
  expect_equal(draw(y ~ ., upload(con, rows), size = 300), sample)
})

test_on_engines("a sample takes its share of the copies of a row", {
  set.seed(3)
  n <- 10000L
  scans <- function(x) {
    rows <- data.frame(y = c("a", "b"), x)
    table <- upload(con, rows)
    queries <- record_queries(sample <- draw(y ~ x, table, size = 1000))
    # Within four standard errors of a random sample.
    expect_lt(abs(nrow(sample) - 1000), 4 * sqrt(1000))
    for (at in stats::quantile(x, c(0.1, 0.5, 0.9))) {
      expect_lt(abs(mean(sample$x <= at) - mean(x <= at)), 4 * sqrt(1 / 4000))
    }
    sum(queries$task %in% "a sample")
  }
  expect_identical(scans(stats::rnorm(n)), 1L)
  scans(sample(4L, n, TRUE))
  scans(stats::rexp(n) * (stats::runif(n) < 0.3))
  # As four-byte floats, these are all one number.
  scans(1e12 + stats::runif(n))
})

test_on_engines("two fits on a query with no order give one model", {
  set.seed(4)
  n <- 300000L
  rows <- data.frame(id = sample(60000L, n, TRUE), x = stats::rnorm(n))
  upload(con, rows, "visits")
  table <- from_sql(
    con, "SELECT AVG(x) AS x, SUM(SIN(99 * x) + x) > 0 AS y FROM visits",
    "GROUP BY id"
  )
  withr::local_options(nbayes.sample_rows = 2000)
  fit <- function() suppressMessages(calibrated_naive_bayes(y ~ x, table))
  expect_same_prob(fit(), fit(), rows[1:500, ], 1e-6)
}, engines = "DuckDB")

test_on_engines("a table that comes whole gives the model of its rows", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  expect_same_prob(
    calibrated_naive_bayes(y ~ x + g, table, weights = w),
    calibrated_naive_bayes(y ~ x + g, rows, weights = w, subset = w > 0),
    rows, 1e-8
  )
  expect_same_prob(
    semi_naive_bayes(y ~ x:g + scale(z), table),
    semi_naive_bayes(y ~ x:g + scale(z), rows), rows, 1e-8
  )
  expect_same_prob(
    semi_naive_bayes(y ~ . - id - w, table, na.action = stats::na.omit),
    semi_naive_bayes(y ~ . - id - w, rows, na.action = stats::na.omit),
    rows, 1e-8
  )
})

test_on_engines("a term that could not score the table is refused by the fit", {
  table <- upload(con, mixed_rows())
  for (fit in c(calibrated_naive_bayes, semi_naive_bayes)) {
    expect_error(
      fit(y ~ x + toupper(g), table), "`toupper\\(g\\)` has no SQL form",
      class = "nbayes_error"
    )
  }
})

test_on_engines("a sample has the table's class totals, and every level", {
  rows <- mixed_rows(2000L)
  rows$shop <- paste0("s", rows$id %% 700L)
  training <- large_training(
    y ~ x + shop + factor(visits), upload(con, rows), 200, quote(w)
  )
  rows <- rows[rows$w > 0, ]
  labels <- training$labels
  expect_lt(training$table$rows, 300L)
  expect_equal(labels$totals, c(rowsum(rows$w, rows$y)))
  expect_equal(labels$totals, c(rowsum(labels$weights, labels$class)))
  levels <- lapply(training$table$data, levels)
  expect_setequal(levels[[2L]], rows$shop)
  expect_identical(levels[[3L]], levels(factor(rows$visits)))
})

# The 1-based bin of each value, by the definition of an axis.
reference_bins <- function(x, axis) {
  if (is.null(axis$levels)) {
    bin <- findInterval(x, axis$breaks) + 1L
    size <- length(axis$breaks) + 1L
    special <- x %in% axis$special
    bin[special] <- size + match(x[special], axis$special)
    size <- size + length(axis$special)
  } else {
    size <- max(axis$bin) + 1L
    bin <- axis$bin[match(x, axis$levels)]
    bin[bin %in% c(0L, NA)] <- size
  }
  factor(replace(bin, is.na(x), size + 1L), seq_len(size + 1L))
}

reference_sums <- function(axes, model, rows, weights) {
  entry <- interaction(Map(reference_bins, rows[names(axes)], axes))
  p <- suppressWarnings(predict(model, rows, "prob"))
  parts <- list(
    counts = outer(rows$y, model$classes, "=="), expected = p,
    information = p * (1 - p)
  )
  lapply(parts, function(part) {
    sums <- apply(weights * part, 2L, tapply, entry, sum, default = 0)
    unname(t(sums))
  })
}

some_axes <- list(
  list(x = new_axis("x", seq(-2, 6, 0.25))),
  list(visits = new_axis("visits", c(2, 5), special = c(0, 3))),
  list(g = new_axis("g", levels = c("d", "a", "b"), bin = c(1L, 2L, 1L))),
  list(
    visits = new_axis("visits", 4, special = 0),
    g = new_axis("g", levels = c("b", "a", "c"), bin = c(1L, 0L, 2L))
  ),
  list(g = new_axis("g", levels = "a"), x = new_axis("x"))
)

test_on_engines("one scan sums the residuals of every row by bin", {
  three <- mixed_rows(600L)
  for (rows in list(three, three[three$y != "c", ])) {
    table <- upload(con, rows)
    model <- calibrated_naive_bayes(y ~ x + g + visits, rows)
    model$imputation <- NULL
    for (weights in list(NULL, quote(w))) {
      more <- large_training(y ~ x + g + visits, table, 100, weights)$more_rows
      bare <- open_model(model)
      queries <- record_queries(sums <- more$sum_residuals(bare, some_axes))
      expect_identical(sum(!is.na(queries$task)), 1L)
      w <- eval(weights, rows) %||% 1
      expected <- lapply(some_axes, reference_sums, model, rows, w)
      expect_equal(sums, expected, tolerance = 1e-9)
    }
  }
})

test_on_engines("a table that changes between scans is refused", {
  rows <- mixed_rows(600L)
  model <- open_model(naive_bayes(y ~ x + g + visits, rows))
  changes <- c(
    "DELETE FROM %s WHERE id = 7", "UPDATE %s SET y = 'b' WHERE y = 'a'",
    "UPDATE %s SET x = x + 1 WHERE id < 9"
  )
  for (change in changes) {
    table <- upload(con, rows, name <- basename(tempfile("t")))
    more <- large_training(y ~ x + g + visits, table, 100)$more_rows
    more$sum_residuals(model, some_axes)
    tables <- DBI::dbListTables(con)
    DBI::dbExecute(con, sprintf(change, name))
    expect_error(
      more$sum_residuals(model, some_axes), "other rows in one scan",
      class = "nbayes_error"
    )
    expect_setequal(DBI::dbListTables(con), tables)
  }
}, engines = c("SQLite", "DuckDB", "PostgreSQL"))

test_on_engines("a lost connection is an error that names the engine", {
  own <- switch(engine,
    SQLite = DBI::dbConnect(RSQLite::SQLite(), ":memory:"),
    DuckDB = DBI::dbConnect(duckdb::duckdb(config = list(threads = "2"))),
    PostgreSQL = getOption("nbayes.test_postgres")()
  )
  rows <- mixed_rows()
  more <- large_training(y ~ x + g + visits, upload(own, rows), 100)$more_rows
  DBI::dbDisconnect(own)
  model <- open_model(naive_bayes(y ~ x + g + visits, rows))
  expect_error(
    more$sum_residuals(model, some_axes), paste(engine, "could not run"),
    class = "nbayes_error"
  )
}, engines = c("SQLite", "DuckDB", "PostgreSQL"))

test_on_engines("a blank is missing in a fit, and in the fit's scores", {
  rows <- mixed_rows(900L)
  rows$g[rows$y == "c" & rows$id %% 2L == 0L] <- NA
  rows$y[1:9] <- NA
  blank <- function(x) ifelse(is.na(x), c("", " ", "\t "), x)
  table <- upload(con, transform(rows, g = blank(g), y = blank(y)))
  fit <- function(data, ...) {
    suppressWarnings(suppressMessages(semi_naive_bayes(y ~ x * g, data, ...)))
  }
  expect_scores_as_in_memory(fit(rows), table, rows, "log_prob")
  expect_same_prob(fit(table), fit(rows), rows, 1e-8)
  withr::local_options(nbayes.sample_rows = 400)
  for (action in c("na.omit", "na.pass")) {
    model <- fit(table, na.action = action)
    expected <- fit(rows, na.action = action)
    expect_identical(model$class_weights, expected$class_weights)
    expect_identical(feature_levels(model)$g, letters[1:4])
  }
  # The rows that lack g get their own rate, within two standard errors.
  own <- rows[is.na(rows$g) & !is.na(rows$y), ]
  gap <- mean(predict(model, own, "prob")[, "c"] - (own$y == "c"))
  expect_lt(abs(gap), 1 / sqrt(nrow(own)))
  expect_error(
    predict(model, dplyr::select(table, -g)), "lacks column `g`",
    class = "nbayes_error"
  )
  expect_error(
    nb_sql(model, con, dplyr::select(table, -x)), "lacks column `x`",
    class = "nbayes_error"
  )
})
