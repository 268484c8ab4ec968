# The cases where e1071 or naivebayes answers wrongly.
toy <- toy_data()

prob_b <- function(model, newdata, ...) {
  unname(probabilities(model, newdata, ...)[, "b"])
}

# P(b) from two normal densities and equal priors.
gaussian_b <- function(x, a, b) {
  log_density <- function(p) stats::dnorm(x, p[1L], p[2L], log = TRUE)
  stats::plogis(log_density(b) - log_density(a))
}
moments <- function(x) c(mean(x), stats::sd(x))

test_that("a density that underflows does not flip the answer", {
  expect_identical(prob_b(naiveBayes(y ~ x, toy), c(x = 60)), 1)
})

test_that("spam is classified as log-space scoring allows", {
  spam <- package_data("spam", "kernlab")
  fold <- withr::with_seed(1L, sample(rep_len(1:5, nrow(spam))))
  accuracy <- function(...) {
    mean(unlist(lapply(1:5, function(k) {
      model <- naive_bayes(type ~ ., spam[fold != k, ], ...)
      predict(model, spam[fold == k, ]) == spam$type[fold == k]
    })))
  }
  expect_gt(accuracy(), 0.80)
  expect_gt(accuracy(usekernel = TRUE), 0.76)
})

test_that("a kernel density past the data is the kernel sum", {
  model <- naive_bayes(y ~ x, toy, usekernel = TRUE)
  new <- data.frame(x = c(-6, 14))
  exact <- reference_log_joint(toy["x"], toy$y, new, "kernel", 0)
  expect_equal(predict(model, new, "log_joint"), exact, tolerance = 0.005)
})

test_that("a constant class gets 5% of the column's sd, in any units", {
  toy$x[1:4] <- 3
  expected <- gaussian_b(3.1, c(3, 0.05 * sd(toy$x)), moments(toy$x[5:8]))
  expect_equal(prob_b(naiveBayes(y ~ x, toy), c(x = 3.1)), expected)
  toy$x <- toy$x / 1000
  expect_equal(prob_b(naiveBayes(y ~ x, toy), c(x = 0.0031)), expected)
})

test_that("a class with one value gets the pooled spread", {
  toy$x[6:8] <- NA
  model <- with_one_warning(naiveBayes(y ~ x, toy), "\"b\" has only one.*`x`")
  expect_equal(
    prob_b(model, c(x = 4)), gaussian_b(4, moments(1:4), c(3, sd(1:4)))
  )
})

test_that("a class with no value gets the pooled distribution", {
  data <- rbind(toy, data.frame(y = "c", x = NA, g = NA)[c(1L, 1L), ])
  data$k <- c(0, 1, 0, 0, 2, 3, 0, 2, NA, NA)
  data$on <- data$k
  model <- with_one_warning(
    naive_bayes(y ~ ., data, likelihood = c(k = "poisson", on = "bernoulli")),
    "\"c\" has no value in columns `x`, `g`"
  )
  expect_equal(coef(model)$c, c(moments(toy$x), 0.5, 0.5, 1, 0.5, 0.5))

  soybean <- package_data("Soybean", "mlbench")
  model <- suppressWarnings(naiveBayes(Class ~ ., soybean))
  expect_near(rowSums(probabilities(model, soybean)), rep(1, nrow(soybean)))
})

test_that("a class with no rows keeps its column, with probability 0", {
  expected <- probabilities(naive_bayes(y ~ ., toy))
  toy$y <- factor(toy$y, c("none", "a", "b"))
  for (prior in list(NULL, c(0.5, 0.25, 0.25))) {
    model <- expect_silent(naive_bayes(y ~ ., toy, prior = prior))
    expect_equal(probabilities(model), cbind(none = 0, expected))
  }
  expect_identical(levels(predict(model)), levels(toy$y))
})

test_that("levels match by label", {
  model <- naive_bayes(y ~ g, toy)
  for (levels in list(c("v", "u"), c("w", "u", "v"))) {
    new <- data.frame(g = factor(c("u", "v"), levels))
    expect_equal(expect_silent(prob_b(model, new)), c(0.25, 0.75))
  }
  expect_equal(prob_b(model, data.frame(g = factor("v"))), 0.75)

  by_code <- naive_bayes(y ~ as.numeric(g), toy)
  expect_equal(
    prob_b(by_code, data.frame(g = factor("v"))),
    gaussian_b(2, moments(c(1, 1, 1, 2)), moments(c(1, 2, 2, 2)))
  )
})

