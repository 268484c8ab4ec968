# calibrated_naive_bayes() beside the peers and multinomial regression, and its
# cost on a million rows. From the repository's root:
#   Rscript bench/calibration.R [scores] [others] [speed]
# `others` are data sets that played no part in choosing the method's constants.
library(nbayes)
source("bench/speed-workloads.R")

data_sets <- utils::read.table(header = TRUE, text = "
  part   name                 package   response   drop
  scores iris                 datasets  Species    -
  scores Sonar                mlbench   Class      -
  scores Ionosphere           mlbench   Class      -
  scores Glass                mlbench   Type       -
  scores Vehicle              mlbench   Class      -
  scores Vowel                mlbench   Class      -
  scores PimaIndiansDiabetes2 mlbench   diabetes   -
  scores BreastCancer         mlbench   Class      Id
  scores HouseVotes84         mlbench   Class      -
  scores Soybean              mlbench   Class      -
  scores Satellite            mlbench   classes    -
  scores DNA                  mlbench   Class      -
  scores spam                 kernlab   type       -
  scores credit_data          modeldata Status     -
  scores mlc_churn            modeldata churn      -
  scores attrition            modeldata Attrition  -
  others Zoo                  mlbench   type       -
  others musk                 kernlab   Class      -
  others promotergene         kernlab   Class      -
  others cells                modeldata class      case
  others hpc_data             modeldata class      -
  others ad_data              modeldata Class      -
  others penguins             modeldata species    -
  others wa_churn             modeldata churn      -
")

read_data_set <- function(about) {
  place <- new.env()
  utils::data(list = about$name, package = about$package, envir = place)
  data <- as.data.frame(place[[about$name]])
  x <- data[setdiff(names(data), c(about$response, about$drop))]
  list(x = x, y = data[[about$response]])
}

# Medians and modes of the training rows fill the gaps; columns are scaled.
multinom_prob <- function(x, y, new) {
  train <- seq_len(nrow(x))
  filled <- lapply(rbind(x, new), function(column) {
    if (is.numeric(column)) {
      middle <- stats::median(column[train], na.rm = TRUE)
      column[is.na(column)] <- middle
      return((column - middle) / max(stats::sd(column[train]), 1e-9))
    }
    column <- factor(column, ordered = FALSE)
    replace(column, is.na(column), names(which.max(table(column[train]))))
  })
  filled <- as.data.frame(Filter(function(v) nlevels(v) != 1L, filled))
  fit <- nnet::multinom(y ~ ., cbind(filled[train, ], y = y),
    decay = 0.1, maxit = 300L, MaxNWts = 1e5, trace = FALSE
  )
  prob <- stats::predict(fit, filled[-train, ], type = "probs")
  if (is.matrix(prob)) prob else cbind(1 - prob, prob)
}

naivebayes_prob <- function(...) {
  function(x, y, new) {
    predict_prob(naivebayes::naive_bayes(x, y, laplace = 1, ...), new)
  }
}

contenders <- list(
  e1071 = function(x, y, new) {
    predict_raw(e1071::naiveBayes(x, y, laplace = 1), new)
  },
  naivebayes = naivebayes_prob(),
  "+kernel" = naivebayes_prob(usekernel = TRUE),
  multinom = multinom_prob,
  calibrated = function(x, y, new) {
    predict_prob(calibrated_naive_bayes(x, y), new)
  }
)

# A row for which a contender gives no probabilities gets equal ones.
held_out_scores <- function(contender, x, y) {
  set.seed(1)
  fold <- stats::ave(seq_along(y), y, FUN = function(i) {
    sample(rep_len(1:5, length(i)))
  })
  prob <- matrix(NA_real_, length(y), nlevels(y))
  for (k in 1:5) {
    out <- fold == k
    prob[out, ] <- suppressWarnings(contender(x[!out, ], y[!out], x[out, ]))
  }
  failed <- !is.finite(rowSums(prob))
  prob[failed, ] <- 1 / nlevels(y)
  c(
    accuracy = 100 * mean(max.col(prob, "first") == as.integer(y)),
    log_loss = -mean(log(pmax(prob[cbind(seq_along(y), y)], 1e-15))),
    failed = sum(failed)
  )
}

print_scores <- function(part) {
  chosen <- data_sets[data_sets$part == part, ]
  scores <- sapply(split(chosen, chosen$name)[chosen$name], function(about) {
    data <- read_data_set(about)
    vapply(contenders, held_out_scores, numeric(3L), data$x, data$y)
  }, simplify = "array")
  show <- function(title, measure, digits) {
    table <- t(scores[measure, , ])
    cat("\n", title, "\n", sep = "")
    print(round(rbind(table, mean = colMeans(table)), digits))
  }
  show("Accuracy (%), 5 stratified folds", "accuracy", 1L)
  show("Log loss", "log_loss", 3L)
  cat("\nRows with no prediction, scored as equal probabilities\n")
  print(rowSums(scores["failed", , ]))
}

# The most that R's heap grows during a call, in MB, garbage included.
heap_growth <- function(run) {
  before <- sum(gc(reset = TRUE)[, 2L])
  run()
  after <- gc()
  sum(after[, ncol(after)]) - before
}

print_speed <- function(rows) {
  set.seed(1)
  y <- draw_classes(rows, 5L)
  # A shared part makes the columns correlated, so the weights have work to do.
  shared <- stats::rnorm(rows)
  x <- as.data.frame(lapply(draw_numbers(y, 20L), `+`, shared))
  fits <- list(
    kernel = function() naive_bayes(x, y, usekernel = TRUE),
    calibrated = function() calibrated_naive_bayes(x, y)
  )
  best <- function(run) min(replicate(3L, system.time(run())[["elapsed"]]))
  figures <- vapply(fits, function(fit) {
    model <- fit()
    c(
      "fit (s)" = best(fit),
      "predict (s)" = best(function() predict_prob(model, x)),
      "heap growth in fit (MB)" = heap_growth(fit),
      "score terms (MB)" = utils::object.size(model$groups$kernel$terms) / 2^20
    )
  }, numeric(4L))
  cat(
    "\n", format(rows, big.mark = ",", scientific = FALSE), " x 20 (",
    format(utils::object.size(x), units = "MB"), "), 5 classes; best of 3\n",
    sep = ""
  )
  print(round(cbind(figures, ratio = figures[, 2L] / figures[, 1L]), 2L))
}

parts <- commandArgs(trailingOnly = TRUE)
if (length(parts) == 0L) parts <- c("scores", "others", "speed")
for (part in setdiff(parts, "speed")) print_scores(part)
if ("speed" %in% parts) print_speed(1e6)
