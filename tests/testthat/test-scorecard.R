loans <- loan_rows()
model <- semi_naive_bayes(y ~ income + age * home + noise, loans)
card <- nb_scorecard(model)
table <- as.data.frame(card)
awkward <- awkward_loans(card)

test_that("the table alone gives the points, and they the probability", {
  expect_true("age:home" %in% table$feature)
  points <- points_of(card, awkward)
  expect_type(points, "integer")
  expect_equal(points, points_by_hand(table, awkward))
  odds <- 50 * 2^((points - 600) / 20)
  prob <- suppressWarnings(probabilities(card, awkward))
  expect_near(prob[, "good"], odds / (1 + odds), 1e-11)
  # Equal points must tie, or AUC and cut-offs would tell such rows apart.
  expect_identical(length(unique(prob[, "good"])), length(unique(points)))
  absent <- transform(awkward, income = NA_real_)
  expect_equal(points_of(card, absent), points_by_hand(table, absent))
})

test_that("the scale and the good class are the user's", {
  other <- nb_scorecard(
    model, points = 0, odds = 2, doubling = 50, good = "bad"
  )
  odds <- 2 * 2^(points_of(other, loans) / 50)
  expect_near(probabilities(other, loans)[, "bad"], odds / (1 + odds), 1e-11)
  expect_near(probabilities(other, loans), probabilities(card, loans), 0.04)
  again <- nb_scorecard(other, table = as.data.frame(other))
  expect_identical(probabilities(again, loans), probabilities(other, loans))
})

test_that("rows, rate and woe count the rows of each line", {
  lines <- table[table$feature == "age" & !is.na(table$lower), ]
  counts <- table(cut(loans$age, c(lines$lower, Inf), right = FALSE), loans$y)
  shares <- unname(proportions(counts, 2L))
  expect_equal(lines$rows, unname(rowSums(counts)))
  expect_equal(lines$rate, unname(proportions(counts, 1L)[, "bad"]))
  expect_equal(lines$woe, log(shares[, 2L] / shares[, 1L]))
  single <- table[!grepl(":", table$feature), ]
  expect_true(all(tapply(single$rows, single$feature, sum) == 4000L))
  cell <- table[table$feature == "age:home", ][1L, ]
  expect_equal(
    cell$rows, sum(loans$age < cell$upper & loans$home == cell$level2)
  )
})

test_that("a card stays close to its model, in few and round steps", {
  test <- loan_rows(seed = 2L)
  expect_gt(nb_evaluate(card, test)$auc, nb_evaluate(model, test)$auc - 0.01)
  expect_near(
    colMeans(probabilities(card)), colMeans(probabilities(model)), 0.005
  )
  for (bins in c(2L, 5L)) {
    lines <- as.data.frame(nb_scorecard(model, bins = bins))
    steps <- table(lines$feature[!is.na(lines$lower)])
    expect_identical(max(steps[c("income", "age")]), bins)
  }
  limits <- table$lower[table$feature == "income" & is.finite(table$lower)]
  expect_equal(limits, signif(limits, 3L))
})

test_that("rows without classes leave a plain model its weights of evidence", {
  people <- as.data.frame(Titanic)
  model <- naive_bayes(Survived ~ Class + Sex + Age, people, weights = Freq)
  counted <- as.data.frame(nb_scorecard(model, doubling = 100))
  expect_equal(counted$rows[1:2], c(2201, 325))
  lines <- as.data.frame(nb_scorecard(model, people[-4L], doubling = 100))
  sex <- proportions(margin.table(Titanic, c(2L, 4L)), 2L)
  expect_near(
    lines$points[lines$level %in% rownames(sex)],
    unname(100 * log2(sex[, "No"] / sex[, "Yes"])), 0.5
  )
})

test_that("a step lands on a jump, and an idle feature is left out", {
  rows <- data.frame(x = rep(1:40 * 50, each = 20L), idle = gl(2L, 10L, 800L))
  rows$y <- rep(1:10, 80L) <= ifelse(rows$x < 1500, 2L, 7L)
  plain <- naive_bayes(y ~ ., rows, usekernel = TRUE, bw = 5)
  jump <- nb_scorecard(plain, good = "FALSE")
  lines <- as.data.frame(jump)
  expect_identical(lines$feature, c("(baseline)", "x", "x", "x"))
  expect_identical(lines$upper[2L], 1500)
  expect_near(
    probabilities(jump, data.frame(x = c(0, 1500)))[, 2L], c(0.2, 0.7), 0.01
  )
})

