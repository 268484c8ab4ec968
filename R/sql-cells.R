# Sums over every row of a lazy table, by the cells of many terms in one scan.

# The count_classes() `rows` as a table that a plan can score. It carries their
# class numbers and weights under names that are not the user's.
scored_rows <- function(rows, columns = names(rows$types)) {
  db <- rows$db
  rows$carried <- c(y = "nbayes_y", w = "nbayes_w")
  x <- paste0("x", seq_along(columns))
  names <- sql_name(db, columns)
  rows$query <- select_query(
    sql_as(c("y", "w", x), c(rows$carried, names)),
    coded_rows_query(rows, sql_as(names, x))
  )
  rows$types <- rows$types[columns]
  rows
}

# A query of the columns y and w, and of the named expressions `columns`.
scored_query <- function(rows, plan, columns) {
  columns <- c(rows$carried, columns)
  paste0(plan_query(plan, sql_as(columns, names(columns))), plan$db$fence)
}

# For each of `cells`, an expression from 1 to its `size`, a matrix with a
# column per cell. Its first row is the rows' weight, and the others are the
# weighted sums of the `summands`. `total` has the same over all the rows. A row
# whose `score` is NULL is an error.
sum_by_cell <- function(rows, plan, cells, size, summands, score) {
  db <- rows$db
  cells <- c(cells, sql_case(paste(score, "IS NULL"), 2L, otherwise = 1L))
  size <- c(size, 2)
  before <- cumsum(size) - size
  cells <- sprintf("CAST(%.0f + %s AS INTEGER)", before, cells)
  names(cells) <- paste0("c", seq_along(cells))
  names(summands) <- sprintf("v%d", seq_along(summands))
  keep <- c(if (!is.null(rows$weight)) "w", names(summands))
  sums <- c(
    if (is.null(rows$weight)) "COUNT(*)" else "SUM(w)",
    weighted_sum(rows, names(summands))
  )
  query <- db$group_each(
    db, names(cells), keep,
    sql_as(sql_double(db, sums), paste0("s", seq_along(sums))),
    scored_query(rows, plan, c(cells, summands))
  )
  found <- fetch(db, query, "sums by cell")
  found <- found[!is.na(found$cell), ]
  if (sum(size) %in% found$cell) abort_unscored_rows()
  all <- matrix(0, length(sums), sum(size))
  all[, found$cell] <- do.call(rbind, found[-1L])
  total <- all[, sum(size) - 1]
  check_same_rows(total[1L], sum(rows$totals))
  parts <- lapply(seq_along(size[-1L]), function(t) {
    all[, before[t] + seq_len(size[t]), drop = FALSE]
  })
  list(cells = parts, total = total)
}

abort_unscored_rows <- function() {
  abort("Counts cannot be negative, but some in the table are.")
}

# The most terms whose cells one scan finds, beside those that it scores.
terms_per_scan <- function(db) db$columns %/% 8L

# A plan that also holds back the columns to search for `count` bins.
binning_plan <- function(rows, scorer, count) {
  scoring_plan(rows, scorer, spare = 3L * count)
}

# For each of `terms`, a list of one or two axes by feature, the classes x cells
# sums of weight x [class is k] (`counts`), of weight x p (`expected`) and of
# weight x p(1 - p) (`information`). `rows` are scored_rows().
fetch_residuals <- function(rows, model, scorer, terms) {
  matched <- match_table(model, rows)
  values <- feature_values(model, rows, matched)
  code <- match(scorer$classes, rows$classes, 0L)
  # Of two classes, the first has what the second leaves.
  own <- if (length(code) == 2L) 2L else seq_along(code)
  scan <- function(terms) {
    plan <- term_plan(rows, model, scorer, matched, terms)
    cells <- vapply(terms, function(axes) {
      bins <- Map(function(feature, axis) {
        bin_column(plan, matched$read(feature, is.null(axis$breaks)), axis)
      }, names(axes), axes)
      cell_sql(bins, bin_count(axes[[1L]]))
    }, "")
    size <- vapply(terms, function(axes) prod(vapply(axes, bin_count, 0L)), 0)
    scores <- score_sql(plan, scorer, values, exact = FALSE)
    p <- posterior_sql(plan, scores, log = FALSE)[own]
    p <- add_columns(plan, p, spare = TRUE)
    summands <- c(
      sprintf("CASE WHEN nbayes_y = %d THEN 1 ELSE 0 END", code[own]), p,
      sprintf("%1$s * (1 - %1$s)", p)
    )
    sums <- sum_by_cell(rows, plan, cells, size, summands, p[1L])
    total <- residual_parts(cbind(sums$total), length(code))
    check_same_rows(
      total$counts, c(0, rows$totals)[code + 1L], sum(rows$totals) / 100
    )
    lapply(sums$cells, residual_parts, length(code))
  }
  batches <- lapply(in_batches(terms, terms_per_scan(rows$db)), scan)
  stats::setNames(do.call(c, c(list(list()), batches)), names(terms))
}

