# Rows whose probability `p` follows a number and 100 shops.
shop_rows <- function(n, seed) {
  set.seed(seed)
  shop <- sample(100L, n, TRUE)
  x <- stats::rnorm(n)
  p <- stats::plogis(-1.8 + x + sin(shop))
  rows <- data.frame(y = ifelse(stats::runif(n) < p, "yes", "no"), x, p)
  rows$shop <- paste("shop", shop)
  rows
}

test_on_engines("a table beyond the limit teaches what its sample could not", {
  rows <- shop_rows(40000L, 1L)
  rows[1:40 * 997L, c("y", "shop")] <- list("yes", "rare")
  withr::local_options(nbayes.sample_rows = 1000)
  table <- upload(con, rows)
  queries <- record_queries(
    model <- suppressMessages(semi_naive_bayes(y ~ . - p, table))
  )
  expect_lt(max(queries$rows), 1500L)
  expect_lte(sum(!is.na(queries$task)), 7L)
  expect_equal(model$class_weights, c(table(rows$y)), ignore_attr = TRUE)
  expect_output(print(model), "a sample of [0-9,]+, then sums over all 40,000")
  expect_gt(predict(model, list(x = 0, shop = "rare"), "prob")[, "yes"], 0.7)
  # Maximum likelihood loses half a nat for each parameter, over all the rows.
  # This may lose twice that, where the sample alone would lose 40 times.
  new <- shop_rows(10000L, 2L)
  truth <- cbind(1 - new$p, new$p)
  excess <- rowSums(truth * (log(truth) - predict(model, new, "log_prob")))
  expect_lt(mean(excess), 2 * 102 / 2 / 40000)
})

test_on_engines("all rows improve on a sample that is small for its bins", {
  correlated_rows <- function(n) {
    x <- stats::rnorm(n) + matrix(stats::rnorm(10L * n, sd = 0.5), n)
    odds <- x %*% rep(c(0.8, -0.6), 5L) + x[, 1L] * x[, 2L] / 2 - 1
    data.frame(x, y = stats::runif(n) < stats::plogis(drop(odds)))
  }
  withr::local_options(nbayes.sample_rows = 500)
  for (seed in 1:2) {
    set.seed(seed)
    rows <- correlated_rows(30000L)
    new <- correlated_rows(10000L)
    loss <- function(data) {
      model <- suppressMessages(semi_naive_bayes(y ~ ., data))
      nb_evaluate(model, new)$log_loss
    }
    expect_lt(loss(upload(con, rows)), loss(rows[1:500, ]))
  }
}, engines = "DuckDB")

test_on_engines("a prior of one's own replaces the shares of the whole table", {
  withr::local_options(nbayes.sample_rows = 500)
  rows <- shop_rows(3000L, 3L)
  table <- upload(con, rows)
  fit <- function(...) {
    suppressMessages(calibrated_naive_bayes(y ~ x, table, ...))
  }
  expect_close(
    predict(fit(prior = c(0.5, 0.5)), rows, "prob"),
    predict(fit(), rows, "prob", prior = c(0.5, 0.5)), 1e-6
  )
}, engines = "SQLite")

test_on_engines("print() says that a small table was used whole", {
  model <- calibrated_naive_bayes(y ~ x, upload(con, shop_rows(200L, 4L)))
  expect_output(print(model), paste0("From ", engine, ": all 200 rows"))
})

test_on_engines("grouped rows count as fewer, in a sample and in the sums", {
  withr::local_seed(1)
  odds <- quote(0.6 * a + u + 1.5 * own)
  rows <- subject_rows(200L, 100L, odds)
  new <- subject_rows(5000L, 1L, odds)
  table <- upload(con, rows)
  fit <- function(data) {
    suppressMessages(calibrated_naive_bayes(y ~ ., data, groups = id))
  }
  whole <- fit(rows)
  expect_close(probabilities(fit(table), new), probabilities(whole, new), 1e-4)
  withr::local_options(nbayes.sample_rows = 1500)
  sampled <- fit(table)
  loss <- function(model) nb_evaluate(model, new)$log_loss
  expect_near(loss(sampled), loss(whole), 0.01)
  error <- function(model) median(nb_effects(model, "a")$se, na.rm = TRUE)
  expect_near(log(error(sampled) / error(whole)), 0, log(1.5))
  expect_nb_error(
    calibrated_naive_bayes(y ~ a, table, groups = 1:3), "name a column"
  )
}, engines = "DuckDB")

test_on_engines("a copy of the response is noticed in a sample too", {
  withr::local_options(nbayes.sample_rows = 200)
  table <- upload(con, transform(shop_rows(1000L, 5L), leak = y))
  expect_warning(
    suppressMessages(calibrated_naive_bayes(y ~ x + leak, table)),
    "`leak` equal those of the response"
  )
}, engines = "SQLite")
