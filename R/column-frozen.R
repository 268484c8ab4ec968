# Makes a formula term give a row the same value in any batch, or refuses it.

# list(call, learnt): the call with what it learnt from the training rows
# written into it, such as the centre of scale(x) or the mean in I(x - mean(x)).
# `learnt` is "scale" if that only shifts and scales the value, or "values".
freeze_term <- function(call, value, columns, scope, rows, levels = TRUE) {
  data <- list(columns = columns, scope = scope, rows = rows, levels = levels)
  frozen <- freeze_call(call, value, data)
  if (identical(frozen, call)) {
    return(list(call = call))
  }
  scaled <- only_scales(call, frozen)
  list(call = frozen, learnt = if (scaled) "scale" else "values")
}

freeze_call <- function(call, value, data) {
  if (is_call_to(call, c("function", "$", "@", "::", "~"))) {
    return(call)
  }
  for (i in seq_along(call)[-1L]) {
    reads <- is.call(call[[i]]) &&
      any(all.vars(call[[i]]) %in% names(data$columns))
    part <- if (reads) try_call(call[[i]], data)
    # The levels of a text are the text itself.
    is_text <- is_block(value) & is.factor(part)
    if (is.null(part) || !is.atomic(part) || is_text) next
    call[[i]] <- freeze_argument(call[[i]], part, data)
  }
  stats::makepredictcall(value, freeze_cut(call, value, data))
}

try_call <- function(call, data, rows = NULL) {
  try_term(list(call = call), data$columns, data$scope, rows)
}

freeze_argument <- function(call, value, data) {
  if (NROW(value) != data$rows) {
    return(value)
  }
  call <- freeze_call(call, value, data)
  drifts <- is.factor(value) && data$levels &&
    !identical(levels(try_call(call, data, 1L)), levels(value))
  if (drifts) call("factor", call, levels = levels(value)) else call
}

# cut(x, 3) takes its breaks from the range of x. New values beyond that range
# go to the outer bins.
freeze_cut <- function(call, value, data) {
  if (!is_call_to(call, "cut")) {
    return(call)
  }
  matched <- match.call(cut.default, call)
  x <- try_call(matched$x, data)
  count <- try_call(matched$breaks, data)
  if (!is.numeric(x) || !is_number(count)) {
    return(call)
  }
  ends <- range(x, na.rm = TRUE)
  breaks <- seq.int(ends[1L], ends[2L], length.out = as.integer(count + 1))
  matched$breaks <- c(-Inf, breaks[-c(1L, length(breaks))], Inf)
  if (is.factor(value)) matched$labels <- levels(value)
  matched
}

# Whether `frozen` differs from `call` only in a last shift and scale.
only_scales <- function(call, frozen) {
  if (identical(call, frozen) || !is.call(frozen)) {
    return(TRUE)
  }
  reads <- lengths(lapply(as.list(frozen)[-1L], all.vars), use.names = FALSE)
  varies <- which(reads > 0L) + 1L
  wraps <- c("(", "I", "c", "drop", "as.numeric", "as.vector", "scale", "/")
  linear <- is_call_to(frozen, c("+", "-", "*")) ||
    (is_call_to(frozen, wraps) && identical(varies, 2L))
  linear && length(varies) == 1L &&
    only_scales(call[[varies]], frozen[[varies]])
}

# Freezing cannot mend rank(x), or a function that takes a median inside. They
# show by giving a row, away from the others, another value than it had.
check_row_by_row <- function(derived, values, inputs, scope) {
  differs_alone <- function(term, value, columns) {
    if (length(columns) == 0L || !is_plain_vector(drop(value))) {
      return(FALSE)
    }
    rows <- unique(unlist(lapply(c(list(value), columns), telling_rows)))
    # Twice, since code for columns may drop the dimensions of a single row.
    !all(vapply(lapply(rows[!is.na(value[rows])], rep, 2L), function(pair) {
      same_values(try_term(term, columns, scope, pair), value[pair])
    }, NA))
  }
  unsteady <- unlist(Map(differs_alone, derived, values, inputs))
  if (any(unsteady)) {
    abort(
      "The value of ", quote_names(names(derived)[unsteady]), " depends on ",
      "the other rows, so a prediction would depend on the rest of `newdata`. ",
      "Give it fixed numbers, or write the statistic in the formula, as in ",
      "I(x > median(x)), which keeps the training data's."
    )
  }
}

# The rows where a statistic of the batch would show: the ends, the extremes, a
# missing value, and the first of each of a few labels.
telling_rows <- function(column, most_labels = 8L) {
  if (!is_plain_vector(drop(column))) {
    return(NULL)
  }
  codes <- unclass(column)
  c(
    1L, length(codes), if (anyNA(codes)) which.max(is.na(codes)),
    if (is.character(codes) || is.factor(column)) {
      utils::head(which(!duplicated(codes)), most_labels)
    },
    if (is.numeric(codes) || is.logical(codes)) {
      c(which.min(codes), which.max(codes))
    }
  )
}
