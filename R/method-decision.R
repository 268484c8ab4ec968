# From new rows to a decision: what predict() and nb_evaluate() share.

# The `cost` and `cutoff` that choose a class, and the `prices` of the answers.
# Given both, the cut-off chooses.
check_rule <- function(cost, cutoff, classes) {
  prices <- check_cost(cost, classes)
  list(
    cost = if (is.null(cutoff)) prices, cutoff = check_cutoff(cutoff, classes),
    prices = prices
  )
}

check_cost <- function(cost, classes) {
  if (is.null(cost)) {
    return(NULL)
  }
  if (is.data.frame(cost)) cost <- as.matrix(cost)
  if (!is.matrix(cost) || !is.numeric(cost) || !all(is.finite(cost))) {
    abort(
      "`cost` must be a matrix of finite numbers, with the true classes as ",
      "rows and the predicted ones as columns."
    )
  }
  rows <- match_classes(rownames(cost), nrow(cost), classes, "`cost`'s rows")
  columns <-
    match_classes(colnames(cost), ncol(cost), classes, "`cost`'s columns")
  matrix(as.double(cost[rows, columns]), length(classes))
}

# As list(class, at): the position of the class, and its probability.
check_cutoff <- function(cutoff, classes) {
  if (is.null(cutoff)) {
    return(NULL)
  }
  if (!is_number(cutoff) || cutoff < 0 || cutoff > 1) {
    abort(
      "`cutoff` must be one number from 0 to 1, not ", describe(cutoff), "."
    )
  }
  class <- match(names(cutoff), classes)
  if (!isTRUE(class > 0L)) {
    abort(
      "`cutoff` must be named by the class ",
      quote_values(classes, last = "or"),
      if (length(class) > 0L) paste(", not", quote_values(names(cutoff))),
      ". Write it as c(", quote_values(classes[1L]), " = ", cutoff, ")."
    )
  }
  list(class = class, at = as.double(cutoff))
}

# As score_sources(), with a warning of documents that have no known term.
score_documents <- function(model, scorer, sources, ...) {
  for (group in model$groups) {
    if (!group_is(group, "shared")) {
      return(score_sources(scorer, sources, ...))
    }
  }
  on_blank <- function(count) {
    # A fitted model gives no weight to many of the terms that it knows.
    if (has_fitted_terms(model)) {
      count <- sum(Reduce(`+`, lapply(sources, row_totals)) == 0)
    }
    # A missing text is missing in silence, like any other value.
    missing <- Reduce(intersect, lapply(sources, `[[`, "missing_rows"))
    count <- count - length(missing)
    if (count > 0 && any(joined(sources, "matched"))) {
      warn(
        "No term that the model knows is in ", format_count(count), " of ",
        count_of(sources[[1L]]$rows, "row"),
        ", so the prior alone decides there.",
        class = "nbayes_no_terms"
      )
    }
  }
  score_sources(scorer, sources, ..., on_blank = on_blank)
}

# With few classes a result is about as large as the data, so it has no limit.
check_result_size <- function(rows, classes, per_class = rows) {
  if (classes > 100L) {
    check_cells(
      as.double(per_class) * classes,
      paste(count_of(rows, "row"), "in", format_count(classes), "classes"),
      "Use fewer rows or classes"
    )
  }
}
