# The evidence of single values, which explanations and effects both report.

# Terms less the log of their average over the classes. A shift that is the same
# for every class leaves the prediction as it is.
value_evidence <- function(group, model, feature, values) {
  terms <- term_values(group, length(model$classes), feature, values)
  as_evidence(terms, model$class_weights)
}

as_evidence <- function(terms, class_weights) {
  seen <- class_weights > 0
  live <- function(x) if (all(seen)) x else x[, seen, drop = FALSE]
  terms <- terms - row_max(live(terms))
  shift <- log(drop(exp(live(terms)) %*% proportions(class_weights[seen])))
  # Where the classes agree, the shares' rounding must not pass for evidence.
  terms - replace(shift, abs(shift) < 1e-14, 0)
}

pair_features <- function(model) {
  group <- model$groups[["binned"]]
  group$features[group$terms$second > 0L]
}

# The inputs, and then the pairs.
scored_features <- function(model) c(model$inputs$names, pair_features(model))

# The name of a text stands for all its words, the most important first.
pick_scored <- function(model, which, argument) {
  for (group in if (is.character(which)) text_groups(model$groups)) {
    names <- setdiff(block_names(group$block), model$inputs$names)
    at <- match(TRUE, which %in% names)
    if (is.na(at)) next
    words <- rank_features(replace(model, "groups", list(list(group))))$feature
    which <- append(which[-at], words, at - 1L)
  }
  model$inputs$names <- scored_features(model)
  pick_features(model, which, argument)
}

# For each of the group's features, whether its zeros count towards the
# baseline, and are not listed.
folds_zeros <- function(group, sparse) {
  counted <- sparse || !is.null(group[["block"]]) || group_is(group, "shared")
  counted & !is_coded(group$terms, seq_along(group$features))
}

# The values of these `features` of a source as list(row, feature, values),
# feature by feature.
listed_values <- function(source, features) {
  values <- lapply(features, source_values, source = source, unseen_level)
  list(
    row = rep(seq_len(source$rows), length(features)),
    feature = each_class(features, source$rows),
    values = unlist(values, use.names = FALSE) %||% double()
  )
}

# Items are lists of vectors and matrices, with an element or a row for each.
bind_items <- function(pieces, fields = names(pieces[[1L]])) {
  sapply(fields, simplify = FALSE, function(field) {
    own <- lapply(unname(pieces), `[[`, field)
    if (is.matrix(own[[1L]])) do.call(rbind, own) else unname(unlist(own))
  })
}

# A data frame of `fields`, with a line for each class of each of the `items`,
# in this `order`. A matrix among them has a column per class.
evidence_lines <- function(items, fields, order, classes) {
  lines <- lapply(take_values(items, order), function(x) {
    if (is.matrix(x)) c(t(x)) else each_class(x, length(classes))
  })
  lines$class <- class_factor(rep(seq_along(classes), length(order)), classes)
  # `lines` lets print() and plot() tell that lines have been left out.
  structure(new_data_frame(lines[fields]), lines = length(lines$class))
}

has_every_class <- function(x) {
  classes <- nlevels(x$class)
  nrow(x) > 0L && classes > 0L &&
    identical(as.integer(x$class), rep(seq_len(classes), nrow(x) %/% classes))
}

# A line of the long table has 5 columns.
check_lines <- function(lines, task, remedy) {
  task <- paste0(task, ", in ", format_count(lines), " lines,")
  check_cells(5 * lines, task, remedy)
}
