train_once <- function(x, y, ..., method = nb_caret(), laplace = 1) {
  caret::train(
    x, y, ...,
    method = method,
    tuneGrid = data.frame(laplace, usekernel = FALSE, adjust = 1),
    trControl = caret::trainControl("none", classProbs = TRUE, seeds = list(1))
  )
}

train_halves <- function(data, ...) {
  grid <- expand.grid(
    laplace = c(0, 50), usekernel = c(FALSE, TRUE), adjust = c(0.3, 4)
  )
  caret::train(
    data[-1L], data$y, ...,
    method = nb_caret(), tuneGrid = grid,
    trControl = caret::trainControl(
      "cv",
      index = list(first = 76:150, second = 1:75), classProbs = TRUE
    )
  )
}

test_that("caret tunes laplace, usekernel and adjust", {
  need_package("caret")
  data <- host_rows()
  tuned <- train_halves(data)
  accuracy <- function(...) {
    held_out_accuracy(data, 1:75, ...) / 2 +
      held_out_accuracy(data, 76:150, ...) / 2
  }
  settings <- tuned$results[c("laplace", "usekernel", "adjust")]
  expected <- unlist(do.call(Map, c(accuracy, settings)))
  expect_gt(length(unique(expected)), 3L)
  expect_equal(tuned$results$Accuracy, expected)

  best <- do.call(naive_bayes, c(list(y ~ ., data), tuned$bestTune))
  expect_identical(predict(tuned, data), predict(best, data))
  prob <- predict(tuned, data, type = "prob")
  expect_named(prob, levels(data$y))
  expect_same_probabilities(prob, best, data)
  expect_null(tuned$finalModel[["data"]])
  expect_identical(caret::predictors(tuned), names(data)[-1L])
})

test_that("caret's own naive Bayes agrees, also through a formula", {
  need_package("caret", "naivebayes")
  train <- function(method) {
    caret::train(
      Species ~ ., iris,
      method = method,
      tuneGrid = data.frame(laplace = 0, usekernel = FALSE, adjust = 1),
      trControl = caret::trainControl("none")
    )
  }
  expect_equal(
    predict(train(nb_caret()), iris, type = "prob"),
    predict(train("naive_bayes"), iris, type = "prob"),
    ignore_attr = "row.names"
  )
})

test_that("caret's case weights equal repeated rows", {
  need_package("caret")
  data <- host_rows()
  weights <- host_weights(150L)
  weighted <- train_once(data[-1L], data$y, weights = weights)
  repeated <- naive_bayes(y ~ ., data[rep(1:150, weights), ], laplace = 1)
  expect_same_probabilities(predict(weighted, data, "prob"), repeated, data)
})

test_that("train() passes other arguments on, but not the tuned ones", {
  need_package("caret")
  data <- host_rows()
  prior <- c(a = 0.7, b = 0.2, c = 0.1)
  trained <- train_once(data[-1L], data$y, prior = prior, keep_data = TRUE)
  direct <- naive_bayes(y ~ ., data, prior = prior, laplace = 1)
  expect_same_probabilities(predict(trained, data, "prob"), direct, data)
  expect_identical(predict(trained$finalModel), predict(direct))
  expect_error(
    train_once(data[-1L], data$y, adjust = 2), "`adjust`.*`tuneGrid`",
    class = "nbayes_error"
  )
  expect_error(nb_caret("yes"), "`method`", class = "nbayes_error")
})

test_that("caret tunes a sparse matrix as counts", {
  need_package("caret", "Matrix")
  text <- host_documents()
  withr::local_seed(1)
  tuned <- caret::train(
    text$x, text$y,
    method = nb_caret(), trControl = caret::trainControl("cv", 2L)
  )
  expect_equal(tuned$results$laplace, c(0.1, 1, 10))
  direct <- multinomial_naive_bayes(
    text$x, text$y,
    laplace = tuned$bestTune$laplace
  )
  expect_same_probabilities(predict(tuned, text$x, "prob"), direct, text$x)
})

test_that("the default grid varies only what can change the model", {
  data <- host_rows()
  grid <- nb_caret()$grid
  expect_equal(
    grid(data[2:4], data$y, 3L),
    data.frame(
      laplace = 1, usekernel = c(FALSE, TRUE, TRUE, TRUE),
      adjust = c(1, 0.5, 1, 2)
    )
  )
  expect_equal(
    grid(data["group"], data$y, 3L),
    data.frame(laplace = c(0.1, 1, 10), usekernel = FALSE, adjust = 1)
  )
  expect_identical(nrow(unique(grid(data[-1L], data$y, 3L))), 12L)
  # trainControl("none") asks for a length of 1, and accepts one row only.
  expect_identical(nrow(grid(data[-1L], data$y, 1L)), 1L)

  withr::local_seed(1)
  for (columns in list(2:4, 5L, 2:5)) {
    drawn <- grid(data[columns], data$y, 20L, "random")
    expect_identical(nrow(unique(drawn)), 20L)
    expect_true(all(abs(log10(drawn$laplace)) <= 1))
    expect_true(all(abs(log2(drawn$adjust)) <= 1))
  }
})

