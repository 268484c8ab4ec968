# A term is a table over the bins of one or two axes. Its entries have the first
# axis varying fastest. src/core/score/binned.h is the core's view.

# These matrices are classes x entries:
#   table     what the entry adds to each class's score
#   counts    the weight of its training rows
#   variance  of what it adds to the log odds of that class against the rest,
#             or NULL if that is not known
# A term of one number may `interpolate` between its knots, and is then flat
# outside them.
new_term <- function(axes, table, interpolate = FALSE, counts = NULL,
                     variance = NULL) {
  whole <- is.list(axes) && length(axes) %in% 1:2 && is.matrix(table)
  if (!whole) abort_damaged()
  names(axes) <- vapply(axes, `[[`, "", "feature")
  shape <- c(nrow(table), term_size(axes))
  term <- list(
    axes = axes, table = table, interpolate = interpolate,
    counts = counts %||% matrix(0, shape[1L], shape[2L]), variance = variance
  )
  if (!is_whole_term(term, shape)) {
    abort_damaged("the tables of ", quote_names(term_name(term)))
  }
  term
}

is_whole_term <- function(term, shape) {
  fits <- function(x) is.double(x) && identical(dim(x), shape)
  can_interpolate <- !is_pair_term(term) && !is.null(term$axes[[1L]]$knots)
  all(
    fits(term$table) && all(is.finite(term$table)),
    fits(term$counts) && isTRUE(min(term$counts) >= 0),
    is.null(term$variance) || fits(term$variance),
    isFALSE(term$interpolate) || isTRUE(term$interpolate) && can_interpolate
  )
}

term_size <- function(axes) {
  axis_size(axes[[1L]]) * if (length(axes) == 2L) axis_size(axes[[2L]]) else 1L
}

term_name <- function(term) paste(names(term$axes), collapse = ":")

is_pair_term <- function(term) length(term$axes) == 2L

# The entry of each row of a feature table.
term_entries <- function(term, table, inputs) {
  bin_entries(term$axes, axis_bins(term$axes, table, inputs))
}

# From a matrix of bins with a column per axis.
bin_entries <- function(axes, bins) {
  if (length(axes) == 1L) {
    return(bins[, 1L])
  }
  bins[, 1L] + (bins[, 2L] - 1L) * axis_size(axes[[1L]])
}

# A term's *value* is a number, a level's position or `unseen_level`, or the
# entry of a pair. This gives one for each entry.
entry_values <- function(axes) {
  if (length(axes) == 1L) bin_values(axes[[1L]]) else seq_len(term_size(axes))
}

# The term's value in each row of a source that has a feature per axis.
row_values <- function(axes, source, unseen = unseen_level) {
  if (length(axes) == 2L) {
    return(bin_entries(axes, source_bins(axes, source)))
  }
  if (!has_levels(axes[[1L]])) source$levels <- NULL
  source_values(source, 1L, unseen)
}
