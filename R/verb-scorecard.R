#' Turn a model into a points scorecard
#'
#' Makes a two-class model into a small table of whole points, which a person
#' can read, edit and score by hand. The card is itself a model, so
#' [predict()][predict.nbayes], [nb_evaluate()], [nb_explain()], [nb_drift()],
#' [nb_sql()] and [saveRDS()] all take it. `type = "points"` gives the score.
#'
#' The card starts from the model's own terms, cuts each number into steps at
#' round limits, and then fits all its points together to the model's
#' probabilities on up to 20,000 of the rows. It leaves out the features and
#' steps that add next to nothing, and keeps at most six small pairs. A monotone
#' term stays monotone, and a `special` value keeps a line of its own.
#'
#' A model of text or of a sparse matrix cannot be a card: it has too many
#' terms.
#'
#' @section The table:
#' `as.data.frame()` gives the whole card, with a line per bin.
#'
#' | Column | Holds |
#' |---|---|
#' | `feature` | A feature, a pair `"a:b"`, or `"(baseline)"` |
#' | `bin` | A label. `"(other)"` is any level that has no line |
#' | `lower`, `upper` | A number's limits: `lower <= x < upper` |
#' | `level` | A factor's level, or a number's special value |
#' | `rows` | The weight of the rows in the bin |
#' | `rate` | The share of them that are not `good` |
#' | `woe` | The weight of evidence: log(share of good / share of the others) |
#' | `points` | A whole number |
#' | `good`, `scale_points`, `odds`, `doubling` | The scale, on the baseline |
#' | `lower2`, `upper2`, `level2` | The second feature, if there are pairs |
#'
#' A row's score is the baseline plus one line of each feature and pair. A line
#' with the value as its `level` comes before one whose limits hold it. `NA` and
#' infinities are `"(missing)"`. A pair adds 0 if none of its lines fits. The
#' odds on `good` are then `odds * 2^((score - points) / doubling)`.
#'
#' The limits of a date are days since 1970, and those of a time are seconds. In
#' a bin with only one class, `woe` adds half a row to each.
#'
#' @section Editing a card:
#' `nb_scorecard(card, table = edited)` takes the table back, with its lines in
#' any order. Change points or limits, split or join steps, add a level or a
#' special value, or delete a whole feature or pair. `rows`, `rate`, `woe` and
#' the labels are worked out anew. To bring back a feature that the card left
#' out, pass the first model in place of the card.
#'
#' A gap, an overlap, or an unknown feature is an error that names it. An edit
#' that breaks a `monotone` constraint gives a warning, and the card no longer
#' claims it.
#'
#' A spreadsheet changes text such as `007` or `1-2`. So `bin` has such a level
#' in square brackets, and it is read back from there. A `level` that would run
#' as a formula gets an apostrophe before it, as does a feature with such a
#' name.
#'
#' @param model A model of class `nbayes` with two classes, or a card.
#' @param data A data frame or matrix of the rows to set the steps on and to
#'   count. `NULL` means the rows that the model keeps. If it lacks the
#'   response, `rate` and `woe` are `NA`.
#' @param bins A whole number from 2 to 100: the most steps of a number.
#' @param points,odds,doubling Numbers that set the scale: `points` stand for
#'   `odds` to 1 on `good`, and `doubling` more points double the odds.
#' @param good A string: the class that more points speak for. `NULL` means the
#'   commoner one, if it has 60% of the rows. A table keeps its own `good` and
#'   scale, and so does a card unless they are given.
#' @param table A data frame like that of `as.data.frame(card)`, whose bins and
#'   points the result is to have, or `NULL`.
#' @param x A scorecard.
#' @param n A whole number: the most lines to print, or terms to draw.
#' @param which A character vector of the features and pairs to draw. `NULL`
#'   means those whose points vary most.
#' @param row.names,optional Not used.
#' @param ... For `plot()`, graphical parameters such as `col`, with a colour
#'   for points below 0 and one for those above.
#' @return A model of class `nbayes_scorecard`. It reads only the columns that
#'   are on the card.
#' @seealso `vignette("credit")` for the whole job.
#' @examples
#' model <- calibrated_naive_bayes(Survived ~ ., Titanic)
#' card <- nb_scorecard(model, good = "Yes", odds = 1)
#' card
#' plot(card)
#' girl <- data.frame(Class = "2nd", Sex = "Female", Age = "Child")
#' predict(card, girl, type = "points")
#'
#' # Take Age off the card
#' table <- as.data.frame(card)
#' edited <- nb_scorecard(card, table = table[table$feature != "Age", ])
#' predict(edited, girl, type = "points")
#' @export
nb_scorecard <- function(model, data = NULL, bins = 8, points = 600, odds = 50,
                         doubling = 20, good = NULL, table = NULL) {
  model <- open_statistics(model)
  model$live <- check_card_model(model)
  check_in_memory(data, "nb_scorecard")
  bins <- check_count(bins, "bins", least = 2L)
  if (bins > most_card_bins) {
    abort("`bins` must be at most ", most_card_bins, ", not ", bins, ".")
  }
  earlier <- model[["scorecard"]]
  lines <- if (!is.null(table)) table_lines(table)
  scale <- list(points = points, odds = odds, doubling = doubling, good = good)
  given <- Filter(Negate(is.null), scale[names(scale) %in% names(match.call())])
  card <- card_scale(given, scale, lines, model)
  two <- two_class_view(model)
  rows <- NULL
  if (is.null(table)) {
    rows <- scorecard_data(model, data, plain_features(model))
    card <- fit_scorecard(card, model, rows, bins)
  } else {
    card <- read_scorecard(card, lines, two)
    two$settings$monotone <- kept_constraints(card, two)
  }
  features <- vapply(Filter(Negate(is_pair_term), card$terms), term_name, "")
  if (!is.null(data) || !is.null(model$data) || is.null(earlier)) {
    rows <- rows %||% scorecard_data(model, data, features)
  }
  card <- if (is.null(rows)) {
    carry_sums(card, earlier)
  } else {
    count_scorecard(card, two, rows)
  }
  data <- if (model$settings$keep_data && !is.null(rows)) {
    own_rows(card_rows(rows, features, two$classes), data, model$settings)
  }
  structure(
    scorecard_model(card, two, match.call(), data),
    class = c("nbayes_scorecard", "nbayes")
  )
}

