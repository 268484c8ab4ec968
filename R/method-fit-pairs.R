# Chooses pairs of features, and their bins: see method-fit.R.

default_pairs <- 100L
# Each counted pair costs a weight for every class. Beyond so many cases a class
# there are fewer, since a table of all the rows then beats a weight from some.
most_counted_pairs <- 60L
counting_cases <- 10000
# The share of the counted pairs that may be chance. It can be high, since each
# term then has to earn its weight.
false_share <- 0.3
# The bandwidth of a pair's kernel, as a share of the ranks, at one case a
# class.
pair_bandwidth <- 0.24
# The bins of a number grow as a histogram's do, with the cases in a class. They
# are even in number, so that one break is at the median.
pair_bins <- function(cases) min(2 * round((cases / 4)^(1 / 3)) + 4, 48)
most_pair_levels <- 128L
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

# The 0-based bin of each of the cells `own`, which are in the order of their
# values. Bins hold about equal shares of the rows, and a common value has one
# to itself.
pair_number_bins <- function(cells, own, weight, bins) {
  owner <- match(cells$owner[own], unique(cells$owner[own]))
  capped <- pmin(weight[own], sum_by(weight[own], owner)[owner] / bins)
  step <- floor(bins * middle_ranks(capped, owner) + 1e-7)
  apart <- !cells$on_line[own]
  starts <- c(TRUE, diff(step) != 0 | diff(apart) != 0) | apart |
    (tabulate(owner) <= bins)[owner]
  bin <- cumsum(starts | !duplicated(owner))
  bin - bin[match(owner, owner)]
}

# The commonest levels get a bin each. Those that tie for the last are all left
# out, since only their names could choose among them.
pair_level_bins <- function(weight, most, ordered) {
  bar <- if (length(weight) > most) sort(weight, TRUE)[most + 1L] else 0
  kept <- weight > bar * (1 + 1e-9) | ordered
  ifelse(kept, cumsum(kept) - 1L, -1L)
}

# The core's Scales of these features, for their pairs. A bin's `position` is
# its rank, in bandwidths.
pair_scales <- function(cells, features, bins, levels, special, bandwidth = 1) {
  owner <- cells$owner
  weight <- colSums(cells$counts)
  wanted <- owner %in% features
  blank <- is.na(cells$at)
  for (name in names(special)) {
    blank <- blank | cells$features[owner] == name & !cells$on_line &
      cells$at %in% special[[name]]
  }
  bin <- rep(-1L, length(owner))
  own <- which(wanted & !blank & cells$number[owner])
  own <- own[order(owner[own], cells$at[own])]
  bin[own] <- pair_number_bins(cells, own, weight, bins)
  coded <- which(wanted & !blank & !cells$number[owner])
  for (own in split(coded, owner[coded])) {
    bin[own] <- pair_level_bins(weight[own], levels, cells$on_line[own])
  }
  present <- integer(length(cells$size))
  present[owner[order(bin)]] <- sort(bin) + 1L
  missing <- sum_by(weight * blank, owner) > 0 | present == 0L
  bin[blank] <- ifelse(missing, present, -1L)[owner[blank]]
  size <- (present + missing)[features]
  # The weight of each bin, with the bins of all features side by side.
  place <- (cumsum(size) - size)[match(owner, features)] + bin + 1L
  along <- wanted & bin >= 0L & !blank
  sums <- sum_by(c(weight[along], 0), c(place[along], sum(size)))
  ranks <- middle_ranks(sums, rep(seq_along(size), size)) / bandwidth
  smooth <- rep(cells$number[features], size)
  list(
    feature = features, size = size,
    ordered = (present * (cells$line > 0L))[features],
    direction = cells$direction[features], bin = bin[wanted],
    position = ifelse(smooth, ranks, level_gap * seq_along(ranks)),
    missing = missing[features]
  )
}

# `pairs` has two features in each row.
pair_grids <- function(pairs, ...) {
  features <- sort(unique(c(pairs)))
  list(
    scales = pair_scales(features = features, ...),
    first = match(pairs[, 1L], features), second = match(pairs[, 2L], features)
  )
}

all_pairs <- function(features) {
  later <- seq_along(features) - 1L
  cbind(features[sequence(later)], rep(features, later))
}

