# Two numbers that are correlated by 0.97 and pull against each other.
twin_rows <- function(rows, seed = 1L, shift = 0, slope = 1) {
  withr::local_seed(seed)
  a <- stats::rnorm(rows)
  b <- a + stats::rnorm(rows, sd = 0.25)
  g <- factor(sample(c("u", "v", "w"), rows, TRUE))
  odds <- 1 + shift + 2 * a - 1.2 * b + slope * (as.integer(g) - 2)
  data.frame(y = stats::runif(rows) < stats::plogis(odds), a, b, g)
}

limits <- c(-Inf, -1, -0.3, 0.3, 1, Inf)

# A table of the modeller's own bins, with no points.
own_bins <- function() {
  steps <- data.frame(
    bin = c(rep("", 5L), "(missing)"), lower = c(limits[-6L], NA),
    upper = c(limits[-1L], NA), level = NA
  )
  lines <- function(feature, bin, level = NA) {
    data.frame(feature, bin, lower = NA, upper = NA, level)
  }
  cbind(points = NA, rbind(
    lines("(baseline)", ""), cbind(feature = "a", steps),
    cbind(feature = "b", steps), lines("g", "", c("u", "v", "w")),
    lines("g", c("(other)", "(missing)"))
  ))
}

as_score <- function(odds) 600 + 20 * unname(odds - log(50)) / log(2)

steps <- function(x) cut(x, limits, right = FALSE)

many <- twin_rows(100000L)
plain <- naive_bayes(y ~ ., many)
train <- twin_rows(3000L)
model <- calibrated_naive_bayes(y ~ ., train)
card <- nb_scorecard(model)
table <- as.data.frame(card)

test_that("on many rows the points are those of glm(), correlated or not", {
  peer <- stats::glm(y ~ steps(a) + steps(b) + g, stats::binomial, many)
  for (source in list(plain, model)) {
    # So fine a scale leaves no rounding.
    own <- nb_scorecard(source, many, table = own_bins(), doubling = 2000)
    gap <- log_odds(own, many) - peer$linear.predictors
    expect_lt(sqrt(mean(gap^2)), 0.015)
  }
  own <- nb_scorecard(plain, table = own_bins(), good = "FALSE")
  expect_near(points_of(own, many), as_score(-peer$linear.predictors), 3)
})

test_that("blank points are fitted, and the others are an offset", {
  bins <- own_bins()
  held <- bins$feature == "b"
  bins$points[held] <- c(-20L, -10L, 0L, 10L, 20L, 7L)
  own <- nb_scorecard(plain, table = bins)
  lines <- as.data.frame(own)
  expect_equal(lines$points[lines$feature == "b"], bins$points[held])
  offset <- (as.integer(steps(many$b)) - 3) * log(2) / 2
  peer <- stats::glm(y ~ steps(a) + g, stats::binomial, many, offset = offset)
  expect_near(points_of(own, many), as_score(peer$linear.predictors), 2)
})

test_that("a blank baseline takes a new base rate", {
  later <- twin_rows(5000L, 2L, shift = -1)
  own <- nb_scorecard(card, later, table = within(table, points[1L] <- NA))
  expect_identical(as.data.frame(own)$points[-1L], table$points[-1L])
  offset <- log_odds(card, later)
  peer <- stats::glm(y ~ 1, stats::binomial, later, offset = offset)
  expect_near(
    as.data.frame(own)$points[1L] - table$points[1L],
    unname(stats::coef(peer)) * 20 / log(2), 1
  )
})

test_that("a card keeps its bins on new rows, and learns from their classes", {
  later <- twin_rows(6000L, 2L, slope = -1)
  signed <- nb_scorecard(card, table = table)
  for (own in list(nb_scorecard(card, later), update(signed, data = later))) {
    lines <- as.data.frame(own)
    expect_identical(lines[1:5], table[1:5])
    g <- lines$points[match(c("u", "w"), lines$level)]
    expect_near(diff(g), -2 * 20 / log(2), 6)
  }
  expect_output(print(own), "The earlier card has")
  expect_gt(nrow(table), nrow(as.data.frame(update(card, bins = 2))))
})

test_that("few rows move the points little, and the same rows not at all", {
  few <- nb_scorecard(card, twin_rows(40L, 3L))
  expect_near(as.data.frame(few)$points[-1L], table$points[-1L], 4)
  expect_identical(as.data.frame(nb_scorecard(card, train)), table)
  expect_identical(as.data.frame(update(card, data = train[3000:1, ])), table)
  edited <- nb_scorecard(card, table = within(table, points[2L] <- 900L))
  doubled <- as.data.frame(nb_scorecard(edited, doubling = 40))
  expect_identical(doubled$points[-1L], 2L * as.data.frame(edited)$points[-1L])
})

