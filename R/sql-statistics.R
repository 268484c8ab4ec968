# The raw statistics of a remote table: one scan for all the sums, and one for
# all the levels. `rows` is a remote_rows() with the `sql` of each feature and,
# after the first scan, the `classes`, their `totals` and `counts` of rows.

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

# The aggregates of the columns `x`, by statistic.
sum_aggregates <- function(rows, x) {
  count <- if (!is.null(rows$weight)) "SUM(CASE WHEN %s IS NOT NULL THEN w END)"
  list(
    n = sprintf(count %||% "COUNT(%s)", x), sum = weighted_sum(rows, x),
    squares = weighted_sum(rows, sprintf(rows$db$square, x)),
    present = weighted_sum(rows, sprintf("SIGN(%s)", x)),
    least = sprintf("MIN(%s)", x), most = sprintf("MAX(%s)", x)
  )
}

needed_sums <- function(kind) {
  switch(kind$input,
    numbers = c("n", "sum", "squares"),
    counts = c("n", if (kind$binary) "present" else "sum", "least", "most")
  )
}

# Runs aggregates by class, and gives y and the rest as a matrix of doubles.
fetch_by_class <- function(db, aggregates, from, task, most = Inf) {
  names <- paste0("a", seq_along(aggregates))
  query <- select_query(
    c("y", sql_as(sql_double(db, aggregates), names)), from,
    paste0(" GROUP BY y", limit_clause(most))
  )
  result <- fetch(db, query, task)
  values <- as.double(unlist(result[-1L], use.names = FALSE))
  list(y = result$y, values = matrix(values, nrow(result), length(names)))
}

# The classes with their `totals`, and a classes x features matrix for each of
# sum_aggregates(). `kinds` has each feature's kind of statistics.
fetch_sums <- function(rows, kinds) {
  db <- rows$db
  needs <- lapply(kinds, needed_sums)
  batches <- in_batches(which(lengths(needs) > 0L), db$columns %/% 4L)
  sums <- NULL
  for (j in if (length(batches) > 0L) batches else list(integer())) {
    x <- sprintf("x%d", j)
    statistic <- as.character(unlist(needs[j]))
    feature <- rep(j, lengths(needs[j]))
    all <- do.call(cbind, sum_aggregates(rows, x))
    aggregates <- all[cbind(match(feature, j), match(statistic, colnames(all)))]
    own <- class_aggregates(rows)
    result <- scan_for_sums(rows, j, function(sql) {
      fetch_by_class(
        db, c(own, aggregates), rows_query(rows, sql_as(sql, x)),
        "sums by class", most_counts() / max(length(j), 100)
      )
    })
    sums <- sums %||% read_classes(rows, result, max(length(j), 100))
    class <- match_keys(result$y, rows$class, sums$classes)
    weights <- result$values[, 1L + !is.null(rows$weight), drop = FALSE]
    check_same_rows(by_class(weights, class, sums$classes), sums$totals)
    for (name in unique(statistic)) {
      take <- which(statistic == name)
      values <- result$values[, length(own) + take, drop = FALSE]
      sums[[name]] <- sums[[name]] %||%
        matrix(0, length(sums$classes), length(kinds))
      sums[[name]][, feature[take]] <- by_class(values, class, sums$classes)
    }
  }
  sums
}

# NaN is rare, and shows in a sum. So where testing each value for it is slow,
# the first scan reads plain columns of doubles as they are.
scan_for_sums <- function(rows, j, scan) {
  guarded <- rows$sql[j]
  if (!rows$db$slow_nan_test) {
    return(scan(guarded))
  }
  bare <- sql_double(rows$db, sql_name(rows$db, value_names(rows$features[j])))
  plain <- guarded == sprintf(rows$db$not_nan, bare)
  result <- scan(replace(guarded, plain, bare[plain]))
  if (!any(is.nan(result$values))) {
    return(result)
  }
  again <- scan(guarded)
  check_same_rows(sum(again$values[, 1L]), sum(result$values[, 1L]))
  again
}

# The rows, their weight, how many weights are unfit, and how many could give a
# class a fractional total under 2.
class_aggregates <- function(rows) {
  c("COUNT(*)", if (!is.null(rows$weight)) {
    c(
      "SUM(w)",
      "COUNT(*) - COUNT(CASE WHEN w > 0 AND w < 1e308 THEN 1 END)",
      "COUNT(CASE WHEN w < 2 AND w <> 1 THEN 1 END)"
    )
  })
}

read_classes <- function(rows, result, width) {
  name <- rows$class$name
  values <- result$values
  if (nrow(values) > most_counts() / width) {
    abort(
      "The response `", name, "` has ", format_count(nrow(values)), " or more ",
      "distinct values. Check that it is not an ID or a measurement, or raise ",
      "options(nbayes.max_cells)."
    )
  }
  weighted <- !is.null(rows$weight)
  if (weighted && sum(values[, 3L]) > 0) {
    abort(
      "`weights` must be finite and not negative, but that fails in ",
      count_of(sum(values[, 3L]), "row"), "."
    )
  }
  y <- key_column(result$y, rows$class$type)
  y <- as_classes(if (isTRUE(rows$blank_missing)) blanks_to_na(y) else y, name)
  totals <- by_class(cbind(values[, 1L + weighted]), as.integer(y), levels(y))
  if (sum(totals) > 0) warn_dropped(sum(values[is.na(y), 1L]), name)
  list(
    classes = levels(y), totals = as.vector(totals), rows = sum(values[, 1L]),
    counts = by_class(values[, 1L, drop = FALSE], as.integer(y), levels(y)),
    fractional = if (weighted) as.character(y[values[, 4L] > 0])
  )
}

