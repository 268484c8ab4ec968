# Fits the weights of the out-of-fold terms by penalised conditional likelihood.

# Each multiplies a squared distance, and is added to the summed log loss.
penalties <- c(tied = 0.5, term = 5, crowd = 20, intercept = 0.02)

# The least gain per case and step that is worth another step.
loss_tolerance <- 1e-4

# `tie` is each term's place among the weights, or 0. They start from `start`,
# which is a matrix for a weight per class, and are shrunk towards `centre`.
fit_tied <- function(parts, sample, tie, start = numeric(max(tie)),
                     centre = 0 * start, penalty = penalties[["tied"]],
                     intercept = numeric(sample$classes)) {
  classes <- sample$classes
  problem <- list(
    tie = tie, by_class = is.matrix(start), start = c(start, intercept),
    centre = c(centre, numeric(classes)),
    penalty = c(
      rep_len(penalty, length(start)), rep(penalties[["intercept"]], classes)
    ),
    tolerance = loss_tolerance * sum(sample$weights)
  )
  held_out <- lapply(parts, `[[`, "held_out")
  fit <- in_core(core_fit_weights(sample, held_out, problem, threading()))
  fit$weights <- fit$parameters[seq_along(start)]
  fit$intercept <- fit$parameters[length(start) + seq_len(classes)]
  fit
}

# Each stage frees what the last one tied: the naive terms share the
# temperature, then terms of one name share a weight, then each term has its
# own, and then one per class. `before` is a fit of the leading parts. The
# result has the terms x classes `weights`, in all and in each of its `parts`.
fit_weights <- function(parts, sample, before = NULL) {
  term <- joined(parts, "term")
  owner <- rep(seq_along(parts), lengths(lapply(parts, `[[`, "term")))
  naive <- joined(parts, "naive")[owner]
  fit <- before$tied %||% fit_tied(parts, sample, as.integer(naive))
  temperature <- before$temperature %||% fit$weights
  family <- match(term, unique(term))
  start <- before$tied$weights %||% (temperature * naive[!duplicated(term)])
  start <- c(start, numeric(max(family) - length(start)))
  tied <- fit_tied(parts, sample, family, start, intercept = fit$intercept)
  weights <- tied$weights[family]
  # The more weights there are to a row, the less each one is trusted.
  penalty <- penalties[["term"]] +
    penalties[["crowd"]] * length(term) / sum(sample$weights)
  free <- function(last) {
    fit_tied(parts, sample, seq_along(term), weights, weights, penalty, last)
  }
  fit <- free(tied$intercept)
  weights <- matrix(fit$weights, length(term), sample$classes)
  if (sample$classes > 2L) {
    fit <- free(fit$intercept)
    weights[] <- fit$weights
  }
  trust <- trust_in(tied$loss, sample)
  weights <- trust * weights
  for (p in seq_along(parts)) {
    parts[[p]]$weights <- weights[owner == p, , drop = FALSE]
  }
  guess <- each_class(exp((1 - trust) * sample$offset), nrow(fit$prob))
  odds <- fit$prob^trust * guess
  list(
    parts = parts, weights = weights, intercept = trust * fit$intercept,
    prob = odds / rowSums(odds), temperature = temperature, tied = tied
  )
}

# The fit with one more `part` of a single term, whose weight alone is fitted.
with_term <- function(fit, part, sample) {
  scores <- log(fit$prob + 1e-300) - each_class(sample$offset, nrow(fit$prob))
  parts <- list(in_core(core_score_term(sample, scores)), part)
  held <- c(1e6 * sum(sample$weights), penalties[["tied"]])
  found <- fit_tied(parts, sample, 1:2, c(1, 1), c(1, 0), held)
  part$weights <- matrix(found$weights[2L], 1L, sample$classes)
  fit$parts <- c(fit$parts, list(part))
  fit$weights <- rbind(fit$weights, part$weights)
  fit$tied$weights <- c(fit$tied$weights, found$weights[2L])
  fit$intercept <- fit$intercept + found$intercept
  replace(fit, "prob", found["prob"])
}

# Folds share training rows, so even noise beats guessing by a little, and by
# more among many features. A gain that is not well above that counts for less.
trust_in <- function(loss, sample) {
  totals <- exp(sample$offset)
  gain <- max(-sum(totals * log(totals / sum(totals))) - loss, 0)
  chance <- log(length(sample$cells) + 1)
  if (chance > 0) gain^2 / (gain^2 + chance^2) else 1
}
