hard_shapes <- function(n) {
  set.seed(5)
  k <- rep_len(1:2, n)
  data.frame(
    y = c("a", "b")[k], normal = stats::rnorm(n, k),
    cauchy = stats::rcauchy(n, k), far = 1e9 + stats::rnorm(n, k),
    outlier = c(1e12, -1e20, stats::rnorm(n - 2L, k[-(1:2)])),
    zeros = stats::rexp(n, k) * (stats::runif(n) < 0.15),
    counts = stats::rpois(n, 3 * k), flat = ifelse(k == 1L, 2, stats::rnorm(n)),
    w = sample(3L, n, TRUE)
  )
}

test_on_engines("kernels fit as in memory, whatever the tails", {
  rows <- hard_shapes(3000L)
  remote <- naive_bayes(y ~ ., upload(con, rows), usekernel = TRUE, weights = w)
  local <- naive_bayes(y ~ ., rows, usekernel = TRUE, weights = w)
  expect_same_fit(remote, local)
  bandwidths <- function(model) unlist(lapply(model$tables, lapply, `[[`, "bw"))
  expect_close(bandwidths(remote) / bandwidths(local), rep(1, 14L), 0.005)
  expect_same_prob(remote, local, rows, 0.01)
})

test_on_engines("kernels mix with the rest, and follow their settings", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  choices <- list(list(adjust = 0.2), list(bw = 0.05, kernel = "biweight"))
  for (settings in choices) {
    prob <- lapply(list(table, rows), function(data) {
      model <- do.call(naive_bayes, c(settings, list(
        y ~ . - id, data,
        weights = quote(w), likelihood = c(z = "kernel", mixed_likelihoods)
      )))
      predict(model, rows, "prob")
    })
    expect_close(prob[[1L]], prob[[2L]], 0.01)
  }
})

test_on_engines("a kernel fit fetches cells, far fewer than the rows", {
  set.seed(6)
  n <- 1e5
  rows <- data.frame(y = 1L, x = stats::rexp(n) * (stats::runif(n) < 0.2))
  table <- upload(con, rows)
  queries <- record_queries(naive_bayes(y ~ x, table, usekernel = TRUE))
  expect_lt(sum(queries$rows), sum(rows$x > 0) / 2)
}, engines = c("SQLite", "DuckDB"))
