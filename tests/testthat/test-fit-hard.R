# Inputs on which smoothing, a sample or a linear term can go wrong. Each
# expected value is the rate from which the rows were drawn.

test_both("rare levels shrink toward the base rate, not toward even odds", {
  g <- c(rep(c("a", "b", "c"), 5000L), sample(paste0("r", 1:300), 5000L, TRUE))
  rate <- unname(c(a = 0.06, b = 0.02, c = 0.005)[g])
  y <- draw_outcome(replace(rate, is.na(rate), 0.005))
  model <- fit(data.frame(g), y)
  expect_lt(mean(risk(model, g = paste0("r", 1:300))), mean(y == "TRUE"))
  expect_near(risk(model, g = c("a", "b", "c")), c(0.06, 0.02, 0.005), 0.01)
})

test_both("a common value has a cell of its own", {
  rows <- 20000L
  for (others in list(sample(200L, rows, TRUE), runif(rows, 1, 200))) {
    x <- ifelse(runif(rows) < 0.7, 0, others)
    model <- fit(data.frame(x), draw_outcome(ifelse(x == 0, 0.03, 0.4)))
    expect_near(risk(model, x = 0), 0.03, 0.01)
    expect_near(risk(model, x = c(1, 2, 100)), rep(0.4, 3L), 0.07)
  }
})

test_both("a missing value tells when training shows that it does", {
  y <- draw_outcome(rep(0.2, 5000L))
  blank <- runif(5000L) < c(0.15, 0.85)[y]
  for (x in list(rnorm(5000L), gl(3L, 1L, 5000L))) {
    model <- fit(data.frame(x = replace(x, blank, NA), z = rnorm(5000L)), y)
    wanted <- c(0.03 / (0.03 + 0.68), 0.17 / (0.17 + 0.12))
    expect_near(risk(model, x = x[c(1L, NA)], z = 0), wanted, 0.04)
  }
})

test_both("one row's missing values teach nothing", {
  data <- iris
  data[1L, 1:3] <- NA
  new <- iris[101:150, ]
  new[1:3] <- NA_real_
  expect_gt(mean(predict(fit(Species ~ ., data), new) == "virginica"), 0.85)
})

test_both("a code such as -999 has its own effect", {
  x <- rnorm(20000L)
  y <- draw_outcome(plogis(1.5 * x))
  x[1:200] <- -999
  model <- fit(data.frame(x), y)
  expect_near(risk(model, x = -999), mean(y[1:200] == "TRUE"), 0.05)
  at <- c(-3, -2, 0, 2)
  expect_near(risk(model, x = at), plogis(1.5 * at), 0.025)
})

test_both("a fine pattern is learnt from enough rows", {
  effect <- rnorm(365L, -1, 0.7)
  day <- sample(365L, 300000L, TRUE)
  data <- data.frame(day, z = rnorm(300000L))
  model <- fit(data, draw_outcome(plogis(effect[day])))
  expect_gt(cor(qlogis(risk(model, day = 1:365, z = 0)), effect), 0.98)
})

test_both("a rare level that decides is found among all the rows", {
  rows <- 300000L
  g <- factor(c(rep("rare", 60L), sample(letters, rows - 60L, TRUE)))
  y <- draw_outcome(ifelse(g == "rare", 1, 0.15))
  model <- fit(data.frame(g, z = rnorm(rows)), y)
  expect_gt(risk(model, g = "rare", z = 0), 0.7)
})

test_both("one wrong value decides few rows", {
  beans <- stats::na.omit(package_data("Soybean", "mlbench"))
  model <- fit(Class ~ ., beans)
  right <- unlist(lapply(names(beans)[-1L], function(name) {
    lapply(levels(droplevels(beans[[name]])), function(level) {
      beans[[name]][] <- level
      mean(predict(model, beans) == beans$Class)
    })
  }))
  expect_gt(min(right), 0.7)
})

