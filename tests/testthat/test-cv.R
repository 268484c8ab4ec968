cv_rows <- function(rows = 120L) {
  withr::local_seed(1)
  y <- factor(sample(c("a", "b", "c"), rows, TRUE))
  data <- data.frame(
    y = y, x = rnorm(rows, as.integer(y)), n = rpois(rows, as.integer(y)),
    f = factor(sample(c("u", "v"), rows, TRUE), c("u", "v", "unused")),
    text = c("once", sample(c("p", "q", "r"), rows - 1L, TRUE))
  )
  data$x[2:4] <- NA
  data
}

direct_prob <- function(x, y, folds, weights = NULL, ..., fit = naive_bayes) {
  prob <- matrix(0, length(y), nlevels(y), dimnames = list(NULL, levels(y)))
  for (fold in unique(folds)) {
    out <- folds == fold
    prob[out, ] <- suppressWarnings({
      model <- fit(x[!out, ], y[!out], weights = weights[!out], ...)
      predict(model, x[out, ], type = "prob")
    })
  }
  prob
}

fit_top <- function(top) function(...) nb_select(naive_bayes(...), top = top)

mean_log_loss <- function(prob, y) -mean(log(prob[cbind(seq_along(y), y)]))

# The held-out probabilities of each of rsample's splits.
split_prob <- function(folds, formula, fit = naive_bayes, ...) {
  lapply(folds$splits, function(split) {
    suppressWarnings({
      model <- fit(formula, rsample::analysis(split), ...)
      predict(model, rsample::assessment(split), type = "prob")
    })
  })
}

test_that("each fold's model equals a direct fit on the other folds", {
  data <- cv_rows()
  folds <- rep_len(c("k", "l", "m", "n", "o"), nrow(data))
  for (arguments in list(
    list(), list(laplace = 2, usepoisson = TRUE),
    list(weights = rep_len(1:3, nrow(data)), prior = c(c = 2, a = 1, b = 1))
  )) {
    arguments <- c(list(data[-1L], data$y, folds = folds), arguments)
    expect_equal(
      do.call(nb_cv, arguments)$prob, do.call(direct_prob, arguments),
      tolerance = 1e-10
    )
  }
  merged <- nb_cv(y ~ ., data, folds = folds, usekernel = TRUE)$prob
  direct <- direct_prob(data[-1L], data$y, folds, usekernel = TRUE)
  expect_lt(max(abs(merged - direct)), 0.01)
})

test_that("long folds of uneven size are scored in full", {
  data <- cv_rows(20001L)
  folds <- rep_len(c(1L, 2L, 2L, 3L), nrow(data))
  expect_equal(
    nb_cv(y ~ ., data, folds = folds)$prob,
    direct_prob(data[-1L], data$y, folds)
  )
})

test_that("a row with no class gets no probabilities in long folds", {
  data <- cv_rows(10001L)
  data$y[5L] <- NA
  result <- with_one_warning(nb_cv(y ~ ., data, folds = 2), "Dropped 1 row")
  expect_true(all(is.na(result$prob[5L, ])))
  expect_equal(
    result$prob[-5L, ],
    direct_prob(data[-5L, -1L], data$y[-5L], result$folds[-5L])
  )
})

test_that("sparse counts are cross-validated as direct fits are", {
  need_package("Matrix")
  withr::local_seed(1)
  y <- gl(2L, 20L)
  x <- Matrix::Matrix(matrix(rpois(400L, 0.5), 40L), sparse = TRUE)
  for (name in c("multinomial", "bernoulli", "complement")) {
    result <- nb_cv(x, y, folds = 4, likelihood = name)
    direct <- direct_prob(x, y, result$folds, likelihood = name)
    expect_equal(result$prob, direct)
  }
  result <- nb_cv(x, y, folds = 2, method = "calibrated")
  expect_equal(
    result$prob, direct_prob(x, y, result$folds, fit = calibrated_naive_bayes)
  )
})

