# Scoring with no connection, for a table that is assumed to have the training
# columns. Its other columns are unknown, and must pass through all the same.

# As a remote_table(), with the table itself as `from`. Where the engine can
# pack a whole row into a column, that one is `carried` along. predict() takes
# it for a lazy table, and gives the query.
assumed_table <- function(db, from, model) {
  kinds <- assumed_types(model)
  types <- list(
    double = double(), integer = integer(), logical = logical(),
    text = character(), factor = character(), Date = .Date(double()),
    POSIXct = .POSIXct(double()),
    difftime = if (is.null(db$duration)) double() else .difftime(0, "secs")[0L]
  )
  if (db$open_types) types[c("double", "integer", "difftime")] <- list(NULL)
  names <- sql_name(db, names(kinds))
  note <- paste0("-- ", gsub("[[:cntrl:]]", " ", names), ": ", kinds, "\n")
  columns <- sql_as(paste0("nbayes_rows.", names), names)
  from <- paste("\nFROM", from, "AS nbayes_rows")
  query <- paste(c(
    "-- Assumes the types that these columns had in training.\n", note,
    "SELECT ", comma_list(c(sql_as(db$pack, "nbayes_row"), columns)),
    if (!is.null(db$pack)) from
  ), collapse = "")
  types <- stats::setNames(types[kinds], names(kinds))
  carried <- if (!is.null(db$pack)) "nbayes_row"
  structure(
    list(db = db, query = query, types = types, from = from, carried = carried),
    class = c("nbayes_assumed", "tbl_lazy")
  )
}

# The type of each column that the model reads. A model of a matrix, or of
# format 1, has none stored, so its units and levels must tell.
assumed_types <- function(model) {
  inputs <- model$inputs
  units <- inputs$units
  levels <- Filter(Negate(is.null), feature_levels(model))
  units[units %in% names(duration_seconds)] <- "difftime"
  known <- c(
    inputs$types, units,
    vapply(c(levels, inputs$recipe$levels), type_of_labels, "")
  )
  for (term in inputs$recipe$derived) {
    by_label <- any(all.names(term$call) %in% c("%in%", "factor", "as.factor"))
    if (by_label && !all(term$needs %in% names(known))) {
      abort(
        "The model does not record the type of ", name_columns(term$needs),
        ". Fit it again, or pass a connection as `con`."
      )
    }
  }
  variables <- inputs$recipe$variables %||% inputs$names
  types <-
    c(known, "double")[match(variables, names(known), length(known) + 1L)]
  stats::setNames(types, variables)
}

type_of_labels <- function(labels) {
  if (identical(labels, c("FALSE", "TRUE"))) {
    return("logical")
  }
  numbers <- as.character(suppressWarnings(as.double(labels)))
  if (identical(labels, numbers)) "double" else "text"
}

# The most that a function takes in older versions of SQLite.
most_arguments <- 100L

# `added` are the prediction_columns().
assumed_query <- function(table, added, type) {
  db <- table$db
  plan <- added$plan
  results <- added$sql
  names <- sql_name(db, added$names)
  if (!is.null(db$pack)) {
    row <- sprintf(db$unpack, "nbayes_row")
    return(plan_query(plan, c(row, sql_as(results, names))))
  }
  # In SQLite, only the argument of a function in FROM can see the row.
  batches <- vapply(in_batches(results, most_arguments), comma_list, "")
  all <- comma_list(sprintf("JSON_ARRAY(%s)", batches))
  all <- sprintf("JSON_ARRAY(JSON_ARRAY(%s))", all)
  # Older versions write infinity as Inf, and cannot read that back.
  if (type != "class") all <- sprintf("REPLACE(%s, 'Inf', '9e999')", all)
  i <- seq_along(names) - 1L
  each <- sprintf(
    "JSON_EXTRACT(nbayes.value, '$[%d][%d]')",
    i %/% most_arguments, i %% most_arguments
  )
  paste0(
    "SELECT nbayes_rows.*, ", comma_list(sql_as(each, names)), table$from,
    ", JSON_EACH((\n", plan_query(plan, all), "\n)) AS nbayes"
  )
}
