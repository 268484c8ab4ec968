#' Fit a model with klaR's spelling
#'
#' The same model as [naive_bayes()], with the arguments and fields of
#' `klaR::NaiveBayes()`.
#'
#' @inheritParams naive_bayes
#' @param x For `NaiveBayes()`, a data frame, matrix or sparse matrix of
#'   features. As in klaR, columns get the names that [data.frame()] would give
#'   them. For `plot()`, its model.
#' @param grouping A factor or vector: the class of each row of `x`.
#' @param fL A number, 0 or more: [naive_bayes()]'s `laplace`.
#' @param ... The other arguments of [naive_bayes()], [predict.nbayes()] or
#'   [plot.nbayes()], by name.
#' @param object A model fitted by `NaiveBayes()`.
#' @param newdata,threshold As in [predict.nbayes()].
#' @param type A string, as in [predict.nbayes()], or `NULL` for klaR's list.
#' @param vars,legendplot `which` and `legend` of [plot.nbayes()].
#' @param n Not used: the curves choose their own points.
#' @return A model of class `nbayes`, with `$apriori`, `$tables`, `$levels`,
#'   `$call`, `$x`, `$usekernel` and `$varnames` laid out as in klaR.
#'
#'   With no `type`, `predict()` gives a list of `class`, a factor, and
#'   `posterior`, a matrix with a column per class.
#' @examples
#' model <- NaiveBayes(Species ~ ., data = iris)
#' model$apriori
#' predict(model, iris[c(1, 71, 150), ])
#' plot(model, vars = "Petal.Width")
#' @rdname nbayes-klar
#' @rawNamespace S3method(NaiveBayes, nbayes.formula, NaiveBayes.formula)
#' @rawNamespace S3method(NaiveBayes, nbayes.default, NaiveBayes.default)
#' @export
NaiveBayes <- function(x, ...) { # nolint: object_name_linter.
  UseMethod("NaiveBayes", own_dispatch(x, ...))
}

# nolint start: object_name_linter.
#' @rdname nbayes-klar
#' @export
NaiveBayes.formula <- function(formula, data = NULL, ..., subset = NULL,
                               na.action = stats::na.pass, weights = NULL) {
  fit_formula(
    formula, data, substitute(subset), substitute(weights), na.action,
    klar_settings(...), stored_call(match.call(), "NaiveBayes"), parent.frame()
  )
}

#' @rdname nbayes-klar
#' @export
NaiveBayes.default <- function(x, grouping, prior = NULL, usekernel = FALSE,
                               fL = NULL, ..., weights = NULL) {
  check_xy_given(missing(x), missing(grouping), "grouping")
  settings <- klar_settings(prior, usekernel, fL, ...)
  if (is_plain_vector(x)) x <- data.frame(x = x)
  given <- colnames(x)
  if (is.data.frame(x) || is.matrix(x)) {
    made <- klar_names(given, ncol(x))
    if (!identical(made, given)) colnames(x) <- made
    if (!is.null(names(settings$likelihood))) {
      names(settings$likelihood) <- make.names(names(settings$likelihood))
    }
  }
  training <- xy_training(x, grouping, weights, settings)
  if (is.matrix(x)) training$inputs$named <- !is.null(given)
  call <- stored_call(match.call(), "NaiveBayes")
  present(fit_training(training, settings, call))
}
# nolint end

# As data.frame() names the columns, which is what klaR fits on.
klar_names <- function(names, count) {
  names <- names %||% character(count)
  blank <- !nzchar(names)
  make.names(replace(names, blank, which(blank)), unique = TRUE)
}

klar_settings <- function(prior = NULL, usekernel = FALSE, fL = NULL, ...) {
  settings_from(
    list(...),
    style = "NaiveBayes", peer = "klar", prior = prior, usekernel = usekernel,
    laplace = if (!is.null(fL)) check_number(fL, "fL")
  )
}

spelling.klar <- function(peer) {
  list(
    fields = klar_fields, print = print_with_tables, class = "nbayes_klar",
    reads = c("gaussian", "categorical", "kernel")
  )
}

klar_fields <- function(model, params) {
  x <- model$data$x
  list(
    apriori = class_table(class_prior(model), model$classes, "grouping"),
    tables = feature_tables(model, params, listed_features(model), klar_layout),
    levels = model$classes,
    x = if (is.matrix(x)) as.data.frame(x) else x,
    usekernel = model$settings$usekernel, varnames = model$inputs$names
  )
}

klar_layout <- function(name, params, columns, features, model) {
  if (likelihood(name)$kind$name == "bins") {
    densities <- kernel_densities(params, columns)
    return(lapply(densities, stats::setNames, model$classes))
  }
  tables <- table_cells(name, params, columns, transposed = TRUE)
  label_tables(tables, features, 0L, function(rows) {
    size <- c(length(model$classes), length(rows))
    if (name == "gaussian") {
      return(list(dim = size, dimnames = list(model$classes, NULL)))
    }
    dimnames <- list(grouping = model$classes, var = rows)
    list(dim = size, dimnames = dimnames, class = "table")
  })
}

#' @rdname nbayes-klar
#' @export
predict.nbayes_klar <- function(object, newdata = NULL, threshold = NULL, ...,
                                type = NULL) {
  # The third argument of any other model's predict() is its type.
  if (is.character(threshold)) {
    return(predict.nbayes(object, newdata, threshold, ...))
  }
  if (!is.null(type) || inherits(newdata, "tbl_lazy")) {
    return(predict.nbayes(object, newdata, type %||% "class", threshold, ...))
  }
  class <- predict.nbayes(object, newdata, "class", threshold, ...)
  # These choose a class, and leave the probabilities as they are.
  score <- function(..., cost, cutoff) {
    predict.nbayes(object, newdata, "prob", threshold, ...)
  }
  posterior <- suppressWarnings(score(...), classes = "nbayes_warning")
  rows <- newdata %||% object$x
  if (is.data.frame(rows) || is.matrix(rows)) {
    names(class) <- rownames(posterior) <-
      rownames(rows) %||% seq_along(class)
  }
  list(class = class, posterior = posterior)
}

#' @rdname nbayes-klar
#' @export
plot.nbayes_klar <- function(x, vars = NULL, n = NULL, legendplot = TRUE, ...) {
  draw <- function(which = vars, legend = legendplot, ...) {
    plot.nbayes(x, which, legend = legend, ...)
  }
  draw(...)
}