test_that("text is smoothed as a factor is", {
  toy$g <- as.character(toy$g)
  table <- naiveBayes(y ~ g, toy, laplace = 1)$tables$g
  expect_equal(c(table), c(4, 2, 2, 4) / 6)
})

test_that("a removed column is neither used nor asked for", {
  model <- naive_bayes(y ~ . - id, cbind(toy, id = 1:8))
  expect_named(model$tables, c("x", "g"))
  expect_equal(
    expect_silent(probabilities(model, toy[-1L])),
    probabilities(naive_bayes(y ~ ., toy))
  )
})

test_that("transformed terms use the training parameters", {
  new <- data.frame(x = c(2, 7))
  plain <- gaussian_b(new$x, moments(toy$x[1:4]), moments(toy$x[5:8]))
  formulas <- c(
    y ~ scale(x), y ~ I(x - mean(x)), y ~ as.numeric(scale(x)),
    y ~ I((x - min(x)) / (max(x) - min(x)))
  )
  for (formula in formulas) {
    model <- naiveBayes(formula, toy)
    expect_equal(prob_b(model, new), plain)
    expect_equal(prob_b(model, new[2L, , drop = FALSE]), plain[2L])
  }
  logs <- log(toy$x)
  expect_equal(
    prob_b(naiveBayes(y ~ log(x), toy), new),
    gaussian_b(log(new$x), moments(logs[1:4]), moments(logs[5:8]))
  )
  toy$k <- as.integer(toy$g)
  expect_equal(prob_b(naiveBayes(y ~ factor(k), toy), c(k = 2)), 0.75)
})

test_that("a prior matches by name", {
  prior <- c(b = 0.9, a = 0.1)
  new <- c(g = "u")
  expect_equal(prob_b(naive_bayes(y ~ g, toy, prior = prior), new), 0.75)
  expect_equal(prob_b(naiveBayes(y ~ g, toy, prior = prior), new), 0.75)
  expect_equal(prob_b(naiveBayes(y ~ g, toy), new, prior = prior), 0.75)
})

test_that("the likelihood is fixed at fit time", {
  toy$x <- as.integer(toy$x)
  model <- naive_bayes(y ~ x, toy, usepoisson = TRUE)
  odds <- stats::dpois(4, 5.5) / stats::dpois(4, 2.5)
  expect_equal(prob_b(model, c(x = 4)), odds / (1 + odds))
})

test_that("a large offset costs no digits, also with the classes far apart", {
  need_package("Matrix")
  noise <- withr::with_seed(1L, stats::rnorm(50000L))
  y <- rep(c("a", "b"), 25000L)
  x <- cbind(near = 1e9 + noise, far = ifelse(y == "a", 1e9, -1e9) + noise)
  expected <- unname(tapply(noise, y, stats::sd))
  for (form in list(x, as_sparse(x))) {
    model <- gaussian_naive_bayes(form, y)
    expect_near(c(model$params$sd) / rep(c(expected), 2L), rep(1, 4L), 1e-6)
    expect_near(
      probabilities(model, form), probabilities(model, x), 1e-10
    )
  }
})

test_that("weights are used, and a misspelt argument is named", {
  weights <- c(1, 1, 1, 1, 5, 1, 1, 1)
  model <- naiveBayes(y ~ g, toy, weights = weights)
  expect_equal(prob_b(model, c(g = "u")), 5 / 8)
  with_one_warning(naiveBayes(y ~ g, toy, lapalce = 1), "`lapalce`.*`laplace`")
  with_one_warning(gaussian_naive_bayes(toy["x"], toy$y, wts = 1), "`wts`")
  expect_nb_error(predict(model, data = toy), "`data`.*`newdata`")
  with_one_warning(predict(model, toy, tpye = "raw"), "`tpye`.*`type`")
})

test_that("a formula over 20,000 columns works", {
  x <- withr::with_seed(1L, matrix(stats::rnorm(8L * 20000L), 8L))
  data <- cbind(as.data.frame(x), y = toy$y)
  expected <- predict(gaussian_naive_bayes(x, toy$y), type = "log_joint")
  written_out <- formula(naiveBayes(y ~ ., data))
  for (formula in c(y ~ ., written_out)) {
    model <- naiveBayes(formula, data)
    expect_equal(predict(model, data, "log_joint"), expected)
  }
})

test_that("a term that new data lacks has a count of 0", {
  words <- cbind(free = c(1, 1, 1, 0, 1, 0, 0, 0), call = c(1, 0))
  model <- bernoulli_naive_bayes(words, toy$y)
  expect_equal(expect_silent(prob_b(model, cbind(call = 1))), 0.75)
})
