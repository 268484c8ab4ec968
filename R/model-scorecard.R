# A scorecard is a model whose terms have few bins and whole points. Its field
# `scorecard` has:
#   points, odds, doubling, good   the scale
#   baseline   the points that every row starts from
#   observed   whether the rows behind the counts had classes
#   fitted     whether the points were fitted to them
#   level_counts   by term whose levels share bins, the classes x lines counts
#   measures   the AUC and log loss of the card and of its source, or NULL

# A function from a table of the card's to its points.
table_points <- function(model) {
  card <- model[["scorecard"]]
  if (is.null(card)) {
    abort("Only a scorecard has points. Make one with nb_scorecard().")
  }
  good <- model$classes %in% card[["good"]]
  numbers <- card[c("points", "odds", "doubling", "baseline")]
  if (sum(good) != 1L || !all(vapply(numbers, is_number, NA))) abort_damaged()
  value <- point_value(card)
  function(table) rbind(round(table[good] / value))
}

# The card's terms, each with its `points` by entry.
card_terms <- function(model) {
  as_points <- table_points(model)
  terms <- model_terms(model)
  card <- model$scorecard
  is_counts <- function(x) is.matrix(x) && is.double(x) && nrow(x) == 2L
  measures <- card[["measures"]] %||% diag(2L)
  whole <- all(
    length(terms) > 0L, isTRUE(card$observed) || isFALSE(card$observed),
    vapply(c(card$level_counts, list(measures)), is_counts, NA),
    length(measures) == 4L
  )
  if (!whole) abort_damaged()
  lapply(terms, function(term) c(term, list(points = c(as_points(term$table)))))
}

# A scorer whose one class has the points for its score.
points_scorer <- function(model) {
  as_points <- table_points(model)
  terms <- model$groups[["binned"]]$terms
  if (!is_whole_packing(terms)) abort_damaged()
  terms$tables <- lapply(terms$tables, function(x) rbind(as_points(x)))
  new_scorer("points", as.double(model$scorecard$baseline), list(terms))
}
