# A plan is a query that computes columns of its own, each once, from those of
# a table and from each other. Each goes in the first layer that has its inputs,
# and is dropped after its last use, since engines limit a layer's columns.

# The most columns that one term keeps alive in a layer: see curve_sql().
columns_per_term <- 5L

# `spare` columns are held back for the results.
new_plan <- function(table, spare) {
  plan <- new.env(parent = emptyenv())
  db <- plan$db <- table$db
  plan$query <- table$query
  plan$kept <- c(table$carried, sql_name(db, names(table$types)))
  plan$room <- db$columns - length(plan$kept) - spare
  # With less room, the layers would cost more than they save.
  plan$layered <- plan$room >= db$columns / 8
  plan$prefix <- "nb_"
  while (any(grepl(paste0("^.?", plan$prefix), tolower(plan$kept)))) {
    plan$prefix <- paste0(plan$prefix, "_")
  }
  plan$sql <- character()
  plan$depth <- integer()
  plan$inputs <- plan$shared <- list()
  plan$floor <- 0L
  plan
}

# Makes columns of expressions, and gives their names. A table that leaves no
# room gets the expressions back, unless they are among the `spare` columns.
add_columns <- function(plan, sql, spare = FALSE) {
  if (!spare && !plan$layered) {
    return(sprintf("(%s)", sql))
  }
  open <- function() replace(plan$sql, plan$depth <= plan$floor, NA)
  fresh <- unique(sql[!sql %in% open()])
  inputs <- columns_in(plan, fresh)
  depth <- vapply(inputs, function(j) max(plan$depth[j], plan$floor) + 1L, 0L)
  plan$sql <- c(plan$sql, fresh)
  plan$inputs <- c(plan$inputs, inputs)
  plan$depth <- c(plan$depth, depth)
  paste0(plan$prefix, match(sql, open()), recycle0 = TRUE)
}

# A label that looks like a column's name only keeps that column for longer.
columns_in <- function(plan, sql) {
  pattern <- paste0("(?<=", plan$prefix, ")[0-9]+")
  found <- gregexpr(pattern, sql, perl = TRUE, useBytes = TRUE)
  lapply(regmatches(sql, found), function(digits) {
    j <- as.double(digits)
    j[j >= 1 & j <= length(plan$sql)]
  })
}

# How many terms to work on at a time.
plan_batch <- function(plan) {
  if (plan$layered) plan$room %/% columns_per_term else .Machine$integer.max
}

# Later columns go in later layers, where the earlier ones' room is free again.
end_batch <- function(plan) plan$floor <- max(plan$depth, 0L)

# Layers are named, since nesting them overflows the parser of older versions
# of SQLite.
plan_query <- function(plan, columns) {
  top <- max(plan$depth, 0L) + 1L
  last_use <- integer(length(plan$sql))
  last_use[unlist(columns_in(plan, columns))] <- top
  for (j in rev(seq_along(last_use))) {
    inputs <- if (last_use[j] > 0L) plan$inputs[[j]]
    last_use[inputs] <- pmax(last_use[inputs], plan$depth[j])
  }
  names <- paste0(plan$prefix, seq_along(last_use))
  depths <- sort(unique(plan$depth[last_use > 0L]))
  layer <- paste0("nbayes_", c(0L, seq_along(depths)))
  layers <- vapply(seq_along(depths), function(i) {
    earlier <- plan$depth < depths[i]
    own <- plan$depth == depths[i] & last_use > 0L
    all_live <- !any(earlier & last_use %in% depths[i])
    keep <- c(plan$kept, names[earlier & last_use > depths[i]])
    if (all_live) keep <- paste0(layer[i], ".*")
    plan$db$layer(plan, keep, plan$sql[own], names[own], layer[i])
  }, "")
  paste0(
    "WITH ", comma_list(paste0(layer, " AS (\n", c(plan$query, layers), "\n)")),
    "\nSELECT ", paste(columns, collapse = ",\n  "), "\nFROM ",
    layer[length(layer)]
  )
}
