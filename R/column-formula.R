# Reads a formula without terms() or model.frame(), whose time and memory grow
# with the square of the number of columns.

# list(response, names, derived): the features' names in order, and the calls
# behind those that are not plain columns. `.` leaves out `reserved`. If `pairs`
# allows interactions, the field `pairs` lists the two names of each.
parse_formula <- function(formula, columns, reserved = NULL, pairs = FALSE) {
  if (!inherits(formula, "formula") || length(unclass(formula)) != 3L) {
    abort(
      "`formula` must have the class on its left, as in `class ~ x1 + x2` or ",
      "`class ~ .`."
    )
  }
  sides <- unclass(formula)
  response <- sides[[2L]]
  label <- if (is.name(response)) as.character(response) else deparse1(response)
  outcomes <- if (is.name(response)) label else all.vars(response)
  dot <- columns[match(columns, c(outcomes, reserved), 0L) == 0L]
  parsed <- parse_sum(sides[[3L]], dot, columns, label, pairs)
  c(list(response = response), parsed)
}

# `response` is the response's label. `pairs` is NA within an interaction.
parse_sum <- function(sum, dot, columns, response, pairs) {
  names <- if (identical(sum, quote(.))) dot else summed_names(sum)
  if (!is.null(names)) {
    if (length(names) > 1L) names <- unique.default(names)
    return(list(names = names[names != response], derived = no_terms))
  }
  summands <- signed_summands(sum, TRUE)
  terms <- lapply(summands, `[[`, "term")
  signs <- joined(summands, "added")
  parts <- lapply(terms, parse_summand, dot, columns, response, pairs)
  field <- function(name) lapply(parts, `[[`, name)
  labels <- field("names")
  labels[vapply(terms, is_call_to, NA, ":") & !signs] <- list(NULL)
  added <- rep(signs, lengths(labels))
  flat <- unlist(labels) %||% character()
  unknown <- setdiff(flat[!added], c(flat[added], columns))
  if (length(unknown) > 0L) {
    abort(
      "`formula` removes ", quote_names(unknown),
      ", which is not in `data`. Check its spelling."
    )
  }
  crossed <- do.call(c, field("pairs"))
  signs <- rep(signs, lengths(field("pairs")))
  crossed <- crossed[kept_summands(lapply(crossed, sort), signs)]
  names <- union(flat[kept_summands(flat, added)], unlist(crossed))
  names <- names[names != response]
  derived <- c(no_terms, do.call(c, field("derived")))
  derived <- derived[intersect(names, names(derived))]
  parsed <- list(names = names, derived = derived)
  if (length(crossed) > 0L) parsed$pairs <- crossed
  parsed
}

no_terms <- stats::setNames(list(), character())

# Where each summand is first added, unless the last word on it is a minus.
kept_summands <- function(summands, added) {
  removed <- summands[!duplicated(summands, fromLast = TRUE) & !added]
  first <- which(added)[!duplicated(summands[added])]
  first[!summands[first] %in% removed]
}

# The names in a sum of plain names, or NULL for anything else.
summed_names <- function(sum) {
  symbols <- all.names(sum)
  names <- all.names(sum, functions = FALSE)
  plain <- length(symbols) == 2L * length(names) - 1L &&
    sum(symbols == "+") == length(names) - 1L && !any(names == ".")
  if (plain) names
}

# The terms of a sum from left to right, as list(term, added). A loop follows
# the left side, which is as deep as the formula is long.
signed_summands <- function(sum, added) {
  later <- list()
  while (is_call_to(sum, c("(", "+", "-"))) {
    sign <- added != is_call_to(sum, "-")
    if (length(sum) == 2L) {
      added <- sign
    } else {
      later[[length(later) + 1L]] <- signed_summands(sum[[3L]], sign)
    }
    sum <- sum[[2L]]
  }
  c(list(list(term = sum, added = added)), do.call(c, rev(later)))
}

