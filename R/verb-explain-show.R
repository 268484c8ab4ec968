#' @rdname nb_explain
#' @export
print.nbayes_explanation <- function(x, row = NULL, n = 5L, ...) {
  if (!is_whole_explanation(x)) {
    print(as.data.frame(x), ...)
    return(invisible(x))
  }
  n <- check_count(n, "n")
  rows <- x$row[nrow(x)]
  for (number in row %||% seq_len(min(rows, 3L))) {
    print_contrast(row_contrast(x, number, n, room = 60L), ...)
  }
  cat(
    if (is.null(row) && rows > 3L) {
      paste0("... and ", count_of(rows - 3L, "more row"), ". ")
    },
    "as.data.frame() shows all ", count_of(nrow(x), "line"), ".\n",
    sep = ""
  )
  invisible(x)
}

print_contrast <- function(contrast, ...) {
  cat("Row ", contrast$row, ": ", contrast_title(contrast), "\n", sep = "")
  if (length(contrast$classes) < 2L) {
    return()
  }
  steps <- contrast$steps
  side <- c(contrast$classes[2L], "", contrast$classes[1L])
  table <- data.frame(
    feature = steps$feature, value = steps$value,
    "log odds" = format_digits(steps$log_odds, "+"),
    favours = side[sign(steps$log_odds) + 2],
    check.names = FALSE
  )
  print_columns(table, left = c("feature", "value", "favours"), ...)
}

#' @rdname nb_explain
#' @export
plot.nbayes_explanation <- function(x, row = 1L, n = 10L, class = NULL,
                                    against = NULL, ...) {
  if (!is_whole_explanation(x)) {
    abort(
      "`x` must be a whole result of nb_explain(), with at least one row. ",
      "Choose the row to draw with `row`."
    )
  }
  contrast <- row_contrast(x, row, check_count(n, "n"), class, against)
  if (length(contrast$classes) < 2L) {
    abort("Only one class is possible, so there is no evidence to draw.")
  }
  draw_waterfall(contrast, list(...))
  invisible(x)
}

# Only then do the lines add up to predictions.
is_whole_explanation <- function(x) {
  identical(names(x), c("row", "feature", "value", "class", "evidence")) &&
    identical(attr(x, "lines"), nrow(x)) && has_every_class(x) &&
    isFALSE(is.unsorted(x$row))
}

# One row's evidence for a class against another: their labels and
# probabilities, and the steps that add up to their log odds.
row_contrast <- function(x, row, n, class = NULL, against = NULL, room = NULL) {
  row <- check_count(row, "row")
  lines <- which(x$row == row)
  if (length(lines) == 0L) {
    abort(
      "`row` is ", row, ", but the explanation has ",
      count_of(x$row[nrow(x)], "row"), "."
    )
  }
  classes <- levels(x$class)
  evidence <- matrix(x$evidence[lines], length(classes))
  score <- rowSums(evidence)
  prob <- c(softmax_rows(rbind(score)))
  class <- class %||% if (!identical(against, attr(x, "reasons_for"))) {
    attr(x, "reasons_for")
  }
  pair <- contrast_pair(score, classes, class, against)
  width <- if (is.null(room)) plot_letters else 20L
  first <- lines[x$class[lines] == classes[1L]]
  list(
    row = row, classes = label_text(classes[pair], width), prob = prob[pair],
    colours = colours_of(pair, seq_along(classes)),
    steps = if (length(pair) == 2L) {
      odds_steps(
        x$feature[first], x$value[first],
        evidence[pair[1L], ] - evidence[pair[2L], ], n, isTRUE(attr(x, "top")),
        room
      )
    }
  )
}

# The classes asked for, filled up with the most probable ones.
contrast_pair <- function(score, classes, class, against) {
  ranked <- order(-score)
  ranked <- ranked[is.finite(score[ranked])]
  find <- function(label, name) {
    if (!is.null(label)) find_class(label, classes, name, sort(ranked))
  }
  class <- find(class, "class")
  against <- find(against, "against")
  if (!is.null(class) && identical(class, against)) {
    abort("`class` and `against` must be two different classes.")
  }
  class <- class %||% utils::head(setdiff(ranked, against), 1L)
  c(class, against %||% utils::head(setdiff(ranked, class), 1L))
}

# The baseline, the `n` largest steps, and the sum of the others. The steps of a
# `top` explanation come ranked, with the baseline last. A feature and its value
# get about `room` letters, or all that they need if it is NULL.
odds_steps <- function(feature, value, log_odds, n, top, room) {
  last <- length(feature)
  ranked <- if (top) seq_len(last - 1L) else 1L + order(-abs(log_odds[-1L]))
  # Summing a single feature would hide its name and save no space.
  if (length(ranked) == n + 1L) n <- n + 1L
  shown <- c(if (top) last else 1L, utils::head(ranked, n))
  others <- ranked[-seq_len(n)]
  values <- short_values(value[shown], plot_letters)
  labels <- plot_text(feature[shown])
  if (!is.null(room)) {
    least <- max(nchar(label_text(feature[shown], 24L)))
    values <- short_values(value[shown], min(47L - least, 32L))
    labels <- label_text(feature[shown], max(room - max(nchar(values)), 24L))
  }
  steps <- data.frame(
    feature = labels, log_odds = log_odds[shown],
    value = replace(values, c(1L, if (top) which(shown == last - 1L)), "")
  )
  if (length(others) == 0L) {
    return(steps)
  }
  count <- if (!top) paste0(format_count(length(others)), " ")
  rbind(steps, list(paste0("(", count, "others)"), sum(log_odds[others]), ""))
}

contrast_title <- function(contrast) {
  percent <- sprintf("%.1f%%", 100 * contrast$prob)
  percent[contrast$prob < 0.001] <- "<0.1%"
  if (length(percent) > 1L) percent[contrast$prob > 0.999] <- ">99.9%"
  paste0(contrast$classes, " (", percent, ")", collapse = " against ")
}

draw_waterfall <- function(contrast, given) {
  steps <- contrast$steps
  total <- cumsum(steps$log_odds)
  # The last bar is the result, from 0.
  from <- c(0, total[-length(total)], 0)
  to <- c(total, total[length(total)])
  labels <- paste0(
    steps$feature, ifelse(nzchar(steps$value), " = ", ""), steps$value
  )
  numbers <- format_digits(to - from, "+")
  sides <- given[["col"]] %||% contrast$colours
  sides <- rep_len(sides, 2L)
  key <- new_key(contrast$classes)
  key$labels <- paste("for", key$labels)
  ends <- range(from, to)
  style <- list(
    xlim = ends + c(0, 0.2 * max(diff(ends), 1e-9)), xlab = "Log odds",
    main = paste0("Row ", contrast$row, ": ", contrast_title(contrast))
  )
  restore <- start_rows(c(labels, "Total"), style, given, key)
  on.exit(graphics::par(restore))
  at <- seq_along(to)
  last <- length(at)
  graphics::segments(0, 0.4, 0, last + 0.6, col = "grey40")
  graphics::segments(total, at[-last], total, at[-1L], col = "grey55")
  fill <- sides[1L + (to < from)]
  graphics::rect(from, at - 0.34, to, at + 0.34, col = fill, border = fill)
  graphics::text(
    pmax(from, to), at, numbers,
    pos = 4L, offset = 0.3, cex = 0.9 * row_labels(numbers)$cex, xpd = NA,
    font = 1L + (at == last)
  )
  draw_key(key, list(fill = sides, border = NA))
}
