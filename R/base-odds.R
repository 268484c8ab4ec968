# The odds of each class against all the others. `terms` is values x classes.

# For each class, what(odds, sum_others, top). The classes' `odds` are relative
# to exp(top), and sum_others() adds up those of all the other classes.
over_others <- function(terms, weights, what) {
  scores <- terms + each_class(log(weights), nrow(terms))
  best <- cbind(seq_len(nrow(terms)), max.col(scores, "first"))
  top <- scores[best]
  odds <- exp(scores - top)
  result <- what(odds, function(x) rowSums(x) - x, top)
  # The best class's odds would round the others' away.
  scores[best] <- -Inf
  top <- row_max(scores)
  odds <- exp(scores - top)
  replace(result, best, what(odds, rowSums, top))
}

# What the terms add to the log odds of each class against the others. It is NA
# for a class with no weight, and where there are no others.
added_odds <- function(terms, weights) {
  live <- which(weights > 0)
  added <- array(NA_real_, dim(terms))
  terms <- terms[, live, drop = FALSE]
  weights <- weights[live]
  if (length(live) == 2L) {
    added[, live] <- terms - terms[, 2:1]
  } else if (length(live) > 2L && nrow(terms) > 0L) {
    others <- over_others(terms, weights, function(odds, sum_others, top) {
      top + log(sum_others(odds))
    })
    rest <- each_class(log(sum(weights) - weights), nrow(terms))
    added[, live] <- terms - others + rest
  }
  added
}
