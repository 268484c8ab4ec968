# From the user's data to a training set: a feature `table` with its `labels`,
# `classes`, the `inputs` that describe its columns, and its `groups`. The
# user's argument `groups`, which is about rows, becomes its `clusters`.

check_xy_given <- function(no_x, no_y, y = "y") {
  if (no_x || no_y) {
    abort(
      "`", if (no_x) "x" else y, "` is missing. Give a formula first and ",
      "then `data`, or the features as `x` and the classes as `", y, "`."
    )
  }
}

xy_training <- function(x, y, weights, settings, groups = NULL) {
  if (is.character(x) && length(x) == 1L && grepl("~", x, fixed = TRUE)) {
    abort("The formula is a string. Remove its quotes, or use as.formula().")
  }
  if (inherits(y, "formula") || inherits(x, "tbl_lazy")) {
    abort("Give a formula first and then the data, as in (class ~ ., data).")
  }
  # `y` may be a column of a data.table, whatever `x` is.
  if (settings$keep_data && is.factor(y)) y <- y[]
  training <- new_training(own_rows(x, x, settings), y, weights, settings)
  with_clusters(training, check_groups(groups, training$table$rows))
}

with_clusters <- function(training, groups) {
  if (is.null(groups)) {
    return(training)
  }
  lacking <- sum(is.na(groups) & !is.na(training$labels$class))
  if (lacking > 0L) {
    abort(
      "`groups` is missing for ", count_of(lacking, "row"), ". Give such a ",
      "row a group, which may be its own, or leave it out."
    )
  }
  training$clusters <- groups
  if (!is.null(training$data)) training$data$groups <- groups
  training
}

# `subset` and `weights` are unevaluated.
formula_training <- function(formula, data, subset, weights, na_action,
                             settings, caller, ...) {
  rows <- formula_rows(
    formula, data, subset, weights, na_action, caller, ...,
    blank_missing = isTRUE(settings$blank_missing)
  )
  kept <- own_rows(rows[c("x", "y")], data, settings)
  training <- new_training(kept$x, kept$y, rows$weights, settings, rows$recipe)
  if (length(rows$recipe$derived) > 0L && !is.null(data)) {
    columns <- formula_table(data)
    read <- intersect(rows$recipe$variables, columns$names)
    read <- column_types(column_table(columns$data[read], columns$rows))
    training$inputs$types[names(read)] <- read
  }
  with_clusters(training, rows$groups)
}

# A data.table is edited in place, so a model that keeps its rows needs a copy.
# Loose vectors may be the columns of one.
own_rows <- function(rows, data, settings) {
  loose <- !inherits(data, "data.frame") && is.null(dim(data)) &&
    isNamespaceLoaded("data.table")
  shared <- settings$keep_data && (loose || inherits(data, "data.table")) &&
    requireNamespace("data.table", quietly = TRUE)
  if (shared) data.table::copy(rows) else rows
}

# `recipe` is there for a formula: see learn_derived().
new_training <- function(x, y, weights, settings, recipe = NULL) {
  argument <- if (is.null(recipe)) "x" else "data"
  table <- as_feature_table(x, argument)
  named <- !is.null(table$names)
  table$names <- complete_names(table)
  # data.table::setnames() edits the names of any data frame in place.
  if (is.list(table$data)) table$names <- table$names[seq_along(table$names)]
  inputs <- describe_inputs(table, settings, recipe, named, argument)
  if (isTRUE(settings$blank_missing)) y <- blanks_to_na(y)
  training <- label_table(table, y, weights, inputs, argument)
  training$groups <- assign_groups(table, settings)
  training$guessed <- is.null(settings$likelihood)
  if (settings$keep_data) {
    x <- if (is.list(table$data) || is_sparse(x)) x else table$data
    training$data <- list(x = x, y = training$y)
    # A copy, since they may be a column of a data.table.
    training$data$weights <- training$labels$weights[TRUE]
  }
  training
}

# The one description of the training columns, for new data in memory and in
# SQL. CONTRIBUTING.md lists its fields.
describe_inputs <- function(table, settings, recipe, named = TRUE,
                            argument = "data") {
  names <- table$names
  if (length(table$blocks) > 0L) {
    names <- c(names, joined(table$blocks, "names"))
  }
  check_unique_names(names, names, argument)
  if (length(names) == 0L) {
    abort(
      "There are no features to fit: `", argument, "` needs ",
      if (length(table$blocks) > 0L) "a word in its text." else
        "a column besides the classes."
    )
  }
  if (!is.null(names(settings$likelihood))) {
    check_named_likelihoods(settings$likelihood, table)
  }
  list(
    names = names, named = named, recipe = recipe, sparse = isS4(table$data),
    vocabulary = !is.list(table$data) || settings$every_column,
    units = table_units(table), types = column_types(table)
  )
}