test_that("kernels on a column that is mostly zeros agree with direct fits", {
  data <- package_data("credit_data", "modeldata")
  x <- data[c("Debt", "Age")]
  folds <- rep_len(1:10, nrow(x))
  merged <- nb_cv(x, data$Status, folds = folds, usekernel = TRUE)$prob
  direct <- direct_prob(x, data$Status, folds, usekernel = TRUE)
  expect_lt(max(abs(merged - direct)), 0.01)
})

test_that("a grid scores every setting and keeps the best", {
  data <- cv_rows()
  result <- nb_cv(y ~ ., data, laplace = c(0, 50), folds = rep(1:4, 30L))
  prob <- lapply(c(0, 50), function(laplace) {
    direct_prob(data[-1L], data$y, result$folds, laplace = laplace)
  })
  loss <- vapply(prob, function(p) -mean(log(p[cbind(1:120, data$y)])), 0)
  best <- which.min(loss)
  expect_equal(result$results$log_loss, loss)
  expect_equal(result$prob, prob[[best]])
  direct <- naive_bayes(y ~ ., data, laplace = c(0, 50)[best])
  expect_equal(coef(result$model), coef(direct))
  expect_equal(coef(update(result$model)), coef(direct))
  expect_output(print(result), "4 folds, 120 rows")
  both <- nb_cv(y ~ ., data, usekernel = TRUE, laplace = 1:2, adjust = 1:3)
  expect_equal(both$results$adjust, rep(1:3, each = 2L))
  expect_length(unique(both$results$log_loss), 6L)
})

test_that("random folds are stratified and follow the seed", {
  draw <- function(seed) withr::with_seed(seed, nb_cv(Species ~ ., iris)$folds)
  expect_true(all(table(draw(1), iris$Species) == 5L))
  expect_identical(draw(1), draw(1))
  expect_false(identical(draw(1), draw(2)))
  expect_equal(nrow(nb_cv(Survived ~ ., Titanic)$prob), sum(Titanic))
})

test_that("nb_cv() warns once, and names bad input", {
  data <- cv_rows()
  data$y[1L] <- NA
  expect_length(capture_warnings(result <- nb_cv(y ~ x, data)), 1L)
  expect_identical(which(is.na(result$prob[, 1L])), 1L)
  for (folds in list(1, 151, 1:3, rep(1, 150L), c(NA, 1:149))) {
    expect_error(
      nb_cv(Species ~ ., iris, folds = folds), "`folds`",
      class = "nbayes_error"
    )
  }
  lazy <- structure(list(), class = "tbl_lazy")
  expect_error(nb_cv(y ~ ., lazy), "collect", class = "nbayes_error")
})

test_that("progress shows only on a long run", {
  shown <- function(delay) {
    progress <- new_progress(2L, show = TRUE, delay = delay)
    capture.output(progress$step(), progress$close(), type = "message")
  }
  expect_match(shown(0), "50%", all = FALSE)
  expect_length(shown(1e6), 0L)
})

test_that("a fold equals a refit for every likelihood, with and without top", {
  folds <- rep_len(1:4, 160L)
  weights <- rep_len(c(1, 2, 0, 3, 1), 160L)
  for (name in all_likelihoods) {
    data <- random_data(name, 160L, columns = 5L)
    for (top in c(2, Inf)) {
      arguments <- list(
        data$x, data$y,
        folds = folds, weights = weights, likelihood = name
      )
      result <- do.call(nb_cv, c(arguments, top = top))
      fit <- fit_top(min(top, 5))
      within <- if (name == "kernel") 0.01 else 1e-10
      expect_near(
        result$prob, do.call(direct_prob, c(arguments, fit = fit)), within
      )
      expect_near(
        probabilities(result, data$x),
        probabilities(do.call(fit, arguments[-3L]), data$x), within
      )
    }
  }
})

