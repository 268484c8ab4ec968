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
  blocks <- lapply(names(params), function(id) {
    chosen <- group_likelihood(model$groups[[id]])
    own <- model$groups[[id]]$features
    columns <- which(own %in% features)
    if (is.null(chosen$values)) {
      tables <- chosen$tables(params[[id]], columns)
      labels <- lapply(tables, rownames)
      feature <- rep(own[columns], lengths(labels))
    } else {
      values <- chosen$values(params[[id]])
      tables <- lapply(values, function(x) t(x[, columns, drop = FALSE]))
      labels <- rep(names(values), each = length(columns))
      feature <- rep(own[columns], length(values))
    }
    list(
      feature = feature, parameter = as.character(unlist(labels)),
      values = do.call(rbind, unname(tables))
    )
  })
  feature <- joined(blocks, "feature")
  values <- do.call(rbind, lapply(blocks, `[[`, "values"))
  order <- order(match(feature, features))
  list(
    feature = feature[order], parameter = joined(blocks, "parameter")[order],
    values = unname(values)[order, , drop = FALSE]
  )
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
