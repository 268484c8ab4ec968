#' Turn a model into a points scorecard
#'
#' Makes a two-class model into a small table of whole points, which a person
#' can read, edit and score by hand. The card is itself a model, so
#' [predict()][predict.nbayes], [nb_evaluate()], [nb_explain()], [nb_drift()],
#' [nb_sql()] and [saveRDS()] all take it. `type = "points"` gives the score.
#'
#' | Call | Bins | Points |
#' |---|---|---|
#' | `nb_scorecard(model)` | Cut from the model's terms | Fitted |
#' | `nb_scorecard(card, data)` | The card's | Fitted to `data` |
#' | `nb_scorecard(card, bins = 4)` | The card's, joined | Fitted |
#' | `nb_scorecard(card, table = )` | The table's | Blanks are fitted |
#'
#' `update(card, data = )` is the second of these. A model of text or of a
#' sparse matrix cannot be a card: it has too many terms.
#'
#' @section Bins:
#' A number is cut into steps at round limits, and a factor's levels are put in
#' groups of like effect, so as to lose least of the model's term in weighted
#' squares. A `special` value keeps a line of its own. Bins and features that
#' add next to nothing are left out, and at most six of the model's pairs stay,
#' with up to four bins a side.
#'
#' A level goes to `"(other)"` if it has under 5 rows, at most 0.2% of the rows,
#' or both under 30 rows and under `min_share`. So a column of IDs is on no
#' card. A monotone factor keeps all its levels, in their order.
#'
#' @section Points:
#' The points are a logistic regression of the classes on the bins, rounded.
#' Each has a normal prior about the model's mean effect in that bin, so a bin
#' with few rows keeps the model's value, and with many rows the points are
#' those of [glm()]. The prior's standard deviation is 0.1 in log odds (0.5 for
#' the baseline), or more for a term whose rows disagree with the model by more
#' (empirical Bayes). A monotone term stays monotone, and a model's `prior`
#' stays the card's base rate.
#'
#' Copies of a row, uneven weights and `groups` count as in
#' [calibrated_naive_bayes()]. Rows without classes are counted, but fit
#' nothing: the card then has the model's values. A card learns nothing from the
#' same rows twice.
#'
#' `print()` gives the AUC and log loss of the card and of its model, on up to
#' 10,000 of the rows that it was fitted to. They show what the steps lose. For
#' fair figures, give other rows to [nb_evaluate()].
#'
#' @section The table:
#' `as.data.frame()` gives the whole card, with a line per step or level.
#'
#' | Column | Holds |
#' |---|---|
#' | `feature` | A feature, a pair `"a:b"`, or `"(baseline)"` |
#' | `bin` | A label, which the levels of a group share |
#' | `lower`, `upper` | A number's limits: `lower <= x < upper` |
#' | `level` | A factor's level, or a number's special value |
#' | `rows` | The weight of the line's rows |
#' | `rate` | The share of them that are not `good` |
#' | `woe` | The weight of evidence: log(share of good / share of the others) |
#' | `points` | A whole number |
#' | `lower2`, `upper2`, `level2` | The second feature, if there are pairs |
#' | `exact`, `exact2` | A level such as `007` or `1-2`, in square brackets |
#' | `good`, `scale_points`, `odds`, `doubling` | The scale, on the baseline |
#'
#' A row's score is the baseline plus one line of each feature and pair. A line
#' with the value as its `level` comes before one whose limits hold it. A level
#' with no line is `"(other)"`, and `NA`, blanks and infinities are
#' `"(missing)"`. A pair adds 0 if none of its lines fits. The odds on `good`
#' are then `odds * 2^((score - points) / doubling)`.
#'
#' The limits of a date are days since 1970, and those of a time are seconds. In
#' a bin with only one class, `woe` adds half a row to each.
#'
#' @section Editing a card:
#' `nb_scorecard(card, table = edited)` takes the table back, with its lines in
#' any order. Change points or limits, split or join steps, add a level or a
#' special value, or delete a whole feature or pair. Levels with the same `bin`
#' and the same `points` are one group. `rows`, `rate`, `woe` and the labels are
#' worked out anew. To bring back a feature that the card left out, pass the
#' first model in place of the card.
#'
#' A blank in `points` is fitted, and the other points are held. Blank them all
#' to get points for bins of your own, or after deleting a feature. Blank only
#' the baseline for a new base rate.
#'
#' A gap, an overlap, or an unknown feature is an error that names it. An edit
#' that breaks a `monotone` constraint gives a warning, and the card no longer
#' claims it.
#'
#' A level that a spreadsheet may change is read back from `exact`. A `level`
#' that would run as a formula gets an apostrophe before it, as does a feature
#' with such a name.
#'
#' @param model A model of class `nbayes` with two classes, or a card.
#' @param data A data frame or matrix of the rows to fit and to count. `NULL`
#'   means the rows that the model keeps. If it lacks the response, `rate` and
#'   `woe` are `NA`. It has weights and groups only if it has the columns that
#'   the model's `weights` and `groups` named.
#' @param bins Whole numbers from 2 to 100: the most steps of a number, or
#'   groups of a factor. Name them by feature, with one unnamed for the rest, as
#'   in `c(6, age = 4)`.
#' @param points,odds,doubling Numbers that set the scale: `points` stand for
#'   `odds` to 1 on `good`, and `doubling` more points double the odds.
#' @param good A string: the class that more points speak for. `NULL` means the
#'   commoner one, if it has 60% of the rows. A table keeps its own `good` and
#'   scale, and so does a card unless they are given.
#' @param table A data frame like that of `as.data.frame(card)`, whose bins and
#'   points the result is to have, or `NULL`. Blank points are fitted.
#' @param min_share A number from 0 to 0.5: the least share of the rows in a
#'   step or group. Missing, special and other values are exempt.
#' @param y A factor or vector of the classes of `data`, or the name of its
#'   column that has them, for a model that was fitted on `x` and `y`.
#' @param x,object A scorecard.
#' @param n A whole number: the most lines to print, or terms to draw.
#' @param which A character vector of the features and pairs to draw. `NULL`
#'   means those whose points vary most.
#' @param row.names,optional Not used.
#' @param ... For `plot()`, graphical parameters such as `col`, with a colour
#'   for points below 0 and one for those above. For `update()`, arguments of
#'   `nb_scorecard()`.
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
#' # Take Age off the card, and fit the other points again
#' table <- as.data.frame(card)
#' table <- transform(table[table$feature != "Age", ], points = NA)
#' predict(nb_scorecard(card, table = table), girl, type = "points")
#' @order 1
#' @export
nb_scorecard <- function(model, data = NULL, bins = 8, points = 600, odds = 50,
                         doubling = 20, good = NULL, table = NULL,
                         min_share = 0.02, y = NULL) {
  model <- open_statistics(model)
  model$live <- check_card_model(model)
  check_in_memory(data, "nb_scorecard")
  if (is.null(data) && !is.null(y)) abort("`y` needs its rows, as `data`.")
  call <- match.call()
  bins <- check_card_bins(bins, plain_features(model))
  check_min_share(min_share)
  recut <- any(c("bins", "min_share") %in% names(call))
  if (recut && !is.null(table)) {
    abort("`table` gives the bins, so leave out `bins` and `min_share`.")
  }
  lines <- if (!is.null(table)) table_lines(table)
  scale <- list(points = points, odds = odds, doubling = doubling, good = good)
  given <- Filter(Negate(is.null), scale[names(scale) %in% names(call)])
  draft <- card_scale(given, scale, lines, model)
  if (!is.null(table)) draft <- read_scorecard(draft, lines, model)
  fresh <- recut || is.null(model[["scorecard"]])
  rule <- if (fresh) list(bins = bins, min_share = min_share)
  make_card(draft, model, data, y, rule, call)
}

