# The peers' fields are views of the model, in the layout of the function that
# fitted it. Scoring never reads them.

with_peer_fields <- function(model, params, call, data) {
  style <- model$settings$style
  fields <- switch(style,
    naive_bayes = naive_bayes_fields,
    naiveBayes = e1071_fields,
    special_fields
  )(model, params)
  kept <- if (style != "naiveBayes" || !is.null(data)) list(data = data)
  # A peer's class promises that its own code can read every feature.
  listed <- fields[["tables"]] %||% fields[["dens"]]
  complete <- is.null(listed) || length(listed) == length(model$inputs$names)
  readable <- switch(style,
    naiveBayes = c("gaussian", "categorical"),
    setdiff(names(likelihoods()), "complement")
  )
  peer_class <- if (complete && all(names(model$groups) %in% readable)) style
  structure(
    c(kept, fields, list(call = call), model),
    class = c("nbayes", peer_class)
  )
}

peer_fields <- c(
  "apriori", "prior", "tables", "params", "prob1", "dens", "levels", "laplace"
)

# Scripts for the peers change a prior by writing to it. Doing nothing in
# silence would give them wrong answers.
warn_if_peer_field <- function(name) {
  if (is.character(name) && name[1L] %in% peer_fields) {
    warn(
      "Changing `$", name[1L], "` does not change the model's predictions. ",
      "Pass `prior` to predict(), or refit with update()."
    )
  }
}

#' @export
`$<-.nbayes` <- function(x, name, value) { # nolint: object_name_linter.
  warn_if_peer_field(name)
  NextMethod()
}

#' @export
`[[<-.nbayes` <- function(x, i, value) {
  warn_if_peer_field(i)
  NextMethod()
}

# The features that get a table of their own in `$tables`. A million terms must
# not become a million R objects.
listed_features <- function(model) {
  features <- model$inputs$names
  terms <- if (model$inputs$sparse) features else term_group(model)$features
  if (length(terms) <= 1000L) {
    features
  } else if (length(terms) < length(features)) {
    setdiff(features, terms)
  } else {
    character()
  }
}

shown_laplace <- function(model) {
  model$settings$laplace %||%
    max(vapply(names(model$groups), function(name) likelihood(name)$laplace, 0))
}

class_table <- function(values, classes, label) {
  dimnames <- stats::setNames(list(classes), label)
  structure(values, dim = length(values), dimnames = dimnames, class = "table")
}
