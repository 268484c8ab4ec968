# The raw statistics of a remote table: one scan for all the sums, and one for
# all the levels. `rows` is a remote_rows(), with any with_feature_sql().

# The training rows with the columns y (the class) and w, and `columns`.
rows_query <- function(rows, columns, y = key_sql(rows$db, rows$class)) {
  db <- rows$db
  filters <- rows$filters
  weight <- "1"
  if (!is.null(rows$weight)) {
    weight <- number_sql(db, rows$weight)
    filters <- c(filters, sprintf("COALESCE(%s, 1) <> 0", weight))
  }
  select_query(
    c(sql_as(c(y, weight), c("y", "w")), columns), rows$query,
    if (!is.null(filters)) paste(" WHERE", sql_fold(filters, "(%s AND %s)"))
  )
}

# The same with y as the class's number, and without the rows that have none.
coded_rows_query <- function(rows, columns) {
  code <- level_sql(rows$db, rows$class, rows$classes)
  select_query("*", rows_query(rows, columns, code), " WHERE y IS NOT NULL")
}

# The most counts to fetch. An ID would otherwise bring the table into R.
most_counts <- function() {
  if (is.null(getOption("nbayes.max_cells"))) 1e6 else max_cells()
}

limit_clause <- function(most) {
  sprintf(" LIMIT %.0f", min(floor(most) + 1, .Machine$integer.max))
}

weighted_sum <- function(rows, x) {
  sprintf("SUM(%s)", if (is.null(rows$weight)) x else sprintf(rows$db$weigh, x))
}

# The aggregate for each `statistic` of its column `x`.
aggregate_sql <- function(rows, statistic, x) {
  count <- if (!is.null(rows$weight)) "SUM(CASE WHEN %s IS NOT NULL THEN w END)"
  sums <- c(sum = "%1$s", squares = rows$db$square, present = "SIGN(%1$s)")
  templates <- c(
    n = count %||% "COUNT(%s)", least = "MIN(%s)", most = "MAX(%s)",
    vapply(sums, weighted_sum, "", rows = rows)
  )
  sprintf(templates[statistic], x)
}

# The rows with_class_totals(). Their `sums` have a classes x features matrix
# for each statistic that the features `j` need.
fetch_sums <- function(rows, j = which(lengths(rows$needs) > 0L),
                       task = "sums by class") {
  batches <- in_batches(j, rows$db$columns %/% 4L)
  for (j in if (length(batches) > 0L) batches else list(integer())) {
    statistic <- as.character(unlist(rows$needs[j]))
    feature <- rep(j, lengths(rows$needs[j]))
    aggregates <- aggregate_sql(rows, statistic, sprintf("x%d", feature))
    found <- scan_for_sums(rows, j, c(class_aggregates(rows), aggregates), task)
    if (is.null(rows$classes)) rows <- with_class_totals(rows, found)
    class <- match_keys(found$y, rows$class, rows$classes)
    values <- by_class(as.matrix(found[-1L]), class, rows$classes)
    check_same_rows(values[, 2L], rows$totals)
    values <- values[, -seq_along(class_aggregates(rows)), drop = FALSE]
    for (name in unique(statistic)) {
      own <- statistic == name
      sums <- rows$sums[[name]] %||% matrix(0, nrow(values), length(rows$sql))
      sums[, feature[own]] <- values[, own]
      rows$sums[[name]] <- sums
    }
  }
  rows
}

