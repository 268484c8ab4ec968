# Writes the fitted weights and tables into the model.

# A pair is dropped if it moves the log odds of the mean row by less than this.
least_pair_effect <- 1e-4

# A classes x columns matrix, with zeros for the classes that have no rows.
all_classes <- function(values, live) {
  full <- matrix(0, length(live), ncol(values))
  full[live, ] <- values
  full
}

write_weights <- function(model, fit, sample) {
  live <- sample$live
  for (part in fit$parts) {
    if (is.null(part$fold)) next
    model$groups[[part$id]] <-
      part$fold(model$groups[[part$id]], all_classes(t(part$weights), live))
  }
  # A scoring rule has no prior of its own, but the weights assume one.
  model$log_prior <- log(class_prior(model))
  model$intercept[live] <- fit$intercept
  weights <- t(all_classes(t(fit$weights), live))
  colnames(weights) <- model$classes
  model$calibration <- list(
    temperature = fit$temperature, weights = weights,
    feature = joined(fit$parts, "feature"), term = joined(fit$parts, "term"),
    scores = sample_scores(fit$prob, sample, model$class_weights[live])
  )
  model
}

write_tables <- function(model, tables, cells, rows) {
  size <- grid_sizes(tables$grids)
  if (length(size) == 0L) {
    return(model)
  }
  owner <- rep(seq_along(size), size)
  single <- seq_along(cells$owner)
  pairs <- take_grids(tables$grids, -seq_along(cells$size))
  counts <- tables$counts %||% cbind(cells$counts, grid_counts(rows, pairs))
  table <- tables$table
  if (nrow(table) > 2L) table <- sweep(table, 2L, colMeans(table))
  thinned <- thin_curves(table[, single, drop = FALSE], cells)
  table[, single] <- thinned$table
  # Each term averages 0 over the training rows, and the intercept takes the
  # rest.
  weight <- colSums(counts)
  curve <- which(cells$on_line & cells$number[cells$owner])
  share <- replace(weight, curve, cells$share[curve])
  share <- share / (sum_by(share, owner)[owner] + 1e-300)
  means <- sum_by(table * each_class(share, nrow(table)), owner)
  table <- round(table - means[, owner, drop = FALSE], table_digits)
  # A cell apart that no row has is as unknown as an unseen level.
  table[, single[weight[single] == 0 & !cells$on_line]] <- 0
  live <- rows$live
  model$intercept[live] <- model$intercept[live] + rowSums(means)
  fitted <- list(
    table = all_classes(unname(table), live),
    counts = all_classes(counts / rows$scale[live], live),
    information = all_classes(tables$information, live), owner = owner,
    residual = all_classes(tables$residual, live),
    slope_error = if (!is.null(tables$slope_error)) {
      all_classes(tables$slope_error, live)
    }
  )
  carried <- carried_shares(table, cells, curve, model$inputs$units)
  for (id in unique(cells$group)) {
    model$groups[[id]] <-
      write_singles(model$groups[[id]], cells, fitted, thinned$kept, carried)
  }
  model$groups$pairs <- written_pairs(tables, cells, fitted, carried, model)
  model
}

write_singles <- function(group, cells, fitted, kept, carried) {
  features <- which(cells$group == group$id)
  own <- which(cells$owner %in% features)
  owner <- match(cells$owner, features)
  missing <- is.na(cells$at)
  listed <- own[!missing[own] | colSums(fitted$counts[, own, drop = FALSE]) > 0]
  apart <- missing | !cells$on_line & cells$number[cells$owner]
  if (cells$number[features[1L]]) {
    knots <- own[kept[own]]
    group$terms <- carried_pieces(
      cells, knots, fitted$table[, knots, drop = FALSE], carried
    )
  } else {
    group$terms$table <- fitted$table[, own[!missing[own]], drop = FALSE]
  }
  own <- listed[apart[listed]]
  if (length(own) > 0L) {
    group$terms$apart <- list(
      size = tabulate(owner[own], length(features)), values = cells$at[own],
      table = fitted$table[, own, drop = FALSE]
    )
  }
  group$cells <- cell_record(
    fitted, listed, tabulate(owner[listed], length(features)), cells$at[listed],
    apart[listed]
  )
  group$cells$slope_error <- fitted$slope_error[, features, drop = FALSE]
  group
}

cell_record <- function(fitted, which, size, at, apart) {
  list(
    size = size, at = at, apart = apart,
    counts = fitted$counts[, which, drop = FALSE],
    residual = fitted$residual[, which, drop = FALSE],
    information = fitted$information[, which, drop = FALSE]
  )
}

# Between each cell and the next, as a number that is short to write.
cell_breaks <- function(cells, below, above) {
  low <- cells$high[below]
  high <- cells$low[above]
  middle <- low / 2 + high / 2
  short <- round(middle, 1 - floor(log10(high - low)))
  ifelse(is.finite(short) & short > low & short <= high, short, high)
}

cell_levels <- function(cells, j, model) {
  group <- model$groups[[cells$group[j]]]
  group$stats$levels[[match(cells$features[j], group$features)]]
}

# The axis of the scale `s` of a pair: see pair_side().
scale_axis <- function(s, scales, cells, model) {
  j <- scales$feature[s]
  own <- which(cells$owner == j)
  before <- sum(cells$size[scales$feature[seq_len(s - 1L)]])
  bin <- scales$bin[before + seq_along(own)]
  missing <- bin[length(bin)] >= 0L
  present <- which(bin >= 0L & bin < scales$size[s] - missing)
  present <- present[order(cells$at[own[present]])]
  axis <- if (cells$number[j]) {
    step <- which(diff(bin[present]) > 0L)
    own <- own[present]
    list(breaks = cell_breaks(cells, own[step], own[step + 1L]))
  } else {
    list(levels = cell_levels(cells, j, model)[present])
  }
  if (missing && !identical(axis$levels, character())) axis$missing <- TRUE
  axis$special <- model$settings$special[[cells$features[j]]]
  axis
}

# The group of the pairs that add something or were asked for, or NULL.
written_pairs <- function(tables, cells, fitted, carried, model) {
  grids <- tables$grids
  singles <- length(cells$size)
  spread <- sum_by(colSums(abs(fitted$table) * fitted$counts), fitted$owner)
  term <- seq_along(spread)
  adds <- spread > least_pair_effect * sum(model$class_weights)
  kept <- which(term > singles & (term <= singles + tables$forced | adds))
  if (length(kept) == 0L) {
    return(NULL)
  }
  grids <- take_grids(grids, kept)
  used <- sort(unique(c(grids$first, grids$second)))
  features <- grids$scales$feature[used]
  axes <- lapply(used, scale_axis, grids$scales, cells, model)
  names(axes) <- cells$features[features]
  for (a in which(carried[features] < 0.5)) {
    own <- cells$owner == features[a]
    axes[[a]]$limits <- range(cells$low[own], cells$high[own], na.rm = TRUE)
  }
  # A column of no values gives its pair no cells.
  grids$scales$size[used] <- vapply(axes, function(axis) {
    length(axis$levels %||% c(0, axis$breaks)) + isTRUE(axis$missing)
  }, 0L)
  size <- grid_sizes(grids)
  own <- which(fitted$owner %in% kept[size > 0L])
  at <- as.double(sequence(size))
  record <- cell_record(fitted, own, size, at, logical(length(at)))
  list(cells = record, terms = list(
    axes = axes, first = match(grids$first, used),
    second = match(grids$second, used), size = size,
    table = fitted$table[, own, drop = FALSE]
  ))
}
