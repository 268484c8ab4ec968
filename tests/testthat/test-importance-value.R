# The information value.

iv_of <- function(model, features) {
  ranking <- nb_importance(model)
  ranking$iv[match(features, ranking$feature)]
}

iv_by_hand <- function(bins, y, weights = 1) {
  counts <- xtabs(w ~ ., data.frame(bins = addNA(bins, TRUE), y, w = weights))
  share <- t(replace(counts, counts == 0, 0.5)) / colSums(counts)
  sum((share[1L, ] - share[2L, ]) * log(share[1L, ] / share[2L, ]))
}

rows <- withr::with_seed(1, {
  x <- replace(rnorm(2200L), 1:200, NA)
  g <- replace(sample(c("u", "v", "w"), 2200L, TRUE), 101:400, NA)
  odds <- replace(x, is.na(x), 1) + (g %in% "u") - 1
  data.frame(y = factor(runif(2200L) < plogis(odds)), x, g)
})
deciles <- ceiling(rank(rows$x, na.last = "keep") / 200)

test_that("a model's bins are levels or deciles, and missing values", {
  expected <- c(iv_by_hand(deciles, rows$y), iv_by_hand(rows$g, rows$y))
  for (fit in c(naive_bayes, calibrated_naive_bayes)) {
    values <- iv_of(fit(y ~ ., rows), c("x", "g"))
    # A model's own fine bins may straddle a decile.
    expect_equal(values[1L], expected[1L], tolerance = 0.02)
    expect_equal(values[2L], expected[2L])
  }
  expect_output(print(nb_importance(naive_bayes(y ~ ., rows))), "ance +iv")
  expect_false("iv" %in% names(nb_importance(naive_bayes(Species ~ ., iris))))
  semi <- semi_naive_bayes(y ~ x * g, rows)
  expect_identical(iv_of(semi, "x:g"), NA_real_)
})

test_that("weights count, the prior does not, and a zero is half a row", {
  rows$g[which(rows$y == "TRUE")[1:7]] <- "pure"
  weights <- rep_len(1:3, 2200L)
  model <- naive_bayes(rows["g"], rows$y, weights = weights, prior = c(9, 1))
  expect_equal(iv_of(model, "g"), iv_by_hand(rows$g, rows$y, weights))
})

test_that("a card's bins are its own", {
  card <- nb_scorecard(calibrated_naive_bayes(y ~ ., rows), good = "FALSE")
  breaks <- model_terms(open_model(card))$x$axes$x$breaks
  expected <- iv_by_hand(findInterval(rows$x, breaks), rows$y)
  expect_equal(iv_of(card, "x"), expected)
})

test_that("without bins, the fitted distributions give the value", {
  whole <- rows[-(1:200), ]
  gap <- diff(tapply(whole$x, whole$y, mean))[[1L]]
  model <- naive_bayes(y ~ x, whole, keep_data = FALSE)
  expected <- gap^2 / mean(tapply(whole$x, whole$y, var))
  expect_equal(iv_of(model, "x"), expected, tolerance = 1e-6)
  present <- cbind(word = 1 * (whole$x > 1), other = 1)
  model <- naive_bayes(present, whole$y, likelihood = "bernoulli")
  expect_equal(iv_of(model, "word"), iv_by_hand(whole$x > 1, whole$y))
  model <- naive_bayes(present, whole$y, likelihood = "multinomial")
  expect_identical(iv_of(model, "word"), NA_real_)
})
