# The table of nb_effects(): the values to try, and their evidence.

# With `detail`, it also has the `rows` behind each value and its `se`.
effects_table <- function(model, features, detail = FALSE) {
  groups <- Filter(function(x) any(x$features %in% features), model$groups)
  grids <- lapply(groups, value_grid, features, model, detail)
  check_lines(
    sum(lengths(lapply(grids, `[[`, "values"))) * length(model$classes),
    paste("The effects of", count_of(length(features), "feature")),
    "Name fewer `features`"
  )
  parts <- Map(group_effects, groups, grids, list(model), detail)
  order <- order(match(joined(parts, "feature"), features))
  binned <- groups[["binned"]]
  pairs <- intersect(features, pair_features(model))
  fields <- c(
    "feature", "value", "number", "class", "evidence",
    if (length(pairs) > 0L) c("value2", "number2"),
    if (detail) "rows", "log_odds", if (detail) "se"
  )
  irregular <- joined(grids, "irregular")
  structure(
    evidence_lines(parts, fields, order, model$classes),
    class = c("nbayes_effects", "data.frame"),
    class_weights = model$class_weights, units = model$inputs$units,
    irregular = split(
      joined(parts, "number")[irregular], joined(parts, "feature")[irregular]
    ),
    steps = binned$features[!binned$terms$interpolate %in% TRUE],
    texts = lapply(text_groups(groups), `[[`, "features"),
    pairs = sapply(pairs, simplify = FALSE, function(pair) {
      names(term_axes(binned$terms, match(pair, binned$features)))
    })
  )
}

group_effects <- function(group, grid, model, detail) {
  units <- model$inputs$units
  weights <- model$class_weights
  blank <- rep(NA_real_, length(grid$values))
  terms <- term_values(group, length(weights), grid$feature, grid$values)
  value <- value_text(group, grid$feature, grid$values, units)
  coded <- is_coded(group$terms, grid$feature)
  part <- list(
    feature = group$features[grid$feature],
    value = replace(value, is.na(grid$values), missing_label),
    number = replace(as.double(grid$values), coded, NA),
    value2 = as.character(blank), number2 = blank, rows = grid$rows,
    evidence = as_evidence(terms, weights),
    log_odds = added_odds(terms, weights),
    se = if (detail) value_errors(group, grid, terms, model)
  )
  # A line of a binned term stands for its whole bin.
  lines <- if (is_binned(group)) split(which(coded), grid$feature[coded])
  for (own in lines) {
    axes <- term_axes(group$terms, grid$feature[own[1L]])
    labels <- entry_labels(axes, units)
    entry <- match(grid$values[own], entry_values(axes))
    for (field in names(labels)) part[[field]][own] <- labels[[field]][entry]
  }
  part
}

# For those of `features` that are in the group, sorted by `feature`: the
# `values` to list, their `rows`, and whether they are `irregular`, and so no
# part of a curve.
value_grid <- function(group, features, model, detail) {
  support <- listed_support(group, features, model, detail)
  curves <- group$terms[["interpolate"]] %||%
    rep(!is.integer(support$values), length(group$features))
  along <- curves[support$feature]
  grid <- take_values(support, !along)
  if (any(along)) {
    curve <- curve_grid(take_values(support, along), group, model$inputs$units)
    grid <- Map(c, curve, grid[names(curve)])
  }
  folded <- folds_zeros(group, model$inputs$sparse)[grid$feature]
  grid <- take_values(grid, !folded | !grid$values %in% 0)
  take_values(grid, order(grid$feature, grid$irregular))
}

curve_grid <- function(support, group, units) {
  support$irregular <- support$irregular | is_far_code(support)
  grid <- line_values(take_values(support, !support$irregular), group, units)
  grid <- Map(c, grid, take_values(support, support$irregular)[names(grid)])
  grid <- distinct_values(take_values(grid, order(!grid$irregular)))
  grid$rows <- nearest_rows(support, grid)
  grid
}

# As value_support(), with each value's `rows`, and with missing values.
listed_support <- function(group, features, model, detail) {
  weights <- model$class_weights
  wanted <- replace(group$features %in% features, group$unobserved, FALSE)
  assumed <- group_is(group, "assumed")
  bins <- if (assumed && detail) kept_bins(group, model, wanted)
  own <- bins %||% group
  # Each class counts the same, so that the values of a rare one are covered.
  support <- value_support(own, replace(1 / weights, weights == 0, 0))
  support$rows <- value_support(own, as.double(weights > 0))$mass
  if (assumed && is.null(bins)) support$rows[] <- NA
  if (is_binned(group)) {
    return(listed_bins(support, group, wanted))
  }
  # A class with no value in a column has no mean to offer.
  empty <- group_kind(group)$input == "numbers" & support$mass == 0
  support$irregular <- logical(length(empty))
  support <- take_values(support, !empty)
  observed <- observed_weights(group)
  if (!is.null(observed)) {
    total <- sum(group$class_weights %||% weights)
    lacking <- remainder(total, colSums(observed))
    j <- which(lacking > 0)
    support <- Map(c, support, list(
      j, rep(NA, length(j)), 0 * j, lacking[j], rep(TRUE, length(j))
    ))
  }
  take_values(support, wanted[support$feature])
}

listed_bins <- function(support, group, wanted) {
  support <- take_values(support, wanted[support$feature])
  terms <- lapply(which(wanted), group_term, group = group)
  listed <- unlist(lapply(terms, listed_entries), use.names = FALSE)
  # A knot with no rows only serves to extrapolate.
  knot <- group$terms$interpolate[support$feature] & !support$irregular
  take_values(support, listed & !(knot & support$mass == 0))
}

