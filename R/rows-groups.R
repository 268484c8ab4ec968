# Decides which likelihood models each column, and groups the columns by it.

assign_groups <- function(table, settings, features = table$names,
                          chosen = default_likelihoods(table, settings)) {
  used <- if (length(features) > 0L) ordered_likelihoods(chosen)
  groups <- list()
  for (name in used) {
    own <- if (length(used) == 1L) features else features[chosen == name]
    groups[[name]] <- new_group(name, own, settings)
  }
  for (label in names(table$blocks)) {
    name <- block_likelihood(label, settings$likelihood)
    words <- as.character(table$blocks[[label]]$names)
    groups[[label]] <- new_group(name, words, settings, label)
  }
  check_mixable(groups)
  groups
}

ordered_likelihoods <- function(chosen) {
  names <- names(likelihoods())
  names[match(names, chosen, 0L) > 0L]
}

# One kind per column, or one for the whole of a matrix.
plain_kinds <- function(table) {
  if (!is.list(table$data)) {
    type <- if (isS4(table$data)) "double" else typeof(table$data)
    return(column_kinds[[type]])
  }
  kinds <- table$kinds
  for (j in seq_along(kinds)[kinds == column_kinds[["other"]]]) {
    column <- plain_column(table$data[[j]], table$names[j], table$rows)
    kinds[j] <- core_column_kinds(list(column), table$rows)
  }
  kinds
}

# The likelihood of each column, or one for the whole of a matrix.
default_likelihoods <- function(table, settings) {
  kinds <- plain_kinds(table)
  sparse <- isS4(table$data)
  default <- if (sparse) "multinomial" else "gaussian"
  chosen <- rep(if (settings$usekernel) "kernel" else default, length(kinds))
  if (settings$usepoisson) {
    chosen[sparse | kinds == column_kinds[["integer"]]] <- "poisson"
  }
  numeric <- kinds <= column_kinds[["integer"]]
  chosen[!numeric] <- "categorical"
  asked <- settings$likelihood
  if (!is.null(names(asked))) {
    own <- unname(asked[match(table$names, names(asked))])
    chosen <- ifelse(is.na(own), chosen, own)
  } else if (!is.null(asked)) {
    logical_matrix <- identical(kinds, column_kinds[["logical"]])
    chosen[numeric | logical_matrix | settings$every_column] <- asked
  }
  chosen
}

# A block answers to its whole term, and to the column that the term reads.
block_names <- function(label) c(label, all.vars(str2lang(label))[1L])

block_likelihood <- function(label, asked) {
  if (is.null(names(asked))) {
    suits <- !is.null(asked) && isTRUE(likelihood(asked)$suits_words)
    return(if (suits) asked else "multinomial")
  }
  name <- c(asked[intersect(block_names(label), names(asked))], "multinomial")
  if (likelihood(name[[1L]])$kind$input != "counts") {
    abort(
      quote_names(label), " counts words, so its `likelihood` cannot be ",
      quote_values(name[[1L]]), ". Use \"multinomial\", \"complement\" or ",
      "\"bernoulli\"."
    )
  }
  name[[1L]]
}

check_named_likelihoods <- function(asked, table) {
  texts <- unlist(lapply(names(table$blocks), block_names))
  unknown <- setdiff(names(asked), c(table$names, texts))
  if (length(unknown) > 0L) {
    abort(
      "`likelihood` names ", quote_names(unknown), ", which is not among the ",
      "features: ", quote_names(c(table$names, names(table$blocks))), "."
    )
  }
}

check_mixable <- function(groups) {
  names <- if (length(groups) > 1L) unique(joined(groups, "likelihood"))
  for (name in names) {
    if (length(names) > 1L && isTRUE(likelihood(name)$rule)) {
      abort(
        "`likelihood = \"", name, "\"` is a scoring rule, not a likelihood, ",
        "so it cannot be mixed with ", quote_values(setdiff(names, name)),
        ". Use \"multinomial\" for the counts, or leave the other columns out."
      )
    }
  }
}
