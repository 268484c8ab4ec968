# Summaries of a lazy table, whose statistics the engine computes.

# `subset` and `weights` are unevaluated.
remote_summary <- function(formula, data, subset, weights, na_action, settings,
                           caller) {
  rows <- remote_formula_rows(formula, data, subset, weights, caller)
  rows$features <- remote_features(rows)
  rows$filters <- c(rows$filters, na_filters(na_action, rows))
  recipe <- learn_derived(rows$parsed, rows$types, rows$scope, 0L)
  recipe$values <- NULL
  recipe <- c(recipe, rows$reserved)
  types <- feature_types(rows)
  inputs <- describe_inputs(types, settings, recipe)
  read <- setdiff(intersect(recipe$variables, rows$used), inputs$names)
  inputs$types[read] <- column_types(column_table(rows$types[read], 0L))
  summarise_remote(
    rows, list(inputs = inputs, groups = assign_groups(types, settings))
  )
}

remote_formula_rows <- function(formula, data, subset, weights, caller,
                                pairs = FALSE, groups = NULL) {
  table <- remote_table(data, "data")
  columns <- names(table$types)
  table$reserved <- argument_columns(weights, groups, columns)
  table$parsed <- parse_formula(formula, columns, unlist(table$reserved), pairs)
  scope <- environment(formula) %||% caller
  if (!reads_columns(groups, table) &&
    !is.null(evaluate_argument(groups, NULL, scope, caller))) {
    abort("With a lazy table, `groups` must name a column, without quotes.")
  }
  rows <- remote_rows(table, table$parsed, scope, list(subset, weights, groups))
  rows$weight <- argument_value(rows, weights, scope, caller)
  subset <- argument_value(rows, subset, scope, caller)
  rows$filters <- if (!is.null(subset)) truth_sql(rows$db, subset)
  rows
}

# The summary of a lazy table's rows, for nb_update().
remote_chunk <- function(model, data, y, weights, caller) {
  inputs <- model$inputs
  recipe <- inputs$recipe
  if (is.null(recipe) || !is.null(y)) {
    abort(
      "A lazy table can only update a model that was fitted by formula, and ",
      "takes no `y`. Fit it by formula, and join the models with nb_merge()."
    )
  }
  table <- remote_table(data, "data")
  weights <- weights %||% training_weights(recipe, names(table$types))
  parsed <- list(
    response = recipe$response, names = inputs$names,
    derived = lapply(recipe$derived, `[[`, "call")
  )
  table$coded <- names(recipe$levels)
  rows <- remote_rows(table, parsed, recipe$scope, list(weights))
  rows$features <- remote_features(rows)
  rows$weight <- argument_value(rows, weights, caller, caller)
  training <- list(table = feature_types(rows), inputs = inputs)
  summarise_remote(rows, extend_training(training, model))
}

# The training rows: the table, with the columns that are `used`, the value of
# the `class`, and the features' `terms`. A plain column's term is its name.
# With no response, all the rows are of one class.
remote_rows <- function(table, parsed, scope, arguments) {
  check_no_words(parsed$derived)
  table$db$progress <- scan_progress(table$db)
  plain <- setdiff(parsed$names, names(parsed$derived))
  calls <- c(parsed$derived, parsed$response, arguments)
  used <- find_columns(table, c(plain, unlist(lapply(calls, all.vars))))
  table$used <- intersect(used, names(table$types))
  rows <- check_types(table, table$used)
  rows$scope <- scope
  rows$terms <- replace(
    as.list(stats::setNames(nm = parsed$names)), names(parsed$derived),
    parsed$derived
  )
  response <- parsed$response
  rows$class <- if (is.null(response)) {
    constant_value(rows$db, 1, "class")
  } else {
    training_value(response, deparse1(response), rows)
  }
  rows
}

remote_features <- function(rows) {
  Map(training_value, rows$terms, names(rows$terms), MoreArgs = list(rows))
}

training_value <- function(term, name, rows) {
  variables <- if (is.character(term)) term else all.vars(term)
  if (all(is.na(find_columns(rows, variables)))) {
    abort(
      "The table has no column for ", quote_names(name), ". It has ",
      quote_names(names(rows$types)), "."
    )
  }
  term_value(rows, term, rows$scope, name)
}

# A feature table with no rows.
feature_types <- function(rows) {
  column_table(lapply(rows$features, `[[`, "type"), 0L)
}

# The value of `subset` or `weights`, or NULL.
argument_value <- function(table, expression, scope, caller) {
  if (!reads_columns(expression, table)) {
    if (is.null(evaluate_argument(expression, NULL, scope, caller))) {
      return(NULL)
    }
    abort(
      "The rows of a lazy table have no order, so `subset` and `weights` must ",
      "be computed from its columns, which ", quote_names(deparse1(expression)),
      " is not."
    )
  }
  scope <- argument_scope(expression, names(table$types), scope, caller)
  expression_value(table, expression, scope)
}

na_filters <- function(na_action, rows) {
  is_one_of <- function(names) {
    choices <- c(names, mget(names, asNamespace("stats")))
    any(vapply(choices, identical, NA, na_action))
  }
  if (is_one_of(c("na.omit", "na.exclude"))) {
    values <- c(list(rows$class), rows$features %||% remote_features(rows))
    return(vapply(values, function(value) {
      blank <- isTRUE(rows$blank_missing) && is_text(value$type)
      sprintf(if (blank) rows$db$not_blank else "%s IS NOT NULL", value$sql)
    }, ""))
  }
  if (!is.null(na_action) && !is_one_of("na.pass")) {
    abort(
      "On a lazy table, `na.action` must be na.pass or na.omit. Drop other ",
      "rows with dplyr::filter()."
    )
  }
}

# The rows with the `sql` of each feature as its kind of statistics reads it,
# and the sums that it `needs`.
with_feature_sql <- function(rows, training) {
  kinds <- lapply(training$groups, group_kind)[by_feature(training)]
  rows$sql <- as.character(Map(function(value, kind) {
    if (kind$input == "levels") {
      key_sql(rows$db, value)
    } else {
      number_sql(rows$db, value, feature_unit(training$inputs, value$name))
    }
  }, rows$features, kinds))
  rows$needs <- lapply(unname(kinds), function(kind) {
    switch(kind$input,
      numbers = c("n", "sum", "squares"),
      counts = c("n", if (kind$binary) "present" else "sum", "least", "most")
    )
  })
  rows
}

# `training` has the `inputs` and `groups` of a training set.
summarise_remote <- function(rows, training) {
  for (bw in joined(lapply(training$groups, `[[`, "settings"), "bw")) {
    if (!is.null(raw_bandwidth_rule(bw))) {
      abort(
        "`bw = \"", bw, "\"` needs the raw values, which stay in the ",
        "database. Use \"nrd0\" or \"nrd\", or give `bw` as a number."
      )
    }
  }
  rows <- fetch_sums(with_feature_sql(rows, training))
  check_has_rows(rows$totals, rows$count)
  training[c("classes", "fractional")] <- rows[c("classes", "fractional")]
  training$labels <- rows["totals"]
  training$table <- list(rows = rows$count)
  summary <- new_summary(training, function(group) {
    j <- match(group$features, training$inputs$names)
    group$stats <- switch(group_kind(group)$name,
      levels = fetch_levels(rows, j), moments = fetch_moments(rows, j),
      bins = fetch_bins(rows, j, group$settings),
      sums = count_stats(rows, j, group_kind(group))
    )
    group
  })
  shapes <- lapply(summary$groups, function(x) c(x, x$stats["levels"]))
  check_model_size(shapes, length(rows$classes))
  summary
}
