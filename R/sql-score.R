# Score terms as SQL: one function for each shape of src/core/score/terms.h.
#
# A plan is a query that grows by layers. Each shape takes the plan, a group's
# terms and the values of its features `j`. It gives a term for each class and
# feature, with the class varying fastest, that is NULL for a missing value.

new_plan <- function(table) {
  plan <- new.env(parent = emptyenv())
  plan$db <- table$db
  plan$layers <- table$query
  plan$width <- length(table$types)
  plan$prefix <- "nb_"
  while (any(startsWith(tolower(names(table$types)), plan$prefix))) {
    plan$prefix <- paste0(plan$prefix, "_")
  }
  plan
}

# Computes expressions once, as the columns of a new layer, and gives their
# names. If that would leave under `spare` columns, it gives them back to be
# computed wherever they are used.
add_layer <- function(plan, sql, spare = plan$spare) {
  if (length(sql) == 0L || plan$width + length(sql) + spare > plan$db$columns) {
    return(sprintf("(%s)", sql))
  }
  names <- paste0(plan$prefix, plan$width + seq_along(sql))
  plan$width <- plan$width + length(sql)
  layer <- select_from_plan(plan, c("*", sql_as(sql, names)))
  plan$layers <- c(plan$layers, paste0(layer, plan$db$fence))
  names
}

select_from_plan <- function(plan, columns) {
  sprintf(
    "SELECT %s\nFROM nbayes_layer_%d",
    paste(columns, collapse = ",\n  "), length(plan$layers)
  )
}

# Layers are named, since nesting them overflows the parser of older
# versions of SQLite.
plan_query <- function(plan, columns) {
  layers <- paste0(
    "nbayes_layer_", seq_along(plan$layers), " AS (\n", plan$layers, "\n)"
  )
  paste0("WITH ", comma_list(layers), "\n", select_from_plan(plan, columns))
}

# The score of each class. Without `exact`, what all classes share may be left
# out. `values` holds each group's feature values, with NULL for the missing.
score_sql <- function(plan, scorer, values, exact) {
  db <- plan$db
  offset <- scorer$offset
  plan$spare <- 2L * length(offset) + 2L
  parts <- Map(function(terms, values) {
    j <- which(!vapply(values, is.null, NA))
    if (length(j) == 0L) {
      return(NULL)
    }
    shape <- switch(terms$shape,
      quadratic = quadratic_sql, lookup = lookup_sql, linear = linear_sql,
      piecewise = piecewise_sql, grid = grid_sql, abort_damaged()
    )
    sql <- as.character(shape(plan, terms, values[j], j, exact))
    sql <- matrix(sql, length(offset))
    array(sprintf("COALESCE(%s, 0)", floor_sql(db, sql, terms)), dim(sql))
  }, scorer$terms, values)
  parts <- do.call(cbind, c(list(sql_number(db, offset)), parts))
  scores <- apply(parts, 1L, sql_fold)
  if (!is.null(plan$negative)) {
    # A lazy query cannot stop at a negative count, so that row gets no answer.
    negative <- sql_fold(plan$negative, "(%s OR %s)")
    flag <- sprintf("CASE WHEN %s THEN NULL ELSE 0 END", negative)
    scores <- paste(scores, "+", add_layer(plan, flag))
  }
  add_layer(plan, scores, spare = 0L)
}

floor_sql <- function(db, sql, terms) {
  if (is.null(terms$floor) || terms$shape == "lookup") {
    return(sql)
  }
  floor <- sql_number(db, terms$floor)
  sprintf(
    "CASE WHEN %1$s <= %2$s THEN %3$s ELSE %1$s END", sql, floor[1L], floor[2L]
  )
}

# The values within +-limit, and NULL for those that are not finite.
bounded_layer <- function(plan, values, limit) {
  db <- plan$db
  x <- unlist(values)
  add_layer(plan, sprintf(
    paste(
      "CASE WHEN ABS(%1$s) <= %2$s THEN %3$s",
      "WHEN ABS(%1$s) < %4$s THEN SIGN(%1$s) * %2$s END"
    ),
    x, sql_number(db, limit), sprintf(db$flush, x), db$infinity
  ))
}

