# Calibrated and semi-naive models: count, weigh, then fit on every row.
# ?calibrated_naive_bayes has the method. Each stage has a file, which has the
# same name in src/core/fit if it has work there:
#   bins         cuts each column into bins
#   sample       draws the rows on which the base learners are weighed
#   counted      makes the base learners of naive Bayes,
#   linear       one of all the features,
#   counts       those of count likelihoods, such as words,
#   pairs        and those of pairs, which it also chooses
#   stacking     weighs the base learners
#   backfitting  corrects their sum, term by term, on all the rows
#   more-rows    does so again on the rows that stay in a database
#   terms        turns the tables into terms, with their `curves` and `errors`
#
# A *learner* is a list of base learners of one kind, which get a weight each:
#   held_out       their values for the sample's rows, in the core's layout
#   feature, term  their names; those of one `term` start from one weight
#   naive          whether they count towards the temperature
#   table          classes x columns: their values from all the rows
#   cell, owner    by column, its cell among all designs and its base learner
# All stages see only the classes that have rows.

# The bare model. `pairs` is the most pairs to choose, or NULL for the default.
fit_weighted <- function(training, settings, call, pairs = 0L,
                         progress = TRUE) {
  if (settings$style == semi_style) settings$pairs <- pairs
  pairs <- check_pairs(pairs)
  check_constraints(settings, training)
  check_fit_size(training, pairs)
  meter <- new_progress(5L + backfit_rounds, progress && interactive(), 0.5)
  on.exit(meter$close())
  model <- bare_model(training, settings, call)
  # The model lacks the words and the levels that only dropped rows hold.
  sources <- lapply(model$groups, group_source, training$table, model$inputs)
  meter$step()
  rows <- observation_rows(sources, training)
  bins <- cut_bins(model, sources, rows)
  rows[c("codes", "bins")] <- bins[c("codes", "size")]
  meter$step()
  sample <- draw_sample(rows, bins, model, sources, pairs)
  learners <- c(
    counted_learners(bins, sample, settings), linear_learners(bins, sample)
  )
  for (group in Filter(has_counts, model$groups)) {
    learners <- c(learners, count_learners(group, sources[[group$id]], sample))
  }
  meter$step()
  stacked <- tie_weights(learners, sample)
  meter$step()
  paired <- choose_pairs(model, bins, rows, sample, stacked, pairs)
  if (paired$counted > 0L) {
    learner <- pair_learner(paired, bins, rows, sample, settings)
    stacked <- tie_weights(c(learners, list(learner)), sample, stacked)
  }
  stacked <- free_weights(stacked, sample)
  meter$step()
  model <- write_stacking(model, stacked, sample)
  if (length(bins$size) > 0L) {
    fitted <- backfit(stacked, bins, paired, rows, sample, meter$step)
    if (!is.null(training$more_rows)) {
      fitted <- fit_more_rows(fitted, model, bins, rows, training$more_rows)
    }
    # The rows' bins are half the size of the data, and can now be collected.
    rows$codes <- bins$codes <- NULL
    fitted$shared <- shared_variance(fitted, bins, sample, stacked$prob)
    model <- write_terms(model, fitted, bins, rows$live, paired$forced)
  }
  model$calibration$dispersion <- sum(model$class_weights) / sum(rows$effective)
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
