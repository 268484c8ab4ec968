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

term_size <- function(axes) as.integer(prod(vapply(axes, side_size, 0L)))

term_name <- function(term) paste(names(term$axes), collapse = ":")

is_pair_term <- function(term) length(term$axes) == 2L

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
  axis <- axes[[1L]]
  axes[[1L]]$missing <- TRUE
  source <- axis_source(axes, table, inputs)
  cells <- `dim<-`(axis_bins(axes, source), NULL)
  missing <- own_size(axis) + 1L
  if (anyNA(cells)) cells[is.na(cells)] <- missing + 1L
  if (length(axis$special) > 0L) {
    rows <- which(cells == missing)
    values <- source_values(source, 1L)[rows]
    cells[rows] <- missing + match(values, axis$special, 0L)
  }
  cells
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

# The scorer gives an unseen level 0, so its points move to the baseline.
other_points <- function(term) {
  coded <- !is_pair_term(term) && !is.null(term$axes[[1L]]$levels)
  if (coded) term$points[length(term$points)] else 0L
}

starting_points <- function(card) {
  card$baseline + sum(vapply(card$terms, other_points, 0))
}

# A scorer whose one class has the points for its score.
points_scorer <- function(model) {
  card <- model[["scorecard"]]
  if (is.null(card)) {
    abort("Only a scorecard has points. Make one with nb_scorecard().")
  }
  good <- model$classes == card$good
  as_points <- function(x) round(x[good, , drop = FALSE] / point_value(card))
  terms <- lapply(model_scorer(model)$terms, function(terms) {
    field <- if (terms$shape == "piecewise") "coefficients" else "table"
    terms[[field]] <- as_points(terms[[field]])
    if (!is.null(terms$apart)) terms$apart$table <- as_points(terms$apart$table)
    terms
  })
  new_scorer("points", starting_points(card), terms)
}

# The bare model, with the inputs and classes of `model`. A term's `sums` has a
# column per cell: the weight of either class, and the information.
scorecard_model <- function(card, model, call = NULL, data = NULL) {
  good <- model$classes == card$good
  terms <- lapply(card$terms, function(term) {
    points <- term$points - other_points(term)
    term$table <- outer(good, points * point_value(card))
    term
  })
  paired <- vapply(terms, is_pair_term, NA)
  coded <- vapply(terms, function(term) !is.null(term$axes[[1L]]$levels), NA)
  groups <- list(
    steps = steps_group(terms[!paired & !coded]),
    categorical = levels_group(terms[!paired & coded]),
    pairs = grid_group(terms[paired])
  )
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
  start <- zero_odds(card) + starting_points(card) * point_value(card)
  list(
    data = data, call = call, format_version = current_format,
    classes = model$classes, class_weights = rowSums(terms[[1L]]$sums)[1:2],
    log_prior = log_prior, intercept = good * on_lattice(start) - log_prior,
    inputs = inputs, settings = settings, groups = Filter(length, groups),
    calibration = list(), scorecard = card
  )
}

# The columns of each term's `field` at its `cells`, side by side.
bind_cells <- function(terms, field, cells) {
  do.call(cbind, unname(Map(function(term, cells) {
    term[[field]][, cells, drop = FALSE]
  }, terms, cells)))
}

# A group's `cells`. By term, `cells` are those of the card and `at` their
# values.
card_cells <- function(terms, cells, at) {
  sums <- bind_cells(terms, "sums", cells)
  own <- lapply(terms, function(term) own_cells(term$axes))
  list(
    size = lengths(cells), at = as.double(unlist(at)),
    apart = !unlist(Map(`%in%`, cells, own)),
    counts = sums[1:2, , drop = FALSE],
    information = sums[c(3L, 3L), , drop = FALSE]
  )
}

steps_group <- function(terms) {
  if (length(terms) == 0L) {
    return(NULL)
  }
  axes <- lapply(terms, function(term) term$axes[[1L]])
  own <- lapply(terms, function(term) own_cells(term$axes))
  apart <- lapply(axes, function(axis) {
    own_size(axis) + 1L + c(seq_along(axis$special), 0L)
  })
  values <- lapply(axes, function(axis) c(axis$special, NA_real_))
  cells <- card_cells(
    terms, Map(c, own, apart), Map(c, lapply(axes, step_values), values)
  )
  # The first knot serves the piece that runs leftwards.
  knots <- lapply(axes, function(axis) c(c(axis$breaks, 0)[1L], axis$breaks))
  heights <- bind_cells(terms, "table", own)
  present <- !is.na(cells$at)
  list(
    id = "steps", likelihood = "steps", features = vapply(terms, term_name, ""),
    settings = list(), unobserved = integer(), cells = cells,
    stats = list(
      size = cells$size - 1L, at = cells$at[present],
      counts = cells$counts[, present, drop = FALSE]
    ),
    terms = list(
      shape = "piecewise", size = lengths(knots), knots = unlist(knots),
      limit = vapply(knots, function(own) 2 * max(abs(own)) + 1, 0),
      coefficients = rbind(heights, 0 * heights, 0 * heights),
      apart = list(
        size = lengths(values), values = unlist(values),
        table = bind_cells(terms, "table", apart)
      )
    )
  )
}

# A number in each step, which is its lower limit where that can be.
step_values <- function(axis) {
  breaks <- if (length(axis$breaks) > 0L) axis$breaks else 1
  width <- c(diff(breaks), max(abs(breaks), 1))
  # Few numbers with positive limits are ever negative.
  if (breaks[1L] > 0) width[1L] <- min(width[1L], breaks[1L])
  values <- c(breaks[1L] - width[1L], axis$breaks)
  width <- c(width[1L], width)[seq_along(values)]
  values + width / 2 * (values %in% axis$special)
}

levels_group <- function(terms) {
  if (length(terms) == 0L) {
    return(NULL)
  }
  levels <- lapply(terms, function(term) term$axes[[1L]]$levels)
  own <- lapply(levels, seq_along)
  missing <- as.list(lengths(levels) + 1L)
  cells <- card_cells(terms, Map(c, own, missing), lapply(own, c, NA))
  group <- new_group("categorical", vapply(terms, term_name, ""), list())
  counts <- cells$counts[, !cells$apart, drop = FALSE]
  c(group, list(
    unobserved = integer(), cells = cells,
    stats = list(levels = levels, counts = counts),
    terms = list(
      shape = "lookup", levels = levels, size = lengths(levels),
      table = bind_cells(terms, "table", own),
      apart = list(
        size = lengths(missing), values = rep(NA_real_, length(terms)),
        table = bind_cells(terms, "table", missing)
      )
    )
  ))
}

grid_group <- function(terms) {
  if (length(terms) == 0L) {
    return(NULL)
  }
  own <- lapply(terms, function(term) own_cells(term$axes))
  cells <- card_cells(terms, own, lapply(own, seq_along))
  second <- 2L * seq_along(terms)
  group <- pair_group(
    do.call(c, lapply(terms, `[[`, "axes")), second - 1L, second,
    bind_cells(terms, "table", own), cells$counts
  )
  group$cells <- cells
  group
}
