# The index of two factors with the same levels, from its definition.
stability <- function(old, new, old_weights = NULL, new_weights = NULL) {
  shares <- function(bins, weights) {
    weights <- weights %||% rep(1, length(bins))
    proportions(tapply(weights, addNA(bins), sum, default = 0))
  }
  p <- shares(old, old_weights)
  q <- shares(new, new_weights)
  used <- p + q > 0
  p <- replace(p, p == 0, 1e-4)[used]
  q <- replace(q, q == 0, 1e-4)[used]
  sum((q - p) * log(q / p))
}

decile_stability <- function(old, new) {
  old <- as.numeric(old)
  breaks <- unique(c(-Inf, quantile(old, 1:9 / 10, na.rm = TRUE), Inf))
  stability(cut(old, breaks), cut(as.numeric(new), breaks))
}

applicants <- function(rows, shift = 0, seed = 1L) {
  withr::local_seed(seed)
  y <- factor(sample(c("bad", "good"), rows, TRUE))
  x <- stats::rnorm(rows, (y == "good") + shift)
  data.frame(
    y,
    x = replace(x, stats::runif(rows) < 0.05 + shift / 10, NA),
    count = stats::rpois(rows, 0.7 + shift),
    day = as.Date("2020-01-01") + sample(400L, rows, TRUE) + 100 * shift,
    home = sample(c("own", "rent", if (shift > 0) "boat", NA), rows, TRUE)
  )
}

test_that("the index, missing and unseen match their definitions", {
  old <- applicants(600L)
  new <- applicants(400L, 0.8, seed = 2L)
  homes <- function(data) factor(data$home, c("own", "rent", "boat"))
  outside <- function(name) {
    ends <- range(old[[name]], na.rm = TRUE)
    sum(new[[name]] < ends[1L] | new[[name]] > ends[2L], na.rm = TRUE) / 400
  }
  numbers <- c("x", "count", "day")
  for (fit in list(naive_bayes, calibrated_naive_bayes, semi_naive_bayes)) {
    model <- fit(y ~ ., old)
    drift <- expect_silent(nb_drift(model, new[-1L]))
    expect_named(drift, c("feature", "psi", "missing", "unseen"))
    expect_identical(drift$feature, c(names(old)[-1L], "(score)"))
    expect_equal(drift$psi, unname(c(
      mapply(decile_stability, old[numbers], new[numbers]),
      stability(homes(old), homes(new)),
      decile_stability(log_odds(model, old), log_odds(model, new))
    )))
    expect_equal(drift$missing, unname(c(colMeans(is.na(new[-1L])), 0)))
    expect_equal(
      drift$unseen[1:4],
      unname(c(sapply(numbers, outside), mean(new$home %in% "boat")))
    )
    expect_identical(sum(as.matrix(nb_drift(model, old)[c(2L, 4L)])), 0)
  }
})

test_that("a reference sets the bins, and training the range", {
  old <- applicants(300L)
  middle <- applicants(300L, 0.4, seed = 3L)
  new <- applicants(300L, 2, seed = 2L)
  model <- naive_bayes(y ~ x + home, old)
  drift <- nb_drift(model, new, middle)
  expect_equal(drift$psi[1:2], c(
    decile_stability(middle$x, new$x),
    stability(factor(middle$home), factor(new$home))
  ))
  expect_equal(drift$unseen[1:2], nb_drift(model, new)$unseen[1:2])
  bare <- naive_bayes(y ~ x + home, old, keep_data = FALSE)
  expect_equal(nb_drift(bare, new, old), nb_drift(model, new))
  expect_nb_error(nb_drift(bare, new), "Pass them as `reference`")
})

test_that("a value that nearly all rows have does not hide the others", {
  for (common in 0:1) {
    old <- data.frame(y = c("a", "b"), x = rep(c(common, 1 - common), c(96, 4)))
    new <- data.frame(x = rep(0:1, 50L))
    expect_equal(
      nb_drift(naive_bayes(y ~ x, old), new)$psi[1L],
      stability(factor(old$x), factor(new$x))
    )
  }
})

