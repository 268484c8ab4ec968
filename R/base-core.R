# What R hands to the C++ core, and how the core's errors come back.

# The one place that decides the threads and the instruction set.
threading <- function() {
  threads <- getOption("nbayes.threads")
  list(
    threads = if (is.null(threads)) {
      2L
    } else {
      check_count(threads, "options(nbayes.threads)")
    },
    baseline = isTRUE(getOption("nbayes.baseline"))
  )
}

abort_core <- function(condition) abort(conditionMessage(condition))

in_core <- function(call) withCallingHandlers(call, "C++Error" = abort_core)

# The level number of a label that the model does not know. It is not missing.
unseen_level <- 0L

# The columns that feed one group of features. `data` is a list of columns, a
# matrix or a dgCMatrix. Feature j reads column `position[j]`, where NA stands
# for missing values and 0 for zeros. A categorical feature's codes become its
# levels through `maps[[j]]`, unless that is NULL.
new_source <- function(data, rows, position, features = NULL, maps = NULL,
                       levels = NULL) {
  list(
    data = data, rows = rows, position = position, features = features,
    maps = maps, levels = levels
  )
}

# The class code and weight of each row; a row with no class is skipped.
new_labels <- function(class, classes, weights = NULL) {
  labels <- list(class = class, classes = classes)
  totals <- if (is.null(weights)) {
    tabulate(class, classes)
  } else {
    source <- new_source(list(weights), length(weights), 1L)
    in_core(core_sums(source, labels, FALSE, FALSE, threading()))$sum
  }
  c(labels, list(weights = weights, totals = as.double(totals)))
}

# What the core reports of a column's values, as bits.
found_infinite <- 1L
found_negative <- 2L
