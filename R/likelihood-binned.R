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
  source$read_values <- value_reader(packed)
  source
}

value_reader <- function(packed) {
  function(source, j, unseen) {
    own <- c(packed$first[j], packed$second[j])
    source <- new_source(
      source$data, source$rows, source$position[own],
      maps = source$maps[own], levels = source$levels[own]
    )
    row_values(packed$axes[own], source, unseen)
  }
}

# As a likelihood's `support`, with a value for each entry of each term.
binned_support <- function(group, share) {
  packed <- group$terms
  values <- lapply(seq_along(group$features), function(j) {
    entry_values(term_axes(packed, j))
  })
  list(
    feature = rep(seq_along(values), lengths(values)),
    values = as.double(unlist(values)),
    mass = unlist(lapply(group$stats$counts, crossprod, share))
  )
}
