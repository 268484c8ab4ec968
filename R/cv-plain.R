# The folds of plain models, from statistics that are counted once.
#
# A *candidate* is one row of the grid: list(method, settings, top, pairs).

# `judge(candidates, step)` gives each candidate back with its out-of-fold log
# joint `scores`, and `fit(candidate, call)` its bare model of all the rows.
counted_folds <- function(training, candidates, folds) {
  plan <- plan_folds(training, lapply(candidates, `[[`, "settings"), folds)
  fit <- function(candidate, call) {
    settings <- candidate$settings
    summary <- plan$summary
    summary$groups <- lapply(summary$groups, with_settings, settings)
    if (!is.finite(candidate$top)) {
      return(new_model(summary, settings, call, training$data))
    }
    plain_top(summary, settings, candidate$top, training, call)
  }
  judge <- function(candidates, step) {
    scores <- held_out_scores(plan, candidates, step)
    Map(function(x, scores) c(x, list(scores = scores)), candidates, scores)
  }
  list(fit = fit, judge = judge)
}

plain_top <- function(summary, settings, top, training, call) {
  features <- most_important(summary, settings, top, training)
  settings$keep_data <- FALSE
  new_model(select_summary(summary, features), settings, call)
}

# All that the folds need: `by_fold`, each group's statistics by fold and class;
# `totals`, the classes x folds weights; `rows`, each fold's rows; and
# `summary`, that of all the rows.
plan_folds <- function(training, grid, folds) {
  labels <- training$labels
  classes <- training$classes
  fold <- folds$fold
  count <- folds$count
  sources <- training_sources(training)
  check_model_size(sources, length(classes))
  check_cells(
    max(sum(vapply(sources, group_width, 0)), 1) * length(classes) * count,
    paste("The statistics of", count_of(count, "fold")), "Use fewer `folds`",
    min(max_cells(), .Machine$integer.max)
  )
  pairs <- fold_labels(
    labels$class, labels$classes, fold, count, labels$weights
  )
  totals <- matrix(pairs$totals, ncol = count)

  finest <- grid[[which.min(vapply(grid, `[[`, 0, "adjust"))]]
  training$groups <- lapply(training$groups, with_settings, finest)
  # The narrowest bandwidth needs the finest lattice. A fold's own bandwidth is
  # wider than that of all rows, and it is too small for a raw-value rule.
  settings <- finest
  settings$adjust <- min(settings$adjust, 1) * count^-0.2
  if (is.character(settings$bw)) settings$bw <- "nrd0"
  groups <- lapply(training$groups, with_settings, settings)
  plan <- list(
    sources = sources, labels = labels, totals = totals, fold = fold,
    rows = split_rows(fold, count), classes = classes, common = folds$totals,
    sparse = any(vapply(sources, function(source) isS4(source$data), NA)),
    by_fold = Map(collect_group, groups, sources, list(pairs)),
    table = training$table
  )
  plan$summary <- new_summary(training, function(group) {
    if (!group_kind(group)$exact) {
      return(collect_group(group, sources[[group$id]], labels))
    }
    add_folds(plan$by_fold[[group$id]], NULL, seq_len(count), plan)
  })
  plan$declared <- lapply(sources, `[[`, "declared")
  plan$sources <-
    lapply(plan$summary$groups, group_source, training$table, training$inputs)
  plan
}

# The group under other settings, with its statistics as they are.
with_settings <- function(group, settings) {
  group$settings <- new_group(group$likelihood, NULL, settings)$settings
  group
}

# The group with the statistics of `base`, which may be NULL, and of `folds`.
add_folds <- function(group, base, folds, plan) {
  size <- c(length(plan$classes), length(group$features))
  stats <- lapply(folds, fold_part, group = group, classes = size[1L])
  parts <- lapply(c(stats, if (!is.null(base)) list(base$stats)), function(x) {
    list(stats = x, rows = seq_len(size[1L]), columns = seq_len(size[2L]))
  })
  group$stats <- group_kind(group)$merge(parts, size, group$settings)
  if (!is.null(group$class_weights)) {
    weights <- matrix(group$class_weights, size[1L])[, folds, drop = FALSE]
    group$class_weights <- rowSums(weights) + (base$class_weights %||% 0)
  }
  group
}

# Calls visit(fold, groups) with the statistics of all the other folds. Halving
# shares the merges, so that leaving out single rows is not quadratic.
each_fold <- function(plan, visit, folds = seq_along(plan$rows),
                      others = list(NULL)) {
  if (length(folds) == 1L) {
    return(visit(folds, others))
  }
  first <- seq_len(length(folds) %/% 2L)
  for (half in list(first, -first)) {
    added <- list(folds[-half])
    merged <- Map(add_folds, plan$by_fold, others, added, list(plan))
    each_fold(plan, visit, folds[half], merged)
  }
}

