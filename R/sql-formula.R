# Formula terms, `subset` and `weights` as SQL values. dbplyr's translation
# will not do here: a model must give the same answer in R and in the engine,
# where 1 / 2 may be 0, log(0) an error, and mean(x) depend on the other rows.

# A feature's value, from its call or from the name of its column.
term_value <- function(table, term, scope, name) {
  if (!is.character(term)) {
    return(expression_value(table, term, scope, name))
  }
  replace(column_value(table, find_columns(table, term)), "name", name)
}

expression_value <- function(table, term, scope, name = deparse1(term)) {
  translate <- function(part) {
    if (!reads_columns(part, table)) {
      constant <- evaluate_expression(part, NULL, scope)
      return(constant_value(table$db, constant, name))
    }
    if (is.name(part)) {
      column <- find_columns(table, part)
      return(c(column_value(table, column), coded = column %in% table$coded))
    }
    rule <- sql_functions()[[sub("^base::", "", deparse1(part[[1L]]))]]
    arguments <- as.list(part)[-1L]
    call <- as.call(c(quote(rule), quote(db), arguments))
    fits <- !is.null(rule) && is.call(try(match.call(rule, call), TRUE))
    if (!fits) abort_no_sql(name)
    value <- do.call(rule, c(table["db"], lapply(arguments, translate)))
    if (is.null(value)) abort_no_sql(name)
    replace(value, "name", name)
  }
  value <- translate(term)
  if (length(value$sql) != 1L) abort_no_sql(name)
  value
}

reads_columns <- function(term, table) {
  !all(is.na(find_columns(table, free_names(term, functions = FALSE))))
}

abort_no_sql <- function(name) {
  abort(
    "The term ", quote_names(name), " has no SQL form. Compute it as a column ",
    "with dplyr::mutate() and use that column, or dplyr::collect() the rows."
  )
}

check_no_words <- function(calls) {
  words <- names(Filter(function(call) "nb_words" %in% all.names(call), calls))
  if (length(words) > 0L) {
    abort(
      "The term ", quote_names(words[1L]), " has no SQL form, since a ",
      "database does not split text into words as R does. Bring the rows into ",
      "R with dplyr::collect(), or in chunks with DBI::dbFetch()."
    )
  }
}

# `constant` keeps the R value, for the functions that need it.
constant_value <- function(db, x, name) {
  if (!is.atomic(x) || is.null(x)) abort_no_sql(name)
  if (is.factor(x)) x <- as.character(x)
  sql <- if (is.character(x)) {
    replace(sql_string(db, x), is.na(x), "NULL")
  } else if (is.logical(x)) {
    ifelse(is.na(x), "NULL", ifelse(x, "(1 = 1)", "(1 = 0)"))
  } else {
    sql_number(db, as.double(x))
  }
  list(sql = sql, type = unname(x[0L]), name = name, constant = x)
}

