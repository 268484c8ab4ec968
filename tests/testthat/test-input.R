toy <- toy_data()
toy_model <- naive_bayes(y ~ ., toy)
expected <- probabilities(toy_model)

fit_predict <- function(data, newdata = data, ...) {
  probabilities(naive_bayes(y ~ ., data, ...), newdata)
}

test_that("tibbles, data.tables and matrices equal the data frame", {
  need_package("tibble", "data.table")
  for (convert in c(tibble::as_tibble, data.table::as.data.table, as.list)) {
    expect_identical(fit_predict(convert(toy)), expected)
  }
  flowers <- as.matrix(iris[1:4])
  plain <- probabilities(naive_bayes(iris[1:4], iris$Species))
  for (train in list(flowers, unname(flowers))) {
    for (new in list(flowers, unname(flowers), iris[1:4])) {
      model <- naive_bayes(train, iris$Species)
      expect_identical(probabilities(model, new), plain)
    }
  }
  expect_nb_error(predict(model, unname(flowers[, 1:3])), "3 columns.*has 4")
})

test_that("odd names, empty labels and ordered factors change nothing", {
  odd <- stats::setNames(toy, c("y", "a b`c", "gr\u00f6\u00dfe"))
  levels(odd$y) <- c("", "b")
  odd[[3L]] <- ordered(odd[[3L]], labels = c("", "v"))
  result <- expect_silent(fit_predict(odd))
  expect_identical(colnames(result), c("", "b"))
  expect_identical(unname(result), unname(expected))
  expect_named(coef(naive_bayes(y ~ ., odd)), c("", "b"))
  expect_output(print(naiveBayes(y ~ ., odd)), "a b`c")
})

test_that("one label in two encodings is one level or class", {
  both <- c("\u00e9", iconv("\u00e9", "UTF-8", "latin1"))
  data <- toy
  data$g <- ifelse(toy$g == "u", "e", both)
  data$y <- ifelse(toy$y == "a", "a", both)
  expect_identical(unname(fit_predict(data)), unname(expected))
})

test_that("any kind of response gives classes", {
  is_b <- toy$y == "b"
  responses <- list(as.character(toy$y), is_b, as.double(is_b), 8 * is_b + 2)
  for (y in responses) {
    model <- naive_bayes(toy[-1L], y)
    expect_identical(model$levels, levels(factor(y)))
    expect_identical(unname(probabilities(model)), unname(expected))
  }
  expect_nb_error(naive_bayes(mpg ~ ., mtcars), "`mpg`.*classifier")
})

test_that("labelled columns are categorical only if every value has a label", {
  need_package("haven")
  data <- toy
  data$g <- haven::labelled(as.double(toy$g), c(u = 1, v = 2))
  data$x <- haven::labelled(toy$x, c(lowest = 1))
  data$y <- haven::labelled(as.double(toy$y), c(a = 1, b = 2))
  expect_identical(fit_predict(data), expected)
  expect_identical(fit_predict(data, toy), expected)
  recoded <- haven::labelled(3 - as.double(toy$g), c(v = 1, u = 2))
  expect_identical(fit_predict(data, list(x = toy$x, g = recoded)), expected)
})

test_that("dates, durations and 64-bit integers are numbers in fitted units", {
  need_package("bit64")
  with_x <- function(x) replace(toy, "x", list(x))
  days <- as.Date("2020-01-01") + toy$x
  times <- as.POSIXct(format(days), tz = "UTC")
  hours <- as.difftime(toy$x, units = "hours")
  minutes <- as.difftime(60 * toy$x, units = "mins")
  pairs <- list(
    list(days, times), list(times, days), list(hours, minutes),
    list(bit64::as.integer64(toy$x), toy$x), list(toy$x, I(toy$x))
  )
  for (pair in pairs) {
    expect_equal(fit_predict(with_x(pair[[1L]]), with_x(pair[[2L]])), expected)
  }
  expect_nb_error(fit_predict(with_x(days), with_x(hours)), "`x` holds durat")
  grown <- nb_update(naive_bayes(y ~ x, with_x(hours)), with_x(minutes))
  expect_equal(grown$tables$x["mean", ], c(a = 2.5, b = 5.5))
})

