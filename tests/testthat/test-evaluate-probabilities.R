test_that("a model's probabilities are judged as the model is", {
  for (rows in list(iris, droplevels(iris[51:140, ]))) {
    model <- naive_bayes(Species ~ Sepal.Length + Sepal.Width, rows)
    p <- probabilities(model, rows)
    y <- rows$Species
    expected <- nb_evaluate(model, rows)
    expect_equal(nb_evaluate(p, y = y), expected)
    expect_equal(nb_evaluate(unname(p), y = y), expected)
    tidy <- stats::setNames(as.data.frame(p), paste0(".pred_", colnames(p)))
    expect_equal(nb_evaluate(tidy, y = y), expected)
    turned <- nb_evaluate(p[, rev(colnames(p))], y = as.character(y))
    expect_equal(turned$log_loss, expected$log_loss)
    w <- rep_len(1:3, nrow(rows))
    cost <- upper.tri(diag(ncol(p))) + 1 - diag(ncol(p))
    fields <- c("confusion", "auc", "cost")
    expect_equal(
      nb_evaluate(p, y = y, weights = w, cost = cost)[fields],
      nb_evaluate(model, rows, weights = w, cost = cost)[fields]
    )
  }
})

test_that("a glm() is calibrated on its own rows", {
  fit <- stats::glm(case ~ spontaneous + age, stats::binomial(), infert)
  p <- stats::fitted(fit)
  result <- nb_evaluate(cbind(1 - p, p), y = infert$case)
  expect_equal(result$calibration_slope, 1, tolerance = 1e-6)
  expect_equal(result$calibration_intercept, 0, tolerance = 1e-6)
  expect_equal(result$log_loss, fit$deviance / 2 / 248)
  expect_equal(result$baseline$log_loss, fit$null.deviance / 2 / 248)
})

test_that("votes keep their ties and reach a cut-off, at 0 and 1 too", {
  withr::local_seed(1)
  p <- sample(0:20, 400L, TRUE) / 20
  y <- stats::runif(400L) < 0.05 + 0.7 * p
  prob <- cbind("FALSE" = 1 - p, "TRUE" = p)
  result <- nb_evaluate(prob, y = y)
  gap <- outer(p[y], p[!y], "-")
  expect_equal(result$auc, mean((sign(gap) + 1) / 2))
  odds <- pmin(pmax(stats::qlogis(p), log(1e-15)), -log(1e-15))
  slope <- stats::coef(stats::glm(y ~ odds, stats::binomial()))[[2L]]
  expect_equal(result$calibration_slope, slope, tolerance = 1e-6)
  for (at in 1:19 / 20) {
    answers <- nb_evaluate(prob, y = y, cutoff = c("TRUE" = at))$confusion
    expect_identical(sum(answers[, "TRUE"]), sum(p >= at))
  }
})

test_that("bad probabilities get the reason", {
  p <- cbind(a = c(0.2, 0.5, 0.9), b = c(0.8, 0.5, 0.1))
  y <- c("b", "a", "a")
  refused <- function(p, message, ...) {
    expect_nb_error(nb_evaluate(p, y = y, ...), message)
  }
  refused(p[, 1L], "column for each class")
  refused(data.frame(p, y), "numeric column")
  refused(replace(p, 2L, NA), "missing in 1 row, first in row 2")
  refused(stats::qlogis(p), "between 0 and 1")
  refused(p / 2, "add up to 1 in 3 rows")
  refused(p[-1L, ], "for 2 rows, but `y` has 3")
  refused(`colnames<-`(p, c("a", "a")), "class of its own")
  refused(unname(cbind(p, 0)), "Name each of the 3 columns")
  refused(`colnames<-`(p, c("no", "yes")), "none of the model's")
  refused(p, "without `prior`", prior = c(0.5, 0.5))
  expect_nb_error(nb_evaluate(p, y), "y = classes")
  expect_nb_error(nb_evaluate(p), "y = classes")
  expect_warning(nb_evaluate(p, y = c("a", "b", "c")), "does not know")
})