quadratic_sql <- function(plan, terms, values, j, exact) {
  number <- function(part) sql_number(plan$db, terms[[part]][, j])
  x <- each_class(bounded_layer(plan, values, terms$limit[j]), nrow(terms$mean))
  z <- sprintf("((%s - %s) * %s)", x, number("mean"), number("scale"))
  sprintf("(%s - %s)", number("peak"), sprintf(plan$db$square, z))
}

lookup_sql <- function(plan, terms, values, j, exact) {
  db <- plan$db
  level <- add_layer(plan, mapply(
    level_sql, values, terms$levels[j],
    MoreArgs = list(db = db)
  ))
  before <- cumsum(terms$size) - terms$size
  mapply(element_terms, before[j], terms$size[j], level,
    MoreArgs = list(db = db, table = terms$table)
  )
}

# Here `j` are the axes that have values, and the terms are those of the pairs.
grid_sql <- function(plan, terms, values, j, exact) {
  db <- plan$db
  numeric <- vapply(values, is.character, NA)
  values[numeric] <- add_layer(plan, unlist(values[numeric]))
  bin <- add_layer(plan, mapply(function(x, axis) {
    if (is.null(axis$breaks)) {
      return(level_sql(db, x, axis$levels))
    }
    bins <- seq_len(length(axis$breaks) + 1L)
    tree <- sql_tree(x, sql_number(db, axis$breaks), bins)
    sql_case(sprintf("ABS(%s) < %s", x, db$infinity), tree)
  }, values, terms$axes[j]))
  rows <- axis_sizes(terms$axes)[terms$first]
  before <- cumsum(terms$size) - terms$size
  pairs <- which(terms$first %in% j & terms$second %in% j & terms$size > 0L)
  cell <- add_layer(plan, sprintf(
    "%s + %.0f * (%s - 1)", bin[match(terms$first[pairs], j)], rows[pairs],
    bin[match(terms$second[pairs], j)]
  ))
  mapply(element_terms, before[pairs], terms$size[pairs], cell,
    MoreArgs = list(db = db, table = terms$table)
  )
}

# For each class, the `index`th of the `size` columns that follow `before`.
element_terms <- function(before, size, index, db, table) {
  table <- table[, before + seq_len(size), drop = FALSE]
  apply(table, 1L, sql_element, db = db, index = index)
}

# kCountLimit in src/core/score/terms.h.
count_limit <- 1e280

linear_sql <- function(plan, terms, values, j, exact) {
  db <- plan$db
  x <- bounded_layer(plan, values, count_limit)
  plan$negative <- c(plan$negative, paste(x, "< 0"))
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
      add_layer(plan, log_factorial_sql(db, x[needed]))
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

piecewise_sql <- function(plan, terms, values, j, exact) {
  db <- plan$db
  x <- bounded_layer(plan, values, terms$limit[j])
  before <- cumsum(terms$size) - terms$size
  owned <- lapply(j, function(j) before[j] + seq_len(terms$size[j]))
  piece <- add_layer(plan, mapply(function(x, owned) {
    breaks <- terms$knots[owned[-1L]]
    if (length(breaks) == 0L) "1" else paste("1 +", sql_interval(db, x, breaks))
  }, x, owned))
  offset <- add_layer(plan, mapply(function(x, owned, piece) {
    paste(x, "-", sql_element(db, terms$knots[owned], piece))
  }, x, owned, piece))
  mapply(function(owned, piece, offset) {
    coefficients <- terms$coefficients[, owned, drop = FALSE]
    part <- apply(coefficients, 1L, sql_element, db = db, index = piece)
    part <- matrix(part, ncol = 3L)
    sprintf(
      "(%2$s + %1$s * (%3$s + %1$s * %4$s))",
      sprintf(db$flush, offset), part[, 1L], part[, 2L], part[, 3L]
    )
  }, owned, piece, offset)
}
