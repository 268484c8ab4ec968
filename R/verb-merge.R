#' Add rows to a model, or join models
#'
#' A model keeps the raw statistics of its rows, and statistics add up. So
#' `nb_update()` and `nb_merge()` give the model that one fit on all the rows
#' would give, without the earlier rows at hand. New classes, levels and terms
#' may appear at any time.
#'
#' Models can be merged if they have the same response, columns, likelihoods,
#' `laplace`, `prior` and kernel settings. A model fitted with `prior` can gain
#' no class, so give it all its classes as factor levels from the start.
#'
#' @section Agreement with one fit:
#' Statistics that are summed in parts, here or in folds or in a database, give
#' the model of one fit to 1e-8. With kernels, whose bins are used again,
#' probabilities agree to 0.01, and a `bw` rule that needs the raw values keeps
#' its ratio to the default rule. Bins that are too coarse for the joint
#' bandwidth are an error.
#'
#' @param model A model of class `nbayes`.
#' @param x,data A data frame, matrix or sparse matrix of new rows. For a model
#'   fitted by formula it holds the response too, and may be a contingency
#'   table or a dbplyr lazy table. Give one of the two.
#' @param y A factor or vector of the new rows' classes, for a model fitted on
#'   `x` and `y`.
#' @param weights A numeric vector of case weights, looked up in the new rows.
#'   If the model's own `weights` named a column, that column is the default.
#' @param decay A number above 0 and at most 1, by which the weights of all the
#'   earlier rows are multiplied, for data that drifts. With 0.9 at each update,
#'   a row counts half after seven of them.
#' @param ... Models of class `nbayes`, or one list of them.
#'
#' @return A model of class `nbayes`, which keeps no training rows.
#' @examples
#' odd <- naive_bayes(Species ~ ., iris[c(TRUE, FALSE), ])
#' even <- naive_bayes(Species ~ ., iris[c(FALSE, TRUE), ])
#' coef(nb_merge(odd, even))
#' coef(nb_update(odd, iris[c(FALSE, TRUE), ]))
#'
#' @examplesIf requireNamespace("readr", quietly = TRUE)
#' # A file of any size, with one chunk in memory at a time
#' file <- tempfile(fileext = ".csv")
#' write.csv(iris, file, row.names = FALSE)
#' add_chunk <- function(chunk, position, model) {
#'   if (is.null(model)) {
#'     naive_bayes(Species ~ ., chunk, keep_data = FALSE)
#'   } else {
#'     nb_update(model, chunk)
#'   }
#' }
#' model <- readr::read_csv_chunked(
#'   file, readr::AccumulateCallback$new(add_chunk),
#'   chunk_size = 40, col_types = "ddddc"
#' )
#' coef(model)
#' unlink(file)
#' @export
nb_update <- function(model, x = NULL, y = NULL, weights = NULL, data = NULL,
                      decay = 1) {
  model <- open_plain(model, "updated")
  if (!is_number(decay) || decay <= 0 || decay > 1) {
    abort(
      "`decay` must be one number above 0 and at most 1, not ", describe(decay),
      "."
    )
  }
  if (is.null(x) == is.null(data)) {
    abort("Give the new rows once, as `data` or as `x`.")
  }
  check_nothing_learnt(model, labelled = !is.null(y))
  x <- x %||% data
  summarise <- if (inherits(x, "tbl_lazy")) remote_chunk else local_chunk
  chunk <- summarise(model, x, y, substitute(weights), parent.frame())
  old <- if (decay < 1) scale_summary(model, decay) else model
  summary <- merge_summaries(list(old, chunk))
  check_class_totals(summary, chunk$fractional)
  grown_model(summary, model$settings, stored_call(match.call(), "nb_update"))
}

#' @rdname nb_update
#' @export
nb_merge <- function(...) {
  models <- list(...)
  if (length(models) == 1L && is_bare_list(models[[1L]])) {
    models <- models[[1L]]
  }
  if (length(models) == 0L) abort("`nb_merge()` needs models to merge.")
  for (i in which(!vapply(models, inherits, NA, "nbayes"))) {
    abort(
      "`nb_merge()` joins models fitted by nbayes, but number ", i, " is ",
      describe(models[[i]]), "."
    )
  }
  models <- with_common_words(lapply(models, open_plain, "merged"))
  for (i in seq_along(models)[-1L]) {
    check_mergeable(models[[1L]], models[[i]], i)
  }
  settings <- models[[1L]]$settings
  call <- stored_call(match.call(), "nb_merge")
  grown_model(merge_summaries(unname(models)), settings, call)
}

# What a term learnt from the first rows is not what all the rows would give. A
# density follows a shift and a scale, unless its bandwidth is fixed.
check_nothing_learnt <- function(model, labelled) {
  recipe <- model$inputs$recipe
  is_density <- function(group) {
    group_kind(group)$input == "numbers" && !is.numeric(group$settings$bw)
  }
  densities <- joined(Filter(is_density, model$groups), "features")
  learnt <- unlist(lapply(recipe$derived, `[[`, "learnt"))
  terms <- c(
    names(learnt)[learnt != "scale" | !names(learnt) %in% densities],
    if (!labelled && !is.null(recipe$labelling)) deparse1(recipe$response)
  )
  if (length(terms) > 0L) {
    abort(
      "The model cannot be updated, because ", quote_names(terms), " took ",
      "values from the first rows that all the rows would not give. Write ",
      "fixed numbers or levels in the formula."
    )
  }
}

grown_model <- function(summary, settings, call) {
  new_classes <- setdiff(summary$classes, names(settings$prior))
  if (!is.null(settings$prior) && length(new_classes) > 0L) {
    abort(
      "The model's `prior` has no entry for the new class ",
      quote_values(new_classes), ". Fit without `prior` and pass it to ",
      "predict(), or give the response all its levels from the start."
    )
  }
  settings$keep_data <- FALSE
  present(new_model(summary, settings, call))
}

# `weights` is unevaluated.
local_chunk <- function(model, data, y, weights, caller) {
  rows <- labelled_rows(model, data, y, weights, caller)
  table <- newdata_table(model, rows$x, "data")
  training <- label_table(table, rows$y, rows$weights, model$inputs, "data")
  chunk <- summarise_training(extend_training(training, model))
  if (sum(chunk$class_weights) == 0) warn_dropped(sum(is.na(rows$y)), "y")
  chunk
}
