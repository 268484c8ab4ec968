# The bins in which nb_drift() compares rows.
#
# A *line* of the result has the `axes` of a term, or one for a score, with the
# ids of the groups that add up to it as `scores`. Its entries are finer than
# the bins of the index, and each has:
#   bin       its bin, as a factor whose last level is that of missing values
#   unseen    whether it lies outside what training had. A pair has none
#   points    on a card

score_line <- "(score)"

# Rows as weighted_rows() gives them, with the `sources` of the model's groups.
drift_rows <- function(model, data, argument) {
  rows <- weighted_rows(model, data, argument)
  rows$sources <- lapply(model$groups, group_source, rows$table, model$inputs)
  absent <- joined(rows$sources, "absent")
  matched <- any(joined(rows$sources, "matched"))
  if (!matched || length(absent) > 0L) {
    report_absent(absent, matched, rows$table, model$inputs)
  }
  rows
}

# The counts of a sparse matrix are too many to bin one by one.
has_sparse_counts <- function(model) {
  model$inputs$sparse && length(model$groups) == 1L &&
    group_kind(model$groups[[1L]])$input == "counts"
}

# The lines, by name. `training` is a feature table, which gives the ranges.
drift_lines <- function(model, reference, training) {
  levels <- if (!has_sparse_counts(model)) feature_levels(model)
  seen <- utils::modifyList(as.list(levels), seen_levels(model))
  units <- model$inputs$units
  numbers <- function(table, name) {
    plain_values(table, match(name, table$names), NULL, units)
  }
  lines <- if (!is.null(model[["scorecard"]])) {
    lapply(card_terms(model), card_line, units)
  } else {
    Map(function(name, levels) {
      if (!is.null(levels)) {
        fresh <- new_levels(reference$table, name, levels)
        return(level_line(name, c(levels, fresh)))
      }
      decile_line(
        name, numbers(reference$table, name), reference$weights,
        model$settings$special[[name]], unname(units[name]) %||% NA
      )
    }, names(levels), levels)
  }
  lines[names(levels)] <- Map(function(line, name) {
    if (is.null(seen[[name]])) {
      return(with_range(line, numbers(training, name)))
    }
    with_seen_levels(line, seen[[name]])
  }, lines[names(levels)], names(levels))
  texts <- joined(model$groups, "block")
  scores <- c(as.list(texts), list(names(model$groups)))
  names(scores) <- c(texts, score_line)
  c(lines, lapply(scores, scores_line, model, reference))
}

# The levels that training rows had, by feature.
seen_levels <- function(model) {
  seen <- list()
  for (group in plain_view(model)$groups) {
    if (group_kind(group)$input != "levels") next
    levels <- group$stats$levels
    had <- colSums(group$stats$counts) > 0
    owner <- factor(level_owner(levels), seq_along(levels))
    seen[group$features] <- split(as.character(unlist(levels))[had], owner[had])
  }
  seen
}

new_levels <- function(table, name, levels) {
  position <- match(name, table$names)
  if (!is.na(position)) {
    source <- known_level_source(table, position, name, list(levels))
    unlist(source$unseen, use.names = FALSE)
  }
}

level_line <- function(name, levels) {
  # A level that is spelt as one of our labels gives way.
  labels <- make.unique(c(other_label, missing_label, levels))
  labels <- c(labels[-(1:2)], labels[1:2])
  axis <- new_axis(name, levels = levels)
  list(axes = axes_of(axis), bin = factor(labels, labels))
}

# A pair has one bin for all its missing values, and one for its other levels.
card_line <- function(term, units) {
  shown <- shown_lines(term, units)
  labels <- rep(other_label, length(term$points))
  labels[shown$entry] <- make.unique(shown$bin)
  if (is_pair_term(term)) {
    grid <- matrix(labels, axis_size(term$axes[[1L]]))
    labels[row(grid) == nrow(grid) | col(grid) == ncol(grid)] <- missing_label
  }
  order <- c(shown$entry, which(labels == other_label), length(labels))
  bin <- factor(labels, unique(labels[order]))
  list(axes = term$axes, bin = bin, points = term$points)
}

# The line with an entry for each bin of a `fine` axis, which divides its own.
refine_line <- function(line, fine, unseen) {
  entry <- value_bins(line$axes[[1L]], bin_values(fine))
  list(
    axes = axes_of(fine), bin = line$bin[entry], points = line$points[entry],
    unseen = unseen
  )
}

with_seen_levels <- function(line, seen) {
  fine <- line$axes[[1L]]
  fine$bin <- seq_along(fine$levels)
  refine_line(line, fine, c(!fine$levels %in% seen, TRUE, FALSE))
}

# Entries also end at the range of the `trained` numbers, which lies a
# margin(x, values) outside them.
with_range <- function(line, trained, margin = float_margin) {
  fine <- line$axes[[1L]]
  trained <- trained[is_ordinary(trained, fine$special)]
  range <- if (length(trained) > 0L) range(trained)
  range <- range + c(-1, 1) * margin(as.double(range), trained)
  fine$breaks <- sort(unique(c(fine$breaks, range)))
  outside <- findInterval(c(-Inf, fine$breaks), range) != 1L
  refine_line(line, fine, c(outside, logical(length(fine$special) + 1L)))
}

