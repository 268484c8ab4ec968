# A summary is all that a model learns from its rows:
#   classes, class_weights  the labels, and the weight of each one's rows
#   inputs                  how new data becomes features: see describe_inputs()
#   groups                  by id: see new_group(), here with their `stats`
# A model has the same fields, so it serves as its own summary.

# The one way from a training set to a summary. collect(group) gives the group
# with its statistics: from rows in memory, from folds, or from a database.
new_summary <- function(training, collect) {
  totals <- training$labels$totals
  first <- is.null(training[["more"]])
  if (first) check_has_rows(totals, training$table$rows)
  summary <- list(
    classes = training$classes, class_weights = totals,
    inputs = training$inputs, groups = lapply(training$groups, collect),
    fractional = training$fractional
  )
  for (id in names(training$table$blocks)) {
    # A word that occurs only in dropped rows is no feature.
    group <- summary$groups[[id]]
    unused <- colSums(group$stats$sum) == 0
    if (!any(unused)) next
    summary$inputs$names <-
      setdiff(summary$inputs$names, group$features[unused])
    summary$groups[[id]] <- narrow_group(group, which(!unused))
  }
  if (sum(totals) > 0) warn_suspect_columns(summary, training)
  if (first) check_class_totals(summary, summary$fractional)
  summary
}

summarise_training <- function(training, sources = training_sources(training)) {
  check_model_size(sources, length(training$classes))
  new_summary(training, function(group) {
    collect_group(group, sources[[group$id]], training$labels)
  })
}

# A text that is missing in some rows keeps the `class_weights` of the others.
collect_group <- function(group, source, labels) {
  if (length(source$missing_rows) > 0L) {
    class <- replace(labels$class, source$missing_rows, NA)
    labels <- new_labels(class, labels$classes, labels$weights)
    group$class_weights <- labels$totals
  }
  group$stats <- group_kind(group)$collect(source, labels, group$settings)
  group
}

check_has_rows <- function(class_weights, rows) {
  if (sum(class_weights) == 0) {
    abort(
      "There are no rows to fit",
      if (rows > 0) ": every row has a missing response or a weight of 0", "."
    )
  }
}

# Each of `groups` has `features`, and `levels` if they have levels.
check_model_size <- function(groups, classes) {
  width <- 0
  for (group in groups) width <- width + group_width(group)
  if (classes * width > max_cells()) {
    cells <- lapply(groups, function(x) lengths(x$levels %||% x$features))
    cells <- as.double(classes) * unlist(cells, use.names = FALSE)
    abort_too_large(cells, joined(groups, "features"), classes)
  }
}

group_width <- function(group) {
  levels <- group[["levels"]]
  if (is.null(levels)) length(group$features) else sum(lengths(levels), 0)
}
