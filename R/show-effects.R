# Turns a table of effects into panels, for its own plot() and for a model's.

# The table's columns with one entry per value, and a panel's `y`, `classes`,
# `measure` and `note`. For two classes, `y` is one column of log odds.
effects_view <- function(x, most, class = NULL) {
  classes <- levels(x$class)
  # subset() drops the attributes.
  weights <- attr(x, "class_weights") %||% rep(1, length(classes))
  live <- which(weights > 0)
  shown <- vapply(unique(class), find_class, 0L, classes, "class", live)
  if (length(shown) == 0L) shown <- largest_classes(weights, most)
  if (length(live) == 2L) shown <- c(setdiff(live, shown), shown)
  by_class <- function(x) t(matrix(x, length(classes))[shown, , drop = FALSE])
  y <- by_class(x$evidence)
  se <- by_class(x[["se"]] %||% (NA * x$evidence))
  labels <- plot_text(classes[shown])
  measure <- paste0("Evidence", if (length(shown) == 1L) paste(" for", labels))
  if (length(shown) == 2L) {
    measure <- paste("Log odds of", labels[2L], "against", labels[1L])
    y <- y[, 2L, drop = FALSE] - y[, 1L]
    # The table has no error for the log odds between two classes of several.
    se <- se[, 2L] * if (length(live) == 2L) 1 else NA
  }
  view <- take_values(unclass(x), as.integer(x$class) == 1L)
  view$se <- se
  kept <- c("units", "pairs", "irregular", "steps", "texts", "leading")
  c(view, attributes(x)[kept], effect_bands(y, se, shown, weights), list(
    y = y, measure = measure, classes = classes[shown],
    colours = colours_of(shown, live),
    paired = !is.na(view[["value2"]] %||% rep(NA, nrow(y))),
    note = if (is.null(class)) classes_note(length(shown), length(live))
  ))
}

# The `low` and `high` ends of 95% intervals, given the `se` of the classes that
# are `shown`.
effect_bands <- function(y, se, shown, weights) {
  reach <- stats::qnorm(0.975) * se
  if (length(shown) == 2L) {
    return(list(low = y - reach, high = y + reach))
  }
  # Evidence is the log of a class's probability over its share.
  share <- each_class(log(proportions(weights))[shown], nrow(y))
  middle <- stats::qlogis(pmin(y + share, -1e-12), log.p = TRUE)
  evidence <- function(odds) stats::plogis(odds, log.p = TRUE) - share
  list(low = evidence(middle - reach), high = evidence(middle + reach))
}

# The name of each value's panel. A word has a single value, so the words of a
# text share one, and so do all other terms.
panel_names <- function(view) {
  feature <- match(view$feature, view$feature)
  term <- tabulate(feature)[feature] == 1L & view$number %in% 1 & !view$paired
  text <- rep(names(view$texts), lengths(view$texts))
  text <- text[match(view$feature, unlist(view$texts, use.names = FALSE))]
  shared <- ifelse(is.na(text[seq_along(term)]), "Terms", text)
  structure(ifelse(term, shared, view$feature), term = term)
}

# The first `n` panels, which get fewer labels if they share a `crowded` page.
effect_panels <- function(view, n, crowded = FALSE) {
  names <- panel_names(view)
  all <- unique(names)
  # A text takes the place that it has as a whole, not that of its first word.
  rank <- match(all, view$leading, 0L)
  all[rank > 0L] <- all[rank > 0L][order(rank[rank > 0L])]
  drawn <- utils::head(all, n)
  most <- min(most_labels(ncol(view$y)), if (crowded && length(drawn) > 2L) 12L)
  panels <- lapply(drawn, function(name) {
    own <- which(names == name)
    fields <- c("classes", "colours", "measure", "note", value_fields[-1L])
    panel <- keep_values(view[intersect(fields, names(view))], own)
    panel$name <- plot_text(name)
    if (attr(names, "term")[own[1L]]) {
      panel$x <- view$feature[own]
      return(keep_values(panel, telling_terms(panel$y, most), "most telling"))
    }
    panel$x <- short_values(view$value[own], plot_letters)
    if (view$paired[own[1L]]) {
      pair_panel(panel, view, own)
    } else {
      feature_panel(panel, view, name, most)
    }
  })
  structure(panels, of = length(all))
}

# Beside a curve there is room for the commonest few values.
most_aside <- 5L

