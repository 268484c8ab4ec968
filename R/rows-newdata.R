# Matches new data to a model's features.

# New data as a feature table whose names are the model's, with the derived
# features added.
newdata_table <- function(model, newdata, argument = "newdata") {
  inputs <- model$inputs
  recipe <- inputs$recipe
  variables <- recipe$variables %||% inputs$names
  if (is_plain_vector(newdata)) {
    # A vector is one row, unless the model has a single column that it can be.
    column <- length(variables) == 1L && !variables %in% names(newdata)
    newdata <- if (column) list(newdata) else as.list(newdata)
  }
  if (inherits(newdata, "table") && !is.null(recipe)) {
    newdata <- as.data.frame(newdata)
  }
  table <- as_feature_table(newdata, argument)
  table$names <- matched_names(table, variables, model, argument)
  if (isTRUE(inputs[["former_words"]]) && isS4(table$data)) {
    table$names <- former_names(table$names, variables)
  }
  if (has_fitted_terms(model)) check_needed_columns(model, table, argument)
  if (length(recipe$derived) == 0L) {
    return(table)
  }
  add_derived(table, recipe, isTRUE(model$settings$blank_missing))
}

# A fitted term has an effect for a missing value, which every row would get.
# An absent term of a vocabulary counts 0.
check_needed_columns <- function(model, table, argument) {
  inputs <- model$inputs
  given <- c(table$names, names(table$blocks))
  if (all((inputs$recipe$variables %||% inputs$names) %in% given)) {
    return(invisible())
  }
  optional <- lapply(model$groups, function(group) {
    terms <- absent_is_zero(group, table, inputs)
    if (terms) group$features else group$features[group$unobserved]
  })
  needed <- setdiff(formula_labels(model), unlist(optional))
  needed <- columns_behind(needed, inputs$recipe$derived)
  absent <- setdiff(needed, given)
  if (length(absent) == 0L) {
    return(invisible())
  }
  if (!any(c(needed, inputs$names) %in% given)) {
    report_absent(absent, FALSE, table, inputs)
  }
  abort(
    "`", argument, "` lacks ", name_columns(absent), ". ",
    fitted_subject(model), " needs all its columns. Check the names, or add ",
    "a column of NA if its values really are unknown."
  )
}

absent_is_zero <- function(group, table, inputs) {
  group_kind(group)$input == "counts" && (inputs$vocabulary || isS4(table$data))
}

# The names under which a table's columns are the model's `variables`.
matched_names <- function(table, variables, model, argument) {
  if (identical(table$names, variables)) {
    return(variables)
  }
  inputs <- model$inputs
  table$names <- restored_names(table$names, variables, model)
  named <- inputs$named && !is.null(table$names)
  if (named || any(table$names %in% variables)) {
    names <- complete_names(table)
    check_unique_names(names, variables, argument)
    return(names)
  }
  # After nb_select(), unnamed data may still have all its columns.
  count <- count_columns(table)
  if (count == length(inputs$unselected)) variables <- inputs$unselected
  if (count != length(variables)) {
    abort(
      "`", argument, "` has ", count_of(count, "column"), " and the model has ",
      format_count(length(variables)), ". Without names on both sides they ",
      "match by position, so the numbers must agree."
    )
  }
  variables
}

# data.frame() and read.csv() turn "a b" into "a.b". data.frame() calls a
# matrix's columns X1, X2, and as.data.frame() calls them V1, V2. This gives
# such `names` as the model's `variables` spell them.
restored_names <- function(names, variables, model) {
  absent <- variables[match(variables, names, 0L) == 0L]
  if (length(absent) == 0L || is.null(names) || has_vocabulary(model)) {
    return(names)
  }
  extra <- which(!names %in% variables)
  if (model$inputs$named) {
    place <- match(names[extra], make.names(absent))
    unmade <- is.na(place)
    place[unmade] <- match(make.names(names[extra][unmade]), absent)
  } else {
    place <- match(chartr("VX", "XV", names[extra]), absent)
    if (sum(!is.na(place)) < length(variables)) place[] <- NA
  }
  replace(names, extra[!is.na(place)], absent[place[!is.na(place)]])
}

# The training rows that the model keeps, as a feature table. The caller's
# `argument` takes others.
kept_table <- function(model, argument = NULL) {
  x <- model[["data"]]$x
  if (is.null(x)) {
    abort(
      "This model does not keep its training rows. Pass ",
      if (is.null(argument)) "the data" else paste0("them as `", argument, "`"),
      ", or fit it with `keep_data = TRUE`."
    )
  }
  if (kept_rows_changed(model)) {
    abort(
      "The training rows have changed since the fit, as they do when ",
      "data.table sorts or edits a data frame in place. Pass the data, or fit ",
      "on a data.table::copy() of it."
    )
  }
  table <- as_feature_table(x, "data")
  table$names <- plain_features(model)
  table
}

kept_rows_changed <- function(model) {
  stored <- model[["fingerprint"]]
  !is.null(stored) && !identical(fingerprint(model$data), stored)
}

