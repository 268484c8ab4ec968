# A few rows are matched to the model in C++, and more of them in R.

few_rows_data <- function() {
  set.seed(1)
  data <- data.frame(
    x = rnorm(400L), n = rpois(400L, 3), flag = runif(400L) < 0.5,
    text = sample(c("u", "v", "w"), 400L, TRUE),
    group = factor(sample(c("p", "q"), 400L, TRUE))
  )
  signal <- data$x * ifelse(data$text == "u", 3, -1) + data$flag + rnorm(400L)
  for (j in 1:5) data[[j]][c(j, 100L + 10L * j + 1:9)] <- NA
  cbind(data, y = signal > 0)
}

test_that("a row alone scores as it does among many, to the bit", {
  data <- few_rows_data()
  models <- list(
    naive_bayes(y ~ ., data),
    naive_bayes(y ~ ., data, usekernel = TRUE, usepoisson = TRUE),
    semi_naive_bayes(y ~ x * text + n + flag * group, data)
  )
  retyped <- transform(
    rev(data),
    text = factor(text, c("w", "z", "u", "v")), group = as.character(group)
  )
  for (model in models) {
    expected <- probabilities(model, data)
    for (new in list(data, retyped)) {
      expect_identical(
        score_ready_rows(model, model_scorer(model), new[1:20, ], "prob"),
        expected[1:20, ]
      )
      for (i in 1:6) {
        row <- expected[i, , drop = FALSE]
        expect_identical(probabilities(model, new[i, ]), row)
        expect_identical(probabilities(model, as.list(new[i, ])), row)
      }
    }
  }
})

test_that("a row alone gets the warnings and errors of many", {
  data <- few_rows_data()
  model <- naive_bayes(y ~ ., data, usepoisson = TRUE)
  row <- data[6L, ]
  with_value <- function(...) predict(model, replace(row, ...))
  expect_warning(with_value("text", "z"), "\"z\" in `text`")
  expect_warning(with_value("x", Inf), "Inf.*`x`")
  expect_warning(predict(model, row[-1L]), "lacks column `x`")
  expect_nb_error(with_value("n", -1), "negative count in column `n`")
  expect_nb_error(with_value("x", "1"), "`x` must hold numbers")
  expect_nb_error(predict(model, cbind(row, x = 1)), "more than one column")
})

test_that("a label matches in another encoding", {
  data <- data.frame(y = c("a", "a", "b", "b"), g = c("\u00e9", "\u00e9", 1, 2))
  model <- naive_bayes(y ~ g, data, laplace = 1)
  row <- list(g = iconv("\u00e9", "UTF-8", "latin1"))
  expect_equal(c(expect_silent(probabilities(model, row))), c(3, 1) / 4)
})

test_that("an edit between two predictions counts", {
  data <- few_rows_data()
  model <- naive_bayes(y ~ ., data)
  before <- predict(model, data[6L, ], "log_joint")
  model$intercept[2L] <- 1
  expect_equal(c(predict(model, data[6L, ], "log_joint") - before), c(0, 1))
  model$groups$gaussian$terms$mean <- 0
  expect_nb_error(predict(model, data[6L, ]), "damaged")
})
