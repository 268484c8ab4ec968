# Times the predictions of fitted models and of a scorecard, beside LightGBM's.

# Two classes, whose log odds have a curve in each of 20 numbers and a product
# in every pair of them.
draw_crossed <- function(rows, products) {
  x <- matrix(stats::rnorm(rows * 20L), rows)
  colnames(x) <- paste0("x", 1:20)
  log_odds <- 0.5 * rowSums(sin(2 * x)) + rowSums(x %*% products * x)
  list(x = x, y = factor(stats::runif(rows) < stats::plogis(log_odds)))
}

time_fitted <- function() {
  set.seed(1)
  products <- matrix(stats::rnorm(400L, 0, 0.15), 20L) * upper.tri(diag(20L))
  train <- draw_crossed(1e5, products)
  new <- draw_crossed(1e6, products)
  frame <- as.data.frame(train$x)
  calibrated <- nbayes::calibrated_naive_bayes(frame, train$y)
  models <- list(
    kernel = nbayes::naive_bayes(frame, train$y, usekernel = TRUE),
    calibrated = calibrated,
    `semi-naive` = nbayes::semi_naive_bayes(frame, train$y, pairs = 100L),
    scorecard = nbayes::nb_scorecard(calibrated, good = calibrated$classes[1L])
  )
  booster <- lightgbm::lgb.train(
    list(objective = "binary", num_threads = 2L, verbose = -1L),
    lightgbm::lgb.Dataset(train$x, label = as.integer(train$y) - 1L),
    nrounds = 100L
  )
  # Each package gets the form of data that it is meant for.
  runs_on <- function(x) {
    frame <- as.data.frame(x)
    ours <- function(model) function() predict_prob(model, frame)
    c(lapply(models, ours), LightGBM = function() stats::predict(booster, x))
  }
  log_loss <- function(run) {
    prob <- as.matrix(run())
    prob <- prob[, ncol(prob)]
    -mean(log(ifelse(new$y == "TRUE", prob, 1 - prob)))
  }
  runs <- runs_on(new$x)
  data.frame(
    model = names(runs),
    pairs = c(vapply(models, function(model) NROW(model[["pairs"]]), 0L), NA),
    log_loss = vapply(runs, log_loss, 0), all_rows = median_seconds(runs),
    one_row = median_seconds(runs_on(new$x[1L, , drop = FALSE])),
    row.names = NULL
  )
}
