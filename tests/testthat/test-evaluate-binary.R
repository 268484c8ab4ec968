test_that("ks is the statistic of ks.test(), with ties and with weights", {
  withr::local_seed(1)
  data <- data.frame(y = factor(sample(c("a", "b"), 400L, TRUE, c(1, 3))))
  data$x <- stats::rnorm(400L, data$y == "a")
  data$g <- cut(data$x + stats::rnorm(400L), 4L)
  data$w <- sample(0:3, 400L, TRUE)
  statistic <- function(model, rows) {
    prob <- split(predict(model, rows, type = "prob")[, 1L], rows$y)
    unname(suppressWarnings(stats::ks.test(prob$a, prob$b))$statistic)
  }
  for (formula in c(y ~ x + g, y ~ g)) {
    model <- naive_bayes(formula, data)
    expect_equal(nb_evaluate(model, data)$ks, statistic(model, data))
    expect_equal(
      nb_evaluate(model, data, weights = w)$ks,
      statistic(model, data[rep(1:400, data$w), ])
    )
  }
  expect_output(print(nb_evaluate(model, data)), "AUC +KS")
  stray <- rbind(data, transform(data[1:50, ], y = "c"))
  expect_equal(
    with_one_warning(nb_evaluate(model, stray), "does not know")$ks,
    statistic(model, data)
  )
  expect_identical(nb_evaluate(model, data[data$y == "a", ])$ks, NA_real_)
  expect_null(nb_evaluate(naive_bayes(Species ~ ., iris), iris)$ks)
})

loans <- function(n = 600L) {
  withr::local_seed(2)
  data <- data.frame(x = stats::rnorm(n), g = sample(letters[1:4], n, TRUE))
  data$z <- data$x + stats::rnorm(n, sd = 0.3)
  bad <- stats::runif(n) < stats::plogis(data$x + (data$g == "a") - 1.5)
  transform(data, y = ifelse(bad, "bad", "good"), w = sample(0:3, n, TRUE))
}

logistic_calibration <- function(event, odds, weights = NULL) {
  fit <- function(formula) {
    stats::coef(stats::glm(
      formula, stats::quasibinomial(), list(event = event, odds = odds),
      weights = weights, epsilon = 1e-12
    ))
  }
  c(fit(event ~ odds)[[2L]], fit(event ~ offset(odds))[[1L]])
}

calibration_of <- function(x) c(x$calibration_slope, x$calibration_intercept)

# The columns of `gains` again, from its limits and the rows.
expect_gains <- function(gains, score, event, p) {
  inside <- outer(score, gains$lower, ">=") & outer(score, gains$upper, "<")
  testthat::expect_true(all(rowSums(inside) == 1))
  rows <- colSums(inside)
  events <- colSums(inside & event)
  share <- function(count) cumsum(count) / sum(count)
  testthat::expect_equal(unname(as.list(gains[-(1:2)])), list(
    rows, events / rows, colSums(inside * p) / rows, share(rows), share(events),
    share(rows - events)
  ))
  testthat::expect_false(is.unsorted(rev(gains$predicted)))
}

test_that("the AUC's error and interval are pROC's, with ties and weights", {
  need_package("pROC")
  data <- loans()
  curve <- function(model, rows) {
    p <- probabilities(model, rows)[, "good"]
    pROC::roc(rows$y, p, levels = c("bad", "good"), direction = "<")
  }
  for (formula in c(y ~ x + g, y ~ g)) {
    model <- naive_bayes(formula, data)
    result <- nb_evaluate(model, data)
    expect_equal(result$auc_se^2, pROC::var(curve(model, data)))
    expect_equal(
      nb_evaluate(model, data, weights = w)$auc_se^2,
      pROC::var(curve(model, data[rep(1:600, data$w), ]))
    )
    ends <- pROC::ci.auc(curve(model, data))
    expect_output(print(result), sprintf("%.3f to %.3f", ends[1L], ends[3L]))
  }
})