test_that("the steps that lose least are those of an exhaustive search", {
  withr::local_seed(1)
  weights <- stats::rexp(9L)
  effect <- stats::rnorm(9L)
  rows <- sample(9L)
  gain <- function(run) {
    sum(rowsum(weights * effect, run)^2 / rowsum(weights, run)) / 2
  }
  cuts <- as.matrix(expand.grid(rep(list(0:1), 8L)))
  runs <- t(apply(cbind(1L, cuts), 1L, cumsum))
  fewest <- apply(runs, 1L, function(run) min(rowsum(rows, run)))
  for (price in c(0, 0.5)) {
    for (least in c(0, 10, 50)) {
      net <- apply(runs, 1L, gain) - price * runs[, 9L]
      best <- which.max(replace(net, runs[, 9L] > 4L | fewest < least, -Inf))
      rule <- list(price = price, least = least)
      expect_equal(
        best_runs(effect, weights, rows, 4L, rule), unname(runs[best, ])
      )
    }
  }
})

test_that("limits are round numbers, and round dates", {
  limit <- function(..., unit = NA) candidate_limits(c(...), 1, 40L, unit)
  expect_identical(
    c(limit(-999, 5), limit(0.29, 0.31), limit(1234, 1678), limit(3, 4)),
    c(0, 0.3, 1500, 4)
  )
  expect_identical(limit(0.3, 0.1 + 0.2, 0.4), 0.35)
  days <- as.double(as.Date(c("2019-11-20", "2020-02-10", "2020-03-15")))
  expect_identical(
    format(.Date(limit(days, unit = "Date"))), c("2020-01-01", "2020-03-01")
  )
})

test_that("no score turns on the last bits of a number", {
  for (digits in 1:3) {
    rows <- rate_rows(digits)
    floats <- transform(rows, rate = through_floats(rate))
    for (train in list(rows, floats)) {
      own <- nb_scorecard(calibrated_naive_bayes(y ~ rate, train))
      expect_gt(length(unique(points_of(own, rows))), 4L)
      expect_identical(points_of(own, floats), points_of(own, rows))
    }
  }
})

test_that("`good` must be given unless one class is clearly the commoner", {
  fit <- function(bad) {
    y <- rep(c("Bad", "Good"), c(bad, 100L - bad))
    naive_bayes(y ~ x, data.frame(y, x = 1:100))
  }
  expect_nb_error(nb_scorecard(fit(59L)), "Give `good`.*\"Bad\" or \"Good\"")
  expect_output(print(nb_scorecard(fit(40L))), "to 1 on \"Good\"")
  own <- nb_scorecard(fit(52L), good = "Good")
  expect_output(print(nb_scorecard(own)), "to 1 on \"Good\"")
  back <- nb_scorecard(fit(52L), table = as.data.frame(own))
  expect_output(print(back), "to 1 on \"Good\"")
})

test_that("dates, derived features, matrices and classes that split all work", {
  rows <- transform(
    loans, day = as.Date("2020-01-01") + 30 * age, kin = home == "kin"
  )
  dated <- nb_scorecard(naive_bayes(y ~ day + I(age^2) + kin, rows))
  lines <- as.data.frame(dated)
  expect_match(lines$bin[3L], "^\\[20..-..-.., 20..-..-..\\)$")
  own <- list(
    day = as.double(rows$day), `I(age^2)` = rows$age^2, kin = rows$kin
  )
  own <- new_data_frame(own)[1:50, ]
  expect_equal(points_of(dated, rows[1:50, ]), points_by_hand(lines, own))
  x <- unname(as.matrix(iris[1:100, 1:4]))
  sure <- suppressWarnings(naive_bayes(x, iris$Species[1:100]))
  sure <- nb_scorecard(sure, good = "setosa")
  expect_identical(predict(sure, x), droplevels(iris$Species[1:100]))
  flat <- data.frame(y = gl(2L, 1L, 40L), x = gl(2L, 2L, 40L), z = 1)
  flat <- suppressWarnings(naive_bayes(y ~ ., flat))
  flat <- nb_scorecard(flat, odds = 1, good = "1")
  expect_identical(unique(predict(flat, type = "points")), 600L)
})

test_that("many rows, and weights, give the card of the rows they stand for", {
  rows <- loans[!loans$income %in% -999, ][1:800, ]
  rows$w <- rep_len(c(10, 70, 0), 800L)
  many <- rows[rep(1:800, rows$w), ]
  weighted <- nb_scorecard(naive_bayes(y ~ age + home, rows, weights = w))
  repeated <- nb_scorecard(naive_bayes(y ~ age + home, many))
  expect_gt(nrow(many), scorecard_rows)
  expect_equal(nobs(weighted), nrow(many))
  expect_lt(mean(abs(points_of(weighted, rows) - points_of(repeated, rows))), 1)
})