test_that("a fold knows only its training rows' words", {
  need_package("Matrix")
  data <- cv_rows(90L)[c("y", "x", "text")]
  withr::local_seed(2)
  data$body <- vapply(as.integer(data$y), function(k) {
    paste0("w", stats::rgeom(6L, 0.02 * k), collapse = " ")
  }, "")
  data$body[c(5L, 6L)] <- NA
  data$note <- c("alone", rep("", 89L))
  folds <- rep_len(1:3, 90L)
  check <- function(formula, fit = naive_bayes, ..., own = list()) {
    refit <- function(x, y, weights) fit(formula, x, ...)
    result <- do.call(nb_cv, c(list(formula, data, folds = folds, ...), own))
    expect_near(result$prob, direct_prob(data, data$y, folds, fit = refit))
  }
  for (name in c("multinomial", "bernoulli", "complement")) {
    check(y ~ nb_words(body), likelihood = name)
    check(y ~ nb_words(body), fit_top(15), likelihood = name, own = c(top = 15))
  }
  mixed <- y ~ x + text + nb_words(body, ngrams = 2) + nb_words(note)
  check(mixed, laplace = 1)
  check(mixed, fit_top(4), own = c(top = 4))
  check(
    y ~ x + nb_words(body), calibrated_naive_bayes,
    own = c(method = "calibrated")
  )
  wordless <- nb_cv(y ~ nb_words(note), data, folds = folds, top = 1)
  expect_equal(wordless$prob[1L, ], c(proportions(table(data$y[folds != 1L]))))
})

test_that("folds are refitted with their weights", {
  data <- cv_rows()
  folds <- rep_len(1:3, 120L)
  weights <- c(1, 6, 0.5)[data$y] * rep_len(1:4, 120L)
  arguments <- list(data[-1L], data$y, folds = folds, weights = weights)
  expect_equal(
    do.call(nb_cv, c(arguments, method = "calibrated"))$prob,
    do.call(direct_prob, c(arguments, fit = calibrated_naive_bayes))
  )
})

# One row of the wrong class in a pure level costs much log loss, and at most 2
# of the Brier score.
test_that("the best setting has the least log loss, whatever its Brier score", {
  data <- data.frame(g = gl(2L, 100L), y = gl(2L, 100L))
  data$y[1L] <- "2"
  result <- nb_cv(y ~ g, data, folds = rep(1:2, 100L), laplace = c(1e-9, 3))
  expect_identical(which.min(result$results$brier), 1L)
  expect_identical(which.min(result$results$log_loss), 2L)
  expect_identical(result$model$settings$laplace, 3)
})

test_that("methods join the grid, and each fold equals a refit", {
  data <- cv_rows()
  folds <- rep_len(1:3, 120L)
  fits <- list(naive_bayes, calibrated_naive_bayes, semi_naive_bayes)
  result <- nb_cv(
    y ~ ., data,
    folds = folds, method = c("plain", "calibrated", "semi")
  )
  results <- result$results
  expect_named(results, c(
    "laplace", "adjust", "accuracy", "log_loss", "brier", "method", "usekernel",
    "top", "auc", "log_loss_se"
  ))
  expect_equal(results$laplace, c(0, 1, 1))
  expect_identical(results$usekernel, c(FALSE, TRUE, TRUE))
  for (i in 1:3) {
    prob <- direct_prob(data[-1L], data$y, folds, fit = fits[[i]])
    expect_equal(results$log_loss[i], mean_log_loss(prob, data$y))
    by_fold <- vapply(split(1:120, folds), function(rows) {
      mean_log_loss(prob[rows, ], data$y[rows])
    }, 0)
    expect_equal(results$log_loss_se[i], stats::sd(by_fold) / sqrt(3))
  }
  best <- fits[[which.min(results$log_loss)]](y ~ ., data)
  expect_equal(probabilities(result), probabilities(best))
  forced <- nb_cv(y ~ x * f, data, folds = folds, method = "semi", pairs = 0)
  direct <- semi_naive_bayes(y ~ x * f, data, pairs = 0)
  expect_equal(probabilities(update(forced$model)), probabilities(direct))
  expect_nb_error(
    nb_cv(y ~ x * f, data, method = c("calibrated", "semi")), "interaction"
  )
  expect_nb_error(nb_cv(y ~ x, data, method = "semi", pairs = -1), "`pairs`")
})