# The kept rows as list(table, labels), or NULL if there are none to trust.
kept_labels <- function(model) {
  data <- model[["data"]]
  if (!is.null(data$x) && !kept_rows_changed(model)) {
    labels <- new_labels(data$y, length(model$classes), data$weights)
    list(table = kept_table(model), labels = labels)
  }
}

# The source of each of the model's groups, for new data or, if that is NULL,
# for the training rows. It warns of what could not be matched.
model_sources <- function(model, newdata) {
  table <- if (is.null(newdata)) {
    kept_table(model)
  } else {
    newdata_table(model, newdata)
  }
  sources <- lapply(model$groups, group_source, table, model$inputs)
  absent <- unseen <- NULL
  matched <- FALSE
  for (source in sources) {
    absent <- c(absent, source$absent)
    unseen <- c(unseen, source$unseen)
    matched <- matched || isTRUE(source$matched)
  }
  if (!matched || length(absent) > 0L) {
    report_absent(absent, matched, table, model$inputs)
  }
  if (length(unseen) > 0L) warn_unseen(unseen[!duplicated(names(unseen))])
  sources
}

# `absent` lists what the table lacks, and `matched` says if it has anything.
group_source <- function(group, table, inputs) {
  own <- likelihood(group$likelihood)
  if (!is.null(own$source)) {
    return(own$source(group, table, inputs))
  }
  features <- group$features
  block <- group[["block"]]
  rows <- table$rows
  table <- group_table(group, table)
  if (is.null(table)) {
    source <- new_source(list(), rows, rep(NA_integer_, length(features)))
    return(c(source, list(absent = block)))
  }
  position <- feature_positions(features, table)
  matched <- !anyNA(position) || !is.null(block) || !all(is.na(position))
  absent <- NULL
  if (anyNA(position)) {
    if (absent_is_zero(group, table, inputs)) position[is.na(position)] <- 0L
    absent <- features[setdiff(which(is.na(position)), group$unobserved)]
  }
  # The model knows nothing of a feature that was missing throughout.
  if (length(group$unobserved) > 0L) position[group$unobserved] <- NA
  source <- if (own$kind$input == "levels") {
    known_level_source(table, position, features, group$stats$levels)
  } else {
    number_source(table, position, features, inputs$units)
  }
  source$missing_rows <- table[["missing"]]
  c(source, list(absent = absent, matched = matched))
}

report_absent <- function(absent, matched, table, inputs) {
  if (!matched && length(absent) == 0L) {
    # A short document can lack every term, so this is no error.
    warn(
      "None of the model's terms is in `newdata`, so every count in its ",
      count_of(table$rows, "row"), " is taken as 0. The model has ",
      quote_names(inputs$names), "."
    )
    return(invisible())
  }
  given <- table$names
  derived <- inputs$recipe$derived
  absent <- setdiff(columns_behind(absent, derived), given)
  if (!matched) {
    abort(
      "`newdata` has none of the model's columns. It needs ",
      quote_names(absent), if (length(given) > 0L) ", but has ",
      quote_names(given), ".",
      if (any(grepl("$", names(derived), fixed = TRUE))) {
        " Write the formula as `y ~ x, data = d`, not as `d$y ~ d$x`."
      }
    )
  }
  warn(
    "`newdata` lacks ", name_columns(absent), ", which the prediction treats ",
    "as missing. Check the column names."
  )
}

warn_unseen <- function(unseen) {
  shown <- utils::head(unseen, 5L)
  values <- vapply(shown, function(x) quote_values(unlist(x), most = 3L), "")
  warn(
    "Levels never seen in training are left out of the prediction: ",
    enumerate(paste0(values, " in `", names(shown), "`"), length(unseen)), "."
  )
}

warn_infinite <- function(features) {
  if (length(features) > 0L) {
    warn("Inf and -Inf are treated as missing in ", name_columns(features), ".")
  }
}

# Rows with known classes, for a fitted model: list(x, y, weights). `y` is NULL
# to take it from the model's formula, and `weights` is unevaluated.
labelled_rows <- function(model, data, y, weights, caller) {
  recipe <- model$inputs$recipe
  if (is.null(y) && is.null(recipe)) {
    abort("This model was fitted on `x` and `y`, so pass the classes as `y`.")
  }
  columns <- if (is.data.frame(data)) unclass(data)
  if (!is.null(y)) {
    weights <- evaluate_expression(weights, columns, caller)
    return(list(x = data, y = y, weights = weights))
  }
  table <- formula_table(data)
  response <- recipe$response
  if (is_call_to(response, "$")) response <- as.name(response[[3L]])
  if (!any(all.vars(response) %in% table$names)) {
    abort(
      "`data` lacks the response ", quote_names(all.vars(response)),
      ". Pass the classes as `y`."
    )
  }
  weights <- weights %||% training_weights(recipe, table$names)
  weights <- evaluate_expression(weights, table$data, caller)
  list(
    x = new_data_frame(table$data, table$rows),
    y = evaluate_expression(
      recipe$labelling %||% response, table$data, recipe$scope
    ),
    weights = multiply_weights(weights, table$counts, table$rows)
  )
}

# The column that held the weights in training, if new rows have it.
training_weights <- function(recipe, columns) {
  if (isTRUE(recipe$weights %in% columns)) as.name(recipe$weights)
}