# The type of each column of a data frame, by name.
column_types <- function(table) {
  if (!is.list(table$data)) {
    return(NULL)
  }
  types <- names(column_kinds)[table$kinds]
  for (j in seq_along(types)[types == "other"]) {
    column <- table$data[[j]]
    types[j] <- c(
      intersect(c("Date", "POSIXct", "difftime"), class(column)),
      if (is.character(column)) "text" else "double"
    )[1L]
  }
  names(types) <- table$names
  types
}

# The units of the columns that hold dates or durations, by name.
table_units <- function(table) {
  classed <- seq_along(table$kinds)[table$kinds == column_kinds[["other"]]]
  if (length(classed) == 0L) {
    return(character())
  }
  units <- vapply(classed, function(j) time_unit(table$data[[j]]), "")
  stats::setNames(units, table$names[classed])[!is.na(units)]
}

label_table <- function(table, y, weights, inputs, argument) {
  response <- inputs$recipe$response %||% quote(y)
  if (NROW(y) != table$rows) {
    abort_lengths(table$rows, NROW(y), argument, response)
  }
  weights <- check_weights(weights, table$rows)
  y <- as_classes(y, deparse1(response), weights)
  classes <- attr(y, "levels")
  labels <- new_labels(y, length(classes), weights)
  if (sum(labels$totals) > 0) warn_unlabelled(labels, deparse1(response))
  list(
    table = table, y = y, labels = labels, classes = classes, inputs = inputs,
    fractional = fractional_classes(labels, classes)
  )
}

# More rows for a model, with its likelihood for each column that it has seen a
# value of. Only an open vocabulary gains features.
extend_training <- function(training, model) {
  table <- training$table
  features <- plain_features(model)
  known <- observed_likelihoods(without_blocks(model))
  if (has_open_vocabulary(model)) {
    features <- table$names
    check_unique_names(features, features, "data")
    name <- model$groups[[1L]]$likelihood
    known <- stats::setNames(rep(name, length(features)), features)
  }
  absent <- setdiff(
    c(if (!has_vocabulary(model)) features, joined(model$groups, "block")),
    c(table$names, names(table$blocks))
  )
  if (length(absent) > 0L) {
    derived <- model$inputs$recipe$derived
    abort(
      "The new rows lack ", name_columns(columns_behind(absent, derived)),
      ". Add it, filled with NA if it is unknown."
    )
  }
  if (isTRUE(model$inputs$selected)) {
    for (group in model$groups[names(table$blocks)]) {
      table$blocks[[group$id]]$names <- group$features
    }
  }
  chosen <- unname(known[match(features, names(known))])
  fresh <- features[is.na(chosen)]
  columns <- table_columns(table, match(fresh, table$names))
  own <- column_table(stats::setNames(columns, fresh), table$rows)
  chosen[is.na(chosen)] <- default_likelihoods(own, model$settings)
  training$groups <- assign_groups(table, model$settings, features, chosen)
  units <- table_units(table)
  training$inputs$units <- c(model$inputs$units, units[names(units) %in% fresh])
  training$inputs$names <- c(features, joined(table$blocks, "names"))
  training$inputs$types <- column_types(table)
  training$more <- TRUE
  training
}

# The source of each group of a training set. A term that it lacks counts 0.
training_sources <- function(training, blanks = TRUE) {
  lapply(training$groups, function(group) {
    table <- group_table(group, training$table)
    position <- feature_positions(group$features, table, absent = 0L)
    source <- if (group_kind(group)$input == "levels") {
      training_level_source(table, position, group$features, blanks)
    } else {
      number_source(table, position, group$features, training$inputs$units)
    }
    source$missing_rows <- table[["missing"]]
    source
  })
}

# data.table can edit any data frame in place, and a model shares its columns.
# A copy would take longer than the fit, and so would reading every value of a
# large table. Sorting one, or changing a column, shows in any few of its rows.
fingerprint <- function(data) {
  if (is.list(data$x)) core_fingerprint(data, most_fingerprinted)
}

most_fingerprinted <- 300000L