test_that("numbers of pairs are compared, for the semi-naive model alone", {
  withr::local_seed(1)
  data <- data.frame(a = rnorm(300L), b = rnorm(300L))
  data$y <- factor(data$a * data$b > 0)
  folds <- rep_len(1:2, 300L)
  result <- nb_cv(
    y ~ ., data,
    folds = folds, method = c("semi", "plain"), pairs = c(0, 5)
  )
  results <- result$results
  expect_identical(results$method, c("semi", "plain", "semi"))
  expect_equal(results$pairs, c(0, 0, 5))
  for (i in c(1L, 3L)) {
    prob <- direct_prob(
      data[1:2], data$y, folds,
      pairs = results$pairs[i], fit = semi_naive_bayes
    )
    expect_equal(results$log_loss[i], mean_log_loss(prob, data$y))
  }
  expect_output(print(result), "semi, pairs = 5")
  expect_equal(probabilities(update(result$model)), probabilities(result))
})

test_that("plain models count the rows once", {
  passes <- 0L
  count <- function() passes <<- passes + 1L
  package <- asNamespace("nbayes")
  suppressMessages(
    trace("core_moments", bquote(.(count)()), print = FALSE, where = package)
  )
  withr::defer(suppressMessages(untrace("core_moments", where = package)))
  nb_cv(Species ~ ., iris, laplace = 0:1)
  expect_identical(passes, 1L)
})

test_that("usekernel joins the grid", {
  data <- cv_rows()
  folds <- rep_len(1:3, 120L)
  result <- nb_cv(y ~ x + f, data, folds = folds, usekernel = c(TRUE, FALSE))
  expected <- vapply(c(TRUE, FALSE), function(usekernel) {
    prob <- direct_prob(data[c("x", "f")], data$y, folds, usekernel = usekernel)
    mean_log_loss(prob, data$y)
  }, 0)
  expect_near(result$results$log_loss, expected, 1e-3)
  expect_equal(probabilities(update(result$model)), probabilities(result))
})

test_that("a fold selects as nb_select() does", {
  data <- random_data("gaussian", 90L, columns = 6L)
  folds <- rep_len(c(1, 1, 2, 2), 90L)
  for (method in c("calibrated", "semi")) {
    fit <- function(x, y, weights) {
      nb_select(do.call(paste0(method, "_naive_bayes"), list(x, y)), top = 2)
    }
    result <- nb_cv(data$x, data$y, folds = folds, method = method, top = 2)
    expected <- probabilities(fit(data$x, data$y))
    expect_near(probabilities(result$model), expected, 1e-8)
    expect_near(probabilities(update(result$model)), expected, 1e-8)
    direct <- direct_prob(data$x, data$y, folds, fit = fit)
    expect_near(result$prob, direct, 1e-8)
  }
})

test_that("selection on pure noise reports chance", {
  withr::local_seed(1)
  x <- matrix(rnorm(60L * 2000L), 60L, dimnames = list(NULL, 1:2000))
  y <- gl(2L, 30L)
  honest <- nb_cv(x, y, top = c(10, 50), folds = 5)
  # Three standard errors of a share of 60 rows.
  expect_lt(max(honest$results$accuracy), 0.5 + 3 * 0.5 / sqrt(60))
  picked <- nb_importance(naive_bayes(x, y))$feature[1:50]
  expect_gt(nb_cv(x[, picked], y, folds = 5)$results$accuracy, 0.95)
})

test_that("rsample's folds by group, in time order and repeated equal refits", {
  need_package("rsample")
  data <- cv_rows()
  data$shop <- rep_len(1:8, 120L)
  withr::local_seed(1)
  for (folds in list(
    rsample::group_vfold_cv(data, shop, 4L),
    rsample::rolling_origin(data, 50L, 20L, skip = 14L),
    rsample::sliding_window(data, lookback = 59, assess_stop = 30, step = 30),
    rsample::vfold_cv(data, 2L, repeats = 2L), rsample::bootstraps(data, 2L)
  )) {
    result <- nb_cv(y ~ . - shop, data, folds = folds, laplace = 1)
    prob <- do.call(rbind, split_prob(folds, y ~ . - shop, laplace = 1))
    held <- unlist(lapply(folds$splits, rsample::complement))
    expect_equal(result$prob, prob[match(1:120, held), ])
    expect_equal(result$results$log_loss, mean_log_loss(prob, data$y[held]))
    expect_equal(sum(nb_evaluate(result)$confusion), length(held))
    expect_equal(nobs(result$model), 120L)
  }
  folds <- rsample::rolling_origin(data, 80L, 20L, skip = 19L)
  expect_equal(
    nb_cv(y ~ x + n, data, folds = folds, method = "calibrated")$prob[81:120, ],
    do.call(rbind, split_prob(folds, y ~ x + n, calibrated_naive_bayes))
  )
})