# A plan in which the `terms` and the model share one search for each number.
term_plan <- function(rows, model, scorer, matched, terms) {
  axes <- do.call(c, unname(terms))
  axes <- axes[!duplicated(Map(c, names(axes), axes))]
  plan <- binning_plan(rows, scorer, length(axes))
  breaks <- c(lapply(axes, `[[`, "breaks"), model_breaks(model))
  for (feature in intersect(names(axes), names(Filter(length, breaks)))) {
    own <- unlist(breaks[names(breaks) == feature], use.names = FALSE)
    share_search(plan, matched$read(feature, FALSE), own)
  }
  plan
}

# The knots of the model's curves and the breaks of its pairs, named by feature.
model_breaks <- function(model) {
  do.call(c, lapply(unname(model$groups), function(group) {
    terms <- group$terms
    if (terms$shape == "piecewise") {
      features <- factor(group$features, group$features)
      split(terms$knots, rep(features, terms$size))
    } else {
      lapply(terms[["axes"]], `[[`, "breaks")
    }
  }))
}

residual_parts <- function(sums, classes) {
  own <- (nrow(sums) - 1L) %/% 3L
  part <- function(i) sums[1L + own * (i - 1L) + seq_len(own), , drop = FALSE]
  parts <- list(counts = part(1L), expected = part(2L), information = part(3L))
  if (own == classes) {
    return(parts)
  }
  rest <- function(second) pmax(sums[1L, ] - second, 0)
  first <- list(rest(c(part(1L))), rest(c(part(2L))), part(3L))
  Map(function(second, first) unname(rbind(first, second)), parts, first)
}

# As count_cells(), for the axes of drift_axes(). `live` are the classes that
# have training rows.
fetch_drift_counts <- function(rows, model, scorer, live, axes) {
  matched <- match_table(model, rows)
  values <- feature_values(model, rows, matched)
  scan <- function(axes) {
    plan <- binning_plan(rows, scorer, length(axes))
    # Ties at a break stay ties only if the tables keep their digits.
    scores <- score_sql(plan, scorer, values, exact = TRUE)
    cells <- mapply(function(feature, axis) {
      value <- if (is.null(axis$scores)) {
        matched$read(feature, is.null(axis$breaks))
      } else {
        score_value(plan, scores, scorer$classes, live)
      }
      drift_cell_sql(plan, value, axis)
    }, names(axes), axes)
    size <- lengths(lapply(axes, `[[`, "bin"))
    sums <- sum_by_cell(rows, plan, cells, size, character(), scores[1L])
    lapply(sums$cells, c)
  }
  do.call(c, lapply(in_batches(axes, terms_per_scan(rows$db)), scan))
}

# As score_values(): the log odds of two classes, or else the class that leads.
score_value <- function(plan, scores, classes, live) {
  if (length(live) == 2L) {
    return(paste(scores[live[2L]], "-", scores[live[1L]]))
  }
  best <- add_columns(plan, class_sql(plan, scores, classes), spare = TRUE)
  list(sql = sprintf(plan$db$text, best), type = character())
}

drift_cell_sql <- function(plan, value, axis) {
  bins <- list(levels = axis$levels, breaks = axis$breaks, missing = TRUE)
  bin <- bin_column(plan, value, bins)
  if (is.null(axis$levels)) {
    return(bin)
  }
  # The cell of other labels comes before that of missing ones.
  other <- length(axis$levels) + 1L
  sprintf("COALESCE(%1$s + CAST(%1$s = %2$d AS INTEGER), %2$d)", bin, other)
}
