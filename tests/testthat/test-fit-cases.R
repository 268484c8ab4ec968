# Near copies must not make a fitted model sure of noise.

test_both("up-sampled noise with jitter scores as the plain model does", {
  for (jittered in list(1L, 1:3)) {
    data <- upsampled_noise(jittered)
    new <- number_columns(2000L, 20L)
    loss <- function(model) nb_evaluate(model, new, gl(2L, 1000L))$log_loss
    plain <- loss(naive_bayes(data$x, data$y))
    expect_lt(loss(fit(data$x, data$y)), min(plain, log(2)) + 0.1)
  }
})

test_both("the visits of a subject score as the plain model does", {
  subjects <- function(rows, make) {
    x <- make(rows)
    cbind(x, telling = rnorm(rows, c(0, 1)[gl(2L, 1L, rows)]))
  }
  for (make in list(
    function(rows) number_columns(rows, 8L),
    function(rows) factor_columns(rows, 10L, 4L)
  )) {
    data <- visits_of(subjects(200L, make))
    new <- visits_of(subjects(1000L, make), 2L)
    loss <- function(model) nb_evaluate(model, new$x, new$y)$log_loss
    plain <- loss(naive_bayes(data$x, data$y))
    expect_lt(loss(fit(data$x, data$y)), plain + 0.1)
  }
})
