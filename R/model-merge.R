# Adds up summaries, matching their classes and features by name.
merge_summaries <- function(summaries) {
  classes <- union_labels(lapply(summaries, `[[`, "classes"))
  all_inputs <- lapply(summaries, `[[`, "inputs")
  inputs <- all_inputs[[1L]]
  inputs$names <- unique(joined(all_inputs, "names"))
  inputs$selected <- if (any(joined(all_inputs, "selected"))) TRUE
  groups <- merged_groups(summaries, inputs$names)
  if (length(joined(all_inputs, "units")) > 0L) {
    inputs$units <- merged_units(summaries)
  }
  check_model_size(lapply(groups, merged_shape, summaries), length(classes))
  rows <- lapply(summaries, function(summary) match(summary$classes, classes))
  weights <- lapply(summaries, `[[`, "class_weights")
  add_weights <- function(weights) {
    sum_by(unlist(weights), unlist(rows), length(classes))
  }
  merge_group <- function(group) {
    parts <- do.call(c, Map(group_parts, list(group), summaries, rows))
    size <- c(length(classes), length(group$features))
    group$stats <- group_kind(group)$merge(parts, size, group$settings)
    own <- lapply(summaries, function(x) x$groups[[group$id]]$class_weights)
    if (any(lengths(own) > 0L)) {
      group$class_weights <- add_weights(Map(`%||%`, own, weights))
    }
    group
  }
  list(
    classes = classes, inputs = inputs, groups = lapply(groups, merge_group),
    class_weights = add_weights(weights)
  )
}

# The merged groups, as yet without statistics. A column that is all NA has no
# real type, so the summaries that saw values decide its group.
merged_groups <- function(summaries, features) {
  all <- do.call(c, lapply(summaries, `[[`, "groups"))
  summaries <- lapply(summaries, without_blocks)
  seen <- lapply(summaries, observed_likelihoods)
  check_same_trait(seen, "the likelihood")
  ids <- unlist(c(seen, lapply(summaries, by_feature)))
  chosen <- ids[match(features, names(ids))]
  used <- c(ordered_likelihoods(chosen), unique(joined(all, "block")))
  groups <- lapply(all[used], function(group) {
    group$features <- if (is.null(group[["block"]])) {
      features[which(chosen == group$id)]
    } else {
      as.character(unique(joined(all[names(all) == group$id], "features")))
    }
    group[c("id", "likelihood", "features", "settings", "block")]
  })
  check_mixable(groups)
  groups
}

# The summaries that saw values of a column decide its units too.
merged_units <- function(summaries) {
  none <- "plain numbers"
  all <- lapply(summaries, function(summary) summary$inputs$units)
  seen <- Map(function(summary, units) {
    names <- names(observed_likelihoods(without_blocks(summary)))
    stats::setNames(c(none, units)[match(names, names(units), 0L) + 1L], names)
  }, summaries, all)
  check_same_trait(seen, "the units")
  units <- unlist(c(seen, all))
  units[!duplicated(names(units)) & units != none]
}

# The merged group's features and levels, for check_model_size().
merged_shape <- function(group, summaries) {
  if (group_kind(group)$input == "levels") {
    sets <- lapply(summaries, function(summary) {
      own <- summary$groups[[group$id]]
      as.list(own$stats$levels)[match(group$features, own$features)]
    })
    group$levels <- lapply(do.call(Map, c(c, sets)), unique)
  }
  group
}

# What one summary adds to a merged group. With a vocabulary, that includes a
# column of zeros for each term that it never met.
group_parts <- function(merged, summary, rows) {
  group <- summary$groups[[merged$id]]
  if (is.null(group)) {
    return(list())
  }
  columns <- feature_positions(group$features, list(names = merged$features))
  parts <- list(list(stats = group$stats, rows = rows, columns = columns))
  unmet <- which(tabulate(columns, length(merged$features)) == 0L)
  terms <- !is.null(group[["block"]]) || has_vocabulary(summary)
  if (terms && length(unmet) > 0L) {
    count <- length(rows)
    zeros <- new_source(list(), count, 0L * unmet, merged$features[unmet])
    weights <- group$class_weights %||% summary$class_weights
    labels <- new_labels(seq_len(count), count, weights)
    stats <- collect_group(group, zeros, labels)$stats
    parts[[2L]] <- list(stats = stats, rows = rows, columns = unmet)
  }
  parts
}

# The summary as if each row's weight were multiplied by `factor`.
scale_summary <- function(summary, factor) {
  summary$class_weights <- summary$class_weights * factor
  summary$groups <- lapply(summary$groups, function(group) {
    group$stats <- group_kind(group)$scale(group$stats, factor)
    if (!is.null(group$class_weights)) {
      group$class_weights <- group$class_weights * factor
    }
    group
  })
  summary
}
