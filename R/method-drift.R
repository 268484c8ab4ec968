# How far new rows lie from reference rows: see ?nb_drift.
#
# A *line* of the result has an *axis*, which says how rows are counted:
#   scores   for a score, the ids of the groups that add up to it. Any other
#            axis reads the feature that it is named for
#   breaks   for a number, the limits of its cells; or else `levels`
# Its cells are those of the breaks, or the levels and then any other label; and
# last the missing values. They are finer than the bins of the index:
#   bin      the bin of each cell, as a factor of the bins' labels
#   unseen   whether each cell lies outside what training had

score_line <- "(score)"
# The usual stand-in for the share of an empty bin, whose logarithm is infinite.
empty_share <- 1e-4

# Rows as weighted_rows() gives them, with the `sources` of the model's groups.
drift_rows <- function(model, data, argument) {
  rows <- weighted_rows(model, data, argument)
  rows$sources <- lapply(model$groups, group_source, rows$table, model$inputs)
  absent <- joined(rows$sources, "absent")
  matched <- any(joined(rows$sources, "matched"))
  if (!matched || length(absent) > 0L) {
    report_absent(absent, matched, rows$table, model$inputs)
  }
  if (sum(rows$weights %||% 1) == 0) {
    abort("Every row of `", argument, "` has a weight of 0.")
  }
  rows
}

# The counts of a sparse matrix are too many to bin one by one.
has_sparse_counts <- function(model) {
  model$inputs$sparse && length(model$groups) == 1L &&
    group_kind(model$groups[[1L]])$input == "counts"
}

# The axes, by line. `training` is a feature table, which gives the ranges.
drift_axes <- function(model, reference, training = reference$table) {
  levels <- if (!has_sparse_counts(model)) feature_levels(model)
  units <- model$inputs$units
  seen <- seen_levels(model)
  axes <- Map(
    function(name, levels, position, trained) {
      if (!is.null(levels)) {
        return(level_axis(levels, seen[[name]], reference$table, position))
      }
      decile_axis(
        plain_values(reference$table, position, NULL, units),
        reference$weights, plain_values(training, trained, NULL, units),
        model$settings$special[[name]], unname(units[name]) %||% NA
      )
    },
    names(levels), levels, match(names(levels), reference$table$names),
    match(names(levels), training$names)
  )
  texts <- joined(model$groups, "block")
  scores <- c(as.list(texts), list(names(model$groups)))
  names(scores) <- c(texts, score_line)
  c(axes, lapply(scores, score_axis, model, reference))
}

# The levels that training rows had, by feature.
seen_levels <- function(model) {
  seen <- list()
  for (group in model$groups) {
    if (group_kind(group)$input != "levels") next
    levels <- group$stats$levels
    had <- colSums(group$stats$counts) > 0
    owner <- factor(level_owner(levels), seq_along(levels))
    seen[group$features] <- split(as.character(unlist(levels))[had], owner[had])
  }
  seen
}

level_axis <- function(levels, seen, table, position) {
  if (!is.na(position)) {
    name <- table$names[position]
    source <- known_level_source(table, position, name, list(levels))
    levels <- c(levels, unlist(source$unseen, use.names = FALSE))
  }
  labels <- make.unique(c(other_label, missing_label, levels))
  labels <- c(labels[-(1:2)], labels[1:2])
  list(
    levels = levels, bin = class_factor(seq_along(labels), labels),
    unseen = c(!levels %in% seen, TRUE, FALSE)
  )
}

# Bins that end at the deciles of `values`, and one for each `special` value.
# label(limits, unit, closed) names the former. A break lies a `margin` from its
# value, so that no row crosses it by a change in its last bits.
decile_axis <- function(values, weights, trained, special = NULL, unit = NA,
                        label = decile_labels, margin = float_margin) {
  near <- function(x, side) x + side * margin(x, values)
  special <- as.double(special)
  ordinary <- function(x) is.finite(x) & !x %in% special
  kept <- ordinary(values) & (weights %||% 1) > 0
  values <- values[kept]
  limits <- decile_limits(values, weights[kept])
  cuts <- near(limits$at, ifelse(limits$closed, 1, -1))
  trained <- trained[ordinary(trained)]
  range <- if (length(trained) > 0L) near(range(trained), c(-1, 1))
  breaks <- sort(unique(c(cuts, range, near(special, -1), near(special, 1))))
  start <- c(-Inf, breaks)
  labels <- "any"
  if (length(cuts) > 0L) labels <- label(limits$at, unit, limits$closed)
  own <- match(start, near(special, -1))
  bin <- findInterval(start, sort(cuts)) + 1L
  bin[!is.na(own)] <- length(labels) + own[!is.na(own)]
  labels <- c(labels, sprintf("%.15g", special), missing_label)
  list(
    breaks = breaks,
    bin = class_factor(c(bin, length(labels)), make.unique(labels)),
    unseen = c(is.na(own) & findInterval(start, as.double(range)) != 1L, FALSE)
  )
}

