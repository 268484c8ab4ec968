# Training sets of some of the rows, or some of the features.

# A training set with a copy of some of the rows, which may repeat.
training_rows <- function(training, rows,
                          weights = training$labels$weights[rows]) {
  table <- take_table_rows(training$table, rows)
  own <- label_table(table, training$y[rows], weights, training$inputs, "data")
  own$clusters <- training[["clusters"]][rows]
  replace(training[names(training) != "data"], names(own), own)
}

take_table_rows <- function(table, rows) {
  if (isS4(table$data)) check_installed("Matrix", "to read a sparse matrix")
  table$data <- if (is.list(table$data)) {
    lapply(table$data, column_rows, rows)
  } else {
    table$data[rows, , drop = FALSE]
  }
  table$rows <- length(rows)
  if (!is.null(table$missing)) table$missing <- which(rows %in% table$missing)
  if (!is.null(table$blocks)) {
    table$blocks <- lapply(table$blocks, take_table_rows, rows)
  }
  table
}

# The training set with only `features`. It keeps only their columns.
select_training <- function(training, features) {
  groups <- lapply(training$groups, function(group) {
    replace(group, "features", list(intersect(group$features, features)))
  })
  training$groups <- Filter(function(x) length(x$features) > 0L, groups)
  training$inputs <- select_inputs(training, features)
  table <- training$table
  texts <- names(table$blocks) %in% names(training$groups)
  training$table$blocks <- table$blocks[texts]
  if (!is.null(training$data)) {
    kept <- table$names %in% features
    training$data$x <- kept_data_columns(training$table, kept)
  }
  training
}

# Some columns of a feature table, with its blocks, as a model keeps them.
kept_data_columns <- function(table, kept) {
  if (is.list(table$data)) {
    columns <- stats::setNames(table$data, table$names)[kept]
    blocks <- lapply(table$blocks, `[[`, "data")
    return(new_data_frame(c(columns, blocks), table$rows))
  }
  structure(table$data[, kept, drop = FALSE], na_rows = table[["missing"]])
}

# The `inputs` of a summary or training set whose groups have only `features`.
select_inputs <- function(summary, features) {
  inputs <- summary$inputs
  if (!inputs$named) inputs$unselected <- inputs$unselected %||% inputs$names
  inputs$names <- inputs$names[inputs$names %in% features]
  inputs$selected <- TRUE
  summary$inputs <- inputs
  recipe <- inputs$recipe
  if (!is.null(recipe)) {
    terms <- formula_labels(summary)
    recipe$variables <- columns_behind(terms, recipe$derived)
    recipe$derived <- recipe$derived[names(recipe$derived) %in% terms]
    recipe$levels <- recipe$levels[names(recipe$levels) %in% recipe$variables]
    recipe$pairs <- Filter(function(x) all(x %in% features), recipe$pairs)
    inputs$recipe <- recipe
  }
  inputs
}

# The training set of a model's kept rows.
kept_training <- function(model) {
  data <- model$data
  table <- kept_table(model)
  training <- label_table(table, data$y, data$weights, model$inputs, "data")
  training$groups <- assign_groups(table, model$settings)
  training$data <- data
  with_clusters(training, data[["groups"]])
}
