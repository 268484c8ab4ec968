# Rows and statistics by fold, for cross-validation and the fit.

# Labels whose classes are the folds x classes, so that one pass over the rows
# gives the statistics of every fold.
fold_labels <- function(class, classes, fold, folds, weights) {
  pair <- (fold - 1L) * classes + as.integer(class)
  new_labels(pair, folds * classes, weights)
}

# One fold's part of a group's statistics, as collected with fold_labels().
fold_part <- function(group, fold, classes) {
  rows <- (fold - 1L) * classes + seq_len(classes)
  group_kind(group)$select(group$stats, rows, seq_along(group$features))
}

# A source with a copy of some of the rows.
source_rows <- function(source, rows) {
  data <- source$data
  if (is.list(data)) {
    used <- setdiff(source$position, c(0L, NA))
    data[used] <- lapply(data[used], .subset, rows)
  } else {
    if (isS4(data)) data <- methods::as(data, "dgCMatrix")
    data <- data[rows, , drop = FALSE]
  }
  source$data <- data
  source$rows <- length(rows)
  if (!is.null(source$missing_rows)) {
    source$missing_rows <- which(rows %in% source$missing_rows)
  }
  source
}

# The folds' matrices, each at its `rows` of one matrix.
stack_folds <- function(parts, rows, count, classes) {
  all <- matrix(NA_real_, count, length(classes))
  colnames(all) <- classes
  for (fold in seq_along(parts)) all[rows[[fold]], ] <- parts[[fold]]
  all
}