parse_summand <- function(term, dot, columns, response, pairs) {
  if (identical(term, quote(.))) {
    if (is.null(columns)) abort("A formula with `.` needs `data`.")
    return(list(names = dot))
  }
  if (is.name(term)) {
    return(list(names = as.character(term)))
  }
  if (is_call_to(term, c(":", "*", "^", "/", "%in%", "|"))) {
    sides <- interaction_sides(term, pairs)
    return(cross_sides(lapply(sides, parse_sum, dot, columns, response, NA)))
  }
  if (is.call(term) && !is_call_to(term, "offset")) {
    label <- deparse1(term)
    return(list(names = label, derived = stats::setNames(list(term), label)))
  }
  if (!is.numeric(term) || !term %in% 0:1) {
    abort(
      "`formula` has the term ", quote_names(deparse1(term)),
      ", which is no feature. Remove it."
    )
  }
  list()
}

interaction_sides <- function(term, pairs) {
  square <- is_call_to(term, "^") && identical(term[[3L]], 2)
  if (isTRUE(pairs) && (square || is_call_to(term, c(":", "*")))) {
    return(as.list(term)[c(2L, 3L - square)])
  }
  abort(
    "`formula` has the interaction term ", quote_names(deparse1(term)),
    if (isFALSE(pairs)) {
      paste(
        ", but naive Bayes takes each feature alone. Join features with `+`;",
        "use I() for arithmetic, or semi_naive_bayes() for pairs of features."
      )
    } else {
      paste0(
        if (is.na(pairs)) " within another", ", but only two features at a ",
        "time can be crossed. Write each pair as `a:b`."
      )
    }
  )
}

cross_sides <- function(sides) {
  a <- sides[[1L]]$names
  b <- sides[[2L]]$names
  first <- rep(a, each = length(b))
  second <- rep(b, length(a))
  list(
    names = c(a, b), derived = c(sides[[1L]]$derived, sides[[2L]]$derived),
    pairs = Map(c, first, second, USE.NAMES = FALSE)[first != second]
  )
}

# The features, response and weights that a formula picks from `data`.
# `subset`, `weights` and `groups` are unevaluated, and looked up as lm() does.
formula_rows <- function(formula, data, subset, weights, na_action, caller,
                         pairs = FALSE, groups = NULL, blank_missing = FALSE) {
  table <- formula_table(data)
  columns <- table$data
  reserved <- argument_columns(weights, groups, table$names)
  parsed <- parse_formula(formula, table$names, unlist(reserved), pairs)
  response <- parsed$response
  scope <- environment(formula) %||% caller
  check_unique_names(table$names, c(parsed$names, all.vars(response)), "data")
  y <- if (is.name(response)) columns[[as.character(response)]]
  if (is.null(y)) y <- evaluate_expression(response, columns, scope)
  rows <- if (is.null(data)) NROW(y) else table$rows
  if (NROW(y) != rows) abort_lengths(rows, NROW(y), "data", response)

  known <- match(parsed$names, c(table$names, names(parsed$derived)))
  for (name in parsed$names[is.na(known)]) {
    columns[[name]] <- evaluate_expression(as.name(name), NULL, scope)
  }
  if (blank_missing) columns <- without_blank_texts(columns, parsed$derived)
  recipe <- learn_derived(parsed, columns, scope, rows)
  features <- c(recipe$values, columns)
  recipe$values <- NULL
  weights <- evaluate_argument(weights, columns, scope, caller)
  picked <- list(
    x = features[match(parsed$names, names(features))], y = y,
    weights = multiply_weights(weights, table$counts, rows)
  )
  picked$groups <-
    check_groups(evaluate_argument(groups, columns, scope, caller), rows)
  picked <- take_rows(picked, evaluate_argument(subset, columns, scope, caller))
  picked <- apply_na_action(picked, na_action, blank_missing)
  picked$x <- new_data_frame(picked$x, NROW(picked$y))
  c(picked, list(recipe = c(recipe, reserved)))
}

# The columns that the unevaluated `weights` and `groups` name.
argument_columns <- function(weights, groups, columns) {
  named <- function(x) if (is.name(x)) intersect(as.character(x), columns)
  reserved <- list(weights = named(weights))
  reserved$groups <- named(groups)
  reserved
}

