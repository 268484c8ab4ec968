exact_fields <- c(
  "confusion", "accuracy", "log_loss", "brier", "calibration",
  "balanced_accuracy", "baseline", "cost"
)

test_on_engines("a small table is judged as its rows are", {
  rows <- mixed_rows(300L)
  table <- upload(con, rows)
  model <- naive_bayes(y ~ x + log(z) + g, rows, weights = w)
  cost <- matrix(c(0, 1, 9, 2, 0, 1, 1, 5, 0), 3L)
  expect_equal(
    nb_evaluate(model, table, cost = cost),
    nb_evaluate(model, rows, cost = cost),
    tolerance = 1e-9
  )
  judge <- function(data) {
    nb_evaluate(
      model, data,
      weights = id, cutoff = c(c = 0.1), prior = c(0, 1, 1)
    )[c(exact_fields[-8L], "by_class", "auc")]
  }
  expect_equal(judge(table), judge(rows), tolerance = 1e-9)
})

test_on_engines("many rows have exact losses, and ranks within 0.001", {
  set.seed(1)
  n <- 6000L
  rows <- data.frame(y = c("a", "b", "b"), x = stats::rnorm(n))
  rows$g <- ifelse(stats::runif(n) < 0.2 + 0.3 * (rows$y == "a"), "u", "v")
  rows$x <- rows$x + (rows$y == "a")
  rows$x[1:900] <- NA
  model <- naive_bayes(y ~ x + g, rows)
  # Log odds that all lie within 1e-4 of two values, and beyond 1e5.
  for (scale in c(1, 1e-5, 1e3)) {
    new <- transform(rows, x = x * scale + (scale > 1) * 1e4)
    table <- upload(con, new)
    queries <- record_queries(found <- nb_evaluate(model, table))
    expected <- nb_evaluate(model, new)
    expect_equal(found[exact_fields], expected[exact_fields], tolerance = 1e-9)
    expect_lt(abs(found$auc - expected$auc), 0.001)
    expect_lt(abs(found$ks - expected$ks), 0.001)
    expect_lte(sum(!is.na(queries$task)), 6L)
  }
  cutoffs <- nb_evaluate(model, table <- upload(con, rows))$cutoffs
  line <- cutoffs[cutoffs$class == "a", ][300L, ]
  rates <- nb_evaluate(model, table, cutoff = c(a = line$cutoff))$by_class
  expect_equal(rates$recall, c(line$recall, line$specificity))
})

rows_in_classes <- function(classes, each) {
  set.seed(1)
  k <- rep_len(seq_len(classes), classes * each)
  data.frame(y = sprintf("c%03d", k), x = stats::rnorm(length(k), k / 5))
}

test_on_engines("few rows in many classes are judged exactly, in one scan", {
  rows <- rows_in_classes(50L, 3L)
  model <- naive_bayes(y ~ x, rows)
  queries <- record_queries(found <- nb_evaluate(model, upload(con, rows)))
  expected <- nb_evaluate(model, rows)
  fields <- c(exact_fields[-8L], "auc", "by_class")
  expect_equal(found[fields], expected[fields], tolerance = 1e-9)
  expect_identical(sum(queries$task %in% "predictions by class"), 1L)
})

test_on_engines("520 classes fit in an engine's columns", engines = "SQLite", {
  rows <- rows_in_classes(520L, 3L)
  model <- naive_bayes(y ~ x, rows)
  new <- rows[seq(1L, nrow(rows), 20L), ]
  fields <- c(exact_fields[-8L], "auc", "by_class")
  expect_equal(
    nb_evaluate(model, upload(con, new))[fields],
    nb_evaluate(model, new)[fields],
    tolerance = 1e-9
  )
})

test_on_engines("many rows in unequal classes have every AUC within 0.001", {
  rows <- rows_in_classes(6L, 1000L)
  rows$w <- ifelse(rows$y == "c001", 30, 0.5)
  model <- naive_bayes(y ~ x, rows)
  found <- nb_evaluate(model, upload(con, rows), weights = w)
  expected <- nb_evaluate(model, rows, weights = w)
  expect_equal(found[exact_fields], expected[exact_fields], tolerance = 1e-9)
  areas <- function(x) c(x$auc, x$by_class$auc)
  expect_close(areas(found), areas(expected), 0.001)
})

test_on_engines("bins that stay coarse end in an error", engines = "SQLite", {
  rows <- rows_in_classes(2L, 2600L)
  package <- asNamespace("nbayes")
  suppressMessages(
    trace("interval_sql", quote(breaks <- 0), print = FALSE, where = package)
  )
  withr::defer(suppressMessages(untrace("interval_sql", where = package)))
  expect_nb_error(
    nb_evaluate(naive_bayes(y ~ x, rows), upload(con, rows)), "one scan"
  )
})