# Each rule takes the dialect and its arguments' values, and gives a value, or
# NULL if these arguments have no SQL form.
sql_functions <- function() {
  same <- function(db, x) x
  # A column that was a factor in training would give that factor's codes.
  as_number <- function(db, x) {
    plain <- !is_text(x$type) && !is.factor(x$type) && !isTRUE(x$coded)
    if (plain) real_value(db, "%s", x)
  }
  list(
    "(" = same, I = same, as.numeric = as_number, as.double = as_number,
    factor = factor_value, as.factor = factor_value, cut = cut_value,
    "+" = arithmetic("+"), "-" = arithmetic("-"), "*" = arithmetic("*"),
    "/" = quotient_value,
    "^" = function(db, x, y) {
      ranged_value(db, paste(
        "CASE WHEN %1$s = 0 AND %2$s < 0 THEN", db$infinity,
        "WHEN %1$s >= 0 OR %2$s = FLOOR(%2$s) THEN POWER(%1$s, %2$s) END"
      ), x, y, "^")
    },
    abs = function(db, x) keep_integer(real_value(db, "ABS(%s)", x), x),
    sqrt = function(db, x) {
      real_value(db, "CASE WHEN %1$s >= 0 THEN SQRT(%1$s) END", x)
    },
    exp = function(db, x) {
      real_value(db, paste(
        "CASE WHEN %1$s < -708 THEN 0 WHEN %1$s > 709.78 THEN", db$infinity,
        "ELSE EXP(%1$s) END"
      ), x)
    },
    log = function(db, x, base = list(constant = exp(1))) {
      log_value(db, x, base$constant)
    },
    log2 = function(db, x) log_value(db, x, 2),
    log10 = function(db, x) log_value(db, x, 10),
    log1p = function(db, x) {
      log_value(db, real_value(db, "(1 + %s)", x), exp(1))
    },
    scale = scaled_value,
    "==" = comparison("="), "!=" = comparison("<>"), "<" = comparison("<"),
    "<=" = comparison("<="), ">" = comparison(">"), ">=" = comparison(">="),
    "&" = function(db, x, y) logical_value(db, "(%s AND %s)", x, y),
    "|" = function(db, x, y) logical_value(db, "(%s OR %s)", x, y),
    "!" = function(db, x) logical_value(db, "(NOT %s)", x),
    is.na = function(db, x) {
      list(sql = sprintf("(%s IS NULL)", x$sql), type = logical())
    },
    "%in%" = membership_value, ifelse = choice_value
  )
}

real_value <- function(db, template, ...) {
  numbers <- lapply(list(...), number_sql, db = db)
  list(sql = do.call(sprintf, c(template, numbers)), type = double())
}

# As real_value(), for an operator whose result can leave the range of doubles.
# The logarithm of its size tells that beforehand.
ranged_value <- function(db, template, x, y, operator) {
  if (operator %in% db$range_errors) {
    ln <- sprintf(db$ln, c("ABS(a)", "ABS(b)"))
    size <- paste(ln[1L], switch(operator,
      "*" = paste("+", ln[2L]), "/" = paste("-", ln[2L]), "^" = "* b"
    ))
    sign <- sprintf(template, "SIGN(a)", "b")
    result <- sprintf(template, "a", "b")
    ends <- sprintf("ABS(%s) IN (0, %s)", c("a", "b"), db$infinity)
    result <- sql_case(
      c(ends, paste(size, c("< -708", "> 709.78")), "1 = 1"),
      c(result, result, paste(c(0, db$infinity), "*", sign), result)
    )
    template <- paste0(
      "(SELECT ", result, " FROM (SELECT %s AS a, %s AS b", db$fence, ") AS ab)"
    )
  }
  real_value(db, template, x, y)
}

keep_integer <- function(value, ...) {
  types <- lapply(list(...), `[[`, "type")
  whole <- vapply(types, function(x) is.integer(x) || is.logical(x), NA)
  if (all(whole)) value$type <- integer()
  value
}

arithmetic <- function(operator) {
  function(db, x, y = NULL) {
    if (is.null(y)) {
      return(keep_integer(real_value(db, paste0("(", operator, "%s)"), x), x))
    }
    if (!all(is.na(c(time_unit(x$type), time_unit(y$type))))) {
      return(NULL)
    }
    template <- sprintf(db$not_nan, paste("(%s", operator, "%s)"))
    keep_integer(ranged_value(db, template, x, y, operator), x, y)
  }
}

quotient_value <- function(db, x, y) {
  ranged_value(db, sprintf(db$not_nan, paste(
    "CASE WHEN %2$s <> 0 THEN %1$s / %2$s",
    "WHEN %2$s = 0 AND %1$s <> 0 THEN %1$s *", db$infinity, "END"
  )), x, y, "/")
}

log_value <- function(db, x, base) {
  if (is_number(base) && base > 1) {
    real_value(db, paste(
      "CASE WHEN %1$s > 0 THEN", sprintf(db$ln, "%1$s"), "/",
      sql_number(db, log(base)), "WHEN %1$s = 0 THEN", sql_number(db, -Inf),
      "END"
    ), x)
  }
}

