# Stacking: a weight for each base learner, by the penalised log loss of their
# held-out values.

# Each multiplies a squared distance, and is added to the summed log loss.
# `tied` draws a shared weight to 0, and `free` a learner's own to the shared
# one. That rises by `crowded` times the number of learners to a row.
penalties <- c(tied = 0.5, free = 5, crowded = 20, intercept = 0.02)

# The least gain per row that is worth another step, over the root of the rows:
# with more of them, steps cost more and backfitting mends what is left. Past
# the bound, correlated terms are left with too much weight for it to mend.
loss_tolerance <- function(rows) min(7e-7 * sqrt(rows), 4e-5)
# It is so many times that for weights by class, which settle slowly.
class_leeway <- 5
# The curvature knows nothing of correlated terms, so a full step overshoots.
first_step <- 0.3

# Weights of 0 or more for the `held_out` terms, by L-BFGS-B. They begin at
# `start`, which is a matrix for a weight per class, and are shrunk to `centre`.
fit_weights <- function(held_out, sample, start, centre = 0 * start,
                        penalty = penalties[["tied"]],
                        intercept = numeric(sample$classes)) {
  x <- c(start, intercept)
  is_weight <- seq_along(x) <= length(start)
  # The core has a weight per class, unless there are two.
  columns <- if (sample$classes > 2L) sample$classes else 1L
  place <- rep_len(seq_along(start), NROW(start) * columns)
  offset <- c(0 * place, sample$offset)
  place <- c(place, which(!is_weight))
  centre <- c(centre, 0 * intercept)
  penalty <- ifelse(is_weight, penalty, penalties[["intercept"]])
  threads <- threading()
  evaluate <- function(x, full = FALSE) {
    own <- x[place] + offset
    c(core_stacking_loss(sample, held_out, own, full, threads), list(x = x))
  }
  last <- in_core(evaluate(x, full = TRUE))
  at <- function(x) {
    if (max(abs(x - last$x)) > 1e-12) last <<- evaluate(x)
    last
  }
  total <- sum(sample$weights)
  tolerance <- loss_tolerance(total) * if (is.matrix(start)) class_leeway else 1
  curvature <- sum_by(last$curvature, place) + 2 * penalty
  best <- stats::optim(
    x, function(x) at(x)$loss + sum(penalty * (x - centre)^2),
    function(x) sum_by(at(x)$gradient, place) + 2 * penalty * (x - centre),
    method = "L-BFGS-B", lower = ifelse(is_weight, 0, -Inf),
    control = list(
      fnscale = total, parscale = sqrt(first_step * total / curvature),
      factr = tolerance / .Machine$double.eps, lmm = 12L
    )
  )
  list(
    weights = pmax(best$par[is_weight], 0), intercept = best$par[!is_weight],
    loss = best$value, prob = function() evaluate(best$par, full = TRUE)$prob
  )
}

# Each step frees what the last one tied. Here the naive learners share the
# temperature, and then those of a kind share a weight. `before` is a result for
# the leading learners.
tie_weights <- function(learners, sample, before = NULL) {
  term <- joined(learners, "term")
  naive <- rep(joined(learners, "naive"), learner_sizes(learners))
  fit_tied <- function(tie, ...) {
    held_out <- lapply(learners, `[[`, "held_out")
    sums <- in_core(core_tie_terms(sample, held_out, tie, threading()))
    fit_weights(sums["held_out"], sample, ...)
  }
  fit <- before$tied %||% fit_tied(as.integer(naive), 0)
  temperature <- before$temperature %||% fit$weights
  kind <- match(term, unique(term))
  start <- before$tied$weights %||% (temperature * naive[!duplicated(term)])
  start <- c(start, numeric(max(kind) - length(start)))
  tied <- fit_tied(kind, start, intercept = fit$intercept)
  stacked <- list(
    learners = learners, temperature = temperature, kind = kind,
    tied = tied[c("weights", "intercept", "loss")]
  )
  tied$weights <- tied$weights[kind]
  with_weights(stacked, tied, sample)
}