test_that("the calibration slope and intercept are those of glm()", {
  data <- loans(20000L)
  data$w <- data$w / 7
  for (formula in c(y ~ x + z + g, y ~ g)) {
    model <- naive_bayes(formula, data[1:300, ])
    odds <- stats::qlogis(probabilities(model, data)[, "bad"])
    result <- nb_evaluate(model, data, weights = w)
    expect_identical(result$event, "bad")
    expect_equal(
      calibration_of(result),
      logistic_calibration(data$y == "bad", odds, data$w),
      tolerance = 1e-6
    )
  }
  expect_output(print(result), "Calibration of \"bad\": slope")
})

test_that("log odds of any scale have their slope", {
  data <- loans()
  model <- naive_bayes(c(-1, 1, 0, 2), c("good", "good", "bad", "bad"))
  # The variances are 2, so the log odds of bad are (x - 0.5) / 2.
  expected <- logistic_calibration(data$y == "bad", data$x / 2)[1L]
  for (scale in c(1e-5, 1e4)) {
    result <- nb_evaluate(model, data$x * scale, data$y)
    expect_equal(result$calibration_slope * scale, expected, tolerance = 1e-6)
    odds <- (data$x * scale - 0.5) / 2
    expect_equal(
      sum(stats::plogis(odds + result$calibration_intercept)),
      sum(data$y == "bad")
    )
    p <- probabilities(model, data$x * scale)[, "bad"]
    expect_gains(result$gains, p, data$y == "bad", p)
  }
})

test_that("a measure that the rows cannot give is NA", {
  judge <- function(p, y) nb_evaluate(cbind(a = 1 - p, b = p), y = y)
  parted <- judge(c(0.1, 0.3, 0.7, 0.9), c("a", "a", "b", "b"))
  expect_equal(c(calibration_of(parted), parted$auc_se), c(NA, 0, 0))
  level <- judge(rep(0.5, 4L), c("a", "a", "a", "b"))
  expect_equal(c(calibration_of(level), level$auc_se), c(NA, -log(3), NA))
  expect_identical(level$gains$rows, 4L)
  alone <- judge(c(0.2, 0.4), c("a", "a"))
  expect_identical(c(calibration_of(alone), alone$auc_se), rep(NA_real_, 3L))
  expect_identical(alone$gains$cumulative_b, rep(NA_real_, 2L))
  for (result in list(parted, level, alone)) expect_output(print(result), "AUC")
  several <- nb_evaluate(naive_bayes(Species ~ ., iris), iris)
  expect_false(any(c("auc_se", "gains") %in% names(several)))
})

test_that("gains are tenths of the rows, and ties stay together", {
  data <- loans()
  for (formula in c(y ~ g, y ~ x + g)) {
    model <- naive_bayes(formula, data)
    p <- probabilities(model, data)[, "bad"]
    gains <- nb_evaluate(model, data)$gains
    expect_gains(gains, p, data$y == "bad", p)
    expect_identical(nrow(gains), min(length(unique(p)), 10L))
  }
  expect_identical(gains$rows, rep(60L, 10L))
  expect_named(gains, c(
    "lower", "upper", "rows", "rate", "predicted", "cumulative_rows",
    "cumulative_bad", "cumulative_good"
  ))
})

test_that("a card's gains are in points, of the class that is not good", {
  data <- loans()
  model <- calibrated_naive_bayes(y ~ x + g, data)
  for (good in c("good", "bad")) {
    card <- nb_scorecard(model, good = good)
    points <- predict(card, data, type = "points")
    event <- setdiff(data$y, good)
    for (prior in list(NULL, c(0.5, 0.5))) {
      p <- predict(card, data, type = "prob", prior = prior)[, event]
      result <- nb_evaluate(card, data, prior = prior)
      expect_gains(result$gains, points, data$y == event, p)
      expect_true(all(result$gains$lower[-1L] %in% points))
      expect_equal(
        calibration_of(result),
        logistic_calibration(data$y == event, stats::qlogis(p)),
        tolerance = 1e-6
      )
    }
  }
})