forced_pairs <- function(model, cells) {
  names <- unlist(model$inputs$recipe$pairs)
  place <- match(names, cells$features)
  wrong <- is.na(place) |
    !cells$number[place] & cells$line[place] > most_pair_levels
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
pairable_features <- function(cells, fit) {
  weight <- colSums(cells$counts)
  table <- start_table(fit, length(weight))
  table <- table - each_class(colMeans(table), nrow(table))
  effect <- signif(sum_by(weight * colSums(table^2), cells$owner), 6L)
  usable <- which(
    sum_by(as.double(weight > 0), cells$owner) > 1 &
      (cells$number | cells$line <= most_pair_levels)
  )
  usable[order(-effect[usable])]
}

# The core's Grids of the pairs to try on all the rows. The first `counted` also
# get a counted term: the `forced` ones, and those that the sample's held-out
# errors call for. At most `spare` of the others may join them.
choose_pairs <- function(model, cells, rows, sample, fit, most) {
  forced <- forced_pairs(model, cells)
  features <- integer()
  if (most > 0L && rows$classes > 1L) features <- pairable_features(cells, fit)
  tried <- all_pairs(utils::head(features, most_leading))
  if (length(forced) + length(tried) == 0L) {
    return(list(counted = 0L, forced = 0L, spare = 0L))
  }
  cases <- sum(rows$effective) / rows$classes
  bins <- pair_bins(cases)
  grids <- function(pairs, bins, levels = most_pair_levels) {
    pair_grids(
      pairs, cells = cells, bins = bins, levels = levels,
      special = model$settings$special, bandwidth = pair_bandwidth * cases^-0.2
    )
  }
  weigh <- function(grids) {
    in_core(core_table_evidence(sample, grids, fit$prob, threading()))
  }
  budget <- search_budget / (length(sample$row) + rows_per_test) /
    ceiling(rows$classes / 3)
  wider <- all_pairs(utils::head(features, sqrt(2 * budget)))
  if (nrow(wider) > nrow(tried)) {
    coarse <- grids(wider, search_bins, 2L * search_bins)
    # So few bins need no smoothing.
    coarse$scales$ordered[] <- 0L
    evidence <- weigh(coarse)
    found <- min(sum(evidence > log(nrow(wider))), default_pairs)
    tried <- rbind(tried, wider[order(-evidence)[seq_len(found)], ])
  }
  column <- match(cells$features, model$inputs$names)
  swap <- column[tried[, 1L]] > column[tried[, 2L]]
  tried[swap, ] <- tried[swap, 2:1]
  tried <- rbind(forced, tried)
  key <- pmin(tried[, 1L], tried[, 2L]) + length(column) * rowSums(tried)
  paired <- grids(tried[!duplicated(key), , drop = FALSE], bins)
  forced <- sum(!duplicated(key)[seq_len(nrow(forced))])
  evidence <- replace(weigh(paired), seq_len(forced), Inf)
  # About the chance that noise shows such evidence.
  chance <- exp(-evidence[seq_along(evidence) > forced]) / 2
  found <- sum(stats::p.adjust(chance, "BH") < false_share)
  countable <- round(most_counted_pairs * min(counting_cases / cases, 1)^2)
  found <- min(found, most, countable)
  # A pair that the sample shows nothing of may yet show in many more rows.
  hopeful <-
    sum((evidence + 0.25) * sum(rows$observations) / length(sample$row) > 1)
  kept <- order(-evidence)[seq_len(max(hopeful, forced + found))]
  c(take_grids(paired, kept), list(
    counted = forced + found, forced = forced,
    spare = as.integer(min(most - found, length(evidence)))
  ))
}

pair_names <- function(grids, cells) {
  names <- cells$features[grids$scales$feature]
  paste0(names[grids$first], ":", names[grids$second])
}

pair_part <- function(paired, cells, rows, sample, settings) {
  grids <- take_grids(paired, seq_len(paired$counted))
  size <- grid_sizes(grids)
  feature <- pair_names(grids, cells)
  if (rows$classes * sum(size) > max_cells()) {
    abort_too_large(rows$classes * size, feature)
  }
  rule <- list(normal = FALSE, laplace = settings$laplace * added_cases)
  counts <- grid_counts(rows, grids)
  counted <- counted_terms(sample, grids, counts, rule)
  c(counted, list(
    feature = feature, term = rep("pair", length(size)), naive = FALSE,
    cell = length(cells$owner) + seq_len(sum(size)),
    owner = rep(seq_along(size), size), rows = colSums(counts)
  ))
}

rank_pairs <- function(model) {
  pairs <- Filter(is_pair_term, model_terms(model))
  model$groups <- list(binned_group(pairs))
  ranked <- if (length(pairs) > 0L) rank_features(model)
  names <- vapply(pairs[ranked$feature], function(x) names(x$axes), c("", ""))
  new_data_frame(list(
    first = unname(names[1L, ]), second = unname(names[2L, ]),
    importance = as.double(ranked$importance)
  ))
}
