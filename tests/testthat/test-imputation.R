held_loss <- function(model, rows) {
  log_prob <- suppressWarnings(predict(model, rows, type = "log_prob"))
  -mean(log_prob[cbind(seq_len(nrow(rows)), as.integer(rows$y))])
}

blank <- function(rows, columns) replace(rows, columns, NA_real_)

without_imputation <- function(model) `[[<-`(model, "imputation", NULL)

expect_as_refit <- function(fit, train, test, gone) {
  refit <- fit(y ~ ., train[setdiff(names(train), gone)])
  loss <- held_loss(fit(y ~ ., train), blank(test, gone))
  expect_lt(loss, held_loss(refit, test) + 0.3)
}

test_that("crabs that lack a length are told apart as by a refit without it", {
  need_package("MASS")
  crabs <- data.frame(MASS::crabs[4:8], y = MASS::crabs$sp)
  held <- seq(3L, 200L, by = 3L)
  for (fit in c(calibrated_naive_bayes, semi_naive_bayes)) {
    for (gone in list("FL", "CW", c("FL", "RW"), c("FL", "CW"))) {
      expect_as_refit(fit, crabs[-held, ], crabs[held, ], gone)
    }
  }
})

test_that("imputation holds for skewed columns, three classes and a few gaps", {
  withr::local_seed(1)
  for (classes in 2:3) {
    train <- body_lengths(900L, classes)
    test <- body_lengths(600L, classes)
    for (gone in list("X1", c("X1", "X2"), c("X2", "X3", "X4"))) {
      expect_as_refit(calibrated_naive_bayes, train, test, gone)
    }
    train$X1[1:6] <- train$X4[5:12] <- NA
    expect_as_refit(calibrated_naive_bayes, train, test, "X1")
  }
})

test_that("a missing value and an unseen level are imputed", {
  withr::local_seed(2)
  rows <- body_lengths(2400L)
  rows$X1 <- as.character(cut(log(rows$X1), c(-Inf, -8:8 / 4, Inf)))
  model <- calibrated_naive_bayes(y ~ ., rows[1:1800, ])
  refit <- calibrated_naive_bayes(y ~ . - X1, rows[1:1800, ])
  test <- rows[-(1:1800), ]
  loss <- held_loss(model, blank(test, "X1"))
  expect_lt(loss, held_loss(refit, test) + 0.1)
  expect_equal(held_loss(model, replace(test, "X1", "new")), loss)
})

test_that("unseen levels of a strong, skewed factor leave the base rate", {
  withr::local_seed(3)
  shop <- sample(100L, 5000L, TRUE)
  y <- runif(5000L) < plogis(rnorm(100L, -3, 3))[shop]
  train <- data.frame(shop = paste("shop", shop), y)
  model <- calibrated_naive_bayes(y ~ shop, train)
  prob <- suppressWarnings(predict(model, list(shop = "new"), type = "prob"))
  expect_near(unname(prob[, "TRUE"]), mean(y), 0.01)
})

test_that("imputation does not move unseen IDs away from the base rate", {
  need_package("modeldata")
  utils::data("small_fine_foods", package = "modeldata", envir = environment())
  train <- get("training_data")
  model <- suppressWarnings(semi_naive_bayes(score ~ product + review, train))
  new <- list(product = "new", review = "new")
  off <- function(model) {
    prob <- suppressWarnings(predict(model, new, type = "prob"))
    abs(prob[, "great"] - mean(train$score == "great"))
  }
  expect_lt(off(model), off(without_imputation(model)) + 0.01)
})

test_that("imputation follows its formula, and explanations include it", {
  withr::local_seed(4)
  rows <- body_lengths(1500L, 3L)
  rows$X5 <- as.character(cut(log(rows$X5), c(-Inf, -4:4 / 2, Inf)))
  model <- semi_naive_bayes(y ~ ., rows[1:800, ])
  rows <- rows[-(1:800), ]
  scores <- function(model) {
    unname(suppressWarnings(predict(model, rows, type = "log_joint")))
  }
  expect_identical(scores(model), scores(without_imputation(model)))
  rows[1:5][matrix(runif(3500L) < 0.3, 700L)] <- NA
  rows$X1[1:20] <- Inf
  rows$X5[11:40] <- "new"
  added <- reference_imputation(model, rows)
  expect_gt(sd(added), 1)
  expect_near(scores(model) - scores(without_imputation(model)), added, 1e-10)
  for (top in list(NULL, 2L)) {
    why <- suppressWarnings(nb_explain(model, rows, top = top))
    sums <- tapply(why$evidence, why[c("row", "class")], sum)
    expect_near(unname(softmax_rows(sums)), softmax_rows(scores(model)), 1e-10)
  }
  baseline <- why$evidence[why$feature == "(baseline)" & why$class == "1"]
  expect_equal(var(baseline), 0)
})

