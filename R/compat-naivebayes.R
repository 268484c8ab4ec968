#' Fit one likelihood to every column
#'
#' Shorthands for [naive_bayes()] with one `likelihood`, under the names and
#' with the fields of the naivebayes package.
#'
#' @inheritParams naive_bayes
#' @param x A numeric matrix, sparse matrix or data frame of numbers.
#' @param laplace A number, 0 or more, added to every count.
#' @param ... `weights` and `keep_data`, and for kernels `bw`, `adjust` and
#'   `kernel`: see [naive_bayes()].
#' @return A model of class `nbayes`. Beside `$levels`, `$prior`, `$data` and
#'   `$call` it has `$params`: `mu` and `sd` as classes x features matrices for
#'   the Gaussian, and otherwise a features x classes matrix. The Bernoulli
#'   model has `$prob1` instead, and the kernel model `$dens`.
#' @references Rennie, Shih, Teevan and Karger (2003), "Tackling the poor
#'   assumptions of naive Bayes text classifiers", ICML, for the complement
#'   rule. It uses no prior unless one is given.
#' @examples
#' flowers <- as.matrix(iris[1:4])
#' coef(gaussian_naive_bayes(flowers, iris$Species))
#' nonparametric_naive_bayes(flowers, iris$Species, adjust = 1.5)
#'
#' words <- rbind(c(3, 0, 1), c(2, 0, 0), c(0, 2, 1), c(0, 4, 2))
#' colnames(words) <- c("prize", "meeting", "today")
#' kind <- c("spam", "spam", "work", "work")
#' model <- multinomial_naive_bayes(words, kind)
#' predict(model, c(prize = 1, today = 2), type = "prob")
#' coef(bernoulli_naive_bayes(words, kind, laplace = 1))
#' coef(poisson_naive_bayes(words, kind, laplace = 1))
#' predict(complement_naive_bayes(words, kind))
#' @export
gaussian_naive_bayes <- function(x, y, prior = NULL, ...) {
  fit_special("gaussian", x, y, match.call(), prior, NULL, ...)
}

#' @rdname gaussian_naive_bayes
#' @export
nonparametric_naive_bayes <- function(x, y, prior = NULL, ...) {
  fit_special("kernel", x, y, match.call(), prior, NULL, ...)
}

#' @rdname gaussian_naive_bayes
#' @export
bernoulli_naive_bayes <- function(x, y, prior = NULL, laplace = 0, ...) {
  fit_special("bernoulli", x, y, match.call(), prior, laplace, ...)
}

#' @rdname gaussian_naive_bayes
#' @export
poisson_naive_bayes <- function(x, y, prior = NULL, laplace = 0, ...) {
  fit_special("poisson", x, y, match.call(), prior, laplace, ...)
}

#' @rdname gaussian_naive_bayes
#' @export
multinomial_naive_bayes <- function(x, y, prior = NULL, laplace = 0.5, ...) {
  fit_special("multinomial", x, y, match.call(), prior, laplace, ...)
}

#' @rdname gaussian_naive_bayes
#' @export
complement_naive_bayes <- function(x, y, prior = NULL, laplace = 0.5, ...) {
  fit_special("complement", x, y, match.call(), prior, laplace, ...)
}

# The dotted names keep the user's `...` from matching these arguments.
fit_special <- function(.likelihood, .x, .y, .call, .prior, .laplace, ...,
                        weights = NULL) {
  check_xy_given(is.null(.call$x), is.null(.call$y))
  style <- special_styles[[.likelihood]]
  if (inherits(.x, "formula")) {
    abort(
      "`", style, "()` takes `x` and `y`. For a formula, use ",
      "naive_bayes(formula, data, likelihood = \"", .likelihood, "\")."
    )
  }
  arguments <- list(...)
  fixed <- names(arguments) %in% c("likelihood", "usekernel", "usepoisson")
  if (any(fixed)) {
    abort(
      "`", style, "()` fits one likelihood, so it takes no ",
      quote_names(names(arguments)[fixed]), ". Use naive_bayes()."
    )
  }
  settings <- settings_from(
    arguments,
    style = style, likelihood = .likelihood, prior = .prior, laplace = .laplace,
    peer = "special", every_column = TRUE,
    row_names = .likelihood %in% c("multinomial", "bernoulli")
  )
  training <- xy_training(.x, .y, weights, settings)
  present(fit_training(training, settings, stored_call(.call, style)))
}

spelling.naivebayes <- function(peer) {
  list(
    fields = naive_bayes_fields, print = print_with_tables,
    reads = c("gaussian", "categorical", "kernel", "poisson")
  )
}

spelling.special <- function(peer) {
  list(
    fields = special_fields, print = print_with_tables,
    reads = c("gaussian", "kernel", "bernoulli", "poisson", "multinomial")
  )
}

print_with_tables <- function(model, ...) {
  short <- has_short_tables(model, 5L)
  if (short) {
    print(model_overview(model), ...)
    cat("\n")
    print(model_tables(model, model$inputs$names), ...)
  }
  short
}

naive_bayes_fields <- function(model, params) {
  settings <- model$settings
  list(
    levels = model$classes, laplace = shown_laplace(model),
    tables = naivebayes_tables(model, params, listed_features(model)),
    prior = class_table(class_prior(model), model$classes, ""),
    usekernel = settings$usekernel || !is.null(model$groups$kernel),
    usepoisson = settings$usepoisson || !is.null(model$groups$poisson)
  )
}

special_fields <- function(model, params) {
  name <- names(model$groups)
  values <- function() likelihood(name)$values(params[[1L]])
  axes <- list(model$classes, model$inputs$names)
  labelled <- function(x) `dimnames<-`(x, axes)
  transposed <- function(x) `dimnames<-`(t.default(x), rev(axes))
  own <- switch(name,
    gaussian = list(
      params = stats::setNames(lapply(values(), labelled), c("mu", "sd"))
    ),
    kernel = list(
      dens = naivebayes_tables(model, params, listed_features(model))
    ),
    bernoulli = list(prob1 = transposed(values()[["1"]])),
    poisson = list(params = transposed(values()[[1L]])),
    list(params = `dimnames<-`(word_shares(params[[1L]]), rev(axes)))
  )
  counts <- likelihood(name)$kind$input == "counts"
  c(
    list(levels = model$classes),
    if (counts) list(laplace = shown_laplace(model)), own,
    list(prior = stats::setNames(class_prior(model), model$classes))
  )
}

#' Predict with an operator
#'
#' `model %class% data` is `predict(model, data)`, and `model %prob% data` gives
#' the probabilities. The model may stand on either side.
#'
#' @param lhs,rhs A model, and a data frame or matrix of new data. Models of the
#'   naivebayes package work too.
#' @return A factor, or a matrix with a column per class.
#' @examples
#' model <- naive_bayes(Species ~ ., data = iris)
#' model %class% iris[c(1, 51), ]
#' model %prob% iris[c(1, 51), ]
#' @name nbayes-operators
#' @export
`%class%` <- function(lhs, rhs) predict_either(lhs, rhs, "class")

#' @rdname nbayes-operators
#' @export
`%prob%` <- function(lhs, rhs) predict_either(lhs, rhs, "prob")

predict_either <- function(lhs, rhs, type) {
  is_model <- function(x) inherits(x, "nbayes") || is_peer_object(x)
  if (is_model(lhs)) {
    predict(lhs, rhs, type = type)
  } else if (is_model(rhs)) {
    predict(rhs, lhs, type = type)
  } else {
    abort("One side of `%", type, "%` must be a naive Bayes model.")
  }
}
