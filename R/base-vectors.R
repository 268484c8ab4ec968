# Small operations on vectors and on classes x features matrices.

# One value per feature, repeated for each class.
each_class <- function(values, classes) rep(values, each = classes)

# Counts as integers when they are whole, as table() and nobs() give them.
as_whole <- function(counts) {
  whole <- all(counts == round(counts) & counts <= .Machine$integer.max)
  if (whole) as.integer(counts) else counts
}

class_factor <- function(codes, classes) {
  structure(as.integer(codes), levels = classes, class = "factor")
}

row_max <- function(x) x[cbind(seq_len(nrow(x)), max.col(x, "first"))]

# The positions of each of the codes 1 to `count`.
split_rows <- function(codes, count) {
  rows <- order(codes, method = "radix")
  size <- tabulate(codes, count)
  before <- cumsum(size) - size
  lapply(seq_len(count), function(i) {
    rows[seq.int(before[i] + 1L, length.out = size[i])]
  })
}

# One field of each of a list's elements, end to end.
joined <- function(items, field) {
  # Most models have one group, and lapply() would show in a small fit's time.
  one <- length(items) == 1L
  fields <- if (one) items[[1L]][[field]] else lapply(items, `[[`, field)
  if (one && !is.list(fields)) {
    `attributes<-`(fields, NULL)
  } else {
    unlist(fields, use.names = FALSE)
  }
}

# The sums of `values`, or of a matrix's columns, for the groups from 1 to the
# last, or to `count`. rowsum() would spend most of its time finding the groups.
sum_by <- function(values, group, count = 0L) {
  sums <- core_owner_sums(values + 0, as.integer(group))
  sums <- c(sums, numeric(max(count - length(sums), 0L)))
  if (is.matrix(values)) matrix(sums, nrow(values)) else sums
}

# The same elements of each vector in a list.
take_values <- function(values, which) lapply(values, `[`, which)
