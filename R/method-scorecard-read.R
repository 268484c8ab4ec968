# Reads a scorecard's table back, as a person or a spreadsheet left it.

# The `card` with the `baseline` and `terms` of a table's `lines`, whose
# features and levels are those of `model`.
read_scorecard <- function(card, lines, model) {
  lines$points <- read_points(lines)
  base <- lines$feature == baseline_name
  card$baseline <- lines$points[base]
  lines <- take_lines(lines, !base)
  if (length(lines$line) == 0L) abort("`table` has no line for any feature.")
  levels <- feature_levels(model)
  paired <- has_second_side(lines)
  key <- paste(paired & lines$feature %in% names(levels), lines$feature)
  owned <- unname(split(seq_along(key), factor(key, unique(key))))
  # All names first, since a misspelt one leaves a gap in another term.
  features <- lapply(owned, function(own) {
    term_features(take_lines(lines, own), any(paired[own]), names(levels))
  })
  terms <- Map(function(own, features) {
    read_term(take_lines(lines, own), levels[features], model)
  }, owned, features)
  card$terms <- arrange_terms(terms, levels, model)
  card
}

read_points <- function(lines) {
  points <- read_numbers(lines, "points", TRUE)
  check_lines_for(
    lines, points != round(points) | abs(points) > most_points, "has ", points,
    " points. They must be whole, and at most ", format_count(most_points), "."
  )
  as.integer(points)
}

# The one or two of `features` that the first of the lines names.
term_features <- function(lines, paired, features) {
  spellings <- c(sub("^'", "", lines$feature[1L]), lines$feature[1L])
  single <- features[match(spellings, trimws(features), 0L)]
  if (length(single) > 0L && !paired) {
    return(single[1L])
  }
  for (name in spellings) {
    at <- gregexpr(":", name, fixed = TRUE)[[1L]]
    pairs <- cbind(substring(name, 1L, at - 1L), substring(name, at + 1L))
    fits <- pairs[, 1L] %in% features & pairs[, 2L] %in% features &
      pairs[, 1L] != pairs[, 2L]
    if (any(fits)) {
      return(pairs[which(fits)[1L], ])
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
  sides <- lapply(seq_along(levels), function(side) {
    columns <- stats::setNames(
      paste0(side_columns, if (side == 2L) 2L), side_columns
    )
    if (is.null(levels[[side]])) {
      special <- model$settings$special[[names(levels)[side]]]
      read_number_side(lines, columns, side, paired, special)
    } else {
      read_level_side(lines, columns, side, paired, levels[[side]])
    }
  })
  axes <- stats::setNames(lapply(sides, `[[`, "axis"), names(levels))
  size <- prod(vapply(axes, side_size, 0L))
  check_cells(
    size, paste("The term", quote_names(lines$feature[1L])), "Trim it"
  )
  cells <- sides[[1L]]$cells
  if (paired) {
    cells <- Map(function(first, second) {
      c(outer(first, side_size(axes[[1L]]) * (second - 1L), `+`))
    }, cells, sides[[2L]]$cells)
  }
  line <- rep(seq_along(cells), lengths(cells))
  cells <- unlist(cells)
  points <- replace(integer(size), cells, lines$points[line])
  term <- list(axes = axes, points = points)
  check_cover(term, cells, lines$line[line], model$inputs$units)
  check_lines_for(
    take_lines(lines, line),
    paired & !cells %in% own_cells(axes) & lines$points[line] != 0L,
    "gives a special value points in a pair. It earns them in its own feature."
  )
  term
}

# Every bin must have one line. `line` has that of each of `cells`.
check_cover <- function(term, cells, line, units) {
  bins <- term_lines(term, units, protect = FALSE)
  label <- function(cell) quote_values(bins$bin[match(cell, bins$cell)])
  name <- quote_names(term_name(term))
  twice <- cells[duplicated(cells)]
  if (length(twice) > 0L) {
    abort(
      "`table` has an overlap in ", name, ": lines ",
      enumerate(line[cells == twice[1L]]), " cover ", label(twice[1L]), "."
    )
  }
  needed <- if (is_pair_term(term)) own_cells(term$axes) else bins$cell
  if (!all(needed %in% cells)) {
    abort(
      "`table` has a gap in ", name, ": no line covers ",
      label(setdiff(needed, cells)), "."
    )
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
    axis <- if (is.null(own)) list(breaks = numeric()) else list(levels = own)
    axes <- stats::setNames(list(axis), name)
    empty <- list(axes = axes, points = integer(prod(vapply(axes, side_size, 0L))))
    c(terms[!paired & names == name], list(empty))[[1L]]
  })
  earlier <- vapply(model$scorecard$terms, term_name, "")
  c(singles, terms[paired][order(match(names[paired], earlier))])
}

# The model's `monotone` features that the card's points do not respect.
broken_constraints <- function(card, model) {
  levels <- feature_levels(model)
  towards <- if (card$good == model$classes[2L]) 1 else -1
  unique(unlist(lapply(card$terms, function(term) {
    axes <- term$axes
    directions <- towards * declared_directions(axes, model)
    points <- matrix(term$points[own_cells(axes)], own_size(axes[[1L]]))
    grids <- list(points, t(points))
    names(axes)[vapply(seq_along(axes), function(side) {
      whole <- identical(axes[[side]]$levels, levels[[names(axes)[side]]])
      directions[side] != 0 &&
        (!whole || any(directions[side] * diff(grids[[side]]) < 0))
    }, NA)]
  })))
}
