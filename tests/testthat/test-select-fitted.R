# nb_select() of calibrated and semi-naive models.

chosen <- function(model, top) nb_select(model, top = top)$inputs$names

draw_class <- function(odds) {
  factor(stats::runif(length(odds)) < stats::plogis(odds), labels = c("a", "b"))
}

test_that("named features give the direct fit, with all its settings", {
  withr::local_seed(1)
  d <- data.frame(
    x = replace(rnorm(600L), 1:60, -9), u = rexp(600L), z = rnorm(600L),
    g = gl(3L, 1L, 600L), w = rep(1:3, each = 200L), shop = gl(100L, 6L)
  )
  d$y <- draw_class(2 * (d$x > 0) * (d$g == 1) + log(d$u) + rnorm(100L)[d$shop])
  fit <- function(formula, monotone) {
    semi_naive_bayes(
      formula, d,
      weights = w, groups = shop, monotone = monotone, laplace = 3,
      special = list(x = -9), pairs = 0, prior = c(0.8, 0.2)
    )
  }
  model <- fit(y ~ x * g + log(u) * z, c(x = 1, z = -1))
  small <- nb_select(model, c("x", "g", "log(u)"))
  direct <- fit(y ~ x * g + log(u), c(x = 1))
  new <- d[c("x", "g", "u")]
  expect_near(probabilities(small, new), probabilities(direct, new), 1e-10)
  expect_near(probabilities(small), probabilities(direct), 1e-10)
  expect_equal(small$pairs, direct$pairs)
  expect_near(
    probabilities(nb_select(small, "log(u)")),
    probabilities(nb_select(model, "log(u)")), 1e-10
  )
  card <- nb_scorecard(small, good = "a")
  expect_nb_error(nb_select(card, top = 1), "scorecard")
})

test_that("a matrix, a sparse matrix and words are fitted again too", {
  need_package("Matrix")
  x <- unname(as.matrix(iris[1:4]))
  small <- nb_select(calibrated_naive_bayes(x, iris$Species), c(2, 4))
  expected <- probabilities(calibrated_naive_bayes(x[, c(2, 4)], iris$Species))
  expect_near(probabilities(small), expected)
  expect_near(probabilities(small, x), expected)

  text <- host_documents(600L)
  plain <- naive_bayes(text$x, text$y, laplace = 1)
  model <- calibrated_naive_bayes(text$x, text$y)
  best <- nb_importance(plain)$feature[1:11]
  expect_setequal(chosen(model, 11), best)
  direct <- calibrated_naive_bayes(text$x[, colnames(text$x) %in% best], text$y)
  expect_near(
    allow_empty(probabilities(nb_select(model, best))),
    allow_empty(probabilities(direct))
  )

  mail <- data.frame(
    y = gl(2L, 1L, 60L), size = 1:60, body = c("free prize now", "lunch now")
  )
  model <- calibrated_naive_bayes(y ~ size + nb_words(body), mail)
  small <- nb_select(model, top = 2)
  expect_length(small$inputs$names, 2L)
  expect_identical(allow_empty(predict(small, mail["body"])), mail$y)
  expect_identical(allow_empty(predict(small)), mail$y)
})

test_that("a model without its rows says so", {
  model <- calibrated_naive_bayes(Species ~ ., iris, keep_data = FALSE)
  expect_nb_error(nb_select(model, top = 2), "keep_data = TRUE")
})

test_that("a weak feature of its own beats the copy of a strong one", {
  withr::local_seed(1)
  z <- rnorm(2000L)
  d <- data.frame(
    a = z + rnorm(2000L, 0, 0.2), b = z + rnorm(2000L, 0, 0.2),
    band = cut(z, c(-Inf, -1, 0, 1, Inf)), weak = rnorm(2000L)
  )
  d$y <- draw_class(2 * z + 0.7 * d$weak)
  model <- calibrated_naive_bayes(y ~ ., d)
  expect_match(paste(chosen(model, 2), collapse = " "), "^[ab] weak$")
  # So clear a choice is not shrunk.
  direct <- calibrated_naive_bayes(d[chosen(model, 2)], d$y)
  expect_near(probabilities(nb_select(model, top = 2)), probabilities(direct))
  expect_identical(nb_select(model, 3:4, top = 1)$inputs$names, "band")
  expect_identical(chosen(model, 9), names(d)[1:4])
})

test_that("curves, gaps and large factors are chosen, and IDs are not", {
  withr::local_seed(1)
  d <- data.frame(
    id = factor(1:3000), pairs = gl(1500L, 2L), noise = rnorm(3000L),
    constant = 1, bowl = rnorm(3000L), shop = factor(sample(150L, 3000L, TRUE)),
    gap = replace(rnorm(3000L), sample(3000L, 500L), NA)
  )
  d$y <- draw_class(d$bowl^2 - 1 + rnorm(150L)[d$shop] + is.na(d$gap))
  model <- suppressWarnings(calibrated_naive_bayes(y ~ ., d))
  expect_identical(chosen(model, 3), c("bowl", "shop", "gap"))
})

test_that("two features that matter only together enter together", {
  data <- host_crossed()
  data$hint <- withr::with_seed(1, rnorm(240L, 0.7 * unclass(data$y)))
  model <- semi_naive_bayes(y ~ ., data)
  expect_identical(chosen(model, 2), c("a", "g"))
  expect_identical(chosen(model, 1), "hint")
})

test_that("each of many classes gets the feature that marks it", {
  withr::local_seed(1)
  y <- gl(40L, 20L)
  high <- 3 * (unclass(y) > 20L)
  d <- data.frame(
    noise = rnorm(800L), half = rnorm(800L, high), y,
    odd = rnorm(800L, 2 * unclass(y) %% 2L)
  )
  d$again <- d$half + rnorm(800L, 0, 0.1)
  picked <- chosen(calibrated_naive_bayes(y ~ ., d), 2)
  expect_true("odd" %in% picked && !"noise" %in% picked)
})

test_that("features chosen from noise give the base rate, with no seed", {
  withr::local_seed(1)
  x <- matrix(rnorm(200L * 300L), 200L)
  model <- calibrated_naive_bayes(x, gl(2L, 100L))
  seed <- .Random.seed
  small <- nb_select(model, top = 10)
  expect_identical(.Random.seed, seed)
  new <- matrix(rnorm(200L * 300L), 200L)
  expect_lt(mean(abs(probabilities(small, new) - 0.5)), 0.03)
})

test_that("ten features of ad_data do about as well as all", {
  need_package("modeldata")
  withr::local_seed(1)
  result <- nb_cv(
    Class ~ ., modeldata::ad_data,
    method = "calibrated", top = 10, folds = 5
  )
  expect_gt(result$results$auc, 0.88)
})
