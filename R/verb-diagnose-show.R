#' @rdname nb_diagnose
#' @export
print.nbayes_diagnosis <- function(x, n = 5L, ...) {
  fitted <- missing(n)
  n <- check_count(n, "n")
  checked <- length(attr(x, "features"))
  cat(
    "Checks within each class, on ", count_of(attr(x, "rows"), "row"), " and ",
    if (checked < attr(x, "of")) paste(checked, "of "),
    count_of(attr(x, "of"), "feature"), " (* flagged)\n",
    sep = ""
  )
  if (!is.null(attr(x, "among"))) cat("Only ", attr(x, "among"), "\n", sep = "")
  width <- min(getOption("width"), 80L) - 2L
  # A term to copy is kept on one line.
  advice <- gsub(" ([<>]|!=) ", "~\\1~", x$advice)
  advice <- lapply(advice, strwrap, width, initial = "- ", prefix = "  ")
  advice <- gsub("~([<>]|!=)~", " \\1 ", unlist(advice))
  # The tables get what the advice leaves of a screen.
  if (fitted) {
    tables <- max(sum(vapply(x[1:3], nrow, 0L) > 0L), 1L)
    n <- min(max((28L - length(advice)) %/% tables - 3L, 1L), n)
  }
  print_correlations(x$correlations, n, ...)
  print_by_class(
    x$normality, "Normality, as Anderson-Darling p values", n,
    format_p(x$normality$p_value), ...
  )
  print_by_class(
    x$dispersion, "Variance over mean, 1 if Poisson", n,
    two_decimals(x$dispersion$statistic), ...
  )
  writeLines(c("", "Next steps", advice))
  invisible(x)
}

format_p <- function(p) replace(sprintf("%.3f", p), which(p < 0.001), "<0.001")

# Adding 0 turns -0 into 0.
two_decimals <- function(x) sprintf("%.2f", round(x, 2L) + 0)

with_flag <- function(text, flagged) paste0(text, ifelse(flagged, "*", " "))

print_heading <- function(title, shown, total, noun) {
  cat(
    "\n", title,
    if (shown < total) paste0(" (", shown, " of ", count_of(total, noun), ")"),
    "\n",
    sep = ""
  )
}

# Each pair in the class where it is strongest. The table is in that order.
strongest_pairs <- function(correlations) {
  known <- correlations[!is.na(correlations$correlation), ]
  known[!duplicated(known[c("feature", "other")]), ]
}

print_correlations <- function(correlations, n, ...) {
  pairs <- strongest_pairs(correlations)
  if (nrow(pairs) == 0L) {
    return()
  }
  shown <- utils::head(pairs, n)
  print_heading("Strongest correlations", nrow(shown), nrow(pairs), "pair")
  table <- data.frame(
    feature = label_text(shown$feature, 20L),
    other = label_text(shown$other, 20L), class = label_text(shown$class, 14L),
    measure = shown$measure,
    correlation = with_flag(two_decimals(shown$correlation), shown$flagged)
  )
  print_columns(table, left = c("feature", "other", "class", "measure"), ...)
}

# The distinct values of a column of a table of tests, the worst first.
worst_first <- function(tests, column) {
  order <- order(!tests$flagged, tests$p_value, -tests$statistic)
  unique(tests[[column]][order])
}

# A table of tests holds every class for each feature in turn.
print_by_class <- function(tests, title, n, text, ...) {
  if (nrow(tests) == 0L) {
    return()
  }
  features <- unique(tests$feature)
  classes <- unique(tests$class)
  rows <- utils::head(match(worst_first(tests, "feature"), features), n)
  columns <- sort(utils::head(match(worst_first(tests, "class"), classes), 5L))
  if (length(columns) < length(classes)) {
    title <- paste0(title, ", 5 of ", length(classes), " classes")
  }
  print_heading(title, length(rows), length(features), "feature")
  cells <- matrix(with_flag(text, tests$flagged), length(classes))
  table <- data.frame(
    label_text(features[rows], 18L), t(cells[columns, rows, drop = FALSE])
  )
  width <- 58L %/% length(columns) - 1L
  names(table) <- c("feature", paste0(label_text(classes[columns], width), " "))
  print_columns(table, left = "feature", ...)
}

