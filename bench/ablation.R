# What each stage of semi_naive_bayes() is worth: the rise in mean held-out log
# loss when it is switched off. From the repository's root:
#   Rscript bench/ablation.R [STAGE...], each by the start of its name
# With no names, it writes vignettes/accuracy-ablation.csv.
library(nbayes)
source("bench/held-out.R")
source("bench/held-out-tables.R")

nothing <- function(original) function(...) NULL

without_learner <- function(term) {
  function(original) {
    function(...) Filter(function(x) x$term[1L] != term, original(...))
  }
}

# Each stage names an object of the package, and makes its replacement from it.
stages <- list(
  `Linear learner` = list(linear_learners = nothing),
  `Kernel learners` = list(counted_learners = without_learner("kernel")),
  `Normal learners` = list(counted_learners = without_learner("gaussian")),
  `Learners of pairs` = list(most_counted_pairs = function(original) 0L),
  `Wider search for pairs` = list(search_budget = function(original) 0),
  `Shrinkage to the base rates` =
    list(shrinkage_factor = function(original) function(...) 1),
  Backfitting = list(backfit_rounds = function(original) 0L),
  Imputation = list(add_imputation = function(original) function(x, ...) x)
)

read_all <- function(tables, read) {
  lapply(split(tables, seq_len(nrow(tables))), read)
}
small <- read_all(small_tables, read_data_set)
large <- read_all(large_tables, read_table)

mean_losses <- function(stage = list()) {
  for (name in names(stage)) {
    original <- utils::getFromNamespace(name, "nbayes")
    utils::assignInNamespace(name, stage[[name]](original), "nbayes")
    on.exit(utils::assignInNamespace(name, original, "nbayes"))
  }
  loss <- function(data, folds = small_folds(nrow(data$x))) {
    semi <- nbayes_prob(nbayes::semi_naive_bayes)
    score_on_folds(semi, data$x, data$y, folds)$log_loss
  }
  c(
    small = mean(vapply(small, loss, 0)),
    large = mean(vapply(large, loss, 0, folds = 1L))
  )
}

named <- commandArgs(trailingOnly = TRUE)
if (length(named) > 0L) stages <- stages[match.arg(named, names(stages), TRUE)]
whole <- mean_losses()
rises <- t(vapply(stages, mean_losses, whole) - whole)
figures <- data.frame(stage = names(stages), round(rises, 4L), row.names = NULL)
print(figures)
if (length(named) == 0L) invisible(save_figures(figures, "ablation"))
