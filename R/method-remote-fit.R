# Calibrated and semi-naive models of a lazy table.

# The most times that the engine sums the residuals of every row.
residual_scans <- 3L

# As formula_training(). A lazy table gives all its rows, or else a sample and a
# way to sum over the `more_rows`. `origin` says which.
sampled_training <- function(formula, data, subset, weights, na_action,
                             settings, caller, groups = NULL, ...) {
  read <- function(data) {
    formula_training(
      formula, data, subset, weights, na_action, settings, caller,
      groups = groups, ...
    )
  }
  if (!inherits(data, "tbl_lazy")) {
    return(read(data))
  }
  rows <-
    remote_formula_rows(formula, data, subset, weights, caller, TRUE, groups)
  rows$blank_missing <- settings$blank_missing
  rows$filters <- c(rows$filters, na_filters(na_action, rows))
  rows <- fetch_sums(rows)
  check_has_rows(rows$totals, rows$count)
  drawn <- draw_rows(rows)
  training <- read(drawn)
  training$data <- NULL
  rows <- with_training_features(rows, training)
  training$origin <-
    list(engine = rows$db$engine, rows = sum(rows$counts), sample = nrow(drawn))
  if (nrow(drawn) == sum(rows$counts)) {
    return(training)
  }
  training$labels <- weigh_up(training, rows)
  training$table <- with_every_level(training, rows)
  training$more_rows <- list(
    rows = sum(rows$counts), scans = residual_scans,
    sum_residuals = residual_summer(rows)
  )
  training
}

# The terms as the sample froze them. One that has no SQL form is refused here,
# since the model could not score the table that it came from.
with_training_features <- function(rows, training) {
  recipe <- training$inputs$recipe
  rows$terms[names(recipe$derived)] <- lapply(recipe$derived, `[[`, "call")
  rows$coded <- names(recipe$levels)
  rows$features <- remote_features(rows)
  with_feature_sql(rows, training)
}

# The sample's labels, weighted up to the class totals of the whole table.
weigh_up <- function(training, rows) {
  labels <- training$labels
  totals <- c(0, rows$totals)[match(training$classes, rows$classes, 0L) + 1L]
  scale <- ifelse(labels$totals > 0, totals / labels$totals, 0)
  weights <- (labels$weights %||% 1) * scale[labels$class]
  labels <- new_labels(labels$class, labels$classes, weights)
  replace(labels, "totals", list(totals))
}

# The sample's features, with the levels that it missed.
with_every_level <- function(training, rows) {
  table <- training$table
  coded <- Filter(function(x) group_kind(x)$input == "levels", training$groups)
  j <- match(joined(coded, "features"), table$names)
  if (length(j) == 0L) {
    return(table)
  }
  table$data[j] <- Map(function(column, name, levels) {
    own <- coded_column(column, name, table$rows)
    levels <- levels[!is_blank(levels)]
    class_factor(match_levels(own, levels)[whole_codes(own$codes)], levels)
  }, table$data[j], table$names[j], fetch_levels(rows, j)$levels)
  table$kinds[j] <- column_kinds[["factor"]]
  table
}

# function(model, axes): see fetch_residuals(). Bins that it has summed before
# must have the same counts again.
residual_summer <- function(rows) {
  rows <- scored_rows(rows, rows$used)
  seen <- list()
  function(model, axes = lapply(model_terms(model), `[[`, "axes")) {
    sums <- fetch_residuals(rows, model, model_scorer(model), axes)
    counts <- lapply(sums, `[[`, "counts")
    for (t in seq_along(axes)[identical(axes, seen$axes)]) {
      check_same_rows(counts[[t]], seen$counts[[t]], max(counts[[t]]) / 100)
    }
    seen <<- list(axes = axes, counts = counts)
    sums
  }
}
