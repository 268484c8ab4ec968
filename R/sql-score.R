# Score terms as SQL: one function for each shape of src/core/score/terms.h.
#
# Each shape takes a plan, a group's terms and the values of its features `j`.
# It gives a term for each class and feature, with the class varying fastest.
# A term is NA if it is always 0, and in the engine NULL counts as 0.

# A plan that holds back columns for the scores, odds and results of each class,
# for the inputs of the fill, and `spare` more.
scoring_plan <- function(table, scorer, spare = 0L) {
  own <- 3L * length(scorer$offset) + length(scorer$fill$group) + 4L
  new_plan(table, own + spare)
}

# The score of each class. Without `exact`, what all classes share may be left
# out. `values` holds each group's feature_values().
score_sql <- function(plan, scorer, values, exact) {
  fill <- scorer$fill
  plan$unfit <- attr(values, "unfit")
  scores <- sql_number(plan$db, scorer$offset)
  features <- Map(present_features, scorer$terms, values)
  group <- rep(seq_along(features), lengths(features))
  feature <- unlist(features, use.names = FALSE)
  term <- match(paste(fill$group, fill$feature), paste(group, feature))
  summaries <- rep(sql_number(plan$db, NA), length(term))
  for (batch in in_batches(seq_along(group), plan_batch(plan))) {
    parts <- do.call(cbind, lapply(unique(group[batch]), function(g) {
      j <- feature[batch][group[batch] == g]
      sql <- terms_sql(plan, scorer$terms[[g]], values[[g]], j, exact)
      matrix(sql, length(scores))
    }))
    for (i in which(term %in% batch)) {
      ends <- cbind(c(fill$high[i], fill$low[i]), match(term[i], batch))
      # As columns, the two terms are written once for both of their uses.
      used <- ends[!is.na(parts[ends]), , drop = FALSE]
      parts[used] <- add_columns(plan, parts[used])
      value <- input_value(values, fill, i)
      summaries[i] <- summary_column(plan, parts[ends], value)
    }
    scores <- add_to_scores(plan, scores, cbind(parts, unfit_flag(plan)))
  }
  for (batch in in_batches(fill$targets, plan_batch(plan))) {
    parts <- lapply(batch, function(target) {
      value <- input_value(values, fill, target$input)
      target_sql(plan, target, value, summaries, exact)
    })
    scores <- add_to_scores(plan, scores, do.call(cbind, parts))
  }
  scores
}

# `parts` is a classes x terms matrix.
add_to_scores <- function(plan, scores, parts) {
  sums <- apply(cbind(scores, parts), 1L, function(x) sql_fold(x[!is.na(x)]))
  scores <- add_columns(plan, unname(sums), spare = TRUE)
  end_batch(plan)
  scores
}

# A lazy query cannot stop at a value that is an error in memory, such as a
# negative count, so that row gets no answer.
unfit_flag <- function(plan) {
  unfit <- sql_fold(plan$unfit, "(%s OR %s)")
  plan$unfit <- NULL
  if (length(unfit) > 0L) {
    add_columns(plan, sprintf("CASE WHEN %s THEN NULL ELSE 0 END", unfit))
  }
}

# A grid's values are those of its axes, and its features are the pairs.
present_features <- function(terms, values) {
  given <- !vapply(values, is.null, NA)
  if (terms$shape != "grid") {
    return(which(given))
  }
  which(given[terms$first] & given[terms$second] & terms$size > 0L)
}

terms_sql <- function(plan, terms, values, j, exact) {
  shape <- switch(terms$shape,
    quadratic = quadratic_sql, lookup = lookup_sql, linear = linear_sql,
    piecewise = piecewise_sql, grid = grid_sql, abort_damaged()
  )
  if (terms$shape != "grid") values <- values[j]
  sql <- as.character(shape(plan, terms, values, j, exact))
  if (!is.null(terms$floor) && terms$shape != "lookup") {
    sql <- floor_sql(plan$db, sql, terms$floor)
  }
  or_zero(sql)
}

