# Reads a scorecard's table back, as a person or a spreadsheet left it.

# The `card` with the `baseline` and `terms` of a table's `lines`, whose
# features and levels are those of `model`.
read_scorecard <- function(card, lines, model) {
  lines$points <- read_points(lines)
  base <- lines$feature == baseline_name
  card$baseline <- lines$points[base]
  lines <- take_values(lines, !base)
  if (length(lines$line) == 0L) abort("`table` has no line for any feature.")
  levels <- card_levels(model)
  paired <- has_second_side(lines)
  key <- paste(paired & lines$feature %in% names(levels), lines$feature)
  owned <- unname(split(seq_along(key), factor(key, unique(key))))
  # All names first, since a misspelt one leaves a gap in another term.
  features <- lapply(owned, function(own) {
    term_features(take_values(lines, own), any(paired[own]), names(levels))
  })
  terms <- Map(function(own, features) {
    read_term(take_values(lines, own), levels[features], model)
  }, owned, features)
  card$terms <- arrange_terms(terms, levels, model)
  card
}

read_points <- function(lines) {
  points <- read_numbers(lines, "points", !is.na(lines$points))
  check_lines_for(
    lines, points != round(points) | abs(points) > most_points, "has ", points,
    " points. They must be whole, and at most ", format_count(most_points), "."
  )
  points
}

# The one or two of `features` that the first of the lines names.
term_features <- function(lines, paired, features) {
  spellings <- c(sub("^'", "", lines$feature[1L]), lines$feature[1L])
  named <- function(names) features[match(trimws(names), trimws(features), 0L)]
  single <- named(spellings)
  if (length(single) > 0L && !paired) {
    return(single[1L])
  }
  for (name in spellings) {
    for (at in gregexpr(":", name, fixed = TRUE)[[1L]]) {
      pair <- named(substring(name, c(1L, at + 1L), c(at - 1L, nchar(name))))
      if (length(unique(pair)) == 2L) {
        return(pair)
      }
    }
  }
  check_lines_for(
    lines, length(single) > 0L & has_second_side(lines),
    "fills in `lower2`, `upper2` or `level2`, which only a pair can."
  )
  check_lines_for(
    lines, TRUE, "names an unknown feature. The features are ",
    quote_names(features, most = 20L), "."
  )
}

has_second_side <- function(lines) {
  !is.na(lines$lower2) | !is.na(lines$upper2) | !is.na(lines$level2)
}

# `levels` has those of the term's one or two features, by name.
read_term <- function(lines, levels, model) {
  paired <- length(levels) == 2L
  sides <- lapply(seq_along(levels), read_side, lines, levels, model)
  axes <- stats::setNames(lapply(sides, `[[`, "axis"), names(levels))
  size <- prod(vapply(axes, axis_size, 0L))
  check_cells(
    size, paste("The term", quote_names(lines$feature[1L])), "Trim it"
  )
  entries <- sides[[1L]]$bins
  if (paired) {
    entries <- Map(function(first, second) {
      c(outer(first, axis_size(axes[[1L]]) * (second - 1L), `+`))
    }, entries, sides[[2L]]$bins)
  }
  lines <- take_values(lines, rep(seq_along(entries), lengths(entries)))
  entries <- unlist(entries)
  term <- blank_term(axes)
  check_cover(term, entries, lines$line, model$inputs$units)
  free <- is.na(term$points[entries])
  check_lines_for(
    lines, !free & lines$points != 0,
    "gives a special value points in a pair. It earns them in its own feature."
  )
  term$points[entries[free]] <- lines$points[free]
  # Levels share a bin if their lines have one label and the same points.
  label <- ifelse(nzchar(lines$bin), lines$bin, lines$line)
  key <- replace(character(size), entries, paste(label, lines$points))
  join_equal_bins(term, key, steps = FALSE)
}

read_side <- function(side, lines, levels, model) {
  name <- names(levels)[side]
  paired <- length(levels) == 2L
  columns <- c(side_columns, "exact")
  columns <- stats::setNames(paste0(columns, if (side == 2L) 2L), columns)
  if (is.null(levels[[side]])) {
    return(read_number_side(lines, columns, name, side, paired))
  }
  own <- card_group(model)$terms$axes[[name]]
  needed <- own$levels[own$bin > 0L]
  read_level_side(lines, columns, name, paired, levels[[side]], needed)
}

# Every bin must have one line. `line` has that of each of `entries`.
check_cover <- function(term, entries, line, units) {
  bins <- term_lines(term, units, protect = FALSE)
  label <- function(entry) quote_values(bins$bin[match(entry, bins$entry)])
  name <- quote_names(term_name(term))
  twice <- entries[duplicated(entries)]
  if (length(twice) > 0L) {
    abort(
      "`table` has an overlap in ", name, ": lines ",
      enumerate(line[entries == twice[1L]]), " cover ", label(twice[1L]), "."
    )
  }
  gaps <- setdiff(which(is.na(term$points)), entries)
  if (length(gaps) > 0L) {
    abort("`table` has a gap in ", name, ": no line covers ", label(gaps), ".")
  }
}

# The features in the model's order and then the pairs in the card's, whatever
# the order of the lines. A feature that is only in a pair gets no points.
arrange_terms <- function(terms, levels, model) {
  names <- vapply(terms, term_name, "")
  paired <- vapply(terms, is_pair_term, NA)
  twice <- names[duplicated(paste(paired, names))]
  if (length(twice) > 0L) {
    abort("`table` spells the name of ", quote_names(twice), " in two ways.")
  }
  read <- unlist(lapply(terms, function(term) names(term$axes)))
  singles <- lapply(intersect(names(levels), read), function(name) {
    own <- levels[[name]]
    axes <- axes_of(new_axis(name, levels = own, bin = rep(1L, length(own))))
    empty <- list(axes = axes, points = numeric(term_size(axes)))
    c(terms[!paired & names == name], list(empty))[[1L]]
  })
  earlier <- card_group(model)$features
  c(singles, terms[paired][order(match(names[paired], earlier))])
}
