# data-raw/saved-spelling.R wrote these models, with the release of format 2.
need_package("Matrix")
saved <- readRDS(test_path("fixtures", "spelling.rds"))

test_that("a saved text model finds its words, and predicts as it did", {
  expect_near(probabilities(saved$by_formula, saved$new), saved$formula_prob)
  expect_near(
    probabilities(saved$by_counts, nb_words(saved$new$text)), saved$counts_prob
  )
})

test_that("a saved text model grows in its own spelling", {
  model <- saved$by_formula
  grown <- nb_update(model, data = saved$train)
  expect_identical(grown$inputs$names, model$inputs$names)
  expect_near(
    probabilities(grown, saved$new),
    probabilities(nb_merge(model, model), saved$new)
  )
  fresh <- naive_bayes(y ~ nb_words(text, stopwords = "e-mail"), saved$train)
  expect_nb_error(nb_merge(fresh, model), "Model 2 .* spelt some words")
})
