# nb_scorecard() beside the scorecard package's woebin() with glm(): held-out
# AUC and bins on three public credit sets, the AUC of ten features of ad_data,
# and the time on 200,000 x 20.
# From the repository's root: Rscript bench/scorecard.R [auc] [select] [time]
library(nbayes)
source("bench/measure.R")
parts <- commandArgs(TRUE)
if (length(parts) == 0L) parts <- c("auc", "select", "time")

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

# The package's own defaults. It gives a function that scores new rows, and the
# number of bins.
fit_woe <- function(train) {
  train$y <- as.integer(train$y == "bad")
  bins <- quietly(scorecard::woebin(train, "y", no_cores = 2L, print_step = 0L))
  as_woe <- function(rows) {
    rows <- quietly(scorecard::woebin_ply(rows, bins, no_cores = 2L))
    # A value with no bin gets no weight of evidence.
    as.data.frame(lapply(rows, function(x) replace(x, is.na(x), 0)))
  }
  fit <- quietly(stats::glm(y ~ ., stats::binomial, as_woe(train)))
  list(
    risk = function(rows) quietly(stats::predict(fit, as_woe(rows))),
    bins = sum(vapply(bins, nrow, 0L))
  )
}

auc <- function(risk, y) {
  bad <- y == "bad"
  (mean(rank(risk)[bad]) - (sum(bad) + 1) / 2) / sum(!bad)
}

model_auc <- function(model, test) {
  auc(quietly(predict(model, test, type = "prob"))[, "bad"], test$y)
}

# Every bin counts: those of pairs, and those that no row is in.
card_bins <- function(card) nrow(unique(as.data.frame(card)[-1L, 1:2]))

# The mean of measure(train, test), with each third held out in turn.
held_out <- function(data, measure) {
  set.seed(1)
  fold <- sample(rep_len(1:3, nrow(data)))
  rowMeans(sapply(1:3, function(k) {
    measure(data[fold != k, ], data[fold == k, ])
  }))
}

beside_woebin <- function(train, test) {
  model <- semi_naive_bayes(y ~ ., train)
  card <- nb_scorecard(model)
  peer <- fit_woe(train)
  c(
    model = model_auc(model, test), card = model_auc(card, test),
    woebin = auc(peer$risk(test), test$y), card_bins = card_bins(card),
    woebin_bins = peer$bins
  )
}

ten_features <- function(train, test) {
  model <- semi_naive_bayes(y ~ ., train)
  small <- nb_select(model, top = 10L)
  card <- nb_scorecard(small)
  c(
    all = model_auc(model, test), ten = model_auc(small, test),
    card = model_auc(card, test), card_bins = card_bins(card)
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
    round(t(vapply(sets, held_out, numeric(5L), beside_woebin)), 4L)
  )
  print(areas, row.names = FALSE)
  utils::write.csv(areas, "vignettes/scorecard-auc.csv", row.names = FALSE)
}
if ("select" %in% parts) {
  patients <- credit_set("ad_data", "modeldata", "Class", "Impaired")
  areas <- round(t(held_out(patients, ten_features)), 4L)
  print(areas)
  utils::write.csv(areas, "vignettes/scorecard-select.csv", row.names = FALSE)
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
