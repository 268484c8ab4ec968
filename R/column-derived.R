# Formula terms such as log(x) or scale(x): evaluated on the training data, and
# stored so that new data gets the same transformation.

# The recipe that rebuilds the features from new data, and the derived terms'
# training `values`. `variables` are the columns that new data must have, and
# `outcomes` those of a response that is a call. A derived term is list(call,
# needs), and has the `prefix` of its features' names if it gives a block, and
# what it has `learnt`, if anything: see freeze_term(). A response that learnt
# something is frozen as `labelling`.
learn_derived <- function(parsed, columns, scope, rows) {
  recipe <- list(
    response = parsed$response, variables = parsed$names,
    derived = parsed$derived, levels = parsed$derived, scope = topenv(scope)
  )
  recipe$pairs <- parsed$pairs
  # Most formulas have none, and the rest is a tenth of a small fit's time.
  if (length(parsed$derived) == 0L && is.name(parsed$response)) {
    return(recipe)
  }
  terms <- new_terms(parsed, scope)
  values <- lapply(terms, evaluate_term, columns, scope)
  inputs <-
    Map(term_inputs, terms, values, MoreArgs = list(columns, scope, rows))
  for (name in names(terms)) {
    term <- terms[[name]]
    value <- values[[name]]
    recipe$derived[[name]] <- c(
      freeze_term(term$call, value, inputs[[name]], scope, rows),
      list(needs = names(inputs[[name]])), if (is_block(value)) term["prefix"]
    )
  }
  if (rows > 1L) check_row_by_row(recipe$derived, values, inputs, scope)
  recipe$variables <- union(
    setdiff(parsed$names, names(terms)), unlist(lapply(inputs, names))
  )
  coded <- do.call(c, unname(inputs[!vapply(values, is_block, NA)]))
  coded <- Filter(is.factor, coded[!duplicated(names(coded))])
  recipe$levels <- lapply(coded, levels)
  if (is.call(parsed$response)) {
    term <- list(call = parsed$response)
    y <- try_term(term, columns, scope)
    outcomes <- term_inputs(term, y, columns, scope, rows)
    recipe$outcomes <- names(outcomes)
    # New rows may have new classes, so its levels stay open.
    frozen <- freeze_term(term$call, y, outcomes, scope, rows, levels = FALSE)
    if (!is.null(frozen$learnt)) recipe$labelling <- frozen$call
  }
  recipe$scope <- capture_scope(recipe, scope)$scope
  c(recipe, list(values = values))
}

# The prefix is "body: " for nb_words(body), or the whole term if it can clash.
new_terms <- function(parsed, scope) {
  calls <- parsed$derived
  prefixes <- paste0(names(calls), ": ", recycle0 = TRUE)
  words <- vapply(calls, is_words_call, NA)
  calls[words] <- lapply(calls[words], settle_words_call, scope)
  short <- vapply(calls[words], function(x) paste0(deparse1(x$x), ": "), "")
  clear <- !short %in% short[duplicated(short)] &
    !vapply(short, function(x) any(startsWith(parsed$names, x)), NA)
  prefixes[words][clear] <- short[clear]
  Map(list, call = calls, prefix = prefixes)
}

# The variables with a value per row that a term reads, from the data or, as in
# lm(), from outside it. An object outside can be that long by chance, as the
# breaks of cut() can. It is a constant if the term's value follows the rows
# while the object stays as it is.
term_inputs <- function(term, value, columns, scope, rows) {
  names <- free_names(term$call, functions = FALSE)
  inputs <- columns[match(names, names(columns), 0L)]
  outside <- setdiff(names, c(names(columns), "..."))
  outside <- mget(outside, scope, ifnotfound = list(NULL), inherits = TRUE)
  outside <- outside[rows > 1L & vapply(outside, NROW, 0) == rows]
  inputs <- c(inputs, outside)
  are_constant <- function(held) {
    moved <- inputs[!names(inputs) %in% held]
    turn <- c(seq_len(rows)[-1L], 1L)
    length(held) > 0L && length(moved) > 0L &&
      NROW(try_term(term, moved, scope, -1L)) == rows - 1L &&
      same_values(try_term(term, moved, scope, turn), column_rows(value, turn))
  }
  constants <- names(outside)
  if (!are_constant(constants)) constants <- Filter(are_constant, constants)
  inputs[intersect(setdiff(names, constants), names(inputs))]
}

# Adds the derived features to a table of new data. One whose variables are not
# all there is left out.
add_derived <- function(table, recipe, blank_missing = FALSE) {
  table <- as_column_table(table)
  columns <- stats::setNames(table$data, table$names)
  calls <- if (blank_missing) lapply(recipe$derived, `[[`, "call")
  inputs <- without_blank_texts(columns, Filter(is.call, calls))
  # as.numeric(f) must see the training codes, whatever the new levels are.
  for (name in intersect(names(recipe$levels), table$names)) {
    labels <- as.character(inputs[[name]])
    known <- recipe$levels[[name]]
    inputs[[name]] <- factor(
      labels, union(known, labels),
      ordered = is.ordered(inputs[[name]])
    )
  }
  for (name in names(recipe$derived)) {
    term <- recipe$derived[[name]]
    if (!all(term$needs %in% table$names)) next
    columns[[name]] <- evaluate_term(term, inputs, recipe$scope)
  }
  column_table(columns, table$rows)
}
