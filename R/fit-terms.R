# From the fitted tables to the model's terms.

# Values are stored to so many decimals, which keeps their SQL short.
table_digits <- 6L
# A pair is dropped if it moves the log odds of the mean row by less than this.
least_pair_effect <- 1e-4

# The first `forced` pairs stay, whatever they add.
write_terms <- function(model, fitted, bins, live, forced) {
  made <- fitted_terms(fitted, bins, live)
  least <- least_pair_effect * sum(model$class_weights)
  adds <- function(term) sum(abs(term$table) * term$counts) > least
  kept <- seq_along(made$terms) <= length(bins$size) + forced
  kept[!kept] <- vapply(made$terms[!kept], adds, NA)
  model$intercept <- model$intercept + made$means
  set_terms(model, with_variance(made$terms[kept], model$class_weights))
}

# The `terms` average 0 over the training rows, having lost their `means`. Each
# also has the `cell` behind each entry, and the sums that with_variance() reads.
fitted_terms <- function(fitted, bins, live) {
  designs <- fitted$designs
  size <- design_sizes(designs)
  centred <- centre_tables(fitted, bins, rep(seq_along(size), size))
  fields <- intersect(c("counts", "residual", "information", "shared"), names(fitted))
  sums <- lapply(c(centred["table"], fitted[fields]), all_classes, live)
  rough <- is_rough(centred$table, bins)
  used <- unique(c(designs$first, designs$second[designs$second > 0L]))
  sides <- list()
  sides[used] <- lapply(used, margin_axis, designs$margins, bins, rough)
  make <- function(first, second, before) {
    cell <- before + sides[[first]]$bin
    if (second > 0L) {
      height <- designs$margins$size[first]
      cell <- c(outer(cell, (sides[[second]]$bin - 1L) * height, `+`))
    }
    own <- lapply(sums, spread_columns, cell)
    if (second == 0L && rough[first]) {
      line <- before + seq_len(bins$line[first])
      ends <- trend_ends(sums$table, bins, line)
      own$table[, c(1L, length(line) + 2L)] <- round(ends, table_digits)
    }
    axes <- lapply(sides[c(first, second)], `[[`, "axis")
    curve <- second == 0L && bins$number[first]
    c(new_term(axes, own$table, curve, own$counts), own[-(1:2)], list(cell = cell))
  }
  list(
    terms = Map(make, designs$first, designs$second, cumsum(size) - size),
    means = c(all_classes(cbind(centred$means), live))
  )
}

# The classes x cells `table`, less each owner's mean, and the sum of `means`.
centre_tables <- function(fitted, bins, owner) {
  table <- fitted$table
  if (nrow(table) > 2L) table <- sweep(table, 2L, colMeans(table))
  knots <- needed_knots(table, bins)
  table <- straighten(table, bins, knots)
  weight <- colSums(fitted$counts)
  share <- replace(weight, which(bins$curve), bins$share[bins$curve])
  share <- share / (sum_by(share, owner)[owner] + 1e-300)
  means <- sum_by(table * each_class(share, nrow(table)), owner)
  table <- round(table - means[, owner, drop = FALSE], table_digits)
  # A level or a special value that no row has is as unknown as an unseen one.
  table[, which(weight[seq_along(bins$owner)] == 0 & !bins$on_line)] <- 0
  list(table = straighten(table, bins, knots), means = rowSums(means))
}

# A number between the values of two bins, which is short to write.
limit_between <- function(bins, below, above) {
  low <- bins$high[below]
  high <- bins$low[above]
  short <- round(low / 2 + high / 2, 1 - floor(log10(high - low)))
  ifelse(is.finite(short) & short > low & short <= high, short, high)
}

# The `axis` of margin `m`, and the margin's `bin` behind each of its own, or
# NA. The first margins are those of the single features. A `rough` number gains
# a bin at either end, for the values beyond the training rows'.
margin_axis <- function(m, margins, bins, rough) {
  j <- margins$feature[m]
  own <- own_bins(bins, j)
  single <- m <= length(bins$size)
  bin <- seq_along(own)
  if (!single) {
    bin <- margins$bin[sum(bins$size[margins$feature[seq_len(m - 1L)]]) + bin] + 1L
  }
  if (!bins$number[j]) {
    level <- bin[seq_along(bins$levels[[j]])]
    axis <- new_axis(bins$features[j], levels = bins$levels[[j]], bin = level)
    bin <- c(seq_len(regular_size(axis)), utils::tail(bin, 2L))
    return(list(axis = axis, bin = replace(bin, bin == 0L, NA)))
  }
  # In a pair, a common value has a bin among the others.
  regular <- if (single) bins$curve[own] else !bins$declared[own] & !is.na(bins$at[own])
  order <- which(regular)[order(bins$at[own[regular]])]
  line <- own[order]
  step <- which(diff(bin[order]) > 0L)
  breaks <- if (length(step) > 0L) limit_between(bins, line[step], line[step + 1L])
  knots <- if (single) bins$at[line]
  inner <- unique(bin[order])
  if (rough[j]) {
    limits <- outer_limits(bins, line, 0.5)
    breaks <- c(limits[1L], breaks, limits[2L])
    inner <- c(0L, inner, 0L)
    if (single) {
      ends <- c(outer_limits(bins, line, 0), outer_limits(bins, line, 1))
      knots <- sort(c(ends, knots[-c(1L, length(knots))]))
    }
  }
  special <- utils::head(bins$at[own[!regular]], -1L)
  bin <- c(inner, bin[!regular])
  list(
    axis = new_axis(bins$features[j], breaks, knots, special),
    bin = replace(bin, bin == 0L, NA)
  )
}
