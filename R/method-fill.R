# The fill: what stands in for a fitted term whose value is unknown.
# src/core/score/fill.h has its formula.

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
