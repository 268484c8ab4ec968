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
  cases_per_weight <- weights[kept] / (labels$weights[rows[kept]] %||% 1)
  sources <- lapply(model$groups, function(group) {
    source <- group_source(group, training$table, model$inputs)
    source <- source_rows(source, rows[kept])
    hide_lone_levels(source, group, cases_per_weight)
  })
  scorer <- model_scorer(model, prior = share)
  found <- in_core(
    core_estimate_fill(scorer, sources, sample, candidates, threading())
  )
  for (g in unique(candidates$group)) {
    if (is.null(model$groups[[g]][["cells"]])) next
    model$groups[[g]]$cells$inflation <- found$inflation[candidates$group == g]
  }
  for (i in which(lengths(found$missing_terms) > 0L)) {
    g <- candidates$group[i]
    model$groups[[g]]$terms <- with_missing_term(
      model$groups[[g]]$terms, candidates$feature[i], found$missing_terms[[i]]
    )
  }
  # More digits would only lengthen the SQL.
  fill <- rapply(found$fill, round, c("numeric", "matrix"), NULL, "replace", 5L)
  model$fill <- if (length(fill$targets) > 0L) fill
  model
}

# A level of one case alone would be unseen in a new row. Left in, it would
# give that case's class away.
hide_lone_levels <- function(source, group, cases_per_weight) {
  levels <- source[["levels"]]
  if (group$terms$shape != "lookup") {
    return(source)
  }
  weight <- colSums(group$stats$counts)
  owner <- level_owner(levels)
  before <- cumsum(lengths(levels)) - lengths(levels)
  for (j in unique(owner[weight * min(cases_per_weight) < 1.5])) {
    if (is.na(source$position[j])) next
    values <- source_values(source, j)
    lone <- which(weight[before[j] + values] * cases_per_weight < 1.5)
    size <- length(levels[[j]])
    source$data[[source$position[j]]] <- replace(values, lone, size + 1L)
    source$maps <- source$maps %||% vector("list", length(levels))
    source$maps[[j]] <- c(seq_len(size), unseen_level)
  }
  source
}

with_missing_term <- function(terms, feature, term) {
  apart <- terms[["apart"]]
  owner <- rep(seq_along(apart$size), apart$size %||% integer())
  entry <- which(owner == feature & is.na(apart$values))
  if (length(entry) == 1L) terms$apart$table[, entry] <- round(term, 5L)
  terms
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
