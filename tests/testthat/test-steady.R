# A model gives the same answers whatever happens later, or says why not.

# The first and last rows are both low.
waves <- function(rows = 200L) {
  withr::local_seed(1)
  y <- gl(2L, 1L, rows)
  x <- replace(stats::rnorm(rows, as.integer(y)), c(1L, rows), -1)
  data.frame(y, x, g = sample(letters[1:4], rows, TRUE, c(9, 9, 1, 1)))
}

test_that("a data frame that is edited in place is noticed", {
  need_package("data.table")
  edits <- list(
    function(d) data.table::setorderv(d, "x"),
    function(d) data.table::set(d, 7L, "x", 0),
    function(d) data.table::set(d, 7L, "g", "z"),
    function(d) data.table::set(d, 7L, "y", "2")
  )
  for (edit in edits) {
    data <- waves()
    model <- naive_bayes(y ~ ., data)
    data.table::setDT(data)
    expect_identical(fitted(model), predict(model, waves()))
    edit(data)
    expect_nb_error(fitted(model), "changed since the fit.*data.table")
    expect_nb_error(nb_explain(model), "changed since the fit")
    expect_silent(predict(model, waves()))
  }

  data <- waves(200000L)
  models <- list(naive_bayes(y ~ x, data), naive_bayes(data["x"], data$y))
  data.table::setorderv(data, "x")
  for (model in models) expect_nb_error(fitted(model), "changed since the fit")
})

test_that("kept rows are still the model's own once it is saved", {
  data <- transform(waves(), x = replace(x, 2:3, c(NA, NaN)), day = Sys.Date())
  data$g[1:9] <- iconv("caf\u00e9", "UTF-8", "latin1")
  model <- naive_bayes(y ~ ., data)
  loaded <- unserialize(serialize(model, NULL))
  loaded$data$x$g <- enc2utf8(loaded$data$x$g)
  expect_identical(fitted(loaded), fitted(model))
})

test_that("only a model that the peer scores rightly has the peer's class", {
  need_package("naivebayes")
  data <- transform(
    waves(),
    g = factor(g), k = rep_len(0:4, 200L), z = cos(1:200),
    day = as.Date("2020-01-01") + 1:200
  )
  fit <- function(formula, ...) naive_bayes(formula, data, laplace = 1, ...)
  read <- list(
    fit(y ~ x + g), fit(y ~ x + k, usepoisson = TRUE),
    fit(y ~ x + g, likelihood = "gaussian"),
    fit(y ~ x + k, likelihood = c(k = "poisson"))
  )
  theirs <- utils::getFromNamespace("predict.naive_bayes", "naivebayes")
  for (model in read) {
    expect_s3_class(model, "naive_bayes")
    prob <- theirs(model, data[model$inputs$names], "prob")
    expect_near(prob, probabilities(model, data), 1e-9)
  }
  misread <- list(
    calibrated_naive_bayes(y ~ x + g, data), fit(y ~ exp(x) + g),
    fit(y ~ x + day), fit(y ~ x + z, likelihood = c(z = "kernel")),
    fit(y ~ k, likelihood = "categorical"),
    fit(y ~ k, likelihood = "bernoulli"),
    fit(y ~ k, likelihood = "multinomial")
  )
  for (model in misread) expect_identical(class(model), "nbayes")
})

test_that("a term that would depend on its batch is refused", {
  data <- transform(waves(), gaps = replace(x, 50L, NA))
  above <- function(x) x > stats::median(x)
  capped <- function(x) pmin(x, stats::quantile(x, 0.99))
  filled <- function(x) replace(x, is.na(x), mean(x, na.rm = TRUE))
  lumped <- function(g) ifelse(table(g)[g] < 20L & length(g) > 2L, "rare", g)
  coded <- function(g) as.integer(factor(g))
  formulas <- c(
    y ~ above(x), y ~ capped(x), y ~ filled(gaps), y ~ c(lumped(g)),
    y ~ coded(g), y ~ rank(x), y ~ ave(x, g), y ~ cumsum(x)
  )
  for (formula in formulas) {
    expect_nb_error(naive_bayes(formula, data), "depends on the other rows")
  }
  larger <- function(a, b) apply(cbind(a, b)[seq_along(a), ], 1L, max)
  expect_silent(naive_bayes(y ~ larger(x, gaps), data))
})

