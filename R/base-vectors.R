# Small operations on vectors and on classes x features matrices.

# One value per feature, repeated for each class. rep(each = ) is slower.
each_class <- function(values, classes) {
  rep(values, rep.int(classes, length(values)))
}

centre_classes <- function(x) x - each_class(colMeans(x), nrow(x))

# Counts as integers when they are whole, as table() and nobs() give them.
as_whole <- function(counts) {
  whole <- all(counts == round(counts) & counts <= .Machine$integer.max)
  if (whole) as.integer(counts) else counts
}

class_factor <- function(codes, classes) {
  structure(as.integer(codes), levels = classes, class = "factor")
}

row_max <- function(x) x[cbind(seq_len(nrow(x)), max.col(x, "first"))]

softmax_rows <- function(scores) {
  odds <- exp(scores - row_max(scores))
  odds / rowSums(odds)
}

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
  rows <- if (is.matrix(values)) nrow(values) else 1L
  doubles <- if (is.double(values)) values else values + 0
  sums <- core_sum_by(doubles, as.integer(group))
  lacking <- rows * count - length(sums)
  if (lacking > 0L) sums <- c(sums, numeric(lacking))
  if (is.matrix(values)) matrix(sums, rows) else sums
}

# The same elements of each vector in a list, and those rows of each matrix.
take_values <- function(values, which) {
  lapply(values, function(x) {
    if (is.matrix(x)) x[which, , drop = FALSE] else x[which]
  })
}

# All of `x`, or `most` of its elements at even steps.
take_evenly <- function(x, most) {
  x[unique(round(seq.int(1, length(x), length.out = most)))]
}

# Rows in proportion to their weights. Up to `most` in all, whole weights give
# each row that many times.
systematic_sample <- function(weights, most) {
  ends <- cumsum(weights)
  total <- sum(weights)
  place <- seq_len(min(round(total), most))
  # Steps of the golden ratio keep the sample out of step with periodic data.
  within <- (place * (sqrt(5) - 1) / 2) %% 1
  findInterval((place - within) * total / length(place), ends) + 1L
}

# One matrix of each of a list's elements, bound by column.
side_by_side <- function(items, field) {
  do.call(cbind, lapply(unname(items), `[[`, field))
}

# The `columns` of a matrix, with zeros where they are NA.
spread_columns <- function(x, columns) {
  if (is.null(x)) {
    return(NULL)
  }
  spread <- x[, columns, drop = FALSE]
  spread[, is.na(columns)] <- 0
  unname(spread)
}
