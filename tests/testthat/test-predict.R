toy <- toy_data()

test_that("threshold stands in for a zero", {
  data <- data.frame(y = toy$y, k = c(0, 0, 0, 0, 1, 1, 0, 2))
  zeros <- list(
    categorical = 1 / 4, bernoulli = 3 / 4, poisson = stats::dpois(2, 1)
  )
  for (name in names(zeros)) {
    model <- naive_bayes(y ~ k, data, likelihood = name)
    joint <- function(...) c(exp(predict(model, c(k = 2), "log_joint", ...)))
    expect_equal(joint(threshold = 0.001), c(0.001, zeros[[name]]) / 2)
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

test_that("a cut-off answers its class, or else the best of the others", {
  model <- naive_bayes(prog ~ science + ses, students)
  prob <- probabilities(model)
  others <- colnames(prob)[-2L][max.col(prob[, -2L], "first")]
  for (at in c(0, 0.2, prob[7L, 2L], 0.7, 1)) {
    cutoff <- stats::setNames(at, colnames(prob)[2L])
    expected <- ifelse(prob[, 2L] >= at, names(cutoff), others)
    expect_identical(
      predict(model, cutoff = cutoff), factor(expected, colnames(prob))
    )
  }
})

test_that("a bad cut-off is named", {
  model <- naive_bayes(y ~ x, toy)
  for (cutoff in list(c(a = -1), c(a = 9), c(a = NA), "a", c(a = 0, b = 1))) {
    expect_nb_error(predict(model, cutoff = cutoff), "`cutoff`.*0 to 1")
  }
  expect_nb_error(predict(model, cutoff = 0.2), "c\\(\"a\" = 0.2\\)")
  expect_nb_error(predict(model, cutoff = c(c = 0.2)), "not \"c\"")
  expect_nb_error(probabilities(model, cutoff = c(a = 0.2)), "`cutoff`.*`type")
  expect_nb_error(
    predict(model, cutoff = c(a = 0.2), cost = diag(2L)), "`cutoff` and `cost`"
  )
})

test_that("several types mean the first, and fitted() predicts the rows", {
  model <- naive_bayes(y ~ x, toy)
  expected <- factor(ifelse(probabilities(model)[, "b"] > 0.5, "b", "a"))
  expect_identical(predict(model, toy, type = c("class", "raw")), expected)
  expect_identical(fitted(model), expected)
  expect_equal(fitted(model, type = c("prob", "class")), probabilities(model))
  expect_nb_error(predict(model, toy, type = c("class", "odds")), "`type`")
})

test_that("one warning counts the documents with no known term", {
  need_package("Matrix")
  counts <- cbind(u = c(3, 1, 0), v = c(0, 1, 2))
  new <- cbind(u = c(0, 1, 0), other = c(2, 0, 0))
  for (form in list(identity, as_sparse)) {
    model <- multinomial_naive_bayes(form(counts), c("a", "a", "b"))
    prob <- with_one_warning(predict(model, form(new), "prob"), "2 of 3 rows")
    expect_equal(unname(prob[-2L, "a"]), c(2, 2) / 3)
    with_one_warning(predict(model, form(new[, 2L, drop = FALSE])), "3 rows")
    expect_silent(predict(model))
  }
  model <- naive_bayes(counts, c("a", "a", "b"), likelihood = "poisson")
  expect_silent(predict(model, new))
})

test_that("a matrix of very many classes is refused before the work", {
  data <- random_data("gaussian", 600L, classes = 150L)
  model <- naive_bayes(data$x, data$y)
  withr::local_options(nbayes.max_cells = 5e4)
  expect_nb_error(probabilities(model), "150 classes.*nbayes.max_cells")
  expect_length(predict(model), 600L)
})

test_that("an empty text is counted, and a missing one is not", {
  need_package("stringi", "Matrix")
  mail <- data.frame(y = gl(2L, 2L), body = c("a b", "a", "c", "c d"))
  model <- naive_bayes(y ~ nb_words(body), mail)
  new <- data.frame(y = gl(2L, 2L), body = c("z", NA, "a", ""))
  with_one_warning(predict(model, new), "2 of 4 rows")
  with_one_warning(nb_evaluate(model, new), "2 of 4 rows")
  expect_silent(predict(model, new[2:3, ]))
})