test_that("cut() into a number of bins keeps the training breaks", {
  data <- waves()
  expected <- probabilities(naive_bayes(list(x = cut(data$x, 3)), data$y))
  formulas <- c(y ~ cut(x, 3), y ~ factor(cut(x, breaks = 3, labels = FALSE)))
  for (formula in formulas) {
    model <- naive_bayes(formula, data)
    expect_equal(probabilities(model, data[2:5, ]), expected[2:5, ])
    expect_equal(
      probabilities(model, c(-99, 99)),
      expected[c(which.min(data$x), which.max(data$x)), ]
    )
  }
})

test_that("a response keeps the training data's median", {
  model <- naive_bayes(I(mpg > median(mpg)) ~ wt, mtcars)
  thrifty <- mtcars[mtcars$mpg > stats::median(mtcars$mpg), ]
  expect_equal(nb_evaluate(model, thrifty)$by_class$rows, c(0, nrow(thrifty)))
  expect_nb_error(nb_update(model, thrifty), "median.*first rows")
  expect_nb_error(
    nb_merge(model, update(model, data = thrifty)), "learnt for the response"
  )
})

test_that("an update equals one fit, or is refused", {
  data <- waves()
  data <- data[order(data$x), ]
  grow <- function(formula, ...) {
    nb_update(naive_bayes(formula, data[1:100, ], ...), data[101:200, ])
  }
  equal <- c(
    y ~ scale(x), y ~ I((x - mean(x)) / sd(x)), y ~ I(x > 1), y ~ factor(g),
    y ~ as.numeric(cut(x, c(-9, 0, 1, 9))), factor(y) ~ x
  )
  for (formula in equal) {
    whole <- naive_bayes(formula, data)
    expect_near(probabilities(grow(formula), data), probabilities(whole))
  }
  refused <- c(
    y ~ I(x > median(x)), y ~ abs(x - mean(x)), y ~ I(scale(x)^2),
    y ~ cut(x, 3), y ~ as.numeric(factor(g))
  )
  for (formula in refused) expect_nb_error(grow(formula), "first rows")
  expect_nb_error(grow(y ~ scale(x), usekernel = TRUE, bw = 1), "first rows")
})

test_that("an edit of a field that scoring does not read gets a warning", {
  model <- semi_naive_bayes(y ~ x + g, waves())
  with_one_warning(model$calibration$weights[] <- 0, "`\\$calibration`")
  with_one_warning(model[["pairs"]] <- NULL, "`\\$pairs`")
  with_one_warning(model["prior"] <- list(1), "`\\$prior`")
  expect_silent(model$note <- "mine")
})

test_that("columns match once data.frame() has renamed them", {
  unnamed <- unname(as.matrix(iris[1:4]))
  spaced <- `colnames<-`(unnamed, c("a b", "c d", "1st", "e/f"))
  expected <- probabilities(naive_bayes(iris[1:4], iris$Species))
  for (x in list(unnamed, spaced)) {
    for (fit in list(naive_bayes, naiveBayes, NaiveBayes)) {
      model <- fit(x, iris$Species)
      for (new in list(x, data.frame(x)[4:1], as.data.frame(x)[4:1])) {
        expect_equal(expect_silent(probabilities(model, new)), expected)
      }
    }
    expect_identical(model$varnames, names(data.frame(x)))
    expect_named(model$tables, names(data.frame(x)))
  }
  by_position <- NaiveBayes(unnamed, iris$Species)
  expect_equal(probabilities(by_position, iris[1:4]), expected)
})
