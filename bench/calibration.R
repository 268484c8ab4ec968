# calibrated_naive_bayes() and semi_naive_bayes() beside a logistic regression,
# ranger and xgboost, and their cost on a million rows. From the repository's
# root:
#   Rscript bench/calibration.R [scores] [speed] [METHOD...]
# It writes the figures of vignette("accuracy") to vignettes/accuracy-*.csv. If
# methods are named, the others keep their scores there, and lose their times.
library(nbayes)
source("bench/held-out.R")
source("bench/held-out-tables.R")
source("bench/speed-workloads.R")

# Training and new rows as matrices, with a column per level of a factor.
as_matrices <- function(x, new) {
  both <- do.call(cbind, lapply(rbind(x, new), function(column) {
    if (is.numeric(column)) {
      return(column)
    }
    column <- factor(column)
    outer(as.integer(column), seq_len(nlevels(column)), `==`) + 0
  }))
  colnames(both) <- paste0("x", seq_len(ncol(both)))
  train <- seq_len(nrow(x))
  list(x = both[train, , drop = FALSE], new = both[-train, , drop = FALSE])
}

# Columns are scaled, and a missing value is the training mean.
logistic_prob <- function(x, y, new) {
  data <- as_matrices(x, new)
  centre <- colMeans(data$x, na.rm = TRUE)
  spread <- apply(data$x, 2L, stats::sd, na.rm = TRUE)
  data <- lapply(data, function(values) {
    values <- scale(values, centre, spread)
    replace(values, !is.finite(values), 0)
  })
  fit <- nnet::nnet(
    data$x, nnet::class.ind(y),
    size = 0L, skip = TRUE, softmax = TRUE, rang = 0, decay = 1, maxit = 100L,
    MaxNWts = 1e5, trace = FALSE
  )
  stats::predict(fit, data$new)
}

ranger_prob <- function(x, y, new) {
  fit <- ranger::ranger(x = x, y = y, probability = TRUE, verbose = FALSE)
  stats::predict(fit, new)$predictions[, levels(y)]
}

# A fifth of the training rows chooses the rounds, and then all rows are fitted.
xgboost_prob <- function(x, y, new) {
  data <- as_matrices(x, new)
  rows <- function(keep) {
    xgboost::xgb.DMatrix(
      data$x[keep, , drop = FALSE],
      label = as.integer(y)[keep] - 1L, nthread = 1L
    )
  }
  params <- c(
    list(eta = 0.1, max_depth = 6L, nthread = 1L),
    if (nlevels(y) == 2L) {
      list(objective = "binary:logistic")
    } else {
      list(objective = "multi:softprob", num_class = nlevels(y))
    }
  )
  out <- deal_five(y) == 1L
  trial <- xgboost::xgb.train(
    params, rows(!out), 1000L,
    evals = list(out = rows(out)), early_stopping_rounds = 20L, verbose = 0L
  )
  rounds <- which.min(attr(trial, "evaluation_log")[[2L]])
  fit <- xgboost::xgb.train(params, rows(TRUE), rounds, verbose = 0L)
  prob <- stats::predict(fit, data$new)
  if (is.matrix(prob)) prob else cbind(1 - prob, prob)
}

contenders <- list(
  plain = nbayes_prob(naive_bayes, laplace = 1),
  calibrated = nbayes_prob(calibrated_naive_bayes),
  semi = nbayes_prob(semi_naive_bayes),
  logistic = logistic_prob, ranger = ranger_prob, xgboost = xgboost_prob
)

# The most that R's heap grows during a call, in MB, garbage included.
heap_growth <- function(run) {
  before <- sum(gc(reset = TRUE)[, 2L])
  run()
  after <- gc()
  sum(after[, ncol(after)]) - before
}

# A shared part makes the columns correlated, and their signs interact with the
# class, so both the weights and the pairs have work to do.
measure_speed <- function(rows) {
  set.seed(1)
  y <- draw_classes(rows, 2L)
  shared <- stats::rnorm(rows)
  x <- as.data.frame(lapply(draw_numbers(y, 20L), function(column) {
    column + shared * sample(c(-1, 1), 2L, replace = TRUE)[y]
  }))
  fits <- list(
    kernel = function() naive_bayes(x, y, usekernel = TRUE),
    calibrated = function() calibrated_naive_bayes(x, y),
    semi = function() semi_naive_bayes(x, y)
  )
  best <- function(run) min(replicate(3L, processor_time(run())))
  figures <- vapply(fits, function(fit) {
    model <- fit()
    c(
      rows = as.integer(rows), fit = best(fit),
      predict = best(function() stats::predict(model, x, type = "prob")),
      heap = heap_growth(fit), pairs = NROW(model[["pairs"]])
    )
  }, numeric(5L))
  data.frame(method = names(fits), round(t(figures), 3L), row.names = NULL)
}

parts <- commandArgs(trailingOnly = TRUE)
if (length(parts) == 0L) parts <- c("scores", "speed")
if ("scores" %in% parts) {
  named <- intersect(names(contenders), parts)
  chosen <- if (length(named) > 0L) contenders[named] else contenders
  scores <- score_data_sets(small_tables, read_data_set, chosen, small_folds)
  former <- utils::read.csv("vignettes/accuracy-scores.csv")
  former$seconds <- NA
  scores <- rbind(scores, former[!former$method %in% names(chosen), ])
  print_scores(save_figures(scores, "scores"))
}
if ("speed" %in% parts) {
  cat("\n20 numbers, 2 classes: best of 3 in processor seconds; heap in MB\n")
  print(save_figures(rbind(measure_speed(1e5), measure_speed(1e6)), "speed"))
}
