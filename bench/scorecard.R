# nb_scorecard() beside the scorecard package's woebin() with glm(): held-out
# AUC on three public credit sets, and the time on 200,000 x 20.
# From the repository's root: Rscript bench/scorecard.R [auc] [time]
library(nbayes)
source("bench/measure.R")
parts <- commandArgs(TRUE)
if (length(parts) == 0L) parts <- c("auc", "time")

# The data with its response as `y`, where the bad class is the second.
credit_set <- function(name, package, response, bad) {
  data <- as.data.frame(get(utils::data(list = name, package = package)))
  y <- factor(data[[response]] == bad, labels = c("good", "bad"))
  cbind(data[names(data) != response], y)
}

quietly <- function(code) {
  utils::capture.output(value <- suppressWarnings(suppressMessages(code)))
  value
}

# The package's own defaults. It gives a function that scores new rows.
fit_woe <- function(train) {
  train$y <- as.integer(train$y == "bad")
  bins <- quietly(scorecard::woebin(train, "y", no_cores = 2L, print_step = 0L))
  as_woe <- function(rows) {
    rows <- quietly(scorecard::woebin_ply(rows, bins, no_cores = 2L))
    # A value with no bin gets no weight of evidence.
    as.data.frame(lapply(rows, function(x) replace(x, is.na(x), 0)))
  }
  fit <- quietly(stats::glm(y ~ ., stats::binomial, as_woe(train)))
  function(rows) quietly(stats::predict(fit, as_woe(rows)))
}

auc <- function(risk, y) {
  bad <- y == "bad"
  (mean(rank(risk)[bad]) - (sum(bad) + 1) / 2) / sum(!bad)
}

held_out_auc <- function(data) {
  set.seed(1)
  held_out <- sample(rep_len(1:3, nrow(data))) == 1L
  train <- data[!held_out, ]
  test <- data[held_out, ]
  model <- semi_naive_bayes(y ~ ., train)
  card <- nb_scorecard(model)
  risk <- function(model) quietly(predict(model, test, type = "prob"))[, "bad"]
  c(
    model = auc(risk(model), test$y), card = auc(risk(card), test$y),
    woebin = auc(fit_woe(train)(test), test$y),
    lines = nrow(as.data.frame(card))
  )
}

# 15 correlated numbers, some skewed or with gaps, and 5 factors.
applications <- function(rows = 200000L) {
  set.seed(1)
  x <- matrix(stats::rnorm(rows * 15L), rows) + stats::rnorm(rows) / 2
  levels <- matrix(sample(6L, rows * 5L, TRUE), rows)
  odds <- drop(tanh(x) %*% (1:15 / 30 * c(1, -1, 1))) +
    drop((levels - 3.5) %*% (1:5 / 25)) + 0.3 * x[, 1L] * x[, 2L] - 2
  x[, 1:5] <- round(exp(x[, 1:5] + 5))
  x[sample(rows * 3L, rows %/% 5L)] <- NA
  bad <- stats::runif(rows) < stats::plogis(odds)
  data.frame(
    x = x, g = lapply(as.data.frame(levels), factor, labels = letters[1:6]),
    y = factor(bad, labels = c("good", "bad"))
  )
}

print_machine(c("nbayes", "scorecard"))
if ("auc" %in% parts) {
  sets <- list(
    credit_data = credit_set("credit_data", "modeldata", "Status", "bad"),
    lending_club = credit_set("lending_club", "modeldata", "Class", "bad"),
    germancredit = credit_set(
      "germancredit", "scorecard", "creditability", "bad"
    )
  )
  areas <- data.frame(
    data = names(sets), rows = vapply(sets, nrow, 0L),
    round(t(vapply(sets, held_out_auc, numeric(4L))), 4L)
  )
  print(areas, row.names = FALSE)
  utils::write.csv(areas, "vignettes/scorecard-auc.csv", row.names = FALSE)
}
if ("time" %in% parts) {
  data <- applications()
  semi <- semi_naive_bayes(y ~ ., data)
  seconds <- median_seconds(list(
    "woebin() and glm()" = function() fit_woe(data),
    "semi_naive_bayes() and its card" = function() {
      nb_scorecard(semi_naive_bayes(y ~ ., data))
    },
    "calibrated_naive_bayes() and its card" = function() {
      nb_scorecard(calibrated_naive_bayes(y ~ ., data))
    },
    "nb_scorecard() alone" = function() nb_scorecard(semi)
  ))
  times <- data.frame(
    job = names(seconds), seconds = signif(seconds, 3L),
    speedup = round(seconds[[1L]] / seconds, 1L)
  )
  print(times, row.names = FALSE)
  utils::write.csv(times, "vignettes/scorecard-time.csv", row.names = FALSE)
}
