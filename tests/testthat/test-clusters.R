# Which rows are one observation, and which observations are one cluster.

clusters_of <- function(x, y, weights = NULL, groups = NULL) {
  training <-
    suppressWarnings(xy_training(x, y, weights, settings_from(list())))
  find_clusters(training_sources(training), training$labels, groups)
}

# A cluster is known by its first row.
expect_clusters <- function(data) {
  found <- clusters_of(data$x, data$y)
  expect_identical(found$cluster, match(data$source, data$source))
  invisible(found)
}

test_that("copies and weights are one observation, and idle rows are none", {
  withr::local_seed(1)
  x <- number_columns(4L, 5L)[c(1L, 2L, 1L, 3L, 4L, 1L), ]
  found <- clusters_of(x, c("u", "u", "u", "v", NA, "u"), c(1, 7, 3, 2, 1, 0))
  expect_identical(found$cluster, c(1L, 2L, 1L, 4L, NA, NA))
  expect_equal(found$count, c(0.25, 1, 0.75, 1, 0, 0))
})

test_that("up-sampled rows are one cluster, with or without jitter", {
  withr::local_seed(1)
  for (jittered in list(NULL, 1L, c(2L, 7L, 20L))) {
    expect_clusters(upsampled_noise(jittered))
  }
})

test_that("a number that names subjects joins their visits", {
  withr::local_seed(1)
  for (subjects in list(
    number_columns(200L, 1L), number_columns(200L, 3L),
    round(number_columns(200L, 4L), 3L), number_columns(2000L, 2L)
  )) {
    data <- visits_of(subjects)
    expect_identical(expect_clusters(data)$named_by, names(subjects))
    data$x$pulse <- rnorm(length(data$y))
    data$x$fasting <- runif(length(data$y)) < 0.5
    expect_clusters(data)
  }
  expect_clusters(visits_of(number_columns(300L, 8L), 2L))
  expect_clusters(visits_of(number_columns(50000L, 1L), 2L))
})

test_that("distinct rows of small factors are independent", {
  withr::local_seed(1)
  data <- visits_of(factor_columns(200L, 20L, 3L))
  expect_identical(clusters_of(data$x, data$y)$cluster, 1:2400)
})

test_that("ordinary numbers name no subjects, however they are rounded", {
  withr::local_seed(1)
  for (rows in c(60L, 500L, 10000L)) {
    x <- rnorm(rows)
    rounded <- as.data.frame(lapply(0:4, round, x = x), col.names = 0:4)
    rounded$zeros <- pmax(round(x, 2L), 0)
    rounded$noise <- rnorm(rows)
    for (y in list(
      x > 0.3, abs(x) > 1, sin(4 * x) > 0, cut(x, 6L), runif(rows) < 0.5,
      runif(rows) < 0.05, runif(rows) < plogis(x), runif(rows) < plogis(8 * x)
    )) {
      expect_false(clusters_of(rounded, y)$grouped)
    }
  }
})

test_that("given groups are all that is used", {
  withr::local_seed(1)
  for (data in list(upsampled_noise(NULL), upsampled_noise())) {
    found <- clusters_of(data$x, data$y, groups = rep_len(c(7L, 3L), 360L))
    expect_identical(found$cluster, rep_len(1:2, 360L))
    expect_identical(found$count, rep(1, 360L))
  }
})

test_that("intra-class correlations equal those of all pairs in a cluster", {
  withr::local_seed(1)
  id <- sample(40L, 200L, replace = TRUE)
  x <- data.frame(number = rnorm(40L)[id] + rnorm(200L), same = 0.1)
  x$spread <- rnorm(200L) * c(1, 20)[id %% 2L + 1L]
  x$level <- cut(x$number, 4L)
  y <- cut(rnorm(40L)[id] + rnorm(200L), 3L)
  reference <- function(z) {
    products <- tcrossprod(scale(z, scale = FALSE))
    pair <- outer(id, id, "==") & !diag(200L)
    others <- rowSums(pair)
    some <- others > 0
    sum((rowSums(products * pair) / others)[some]) / sum(diag(products)[some])
  }
  within <- intraclass(id, rep(1, 200L))
  expect_equal(within$of_levels(as.integer(y)), reference(diag(3L)[y, ]))
  expect_equal(vapply(x[1:3], within$of_numbers, 0), c(
    number = reference(x$number), same = 0,
    spread = reference(abs(x$spread - mean(x$spread)))
  ))
  level <- as.integer(x$level)
  wanted <- reference(diag(4L)[level, ])
  expect_equal(within$of_levels(level), wanted)
  expect_equal(within$of_levels(replace(level, level == 2L, NA)), wanted)
})

test_that("no order or name of rows, columns or levels matters", {
  withr::local_seed(1)
  data <- visits_of(cbind(factor_columns(200L, 9L, 5L), a = rnorm(200L)))
  rows <- sample(2400L)
  x <- rev(data$x[rows, ])
  x$f1 <- factor(x$f1, 5:1, letters[1:5])
  expect_clusters(list(x = x, y = data$y[rows], source = data$source[rows]))
})

test_that("the repeats of a contingency table are independent", {
  cells <- as.data.frame(Titanic)
  found <- clusters_of(cells[1:3], cells$Survived, cells$Freq)
  expect_equal(found$count, cells$Freq)
  scaled <- clusters_of(cells[1:3], cells$Survived, cells$Freq / 7.3)
  expect_equal(scaled$count, cells$Freq)
  people <- cells[rep(1:32, cells$Freq), ]
  found <- clusters_of(people[1:3], people$Survived)
  expect_identical(found$cluster, 1:2201)
  expect_identical(found$count, rep(1, 2201L))
  # A table that is stacked on itself has no more people in it.
  twice <- clusters_of(rbind(people, people)[1:3], rep(people$Survived, 2L))
  expect_identical(as.vector(table(twice$cluster)), rep(2L, 2201L))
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
  for (x in tables) {
    expect_identical(clusters_of(x, code > 500L)$cluster, 1:20000)
  }
  design <- expand.grid(code = factor(1:100), side = gl(2L, 1L), run = 1:10)
  for (x in list(design[1L], design[1:2])) {
    expect_identical(clusters_of(x, unclass(x$code) > 50L)$cluster, 1:2000)
  }
})

test_that("rows that are alike in every class join no rows", {
  withr::local_seed(1)
  trips <- visits_of(number_columns(200L, 6L))
  for (late in c(0.02, 0.3)) {
    expect_identical(clusters_of(trips$x, runif(2400L) < late)$cluster, 1:2400)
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
    first <- clusters_of(data[names(data) != responses[[name]]], y)$cluster
    expect_identical(lapply(data, `[`, first), as.list(data))
  }
})

test_that("equal texts are one observation, but for a crowd of empty ones", {
  need_package("Matrix")
  withr::local_seed(1)
  words <- as_sparse(matrix(rpois(200L * 300L, 0.05), 200L))
  source <- rep(1:200, 2L)
  y <- gl(2L, 1L, 400L)
  expect_clusters(list(x = words[source, ], y = y, source = source))
  crowded <- rbind(words, 0 * words)
  found <- clusters_of(crowded, replace(y, 201:400, "1"))
  expect_identical(found$cluster, 1:400)
})
