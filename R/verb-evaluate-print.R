#' @rdname nb_evaluate
#' @export
print.nbayes_evaluation <- function(x, digits = 3L, ...) {
  cat("Evaluation on ", count_of(sum(x$confusion), "row"), "\n", sep = "")
  print_measures(x, digits)
  print_two_class(x, digits)
  total <- nrow(x$confusion)
  shown <- largest_classes(x$by_class$rows + 1, 10L)
  note <- classes_note(length(shown), total)
  cat("\n", sprintf("Only %s ($confusion and $by_class have all):\n", note),
    sep = ""
  )
  confusion <- x$confusion[shown, shown, drop = FALSE]
  rownames(confusion) <- shorten_label(rownames(confusion), 20L)
  rates <- x$by_class[shown, ]
  rates$class <- colnames(confusion) <- rownames(confusion)
  if (sum(nchar(rates$class, "width") + 1L) > 56L) {
    # The names do not fit side by side, so numbers stand for them.
    colnames(confusion) <- seq_along(shown)
    rownames(confusion) <- paste(format(seq_along(shown)), rates$class)
  }
  print(confusion, digits = digits)
  cat("\n")
  rates[-(1:2)] <- round(rates[-(1:2)], digits)
  print(rates, digits = digits, row.names = FALSE)
  invisible(x)
}

print_two_class <- function(x, digits) {
  number <- function(value) formatC(value, digits, format = "f", width = 1L)
  interval <- x$auc + c(-1, 1) * stats::qnorm(0.975) * x[["auc_se"]]
  lines <- c(
    if (isTRUE(x[["auc_se"]] >= 0)) {
      interval <- number(pmin(pmax(interval, 0), 1))
      paste("95% interval of the AUC:", interval[1L], "to", interval[2L])
    },
    if (isTRUE(is.finite(x[["calibration_intercept"]]))) {
      sprintf(
        "Calibration of %s: slope %s (ideal 1), intercept %s (ideal 0)",
        quote_values(shorten_label(x$event, 12L)), number(x$calibration_slope),
        number(round(x$calibration_intercept, digits) + 0)
      )
    }
  )
  if (length(lines) > 0L) cat("", lines, sep = "\n")
}

print_measures <- function(x, digits) {
  fields <- intersect(names(measure_names), names(x))
  cells <- vapply(fields, function(field) {
    values <- format(c(x[[field]], x$baseline[[field]]),
      digits = digits, nsmall = digits, scientific = 2L
    )
    c(values, "")[1:2]
  }, character(2L))
  rownames(cells) <- c("This model", "Baseline (no features)")
  colnames(cells) <- measure_names[fields]
  print(cells, quote = FALSE, right = TRUE)
}
