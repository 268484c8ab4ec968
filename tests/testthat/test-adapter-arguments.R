# What each framework must hand on to the models with fitted weights.

# The risk rises, falls and rises with `x`, and -99 is a code of its own.
winding_rows <- function(rows = 600L) {
  withr::local_seed(1)
  x <- replace(stats::runif(rows, 0, 8), 1:40, -99)
  risk <- ifelse(x < 0, 0.9, stats::plogis(x / 2 - 2 + 2 * sin(x)))
  y <- factor(stats::runif(rows) < risk, labels = c("good", "bad"))
  data.frame(y, x, g = gl(3L, 1L, rows))
}

# Each gives the engine's model, given the fitting function's arguments.
host_fits <- list(
  caret = function(data, method, adjust, laplace, ...) {
    caret::train(
      data[-1L], data$y, ...,
      method = nb_caret(method), trControl = caret::trainControl("none"),
      tuneGrid = data.frame(laplace, usekernel = TRUE, adjust)
    )$finalModel
  },
  parsnip = function(data, method, adjust, laplace, ...) {
    spec <- parsnip::naive_Bayes(smoothness = !!adjust, Laplace = !!laplace)
    spec <- parsnip::set_engine(spec, "nbayes", method = !!method, ...)
    parsnip::fit(spec, y ~ ., data)$fit
  },
  mlr3 = function(data, ...) {
    task <- mlr3::as_task_classif(data, target = "y", positive = "bad")
    mlr3::lrn("classif.nbayes", ...)$train(task)$model
  }
)

for (host in names(host_fits)) {
  for (chosen in c("calibrated", "semi")) {
    fit <- function(adjust = 1, laplace = 1, ...) {
      host_fits[[host]](
        winding_rows(),
        method = chosen, adjust = adjust, laplace = laplace, ...
      )
    }
    grid <- data.frame(x = seq(0, 8, 0.25), g = "1")
    risk <- function(model, new = grid) probabilities(model, new)[, "bad"]

    test_that(paste(host, "passes constraints to the", chosen, "model"), {
      need_package(host)
      model <- fit(monotone = c(x = 1), special = list(x = -99))
      expect_gte(min(diff(risk(model))), -1e-12)
      expect_gt(risk(model, list(x = -99, g = "1")), risk(model)[1L] + 0.2)
    })

    test_that(paste(host, "tunes values that act on the", chosen, "model"), {
      need_package(host)
      usual <- risk(fit())
      expect_lt(min(diff(usual)), 0)
      expect_gt(max(abs(risk(fit(adjust = 4)) - usual)), 1e-4)
      expect_gt(max(abs(risk(fit(laplace = 100)) - usual)), 1e-6)
    })
  }
}
