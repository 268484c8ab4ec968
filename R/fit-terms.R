# From the fitted tables to the model's terms.

# Six decimals keep a table's SQL short. round() with digits is far slower.
round_table <- function(table) round(table * 1e6) / 1e6
# A pair is dropped if it moves the log odds of the mean row by less than this.
least_pair_effect <- 1e-4

# The first `forced` pairs stay, whatever they add.
write_terms <- function(model, fitted, bins, live, forced) {
  made <- lay_out_terms(fitted, bins, live)
  owner <- rep(seq_along(made$size), made$size)
  effect <- sum_by(colSums(abs(made$sums$table) * made$sums$counts), owner)
  kept <- seq_along(effect) <= length(bins$size) + forced |
    effect > least_pair_effect * sum(model$class_weights)
  sums <- lapply(made$sums, function(x) x[, kept[owner], drop = FALSE])
  model$intercept <- model$intercept + made$means
  set_terms(model, terms_with_variance(
    made$axes[kept], made$interpolate[kept], sums, model$class_weights
  ))
}

# By term, its `axes`, its `size` and whether to `interpolate`. By entry, the
# `cell` behind it, and the `sums` of terms_with_variance(). Each term averages
# 0 over the training rows, having lost the `means`.
lay_out_terms <- function(fitted, bins, live) {
  designs <- fitted$designs
  cells <- design_sizes(designs)
  centred <- centre_tables(fitted, bins, rep(seq_along(cells), cells))
  rough <- is_rough(centred$table, bins)
  singles <- seq_along(bins$size)
  bins$limit <- limit_between(bins, seq_along(bins$at), seq_along(bins$at) + 1L)
  sides <- Map(single_side, singles, rough, MoreArgs = list(bins = bins))
  used <- setdiff(c(designs$first, designs$second), c(0L, singles))
  sides[used] <- lapply(used, coarse_side, designs$margins, bins, rough)
  cell <- Map(function(first, second, before) {
    own <- before + sides[[first]]$bin
    if (second == 0L) {
      return(own)
    }
    c(outer(own, (sides[[second]]$bin - 1L) * designs$margins$size[first], `+`))
  }, designs$first, designs$second, cumsum(cells) - cells)
  size <- lengths(cell)
  fitted$table <- centred$table
  sums <- lapply(Filter(is.matrix, fitted), function(x) {
    all_classes(spread_columns(x, unlist(cell)), live)
  })
  for (j in which(rough)) {
    ends <- sum(size[seq_len(j - 1L)]) + c(1L, bins$line[j] + 2L)
    line <- bins$before[j] + seq_len(bins$line[j])
    sums$table[live, ends] <- round_table(trend_ends(centred$table, bins, line))
  }
  axes <- lapply(sides, `[[`, "axis")
  list(
    axes = Map(function(a, b) axes[c(a, b)], designs$first, designs$second),
    size = size, interpolate = seq_along(size) %in% which(bins$number),
    cell = unlist(cell), sums = sums,
    means = c(all_classes(cbind(centred$means), live))
  )
}

# The classes x cells `table`, less each owner's mean, and the sum of `means`.
centre_tables <- function(fitted, bins, owner) {
  table <- fitted$table
  if (nrow(table) > 2L) table <- centre_classes(table)
  knots <- needed_knots(table, bins)
  table <- straighten(table, bins, knots)
  weight <- colSums(fitted$counts)
  share <- replace(weight, which(bins$curve), bins$share[bins$curve])
  share <- share / (sum_by(share, owner)[owner] + 1e-300)
  means <- sum_by(table * each_class(share, nrow(table)), owner)
  table <- round_table(table - means[, owner, drop = FALSE])
  # A level or a special value that no row has is as unknown as an unseen one.
  table[, which(weight[seq_along(bins$owner)] == 0 & !bins$on_line)] <- 0
  list(table = straighten(table, bins, knots), means = rowSums(means))
}

# A number between the values of two bins, which is short to write.
limit_between <- function(bins, below, above) {
  low <- bins$high[below]
  high <- bins$low[above]
  short <- round(low / 2 + high / 2, 1 - floor(log10(abs(high - low))))
  ifelse(is.finite(short) & short > low & short <= high, short, high)
}

# A *side* is an `axis`, and the margin's `bin` behind each of its own, or NA. A
# `rough` number gains a bin at either end, for values beyond its range.
single_side <- function(j, rough, bins) {
  own <- own_bins(bins, j)
  bin <- seq_along(own)
  if (!bins$number[j]) {
    axis <- new_axis(bins$features[j], levels = bins$levels[[j]])
    return(list(axis = axis, bin = bin))
  }
  curve <- bins$curve[own]
  line <- own[curve]
  breaks <- bins$limit[line[-length(line)]]
  knots <- bins$at[line]
  if (rough) {
    breaks <- sort(c(breaks, outer_limits(bins, line, 0.5)))
    ends <- c(outer_limits(bins, line, 0), outer_limits(bins, line, 1))
    knots <- sort(c(ends, knots[-c(1L, length(knots))]))
    bin <- c(NA, bin[curve], NA, bin[!curve])
  }
  special <- bins$at[own[!curve & own < max(own)]]
  list(axis = new_axis(bins$features[j], breaks, knots, special), bin = bin)
}

# Of margin `m`. Here a common value has a bin among the others.
coarse_side <- function(m, margins, bins, rough) {
  j <- margins$feature[m]
  own <- own_bins(bins, j)
  before <- sum(bins$size[margins$feature[seq_len(m - 1L)]])
  bin <- margins$bin[before + seq_along(own)] + 1L
  if (bins$number[j]) {
    regular <- !bins$declared[own] & !is.na(bins$at[own])
    order <- which(regular)[order(bins$at[own[regular]])]
    step <- which(diff(bin[order]) > 0L)
    line <- own[order]
    breaks <- c(
      if (length(step) > 0L) limit_between(bins, line[step], line[step + 1L]),
      if (rough[j]) outer_limits(bins, line, 0.5)
    )
    special <- bins$at[own[bins$declared[own]]]
    axis <- new_axis(bins$features[j], sort(breaks), special = special)
    beyond <- if (rough[j]) 0L
    bin <- c(beyond, unique(bin[order]), beyond, bin[!regular])
  } else {
    levels <- bins$levels[[j]]
    axis <-
      new_axis(bins$features[j], levels = levels, bin = bin[seq_along(levels)])
    bin <- c(seq_len(regular_size(axis)), utils::tail(bin, 2L))
  }
  list(axis = axis, bin = replace(bin, bin == 0L, NA))
}
