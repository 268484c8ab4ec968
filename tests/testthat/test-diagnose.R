pair_of <- function(checks, feature, other, class) {
  pairs <- checks$correlations
  pairs <- pairs[pairs$class == class, ]
  pairs[pairs$feature == feature & pairs$other == other, ]
}

test_that("the student example's correlations and p values come out", {
  model <- naiveBayes(prog ~ read + math + science + socst, students)
  checks <- nb_diagnose(model, students)
  found <- rbind(
    pair_of(checks, "read", "science", "general"),
    pair_of(checks, "read", "math", "academic"),
    pair_of(checks, "math", "science", "vocational")
  )
  expect_equal(round(found$correlation, 7L), c(0.6586988, 0.6917634, 0.5706508))
  expect_true(all(found$flagged))
  expect_equal(
    round(checks$normality$p_value[7:12], 2L), c(0.01, 0.48, 0.38, 0, 0.1, 0.1)
  )
  expect_match(checks$advice[1L], "`read` and `math`.*calibrated_naive_bayes")
  expect_match(checks$advice[2L], "usekernel")
  expect_one_screen(checks)
})

test_that("each kind of pair agrees with the tests of stats", {
  data <- students
  data$read[1:20] <- NA
  checks <- nb_diagnose(naive_bayes(prog ~ female + read + ses + math, data))
  own <- data[data$prog == "academic", ]
  result <- function(feature, other) {
    pair <- pair_of(checks, feature, other, "academic")
    c(pair$correlation, log(pair$p_value))
  }
  test <- cor.test(own$read, own$math)
  expect_equal(
    result("read", "math"), c(test$estimate[[1L]], log(test$p.value))
  )
  fit <- lm(read ~ ses, own)
  expect_equal(
    result("read", "ses"),
    c(sqrt(summary(fit)$r.squared), log(anova(fit)[1L, "Pr(>F)"]))
  )
  test <- chisq.test(own$female, own$ses)
  expect_equal(
    result("female", "ses"),
    c(sqrt(test$statistic[[1L]] / nrow(own)), log(test$p.value))
  )
})

test_that("data that meets the assumptions is not flagged, however large", {
  withr::local_seed(1L)
  y <- rep(1:2, 10000L)
  a <- rnorm(20000L, 3 * y)
  data <- data.frame(
    y, a,
    slight = 0.1 * a + rnorm(20000L), rounded = round(rnorm(20000L, 0, 5)),
    k = rpois(20000L, y), g = sample(letters, 20000L, TRUE)
  )
  model <- naive_bayes(y ~ ., data, usepoisson = TRUE)
  seed <- .Random.seed
  checks <- nb_diagnose(model)
  expect_identical(.Random.seed, seed)
  expect_identical(unique(checks$correlations$n), 5000L)
  expect_lt(min(checks$correlations$p_value), 1e-6)
  expect_lt(min(checks$normality$p_value), 1e-3)
  expect_identical(checks$advice, "These checks found nothing to change.")
})

test_that("the advice fits the model", {
  withr::local_seed(1L)
  formula <- prog ~ read + math + socst
  kernel <- nb_diagnose(naive_bayes(formula, students, usekernel = TRUE))
  expect_true(any(kernel$normality$flagged))
  expect_length(kernel$advice, 1L)
  weighted <- nb_diagnose(calibrated_naive_bayes(formula, students))
  expect_match(weighted$advice, "weights allow for that")

  data <- data.frame(y = rep(1:2, each = 50L), k = rnbinom(100L, 1, mu = 9))
  checks <- nb_diagnose(naive_bayes(y ~ k, data, likelihood = "poisson"))
  expect_equal(
    checks$dispersion$statistic,
    c(tapply(data$k, data$y, function(k) var(k) / mean(k))),
    ignore_attr = TRUE
  )
  expect_match(checks$advice, "variance of `k`")

  data$g <- rep(c("u", "v"), c(70L, 30L))
  data$b <- as.double(data$g == "u")
  expect_match(nb_diagnose(naive_bayes(y ~ g, data))$advice, "`g`.*laplace")
  binary <- naive_bayes(y ~ b, data, likelihood = "bernoulli")
  expect_match(nb_diagnose(binary)$advice, "`b`.*laplace")
  smoothed <- naive_bayes(y ~ g, data, laplace = 1)
  expect_match(nb_diagnose(smoothed)$advice, "nothing")
})

