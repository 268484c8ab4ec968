# Trends, steps and many correlated numbers. Each expected value is the rate
# from which the rows were drawn, or that of the true logistic regression.

as_date <- function(day) .Date(19000 + day)

test_both("a date's trend is carried on, as a number's is", {
  day <- sample(1000L, 30000L, TRUE)
  trend <- function(day) (day - 600) / 450
  bump <- 0.8 * exp(-((day - 400) / 40)^2)
  for (daily in list(numeric(1000L), rnorm(1000L, sd = 0.8))) {
    y <- draw_outcome(plogis(trend(day) + bump + daily[day]))
    later <- lapply(c(identity, as_date), function(as_day) {
      risk(fit(data.frame(day = as_day(day)), y), day = as_day(1005:1030))
    })
    expect_equal(later[[1L]], later[[2L]], tolerance = 1e-4)
    expect_near(mean(later[[2L]]), mean(plogis(trend(1015) + daily)), 0.05)
  }
})

test_both("a smooth curve keeps its ends, wherever its trend would go", {
  x <- runif(20000L, -1, 1)
  model <- fit(data.frame(x), draw_outcome(plogis(3 * x^2 - 2)))
  expect_near(risk(model, x = c(-5, 5)), plogis(c(1, 1)), 0.07)
})

test_both("a step stays sharp", {
  for (x in list(sample(18:80, 4000L, TRUE), rnorm(4000L, 40, 12))) {
    y <- draw_outcome(ifelse(x > 37.5, 0.6, 0.1))
    model <- fit(data.frame(x, z = rnorm(4000L)), y)
    expect_gt(diff(risk(model, x = c(36, 39), z = 0)), 0.33)
    expect_near(risk(model, x = c(28, 50), z = 0), c(0.1, 0.6), 0.06)
  }
})

test_both("a steep slope or a wave is not taken for a step", {
  at <- seq(-1.5, 1.5, 0.05)
  for (odds in c(function(x) 3 * x, function(x) 1.5 * sin(3 * x))) {
    x <- rnorm(4000L)
    model <- fit(data.frame(x), draw_outcome(plogis(odds(x))))
    # The true curves move by at most 0.056 in a step of `at`.
    expect_lt(max(abs(diff(risk(model, x = at)))), 0.1)
  }
})

test_that("hundreds of correlated numbers are no cliff", {
  withr::local_seed(1)
  x <- matrix(rnorm(16000L * 400L), 16000L) + rnorm(16000L)
  slopes <- rnorm(400L, sd = 0.08)
  y <- draw_outcome(plogis(x %*% (slopes - mean(slopes))))
  train <- 1:8000
  logistic <- glm.fit(cbind(1, x[train, ]), y[train], family = binomial())
  prob <- c(plogis(cbind(1, x[-train, ]) %*% coef(logistic)))
  best <- -mean(log(ifelse(y[-train] == "TRUE", prob, 1 - prob)))
  model <- calibrated_naive_bayes(x[train, ], y[train])
  expect_lt(nb_evaluate(model, x[-train, ], y[-train])$log_loss, best + 0.01)
})

test_that("the errors of a straight line fall as its true errors do", {
  withr::local_seed(1)
  typical <- function(rows) {
    rowMeans(replicate(4L, {
      x <- rnorm(rows)
      y <- draw_outcome(plogis(x))
      effects <- nb_effects(calibrated_naive_bayes(data.frame(x), y))
      line <- effects[effects$class == "TRUE", ]
      error <- line$log_odds - (line$number - mean(x))
      c(se = median(line$se), error = sqrt(mean(error^2)))
    }))
  }
  few <- typical(3000L)
  many <- typical(200000L)
  expect_lt(many[["se"]], few[["se"]] / 3)
  expect_near(log(c(few[1L] / few[2L], many[1L] / many[2L])), c(0, 0), log(2.5))
})
