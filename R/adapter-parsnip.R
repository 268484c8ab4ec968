#' Naive Bayes for tidymodels
#'
#' Loading nbayes adds the engine `"nbayes"` to `parsnip::naive_Bayes()`. It
#' needs no other package, and works beside the engines of discrim.
#'
#' The defaults are those of [naive_bayes()]: Gaussian numbers and no smoothing.
#' Factors need no dummy variables, and missing values need no imputation. Case
#' weights count rows, so scale importance weights to a mean of 1.
#'
#' `predict()` takes the types `"class"`, `"prob"` and `"raw"`. For `"raw"`,
#' `opts` holds the arguments of [predict.nbayes()], such as `prior` and `cost`.
#' `extract_fit_engine()` gives the model of class `nbayes`.
#'
#' @section Arguments:
#' `naive_Bayes()` takes two numbers, and both can be tuned:
#'
#' * `smoothness` is `adjust`, a factor on the kernels' bandwidths.
#'   Setting it turns kernels on, and is an error if `likelihood` leaves no
#'   column to them.
#' * `Laplace` is `laplace`, which is added to every count.
#'
#' `set_engine()` takes:
#'
#' * `method`, a string: `"plain"` for [naive_bayes()], `"calibrated"` for
#'   [calibrated_naive_bayes()] or `"semi"` for [semi_naive_bayes()], each with
#'   its own defaults.
#' * That function's other arguments, such as `likelihood`, `prior`, `pairs`,
#'   `monotone` and `special`. `keep_data` is `FALSE` by default. `pairs` can be
#'   tuned, by default from 0 to 10. `monotone` refers to the second class,
#'   whatever the `event_level`.
#'
#' @section Text:
#' The model's formula may have [nb_words()] terms, whose columns must arrive as
#' text. A workflow's recipe turns text into factors, which is an error here,
#' unless its blueprint has `strings_as_factors = FALSE`: see the vignette.
#'
#' @section Sparse data:
#' A sparse matrix, or a tibble whose features are all sparse, is fitted with no
#' dense copy, and is multinomial by default. Sparse columns beside ordinary
#' ones count as ordinary numbers. They stay sparse if all features are numbers
#' and `likelihood` is one name.
#'
#' A workflow decides by itself whether steps such as `step_dummy()` make sparse
#' columns. Name the `likelihood`, and the model is the same either way. parsnip
#' cannot predict from sparse columns beside factors: give such a step
#' `sparse = "no"`.
#'
#' @seealso [nb_caret()], [nbayes-mlr3], [tidy.nbayes()] and
#'   `vignette("frameworks", "nbayes")`.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' spec <- parsnip::naive_Bayes(smoothness = 1.5, engine = "nbayes")
#' fitted <- parsnip::fit(spec, Species ~ ., iris)
#' predict(fitted, iris[c(1, 71), ], type = "prob")
#' @name nbayes-parsnip
NULL

register_parsnip <- function(...) {
  model <- "naive_Bayes"
  mode <- "classification"
  engine <- "nbayes"
  # The engine outlives an unloaded nbayes.
  if (engine %in% parsnip::get_from_env(model)$engine) {
    return(invisible())
  }
  parsnip::set_model_engine(model, mode, engine)
  parsnip::set_dependency(model, engine, "nbayes", mode)
  originals <- c(smoothness = "adjust", Laplace = "laplace")
  for (name in names(originals)) {
    parsnip::set_model_arg(
      model, engine, name, originals[[name]], list(pkg = "dials", fun = name),
      has_submodel = FALSE
    )
  }
  # This only gives tune() a range. parsnip drops an engine's argument that
  # stands here under its `original` name.
  parsnip::set_model_arg(
    model, engine, "pairs", ".pairs",
    list(pkg = "dials", fun = "num_terms", range = c(0L, 10L)),
    has_submodel = FALSE
  )
  # Any other interface has parsnip drop the rows with a missing value. parsnip
  # calls exported functions only, so exec() forwards to ours.
  parsnip::set_fit(model, mode, engine, list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "rlang", fun = "exec"),
    defaults = list(.fn = call(":::", quote(nbayes), quote(fit_parsnip)))
  ))
  parsnip::set_encoding(model, mode, engine, list(
    predictor_indicators = "none", compute_intercept = FALSE,
    remove_intercept = FALSE, allow_sparse_x = TRUE
  ))
  for (type in c("class", "prob", "raw")) {
    parsnip::set_pred(model, mode, engine, type, parsnip_prediction(type))
  }
}

parsnip_prediction <- function(type) {
  list(
    pre = NULL,
    post = if (type == "prob") function(prob, object) probability_frame(prob),
    func = c(fun = "predict"),
    args = c(
      list(object = quote(object$fit), newdata = quote(new_data)),
      if (type != "raw") list(type = type)
    )
  )
}

fit_parsnip <- function(formula, data, weights = NULL, ...) {
  arguments <- list(...)
  check_raw_text(formula, data)
  inputs <- sparse_inputs(formula, data, arguments[["likelihood"]])
  fit_for_host(
    inputs %||% list(formula = formula, data = data), weights, arguments
  )
}

# A recipe makes text a factor of the training texts, and every new text NA.
check_raw_text <- function(formula, data) {
  terms <- parse_formula(formula, names(data), pairs = TRUE)$derived
  factors <- names(Filter(is.factor, as.list(data)[text_columns(terms)]))
  if (length(factors) > 0L) {
    abort(
      "nb_words() needs ", name_columns(factors), " as text, not as a factor: ",
      "a workflow would turn every new text into NA. Keep it as text in the ",
      "data, and give add_recipe() `blueprint = hardhat::",
      "default_recipe_blueprint(strings_as_factors = FALSE)`."
    )
  }
}

# parsnip hands a sparse matrix over as a data frame of sparse vectors, which
# reading would fill in. This gives list(x, y) with the matrix put together
# again, or NULL where that would change the default likelihoods.
sparse_inputs <- function(formula, data, likelihood) {
  if (!sparsevctrs::has_sparse_elements(data)) {
    return(NULL)
  }
  rows <- formula_rows(
    formula, data, NULL, NULL, NULL, environment(formula),
    pairs = TRUE
  )
  sparse <- vapply(rows$x, sparsevctrs::is_sparse_vector, NA)
  one_likelihood <- length(likelihood) == 1L && is.null(names(likelihood))
  plain_numbers <- length(c(rows$recipe$derived, rows$recipe$pairs)) == 0L &&
    all(vapply(rows$x, is.numeric, NA))
  if (plain_numbers && any(sparse) && (all(sparse) || one_likelihood)) {
    list(x = sparsevctrs::coerce_to_sparse_matrix(rows$x), y = rows$y)
  }
}
