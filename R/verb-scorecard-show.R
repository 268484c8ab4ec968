#' @rdname nb_scorecard
#' @export
as.data.frame.nbayes_scorecard <- function(x, row.names = NULL,
                                           optional = FALSE, ...) {
  scorecard_table(open_scorecard(x))
}

open_scorecard <- function(x) {
  model <- open_model(x, "x")
  if (length(model[["scorecard"]]$terms) == 0L) abort_damaged()
  model
}

#' @rdname nb_scorecard
#' @export
print.nbayes_scorecard <- function(x, n = 200L, ...) {
  model <- open_scorecard(x)
  n <- check_count(n, "n")
  card <- model$scorecard
  paired <- vapply(card$terms, is_pair_term, NA)
  monotone <- names(model$settings$monotone)
  writeLines(strwrap(exdent = 2L, c(
    paste0(
      "Scorecard of ", count_of(sum(!paired), "feature"),
      if (any(paired)) paste(" and", count_of(sum(paired), "pair"))
    ),
    paste0(
      format(card$points), " points are odds of ", format(card$odds),
      " to 1 on ", quote_values(card$good), ", and ", format(card$doubling),
      " more double them."
    ),
    if (length(monotone) > 0L) {
      paste("Monotone in", quote_names(monotone, most = 20L))
    }
  )))
  table <- scorecard_table(model)
  bins <- lapply(card$terms, function(term) {
    term_lines(term, model$inputs$units, protect = FALSE)$bin
  })
  cells <- cbind(
    c("rows", format_count(round(table$rows))),
    c(
      label_text(setdiff(model$classes, card$good), 12L),
      replace(percent(table$rate), is.na(table$rate), "")
    ),
    c("points", table$points[1L], sprintf("%+d", table$points[-1L]))
  )
  labels <- c("", baseline_name, paste0("  ", label_text(unlist(bins), 54L)))
  shown <- seq_len(min(n, nrow(table)) + 1L)
  cells <- apply(cells[shown, ], 2L, format, justify = "right")
  text <- paste(format(labels[shown]), apply(cells, 1L, paste, collapse = "  "))
  first <- 3L + cumsum(lengths(bins)) - lengths(bins)
  titles <- label_text(vapply(card$terms, term_name, ""), 76L)
  text[first] <- paste0(titles, "\n", text[first])
  writeLines(c("", text[shown]))
  if (nrow(table) > n) {
    cat(
      "... and ", count_of(nrow(table) - n, "more line"),
      ". as.data.frame() shows all.\n",
      sep = ""
    )
  }
  invisible(x)
}

# A panel has room for this many bars.
most_card_bars <- 20L

#' @rdname nb_scorecard
#' @export
plot.nbayes_scorecard <- function(x, which = NULL, n = 9L, ...) {
  model <- open_scorecard(x)
  terms <- model$scorecard$terms
  names <- vapply(terms, term_name, "")
  spread <- vapply(terms, function(term) {
    rows <- colSums(term$sums[1:2, ])
    sum(rows * (term$points - stats::weighted.mean(term$points, rows))^2)
  }, 0)
  shown <- if (is.null(which)) {
    utils::head(order(-spread), check_count(n, "n"))
  } else {
    match(pick_scored(model, which, "which"), names)
  }
  given <- list(...)
  # A bar has the colour of the class that it speaks for.
  own <- class_colours(2L)[order(model$classes == model$scorecard$good)]
  colours <- rep_len(given[["col"]] %||% own, 2L)
  given$col <- NULL
  # One scale for all, so that the panels show which terms matter.
  limits <- range(-1L, 1L, joined(terms[shown], "points"))
  limits <- range(limits, c(-0.2, 0.2) * diff(limits))
  draw <- function(term, key) {
    draw <- if (is_pair_term(term)) draw_card_pair else draw_card_feature
    draw(term, model$inputs$units, limits, colours, given)
  }
  heading <- if (length(shown) < length(terms)) {
    paste(length(shown), "of", count_of(length(terms), "term"))
  }
  draw_page(terms[shown], draw, NULL, heading = heading)
  invisible(x)
}

draw_card_feature <- function(term, units, limits, colours, given) {
  lines <- term_lines(term, units, protect = FALSE)
  rows <- colSums(term$sums[1:2, lines$cell])
  # A line with neither rows nor points would only take room.
  used <- which(rows > 0 | lines$points != 0L)
  kept <- sort(used[utils::head(order(-rows[used]), most_card_bars)])
  points <- lines$points[kept]
  style <-
    list(xlim = limits, xlab = "Points", main = plot_text(term_name(term)))
  fill <- colours[1L + (points > 0L)]
  # Each figure stands across 0 from its bar, where there is always room.
  figures <- function(at) {
    graphics::text(
      0, at, sprintf("%+d", points),
      pos = ifelse(points < 0L, 4L, 2L), offset = 0.2, xpd = NA,
      cex = min(0.8, graphics::par("pin")[2L] / length(at) / line_inches())
    )
  }
  labels <- plot_text(lines$bin[kept])
  draw_bar_rows(points, labels, fill, style, given, annotate = figures)
  draw_note(if (length(kept) < length(used)) {
    paste("the", length(kept), "commonest of", format_count(length(used)))
  })
}

draw_card_pair <- function(term, units, limits, colours, given) {
  units <- units[match(names(term$axes), names(units))] %||% NA
  labels <- Map(function(axis, unit) {
    side_lines(axis, unit, TRUE, FALSE)$bin[seq_len(own_size(axis))]
  }, term$axes, units)
  points <- term$points[own_cells(term$axes)]
  values <- array(points, lengths(labels), labels)
  look <- list(
    colours = colours, limit = max(abs(limits)),
    text = sprintf("%+d", points)
  )
  titles <- plot_text(c(term_name(term), names(labels)))
  style <- list(main = titles[1L], ylab = titles[2L], xlab = titles[3L])
  draw_map(values, look, style, given)
}
