# Calibrated and semi-naive models of some of a training set's features.

# Choosing k of p features gains about log(choose(p, k)) nats by chance. Below
# this share of all that the model gains, that is not worth correcting.
negligible_optimism <- 0.05

shrinkage_folds <- 5L

# In nats. Noise often gains so much from a factor that is fitted to it, since
# the folds share their training rows.
chance_gain <- 2

# The bare model of the `top` features. `pairs` is as for fit_weighted(), and
# `found` has the pairs of the model of all the features.
fit_top <- function(training, settings, call, pairs, top, found = NULL,
                    progress = TRUE) {
  fit <- function(training, progress = FALSE) {
    features <- top_features(training, settings, top, found)
    fit_features(training, features, settings, call, pairs, progress)
  }
  model <- fit(training, progress)
  count <- length(training$inputs$names)
  if (top >= count) {
    return(model)
  }
  sources <- training_sources(training, blanks = FALSE)
  rows <- observation_rows(sources, training)
  judged <- take_evenly(which(rows$weights > 0), selection_rows[2L])
  judged <- training_rows(training, judged, rows$weights[judged])
  gain <- evidence_gain(added_scores(model, judged$table), judged$labels)
  observations <- sum(rows$effective)
  if (lchoose(count, top) < negligible_optimism * observations * gain(1)) {
    return(model)
  }
  clusters <- find_clusters(sources, training$labels, training[["clusters"]])
  shrink_model(model, held_share(fit, training, clusters, observations))
}

top_features <- function(training, settings, top, found) {
  names <- training$inputs$names
  if (top >= length(names)) {
    return(names)
  }
  sources <- training_sources(training, blanks = FALSE)
  if (any(vapply(sources, function(source) isS4(source$data), NA))) {
    # A vocabulary is too large to fill in, and its words overlap little.
    summary <- summarise_training(training, sources)
    return(most_important(summary, settings, top, training))
  }
  found <- found[found$first %in% names & found$second %in% names, ]
  rows <- observation_rows(sources, training)
  forward_selection(sources, rows, top, settings$special, found)
}

fit_features <- function(training, features, settings, call, pairs, progress) {
  dropped <- setdiff(training$inputs$names, features)
  training <- select_training(training, features)
  fit_weighted(
    training, without_features(settings, dropped), call, pairs, progress
  )
}

without_features <- function(settings, features) {
  for (name in intersect(feature_constraints, names(settings))) {
    kept <- settings[[name]][!names(settings[[name]]) %in% features]
    settings[[name]] <- if (length(kept) > 0L) kept
  }
  settings
}

# What the model adds to each class's log prior, by row.
added_scores <- function(model, table) {
  sources <- lapply(model$groups, group_source, table, model$inputs)
  scorer <- replace(model_scorer(model), "offset", list(model$intercept))
  score_sources(scorer, sources, "log_joint")
}

# A function of a share of the `evidence`: by how much it lowers the mean log
# loss of the classes' shares.
evidence_gain <- function(evidence, labels) {
  prior <- each_class(log(proportions(labels$totals)), nrow(evidence))
  loss <- function(share) {
    prob <- finish_scores(prior + share * evidence, "prob")
    mean_losses(loss_sums(prob, labels))[["log_loss"]]
  }
  guessing <- loss(0)
  function(share) guessing - loss(share)
}

# A fit to features that were chosen on its own rows is too sure. Folds that
# choose for themselves show what share of its evidence holds for other rows.
held_share <- function(fit, training, clusters, observations) {
  count <- min(shrinkage_folds, sum(tabulate(clusters$cluster) > 0L))
  if (count < 2L) {
    return(0)
  }
  folds <- draw_folds(count, training$labels, clusters, seed = 1L)
  if (!is.null(folds$share)) {
    weights <- (training$labels$weights[folds$row] %||% 1) * folds$share
    training <- training_rows(training, folds$row, weights)
  }
  places <- split_rows(folds$fold, folds$count)
  evidence <- lapply(seq_along(places), function(fold) {
    model <- suppressWarnings(
      fit(training_rows(training, which(folds$fold != fold))),
      classes = "nbayes_warning"
    )
    added_scores(model, take_table_rows(training$table, places[[fold]]))
  })
  evidence <-
    stack_folds(evidence, places, length(folds$fold), training$classes)
  gain <- evidence_gain(evidence, training$labels)
  best <- stats::optimize(gain, 0:1, maximum = TRUE, tol = 1e-3)
  nats <- max(best$objective, 0) * observations
  best$maximum * nats^2 / (nats^2 + chance_gain^2)
}

# The fitted model with all its evidence multiplied by `share`.
shrink_model <- function(model, share) {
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