held_out_scores <- function(plan, candidates, step) {
  # A fold's rows lie all over the data, so long folds are scored together in
  # one pass. Short ones can be too many for all their models to be held.
  together <- !plan$sparse && mean(lengths(plan$rows)) >= 4096L &&
    !any(is.finite(joined(candidates, "top")))
  by_fold <- list()
  each_fold(plan, function(fold, groups) {
    finish <- if (together) identity else fold_scorer(plan, plan$rows[[fold]])
    estimate <- fold_estimator(plan, fold, groups)
    by_fold[[fold]] <<- lapply(candidates, function(x) finish(estimate(x)))
    step()
  })
  lapply(seq_along(candidates), function(i) {
    own <- lapply(by_fold, `[[`, i)
    if (!together) {
      return(stack_folds(own, plan$rows, length(plan$fold), plan$classes))
    }
    in_core(
      core_score_folds(own, plan$sources, plan$fold, plan$classes, threading())
    )
  })
}

# A function that scores `rows` with a scorer, which lists its `features`.
fold_scorer <- function(plan, rows) {
  sources <- if (plan$sparse) {
    lapply(plan$sources, source_rows, rows)
  } else {
    lapply(plan$sources, c, list(selection = rows))
  }
  function(scorer) {
    own <- Map(source_features, sources[names(scorer$terms)], scorer$features)
    score_sources(scorer, own, "log_joint")
  }
}

source_features <- function(source, features) {
  if (length(features) < length(source$features)) {
    fields <- c("position", "features", "maps", "levels")
    kept <- match(features, source$features)
    source[fields] <- lapply(source[fields], `[`, kept)
  }
  source
}

# A function of a candidate that gives the scorer of all the other folds.
fold_estimator <- function(plan, fold, groups) {
  model <- plan$summary
  model$class_weights <- rowSums(plan$totals[, -fold, drop = FALSE])
  model$groups <- lapply(groups, function(group) {
    group$stats$ratio <- plan$summary$groups[[group$id]]$stats$ratio
    forget_held_out(group, plan$declared[[group$id]])
  })
  ranking <- NULL
  function(candidate) {
    model$settings <<- candidate$settings
    for (group in lapply(model$groups, with_settings, candidate$settings)) {
      # Kernels are slow to estimate, and `laplace` does not touch them.
      before <- model$groups[[group$id]]
      if (!is.null(before$terms) && identical(group, before)) next
      model$groups[[group$id]] <<- with_terms(group)
      ranking <<- NULL
    }
    groups <- model$groups
    if (isTRUE(candidate$top < length(joined(groups, "features")))) {
      ranking <<- ranking %||%
        rank_features(model, other_folds(plan, fold))$feature
      kept <- select_summary(model, utils::head(ranking, candidate$top))
      groups <- lapply(kept$groups, with_terms)
    }
    terms <- Map(spread_terms, groups, plan$summary$groups[names(groups)])
    offset <- fold_prior(model, plan$common)
    scorer <- new_scorer(plan$classes, offset, terms)
    c(scorer, list(features = lapply(groups, `[[`, "features")))
  }
}

other_folds <- function(plan, fold) {
  labels <- plan$labels
  class <- replace(labels$class, plan$rows[[fold]], NA)
  labels <- new_labels(class, labels$classes, labels$weights)
  list(table = plan$table, labels = labels)
}

# A direct fit would not know the words and the text levels that only the
# held-out fold has, and would not smooth over them.
forget_held_out <- function(group, declared) {
  stats <- group$stats
  if (!is.null(group[["block"]])) {
    return(narrow_group(group, which(colSums(stats$sum) > 0)))
  }
  if (!is.null(declared)) {
    group$stats <- drop_unseen_levels(stats$levels, stats$counts, declared)
  }
  group
}

# A fold's terms over the levels of the `whole` data. The unseen score 0.
spread_terms <- function(group, whole) {
  all <- whole$stats$levels[match(group$features, whole$features)]
  if (identical(all, group$stats$levels)) {
    return(group$terms)
  }
  known <- unlist(Map(`%in%`, all, group$stats$levels))
  table <- matrix(0, nrow(group$stats$counts), length(known))
  table[, known] <- group$terms$table
  list(shape = "lookup", size = lengths(all), table = table)
}