decile_labels <- function(limits, unit, closed) {
  if (unit %in% "Date") limits <- floor(limits)
  text <- break_labels(unique(limits), unit)[match(limits, unique(limits))]
  last <- length(text)
  inner <- paste0(
    ifelse(closed, "(", "[")[-last], text[-last], ", ", text[-1L],
    ifelse(closed, "]", ")")[-1L],
    recycle0 = TRUE
  )
  c(
    paste(if (closed[1L]) "<=" else "<", text[1L]),
    ifelse(diff(limits) == 0 & !closed[-last], text[-1L], inner),
    paste(">", text[last])
  )
}

# A card's deciles as points, which fall with the odds if its first class is
# good.
points_labels <- function(deciles, closed, model) {
  points <- round(odds_to_points(deciles, model), 6L)
  if (model$scorecard$good == model$classes[2L]) {
    return(decile_labels(floor(points), NA, closed))
  }
  labels <- rev(decile_labels(rev(ceiling(points)), NA, rev(!closed)))
  replace(labels, 1L, sub(">", if (closed[1L]) ">=" else ">", labels[1L]))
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
score_axis <- function(ids, model, reference) {
  axis <- list(scores = ids)
  live <- model$classes[possible_classes(model)]
  if (length(live) != 2L) {
    return(c(axis, level_axis(model$classes, live, NULL, NA)))
  }
  odds <- score_values(model, ids, reference)
  label <- if (is.null(model[["scorecard"]])) {
    decile_labels
  } else {
    function(deciles, unit, closed) points_labels(deciles, closed, model)
  }
  # Tied scores part by the errors of all their features, each times its slope.
  margin <- function(x, values) {
    ifelse(x %in% values, 2^-18, 2^-36) * pmax(abs(x), 1)
  }
  c(axis, decile_axis(odds, reference$weights, odds, NULL, NA, label, margin))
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

# For each axis, the weight of the rows in each of its cells.
count_cells <- function(model, axes, rows) {
  count <- function(axis, position) {
    values <- if (is.null(axis$scores)) {
      plain_values(rows$table, position, axis$levels, model$inputs$units)
    } else {
      score_values(model, axis$scores, rows)
    }
    size <- length(axis$bin)
    cell <- if (is.null(axis$levels)) {
      number_bins(values, axis$breaks)
    } else {
      replace(values, values == unseen_level, size - 1L)
    }
    new_labels(replace(cell, is.na(cell), size), size, rows$weights)$totals
  }
  Map(count, axes, match(names(axes), rows$table$names))
}

# A level is thin if the smaller sample can expect fewer rows of it. The index
# of many thin levels is mostly chance.
thin_level_rows <- 20

# A factor's `axis`, with its thin levels in about ten bins of neighbours, and
# the counts of `new` rows to bin.
pool_thin_levels <- function(axis, old, new) {
  own <- seq_along(axis$levels)
  rows <- min(sum(old), sum(new))
  share <- (old + new)[own] / sum(old, new)
  thin <- which(share > 0 & share * rows < thin_level_rows)
  if (sum(share > 0) <= 10L || length(thin) < 2L) {
    return(list(bin = axis$bin, new = new))
  }
  count <- max(floor(sum(share[thin]) / max(0.1, thin_level_rows / rows)), 1)
  before <- cumsum(share[thin]) - share[thin]
  pool <- floor(count * before / sum(share[thin]))
  labels <- levels(axis$bin)
  labels[thin] <- stats::ave(labels[thin], pool, FUN = function(own) {
    paste0(own[1L], " and ", format_count(length(own) - 1L), " more")
  })
  # Labels that were seen once foretell the share of new ones (Good-Turing). So
  # many are counted with them.
  once <- thin[old[thin] == 1]
  foretold <- length(once) / sum(old) * sum(new)
  other <- length(own) + 1L
  usual <- min(new[other], foretold + 3 * sqrt(2 * foretold * sum(new) / rows))
  new[once] <- new[once] + usual / length(once)
  new[other] <- new[other] - usual
  list(bin = factor(labels, unique(labels)), new = new)
}

# The cells of all the axes, end to end, with the counts of either side. `bin`
# numbers the bins of all the lines, and `label` names each cell's.
drift_cells <- function(axes, reference, newdata) {
  pooled <- Map(pool_thin_levels, axes, reference, newdata)
  bins <- lapply(pooled, `[[`, "bin")
  size <- lengths(bins, use.names = FALSE)
  count <- vapply(bins, nlevels, 0L)
  flat <- function(x) unlist(x, use.names = FALSE)
  list(
    features = names(axes), line = rep(seq_along(axes), size),
    bin = flat(lapply(bins, as.integer)) + rep(cumsum(count) - count, size),
    label = flat(lapply(bins, as.character)),
    unseen = joined(axes, "unseen") * flat(newdata),
    missing = sequence(size) == rep(size, size),
    reference = flat(reference), newdata = joined(pooled, "new")
  )
}

# As drift_cells(), for the terms of a sparse matrix, followed by `cells`. A
# term is absent, present, present more often than ever in training, or missing.
with_term_cells <- function(cells, model, reference, newdata, training) {
  features <- model$inputs$names
  entries <- function(table) {
    if (!isS4(table$data)) {
      table$data <- as_dgc_matrix(Matrix::Matrix(
        do.call(cbind, table_columns(table, seq_along(table$names))) + 0,
        sparse = TRUE
      ), "newdata")
    }
    x <- table$data
    feature <- rep(match(table$names, features), diff(x@p))
    list(feature = feature, row = x@i + 1L, value = x@x)
  }
  trained <- entries(training)
  order <- order(trained$value, trained$feature, na.last = NA)
  most <- numeric(length(features))
  most[trained$feature[order]] <- trained$value[order]
  count <- function(rows) {
    own <- entries(rows$table)
    weights <- rows$weights %||% rep(1, rows$table$rows)
    kind <- 1L + (own$value != 0) + (own$value > most[own$feature])
    cell <- 4L * (own$feature - 1L) + replace(kind, !is.finite(own$value), 4L)
    counts <- new_labels(cell, 4L * length(features), weights[own$row])$totals
    dim(counts) <- c(4L, length(features))
    counts[4L, ] <- counts[4L, ] + sum(weights[rows$table$missing])
    counts[1L, ] <- pmax(sum(weights) - colSums(counts[-1L, , drop = FALSE]), 0)
    c(counts)
  }
  line <- rep(seq_along(features), each = 4L)
  cells$line <- cells$line + length(features)
  cells$bin <- cells$bin + 3L * length(features)
  each <- function(...) rep(c(...), length(features))
  new <- count(newdata)
  terms <- list(
    features = features, line = line, bin = 3L * line - each(2L, 1L, 1L, 0L),
    label = each("0", "> 0", "> 0", missing_label),
    unseen = each(FALSE, FALSE, TRUE, FALSE) * new,
    missing = each(FALSE, FALSE, FALSE, TRUE),
    reference = count(reference), newdata = new
  )
  Map(c, terms, cells)
}

# The share of a text's words that the model does not know, by line.
unseen_words <- function(model, rows) {
  texts <- Filter(function(group) !is.null(group[["block"]]), model$groups)
  vapply(texts, function(group) {
    block <- group_table(group, rows$table)
    counts <- if (!is.null(block)) block$data@x
    if (length(counts) == 0L) {
      return(0)
    }
    counts <- counts * (rows$weights[block$data@i + 1L] %||% 1)
    known <- rep(block$names %in% group$features, diff(block$data@p))
    sum(counts[!known]) / sum(counts)
  }, 0)
}

# The result of nb_drift(), from drift_cells().
drift_table <- function(cells) {
  counts <- cbind(cells$reference, cells$newdata)
  rows <- colSums(counts[cells$line == 1L, , drop = FALSE])
  shares <- counts / rep(rows, each = nrow(counts))
  by_line <- function(x, line = cells$line) c(rowsum(x, line))
  first <- match(sort(unique(cells$bin)), cells$bin)
  binned <- unname(rowsum(shares, cells$bin))
  used <- rowSums(binned) > 0
  first <- first[used]
  binned <- binned[used, , drop = FALSE]
  # The stand-in must stay well below the share that it is compared with.
  filled <- ifelse(binned > 0, binned, pmin(empty_share, binned[, 2:1] / 10))
  parts <- (filled[, 2L] - filled[, 1L]) * log(filled[, 2L] / filled[, 1L])
  structure(
    new_data_frame(list(
      feature = cells$features, psi = by_line(parts, cells$line[first]),
      missing = by_line(shares[, 2L] * cells$missing),
      unseen = by_line(cells$unseen) / rows[2L]
    )),
    bins = new_data_frame(list(
      feature = cells$features[cells$line[first]], bin = cells$label[first],
      reference = binned[, 1L], newdata = binned[, 2L]
    )),
    rows = c(reference = rows[1L], newdata = rows[2L]),
    class = c("nbayes_drift", "data.frame")
  )
}
