# A scorecard's terms as PMML's characteristics.

# An evaluator takes the first attribute that holds. Those of a pair are in the
# order of one axis's rules and then of the other's, so that is first for both.
characteristic <- function(term, fields) {
  points <- term$points
  rules <- Map(function(axis, field) {
    (if (has_levels(axis)) level_rules else number_rules)(axis, field)
  }, unname(term$axes), fields[names(term$axes)])
  bins <- as.matrix(expand.grid(lapply(rules, `[[`, "bin")))
  tests <- do.call(Map, c(c, expand.grid(lapply(rules, `[[`, "tests"))))
  attributes <- Map(function(score, tests) {
    test <- compound_predicate("and", tests)
    xml_node("Attribute", c(partialScore = score), list(test))
  }, exact_digits(points[bin_entries(term$axes, bins)] + 0), tests)
  rows <- colSums(term$counts)
  # Rounded points are centred to within 1, which this takes for 0.
  mean <- if (sum(rows) > 0) trunc(sum(rows * points) / sum(rows)) else 0
  xml_node("Characteristic", c(
    name = term_name(term), reasonCode = term_name(term),
    baselineScore = exact_digits(mean + 0)
  ), attributes)
}

# An axis as rules, of which the first that holds decides: by rule, its `bin`
# and a list of the `tests` that must all hold.
number_rules <- function(axis, field) {
  between <- function(lower, upper, below) {
    ends <- c(lower, upper)
    operators <- c("greaterOrEqual", below)
    tests <- Map(simple_predicate, axis$feature, operators, exact_digits(ends))
    tests[is.finite(ends)]
  }
  regular <- regular_size(axis)
  special <- axis$special
  near <- which(special != floor(special))
  reach <- abs(special[near]) * special_tolerance
  list(
    bin = c(axis_size(axis), regular + c(seq_along(special), near), 1:regular),
    tests = c(
      list(list(missing_predicate(field))),
      lapply(exact_digits(special), function(value) {
        list(simple_predicate(axis$feature, "equal", value))
      }),
      Map(between, special[near] - reach, special[near] + reach, "lessOrEqual"),
      Map(between, c(-Inf, axis$breaks), c(axis$breaks, Inf), "lessThan")
    )
  )
}

# The levels come first, since a blank that is a level is not missing. What is
# left at the end is "(other)".
level_rules <- function(axis, field) {
  missing <- missing_predicate(field)
  members <- split(axis$levels[axis$bin > 0L], axis$bin[axis$bin > 0L])
  tests <- c(unname(lapply(members, level_predicate, field)), list(missing))
  list(
    bin = c(as.integer(names(members)), axis_size(axis) - 0:1),
    tests = c(lapply(tests, list), list(list()))
  )
}

missing_predicate <- function(field) {
  test <- function(...) simple_predicate(field$name, ...)
  ends <- exact_digits(c(-1, 1) * .Machine$double.xmax)
  switch(field$type,
    string = simple_predicate(field$given, "equal", "false"),
    boolean = test("isMissing"),
    # Some evaluators ignore a MiningField's treatment of outliers.
    double = compound_predicate("or", list(
      test("isMissing"), test("lessThan", ends[1L]),
      test("greaterThan", ends[2L])
    ))
  )
}

# Not an Array, whose quotes and spaces evaluators read in different ways.
level_predicate <- function(levels, field) {
  if (field$type == "boolean") levels <- tolower(levels)
  compound_predicate("or", Map(simple_predicate, field$name, "equal", levels))
}

simple_predicate <- function(field, operator, value = NULL) {
  own <- c(field = field, operator = operator, value = value)
  xml_node("SimplePredicate", own)
}

# The schema wants two or more in a compound.
compound_predicate <- function(operator, tests) {
  if (length(tests) > 1L) {
    return(xml_node("CompoundPredicate", c(booleanOperator = operator), tests))
  }
  if (length(tests) == 1L) tests[[1L]] else xml_node("True")
}

# `children` are nodes, strings or NULL. A parser turns a tab or a line feed
# within an attribute to a space, and XML has no other control characters.
xml_node <- function(name, attributes = NULL, children = NULL) {
  children <- unname(Filter(Negate(is.null), as.list(children)))
  unfit <- grepl("[\001-\037]", attributes, useBytes = TRUE)
  if (any(unfit)) {
    abort(
      "PMML cannot hold the control character in ",
      quote_values(attributes[unfit][1L]), ". Rename it."
    )
  }
  # The XML package prints in the session's encoding, and declares none.
  foreign <- grepl("[^ -~]", attributes, useBytes = TRUE)
  if (any(foreign) && !l10n_info()[["UTF-8"]]) {
    abort("Names and levels outside ASCII need R to run in a UTF-8 locale.")
  }
  XML::xmlNode(name, attrs = attributes, .children = children)
}
