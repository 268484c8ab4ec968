# Absent columns and blanks, where a missing value has an effect of its own.

# A missing `job` marks the bad risks, and so does the pair of `job` and `x`.
gappy_rows <- function(rows = 900L) {
  withr::local_seed(1)
  job <- sample(c("clerk", "smith", NA), rows, TRUE)
  x <- round(stats::rnorm(rows), 2L)
  odds <- 2 * is.na(job) + 3 * sign(x) * (job %in% "smith") - 2
  bad <- stats::runif(rows) < stats::plogis(odds)
  data.frame(y = ifelse(bad, "bad", "good"), job, x)
}

with_blanks <- function(values) {
  gaps <- which(is.na(values))
  replace(values, gaps, rep_len(c("", " ", " \t "), length(gaps)))
}

rows <- gappy_rows()
semi <- semi_naive_bayes(y ~ job * x, rows)
fitted_models <- list(
  calibrated_naive_bayes(y ~ ., rows), semi, nb_scorecard(semi, good = "good")
)

test_that("every verb of a fitted model refuses rows that lack a column", {
  verbs <- list(
    predict, nb_explain, nb_evaluate, nb_drift, nb_diagnose,
    function(model, new) nb_scorecard(model, data = new, good = "good")
  )
  for (model in fitted_models) {
    for (verb in verbs) {
      expect_nb_error(verb(model, rows[c("y", "x")]), "lacks column `job`")
    }
    expect_nb_error(predict(model, list(job = "smith")), "lacks column `x`")
    expect_nb_error(predict(model, iris), "none of the model's columns")
    expect_silent(predict(model, list(job = NA, x = NA)))
  }
  derived <- calibrated_naive_bayes(y ~ job + exp(x), rows)
  expect_nb_error(predict(derived, rows["job"]), "lacks column `x`")
})

test_that("a plain model, a vocabulary and an empty column need not be whole", {
  plain <- naive_bayes(y ~ ., rows)
  expect_near(
    with_one_warning(probabilities(plain, rows["x"]), "lacks column `job`"),
    probabilities(naive_bayes(y ~ x, rows), rows)
  )
  empty <- calibrated_naive_bayes(y ~ ., cbind(rows, z = NA_real_))
  expect_identical(predict(empty, rows), predict(empty))
  need_package("Matrix")
  text <- host_documents()
  model <- calibrated_naive_bayes(text$x, text$y)
  zeroed <- text$x
  zeroed[, 1L] <- 0
  expect_near(
    allow_empty(probabilities(model, text$x[, -1L])),
    allow_empty(probabilities(model, zeroed))
  )
})

test_that("a fitted model scores a blank as missing", {
  text <- transform(rows, job = with_blanks(job))
  for (model in fitted_models) {
    expected <- probabilities(model, rows)
    for (new in list(text, transform(text, job = factor(job)))) {
      expect_identical(expect_silent(probabilities(model, new)), expected)
      one <- which(is.na(rows$job))[1L]
      expect_near(probabilities(model, new[one, ])[1L, ], expected[one, ])
    }
    expect_warning(predict(model, list(job = " . ", x = 1)), "never seen")
  }
})

test_that("read.csv() and readr give one fitted model", {
  need_package("readr")
  file <- withr::local_tempfile(fileext = ".csv")
  written <- transform(rows, job = with_blanks(job), y = replace(y, 1:3, ""))
  utils::write.csv(written, file, row.names = FALSE, quote = FALSE)
  read <- list(
    readr::read_csv(file, show_col_types = FALSE), utils::read.csv(file),
    utils::read.csv(file, stringsAsFactors = TRUE)
  )
  for (action in list(na.pass, na.omit)) {
    prob <- lapply(read, function(data) {
      model <- suppressWarnings(
        semi_naive_bayes(y ~ job * x, data, na.action = action),
        classes = "nbayes_warning"
      )
      probabilities(model, rows)
    })
    expect_identical(prob[[2L]], prob[[1L]])
    expect_identical(prob[[3L]], prob[[1L]])
  }
})

test_that("a blank document is missing, and is no absence of words", {
  need_package("Matrix")
  fit <- function(data) {
    calibrated_naive_bayes(
      y ~ x + nb_words(job), data,
      likelihood = c(job = "bernoulli")
    )
  }
  text <- transform(rows, job = with_blanks(job))
  expected <- probabilities(fit(rows), rows)
  expect_identical(probabilities(fit(text), rows), expected)
  expect_identical(probabilities(fit(rows), text), expected)
})

test_that("a blank that a model has as a level stays one", {
  text <- transform(rows, job = replace(job, is.na(job), ""))
  prob <- probabilities(naive_bayes(y ~ job, text), list(job = c("", NA)))
  bad <- rows$y == "bad"
  expect_near(unname(prob[, "bad"]), c(mean(bad[is.na(rows$job)]), mean(bad)))
})
