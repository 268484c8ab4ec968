#' @rdname nb_evaluate
#' @export
plot.nbayes_evaluation <- function(x, classes = NULL, ...,
                                   type = c(
                                     "calibration", "roc", "pr", "confusion",
                                     "cutoff"
                                   )) {
  plots <- list(
    calibration = plot_calibration, roc = plot_roc, pr = plot_precision,
    confusion = plot_confusion, cutoff = plot_cutoff
  )
  # plot(x, "roc") means the type, unless a class has that name.
  if (isTRUE(classes %in% setdiff(names(plots), x$by_class$class))) {
    type <- classes
    classes <- NULL
  }
  type <- check_choice(type, names(plots), "type")
  plots[[type]](x, drawn_classes(x, classes, type), list(...))
  invisible(x)
}

# The rows of `by_class` to draw, with a `note` if that is a choice of ours.
drawn_classes <- function(x, classes, type) {
  rates <- x$by_class
  if (type != "confusion") {
    rates <- rates[rates$class %in% x$calibration$class, ]
  }
  known <- as.character(rates$class)
  if (!is.null(classes)) {
    if (length(classes) == 0L || !all(classes %in% known)) {
      abort(
        "`classes` must name some of the classes ", quote_values(known), "."
      )
    }
    return(rates[match(unique(classes), known), ])
  }
  if (type == "cutoff" || (type != "confusion" && length(known) == 2L)) {
    return(rates[order(rates$rows == 0, rates$rows, -seq_along(known))[1L], ])
  }
  most <- if (type == "confusion") 30L else most_colours
  shown <- largest_classes(rates$rows + (type == "confusion"), most)
  structure(rates[shown, ], note = classes_note(length(shown), length(known)))
}

# As draw_curves(), in the unit square.
draw_rates <- function(curves, style, given, behind, note, lty = 1L) {
  key <- if (length(curves) > 1L) new_key(names(curves))
  marks <- line_marks(length(curves), utils::modifyList(list(lty = lty), given))
  draw_curves(curves, marks, c(style, list(
    xlim = 0:1, ylim = c(0, 1 / (1 - key_share(key))), bty = "n",
    yaxp = if (is.null(given$ylim)) c(0, 1, 5)
  )), given, behind)
  draw_key(key, marks[c("col", "lwd")])
  draw_note(note)
}

# make() of each drawn class's rows of `table`, named by class.
class_curves <- function(table, rates, make) {
  lapply(split(table, table$class)[as.integer(rates$class)], make)
}

# Names a class that is drawn alone, and its area under the curve.
curves_note <- function(rates, area = NULL, name = NULL) {
  if (nrow(rates) > 1L) {
    return(attr(rates, "note"))
  }
  c(
    paste("class", quote_values(rates$class)),
    if (!is.null(area)) paste(name, format(area, digits = 3L))
  )
}

draw_diagonal <- function(...) {
  graphics::segments(0, 0, 1, 1, col = "grey60", lty = 2L)
}

plot_calibration <- function(x, rates, given) {
  bins <- class_curves(x$calibration, rates, function(own) {
    list(x = own$predicted, y = own$observed, rows = own$rows)
  })
  most <- max(joined(bins, "rows"))
  draw_bins <- function(own, colour) {
    limits <- wilson_interval(own$y, own$rows)
    pale <- grDevices::adjustcolor(colour, if (length(bins) > 1L) 0.35 else 1)
    graphics::segments(own$x, limits$lower, y1 = limits$upper, col = pale)
    graphics::points(
      own,
      col = colour, pch = 16L, cex = 0.6 + 1.6 * sqrt(own$rows / most)
    )
  }
  style <- list(
    main = "Calibration", xlab = "Predicted probability",
    ylab = "Observed share"
  )
  # Joined up, the thin bins of many classes are a tangle.
  draw_rates(bins, style, given, function(colours) {
    draw_diagonal()
    Map(draw_bins, bins, colours)
  }, c(curves_note(rates), "95% intervals"), lty = 1L * (length(bins) <= 3L))
}

wilson_interval <- function(share, rows, z = stats::qnorm(0.975)) {
  centre <- (share * rows + z^2 / 2) / (rows + z^2)
  half <- z * sqrt(pmax(share * (1 - share), 0) * rows + z^2 / 4) / (rows + z^2)
  list(lower = centre - half, upper = centre + half)
}

plot_roc <- function(x, rates, given) {
  curves <- class_curves(x$cutoffs, rates, function(own) {
    list(x = c(1 - own$specificity, 0), y = c(own$recall, 0))
  })
  style <- list(
    main = "ROC curve", xlab = "False alarms (1 - specificity)", ylab = "Recall"
  )
  note <- curves_note(rates, rates$auc, "AUC")
  draw_rates(curves, style, given, draw_diagonal, note)
}

plot_precision <- function(x, rates, given) {
  curves <- class_curves(x$cutoffs, rates, function(own) {
    own <- own[own$recall > 0, ]
    list(x = own$recall, y = own$precision)
  })
  style <- list(
    main = "Precision and recall", xlab = "Recall", ylab = "Precision"
  )
  draw_rates(curves, style, given, function(colours) {
    guess <- rates$rows / sum(x$by_class$rows)
    if (length(guess) == 1L) colours <- "grey60"
    graphics::segments(0, guess, 1, guess, col = colours, lty = 2L)
  }, curves_note(rates, rates$average_precision, "average precision"))
}

plot_cutoff <- function(x, rates, given) {
  if (nrow(rates) > 1L) {
    abort("`type = \"cutoff\"` draws one class. Name just one in `classes`.")
  }
  own <- x$cutoffs[x$cutoffs$class == rates$class, ]
  # A cut-off between two probabilities acts as the higher of them.
  at <- c(rbind(c(0, utils::head(own$cutoff, -1L)), own$cutoff))
  curves <- lapply(own[c("precision", "recall", "specificity")], function(y) {
    list(x = at, y = rep(y, each = 2L))
  })
  style <- list(main = "Rates by cut-off", xlab = "Cut-off", ylab = "Rate")
  grid <- function(colours) graphics::segments(0, 0:5 / 5, 1, col = "grey92")
  draw_rates(curves, style, given, grid, curves_note(rates))
}

plot_confusion <- function(x, rates, given) {
  shown <- as.integer(rates$class)
  counts <- unclass(x$confusion[shown, shown, drop = FALSE])
  look <- list(
    colours = class_colours(2L)[2:1], limit = 1,
    text = ifelse(counts == 0, "", format_count(signif(counts, 7L))),
    note = c(attr(rates, "note"), "shaded by the share of the true class")
  )
  style <- list(main = "Confusion", xlab = "Predicted", ylab = "Truth")
  draw_map(counts / pmax(rates$rows, 1e-300), look, style, given)
}
