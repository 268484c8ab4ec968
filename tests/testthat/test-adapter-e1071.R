test_that("e1071::tune() scores our naiveBayes as it does its own", {
  need_package("e1071")
  data <- host_rows()[c("y", "noise", "group")]
  data <- stats::na.omit(data)
  tune <- function(method, ...) {
    withr::local_seed(1)
    e1071::tune(method, ..., ranges = list(laplace = c(0, 1, 500)))
  }
  # e1071's own function fails in tune() when it gets `x` and `y`.
  theirs <- tune(e1071::naiveBayes, y ~ ., data = data)
  expect_gt(length(unique(theirs$performances$error)), 1L)
  expect_same_tuning <- function(...) {
    ours <- tune(nbayes::naiveBayes, ...)
    expect_s3_class(ours$best.model, "nbayes")
    expect_equal(ours$performances, theirs$performances)
    expect_equal(
      predict(ours$best.model, data, type = "raw"),
      predict(theirs$best.model, data, type = "raw")
    )
    expect_output(print(ours$best.model), "best.tune")
  }
  expect_same_tuning(y ~ ., data = data)
  expect_same_tuning(data[-1L], data$y)
})

test_that("e1071::tune() tunes the arguments that e1071 lacks", {
  need_package("e1071")
  data <- host_rows()
  withr::local_seed(1)
  tuned <- e1071::tune(
    nbayes::naiveBayes, y ~ .,
    data = data[-c(3L, 5L)], usekernel = TRUE,
    ranges = list(adjust = c(0.01, 1))
  )
  expect_identical(tuned$best.parameters$adjust, 1)
  expect_named(tuned$best.model$groups, "kernel")
})
