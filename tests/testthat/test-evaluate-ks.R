test_that("ks is the statistic of ks.test(), with ties and with weights", {
  withr::local_seed(1)
  data <- data.frame(y = factor(sample(c("a", "b"), 400L, TRUE, c(1, 3))))
  data$x <- stats::rnorm(400L, data$y == "a")
  data$g <- cut(data$x + stats::rnorm(400L), 4L)
  data$w <- sample(0:3, 400L, TRUE)
  statistic <- function(model, rows) {
    prob <- split(predict(model, rows, type = "prob")[, 1L], rows$y)
    unname(suppressWarnings(stats::ks.test(prob$a, prob$b))$statistic)
  }
  for (formula in c(y ~ x + g, y ~ g)) {
    model <- naive_bayes(formula, data)
    expect_equal(nb_evaluate(model, data)$ks, statistic(model, data))
    expect_equal(
      nb_evaluate(model, data, weights = w)$ks,
      statistic(model, data[rep(1:400, data$w), ])
    )
  }
  expect_output(print(nb_evaluate(model, data)), "AUC +KS")
  stray <- rbind(data, transform(data[1:50, ], y = "c"))
  expect_equal(
    with_one_warning(nb_evaluate(model, stray), "does not know")$ks,
    statistic(model, data)
  )
  expect_identical(nb_evaluate(model, data[data$y == "a", ])$ks, NA_real_)
  expect_null(nb_evaluate(naive_bayes(Species ~ ., iris), iris)$ks)
})
