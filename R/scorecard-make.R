# From a model, a card or a table to a new card.

# `draft` has the scale, and the terms of a table. Without those, the bins are
# cut by the `rule`, or else they are a card's own.
make_card <- function(draft, model, data, y, rule, call) {
  given <- !is.null(draft$terms)
  blank <- !given || anyNA(draft_points(draft))
  rows <- sample <- NULL
  if (!blank && is.null(data %||% model$data) && !is.null(card_group(model))) {
    draft <- carry_counts(draft, model)
  } else {
    needed <- unlist(lapply(draft$terms, function(term) names(term$axes)))
    rows <- scorecard_data(model, data, y, needed %||% plain_features(model))
    sample <- scorecard_sample(model, rows)
    draft <- if (given) {
      fit_table(draft, model, rows, sample)
    } else {
      fit_bins(draft, model, rows, sample, rule, own_rows = is.null(data))
    }
  }
  card <- scorecard_model(draft, model, call)
  card$settings$monotone <- kept_constraints(draft, card, model)
  card$scorecard$measures <- card_measures(card, model, sample, data)
  if (model$settings$keep_data && !is.null(rows)) {
    card$data <- own_rows(card_rows(rows, card), data, model$settings)
  }
  structure(card, class = c("nbayes_scorecard", "nbayes"))
}

fit_bins <- function(draft, model, rows, sample, rule, own_rows) {
  fresh <- !is.null(rule)
  axes <- if (fresh) {
    choose_bins(model, rows, sample, rule$bins, rule$min_share)
  } else {
    lapply(unname(card_terms(model)), `[[`, "axes")
  }
  draft[c("baseline", "terms")] <- list(NA, lapply(axes, blank_term))
  known <- !fresh && (own_rows || has_learnt(model, rows))
  draft <- fit_draft(draft, model, rows, sample, !known, fresh)
  if (known) draft$fitted <- isTRUE(model$scorecard$fitted)
  draft
}

fit_table <- function(draft, model, rows, sample) {
  if (anyNA(draft_points(draft)) && is.null(rows$class)) {
    abort(
      "`table` has blank `points`, but the rows have no classes to fit them ",
      "to. Pass `data` with the response, or with `y`."
    )
  }
  fit_draft(draft, model, rows, sample)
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
