# Scores a lazy table inside its engine.

# The columns that predict() adds to a table: the `plan` that computes them,
# their `names`, and their `sql`. `request` has the `type`, and any `cost`,
# `cutoff` as list(class, at), or `contrast` from score_contrast().
prediction_columns <- function(model, scorer, table, request) {
  type <- request$type
  scorer <- table_scorer(model, scorer, table)
  if (type == "terms") {
    return(term_columns(model, scorer, table, request$contrast))
  }
  classes <- engine_text(scorer$classes)
  names <- paste0(".pred_", if (type == "class") "class" else classes)
  check_result_names(table, names, "the classes, or use `type = \"class\"`")
  plan <- scoring_plan(table, scorer)
  scores <- score_sql(plan, scorer, exact = type == "log_joint")
  sql <- switch(type,
    class = class_sql(plan, scores, classes, request$cost, request$cutoff),
    log_joint = scores,
    posterior_sql(plan, scores, log = type == "log_prob")
  )
  list(plan = plan, names = names, sql = sql)
}

# What each term adds to the log odds of two classes, or to a card's points.
term_columns <- function(model, scorer, table, contrast) {
  terms <- joined(model$groups, "features")
  order <- order(match(terms, model$inputs$names))
  names <- paste0(".term_", engine_text(terms[order]))
  check_result_names(table, names, "the features")
  plan <- scoring_plan(table, scorer, spare = length(terms))
  columns <- rep(NA_character_, length(terms))
  flags <- NULL
  visit_terms(plan, scorer, FALSE, function(sql, term) {
    flags <<- c(flags, unfit_flag(plan))
    sql <- replace(sql, is.na(sql), "0")[rev(contrast$classes), , drop = FALSE]
    sql <- apply(sql, 2L, paste, collapse = " - ")
    own <- unique(term)
    sums <- vapply(own, function(t) {
      sql_fold(stats::na.omit(c(columns[t], sql[term == t])))
    }, "")
    columns[own] <<- add_columns(plan, sums, spare = TRUE)
  })
  columns <- replace(columns, is.na(columns), "0")[order]
  if (length(flags) > 0L) columns <- paste(columns, "+", sql_fold(flags))
  list(plan = plan, names = names, sql = sql_double(plan$db, columns))
}

predict_remote <- function(model, scorer, newdata, request) {
  assumed <- inherits(newdata, "nbayes_assumed")
  table <- if (assumed) unclass(newdata) else remote_table(newdata, "newdata")
  db <- table$db
  added <- prediction_columns(model, scorer, table, request)
  if (assumed) {
    return(assumed_query(table, added, request$type))
  }
  kept <- setdiff(names(table$types), added$names)
  columns <- c(sql_name(db, kept), sql_as(added$sql, sql_name(db, added$names)))
  # dbplyr puts a query as it is into a UNION, where it cannot start with WITH.
  query <- select_query("*", plan_query(added$plan, columns))
  with_query(newdata, query, c(kept, added$names))
}

# Engines rename or cut such columns without a word. `source` says what the
# `added` names come from.
check_result_names <- function(table, added, source) {
  db <- table$db
  names <- c(setdiff(names(table$types), added), added)
  if (length(names) > db$columns) {
    abort(
      "The result would have ", format_count(length(names)), " columns, and ",
      db$engine, " allows ", format_count(db$columns), "."
    )
  }
  key <- if (db$folds_case) tolower(names) else names
  unfit <- duplicated(key) | nchar(engine_text(names), "bytes") > db$name_bytes
  if (any(unfit)) {
    abort(
      db$engine, " cannot name the result's ", name_columns(names[unfit]), ": ",
      if (db$folds_case) "it ignores case" else "names have at most 63 bytes",
      ". Rename ", source, "."
    )
  }
}

# The scorer with all of match_table(), and by group the `values` of each
# feature, or those of each term's axes. Numbers are SQL already. An absent one
# that adds nothing is NULL.
table_scorer <- function(model, scorer, table) {
  matched <- match_table(model, table)
  # On no rows, this only checks that the model is whole.
  in_core(core_imputed_scores(scorer, matched$sources))
  scorer$values <- Map(function(group, source) {
    terms <- group$terms
    if (is_binned(group)) {
      values <- lapply(terms$axes, matched$read_axis)
      return(Map(function(a, b) values[c(a, b)], terms$first, terms$second))
    }
    Map(function(position, feature) {
      if (isTRUE(position > 0L)) {
        matched$read(feature, terms$shape == "lookup")
      } else if (!is.na(position) && length(terms$base) > 0L) {
        sql_number(table$db, 0)
      }
    }, source$position, group$features)
  }, model$groups, matched$sources)
  c(scorer, matched)
}

# In SQLite any row may hold text, which sorts after every number.
stray_text_sql <- function(model, table, variables) {
  types <- model$inputs$types
  labels <- c(
    names(Filter(Negate(is.null), feature_levels(model))),
    names(types)[types %in% c("text", "factor", "logical")]
  )
  open <- vapply(table$types, is.null, NA) & !variables %in% c(labels, NA)
  sprintf("%s > 9e999", sql_name(table$db, names(table$types)[open]))
}

# Matches a table's columns to a model's features. It gives their values by
# read(feature, as_level) and read_axis(axis). A number may be NaN. A feature
# that the table lacks, or that training never saw, is NULL in every row.
# `sources` have no rows, and a row that meets a condition in `unfit` no score.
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
  binned <- model$groups[["binned"]]
  known <- setdiff(matched, binned$features[binned$unobserved])
  read <- function(feature, as_level) {
    if (!feature %in% known) {
      none <- list(sql = sprintf(table$db$text, "NULL"), type = character())
      return(if (as_level) none else sql_number(table$db, NA))
    }
    term <- recipe$derived[[feature]]$call %||%
      names(table$types)[match(feature, matched)]
    # Every shape tests that a number is finite, which rules out NaN too.
    if (is.character(term) && !as_level) table$db$not_nan <- "%s"
    value <- term_value(table, term, recipe$scope, feature)
    if (as_level) {
      return(value)
    }
    number_sql(table$db, value, feature_unit(inputs, feature))
  }
  list(
    read = read, sources = model_sources(model, columns),
    read_axis = function(axis) read(axis$feature, has_levels(axis)),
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
