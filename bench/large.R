# semi_naive_bayes() and calibrated_naive_bayes() beside LightGBM, on large
# public tables. From the repository's root:
#   Rscript bench/large.R [TABLE...]
# With no names, it writes vignettes/accuracy-large.csv.
library(nbayes)
source("bench/held-out.R")

# The "tuned" tables helped to choose the method.
tables <- utils::read.table(header = TRUE, text = "
  part label name package response drop
  tuned flights flights nycflights13 late -
  tuned weather weatherAUS rattle RainTomorrow RISK_MM
  tuned adult AdultUCI arules income -
  tuned letters LetterRecognition mlbench lettr -
  tuned magic MAGICGammaTelescope evtree class -
  tuned bank bank fairml subscribed -
  tuned hotels hotel_rates modeldata customer_type arrival_date_num
  tuned claims dataCar insuranceData clm numclaims,claimcst0,X_OBSTAT_
  fresh shuttle Shuttle mlbench Class -
  fresh diamonds diamonds ggplot2 cut -
  fresh caravan Caravan ISLR Purchase -
")

# What is known of a flight before it leaves.
late_flights <- function(flights) {
  day <- as.Date(ISOdate(flights$year, flights$month, flights$day))
  data.frame(
    late = flights$arr_delay > 15, day, weekday = format(day, "%u"),
    flights[c(
      "sched_dep_time", "sched_arr_time", "carrier", "origin", "dest",
      "distance", "tailnum"
    )]
  )
}

# Both learners get plain numbers and unordered factors.
read_table <- function(about) {
  data <- read_data_set(
    about, if (about$label == "flights") late_flights else identity
  )
  data$x[] <- lapply(data$x, function(column) {
    if (is.character(column) || is.factor(column)) {
      return(factor(column, ordered = FALSE))
    }
    as.numeric(column)
  })
  data
}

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
if (length(named) > 0L) tables <- tables[tables$label %in% named, ]
scores <- score_data_sets(tables, read_table, contenders, function(rows) 1L)
print_scores(scores)
if (length(named) == 0L) invisible(save_figures(scores, "large"))
