# `monotone` and `special`.

# The least step of the log odds along `values` of a feature, over some rows.
least_rise <- function(model, rows, name, values) {
  grid <- rows[rep(seq_len(nrow(rows)), each = length(values)), ]
  grid[[name]] <- rep(values, nrow(rows))
  scores <- suppressWarnings(predict(model, grid, "log_joint"))
  min(diff(matrix(scores[, 2L] - scores[, 1L], length(values))))
}

test_both("a constraint holds whatever the other features are", {
  rows <- 6000L
  data <- data.frame(
    up = ifelse(runif(rows) < 0.2, 0, rnorm(rows)), down = runif(rows),
    grade = gl(5L, 1L, rows), day = .Date(19000 + sample(300L, rows, TRUE))
  )
  data$twin <- data$up + rnorm(rows, sd = 0.3)
  data$y <- draw_outcome(with(data, plogis(
    sin(3 * up) + 3 * up * (down - 0.3) - 2 * (up == 0) + (grade == 2L) +
      twin * (grade == 4L) + sin(as.numeric(day) / 30)
  )))
  data$down[1:200] <- NA
  directions <- c(up = 1, down = -1, grade = 1, day = -1)
  model <- fit(y ~ ., data, monotone = directions)
  some <- data[151:250, ]
  some$twin[1:70 %% 2L == 0L] <- NA
  along <- list(
    up = sort(c(0, -1e6, 1e6, seq(-5, 5, 0.013))), down = seq(2, -1, -0.01),
    grade = gl(5L, 1L), day = .Date(19400:18900)
  )
  for (name in names(along)) {
    expect_gt(least_rise(model, some, name, along[[name]]), -1e-9)
  }
  expect_lt(least_rise(fit(y ~ ., data), some, "up", along$up), -0.1)
  expect_output(print(model), "Monotone: up \\(rises\\), down \\(falls\\)")
})

test_that("a pair keeps what agrees with the constraint", {
  withr::local_seed(1)
  data <- data.frame(x = runif(20000L, -1, 1), g = gl(2L, 1L, 20000L))
  data$y <- draw_outcome(plogis(data$x * c(0, 3)[data$g]))
  model <- semi_naive_bayes(y ~ ., data, monotone = c(x = 1))
  x <- c(-0.6, 0.6, -0.6, 0.6)
  expect_near(risk(model, x, g = gl(2L, 2L)), plogis(x * c(0, 0, 3, 3)), 0.05)
})

# Flattening `a` after the fit would leave `b` with its slope of 2.
test_both("the other terms are fitted under the constraint", {
  b <- rnorm(20000L)
  a <- b + rnorm(20000L, sd = 0.5)
  y <- draw_outcome(plogis(2 * b - a))
  model <- fit(data.frame(a, b), y, monotone = c(a = 1))
  alone <- stats::glm(y ~ b, stats::binomial())
  at <- data.frame(a = c(-1, 1), b = c(-1, 1))
  expect_near(risk(model, at), unname(predict(alone, at, "response")), 0.03)
})

test_both("a special value is no part of the curve, and is free", {
  x <- sample(c(-2, -1, 1:40), 20000L, TRUE)
  rate <- function(x) ifelse(x == -1, 0.9, ifelse(x == -2, 0.5, x / 60))
  model <- fit(
    data.frame(x, z = rnorm(20000L)), draw_outcome(rate(x)),
    monotone = c(x = 1), special = list(x = c(-1, -2, -3))
  )
  at <- c(-2, -1, 1, 20, 35)
  expect_near(risk(model, x = at, z = 0), rate(at), 0.05)
  expect_identical(risk(model, x = -5, z = 0), risk(model, x = 1, z = 0))
  # No row had this one, so it says nothing.
  evidence <- nb_explain(model, data.frame(x = -3, z = 0))
  expect_identical(evidence$evidence[evidence$feature == "x"], c(0, 0))
  expect_output(print(model), "Special values: x \\(-3, -2, -1\\)")
})

test_both("a bad constraint is an error that names the cause", {
  data <- transform(students, name = as.character(ses))
  refused <- function(message, ...) {
    expect_nb_error(fit(female ~ read + ses + name + math, data, ...), message)
  }
  refused("`raed`, which is not among", monotone = c(raed = 1))
  refused("`raed`, which is not among", special = list(raed = 1))
  refused("name each feature once", monotone = 1)
  refused("name each feature once", monotone = c(read = "up"))
  refused("name each feature once", monotone = c(read = 1, read = -1))
  refused("is 2 for `read`", monotone = c(read = 2))
  refused("is NA for `read`", monotone = c(read = NA_real_))
  refused("text, which has no order", monotone = c(name = 1))
  refused("count", monotone = c(math = 1), likelihood = c(math = "poisson"))
  refused("names each feature once", special = -999)
  refused("finite numbers", special = list(read = NA))
  refused("has levels", special = list(ses = 1))
  expect_nb_error(fit(prog ~ read, data, monotone = c(read = 1)), "two classes")
})
