coef_probabilities <- function(scores) {
  odds <- exp(unname(as.matrix(scores)))
  odds / rowSums(odds)
}

test_that("the rows of a fitted model's coef() add up to its predictions", {
  set.seed(1)
  data <- data.frame(
    a = sample(c("u", "v"), 600L, TRUE), b = sample(c("p", "q"), 600L, TRUE),
    x = sample(5L, 600L, TRUE) / 2
  )
  signal <- 3 * xor(data$a == "u", data$b == "p") + data$x + rnorm(600L)
  data$y <- cut(signal, c(-Inf, 2, 4, Inf))
  model <- semi_naive_bayes(y ~ a * b + x, data, pairs = 0)
  terms <- coef(model)
  expect_named(terms, levels(data$y))
  scores <- terms[rep("(baseline)", 600L), ] + terms[paste0("a:", data$a), ] +
    terms[paste0("b:", data$b), ] + terms[paste0("x:", data$x), ] +
    terms[paste0("a:b:", data$a, ", ", data$b), ]
  expect_equal(coef_probabilities(scores), unname(probabilities(model)))
})

test_that("coef() of sparse data has the zeros in its baseline", {
  need_package("Matrix")
  set.seed(1)
  y <- rep(c("a", "b"), 100L)
  x <- matrix(as.double(runif(600L) < 0.2 + 0.4 * (y == "b")), 200L)
  colnames(x) <- c("p", "q", "r")
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  for (name in c("bernoulli", "multinomial")) {
    model <- calibrated_naive_bayes(sparse, y, likelihood = name)
    terms <- as.matrix(coef(model))
    scores <- cbind(1, x) %*% terms[c("(baseline)", "p:1", "q:1", "r:1"), ]
    expect_equal(coef_probabilities(scores), unname(probabilities(model)))
  }
})

test_that("summary() ranks the terms, with each one's strongest value", {
  data <- data.frame(
    y = rep(c("no", "yes"), c(6L, 4L)),
    weak = c("u", "u", "u", "v", NA, NA, "u", "v", "v", "u"),
    strong = c("p", "p", "p", "p", "p", "q", "q", "q", "q", "p")
  )
  model <- naive_bayes(y ~ ., data)
  terms <- summary(model)$terms
  expect_identical(terms$term, c("strong", "weak"))
  expect_identical(terms$form, rep("categorical", 2L))
  expect_equal(terms$missing, c(0, 0.2))
  expect_identical(terms$value, c("q", "v"))
  expect_identical(as.character(terms$class), c("yes", "yes"))
  expect_equal(terms$log_odds, log(c(0.75 / (1 / 6), 0.5 / 0.25)))
  # The log of the value's share in the class over its share in all rows.
  expect_equal(terms$evidence, log(c(0.75 / 0.4, 0.5 / 0.35)))
  expect_output(print(summary(model)), "weak +categorical +20.0% .* v +yes")
  expect_output(print(summary(model, n = 1)), "leading 1 of 2 terms")
  expect_error(summary(model, n = 0), "`n`", class = "nbayes_error")
})

test_that("summary() of a fitted model names the forms that it scores with", {
  model <- semi_naive_bayes(prog ~ read + ses * female, students, pairs = 0)
  terms <- summary(model)$terms
  expect_identical(
    terms$form[match(c("read", "ses", "ses:female"), terms$term)],
    c("curve", "table", "pair")
  )
  lines <- utils::capture.output(summary(model))
  expect_match(lines, "^Terms: .*1 pair", all = FALSE)
  expect_false(any(grepl("kernel|Laplace", lines)))
})

test_that("summary() takes a column with no value", {
  data <- data.frame(y = c("a", "a", "b", "b"), x = 1:4, none = NA_real_)
  summary <- summary(suppressWarnings(naive_bayes(y ~ ., data)))
  expect_identical(summary$terms$missing, c(0, 1))
  expect_output(print(summary), "none .*100.0%")
})
