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
  # A fit of the sample alone would lose half a nat for each parameter, over its
  # rows. All the rows must leave under a tenth of that.
  new <- shop_rows(10000L, 2L)
  truth <- cbind(1 - new$p, new$p)
  excess <- rowSums(truth * (log(truth) - predict(model, new, "log_prob")))
  expect_lt(mean(excess), 102 / 2 / 1000 / 10)
})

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
