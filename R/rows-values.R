# A model's features one at a time, as plain values, for the methods that bin
# them anew.

# The levels of each plain feature, by name. A number has NULL.
feature_levels <- function(model) {
  features <- plain_features(model)
  levels <- stats::setNames(vector("list", length(features)), features)
  for (group in plain_view(model)$groups) {
    if (group_kind(group)$input == "levels") {
      levels[match(group$features, features)] <- group$stats$levels
    }
  }
  axes <- model$groups[["binned"]]$terms$axes
  own <- axes[!duplicated(names(axes))]
  levels[match(names(own), features)] <- lapply(own, `[[`, "levels")
  lapply(levels, function(own) own[!is.na(own)])
}

# The column at `position` as numbers or, given `levels`, as level numbers, with
# `unseen_level` for any other label. All that scores as missing is NA.
plain_values <- function(table, position, levels, units) {
  if (is.na(position)) {
    return(rep(if (is.null(levels)) NA_real_ else NA_integer_, table$rows))
  }
  name <- table$names[position]
  values <- if (is.null(levels)) {
    numbers <- source_values(number_source(table, position, name, units), 1L)
    replace(numbers, is.infinite(numbers), NA)
  } else {
    source <- known_level_source(table, position, name, list(levels))
    source_values(source, 1L, unseen_level)
  }
  if (length(table$missing) > 0L) values[table$missing] <- NA
  values
}

# The rows that a model keeps, or else those of `data`, as a feature `table`
# with their `weights`. New rows have weights if the model's named a column.
weighted_rows <- function(model, data, argument) {
  if (is.null(data)) {
    table <- kept_table(model, argument)
    return(list(table = table, weights = model$data$weights))
  }
  table <- newdata_table(model, data, argument)
  if (table$rows == 0L) abort("`", argument, "` has no rows.")
  recipe <- model$inputs$recipe
  weights <- if (!is.null(recipe) && inherits(data, "table")) {
    as.vector(data)
  } else if (length(recipe$weights) > 0L) {
    table_columns(table, match(recipe$weights, table$names))[[1L]]
  }
  weights <- check_weights(weights, table$rows)
  if (sum(weights %||% 1) == 0) {
    abort("Every row of `", argument, "` has a weight of 0.")
  }
  list(table = table, weights = weights)
}
