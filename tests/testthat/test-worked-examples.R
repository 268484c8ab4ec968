train <- students[students$train, ]
test <- students[!students$train, ]

confusion <- function(model, data) {
  c(t(table(data$prog, predict(model, newdata = data, type = "class"))))
}

test_that("the students data has the tutorial's split and first look", {
  expect_identical(c(table(train$prog)), c(74L, 32L, 35L), ignore_attr = TRUE)
  expect_identical(c(table(test$prog)), c(31L, 13L, 15L), ignore_attr = TRUE)
  by_class <- split(students, students$prog)
  expect_near(with(by_class$general, cor(read, science)), 0.6586988, 5e-8)
  expect_near(with(by_class$academic, cor(read, math)), 0.6917634, 5e-8)
  expect_near(with(by_class$vocational, cor(math, science)), 0.5706508, 5e-8)

  p_values <- function(column) {
    unname(sapply(by_class, function(x) nortest::ad.test(x[[column]])$p.value))
  }
  expect_equal(round(p_values("science"), 2L), c(0.01, 0.48, 0.38))
  expect_equal(round(p_values("socst"), 2L), c(0, 0.1, 0.1))
})

test_that("the first student model has the tutorial's parameters", {
  model <- naiveBayes(prog ~ science + socst, data = train)
  expect_near(
    c(prop.table(model$apriori)), c(0.5248227, 0.2269504, 0.2482270), 5e-8
  )
  expect_near(
    c(model$tables$science),
    c(54.21622, 52.18750, 47.31429, 9.360761, 8.847954, 9.969871), 5e-6
  )
  expect_near(
    c(model$tables$socst),
    c(56.58108, 51.12500, 44.82857, 9.635845, 8.377196, 10.279865), 5e-6
  )
})

test_that("the four student models have the published confusion tables", {
  models <- list(
    naiveBayes(prog ~ science + socst, train),
    naiveBayes(prog ~ science + socst + as.numeric(ses), train),
    naiveBayes(prog ~ science + socst + ses, train),
    naive_bayes(prog ~ science + socst + ses, train, usekernel = TRUE)
  )
  expect_equal(lapply(models, confusion, train), list(
    c(60, 0, 14, 24, 0, 8, 15, 0, 20), c(58, 5, 11, 16, 10, 6, 16, 1, 18),
    c(60, 3, 11, 15, 10, 7, 16, 1, 18), c(61, 4, 9, 14, 12, 6, 13, 4, 18)
  ))
  expect_equal(lapply(models, confusion, test), list(
    c(27, 0, 4, 7, 0, 6, 5, 0, 10), c(26, 1, 4, 6, 2, 5, 5, 0, 10),
    c(26, 2, 3, 6, 3, 4, 5, 0, 10), c(25, 3, 3, 7, 3, 3, 5, 1, 9)
  ))
  accuracy <- function(data) {
    round(sapply(models, function(m) mean(predict(m, data) == data$prog)), 3L)
  }
  expect_equal(accuracy(train), c(0.567, 0.610, 0.624, 0.645))
  expect_equal(accuracy(test), c(0.627, 0.644, 0.661, 0.627))

  bandwidths <- function(name) {
    unname(vapply(models[[4L]]$tables[[name]], `[[`, 0, "bw"))
  }
  expect_near(bandwidths("science"), c(3.56211, 3.69403, 4.40675), 5e-6)
  expect_near(bandwidths("socst"), c(2.839824, 3.358209, 4.543770), 5e-7)
})

engineers <- utils::read.table(header = TRUE, text = "
  food os      framework  height weight
  KFC  macOS   TensorFlow 180    75
  KFC  Linux   Keras      165    61
  McD  Linux   TensorFlow 167    62
  KFC  macOS   Keras      178    63
  KFC  Linux   Keras      174    69
  KFC  Windows Keras      166    60
  McD  macOS   PyTorch    167    59
  McD  Windows PyTorch    165    60
  KFC  Linux   Keras      173    68
  KFC  macOS   PyTorch    178    71
")
visitor <- list(os = "macOS", framework = "PyTorch", height = 177, weight = 72)

test_that("the fast-food examples match the sums by hand", {
  kfc <- function(formula) {
    probabilities(naive_bayes(formula, engineers), visitor)
  }
  expect_equal(kfc(food ~ os + framework)[[1L, "KFC"]], 9 / 23)
  expect_near(kfc(food ~ height + weight)[[1L, "McD"]] / 9.601942e-31, 1, 1e-6)
  # Odds multiply, with the prior odds of 3 to 7 counted once.
  odds <- (14 / 9) * 9.601942e-31 / (3 / 7)
  expect_near(kfc(food ~ .)[[1L, "McD"]] / odds, 1, 1e-6)

  params <- coef(naive_bayes(food ~ height + weight, engineers))
  expect_near(params[["KFC:mu"]], c(173.4286, 66.71429), 5e-5)
  expect_near(params[["KFC:sd"]]^2, c(35.285714, 30.904762), 5e-7)
  expect_near(params[["McD:mu"]], c(166.3333, 60.33333), 5e-5)
  expect_near(params[["McD:sd"]]^2, c(1.333333, 2.333333), 5e-7)

  tall <- probabilities(naive_bayes(food ~ height, engineers), c(height = 211))
  expect_identical(tall[[1L, "KFC"]], 1)
})
