fit_kernel <- function(data, ...) {
  naive_bayes(y ~ x, data, usekernel = TRUE, ...)
}

update_in_turn <- function(parts, ...) {
  add <- function(model, part) nb_update(model, part, ...)
  Reduce(add, parts[-1L], fit_kernel(parts[[1L]]))
}

in_parts <- function(data, count) {
  split(data, ceiling(seq_len(nrow(data)) / nrow(data) * count))
}

expect_same_fit <- function(model, one_fit, data) {
  expect_near(probabilities(model, data), probabilities(one_fit, data), 0.01)
}

for (kind in names(hard_columns)) {
  test_that(paste("updates and merges equal one fit on a", kind, "column"), {
    # Only a class of over 8,192 distinct values has any of them joined.
    for (rows in c(1200L, 40000L)) {
      data <- hard_data(kind, rows, sorted = kind %in% c("heavy", "clustered"))
      one_fit <- fit_kernel(data)
      expect_same_fit(update_in_turn(in_parts(data, 3L)), one_fit, data)
      halves <- lapply(in_parts(data, 2L), fit_kernel)
      expect_same_fit(expect_silent(nb_merge(halves)), one_fit, data)
    }
  })

  test_that(paste("folds and decay equal refits on a", kind, "column"), {
    data <- hard_data(kind, 1200L, seed = 2L)
    fold <- rep(1:3, each = 400L)
    cv <- nb_cv(y ~ x, data, usekernel = TRUE, folds = fold)
    refit <- fit_kernel(data[fold != 2L, ])
    expect_near(
      cv$prob[fold == 2L, ], probabilities(refit, data[fold == 2L, ]), 0.01
    )
    weighted <- naive_bayes(
      y ~ x, data,
      usekernel = TRUE, weights = 0.3^(3 - fold)
    )
    decayed <- update_in_turn(split(data, fold), decay = 0.3)
    expect_same_fit(decayed, weighted, data)
  })
}

test_that("a quartile at the edge of a tie survives an update", {
  for (rows in c(4000L, 100000L)) {
    withr::local_seed(4L)
    y <- gl(2L, 1L, rows)
    zero <- stats::runif(rows) < 0.75
    x <- ifelse(zero, 0, stats::rlnorm(rows, as.integer(y), 2))
    data <- data.frame(y, x)
    model <- update_in_turn(in_parts(data, 2L))
    expect_equal(unlist(coef(model)), c(tapply(x, y, stats::bw.nrd0)))
    expect_same_fit(model, fit_kernel(data), data)
  }
})

test_that("a first part that is mostly a code does not blur the rest", {
  data <- withr::with_seed(1L, data.frame(
    y = gl(2L, 1L, 4000L), x = stats::rnorm(4000L, 0:1)
  ))
  data$x[1:200] <- -9999
  model <- update_in_turn(split(data, seq_len(4000L) > 300L))
  expect_same_fit(model, fit_kernel(data), data)
})

test_that("bins that are too coarse for a merge are refused", {
  withr::local_seed(1L)
  draw <- function(rows, sd) {
    data.frame(y = "a", x = stats::rnorm(rows, 0, sd))
  }
  wide <- fit_kernel(draw(10000L, 1))
  expect_silent(nb_update(wide, draw(30000L, 0.5)))
  expect_nb_error(
    nb_update(wide, draw(30000L, 1e-4)), "narrower kernel in .*`x`"
  )
})

test_that("one huge value leaves the other rows their bandwidth", {
  data <- withr::with_seed(1L, data.frame(
    y = gl(2L, 1L, 4000L), x = stats::rnorm(4000L, c(0, 3))
  ))
  at <- seq(-2, 5, by = 0.25)
  for (huge in c(1e12, 1e20, -1e20, 1e60, -1e120)) {
    data$x[1L] <- huge
    own <- data$x[data$y == "1"]
    model <- fit_kernel(data)
    expect_equal(unlist(coef(model))[["1"]], stats::bw.nrd0(own))
    expect_near(
      predict(model, data.frame(x = at), "log_joint")[, 1L],
      exact_log_kernel(at, own, stats::bw.nrd0(own)) + log(0.5), 0.05
    )
    expect_equal(as.character(predict(model, data[1L, ])), "1")
  }
})

test_that("a far value of tiny weight leaves the others' moments alone", {
  y <- gl(2L, 4L, labels = c("a", "b"))
  for (far in c(1e12, -1e20, 1e100)) {
    x <- cbind(x = c(far, 2, 3, 4, 3, 5, 6, 8))
    weights <- c(1e-300, rep(1, 7L))
    fit <- function(x, rows) {
      gaussian_naive_bayes(x[rows, , drop = FALSE], y[rows],
        weights = weights[rows]
      )
    }
    faded <- gaussian_naive_bayes(x[c(1L, 1L, 5:6), , drop = FALSE], y[3:6])
    models <- list(
      fit(x, 1:8), fit(x, 8:1), fit(as_sparse(x), 1:8),
      nb_update(faded, x[-1L, , drop = FALSE], y[-1L], decay = 1e-300)
    )
    for (model in models) {
      expect_equal(c(model$params$mu[[1L]], model$params$sd[[1L]]), c(3, 1))
    }
  }
})

test_that("bins outlast a decay that takes their weight below any double", {
  parts <- in_parts(hard_data("heavy", 400L), 4L)
  model <- update_in_turn(parts, decay = 1e-200)
  expect_same_fit(model, fit_kernel(parts[[4L]]), parts[[4L]])
})

test_that("kernels of format 1 merge with new ones as one fit", {
  saved <- readRDS(test_path("fixtures", "format-1", "kernel.rds"))
  fit <- function(data) {
    naive_bayes(prog ~ math + ses, data, usekernel = TRUE, n = 16L)
  }
  merged <- expect_silent(nb_merge(saved$model, fit(saved$x)))
  expect_same_fit(merged, fit(rbind(saved$x, saved$x)), saved$newdata)
})
