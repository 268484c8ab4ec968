# What each value adds to the log odds of each class against the others.
odds_of <- function(evidence, share) {
  joint <- exp(evidence) * rep(share, each = nrow(evidence))
  others <- vapply(seq_along(share), function(k) {
    rowSums(joint[, -k, drop = FALSE])
  }, evidence[, 1L])
  log(joint / others) - rep(qlogis(share), each = nrow(evidence))
}

# Each error over its standard error. truth(lines) gives the true terms of the
# values, with a column per class.
error_scores <- function(model, feature, truth) {
  effects <- nb_effects(model, feature)
  share <- proportions(model$class_weights)
  by_value <- function(x) t(matrix(x, length(share)))
  lines <- effects[as.integer(effects$class) == 1L, ]
  errors <- odds_of(by_value(effects$evidence), share) -
    odds_of(truth(lines), share)
  errors / by_value(effects$se)
}

test_that("a level's error is that of a log ratio of two shares", {
  model <- naive_bayes(prog ~ ses, students)
  counts <- unclass(table(students$prog, students$ses))
  others <- rep(colSums(counts), each = 3L) - counts
  variance <-
    1 / counts - 1 / rowSums(counts) + 1 / others - 1 / rowSums(others)
  two <- naive_bayes(prog == "general" ~ ses, students)
  expect_equal(nb_effects(two)$se, rep(sqrt(unname(variance[2L, ])), each = 2L))
  # Among three, the other classes' shares of the rows count as known.
  expect_equal(nb_effects(model)$se, sqrt(c(variance)), tolerance = 0.03)
})

test_that("the errors of plain models have the spread that `se` says", {
  withr::local_seed(1L)
  y <- rep(1:3, c(150L, 100L, 200L))
  centre <- c(0.3, 0.5, 0.7)
  laws <- list(
    gaussian = list(rnorm, dnorm), kernel = list(rnorm, dnorm),
    poisson = list(
      function(n, mean) rpois(n, 6 * mean),
      function(x, mean) dpois(x, 6 * mean)
    ),
    bernoulli = list(
      function(n, mean) rbinom(n, 1L, mean),
      function(x, mean) dbinom(x, 1L, mean)
    )
  )
  for (name in names(laws)) {
    x <- matrix(laws[[name]][[1L]](450L * 150L, centre[y]), 450L)
    model <- naive_bayes(x, y, likelihood = name)
    z <- error_scores(model, NULL, function(lines) {
      log(outer(lines$number, centre, laws[[name]][[2L]]))
    })
    expect_near(sqrt(mean(z^2)), 1, 0.15)
    expect_near(mean(abs(z) < qnorm(0.975)), 0.95, 0.03)
  }
})

test_that("a word's error is that of its counts, and a complement has none", {
  counts <- rbind(c(u = 30, v = 70), c(10, 190))
  model <- multinomial_naive_bayes(counts, c("a", "b"))
  wanted <- sqrt(1 / 30 - 1 / 100 + 1 / 10 - 1 / 200)
  expect_equal(nb_effects(model, "u")$se, c(wanted, wanted))
  model <- naive_bayes(counts, c("a", "b"), likelihood = "complement")
  expect_identical(nb_effects(model, "u")$se, c(NA_real_, NA_real_))
})

test_that("a fitted model's bands cover the true terms", {
  withr::local_seed(2L)
  truth <- list(
    line = function(x) 0.8 * x,
    wave = function(x) ifelse(is.na(x), 1, sin(2 * x)),
    group = function(x) c(a = -0.6, b = 0, c = 0.4, d = 0.9)[x],
    price = function(x) 0.7 * x, loan = function(x) -0.4 * x
  )
  scores <- list()
  for (slopes in list(c(0, 1), c(0, 1, -0.6))) {
    scores <- c(scores, replicate(5L, simplify = FALSE, {
      data <- data.frame(
        line = rnorm(2500L), wave = replace(rnorm(2500L), 1:250, NA),
        group = sample(letters[1:4], 2500L, TRUE, 4:1),
        price = rnorm(2500L), loan = rnorm(2500L),
        u = runif(2500L, -1, 1), v = runif(2500L, -1, 1)
      )
      data$loan <- 0.85 * data$price + 0.53 * data$loan
      terms <- Map(function(term, x) unname(term(x)), truth, data[1:5])
      odds <- exp(outer(Reduce(`+`, terms) + 1.5 * data$u * data$v, slopes))
      # The first to ring of exponential clocks has these odds.
      data$y <- factor(max.col(odds / rexp(length(odds)), "first"))
      model <- semi_naive_bayes(y ~ . + u:v, data)
      single <- lapply(names(truth), function(name) {
        error_scores(model, name, function(lines) {
          x <- if (name == "group") lines$value else lines$number
          outer(truth[[name]](x) - mean(terms[[name]]), slopes)
        })
      })
      c(single, list(error_scores(model, "u:v", function(lines) {
        outer(1.5 * lines$number * lines$number2, slopes)
      })))
    }))
  }
  for (term in 1:6) {
    z <- unlist(lapply(scores, `[[`, term))
    expect_gt(mean(abs(z) < qnorm(0.975)), 0.88)
    # Bands several times too wide would cover too.
    expect_gt(sqrt(mean(z^2)), 0.4)
  }
})

test_that("the band of a missing value rests on all its rows, imputed or not", {
  withr::local_seed(3L)
  z <- replicate(12L, {
    twin <- rnorm(20000L)
    x <- 0.9 * twin + rnorm(20000L, sd = 0.44)
    lost <- runif(20000L) < 0.3
    y <- draw_outcome(plogis(1.5 * x + 0.5 * lost))
    data <- data.frame(x = replace(x, lost, NA), twin, y)
    model <- calibrated_naive_bayes(y ~ ., data)
    effects <- nb_effects(model, "x")
    # A level's error is at least that of its own rows' share.
    gap <- mean(y[lost] == "TRUE") - mean(risk(model, data[lost, 1:2]))
    own <- effects$value == "(missing)"
    expect_gt(effects$se[own][1L], 2 / sqrt(sum(lost)) * 0.7)
    gap / sqrt(0.25 / sum(lost))
  })
  expect_lt(max(abs(z)), qnorm(0.975))
})
