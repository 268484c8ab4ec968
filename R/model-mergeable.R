# What models must share to be merged.

# `a` and `b` are what the two `models`, given by their numbers, have of it.
abort_different <- function(models, what, a = NULL, b = NULL) {
  abort(
    "Models ", enumerate(models), " cannot be merged: they differ in ", what,
    if (!is.null(a)) paste0(" (", a, " against ", b, ")"),
    ". Fit them in the same way."
  )
}

# `traits` has, for each model, the `what` of some features by name.
check_same_trait <- function(traits, what) {
  model <- rep(seq_along(traits), lengths(traits))
  traits <- unlist(unname(traits))
  first <- match(names(traits), names(traits))
  for (j in which(traits != traits[first])) {
    trait <- paste(what, "of", quote_names(names(traits)[j]))
    abort_different(model[c(first[j], j)], trait, traits[first[j]], traits[j])
  }
}

# Says how model number `position` differs from the first, if they cannot merge.
check_mergeable <- function(first, other, position) {
  differ <- function(...) abort_different(c(1L, position), ...)
  compare <- function(what, a, b) {
    if (!isTRUE(all.equal(a, b, tolerance = 1e-12))) {
      differ(what, shorten(deparse1(a)), shorten(deparse1(b)))
    }
  }
  # Compares each of the `fields` of two lists.
  compare_each <- function(what, a, b, fields = names(a)) {
    for (name in fields) {
      compare(paste0(what, "`", name, "`"), a[[name]], b[[name]])
    }
  }
  a <- first$inputs$recipe
  b <- other$inputs$recipe
  if (!is.null(a) && !is.null(b)) {
    compare("the response", a$response, b$response)
    compare("what they learnt for the response", a$labelling, b$labelling)
  }
  check_same_columns(first, other, differ)
  constants <- differing_constants(a, b)
  if (length(constants) > 0L) {
    differ(paste("the value of", quote_names(constants), "in the formula"))
  }
  calls <- function(recipe) lapply(recipe$derived, `[[`, "call")
  compare_each("what they learnt for ", calls(a), calls(b))
  compare_each("the levels of ", a$levels, b$levels)
  for (id in intersect(names(first$groups), names(other$groups))) {
    ours <- first$groups[[id]]$settings
    # The grid only shapes the densities of `$tables`.
    fields <- setdiff(names(ours), "grid")
    compare_each("", ours, other$groups[[id]]$settings, fields)
  }
  by_class <- function(prior) if (!is.null(prior)) prior[order(names(prior))]
  compare(
    "`prior`", by_class(first$settings$prior), by_class(other$settings$prior)
  )
}

check_same_columns <- function(first, other, differ) {
  selected <- isTRUE(first$inputs$selected) || isTRUE(other$inputs$selected)
  names <- lapply(list(first, other), function(model) {
    union(formula_labels(model), if (selected) model$inputs$names)
  })
  terms <- has_open_vocabulary(first) && has_open_vocabulary(other)
  if (!terms && !setequal(names[[1L]], names[[2L]])) {
    only <- function(a, b) {
      own <- setdiff(a, b)
      paste(if (length(own) > 0L) quote_names(own) else "none", "of its own")
    }
    differ(
      "their columns", only(names[[1L]], names[[2L]]),
      only(names[[2L]], names[[1L]])
    )
  }
  for (id in if (terms) 1L else joined(first$groups, "block")) {
    used <- c(first$groups[[id]]$likelihood, other$groups[[id]]$likelihood)
    if (used[1L] != used[2L]) differ("their likelihood", used[1L], used[2L])
  }
}