# A group of kernel bins for the `wanted` features, if the model keeps its rows
# unchanged. They show where the rows lie, which moments do not.
kept_bins <- function(group, model, wanted) {
  table <- tryCatch(kept_table(model), nbayes_error = function(condition) NULL)
  data <- model[["data"]]
  if (is.null(table) || any(folds_zeros(group, model$inputs$sparse))) {
    return(NULL)
  }
  source <- group_source(group, table, model$inputs)
  source$position[!wanted] <- NA
  labels <- new_labels(
    match(data$y, model$classes), length(model$classes), data$weights
  )
  bins <- new_group("kernel", group$features, new_settings())
  bins$stats <- group_kind(bins)$collect(source, labels, bins$settings)
  bins
}

# A code such as -9999 has this share of the rows, and a few at least. It lies
# this many times further from the middle values than they are wide.
code_rule <- list(share = 0.005, rows = 3, widths = 10)

is_far_code <- function(support) {
  far <- logical(length(support$irregular))
  own <- which(!support$irregular & support$rows > 0)
  if (length(own) == 0L) {
    return(far)
  }
  line <- take_values(support, own)
  index <- distinct_index(line)
  first <- match(seq_len(max(index)), index)
  rows <- sum_by(line$rows, index)
  line <- take_values(line, first)
  feature <- match(line$feature, unique(line$feature))
  share <- rows / rowsum(rows, feature)[feature]
  # However common a code is, it must not count among the middle values.
  line$mass <- pmin(share, code_rule$share)
  middle <- support_quantiles(line, c(0.2, 0.8))$values[, feature, drop = FALSE]
  width <- middle[2L, ] - middle[1L, ]
  beyond <- pmax(middle[1L, ] - line$values, line$values - middle[2L, ])
  code <- share >= code_rule$share & rows >= code_rule$rows & width > 0 &
    beyond > code_rule$widths * width
  replace(far, own, code[index])
}

# Every value of a feature that has few, and otherwise some that span them.
line_values <- function(support, group, units) {
  grid <- distinct_values(support[c("feature", "values")])
  many <- tabulate(grid$feature, length(group$features)) > grid_steps
  if (any(many)) {
    span <- spanning_values(take_values(support, many[support$feature]))
    days <- units[group$features] %in% "Date"
    whole <- span$feature %in% which(days) |
      !span$feature %in% grid$feature[grid$values != round(grid$values)]
    span$values[whole] <- round(span$values[whole])
    grid <- Map(c, take_values(grid, !many[grid$feature]), span)
  }
  c(grid, list(irregular = logical(length(grid$values))))
}

grid_steps <- 25L

# Quantiles follow the bulk of the values, and even steps fill the gaps. They
# are rounded, so that their labels are short and name them exactly.
spanning_values <- function(support) {
  steps <- seq(0, 1, length.out = grid_steps)
  probs <- c(0.01 + 0.98 * steps, 1e-7, 1 - 1e-7, 0.25, 0.75)
  quantiles <- support_quantiles(support, probs)
  at <- quantiles$values[seq_len(grid_steps), , drop = FALSE]
  more <- quantiles$values[-seq_len(grid_steps), , drop = FALSE]
  # If nearly all values are the same, it is the others that have an effect.
  tied <- at[1L, ] == at[grid_steps, ]
  at[c(1L, grid_steps), tied] <- more[1:2, tied]
  width <- at[grid_steps, ] - at[1L, ]
  at <- rbind(at, outer(steps, width) + each_class(at[1L, ], grid_steps))
  # A long tail must not set the digits of the bulk.
  bulk <- 4 * (more[4L, ] - more[3L, ])
  digits <- 2 - floor(log10(ifelse(bulk > 0, pmin(bulk, width), width)))
  list(
    feature = each_class(quantiles$feature, nrow(at)),
    values = c(round(at, each_class(digits, nrow(at)))) + 0
  )
}

# The rank of each feature and value among the distinct ones, with NA last.
distinct_index <- function(items) {
  order <- order(items$feature, items$values)
  values <- replace(items$values, is.na(items$values), Inf)[order]
  later <- seq_along(order)[-1L]
  same <- values[later] == values[later - 1L]
  first <- c(TRUE, diff(items$feature[order]) != 0L | !same)
  replace(order, order, cumsum(first)[seq_along(order)])
}

# The first item of each feature and value, sorted.
distinct_values <- function(items) {
  index <- distinct_index(items)
  take_values(items, match(seq_len(max(index, 0L)), index))
}

# Each of the support's rows counts for the nearest value of the sorted `grid`.
# Only a value's own rows count for it if it is irregular.
nearest_rows <- function(support, grid) {
  count <- length(grid$values)
  fields <- c("feature", "values")
  index <- distinct_index(Map(c, grid[fields], support[fields]))
  own <- index[seq_len(count)]
  index <- index[-seq_len(count)]
  line <- which(!grid$irregular)
  below <- findInterval(index, own[line])
  sides <- list(c(NA, line)[below + 1L], line[below + 1L])
  gaps <- lapply(sides, function(side) {
    gap <- abs(grid$values[side] - support$values)
    replace(gap, is.na(gap) | grid$feature[side] != support$feature, Inf)
  })
  place <- ifelse(gaps[[1L]] <= gaps[[2L]], sides[[1L]], sides[[2L]])
  place[support$irregular] <- match(index[support$irregular], own)
  sums <- rowsum(c(support$rows, numeric(count)), c(place, seq_len(count)))
  unknown <- grid$feature %in% support$feature[is.na(support$rows)]
  replace(sums[seq_len(count)], unknown & !grid$irregular, NA)
}
