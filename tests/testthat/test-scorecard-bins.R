# Forty regions of three true effects, some rare ones, and a customer's ID.
region_rows <- function(rows = 7000L, seed = 1L) {
  withr::local_seed(seed)
  region <- sample(50L, rows, TRUE, rep(c(1, 0.01), c(40L, 10L)))
  x <- stats::rnorm(rows)
  odds <- 1 + 1.5 * (region %% 3L - 1) + x
  data.frame(
    y = stats::runif(rows) < stats::plogis(odds), x,
    region = sprintf("r%02d", region), id = sprintf("c%d", seq_len(rows))
  )
}

regions <- region_rows()
model <- suppressWarnings(calibrated_naive_bayes(y ~ ., regions))

bin_rows <- function(card, feature) {
  lines <- as.data.frame(card)
  regular <- lines$feature == feature & !startsWith(lines$bin, "(")
  as.vector(rowsum(lines$rows[regular], lines$bin[regular]))
}

test_that("levels of like effect share a bin, and rare ones have no line", {
  card <- nb_scorecard(model, bins = c(6, region = 3))
  lines <- as.data.frame(card)
  own <- lines[lines$feature == "region" & !is.na(lines$level), ]
  expect_setequal(own$level, sprintf("r%02d", 1:40))
  truth <- as.integer(substring(own$level, 2L)) %% 3L
  expect_identical(nrow(unique(data.frame(own$bin, own$points, truth))), 3L)
  expect_equal(
    lines$rows[lines$bin == "(other)"], sum(regions$region > "r40")
  )
  expect_length(bin_rows(card, "x"), 6L)
  printed <- utils::capture.output(card)
  expect_length(grep("^  r[0-9]", printed), 3L)
  few <- regions[1:200, ]
  points <- expect_silent(predict(card, few, "points"))
  expect_equal(points, points_by_hand(lines, few))
  for (source in list(model, card)) {
    expect_identical(as.data.frame(nb_scorecard(source, table = lines)), lines)
  }
})

test_that("an ID is on no card, whatever the model made of it", {
  for (rows in list(regions, regions[1:40, ], regions[rep(1:700, 10L), ])) {
    plain <- suppressWarnings(naive_bayes(y ~ x + id, rows, laplace = 0.5))
    lines <- as.data.frame(nb_scorecard(plain, good = "TRUE"))
    expect_setequal(lines$feature, c("(baseline)", "x"))
  }
})

test_that("each step and group has `min_share` of the rows", {
  for (share in c(0.02, 0.2, 0.4)) {
    card <- nb_scorecard(model, bins = 30, min_share = share)
    rows <- c(bin_rows(card, "x"), bin_rows(card, "region"))
    expect_gte(min(rows), share * 7000)
    expect_gte(length(rows), 3L)
  }
  fine <- nb_scorecard(model, bins = 30, min_share = 0)
  expect_lt(min(bin_rows(fine, "x")), 0.02 * 7000)
  joined <- nb_scorecard(fine, bins = c(30, x = 3))
  expect_length(bin_rows(joined, "x"), 3L)
  expect_true(all(as.data.frame(joined)$lower %in% as.data.frame(fine)$lower))
})

test_that("a monotone factor keeps its rare levels, in their order", {
  rows <- regions[1:2]
  rows$band <- cut(rows$x, c(-Inf, -3.3, -1, 0, 0.002, 1, 3.3, Inf))
  own <- calibrated_naive_bayes(y ~ band, rows, monotone = c(band = 1))
  lines <- as.data.frame(nb_scorecard(own, bins = 3))
  listed <- lines[!is.na(lines$level), ]
  expect_identical(listed$level, levels(rows$band))
  expect_false(is.unsorted(listed$points))
  expect_length(unique(listed$bin), 3L)
})

test_that("missing and special values need no share", {
  rows <- regions[1:2]
  rows[1:120, ] <- list(FALSE, rep(c(NA, -9), 60L))
  own <- calibrated_naive_bayes(y ~ x, rows, special = list(x = -9))
  lines <- as.data.frame(nb_scorecard(own, min_share = 0.1))
  apart <- lines[lines$bin %in% c("[-9]", "(missing)"), ]
  expect_identical(apart$rows, c(60L, 60L))
  expect_true(all(apart$points < -40L))
})

test_that("a table's labels make the groups", {
  card <- nb_scorecard(model, bins = 3)
  lines <- as.data.frame(card)
  listed <- lines$feature == "region" & !is.na(lines$level)
  lines$bin[listed] <- ifelse(lines$level[listed] <= "r10", "north", "south")
  lines$bin[lines$level %in% "r40"] <- "(other)"
  lines$points <- NA
  own <- nb_scorecard(card, table = lines)
  expect_equal(bin_rows(own, "region"), c(
    sum(regions$region <= "r10"), sum(regions$region %in% paste0("r", 11:39))
  ))
  expect_false("r40" %in% as.data.frame(own)$level)
})

test_that("a blank is missing on the card of a plain model", {
  rows <- transform(regions, region = replace(region, region < "r05", ""))
  card <- nb_scorecard(naive_bayes(y ~ region, rows))
  lines <- as.data.frame(card)
  expect_equal(lines$rows[lines$bin == "(missing)"], sum(rows$region == ""))
  expect_length(unique(points_of(card, data.frame(region = c("", NA)))), 1L)
})
