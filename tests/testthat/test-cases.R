# The one rule for which rows are one case.

cases_of <- function(x, y, weights = NULL) {
  training <-
    suppressWarnings(xy_training(x, y, weights, settings_from(list())))
  find_cases(training_sources(training), training$labels)
}

# A case is known by its first row, and its rows share a count of 1.
expect_cases <- function(data) {
  cases <- cases_of(data$x, data$y)
  expect_identical(cases$case, match(data$source, data$source))
  expect_equal(cases$count, 1 / tabulate(data$source)[data$source])
}

test_that("copies and weights are one case, and idle rows are none", {
  withr::local_seed(1)
  x <- number_columns(4L, 5L)[c(1L, 2L, 1L, 3L, 4L, 1L), ]
  cases <- cases_of(x, c("u", "u", "u", "v", NA, "u"), c(1, 7, 3, 2, 1, 0))
  expect_identical(cases$case, c(1L, 2L, 1L, 4L, NA, NA))
  expect_equal(cases$count, c(0.25, 1, 0.75, 1, 0, 0))
})

test_that("up-sampled rows are one case, with or without jitter", {
  withr::local_seed(1)
  for (jittered in list(NULL, 1L, c(2L, 7L, 20L))) {
    expect_cases(upsampled_noise(jittered))
  }
})

test_that("the visits of a subject are one case", {
  withr::local_seed(1)
  id <- factor(1:200)
  tables <- list(
    number_columns(200L, 3L), round(number_columns(200L, 6L), 1L),
    factor_columns(200L, 12L, 4L), cbind(id, factor_columns(200L, 6L, 2L)),
    cbind(id, number_columns(200L, 4L))
  )
  for (subjects in tables) {
    data <- visits_of(subjects)
    expect_cases(data)
    data$x$pulse <- rnorm(2400L)
    data$x$fasting <- runif(2400L) < 0.5
    expect_cases(data)
  }
  expect_cases(visits_of(number_columns(300L, 8L), 2L))
})

test_that("no order or name of rows, columns or levels matters", {
  withr::local_seed(1)
  data <- visits_of(cbind(factor_columns(200L, 9L, 5L), a = rnorm(200L)))
  rows <- sample(2400L)
  x <- rev(data$x[rows, ])
  x$f1 <- factor(x$f1, 5:1, letters[1:5])
  expect_cases(list(x = x, y = data$y[rows], source = data$source[rows]))
})

test_that("the repeats of a contingency table are separate cases", {
  cells <- as.data.frame(Titanic)
  cases <- cases_of(cells[1:3], cells$Survived, cells$Freq)
  expect_equal(cases$count, cells$Freq)
  scaled <- cases_of(cells[1:3], cells$Survived, cells$Freq / 7.3)
  expect_equal(scaled$count, cells$Freq)
  people <- cells[rep(1:32, cells$Freq), ]
  cases <- cases_of(people[1:3], people$Survived)
  expect_identical(cases, list(case = 1:2201, count = rep(1, 2201L)))
  # A table that is stacked on itself has no more people in it.
  twice <- cases_of(rbind(people, people)[1:3], rep(people$Survived, 2L))
  expect_identical(as.vector(table(twice$case)), rep(2L, 2201L))
  expect_equal(twice$count, rep(0.5, 4402L))
})

test_that("a level or a rounded number that decides the class joins no rows", {
  withr::local_seed(1)
  code <- sample(1000L, 20000L, replace = TRUE)
  noise <- number_columns(20000L, 3L)
  tables <- list(
    data.frame(code = factor(code)), data.frame(code / 10),
    cbind(noise, code = factor(code), name = factor(-code))
  )
  for (x in tables) expect_identical(cases_of(x, code > 500L)$case, 1:20000)
  design <- expand.grid(code = factor(1:100), side = gl(2L, 1L), run = 1:10)
  for (x in list(design[1L], design[1:2])) {
    expect_identical(cases_of(x, unclass(x$code) > 50L)$case, 1:2000)
  }
})

test_that("rows that are alike in every class join no rows", {
  withr::local_seed(1)
  trips <- visits_of(number_columns(200L, 6L))
  for (late in c(0.02, 0.3)) {
    expect_identical(cases_of(trips$x, runif(2400L) < late)$case, 1:2400)
  }
})

test_that("real tables of discrete columns join only rows that are equal", {
  responses <- c(
    Soybean = "Class", Zoo = "type", HouseVotes84 = "Class", DNA = "Class",
    Shuttle = "Class", LetterRecognition = "lettr"
  )
  for (name in names(responses)) {
    data <- package_data(name, "mlbench")
    y <- data[[responses[[name]]]]
    case <- cases_of(data[names(data) != responses[[name]]], y)$case
    expect_identical(lapply(data, `[`, case), as.list(data))
  }
})

test_that("equal texts are one case, but for a crowd of empty ones", {
  need_package("Matrix")
  withr::local_seed(1)
  words <- as_sparse(matrix(rpois(200L * 300L, 0.05), 200L))
  source <- rep(1:200, 2L)
  y <- gl(2L, 1L, 400L)
  expect_cases(list(x = words[source, ], y = y, source = source))
  crowded <- rbind(words, 0 * words)
  cases <- cases_of(crowded, replace(y, 201:400, "1"))
  expect_identical(cases$case, 1:400)
})