# The position of each fetched key among `labels`.
match_keys <- function(keys, value, labels) {
  coded <- coded_column(key_column(keys, value$type), value$name, length(keys))
  match_levels(coded, labels)[as.integer(coded$codes) + is.logical(coded$codes)]
}

# Adds up the rows of `values` by class. The sum of no values is NA in SQL.
by_class <- function(values, class, classes) {
  known <- !is.na(class)
  t(sum_by(t(values[known, , drop = FALSE]), class[known], length(classes)))
}

# One statistic of the features `j`, with 0 where a class has no value.
observed_sums <- function(sums, name, j) {
  n <- sums$n[, j, drop = FALSE]
  replace(sums[[name]][, j, drop = FALSE], is.na(n) | n == 0, 0)
}

count_stats <- function(kind, j, sums, features) {
  read <- function(statistic) observed_sums(sums, statistic, j)
  finite <- is.finite(read("least")) & is.finite(read("most"))
  abort_infinite(features[colSums(!finite) > 0])
  abort_negative(features[colSums(read("least") < 0) > 0])
  stats <- list(
    sum = read(if (kind$binary) "present" else "sum"), n = read("n")
  )
  if (!is.finite(sum(stats$sum))) {
    abort("The counts are too large to add up. Rescale them.")
  }
  stats[kind$fields]
}

# Raw sums of squares lose a digit of the variance for each factor of ten by
# which they exceed it. Past this one, the engine sums again around the means.
most_cancellation <- 1000

fetch_moments <- function(rows, j, sums) {
  db <- rows$db
  n <- observed_sums(sums, "n", j)
  sum <- observed_sums(sums, "sum", j)
  raw <- observed_sums(sums, "squares", j)
  abort_infinite(value_names(rows$features[j])[!is.finite(colSums(sum))])
  mean <- replace(sum / n, n == 0, 0)
  squares <- raw - sum * mean
  unsure <- which(colSums(raw > most_cancellation * squares) > 0)
  for (batch in in_batches(unsure, db$columns %/% 4L)) {
    x <- paste0("x", batch)
    centre <- vapply(batch, function(j) sql_element(db, mean[, j], "y"), "")
    gaps <- select_query(
      c("y", "w", sql_as(paste(x, "-", centre), x)),
      coded_rows_query(rows, sql_as(rows$sql[j[batch]], x))
    )
    aggregates <- unlist(sum_aggregates(rows, x)[c("sum", "squares", "n")])
    result <- fetch_by_class(db, aggregates, gaps, "sums around the means")
    values <- by_class(result$values, as.integer(result$y), rows$classes)
    values[is.na(values)] <- 0
    part <- function(i) values[, (i - 1L) * length(batch) + seq_along(batch)]
    gap <- part(1L)
    check_same_rows(part(3L), n[, batch])
    check_same_rows(gap, 0, sqrt(n * raw)[, batch])
    shift <- replace(gap / n[, batch], n[, batch] == 0, 0)
    mean[, batch] <- mean[, batch] + shift
    squares[, batch] <- part(2L) - gap * shift
  }
  squares[is.na(squares)] <- Inf
  list(n = n, mean = mean, squares = pmax(squares, 0))
}

fetch_levels <- function(rows, j, sums) {
  values <- rows$features[j]
  text <- vapply(values, has_text_key, NA)
  # One numeric feature is summed again, to show that the rows are the same.
  k <- which(colSums(sums$squares %||% cbind(0), na.rm = TRUE) > 0)
  k <- utils::head(k, 1L)
  counts <- do.call(rbind, lapply(
    in_batches(seq_along(j), rows$db$columns %/% 2L),
    function(batch) fetch_level_counts(rows, j[batch], text[batch], k)
  ))
  counts$y <- match_keys(counts$y, rows$class, rows$classes)
  parts <- Map(function(value, counts, text) {
    keys <- if (text) counts$label else counts$number
    totals <- by_class(cbind(counts$weight, counts$v), counts$y, rows$classes)
    check_same_rows(
      totals, c(rows$totals, sums$sum[, k]),
      c(rows$totals, sqrt(sums$n[, k] * sums$squares[, k]))
    )
    # As in memory, only a factor takes levels from rows that have no class.
    used <- !is.na(counts$y) & !is.na(keys)
    declaring <- !is.na(keys) & is.factor(value$type)
    column <- key_column(keys[used | declaring], value$type)
    coded <- coded_column(column, value$name, length(column))
    abort_infinite(value$name[has_infinite(coded)])
    levels <- column_levels(coded)
    level <- match_keys(keys[used], value, levels)
    cell <- counts$y[used] + length(rows$classes) * (level - 1L)
    size <- length(rows$classes) * length(levels)
    list(levels = levels, counts = sum_by(counts$weight[used], cell, size))
  }, values, split(counts, factor(counts$feature, j)), text)
  levels <- lapply(parts, `[[`, "levels")
  list(levels = levels, counts = matrix(
    joined(parts, "counts"), length(rows$classes), sum(lengths(levels))
  ))
}

# The weight of each class, feature and level. A level is a label or a number,
# or neither where the value is missing. `v` is the sum of any feature `k`.
fetch_level_counts <- function(rows, j, text, k) {
  db <- rows$db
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
    widest <- rows$features[[which.max(tabulate(counts$feature))]]$name
    abort(
      "The fit would fetch over ", format_count(most_counts()), " counts of ",
      "levels, most of them for column ", quote_names(widest), ". Leave it ",
      "out or group its values, or raise options(nbayes.max_cells)."
    )
  }
  counts
}