by_g <- probabilities(naive_bayes(y ~ g, toy))
by_x <- probabilities(naive_bayes(y ~ x, toy))

test_that("a missing value of any type is skipped for its feature only", {
  for (blank in list(NA, NaN, NA_integer_, NA_character_, factor(NA))) {
    expect_silent({
      without_x <- probabilities(toy_model, replace(toy, "x", blank))
      without_g <- probabilities(toy_model, replace(toy, "g", blank))
      trained_blank <- naive_bayes(y ~ ., cbind(toy, z = blank))
      for (z in list(1, "new")) {
        expect_equal(probabilities(trained_blank, cbind(toy, z = z)), expected)
      }
    })
    expect_equal(without_x, by_g)
    expect_equal(without_g, by_x)
  }
  model <- naive_bayes(Species ~ ., iris)
  nothing <- iris[NA_integer_, ]
  expect_identical(as.character(predict(model, nothing)), "setosa")
})

test_that("rows with no response are dropped, and counted", {
  data <- rbind(toy, data.frame(y = NA, x = c(Inf, 9), g = "u"))
  data$g <- c(as.character(toy$g), "w", "u")
  model <- with_one_warning(naive_bayes(y ~ ., data, laplace = 1), "2 rows")
  expect_equal(probabilities(model, toy), fit_predict(toy, laplace = 1))
  expect_identical(nobs(model), 8L)
})

test_that("Inf is an error when fitting and missing when predicting", {
  for (name in setdiff(all_likelihoods, "complement")) {
    fit <- function(data) naive_bayes(y ~ ., data, likelihood = c(x = name))
    for (row in c(1L, 7L)) {
      infinite <- toy
      infinite$x[row] <- -Inf
      expect_nb_error(fit(infinite), "Inf.*`x`")
    }
    new <- replace(toy, "x", list(c(Inf, -Inf)))
    expect_equal(with_one_warning(probabilities(fit(toy), new), "`x`"), by_g)
  }
})

test_that("an unseen level is missing, with one warning", {
  new <- replace(toy, "g", list(letters[1:8]))
  result <- with_one_warning(probabilities(toy_model, new), "5 more in `g`")
  expect_equal(result, by_x)
})

test_that("a constant column has no effect", {
  for (name in c("gaussian", "kernel")) {
    model <- naive_bayes(y ~ ., cbind(toy, z = 0.1), likelihood = c(z = name))
    expect_identical(probabilities(model, cbind(toy, z = 1e6)), expected)
  }
})

test_that("columns match by name", {
  new <- cbind(toy[3:1], other = I(as.list(1:8)))
  expect_identical(expect_silent(probabilities(toy_model, new)), expected)
  without_x <- with_one_warning(probabilities(toy_model, toy["g"]), "`x`")
  expect_equal(without_x, by_g)
  expect_nb_error(predict(toy_model, iris), "none of.*`x` and `g`")

  logged <- naive_bayes(y ~ log(x) + g, toy)
  x <- toy$x
  expect_equal(with_one_warning(probabilities(logged, toy["g"]), "`x`"), by_g)
})

test_that("numbers match a factor by label, but text is no number", {
  for (codes in list(c(2L, 0L), c(100000L, 7L))) {
    data <- replace(toy, "g", list(factor(codes[toy$g])))
    new <- replace(toy, "g", list(as.double(codes[toy$g])))
    expect_equal(fit_predict(data, new), expected)
  }
  flags <- replace(toy, "g", list(toy$g == "v"))
  expect_equal(fit_predict(flags, transform(flags, g = 1 * g)), expected)
  expect_nb_error(predict(toy_model, list(x = "3", g = "u")), "`x`.*text")
})

