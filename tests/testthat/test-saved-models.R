# data-raw/saved-models.R wrote these files, with the release of their format.
saved_files <- Sys.glob(test_path("fixtures", "format-*", "*.rds"))

test_that("every format has a saved model of every kind", {
  expected <- outer(
    paste0("format-", seq_len(current_format)),
    paste0(c(all_likelihoods, "calibrated"), ".rds"), file.path
  )
  expect_setequal(sub(".*fixtures/", "", saved_files), c(expected))
})

for (file in saved_files) {
  test_that(paste(sub(".*fixtures/", "", file), "opens whole"), {
    saved <- readRDS(file)
    model <- saved$model
    expect_near(probabilities(model, saved$newdata), saved$prob, 1e-12)
    expect_equal(nobs(model), length(saved$y))
    expect_output(print(model), "academic")
    expect_true(all(model$inputs$names %in% nb_importance(model)$feature))

    explained <- nb_explain(model, saved$newdata)
    sums <- tapply(explained$evidence, explained[c("row", "class")], sum)
    expect_near(softmax_rows(sums), saved$prob, 1e-12)

    if (is_calibrated(model)) {
      expect_nb_error(nb_merge(model), "calibrated")
    } else {
      # This rebuilds the score terms from the stored statistics.
      expect_near(probabilities(nb_merge(model), saved$newdata), saved$prob,
        within = if (is.null(model$groups$kernel)) 1e-10 else 0.01
      )
      grown <- nb_update(model, saved$x, saved$y)
      expect_equal(nobs(grown), 2L * length(saved$y))
    }
  })
}

test_that("a model of 10 numbers, 10 factors and 5 classes is under 50 KB", {
  fit_inside <- function(rows) {
    numbers <- random_data("gaussian", rows, classes = 5L, columns = 10L)
    factors <- replicate(10L, gl(10L, 7L, rows), simplify = FALSE)
    data <- data.frame(numbers$x, setNames(factors, letters[1:10]))
    naive_bayes(y ~ ., cbind(data, y = numbers$y), keep_data = FALSE)
  }
  expect_lt(length(serialize(fit_inside(20000L), NULL)), 50000L)
})
