nbayes_spec <- function(...) parsnip::naive_Bayes(..., engine = "nbayes")

with_engine <- function(...) parsnip::set_engine(nbayes_spec(), "nbayes", ...)

tune_halves <- function(data, ...) {
  halves <- list(1:75, 76:150)
  splits <- lapply(halves, function(held) {
    rows <- list(analysis = (1:150)[-held], assessment = held)
    rsample::make_splits(rows, data)
  })
  flow <- workflows::workflow(
    recipes::step_rm(recipes::recipe(y ~ ., data), "noise"),
    nbayes_spec(smoothness = parsnip::tune(), Laplace = parsnip::tune())
  )
  tuned <- tune::tune_grid(
    flow, rsample::manual_rset(splits, c("first", "second")),
    grid = expand.grid(smoothness = c(0.3, 4), Laplace = c(0, 50)),
    metrics = yardstick::metric_set(yardstick::accuracy, yardstick::roc_auc),
    ...
  )
  list(metrics = tune::collect_metrics(tuned), extracts = tuned[[".extracts"]])
}

test_that("the engine has naive_bayes()'s defaults, and keeps every row", {
  need_package("parsnip")
  data <- host_rows()
  direct <- naive_bayes(y ~ ., data)
  fits <- list(
    parsnip::fit(nbayes_spec(), y ~ ., data),
    parsnip::fit_xy(nbayes_spec(), data[-1L], data$y)
  )
  for (fitted in fits) {
    expect_identical(nobs(fitted$fit), 150L)
    expect_null(fitted$fit[["data"]])
    expect_fit_equals(fitted, direct, data)
    expect_identical(predict(fitted, data)$.pred_class, predict(direct, data))
    expect_named(
      predict(fitted, data[1L, ], "prob"), c(".pred_b", ".pred_c", ".pred_a")
    )
  }
})

test_that("smoothness turns kernels on, and other arguments pass through", {
  need_package("parsnip")
  data <- host_rows()
  expect_spec <- function(spec, ...) {
    formula <- y ~ . - noise - skewed + log(skewed)
    fitted <- parsnip::fit(spec, formula, data)
    expect_fit_equals(fitted, naive_bayes(formula, data, ...), data)
  }
  expect_spec(nbayes_spec(smoothness = 2), usekernel = TRUE, adjust = 2)
  expect_spec(nbayes_spec(Laplace = 3), laplace = 3)
  expect_spec(with_engine(usekernel = TRUE), usekernel = TRUE)
  one_kernel <- with_engine(
    usekernel = FALSE, likelihood = c(strong = "kernel")
  )
  expect_spec(
    update(one_kernel, smoothness = 2),
    likelihood = c(strong = "kernel"), adjust = 2
  )
  expect_warning(
    parsnip::fit(with_engine(lapalce = 1), y ~ ., data), "`lapalce`",
    class = "nbayes_warning"
  )
  expect_error(
    parsnip::fit(nbayes_spec(Laplace = -1), y ~ ., data), "`laplace`",
    class = "nbayes_error"
  )
})

test_that("raw predictions take predict()'s arguments", {
  need_package("parsnip")
  data <- host_rows()
  fitted <- parsnip::fit(nbayes_spec(), y ~ ., data)
  opts <- list(type = "log_joint", prior = c(0.8, 0.1, 0.1))
  expect_equal(
    predict(fitted, data, "raw", opts = opts),
    predict(naive_bayes(y ~ ., data, prior = opts$prior), data, "log_joint")
  )
})

test_that("case weights equal repeated rows", {
  need_package("parsnip", "hardhat", "recipes", "workflows")
  data <- host_rows()
  # A feature must not be mistaken for the argument of the same name.
  names(data)[names(data) == "noise"] <- "weights"
  counts <- host_weights(150L)
  repeated <- naive_bayes(y ~ ., data[rep(1:150, counts), ])
  kinds <- list(hardhat::frequency_weights, hardhat::importance_weights)
  for (as_weights in kinds) {
    weights <- as_weights(counts)
    fitted <- parsnip::fit(nbayes_spec(), y ~ ., data, case_weights = weights)
    expect_fit_equals(fitted, repeated, data)

    weighted <- cbind(data, count = weights)
    for (step in list(recipes::recipe(y ~ ., weighted), y ~ .)) {
      flow <- workflows::workflow(step, nbayes_spec())
      flow <- workflows::add_case_weights(flow, "count")
      expect_fit_equals(parsnip::fit(flow, weighted), repeated, data)
    }
  }
})

