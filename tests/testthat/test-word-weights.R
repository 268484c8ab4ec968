word_counts <- function(classes, rows = 120L, terms = 25L) {
  withr::local_seed(classes)
  y <- rep_len(seq_len(classes), rows)
  rate <- matrix(stats::rexp(classes * terms, 3), classes)[y, ]
  x <- matrix(as.double(stats::rpois(rows * terms, rate)), rows)
  # One term in a single document, and one in two documents of one fold.
  x[, 1:2] <- 0
  x[1L, 1L] <- x[c(1L, 6L), 2L] <- 3
  list(x = x, y = y, weights = stats::runif(rows, 0.5, 2))
}

# The classes x terms slopes, by optim() on the penalised loss.
plain_word_slopes <- function(x, y, weights) {
  classes <- max(y)
  kept <- colSums(x > 0) >= 2L
  x <- x[, kept]
  truth <- outer(y, seq_len(classes), `==`)
  share <- function(rows) proportions(1 + colSums(x * weights * rows))
  ratio <- apply(truth, 2L, function(own) log(share(own) / share(!own)))
  ratio <- rbind(10, ratio)
  if (classes == 2L) ratio[, 2L] <- 0
  x <- cbind(1, x)
  prob <- function(beta) proportions(exp(x %*% (ratio * beta)), 1L)
  beta <- stats::optim(
    0 * c(ratio),
    function(beta) sum(beta^2) / 2 - sum(weights * truth * log(prob(beta))),
    function(beta) beta - ratio * crossprod(x, weights * (truth - prob(beta))),
    method = "BFGS", control = list(reltol = 1e-14, maxit = 1000L)
  )$par
  slope <- matrix(0, length(kept), classes)
  slope[kept, ] <- (ratio * beta)[-1L, ]
  t(slope - rowMeans(slope))
}

word_fit <- function(x, y, weights = NULL, classes = max(y),
                     terms = list(slope = 0), row = seq_along(y),
                     held = (weights %||% rep(1, length(y)))[row]) {
  fit_word_weights(
    list(features = character(ncol(x)), terms = terms),
    new_source(x, nrow(x), seq_len(ncol(x))), new_labels(y, classes, weights),
    list(row = row, fold = rep_len(1:5, length(row)), weights = held),
    tolerance = 1e-9
  )
}

test_that("word weights are ridge regression on counts times log ratios", {
  need_package("Matrix")
  for (classes in c(2L, 3L, 6L)) {
    data <- word_counts(classes)
    fit <- with(data, word_fit(Matrix::Matrix(x, sparse = TRUE), y, weights))
    expect_equal(fit$slope, do.call(plain_word_slopes, data), tolerance = 1e-3)
    held <- seq(1L, 120L, 5L)
    rest <- with(data, plain_word_slopes(x[-held, ], y[-held], weights[-held]))
    expect_equal(
      fit$scores[held, ], data$x[held, ] %*% t(rest),
      tolerance = 1e-3
    )
    expect_identical(with(data, word_fit(x, y, weights)), fit)
  }
})

test_that("word weights skip what is missing, and classes with no rows", {
  data <- word_counts(2L)
  x <- data$x
  x[7L, 5L] <- 0
  wanted <- plain_word_slopes(1 * (x[-(2:3), ] > 0), data$y[-(2:3)], 1)
  x[7L, 5L] <- NA
  y <- replace(c(1L, 3L)[data$y], 2L, NA)
  weights <- replace(rep(1, 120L), 3L, 0)
  fit <- word_fit(x, y, weights, 3L, list(step = 0), row = 4:120)
  expect_identical(fit$field, "step")
  expect_equal(fit$slope[-2L, ], wanted, tolerance = 1e-3)
  expect_identical(unique(c(fit$slope[2L, ], fit$scores[, 2L])), 0)
  expect_null(word_fit(x, rep(1L, 120L)))
  for (scale in c(0, 1e-300, 1e200)) {
    fit <- word_fit(data$x * scale, data$y)
    expect_true(all(is.finite(c(fit$slope, fit$scores))))
  }
})