test_both("one more column than rows is no cliff", {
  spread <- function(rows, columns) {
    data <- shifted_data(rows, columns, 0L, 0)
    data$x[data$y == 2L, 1:10] <- 3 * data$x[data$y == 2L, 1:10]
    data
  }
  for (columns in c(100L, 101L, 300L)) {
    train <- spread(100L, columns)
    new <- spread(500L, columns)
    expect_gt(nb_evaluate(fit(train$x, train$y), new$x, new$y)$accuracy, 0.9)
  }
})

test_both("what is particular to the last days is not carried forward", {
  effect <- c(rnorm(240L, 0, 0.6), rep(-2, 10L))
  day <- sample(250L, 60000L, TRUE)
  x <- rnorm(60000L)
  y <- draw_outcome(plogis(effect[day] + x * (1 + (day > 240L))))
  for (as_day in list(identity, function(x) .Date(19000 + x))) {
    model <- fit(data.frame(day = as_day(day), x), y)
    later <- risk(model, day = as_day(270), x = c(-1, 0, 1))
    expect_near(later, plogis(mean(effect) + c(-1, 0, 1)), 0.04)
  }
  # A trend is, since the end of the curve is its best guess.
  model <- fit(data.frame(day), draw_outcome(plogis(day / 60 - 2)))
  expect_near(risk(model, day = 270), plogis(250 / 60 - 2), 0.03)
})

test_both("no order or name of rows, columns or levels counts", {
  credit <- package_data("credit_data", "modeldata")
  rows <- 30000L
  large <- data.frame(
    a = factor(sample(letters, rows, TRUE)), b = rnorm(rows), c = rpois(rows, 3)
  )
  large$Status <- draw_outcome(plogis(large$b * (large$a %in% letters[1:9])))
  for (data in list(credit, large)) {
    other <- rev(data[rev(seq_len(nrow(data))), ])
    features <- names(other) != "Status"
    names(other)[features] <- paste0("v", sample(sum(features)))
    other[features] <- lapply(other[features], function(x) {
      if (!is.factor(x)) {
        return(x)
      }
      factor(sample(1000L, nlevels(x))[x])
    })
    expect_near(
      rev(probabilities(fit(Status ~ ., other))[, 2L]),
      probabilities(fit(Status ~ ., data))[, 2L], 0.005
    )
  }
})

test_that("every pair that is kept adds something, and none is huge", {
  withr::local_seed(1)
  churn <- package_data("mlc_churn", "modeldata")
  expect_gt(min(semi_naive_bayes(churn ~ ., churn)$pairs$importance), 0)
  level <- function() factor(sample(3000L, 30000L, TRUE))
  data <- data.frame(y = gl(2L, 1L, 30000L), a = level(), b = level())
  model <- semi_naive_bayes(y ~ a * b, data)
  expect_lte(ncol(model_terms(model)[["a:b"]]$table), 130^2)
})

# On the logs the classes are normal with one covariance, so LDA is the truth.
test_both("terms that are huge and cancel are corrected as their sum", {
  need_package("MASS")
  train <- body_lengths(900L, 3L)
  new <- body_lengths(2000L, 3L)
  truth <- predict(MASS::lda(log(train[2:5]), train$y), log(new[2:5]))$posterior
  best <- -mean(log(truth[cbind(1:2000, new$y)]))
  expect_lt(nb_evaluate(fit(y ~ . - X1, train), new)$log_loss, best + 0.1)
})

test_that("one class has probability 1, in a fit and in a fold", {
  setosa <- cbind(iris[1:50, ], f = gl(2L, 25L))
  for (fit in c(calibrated_naive_bayes, semi_naive_bayes)) {
    for (data in list(setosa, droplevels(setosa))) {
      prob <- probabilities(fit(Species ~ ., data), setosa)
      expect_identical(unname(prob[, "setosa"]), rep(1, 50L))
    }
  }
  result <- suppressWarnings(
    nb_cv(Species ~ ., iris[1:51, ], method = "calibrated", folds = 3),
    classes = "nbayes_warning"
  )
  expect_identical(unname(result$prob[51L, "setosa"]), 1)
})
