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
  model <- open_distributions(object)
  model_tables(model, pick_features(model, which))
}

open_distributions <- function(object) {
  model <- plain_view(open_statistics(object, "object"))
  if (length(model$groups) == 0L) {
    abort("A scorecard has no distributions. as.data.frame() gives its table.")
  }
  model
}

model_tables <- function(model, features) {
  params <- model_parameters(model, features)
  if (length(model$groups) == 1L && group_is(model$groups[[1L]], "shared")) {
    columns <- match(features, model$groups[[1L]]$features)
    shares <- word_shares(params[[1L]])[columns, , drop = FALSE]
    return(`dimnames<-`(shares, list(features, model$classes)))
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
    distribution_labels(open_distributions(object))
  }
}

distribution_labels <- function(model, features = model$inputs$names) {
  labels <- character(length(features))
  for (group in model$groups) {
    column <- match(features, group$features, 0L)
    labels[column > 0L] <- group_likelihood(group)$label
    levels <- group$stats$levels
    if (is.null(levels)) next
    labels[column > 0L][lengths(levels)[column] == 2L] <- "Bernoulli"
  }
  `names<-`(labels, features)
}

# One table per feature, named and in the order asked. `layout` is a
# function(name, params, columns, features, model) for one group's tables.
feature_tables <- function(model, params, features, layout) {
  tables <- `names<-`(vector("list", length(features)), features)
  for (id in names(params)) {
    name <- model$groups[[id]]$likelihood
    columns <- match(features, model$groups[[id]]$features)
    found <- !is.na(columns)
    if (!any(found)) next
    tables[found] <-
      layout(name, params[[id]], columns[found], features[found], model)
  }
  tables
}

# Gives each table the attributes `shape_of(rows)`, with its feature as the name
# of dimension `title`. The loop is lean because it decides a wide fit's time.
label_tables <- function(tables, features, title, shape_of) {
  cells <- tables$cells
  shapes <- length(tables$rows)
  for (j in seq_along(cells)) {
    if (j <= shapes) shape <- shape_of(tables$rows[[j]])
    if (title > 0L) names(shape$dimnames)[title] <- features[j]
    attributes(cells[[j]]) <- shape
  }
  cells
}

naivebayes_tables <- function(model, params, features) {
  tables <- feature_tables(model, params, features, naivebayes_layout)
  labels <- if (length(features) > 0L) distribution_labels(model, features)
  new_tables(tables, labels)
}

new_tables <- function(tables, labels) {
  attr(tables, "cond_dist") <- labels
  `class<-`(tables, c("nbayes_tables", "naive_bayes_tables"))
}

naivebayes_layout <- function(name, params, columns, features, model) {
  classes <- model$classes
  special <- model$settings$every_column
  label <- if (!special) likelihood(name)$label
  if (likelihood(name)$kind$name == "bins") {
    shape <- if (special) {
      list(names = classes)
    } else {
      list(dim = length(classes), dimnames = list(classes), cond_dist = label)
    }
    return(lapply(kernel_densities(params, columns), `attributes<-`, shape))
  }
  title <- as.integer(!special && name != "poisson")
  tables <- table_cells(name, params, columns)
  label_tables(tables, features, title, function(rows) {
    if (special && name == "gaussian") rows <- c("mu", "sd")
    if (name == "categorical" && length(rows) == 2L) label <- "Bernoulli"
    dimnames <- list(rows, classes)
    if (title > 0L) names(dimnames) <- c("", "")
    list(
      dim = lengths(dimnames, use.names = FALSE), dimnames = dimnames,
      class = "table", cond_dist = label
    )
  })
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
    rows <- rbind(
      bandwidth = format(field("bw"), ...), values = format(field("n"))
    )
    print(rows, quote = FALSE, right = TRUE)
  } else {
    print(array(table, dim(table), unname(dimnames(table))), ...)
  }
}

# Our functions mask naivebayes's, so they hand its own objects back to it.
is_peer_object <- function(x) {
  inherits(x, c("naive_bayes", "naive_bayes_tables", special_styles)) &&
    !inherits(x, c("nbayes", "nbayes_tables")) &&
    requireNamespace("naivebayes", quietly = TRUE)
}
