# semi_naive_bayes() and calibrated_naive_bayes() beside LightGBM, on large
# public tables. From the repository's root:
#   Rscript bench/large.R [TABLE...]
# With no names, it writes vignettes/accuracy-large.csv.
library(nbayes)
source("bench/held-out.R")
source("bench/held-out-tables.R")

# At its defaults, with the rounds chosen on a tenth of the rows. It has one
# thread, since idle OpenMP threads spin and would add to its processor time.
lightgbm_prob <- function(x, y, new) {
  set.seed(1)
  judging <- sample(length(y), length(y) %/% 10L)
  as_dataset <- function(rows, ...) {
    lightgbm::lgb.Dataset(
      data.matrix(x)[rows, , drop = FALSE],
      label = as.integer(y)[rows] - 1L,
      categorical_feature = unname(which(vapply(x, is.factor, NA))), ...
    )
  }
  params <- if (nlevels(y) == 2L) {
    list(objective = "binary")
  } else {
    list(objective = "multiclass", num_class = nlevels(y), lambda_l2 = 1)
  }
  train <- as_dataset(-judging)
  model <- lightgbm::lgb.train(
    c(params, num_threads = 1L), train, 2000L,
    valids = list(held = as_dataset(judging, reference = train)),
    early_stopping_rounds = 30L, verbose = -1L
  )
  prob <-
    stats::predict(model, data.matrix(new), params = list(num_threads = 1L))
  if (is.matrix(prob)) prob else cbind(1 - prob, prob)
}

contenders <- list(
  calibrated = nbayes_prob(calibrated_naive_bayes),
  semi = nbayes_prob(semi_naive_bayes), lightgbm = lightgbm_prob
)

named <- commandArgs(trailingOnly = TRUE)
tables <- large_tables[length(named) == 0L | large_tables$label %in% named, ]
scores <- score_data_sets(tables, read_table, contenders, function(rows) 1L)
print_scores(scores)
if (length(named) == 0L) invisible(save_figures(scores, "large"))