test_that("the smoothest model sorts first", {
  grid <- expand.grid(laplace = 0:1, usekernel = c(TRUE, FALSE), adjust = 1:2)
  expect_equal(
    as.list(nb_caret()$sort(grid)[1L, ]),
    list(laplace = 1, usekernel = FALSE, adjust = 2),
    ignore_attr = "out.attrs"
  )
})

test_that("caret's workers need not have loaded nbayes", {
  need_package("caret", "doParallel", "foreach")
  data <- host_rows()
  serial <- train_halves(data)
  cluster <- parallel::makePSOCKcluster(2L, master = "127.0.0.1")
  withr::defer(parallel::stopCluster(cluster))
  doParallel::registerDoParallel(cluster)
  withr::defer(foreach::registerDoSEQ())
  expect_equal(train_halves(data)$results, serial$results)
  expect_true(all(unlist(
    parallel::clusterCall(cluster, isNamespaceLoaded, "nbayes")
  )))
})

test_that("varImp() is nb_importance()", {
  need_package("caret")
  data <- host_rows()
  trained <- train_once(data[-1L], data$y)
  ranked <- nb_importance(naive_bayes(y ~ ., data, laplace = 1))
  expect_equal(
    caret::varImp(trained, scale = FALSE)$importance,
    data.frame(Overall = ranked$importance, row.names = ranked$feature)
  )
  scaled <- caret::varImp(trained)$importance
  expect_equal(scaled[c("strong", "noise"), ], c(100, 0))
})

test_that("caret can ask for the calibrated model", {
  need_package("caret")
  data <- host_rows()
  weights <- host_weights(150L)
  trained <- train_once(
    data[-1L], data$y,
    weights = weights, method = nb_caret(method = "calibrated"), laplace = 2
  )
  # caret seeds the final fit with the last of its seeds.
  direct <- withr::with_seed(
    1,
    calibrated_naive_bayes(
      data[-1L], data$y,
      weights = weights, laplace = 2, usekernel = FALSE
    )
  )
  expect_same_probabilities(predict(trained, data, "prob"), direct, data)
  expect_null(trained$finalModel[["data"]])
})

test_that("caret can ask for the semi-naive model", {
  need_package("caret")
  data <- host_crossed()
  method <- nb_caret(method = "semi")
  trained <- train_once(data[-1L], data$y, method = method, pairs = 1)
  direct <- semi_naive_bayes(
    y ~ ., data,
    pairs = 1, laplace = trained$bestTune$laplace, usekernel = FALSE
  )
  expect_same_probabilities(predict(trained, data, "prob"), direct, data)
  ranked <- nb_importance(direct)
  bits <- ranked$importance[match(c("a", "g", "z"), ranked$feature)]
  expect_equal(
    caret::varImp(trained, scale = FALSE)$importance[c("a", "g", "z"), ],
    bits + c(0.5, 0.5, 0) * direct$pairs$importance
  )
  refused <- function(call, message) {
    expect_error(call, message, class = "nbayes_error")
  }
  refused(nb_caret(method = "forest"), "`method`")
  refused(train_once(data[-1L], data$y, pairs = 1), "`pairs` needs")
})

test_that("each row of caret's grid is another model, whatever `likelihood`", {
  need_package("caret", "Matrix")
  text <- host_documents()
  x <- as.matrix(text$x)
  tuned <- list(
    multinomial = "laplace", poisson = "laplace", kernel = "adjust",
    gaussian = character()
  )
  for (likelihood in names(tuned)) {
    results <- caret::train(
      x, text$y,
      method = nb_caret(likelihood = likelihood), tuneLength = 2L,
      metric = "logLoss", trControl = caret::trainControl(
        index = list(half = 1:30), classProbs = TRUE,
        summaryFunction = caret::mnLogLoss
      )
    )$results
    varied <- vapply(results[1:3], function(x) length(unique(x)) > 1L, NA)
    expect_identical(names(which(varied)), tuned[[likelihood]])
    expect_identical(anyDuplicated(results$logLoss), 0L)
  }
  trained <- caret::train(
    x, text$y,
    method = nb_caret(), likelihood = "multinomial",
    tuneGrid = data.frame(laplace = 1, usekernel = TRUE, adjust = 2),
    trControl = caret::trainControl("none")
  )
  direct <- naive_bayes(x, text$y, likelihood = "multinomial", laplace = 1)
  expect_same_probabilities(predict(trained, x, "prob"), direct, x)
})

test_that("rfe() keeps the two columns of a pair", {
  need_package("caret")
  data <- host_crossed()
  withr::local_seed(1)
  chosen <- caret::rfe(
    data[-1L], data$y,
    sizes = 2L, method = nb_caret("semi"),
    rfeControl = caret::rfeControl(caret::caretFuncs, index = list(1:160)),
    tuneGrid = data.frame(laplace = 1, usekernel = TRUE, adjust = 1),
    trControl = caret::trainControl("none")
  )
  expect_setequal(chosen$optVariables[1:2], c("a", "g"))
  expect_gt(min(chosen$results$Accuracy), 0.9)
})
