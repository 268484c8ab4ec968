# Scores the rows that each fold holds out, with the model of its other rows.

# A fold's rows lie all over the data, so folds of so many rows are scored
# together in one pass. Shorter ones can be too many to hold all their models.
long_fold_rows <- 4096L

# By candidate, the out-of-fold log joint scores. With no `plan` from
# plan_folds(), each model is fitted from its rows. step() reports progress.
held_out_scores <- function(training, folds, candidates, plan, step) {
  places <- split_rows(folds$fold, folds$count)
  together <- isTRUE(plan$dense) && mean(lengths(places)) >= long_fold_rows &&
    !any(is.finite(joined(candidates, "top")))
  by_fold <- list()
  visit <- function(fold, estimate) {
    rows <- folds$row[places[[fold]]] %||% places[[fold]]
    held <- if (!together) take_table_rows(training$table, rows)
    by_fold[[fold]] <<- within_fold(fold, lapply(candidates, function(x) {
      model <- estimate(x)
      model$log_prior <- fold_prior(model, folds$totals)
      if (together) whole_scorer(model, plan) else joint_scores(model, held)
    }))
    step()
  }
  if (is.null(plan)) {
    for (fold in seq_along(places)) visit(fold, refitter(training, folds, fold))
  } else {
    each_fold(plan, visit)
  }
  sources <- if (together) {
    lapply(plan$summary$groups, group_source, training$table, training$inputs)
  }
  lapply(seq_along(candidates), function(i) {
    own <- lapply(by_fold, `[[`, i)
    if (!together) {
      return(stack_folds(own, places, length(folds$fold), training$classes))
    }
    in_core(
      core_score_folds(own, sources, folds$fold, training$classes, threading())
    )
  })
}

# As fold_estimator().
refitter <- function(training, folds, fold) {
  rows <- folds$train[[fold]] %||% which(folds$fold != fold)
  own <- training_rows(training, rows)
  function(candidate) fit_candidate(own, candidate, progress = FALSE)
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

# The bare model. A plain candidate may bring the `summary` of `training`.
fit_candidate <- function(training, candidate, call = NULL, progress = TRUE) {
  settings <- candidate$settings
  training$groups <- assign_groups(training$table, settings)
  top <- candidate$top
  if (candidate$method == "plain") {
    summary <- candidate[["summary"]] %||% summarise_training(training)
    summary$groups <- lapply(summary$groups, with_settings, settings)
    if (!is.finite(top)) {
      return(new_model(summary, settings, call, training$data))
    }
    features <- most_important(summary, settings, top, training)
    settings$keep_data <- FALSE
    return(new_model(select_summary(summary, features), settings, call))
  }
  pairs <- candidate$pairs
  whole <- function() fit_weighted(training, settings, call, pairs, progress)
  if (!isTRUE(top < length(training$inputs$names))) {
    return(whole())
  }
  found <- if (candidate$method == "semi") whole()$pairs
  fit_top(training, settings, call, pairs, top, found, progress)
}
