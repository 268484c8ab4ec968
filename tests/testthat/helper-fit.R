# The first `telling` columns move by `shift` in the second class.
shifted_data <- function(rows, columns, telling, shift) {
  y <- gl(2L, 1L, rows)
  x <- matrix(rnorm(rows * columns), rows)
  x[y == 2L, seq_len(telling)] <- x[y == 2L, seq_len(telling)] + shift
  list(x = x, y = y)
}

test_both <- function(title, code) {
  code <- substitute(code)
  caller <- parent.frame()
  for (name in c("calibrated_naive_bayes", "semi_naive_bayes")) {
    test_that(paste0(name, "(): ", title), {
      withr::local_seed(1)
      eval(code, list(fit = match.fun(name)), caller)
    })
  }
}

# The probability of the second class.
risk <- function(model, ...) {
  suppressWarnings(predict(model, data.frame(...), "prob"))[, 2L]
}

draw_outcome <- function(prob) {
  factor(runif(length(prob)) < prob, c(FALSE, TRUE))
}

# Five lengths that grow together. The class shows only in their ratios.
body_lengths <- function(rows, classes = 2L) {
  y <- gl(classes, 1L, rows)
  shape <- rbind(0, c(2, -2, 1, 0, 0), c(0, 2, 0, -2, 1))[y, ] / 10
  noise <- matrix(rnorm(5L * rows, sd = 0.1), rows)
  data.frame(exp(rnorm(rows) + shape + noise), y)
}
