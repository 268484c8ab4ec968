# The fill: what stands in for a fitted term whose value is unknown.
# src/core/score/fill.h has its formula.

# The model with its fill, estimated on these training `rows`. Their `weights`
# count cases, and their classes may be in any proportion. The same regressions
# give the `inflation` of each feature's variance, which standard errors need.
add_fill <- function(model, training, rows, weights = NULL) {
  labels <- training$labels
  weights <- weights %||% labels$weights[rows] %||% rep(1, length(rows))
  class <- as.integer(labels$class)[rows]
  kept <- which(!is.na(class) & weights > 0)
  candidates <- fill_candidates(model)
  if (length(candidates$group) == 0L || length(kept) == 0L) {
    return(model)
  }
  sample <- new_labels(class[kept], labels$classes, as.double(weights[kept]))
  share <- proportions(model$class_weights)
  scale <- share / proportions(sample$totals)
  sample$weights <- sample$weights * scale[sample$class]
  sources <- lapply(model$groups, function(group) {
    source <- group_source(group, training$table, model$inputs)
    source_rows(source, rows[kept])
  })
  scorer <- model_scorer(model, prior = share)
  found <- in_core(
    core_estimate_fill(scorer, sources, sample, candidates, threading())
  )
  for (g in unique(candidates$group)) {
    if (is.null(model$groups[[g]][["cells"]])) next
    model$groups[[g]]$cells$inflation <- found$inflation[candidates$group == g]
  }
  # More digits would only lengthen the SQL.
  fill <- rapply(found$fill, round, c("numeric", "matrix"), NULL, "replace", 5L)
  model$fill <- if (length(fill$targets) > 0L) fill
  model
}

fill_candidates <- function(model) {
  features <- lapply(model$groups, function(group) {
    if (group$terms$shape %in% c("piecewise", "lookup")) group$features
  })
  names <- unlist(features, use.names = FALSE)
  list(
    group = rep(seq_along(features), lengths(features)),
    feature = sequence(lengths(features)),
    axis = match(names, names(model$groups[["pairs"]]$terms$axes), 0L),
    # Through another's fill, a monotone feature could act the wrong way.
    predicts = as.integer(!names %in% names(model$settings$monotone))
  )
}

# For each feature of group `g` that is filled in some row: its position as
# `feature`, and the rows x classes `terms` that stand in for it.
fill_terms <- function(scorer, sources, g) {
  fill <- scorer$fill
  own <- Filter(function(target) fill$group[target$input] == g, fill$targets)
  filled <- lapply(own, function(target) {
    scorer$fill$targets <- list(target)
    terms <- in_core(core_fill_terms(scorer, sources, threading()))
    if (any(terms != 0)) {
      list(feature = fill$feature[target$input], terms = terms)
    }
  })
  Filter(Negate(is.null), filled)
}