# The search for steps takes time in the cube of their number.
most_card_bins <- 100L

# The positions of the two classes that have rows.
check_card_model <- function(model) {
  live <- which(model$class_weights > 0)
  if (length(live) != 2L) {
    abort(
      "A scorecard needs two classes, but the model has ", length(live), ": ",
      quote_values(model$classes[live]), ". Fit one class against the rest."
    )
  }
  if (any(class_prior(model)[live] == 0)) {
    abort("The model's `prior` rules out a class, so it has no odds to score.")
  }
  texts <- joined(model$groups, "block")
  if (length(texts) > 0L || model$inputs$sparse) {
    abort(
      "A scorecard has no room for the terms of ",
      if (length(texts) > 0L) quote_names(texts) else "a sparse matrix",
      ". Fit the model on a data frame of numbers and factors."
    )
  }
  live
}

# The model, as far as a card takes after it, without its empty classes.
two_class_view <- function(model) {
  model$classes <- model$classes[model$live]
  model$class_weights <- model$class_weights[model$live]
  model$settings$prior <- model$settings$prior[model$live]
  model
}

kept_constraints <- function(card, model) {
  monotone <- model$settings$monotone
  broken <- broken_constraints(card, model)
  if (length(broken) > 0L) {
    warn(
      "With the points in `table`, the card is no longer monotone in ",
      quote_names(broken), "."
    )
  }
  monotone[!names(monotone) %in% broken]
}

# The `table` of `features`, with the rows' `weights` and, if it is known, their
# `class`: 1 or 2. A row with no class has a weight of 0.
scorecard_data <- function(model, data, features) {
  rows <- weighted_rows(model, data, "data")
  position <- match(features, rows$table$names)
  if (anyNA(position)) {
    derived <- model$inputs$recipe$derived
    absent <- columns_behind(features[is.na(position)], derived)
    abort("`data` lacks ", name_columns(setdiff(absent, rows$table$names)), ".")
  }
  response <- all.vars(model$inputs$recipe$response)
  y <- if (is.null(data)) {
    model$data$y
  } else if (any(response %in% rows$table$names)) {
    given <- labelled_rows(model, data, NULL, NULL, emptyenv())
    label_table(rows$table, given$y, rows$weights, model$inputs, "data")$y
  }
  columns <- stats::setNames(table_columns(rows$table, position), features)
  rows$table <- column_table(columns, rows$table$rows)
  if (!is.null(y)) rows <- with_classes(rows, y, model$classes[model$live])
  if (is.null(data)) check_kept_weights(rows, model)
  rows
}

with_classes <- function(rows, y, classes) {
  totals <- new_labels(y, nlevels(y), rows$weights)$totals
  found <- levels(y)[totals > 0]
  if (!setequal(found, classes)) {
    abort(
      "The rows of `data` must have the model's two classes, ",
      quote_values(classes), ", but they have ", quote_values(found), "."
    )
  }
  rows$class <- match(levels(y), classes)[y]
  if (anyNA(rows$class)) {
    rows$weights <- (rows$weights %||% 1) * !is.na(rows$class)
  }
  rows
}

# Models of format 2 kept their rows, but not the weights.
check_kept_weights <- function(rows, model) {
  weights <- new_labels(rows$class, 2L, rows$weights)$totals
  if (is.null(model[["fingerprint"]]) && is.null(model[["scorecard"]]) &&
    !isTRUE(all.equal(weights, model$class_weights[model$live]))) {
    abort(
      "This model does not keep the weights of its rows. Pass the rows as ",
      "`data`, or fit it again."
    )
  }
}

# What the card keeps as its `data`.
card_rows <- function(rows, features, classes) {
  data <- list(x = new_data_frame(rows$table$data[features], rows$table$rows))
  if (!is.null(rows$class)) data$y <- class_factor(rows$class, classes)
  data$weights <- rows$weights
  data
}
