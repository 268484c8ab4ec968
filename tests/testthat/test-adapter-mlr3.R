local_quiet_mlr3 <- function(frame = parent.frame()) {
  logger <- lgr::get_logger("mlr3")
  before <- logger$threshold
  logger$set_threshold("warn")
  withr::defer(logger$set_threshold(before), frame)
}

nbayes_learner <- function(...) {
  mlr3::lrn("classif.nbayes", predict_type = "prob", ...)
}

host_task <- function(data = host_rows()) {
  mlr3::as_task_classif(data, target = "y", id = "rows")
}

test_that("the learner passes mlr3's own checks", {
  need_package("mlr3", "checkmate", "mlr3misc", "mirai", "callr")
  # mlr3's helpers expect these packages on the search path.
  outcome <- in_new_process({
    options(warn = 0L)
    hosts <- c("testthat", "checkmate", "data.table", "mlr3misc", "mlr3")
    for (name in c(hosts, "nbayes")) library(name, character.only = TRUE)
    folder <- system.file("testthat", package = "mlr3")
    for (file in list.files(folder, "^helper", full.names = TRUE)) source(file)
    lgr::get_logger("mlr3")$set_threshold("warn")
    set.seed(1)
    expect_learner(lrn("classif.nbayes"), tsk("iris"))
    calibrated <- lrn("classif.nbayes", method = "calibrated")
    semi <- lrn("classif.nbayes", method = "semi")
    results <- list(
      run_autotest(lrn("classif.nbayes")),
      run_autotest(calibrated, predict_types = "prob"),
      run_autotest(semi, predict_types = "prob")
    )
    lapply(results, function(run) if (isTRUE(run)) "passed" else run$error)
  })
  expect_identical(outcome, list("passed", "passed", "passed"))
})

test_that("each parameter reaches the model", {
  need_package("mlr3")
  data <- host_rows()
  data$count <- rep_len(c(0L, 1L, 4L, 2L), 150L)
  settings <- list(
    list(), list(laplace = 5), list(usepoisson = TRUE),
    list(usekernel = TRUE, adjust = 2, bw = "SJ", kernel = "triangular"),
    list(likelihood = c(strong = "kernel")),
    list(prior = c(a = 0.7, b = 0.2, c = 0.1))
  )
  for (values in settings) {
    learner <- do.call(nbayes_learner, values)$train(host_task(data))
    direct <- do.call(naive_bayes, c(list(y ~ ., data), values))
    expect_learner_equals(learner, direct, data)
    expect_null(learner$model[["data"]])
  }

  learner <- nbayes_learner(threshold = 0.2, eps = 0.1)$train(host_task(data))
  expect_equal(
    learner$predict_newdata(data)$prob,
    predict(naive_bayes(y ~ ., data), data, "prob", threshold = 0.2, eps = 0.1)
  )
  expect_error(nbayes_learner(laplace = -1), "laplace")
})

test_that("the positive class may be either level", {
  need_package("mlr3")
  data <- droplevels(host_rows()[host_rows()$y != "a", ])
  direct <- naive_bayes(y ~ ., data)
  for (positive in levels(data$y)) {
    task <- mlr3::as_task_classif(data, target = "y", positive = positive)
    expect_learner_equals(nbayes_learner()$train(task), direct, data)
    predicted <- mlr3::lrn("classif.nbayes")$train(task)$predict(task)
    expect_identical(
      as.character(predicted$response), as.character(predict(direct, data))
    )
  }
})

test_that("mlr3's weights equal repeated rows, unless they are ignored", {
  need_package("mlr3")
  data <- host_rows()
  weights <- host_weights(150L)
  task <- host_task(cbind(data, weights))
  task$set_col_roles("weights", "weights_learner")
  repeated <- naive_bayes(y ~ ., data[rep(1:150, weights), ])
  expect_learner_equals(nbayes_learner()$train(task), repeated)
  expect_learner_equals(
    nbayes_learner(use_weights = "ignore")$train(task), naive_bayes(y ~ ., data)
  )
})

test_that("a new level is missing", {
  need_package("mlr3")
  data <- host_rows()
  learner <- nbayes_learner()$train(host_task())
  data$group <- factor("new")
  expect_warning(
    prob <- learner$predict(host_task(data))$prob, "never seen",
    class = "nbayes_warning"
  )
  without <- naive_bayes(y ~ . - group, data)
  expect_same_probabilities(prob, without, data)
})