test_that("folds made for other rows are refused", {
  need_package("rsample")
  data <- cv_rows()
  folds <- rsample::vfold_cv(data, 3L)
  expect_nb_error(nb_cv(y ~ ., data[-1L, ], folds = folds), "`folds`.*120 rows")
  expect_nb_error(nb_cv(y ~ ., data[120:1, ], folds = folds), "other rows")
  expect_silent(nb_cv(y ~ x, transform(data, x = 2 * x), folds = folds))
  apparent <- rsample::bootstraps(data, 2L, apparent = TRUE)
  expect_nb_error(nb_cv(y ~ ., data, folds = apparent), "Split 3")
})

test_that("nb_evaluate() judges the out-of-fold predictions", {
  need_package("yardstick")
  data <- cv_rows()
  result <- nb_cv(y ~ ., data, folds = rep_len(1:3, 120L), laplace = 1)
  judged <- nb_evaluate(result)
  measures <- c("accuracy", "log_loss", "brier", "auc")
  expect_equal(judged[measures], as.list(result$results[measures]))
  expect_equal(judged$auc, yardstick::roc_auc_vec(data$y, result$prob))
  expect_equal(
    sum(nb_evaluate(result, cutoff = c(b = 0.2))$confusion[, "b"]),
    sum(result$prob[, "b"] >= 0.2)
  )
  expect_equal(nb_evaluate(result, data), nb_evaluate(result$model, data))
  expect_nb_error(nb_evaluate(result, prior = c(1, 1, 1)), "`prior`")
})

test_that("a grid warns once, names bad settings, and shows in one screen", {
  data <- cv_rows()
  data$y[1L] <- NA
  result <- with_one_warning(nb_cv(
    y ~ ., data,
    folds = 2, usekernel = c(FALSE, TRUE), laplace = 0:5, top = c(1, 2, Inf)
  ), "Dropped 1 row")
  expect_one_screen(result)
  expect_keeps_par(plot(result, "auc"))
  text <- drawn_text(drawing(plot(result)))
  expect_length(grep("^usekernel = .*, laplace = .*, top = ", text), 30L)
  with_one_warning(
    nb_cv(Species ~ ., iris, folds = 2, laplace = 0:1, lapalce = 1), "lapalce"
  )
  for (bad in list(
    list(method = "forest"), list(method = character()), list(top = c(1, 0)),
    list(top = "a"), list(usekernel = c(TRUE, NA)), list(laplace = c(1, -1))
  )) {
    expect_nb_error(do.call(nb_cv, c(list(Species ~ ., iris), bad)), names(bad))
  }
})

test_that("monotone and special reach the fitted methods, also with top", {
  withr::local_seed(1)
  data <- data.frame(y = gl(2L, 1L, 300L), noise = rnorm(300L))
  data$x <- replace(rnorm(300L, c(0, 1.5)[data$y]), 1:30, -9)
  folds <- rep_len(1:3, 300L)
  rules <- list(monotone = c(x = 1, noise = -1), special = list(x = -9))
  run <- function(...) do.call("nb_cv", c(list(y ~ ., data, ...), rules))
  result <- expect_silent(run(folds = folds, method = c("plain", "semi")))
  direct <- c(list(data[-1L], data$y, folds, fit = semi_naive_bayes), rules)
  expect_equal(result$prob, do.call(direct_prob, direct))
  expect_identical(result$model$settings$special, rules$special)
  selected <- run(folds = folds, method = "calibrated", top = 1)$model
  expect_identical(selected$settings$monotone, c(x = 1))
  rules$monotone <- c(z = 1)
  expect_nb_error(run(method = "calibrated", top = 1), "`z`")
})
