# The ways to a card: from a model, from a card, and from a table.

# These three give the fitted `draft`, with its `rows` and their `sample`.
card_of_model <- function(draft, model, data, bins, min_share) {
  rows <- scorecard_data(model, data, plain_features(model))
  sample <- scorecard_sample(model, rows)
  axes <- choose_bins(model, rows, sample, bins, min_share)
  draft[c("baseline", "terms")] <- list(NA, lapply(axes, blank_term))
  draft <- fit_draft(draft, model, rows, sample, fresh = TRUE)
  list(draft = draft, rows = rows, sample = sample)
}

card_of_card <- function(draft, model, data) {
  rows <- scorecard_data(model, data, plain_features(model))
  sample <- scorecard_sample(model, rows)
  axes <- lapply(unname(card_terms(model)), `[[`, "axes")
  draft[c("baseline", "terms")] <- list(NA, lapply(axes, blank_term))
  known <- is.null(data) || has_learnt(model, rows)
  draft <- fit_draft(draft, model, rows, sample, learn = !known)
  if (known) draft$fitted <- isTRUE(model$scorecard$fitted)
  list(draft = draft, rows = rows, sample = sample)
}

card_of_table <- function(draft, model, data) {
  blank <- anyNA(draft_points(draft))
  if (!blank && is.null(data %||% model$data) && !is.null(card_group(model))) {
    return(list(draft = carry_counts(draft, model)))
  }
  needed <- unlist(lapply(draft$terms, function(term) names(term$axes)))
  rows <- scorecard_data(model, data, needed)
  if (blank && is.null(rows$class)) {
    abort(
      "`table` has blank `points`, but the rows have no classes to fit them ",
      "to. Pass `data` with the response."
    )
  }
  sample <- scorecard_sample(model, rows)
  broken <- broken_constraints(draft, model)
  if (length(broken) > 0L) model$settings$monotone[broken] <- 0L
  draft <- fit_draft(draft, model, rows, sample)
  list(draft = draft, rows = rows, sample = sample)
}

kept_constraints <- function(draft, card, model) {
  monotone <- card$settings$monotone
  broken <- broken_constraints(draft, model)
  if (length(broken) > 0L) {
    warn(
      "With the points in `table`, the card is no longer monotone in ",
      quote_names(broken), "."
    )
  }
  monotone <- monotone[!names(monotone) %in% broken]
  if (length(monotone) > 0L) monotone
}

# A row for the card and one for its source. On a card's own rows, that is still
# the model that it was made from.
card_measures <- function(card, model, sample, data) {
  if (is.null(sample$class)) {
    return(NULL)
  }
  earlier <- model[["scorecard"]]
  source <- if (is.null(data) && !is.null(earlier$measures)) {
    earlier$measures[2L, , drop = FALSE]
  } else {
    name <- if (is.null(earlier)) "model" else "earlier card"
    `rownames<-`(rbind(sample_measures(model, sample, model$live)), name)
  }
  rbind(card = sample_measures(card, sample, 1:2), source)
}

# What the card keeps as its `data`.
card_rows <- function(rows, card) {
  columns <- rows$table$data[card$inputs$names]
  data <- list(x = new_data_frame(columns, rows$table$rows))
  if (!is.null(rows$class)) data$y <- class_factor(rows$class, card$classes)
  data$weights <- rows$weights
  data$groups <- rows$groups
  data
}
