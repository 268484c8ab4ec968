# Scores a lazy table inside its engine.

# The columns that predict() adds to a table: the `plan` that computes them,
# their `names`, and their `sql`. `request` has the `type`, the `cost` and the
# `cutoff`, which is NULL or list(class, at).
prediction_columns <- function(model, scorer, table, request) {
  type <- request$type
  classes <- engine_text(scorer$classes)
  names <- paste0(".pred_", if (type == "class") "class" else classes)
  check_result_names(table$db, setdiff(names(table$types), names), names)
  plan <- scoring_plan(table, scorer)
  values <- feature_values(model, table)
  scores <- score_sql(plan, scorer, values, exact = type == "log_joint")
  sql <- switch(type,
    class = class_sql(plan, scores, classes, request$cost, request$cutoff),
    log_joint = scores,
    posterior_sql(plan, scores, log = type == "log_prob")
  )
  list(plan = plan, names = names, sql = sql)
}

predict_remote <- function(model, scorer, newdata, type, cost, cutoff = NULL) {
  request <- list(type = type, cost = cost, cutoff = cutoff)
  table <- remote_table(newdata, "newdata")
  db <- table$db
  added <- prediction_columns(model, scorer, table, request)
  kept <- setdiff(names(table$types), added$names)
  columns <- c(sql_name(db, kept), sql_as(added$sql, sql_name(db, added$names)))
  # dbplyr puts a query as it is into a UNION, where it cannot start with WITH.
  query <- select_query("*", plan_query(added$plan, columns))
  with_query(newdata, query, c(kept, added$names))
}

# Engines rename or cut such columns without a word.
check_result_names <- function(db, kept, added) {
  names <- c(kept, added)
  key <- if (db$folds_case) tolower(names) else names
  unfit <- duplicated(key) | nchar(engine_text(names), "bytes") > db$name_bytes
  if (any(unfit)) {
    abort(
      db$engine, " cannot name the result's ", name_columns(names[unfit]), ": ",
      if (db$folds_case) "it ignores case" else "names have at most 63 bytes",
      ". Rename the classes, or use `type = \"class\"`."
    )
  }
}

# For each group, the value of each feature, or of each axis of a grid. Numbers
# are SQL already. An absent one that adds nothing is NULL. The attribute
# `unfit` has the conditions under which a row cannot be scored.
feature_values <- function(model, table, matched = match_table(model, table)) {
  read <- matched$read
  values <- Map(function(group, source) {
    terms <- group$terms
    if (terms$shape == "grid") {
      return(Map(function(feature, axis) {
        if (feature %in% matched$names || isTRUE(axis$missing)) {
          read(feature, is.null(axis$breaks))
        }
      }, names(terms$axes), terms$axes))
    }
    Map(function(position, feature) {
      if (isTRUE(position > 0L)) {
        read(feature, terms$shape == "lookup")
      } else if (!is.na(position) && length(terms$base) > 0L) {
        sql_number(table$db, 0)
      } else if (!is.null(terms[["apart"]])) {
        read(NA, terms$shape == "lookup")
      }
    }, source$position, group$features)
  }, model$groups, model_sources(matched$model, matched$columns))
  structure(values, unfit = matched$unfit)
}

# In SQLite any row may hold text, which sorts after every number.
stray_text_sql <- function(model, table, variables) {
  lookups <- Filter(function(x) x$terms$shape == "lookup", model$groups)
  types <- model$inputs$types
  labels <- c(
    joined(lookups, "features"),
    names(types)[types %in% c("text", "factor", "logical")]
  )
  open <- vapply(table$types, is.null, NA) & !variables %in% c(labels, NA)
  sprintf("%s > 9e999", sql_name(table$db, names(table$types)[open]))
}

