# Scores a PMML scorecard by the standard's rules, in plain R. .ci/pmml puts an
# independent evaluator in its place. It gives the points, and then the reasons.
score_pmml <- function(file, rows) {
  evaluator <- getOption("nbayes.test_pmml_evaluator")
  if (!is.null(evaluator)) {
    return(evaluator(file, rows))
  }
  card <- XML::xmlRoot(XML::xmlParse(file))[["Scorecard"]]
  number <- function(node, name) as.double(XML::xmlGetAttr(node, name))
  rows <- add_derived_fields(card, rows)
  terms <- XML::xmlChildren(card[["Characteristics"]])
  points <- vapply(terms, function(term) {
    found <- rep(NA_real_, nrow(rows))
    for (rule in XML::xmlChildren(term)) {
      holds <- is.na(found) & pmml_holds(rule[[1L]], rows)
      found[which(holds)] <- number(rule, "partialScore")
    }
    found
  }, numeric(nrow(rows)))
  codes <- vapply(terms, XML::xmlGetAttr, "", "reasonCode")
  above <- t(points) - vapply(terms, number, 0, "baselineScore")
  ranks <- seq_len(XML::xmlSize(card[["Output"]]) - 1L)
  reasons <- apply(above, 2L, function(own) codes[order(own)[ranks]])
  data.frame(
    number(card, "initialScore") + rowSums(points),
    matrix(reasons, nrow(rows), byrow = TRUE)
  )
}

add_derived_fields <- function(card, rows) {
  derived <- card[["LocalTransformations"]]
  for (field in if (!is.null(derived)) XML::xmlChildren(derived)) {
    test <- field[["Apply"]]
    x <- rows[[XML::xmlGetAttr(test[[1L]], "field")]]
    found <- grepl(XML::xmlValue(test[[2L]]), x, perl = TRUE)
    found[is.na(x)] <- as.logical(XML::xmlGetAttr(test, "mapMissingTo"))
    rows[[XML::xmlGetAttr(field, "name")]] <- found
  }
  rows
}

pmml_holds <- function(node, rows) {
  own <- as.list(XML::xmlAttrs(node))
  x <- if (!is.null(own$field)) rows[[own$field]]
  operators <- c(
    and = "&", or = "|", equal = "==", lessThan = "<", lessOrEqual = "<=",
    greaterOrEqual = ">=", greaterThan = ">"
  )
  switch(XML::xmlName(node),
    True = TRUE,
    CompoundPredicate = Reduce(
      operators[[own$booleanOperator]],
      lapply(XML::xmlChildren(node), pmml_holds, rows)
    ),
    SimplePredicate = if (own$operator == "isMissing") {
      is.na(x)
    } else {
      do.call(operators[[own$operator]], list(x, as.vector(own$value, mode(x))))
    }
  )
}
