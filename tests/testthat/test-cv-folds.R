# Cross-validation must neither flatter a model nor make it look worse.

test_that("a row's frequency is shared among the folds, as its rows would be", {
  cells <- as.data.frame(Titanic)
  scores <- function(...) withr::with_seed(1, nb_cv(Survived ~ ., ...))
  weighted <- scores(cells, weights = Freq)
  measures <- c("accuracy", "log_loss", "brier", "auc", "log_loss_se")
  expect_equal(weighted$results[measures], scores(Titanic)$results[measures])
  expect_near(weighted$results$accuracy, 0.78, 0.01)
  expect_near(weighted$results$auc, 0.70, 0.02)
  expect_identical(dim(weighted$prob), c(32L, 2L))
  expect_equal(sum(nb_evaluate(weighted)$confusion), 2201)
  direct <- naive_bayes(Survived ~ ., cells, weights = Freq)
  expect_equal(probabilities(weighted), probabilities(direct))
  again <- nb_cv(Survived ~ ., cells, weights = Freq, folds = weighted$folds)
  expect_identical(again$results, weighted$results)
  withr::local_seed(1)
  for (other in list(
    nb_cv(Survived ~ ., cells, weights = Freq, method = "calibrated"),
    nb_cv(cells[1:3], cells$Survived, weights = cells$Freq * 1e9 + 1),
    nb_cv(cells[1:3], cells$Survived, weights = cells$Freq / mean(cells$Freq))
  )) {
    expect_near(other$results$accuracy, 0.78, 0.02)
  }
})

test_that("copies and near copies of noise share a fold, and score chance", {
  withr::local_seed(1)
  for (data in list(
    upsampled_noise(NULL), upsampled_noise(),
    visits_of(number_columns(200L, 30L))
  )) {
    result <- nb_cv(data$x, data$y)
    first <- match(data$source, data$source)
    expect_identical(result$folds, result$folds[first])
    # Over two standard errors for 20 observations against 180.
    expect_lt(result$results$auc, 0.65)
    with_one_warning(
      nb_cv(data$x, data$y, folds = rep_len(1:7, length(data$y))), "flatters"
    )
  }
})

test_that("a group is held out whole, and each fold is fitted with groups", {
  withr::local_seed(1)
  rows <- subject_rows(60L, 8L, quote(a + 2 * own))
  rows$weight <- rep_len(c(0, 1, 2), 480L)
  result <- nb_cv(
    y ~ ., rows,
    groups = id, weights = weight, folds = 3, method = "calibrated"
  )
  expect_identical(result$folds, result$folds[match(rows$id, rows$id)])
  expect_identical(tabulate(result$folds), rep(160L, 3L))
  expect_output(print(result), "Groups: 60")
  out <- result$folds == 1L
  direct <-
    calibrated_naive_bayes(y ~ ., rows[!out, ], groups = id, weights = weight)
  expect_equal(result$prob[out, ], probabilities(direct, rows[out, ]))
  expect_equal(probabilities(update(result$model)), probabilities(result))
  plain <- nb_cv(y ~ ., rows, groups = id, weights = weight, folds = 100)
  expect_identical(max(plain$folds), 60L)
  expect_equal(coef(expect_silent(update(plain$model))), coef(plain$model))
  with_one_warning(
    nb_cv(y ~ a, rows, groups = id, folds = rep(1:2, 240L)), "their group"
  )
})

test_that("groups with a rare class are spread over the folds", {
  withr::local_seed(1)
  id <- rep(1:50, each = 4L)
  y <- factor(seq_along(id) %in% (4L * 1:5))
  folds <- nb_cv(number_columns(200L, 2L), y, groups = id, folds = 5)$folds
  expect_setequal(folds[y == "TRUE"], 1:5)
})

test_that("folds of subjects that were found tell the loss on new ones", {
  withr::local_seed(1)
  odds <- quote(0.8 * a - 0.5 * b)
  rows <- subject_rows(500L, 40L, odds, fixed = TRUE)
  result <- nb_cv(y ~ . - id, rows, folds = 3, method = "calibrated")
  new <- nb_evaluate(result, subject_rows(5000L, 1L, odds))
  expect_near(result$results$log_loss, new$log_loss, 0.05)
  expect_output(print(result), "500\\s+subjects")
})

