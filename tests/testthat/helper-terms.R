# A model of two numbers, a factor and a pair, with terms set by hand. Only the
# second class has any, so they add up to its log odds.
hand_model <- function() {
  train <- data.frame(
    x = c(0, 1, 2, 3), w = c(1, 3, 2, 5), g = c("1", "2", "3", "1"),
    y = c("a", "a", "b", "b")
  )
  model <-
    unclass(suppressWarnings(naive_bayes(y ~ ., train, usekernel = TRUE)))
  term <- function(axes, values, ...) {
    new_term(axes, rbind(0, c(values)), ..., counts = rbind(1, c(values) * 0))
  }
  levels <- c("1", "2", "3")
  # By x: under 0, to 1.5, to 3 itself, over 3, special and missing.
  # By g: "2", "1", other and missing.
  pair <- cbind(matrix(1:9, 3L)[, 1:2], 0, 7:9)
  pair <- rbind(0, pair[1:2, ], 0, pair[c(3L, 3L), ]) / 1000
  terms <- list(
    # x runs from 0 at 0 to 3 at 3, and w adds nothing.
    term(
      list(new_axis("x", 1.5, knots = c(0, 3), special = c(-999, 2))),
      c(0, 3, 10, 30, 20),
      interpolate = TRUE
    ),
    term(list(new_axis("w")), c(0, 0)),
    term(list(new_axis("g", levels = levels)), c(0.1, 0.2, 0.3, 0, 0.4)),
    term(list(
      new_axis("x", c(0, 1.5, 3.000001), special = -999),
      new_axis("g", levels = levels, bin = c(2L, 1L, 0L))
    ), pair)
  )
  structure(set_terms(model, terms), class = "nbayes")
}

log_odds <- function(model, newdata) {
  score <- suppressWarnings(predict(model, newdata, type = "log_joint"))
  unname(score[, 2L] - score[, 1L])
}

# The rows x classes scores that the imputation adds, by its formula: for the
# terms named `features`, or for all.
reference_imputation <- function(model, newdata, features = NULL) {
  imputation <- model$imputation
  terms <- model_terms(model)[imputation$term]
  inputs <- Map(function(term, high, low) {
    axis <- term$axes[[1L]]
    x <- newdata[[axis$feature]] %||% rep(NA_real_, nrow(newdata))
    levels <- axis$levels
    missing <- if (is.null(levels)) !is.finite(x) else is.na(x)
    values <- if (is.null(levels)) as.double(x) else match(x, levels, 0L)
    scores <- term_at(term, values)
    z <- scores[, high] - scores[, low]
    unseen <- FALSE
    if (!is.null(levels)) unseen <- z == 0 | c(0L, axis$bin)[values + 1L] == 0L
    list(z = z, missing = missing, known = !missing & !unseen)
  }, terms, imputation$high, imputation$low)
  added <- matrix(0, nrow(newdata), length(model$classes))
  for (target in imputation$targets) {
    if (!names(inputs)[target$input] %in% (features %||% names(inputs))) next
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

# As term_values(), for one term.
term_at <- function(term, values) {
  group <- list(features = "", terms = pack_terms(list(term)))
  term_values(group, nrow(term$table), 1L, values)
}

# The rows x classes scores of one term, for a feature table.
term_scores <- function(term, table, inputs) {
  term_at(term, row_values(term$axes, axis_source(term$axes, table, inputs)))
}
