# Turns a model of formats 1 to 3 into one of the current format, which predicts
# the same. CONTRIBUTING.md says how the formats differ.

# Scoring needs no `variance`, which takes most of the time.
migrate_model <- function(model, variance) {
  version <- model$format_version
  if (version == 1L) model <- migrate_groups(model)
  if (version == 2L) model$inputs <- with_former_words(model$inputs)
  if (!is.null(model[["calibration"]])) {
    former <- model[intersect(fitted_fields, names(model))]
    model[names(former)] <- NULL
    migrated <- recall_migration(former, variance)
    model[names(migrated)] <- migrated
    model$settings$pairs <- Find(is.numeric, as.list(model$call)["pairs"])
  }
  model$format_version <- current_format
  model
}

# All that migrate_terms() reads.
fitted_fields <- c(
  "classes", "class_weights", "log_prior", "intercept", "groups", "fill",
  "scorecard", "settings"
)

# Migrating takes a thousand times as long as scoring a row, so a service must
# not do it for each. The last few results are kept beside what they came from,
# and a model that has been edited is no longer identical to that.
migrations <- new.env(parent = emptyenv())
most_migrations <- 8L

recall_migration <- function(former, variance) {
  for (known in migrations$recent) {
    if (known$variance >= variance && identical(known$former, former)) {
      return(known$migrated)
    }
  }
  # Only a damaged model can make it fail.
  migrated <- tryCatch(
    migrate_terms(former, variance),
    error = function(condition) abort_damaged(),
    warning = function(condition) abort_damaged()
  )
  known <- list(former = former, variance = variance, migrated = migrated)
  migrations$recent <-
    utils::head(c(list(known), migrations$recent), most_migrations)
  migrated
}

# Format 1 had one group per likelihood, and left the rest to the `style`.
migrate_groups <- function(model) {
  settings <- model$settings
  style <- settings$style
  if (!is_string(style)) abort_damaged()
  settings$every_column <- endsWith(style, "_naive_bayes")
  settings$row_names <- grepl("^(multinomial|bernoulli)_", style)
  settings$peer <- switch(style,
    naive_bayes = "naivebayes",
    naiveBayes = "e1071",
    "special"
  )
  model$groups <- lapply(model$groups, function(group) {
    new <- new_group(group$likelihood, group$features, settings)
    group$stats <- migrate_bins(group$stats, new$settings)
    c(new, group[c("stats", "unobserved", "terms")])
  })
  model$settings <- settings
  model
}

# Each term comes with the `residual` and `information` of its rows, if the
# model kept them. A group with no `cells` was only reweighted, and stays.
migrate_terms <- function(model, variance) {
  old <- model$groups
  if (!is.null(model[["scorecard"]])) {
    terms <- lapply(model$scorecard$terms, card_term, model)
    model <- without_card_terms(model)
  } else {
    singles <- old[names(old) != "pairs"]
    fitted <- Filter(function(group) !is.null(group[["cells"]]), singles)
    terms <- unlist(lapply(unname(fitted), single_terms), recursive = FALSE)
    terms <- c(terms, pair_terms(old[["pairs"]], old[["categorical"]]))
    singles <- lapply(singles, `[[<-`, "cells", NULL)
    model$groups <- lapply(singles, `[[<-`, "reweighted", TRUE)
  }
  if (variance && length(terms) > 0L) {
    fields <- c("table", "counts", "residual", "information", "shared")
    sums <- sapply(fields, simplify = FALSE, function(field) {
      do.call(cbind, lapply(terms, function(x) x[[field]] %||% (0 * x$table)))
    })
    terms <- terms_with_variance(
      lapply(terms, `[[`, "axes"), joined(terms, "interpolate"), sums,
      model$class_weights
    )
  }
  model <- set_terms(model, terms)
  fill <- model[["fill"]]
  model$fill <- NULL
  if (!is.null(fill)) {
    name <- function(group, j) group$features[j]
    features <- mapply(name, old[fill$group], fill$feature)
    term <- match(features, model$groups$binned$features)
    model$imputation <- c(list(term = term), fill[c("high", "low", "targets")])
  }
  model
}

# A term whose entries had these `columns` of the old `cells`.
former_term <- function(axes, table, cells, columns, interpolate = FALSE) {
  counts <- spread_columns(cells$counts, columns)
  c(new_term(axes, table, interpolate, counts), list(
    residual = spread_columns(cells[["residual"]], columns),
    information = spread_columns(cells[["information"]], columns)
  ))
}

# The positions of each owner's `items`, which stood end to end.
owned_by <- function(size, items) {
  stopifnot(is.integer(size), sum(size + 0) == items)
  split_rows(rep(seq_along(size), size), length(size))
}