floor_sql <- function(db, sql, floor) {
  floor <- sql_number(db, floor)
  sprintf(
    "CASE WHEN %1$s <= %2$s THEN %3$s ELSE %1$s END", sql, floor[1L], floor[2L]
  )
}

quadratic_sql <- function(plan, terms, values, j, exact) {
  number <- function(part) sql_number(plan$db, terms[[part]][, j])
  x <- bounded_columns(plan, unlist(values), terms$limit[j])
  x <- each_class(x, nrow(terms$mean))
  z <- sprintf("((%s - %s) * %s)", x, number("mean"), number("scale"))
  sprintf("(%s - %s)", number("peak"), sprintf(plan$db$square, z))
}

# The tables keep every digit, since a plain model's classes often tie.
lookup_sql <- function(plan, terms, values, j, exact) {
  before <- cumsum(terms$size) - terms$size
  mapply(function(value, j) {
    table <- terms$table[, before[j] + seq_len(terms$size[j]), drop = FALSE]
    apart <- apart_entries(terms, j)
    binned_sql(plan, value, list(levels = terms$levels[[j]]), table, apart)
  }, values, j)
}

grid_sql <- function(plan, terms, values, j, exact) {
  before <- cumsum(terms$size) - terms$size
  used <- unique(c(terms$first[j], terms$second[j]))
  bins <- character(length(values))
  bins[used] <- mapply(bin_column, list(plan), values[used], terms$axes[used])
  sizes <- axis_sizes(terms$axes)
  mapply(function(j) {
    axes <- c(terms$first[j], terms$second[j])
    table <- terms$table[, before[j] + seq_len(terms$size[j]), drop = FALSE]
    cell <- cell_sql(bins[axes], sizes[axes[1L]])
    table_sql(plan$db, short_table(table, !exact), cell, near_digits)
  }, j)
}

# kCountLimit in src/core/score/terms.h.
count_limit <- 1e280

linear_sql <- function(plan, terms, values, j, exact) {
  db <- plan$db
  x <- bounded_columns(plan, unlist(values), count_limit)
  plan$unfit <- c(plan$unfit, paste(x, "< 0"))
  factors <- list(
    base = sprintf("CASE WHEN %s >= 0 THEN 1 END", x),
    step = sprintf("SIGN(%s)", x), slope = x, factorial = rep("0", length(x))
  )
  if (length(terms$factorial) > 0L) {
    varies <- apply(terms$factorial[, j, drop = FALSE], 2L, function(part) {
      any(part != part[1L])
    })
    needed <- varies | exact | !is.null(terms$floor)
    factors$factorial[needed] <-
      add_columns(plan, log_factorial_sql(db, x[needed]))
  }
  present <- names(factors)[lengths(terms[names(factors)]) > 0L]
  products <- lapply(present, function(part) {
    factor <- each_class(factors[[part]], nrow(terms[[part]]))
    paste(sql_number(db, terms[[part]][, j]), "*", factor)
  })
  sprintf("(%s)", do.call(paste, c(products, sep = " + ")))
}

# Stirling's series at x + 9, where it is right to 1e-11. Most engines have no
# lgamma().
log_factorial_sql <- function(db, x) {
  n <- sprintf("(%s + 9)", x)
  rising <- sprintf(paste0("(%1$s + ", 1:8, ")", collapse = " * "), x)
  series <- sprintf(
    paste(
      "(%1$s - 0.5) * %2$s - %1$s + %3$s - %4$s + 1 / (12 * %1$s) -",
      "POWER(%1$s, -3) / 360 + POWER(%1$s, -5) / 1260 - POWER(%1$s, -7) / 1680"
    ),
    n, sprintf(db$ln, n), sql_number(db, log(2 * pi) / 2),
    sprintf(db$ln, rising)
  )
  sprintf(
    "CASE WHEN %1$s > 1e18 THEN %1$s * (%2$s - 1) WHEN %1$s >= 0 THEN %3$s END",
    x, sprintf(db$ln, x), series
  )
}
