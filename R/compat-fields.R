# What the peers' spellings share.

special_styles <- c(
  gaussian = "gaussian_naive_bayes", kernel = "nonparametric_naive_bayes",
  bernoulli = "bernoulli_naive_bayes", poisson = "poisson_naive_bayes",
  multinomial = "multinomial_naive_bayes", complement = "complement_naive_bayes"
)

# The fields that are for reading: scoring uses none of them.
view_fields <- c(
  "apriori", "prior", "tables", "params", "prob1", "dens", "levels", "laplace",
  "usekernel", "usepoisson", "calibration", "pairs"
)

# Scripts for the peers change a prior by writing to it. Doing nothing in
# silence would give them wrong answers.
warn_if_view <- function(names) {
  for (name in if (is.character(names)) intersect(names, view_fields)) {
    warn(
      "Changing `$", name, "` does not change the model's predictions. ",
      "Pass `prior` to predict(), or refit with update()."
    )
  }
}

#' @export
`$<-.nbayes` <- function(x, name, value) { # nolint: object_name_linter.
  warn_if_view(name)
  NextMethod()
}

#' @export
`[[<-.nbayes` <- function(x, i, value) {
  warn_if_view(i[1L])
  NextMethod()
}

#' @export
`[<-.nbayes` <- function(x, i, value) {
  if (!missing(i)) warn_if_view(i)
  NextMethod()
}

# The features that get a table of their own in `$tables`. A million terms must
# not become a million R objects.
listed_features <- function(model) {
  features <- model$inputs$names
  if (length(features) <= 1000L) {
    return(features)
  }
  is_terms <- function(group) {
    model$inputs$sparse || group_is(group, "shared") || !is.null(group$block)
  }
  terms <- joined(Filter(is_terms, model$groups), "features")
  if (length(terms) <= 1000L) {
    features
  } else if (length(terms) < length(features)) {
    setdiff(features, terms)
  } else {
    character()
  }
}

class_table <- function(values, classes, label) {
  dimnames <- `names<-`(list(classes), label)
  shape <- list(dim = length(values), dimnames = dimnames, class = "table")
  `attributes<-`(values, shape)
}

has_short_tables <- function(model, most_features) {
  levels <- lapply(model$groups, function(group) lengths(group$stats$levels))
  length(model$inputs$names) <= most_features &&
    length(model$classes) <= 20L && all(unlist(levels) <= 20L)
}

# UseMethod() looks in the caller first, so from e1071::tune() the class
# "formula" would find the peer's method.
own_dispatch <- function(x, ...) {
  first <- if (!missing(x)) x else if (...length() > 0L) ..1
  kind <- if (inherits(first, "formula")) "formula" else "default"
  `class<-`(list(), paste0("nbayes.", kind))
}
