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

# The `prior` of the two classes, if the user gave one. A card of format 3 has
# its training shares there.
given_prior <- function(model) {
  prior <- model$settings$prior[model$live]
  shares <- proportions(model$class_weights[model$live])
  if (is.null(model[["scorecard"]]) || !is.null(model$scorecard[["fitted"]]) ||
    !isTRUE(all.equal(unname(prior), unname(shares)))) {
    prior
  }
}

# The bare model of a `draft`, with the inputs and `live` classes of `model`.
scorecard_model <- function(draft, model, call) {
  classes <- model$classes[model$live]
  good <- classes == draft$good
  terms <- lapply(draft$terms, function(term) {
    table <- outer(good, term$points * point_value(draft))
    # As if the other terms were known. An empty bin gets 1.
    variance <- term[["variance"]] %||%
      outer(c(1, 1), 1 / (term[["information"]] + 1))
    new_term(term$axes, table, FALSE, term$counts, variance)
  })
  axes <- do.call(c, lapply(Filter(Negate(is_pair_term), terms), `[[`, "axes"))
  inputs <- select_summary(list(inputs = model$inputs), names(axes))$inputs
  inputs$recipe$pairs <- NULL
  settings <- model$settings
  settings[c("style", "peer")] <- list("nb_scorecard", "none")
  monotone <- settings$monotone[names(settings$monotone) %in% names(axes)]
  settings$monotone <- if (length(monotone) > 0L) monotone
  special <- Filter(length, lapply(axes, `[[`, "special"))
  settings$special <- if (length(special) > 0L) special
  settings["prior"] <- list(given_prior(model))
  weights <- rowSums(terms[[1L]]$counts)
  shares <- if (draft$fitted) weights else model$class_weights[model$live]
  log_prior <- on_lattice(log(proportions(unname(settings$prior) %||% shares)))
  start <- on_lattice(zero_odds(draft) + draft$baseline * point_value(draft))
  set_terms(list(
    data = NULL, call = call, format_version = current_format,
    classes = classes, class_weights = weights, log_prior = log_prior,
    intercept = good * start - log_prior, inputs = inputs, settings = settings,
    groups = list(), calibration = list(),
    scorecard = draft[names(draft) != "terms"]
  ), terms)
}
