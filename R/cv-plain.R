# The folds of plain models, from statistics that are counted once.

# All that the folds need: `by_fold`, each group's statistics by fold and class;
# `totals`, the classes x folds weights; and `summary`, that of all the rows.
# `grid` lists the settings to be tried.
plan_folds <- function(training, grid, folds) {
  labels <- training$labels
  count <- folds$count
  sources <- training_sources(training)
  check_model_size(sources, labels$classes)
  check_cells(
    max(sum(vapply(sources, group_width, 0)), 1) * labels$classes * count,
    paste("The statistics of", count_of(count, "fold")), "Use fewer `folds`",
    min(max_cells(), .Machine$integer.max)
  )
  folded <-
    fold_labels(labels$class, labels$classes, folds$fold, count, labels$weights)
  finest <- grid[[which.min(vapply(grid, `[[`, 0, "adjust"))]]
  training$groups <- lapply(training$groups, with_settings, finest)
  # The narrowest bandwidth needs the finest lattice. A fold's own bandwidth is
  # wider than that of all rows, and it is too small for a raw-value rule.
  finest$adjust <- min(finest$adjust, 1) * count^-0.2
  if (is.character(finest$bw)) finest$bw <- "nrd0"
  groups <- lapply(training$groups, with_settings, finest)
  plan <- c(training[c("table", "labels", "classes")], list(
    fold = folds$fold, totals = matrix(folded$totals, ncol = count),
    dense = !any(vapply(sources, function(source) isS4(source$data), NA)),
    by_fold = Map(collect_group, groups, sources, list(folded)),
    declared = lapply(sources, `[[`, "declared")
  ))
  plan$summary <- new_summary(training, function(group) {
    if (!group_kind(group)$exact) {
      return(collect_group(group, sources[[group$id]], labels))
    }
    add_folds(plan$by_fold[[group$id]], NULL, seq_len(count), plan)
  })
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

# Calls visit(fold, estimate) with each fold's fold_estimator(). Halving shares
# the merges, so that leaving out single rows is not quadratic.
each_fold <- function(plan, visit, folds = seq_len(ncol(plan$totals)),
                      others = list(NULL)) {
  if (length(folds) == 1L) {
    return(visit(folds, fold_estimator(plan, folds, others)))
  }
  first <- seq_len(length(folds) %/% 2L)
  for (half in list(first, -first)) {
    added <- list(folds[-half])
    merged <- Map(add_folds, plan$by_fold, others, added, list(plan))
    each_fold(plan, visit, folds[half], merged)
  }
}

# A function of a candidate that gives its model of all the other folds, as yet
# with no prior. `groups` have their statistics.
fold_estimator <- function(plan, fold, groups) {
  model <- c(plan$summary, list(intercept = 0))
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
    if (!isTRUE(candidate$top < length(joined(model$groups, "features")))) {
      return(model)
    }
    ranking <<- ranking %||% rank_features(model, other_folds(plan, fold))
    kept <- select_summary(model, utils::head(ranking$feature, candidate$top))
    replace(kept, "groups", list(lapply(kept$groups, with_terms)))
  }
}

other_folds <- function(plan, fold) {
  class <- replace(plan$labels$class, which(plan$fold == fold), NA)
  labels <- new_labels(class, length(plan$classes), plan$labels$weights)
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

# The scorer of a fold's model, over the levels of all the rows. Those that it
# has not seen score 0.
whole_scorer <- function(model, plan) {
  terms <- Map(function(group, whole) {
    all <- whole$stats$levels
    if (identical(all, group$stats$levels)) {
      return(group$terms)
    }
    known <- unlist(Map(`%in%`, all, group$stats$levels))
    table <- spread_columns(group$terms$table, ifelse(known, cumsum(known), NA))
    list(shape = "lookup", size = lengths(all), table = table)
  }, model$groups, plan$summary$groups)
  new_scorer(model$classes, model$log_prior, terms)
}
