# 10,000 rows in each class. Only `rare` rows of "yes" have a value above 0.
rare_data <- function(value = 1L, rare = 4L) {
  data.frame(
    y = gl(2L, 10000L, labels = c("no", "yes")),
    x = rep(c(0L, value), c(20000L - rare, rare))
  )
}

yes_chance <- function(model, new, ...) probabilities(model, new, ...)[[2L]]

test_that("rows that were seen outweigh a zero, in every spelling", {
  data <- transform(rare_data(), x = factor(x))
  new <- data.frame(x = "1")
  for (fit in list(naive_bayes, naiveBayes, NaiveBayes)) {
    model <- fit(y ~ x, data)
    # Four rows against half a row.
    expect_equal(yes_chance(model, new), 4 / 4.5)
    # The peers' number stands for ten rows.
    expect_equal(yes_chance(model, new, threshold = 0.001), 4 / 14)
  }
  expect_equal(predict(model, new)$posterior[[2L]], 4 / 4.5)
  expect_equal(predict(model, new, 0.001)$posterior[[2L]], 4 / 14)
})

test_that("a Bernoulli value that was seen outweighs a zero, as 1 or as 0", {
  data <- rare_data()
  for (value in 0:1) {
    x <- cbind(x = if (value == 1L) data$x else 1L - data$x)
    model <- bernoulli_naive_bayes(x, data$y)
    expect_equal(yes_chance(model, value), 4 / 4.5)
    expect_equal(yes_chance(model, value, threshold = 0.001), 4 / 14)
  }
})

test_that("a Poisson count of any size that was seen outweighs a zero", {
  for (count in c(1L, 3L, 40L)) {
    model <- naive_bayes(y ~ x, rare_data(count), usepoisson = TRUE)
    rate <- 4 * count / 10000
    odds <- (rate / (0.5 / 10000))^count * exp(-rate)
    expect_equal(yes_chance(model, count), odds / (1 + odds))
  }
  small <- data.frame(y = gl(2L, 4L), x = c(rep(0L, 7L), 20L))
  model <- naive_bayes(y ~ x, small, usepoisson = TRUE)
  expect_identical(predict(model, 20), small$y[8L])
})

test_that("a compact kernel's zero loses to seen rows, in any units", {
  for (unit in c(1, 1e6)) {
    data <- data.frame(y = gl(2L, 20L), x = unit * c(1:20, 101:120))
    model <- naive_bayes(y ~ x, data, usekernel = TRUE, kernel = "biweight")
    expect_identical(fitted(model), data$y)
  }
})

test_that("a class of few rows does not win the levels of a large one", {
  data <- data.frame(
    y = rep(c("few", "many"), c(20L, 6000L)),
    x = factor(c(rep(0L, 20L), rep(1:3000, 2L)))
  )
  model <- naive_bayes(y ~ x, data)
  # The level's share of all rows is the least, so the prior cannot undo it.
  expect_equal(
    yes_chance(model, data[21L, ], prior = c(0.5, 0.5)),
    (2 / 6000) / (2 / 6000 + 2 / 6020)
  )
  expect_identical(as.character(fitted(model)), data$y)
})

test_that("a value that no class had favours none", {
  data <- rare_data()[-(1:9000), ]
  data$x <- factor(data$x, 0:2)
  expect_equal(yes_chance(naive_bayes(y ~ x, data), c(x = "2")), 10 / 11)
})

# Each level decides the class, and is far rarer than 0.001.
many_levels <- function() {
  level <- rep(1:4000, 10L)
  data.frame(y = factor(level %% 2L), x = factor(level))
}

test_that("thousands of levels decide the class, in every verb", {
  data <- many_levels()
  model <- naive_bayes(y ~ x, data)
  expect_identical(nb_evaluate(model, data)$accuracy, 1)
  expect_identical(nb_evaluate(model, data, threshold = 0.001)$accuracy, 0)
  expect_equal(yes_chance(model, data[1L, ]), 10 / 10.5)

  why <- nb_explain(model, data[1L, ])
  expect_equal(diff(why$evidence[why$feature == "x"]), log(10 / 0.5))

  chunks <- split(data, rep(1:2, each = 20000L))
  first <- naive_bayes(y ~ x, chunks[[1L]])
  merged <- nb_merge(first, naive_bayes(y ~ x, chunks[[2L]]))
  expect_equal(yes_chance(merged, data[1L, ]), 10 / 10.5)
  updated <- nb_update(first, chunks[[2L]])
  expect_equal(yes_chance(updated, data[1L, ]), 10 / 10.5)

  folded <- nb_cv(y ~ x, data, folds = rep(1:2, each = 20000L), laplace = 0)
  expect_identical(nb_evaluate(folded)$accuracy, 1)
})

test_that("a database fits and scores zeros as memory does", {
  con <- local_engine("SQLite")
  data <- transform(rare_data(), level = as.character(x), count = 3L * x)
  table <- upload(con, data)
  rate <- 12 / 10000
  odds <- c(level = 8, x = 8, count = (rate / 5e-5)^3 * exp(-rate))
  used <- c(level = "categorical", x = "bernoulli", count = "poisson")
  for (name in names(used)) {
    model <- naive_bayes(reformulate(name, "y"), table, likelihood = used[name])
    scored <- predict(model, upload(con, data[20000L, ]), type = "prob")
    expect_equal(dplyr::pull(scored, ".pred_yes"), 1 / (1 + 1 / odds[[name]]))
  }
})

test_that("a saved model keeps its stand-ins until it is merged", {
  model <- unclass(naive_bayes(y ~ factor(x), rare_data()))
  # As releases of formats 1 and 2 stored it.
  model$groups$categorical$terms$table[1L, 2L] <- log(0.001)
  class(model) <- "nbayes"
  expect_equal(yes_chance(model, 1), 4 / 14)
  expect_equal(yes_chance(nb_merge(model), 1), 4 / 4.5)
})
