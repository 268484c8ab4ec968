# Every number and factor as cells: see src/core/fit/bins.h.

has_counts <- function(group) group_kind(group)$input == "counts"

has_bandwidth <- function(group) !is.null(group$settings$bw)

# By feature: `features`, their `group`, whether each is a `number` and is
# `smoothed` by kernels, its `direction`, its `size` in cells, and how many of
# those lie in order along a `line`. By cell: its `owner`, `at`, `low`, `high`
# and `share`, and whether it is `on_line`. A feature's last cell is for missing
# values.
cut_cells <- function(model, sources, rows) {
  groups <- Filter(Negate(has_counts), model$groups)
  features <- as.character(joined(groups, "features"))
  levels <- as.integer(unlist(lapply(groups, function(group) {
    if (group_kind(group)$input == "levels") {
      return(lengths(group$stats$levels))
    }
    rep(NA, length(group$features))
  })))
  direction <- as.integer(c(model$settings$monotone, 0)[features])
  direction[is.na(direction)] <- 0L
  rules <- list(
    levels = levels, special = c(model$settings$special, list(NULL))[features],
    # Only the user may free a value from a constraint.
    find_common = as.integer(direction == 0L)
  )
  cut <- in_core(
    core_cut_cells(sources[names(groups)], rows$weights, rules, threading())
  )
  width <- lengths(lapply(groups, `[[`, "features"))
  number <- is.na(levels)
  size <- replace(levels, number, cut$size) + 1L
  line <- replace(levels * (direction != 0L), number, cut$curve)
  owner <- rep(seq_along(size), size)
  place <- sequence(size)
  present <- place < size[owner]
  values <- matrix(ifelse(present, place, NA_real_), length(place), 4L)
  values[present & number[owner], ] <-
    matrix(cut$cells, ncol = 4L, byrow = TRUE)
  list(
    features = features, number = number, direction = direction, size = size,
    group = rep(names(groups), width),
    smoothed = rep(unname(vapply(groups, has_bandwidth, NA)), width),
    line = line, owner = owner, on_line = place <= line[owner],
    at = values[, 1L], low = values[, 2L], high = values[, 3L],
    share = values[, 4L], codes = cut$codes
  )
}

# The core's Grids for single features, with a bin for each cell. `position` is
# by cell, in bandwidths.
single_grids <- function(cells, features = seq_along(cells$size),
                         position = numeric(length(cells$owner))) {
  size <- cells$size[features]
  first <- cumsum(cells$size) - cells$size + 1L
  scales <- list(
    feature = features, size = size, ordered = cells$line[features],
    direction = cells$direction[features], bin = sequence(size) - 1L,
    position = position[sequence(size, first[features])]
  )
  list(scales = scales, first = seq_along(size), second = integer(length(size)))
}

grid_sizes <- function(grids) {
  size <- c(1L, grids$scales$size)
  size[grids$first + 1L] * size[grids$second + 1L]
}

take_grids <- function(grids, which) {
  grids[c("first", "second")] <- lapply(grids[c("first", "second")], `[`, which)
  grids
}

join_grids <- function(singles, pairs) {
  before <- length(singles$scales$size)
  list(
    scales = Map(c, singles$scales, pairs$scales[names(singles$scales)]),
    first = c(singles$first, pairs$first + before),
    second = c(singles$second, pairs$second + before)
  )
}

grid_counts <- function(rows, grids) {
  in_core(core_count_cells(rows, grids, threading()))
}

# The share of its owner's weight that lies below the middle of each cell.
middle_ranks <- function(weight, owner) {
  share <- weight / (sum_by(weight, owner)[owner] + 1e-300)
  whole <- sum_by(share, owner)
  cumsum(share) - share / 2 - (cumsum(whole) - whole)[owner]
}

# Each cell's standard score among its owner's. Those of no weight have 0.
standard_scores <- function(values, weight, owner) {
  values[weight == 0] <- 0
  weight <- weight / (sum_by(weight, owner)[owner] + 1e-300)
  # Halved and scaled, so that no value overflows.
  values <- values / 2 - sum_by(weight * values / 2, owner)[owner]
  values <- values / (sum_by(weight * abs(values), owner)[owner] + 1e-300)
  values[weight == 0] <- 0
  values / (sqrt(sum_by(weight * values^2, owner))[owner] + 1e-300)
}

# A linear term holds a standard score within this, so that no row has leverage.
most_score <- 3

# Each cell's standard score along its number's line, and otherwise 0.
line_scores <- function(cells) {
  owner <- cells$owner
  along <- colSums(cells$counts) * (cells$on_line & cells$number[owner])
  scores <- standard_scores(cells$at, along, owner)
  pmin(pmax(scores, -most_score), most_score)
}