test_that("sparse input is multinomial, by every route", {
  need_package("parsnip", "Matrix", "sparsevctrs", "recipes", "workflows")
  text <- host_documents()
  direct <- multinomial_naive_bayes(text$x, text$y)
  fitted <- parsnip::fit_xy(nbayes_spec(), text$x, text$y)
  expect_fit_equals(fitted, direct, text$x)

  data <- sparsevctrs::coerce_to_sparse_tibble(text$x)
  labelled <- tibble::add_column(data, y = text$y)
  flow <- workflows::workflow(recipes::recipe(y ~ ., labelled), nbayes_spec())
  fits <- list(
    parsnip::fit(nbayes_spec(), y ~ ., labelled), parsnip::fit(flow, labelled)
  )
  for (fitted in fits) {
    expect_same_probabilities(predict(fitted, data, "prob"), direct, text$x)
  }

  counts <- host_weights(60L)
  rows <- rep(1:60, counts)
  weights <- hardhat::frequency_weights(counts)
  expect_fit_equals(
    parsnip::fit_xy(nbayes_spec(), text$x, text$y, case_weights = weights),
    multinomial_naive_bayes(text$x[rows, ], text$y[rows]), text$x
  )
})

test_that("sparse columns beside ordinary ones follow `likelihood`", {
  need_package("parsnip", "Matrix", "sparsevctrs")
  text <- host_documents()
  data <- sparsevctrs::coerce_to_sparse_tibble(text$x)
  data$size <- Matrix::rowSums(text$x)
  dense <- cbind(as.matrix(text$x), size = data$size)

  named <- with_engine(likelihood = "multinomial")
  fitted <- parsnip::fit_xy(named, data, text$y)
  expect_true(fitted$fit$inputs$sparse)
  expect_fit_equals(fitted, multinomial_naive_bayes(dense, text$y), data)
  expect_fit_equals(
    parsnip::fit_xy(nbayes_spec(), data, text$y),
    gaussian_naive_bayes(dense, text$y), data
  )
})

test_that("a named likelihood makes sparse and dense dummies agree", {
  need_package("parsnip", "recipes", "workflows")
  data <- stats::na.omit(host_rows()[c("y", "group")])
  prob <- function(sparse) {
    steps <- recipes::recipe(y ~ ., data)
    steps <- recipes::step_dummy(steps, "group", sparse = sparse)
    flow <- workflows::workflow(steps, with_engine(likelihood = "bernoulli"))
    predict(parsnip::fit(flow, data), data, "prob")
  }
  expect_equal(prob("yes"), prob("no"))
})

test_that("tune_grid() tunes smoothness and Laplace in a workflow", {
  need_package("tune", "rsample", "yardstick", "dials")
  data <- host_rows()
  metrics <- tune_halves(data)$metrics
  metrics <- metrics[metrics$.metric == "accuracy", ]
  accuracy <- function(adjust, laplace) {
    mean(vapply(
      list(1:75, 76:150), held_out_accuracy, 0,
      data = data[names(data) != "noise"], usekernel = TRUE, adjust = adjust,
      laplace = laplace
    ))
  }
  expected <- mapply(accuracy, metrics$smoothness, metrics$Laplace)
  expect_gt(length(unique(expected)), 2L)
  expect_equal(metrics$mean, expected)

  spec <- nbayes_spec(smoothness = parsnip::tune(), Laplace = parsnip::tune())
  expect_identical(
    parsnip::extract_parameter_set_dials(spec)$object,
    list(dials::smoothness(), dials::Laplace())
  )
})

test_that("tune's workers find the engine", {
  need_package("tune", "rsample", "yardstick", "future")
  data <- host_rows()
  serial <- tune_halves(data)
  cluster <- parallel::makePSOCKcluster(2L, master = "127.0.0.1")
  withr::defer(parallel::stopCluster(cluster))
  before <- future::plan(future::cluster, workers = cluster)
  withr::defer(future::plan(before))
  control <- tune::control_grid(extract = function(flow) Sys.getpid())
  shared <- tune_halves(data, control = control)
  expect_equal(shared$metrics, serial$metrics)
  expect_setequal(
    unlist(lapply(shared$extracts, `[[`, ".extracts")),
    unlist(parallel::clusterCall(cluster, Sys.getpid))
  )
})