test_that("features that are independent within the classes predict nothing", {
  withr::local_seed(5)
  y <- gl(2L, 1000L)
  x <- matrix(rnorm(12000L, as.integer(y)), 2000L)
  imputation <- calibrated_naive_bayes(x, y)$imputation
  expect_length(joined(imputation$targets, "from"), 0L)
})

test_that("imputation never predicts from a monotone feature", {
  withr::local_seed(6)
  train <- body_lengths(600L)
  predictors <- function(model) {
    from <- joined(model$imputation$targets, "from")
    names(model_terms(model))[model$imputation$term[from]]
  }
  expect_true("X2" %in% predictors(calibrated_naive_bayes(y ~ ., train)))
  model <- unclass(calibrated_naive_bayes(y ~ ., train))
  model$settings$monotone <- c(X2 = -1)
  training <- list(
    table = as_feature_table(train), labels = new_labels(train$y, 2L)
  )
  sample <- list(row = 1:600, weights = rep(1, 600L), scale = c(1, 1))
  used <- predictors(add_imputation(model, training, sample))
  expect_true("X1" %in% used && !"X2" %in% used)
})

test_that("imputation does not harm values that training often lacked", {
  need_package("mlbench")
  utils::data("Soybean", package = "mlbench", envir = environment())
  beans <- get("Soybean")
  names(beans)[1L] <- "y"
  model <-
    suppressWarnings(calibrated_naive_bayes(y ~ ., beans[c(TRUE, FALSE), ]))
  test <- beans[c(FALSE, TRUE), ]
  test <- test[!complete.cases(test), ]
  bare <- without_imputation(model)
  expect_lt(held_loss(model, test), held_loss(bare, test) + 0.01)
})

test_that("each pattern of known predictors has its least-squares slopes", {
  z <- as.matrix(iris[1:4])
  within <- within_classes(z, as.integer(iris$Species), rep(1, 150L), 1:3 / 6)
  slopes <- pattern_slopes(within$covariance, c(4L, 1L, 2L), 3L)
  patterns <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), 3L)))
  for (p in 1:8) {
    known <- patterns[p, ]
    x <- cbind(diag(3L)[iris$Species, ], z[, c(4L, 1L, 2L)[known]])
    wanted <- lm.fit(x, z[, 3L])$coefficients[-1:-3]
    expect_near(slopes[, p], replace(numeric(3L), known, wanted), 1e-4)
  }
})

test_that("rows that lacked a value keep their rate, be they few or many", {
  withr::local_seed(8)
  shop <- sample(100L, 20000L, TRUE)
  y <- runif(20000L) < plogis(rnorm(100L, -3, 3))[shop]
  for (lacking in c(800L, 1200L)) {
    gone <- seq_len(lacking)
    train <- data.frame(shop = replace(paste("shop", shop), gone, NA), y)
    model <- calibrated_naive_bayes(y ~ shop, train)
    expect_identical(model$imputation$targets[[1L]]$missing, lacking < 1000L)
    new <- data.frame(shop = c(NA, "new"))
    prob <- suppressWarnings(predict(model, new, type = "prob"))
    expect_near(unname(prob[, "TRUE"]), c(mean(y[gone]), mean(y[-gone])), 0.02)
  }
})

test_that("a damaged imputation is refused", {
  withr::local_seed(7)
  rows <- body_lengths(200L)
  model <- calibrated_naive_bayes(y ~ ., rows)
  for (field in c("term", "high", "low")) {
    for (value in list(0L, 99L, NA_integer_, 1.5)) {
      damaged <- model
      damaged$imputation[[field]][1L] <- value
      expect_nb_error(predict(damaged, rows), "damaged")
    }
  }
  for (field in c("input", "from", "slope", "weights", "constant")) {
    damaged <- model
    damaged$imputation$targets[[1L]][[field]] <-
      if (field == "input") 99L else 1
    expect_nb_error(predict(damaged, rows), "damaged")
  }
})
