# The fitted models against leaks and double counting.

# A row's own class would show in any term that had seen the row.
test_that("no kind of term learns from the rows that it is judged on", {
  need_package("Matrix")
  withr::local_seed(1)
  rows <- 600L
  y <- gl(2L, 1L, rows)
  noise <- function(columns, draw) {
    names <- paste0("x", seq_len(columns))
    as.data.frame(sapply(names, function(name) draw(), simplify = FALSE))
  }
  tables <- list(
    levels = noise(5L, function() factor(sample(50L, rows, replace = TRUE))),
    numbers = noise(60L, function() rnorm(rows)),
    words = as_sparse(noise(500L, function() rpois(rows, 0.05)))
  )
  train <- 1:300
  for (x in tables) {
    for (fit in list(calibrated_naive_bayes, semi_naive_bayes)) {
      model <- fit(x[train, ], y[train])
      expect_gt(model$calibration$scores[["log_loss"]], log(2) - 0.03)
      expect_lt(nb_evaluate(model, x[-train, ], y[-train])$log_loss, 0.73)
    }
  }
  x <- noise(2L, function() factor(sample(15L, rows, replace = TRUE)))
  data <- data.frame(y, a = x[[1L]], b = x[[2L]], c = rnorm(rows))
  forced <- semi_naive_bayes(y ~ a * b + c, data[train, ])
  expect_lt(nb_evaluate(forced, data[-train, ])$log_loss, 0.73)
})

test_that("copies of a feature are not counted again", {
  withr::local_seed(1)
  y <- gl(2L, 12500L)
  x <- rnorm(length(y), c(-0.5, 0.5)[y])
  model <- calibrated_naive_bayes(data.frame(a = x, b = x, c = x, d = x), y)
  # The true log odds are x.
  at <- c(-1, 0, 1)
  prob <- predict(model, data.frame(a = at, b = at, c = at, d = at), "prob")
  expect_lt(max(abs(prob[, 2L] - plogis(at))), 0.03)
})

test_that("the contrast of two correlated columns is found", {
  withr::local_seed(1)
  y <- gl(2L, 1L, 4000L)
  size <- rnorm(4000L, sd = 5)
  x <- data.frame(a = size + rnorm(4000L, c(-1, 1)[y]), b = size)
  model <- calibrated_naive_bayes(x[1:2000, ], y[1:2000])
  accuracy <- nb_evaluate(model, x[-(1:2000), ], y[-(1:2000)])$accuracy
  expect_gt(accuracy, pnorm(1) - 0.03)
})

test_that("repeated words in sparse text are discounted", {
  need_package("Matrix")
  withr::local_seed(1)
  y <- gl(3L, 1L, 900L)
  rates <- matrix(runif(90L, 0.2, 0.5), 3L)
  counts <- matrix(rpois(27000L, rates[y, ]), 900L)
  x <- Matrix::Matrix(5 * counts, sparse = TRUE)
  for (name in c("multinomial", "complement", "bernoulli", "kernel")) {
    model <- calibrated_naive_bayes(x[1:600, ], y[1:600], likelihood = name)
    expect_lt(nb_evaluate(model, x[-(1:600), ], y[-(1:600)])$log_loss, log(3))
  }
  # Each word comes five times over.
  model <- calibrated_naive_bayes(x, y)
  expect_lt(abs(model$calibration$temperature - 0.2), 0.05)
})
