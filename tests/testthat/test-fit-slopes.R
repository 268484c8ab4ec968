# Two numbers that are correlated 0.85 and pull in opposite ways.
loans <- function(rows) {
  price <- rnorm(rows)
  data <- data.frame(
    price,
    loan = 0.85 * price + 0.53 * rnorm(rows), wave = rnorm(rows)
  )
  data$y <- draw_outcome(
    plogis(0.7 * data$price - 0.4 * data$loan + 1.5 * sin(3 * data$wave))
  )
  data
}

# The slope of each feature's own term.
own_slopes <- function(model, features) {
  vapply(features, function(feature) {
    effects <- nb_effects(model, feature)
    lines <- effects[effects$class == "TRUE", ]
    lines$odds <- c(diff(matrix(effects$evidence, 2L)))
    coef(lm(odds ~ number, lines, weights = lines$rows))[[2L]]
  }, 0)
}

# Within two of the standard errors of the logistic regression that is true.
expect_true_slopes <- function(model, data) {
  truth <- glm(y ~ price + loan + sin(3 * wave), binomial, data)
  wanted <- coef(summary(truth))[c("price", "loan"), ]
  gaps <- own_slopes(model, rownames(wanted)) - wanted[, "Estimate"]
  expect_lt(max(abs(gaps) / wanted[, "Std. Error"]), 2)
}

test_both("correlated numbers get the slopes of a logistic regression", {
  data <- loans(15000L)
  expect_true_slopes(fit(y ~ ., data), data)
})

test_that("a pair leaves its features' effects to their own terms", {
  withr::local_seed(1L)
  data <- loans(15000L)
  expect_true_slopes(semi_naive_bayes(y ~ . + price:loan, data), data)
})

test_both("curved features do not rob correlated ones of their effects", {
  data <- loans(30000L)
  data$skewed <- rlnorm(30000L)
  data$home <- sample(c("own", "rent"), 30000L, TRUE)
  data$twin <- ifelse(runif(30000L) < 0.85, data$home, sample(data$home))
  formula <- y ~ price + loan + home + twin + log(skewed) + I(wave > 0.3)
  design <- model.matrix(formula, data)
  data$y <- draw_outcome(plogis(design %*% c(-1, 0.7, -0.4, 1, -0.5, 0.5, 1.2)))
  wanted <- coef(summary(glm(formula, binomial, data)))[2:5, ]
  terms <- predict(fit(y ~ ., data), data, "terms")
  found <- vapply(1:4, function(j) {
    coef(lm(terms[, all.vars(formula)[j + 1L]] ~ design[, j + 1L]))[[2L]]
  }, 0)
  expect_lt(max(abs(found - wanted[, 1L]) / wanted[, 2L]), 2)
})
