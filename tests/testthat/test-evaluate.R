credit_case <- function(rows = 1500L) {
  data <- package_data("credit_data", "modeldata")
  withr::local_seed(1)
  test <- data[sample(nrow(data), rows), ]
  test$w <- stats::runif(rows, 0.1, 3)
  list(model = naive_bayes(Status ~ Age + Home + Seniority, data), test = test)
}

# The rates of one class among `answers`.
answer_rates <- function(answers, truth, class, w = rep(1, length(truth))) {
  own <- truth == class
  said <- answers == class
  c(
    weighted.mean(own[said], w[said]), weighted.mean(said[own], w[own]),
    weighted.mean(!said[!own], w[!own])
  )
}

test_that("the measures match their definitions", {
  model <- naive_bayes(Species ~ Sepal.Width, iris[-(1:20), ][-130L, ])
  result <- nb_evaluate(model, iris)
  prob <- predict(model, iris, type = "prob")
  truth <- diag(3L)[iris$Species, ]
  confusion <- table(truth = iris$Species, predicted = predict(model, iris))
  right <- unname(diag(confusion))
  expect_equal(result$confusion, confusion)
  expect_equal(result$accuracy, sum(right) / 150)
  expect_equal(result$log_loss, -mean(log(rowSums(prob * truth))))
  expect_equal(result$brier, mean(rowSums((prob - truth)^2)))
  expect_equal(result$balanced_accuracy, mean(right / 50))
  expect_equal(result$by_class$precision, right / unname(colSums(confusion)))
  expect_equal(result$by_class$recall, right / 50)
  expect_equal(
    result$calibration$observed[result$calibration$class == "setosa"],
    as.vector(tapply(truth[, 1L], floor(prob[, 1L] * 10), mean))
  )
  expect_equal(
    nb_evaluate(model, iris[c(1:10, 51:80), ])$baseline,
    list(accuracy = 0.75, log_loss = -mean(log(c(30, 50, 50, 50) / 129)))
  )
  expect_false("cost" %in% names(result))
})

test_that("two classes agree with yardstick, with and without weights", {
  need_package("yardstick")
  case <- credit_case()
  test <- case$test
  prob <- probabilities(case$model, test)
  answers <- predict(case$model, test)
  for (weights in list(NULL, test$w)) {
    result <- nb_evaluate(case$model, test, weights = weights)
    peer <- function(measure, estimate, level = "first") {
      truth <- test$Status
      measure(truth, estimate, case_weights = weights, event_level = level)
    }
    both <- function(measure, first, second = first) {
      c(peer(measure, first), peer(measure, second, "second"))
    }
    expect_equal(result$auc, peer(yardstick::roc_auc_vec, prob[, 1L]))
    expect_equal(
      result$balanced_accuracy, peer(yardstick::bal_accuracy_vec, answers)
    )
    expect_equal(result$by_class$f1, both(yardstick::f_meas_vec, answers))
    expect_equal(
      result$by_class$average_precision,
      both(yardstick::average_precision_vec, prob[, 1L], prob[, 2L])
    )
  }
})

test_that("several classes agree with yardstick, ties included", {
  need_package("yardstick")
  model <- naive_bayes(prog ~ ses + read, students)
  prob <- probabilities(model, students)
  truth <- students$prog
  expect_equal(
    nb_evaluate(model, students)$auc, yardstick::roc_auc_vec(truth, prob)
  )
  w <- rep_len(c(1, 3, 2), nrow(students))
  result <- nb_evaluate(model, students, weights = w)
  rows <- rep(seq_along(w), w)
  expect_equal(result$auc, yardstick::roc_auc_vec(truth[rows], prob[rows, ]))
  macro <- function(measure) {
    measure(truth, prob, estimator = "macro", case_weights = w)
  }
  expect_equal(mean(result$by_class$auc), macro(yardstick::roc_auc_vec))
  expect_equal(
    mean(result$by_class$average_precision),
    macro(yardstick::average_precision_vec)
  )
})

test_that("the results differ from yardstick's as the help page says", {
  need_package("yardstick")
  model <- naive_bayes(prog ~ ses + read, students)
  rows <- data.frame(truth = students$prog, answer = fitted(model))
  result <- nb_evaluate(model, students)
  theirs <- yardstick::conf_mat(rows, "truth", "answer")$table
  expect_equal(c(result$confusion), c(t(theirs)))
  expect_equal(
    result$brier / 2,
    yardstick::brier_class_vec(rows$truth, probabilities(model, students))
  )
  of <- function(measure) measure(rows$truth, rows$answer)
  expect_equal(result$balanced_accuracy, of(yardstick::recall_vec))
  expect_equal(
    (result$balanced_accuracy + of(yardstick::spec_vec)) / 2,
    of(yardstick::bal_accuracy_vec)
  )
})

test_that("probabilities that round to 0 and 1 still rank", {
  model <- naive_bayes(c(-1, 1, 0, 2), c("a", "a", "b", "b"))
  x <- c(1e4, 2e4, 3e4, 4e4, -2e4, -1e4)
  y <- c("a", "b", "a", "b", "a", "b")
  expect_true(all(probabilities(model, x) %in% 0:1))
  # The log odds of b rise with x, and b is ahead in 6 of the 9 pairs.
  result <- nb_evaluate(model, x, y)
  expect_equal(c(result$auc, result$by_class$auc), rep(6 / 9, 3L))
})

