# Corrects the weighted terms on all the rows: see src/core/fit/backfitting.h.

# Four reviews of all terms, of three rounds each. More gain under 0.001.
table_rounds <- 12L

# The classes x cells sum of the weighted terms, for the first `count` cells.
start_table <- function(fit, count) {
  total <- matrix(0, ncol(fit$weights), count)
  for (part in fit$parts) {
    if (is.null(part$cell)) next
    weighted <- part$table * t(part$weights)[, part$owner, drop = FALSE]
    sums <- sum_by(weighted, part$cell)
    own <- seq_len(ncol(sums))
    total[, own] <- total[, own] + sums
  }
  total
}

# Two classes have one column in the core: the log odds of the second.
as_columns <- function(table) {
  if (nrow(table) == 2L) table[2L, ] - table[1L, ] else table
}

# `first` is what the first of two classes gets, as a multiple of the second's.
as_table <- function(columns, classes, first = 0) {
  matrix(if (classes == 2L) c(first, 1) %o% columns else columns, classes)
}

# list(grids, table, residual, information), with the classes x cells matrices
# of the `grids` side by side: all single features, and the chosen pairs.
run_tables <- function(rows, grids, problem) {
  fitted <- in_core(core_fit_tables(rows, grids, problem, threading()))
  list(
    grids = take_grids(grids, fitted$used),
    table = as_table(fitted$table, rows$classes),
    residual = as_table(fitted$residual, rows$classes, -1),
    information = as_table(fitted$variance, rows$classes, 1)
  )
}

fit_tables <- function(fit, cells, paired, rows, sample, after_round) {
  grids <- single_grids(cells)
  if (!is.null(paired$scales)) grids <- join_grids(grids, paired)
  started <- grid_sizes(grids)[seq_len(length(cells$size) + paired$counted)]
  texts <- Filter(function(part) !is.null(part$scores), fit$parts)
  scores <- rbind(log(rows$effective) + fit$intercept)
  # The words of a training row are fitted to its class, so only the sample's
  # held-out scores leave honest errors.
  if (length(texts) > 0L) {
    rows <- sample
    scores <- each_class(sample$offset + fit$intercept, length(sample$row))
    for (part in texts) {
      scores <-
        scores + part$scores * each_class(part$weights, nrow(part$scores))
    }
  }
  start <- start_table(fit, sum(started))
  if (paired$counted > 0L) {
    start <- move_margins(start, cells, paired, joined(fit$parts, "rows"))
  }
  problem <- list(
    prob = softmax_rows(scores), new_pairs = paired$spare,
    start = as_columns(start), rounds = table_rounds, after_round = after_round
  )
  c(run_tables(rows, grids, problem), list(forced = paired$forced))
}
