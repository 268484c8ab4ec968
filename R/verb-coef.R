#' A model's coefficients, size and formula
#'
#' `coef()` gives the parameters of a plain model's distributions. For a
#' calibrated or semi-naive model, or a scorecard, it gives the additive terms.
#'
#' @param object,x A model of class `nbayes`.
#' @param ... Not used.
#' @return `coef()` gives a data frame. If all features share a Gaussian,
#'   Bernoulli, Poisson, multinomial or complement likelihood, it has a row per
#'   feature and a column per class and parameter, as in the naivebayes package.
#'   Otherwise it has a row per feature and parameter, and a column per class.
#'
#'   Additive terms have a column per class: the row `"(baseline)"`, and then a
#'   row `"feature:value"` for each value of [nb_effects()]. An observation's
#'   score for a class is the baseline plus the rows of its values, and its
#'   probabilities are the softmax of its scores. With two classes, the second
#'   column less the first is the log odds. A curve is listed at some of its
#'   values. The zeros of text and of sparse data are in the baseline.
#'
#'   `nobs()` gives the number of training rows, counted by their weights.
#'   `formula()` gives the formula with `.` written out, so [stats::update()]
#'   can refit the model.
#' @examples
#' model <- naive_bayes(prog ~ science + ses, data = students)
#' coef(model)
#' nobs(model)
#' coef(update(model, . ~ . - ses + socst))
#' coef(calibrated_naive_bayes(Survived ~ ., Titanic))
#' @export
coef.nbayes <- function(object, ...) {
  model <- open_statistics(object, "object")
  report_unknown(dots_names(...), character())
  group <- model$groups[[1L]]
  wide <- length(model$groups) == 1L && !is_fitted(group)
  if (!wide || group_is(group, "tables")) {
    return(as_labelled_frame(labelled_values(coefficient_rows(model), model)))
  }
  values <- group_likelihood(group)$values(group_parameters(group))
  names(values)[names(values) == "mean"] <- "mu"
  class <- rep(seq_along(model$classes), length(values))
  wide <- t(do.call(rbind, values)[order(class), , drop = FALSE])
  columns <- model$classes[sort(class)]
  if (length(values) > 1L) columns <- paste0(columns, ":", names(values))
  dimnames(wide) <- list(group$features, columns)
  as_labelled_frame(wide)
}

# as.data.frame() would rename a class called "".
as_labelled_frame <- function(x) {
  frame <- as.data.frame(unname(x))
  names(frame) <- colnames(x)
  labels <- rownames(x)
  row.names(frame) <- make.unique(replace(labels, is.na(labels), "NA"))
  frame
}

# The coefficients in long form: `feature` and `parameter` describe the rows of
# the matrix `values`, which has a column per class. Fitted terms have a
# `baseline` too.
coefficient_rows <- function(model) {
  if (has_fitted_terms(model)) term_rows(model) else parameter_rows(model)
}

parameter_rows <- function(model, features = model$inputs$names) {
  params <- model_parameters(model, features)
  rows <- bind_items(Map(function(group, params) {
    columns <- which(group$features %in% features)
    tables <- table_cells(group$likelihood, params, columns, transposed = TRUE)
    labels <- rep_len(tables$rows, length(columns))
    values <- as.double(unlist(tables$cells, use.names = FALSE))
    list(
      feature = rep(group$features[columns], lengths(labels)),
      parameter = unlist(labels),
      values = t(matrix(values, length(model$classes)))
    )
  }, model$groups[names(params)], params))
  take_values(rows, order(match(rows$feature, features)))
}

# list(cells, rows): each feature's parameters x classes numbers, transposed on
# request, and the parameters' names, by feature or once for all.
table_cells <- function(name, params, columns, transposed = FALSE) {
  own <- likelihood(name)
  if (is.null(own$values)) {
    cells <- own$tables(params, columns)
    rows <- lapply(cells, function(table) as.character(rownames(table)))
    if (transposed) cells <- lapply(cells, t)
    return(list(cells = cells, rows = rows))
  }
  values <- own$values(params)
  cells <- do.call(rbind, values)
  by_class <- matrix(seq_len(nrow(cells)), length(values), byrow = TRUE)
  cells <- cells[if (transposed) TRUE else c(by_class), columns, drop = FALSE]
  # A loop over features, or factor(), would decide a wide fit's time.
  feature <- col(cells)
  attributes(feature) <-
    list(levels = as.character(seq_along(columns)), class = "factor")
  list(cells = split.default(cells, feature), rows = list(names(values)))
}

term_rows <- function(model) {
  effects <- effects_table(model, scored_features(model))
  first <- as.integer(effects$class) == 1L
  feature <- effects$feature[first]
  values <- t(matrix(effects$evidence, length(model$classes)))
  baseline <- model$log_prior + model$intercept
  for (group in model$groups) {
    folded <- which(folds_zeros(group, model$inputs$sparse))
    if (length(folded) == 0L) next
    # A value that is listed takes the place of a zero that is not.
    zero <- value_evidence(group, model, folded, numeric(length(folded)))
    own <- match(feature, group$features[folded])
    listed <- !is.na(own)
    values[listed, ] <- values[listed, ] - zero[own[listed], ]
    baseline <- baseline + colSums(zero)
  }
  list(
    feature = feature, parameter = effect_labels(effects)[first],
    values = values, baseline = unname(baseline)
  )
}

labelled_values <- function(rows, model) {
  labels <- paste(rows$feature, rows$parameter, sep = ":")
  dimnames(rows$values) <- list(labels, model$classes)
  rbind("(baseline)" = rows$baseline, rows$values)
}

#' @rdname coef.nbayes
#' @export
nobs.nbayes <- function(object, ...) {
  as_whole(sum(open_model(object, "object")$class_weights))
}

#' @rdname coef.nbayes
#' @export
formula.nbayes <- function(x, ...) {
  model <- open_model(x, "x")
  recipe <- model$inputs$recipe
  if (is.null(recipe)) {
    abort("This model was fitted on `x` and `y`, so it has no formula.")
  }
  terms <- lapply(formula_labels(model), function(name) {
    if (name %in% names(recipe$derived)) str2lang(name) else as.name(name)
  })
  sum <- Reduce(function(left, right) call("+", left, right), terms)
  # as.formula() overflows R's stack on a sum of thousands of terms.
  formula <- call("~", recipe$response, sum)
  attributes(formula) <- list(class = "formula", .Environment = recipe$scope)
  formula
}

# Qualified, so that update() refits with nbayes even if a peer masks it.
#' @export
getCall.nbayes <- function(x, ...) {
  call <- x$call
  if (is_call_to(call, getNamespaceExports("nbayes"))) {
    call[[1L]] <- call("::", quote(nbayes), call[[1L]])
  }
  call
}
