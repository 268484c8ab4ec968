# data-raw/saved-models.R wrote these files, with the release of their format.
saved_files <- Sys.glob(test_path("fixtures", "format-*", "*.rds"))

test_that("every format has a saved model of every kind", {
  kinds <- c(all_likelihoods, "calibrated")
  expected <- c(
    paste0("format-1/", kinds, ".rds"),
    paste0("format-2/", c(kinds, "klar", "semi", "words"), ".rds"),
    paste0("format-3/", c(kinds, "klar", "semi", "words", "card"), ".rds"),
    paste0("format-4/", c(kinds, "klar", "semi", "words", "card"), ".rds")
  )
  expect_identical(current_format, 4L)
  expect_setequal(sub(".*fixtures/", "", saved_files), expected)
})

# Today's model of the same call and rows.
refit_saved <- function(saved) {
  call <- saved$model$call
  # Format 1 stored density()'s `n` under this name.
  call$na.action <- NULL
  if (is.matrix(saved$x)) call[2:3] <- saved[c("x", "y")]
  if (inherits(saved$model, "nbayes_scorecard")) call$good <- "TRUE"
  eval(call, list(train = saved$x))
}

for (file in saved_files) {
  title <- sub(".*fixtures/", "", file)
  saved <- readRDS(file)
  model <- saved$model
  new <- saved$newdata
  needs <- if (grepl("words", title)) c("stringi", "Matrix")

  test_that(paste(title, "opens whole"), {
    need_package(needs)
    expect_near(probabilities(model, new), saved$prob, 1e-12)
    expect_equal(nobs(model), length(saved$y))
    expect_output(print(model), model$classes[1L])
    expect_identical(summary(model)$features, length(model$inputs$names))
    # The knots and bins of a fitted model are those of its own release.
    shape <- if (is.null(model[["calibration"]])) dim else ncol
    expect_identical(shape(coef(model)), shape(coef(refit_saved(saved))))
    expect_true(all(model$inputs$names %in% nb_importance(model)$feature))
    expect_true(all(model$inputs$names %in% nb_effects(model)$feature))

    for (top in list(NULL, 1L)) {
      explained <- allow_empty(nb_explain(model, new, top = top))
      sums <- tapply(explained$evidence, explained[c("row", "class")], sum)
      expect_near(softmax_rows(sums), saved$prob, 1e-12)
    }

    right <- max.col(probabilities(model, saved$x), "first") == unclass(saved$y)
    judged <- allow_empty(nb_evaluate(model, saved$x, saved$y))
    expect_equal(judged$accuracy, mean(right))
    expect_output(print(allow_empty(nb_diagnose(model, saved$x, saved$y))))
    withr::local_pdf(NULL)
    expect_silent(plot(model))
  })

  test_that(paste(title, "grows, and merges with a new model"), {
    need_package(needs)
    if (inherits(model, "nbayes_scorecard")) {
      back <- nb_scorecard(model, table = as.data.frame(model))
      expect_near(probabilities(back, new), saved$prob, 1e-12)
    }
    if (!is.null(model[["calibration"]])) {
      expect_nb_error(nb_merge(model), "cannot be merged: its terms")
      return()
    }
    within <- if (is.null(model$groups$kernel)) 1e-10 else 0.01
    same <- function(a, b) {
      expect_near(probabilities(a, new), probabilities(b, new), within)
    }
    fresh <- refit_saved(saved)
    twice <- nb_merge(fresh, fresh)
    # This rebuilds the score terms from the stored statistics.
    same(nb_merge(model), model)
    same(nb_merge(model, fresh), twice)
    same(nb_merge(fresh, model), twice)
    same(nb_update(model, saved$x, saved$y), twice)
    same(
      nb_update(model, saved$x, saved$y, decay = 0.5),
      nb_update(fresh, saved$x, saved$y, decay = 0.5)
    )
    same(nb_select(model, top = 2L), nb_select(fresh, top = 2L))
  })

  if (!is.null(needs)) next
  test_that(paste(title, "scores in SQL"), {
    con <- local_engine("SQLite")
    scored <- predict(model, upload(con, as.data.frame(new)), type = "prob")
    prob <- dplyr::collect(scored)[paste0(".pred_", model$classes)]
    expect_near(as.matrix(prob), saved$prob, 1e-9)
  })
}

# data-raw/saved-terms.R wrote this file.
test_that("special, missing, unseen and outlying values score as in format 3", {
  for (saved in readRDS(test_path("fixtures", "terms-3.rds"))) {
    model <- saved$model
    prob <- function(rows) suppressWarnings(probabilities(model, rows))
    expect_near(prob(saved$newdata), saved$prob, 1e-12)
    singly <- lapply(split(saved$newdata, seq_len(nrow(saved$prob))), prob)
    expect_near(do.call(rbind, singly), saved$prob, 1e-12)
    for (term in model_terms(open_statistics(model))) {
      expect_equal(rowSums(term$counts), model$class_weights)
    }
    code <- nb_effects(model, "code")
    expect_equal(code$rows[code$number %in% -9], c(100, 100))
  }
})

test_that("an old model that is edited after it was opened is read anew", {
  saved <- readRDS(test_path("fixtures", "format-3", "card.rds"))
  card <- saved$model
  points <- predict(card, saved$newdata, type = "points")
  card$scorecard$terms[[1L]]$points <- card$scorecard$terms[[1L]]$points + 5L
  expect_identical(predict(card, saved$newdata, type = "points"), points + 5L)
})

test_that("a model of 10 numbers, 10 factors and 5 classes is under 50 KB", {
  fit_inside <- function(rows) {
    numbers <- random_data("gaussian", rows, classes = 5L, columns = 10L)
    factors <- replicate(10L, gl(10L, 7L, rows), simplify = FALSE)
    data <- data.frame(numbers$x, setNames(factors, letters[1:10]))
    naive_bayes(y ~ ., cbind(data, y = numbers$y), keep_data = FALSE)
  }
  expect_lt(length(serialize(fit_inside(20000L), NULL)), 50000L)
})