# `data` as a table of columns. A contingency table's cells become `counts`.
formula_table <- function(data) {
  if (is.null(data)) {
    return(list(data = list(), rows = 0L))
  }
  if (is.environment(data)) data <- as.list(data, sorted = TRUE)
  is_named_array <- is.array(data) && !is.matrix(data) && is.numeric(data)
  if (inherits(data, c("table", "ftable")) || is_named_array) {
    cells <- as.data.frame(as.table(data), stringsAsFactors = TRUE)
    table <- column_table(unclass(cells)[-length(cells)], nrow(cells))
    return(c(table, list(counts = cells[[length(cells)]])))
  }
  if (is_sparse(data)) {
    abort(
      "`data` is a sparse matrix, which takes no formula. ",
      "Pass it as `x`, with the classes as `y`."
    )
  }
  table <- as_feature_table(data, "data")
  table$names <- complete_names(table)
  table <- as_column_table(table)
  names(table$data) <- table$names
  table
}

multiply_weights <- function(weights, counts, rows) {
  weights <- check_weights(weights, rows)
  counts <- check_weights(counts, rows, "The table's counts")
  if (is.null(counts)) weights else counts * (weights %||% 1)
}

evaluate_argument <- function(expression, columns, scope, caller) {
  if (!is.null(expression)) {
    scope <- argument_scope(expression, names(columns), scope, caller)
    evaluate_expression(expression, columns, scope)
  }
}

# Falls back on the caller, for a formula that was made somewhere else.
argument_scope <- function(expression, columns, scope, caller) {
  is_data <- function(x) exists(x, scope) && !is.function(get(x, scope))
  outside <- setdiff(all.vars(expression), columns)
  if (all(vapply(outside, is_data, NA))) scope else caller
}

take_rows <- function(picked, subset) {
  if (is.null(subset)) {
    return(picked)
  }
  rows <- NROW(picked$y)
  if (is.logical(subset) && length(subset) %in% c(1L, rows)) {
    subset <- which(rep_len(subset, rows))
  }
  valid <- is.numeric(subset) && !anyNA(subset) && all(abs(subset) <= rows) &&
    (all(subset >= 0) || all(subset <= 0))
  if (!valid) {
    abort(
      "`subset` must be one TRUE or FALSE per row, or row numbers up to ", rows,
      "."
    )
  }
  rest <- lapply(picked[names(picked) != "x"], column_rows, subset)
  c(list(x = lapply(picked$x, column_rows, subset)), rest)
}

apply_na_action <- function(picked, na_action, blank_missing) {
  if (is.null(na_action) || identical(na_action, stats::na.pass)) {
    return(picked)
  }
  if (is_string(na_action)) {
    na_action <- get0(na_action, asNamespace("stats"), mode = "function")
  }
  if (!is.function(na_action)) {
    abort("`na.action` must be a function, such as na.pass or na.omit.")
  }
  own <- list("(response)" = picked$y, "(row)" = seq_len(NROW(picked$y)))
  # A block stands in the frame as a column that is NA where it has no text.
  blocks <- vapply(picked$x, is_block, NA)
  shown <- replace(picked$x, blocks, lapply(picked$x[blocks], function(block) {
    replace(own[["(row)"]], attr(block, "missing"), NA)
  }))
  frame <- c(shown, own)
  if (blank_missing) frame <- lapply(frame, blanks_to_na)
  frame <- tryCatch(
    na_action(new_data_frame(frame, NROW(picked$y))),
    error = function(condition) {
      abort("`na.action` stopped the fit: ", conditionMessage(condition), ".")
    }
  )
  kept <- frame[["(row)"]]
  x <- unclass(frame)[seq_along(picked$x)]
  x[blocks] <- lapply(picked$x[blocks], column_rows, kept)
  list(
    x = x, y = frame[["(response)"]], weights = picked$weights[kept],
    groups = picked$groups[kept]
  )
}
