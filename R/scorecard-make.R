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
  inputs <- select_inputs(model["inputs"], names(axes))
  inputs$recipe$pairs <- NULL
  broken <- broken_constraints(draft, model)
  if (length(broken) > 0L) {
    warn(
      "With the points in `table`, the card is no longer monotone in ",
      quote_names(broken), "."
    )
  }
  dropped <- setdiff(model$inputs$names, names(axes))
  settings <- without_features(model$settings, c(dropped, broken))
  settings[c("style", "peer")] <- list("nb_scorecard", "none")
  special <- Filter(length, lapply(axes, `[[`, "special"))
  settings$special <- if (length(special) > 0L) special
  settings["prior"] <- list(model$settings$prior[model$live])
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

# A row for the card and one for its source. On a card's own rows, that is still
# the model that it was made from.
card_measures <- function(card, model, sample, data) {
  if (is.null(sample$class)) {
    return(NULL)
  }
  labels <- new_labels(sample$class, 2L, sample$weights)
  measure <- function(model, classes) {
    scores <- suppressWarnings(
      joint_scores(model, sample$table)[, classes, drop = FALSE],
      classes = "nbayes_warning"
    )
    prob <- finish_scores(scores, "prob")
    overall_measures(scores, prob, labels)[c("auc", "log_loss")]
  }
  earlier <- model[["scorecard"]]
  source <- if (is.null(earlier)) {
    rbind(model = measure(model, model$live))
  } else if (is.null(data) && !is.null(earlier$measures)) {
    earlier$measures[2L, , drop = FALSE]
  } else {
    rbind("earlier card" = measure(model, 1:2))
  }
  rbind(card = measure(card, 1:2), source)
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