test_that("a row of the cut-offs gives back its rates", {
  for (rows in c(60L, 4000L)) {
    case <- credit_case(rows)
    test <- case$test
    cutoffs <- nb_evaluate(case$model, test, weights = w)$cutoffs
    expect_named(
      cutoffs, c("class", "cutoff", "precision", "recall", "specificity")
    )
    expect_lte(max(table(cutoffs$class)), 1000L)
    expect_equal(as.vector(tapply(cutoffs$recall, cutoffs$class, max)), c(1, 1))
    for (i in round(seq(1, nrow(cutoffs), length.out = 25L))) {
      class <- as.character(cutoffs$class[i])
      cutoff <- stats::setNames(cutoffs$cutoff[i], class)
      answers <- predict(case$model, test, cutoff = cutoff)
      expect_equal(
        unlist(cutoffs[i, 3:5], use.names = FALSE),
        answer_rates(answers, test$Status, class, test$w),
        tolerance = 1e-12
      )
    }
  }
  expect_lt(max(-diff(cutoffs$recall[cutoffs$class == "bad"])), 0.02)
})

test_that("prior, cost and cutoff act as in predict()", {
  case <- credit_case(300L)
  test <- case$test
  cost <- rbind(good = c(good = 0, bad = 1), bad = c(4, -1))
  for (arguments in list(
    list(prior = c(0.6, 0.4)), list(cost = cost), list(cutoff = c(bad = 0.3)),
    list(threshold = 0.2, eps = 0.05)
  )) {
    answers <- do.call(predict, c(list(case$model, test), arguments))
    result <- do.call(nb_evaluate, c(list(case$model, test), arguments))
    expect_equal(
      result$confusion, table(truth = test$Status, predicted = answers)
    )
    expect_equal(result$accuracy, mean(answers == test$Status))
  }
  price <- function(...) {
    answers <- predict(case$model, test, ...)
    cells <- cbind(as.character(test$Status), as.character(answers))
    weighted.mean(cost[cells], test$w)
  }
  judge <- function(...) nb_evaluate(case$model, test, weights = w, ...)$cost
  expect_equal(judge(cost = cost), price(cost = cost))
  expect_equal(
    judge(cost = cost, cutoff = c(bad = 0.7)), price(cutoff = c(bad = 0.7))
  )
})

test_that("whole weights equal repeated rows", {
  case <- credit_case(4000L)
  counts <- rep_len(0:2, 4000L)
  expect_equal(
    nb_evaluate(case$model, case$test, weights = counts),
    nb_evaluate(case$model, case$test[rep(1:4000, counts), ])
  )
})

test_that("a class with no test rows gives NA", {
  model <- naive_bayes(Species ~ ., iris)
  result <- nb_evaluate(model, iris[1:100, ])
  missing <- unlist(result$by_class[3L, 4:7], use.names = FALSE)
  expect_identical(missing, rep(NA_real_, 4L))
  expect_equal(c(result$auc, result$balanced_accuracy), c(1, 0.97))
  alone <- nb_evaluate(model, iris[1:50, ])
  expect_identical(alone$auc, NA_real_)
  expect_output(print(alone), "Evaluation on 50 rows")
  withr::local_pdf(NULL)
  for (type in c("calibration", "roc", "pr", "confusion", "cutoff")) {
    expect_silent(plot(alone, type = type))
    expect_silent(plot(result, "virginica", type = type))
  }
})

test_that("unknown classes are mistakes, and bad input is named", {
  model <- naive_bayes(Species ~ ., droplevels(iris[1:100, ]))
  expect_warning(result <- nb_evaluate(model, iris), "virginica")
  expect_equal(result$accuracy, 2 / 3)
  expect_equal(result$by_class$precision[3L], NA_real_)
  expect_nb_error(nb_evaluate(model, iris[0L, ]), "no rows")
  expect_nb_error(nb_evaluate(model, iris[1:4]), "Species")
  expect_nb_error(nb_evaluate(model, iris, cutof = 1), "`cutoff`")
  expect_nb_error(nb_evaluate(model, iris, cutoff = c(setosa = 2)), "`cutoff`")
})

test_that("many classes print in one screen, and too many are refused", {
  data <- random_data("gaussian", 600L, classes = 150L)
  levels(data$y) <- paste("a rather long label", levels(data$y))
  model <- naive_bayes(data$x, data$y)
  result <- nb_evaluate(model, data$x, data$y, cost = 1 - diag(150L))
  expect_one_screen(result)
  withr::local_options(nbayes.max_cells = 1e5)
  expect_nb_error(nb_evaluate(model, data$x, data$y), "nbayes.max_cells")
  expect_nb_error(nb_cv(data$x, data$y), "nbayes.max_cells")
})

test_that("the plots draw the rarer class, with Wilson intervals", {
  case <- credit_case(300L)
  result <- nb_evaluate(case$model, case$test)
  drawn <- drawn_classes(result, NULL, "calibration")
  expect_identical(as.character(drawn$class), "bad")
  expect_equal(
    unlist(wilson_interval(3 / 40, 40), use.names = FALSE),
    c(suppressWarnings(prop.test(3, 40, correct = FALSE))$conf.int)
  )
  withr::local_pdf(NULL)
  before <- par("mar")
  for (type in c("calibration", "roc", "pr", "confusion", "cutoff")) {
    expect_identical(expect_silent(plot(result, type, main = "Loans")), result)
  }
  expect_identical(par("mar"), before)
  expect_nb_error(plot(result, classes = "rose"), "`classes`")
  expect_nb_error(plot(result, type = "lift"), "`type`")
})