test_that("derived features, matrices and more classes have their lines", {
  new <- transform(iris, Petal.Width = Petal.Width * 1.4)
  model <- naive_bayes(Species ~ log(Petal.Width), iris)
  expect_equal(nb_drift(model, new)$psi, c(
    decile_stability(log(iris$Petal.Width), log(new$Petal.Width)),
    stability(predict(model, iris), predict(model, new))
  ))
  model <- naive_bayes(unname(as.matrix(iris[1:4])), iris$Species)
  expect_equal(
    nb_drift(model, unname(as.matrix(new[1:4])))$psi[1:4],
    c(0, 0, 0, decile_stability(iris$Petal.Width, new$Petal.Width))
  )
})

test_that("weights count as rows", {
  cells <- as.data.frame(Titanic)
  people <- cells[rep(seq_len(nrow(cells)), cells$Freq), 1:4]
  model <- naive_bayes(Survived ~ Class + Sex + Age, cells, weights = Freq)
  for (same in list(cells, people, Titanic)) {
    expect_equal(nb_drift(model, same)$psi, numeric(4L))
  }
  women <- people[people$Sex == "Female", ]
  expect_equal(
    nb_drift(model, women)$psi[1L], stability(people$Class, women$Class)
  )
})

test_that("a text has one line, and a sparse count one of its own", {
  need_package("stringi")
  need_package("Matrix")
  old <- data.frame(
    y = c("a", "b"), x = 1:20,
    body = c("red fish", "blue fish fish", "red", "blue")
  )
  new <- data.frame(x = 1:4, body = c("red cat", "red red dog", NA, "blue"))
  drift <- nb_drift(naive_bayes(y ~ x + nb_words(body), old), new)
  expect_identical(drift$feature, c("x", "nb_words(body)", "(score)"))
  expect_equal(c(drift$missing[2L], drift$unseen[2L]), c(1 / 4, 2 / 6))
  alone <- naive_bayes(y ~ nb_words(body), old)
  expect_equal(drift$psi[2L], decile_stability(
    log_odds(alone, old), replace(log_odds(alone, new), 3L, NA)
  ))
  drift <- nb_drift(naive_bayes(nb_words(old$body), old$y), nb_words(new$body))
  has <- function(data, word) {
    factor(ifelse(is.na(data$body), NA, grepl(word, data$body)), c(FALSE, TRUE))
  }
  words <- c("blue", "fish", "red")
  expect_identical(drift$feature, c(words, "(score)"))
  expect_equal(drift$psi[1:3], vapply(words, function(word) {
    stability(has(old, word), has(new, word))
  }, 0, USE.NAMES = FALSE))
  expect_equal(drift$unseen[1:3], c(0, 0, 1 / 4))
})

test_that("sparse numbers drift as dense ones do", {
  need_package("Matrix")
  old <- random_data("poisson", 200L)
  new <- random_data("poisson", 100L, seed = 2L)$x
  dense <- naive_bayes(old$x, old$y)
  sparse <- naive_bayes(as_sparse(old$x), old$y, likelihood = "gaussian")
  expect_equal(nb_drift(sparse, as_sparse(new)), nb_drift(dense, new))
})

test_that("bad rows are named", {
  model <- naive_bayes(y ~ ., applicants(100L))
  new <- applicants(50L)
  expect_nb_error(nb_drift(model), "`newdata` is missing")
  expect_nb_error(nb_drift(model, new[0L, ]), "`newdata` has no rows")
  expect_nb_error(nb_drift(model, iris), "none of the model's columns")
  drift <- with_one_warning(nb_drift(model, new[-2L]), "lacks column `x`")
  expect_identical(drift$missing[1L], 1)
})

test_that("print() says what has moved, and plot() draws it", {
  model <- naive_bayes(y ~ ., applicants(2000L))
  said <- function(...) {
    drift <- nb_drift(model, applicants(..., seed = 2L))
    paste(utils::capture.output(drift), collapse = " ")
  }
  expect_match(said(2000L), "Nothing has moved")
  expect_match(said(2000L, 1), "`home` has moved a lot: the bin ..other")
  expect_match(said(60L), "too few to tell drift from chance")
  drift <- nb_drift(model, applicants(200L, 1))
  expect_output(print(drift[1:2]), "feature +psi\n1")
  withr::local_pdf(NULL)
  expect_identical(plot(drift), drift)
  expect_silent(plot(drift[drift$feature == "day", ], col = 2:3))
  expect_nb_error(plot(drift[1:2]), "must keep the columns")
})

