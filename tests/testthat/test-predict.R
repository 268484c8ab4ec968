toy <- toy_data()

test_that("threshold stands in for a zero", {
  data <- data.frame(y = toy$y, k = c(0, 0, 0, 0, 1, 1, 0, 2))
  zeros <- list(
    categorical = 1 / 4, bernoulli = 3 / 4, poisson = stats::dpois(2, 1)
  )
  for (name in names(zeros)) {
    model <- naive_bayes(y ~ k, data, likelihood = name)
    joint <- function(...) c(exp(predict(model, c(k = 2), "log_joint", ...)))
    expect_equal(joint(), c(0.001, zeros[[name]]) / 2)
    expect_equal(joint(threshold = 0.05), c(0.05, zeros[[name]]) / 2)
    expect_equal(joint(threshold = 0), c(0, zeros[[name]]) / 2)
  }
})

test_that("fractional weights leave an exact zero to the threshold", {
  weights <- c(0.7, 0.9, 1.1, 1.3, 1, 1, 1, 1) / 3 * pi
  on <- cbind(on = c(1, 1, 1, 1, 1, 0, 1, 0))
  model <- bernoulli_naive_bayes(on, toy$y, weights = weights)
  expect_equal(c(probabilities(model, 0)), c(0.001, 0.5) / 0.501)
})

test_that("eps turns small densities and spreads into threshold", {
  model <- naive_bayes(y ~ x, toy)
  density <- function(x, ...) 2 * c(exp(predict(model, x, "log_joint", ...)))
  expect_equal(
    density(8, eps = 0.01, threshold = 0.3),
    c(0.3, stats::dnorm(8, 5.5, sd(toy$x[5:8])))
  )
  expect_equal(density(NA, eps = 2), c(1, 1))
  model <- naive_bayes(y ~ x, transform(toy, x = replace(x, 1:4, 3)))
  expect_equal(
    density(3.1, eps = 1e-9, threshold = 0.2)[1L], stats::dnorm(3.1, 3, 0.2)
  )
})

test_that("prior at predict time equals prior at fit time", {
  prior <- c(virginica = 2, setosa = 1, versicolor = 7)
  for (name in c("gaussian", "complement")) {
    fit <- function(...) naive_bayes(Species ~ ., iris, likelihood = name, ...)
    expect_equal(
      probabilities(fit(), prior = prior), probabilities(fit(prior = prior))
    )
  }
})

test_that("cost picks the class of least expected cost", {
  model <- naive_bayes(prog ~ science + ses, students)
  classes <- levels(students$prog)
  cost <- matrix(c(0, 4, 1, 1, 0, 2, 3, 1, 0), 3L)
  dimnames(cost) <- list(classes, classes)
  expected <- apply(probabilities(model) %*% cost, 1L, which.min)
  expect_gt(sum(expected != as.integer(predict(model))), 20L)
  for (form in list(cost, unname(cost), cost[3:1, c(2L, 3L, 1L)])) {
    expect_identical(as.integer(predict(model, cost = form)), expected)
  }
})

test_that("the complement rule matches scikit-learn's documented formula", {
  x <- rbind(c(2, 1, 0), c(0, 1, 3), c(1, 0, 1), c(1, 1, 1))
  model <- complement_naive_bayes(x, c("a", "b", "c", "c"), laplace = 1)
  others <- rbind(c(3, 3, 6) / 12, c(5, 3, 3) / 11, c(3, 3, 4) / 10)
  expect_equal(unname(predict(model, x, "log_joint")), -x %*% t(log(others)))
})

test_that("counts mix with other columns in one model", {
  data <- cbind(
    toy,
    n1 = c(0, 1, 2, 0, 3, 1, 4, 2), n2 = 8:1, on = 0:1, k = 1:8
  )
  kinds <- c(
    n1 = "multinomial", n2 = "multinomial", on = "bernoulli", k = "poisson"
  )
  model <- naive_bayes(y ~ ., data, likelihood = kinds, laplace = 1)
  kinds <- c(kinds, x = "gaussian", g = "categorical")
  apart <- lapply(unique(kinds), function(name) {
    x <- data[names(kinds)[kinds == name]]
    reference_log_joint(x, data$y, x, name, 1) - log(0.5)
  })
  expect_near(predict(model, type = "log_joint"), Reduce(`+`, apart) + log(0.5))
})

test_that("the operators take the model on either side", {
  model <- naive_bayes(y ~ ., toy)
  expect_identical(model %class% toy, predict(model))
  expect_identical(toy %prob% model, probabilities(model))
  expect_nb_error(toy %class% toy, "must be a naive Bayes model")
})
