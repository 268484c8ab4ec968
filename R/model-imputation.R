# What a scorer's imputation adds in place of the terms whose values are not
# known. src/core/score/imputation.h has its formula.

# For each term that is imputed in some row: its position as `feature`, and the
# rows x classes `scores` that stand in for it.
imputed_scores <- function(scorer, sources) {
  imputation <- scorer$imputation
  imputed <- lapply(imputation$targets, function(target) {
    scorer$imputation$targets <- list(target)
    scores <- in_core(core_imputed_scores(scorer, sources))
    if (any(scores != 0)) {
      list(feature = imputation$term[target$input], scores = scores)
    }
  })
  Filter(Negate(is.null), imputed)
}
