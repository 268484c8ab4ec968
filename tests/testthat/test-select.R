fit <- function(formula, ...) naive_bayes(formula, students, ...)
model <- fit(prog ~ log(math) + ses + read + I(write > 50))

test_that("a selected formula model asks only for the columns that are left", {
  selected <- nb_select(model, c("ses", "log(math)"))
  refit <- fit(prog ~ log(math) + ses)
  new <- students[c("math", "ses")]
  expect_identical(expect_silent(predict(selected, new)), predict(refit))
  expect_equal(selected$tables, refit$tables)
  expect_identical(deparse(formula(selected)), "prog ~ log(math) + ses")
  expect_near(
    probabilities(nb_merge(selected, refit), new),
    probabilities(naive_bayes(formula(refit), rbind(students, students)), new)
  )
})

test_that("features are chosen by name, by number and by rank", {
  kept <- function(...) names(nb_select(model, ...)$tables)
  ranked <- nb_importance(model)$feature
  expect_identical(kept(c(3, 2)), c("ses", "read"))
  expect_identical(kept(-1), c("ses", "read", "I(write > 50)"))
  expect_identical(kept(top = 1), ranked[1L])
  expect_identical(kept(ranked[-1L], top = 1), ranked[2L])
  expect_identical(kept(top = 99), names(model$tables))
})

test_that("the prior and the peer's layout stay", {
  fit <- function(x) naiveBayes(x, iris$Species, prior = c(0.6, 0.3, 0.1))
  selected <- nb_select(fit(iris[1:4]), 2:3)
  fields <- c("apriori", "tables", "levels", "isnumeric")
  expect_equal(unclass(selected)[fields], unclass(fit(iris[2:3]))[fields])
  expect_s3_class(selected, "naiveBayes")
})

test_that("columns with no names are found in the old or the new layout", {
  x <- unname(as.matrix(iris[1:4]))
  selected <- nb_select(naive_bayes(x, iris$Species), c(2, 4))
  expected <- probabilities(naive_bayes(x[, c(2, 4)], iris$Species))
  expect_near(probabilities(selected, x), expected)
  expect_near(probabilities(selected, x[, c(2, 4)]), expected)
})

test_that("what cannot be selected or decayed is named", {
  expect_nb_error(nb_select(model), "`features` or with `top`")
  expect_nb_error(nb_select(model, c("ses", "height")), "not `height`")
  expect_nb_error(nb_select(model, character()), "`features`")
  expect_nb_error(nb_select(model, top = 0), "`top`")
  for (decay in list(0, -1, 1.5, NA, c(0.5, 0.5), "0.9")) {
    expect_nb_error(nb_update(model, students, decay = decay), "`decay`")
  }
})
