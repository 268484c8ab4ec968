toy <- toy_data()

test_that("a model without its data holds no rows, however it was fitted", {
  fit_inside <- function() {
    rows <- 20000L
    big <- data.frame(y = gl(5L, 1L, rows), x = seq_len(rows), z = sqrt(1:rows))
    power <- 2
    raise <- function(v) {
      big <- v^power
      big
    }
    list(
      naiveBayes(y ~ ., big),
      naive_bayes(factor(y) ~ raise(x) + scale(z), big, keep_data = FALSE),
      do.call(naiveBayes, list(y ~ ., big, weights = rep(2, rows))),
      do.call(gaussian_naive_bayes, list(big[-1L], big$y, keep_data = FALSE)),
      nb_update(naive_bayes(y ~ ., big), big)
    )
  }
  models <- fit_inside()
  for (model in models) {
    saved <- serialize(model, NULL)
    expect_lt(length(saved), 10000L)
    new <- list(x = 7, z = 3)
    expect_identical(
      probabilities(unserialize(saved), new), probabilities(model, new)
    )
  }
})

test_that("a saved model predicts the same in a new process", {
  need_package("callr")
  shift <- 3
  model <- naive_bayes(prog ~ log(read + shift) + ses + math, students,
    likelihood = c(math = "kernel"), keep_data = FALSE
  )
  file <- withr::local_tempfile()
  saveRDS(model, file)
  elsewhere <- callr::r(function(file) {
    loadNamespace("nbayes")
    stats::predict(readRDS(file), nbayes::students, type = "prob")
  }, list(file))
  expect_identical(elsewhere, probabilities(model, students))
})

test_that("update() refits", {
  model <- naiveBayes(y ~ ., toy)
  expect_equal(c(update(model, laplace = 1)$tables$g), c(4, 2, 2, 4) / 6)
  expect_named(update(model, . ~ . - g + log(x))$tables, c("x", "log(x)"))
  special <- poisson_naive_bayes(toy["x"], toy$y)
  expect_equal(c(update(special, laplace = 2)$params), c(3, 6))
})

test_that("tables() picks features by name, number or flag", {
  model <- naive_bayes(Species ~ ., iris)
  for (which in list(c("Sepal.Width", "Petal.Width"), c(2, 4), c(-1, -3))) {
    expect_identical(tables(model, which), model$tables[c(FALSE, TRUE)])
  }
  first <- tables(model, 1L)
  expect_identical(get_cond_dist(first), c(Sepal.Length = "Gaussian"))
})

test_that("models print their parameters", {
  expect_snapshot({
    naiveBayes(y ~ ., toy)
    naive_bayes(y ~ ., toy, usekernel = TRUE)
    naive_bayes(prog ~ . - id - train, students)
  })
})

test_that("a wide model prints in one screen", {
  for (name in all_likelihoods) {
    data <- random_data(name, 300L, classes = 30L, columns = 30L, missing = 0)
    for (fit in c(naive_bayes, naiveBayes)) {
      lines <- utils::capture.output(fit(data$x, data$y, likelihood = name))
      expect_lte(length(lines), 24L)
      expect_lte(max(nchar(lines)), 80L)
    }
  }
})

test_that("a model with fitted weights prints its best terms", {
  for (fit in c(calibrated_naive_bayes, semi_naive_bayes)) {
    model <- fit(prog ~ . - train, students)
    lines <- utils::capture.output(print(model))
    expect_lte(length(lines), 24L)
    first <- lines[grep("term +bits", lines) + 1L]
    expect_match(first, nb_importance(model)$feature[1L], fixed = TRUE)
  }
  expect_match(lines[1L], "^Semi-naive")
})

test_that("update() keeps a density's `n`", {
  model <- naive_bayes(Species ~ ., iris, usekernel = TRUE, n = 16L)
  expect_length(update(model, adjust = 2)$tables[[1L]]$setosa$x, 16L)
})
