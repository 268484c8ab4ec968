# Makes a model of a scorecard's terms.
#
# A *card* is list(points, odds, doubling, good, baseline, terms). A term has
# one or two `axes`, named by feature, and by cell its whole `points` and the
# `sums` of its rows. An axis is list(breaks, special) or list(levels). Its
# cells are its own steps or levels, then the missing values, and last each
# special value or else the unseen levels. A pair's cells have its first axis
# varying fastest, and only those of two own cells have points.

own_size <- function(axis) length(axis$levels %||% c(0, axis$breaks))

side_size <- function(axis) {
  own_size(axis) + 1L + if (is.null(axis$levels)) length(axis$special) else 1L
}

# The cells of a term in which every axis has one of its own.
own_cells <- function(axes) {
  first <- seq_len(own_size(axes[[1L]]))
  if (length(axes) == 1L) {
    return(first)
  }
  before <- side_size(axes[[1L]]) * (seq_len(own_size(axes[[2L]])) - 1L)
  c(outer(first, before, `+`))
}

# The cell of each row of a feature table.
term_cells <- function(axes, table, inputs) {
  cells <- side_cells(axes[1L], table, inputs)
  if (length(axes) == 1L) {
    return(cells)
  }
  cells + side_size(axes[[1L]]) * (side_cells(axes[2L], table, inputs) - 1L)
}

side_cells <- function(axes, table, inputs) {
  old <- axes[[1L]]
  axis <-
    new_axis(names(axes), old$breaks, NULL, old$special, levels = old$levels)
  missing <- regular_size(axis) + 1L
  cells <- c(seq_len(axis_size(axis))[-missing], missing)
  cells[axis_bins(list(axis), table, inputs)]
}

# Sums of multiples of this are exact, so rows with equal points tie exactly.
on_lattice <- function(log_odds) round(log_odds * 2^46) / 2^46

# What one point adds to the log odds of the good class.
point_value <- function(card) on_lattice(log(2) / card$doubling)

# The log odds of the good class at a score of 0.
zero_odds <- function(card) log(card$odds) - card$points * point_value(card)

# Given the log odds of the second class.
odds_to_points <- function(log_odds, model) {
  card <- model$scorecard
  if (card$good == model$classes[1L]) log_odds <- -log_odds
  (log_odds - zero_odds(card)) / point_value(card)
}

# A scorer whose one class has the points for its score.
points_scorer <- function(model) {
  card <- model[["scorecard"]]
  if (is.null(card)) {
    abort("Only a scorecard has points. Make one with nb_scorecard().")
  }
  terms <- model$groups[["binned"]]$terms
  good <- which(model$classes == card[["good"]])
  whole <- is_whole_packing(terms) && length(good) == 1L &&
    is_number(card[["baseline"]]) && is_number(card[["doubling"]])
  if (!whole) abort_damaged()
  value <- point_value(card)
  terms$tables <- lapply(terms$tables, function(table) {
    round(table[c(good == 1L, good == 2L)] / value)
  })
  new_scorer("points", as.double(card$baseline), list(terms))
}

# The bare model, with the inputs and classes of `model`. A term's `sums` has a
# column per cell: the weight of either class, and the information.
scorecard_model <- function(card, model, call = NULL, data = NULL) {
  terms <- card$terms
  paired <- vapply(terms, is_pair_term, NA)
  features <- vapply(terms[!paired], term_name, "")
  inputs <- select_summary(list(inputs = model$inputs), features)$inputs
  inputs$recipe$pairs <- NULL
  settings <- model$settings
  settings[c("style", "peer")] <- list("nb_scorecard", "none")
  monotone <- settings$monotone[names(settings$monotone) %in% features]
  settings$monotone <- if (length(monotone) > 0L) monotone
  special <- lapply(terms[!paired], function(term) term$axes[[1L]]$special)
  special <- Filter(length, stats::setNames(special, features))
  settings$special <- if (length(special) > 0L) special
  settings$prior <- stats::setNames(class_prior(model), model$classes)
  log_prior <- on_lattice(log(class_prior(model)))
  migrate_terms(variance = TRUE, list(
    data = data, call = call, format_version = current_format,
    classes = model$classes, class_weights = rowSums(terms[[1L]]$sums)[1:2],
    log_prior = log_prior, inputs = inputs, settings = settings,
    calibration = list(), scorecard = card
  ))
}