test_that("terms are flagged for going together, not for long documents", {
  withr::local_seed(1L)
  lengths <- rpois(2000L, 30 * rexp(2000L))
  x <- t(vapply(lengths, rmultinom, integer(4L), n = 1L, prob = 4:1))
  y <- rep(1:2, 1000L)
  expect_gt(cor(x)[1L, 2L], 0.8)
  checks <- nb_diagnose(multinomial_naive_bayes(x, y))
  expect_identical(unique(checks$correlations$measure), "partial")
  expect_lt(max(abs(checks$correlations$correlation)), 0.12)
  twins <- nb_diagnose(complement_naive_bayes(cbind(x, x[, 4L]), y))
  expect_true(pair_of(twins, "V4", "V5", "1")$flagged)
  two <- nb_diagnose(multinomial_naive_bayes(x[, 1:2] / 3, y))
  expect_true(all(is.na(two$correlations$correlation)))
})

test_that("sparse equals dense for every likelihood", {
  need_package("Matrix")
  data <- count_data()
  sparse <- Matrix::Matrix(data$x, sparse = TRUE)
  for (name in names(likelihoods())) {
    model <- naive_bayes(data$x, data$y, likelihood = name)
    checks <- nb_diagnose(model, sparse, data$y)
    expect_equal(checks, nb_diagnose(model))
    expect_false(anyNA(checks$correlations$correlation[1:10]))
  }
})

test_that("whole weights and contingency tables equal repeated rows", {
  cells <- as.data.frame(HairEyeColor)
  people <- cells[rep(seq_len(nrow(cells)), cells$Freq), 1:3]
  model <- naive_bayes(Sex ~ ., HairEyeColor)
  expected <- nb_diagnose(model, people)
  expect_equal(nb_diagnose(model, HairEyeColor), expected)
  expect_equal(nb_diagnose(model, cells, weights = Freq), expected)
  weighted <- naive_bayes(Sex ~ ., cells, weights = Freq)
  expect_equal(nb_diagnose(weighted), expected)
  # As in a model of format 2.
  weighted$data$weights <- weighted$fingerprint <- NULL
  expect_error(nb_diagnose(weighted), "weights", class = "nbayes_error")
})

test_that("a wide model is checked on its most important features", {
  withr::local_seed(1L)
  y <- rep(1:2, 100L)
  x <- matrix(rbinom(200L * 40L, 1L, 0.5), 200L)
  x[, 39:40] <- rbinom(200L, 1L, y / 3)
  model <- bernoulli_naive_bayes(x, y)
  checks <- nb_diagnose(model)
  expect_identical(nrow(checks$correlations), 2L * 435L)
  expect_equal(pair_of(checks, "V39", "V40", "1")$correlation, 1)
  expect_output(print(checks), "30 of 40 features")
  few <- nb_diagnose(model, which = 1:3)
  expect_identical(nrow(few$correlations), 6L)
  expect_match(few$advice, "over 40 features weak relations add up")
})

test_that("what cannot be tested is NA, and bad input is named", {
  data <- data.frame(y = rep(c("", "b"), c(2L, 9L)), x = c(1, 2, 1:9), one = 1)
  model <- naiveBayes(y ~ ., data)
  checks <- expect_silent(nb_diagnose(model, data))
  expect_identical(is.na(checks$normality$p_value), c(TRUE, FALSE, TRUE, TRUE))
  expect_identical(checks$correlations$flagged, c(FALSE, FALSE))
  expect_one_screen(checks)
  expect_length(drawn_lines(drawing(plot(checks))), 2L)
  expect_error(plot(checks, "correlation"), "two feat", class = "nbayes_error")
  expect_error(nb_diagnose(model), "keep_data", class = "nbayes_error")
  expect_error(nb_diagnose(model, data[-1L]), "`y`", class = "nbayes_error")
  expect_error(nb_diagnose(model, data, 1:2), "11 rows", class = "nbayes_error")
  expect_error(nb_diagnose(model, data[0L, ]), "no row", class = "nbayes_error")
  data$y[1L] <- "new"
  expect_warning(nb_diagnose(model, data), "\"new\"", class = "nbayes_warning")
})

test_that("the plots show the correlations and the quantiles", {
  checks <- nb_diagnose(naive_bayes(prog ~ read + math + science, students))
  expect_true("0.69*" %in% drawn_text(drawing(plot(checks))))
  general <- drawn_text(drawing(plot(checks, class = "general")))
  expect_true("0.66*" %in% general && !"0.69*" %in% general)

  page <- drawing(plot(checks, "normality", n = 1L, class = "vocational"))
  line <- drawn_lines(page)[[1L]]
  math <- students$math[students$prog == "vocational"]
  expected <- qqnorm(c(scale(math)), plot.it = FALSE)
  expect_equal(line$y, sort(expected$y)[match(line$x, sort(expected$x))])
  expect_equal(range(line$y), range(expected$y))
  expect_identical(count_pages(plot(checks, "normality")), 3L)
  expect_keeps_par(plot(checks))
  expect_keeps_par(plot(checks, "normality"))
  expect_error(plot(checks, "qq"), "`type`", class = "nbayes_error")
})
