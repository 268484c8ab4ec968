# A model of two numbers, a factor and their pair, with terms set by hand. Only
# the second class has any, so they add up to its log odds.
hand_model <- function() {
  train <- data.frame(
    x = c(0, 1, 2, 3), w = c(1, 3, 2, 5), g = c("1", "2", "3", "1"),
    y = c("a", "a", "b", "b")
  )
  model <-
    unclass(suppressWarnings(naive_bayes(y ~ ., train, usekernel = TRUE)))
  second <- function(...) rbind(0, c(...))
  # x runs from 0 at 0 to 3 at 3, and w adds nothing.
  model$groups$kernel$terms <- list(
    shape = "piecewise", limit = c(3, 5), size = c(3L, 1L),
    knots = c(0, 0, 3, 1),
    coefficients = rbind(second(0, 0, 3, 0), second(0, 1, 0, 0), 0, 0),
    apart = list(
      size = c(3L, 0L), values = c(-999, NA, 2), table = second(10, 20, 30)
    )
  )
  model$groups$categorical$terms$table <- second(0.1, 0.2, 0.3)
  model$groups$categorical$terms$apart <-
    list(size = 1L, values = NA_real_, table = second(0.4))
  axes <- list(
    x = list(breaks = 1.5, missing = TRUE, special = -999, limits = c(0, 3)),
    g = list(levels = c("2", "1"), missing = TRUE)
  )
  model$groups$pairs <-
    pair_group(axes, 1L, 2L, second(1:9 / 1000), matrix(1, 2L, 9L))
  structure(model, class = "nbayes")
}

log_odds <- function(model, newdata) {
  score <- suppressWarnings(predict(model, newdata, type = "log_joint"))
  unname(score[, 2L] - score[, 1L])
}

# The rows x classes terms that the imputation adds, by its formula.
reference_imputation <- function(model, newdata) {
  imputation <- model$imputation
  classes <- length(model$classes)
  inputs <- lapply(seq_along(imputation$term), function(i) {
    term <- model_terms(model)[[imputation$term[i]]]
    x <- newdata[[term_name(term)]]
    levels <- term$axes[[1L]]$levels
    missing <- if (is.null(levels)) !is.finite(x) else is.na(x)
    values <- if (is.null(levels)) as.double(x) else match(x, levels, 0L)
    terms <- term_at(term, values)
    z <- terms[, imputation$high[i]] - terms[, imputation$low[i]]
    known <- !missing & (is.null(levels) | z != 0)
    list(z = z, missing = missing, known = known)
  })
  added <- matrix(0, nrow(newdata), classes)
  for (target in imputation$targets) {
    own <- inputs[[target$input]]
    for (row in which(!own$known & (target$missing | !own$missing))) {
      known <- vapply(inputs[target$from], function(x) x$known[row], NA)
      z <- vapply(inputs[target$from], function(x) x$z[row], 0)
      p <- 1 + sum(2^(which(known) - 1))
      added[row, ] <- added[row, ] + target$constant[, p] +
        target$slope * sum((target$weights[, p] * z)[known])
    }
  }
  added
}