# Bins that end at the deciles of `values`, and one for each `special` value.
# label(limits, unit, closed) names the former. A break lies a `margin` from its
# value, so that no row crosses it by a change in its last bits.
decile_line <- function(name, values, weights, special = NULL, unit = NA,
                        label = decile_labels, margin = float_margin) {
  kept <- is_ordinary(values, special) & (weights %||% 1) > 0
  limits <- decile_limits(values[kept], weights[kept])
  side <- ifelse(limits$closed, 1, -1)
  breaks <- sort(limits$at + side * margin(limits$at, values[kept]))
  labels <- make.unique(c(
    if (length(breaks) > 0L) label(limits$at, unit, limits$closed) else "any",
    number_labels(as.double(special)), missing_label
  ))
  axis <- new_axis(name, breaks, special = special)
  list(axes = axes_of(axis), bin = factor(labels, labels))
}

decile_labels <- function(limits, unit, closed) {
  if (unit %in% "Date") limits <- floor(limits)
  text <- break_labels(limits, unit)
  last <- length(text)
  inner <- paste0(
    ifelse(closed, "(", "[")[-last], text[-last], ", ", text[-1L],
    ifelse(closed, "]", ")")[-1L],
    recycle0 = TRUE
  )
  c(
    paste(if (closed[1L]) "<=" else "<", text[1L]),
    ifelse(diff(limits) == 0 & !closed[-last], text[-1L], inner),
    paste(if (closed[last]) ">" else ">=", text[last])
  )
}

# A card's deciles are points, which fall with the odds if its first class is
# good.
score_labels <- function(deciles, closed, model) {
  if (is.null(model[["scorecard"]])) {
    return(decile_labels(deciles, NA, closed))
  }
  points <- round(odds_to_points(deciles, model), 6L)
  if (model$scorecard$good == model$classes[2L]) {
    return(decile_labels(floor(points), NA, closed))
  }
  rev(decile_labels(rev(ceiling(points)), NA, rev(!closed)))
}

# A value is common above this share of the rows. The least value needs only to
# fill the first bin, which reaches down without end.
common_share <- 0.25
common_least_share <- 0.1

# Where the bins end: `at` each decile, which is in the bin below (`closed`),
# and also just under a common value, or the value could move within its bin.
decile_limits <- function(values, weights) {
  if (length(values) == 0L) {
    return(list(at = numeric(), closed = logical()))
  }
  order <- order(values)
  values <- values[order]
  below <- if (is.null(weights)) seq_along(values) else cumsum(weights[order])
  total <- below[length(below)]
  deciles <- if (is.null(weights)) {
    stats::quantile(values, 1:9 / 10, names = FALSE)
  } else {
    values[findInterval(1:9 / 10, below / total, left.open = TRUE) + 1L]
  }
  last <- c(which(diff(values) != 0), length(values))
  rows <- diff(c(0, below[last]))
  share <- c(common_least_share, rep(common_share, length(last) - 1L))
  # Among a few rows, such a share of them have one value by chance.
  common <- values[last][rows > pmax(share * total, min(total / 2, 9))]
  deciles <- unique(c(deciles, common))
  order <- order(c(common, deciles))
  list(at = c(common, deciles)[order], closed = order > length(common))
}

# The classes that a row can be given.
possible_classes <- function(model) {
  which(model$class_weights > 0 & model$log_prior > -Inf)
}

# With two classes a score is the log odds of the second, and with more it is
# the class that leads.
scores_line <- function(ids, model, reference) {
  live <- model$classes[possible_classes(model)]
  if (length(live) != 2L) {
    line <- with_seen_levels(level_line(score_line, model$classes), live)
    return(c(line, list(scores = ids)))
  }
  odds <- score_values(model, ids, reference)
  label <- function(deciles, unit, closed) score_labels(deciles, closed, model)
  # Tied scores part by the errors of all their features, each times its slope.
  margin <- function(x, values) {
    ifelse(x %in% values, 2^-18, 2^-36) * pmax(abs(x), 1)
  }
  line <- decile_line(
    score_line, odds, reference$weights,
    label = label, margin = margin
  )
  c(with_range(line, odds, margin), list(scores = ids))
}

# A text on its own is scored with no prior.
score_values <- function(model, ids, rows) {
  scorer <- model_scorer(model)
  live <- possible_classes(model)
  whole <- length(ids) == length(model$groups)
  if (!whole) {
    offset <- log(model$class_weights > 0)
    scorer <- new_scorer(model$classes, offset, scorer$terms[ids])
  }
  # An infinite value is reported as the missing one that it is taken for.
  scores <- suppressWarnings(classes = "nbayes_warning", score_sources(
    scorer, rows$sources[ids], if (length(live) == 2L) "log_joint" else "class"
  ))
  values <- if (is.factor(scores)) {
    as.integer(scores)
  } else {
    scores[, live[2L]] - scores[, live[1L]]
  }
  replace(values, missing_texts(rows$sources[ids]), NA)
}

# The rows that lack every one of the sources, which only a text's can say.
missing_texts <- function(sources) {
  Reduce(intersect, lapply(sources, function(source) {
    absent <- !isTRUE(source$matched) && length(source$absent) > 0L
    if (absent) seq_len(source$rows) else source$missing_rows
  }))
}
