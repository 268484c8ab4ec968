#' What each feature adds to the score
#'
#' Tabulates and plots each feature's effect, value by value, with the training
#' rows behind it and its standard error. It needs no data. A model's score is a
#' sum of one term per feature or pair, so these are exact partial effects, like
#' those that `termplot()` draws for a `glm()`.
#'
#' The values are:
#'
#' * every level of a factor, every bin of a scorecard, and every combination of
#'   a pair's bins. A scorecard's bin of numbers is listed at its lower limit;
#' * every value of a number that has 25 or fewer. Otherwise up to 50 that span
#'   the middle 98% of the rows, with the classes counted equally;
#' * after those, each special value: one named in `special`, a common one with
#'   an effect of its own, or a code such as -9999 far from all others;
#' * `"(missing)"`, if training rows lacked the feature. In new rows, a
#'   calibrated or semi-naive model may add an imputed term to it;
#' * one occurrence of a multinomial or complement term. As in [nb_explain()],
#'   the zeros of text and of sparse data belong to the baseline.
#'
#' A Gaussian or Poisson feature has only its moments in the model. Without
#' `keep_data`, its values span the fitted distributions and `rows` is `NA`.
#'
#' With two classes, `print()` and `plot()` show the second class's `log_odds`.
#' In a plain model that is the weight of evidence of credit scoring. In a
#' calibrated or semi-naive model it is adjusted for the other features, and can
#' even have the other sign. There each term averages 0 over the training rows,
#' counted by their weights. With more classes they show `evidence`: `print()`
#' for the 5 largest classes, and `plot()` for the 40 largest.
#'
#' `plot()` draws a curve for a number, bars for a factor, and a heat map for a
#' pair, in the class that the pair moves most. Bands and whiskers are 95%
#' intervals. The training rows are in grey: a histogram under a curve, and a
#' count beside a bar. Each text has one panel, of the words that best separate
#' the classes. With over 8 classes, each panel is a heat map with a row per
#' class. Each panel has its own scale, and that of several classes ends at -6,
#' where a class is all but ruled out.
#'
#' @section Standard errors:
#' `se` is the standard error of `log_odds`. It is pointwise: it holds for each
#' value on its own, not for a whole curve at once.
#'
#' * In a plain model it is the sampling error, by the delta method. It takes
#'   the likelihood to be right and weights to be counts of rows, and a count of
#'   0 to be half a row. A complement model has none.
#' * In a calibrated or semi-naive model it is the root mean squared error of
#'   the centred term, under the Gaussian prior of its backfitting: the
#'   posterior variance, plus the squared distance from the posterior mode, plus
#'   what correlated features add to both in a logistic regression. In
#'   simulations of twelve kinds of term, 95% bands held the truth for 90% to
#'   100% of the values from 3,000 rows on. On 300 rows they held 74% of a step,
#'   and 88% or more of the others. Where the classes separate, the rows do not
#'   bound the effects, and it is very large. Terms of counts, such as words,
#'   have none.
#' * In a scorecard it is \eqn{1 / \sqrt{I + 1}}, where \eqn{I} is the
#'   information in the bin's rows. It takes the other terms as known.
#'
#' @param model A model of class `nbayes`.
#' @param features A character or numeric vector of features, where a pair is
#'   `"a:b"` and the name of a text stands for its words. `NULL` means
#'   all, in the order of [nb_importance()].
#' @param x A result of `nb_effects()`.
#' @param n A whole number: how many values to print, or panels to draw. `NULL`
#'   draws as many as a page has room for.
#' @param class A character vector of the classes to show. Two give the log odds
#'   of the second against the first. In a model of two classes, one gives its
#'   log odds against the other.
#' @param ... For `plot()`, graphical parameters such as `ylim`, and `col` for
#'   the classes. `print()` passes them to [print.data.frame()].
#' @return A data frame of class `nbayes_effects`, with a line per feature,
#'   value and class:
#'
#'   * `feature`: its name.
#'   * `value`: the value, as text.
#'   * `number`: the value of a numeric feature, and otherwise `NA`.
#'   * `class`: a factor.
#'   * `evidence`: the log of the ratio by which the value alone would change
#'     the class's probability. It is what [nb_explain()] reports, and adds up
#'     over the features for any number of classes.
#'   * `value2`, `number2`: if there are pairs, the second feature's value. A
#'     pair cuts a number into bins: `value` names the bin, and `number` lies in
#'     it.
#'   * `rows`: the training rows of all classes that have the value, or along a
#'     number those that are nearest to it. For a multinomial or complement
#'     term, how often it occurred.
#'   * `log_odds`: what it adds to the class's log odds against all the others.
#'   * `se`: the standard error of `log_odds`.
#'
#'   `print()` and `plot()` give `x`, invisibly. A subset of the lines prints as
#'   a plain data frame.
#' @seealso [plot.nbayes()] for the distributions behind the effects.
#' @examples
#' model <- naive_bayes(prog ~ science + socst + ses, data = students)
#' effects <- nb_effects(model)
#' effects
#' plot(effects)
#' plot(nb_effects(model, "ses"), class = c("general", "academic"))
#' @export
nb_effects <- function(model, features = NULL) {
  model <- open_statistics(model)
  if (!is.null(features)) {
    features <- unique(pick_scored(model, features, "features"))
    return(effects_table(model, features, detail = TRUE))
  }
  ranked <- rank_with_texts(model)$feature
  features <- setdiff(ranked, joined(model$groups, "block"))
  structure(effects_table(model, features, detail = TRUE), leading = ranked)
}

