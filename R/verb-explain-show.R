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
    print_contrast(row_contrast(x, number, n), ...)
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

step_text <- function(size, scale) {
  if (scale != "points") {
    return(format_digits(size, "+"))
  }
  replace(sprintf("%+d", size), 1L, size[1L])
}

print_contrast <- function(contrast, ...) {
  cat(contrast_title(contrast, 20L), "\n", sep = "")
  steps <- contrast$steps
  if (is.null(steps)) {
    return()
  }
  sides <- label_text(contrast$sides, 20L)
  favours <- c(sides[2L], "", sides[1L])[sign(steps$size) + 2]
  # A card's baseline is where its scale starts, and favours no class.
  if (contrast$scale == "points") favours[1L] <- ""
  # A feature and its value share about 60 letters.
  least <- max(nchar(label_text(steps$feature, 24L)))
  value <- short_values(steps$value, min(47L - least, 32L))
  value[steps$summed] <- ""
  table <- data.frame(
    feature = label_text(steps$feature, max(60L - max(nchar(value)), 24L)),
    value, size = step_text(steps$size, contrast$scale), favours
  )
  names(table)[3L] <- contrast$scale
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
  columns <- c(explanation_fields, if (!is.null(attr(x, "good"))) "points")
  identical(names(x), columns) && identical(attr(x, "lines"), nrow(x)) &&
    has_every_class(x) && isFALSE(is.unsorted(x$row))
}

# One row's evidence for a class against another: their labels and
# probabilities, and the `steps` that add up to their log odds, or to a card's
# score. A positive step favours the first of the `sides`.
row_contrast <- function(x, row, n, class = NULL, against = NULL) {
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
  first <- lines[x$class[lines] == classes[1L]]
  good <- match(attr(x, "good"), classes)
  in_points <- length(good) > 0L
  sides <- if (in_points) c(good, 3L - good) else pair
  list(
    row = row, classes = classes[pair], prob = prob[pair],
    scale = if (in_points) "points" else "log odds", sides = classes[sides],
    colours = colours_of(sides, seq_along(classes)),
    steps = if (length(pair) == 2L) {
      size <- x[["points"]][first] %||%
        (evidence[pair[1L], ] - evidence[pair[2L], ])
      top <- isTRUE(attr(x, "top"))
      largest_steps(x$feature[first], x$value[first], size, n, top)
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
# `top` explanation come ranked, with the baseline last. One that is `summed`
# has no value.
largest_steps <- function(feature, value, size, n, top) {
  last <- length(feature)
  summed <- seq_len(last) %in% if (top) last - 0:1 else 1L
  ranked <- if (top) seq_len(last - 1L) else 1L + order(-abs(size[-1L]))
  # Summing a single feature would hide its name and save no space.
  if (length(ranked) == n + 1L) n <- n + 1L
  shown <- c(if (top) last else 1L, utils::head(ranked, n))
  steps <- data.frame(feature, value, size, summed)[shown, ]
  others <- ranked[-seq_len(n)]
  count <- if (!top) paste0(format_count(length(others)), " ")
  rest <- list(paste0("(", count, "others)"), NA, sum(size[others]), TRUE)
  if (length(others) > 0L) rbind(steps, rest) else steps
}

contrast_title <- function(contrast, width = plot_letters) {
  percent <- sprintf("%.1f%%", 100 * contrast$prob)
  percent[contrast$prob < 0.001] <- "<0.1%"
  if (length(percent) > 1L) percent[contrast$prob > 0.999] <- ">99.9%"
  classes <- paste0(label_text(contrast$classes, width), " (", percent, ")")
  score <- if (contrast$scale == "points") {
    paste0(count_of(sum(contrast$steps$size), "point"), ", ")
  }
  title <- paste(classes, collapse = " against ")
  paste0("Row ", contrast$row, ": ", score, title)
}

draw_waterfall <- function(contrast, given) {
  steps <- contrast$steps
  total <- cumsum(steps$size)
  # The last bar is the result. Points start at the baseline, and odds at 0.
  in_points <- contrast$scale == "points"
  origin <- if (in_points) total[1L] else 0
  from <- c(origin, total[-length(total)], origin)
  to <- c(total, total[length(total)])
  values <- paste(" =", short_values(steps$value, plot_letters))
  labels <- paste0(plot_text(steps$feature), replace(values, steps$summed, ""))
  numbers <- step_text(c(steps$size, sum(steps$size)), contrast$scale)
  if (in_points) numbers[length(numbers)] <- sum(steps$size)
  sides <- rep_len(given[["col"]] %||% contrast$colours, 2L)
  key <- new_key(contrast$sides)
  key$labels <- paste("for", key$labels)
  ends <- range(from, to)
  style <- list(
    xlim = ends + c(0, 0.2 * max(diff(ends), 1e-9)),
    xlab = if (in_points) "Points" else "Log odds",
    main = contrast_title(contrast)
  )
  restore <- start_rows(c(labels, "Total"), style, given, key)
  on.exit(graphics::par(restore))
  at <- seq_along(to)
  last <- length(at)
  graphics::segments(origin, 0.4, origin, last + 0.6, col = "grey40")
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
