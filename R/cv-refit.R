# Folds whose models are each fitted from their rows: those with fitted weights,
# and splits that are no partition of the rows.

# As counted_folds(). `labels` are those of the held-out rows.
refitted_folds <- function(training, candidates, folds, labels) {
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
      list(
        scores = score_sources(model_scorer(model), sources, "log_joint"),
        prior = each_class(model$log_prior, held$rows)
      )
    })
  }
  judge <- function(candidates, step) {
    by_fold <- lapply(seq_along(places), function(fold) {
      on.exit(step())
      within_fold(fold, fold_scores(fold, candidates))
    })
    lapply(seq_along(candidates), function(i) {
      stacked <- function(name) {
        own <- lapply(by_fold, function(fold) fold[[i]][[name]])
        stack_folds(own, places, length(folds$fold), training$classes)
      }
      candidate <- c(candidates[[i]], list(scores = stacked("scores")))
      if (!fits_after_selecting(candidate, training)) {
        return(candidate)
      }
      temper_candidate(candidate, stacked("prior"), labels, folds$observations)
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
  if (is.finite(candidate$top)) {
    kept <- select_top(summarise_training(training), candidate, training)
    settings <- without_features(
      settings, setdiff(training$inputs$names, kept$inputs$names)
    )
    training <- select_training(training, kept)
    settings$keep_data <- FALSE
  }
  if (candidate$method == "plain") {
    return(fit_training(training, settings, call))
  }
  model <- fit_weighted(training, settings, call, candidate$pairs, progress)
  share <- candidate$temper
  if (is.null(share)) model else temper_model(model, share)
}

# The arguments that only the fitted methods take. Each names some features.
feature_constraints <- c("monotone", "special")

without_features <- function(settings, features) {
  for (name in intersect(feature_constraints, names(settings))) {
    kept <- settings[[name]][!names(settings[[name]]) %in% features]
    settings[[name]] <- if (length(kept) > 0L) kept
  }
  settings
}

# The training set with only the features of the summary `kept`.
select_training <- function(training, kept) {
  inputs <- kept$inputs
  if (!is.null(inputs$recipe$pairs)) {
    inputs$recipe$pairs <-
      Filter(function(pair) all(pair %in% inputs$names), inputs$recipe$pairs)
  }
  training$inputs <- inputs
  training$groups <- lapply(kept$groups, function(group) {
    replace(training$groups[[group$id]], "features", list(group$features))
  })
  training$table$blocks <-
    training$table$blocks[names(training$table$blocks) %in% names(kept$groups)]
  training[names(training) != "data"]
}

# A training set with a copy of some of the rows, which may repeat.
training_rows <- function(training, rows,
                          weights = training$labels$weights[rows]) {
  table <- take_table_rows(training$table, rows)
  own <- label_table(table, training$y[rows], weights, training$inputs, "data")
  own$clusters <- training[["clusters"]][rows]
  replace(training[names(training) != "data"], names(own), own)
}

take_table_rows <- function(table, rows) {
  if (isS4(table$data)) check_installed("Matrix", "to read a sparse matrix")
  table$data <- if (is.list(table$data)) {
    lapply(table$data, column_rows, rows)
  } else {
    table$data[rows, , drop = FALSE]
  }
  table$rows <- length(rows)
  if (!is.null(table$missing)) table$missing <- which(rows %in% table$missing)
  if (!is.null(table$blocks)) {
    table$blocks <- lapply(table$blocks, take_table_rows, rows)
  }
  table
}
