# A fit to features that were selected on its own rows is too sure: noise that
# was picked for fitting those rows fits them in any inner fold too. The outer
# folds select for themselves, so they show what share of the evidence holds.

# In nats. Noise often gains so much from a share that is fitted to it, since
# the folds share their training rows.
chance_gain <- 2

fits_after_selecting <- function(candidate, training) {
  candidate$method != "plain" &&
    isTRUE(candidate$top < length(training$inputs$names))
}

# The candidate with that share as `temper`, and its `scores` tempered by it.
# `prior` has the log prior behind each score, and `cases` counts the cases.
temper_candidate <- function(candidate, prior, labels, cases) {
  evidence <- replace(candidate$scores - prior, which(prior == -Inf), 0)
  loss <- function(share) {
    prob <- finish_scores(prior + share * evidence, "prob")
    in_core(core_losses(prob, labels))[["log_loss"]] / sum(labels$totals)
  }
  best <- stats::optimize(loss, 0:1, tol = 1e-3)
  gain <- max(loss(0) - best$objective, 0) * cases
  candidate$temper <- best$minimum * gain^2 / (gain^2 + chance_gain^2)
  candidate$scores <- prior + candidate$temper * evidence
  candidate
}

# The fitted model with all its evidence multiplied by `share`.
temper_model <- function(model, share) {
  scaled <- function(terms) {
    tables <- vapply(terms, is.matrix, NA)
    terms[tables] <- lapply(terms[tables], `*`, share)
    if (!is.null(terms[["tables"]])) terms$tables <- scaled(terms$tables)
    terms
  }
  for (id in names(model$groups)) {
    model$groups[[id]]$terms <- scaled(model$groups[[id]]$terms)
  }
  for (i in seq_along(model[["imputation"]]$targets)) {
    target <- model$imputation$targets[[i]]
    model$imputation$targets[[i]]$constant <- share * target$constant
  }
  model$intercept <- share * model$intercept
  model$calibration$weights <- share * model$calibration$weights
  model$calibration$temperature <- share * model$calibration$temperature
  # The fit's own folds had the same features, so their scores flatter it.
  model$calibration$scores <- NULL
  if (!is.null(model[["pairs"]])) model$pairs <- rank_pairs(model)
  model
}
