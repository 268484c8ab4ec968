#' Fit a naive Bayes classifier
#'
#' Estimates each class's prior and, for each feature, its distribution within
#' each class. Features of every kind mix freely in one model, and a missing
#' value is skipped for its own feature only.
#'
#' A class's probability is in proportion to its prior times the product of the
#' features' likelihoods in that class: see `vignette("how-it-works")`.
#'
#' @section Likelihoods:
#' In each class:
#' * `"gaussian"`, the default for numbers: the mean and sample standard
#'   deviation.
#' * `"categorical"`, the default for factors, text and logicals:
#'   (count + `laplace`) / (rows + `laplace` x levels). A factor's unused levels
#'   count.
#' * `"kernel"`, for numbers with `usekernel`: a kernel density.
#' * `"bernoulli"`: (non-zero rows + `laplace`) / (rows + 2 x `laplace`).
#' * `"poisson"`, for integers with `usepoisson`: (sum + `laplace`) / rows.
#' * `"multinomial"`, the default for a sparse matrix and for [nb_words()]:
#'   (term count + `laplace`) / (class total + `laplace` x terms). Counts may be
#'   fractional. With `laplace = 0`, a term that a class never had gets a
#'   probability of 1e-300.
#' * `"complement"`: the multinomial of all the other classes, negated. It
#'   gives scores and is no distribution, so it mixes with no other likelihood.
#'
#' Kernel densities are computed from finely binned values. With the Gaussian
#' kernel, the log density is within 0.005 (1 + z^2) of the exact kernel sum,
#' where z is the distance to the nearest training value in bandwidths. That
#' holds in gaps and tails too.
#'
#' @section Classes with little data:
#' * A class that is constant in a column gets 5% of the column's standard
#'   deviation as its own.
#' * A class with one value gets the pooled within-class standard deviation,
#'   with a warning.
#' * A class with no value gets the distribution of all classes together, with a
#'   warning.
#' * A class with no rows keeps its column in predictions, with probability 0.
#' * A Gaussian or kernel column that is constant over all rows has no effect.
#'
#' @param x A data frame, matrix or sparse matrix of features: see
#'   [nbayes-input].
#' @param y A factor, or a character, logical or numeric vector: the class of
#'   each row of `x`.
#' @param formula A formula, such as `class ~ .`, `class ~ . - id` or
#'   `class ~ log(x) + nb_words(text)`. An interaction needs
#'   [semi_naive_bayes()].
#' @param data A data frame, matrix, list or contingency table with the
#'   formula's variables, or a dbplyr lazy table: see [nb_sql()].
#' @param prior A numeric vector with one probability per class, matched by name
#'   if it has names. `NULL` uses the classes' shares of the rows.
#' @param laplace A number, 0 or more, added to every count. `NULL` means 0, or
#'   0.5 for the multinomial and complement likelihoods.
#' @param usekernel A flag: whether numeric columns get kernel densities.
#' @param usepoisson A flag: whether integer columns get Poisson distributions.
#' @param subset A logical or integer vector of the rows to use, looked up in
#'   `data`. Like `na.action`, it needs a formula.
#' @param na.action A function that handles missing values. The default keeps
#'   every row; [stats::na.omit()] drops the incomplete ones.
#' @param ... For kernels: `bw` (a number or a rule's name), `adjust` (a number)
#'   and `kernel` (a name), as in [stats::density()]. Its `n`, `from`, `to` and
#'   `cut` set the grid of the densities in `$tables`, and do not change
#'   predictions.
#' @param weights A numeric vector of case weights, looked up in `data`. They
#'   count rows: a weight of 3 equals three copies of the row. `.` leaves out a
#'   column that is named here.
#' @param likelihood A character vector: one likelihood for all numeric columns,
#'   or likelihoods named by column.
#' @param keep_data A flag: whether the model refers to its training rows, so
#'   that `predict(model)` can score them. They are saved with the model. Only
#'   a data.table is copied, since it can be edited in place. If a data frame is
#'   sorted or edited in that way later, using its rows is an error. Of a table
#'   with over 100,000 values, that check reads evenly spread rows.
#'
#' @return A model of class `nbayes`, which is a plain list. `$levels`,
#'   `$prior`, `$tables`, `$laplace`, `$data` and `$call` are laid out as in the
#'   naivebayes package. They are for reading: predictions do not use them.
#'   `$tables` leaves out a vocabulary of over 1,000 terms, which [tables()]
#'   gives on request.
#' @seealso [predict.nbayes()], [plot.nbayes()] and [nb_evaluate()].
#'   [calibrated_naive_bayes()] and [semi_naive_bayes()] are more accurate.
#' @examples
#' model <- naive_bayes(Species ~ ., data = iris)
#' model
#' predict(model, iris[c(1, 71, 150), ], type = "prob")
#'
#' # A likelihood per column
#' naive_bayes(
#'   factor(am) ~ mpg + carb + factor(cyl), mtcars,
#'   likelihood = c(mpg = "kernel", carb = "poisson"), laplace = 1
#' )
#'
#' # Features and classes apart
#' naive_bayes(iris[1:4], iris$Species, usekernel = TRUE, adjust = 1.5)
#' @export
naive_bayes <- function(x, ...) UseMethod("naive_bayes")

#' @rdname naive_bayes
#' @export
naive_bayes.formula <- function(formula, data = NULL, prior = NULL,
                                laplace = NULL, usekernel = FALSE,
                                usepoisson = FALSE, subset = NULL,
                                na.action = stats::na.pass, ..., weights = NULL,
                                likelihood = NULL, keep_data = TRUE) {
  call <- stored_call(match.call(), "naive_bayes")
  # `groups` would name a column, so it cannot be evaluated here.
  if (!is.null(call[["groups"]])) check_misplaced(list(groups = TRUE))
  extra <- list(...)
  # R gives density()'s `n` to `na.action`, whose name it begins.
  if (is.numeric(na.action) && "n" %in% names(sys.call())) {
    extra$n <- na.action
    na.action <- stats::na.pass
    names(call)[names(call) == "na.action"] <- "n"
  }
  settings <- new_settings(
    "naive_bayes", prior, laplace, usekernel, usepoisson, likelihood, keep_data,
    extra
  )
  fit_formula(
    formula, data, substitute(subset), substitute(weights), na.action, settings,
    call, parent.frame()
  )
}

#' @rdname naive_bayes
#' @export
naive_bayes.default <- function(x, y, prior = NULL, laplace = NULL,
                                usekernel = FALSE, usepoisson = FALSE, ...,
                                weights = NULL, likelihood = NULL,
                                keep_data = TRUE) {
  check_xy_given(missing(x), missing(y))
  settings <- new_settings(
    "naive_bayes", prior, laplace, usekernel, usepoisson, likelihood, keep_data,
    list(...)
  )
  training <- xy_training(x, y, weights, settings)
  call <- stored_call(match.call(), "naive_bayes")
  present(fit_training(training, settings, call))
}

# `subset` and `weights` are unevaluated.
fit_formula <- function(formula, data, subset, weights, na_action, settings,
                        call, caller) {
  if (inherits(data, "tbl_lazy")) {
    summary <- remote_summary(
      formula, data, subset, weights, na_action, settings, caller
    )
    return(present(new_model(summary, settings, call)))
  }
  training <- formula_training(
    formula, data, subset, weights, na_action, settings, caller
  )
  present(fit_training(training, settings, call))
}
