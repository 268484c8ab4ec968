# Score terms as SQL: one function for each shape of src/core/score/terms.h.
#
# Each shape takes a plan, a group's terms and the values of its features `j`.
# It gives a term for each class and feature, with the class varying fastest.
# A term is NA if it is always 0, and in the engine NULL counts as 0.

# A plan that holds back columns for the scores, odds and results of each class,
# for the inputs of the imputation, and `spare` more.
scoring_plan <- function(table, scorer, spare = 0L) {
  own <- 3L * length(scorer$offset) + length(scorer$imputation$term) + 4L
  new_plan(table, own + spare)
}

# The score of each class. Without `exact`, what all classes share may be left
# out. `scorer` is a table_scorer().
score_sql <- function(plan, scorer, exact) {
  scores <- sql_number(plan$db, scorer$offset)
  visit_terms(plan, scorer, exact, function(sql, term) {
    sql <- cbind(scores, sql, unfit_flag(plan))
    sums <- apply(sql, 1L, function(x) sql_fold(x[!is.na(x)]))
    scores <<- add_columns(plan, unname(sums), spare = TRUE)
  })
  scores
}

# Calls use(sql, term) for as many terms at a time as the plan has room for, and
# then for what is imputed. `sql` is a matrix with a row per class, and `term`
# numbers its columns among the features of all groups.
visit_terms <- function(plan, scorer, exact, use) {
  plan$unfit <- scorer$unfit
  values <- scorer$values
  group <- rep(seq_along(values), lengths(values))
  feature <- sequence(lengths(values))
  imputation <- scorer$imputation
  # The group of binned terms comes first.
  inputs <- if (!is.null(imputation)) unpack_terms(scorer$terms[[1L]])
  value <- function(i) values[[1L]][[imputation$term[i]]][[1L]]
  summaries <- character(length(imputation$term))
  present <- which(lengths(do.call(c, lapply(values, as.list))) > 0L)
  for (batch in in_batches(present, plan_batch(plan))) {
    sql <- do.call(cbind, lapply(unique(group[batch]), function(g) {
      j <- feature[batch][group[batch] == g]
      sql <- shape_sql(plan, scorer$terms[[g]], values[[g]][j], j, exact)
      matrix(sql, length(scorer$offset))
    }))
    for (i in which(imputation$term %in% batch)) {
      classes <- c(imputation$high[i], imputation$low[i])
      own <- cbind(classes, match(imputation$term[i], batch))
      # As columns, the two terms are written once for both of their uses.
      used <- own[!is.na(sql[own]), , drop = FALSE]
      sql[used] <- add_columns(plan, sql[used])
      term <- inputs[[imputation$term[i]]]
      summaries[i] <- summary_column(plan, term, value(i), sql[own], classes)
    }
    use(sql, batch)
    end_batch(plan)
  }
  for (batch in in_batches(imputation$targets, plan_batch(plan))) {
    term <- imputation$term[joined(batch, "input")]
    sql <- Map(function(target, term) {
      axis <- term$axes[[1L]]
      imputed_sql(plan, target, axis, value(target$input), summaries, exact)
    }, batch, inputs[term])
    use(do.call(cbind, sql), rep(term, vapply(sql, ncol, 0L)))
    end_batch(plan)
  }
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

shape_sql <- function(plan, terms, values, j, exact) {
  shape <- switch(terms$shape,
    quadratic = quadratic_sql, lookup = lookup_sql, linear = linear_sql,
    piecewise = piecewise_sql, binned = binned_sql, abort_damaged()
  )
  sql <- as.character(shape(plan, terms, values, j, exact))
  if (!is.null(terms$floor) && terms$shape != "lookup") {
    floor <- sql_number(plan$db, terms$floor)
    template <- "CASE WHEN %1$s <= %2$s THEN %3$s ELSE %1$s END"
    sql <- sprintf(template, sql, floor[1L], floor[2L])
  }
  if (terms$shape == "binned") sql else or_zero(sql)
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
    level <- add_columns(plan, level_sql(plan$db, value, terms$levels[[j]]))
    table_sql(plan$db, table, level)
  }, values, j)
}

piecewise_sql <- function(plan, terms, values, j, exact) {
  db <- plan$db
  before <- cumsum(terms$size) - terms$size
  mapply(function(value, j) {
    own <- before[j] + seq_len(terms$size[j])
    knots <- terms$knots[own]
    x <- bounded_columns(plan, value, terms$limit[j])
    piece <- add_columns(plan, interval_sql(plan, x, knots[-1L]))
    offset <- add_columns(plan, paste(x, "-", sql_element(db, knots, piece)))
    by_power <- table_sql(db, terms$coefficients[, own, drop = FALSE], piece)
    by_power <- matrix(replace(by_power, is.na(by_power), "0"), ncol = 3L)
    sprintf(
      "(%2$s + %1$s * (%3$s + %1$s * %4$s))",
      sprintf(db$flush, offset), by_power[, 1L], by_power[, 2L], by_power[, 3L]
    )
  }, values, j)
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