# Matches a table's columns to a model's features. It gives the `names` of those
# that the table has, and read(feature, as_level), which is NULL in every row
# for the others. A number may be NaN. `model` and `columns` match in memory as
# the model and the table do.
match_table <- function(model, table) {
  inputs <- model$inputs
  recipe <- inputs$recipe
  check_no_words(lapply(recipe$derived, `[[`, "call"))
  for (block in joined(model$groups, "block")) abort_no_sql(block)
  # Columns are matched as in memory, on a frame with no rows and no types.
  columns <- new_data_frame(lapply(table$types, function(type) logical()), 0L)
  variables <- recipe$variables %||% inputs$names
  spelt <- match(names(columns), find_columns(table, variables))
  names(columns)[!is.na(spelt)] <- variables[spelt[!is.na(spelt)]]
  for (name in names(recipe$derived)) {
    model$inputs$recipe$derived[[name]]$call <- logical()
  }
  matched <- newdata_table(model, columns)$names
  variable <- variables[match(matched[seq_along(columns)], variables)]
  if (is.null(table$from)) {
    used <- names(table$types)[!is.na(variable)]
    table <- check_types(table, used, lazy = TRUE)
  }
  table$coded <- find_columns(table, names(recipe$levels))
  levels <- feature_levels(model)
  read <- function(feature, as_level) {
    if (!feature %in% matched) {
      none <- list(sql = sprintf(table$db$text, "NULL"), type = character())
      return(if (as_level) none else sql_number(table$db, NA))
    }
    term <- recipe$derived[[feature]]$call %||%
      names(table$types)[match(feature, matched)]
    # Every shape tests that a number is finite, which rules out NaN too.
    if (is.character(term) && !as_level) table$db$not_nan <- "%s"
    value <- term_value(table, term, recipe$scope, feature)
    if (as_level) {
      return(c(value, list(levels = as.character(levels[[feature]]))))
    }
    number_sql(table$db, value, feature_unit(inputs, feature))
  }
  list(
    names = matched, read = read, model = model, columns = columns,
    unfit = stray_text_sql(model, table, variable)
  )
}

feature_unit <- function(inputs, feature) {
  unname(inputs$units[match(feature, names(inputs$units))]) %||% NA
}

# The first class with the highest score, or with the least expected cost.
class_sql <- function(plan, scores, classes, cost = NULL, cutoff = NULL) {
  db <- plan$db
  if (!is.null(cutoff) && length(classes) > 1L) {
    k <- cutoff$class
    prob <- posterior_sql(plan, scores, log = FALSE)[k]
    return(sql_case(
      paste(prob, c(">=", "<"), sql_number(db, cutoff$at)),
      c(sql_string(db, classes[k]), class_sql(plan, scores[-k], classes[-k]))
    ))
  }
  if (!is.null(cost)) {
    prob <- posterior_sql(plan, scores, log = FALSE)
    gains <- apply(-cost, 2L, function(gain) {
      sql_fold(paste(sql_number(db, gain), "*", prob))
    })
    scores <- add_columns(plan, gains, spare = TRUE)
  }
  # DuckDB copies the subject of a CASE into each of its branches.
  best <- add_columns(plan, sql_fold(scores, db$greatest), spare = TRUE)
  sql_case(scores, sql_string(db, classes), best)
}

posterior_sql <- function(plan, scores, log) {
  db <- plan$db
  best <- add_columns(plan, sql_fold(scores, db$greatest), spare = TRUE)
  gaps <- sprintf("(%s - %s)", scores, best)
  odds <- add_columns(plan, exp_sql(gaps), spare = TRUE)
  total <- add_columns(plan, sql_fold(odds), spare = TRUE)
  if (log) {
    sprintf("(%s - %s)", gaps, sprintf(db$ln, total))
  } else {
    sprintf("(%s / %s)", odds, total)
  }
}

# EXP() raises an error where it would underflow.
exp_sql <- function(x) {
  sprintf("CASE WHEN %1$s < -690 THEN 0 ELSE EXP(%1$s) END", x)
}
