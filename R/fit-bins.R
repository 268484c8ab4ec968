# Every number and factor as bins, which are in the order of an axis, and the
# designs that map those to the cells of a table.

has_counts <- function(group) group_kind(group)$input == "counts"

has_bandwidth <- function(group) !is.null(group$settings$bw)

# By feature: its name in `features`, its `levels`, whether it is a `number` and
# is `smoothed` by a kernel, its `direction`, its `size` in bins, the bins
# `before` its own, and how many of those lie in order along a `line`.
# By bin: its `owner`, its classes' `counts`, whether it is `on_line` or on a
# number's `curve`, its standard score there as `trend`, whether the user
# `declared` it special, and the core's `at`, `low`, `high` and `share`.
cut_bins <- function(model, sources, rows) {
  groups <- Filter(Negate(has_counts), model$groups)
  features <- as.character(joined(groups, "features"))
  levels <- do.call(c, lapply(unname(groups), function(group) {
    group$stats[["levels"]] %||% vector("list", length(group$features))
  }))
  number <- vapply(levels, is.null, NA, USE.NAMES = FALSE)
  count <- unname(lengths(levels))
  direction <- as.integer(c(model$settings$monotone, 0)[features])
  direction[is.na(direction)] <- 0L
  special <- c(model$settings$special, list(NULL))[features]
  rules <- list(
    levels = replace(count, number, NA), special = special,
    # Only the user may free a value from a constraint.
    find_common = as.integer(direction == 0L), given = given_weights(rows)
  )
  cut <- in_core(
    core_cut_bins(sources[names(groups)], rows$weights, rules, threading())
  )
  size <- replace(count + 1L, number, cut$size) + 1L
  line <- replace(count * (direction != 0L), number, cut$curve)
  owner <- rep(seq_along(size), size)
  place <- sequence(size)
  present <- place < size[owner]
  values <- matrix(ifelse(present, place, NA_real_), length(place), 4L)
  values[present & number[owner], ] <- matrix(cut$bins, ncol = 4L, byrow = TRUE)
  smoothed <- joined(Filter(has_bandwidth, groups), "features")
  bins <- list(
    features = features, levels = levels, number = number, line = line,
    smoothed = features %in% smoothed, direction = direction, size = size,
    before = cumsum(size) - size, owner = owner, codes = cut$codes,
    on_line = place <= line[owner], curve = place <= (line * number)[owner],
    declared = present & place >= (size - lengths(special))[owner],
    at = values[, 1L], low = values[, 2L], high = values[, 3L],
    share = values[, 4L]
  )
  rows[c("codes", "bins")] <- list(cut$codes, size)
  bins$counts <- design_counts(rows, single_designs(bins))
  bins$trend <- trend_scores(bins$at, colSums(bins$counts) * bins$curve, owner)
  bins
}

# The user's weight of each row, where the fit's own count observations.
given_weights <- function(rows) (rows$labels$weights %||% 1) * (rows$count > 0)

own_bins <- function(bins, j) bins$before[j] + seq_len(bins$size[j])

# The core's Designs of single features, with a cell for each bin. `position` is
# by bin.
single_designs <- function(bins, features = seq_along(bins$size),
                           position = numeric(length(bins$owner))) {
  size <- bins$size[features]
  margins <- list(
    feature = features, size = size, ordered = bins$line[features],
    direction = bins$direction[features], bin = sequence(size) - 1L,
    position = position[sequence(size, bins$before[features] + 1L)]
  )
  list(margins = margins, first = seq_along(size), second = 0L * size)
}

design_sizes <- function(designs) {
  size <- c(1L, designs$margins$size)
  size[designs$first + 1L] * size[designs$second + 1L]
}

take_designs <- function(designs, which) {
  sides <- c("first", "second")
  replace(designs, sides, take_values(designs[sides], which))
}

join_designs <- function(singles, pairs) {
  before <- length(singles$margins$size)
  list(
    margins = Map(c, singles$margins, pairs$margins[names(singles$margins)]),
    first = c(singles$first, pairs$first + before),
    second = c(singles$second, pairs$second + before)
  )
}

design_counts <- function(rows, designs) {
  in_core(core_count_cells(rows, designs, threading()))
}

# The share of its owner's weight that lies below the middle of each bin.
middle_ranks <- function(weight, owner) {
  share <- weight / (sum_by(weight, owner)[owner] + 1e-300)
  whole <- sum_by(share, owner)
  cumsum(share) - share / 2 - (cumsum(whole) - whole)[owner]
}
