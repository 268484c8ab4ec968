#' @rdname nb_scorecard
#' @export
as.data.frame.nbayes_scorecard <- function(x, row.names = NULL,
                                           optional = FALSE, ...) {
  scorecard_table(open_model(x, "x"))
}

# The shown_lines() of a card's term, with their `rows` and `rate`.
counted_lines <- function(term, model) {
  lines <- shown_lines(term, model$inputs$units)
  counts <- term$counts[, lines$entry, drop = FALSE]
  c(lines, rows_and_rate(counts, model))
}

# For classes x bins `counts`: the `rows`, and as text the `rate` of the class
# that is not good.
rows_and_rate <- function(counts, model) {
  card <- model$scorecard
  rows <- colSums(counts)
  rate <- percent(counts[model$classes != card$good, ] / rows)
  list(rows = rows, rate = replace(rate, rows == 0 | !card$observed, ""))
}

#' @rdname nb_scorecard
#' @export
print.nbayes_scorecard <- function(x, n = 200L, ...) {
  model <- open_model(x, "x")
  n <- check_count(n, "n")
  terms <- card_terms(model)
  writeLines(strwrap(card_heading(model, terms), exdent = 2L))
  parts <- lapply(terms, counted_lines, model)
  all <- rows_and_rate(cbind(model$class_weights), model)
  cells <- cbind(
    c("rows", format_count(round(c(all$rows, joined(parts, "rows"))))),
    c(
      label_text(setdiff(model$classes, model$scorecard$good), 12L), all$rate,
      joined(parts, "rate")
    ),
    c(
      "points", sprintf("%d", model$scorecard$baseline),
      sprintf("%+d", joined(parts, "points"))
    )
  )
  bins <- lapply(parts, `[[`, "bin")
  labels <- c("", baseline_name, paste0("  ", label_text(unlist(bins), 54L)))
  more <- length(labels) - 1L - n
  shown <- seq_len(min(n + 1L, length(labels)))
  cells <- apply(cells[shown, ], 2L, format, justify = "right")
  text <- paste(format(labels[shown]), apply(cells, 1L, paste, collapse = "  "))
  first <- 3L + cumsum(lengths(bins)) - lengths(bins)
  text[first] <- paste0(label_text(names(terms), 76L), "\n", text[first])
  writeLines(c("", text[shown]))
  if (more > 0L) {
    cat(
      "... and ", count_of(more, "more line"), ". as.data.frame() shows all.\n",
      sep = ""
    )
  }
  invisible(x)
}

card_heading <- function(model, terms) {
  card <- model$scorecard
  paired <- vapply(terms, is_pair_term, NA)
  monotone <- names(model$settings$monotone)
  measures <- card[["measures"]]
  c(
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
    },
    if (!card$observed) "Its rows had no classes, so they were only counted.",
    if (!is.null(measures)) {
      sprintf(
        "On its rows, AUC %.3f and log loss %.3f. The %s has %.3f and %.3f.",
        measures[1L, 1L], measures[1L, 2L], rownames(measures)[2L],
        measures[2L, 1L], measures[2L, 2L]
      )
    }
  )
}

# A panel has room for this many bars.
most_card_bars <- 20L

#' @rdname nb_scorecard
#' @export
plot.nbayes_scorecard <- function(x, which = NULL, n = 9L, ...) {
  model <- open_model(x, "x")
  terms <- card_terms(model)
  spread <- vapply(terms, function(x) term_spread(x$points, x$counts), 0)
  shown <- if (is.null(which)) {
    utils::head(order(-spread), check_count(n, "n"))
  } else {
    match(pick_scored(model, which, "which"), names(terms))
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
    draw(term, model, limits, colours, given)
  }
  heading <- if (length(shown) < length(terms)) {
    paste(length(shown), "of", count_of(length(terms), "term"))
  }
  draw_page(terms[shown], draw, NULL, heading = heading)
  invisible(x)
}

draw_card_feature <- function(term, model, limits, colours, given) {
  lines <- counted_lines(term, model)
  # A line with neither rows nor points would only take room.
  used <- which(lines$rows > 0 | lines$points != 0L)
  kept <- sort(used[utils::head(order(-lines$rows[used]), most_card_bars)])
  lines <- take_values(lines, kept)
  bad <- label_text(setdiff(model$classes, model$scorecard$good), 8L)
  columns <- list(c("rows", format_count(round(lines$rows))))
  if (model$scorecard$observed) columns[[2L]] <- c(bad, lines$rate)
  # The columns stand in the right margin, each flush right.
  ends <- cumsum(vapply(columns, text_inches, 0) + 0.7 * line_inches())
  cex <- min(
    0.8, graphics::par("pin")[2L] / length(kept) / line_inches(),
    0.3 * graphics::par("fin")[1L] / max(ends)
  )
  ends <- cex * ends
  margins <- replace(graphics::par("mai"), 4L, max(ends) + 0.5 * line_inches())
  restore <- graphics::par(mai = margins)
  on.exit(graphics::par(restore))
  figures <- function(at) {
    # Each figure stands across 0 from its bar, where there is always room.
    graphics::text(
      0, at, sprintf("%+d", lines$points),
      pos = ifelse(lines$points < 0L, 4L, 2L), offset = 0.2, xpd = NA, cex = cex
    )
    top <- 0.4 + graphics::yinch(0.4 * line_inches())
    for (i in seq_along(columns)) {
      graphics::text(
        graphics::par("usr")[2L] + graphics::xinch(ends[i]), c(top, at),
        columns[[i]],
        adj = 1, xpd = NA, cex = cex, col = "grey30"
      )
    }
  }
  style <-
    list(xlim = limits, xlab = "Points", main = plot_text(term_name(term)))
  draw_bar_rows(
    lines$points, plot_text(lines$bin), colours[1L + (lines$points > 0L)],
    style, given,
    annotate = figures
  )
  draw_note(if (length(kept) < length(used)) {
    paste("the", length(kept), "commonest of", format_count(length(used)))
  })
}

draw_card_pair <- function(term, model, limits, colours, given) {
  labels <- lapply(term$axes, function(axis) {
    lines <- shown_lines(list(axes = axes_of(axis)), model$inputs$units)
    lines$bin[seq_len(regular_size(axis))]
  })
  own <- regular_entries(term$axes)
  values <- array(term$points[own], lengths(labels), labels)
  look <- list(
    colours = colours, limit = max(abs(limits)), text = sprintf("%+d", values)
  )
  titles <- plot_text(c(term_name(term), names(labels)))
  style <- list(main = titles[1L], ylab = titles[2L], xlab = titles[3L])
  draw_map(values, look, style, given)
}
