# The classes, weights and groups of the training rows.

abort_lengths <- function(rows, count, table, response) {
  abort(
    "`", table, "` has ", count_of(rows, "row"), ", but ",
    quote_names(deparse1(response)), " has ", count_of(count, "value"),
    ". There must be one class per row."
  )
}

check_weights <- function(weights, rows, what = "`weights`") {
  if (is.null(weights)) {
    return(NULL)
  }
  numbers <- !is.factor(weights) && is.numeric(unclass(weights))
  if (!numbers || length(weights) != rows) {
    abort(
      what, " must be one number for each of the ", count_of(rows, "row"),
      ", not ", describe(weights), "."
    )
  }
  weights <- as.double(plain_column(weights, "weights", rows, "numbers"))
  if (!is.finite(sum(weights)) || min(weights, 0) < 0) {
    row <- c(which(!is.finite(weights) | weights < 0), which.max(weights))[1L]
    abort(
      what, " must be finite and not negative, but row ", row, " has ",
      weights[row], "."
    )
  }
  weights
}

# A whole number for each row's group, or NA.
check_groups <- function(groups, rows) {
  if (is.null(groups)) {
    return(NULL)
  }
  if (!is.atomic(groups) || length(groups) != rows) {
    abort(
      "`groups` must be one value for each of the ", count_of(rows, "row"),
      ", not ", describe(groups), ".",
      if (is_string(groups)) " With a formula, name the column without quotes."
    )
  }
  # As doubles, long IDs would be rounded to the same value.
  if (inherits(groups, "integer64")) groups <- as.character(groups)
  replace(match(groups, groups), is.na(groups), NA)
}

# The response as a factor. Rows of weight 0 bring no class of their own.
as_classes <- function(y, name, weights = NULL) {
  if (is_plain_factor(y)) {
    return(y)
  }
  if (NCOL(y) != 1L) {
    abort(
      "The response `", name, "` has ", count_of(NCOL(y), "column"),
      ". It must be one column of classes."
    )
  }
  if (is.data.frame(y)) y <- y[[1L]]
  coded <- coded_column(y, name)
  abort_infinite(name[has_infinite(coded)])
  check_discrete(coded$numbers, name)
  codes <- whole_codes(coded$codes)
  classes <- setdiff(column_levels(coded), NA)
  if (is.character(y)) warn_near_duplicate_classes(classes, name)
  if (!is.null(weights) && !coded$declared) {
    used <- tabulate(codes[weights > 0], length(coded$labels)) > 0L
    classes <- intersect(classes, coded$labels[used])
  }
  class_factor(match(coded$labels, classes)[codes], classes)
}

is_plain_factor <- function(y) {
  levels <- attr(y, "levels")
  inherits(y, "factor") && is.null(attr(y, "dim")) && !anyNA(levels) &&
    anyDuplicated.default(levels) == 0L
}

check_discrete <- function(numbers, name) {
  if (length(numbers) > 20L && any(numbers != round(numbers))) {
    abort(
      "The response `", name, "` has ", format_count(length(numbers)),
      " distinct values, with fractions. Naive Bayes is a classifier: cut() ",
      "the response into classes, or use a regression model."
    )
  }
}

# Counts the rows that have no class. anyNA() on a factor would allocate.
warn_unlabelled <- function(labels, name) {
  labelled <- if (is.null(labels$weights)) {
    sum(labels$totals)
  } else {
    sum(!is.na(labels$class) | labels$weights == 0)
  }
  warn_dropped(length(labels$class) - labelled, name)
}

warn_dropped <- function(rows, name) {
  if (rows > 0) {
    warn(
      "Dropped ", count_of(rows, "row"), " where the response `", name,
      "` is missing."
    )
  }
}

# The classes that hold a fractional weight.
fractional_classes <- function(labels, classes) {
  weights <- labels$weights
  if (is.null(weights) || all(labels$totals >= 2)) {
    return(character())
  }
  fractional <- labels$class[weights != round(weights)]
  classes[tabulate(fractional, length(classes)) > 0L]
}

# Weights count rows, so weights that sum to 1 would make every variance's
# n - 1 meaningless.
check_class_totals <- function(summary, fractional) {
  light <- summary$classes %in% fractional & summary$class_weights < 2
  if (any(light)) {
    abort(
      "`weights` count rows, but they total under 2 in ",
      if (sum(light) == 1L) "class " else "classes ",
      quote_values(summary$classes[light]), ". Scale them up, for example ",
      "with weights / mean(weights)."
    )
  }
}