# A data frame of each class y and its `aggregates` of the features `j`.
scan_for_sums <- function(rows, j, aggregates, task) {
  db <- rows$db
  names <- paste0("a", seq_along(aggregates))
  most <- most_counts() / max(length(j), 100)
  scan <- function(sql) {
    fetch(db, task = task, select_query(
      c("y", sql_as(sql_double(db, aggregates), names)),
      rows_query(rows, sql_as(sql, sprintf("x%d", j))),
      paste0(" GROUP BY y", limit_clause(most))
    ))
  }
  # NaN is rare, and shows in a sum. So where testing each value for it is slow,
  # the first scan reads plain columns of doubles as they are.
  bare <- sql_double(db, sql_name(db, as.character(names(rows$features)[j])))
  plain <- db$slow_nan_test & rows$sql[j] == sprintf(db$not_nan, bare)
  found <- scan(replace(rows$sql[j], plain, bare[plain]))
  if (nrow(found) > most) {
    abort(
      "The response `", rows$class$name, "` has ", format_count(nrow(found)),
      " or more distinct values. Check that it is not an ID or a measurement, ",
      "or raise options(nbayes.max_cells)."
    )
  }
  if (!any(plain) || !any(is.nan(as.matrix(found[-1L])))) {
    return(found)
  }
  again <- scan(rows$sql[j])
  check_same_rows(sum(again$a1), sum(found$a1))
  again
}

# The rows, their weight, how many weights are unfit, and how many could give a
# class a fractional total under 2.
class_aggregates <- function(rows) {
  if (is.null(rows$weight)) {
    return(c("COUNT(*)", "COUNT(*)", "0", "0"))
  }
  c(
    "COUNT(*)", "SUM(w)",
    "COUNT(*) - COUNT(CASE WHEN w > 0 AND w < 1e308 THEN 1 END)",
    "COUNT(CASE WHEN w < 2 AND w <> 1 THEN 1 END)"
  )
}

# The rows with their `count`, their `classes`, and each one's `counts` of rows
# and `totals` of weight. `found` starts with the class_aggregates().
with_class_totals <- function(rows, found) {
  name <- rows$class$name
  if (sum(found$a3) > 0) {
    abort(
      "`weights` must be finite and not negative, but that fails in ",
      count_of(sum(found$a3), "row"), "."
    )
  }
  y <- key_column(found$y, rows$class$type)
  y <- as_classes(if (isTRUE(rows$blank_missing)) blanks_to_na(y) else y, name)
  sums <- by_class(cbind(found$a1, found$a2), as.integer(y), levels(y))
  if (sum(sums) > 0) warn_dropped(sum(found$a1[is.na(y)]), name)
  c(rows, list(
    classes = levels(y), counts = sums[, 1L], totals = sums[, 2L],
    count = sum(found$a1), fractional = as.character(y[found$a4 > 0])
  ))
}

# The position of each fetched key among `labels`.
match_keys <- function(keys, value, labels) {
  coded <- coded_column(key_column(keys, value$type), value$name)
  match_levels(coded, labels)[whole_codes(coded$codes)]
}

# Adds up the rows of `values` by class. The sum of no values is NA in SQL.
by_class <- function(values, class, classes) {
  known <- !is.na(class)
  t(sum_by(t(values[known, , drop = FALSE]), class[known], length(classes)))
}

# The sums of the features `j`, with 0 where a class has no value.
observed_sums <- function(rows, j) {
  sums <- select_matrices(rows$sums, TRUE, j)
  lapply(sums, replace, is.na(sums$n) | sums$n == 0, 0)
}

count_stats <- function(rows, j, kind) {
  sums <- observed_sums(rows, j)
  features <- names(rows$features)[j]
  finite <- is.finite(sums$least) & is.finite(sums$most)
  abort_infinite(features[colSums(!finite) > 0])
  abort_negative(features[colSums(sums$least < 0) > 0])
  if (kind$binary) sums$sum <- sums$present
  check_count_total(sums$sum)
  sums[kind$fields]
}

# Raw sums of squares lose a digit of the variance for each factor of ten by
# which they exceed it. Past this one, the engine sums again around the means.
most_cancellation <- 1000

fetch_moments <- function(rows, j) {
  raw <- observed_sums(rows, j)
  abort_infinite(names(rows$features)[j][!is.finite(colSums(raw$sum))])
  first <- centred_moments(raw, 0)
  unsure <- which(colSums(raw$squares > most_cancellation * first$squares) > 0)
  if (length(unsure) == 0L) {
    return(first)
  }
  class <- level_sql(rows$db, rows$class, rows$classes)
  centre <- replace(first$mean, !col(first$mean) %in% unsure, 0)
  at <- vapply(unsure, function(i) sql_element(rows$db, centre[, i], class), "")
  rows$sql[j[unsure]] <- paste(rows$sql[j[unsure]], "-", at)
  rows <- fetch_sums(rows, j[unsure], "sums around the means")
  again <- centred_moments(observed_sums(rows, j), centre)
  check_same_rows(again$n, raw$n)
  check_same_rows(again$mean, first$mean, sqrt(raw$squares / raw$n))
  again
}