test_on_engines("two classes have the measures that they have in memory", {
  set.seed(1)
  rows <- data.frame(x = stats::rnorm(8000L), g = c("u", "v"), w = 1:4)
  risk <- stats::plogis(1.5 * rows$x + (rows$g == "u") - 2)
  rows$y <- ifelse(stats::runif(8000L) < risk, "bad", "good")
  model <- naive_bayes(y ~ x + g, rows[1:200, ], weights = w)
  card <- nb_scorecard(calibrated_naive_bayes(y ~ x + g, rows[1:2000, ]))
  table <- upload(con, rows)
  expect_equal(nb_evaluate(card, table), nb_evaluate(card, rows))
  found <- nb_evaluate(model, table)
  expected <- nb_evaluate(model, rows)
  expect_equal(found$auc_se, expected$auc_se, tolerance = 1e-4)
  expect_close(found$calibration_slope, expected$calibration_slope, 1e-4)
  expect_lt(
    abs(found$calibration_intercept - expected$calibration_intercept), 1e-5
  )
  gains <- found$gains[10:1, ]
  band <- findInterval(probabilities(model, rows)[, "bad"], gains$lower)
  expect_equal(gains$rows, c(rowsum(rows$w, band)))
  bad <- rows$w * (rows$y == "bad")
  expect_equal(gains$rate * gains$rows, c(rowsum(bad, band)))
  expect_close(gains$rows / sum(rows$w), rep(0.1, 10L), 0.002)
})

test_on_engines("unknown and missing classes count as in memory", {
  rows <- mixed_rows(120L)
  model <- naive_bayes(rows[rows$y != "a", c("x", "g")], rows$y[rows$y != "a"])
  rows$y[1:3] <- NA
  table <- upload(con, rows)
  expect_warning(
    expect_warning(found <- nb_evaluate(model, table, "y"), "Dropped 3 rows"),
    "does not know the class \"a\""
  )
  expected <- suppressWarnings(nb_evaluate(model, rows, rows$y))
  expect_equal(found, expected, tolerance = 1e-9)
})

test_on_engines("a table that cannot be judged gets the reason", {
  rows <- mixed_rows(60L)
  table <- upload(con, rows)
  model <- naive_bayes(y ~ visits, rows, usepoisson = TRUE)
  refused <- function(data, message, ...) {
    expect_error(nb_evaluate(model, data, ...), message, class = "nbayes_error")
  }
  refused(dplyr::select(table, -y), "lacks the response `y`")
  refused(table, "name of the column", y = rows$y)
  refused(dplyr::filter(table, id < 0), "no rows")
  refused(table, "not negative", weights = 5 - id)
  refused(dplyr::mutate(table, visits = visits - 3L), "negative")
})

test_on_engines("drift is counted as in memory", {
  old <- mixed_rows(300L)
  new <- mixed_rows(300L, seed = 2L)
  new$x <- new$x + 1
  new$g[1:20] <- "never seen"
  tables <- lapply(list(old = old, new = new), upload, con = con)
  models <- list(
    naive_bayes(y ~ x + log(z) + g, old, weights = w),
    naive_bayes(y ~ g + code, old, subset = y != "c", keep_data = FALSE)
  )
  for (model in models) {
    expected <- nb_drift(model, new, old)
    expect_equal(nb_drift(model, tables$new, old), expected)
    expect_equal(nb_drift(model, new, tables$old), expected)
    expect_equal(nb_drift(model, tables$new, tables$old), expected)
  }
  expect_warning(
    found <- nb_drift(models[[1L]], dplyr::select(tables$new, -g)), "`g`"
  )
  expected <- suppressWarnings(nb_drift(models[[1L]], new[names(new) != "g"]))
  expect_equal(found, expected)
})

test_on_engines("a large reference is counted whole, in bins from a sample", {
  withr::local_options(nbayes.sample_rows = 300)
  rows <- mixed_rows(2000L)
  table <- upload(con, rows)
  model <- naive_bayes(y ~ x + g, rows, keep_data = FALSE)
  queries <- record_queries(drift <- nb_drift(model, rows, table))
  expect_lt(max(queries$rows), 400L)
  expect_equal(attr(drift, "rows"), c(reference = 2000, newdata = 2000))
  expect_equal(drift$psi, rep(0, 3L))
})

test_on_engines("a negative count is an error in a check for drift", {
  rows <- mixed_rows(60L)
  model <- naive_bayes(y ~ visits, rows, usepoisson = TRUE)
  rows$visits[7L] <- -1L
  expect_error(
    nb_drift(model, upload(con, rows)), "negative",
    class = "nbayes_error"
  )
})

test_on_engines("logical and blank classes are judged as in memory", {
  rows <- transform(mixed_rows(300L), late = y == "a")
  rows$label <- replace(as.character(rows$y), 1:20, "")
  table <- upload(con, rows)
  model <- naive_bayes(late ~ x + g, rows)
  expect_equal(
    nb_evaluate(model, table)$accuracy, mean(predict(model, rows) == rows$late)
  )
  model <- naive_bayes(label ~ x + g, rows[-(1:20), ])
  expect_warning(found <- nb_evaluate(model, table), "20")
  expect_equal(found$accuracy, mean((predict(model, rows) == rows$y)[-(1:20)]))
})