test_that("texts that each occur twice score chance", {
  need_package("Matrix")
  withr::local_seed(1)
  text <- replicate(200L, paste0("w", sample(2000L, 20L), collapse = " "))
  data <- data.frame(y = gl(2L, 1L, 400L), text = rep(text, 2L))
  expect_near(nb_cv(y ~ nb_words(text), data)$results$auc, 0.5, 0.1)
})

test_that("clusters of unequal size fill the folds evenly", {
  withr::local_seed(1)
  source <- c(rep(1:4, each = 9L), 5:68)
  x <- number_columns(68L, 4L)[source, ]
  y <- factor(source %% 2L)
  expect_true(all(table(nb_cv(x, y, folds = 5)$folds, y) == 10L))
  expect_identical(max(nb_cv(x, y, folds = 100)$folds), 68L)
})

test_that("leaving out single rows does not turn the prior against them", {
  withr::local_seed(1)
  x <- number_columns(40L, 3L)
  y <- gl(2L, 20L)
  idle <- nb_cv(data.frame(same = rep("a", 40L)), y, folds = 40)
  expect_equal(unlist(idle$results[c("auc", "log_loss")]), c(
    auc = 0.5, log_loss = log(2)
  ))
  for (folds in list(40, 1:40)) {
    results <- nb_cv(x, y, folds = folds, method = "calibrated")$results
    expect_near(results$auc, 0.5, 0.25)
    expect_near(results$accuracy, 0.5, 0.25)
  }
})

test_that("repeats do not shrink the standard error", {
  need_package("rsample")
  withr::local_seed(1)
  folds <- rsample::vfold_cv(iris, 5L, repeats = 20L)
  losses <- vapply(folds$splits, function(split) {
    model <- naive_bayes(Species ~ ., rsample::analysis(split))
    nb_evaluate(model, rsample::assessment(split))$log_loss
  }, 0)
  expect_equal(
    nb_cv(Species ~ ., iris, folds = folds)$results$log_loss_se,
    stats::sd(losses) / sqrt(5)
  )
})

test_that("a model of features that were selected from noise is not sure", {
  withr::local_seed(1)
  y <- gl(2L, 50L)
  x <- matrix(rnorm(1e5), 100L)
  new <- matrix(rnorm(2e5), 200L)
  for (method in c("calibrated", "semi")) {
    result <- nb_cv(x, y, top = 20, method = method, folds = 2)
    expect_lt(mean(abs(probabilities(result, new) - 0.5)), 0.05)
  }
  x[y == 2L, 1:10] <- x[y == 2L, 1:10] + 1.5
  new[101:200, 1:10] <- new[101:200, 1:10] + 1.5
  result <- nb_cv(x, y, top = 10, method = "calibrated", folds = 2)
  expect_lt(nb_evaluate(result, new, gl(2L, 100L))$log_loss, 0.15)
})

test_that("folds of rows in another order are refused, whatever the features", {
  need_package("rsample", "Matrix")
  withr::local_seed(1)
  data <- data.frame(
    y = gl(2L, 30L), shop = gl(6L, 10L), x = runif(60L), same = 1,
    text = paste("item", sample(60L))
  )
  folds <- rsample::group_vfold_cv(data, shop, 3L)
  runs <- list(
    function(d) nb_cv(y ~ nb_words(text), d, folds = folds),
    function(d) nb_cv(y ~ log(x), d, folds = folds),
    function(d) nb_cv(y ~ same + x, d, folds = folds),
    function(d) nb_cv(as.matrix(d["x"]), d$y, folds = folds),
    function(d) nb_cv(cbind(d$x, sqrt(d$x)), d$y, folds = folds)
  )
  within_class <- c(sample(30L), 30L + sample(30L))
  for (run in runs) {
    expect_s3_class(suppressWarnings(run(data)), "nbayes_cv")
    expect_nb_error(run(data[within_class, ]), "another order")
  }
  shuffled <- data[sample(60L), ]
  expect_nb_error(
    nb_cv(nb_words(shuffled$text), shuffled$y, folds = folds), "another order"
  )
  expect_silent(nb_cv(nb_words(data$text), data$y, folds = folds))
  expect_silent(nb_cv(y ~ x, transform(data, y = sample(y)), folds = folds))
})
