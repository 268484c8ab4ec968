# The grid of candidates, and the search for the best of them. A *candidate* is
# one row of the grid: list(method, settings, top, pairs).

fitting_functions <- c(
  plain = "naive_bayes", calibrated = "calibrated_naive_bayes",
  semi = "semi_naive_bayes"
)

# A candidate for each combination. `arguments` is the user's `...`, as a list.
candidate_grid <- function(arguments, method, top, sparse) {
  check_spelling(names(arguments), "folds")
  methods <- names(fitting_functions)
  method <- unname(vapply(method, check_choice, "", methods, "method"))
  if (length(method) == 0L) check_choice(method, methods, "method")
  pairs <- NULL
  if ("semi" %in% method) {
    pairs <- arguments[["pairs"]]
    pairs <- unlist(lapply(unname(pairs), check_count, "pairs", least = 0L))
    arguments[["pairs"]] <- NULL
  }
  tried <- Filter(
    function(x) is.atomic(x) && length(x) > 1L,
    arguments[c("laplace", "adjust", "usekernel")]
  )
  varied <- names(tried)
  tried$method <- method
  tried$top <- unlist(lapply(unname(top), function(x) {
    if (identical(x, Inf)) x else as.double(check_count(x, "top"))
  })) %||% NA_real_
  tried$pairs <- pairs
  grid <- expand.grid(lapply(tried, unique), stringsAsFactors = FALSE)
  # The other methods have no pairs, so they are tried once.
  if (!is.null(pairs)) grid$pairs[grid$method != "semi"] <- 0L
  grid <- unique(grid)
  lapply(seq_len(nrow(grid)), function(i) {
    row <- lapply(grid, `[[`, i)
    arguments[varied] <- row[varied]
    if (row$method == "plain" && any(method != "plain")) {
      arguments[feature_constraints] <- NULL
    }
    settings <- switch(row$method,
      plain = settings_from(arguments),
      calibrated = calibration_settings(arguments, sparse),
      semi = calibration_settings(arguments, sparse, semi_style)
    )
    list(
      method = row$method, settings = settings, top = row$top,
      pairs = if (row$method == "semi") row$pairs else 0L
    )
  })
}

# The candidate with the least log loss, with its `scores`, `prob` and any
# `summary`, and the `results` of all. `labels` are those of the held-out rows.
search_grid <- function(training, grid, folds, labels) {
  settings <- lapply(grid, `[[`, "settings")
  results <- blank_results(grid, settings)
  # Those of a family share their groups. A batch's scores take about 200 MB.
  size <- max(2.5e7 %/% length(labels$class) %/% labels$classes, 1)
  families <- split(seq_along(grid), paste(results$method, results$usekernel))
  progress <- new_progress(folds$count * sum(ceiling(lengths(families) / size)))
  on.exit(progress$close())
  counted <- results$method == "plain" & is.null(folds$train)
  best <- NULL
  for (family in families) {
    first <- family[1L]
    training$groups <- assign_groups(training$table, settings[[first]])
    plan <- if (counted[first]) plan_folds(training, settings[family], folds)
    for (batch in split(family, (seq_along(family) - 1L) %/% size)) {
      scores <-
        held_out_scores(training, folds, grid[batch], plan, progress$step)
      for (i in batch) {
        own <- c(grid[[i]], plan["summary"])
        own$scores <- scores[[match(i, batch)]]
        own$prob <- finish_scores(own$scores, "prob")
        losses <- loss_sums(own$prob, labels, folds)
        measures <- c(
          laplace = shown_laplace(own),
          overall_measures(own$scores, own$prob, labels, losses),
          log_loss_se = loss_error(losses, folds)
        )
        results[i, names(measures)] <- measures
        if (which.min(results$log_loss) == i) best <- own
      }
    }
  }
  c(best, list(results = results))
}

blank_results <- function(grid, settings) {
  results <- data.frame(
    laplace = NA_real_, adjust = joined(settings, "adjust"),
    accuracy = NA_real_, log_loss = NA_real_, brier = NA_real_,
    method = joined(grid, "method"), usekernel = joined(settings, "usekernel"),
    top = joined(grid, "top"), auc = NA_real_, log_loss_se = NA_real_
  )
  pairs <- joined(grid, "pairs")
  semi <- results$method == "semi"
  if (length(unique(pairs[semi])) > 1L) results$pairs <- pairs
  results
}

# The standard error of the mean of the folds' log losses. Folds that hold out
# the same rows again add no rows, so they count as one pass over them.
loss_error <- function(sums, folds) {
  losses <- sums[, "log_loss"] / sums[, "rows"]
  fresh <- if (is.null(folds$row)) 1 else mean(!duplicated(folds$row))
  stats::sd(losses, na.rm = TRUE) / sqrt(sum(!is.na(losses)) * fresh)
}