test_that("rows without classes are counted, but fit nothing", {
  later <- twin_rows(500L, 2L, slope = -1)[-1L]
  lines <- as.data.frame(nb_scorecard(card, later))
  expect_identical(lines$points, table$points)
  expect_equal(lines$rows[lines$level %in% "u"], sum(later$g == "u"))
  expect_nb_error(
    nb_scorecard(card, later, table = transform(table, points = NA)),
    "no classes to fit them to"
  )
})

test_that("a model's `prior` stays the card's base rate", {
  rare <- calibrated_naive_bayes(y ~ ., train, prior = c(0.05, 0.95))
  own <- nb_scorecard(rare)
  shift <- stats::qlogis(0.95) - stats::qlogis(mean(train$y))
  expect_near(mean(log_odds(own, train) - log_odds(card, train)), shift, 0.05)
  later <- twin_rows(6000L, 2L, shift = -1)
  prob <- probabilities(nb_scorecard(own, later), later)[, "TRUE"]
  expect_near(sum(tapply(prob, later$y, mean) * c(0.05, 0.95)), 0.95, 0.005)
})

test_that("print() sets the card's AUC and log loss beside the model's", {
  figures <- sapply(list(card, model), function(x) {
    sprintf("%.3f", unlist(nb_evaluate(x, train)[c("auc", "log_loss")]))
  })
  pattern <- "AUC %s and log loss %s. The model has %s and %s"
  for (own in list(card, nb_scorecard(card, table = table))) {
    printed <- paste(trimws(utils::capture.output(own)), collapse = " ")
    expect_match(printed, do.call(sprintf, as.list(c(pattern, figures))))
  }
})

test_that("copies, large weights and clusters do not outweigh the model", {
  rows <- transform(twin_rows(300L), id = 1:300, w = 1000 * (1:300 %% 7 + 1))
  copies <- rows[rep(1:300, 20L), ]
  visits <- transform(copies, b = a + twin_rows(6000L, 4L)$a)
  models <- list(
    calibrated_naive_bayes(y ~ a + b + g, copies),
    calibrated_naive_bayes(y ~ a + b + g, rows, weights = w + 0.5),
    calibrated_naive_bayes(y ~ a + b + g, visits, groups = id)
  )
  for (own in models) {
    loss <- function(x) nb_evaluate(x, train)$log_loss
    expect_lt(loss(nb_scorecard(own)), loss(own) + 0.015)
  }
})

test_that("a card of `x` and `y` learns from `y` as one of a formula does", {
  rows <- loan_rows(1000L)
  later <- loan_rows(1000L, seed = 2L)
  later$y[1:200] <- "bad"
  card <- nb_scorecard(calibrated_naive_bayes(rows[-1L], rows$y))
  learnt <- update(card, data = later[-1L], y = later$y)
  risk <- mean(predict(learnt, later, type = "prob")[, "bad"])
  expect_equal(risk, mean(later$y == "bad"), tolerance = 0.02)
  twin <- nb_scorecard(calibrated_naive_bayes(y ~ ., rows))
  expect_equal(as.data.frame(learnt), as.data.frame(nb_scorecard(twin, later)))
  expect_true(all(is.na(as.data.frame(nb_scorecard(card, later))$rate)))
  expect_output(print(nb_scorecard(card, later)), "rows had no classes")
  expect_identical(
    as.data.frame(nb_scorecard(card, later, y = "y")), as.data.frame(learnt)
  )
  expect_error(nb_scorecard(card, y = later$y), "needs its rows")
  expect_equal(
    as.data.frame(update(learnt, bins = 3)),
    as.data.frame(nb_scorecard(card, later, bins = 3, y = later$y))
  )
})

test_that("new rows need no weights where the model's were not a column", {
  rows <- loan_rows(1000L)
  case_weights <- rep(1:2, 500L)
  model <- calibrated_naive_bayes(y ~ ., rows, weights = case_weights)
  card <- nb_scorecard(model, rows[1:300, ])
  expect_equal(as.data.frame(card)$rows[1L], 300)
  expect_equal(max(nb_drift(model, rows, reference = rows)$psi), 0)
})

test_that("a blank class is missing, to a card and to its evaluation", {
  rows <- loan_rows(1000L)
  card <- nb_scorecard(calibrated_naive_bayes(y ~ ., rows))
  later <- transform(loan_rows(500L, seed = 2L), y = as.character(y))
  known <- later[-(1:50), ]
  later$y[1:50] <- c("", " ")
  expect_warning(learnt <- nb_scorecard(card, later), "50")
  expect_equal(as.data.frame(learnt)$rate[1L], mean(known$y == "bad"))
  expect_warning(result <- nb_evaluate(card, later), "50")
  expect_equal(result$accuracy, mean(predict(card, known) == known$y))
})
