# Counts of levels: list(levels, counts), a vector of labels per feature, and
# one classes x levels matrix with the features' levels side by side.

level_kind <- function() {
  new_kind(
    NULL, "counts",
    name = "levels", input = "levels", collect = collect_levels,
    merge = merge_levels, select = select_levels, is_whole = is_whole_levels,
    observed = function(stats) sum_by_feature(stats$counts, stats$levels),
    copies = copies_by_levels
  )
}

# The feature that each column of the counts belongs to.
level_owner <- function(levels) rep(seq_along(levels), lengths(levels))

sum_by_feature <- function(counts, levels) {
  sum_by(counts, level_owner(levels), length(levels))
}

collect_levels <- function(source, labels, settings) {
  size <- lengths(source$levels)
  counts <- in_core(core_level_counts(source, labels, size, threading()))
  drop_unseen_levels(source$levels, counts, source$declared)
}

# Text that occurs only in dropped rows is no level.
drop_unseen_levels <- function(levels, counts, declared) {
  owner <- level_owner(levels)
  keep <- declared[owner] | colSums(counts) > 0
  if (!all(keep)) {
    owner <- factor(owner[keep], seq_along(levels))
    levels <- unname(split(unlist(levels)[keep], owner))
    counts <- counts[, keep, drop = FALSE]
  }
  list(levels = levels, counts = counts)
}

merge_levels <- function(parts, size, settings) {
  sets <- lapply(parts, function(part) {
    part$stats$levels[match(seq_len(size[2L]), part$columns)]
  })
  # Folds and most updates have the same levels, which need no matching.
  same <- all(vapply(sets, identical, NA, sets[[1L]]))
  levels <- if (same) {
    sets[[1L]]
  } else {
    lapply(seq_len(size[2L]), function(j) union_labels(lapply(sets, `[[`, j)))
  }
  before <- cumsum(lengths(levels)) - lengths(levels)
  placed <- lapply(parts, function(part) {
    own <- part$stats$levels
    within <- if (same) {
      sequence(lengths(own))
    } else {
      unlist(Map(match, own, levels[part$columns]))
    }
    place(
      part$stats$counts, part, c(size[1L], sum(lengths(levels))),
      rep(before[part$columns], lengths(own)) + as.integer(within)
    )
  })
  list(levels = levels, counts = Reduce(`+`, placed))
}

# All the labels, in the order that one fit on all the data would have: sorted
# if every set is, and otherwise in the order of the sets.
union_labels <- function(sets) {
  labels <- as.character(unique(unlist(sets)))
  whole <- Find(function(set) length(set) == length(labels), sets)
  if (!is.null(whole)) {
    return(whole)
  }
  numbers <- suppressWarnings(as.numeric(labels))
  for (key in list(numbers, labels)) {
    in_order <- function(set) !is.unsorted(key[match(set, labels)])
    if (!anyNA(key) && all(vapply(sets, in_order, NA))) {
      return(labels[order(key)])
    }
  }
  labels
}

select_levels <- function(stats, rows, columns) {
  size <- lengths(stats$levels)
  cells <- sequence(size[columns], from = (cumsum(size) - size + 1L)[columns])
  list(
    levels = stats$levels[columns],
    counts = stats$counts[rows, cells, drop = FALSE]
  )
}

is_whole_levels <- function(stats, classes, features) {
  levels <- stats[["levels"]]
  is.list(levels) && all(vapply(levels, is.character, NA)) &&
    length(levels) == features &&
    are_matrices(stats["counts"], c(classes, sum(lengths(levels))))
}

copies_by_levels <- function(stats, classes) {
  class <- match(unlist(stats$levels), classes)
  cells <- which(!is.na(class))
  if (length(cells) >= length(classes)) {
    agreeing <- stats$counts[cbind(class[cells], cells)]
    stats$counts[cbind(class[cells], cells)] <- 0
    found <- level_owner(stats$levels)[cells[agreeing > 0]]
    others <- colSums(sum_by_feature(stats$counts, stats$levels))
    which(others == 0 & tabulate(found, length(others)) == length(classes))
  }
}
