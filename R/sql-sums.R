# Sums over every row of a lazy table, by the bins of many terms in one scan.

# The fetch_sums() `rows` as a table that a plan can score. It carries their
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

# `axes` has the one or two axes of each of some terms, and `rows` are
# scored_rows(). summands(plan, scores) gives the SQL of what to sum, with the
# rows' weights. Each term gets a matrix with a column per entry: the weight,
# and then those sums. An axis with no name bins score_value(plan, scores).
fetch_bin_sums <- function(rows, model, scorer, axes, summands,
                           score_value = NULL) {
  scorer <- table_scorer(model, scorer, rows)
  scan <- function(axes) {
    plan <- scoring_plan(rows, scorer, spare = 3L * length(axes))
    if (plan$layered) share_searches(plan, scorer, model, axes)
    entries <- character(length(axes))
    named <- !vapply(lapply(axes, names), is.null, NA)
    entries[named] <- vapply(axes[named], function(own) {
      entry_sql(plan, lapply(own, scorer$read_axis), own)
    }, "")
    # Scores tie at a break only if the tables keep their digits.
    scores <- score_sql(plan, scorer, exact = !all(named))
    entries[!named] <- vapply(axes[!named], function(own) {
      entry_sql(plan, list(score_value(plan, scores)), own)
    }, "")
    size <- vapply(axes, term_size, 0)
    sum_by_entry(rows, plan, entries, size, summands(plan, scores), scores[1L])
  }
  # A scan's other columns are for the terms that it scores.
  sums <- lapply(in_batches(axes, rows$db$columns %/% 8L), scan)
  stats::setNames(do.call(c, c(list(list()), sums)), names(axes))
}

# The `axes` and the model's terms share one search for each number.
share_searches <- function(plan, scorer, model, axes) {
  breaks <- function(axes) lapply(axes, `[[`, "breaks")
  own <- do.call(c, lapply(unname(axes), breaks))
  scored <- do.call(c, lapply(unname(model_terms(model)), function(term) {
    if (!term$interpolate) {
      return(breaks(term$axes))
    }
    lapply(term$axes, function(axis) axis$knots[kinks(term)])
  }))
  all <- Filter(length, c(own, scored))
  for (feature in intersect(names(own), names(all))) {
    points <- unlist(all[names(all) == feature], use.names = FALSE)
    x <- finite_columns(plan, scorer$read(feature, FALSE))
    plan$shared[[x]] <- sort(unique(points))
  }
}

# `entries` are expressions from 1 to their `size`. A row whose `score` is NULL
# is an error.
sum_by_entry <- function(rows, plan, entries, size, summands, score) {
  db <- rows$db
  entries <- c(entries, sql_case(paste(score, "IS NULL"), 2L, otherwise = 1L))
  size <- c(size, 2)
  before <- cumsum(size) - size
  entries <- sprintf("CAST(%.0f + %s AS INTEGER)", before, entries)
  names(entries) <- paste0("c", seq_along(entries))
  names(summands) <- sprintf("v%d", seq_along(summands))
  wide <- scored_query(rows, plan, c(entries, summands))
  keep <- c(if (!is.null(rows$weight)) "w", names(summands))
  long <- db$unpivot(keep, list(entry = names(entries)), wide)
  sums <- sql_double(db, weighted_sum(rows, c("1", names(summands))))
  sums <- sql_as(sums, paste0("s", seq_along(sums)))
  query <- select_query(c("entry", sums), long, " GROUP BY entry")
  found <- fetch(db, query, "sums by bin")
  found <- found[!is.na(found$entry), ]
  if (sum(size) %in% found$entry) abort_unscored_rows()
  all <- matrix(0, length(sums), sum(size))
  all[, found$entry] <- do.call(rbind, found[-1L])
  check_same_rows(all[1L, sum(size) - 1], sum(rows$totals))
  lapply(seq_along(size[-1L]), function(t) {
    all[, before[t] + seq_len(size[t]), drop = FALSE]
  })
}

abort_unscored_rows <- function() {
  abort("Counts cannot be negative, but some in the table are.")
}

# For each of `axes`, the classes x entries sums of weight x [class is k]
# (`counts`), of weight x p (`expected`) and of weight x p(1 - p)
# (`information`).
fetch_residuals <- function(rows, model, scorer, axes) {
  code <- match(model$classes, rows$classes, 0L)
  # Of two classes, the first has what the second leaves.
  own <- if (length(code) == 2L) 2L else seq_along(code)
  sums <- fetch_bin_sums(rows, model, scorer, axes, function(plan, scores) {
    p <- posterior_sql(plan, scores, log = FALSE)[own]
    p <- add_columns(plan, p, spare = TRUE)
    c(
      sprintf("CASE WHEN nbayes_y = %d THEN 1 ELSE 0 END", code[own]), p,
      sprintf("%1$s * (1 - %1$s)", p)
    )
  })
  lapply(sums, function(sums) {
    part <- function(i, first) {
      part <- sums[1L + length(own) * (i - 1L) + seq_along(own), , drop = FALSE]
      if (length(code) == 2L) rbind(first(part), part) else part
    }
    rest <- function(second) pmax(sums[1L, , drop = FALSE] - second, 0)
    counts <- part(1L, rest)
    totals <- c(0, rows$totals)[code + 1L]
    check_same_rows(rowSums(counts), totals, sum(totals) / 100)
    list(
      counts = counts, expected = part(2L, rest),
      information = part(3L, identity)
    )
  })
}
