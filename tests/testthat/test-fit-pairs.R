# The class says whether the signs of x1 and x2 agree, in 9 rows of 10.
crossed_data <- function(rows, columns) {
  x <- matrix(rnorm(rows * columns), rows)
  colnames(x) <- paste0("x", seq_len(columns))
  data.frame(y = factor(xor(x[, 1L] * x[, 2L] > 0, runif(rows) < 0.1)), x)
}

test_that("a pair is found though neither feature tells alone", {
  withr::local_seed(1)
  for (columns in c(4L, 100L)) {
    data <- crossed_data(3000L, columns)
    model <- semi_naive_bayes(y ~ ., data[1:2000, ])
    expect_s3_class(model, "nbayes", exact = TRUE)
    expect_named(model$pairs, c("first", "second", "importance"))
    best <- unlist(model$pairs[1L, 1:2], use.names = FALSE)
    expect_identical(best, c("x1", "x2"))
    expect_identical(nb_importance(model)$feature[1L], "x1:x2")
    expect_gt(nb_evaluate(model, data[-(1:2000), ])$accuracy, 0.85)
  }
})

test_that("a pair of factors gives the shares of its cells", {
  withr::local_seed(1)
  shares <- matrix(c(0.1, 0.8, 0.5, 0.7, 0.2, 0.6), 3L)
  data <- data.frame(a = gl(3L, 1L, 30000L), b = gl(2L, 3L, 30000L))
  data$y <- runif(30000L) < shares[cbind(data$a, data$b)]
  model <- semi_naive_bayes(y ~ ., data)
  expect_near(probabilities(model, data[1:6, ])[, 2L], c(shares), 0.02)
})

test_that("`pairs` limits the choice, and the formula forces a pair", {
  withr::local_seed(1)
  data <- crossed_data(1000L, 4L)
  none <- semi_naive_bayes(y ~ ., data, pairs = 0)
  expect_identical(nrow(none$pairs), 0L)
  calibrated <- calibrated_naive_bayes(y ~ ., data)
  expect_identical(probabilities(none), probabilities(calibrated))
  forced <- semi_naive_bayes(y ~ . + x3:x4, data, pairs = 1)
  expect_identical(forced$pairs$first, c("x1", "x3"))
  for (pairs in list(-1, 1.5, "x1:x2", NA)) {
    expect_nb_error(semi_naive_bayes(y ~ ., data, pairs = pairs), "`pairs`")
  }
  expect_nb_error(semi_naive_bayes(y ~ x1:x2:x3, data), "only two")
})

test_that("pairs take gaps, weights and several classes, and are explained", {
  withr::local_seed(1)
  data <- data.frame(g = gl(3L, 1L, 1500L), x = runif(1500L))
  data$y <- factor((as.integer(data$g) + floor(3 * data$x)) %% 3L)
  data$x[1:100] <- NA
  data$g[51:150] <- NA
  model <- semi_naive_bayes(y ~ g + x, data, weights = runif(1500L, 1, 2))
  expect_gt(nb_evaluate(model, data[-(1:150), ])$accuracy, 0.9)
  rows <- data[c(1L, 60L, 120L, 200L), ]
  evidence <- nb_explain(model, rows)
  scores <- tapply(evidence$evidence, evidence[c("row", "class")], sum)
  expect_near(softmax_rows(scores), probabilities(model, rows), 1e-9)
  # The values are missing at random, so the pair says little of those rows.
  pair <- evidence[evidence$feature == "g:x", ]
  most <- tapply(abs(pair$evidence), pair$row, max)
  expect_lt(max(most[1:3]), most[4L] / 3)

  file <- withr::local_tempfile()
  saveRDS(model, file)
  expect_identical(
    probabilities(readRDS(file), rows), probabilities(model, rows)
  )
})

test_that("a forced pair with a column of no values adds nothing", {
  data <- data.frame(iris[c("Species", "Petal.Width")], blank = NA_character_)
  model <- semi_naive_bayes(Species ~ Petal.Width * blank, data)
  expect_identical(model$pairs$importance, 0)
  expect_identical(unique(nb_effects(model)$feature), "Petal.Width")
})

test_that("a forced pair with a constant or empty number adds nothing", {
  withr::local_seed(1)
  data <- data.frame(y = gl(2L, 100L), z = rnorm(200L, rep(0:1, each = 100L)))
  for (x in c(1, NA)) {
    data$x <- x
    expect_near(
      probabilities(semi_naive_bayes(y ~ x * z, data), data),
      probabilities(calibrated_naive_bayes(y ~ x + z, data), data), 0.01
    )
  }
})