# Then each learner has a weight of its own, and then one per class.
free_weights <- function(stacked, sample) {
  held_out <- lapply(stacked$learners, `[[`, "held_out")
  kind <- stacked$kind
  penalty <- penalties[["free"]] +
    penalties[["crowded"]] * length(kind) / sum(sample$weights)
  # A learner that is the only one of its kind keeps the penalty that it had.
  # No other is drawn past 1, as its own rows may say nothing against that.
  alone <- tabulate(kind)[kind] == 1L
  start <- stacked$tied$weights[kind]
  fit <- fit_weights(
    held_out, sample, start, pmin(start, 1) * !alone,
    ifelse(alone, penalties[["tied"]], penalty), stacked$tied$intercept
  )
  if (sample$classes > 2L) {
    start <- matrix(fit$weights, length(kind), sample$classes)
    fit <- fit_weights(held_out, sample, start, start, penalty, fit$intercept)
  }
  with_weights(stacked, fit, sample)
}

learner_sizes <- function(learners) lengths(lapply(learners, `[[`, "term"))

# With the shrunk `fit`: its learners x classes `weights`, in all and in each of
# the `learners`, its `intercept`, and the `prob` of the sample's rows.
with_weights <- function(stacked, fit, sample) {
  kept <- shrinkage_factor(stacked$tied$loss, sample)
  weights <- kept * matrix(fit$weights, length(stacked$kind), sample$classes)
  owner <- rep(seq_along(stacked$learners), learner_sizes(stacked$learners))
  for (l in seq_along(stacked$learners)) {
    stacked$learners[[l]]$weights <- weights[owner == l, , drop = FALSE]
  }
  base_rates <- each_class(exp((1 - kept) * sample$offset), length(sample$row))
  odds <- fit$prob()^kept * base_rates
  stacked[c("weights", "intercept", "prob")] <-
    list(weights, kept * fit$intercept, odds / rowSums(odds))
  stacked
}

# Folds share training rows, so even noise beats the base rates by a little, and
# by more among many features. A gain that is not well above that is shrunk.
shrinkage_factor <- function(loss, sample) {
  totals <- exp(sample$offset)
  gain <- max(-sum(totals * log(totals / sum(totals))) - loss, 0)
  chance <- log(length(sample$bins) + 1)
  if (chance > 0) gain^2 / (gain^2 + chance^2) else 1
}

# The classes x cells sum of the weighted learners, for the first `count` cells.
stacked_table <- function(stacked, count) {
  total <- matrix(0, ncol(stacked$weights), count)
  for (own in stacked$learners) {
    if (is.null(own$cell)) next
    weighted <- own$table * t(own$weights)[, own$owner, drop = FALSE]
    total[, own$cell] <- total[, own$cell] + weighted
  }
  total
}

# A classes x columns matrix, with zeros for the classes that have no rows.
all_classes <- function(values, live) {
  if (all(live)) {
    return(values)
  }
  full <- matrix(0, length(live), ncol(values))
  full[live, ] <- values
  full
}

write_stacking <- function(model, stacked, sample) {
  live <- sample$live
  for (own in stacked$learners) {
    if (is.null(own$write)) next
    model$groups[[own$id]] <-
      own$write(model$groups[[own$id]], all_classes(t(own$weights), live))
  }
  model$groups <- lapply(model$groups, `[[<-`, "reweighted", TRUE)
  # A scoring rule has no prior of its own, but the weights assume one.
  model$log_prior <- log(class_prior(model))
  model$intercept[live] <- stacked$intercept
  weights <- t(all_classes(t(stacked$weights), live))
  colnames(weights) <- model$classes
  model$calibration <- list(
    temperature = stacked$temperature, weights = weights,
    feature = joined(stacked$learners, "feature"),
    term = joined(stacked$learners, "term"),
    scores = sample_scores(stacked$prob, sample, model$class_weights[live])
  )
  model
}

# Accuracy and log loss, with the classes back at their shares of all rows.
sample_scores <- function(prob, sample, totals) {
  ratio <- totals / sum(totals) / exp(sample$offset)
  prob <- prob * each_class(ratio, nrow(prob))
  sample$weights <- sample$weights * ratio[sample$class]
  loss_sums(prob / rowSums(prob), sample)[1L, c("accuracy", "log_loss")]
}
