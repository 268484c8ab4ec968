advice_of <- function(...) paste(nb_diagnose(...)$advice, collapse = " ")

test_that("lending_club's columns of zeros are named, and the advice helps", {
  loans <- package_data("lending_club", "modeldata")
  checks <- nb_diagnose(naive_bayes(Class ~ ., loans))
  expect_match(checks$advice[1L], "0.29, worse than the 0.95 .* majority")
  expect_match(
    checks$advice[2L], "I(delinq_amnt > 0), I(acc_now_delinq > 0)", fixed = TRUE
  )
  expect_one_screen(checks)
  mended <- naive_bayes(
    Class ~ . - delinq_amnt - acc_now_delinq +
      I(delinq_amnt > 0) + I(acc_now_delinq > 0),
    loans
  )
  expect_gt(mean(predict(mended) == loans$Class), 0.8)
})

test_that("the term suggested for a tied column splits off its usual value", {
  data <- data.frame(y = gl(2L, 1L, 100L), fine = qnorm(ppoints(100L)))
  data$`at top` <- pmin(data$fine, -1)
  data$inside <- replace(data$fine, 10:90, 0.1 + 0.2)
  for (kernel in c(FALSE, TRUE)) {
    advice <- advice_of(naive_bayes(y ~ ., data, usekernel = kernel))
    terms <- regmatches(advice, gregexpr("I[(][^)]*[)]", advice))[[1L]]
    expect_identical(
      lapply(terms, function(term) which(!eval(str2lang(term), data))),
      list(which(data$`at top` == -1), 10:90)
    )
  }
  expect_false(
    grepl("one value", advice_of(calibrated_naive_bayes(y ~ ., data)))
  )
})

test_that("a column that one class lacks more is named, until it is used", {
  data <- data.frame(y = gl(2L, 200L, labels = c("a", "b")), g = c("u", "v"))
  data$even <- replace(data$g, seq(1L, 400L, 5L), NA)
  data$g[c(1:80, 201:210)] <- NA
  advice <- advice_of(naive_bayes(y ~ g + even, data), data)
  expect_match(advice, "`g` is missing in 40% of class \"a\" and 5% ")
  expect_match(advice, "Add is.na(g) to", fixed = TRUE)
  # This model has a value for it.
  expect_false(grepl("missing", advice_of(calibrated_naive_bayes(y ~ ., data))))
  expect_false(grepl("missing", advice_of(naive_bayes(y ~ g + is.na(g), data))))
  expect_false(
    grepl("missing", advice_of(naive_bayes(y ~ ., data), which = "even"))
  )
  need_package("stringi")
  expect_match(
    advice_of(naive_bayes(y ~ nb_words(g), data)), "is.na(g)", fixed = TRUE
  )
})

test_that("the majority class is judged with the rows' weights", {
  data <- data.frame(y = c("a", "a", "b", "b"), g = c("u", "v", "u", "v"))
  model <- naive_bayes(y ~ g, data, weights = c(9, 1, 1, 9))
  expect_match(
    advice_of(model, data, weights = c(50, 40, 5, 5)),
    "0.55, worse than the 0.90"
  )
  expect_false(grepl("worse", advice_of(model, data, weights = c(50, 4, 5, 5))))
})

test_that("10,000 classes are read, or refused before the work", {
  withr::local_seed(1L)
  data <- data.frame(y = gl(1e4, 2L), x = rep(1:1e4, each = 2L) + rnorm(2e4))
  model <- naive_bayes(y ~ x, data)
  expect_nb_error(nb_explain(model), "nbayes.max_cells")
  expect_nb_error(nb_explain(model, top = 1L), "nbayes.max_cells")
  expect_identical(nrow(nb_explain(model, data[1L, ], top = 1L)), 30000L)
  # No feature can tell more than the class's own entropy.
  expect_true(abs(nb_importance(model)$importance - (log2(1e4) - 2)) < 2)
  expect_output(
    print(nb_diagnose(model, data[1:400, ])), "100 largest of 200 classes"
  )
  expect_one_screen(nb_effects(model, "x"))
})
