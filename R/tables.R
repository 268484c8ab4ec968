#' The fitted distributions
#'
#' `tables()` gives each feature's parameters, with a column per class.
#' `get_cond_dist()` names each feature's distribution, in the words of the
#' naivebayes package, which calls a factor of two levels "Bernoulli".
#'
#' @param object A model of class `nbayes`. `get_cond_dist()` also takes the
#'   result of `tables()`. Objects of the naivebayes package work too.
#' @param which A character or numeric vector of features. `NULL` means all.
#' @return `tables()` gives a list with one table per feature; a kernel's is a
#'   list of [stats::density()] objects. A model that is all multinomial or
#'   complement gives one terms x classes matrix. `get_cond_dist()` gives a
#'   named character vector.
#' @seealso [coef.nbayes()] for all parameters in one data frame.
#' @examples
#' model <- naive_bayes(prog ~ science + ses, data = students)
#' tables(model, "ses")
#' get_cond_dist(model)
#' @export
tables <- function(object, which = NULL) {
  if (is_peer_object(object)) {
    return(naivebayes::tables(object, which))
  }
  model <- open_statistics(object, "object")
  features <- pick_features(model, which)
  params <- model_parameters(model, features)
  if (is_all_terms(model)) {
    shares <- params[[1L]]$prob[, match(features, model$inputs$names), drop = FALSE]
    return(`dimnames<-`(t(shares), list(features, model$classes)))
  }
  naivebayes_tables(model, params, features)
}

#' @rdname tables
#' @export
get_cond_dist <- function(object) {
  if (is_peer_object(object)) {
    naivebayes::get_cond_dist(object)
  } else if (inherits(object, "nbayes_tables")) {
    attr(object, "cond_dist")
  } else {
    distribution_labels(open_statistics(object, "object"))
  }
}

is_all_terms <- function(model) {
  all(names(model$groups) %in% c("multinomial", "complement"))
}

distribution_labels <- function(model) {
  chosen <- feature_likelihoods(model)
  labels <- vapply(names(model$groups), function(name) likelihood(name)$label, "")
  labels <- stats::setNames(labels[chosen], names(chosen))
  group <- model$groups$categorical
  binary <- group$features[lengths(group$stats$levels) == 2L]
  replace(labels, match(binary, names(labels)), "Bernoulli")
}

pick_features <- function(model, which) {
  names <- model$inputs$names
  if (is.null(which)) {
    return(names)
  }
  position <- if (is.numeric(which)) {
    match(which, seq_along(names))
  } else if (is.character(which)) {
    match(which, names)
  }
  if (length(position) == 0L || anyNA(position)) {
    abort(
      "`which` must hold the names or numbers of features, not ",
      if (length(position) > 0L) quote_names(which[is.na(position)]) else describe(which),
      ". The model has ", count_of(length(names), "feature"), ": ",
      quote_names(names), "."
    )
  }
  names[position]
}

# The parameters of the groups that hold any of `features`.
model_parameters <- function(model, features = model$inputs$names) {
  groups <- Filter(function(group) any(features %in% group$features), model$groups)
  lapply(groups, group_parameters, model$settings)
}

# One table per feature, named and in the order asked. `layout` is a
# function(tables, features, group, model) that labels one group's tables.
feature_tables <- function(model, params, features, layout) {
  tables <- stats::setNames(vector("list", length(features)), features)
  for (name in names(params)) {
    group <- model$groups[[name]]
    columns <- match(features, group$features)
    found <- !is.na(columns)
    if (!any(found)) next
    bare <- bare_tables(likelihood(name), params[[name]], columns[found])
    tables[found] <- layout(bare, features[found], group, model)
  }
  tables
}

bare_tables <- function(likelihood, params, columns) {
  if (!is.null(likelihood$tables)) {
    return(likelihood$tables(params, columns))
  }
  values <- likelihood$values(params)
  shape <- list(
    dim = c(length(values), nrow(values[[1L]])),
    dimnames = list(names(values), NULL)
  )
  stacked <- do.call(rbind, lapply(values, function(x) c(x[, columns])))
  dim(stacked) <- c(prod(shape$dim), length(columns))
  lapply(seq_along(columns), function(j) `attributes<-`(stacked[, j], shape))
}

naivebayes_tables <- function(model, params, features) {
  tables <- feature_tables(model, params, features, naivebayes_layout)
  labels <- if (length(features) > 0L) distribution_labels(model)
  new_tables(tables, labels[match(features, names(labels))])
}

new_tables <- function(tables, labels) {
  structure(
    tables, cond_dist = labels, class = c("nbayes_tables", "naive_bayes_tables")
  )
}

naivebayes_layout <- function(tables, features, group, model) {
  classes <- model$classes
  name <- group$likelihood
  special <- is_special_style(model$settings$style)
  label <- likelihood(name)$label
  if (name == "kernel") {
    shape <- if (special) {
      list(names = classes)
    } else {
      list(dim = length(classes), dimnames = list(classes), cond_dist = label)
    }
    return(lapply(tables, `attributes<-`, shape))
  }
  titled <- !special && name != "poisson"
  rows <- if (special && name == "gaussian") c("mu", "sd")
  for (j in seq_along(tables)) {
    table <- tables[[j]]
    dimnames <- list(rows %||% dimnames(table)[[1L]], classes)
    if (titled) names(dimnames) <- c(features[j], "")
    binary <- name == "categorical" && nrow(table) == 2L
    attributes(table) <- list(
      dim = dim(table), dimnames = dimnames, class = "table",
      cond_dist = if (binary) "Bernoulli" else if (!special) label
    )
    tables[[j]] <- table
  }
  tables
}

#' @export
`[.nbayes_tables` <- function(x, i) {
  position <- stats::setNames(seq_along(x), names(x))[i]
  if (anyNA(position)) {
    abort("There is no such table. The tables are ", quote_names(names(x)), ".")
  }
  new_tables(unclass(x)[position], attr(x, "cond_dist")[position])
}

#' @export
print.nbayes_tables <- function(x, ...) {
  labels <- attr(x, "cond_dist")
  for (j in seq_along(x)) {
    cat(if (j > 1L) "\n", names(x)[j], " (", labels[[j]], ")\n", sep = "")
    print_table(x[[j]], NULL, ...)
  }
  invisible(x)
}

# A kernel's densities are too long to read, so they print as a summary.
print_table <- function(table, title, ...) {
  if (is.list(table)) {
    if (!is.null(title)) cat(title, "(kernel density)\n")
    field <- function(name) vapply(table, function(x) as.double(x[[name]]), 0)
    rows <- rbind(bandwidth = format(field("bw"), ...), values = format(field("n")))
    print(rows, quote = FALSE, right = TRUE)
  } else {
    print(array(table, dim(table), unname(dimnames(table))), ...)
  }
}
