# What must hold for both models with fitted weights, on awkward data.

test_both("weights and copies of rows make it no surer", {
  train <- shifted_data(200L, 20L, 2L, 0.7)
  new <- shifted_data(4000L, 20L, 2L, 0.7)
  loss <- function(rows, ...) {
    model <- fit(train$x[rows, ], train$y[rows], ...)
    nb_evaluate(model, new$x, new$y, prior = c(1, 1))$log_loss
  }
  upsampled <- c(1:200, sample(which(train$y == 2L), 900L, replace = TRUE))
  losses <- c(
    loss(TRUE, weights = rep(19, 200L)), loss(rep(1:200, 19L)),
    loss(TRUE, weights = rep(0.1, 200L)), loss(upsampled)
  )
  expect_lt(max(losses) - loss(TRUE), 0.03)
})

test_both("whole weights equal repeated rows", {
  counts <- rep_len(0:3, 150L)
  rows <- rep(1:150, counts)
  weighted <- fit(iris[1:4], iris$Species, weights = counts)
  repeated <- fit(iris[rows, 1:4], iris$Species[rows])
  expect_near(
    probabilities(weighted, iris), probabilities(repeated, iris), 1e-3
  )
})

test_both("the repeats of a contingency table are real cases", {
  cells <- as.data.frame(Titanic)
  people <- cells[rep(seq_len(nrow(cells)), cells$Freq), 1:4]
  model <- fit(Survived ~ ., Titanic)
  by_person <- fit(Survived ~ ., people)
  expect_near(
    probabilities(model, cells), probabilities(by_person, cells), 0.02
  )
  logistic <- stats::glm(Survived ~ ., stats::binomial(), people)
  expect_lt(
    nb_evaluate(model, people)$log_loss,
    logistic$deviance / 2 / nrow(people) + 0.005
  )
})

test_both("it depends on no seed, thread or order of rows", {
  state <- .Random.seed
  model <- fit(prog ~ ., students[-1L])
  expect_identical(.Random.seed, state)
  shuffled <- fit(prog ~ ., students[sample(nrow(students)), -1L])
  expect_near(probabilities(shuffled, students), probabilities(model), 1e-4)
  data <- shifted_data(6000L, 30L, 5L, 0.3)
  on_threads <- function(threads) {
    withr::local_options(nbayes.threads = threads)
    fit(data$x, data$y)[c("calibration", "groups")]
  }
  expect_identical(on_threads(1L), on_threads(2L))
})

test_both("noise gives little more than the prior", {
  train <- shifted_data(100L, 200L, 0L, 0)
  new <- shifted_data(1000L, 200L, 0L, 0)
  expect_lt(nb_evaluate(fit(train$x, train$y), new$x, new$y)$log_loss, 0.73)
})

test_both("20 columns are found among 20,000", {
  train <- shifted_data(100L, 20000L, 20L, 1)
  new <- shifted_data(300L, 20000L, 20L, 1)
  expect_gt(nb_evaluate(fit(train$x, train$y), new$x, new$y)$accuracy, 0.9)
})

test_both("a class of 10 is found among 200,000", {
  y <- factor(rep(c("common", "rare"), c(200000L, 10L)))
  x <- data.frame(x = rnorm(length(y), c(0, 5)[y]))
  new <- data.frame(x = rnorm(2000L, 5))
  recall <- function(model) mean(predict(model, new) == "rare")
  expect_gt(recall(fit(x, y)), recall(naive_bayes(x, y)) - 0.15)
})

test_both("a tail has no spike at single rows", {
  credit <- package_data("credit_data", "modeldata")
  model <- fit(Status ~ ., credit)
  for (name in c("Income", "Assets", "Price")) {
    new <- credit[rep(1L, 200L), ]
    ends <- quantile(credit[[name]], c(0.98, 1), na.rm = TRUE)
    new[[name]] <- seq(ends[1L], ends[2L], length.out = 200L)
    expect_lt(sum(abs(diff(probabilities(model, new)[, "bad"]))), 0.2)
  }
})

# So a value that 99% of the rows have can say a hundredth of what the rest do.
test_both("each feature's log odds average 0 over the training rows", {
  y <- gl(2L, 1L, 4000L)
  rare <- function() rbinom(4000L, 1L, c(0.002, 0.02)[y])
  data <-
    data.frame(y, x = rnorm(4000L, c(0, 1)[y]), n = rare(), g = rare() > 0)
  evidence <- nb_explain(fit(y ~ ., data), data)
  evidence <- evidence[evidence$feature != "(baseline)", ]
  means <- tapply(evidence$evidence, evidence[c("feature", "class")], mean)
  expect_near(means[, 1L], means[, 2L], 1e-6)
  expect_gt(min(tapply(evidence$evidence, evidence$feature, max)), 0.3)
})

test_both("tiny and empty classes and idle columns are handled", {
  data <- cbind(iris[1:101, ], constant = 1, blank = NA, gone = NA_real_)
  levels(data$Species)[4L] <- "none"
  model <- suppressWarnings(fit(Species ~ ., data))
  prob <- predict(model, data, "prob")
  expect_equal(rowSums(prob), rep(1, 101L))
  expect_true(all(prob[, "none"] == 0))
  expect_equal(predict(model, data)[1:100], data$Species[1:100])
  far <- data[c(1L, 1L), ]
  far$Petal.Length <- c(100, 1e300)
  prob <- predict(model, far, "prob")
  expect_identical(prob[1L, ], prob[2L, ])
})

test_both("a label that only a dropped row holds is no level", {
  data <- transform(students[c("prog", "math")], g = as.character(students$ses))
  data$g[1L] <- "gone"
  dropped <- fit(prog ~ ., data, weights = rep(0:1, c(1L, 199L)))
  direct <- fit(prog ~ ., data[-1L, ])
  expect_near(probabilities(dropped, data[-1L, ]), probabilities(direct), 1e-6)
})

test_both("it prints what it learnt, and says what it cannot do", {
  model <- fit(Species ~ ., iris)
  expect_output(print(model), "count most.*Petal")
  # The weights are fitted to the held-out scores, so those would flatter.
  expect_false(any(grepl("accuracy", utils::capture.output(print(model)))))
  with_one_warning(predict(model, threshold = 0.1), "`threshold`")
  smaller <- update(model, . ~ Petal.Width)
  expect_identical(unique(smaller$calibration$feature), "Petal.Width")
  expect_nb_error(nb_update(model, iris), "do not add up")
  expect_nb_error(nb_merge(model, model), "do not add up")
})
