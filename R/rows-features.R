# What a summary or a model says of its features.

# The features that are columns of their own, and not part of a block.
plain_features <- function(summary) without_blocks(summary)$inputs$names

# A block's many features need no checks one by one.
without_blocks <- function(summary) {
  plain <- Filter(function(group) is.null(group[["block"]]), summary$groups)
  if (length(plain) < length(summary$groups)) {
    names <- summary$inputs$names
    summary$inputs$names <- names[names %in% joined(plain, "features")]
    summary$groups <- plain
  }
  summary
}

# The terms of a formula that would give the features.
formula_labels <- function(summary) {
  c(plain_features(summary), joined(summary$groups, "block"))
}

# The `field` of each feature's group, named and in the order of the data.
by_feature <- function(summary, field = "id") {
  features <- lapply(summary$groups, `[[`, "features")
  values <- rep(as.character(joined(summary$groups, field)), lengths(features))
  names <- summary$inputs$names
  values <- values[match(names, unlist(features, use.names = FALSE))]
  names(values) <- names
  values
}

feature_likelihoods <- function(summary) by_feature(summary, "likelihood")

# The likelihoods of the features that have had a value, by name.
observed_likelihoods <- function(summary) {
  unobserved <- lapply(summary$groups, function(group) {
    group$features[unobserved_features(group)]
  })
  all <- feature_likelihoods(summary)
  all[!names(all) %in% unlist(unobserved, use.names = FALSE)]
}

# Whether the columns are terms, so that one which some rows lack is 0 there.
has_vocabulary <- function(summary) {
  inputs <- summary$inputs
  input <- group_kind(summary$groups[[1L]])$input
  length(summary$groups) == 1L && inputs$named &&
    switch(input, counts = inputs$vocabulary, numbers = inputs$sparse, FALSE)
}

# A term that nb_select() dropped was not 0 in the earlier rows.
has_open_vocabulary <- function(summary) {
  has_vocabulary(summary) && !isTRUE(summary$inputs$selected)
}

# The columns of the data that `features` are read or derived from.
columns_behind <- function(features, derived) {
  needs <- joined(derived[intersect(features, names(derived))], "needs")
  unique(c(setdiff(features, names(derived)), needs))
}

# The part of a feature table that a group reads.
group_table <- function(group, table) {
  block <- group[["block"]]
  if (is.null(block)) table else table$blocks[[block]]
}

feature_positions <- function(features, table, absent = NA_integer_) {
  if (identical(features, table$names)) {
    return(seq_along(features))
  }
  match(features, table$names, absent)
}

pick_features <- function(model, which, argument = "which") {
  names <- model$inputs$names
  if (is.null(which)) {
    return(names)
  }
  numbers <- seq_along(names)
  position <- if (is.character(which)) {
    match(which, names)
  } else if (is.logical(which) || isTRUE(is.numeric(which) && all(which < 0))) {
    numbers[which]
  } else if (is.numeric(which)) {
    match(which, numbers)
  }
  if (length(position) == 0L || anyNA(position)) {
    wrong <- if (anyNA(position)) which[is.na(position)]
    abort(
      "`", argument, "` must hold the names or numbers of features, not ",
      if (anyNA(position)) quote_names(wrong) else describe(which),
      ". The model has ", count_of(length(names), "feature"), ": ",
      quote_names(names), "."
    )
  }
  names[position]
}

# The group with only some of its features. Its terms are to be made anew.
narrow_group <- function(group, columns) {
  classes <- seq_len(nrow(Find(is.matrix, group$stats)))
  group$stats <- group_kind(group)$select(group$stats, classes, columns)
  group$features <- group$features[columns]
  group
}

# The subject of a message about a model with fitted terms.
fitted_subject <- function(model) {
  card <- !is.null(model[["scorecard"]])
  if (card) "A scorecard" else "A calibrated or semi-naive model"
}
