# Folds whose models are each fitted from their rows: those with fitted weights,
# and splits that are no partition of the rows.

# As counted_folds().
refitted_folds <- function(training, candidates, folds) {
  places <- split_rows(folds$fold, folds$count)
  fold_scores <- function(fold, candidates) {
    rows <- folds$train[[fold]] %||% which(folds$fold != fold)
    own <- training_rows(training, rows)
    held <- places[[fold]]
    held <- take_table_rows(training$table, folds$row[held] %||% held)
    lapply(candidates, function(candidate) {
      model <- fit_candidate(own, candidate, progress = FALSE)
      model$log_prior <- fold_prior(model, folds$totals)
      sources <- lapply(model$groups, group_source, held, model$inputs)
      score_sources(model_scorer(model), sources, "log_joint")
    })
  }
  judge <- function(candidates, step) {
    by_fold <- lapply(seq_along(places), function(fold) {
      on.exit(step())
      within_fold(fold, fold_scores(fold, candidates))
    })
    lapply(seq_along(candidates), function(i) {
      own <- lapply(by_fold, `[[`, i)
      scores <- stack_folds(own, places, length(folds$fold), training$classes)
      c(candidates[[i]], list(scores = scores))
    })
  }
  list(judge = judge, fit = function(...) fit_candidate(training, ...))
}

# The fit on all the rows gives the warnings.
within_fold <- function(fold, code) {
  tryCatch(
    suppressWarnings(code, classes = "nbayes_warning"),
    nbayes_error = function(condition) {
      abort("In fold ", fold, " of `folds`: ", conditionMessage(condition))
    }
  )
}

fit_candidate <- function(training, candidate, call = NULL, progress = TRUE) {
  settings <- candidate$settings
  training$groups <- lapply(training$groups, with_settings, settings)
  top <- candidate$top
  if (candidate$method == "plain") {
    if (!is.finite(top)) {
      return(fit_training(training, settings, call))
    }
    summary <- summarise_training(training)
    return(plain_top(summary, settings, top, training, call))
  }
  pairs <- candidate$pairs
  whole <- function() fit_weighted(training, settings, call, pairs, progress)
  if (!isTRUE(top < length(training$inputs$names))) {
    return(whole())
  }
  found <- if (candidate$method == "semi") whole()$pairs
  fit_top(training, settings, call, pairs, top, found, progress)
}