# Only with the centre and scale that a fit in memory wrote into the call.
scaled_value <- function(db, x, center = NULL, scale = NULL) {
  known <- function(given, none) {
    if (isFALSE(given$constant)) none else given$constant
  }
  by <- list(known(center, 0), known(scale, 1))
  if (all(vapply(by, is_number, NA))) {
    by <- sql_number(db, unlist(by))
    real_value(db, sprintf("((%%s - %s) / %s)", by[1L], by[2L]), x)
  }
}

# The order of text depends on the locale, so it has only = and <>.
comparison <- function(operator) {
  function(db, x, y) {
    text <- c(is_text(x$type), is_text(y$type))
    unit <- time_unit(x$type)
    if (!any(text)) {
      sides <- list(number_sql(db, x), number_sql(db, y, unit))
    } else if (operator %in% c("=", "<>") && (all(text) || is.null(x$type))) {
      sides <- list(x$sql, y$sql)
    } else {
      return(NULL)
    }
    sql <- sprintf("(%s %s %s)", sides[[1L]], operator, sides[[2L]])
    list(sql = sql, type = logical())
  }
}

truth_sql <- function(db, x) {
  if (is.logical(x$type)) x$sql else sprintf("(%s <> 0)", number_sql(db, x))
}

logical_value <- function(db, template, ...) {
  truths <- lapply(list(...), truth_sql, db = db)
  list(sql = do.call(sprintf, c(template, truths)), type = logical())
}

membership_value <- function(db, x, table) {
  if (is.null(table$constant)) {
    return(NULL)
  }
  found <- level_sql(db, x, as.character(table$constant))
  missing <- if (anyNA(table$constant)) sprintf(" OR %s IS NULL", x$sql)
  list(sql = paste0("(", found, " IS NOT NULL", missing, ")"), type = logical())
}

choice_value <- function(db, test, yes, no) {
  type <- c(yes$type %||% double(), no$type %||% double())
  sides <- lapply(list(yes, no), function(x) {
    if (identical(x$constant, NA)) {
      "NULL"
    } else if (!is.character(type) && !is.logical(type)) {
      number_sql(db, x)
    } else if (identical(class(x$type), class(type))) {
      x$sql
    }
  })
  if (all(lengths(sides) == 1L) && !is.object(type)) {
    test <- truth_sql(db, test)
    sql <- sql_case(c(test, paste("NOT", test)), unlist(sides))
    list(sql = sql, type = type)
  }
}

# A factor with no levels takes them from the data. `numbers` marks one whose
# SQL is a double.
factor_value <- function(db, x, levels = NULL, labels = levels) {
  if (!is.null(levels)) {
    if (is.null(levels$constant)) {
      return(NULL)
    }
    position <- level_sql(db, x, as.character(levels$constant))
    return(labelled_value(db, position, labels$constant, levels$constant))
  }
  if (!is.null(labels)) {
    return(NULL)
  }
  if (is.character(x$type) || is.numeric(x$type)) {
    numbers <- if (is.numeric(x$type)) x$type
    x$type <- structure(factor(), numbers = numbers)
  }
  if (is.na(time_unit(x$type))) x
}

labelled_value <- function(db, position, labels, choices) {
  if (length(labels) == length(choices)) {
    labels <- as.character(labels)
    sql <- sql_case(seq_along(labels), sql_string(db, labels), position)
    list(sql = sprintf(db$text, sql), type = factor(NULL, unique(labels)))
  }
}

cut_value <- function(db, x, breaks, labels = NULL,
                      right = list(constant = TRUE)) {
  breaks <- sort(breaks$constant)
  right <- right$constant
  if (length(breaks) < 2L || !is.numeric(breaks) || !is.logical(right)) {
    return(NULL)
  }
  ends <- sql_number(db, breaks)
  inside <- sprintf(
    "%1$s %2$s %3$s AND %1$s %4$s %5$s", number_sql(db, x),
    if (right) ">" else ">=", ends[-length(ends)],
    if (right) "<=" else "<", ends[-1L]
  )
  labels <- labels$constant %||% levels(cut(double(), breaks, right = right))
  if (!is.logical(labels)) {
    labelled_value(db, sql_case(inside, seq_along(inside)), labels, inside)
  }
}