test_that("mlr3's workers resample as the main process does", {
  need_package("mlr3", "future", "lgr")
  local_quiet_mlr3()
  cluster <- parallel::makePSOCKcluster(2L, master = "127.0.0.1")
  withr::defer(parallel::stopCluster(cluster))
  before <- future::plan(future::cluster, workers = cluster)
  withr::defer(future::plan(before))
  task <- host_task()
  halves <- list(1:75, 76:150)
  plan <- mlr3::rsmp("custom")$instantiate(task, rev(halves), halves)
  result <- mlr3::resample(task, nbayes_learner(laplace = 1), plan)
  expect_equal(
    result$score(mlr3::msr("classif.acc"))$classif.acc,
    vapply(halves, held_out_accuracy, 0, data = host_rows(), laplace = 1)
  )
  expect_true(all(unlist(
    parallel::clusterCall(cluster, isNamespaceLoaded, "nbayes")
  )))
})

test_that("importance() is nb_importance()", {
  need_package("mlr3")
  learner <- nbayes_learner()
  expect_error(learner$importance(), "train", class = "nbayes_error")
  ranked <- nb_importance(naive_bayes(y ~ ., host_rows()))
  expect_equal(
    learner$train(host_task())$importance(),
    stats::setNames(ranked$importance, ranked$feature)
  )
})

test_that("mlr3 can ask for the calibrated model", {
  need_package("mlr3")
  task <- host_task()
  learner <- nbayes_learner(method = "calibrated")
  withr::with_seed(1, learner$train(task))
  data <- host_rows()[c("y", task$feature_names)]
  expect_learner_equals(
    learner, withr::with_seed(1, calibrated_naive_bayes(y ~ ., data))
  )
})

test_that("mlr3 can ask for the semi-naive model", {
  need_package("mlr3")
  data <- host_crossed()
  learner <- nbayes_learner(method = "semi", pairs = 1L)
  learner$train(mlr3::as_task_classif(data, target = "y"))
  expect_learner_equals(learner, semi_naive_bayes(y ~ ., data, pairs = 1), data)
  ranked <- nb_importance(learner$model)
  bits <- ranked$importance[match(c("a", "g", "z"), ranked$feature)]
  wanted <- bits + c(a = 0.5, g = 0.5, z = 0) * ranked$importance[1L]
  expect_equal(learner$importance(), sort(wanted, decreasing = TRUE))
})

test_that("a value that shapes kernels turns them on, or is refused", {
  need_package("mlr3")
  for (value in list(list(adjust = 3), list(bw = 2))) {
    learner <- do.call(nbayes_learner, value)$train(host_task())
    direct <- c(list(y ~ ., host_rows(), usekernel = TRUE), value)
    expect_learner_equals(learner, do.call(naive_bayes, direct))
  }
  idle <- nbayes_learner(adjust = 3, likelihood = "gaussian")
  expect_nb_error(idle$train(host_task()), "`adjust` would change nothing")
})

test_that("mlr3 passes no `threshold` of its own", {
  need_package("mlr3")
  data <- data.frame(y = gl(2L, 2000L), g = factor(rep(1:2, c(3999L, 1L))))
  learner <- nbayes_learner()$train(host_task(data))
  # One row against half a row.
  expect_equal(learner$predict_newdata(data[4000L, ])$prob[[2L]], 1 / 1.5)
})

test_that("the positive class does not change the model", {
  need_package("mlr3")
  withr::local_seed(1)
  x <- rnorm(400L)
  y <- factor(runif(400L) < plogis(2 * x), labels = c("no", "yes"))
  for (classes in list(c("no", "yes"), c("yes", "no"))) {
    data <- data.frame(x, y = factor(y, classes))
    own <- list(
      monotone = c(x = if (classes[2L] == "yes") 1 else -1), prior = c(0.3, 0.7)
    )
    direct <- do.call(calibrated_naive_bayes, c(list(y ~ x, data), own))
    for (positive in classes) {
      task <- mlr3::as_task_classif(data, target = "y", positive = positive)
      learner <- do.call(nbayes_learner, c(own, method = "calibrated"))
      expect_learner_equals(learner$train(task), direct, data)
      learner$predict_type <- "response"
      response <- learner$predict(task)$response
      expect_identical(as.character(response), as.character(predict(direct)))
    }
  }
})

test_that("set_threads() decides the threads, and leaves the option", {
  need_package("mlr3")
  withr::local_options(nbayes.threads = 2L)
  used <- NULL
  real <- threading
  local_mocked_bindings(threading = function() {
    used <<- union(used, real()$threads)
    real()
  })
  task <- host_task()
  mlr3::set_threads(nbayes_learner(), 1L)$train(task)$predict(task)
  expect_identical(used, 1L)
  used <- NULL
  nbayes_learner()$train(task)$predict(task)
  expect_identical(used, 2L)
})