#' @rdname nb_diagnose
#' @export
plot.nbayes_diagnosis <- function(x, type = NULL, n = NULL, class = NULL, ...) {
  if (!is.null(n)) n <- check_count(n, "n")
  pairs <- x$correlations
  quantiles <- attr(x, "quantiles")
  if (!is.null(class)) {
    k <- find_class(class, names(quantiles), "class")
    pairs <- pairs[pairs$class == names(quantiles)[k], ]
    quantiles <- quantiles[k]
  }
  pairs <- strongest_pairs(pairs)
  type <- check_choice(
    type %||% if (nrow(pairs) > 0L) "correlation" else "normality",
    c("correlation", "normality"), "type"
  )
  if (type == "correlation") {
    title <- if (is.null(class)) {
      "Strongest correlation within a class"
    } else {
      paste("Correlation within", plot_text(class))
    }
    draw_correlations(pairs, attr(x, "features"), n %||% 12L, title, list(...))
  } else {
    features <- utils::head(worst_first(x$normality, "feature"), n %||% 6L)
    sizes <- if (is.null(class)) attr(x, "sizes") else 1
    shown <- largest_classes(sizes, most_colours)
    note <- classes_note(length(shown), length(quantiles))
    draw_quantiles(quantiles[shown], features, list(...), note)
  }
  invisible(x)
}

# A triangle of cells, for the `n` features of the strongest pairs.
draw_correlations <- function(pairs, features, n, title, given) {
  if (nrow(pairs) == 0L) {
    abort("There is no correlation to draw: that takes two features that vary.")
  }
  strongest <- unique(c(rbind(pairs$feature, pairs$other)))
  features <- intersect(features, utils::head(strongest, max(n, 2L)))
  pairs <- pairs[pairs$feature %in% features & pairs$other %in% features, ]
  triangle <- function(values) {
    names <- list(features[-1L], features[-length(features)])
    cells <- array(NA, lengths(names), names)
    cells[cbind(
      match(pairs$other, names[[1L]]), match(pairs$feature, names[[2L]])
    )] <- values
    cells
  }
  text <- trimws(with_flag(two_decimals(pairs$correlation), pairs$flagged))
  look <- list(
    colours = class_colours(4L)[c(4L, 1L)], limit = 1, text = triangle(text),
    note = c("* flagged", if (any(pairs$measure %in% c("eta", "cramer"))) {
      "with a factor, eta or Cramer's V"
    })
  )
  draw_map(triangle(pairs$correlation), look, list(main = title), given)
}

# A panel per feature, with a line per class.
draw_quantiles <- function(quantiles, features, given, note) {
  panels <- lapply(features, function(feature) {
    lapply(quantiles, function(own) own[[match(feature, names(own))]])
  })
  drawn <- vapply(panels, function(lines) any(lengths(lines) > 0L), NA)
  if (!any(drawn)) {
    abort(
      "There is no normality to draw: that takes a Gaussian or kernel feature ",
      "that varies."
    )
  }
  marks <- line_marks(length(quantiles), given)
  diagonal <- function(...) graphics::abline(0, 1, col = "grey70", lwd = 3)
  draw <- function(i, key) {
    ends <- function(axis) range(joined(panels[[i]], axis))
    draw_curves(panels[[i]], marks, list(
      xlim = ends("x"), ylim = ends("y"), main = plot_text(features[i]),
      xlab = "Normal quantile", ylab = "Standardised value", bty = "l"
    ), given, diagonal)
    draw_note(note)
    draw_key(key, marks)
  }
  # A long legend would cover the lines, so it gets a panel of its own.
  key <- new_key(names(quantiles), "topleft")
  draw_page(which(drawn), draw, key, if (length(quantiles) > 4L) marks)
}