single_terms <- function(group) {
  old <- group$terms
  cells <- group$cells
  count <- length(group$features)
  convert <- function(j, own, apart, listed) {
    values <- old$apart$values[apart]
    special <- as.double(values[!is.na(values)])
    at <- cells$at[listed]
    regular <- !cells$apart[listed]
    if (old$shape == "lookup") {
      axis <- new_axis(group$features[j], levels = old$levels[[j]])
      table <- cbind(old$table[, own, drop = FALSE], 0)
      columns <- match(c(seq_along(own), unseen_level, NA), at)
    } else {
      # The knots had been thinned, and those for extrapolation had no cell.
      knots <- sort(unique(c(at[regular], old$knots[own])))
      axis <- new_axis(group$features[j], midpoints(knots), knots, special)
      table <- former_curve(old, own, knots)
      columns <- c(
        match(knots, replace(at, !regular, NA)),
        match(c(special, NA), replace(at, regular, Inf))
      )
    }
    irregular <- spread_columns(
      old$apart$table %||% table, apart[match(c(special, NA), values)]
    )
    term <- former_term(
      list(axis), unname(cbind(table, irregular)), cells, listed[columns],
      interpolate = !has_levels(axis)
    )
    if (!is.null(cells[["slope_error"]])) {
      rows <- colSums(term$counts)
      trend <- entry_trends(list(term$axes), length(rows), rows)
      term$shared <- cells$slope_error[, j] %o% trend^2
    }
    term
  }
  Map(
    convert, seq_len(count),
    owned_by(old$size, ncol(old$table %||% old$coefficients)),
    owned_by(old$apart$size %||% integer(count), length(old$apart$values)),
    owned_by(cells$size, length(cells$at))
  )
}

midpoints <- function(knots) knots[-1L] / 2 + knots[-length(knots)] / 2

# The classes x values heights of the curve whose pieces were `own`. Each was a
# line, padded to a quadratic.
former_curve <- function(old, own, values) {
  piece <- own[pmax(findInterval(values, old$knots[own]), 1L)]
  classes <- seq_len(nrow(old$coefficients) / 3L)
  onward <- each_class(values / 2 - old$knots[piece] / 2, length(classes))
  old$coefficients[classes, piece, drop = FALSE] +
    2 * onward * old$coefficients[length(classes) + classes, piece]
}

# `factors` is the group that had all the levels of each factor.
pair_terms <- function(group, factors) {
  old <- group$terms
  if (is.null(old)) {
    return(NULL)
  }
  all_sides <- Map(function(axis, name) {
    pair_side(axis, name, factors$stats$levels[[match(name, factors$features)]])
  }, old$axes, names(old$axes))
  convert <- function(first, second, own) {
    sides <- all_sides[c(first, second)]
    stopifnot(length(own) == sides[[1L]]$size * sides[[2L]]$size)
    columns <- function(field) {
      before <- (sides[[2L]][[field]] - 1L) * sides[[1L]]$size
      own[outer(sides[[1L]][[field]], before, `+`)]
    }
    former_term(
      lapply(sides, `[[`, "axis"), spread_columns(old$table, columns("scored")),
      group[["cells"]] %||% group$stats, columns("counted")
    )
  }
  Map(convert, old$first, old$second, owned_by(old$size, ncol(old$table)))
}

# The new `axis`, with the old one's `size`. By new bin, `scored` is the old bin
# that scored its values, and `counted` the one whose rows it takes over.
pair_side <- function(old, name, levels) {
  regular <- seq_along(old$levels %||% c(0, old$breaks))
  size <- length(regular) + isTRUE(old$missing)
  missing <- if (isTRUE(old$missing)) size else NA
  if (!is.null(old$levels)) {
    axis <- new_axis(name, levels = levels, bin = match(levels, old$levels, 0L))
    bins <- c(regular, NA, missing)
    return(list(axis = axis, size = size, scored = bins, counted = bins))
  }
  breaks <- old$breaks
  if (!is.null(old$limits)) {
    # The pair added nothing outside its limits, which were both inside.
    high <- old$limits[2L]
    breaks <- c(old$limits[1L], breaks, high + max(abs(high) * 2^-52, 1e-300))
    regular <- c(NA, regular, NA)
  }
  special <- rep(1L, length(old$special))
  list(
    axis = new_axis(name, breaks, special = old$special), size = size,
    scored = c(regular, missing * special, missing),
    counted = c(regular, NA * special, missing)
  )
}

# A card's bins had the missing values before the special or unseen ones.
card_term <- function(term, model) {
  card <- model$scorecard
  axes <- Map(function(old, name) {
    new_axis(name, old$breaks, special = old$special, levels = old$levels)
  }, term$axes, names(term$axes))
  bins <- lapply(axes, function(axis) {
    missing <- regular_size(axis) + 1L
    c(seq_len(axis_size(axis))[-missing], missing)
  })
  stopifnot(length(term$points) == term_size(axes))
  columns <- bin_entries(axes, as.matrix(expand.grid(bins)))
  points <- term$points[columns] * point_value(card)
  sums <- term$sums
  former_term(
    axes, outer(model$classes == card$good, points),
    list(counts = sums[1:2, ], information = sums[c(3L, 3L), ]), columns
  )
}

# A card was stored twice, and its intercept held the points of unseen levels.
# Its `prior` was its training shares, unless the user gave one.
without_card_terms <- function(model) {
  card <- model$scorecard
  start <- on_lattice(zero_odds(card) + card$baseline * point_value(card))
  model$intercept <- (model$classes == card$good) * start - model$log_prior
  shares <- proportions(model$class_weights)
  if (isTRUE(all.equal(unname(model$settings$prior), unname(shares)))) {
    model$settings["prior"] <- list(NULL)
  }
  model$scorecard$terms <- NULL
  model$groups <- list()
  model
}