#' @rdname nb_scorecard
#' @export
update.nbayes_scorecard <- function(object, data, ...) {
  if (missing(data)) {
    return(NextMethod())
  }
  card <- nb_scorecard(object, data, ...)
  card$call <- stored_call(match.call(), "nb_scorecard")
  names(card$call)[2L] <- "model"
  card
}

# The search for steps takes time in the cube of their number.
most_card_bins <- 100L

# The most bins of each of the `features`.
check_card_bins <- function(bins, features) {
  names <- names(bins) %||% character(length(bins))
  if (!is.numeric(bins) || length(bins) == 0L || anyDuplicated(names) > 0L) {
    abort(
      "`bins` must be a whole number, or numbers named by feature with at ",
      "most one unnamed for the rest, not ", describe(bins), "."
    )
  }
  unknown <- setdiff(names, c("", features))
  if (length(unknown) > 0L) {
    abort(
      "`bins` names ", quote_names(unknown), ", but the features are ",
      quote_names(features, most = 20L), "."
    )
  }
  wrong <- which(!bins %in% 2:most_card_bins)[1L]
  if (!is.na(wrong)) {
    abort(
      "`bins` must be a whole number, at least 2 and at most ", most_card_bins,
      ", not ", bins[[wrong]],
      if (nzchar(names[wrong])) paste(" for", quote_names(names[wrong])), "."
    )
  }
  rest <- match("", c(names, ""))
  bins <- c(bins, formals(nb_scorecard)$bins)[match(features, names, rest)]
  stats::setNames(as.integer(bins), features)
}

check_min_share <- function(min_share) {
  if (!is_number(min_share) || min_share < 0 || min_share > 0.5) {
    abort(
      "`min_share` must be one number from 0 to 0.5, not ", describe(min_share),
      "."
    )
  }
}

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