feature_panel <- function(panel, view, name, most) {
  aside <- is.na(panel$number) | panel$number %in% view$irregular[[name]]
  if (sum(!aside) <= 2L) {
    chosen <- chosen_values(panel$y, FALSE, most)
    return(keep_values(panel, chosen[order(panel$number[chosen])], "strongest"))
  }
  beside <- which(aside)
  common <- order(-(panel$rows %||% seq_along(aside))[beside])
  beside <- sort(beside[utils::head(common, most_aside)])
  if (ncol(panel$y) > most_colours) {
    along <- chosen_values(panel$y[!aside, , drop = FALSE], TRUE, 12L)
    return(keep_values(panel, c(which(!aside)[along], beside)))
  }
  curve <- keep_values(panel, !aside)
  curve$x <- curve$number
  curve$unit <- unname(view$units[name])
  curve$steps <- name %in% view$steps
  if (curve$steps) {
    # The last step is drawn as wide as the others are on average.
    last <- length(curve$x)
    curve <- keep_values(curve, c(seq_len(last), last))
    curve$x[last + 1L] <- curve$x[last] + diff(range(curve$x)) / (last - 1L)
    if (has_rows(curve)) curve$rows[last + 1L] <- 0
  }
  curve$aside <- if (length(beside) > 0L) keep_values(panel, beside)
  curve
}

most_page_panels <- 6L

# How many panels a page has room for. A legend takes a panel, and a row per
# class takes more room.
page_room <- function(view) {
  count <- ncol(view$y)
  if (count > most_colours) 2L else most_page_panels - (count > 1L)
}

# Draws the first `n` panels of the `view` on one page. styles(panel) gives the
# user's graphical parameters for each. There are `more` than the view holds.
draw_effects_page <- function(view, n, styles, legend = TRUE, more = 0L) {
  panels <- effect_panels(view, n, crowded = TRUE)
  count <- ncol(view$y)
  drawn <- length(panels)
  draw <- function(panel, key) {
    # The heading names the classes, for which a small panel has no room.
    if (drawn > 1L && count == 1L) {
      panel$measure <- sub(" (of|for) .*", "", panel$measure)
    }
    draw_panel(c(panel, titled = TRUE), styles(panel), key)
  }
  key <- if (legend && count %in% 2:most_colours) new_key(view$classes)
  colours <- styles(panels[[1L]])[["col"]] %||% view$colours
  marks <- line_marks(count, list(col = colours))
  total <- attr(panels, "of") + more
  has <- function(values) count <= most_colours && !all(is.na(values))
  notes <- paste(collapse = ". ", c(
    if (drawn < total) paste("The first", drawn, "of", format_count(total)),
    if (has(view$low)) "Bands: 95% intervals",
    if (has(view$rows)) "Grey: training rows"
  ))
  heading <- c(if (count == 1L) view$measure, notes[nzchar(notes)])
  draw_page(panels, draw, key, marks, heading)
}

# Of several classes, the one that the pair moves most.
pair_panel <- function(panel, view, own) {
  k <- which.max(colSums(panel$y^2))
  if (ncol(panel$y) > 1L) {
    panel$measure <- paste("Evidence for", plot_text(panel$classes[k]))
  }
  # The second feature rises from the bottom, as on an axis.
  values <- list(view$value2[own], view$value[own])
  labels <- list(rev(unique(values[[1L]])), unique(values[[2L]]))
  names(labels) <- rev(view$pairs[[view$feature[own[1L]]]] %||% c("", ""))
  panel$cells <- array(NA_real_, unname(lengths(labels)), labels)
  place <- do.call(cbind, Map(match, values, labels))
  if (has_rows(panel)) panel$rows <- replace(panel$cells * 0, place, panel$rows)
  panel$cells[place] <- panel$y[, k]
  panel
}

# How far each value sets the classes apart.
effect_sizes <- function(y) {
  if (ncol(y) == 1L) abs(y[, 1L]) else row_max(y) + row_max(-y)
}

# The positions of `n` of a feature's values: evenly spaced along a number, and
# otherwise the strongest.
chosen_values <- function(y, along, n) {
  if (along && nrow(y) > 0L) {
    return(unique(ceiling((seq_len(n) - 0.5) / n * nrow(y))))
  }
  sort(utils::head(order(-effect_sizes(y)), n))
}

# Of terms in order of importance, with their evidence `y`, the first `n` that
# are not weak. A stop word can be important merely by being common.
telling_terms <- function(y, n) {
  class <- if (ncol(y) == 1L) 1L + (y[, 1L] > 0) else max.col(y, "first")
  important <- deal_by_class(class, 4L * n)
  strength <- effect_sizes(y[important, , drop = FALSE])
  weak <- strength < 0.7 * stats::median(strength)
  important <- important[order(weak, important)]
  important[deal_by_class(class[important], n)]
}

# The positions of `n` items, the first ones of each class in turn.
deal_by_class <- function(class, n) {
  rank <- rep(NA_integer_, length(class))
  rank[order(class, na.last = NA)] <- sequence(tabulate(class))
  chosen <- utils::head(order(rank), n)
  chosen[order(class[chosen], chosen)]
}
