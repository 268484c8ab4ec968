# Kernel statistics are the moments, and for each class and feature: `size`
# bins, whose means and weights lie end to end in `at` and `weight`; the `iqr`;
# the `ratio` of the chosen bandwidth rule to the default one; and the widest
# `step` across which values were ever joined, or 0.

bin_kind <- function() {
  new_kind(
    NULL, NULL,
    name = "bins", input = "numbers", collect = collect_bins,
    merge = merge_bins, exact = FALSE, select = select_bins,
    scale = scale_bins, is_whole = is_whole_bins, copies = copies_by_moments
  )
}

is_whole_bins <- function(stats, classes, features) {
  matrices <- stats[c("n", "mean", "squares", "size", "iqr", "ratio", "step")]
  bins <- stats[c("at", "weight")]
  are_matrices(matrices, c(classes, features)) && all(
    stats$size >= 0L, stats$n >= 0, stats$squares >= 0,
    vapply(bins, is.double, NA),
    lengths(bins) == sum(as.double(stats$size))
  )
}

# A bin keeps some weight, however long it has decayed.
scale_bins <- function(stats, factor) {
  stats$weight <- pmax.int(stats$weight * factor, .Machine$double.xmin)
  moment_kind()$scale(stats, factor)
}

select_bins <- function(stats, rows, columns) {
  first <- array(cumsum(stats$size) - stats$size + 1L, dim(stats$size))
  bins <- sequence(stats$size[rows, columns], from = first[rows, columns])
  stats$at <- stats$at[bins]
  stats$weight <- stats$weight[bins]
  select_matrices(stats, rows, columns)
}

new_bins <- function(moments, bins, ratio, step = 0) {
  shaped <- function(values) array(values, dim(moments$n))
  c(moments[c("n", "mean", "squares")], list(
    size = shaped(bins$size), at = bins$at, weight = bins$weight,
    iqr = shaped(bins$iqr), ratio = shaped(ratio),
    step = shaped(pmax.int(bins$step, step))
  ))
}

collect_bins <- function(source, labels, settings) {
  moments <- collect_moments(source, labels)
  chosen <- raw_bandwidths(source, labels, moments, settings$bw)
  lattice <- lattice_rule(moments, settings, chosen)
  bins <- in_core(core_bins(source, labels, lattice, threading()))
  ratio <- chosen / default_bandwidth(sample_sd(moments), bins$iqr, moments)
  new_bins(moments, bins, replace(ratio, !is.finite(ratio), 1))
}

# Statistics from weighted values: `cell` is each one's place in the moments,
# and `step` says how far they have been joined already.
bin_points <- function(moments, cell, at, weight, settings, ratio = 1,
                       step = 0) {
  if (!all(is.finite(at), is.finite(weight), weight > 0)) {
    abort_damaged("its kernel bins")
  }
  # Each cell is binned as a class of one column.
  source <- new_source(list(at), length(at), 1L)
  labels <- list(
    class = as.integer(cell), classes = length(moments$n), weights = weight
  )
  lattice <- lattice_rule(moments, settings, ratio = ratio)
  bins <- in_core(core_bins(source, labels, lattice, threading()))
  new_bins(moments, bins, ratio, step)
}

merge_bins <- function(parts, size, settings) {
  moments <- merge_moments(parts, size)
  cell <- unlist(use.names = FALSE, lapply(parts, function(part) {
    rep(outer(part$rows, (part$columns - 1L) * size[1L], `+`), part$stats$size)
  }))
  weighted_ratio <- Reduce(`+`, lapply(parts, function(part) {
    place(part$stats$ratio * part$stats$n, part, size)
  }))
  steps <- lapply(parts, function(part) place(part$stats$step, part, size))
  stats <- lapply(parts, `[[`, "stats")
  bin_points(
    moments, cell, joined(stats, "at"), joined(stats, "weight"), settings,
    replace(weighted_ratio / moments$n, moments$n == 0, 1),
    Reduce(pmax.int, steps)
  )
}

# Gives each class with no value in a column the bins of all classes.
pool_empty_bins <- function(stats, settings) {
  empty <- stats$n == 0
  if (!any(empty)) {
    return(stats)
  }
  feature <- col(empty)
  overall <- lapply(overall_moments(stats), rbind)
  pooled <- bin_points(
    overall, rep(feature, stats$size), stats$at, stats$weight, settings
  )
  cells <- replace(seq_along(empty), empty, length(empty) + feature[empty])
  size <- c(stats$size, pooled$size)
  take <- sequence(size[cells], from = (cumsum(size) - size + 1L)[cells])
  stats$size[] <- size[cells]
  stats$at <- c(stats$at, pooled$at)[take]
  stats$weight <- c(stats$weight, pooled$weight)[take]
  stats$iqr[empty] <- pooled$iqr[feature[empty]]
  stats
}

# Format 1 left an IQR of mere rounding as it was, and stored no `step`: this
# is the widest that its rule allowed.
migrate_bins <- function(stats, settings) {
  iqr <- stats[["iqr"]]
  if (are_matrices(stats[c("n", "mean", "squares", "iqr")], dim(iqr))) {
    rule <- lattice_rule(stats, settings)
    own <- ifelse(iqr > 0, rule$per_iqr * iqr, rule$bandwidth / 8)
    stats$step <- pmin(own, rule$bandwidth) / 32
    stats$iqr[is_flat(iqr, stats$mean)] <- 0
  }
  stats
}
