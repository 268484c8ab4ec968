# Chooses pairs of features, and makes their base learners.

default_pairs <- 100L
# Each counted pair costs a weight for every class. Beyond so many rows a class
# there are fewer, since a table of all the rows then beats a weight from some.
most_counted_pairs <- 60L
counting_rows <- 10000
# The bandwidth of a pair's kernel, as a share of the ranks, at one row a class.
pair_bandwidth <- 0.24
# Every pair of this many leading features is weighed.
most_leading <- 22L
# Two features with no effect of their own can matter together, so other pairs
# are searched with so many bins, until so many rows x pairs have been read.
search_bins <- 4L
search_budget <- 1.5e7
# Weighing a table takes as long as reading so many rows.
rows_per_test <- 1000

check_pairs <- function(pairs) {
  pairs <- pairs %||% default_pairs
  if (!is_number(pairs) || pairs < 0 || pairs != round(pairs)) {
    abort(
      "`pairs` must be NULL or a whole number of 0 or more, not ",
      describe(pairs), ". To force a pair, write `a:b` in the formula."
    )
  }
  pairs
}

all_pairs <- function(features) {
  later <- seq_along(features) - 1L
  cbind(features[sequence(later)], rep(features, later))
}

forced_pairs <- function(model, bins) {
  names <- unlist(model$inputs$recipe$pairs)
  place <- match(names, bins$features)
  wrong <- is.na(place) |
    !bins$number[place] & bins$line[place] > most_pair_levels
  if (any(wrong)) {
    abort(
      "A pair needs numbers or factors, but ", quote_names(names[wrong]),
      " is modelled as a count, or is monotone with over ", most_pair_levels,
      " levels. Leave the pair out, or change that."
    )
  }
  matrix(place, ncol = 2L, byrow = TRUE)
}

# The features that can be in a pair, those that move the scores most first.
pairable_features <- function(bins, stacked) {
  weight <- colSums(bins$counts)
  table <- centre_classes(stacked_table(stacked, length(weight)))
  effect <- signif(sum_by(weight * colSums(table^2), bins$owner), 6L)
  usable <- which(
    sum_by(as.double(weight > 0), bins$owner) > 1 &
      (bins$number | bins$line <= most_pair_levels)
  )
  usable[order(-effect[usable])]
}

# The core's Designs of the pairs to try on all the rows. The first `counted`
# also get a base learner: the `forced` ones, and those that pass backfitting's
# test on the sample's held-out errors. At most `spare` others may pass later.
choose_pairs <- function(model, bins, rows, sample, stacked, most) {
  forced <- forced_pairs(model, bins)
  features <- integer()
  if (most > 0L && rows$classes > 1L) {
    features <- pairable_features(bins, stacked)
  }
  if (length(forced) == 0L && length(features) < 2L) {
    return(list(counted = 0L, forced = 0L, spare = 0L))
  }
  tried <- candidate_pairs(features, bins, sample, stacked$prob)
  column <- match(bins$features, model$inputs$names)
  swap <- column[tried[, 1L]] > column[tried[, 2L]]
  tried[swap, ] <- tried[swap, 2:1]
  tried <- rbind(forced, tried)
  key <- pmin(tried[, 1L], tried[, 2L]) + length(column) * rowSums(tried)
  forced <- sum(!duplicated(key)[seq_len(nrow(forced))])
  per_class <- sum(rows$effective) / rows$classes
  paired <- pair_designs(
    tried[!duplicated(key), , drop = FALSE], bins, pair_bin_count(per_class),
    most_pair_levels, pair_bandwidth * per_class^-0.2
  )
  test <- test_pairs(paired, sample, stacked$prob)
  evidence <- replace(test$evidence, seq_len(forced), Inf)
  countable <- round(most_counted_pairs * min(counting_rows / per_class, 1)^2)
  found <- min(sum(evidence > test$threshold) - forced, most, countable)
  # A pair that the sample shows nothing of may yet show in many more rows.
  growth <- sum(rows$observations) / length(sample$row)
  hopeful <- sum((evidence + 0.25) * growth > 1)
  kept <- order(-evidence)[seq_len(max(hopeful, forced + found))]
  c(take_designs(paired, kept), list(
    counted = forced + found, forced = forced,
    spare = as.integer(min(most - found, length(evidence)))
  ))
}

# list(evidence, threshold): see src/core/fit/backfitting.h.
test_pairs <- function(designs, sample, prob) {
  in_core(core_table_evidence(sample, designs, prob, threading()))
}

candidate_pairs <- function(features, bins, sample, prob) {
  leading <- all_pairs(utils::head(features, most_leading))
  budget <- search_budget / (length(sample$row) + rows_per_test) /
    ceiling(sample$classes / 3)
  wider <- all_pairs(utils::head(features, sqrt(2 * budget)))
  if (nrow(wider) <= nrow(leading)) {
    return(leading)
  }
  coarse <- pair_designs(wider, bins, search_bins, 2L * search_bins, 1)
  # So few bins need no smoothing.
  coarse$margins$ordered[] <- 0L
  test <- test_pairs(coarse, sample, prob)
  found <- min(sum(test$evidence > test$threshold), default_pairs)
  rbind(leading, wider[order(-test$evidence)[seq_len(found)], ])
}

pair_learner <- function(paired, bins, rows, sample, settings) {
  designs <- take_designs(paired, seq_len(paired$counted))
  size <- design_sizes(designs)
  names <- bins$features[designs$margins$feature]
  feature <- paste0(names[designs$first], ":", names[designs$second])
  if (rows$classes * sum(size) > max_cells()) {
    abort_too_large(rows$classes * size, feature)
  }
  counts <- design_counts(rows, designs)
  c(counted_terms(sample, designs, counts, counting_rule(settings)), list(
    feature = feature, term = rep("pair", length(size)), naive = FALSE,
    cell = length(bins$owner) + seq_len(sum(size)),
    owner = rep(seq_along(size), size)
  ))
}

rank_pairs <- function(model) {
  group <- model$groups[["binned"]]
  pairs <- lapply(which(group$terms$second > 0L), group_term, group = group)
  model$groups <- list(binned_group(pairs))
  names(pairs) <- model$groups[[1L]]$features
  ranked <- if (length(pairs) > 0L) rank_features(model)
  names <- vapply(pairs[ranked$feature], function(x) names(x$axes), c("", ""))
  new_data_frame(list(
    first = unname(names[1L, ]), second = unname(names[2L, ]),
    importance = as.double(ranked$importance)
  ))
}
