# How the group of a model's terms answers to the interface of likelihoods.R.
# Its "features" are the terms, and term-term.R says what their values are.

binned_likelihood <- function() {
  list(
    label = "Binned", source = binned_source,
    kind = new_kind(NULL, "counts", name = "entries", input = "bins")
  )
}

# The core reads a feature for each axis, and source_values() gives the values
# of each term.
binned_source <- function(group, table, inputs) {
  packed <- group$terms
  features <- names(packed[["axes"]])
  if (!is_whole_packing(packed) || !all(features %in% inputs$names)) {
    abort_damaged()
  }
  position <- match(features, table$names)
  ignored <- features %in% group$features[group$unobserved]
  source <-
    axis_source(packed$axes, table, inputs, replace(position, ignored, NA))
  source$absent <- unique(features[is.na(position) & !ignored])
  source$matched <- !all(is.na(position))
  source$read_values <- function(source, j, unseen) {
    own <- c(packed$first[j], packed$second[j])
    source <- new_source(
      source$data, source$rows, source$position[own],
      maps = source$maps[own], levels = source$levels[own]
    )
    row_values(packed$axes[own], source, unseen)
  }
  source
}

# As a likelihood's `support`, with a value for each entry of each term.
# Special and missing values, and "(other)", are `irregular`.
binned_support <- function(group, share) {
  packed <- group$terms
  paired <- packed$second > 0L
  values <- lapply(seq_along(paired), function(j) {
    entry_values(term_axes(packed, j))
  })
  feature <- rep(seq_along(values), lengths(values))
  regular <- vapply(packed$axes, regular_size, 0L, USE.NAMES = FALSE)
  regular <- replace(regular[packed$first], paired, lengths(values)[paired])
  list(
    feature = feature, values = as.double(unlist(values)),
    mass = unlist(lapply(group$stats$counts, crossprod, share)),
    irregular = sequence(lengths(values)) > regular[feature]
  )
}

# Whether each of a term's entries is worth listing. A bin is not if it has no
# rows and adds nothing, unless it is a level's or lies between others that are.
listed_entries <- function(term) {
  used <- colSums(term$counts) > 0 | colSums(term$table != 0) > 0
  used <- matrix(used, axis_size(term$axes[[1L]]))
  listed <- function(axis, used) {
    regular <- seq_len(regular_size(axis))
    own <- used[regular]
    between <- cumsum(own) > 0 & rev(cumsum(rev(own))) > 0
    replace(used, regular, has_levels(axis) | between)
  }
  first <- listed(term$axes[[1L]], rowSums(used) > 0)
  if (!is_pair_term(term)) {
    return(first)
  }
  c(outer(first, listed(term$axes[[2L]], colSums(used) > 0), `&`))
}