test_that("`data` stands in for the kept rows, with or without a response", {
  plain <- naive_bayes(y ~ age + home, loans)
  bare <- naive_bayes(y ~ age + home, loans, keep_data = FALSE)
  lines <- as.data.frame(nb_scorecard(plain))
  expect_identical(as.data.frame(nb_scorecard(bare, loans)), lines)
  expect_null(nb_scorecard(bare, loans)$data)
  blind <- as.data.frame(nb_scorecard(bare, loans[-1L]))
  expect_true(all(is.na(blind[c("rate", "woe")])))
  expect_equal(blind$rows[1L], 4000L)
  expect_nb_error(nb_scorecard(bare), "Pass them as `data`")
  expect_nb_error(nb_scorecard(bare, loans[1:3]), "`data` lacks column `home`")
  third <- transform(loans, y = replace(as.character(y), 1L, "late"))
  expect_nb_error(nb_scorecard(bare, third), "they have .*\"late\"")
})

test_that("the verbs take a card as any model", {
  rows <- loans[1:30, ]
  saved <- unserialize(serialize(card, NULL))
  expect_identical(points_of(saved, rows), points_of(card, rows))
  explained <- nb_explain(card, rows)
  sums <- tapply(explained$evidence, explained[c("row", "class")], sum)
  expect_near(softmax_rows(sums), probabilities(card, rows), 1e-12)
  effects <- nb_effects(card, "home")
  effects <- effects[effects$value %in% loans$home, ]
  expect_near(
    diff(matrix(effects$evidence, 2L))[1L, ],
    table$points[match(unique(effects$value), table$level)] * log(2) / 20, 1e-10
  )
  expect_identical(sum(nb_drift(card, loans)$psi), 0)
  expect_identical(points_of(nb_scorecard(card), rows), points_of(card, rows))
  expect_output(print(summary(card)), "Scorecard: 4,000 rows")
  expect_nb_error(tables(card), "as.data.frame")
  expect_output(print(card), "600 points are odds of 50 to 1 on \"good\"")
  expect_output(print(card, n = 3L), "more lines")
  withr::local_pdf(NULL)
  expect_identical(plot(card), card)
  expect_silent(plot(card, "age:home", col = 2:3))
})

test_that("the drift of a card's score is told in points", {
  for (good in c("good", "bad")) {
    own <- nb_scorecard(model, good = good)
    bins <- attr(nb_drift(own, loans[1:500, ]), "bins")
    first <- bins[bins$feature == "(score)", ][1L, ]
    inside <- str2lang(paste("points", first$bin))
    points <- points_of(own, loans[1:500, ])
    expect_equal(first$newdata, mean(eval(inside)))
  }
})

test_on_engines("a card's points and probabilities are those of R", {
  rows <- awkward[is.finite(awkward$income) & is.finite(awkward$age), ]
  rows <- rbind(rows, NA)
  rows$id <- seq_len(nrow(rows))
  scored <- function(type) {
    result <- dplyr::collect(predict(card, upload(con, rows), type = type))
    result[order(result$id), ]
  }
  expect_equal(as.double(scored("points")$.pred_points), points_of(card, rows))
  prob <- suppressWarnings(probabilities(card, rows))
  expect_near(scored("prob")$.pred_good, prob[, "good"], 1e-9)
})

test_on_engines("a card's drift is that of R", {
  new <- transform(loan_rows(500L, seed = 2L), age = age + 9L)
  expect_equal(nb_drift(card, upload(con, new)), nb_drift(card, new))
})

test_that("what cannot be a card is named", {
  expect_nb_error(
    nb_scorecard(naive_bayes(Species ~ ., iris)), "has 3: \"setosa\""
  )
  expect_nb_error(
    nb_scorecard(model, good = "fine"), "`good` must be \"bad\" or"
  )
  expect_nb_error(
    nb_scorecard(model, bins = 1), "`bins` must be a whole number"
  )
  expect_nb_error(nb_scorecard(model, bins = 101), "at most 100")
  expect_nb_error(nb_scorecard(model, bins = c(age = 2.5)), "2.5 for `age`")
  expect_nb_error(nb_scorecard(model, bins = c(agee = 3)), "names `agee`")
  expect_nb_error(nb_scorecard(model, bins = 3:4), "at most one unnamed")
  expect_nb_error(nb_scorecard(model, min_share = 2), "`min_share` must be")
  expect_nb_error(nb_scorecard(card, table = table, bins = 3), "leave out")
  expect_nb_error(nb_scorecard(model, doubling = 0), "`doubling` must be")
  expect_nb_error(nb_scorecard(model, points = 1e9), "smaller `points`")
  expect_nb_error(predict(model, loans, type = "points"), "Only a scorecard")
  expect_nb_error(predict(card, type = "points", prior = 1:2), "`prior`")
  need_package("stringi", "Matrix")
  words <- naive_bayes(y ~ age + nb_words(home), loans)
  expect_nb_error(nb_scorecard(words), "the terms of `nb_words\\(home\\)`")
})
