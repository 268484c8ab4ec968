# Calibrated and semi-naive models: count, then fit. ?calibrated_naive_bayes has
# the method, and each step has a file:
#   cells    cuts each column into cells
#   sample   draws the cases on which the weights are fitted
#   counted  makes the terms of naive Bayes and the linear terms, held out
#   slopes   judges the slopes of correlated numbers together
#   pairs    chooses pairs, and their bins
#   weights  weighs the held-out terms
#   margins  moves what a pair holds of single features to their terms
#   tables   corrects their sum, term by term, on all the rows
#   more     does so again on the rows that stay in a database
#   model    writes the tables into the model, and `curves` those of numbers
#
# A *part* is some terms that get a weight each:
#   held_out       their values for the sample's cases, in the core's layout
#   feature, term  their names; terms of one name start from one weight
#   naive          whether they count towards the temperature
# All steps see only the classes that have rows.

# The bare model. `pairs` is the most pairs to choose, or NULL for the default.
fit_weighted <- function(training, settings, call, pairs = 0L,
                         progress = TRUE) {
  if (settings$style == semi_style) settings$pairs <- pairs
  pairs <- check_pairs(pairs)
  check_constraints(settings, training)
  check_fit_size(training, pairs)
  bar <- new_progress(5L + table_rounds, progress && interactive(), delay = 0.5)
  on.exit(bar$close())
  model <- bare_model(training, settings, call)
  # The model lacks the words and the levels that only dropped rows hold.
  sources <- lapply(model$groups, group_source, training$table, model$inputs)
  bar$step()
  rows <- observation_rows(sources, training)
  cells <- cut_cells(model, sources, rows)
  rows[c("codes", "cells")] <- cells[c("codes", "size")]
  cells$counts <- grid_counts(rows, single_grids(cells))
  bar$step()
  sample <- draw_sample(rows, cells, model, sources, pairs)
  parts <-
    c(counted_parts(cells, sample, settings), linear_parts(cells, sample))
  for (group in Filter(has_counts, model$groups)) {
    parts <- c(parts, count_parts(group, sources[[group$id]], sample))
  }
  bar$step()
  fit <- fit_weights(parts, sample)
  directions <- number_directions(cells, sample, fit)
  slopes <- slope_part(directions, sample, fit)
  if (!is.null(slopes)) fit <- with_term(fit, slopes, sample)
  bar$step()
  paired <- choose_pairs(model, cells, rows, sample, fit, pairs)
  if (paired$counted > 0L) {
    part <- pair_part(paired, cells, rows, sample, settings)
    fit <- fit_weights(c(fit$parts, list(part)), sample, fit)
  }
  bar$step()
  tables <- fit_tables(fit, cells, paired, rows, sample, bar$step)
  model <- write_weights(model, fit, sample)
  if (!is.null(training$more_rows)) {
    tables <- fit_more_rows(tables, model, cells, rows, training)
  }
  tables$slope_error <- slope_errors(directions, tables, cells)
  model <- write_tables(model, tables, cells, rows)
  model$origin <- training$origin
  model$clusters <- rows$clusters
  if (settings$style == semi_style) model$pairs <- rank_pairs(model)
  add_imputation(model, training, sample)
}

# The plain model. Only a peer's tables would read its kernels.
bare_model <- function(training, settings, call) {
  sources <- training_sources(training, blanks = FALSE)
  summary <- summarise_training(training, sources)
  left <- if (settings$peer == "none") Filter(has_bandwidth, summary$groups)
  new_model(summary, settings, call, training$data, names(left))
}
