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
  items <- bind_items(Map(group_effects, groups, grids, list(model), detail))
  order <- order(match(items$feature, features))
  binned <- groups[["binned"]]
  pairs <- intersect(features, pair_features(model))
  fields <- c(
    "feature", "value", "number", "class", "evidence",
    if (length(pairs) > 0L) c("value2", "number2"),
    if (detail) "rows", "log_odds", if (detail) "se"
  )
  irregular <- joined(grids, "irregular")
  structure(
    evidence_lines(items, fields, order, model$classes),
    class = c("nbayes_effects", "data.frame"),
    class_weights = model$class_weights, units = model$inputs$units,
    irregular = split(items$number[irregular], items$feature[irregular]),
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
  items <- list(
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
    for (field in names(labels)) items[[field]][own] <- labels[[field]][entry]
  }
  items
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
  grid <- pool_values(support)
  grid$irregular <- grid$irregular | is_far_code(grid)
  # A feature of few values keeps them all, which spares sparse counts the loop.
  many <- is_binned(group) | tabulate(grid$feature) > grid_steps
  spaced <- many[grid$feature]
  curves <- lapply(split(which(spaced), grid$feature[spaced]), function(own) {
    unit <- units[group$features[grid$feature[own[1L]]]]
    spaced_values(take_values(grid, own), days = isTRUE(unit == "Date"))
  })
  fields <- c("feature", "values", "rows", "irregular")
  bind_items(c(list(take_values(grid, !spaced)), curves), fields)
}

# Each feature's distinct values in order, with their total `mass` and `rows`.
pool_values <- function(support) {
  support <- take_values(support, order(support$feature, support$values))
  keys <- support[c("feature", "values", "irregular")]
  tie <- do.call(run_numbers, keys)
  totals <- lapply(support[c("mass", "rows")], sum_by, tie)
  c(take_values(keys, !duplicated(tie)), totals)
}

# As value_support(), with each value's `rows`, and with missing values.
listed_support <- function(group, features, model, detail) {
  weights <- model$class_weights
  wanted <- replace(group$features %in% features, group$unobserved, FALSE)
  read <- detail && !any(folds_zeros(group, model$inputs$sparse))
  own <- with_kept_bins(group, model, if (read) kept_labels(model), wanted)
  # Each class counts the same, so that the values of a rare one are covered.
  support <- value_support(own, replace(1 / weights, weights == 0, 0))
  support$rows <- value_support(own, as.double(weights > 0))$mass
  if (group_is(own, "assumed")) support$rows[] <- NA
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

# A code such as -9999 has this share of the rows, and a few at least. It lies
# this many times further from the middle values than they are wide.
code_rule <- list(share = 0.005, rows = 3, widths = 10)

is_far_code <- function(grid) {
  own <- which(!grid$irregular & grid$rows > 0)
  line <- take_values(grid, own)
  feature <- match(line$feature, unique(line$feature))
  share <- line$rows / sum_by(line$rows, feature)[feature]
  # However common a code is, it must not count among the middle values.
  line$mass <- pmin(share, code_rule$share)
  middle <- support_quantiles(line, c(0.2, 0.8))$values[, feature, drop = FALSE]
  width <- middle[2L, ] - middle[1L, ]
  beyond <- pmax(middle[1L, ] - line$values, line$values - middle[2L, ])
  code <- share >= code_rule$share & line$rows >= code_rule$rows & width > 0 &
    beyond > code_rule$widths * width
  replace(logical(length(grid$rows)), own, code)
}

# One feature's grid, with values that span its regular ones if they are many.
# Each regular row counts for the nearest value.
spaced_values <- function(grid, days) {
  line <- take_values(grid, !grid$irregular)
  aside <- take_values(grid, grid$irregular)
  at <- line$values
  if (length(at) > grid_steps) {
    at <- spanning_values(line)
    if (days || all(line$values == round(line$values))) at <- round(at)
  }
  at <- sort(setdiff(at, aside$values))
  middles <- at[-1L] / 2 + at[-length(at)] / 2
  nearest <- findInterval(line$values, middles, left.open = TRUE) + 1L
  # Rows that are not known, and so NA, are not known to be 0 either.
  rows <- sum_by(line$rows, nearest, length(at)) + 0 * sum(line$rows)
  rows <- c(rows[seq_along(at)], aside$rows)
  list(
    feature = rep(grid$feature[1L], length(rows)), values = c(at, aside$values),
    rows = rows, irregular = seq_along(rows) > length(at)
  )
}

grid_steps <- 25L

# Quantiles follow the bulk of the values, and even steps fill the gaps. They
# are rounded, so that their labels are short and name them exactly.
spanning_values <- function(line) {
  quantiles <- function(probs) c(support_quantiles(line, probs)$values)
  steps <- seq(0, 1, length.out = grid_steps)
  at <- quantiles(0.01 + 0.98 * steps)
  # If nearly all values are the same, it is the others that have an effect.
  ends <- if (min(at) < max(at)) range(at) else quantiles(c(1e-7, 1 - 1e-7))
  # A long tail must not set the digits of the bulk.
  bulk <- 4 * diff(quantiles(c(0.25, 0.75)))
  digits <- 2 - floor(log10(min(diff(ends), bulk[bulk > 0])))
  round(c(at, ends[1L] + steps * diff(ends)), digits) + 0
}
