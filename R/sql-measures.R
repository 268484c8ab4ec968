# The scan that nb_evaluate() needs: the rows' predictions, summed within narrow
# bins of each class's log odds.

# A row for each class `k` and occupied `bin` of the `breaks`, cut again at each
# `tenth` of probability. With no breaks, each distinct log odds is a bin.
#
# It has the rows' `weight`, which is that of the class's `own` rows, of its
# `rivals` in the model and of `unknown` classes. `balanced` is the rivals'
# weight if each class weighed 1. It has their `low` and `high` log odds, their
# `least` probability, and the weighted sums of `p`, `brier` and `log_loss`.
#
# Class 0 stands for the answers: its bins are the cells of the confusion table.
fetch_predictions <- function(rows, scorer, labels, rule, breaks) {
  db <- rows$db
  long <- predictions_by_class(rows, scorer, labels, rule, breaks)
  own <- sql_case("truth = k", 1L, otherwise = 0L)
  unknown <- paste("truth >", length(scorer$classes))
  unknown <- sql_case(unknown, 1L, otherwise = 0L)
  held <- sprintf(db$greatest, "p", sql_number(db, loss_floor))
  sums <- c(
    own = own, unknown = unknown, rivals = paste("1 -", own, "-", unknown),
    balanced = sprintf("(1 - %s - %s) * balance", own, unknown), p = "p",
    brier = sprintf(db$square, sprintf("(%s - p)", own)),
    log_loss = paste0("-", own, " * ", sprintf(db$ln, held))
  )
  aggregates <- c(
    weight = "SUM(w)", low = "MIN(z)", high = "MAX(z)", least = "MIN(p)",
    stats::setNames(weighted_sum(rows, sums), names(sums))
  )
  keys <- "k, bin, tenth"
  most <- max_cells() / length(aggregates)
  sums <- sql_as(sql_double(db, aggregates), paste0("s_", names(aggregates)))
  found <- fetch(db, select_query(
    c(keys, sums), long, paste0(" GROUP BY ", keys, limit_clause(most))
  ), "predictions by class")
  if (nrow(found) > most) {
    abort(
      "The ranks of ", count_of(length(scorer$classes), "class", "classes"),
      " need over ", format_count(floor(most)), " sums. Raise ",
      "options(nbayes.max_cells)."
    )
  }
  if (anyNA(found)) abort_unscored_rows()
  stats::setNames(found, sub("^s_", "", names(found)))
}

# kLeastProbability in src/core/metrics/losses.cpp.
loss_floor <- 1e-15

# In an engine, the log odds of a class that is ruled out.
lowest_log_odds <- -1e300

# A query with a row for each row and class. It is made long before it is
# binned, so that it needs one column for each class and one search in all.
predictions_by_class <- function(rows, scorer, labels, rule, breaks) {
  db <- rows$db
  plan <- scoring_plan(rows, scorer, spare = 8L)
  gaps <- gaps_sql(plan, score_sql(plan, scorer, exact = FALSE))
  k <- seq_along(gaps)
  answer <- class_sql(plan, gaps, as.character(k), rule$cost, rule$cutoff)
  truth <- sql_integer(db, labels$class, rows$carried[["y"]])
  shared <- c(
    truth = truth, total = sql_fold(exp_sql(gaps)),
    balance = sql_element(db, 1 / labels$totals, truth),
    cell = sprintf(
      "%s + %d * (CAST(%s AS INTEGER) - 1)", truth, labels$classes, answer
    ),
    lead_odds = lead_odds_sql(plan, gaps)
  )
  names(gaps) <- paste0("gap", k)
  cases <- list(k = c(0L, k), gap = c(sql_number(db, 0), names(gaps)))
  wide <- scored_query(rows, plan, c(shared, gaps))
  long <- db$unpivot(c("w", names(shared)), cases, wide)
  kept <- c("k", "w", "truth", "balance")
  table <- list(db = db, query = long, carried = kept, types = list(cell = 0))
  plan <- new_plan(table, spare = 0L)
  own <- exp_sql("gap")
  z <- paste("gap -", sprintf(db$ln, paste("total -", own)))
  z <- sql_case("gap = 0 AND total < 1.5", "lead_odds", otherwise = z)
  made <- add_columns(plan, c(z, paste(own, "/ total")))
  bin <- if (is.null(breaks)) made[1L] else interval_sql(plan, made[1L], breaks)
  columns <- c(
    z = made[1L], p = made[2L],
    bin = sql_double(db, sql_case("k = 0", "cell", otherwise = bin)),
    tenth = sql_double(db, sprintf("FLOOR(%s * 10)", made[2L]))
  )
  plan_query(plan, c(kept, sql_as(columns, names(columns))))
}

# How far each score is behind the best.
gaps_sql <- function(plan, scores) {
  best <- add_columns(plan, sql_fold(scores, plan$db$greatest), spare = TRUE)
  add_columns(plan, spare = TRUE, sprintf(
    "CASE WHEN %1$s - %2$s < %3$s THEN %3$s ELSE %1$s - %2$s END",
    scores, best, sql_number(plan$db, lowest_log_odds)
  ))
}

# The log odds of a class that leads alone, against all the others. They keep
# their digits where its probability rounds to 1.
lead_odds_sql <- function(plan, gaps) {
  db <- plan$db
  behind <- function(then, otherwise) {
    sprintf("CASE WHEN %s < 0 THEN %s ELSE %s END", gaps, then, otherwise)
  }
  second <- sql_fold(behind(gaps, sql_number(db, lowest_log_odds)), db$greatest)
  second <- add_columns(plan, second, spare = TRUE)
  rest <- sql_fold(behind(exp_sql(paste(gaps, "-", second)), 0L))
  rest <- add_columns(plan, rest, spare = TRUE)
  sprintf("-%s - %s", second, sprintf(db$ln, sprintf(db$greatest, rest, 1L)))
}