test_that("a saved fit holds no rows, and predicts in a new process", {
  need_package("parsnip", "callr")
  fit_rows <- function(rows) {
    data <- host_rows(rows)
    parsnip::fit(nbayes_spec(), y ~ ., data)
  }
  fitted <- fit_rows(30000L)
  expect_lt(length(serialize(fitted, NULL)), 50000L)
  data <- host_rows()
  expect_equal(
    in_new_process(
      parsnip::predict.model_fit(fitted, data, "prob"),
      fitted = fitted, data = data
    ),
    predict(fitted, data, "prob")
  )
})

test_that("parsnip can ask for the calibrated model", {
  need_package("parsnip")
  data <- host_rows()
  spec <- update(with_engine(method = "calibrated"), smoothness = 2)
  fitted <- withr::with_seed(1, parsnip::fit(spec, y ~ ., data))
  direct <- withr::with_seed(1, calibrated_naive_bayes(y ~ ., data, adjust = 2))
  expect_fit_equals(fitted, direct, data)
})

test_that("parsnip can ask for the semi-naive model", {
  need_package("parsnip")
  data <- host_crossed()
  spec <- with_engine(method = "semi", pairs = 1)
  direct <- semi_naive_bayes(y ~ ., data, pairs = 1)
  expect_fit_equals(parsnip::fit(spec, y ~ ., data), direct, data)
  direct <- semi_naive_bayes(y ~ a * z, data, pairs = 1)
  expect_fit_equals(parsnip::fit(spec, y ~ a * z, data), direct, data)
  sparse <- transform(data, z = sparsevctrs::as_sparse_double(z))
  expect_fit_equals(parsnip::fit(spec, y ~ a * z, sparse), direct, data)
})

test_that("a value that cannot act is refused", {
  need_package("parsnip")
  fit <- function(spec) parsnip::fit(spec, y ~ ., host_rows())
  idle <- update(with_engine(likelihood = "gaussian"), smoothness = 2)
  expect_error(fit(idle), "`adjust` would change nothing")
  expect_error(fit(with_engine(monotone = c(a = 1))), "`monotone` needs")
})

test_that("a workflow's engine is judged once it is given `y`", {
  need_package("parsnip", "workflows")
  data <- host_rows()
  flow <- parsnip::fit(workflows::workflow(y ~ ., nbayes_spec()), data)
  engine <- workflows::extract_fit_engine(flow)
  expect_nb_error(nb_evaluate(engine, data), "Pass the classes as `y`")
  expect_equal(
    nb_evaluate(engine, data, data$y)$accuracy,
    mean(predict(flow, data)$.pred_class == data$y)
  )
})

test_that("`pairs` can be tuned", {
  need_package("parsnip", "tune", "rsample", "workflows", "dials")
  withr::local_seed(1)
  spec <- parsnip::set_engine(
    parsnip::naive_Bayes(), "nbayes",
    method = "semi", pairs = tune::tune()
  )
  folds <- rsample::vfold_cv(host_crossed(), 2L)
  for (grid in list(2L, data.frame(pairs = 0:1))) {
    tuned <- tune::tune_grid(spec, y ~ ., folds, grid = grid)
    best <- tune::show_best(tuned, metric = "accuracy")
    expect_identical(nrow(best), 2L)
    expect_gt(best$mean[1L], 0.9)
  }
  expect_identical(best$pairs, 1:0)
  expect_lt(best$mean[2L], 0.65)
})

test_that("a recipe's text is counted, unless it was made a factor", {
  need_package("parsnip", "recipes", "workflows", "Matrix")
  reviews <- data.frame(
    score = gl(2L, 1L, 40L), review = paste(c("fine", "poor"), "meal", 1:40)
  )
  flow <- function(as_factors) {
    flow <- workflows::add_recipe(
      workflows::workflow(), recipes::recipe(score ~ review, reviews),
      blueprint =
        hardhat::default_recipe_blueprint(strings_as_factors = as_factors)
    )
    flow <- workflows::add_model(
      flow, parsnip::naive_Bayes(engine = "nbayes"),
      formula = score ~ nb_words(review)
    )
    parsnip::fit(flow, reviews)
  }
  expect_nb_error(flow(TRUE), "`review`.*strings_as_factors = FALSE")
  new <- data.frame(review = c("poor soup", "a fine day"))
  direct <- naive_bayes(score ~ nb_words(review), reviews)
  expect_fit_equals(flow(FALSE), direct, new)
})
