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

test_on_engines("a kernel fit fetches bins, far fewer than the rows", {
  set.seed(6)
  n <- 1e5
  rows <- data.frame(y = 1L, x = stats::rexp(n) * (stats::runif(n) < 0.2))
  table <- upload(con, rows)
  queries <- record_queries(naive_bayes(y ~ x, table, usekernel = TRUE))
  expect_lt(sum(queries$rows), sum(rows$x > 0) / 2)
}, engines = c("SQLite", "DuckDB"))

test_on_engines("tied, coded and sorted columns fit and update as in memory", {
  # Each class has too many rows to fetch them one by one.
  n <- 17000L
  rows <- data.frame(id = seq_len(n), y = c("a", "b"))
  for (kind in names(hard_columns)) rows[[kind]] <- hard_data(kind, n)$x
  table <- upload(con, rows)
  fit <- function(data) naive_bayes(y ~ . - id, data, usekernel = TRUE)
  local <- fit(rows)
  # The first rows hold the codes, and are the low end of `skewed`.
  first <- rows$id <= 100L | rows$skewed < 0.01
  rest <- dplyr::filter(table, id > 100L, skewed >= 0.01)
  models <- list(fit(table), nb_update(fit(rows[first, ]), rest))
  expect_close(
    models[[1L]]$groups$kernel$stats$iqr, local$groups$kernel$stats$iqr, 1e-12
  )
  new <- rows[seq(1L, n, 5L), ]
  new[names(hard_columns)] <- new[names(hard_columns)] * 1.01
  for (kind in names(hard_columns)) {
    one <- nb_select(local, kind)
    for (model in models) {
      expect_same_prob(nb_select(model, kind), one, new, 0.01)
    }
  }
})

test_on_engines("values near 1e-200 are refused, as in memory", {
  rows <- data.frame(y = c("a", "b"), x = 1e-200 * (1:20))
  table <- upload(con, rows)
  for (data in list(rows, table)) {
    expect_error(
      naive_bayes(y ~ x, data, usekernel = TRUE), "`x` are too.*small",
      class = "nbayes_error"
    )
  }
})