# The moments of values, from the `sums` of their distances from a `centre`.
centred_moments <- function(sums, centre) {
  shift <- replace(sums$sum / sums$n, sums$n == 0, 0)
  squares <- pmax(sums$squares - sums$sum * shift, 0)
  squares[is.na(squares)] <- Inf
  list(n = sums$n, mean = centre + shift, squares = squares)
}

fetch_levels <- function(rows, j) {
  sums <- rows$sums
  # One numeric feature is summed again, to show that the rows are the same.
  k <- which(colSums(sums$squares %||% cbind(0), na.rm = TRUE) > 0)
  k <- utils::head(k, 1L)
  batches <- in_batches(j, rows$db$columns %/% 2L)
  counts <- do.call(rbind, lapply(batches, fetch_level_counts, rows, k))
  counts$y <- match_keys(counts$y, rows$class, rows$classes)
  parts <- Map(function(value, counts) {
    keys <- if (has_text_key(value)) counts$label else counts$number
    totals <- by_class(cbind(counts$weight, counts$v), counts$y, rows$classes)
    check_same_rows(
      totals, c(rows$totals, sums$sum[, k]),
      c(rows$totals, sqrt(sums$n[, k] * sums$squares[, k]))
    )
    # As in memory, only a factor takes levels from rows that have no class.
    used <- !is.na(counts$y) & !is.na(keys)
    declaring <- !is.na(keys) & is.factor(value$type)
    column <- key_column(keys[used | declaring], value$type)
    coded <- coded_column(column, value$name)
    abort_infinite(value$name[has_infinite(coded)])
    levels <- column_levels(coded)
    level <- match_keys(keys[used], value, levels)
    cell <- counts$y[used] + length(rows$classes) * (level - 1L)
    size <- length(rows$classes) * length(levels)
    list(levels = levels, counts = sum_by(counts$weight[used], cell, size))
  }, unname(rows$features[j]), split(counts, factor(counts$feature, j)))
  levels <- lapply(parts, `[[`, "levels")
  list(levels = levels, counts = matrix(
    joined(parts, "counts"), length(rows$classes), sum(lengths(levels))
  ))
}

# The weight of each class, feature and level. A level is a label or a number,
# or neither where the value is missing. `v` is the sum of any feature `k`.
fetch_level_counts <- function(j, rows, k) {
  db <- rows$db
  text <- vapply(rows$features[j], has_text_key, NA)
  x <- paste0("x", j)
  wide <- list(
    feature = as.character(j),
    label = ifelse(text, x, sprintf(db$text, "NULL")),
    number = ifelse(text, sql_double(db, "NULL"), x)
  )
  v <- rep("v", length(k))
  from <- rows_query(rows, sql_as(rows$sql[c(j, k)], c(x, v)))
  sums <- c("SUM(w)", sprintf("COALESCE(%s, 0)", weighted_sum(rows, v)))
  query <- select_query(
    c("y", names(wide), sql_as(sql_double(db, sums), c("weight", v))),
    db$unpivot(c("y", "w", v), wide, from),
    paste0(" GROUP BY y, feature, label, number", limit_clause(most_counts()))
  )
  counts <- fetch(db, query, "counts of levels")
  if (nrow(counts) > most_counts()) {
    widest <- names(rows$features)[which.max(tabulate(counts$feature))]
    abort(
      "The fit would fetch over ", format_count(most_counts()), " counts of ",
      "levels, most of them for column ", quote_names(widest), ". Leave it ",
      "out or group its values, or raise options(nbayes.max_cells)."
    )
  }
  counts
}
