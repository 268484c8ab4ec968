#' @rdname nb_cv
#' @export
print.nbayes_cv <- function(x, digits = 3L, ...) {
  results <- x$results
  shown <- best_settings(results, 15L)
  cat(
    "Cross-validation: ",
    count_of(x$held_out$count %||% max(x$folds, na.rm = TRUE), "fold"), ", ",
    count_of(nobs(x$model), "row"), "\n",
    sprintf("%s\n", cluster_lines(x$clusters)), "\n",
    sprintf("Only %s:\n", attr(shown, "note")),
    sep = ""
  )
  measures <- c("accuracy", "auc", "brier", "log_loss", "log_loss_se")
  measures <- intersect(measures, names(results))
  table <- results[c(varied_settings(results), measures)]
  names(table)[names(table) == "log_loss_se"] <- "se"
  print(table[shown, ], digits = digits, row.names = FALSE)
  if (nrow(results) > 1L) {
    cat(
      "\nLeast log loss, and used in $model:\n  ",
      setting_labels(results)[which.min(results$log_loss)], "\n",
      sep = ""
    )
  }
  invisible(x)
}

#' @rdname nb_cv
#' @export
plot.nbayes_cv <- function(x, measure = "log_loss", ...) {
  results <- x$results
  measure <- check_choice(measure, names(measure_names)[1:4], "measure")
  shown <- best_settings(results, 30L)
  values <- results[[measure]][shown]
  if (!any(is.finite(values))) {
    abort("These results have no ", quote_values(measure), " to draw.")
  }
  error <- if (measure == "log_loss") results$log_loss_se[shown]
  ends <- c(values - error, values + error)
  style <- list(
    main = "Cross-validation", xlab = measure_names[[measure]],
    xlim = range(pretty(c(values, ends)))
  )
  restore <- start_rows(setting_labels(results)[shown], style, list(...))
  on.exit(graphics::par(restore))
  row <- seq_along(shown)
  best <- shown == which.min(results$log_loss)
  colour <- list(...)[["col"]] %||% class_colours(1L)
  if (length(ends) > 0L) {
    graphics::segments(ends[row], row, ends[-row], col = colour, lwd = 2)
  }
  graphics::points(
    values, row,
    pch = 21L, col = colour, bg = ifelse(best, colour, "white"), cex = 1.3
  )
  draw_note(
    attr(shown, "note"), "filled: chosen",
    if (length(ends) > 0L) "bars: one standard error"
  )
  invisible(x)
}

# The rows with the least log loss, in their own order.
best_settings <- function(results, most) {
  total <- nrow(results)
  structure(
    sort(utils::head(order(results$log_loss), most)),
    note = if (total > most) paste("the best", most, "of", total, "settings")
  )
}

varied_settings <- function(results) {
  settings <- c("method", "usekernel", "laplace", "adjust", "top", "pairs")
  settings <- intersect(settings, names(results))
  # What differs only from one method to another is that method's default.
  varies <- function(name) {
    within <- if (name != "method") results[["method"]]
    distinct <- length(unique(paste(within, results[[name]])))
    distinct > max(length(unique(within)), 1L)
  }
  c(Filter(varies, settings), if (nrow(results) == 1L) settings[1L])
}

setting_labels <- function(results) {
  labels <- lapply(varied_settings(results), function(name) {
    values <- vapply(results[[name]], format, "", digits = 3L, scientific = 4L)
    if (name == "method") values else paste(name, "=", values)
  })
  do.call(paste, c(labels, sep = ", "))
}
