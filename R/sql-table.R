# A lazy table as a query with typed columns, and the one way to run a query.

# `types` holds a zero-length vector for each column, or NULL where only the
# values can tell. check_types() must see the columns that are read.
remote_table <- function(data, argument) {
  db <- sql_dialect(dbplyr::remote_con(data))
  query <- as.character(dbplyr::remote_query(data))
  names <- colnames(data)
  check_unique_names(names, names, argument)
  plain <- sql_as(sql_name(db, names), paste0("c", seq_along(names)))
  empty <- fetch(db, select_query(plain, query, no_rows))
  types <- stats::setNames(as.list(empty), names)
  table <- list(db = db, query = query, types = types, declared = types)
  if (db$open_types) {
    open <- !vapply(types, function(x) is.character(x) || is.object(x), NA)
    table$types[open] <- list(NULL)
  }
  table
}

# The table's spelling of each name, or NA.
find_columns <- function(table, names) {
  columns <- names(table$types)
  names <- as.character(names)
  position <- match(names, columns)
  if (anyNA(position)) {
    position <- match(engine_text(names), engine_text(columns))
  }
  columns[position]
}

# A lazy table like `table`, over another query. dplyr::tbl() would have the
# engine plan the query just to learn its `columns`.
with_query <- function(table, query, columns) {
  source <- dbplyr::remote_src(table)
  fresh <- dbplyr::tbl_sql("nbayes", source, dbplyr::sql(query), vars = columns)
  # sparklyr and arrow add fields of their own.
  fields <- c(unclass(fresh), unclass(table))
  fresh <- structure(fields[!duplicated(names(fields))], class = class(table))
  groups <- intersect(dplyr::group_vars(table), columns)
  fresh <- dplyr::group_by(fresh, !!!lapply(groups, as.name))
  frame <- dbplyr::op_frame(table)$range
  if (!is.null(frame)) {
    fresh <- dbplyr::window_frame(fresh, frame[1L], frame[2L])
  }
  order <- dbplyr::op_sort(table)
  if (length(order) == 0L) {
    return(fresh)
  }
  # Only arrange() takes an order that is computed from the columns.
  tryCatch(
    dbplyr::window_order(fresh, !!!order),
    error = function(condition) dplyr::arrange(fresh, !!!order)
  )
}

# Runs a query. `task` names a scan of the table, for the progress line.
fetch <- function(db, query, task = NULL) {
  if (!is.null(task)) {
    erase <- db$progress(task)
    on.exit(erase(), add = TRUE)
  }
  tryCatch(
    as.data.frame(db$run(db$con, query)),
    error = function(condition) abort_engine(db, condition)
  )
}

abort_engine <- function(db, condition) {
  abort(
    db$engine, " could not run the query: ",
    shorten(conditionMessage(condition), 600L)
  )
}

# Two scans must find the same totals, up to rounding. A sample by class keeps
# its weights, so sums of a feature are compared too, with the `size` that they
# would have if no value were negative.
check_same_rows <- function(totals, before, size = before) {
  if (any(abs(c(totals) - c(before)) > 1e-7 * c(size) + 1e-140, na.rm = TRUE)) {
    abort_changed_rows()
  }
}

abort_changed_rows <- function() {
  abort(
    "The table gave other rows in one scan than in another, as a random ",
    "sample, a stream or a table in use can. Store the rows first with ",
    "dplyr::compute(), or work inside a transaction that sees one snapshot."
  )
}

# An engine says nothing until a scan ends, so this function(task) names the
# running scan, and gives a function that erases the line. In a script it is a
# message per scan instead, once the fit has taken `patience` seconds.
scan_progress <- function(db, console = interactive(), patience = 5) {
  started <- Sys.time()
  scans <- 0L
  function(task) {
    scans <<- scans + 1L
    seconds <- as.double(Sys.time() - started, units = "secs")
    line <- sprintf(
      "Scan %d in %s, after %.0f s: %s", scans, db$engine, seconds, task
    )
    if (console || seconds >= patience) message(line, appendLF = !console)
    blank <- strrep(" ", nchar(line))
    function() if (console) message("\r", blank, "\r", appendLF = FALSE)
  }
}
