# nb_evaluate() of the probabilities of any model.

# `given` names the arguments of the call.
evaluate_probabilities <- function(prob, y, weights, cost, cutoff, given) {
  unused <- intersect(given, c("data", "prior", "threshold", "eps"))
  if (length(unused) > 0L || is.null(y)) {
    abort(
      "Probabilities are judged as nb_evaluate(p, y = classes)",
      if (length(unused) > 0L) paste(", without", quote_names(unused)), "."
    )
  }
  prob <- check_probabilities(prob)
  if (NROW(y) != nrow(prob)) {
    abort(
      "There are probabilities for ", count_of(nrow(prob), "row"),
      ", but `y` has ", format_count(NROW(y)), "."
    )
  }
  model <- list(classes = probability_classes(colnames(prob), ncol(prob), y))
  colnames(prob) <- model$classes
  labels <- true_labels(model, list(y = y, weights = weights), nrow(prob))
  # The rows stand in for training rows, and no class is ruled out.
  model$class_weights <- pmax(labels$totals[seq_len(ncol(prob))], 1e-300)
  rule <- check_rule(cost, cutoff, model$classes)
  # A probability at the cut-off must reach it after a trip through logarithms.
  if (!is.null(cutoff)) rule$cutoff$at <- rule$cutoff$at * (1 - 1e-12)
  evaluate_scores(model, log(prob), labels, rule, prob = prob)
}

# Four-byte floats and six printed digits stay within this of a sum of 1.
probability_sum_tolerance <- 1e-5

check_probabilities <- function(prob) {
  prob <- as.matrix(prob)
  if (!is.numeric(prob) || ncol(prob) < 2L || nrow(prob) == 0L) {
    abort(
      "`model` must be a model, or probabilities with a row for each ",
      "observation and a numeric column for each class. For a glm(), that is ",
      "cbind(no = 1 - p, yes = p), under the names of its classes."
    )
  }
  refuse <- function(bad, fault, remedy) {
    if (any(bad)) {
      abort(
        "The probabilities ", fault, " in ", count_of(sum(bad), "row"),
        ", first in row ", format_count(which.max(bad)), ". ", remedy, "."
      )
    }
  }
  refuse(
    rowSums(is.na(prob)) > 0, "are missing",
    "Leave those rows out, of `y` too"
  )
  refuse(
    rowSums(prob < 0 | prob > 1) > 0, "are not between 0 and 1",
    "A glm() gives them with predict(type = \"response\")"
  )
  refuse(
    abs(rowSums(prob) - 1) > probability_sum_tolerance, "do not add up to 1",
    "Give every class's column and, if they were rounded, divide by rowSums()"
  )
  `storage.mode<-`(prob, "double")
}

# The class of each column: by name, or else in the order of the levels of `y`.
probability_classes <- function(names, count, y) {
  levels <- levels(as_classes(y, "y"))
  # As tidymodels names them.
  if (!any(names %in% levels)) names <- sub("^[.]pred_", "", names)
  # cbind(1 - p, p) names its second column only.
  unnamed <- !any(names %in% levels) && (length(names) == 0L || "" %in% names)
  if (unnamed && count == length(levels)) {
    return(levels)
  }
  if (unnamed || anyDuplicated(names) > 0L || any(names %in% c("", NA))) {
    abort(
      "Name each of the ", count, " columns of probabilities by a class of ",
      "its own. `y` has ", quote_values(levels), "."
    )
  }
  names
}
