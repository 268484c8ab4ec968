# tidypredict writes a model's formulas from the peers' fields. Its verbs all
# start with parse_model(), so this refuses there what those fields leave out.

#' @exportS3Method tidypredict::parse_model
parse_model.nbayes <- function(model) { # nolint: object_name_linter.
  obstacle <- tidypredict_obstacle(model)
  if (!is.null(obstacle)) {
    abort(
      "tidypredict cannot read ", obstacle, ". To score in a database, use ",
      "nb_sql(), or predict() on a lazy table."
    )
  }
  # It reads some models that the peers would not, which lack their class.
  tidypredict::parse_model(`class<-`(unclass(model), model$settings$style))
}

tidypredict_obstacle <- function(object) {
  model <- open_statistics(object)
  inputs <- model$inputs
  used <- joined(model$groups, "likelihood")
  foreign <- setdiff(used, c("gaussian", "categorical", "poisson"))
  if (has_fitted_terms(model)) {
    "the weights of a calibrated or semi-naive model"
  } else if (length(foreign) > 0L) {
    paste("the likelihood", quote_values(foreign[1L]))
  } else if (length(inputs$recipe$derived) > 0L) {
    paste("a term such as", quote_names(names(inputs$recipe$derived)[1L]))
  } else if (length(inputs$units) > 0L) {
    paste("the dates or durations in", name_columns(names(inputs$units)))
  } else if (length(joined(model$groups, "unobserved")) > 0L) {
    "a column that was missing in every row"
  } else if (anyNA(model$groups$categorical$terms$levels, recursive = TRUE)) {
    "a factor with NA as a level"
  } else if (!has_readable_fields(object, model)) {
    "this model's fields. Fit it with naive_bayes()"
  } else if (!all(vapply(model$groups, has_peer_zeros, NA))) {
    "this model's zero counts, which `laplace = 1` would avoid"
  }
}

# tidypredict puts 0.001 for a level's zero, and has no rule for a rate of 0.
has_peer_zeros <- function(group) {
  theirs <- group_terms(group, peer_threshold)
  is.null(theirs$step) && isTRUE(all.equal(theirs$table, group$terms$table))
}

# In klaR's layout, tidypredict tells the likelihoods from the kept columns.
has_readable_fields <- function(object, model) {
  style <- model$settings$style
  listed <- length(object[["tables"]]) == length(model$inputs$names)
  if (style != "NaiveBayes" || !listed) {
    return(style == "naive_bayes" && listed)
  }
  kept <- object[["x"]]
  is.data.frame(kept) && setequal(
    names(Filter(is.numeric, kept)), model$groups$gaussian$features
  )
}
