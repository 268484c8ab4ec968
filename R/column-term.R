# Evaluates one term of a formula.

# A sparse matrix with named columns becomes a block.
evaluate_term <- function(term, columns, scope) {
  call <- term$call
  if (!is.null(term$prefix) && is_words_call(call)) {
    # Counting names the terms as it goes, and needs no attached package.
    counting <- as.call(c(count_words, as.list(call)[-1L], term["prefix"]))
    return(evaluate_expression(counting, columns, scope, deparse1(call[1:2])))
  }
  value <- evaluate_expression(call, columns, scope)
  if (is.null(term$prefix) || !inherits(value, "dgCMatrix")) {
    return(value)
  }
  terms <- complete_names(as_feature_table(value, deparse1(call)))
  value@Dimnames <- list(NULL, paste0(term$prefix, terms, recycle0 = TRUE))
  structure(value, missing = attr(value, "na_rows") %||% integer())
}

# The term's value on the given `rows`, or NULL if it has none.
try_term <- function(term, columns, scope, rows = NULL) {
  if (!is.null(rows)) columns <- lapply(columns, column_rows, rows)
  tryCatch(
    suppressWarnings(evaluate_term(term, columns, scope)),
    nbayes_error = function(condition) NULL
  )
}

same_values <- function(a, b) {
  plain <- function(x) if (isS4(x)) x else as.vector(x)
  isTRUE(all.equal(plain(a), plain(b)))
}