test_that("classes that differ only in case are kept apart, with a warning", {
  toy$y <- rep(c("a", "A ", "b", "b"), each = 2L)
  model <- with_one_warning(naive_bayes(y ~ x, toy), "`y` has the classes")
  expect_setequal(model$levels, c("a", "A ", "b"))
})

test_that("suspect text is fitted as given, with a warning", {
  suspects <- list(
    "`z` is mostly numbers.*\"1,5\"" = paste0(toy$x, ",5"),
    "`z` is mostly numbers.*\"n/a\"" = c(toy$x[-1L], "n/a"),
    "`z` is mostly numbers" = as.character(toy$x),
    "new value in column `z`" = month.name[1:8],
    "Unicode form in column `z`" = c("yes", "Yes ", "no", "no")
  )
  for (i in seq_along(suspects)) {
    data <- data.frame(y = toy$y, z = suspects[[i]])
    model <- with_one_warning(naive_bayes(y ~ z, data), names(suspects)[i])
    expect_identical(rownames(model$tables$z), sort(unique(data$z)))
  }
  expect_silent(naive_bayes(y ~ x, toy, likelihood = "categorical"))
  expect_silent(naive_bayes(y ~ as.character(x %% 3), toy))
})

test_that("a named vector or list is one row, and no rows give none", {
  expect_equal(
    probabilities(toy_model, list(g = "v", x = 4)), expected[4L, , drop = FALSE]
  )
  model <- naive_bayes(Species ~ ., iris)
  expect_identical(
    probabilities(model, unlist(iris[71L, 4:1])),
    probabilities(model, iris[71L, ])
  )
  expect_identical(predict(toy_model, toy[0L, ]), toy$y[0L])
  expect_identical(probabilities(toy_model, toy[0L, ]), expected[0L, ])
})

test_that("subset, na.action and a weights column work as in lm()", {
  data <- rbind(toy, data.frame(y = "a", x = c(NA, 50), g = "v"))
  expect_equal(
    probabilities(naive_bayes(y ~ ., data, subset = x < 50)), expected
  )
  omitted <- naiveBayes(y ~ ., data, subset = -10, na.action = na.omit)
  expect_equal(probabilities(omitted, toy), expected)
  expect_nb_error(naive_bayes(y ~ ., data, na.action = na.fail), "missing")

  data$w <- rep(1:0, c(8L, 2L))
  weighted <- naive_bayes(y ~ ., data, weights = w)
  expect_equal(probabilities(weighted, toy), expected)
})

test_that("a contingency table equals its rows written out", {
  cells <- as.data.frame(Titanic)
  people <- cells[rep(seq_len(nrow(cells)), cells$Freq), 1:4]
  from_table <- naive_bayes(Survived ~ ., Titanic, laplace = 1)
  from_rows <- naive_bayes(Survived ~ ., people, laplace = 1)
  expect_equal(coef(from_table), coef(from_rows))
  expect_identical(nobs(from_table), 2201L)
})

test_that("a term whose value depends on its batch is mended or reported", {
  toy$g <- as.character(toy$g)
  model <- expect_silent(naive_bayes(y ~ as.numeric(factor(g)), toy))
  expect_equal(
    probabilities(model, toy[8L, ]), probabilities(model)[8L, , drop = FALSE]
  )
})

test_that("a model past the size limit is refused, naming the cause", {
  withr::local_options(nbayes.max_cells = 100)
  data <- data.frame(y = 1:2, id = factor(1:200), x = 1:200)
  expect_nb_error(naive_bayes(y ~ ., data), "column `id`")
  expect_nb_error(naive_bayes(id ~ x, data), "200 classes")
  expect_nb_error(naive_bayes(y ~ x, data, usekernel = TRUE), "column `x`")
  expect_nb_error(naive_bayes(matrix(1, 2, 60), 1:2), "60 columns")
})
