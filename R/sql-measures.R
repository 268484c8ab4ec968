# The scan that nb_evaluate() needs: the rows' predictions, summed within narrow
# bins of each class's log odds.

# A row for each class `k`, true class `y` and occupied `bin` of that class's
# `breaks`, cut again at each `tenth` of probability. It has the rows' `weight`,
# their `low` and `high` log odds and `least` probability, and weighted sums: of
# the probability `p`, of its squared errors as a `miss` and as a `hit`, of its
# `loss`, and of whether the class was `chosen`.
fetch_predictions <- function(rows, scorer, values, breaks, cost, cutoff) {
  db <- rows$db
  k <- as.character(seq_along(breaks))
  plan <- scoring_plan(rows, scorer, spare = 3L * length(k))
  scores <- score_sql(plan, scorer, values, exact = FALSE)
  answer <- add_columns(plan, class_sql(plan, scores, k, cost, cutoff), TRUE)
  odds <- add_columns(plan, log_odds_sql(plan, scores), spare = TRUE)
  cases <- list(
    p = posterior_sql(plan, scores, log = FALSE), z = odds,
    bin = unlist(Map(interval_sql, list(plan), odds, breaks)),
    chosen = sprintf("CASE WHEN %s = '%s' THEN 1 ELSE 0 END", answer, k)
  )
  names <- lapply(stats::setNames(nm = names(cases)), paste0, k)
  columns <- stats::setNames(unlist(cases), unlist(names))
  wide <- scored_query(rows, plan, columns)
  long <- select_query(
    c("*", sql_as(sql_double(db, "FLOOR(p * 10)"), "tenth")),
    unpivot_query(db, c("y", "w"), c(list(k = k), names), wide)
  )
  held <- sprintf(db$greatest, "p", sql_number(db, loss_floor))
  sums <- c(
    p = "p", miss = sprintf(db$square, "p"), hit = "(1 - p) * (1 - p)",
    loss = paste0("-", sprintf(db$ln, held)), chosen = "chosen"
  )
  aggregates <- c(
    weight = "SUM(w)", low = "MIN(z)", high = "MAX(z)", least = "MIN(p)",
    stats::setNames(weighted_sum(rows, sums), names(sums))
  )
  keys <- "k, y, bin, tenth"
  most <- max_cells() / length(aggregates)
  sums <- sql_as(sql_double(db, aggregates), paste0("s_", names(aggregates)))
  found <- fetch(db, select_query(
    c(keys, sums), long, paste0(" GROUP BY ", keys, limit_clause(most))
  ), "predictions by class")
  if (nrow(found) > most) {
    abort(
      "The ranks of ", count_of(length(k), "class", "classes"), " need over ",
      format_count(floor(most)), " sums. Raise options(nbayes.max_cells)."
    )
  }
  if (anyNA(found)) abort_unscored_rows()
  stats::setNames(found, sub("^s_", "", names(found)))
}

# kLeastProbability in src/core/metrics/validation.cpp.
loss_floor <- 1e-15

# Each class's log odds against all the others. They stay finite, and keep their
# digits where a probability rounds to 0 or 1.
log_odds_sql <- function(plan, scores) {
  db <- plan$db
  column <- function(sql) add_columns(plan, sql, spare = TRUE)
  lowest <- sql_number(db, -1e300)
  best <- column(sql_fold(scores, db$greatest))
  gaps <- sprintf("(%s - %s)", scores, best)
  gaps <- column(sql_case_each(paste(gaps, "<", lowest), lowest, gaps))
  behind <- paste(gaps, "< 0")
  second <- column(sql_fold(sql_case_each(behind, gaps, lowest), db$greatest))
  leaders <- column(sql_fold(sql_case_each(behind, 0L, 1L)))
  # The odds of those behind, in units of the first of them, and of the best.
  rest <- sql_case_each(behind, exp_sql(paste(gaps, "-", second)), 0L)
  rest <- column(sql_fold(rest))
  total <- column(sprintf("%s + %s * %s", leaders, rest, exp_sql(second)))
  others <- sprintf("%s - %s", total, exp_sql(gaps))
  alone <- sprintf("%s = 0 AND %s = 1", gaps, leaders)
  sql_case_each(
    alone,
    sprintf("-%s - %s", second, sprintf(db$ln, sprintf(db$greatest, rest, 1L))),
    paste(gaps, "-", sprintf(db$ln, others))
  )
}

sql_case_each <- function(when, then, otherwise) {
  sprintf("CASE WHEN %s THEN %s ELSE %s END", when, then, otherwise)
}
