# Rows of one subject must not make a fitted model sure of noise.

test_both("up-sampled noise with jitter scores as the plain model does", {
  for (jittered in list(1L, 1:3)) {
    data <- upsampled_noise(jittered)
    new <- number_columns(2000L, 20L)
    loss <- function(model) nb_evaluate(model, new, gl(2L, 1000L))$log_loss
    plain <- loss(naive_bayes(data$x, data$y))
    expect_lt(loss(fit(data$x, data$y)), min(plain, log(2)) + 0.1)
  }
})

test_both("the visits of a subject score as the plain model does", {
  subjects <- function(rows, make) {
    x <- make(rows)
    cbind(x, telling = rnorm(rows, c(0, 1)[gl(2L, 1L, rows)]))
  }
  for (make in list(
    function(rows) number_columns(rows, 8L),
    function(rows) factor_columns(rows, 10L, 4L)
  )) {
    data <- visits_of(subjects(200L, make))
    new <- visits_of(subjects(1000L, make), 2L)
    loss <- function(model) nb_evaluate(model, new$x, new$y)$log_loss
    plain <- loss(naive_bayes(data$x, data$y))
    expect_lt(loss(fit(data$x, data$y)), plain + 0.1)
  }
})

test_both("subjects with one class each are found, and print() says so", {
  odds <- quote(0.8 * a - 0.5 * b)
  rows <- subject_rows(500L, 10L, odds, fixed = TRUE)
  model <- fit(y ~ . - id, rows)
  expect_lt(loss_over_glm(model, rows, odds), 0.04)
  expect_output(print(model), "`a` and `b`.*500\\s+subjects.*`groups`")
  given <- fit(y ~ ., rows, groups = id)
  expect_equal(probabilities(given, rows), probabilities(model, rows))
  expect_output(print(given), "Groups: 500\n")
  apart <- fit(y ~ . - id, rows, groups = seq_len(nrow(rows)))
  expect_output(print(apart), "Groups: 5,000\n")
  expect_gt(loss_over_glm(apart, rows, odds), 0.04)
})

test_both("subjects are found where their numbers are often missing", {
  odds <- quote(0.8 * a - 0.5 * b)
  rows <- subject_rows(500L, 10L, odds, fixed = TRUE)
  rows$a[rows$id %% 5L == 0L] <- NA
  rows$b[rows$id %% 4L == 0L] <- NA
  expect_lt(loss_over_glm(fit(y ~ . - id, rows), rows, odds), 0.04)
})

test_both("subjects are found where a rounded value has two or three", {
  odds <- quote(0.8 * a - 0.5 * b)
  rows <- subject_rows(500L, 10L, odds, fixed = TRUE)
  rows[c("a", "b")] <- round(rows[c("a", "b")], 2L)
  expect_lt(loss_over_glm(fit(y ~ . - id, rows), rows, odds), 0.04)
})

test_both("a class that varies around a subject's own rate needs groups", {
  odds <- quote(0.6 * a - 0.4 * b + 1.5 * own)
  for (each in c(10L, 40L)) {
    rows <- subject_rows(5000L / each, each, odds)
    expect_lt(loss_over_glm(fit(y ~ ., rows, groups = id), rows, odds), 0.015)
  }
})

test_both("a few large groups, or groups of no meaning, lose no rows", {
  odds <- quote(u + sin(2 * v) + u * w / 2 + own / 2)
  rows <- subject_rows(8L, 500L, odds)
  new <- subject_rows(10000L, 1L, odds)
  loss <- function(...) nb_evaluate(fit(...), new)$log_loss
  alone <- loss(y ~ u + v + w, rows)
  expect_near(loss(y ~ u + v + w, rows, groups = id), alone, 0.003)
  expect_near(loss(y ~ u + v + w, rows, groups = sample(id)), alone, 0.003)
  # Even beside a feature of the group, which eight groups cannot teach.
  expect_lt(loss(y ~ a + u + v + w, rows, groups = id), alone + 0.015)
})

test_that("errors grow for a subject's features, and not for a row's", {
  withr::local_seed(1)
  rows <- subject_rows(300L, 16L, quote(a), fixed = TRUE)
  rows <- transform(rows, a = a > 0, u = u + 0.3 * (y == "TRUE") > 0)
  errors <- function(data, ...) {
    effects <- nb_effects(calibrated_naive_bayes(y ~ a + u, data, ...))
    c(tapply(effects$se, effects$feature, mean, na.rm = TRUE))
  }
  grouped <- errors(rows, groups = id)
  once <- errors(rows[!duplicated(rows$id), ], groups = id)
  # A subject's 16 rows tell no more of `a` than one does.
  expect_near(grouped[["a"]] / once[["a"]], 1, 0.2)
  expect_lt(grouped[["u"]] / grouped[["a"]], 0.4)
})

test_that("the words of an author are held out together", {
  need_package("Matrix")
  withr::local_seed(1)
  texts <- function(authors, each) {
    id <- rep(seq_len(authors), each)
    own <- matrix(sample(500L, 10L * authors, TRUE), authors)
    write <- function(i) paste0("w", sample(own[i, ], 6L), collapse = " ")
    data.frame(id, text = vapply(id, write, ""), y = gl(2L, 1L, authors)[id])
  }
  rows <- texts(100L, sample(30L, 100L, TRUE))
  model <- calibrated_naive_bayes(y ~ nb_words(text), rows, groups = id)
  expect_lt(nb_evaluate(model, texts(1000L, rep(1L, 1000L)))$log_loss, 0.72)
})

test_both("groups follow the rows, whatever their order and names", {
  rows <- subject_rows(60L, 8L, quote(a + u + own))
  rows$v[1:20] <- NA
  model <- fit(y ~ ., rows, groups = id, subset = b > -1, na.action = na.omit)
  kept <- na.omit(rows[rows$b > -1, ])
  expect_identical(model$inputs$names, c("a", "b", "u", "v", "w"))
  expect_identical(
    match(model$data$groups, model$data$groups), match(kept$id, kept$id)
  )
  kept <- kept[sample(nrow(kept)), ]
  again <- fit(kept[6:2], kept$y, groups = paste("patient", -kept$id))
  expect_near(probabilities(again, rows), probabilities(model, rows), 1e-4)
})

test_that("bad groups are named, and one group is no error", {
  rows <- transform(iris, id = c(NA, 2:150))
  for (fit in list(calibrated_naive_bayes, semi_naive_bayes, nb_cv)) {
    expect_nb_error(fit(Species ~ ., rows, groups = id), "missing for 1 row")
    expect_nb_error(fit(Species ~ ., rows, groups = "id"), "without quotes")
    expect_nb_error(fit(iris[1:4], iris$Species, groups = 1:3), "150 rows")
    expect_nb_error(fit(iris[1:4], iris$Species, groups = rows), "`groups`")
    expect_silent(fit(Species ~ ., rows, groups = id, subset = -1L))
  }
  expect_equal(
    probabilities(semi_naive_bayes(Species ~ ., iris, groups = rep(1, 150L))),
    probabilities(semi_naive_bayes(Species ~ ., iris, groups = 1:150))
  )
  expect_nb_error(nb_cv(Species ~ ., iris, groups = rep(1, 150L)), "`groups`")
})

test_that("the plain model names the functions that take `groups`", {
  expect_error(
    naive_bayes(prog ~ ses, students, groups = id),
    "`groups` needs calibrated_naive_bayes()",
    fixed = TRUE
  )
})
