#' @rdname nb_importance
#' @export
print.nbayes_importance <- function(x, n = 16L, ...) {
  n <- check_count(n, "n")
  if (!is_ranking(x)) {
    return(NextMethod())
  }
  shown <- x[leading_features(x, n), , drop = FALSE]
  table <- data.frame(
    feature = label_text(shown$feature, 40L),
    importance = format_digits(shown$importance)
  )
  if (!all(is.na(shown[["iv"]]))) {
    table$iv <- replace(format_digits(shown$iv), is.na(shown$iv), "")
  }
  if (!all(is.na(shown$class))) {
    table$class <- replace(label_text(shown$class, 20L), is.na(shown$class), "")
  }
  cat("Importance of each feature on its own, in bits\n")
  print_columns(table, left = c("feature", "class"), ...)
  if (nrow(x) > nrow(shown)) {
    cat("... and ", format_count(nrow(x) - nrow(shown)), " more\n", sep = "")
  }
  invisible(x)
}

#' @rdname nb_importance
#' @export
plot.nbayes_importance <- function(x, n = 20L, ...) {
  if (!is_ranking(x)) {
    abort(
      "`x` must keep the columns of nb_importance()'s result, and at least ",
      "one row."
    )
  }
  shown <- x[leading_features(x, check_count(n, "n")), , drop = FALSE]
  given <- list(...)
  by_class <- marks_classes(shown, attr(x, "texts"))
  count <- if (by_class) nlevels(x$class) else 1L
  colours <- given[["col"]] %||% class_colours(count)
  if (by_class) colours <- rep_len(colours, count)
  whole <- shown$feature %in% attr(x, "texts")
  fill <- colours
  if (by_class) fill <- replace(colours[shown$class], whole, "grey55")
  marked <- sort(unique(shown$class))
  labels <- plot_text(shown$feature)
  # Past the distinct colours, a legend no longer tells the classes apart.
  many <- count > most_colours
  if (many) {
    labels[!whole] <- paste0(plot_text(shown$class), ": ", labels)[!whole]
  }
  key <- if (by_class && !many) c(new_key(marked), list(fill = colours[marked]))
  style <- list(
    xlim = c(0, max(shown$importance, 1e-9)), xlab = "Importance (bits)",
    main = if (by_class) "What marks each class" else "Importance of features"
  )
  if (nrow(shown) < nrow(x)) {
    style$xlab <- paste0(
      style$xlab, ", for ", nrow(shown), " of ", format_count(nrow(x))
    )
  }
  draw_bar_rows(shown$importance, labels, fill, style, given, key)
  invisible(x)
}

# Subsetting keeps the class, whatever it does to the columns.
is_ranking <- function(x) {
  identical(setdiff(names(x), "iv"), c("feature", "importance", "class")) &&
    nrow(x) > 0L && is.factor(x$class) && !anyNA(x$importance)
}

# Whether every useful feature marks a class, but for the whole `texts`.
marks_classes <- function(x, texts) {
  useful <- x$class[x$importance > 0 & !x$feature %in% texts]
  length(useful) > 0L && !anyNA(useful)
}

# The first `n` rows. The terms of text are dealt out class by class instead, as
# a rare class would otherwise take every place.
leading_features <- function(x, n) {
  class <- as.integer(x$class)
  if (nrow(x) <= n || !marks_classes(x, attr(x, "texts"))) {
    return(seq_len(min(n, nrow(x))))
  }
  whole <- utils::head(which(x$feature %in% attr(x, "texts")), n)
  c(whole, deal_by_class(class, n - length(whole)))
}
