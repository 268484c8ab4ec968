# What each term adds to each row's log odds or points: predict(type = "terms").

# The `weights` that turn a scorer's classes into one number. Points are one
# already, and two classes give the log odds of the second.
score_contrast <- function(model, scorer) {
  if (length(scorer$classes) < length(model$classes)) {
    return(list(classes = 1L, weights = 1))
  }
  live <- which(model$class_weights > 0)
  if (length(live) != 2L) {
    abort(
      "`type = \"terms\"` gives log odds, so it needs two classes, but the ",
      "model has ", length(live), ". nb_explain() serves any number."
    )
  }
  list(classes = live, weights = c(-1, 1))
}

# A rows x terms matrix. The words of a text are one term.
term_contributions <- function(model, scorer, newdata, contrast) {
  combine <- function(scores) {
    drop(scores[, contrast$classes, drop = FALSE] %*% contrast$weights)
  }
  sources <- model_sources(model, newdata)
  rows <- sources[[1L]]$rows
  names <- c(formula_labels(model), pair_features(model))
  check_cells(
    as.double(rows) * length(names),
    paste(count_of(length(names), "term"), "of", count_of(rows, "row")),
    "Pass fewer rows, or use nb_explain() with `top`"
  )
  # Scoring checks the values, with the warnings and errors of predict().
  score_sources(scorer, sources, "log_joint")
  result <- matrix(0, rows, length(names), dimnames = list(NULL, names))
  classes <- length(scorer$classes)
  for (g in seq_along(sources)) {
    group <- replace(model$groups[[g]], "terms", scorer$terms[g])
    if (!is.null(group[["block"]])) {
      own <- new_scorer(scorer$classes, numeric(classes), scorer$terms[g])
      result[, group$block] <-
        combine(suppressWarnings(score_sources(own, sources[g], "log_joint")))
      next
    }
    column <- match(group$features, names)
    for (block in index_blocks(seq_along(column), max(rows, 1) * classes)) {
      own <- listed_values(sources[[g]], block)
      result[, column[block]] <-
        combine(term_values(group, classes, own$feature, own$values))
    }
    for (imputed in if (is_binned(group)) imputed_scores(scorer, sources)) {
      j <- column[imputed$feature]
      result[, j] <- result[, j] + combine(imputed$scores)
    }
  }
  structure(result, constant = unname(combine(rbind(scorer$offset))))
}
