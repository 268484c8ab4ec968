#' Check new rows for drift
#'
#' Compares the distribution of each feature, and of the model's score, in new
#' rows and in reference rows. It needs no response, so it can run long before
#' the outcomes are known.
#'
#' The population stability index (PSI) is the sum over the bins of
#' `(new - reference) * log(new / reference)`, where each is a share of the
#' rows. An empty bin counts as 0.0001, or as a tenth of the other share if that
#' is less. By custom, an index from 0.1 is a shift and one from 0.25 a large
#' one. `print()` reports an index from 0.1 if Pearson's chi-squared test of the
#' two samples also rejects at 1%.
#'
#' | Line | Its bins, besides one for missing values |
#' |---|---|
#' | A number or a date | Deciles, and each common or `special` value |
#' | A factor | The levels, and one for all other labels |
#' | A scorecard's feature or pair | The card's own |
#' | A count in a sparse matrix | 0, and more |
#' | A text | As for the score, from that text alone |
#' | `"(score)"` | Deciles of the log odds, or the class if there are over two |
#'
#' The deciles are the reference's, and a card's are labelled in points. A value
#' is common if it has over a quarter of the reference rows, or is the least and
#' has over a tenth.
#'
#' In a factor of over ten levels, those that can expect under 20 rows in the
#' smaller sample share up to ten bins, in the order of the levels. Such levels
#' that the reference has once foretell new ones (Good-Turing), so that many
#' new labels are counted in their bins.
#'
#' The kept rows count by their weights. So do other rows, if they have the
#' column that the model's `weights` named.
#'
#' The engine counts every row of a lazy table: see [nb_sql()]. A lazy
#' `reference` of over a million rows gets its deciles and its range from a
#' sample of that size.
#'
#' @param model A model of class `nbayes`.
#' @param newdata A data frame, matrix, sparse matrix or dbplyr lazy table of
#'   the rows to check.
#' @param reference Rows of the same form to compare with. `NULL` means the
#'   training rows that the model keeps.
#' @param x A result of `nb_drift()`, or some of its lines.
#' @param n A whole number: the most lines to print or to draw. The score comes
#'   first, and then those that moved most.
#' @param ... For `plot()`, graphical parameters such as `col`, with a colour
#'   for the reference and one for the new rows.
#' @return A data frame of class `nbayes_drift`, with a line per feature and a
#'   last one for `"(score)"`:
#'
#'   * `feature`: its name.
#'   * `psi`: the population stability index.
#'   * `missing`: the share of the new rows that have no value.
#'   * `unseen`: the share outside the training range or levels. For a text it
#'     is the share of the words. The reference gives the range of the score,
#'     and of every number if the model keeps no rows.
#'   * `points`, for a scorecard: the mean points of the new rows less those of
#'     the reference. The features and pairs add up to the score.
#'
#'   Its attribute `"bins"` is a data frame of the shares that `plot()` draws:
#'   `feature`, `bin`, `reference` and `newdata`.
#' @seealso [nb_evaluate()] once the outcomes are known.
#' @examples
#' model <- naive_bayes(prog ~ science + socst + ses, data = students)
#' later <- transform(students, science = science + 8)
#' drift <- nb_drift(model, later)
#' drift
#' plot(drift)
#' @export
nb_drift <- function(model, newdata, reference = NULL) {
  model <- open_statistics(model)
  if (missing(newdata) || is.null(newdata)) {
    abort("`newdata` is missing. Give the rows to check for drift.")
  }
  read <- function(data, argument) {
    lazy <- inherits(data, "tbl_lazy")
    (if (lazy) remote_drift_rows else drift_rows)(model, data, argument)
  }
  new <- read(newdata, "newdata")
  old <- read(reference, "reference")
  training <- if (is.null(model[["data"]]$x)) old$table else kept_table(model)
  lines <- drift_lines(model, old, training)
  count <- function(rows) count_entries(model, lines, rows)
  tallies <- Map(tally_line, lines, count(old), count(new))
  counted <- if (has_sparse_counts(model)) model$inputs$names
  if (!is.null(counted)) {
    tallies <- c(list(tally_counts(model, old, new, training)), tallies)
  }
  drift <- drift_table(c(counted, names(lines)), tallies)
  if (!is.null(model[["scorecard"]])) {
    points <- joined(tallies, "points")
    drift$points <- replace(points, length(points), sum(points))
  }
  words <- unseen_words(model, new)
  drift$unseen[match(names(words), drift$feature)] <- words
  drift
}

# The customary limits of the index, for a shift and for a large one.
shift_limits <- c(0.1, 0.25)

# Below this, a share of unseen values is not worth a sentence.
notable_unseen <- 0.01

is_drift <- function(x) {
  identical(names(x)[1:4], c("feature", "psi", "missing", "unseen")) &&
    nrow(x) > 0L && all(x$feature %in% attr(x, "bins")$feature)
}

percent <- function(share) sprintf("%.1f%%", 100 * share)

