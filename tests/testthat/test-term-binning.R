test_that("a value's bin follows from its middle rank within its feature", {
  withr::local_seed(1)
  feature <- sample(c(2L, 5L), 300L, TRUE)
  values <- round(rnorm(300L), 1L)
  weights <- sample(3L, 300L, TRUE)
  row <- rep(seq_len(300L), weights)
  step <- ave(values[row], feature[row], FUN = function(x) {
    (8 * rank(x) - 4) %/% length(x)
  })
  expected <- factor(10 * feature[row] + step)
  expect_identical(
    quantile_bins(weights, 8L, feature, values)[row], as.integer(expected)
  )
  expect_identical(quantile_bins(numeric(), 8L), integer())
})