#' @rdname nb_effects
#' @export
print.nbayes_effects <- function(x, n = 24L, class = NULL, ...) {
  n <- check_count(n, "n")
  if (!is_effects(x) || !identical(attr(x, "lines"), nrow(x))) {
    print(as.data.frame(x), ...)
    return(invisible(x))
  }
  view <- effects_view(x, 5L, class)
  shown <- printed_effects(view, n)
  feature <- view$feature[shown]
  count <- ncol(view$y)
  table <- data.frame(
    replace(label_text(feature, 20L), duplicated(feature), ""),
    short_values(effect_labels(view)[shown], 23L + 7L * (count < 4L)),
    matrix(format_digits(view$y[shown, ], "+"), length(shown))
  )
  support <- printed_support(view, shown)
  room <- 76L - max(nchar(table[[1L]]), 7L) - max(nchar(table[[2L]]), 5L) -
    7L * length(support)
  classes <- label_text(view$classes, room %/% count - 1L)
  if (length(classes) > count) classes <- "log odds"
  names(table) <- c("feature", "value", classes)
  table[names(support)] <- support
  title <- paste(c(view$measure, view$note), collapse = ", for ")
  writeLines(strwrap(title, 80L))
  print_columns(table, left = c("feature", "value"), ...)
  cat(
    length(shown), " of ", count_of(nrow(view$y), "value"), " of ",
    count_of(length(unique(view$feature)), "feature"),
    ". as.data.frame() shows all.\n",
    sep = ""
  )
  invisible(x)
}

# The columns `se` and `rows`, where they are known and have room.
printed_support <- function(view, shown) {
  blank <- function(text, values) {
    if (!all(is.na(values))) replace(text, is.na(values), "")
  }
  se <- if (ncol(view$y) == 1L) view$se[shown]
  rows <- if (ncol(view$y) < 4L) view$rows[shown]
  Filter(length, list(
    se = blank(sprintf("%.2f", pmin(se, 999)), se),
    rows = blank(rows_text(rows), rows)
  ))
}

# Up to `n` values of the first features.
printed_effects <- function(view, n) {
  feature <- match(view$feature, unique(view$feature))
  each <- max(n %/% max(feature), min(4L, n))
  chosen <- lapply(split_rows(feature, min(max(feature), n)), function(own) {
    along <- !is.na(view$number[own[1L]]) && !view$paired[own[1L]]
    aside <- along &
      view$number[own] %in% c(NA, view$irregular[[view$feature[own[1L]]]])
    beside <- utils::head(own[aside], each %/% 2L)
    own <- own[!aside]
    y <- view$y[own, , drop = FALSE]
    c(own[chosen_values(y, along, each - length(beside))], beside)
  })
  unlist(chosen[cumsum(lengths(chosen)) <= n])
}

#' @rdname nb_effects
#' @export
plot.nbayes_effects <- function(x, n = NULL, class = NULL, ...) {
  if (!is_effects(x)) {
    abort(
      "`x` must keep the columns of nb_effects()'s result, and every class of ",
      "at least one value. Choose the classes to draw with `class`."
    )
  }
  view <- effects_view(x, most_class_rows, class)
  n <- check_count(n %||% page_room(view), "n")
  draw_effects_page(view, n, function(panel) list(...))
  invisible(x)
}

is_effects <- function(x) {
  all(c("feature", "value", "number", "evidence") %in% names(x)) &&
    has_every_class(x)
}