leading_drift <- function(x) order(x$feature != score_line, -x$psi)

#' @rdname nb_drift
#' @export
print.nbayes_drift <- function(x, n = 12L, ...) {
  n <- check_count(n, "n")
  if (!is_drift(x)) {
    return(NextMethod())
  }
  rows <- attr(x, "rows")
  cat(
    "Drift of ", count_of(round(rows[[2L]]), "new row"), " from ",
    count_of(round(rows[[1L]]), "reference row"), "\n\n",
    sep = ""
  )
  order <- leading_drift(x)
  writeLines(strwrap(drift_sentences(x, order, n), exdent = 2L))
  shown <- utils::head(order, n)
  cat("\n")
  columns <- data.frame(
    feature = label_text(x$feature[shown], 50L),
    psi = sprintf("%.3f", x$psi[shown]), missing = percent(x$missing[shown]),
    unseen = percent(x$unseen[shown])
  )
  if (!is.null(x$points)) {
    columns$points <- sprintf("%+.1f", round(x$points[shown], 1L) + 0)
  }
  print_columns(columns, left = "feature", ...)
  if (nrow(x) > n) {
    cat("... and ", format_count(nrow(x) - n), " more\n", sep = "")
  }
  invisible(x)
}

# What has moved, in at most `n` of the lines and in their `order`.
drift_sentences <- function(x, order, n) {
  bins <- attr(x, "bins")
  line <- match(bins$feature, x$feature, nrow(x) + 1L)
  rows <- attr(x, "rows")
  # Pearson's statistic, since an empty bin inflates the index.
  pooled <- drop(cbind(bins$reference, bins$newdata) %*% proportions(rows))
  squares <- sum_by((bins$newdata - bins$reference)^2 / pooled, line)
  chance <- sum(1 / rows) * stats::qchisq(0.99, tabulate(line, nrow(x)) - 1L)
  high <- x$psi >= shift_limits[1L]
  moved <- high & squares[seq_along(high)] > chance
  # Even without drift, some values fall outside the range of n others.
  count <- ceiling(rows)
  stray <- stats::qbinom(0.99, count[2L], min(4 / count[1L], 1)) / count[2L]
  strange <- x$unseen > max(notable_unseen, stray) & x$feature != score_line
  name <- function(line) {
    feature <- x$feature[line]
    if (feature == score_line) "The score" else quote_names(feature)
  }
  tell <- function(line) {
    own <- bins[bins$feature == x$feature[line], ]
    most <- own[which.max(abs(own$newdata - own$reference)), ]
    sprintf(
      "%s has moved%s: the bin %s went from %s to %s of the rows.", name(line),
      if (x$psi[line] >= shift_limits[2L]) " a lot" else "",
      quote_values(most$bin), percent(most$reference), percent(most$newdata)
    )
  }
  first <- function(flags) utils::head(order[flags[order]], n)
  c(
    if (!any(high)) "Nothing has moved: every index is below 0.1.",
    vapply(first(moved), tell, ""),
    if (sum(moved) > n) paste(format_count(sum(moved) - n), "more have moved."),
    if (any(high & !moved)) {
      paste0(
        "The rows are too few to tell drift from chance in ",
        quote_names(x$feature[order[(high & !moved)[order]]]), "."
      )
    },
    vapply(first(strange), function(line) {
      paste0(
        name(line), ": ", percent(x$unseen[line]),
        " of its values are outside what training had."
      )
    }, "")
  )
}

# A panel has room for this many pairs of bars.
most_drift_bins <- 14L

#' @rdname nb_drift
#' @export
plot.nbayes_drift <- function(x, n = 5L, ...) {
  if (!is_drift(x)) {
    abort("`x` must keep the columns of nb_drift()'s result, and some lines.")
  }
  shown <- utils::head(leading_drift(x), check_count(n, "n"))
  given <- list(...)
  colours <- rep_len(given[["col"]] %||% c("grey65", class_colours(1L)), 2L)
  given$col <- NULL
  draw <- function(line, key) {
    bins <- attr(x, "bins")
    bins <- bins[bins$feature == x$feature[line], ]
    shares <- 100 * cbind(bins$reference, bins$newdata)
    change <- abs(shares[, 2L] - shares[, 1L])
    kept <- sort(utils::head(order(-change), most_drift_bins))
    shares <- shares[kept, , drop = FALSE]
    style <- list(
      xlim = c(0, max(shares)), xlab = "Share of rows (%)",
      main = plot_text(x$feature[line])
    )
    if (!is.null(key)) key$fill <- colours
    draw_bar_rows(
      shares, plot_text(bins$bin[kept]), colours[col(shares)], style, given,
      key
    )
    draw_note(sprintf("PSI %.2f", x$psi[line]), if (length(kept) < nrow(bins)) {
      paste(length(kept), "of", format_count(nrow(bins)), "bins")
    })
  }
  key <- new_key(c("Reference", "New rows"))
  draw_page(as.list(shown), draw, key, list(fill = colours, border = NA))
  invisible(x)
}
