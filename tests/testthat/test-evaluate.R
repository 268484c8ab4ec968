test_that("the measures match their definitions", {
  model <- naive_bayes(Species ~ Sepal.Width, iris)
  result <- nb_evaluate(model, iris)
  prob <- predict(model, iris, type = "prob")
  truth <- diag(3L)[iris$Species, ]
  confusion <- table(truth = iris$Species, predicted = predict(model, iris))
  right <- unname(diag(confusion))
  expect_equal(result$confusion, confusion)
  expect_equal(result$accuracy, sum(right) / 150)
  expect_equal(result$log_loss, -mean(log(rowSums(prob * truth))))
  expect_equal(result$brier, mean(rowSums((prob - truth)^2)))
  expect_equal(result$by_class$precision, right / unname(colSums(confusion)))
  expect_equal(result$by_class$recall, right / 50)
  expect_equal(
    result$calibration$observed[result$calibration$class == "setosa"],
    as.vector(tapply(truth[, 1L], floor(prob[, 1L] * 10), mean))
  )
  expect_output(print(result), "Evaluation on 150 rows")
  withr::local_pdf(NULL)
  expect_identical(plot(result, main = "Iris"), result)
  expect_error(plot(result, classes = "rose"), class = "nbayes_error")
})

test_that("whole weights equal repeated rows", {
  model <- naive_bayes(iris[1:2], iris$Species)
  counts <- rep_len(0:2, 150L)
  rows <- rep(1:150, counts)
  expect_equal(
    nb_evaluate(model, iris, iris$Species, weights = counts),
    nb_evaluate(model, iris[rows, ], iris$Species[rows])
  )
})

test_that("unknown classes are mistakes, and bad input is named", {
  model <- naive_bayes(Species ~ ., droplevels(iris[1:100, ]))
  expect_warning(result <- nb_evaluate(model, iris), "virginica")
  expect_equal(result$accuracy, 2 / 3)
  expect_equal(result$by_class$precision[3L], NA_real_)
  expect_error(nb_evaluate(model, iris[0L, ]), class = "nbayes_error")
  expect_error(nb_evaluate(model, iris[1:4]), "Species", class = "nbayes_error")
  lazy <- structure(list(), class = "tbl_lazy")
  expect_error(nb_evaluate(model, lazy), "collect", class = "nbayes_error")
})
