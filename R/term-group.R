# A model keeps all its terms as one group, whose shape is "binned". The group
# has each distinct axis once, so that the core bins it once.

# `terms` come from new_term().
binned_group <- function(terms) {
  terms <- unname(terms)
  packed <- pack_terms(terms)
  list(
    id = "binned", likelihood = "binned", features = packed_names(packed),
    settings = list(), unobserved = integer(), terms = packed,
    stats = list(
      counts = lapply(terms, `[[`, "counts"),
      variance = lapply(terms, `[[`, "variance")
    )
  )
}

is_binned <- function(group) identical(group$terms[["shape"]], "binned")

# Whether a group's terms were fitted to the classes, so that they do not follow
# from its statistics. A parametric group is then `reweighted`.
is_fitted <- function(group) is_binned(group) || !is.null(group[["reweighted"]])

# vapply() would show in the time of a small prediction.
has_fitted_terms <- function(model) {
  fitted <- FALSE
  for (group in model$groups) fitted <- fitted || is_fitted(group)
  fitted
}

# The groups that score by their distributions.
plain_groups <- function(model) Filter(Negate(is_fitted), model$groups)

# What the core scores. `first` and `second` are positions in `axes`, or 0.
pack_terms <- function(terms) {
  sides <- lapply(terms, `[[`, "axes")
  paired <- lengths(sides) == 2L
  # Single terms go first, so that a feature's first axis is its own.
  order <- order(paired)
  axes <- c(lapply(sides[order], `[[`, 1L), lapply(sides[paired], `[[`, 2L))
  repeated <- duplicated(axes)
  distinct <- axes[!repeated]
  names(distinct) <- joined(distinct, "feature")
  place <- cumsum(!repeated)
  for (i in which(repeated)) {
    same <- which(names(distinct) == axes[[i]]$feature)
    place[i] <- Find(function(a) identical(distinct[[a]], axes[[i]]), same)
  }
  none <- integer(length(terms))
  list(
    shape = "binned", axes = distinct,
    first = replace(none, order, place[seq_along(terms)]),
    second = replace(none, paired, place[-seq_along(terms)]),
    interpolate = vapply(terms, `[[`, NA, "interpolate"),
    tables = lapply(terms, `[[`, "table")
  )
}

# Whether each term has axes that are there. The core checks the rest.
is_whole_packing <- function(packed) {
  axes <- packed[["axes"]]
  first <- packed[["first"]]
  second <- packed[["second"]]
  is.list(axes) && all(vapply(axes, is.list, NA)) && all(
    identical(names(axes), joined(axes, "feature")),
    is.list(packed[["tables"]]), is.integer(first), is.integer(second),
    lengths(packed[c("second", "interpolate", "tables")]) == length(first),
    first %in% seq_along(axes), second %in% c(0L, seq_along(axes))
  )
}

# The checked terms of pack_terms(), named, with any `stats` of their group.
unpack_terms <- function(packed, stats = NULL) {
  whole <- is_whole_packing(packed) &&
    all(vapply(packed$axes, is_whole_axis, NA))
  if (!whole) abort_damaged()
  group <- list(terms = packed, stats = stats)
  terms <- lapply(seq_along(packed$first), group_term, group = group)
  `names<-`(terms, packed_names(packed))
}

# As term_name(), for all at once.
packed_names <- function(packed) {
  features <- as.character(names(packed$axes))
  second <- c("", paste0(":", features))[packed$second + 1L]
  paste0(features[packed$first], second)
}

term_axes <- function(packed, j) {
  packed$axes[c(packed$first[j], packed$second[j])]
}

group_term <- function(group, j) {
  packed <- group$terms
  new_term(
    term_axes(packed, j), packed$tables[[j]], packed$interpolate[[j]],
    group$stats$counts[[j]], group$stats$variance[[j]]
  )
}

# A model's terms, by name. A plain model has none.
model_terms <- function(model) {
  group <- model$groups[["binned"]]
  if (is.null(group)) {
    return(list())
  }
  stats <- group$stats[c("counts", "variance")]
  sized <- vapply(stats, is.list, NA) & lengths(stats) == length(group$features)
  if (!all(sized) || length(group$terms$first) != length(group$features)) {
    abort_damaged()
  }
  terms <- unpack_terms(group$terms, stats)
  whole <- identical(names(terms), group$features) &&
    all(vapply(group$terms$tables, nrow, 0L) == length(model$classes))
  if (!whole) abort_damaged()
  terms
}

# The model with these `terms`. The groups that they replace no longer score,
# and are kept as its `distributions`.
set_terms <- function(model, terms) {
  groups <- model$groups[names(model$groups) != "binned"]
  binned <- if (length(terms) > 0L) binned_group(terms)
  singles <- binned$features[binned$terms$second == 0L]
  replaced <- vapply(groups, function(group) {
    is.null(group[["block"]]) && all(group$features %in% singles)
  }, NA)
  plain <- lapply(groups[replaced], `[<-`, c("terms", "reweighted"), NULL)
  plain <- c(model[["distributions"]], plain)
  if (length(plain) > 0L) model$distributions <- plain
  unobserved <- unlist(lapply(plain, function(x) x$features[x$unobserved]))
  model$groups <- groups[!replaced]
  if (!is.null(binned)) {
    binned$unobserved <-
      which(binned$features %in% unobserved & binned$terms$second == 0L)
    model$groups <- c(list(binned = binned), model$groups)
  }
  model
}

# The model with the groups of plain naive Bayes: the features' distributions.
plain_view <- function(model) {
  if (!is.null(model$groups[["binned"]])) {
    others <- model$groups[names(model$groups) != "binned"]
    model$groups <- c(model[["distributions"]], others)
  }
  model
}

# Whether each of a group's `feature`s has whole numbers for its values: the
# positions of levels, or the entries of a pair.
is_coded <- function(terms, feature) {
  if (!identical(terms[["shape"]], "binned")) {
    return(rep(identical(terms[["shape"]], "lookup"), length(feature)))
  }
  if (!is_whole_packing(terms)) abort_damaged()
  coded <- vapply(terms$axes, has_levels, NA, USE.NAMES = FALSE)
  (coded[terms$first] | terms$second > 0L)[feature]
}

# What single values add to the scores, as a values x classes matrix, in a group
# of any shape. `feature` is the position in the group, one for all or one per
# value.
term_values <- function(group, classes, feature, values) {
  coded <- is_coded(group$terms, feature)
  if (any(coded) && !all(coded)) {
    scores <- matrix(0, length(values), classes)
    for (own in list(coded, !coded)) {
      scores[own, ] <- term_values(group, classes, feature[own], values[own])
    }
    return(scores)
  }
  in_core(core_score_values(
    group$terms, c(classes, length(group$features)), as.integer(feature),
    value_source(values, any(coded)), threading()
  ))
}