test_that("a small sample is held out whole, unless it holds a rare class", {
  data <- word_counts(2L)
  rest <- with(data, plain_word_slopes(x[-(1:20), ], y[-(1:20)], 1))
  expect_equal(
    word_fit(data$x, data$y, row = 1:20)$scores, data$x[1:20, ] %*% t(rest),
    tolerance = 1e-3
  )
  sample <- list(row = 1:20, fold = rep_len(1:5, 20L), weights = rep(1, 20L))
  labels <- new_labels(rep(1:2, c(10L, 110L)), 2L)
  expect_identical(joined_folds(sample, labels), sample$fold)
})

test_that("an observation takes its weight from all copies of its row", {
  data <- word_counts(2L)
  x <- data$x[, -(1:2)]
  once <- word_fit(x, data$y, rep(3, 120L))
  thrice <- rep(1:120, 3L)
  expect_equal(
    word_fit(x[thrice, ], data$y[thrice], row = 1:120, held = rep(3, 120L)),
    once,
    tolerance = 1e-3
  )
  # Row 1 is two observations, in folds 1 and 2, so each fold keeps half of it.
  weights <- c(2, rep(1, 119L))
  fit <- word_fit(x, data$y, weights, row = c(1L, 1:120), held = rep(1, 121L))
  held <- seq(5L, 120L, 5L)
  rest <- plain_word_slopes(x[-held, ], data$y[-held], 1)
  expect_equal(fit$scores[1L, ], drop(rest %*% x[1L, ]), tolerance = 1e-3)
})

test_that("repeated documents do not make the word weights overconfident", {
  data <- word_counts(2L, rows = 600L, terms = 150L)
  y <- factor(withr::with_seed(1, sample(data$y)))
  rows <- rep(1:100, 19L)
  model <- calibrated_naive_bayes(
    data$x[rows, ], y[rows],
    likelihood = "multinomial"
  )
  judged <- allow_empty(nb_evaluate(model, data$x[-rows, ], y[-rows]))
  expect_lt(judged$log_loss, log(2) + 0.05)
})

test_that("a word that only dropped rows hold gets no weight", {
  need_package("stringi", "Matrix")
  withr::local_seed(1)
  data <- data.frame(y = gl(2L, 1L, 100L), keep = rep(0:1, c(4L, 96L)))
  data$text <- vapply(as.integer(data$y), function(k) {
    paste0("w", stats::rgeom(6L, 0.1 * k), collapse = " ")
  }, "")
  data$text[1:4] <- "aardvark aardvark w1"
  dropped <- calibrated_naive_bayes(y ~ nb_words(text), data, weights = keep)
  direct <- calibrated_naive_bayes(y ~ nb_words(text), data[-(1:4), ])
  expect_identical(dropped$inputs$names, direct$inputs$names)
  expect_near(probabilities(dropped, data), probabilities(direct, data), 0.05)
})

test_that("word weights that would pass the limit are refused", {
  need_package("Matrix")
  withr::local_seed(1)
  x <- as_sparse(matrix(rpois(40L * 500L, 0.5), 40L))
  withr::local_options(nbayes.max_cells = 5000)
  expect_nb_error(
    calibrated_naive_bayes(x, gl(2L, 20L)), "500 terms.*nbayes.max_cells"
  )
})

test_that("a fitted model warns only of texts that have no term of its own", {
  need_package("Matrix")
  mail <- data.frame(
    spam = c(TRUE, TRUE, FALSE, FALSE),
    body = c("Win a FREE prize!", "Free money", "Lunch at noon?", "At home")
  )
  for (fit in list(calibrated_naive_bayes, semi_naive_bayes)) {
    model <- expect_silent(fit(spam ~ nb_words(body), mail))
    expect_silent(predict(model, mail))
    expect_silent(predict(model, mail[3L, ], type = "prob"))
    with_one_warning(predict(model, c("noon", "zebra", NA)), "in 1 of 3 rows")
  }
})
