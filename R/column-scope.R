# The user's own constants and functions that a formula's terms read. Keeping
# the formula's environment would save all of a caller's data with the model.

# Copies the environments that a recipe's calls can reach from `scope`, each
# with only what is read from it. Gives list(scope, found), where `found` holds
# by name the values and the code that it met.
capture_scope <- function(recipe, scope) {
  state <- list(copies = new.env(), kept = new.env(), found = new.env())
  calls <- c(lapply(recipe$derived, `[[`, "call"), recipe$response)
  reads <- unlist(lapply(unname(calls), free_reads))
  columns <- c(recipe$variables, recipe$outcomes %||% all.vars(recipe$response))
  keep_reads(reads[names(reads) == "(" | !reads %in% columns], scope, state)
  scope <- if (length(state$kept) == 0L) topenv(scope) else mirror(scope, state)
  list(scope = scope, found = as.list(state$found, TRUE, sorted = TRUE))
}

# The names of the constants and functions in which two recipes differ.
differing_constants <- function(first, other) {
  found <- lapply(list(first, other), function(recipe) {
    if (!is.null(recipe)) capture_scope(recipe, recipe$scope)$found
  })
  Filter(function(name) {
    !isTRUE(all.equal(found[[1L]][[name]], found[[2L]][[name]], tolerance = 0))
  }, intersect(names(found[[1L]]), names(found[[2L]])))
}

is_package <- function(env) {
  nzchar(environmentName(env)) && !identical(env, globalenv())
}

# An environment's copy, which starts empty. format() gives its address.
mirror <- function(env, state) {
  if (is_package(env)) {
    return(env)
  }
  address <- format.default(env)
  if (is.null(state$copies[[address]])) {
    top <- identical(env, globalenv())
    parent <- if (top) env else mirror(parent.env(env), state)
    state$copies[[address]] <- new.env(parent = parent, size = 1L)
  }
  state$copies[[address]]
}

# `reads` is as free_reads() gives it.
keep_reads <- function(reads, scope, state) {
  for (i in seq_along(reads)) {
    name <- reads[[i]]
    taken <- names(reads)[i] %||% ""
    home <- user_home(name, scope, if (taken == "(") "function" else "any")
    key <- paste(format.default(home), name, taken)
    if (is.null(home) || !is.null(state$kept[[key]])) next
    state$kept[[key]] <- TRUE
    # An argument that was left out has no value, and the term did without it.
    read <- if (name == "...") quote(list(...)) else as.name(name)
    value <- tryCatch(list(eval(read, home)), error = function(condition) NULL)
    if (!is.null(value)) {
      keep_value(value[[1L]], name, taken, mirror(home, state), state)
    }
  }
}

keep_value <- function(value, name, taken, copy, state) {
  if (name == "...") {
    frame <- do.call(dots_frame, slim(value, name, state), quote = TRUE)
    list2env(as.list(frame, all.names = TRUE), copy)
  } else if (nzchar(taken) && is_bare_list(value) && !is.null(names(value))) {
    # `$` matches the start of a name.
    part <- slim(value[which(startsWith(names(value), taken))], name, state)
    copy[[name]][names(part)] <- part
  } else {
    assign(name, slim(value, name, state, taken[nzchar(taken)]), copy)
  }
}

# Evaluated arguments let go of their caller's environment.
dots_frame <- function(...) {
  list(...)
  environment()
}

# The value, with each environment within it replaced by its copy.
slim <- function(value, name, state, members = NULL) {
  code <- value
  if (typeof(value) == "list") {
    parts <- lapply(unclass(value), slim, name, state)
    value <- `attributes<-`(parts, attributes(value))
    code <- names(parts)
  } else if (is.environment(value) && !is.object(value)) {
    if (!nzchar(environmentName(value)) || length(members) > 0L) {
      if (length(members) == 0L) members <- ls(value, all.names = TRUE)
      keep_reads(members, value, state)
      value <- mirror(value, state)
    }
    code <- NULL
  } else if (inherits(value, "formula")) {
    code <- `attributes<-`(value, NULL)
    value <- rehome(value, code, state)
  } else if (typeof(value) == "closure" && !isS4(value)) {
    code <- call("function", formals(value), body(utils::removeSource(value)))
    value <- rehome(value, code, state)
  }
  state$found[[name]][length(state$found[[name]]) + 1L] <- list(code)
  value
}

# Moves the user's function or formula to the copy of its environment.
rehome <- function(value, code, state) {
  home <- environment(value) %||% emptyenv()
  if (is_package(home)) {
    return(value)
  }
  if (is.function(value)) value <- utils::removeSource(value)
  keep_reads(free_reads(code), home, state)
  `environment<-`(value, mirror(home, state))
}

# The environment that defines `name`, unless that belongs to a package.
user_home <- function(name, scope, mode) {
  while (!is_package(scope)) {
    if (exists(name, scope, mode = mode, inherits = FALSE)) {
      return(scope)
    }
    if (identical(scope, globalenv())) break
    scope <- parent.env(scope)
  }
  NULL
}
