# The file gives the card's points on every row, and the reasons that the card's
# terms give, up to the order of ties.
expect_same_in_pmml <- function(card, rows, fitted) {
  file <- withr::local_tempfile(fileext = ".pmml")
  pmml::save_pmml(pmml::pmml(card), file)
  plain <- rows
  plain[] <- lapply(rows, as.vector)
  found <- score_pmml(file, plain)
  scored <- function(rows, type) suppressWarnings(predict(card, rows, type))
  testthat::expect_equal(found[[1L]], as.double(scored(rows, "points")))
  terms <- scored(rows, "terms")
  above <- sweep(terms, 2L, trunc(colMeans(scored(fitted, "terms"))))
  testthat::expect_length(found, 1L + min(ncol(terms), 4L))
  testthat::expect_true(any(above < 0))
  for (rank in seq_along(found[-1L])) {
    expected <- apply(above, 1L, function(own) sort(own)[[rank]])
    below <- which(expected < 0)
    named <- match(found[[rank + 1L]][below], colnames(terms))
    testthat::expect_equal(above[cbind(below, named)], unname(expected[below]))
  }
}

applicants <- function(n = 4000L) {
  withr::local_seed(1)
  rows <- data.frame(
    x = stats::rnorm(n), rate = round(stats::runif(n), 2L),
    job = sample(c(letters[1:9], NA), n, TRUE),
    home = factor(sample(c("own", "rent", "with parents"), n, TRUE)),
    phone = sample(c(TRUE, FALSE, NA), n, TRUE),
    code = sample(c(1L, 20L, 100000L), n, TRUE),
    day = as.Date("2020-01-01") + sample(400L, n, TRUE)
  )
  rows$rate[1:600] <- c(-9, 0.1 + 1 / 3)
  rows$x[sample(n, 300L)] <- NA
  rows$job[1:2] <- c("rare", "rarer")
  known <- function(x) replace(x, is.na(x), 0.5)
  odds <- 2.5 * known(rows$x > 0) * (rows$home == "rent") + known(rows$phone) +
    2 * (rows$rate %in% c(-9, 0.1 + 1 / 3)) + rows$rate * (rows$rate > 0) +
    match(rows$job, letters, 0L) %% 3L + (rows$code == 20L) +
    (rows$day > "2020-07-01") + 2 * known(rows$phone) * (rows$code == 1L) +
    2.5 * (rows$rate > 0.6) * (rows$job %in% letters[1:4]) - 6
  rows$y <- ifelse(stats::runif(n) < stats::plogis(odds), "bad", "good")
  rows
}

test_that("every kind of value scores the same in PMML, in pairs too", {
  need_package("pmml", "withr")
  fitted <- applicants()
  model <- semi_naive_bayes(
    y ~ . + x:home + rate:job + phone:code, fitted,
    special = list(rate = c(-9, 0.1 + 1 / 3)),
    likelihood = c(code = "categorical")
  )
  card <- nb_scorecard(model, good = "good")
  terms <- model_terms(card)
  expect_identical(sum(vapply(terms, is_pair_term, NA)), 3L)
  expect_gt(anyDuplicated(terms$job$axes$job$bin), 0L)
  limits <- function(name) {
    breaks <- unlist(lapply(terms, function(term) term$axes[[name]]$breaks))
    c(breaks, breaks - abs(breaks) * 2^-52, NA, NaN, Inf, -Inf, 1e300, -1e300)
  }
  odd <- list(
    x = limits("x"), day = .Date(limits("day")),
    rate = c(limits("rate"), -9 - 1e-9, (0.1 + 1 / 3) * (1 + 2^-(22:25))),
    job = c(NA, "", " \t  ", "never seen", "rare", " a", "A"),
    home = c(NA, "", "with", "own rent"), code = c(NA, 7, Inf), phone = NA
  )
  withr::local_seed(2)
  rows <- transform(fitted[sample(4000L, 900L), ], home = as.character(home))
  for (name in names(odd)) {
    rows[[name]][sample(900L, 300L)] <- rep(odd[[name]], length.out = 300L)
  }
  expect_same_in_pmml(card, rows, fitted)
})

test_that("names and levels stay text, and clash with no output", {
  need_package("pmml", "withr")
  levels <- c(
    "a  b", " lead", "say \"no\"", "back\\", "<&amp;>", "]]>", "it's", "1",
    "1.0", "NA", "true", "(other)x",
    if (l10n_info()[["UTF-8"]]) "caf\u00e9"
  )
  withr::local_seed(1)
  k <- sample(length(levels), 6000L, TRUE)
  x <- data.frame(levels[k], stats::rnorm(6000L), stats::rnorm(6000L), k > 3L)
  names(x) <- c("<a href=\"&\">", "points", "score", "<a href=\"&\"> is given")
  odds <- 3 * (k %% 2L) + x$points - x$score - 1
  y <- ifelse(stats::runif(6000L) < stats::plogis(odds), "<good>", "bad")
  card <- nb_scorecard(calibrated_naive_bayes(x, y), good = "<good>")
  rows <- x[1:300, ]
  rows[1:4, 1L] <- c("a b", "lead", "TRUE", "back")
  expect_same_in_pmml(card, rows, x)
})

test_that("a card of one number needs no derived field", {
  need_package("pmml", "withr")
  x <- as.matrix(iris[51:150, 3L, drop = FALSE])
  model <- naive_bayes(x, droplevels(iris$Species[51:150]))
  card <- nb_scorecard(model, good = "versicolor")
  expect_same_in_pmml(card, as.data.frame(x), as.data.frame(x))
  root <- pmml::pmml(card, model_name = "Iris", copyright = "Us")
  expect_identical(XML::xmlGetAttr(root, "version"), "4.4")
  expect_identical(XML::xmlGetAttr(root[["Header"]], "copyright"), "Us")
  expect_identical(XML::xmlGetAttr(root[["Scorecard"]], "modelName"), "Iris")
  expect_identical(
    unname(names(root[["Scorecard"]])),
    c("MiningSchema", "Output", "Characteristics")
  )
})

test_that("points of one's own have reasons, though none is negative", {
  need_package("pmml", "withr")
  rows <- applicants(1000L)[c("y", "x", "job", "phone")]
  card <- nb_scorecard(calibrated_naive_bayes(y ~ ., rows), good = "good")
  table <- as.data.frame(card)
  table$points <- table$points + 200L
  expect_same_in_pmml(nb_scorecard(card, table = table), rows[-1L], rows)
})

test_that("what PMML cannot hold is refused by name", {
  need_package("pmml", "withr")
  rows <- applicants(1000L)
  card <- function(formula) {
    nb_scorecard(naive_bayes(formula, rows, laplace = 1), good = "good")
  }
  expect_nb_error(pmml::pmml(card(y ~ home + exp(rate))), "`exp\\(rate\\)`")
  expect_nb_error(pmml::pmml(card(y ~ home), transforms = 1), "`transforms`")
  expect_nb_error(pmml::pmml(card(y ~ home), modelname = ""), "`model_name`")
  expect_nb_error(pmml::pmml(naive_bayes(y ~ x, rows)), "nb_scorecard")
  levels(rows$home)[2L] <- "re\nnt"
  expect_nb_error(pmml::pmml(card(y ~ home)), "control character")
})

test_that("pmml still writes a model in e1071's spelling", {
  need_package("pmml")
  root <- pmml::pmml(
    naiveBayes(Species ~ ., iris),
    dataset = iris, predicted_field = "Species"
  )
  expect_true("NaiveBayesModel" %in% names(root))
})
