# Backfitting: corrects the stacked terms, one by one, on all the rows.

# Four reviews of all terms, of three rounds each. More gain under 0.001.
backfit_rounds <- 12L

# Two classes have one column in the core: the log odds of the second.
as_columns <- function(table) {
  if (nrow(table) == 2L) table[2L, ] - table[1L, ] else table
}

# `first` is what the first of two classes gets, as a multiple of the second's.
as_table <- function(columns, classes, first = 0) {
  matrix(if (classes == 2L) c(first, 1) %o% columns else columns, classes)
}

# list(designs, table, residual, information), with the classes x cells matrices
# of the designs side by side: all single features, and the pairs that joined.
run_backfitting <- function(rows, designs, problem) {
  fitted <- in_core(core_backfit(rows, designs, problem, threading()))
  list(
    designs = take_designs(designs, fitted$used),
    table = as_table(fitted$table, rows$classes),
    residual = as_table(fitted$residual, rows$classes, -1),
    information = as_table(fitted$variance, rows$classes, 1)
  )
}

# As run_backfitting(), with the `counts` of the rows by the user's weights.
backfit <- function(stacked, bins, paired, rows, sample, after_round) {
  designs <- single_designs(bins, position = bins$trend)
  if (!is.null(paired$margins)) designs <- join_designs(designs, paired)
  started <- design_sizes(designs)[seq_len(length(bins$size) + paired$counted)]
  texts <- Filter(function(own) !is.null(own$scores), stacked$learners)
  scores <- rbind(log(rows$effective) + stacked$intercept)
  # The words of a training row are fitted to its class, so only the sample's
  # held-out scores leave honest errors.
  if (length(texts) > 0L) {
    scores <- each_class(sample$offset + stacked$intercept, length(sample$row))
    for (own in texts) {
      scores <- scores + own$scores * each_class(own$weights, nrow(own$scores))
    }
  }
  problem <- list(
    prob = softmax_rows(scores), new_pairs = paired$spare,
    start = as_columns(stacked_table(stacked, sum(started))),
    rounds = backfit_rounds, after_round = after_round
  )
  fitted <-
    run_backfitting(if (length(texts) > 0L) sample else rows, designs, problem)
  rows$weights <- given_weights(rows)
  c(fitted, list(counts = design_counts(rows, fitted$designs)))
}