test_that("a common value that moves is seen, whichever way it goes", {
  withr::local_seed(1)
  amounts <- ifelse(stats::runif(2000L) < 0.73, 0, stats::rnorm(2000L, 30, 20))
  for (x in list(amounts, abs(amounts), rep(0, 2000L))) {
    old <- data.frame(y = c("a", "b"), x = x + 5, z = stats::rnorm(2000L))
    model <- suppressWarnings(naive_bayes(y ~ ., old))
    expect_identical(nb_drift(model, old)$psi, c(0, 0, 0))
    for (moved in c(-9, 3, 5.5)) {
      new <- transform(old, x = replace(x, x == 5, moved))
      expect_gt(nb_drift(model, new)$psi[1L], 5)
    }
  }
  expect_output(print(nb_drift(model, new)), "bin \"5\" went from 100.0% to 0")
})

test_that("many thin levels raise no false alarm, and hide no real one", {
  withr::local_seed(1)
  draw <- function(rows, share) {
    g <- sample(sprintf("L%03d", seq_along(share)), rows, TRUE, share)
    data.frame(y = c("a", "b"), g)
  }
  alarm <- function(model, new) {
    drift <- nb_drift(model, new)
    any(grepl("`g` has moved", utils::capture.output(drift)))
  }
  for (share in list(rep(1, 300L), 1 / 1:300, rep(1, 60L))) {
    for (rows in c(400L, 5000L)) {
      model <- naive_bayes(y ~ g, draw(rows, share))
      expect_lte(sum(replicate(20L, alarm(model, draw(500L, share)))), 1L)
      expect_true(alarm(model, draw(500L, share * seq_along(share)^2)))
      fresh <- transform(draw(500L, share), g = replace(g, 1:350, "new"))
      expect_true(alarm(model, fresh))
    }
  }
  old <- draw(400L, rep(1, 300L))
  expect_identical(nb_drift(naive_bayes(y ~ g, old), old)$psi, c(0, 0))
})

test_that("no index turns on the last bits of a number", {
  for (digits in 0:2) {
    rows <- transform(rate_rows(digits), rate = rate + 0.35)
    floats <- transform(rows, rate = through_floats(rate))
    for (drift in list(
      nb_drift(naive_bayes(y ~ rate, rows), floats),
      nb_drift(naive_bayes(y ~ rate, floats), rows)
    )) {
      expect_identical(c(drift$psi, drift$unseen), numeric(4L))
    }
  }
  seconds <- data.frame(y = c("a", "b"), x = 1.7e9 + 1:100)
  later <- transform(seconds, x = x + 50)
  expect_equal(
    nb_drift(naive_bayes(y ~ x, seconds), later)$psi[1L],
    decile_stability(seconds$x, later$x)
  )
})

test_that("a prior that rules out a class leaves the features their index", {
  old <- applicants(300L)
  new <- applicants(300L, 1, seed = 2L)
  drift <- nb_drift(naive_bayes(y ~ x, old, prior = c(1, 0)), new)
  expect_equal(drift$psi, c(decile_stability(old$x, new$x), 0))
})

test_that("a card's drift has its bins, and the change in its points", {
  old <- loan_rows()
  card <- loan_card(old)
  new <- transform(
    loan_rows(900L, seed = 2L),
    age = age + 9L, home = replace(as.character(home), 1:90, "boat")
  )
  table <- as.data.frame(card)
  drift <- nb_drift(card, new)
  terms <- unique(table$feature[-1L])
  expect_identical(drift$feature, c(terms, "(score)"))
  own <- table[table$feature == "age" & !is.na(table$lower), ]
  step <- function(rows) cut(rows$age, c(own$lower, Inf), right = FALSE)
  age <- drift[drift$feature == "age", ]
  expect_equal(age$psi, stability(step(old), step(new)))
  expect_equal(age$unseen, mean(new$age > 70L))
  earned <- function(rows) mean(own$points[step(rows)])
  expect_equal(age$points, earned(new) - earned(old))
  expect_equal(drift$unseen[drift$feature == "home"], 0.1)
  bins <- attr(drift, "bins")
  expect_identical(bins$bin[bins$feature == "age"], own$bin)
  change <- mean(points_of(card, new)) - mean(points_of(card, old))
  expect_equal(drift$points[length(terms) + 1L], change)
  expect_equal(sum(drift$points[seq_along(terms)]), change)
  expect_output(print(drift), "unseen +points")
})
