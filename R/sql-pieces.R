# Piecewise terms as SQL. These hold most of a wide model's numbers, so each
# feature is written in the shortest of three forms that gives its values.

piecewise_sql <- function(plan, terms, values, j, exact) {
  before <- cumsum(terms$size) - terms$size
  classes <- nrow(terms$coefficients) %/% 3L
  mapply(function(value, j) {
    owned <- before[j] + seq_len(terms$size[j])
    parts <- lapply(0:2, function(power) {
      rows <- power * classes + seq_len(classes)
      terms$coefficients[rows, owned, drop = FALSE]
    })
    pieces <- list(
      knots = terms$knots[owned], limit = terms$limit[j], parts = parts
    )
    apart <- apart_entries(terms, j)
    if (!is.null(terms$floor) || !is_step(pieces) && !is_line(pieces)) {
      return(with_apart(plan, curve_sql(plan, value, pieces), value, apart))
    }
    table <- short_table(parts[[1L]], !exact)
    apart$table <- short_table(apart$table, !exact)
    if (is_step(pieces)) {
      return(binned_sql(plan, value, step_axis(pieces), table, apart))
    }
    line <- line_sql(plan, value, pieces$knots[-1L], table[, -1L, drop = FALSE])
    with_apart(plan, line, value, apart)
  }, values, j)
}

with_apart <- function(plan, sql, value, apart) {
  if (length(apart$values) == 0L) {
    return(sql)
  }
  db <- plan$db
  x <- finite_columns(plan, value)
  when <- ifelse(
    is.na(apart$values), paste(x, "IS NULL"),
    paste(x, "=", sql_number(db, apart$values))
  )
  vapply(seq_along(sql), function(k) {
    entries <- apart$table[k, ]
    if (all(entries == 0) && is.na(sql[k])) {
      return(NA_character_)
    }
    sql_case(when, sql_number(db, entries), otherwise = stats::na.omit(sql[k]))
  }, "")
}

is_step <- function(pieces) isTRUE(all(unlist(pieces$parts[-1L]) == 0))

# No value gets past the limit to a break out there.
step_axis <- function(pieces) {
  breaks <- pieces$knots[-1L]
  breaks[breaks <= -pieces$limit] <- -Inf
  list(breaks = replace(breaks, breaks > pieces$limit, Inf))
}

# Whether straight lines join the values at the knots, with flat ends.
is_line <- function(pieces) {
  knots <- pieces$knots
  last <- length(knots)
  value <- pieces$parts[[1L]]
  slope <- pieces$parts[[2L]]
  rise <- slope[, -last] * each_class(diff(knots), nrow(value))
  isTRUE(
    last > 2L && all(pieces$parts[[3L]] == 0, slope[, c(1L, last)] == 0) &&
      all(diff(knots[-1L]) > 0, abs(knots[-1L]) <= pieces$limit) &&
      all(abs(value[, -last] + rise - value[, -1L]) < 10^-table_decimals)
  )
}

# Each piece has one end at an odd knot and one at an even knot. With an array
# for either kind, each value is written once, and no slope at all.
line_sql <- function(plan, value, knots, table) {
  db <- plan$db
  last <- length(knots)
  odd <- seq_len(last) %% 2L == 1L
  x <- finite_columns(plan, value)
  piece <- add_columns(plan, interval_sql(plan, x, knots[-c(1L, last)]))
  index <- sprintf(db$half, paste(piece, "+", 2:1))
  ends <- sql_number(db, knots[c(1L, last)])
  beyond <- paste(x, c("<", ">"), ends)
  at <- add_columns(plan, c(
    sql_case(beyond, ends, otherwise = sprintf(db$flush, x)),
    sql_element(db, knots[odd], index[1L]),
    sql_element(db, knots[!odd], index[2L])
  ))
  share <- add_columns(
    plan, sprintf("(%1$s - %2$s) / (%3$s - %2$s)", at[1L], at[2L], at[3L])
  )
  apply(table, 1L, function(values) {
    if (all(values == 0)) {
      return(NA_character_)
    }
    sprintf(
      "(%2$s * (1 - %1$s) + %3$s * %1$s)", share,
      sql_element(db, values[odd], index[1L], near_digits),
      sql_element(db, values[!odd], index[2L], near_digits)
    )
  })
}

curve_sql <- function(plan, value, pieces) {
  db <- plan$db
  x <- bounded_columns(plan, value, pieces$limit)
  piece <- add_columns(plan, interval_sql(plan, x, pieces$knots[-1L]))
  offset <-
    add_columns(plan, paste(x, "-", sql_element(db, pieces$knots, piece)))
  part <- lapply(pieces$parts, function(table) {
    sql <- table_sql(db, table, piece)
    replace(sql, is.na(sql), "0")
  })
  sprintf(
    "(%2$s + %1$s * (%3$s + %1$s * %4$s))",
    sprintf(db$flush, offset), part[[1L]], part[[2L]], part[[3L]]
  )
}
