loans <- loan_rows()
loans$band <- cut(loans$age + 40 * loans$noise, 4L)
# Age raises the odds of two homes, so the constraint on it holds for the pair.
model <- semi_naive_bayes(
  y ~ income * age + age * home + band * home, loans,
  monotone = c(income = 1, age = 1, band = -1), special = list(income = -999)
)

test_that("monotone terms stay monotone after rounding, through pairs too", {
  for (good in c("good", "bad")) {
    card <- nb_scorecard(model, good = good, bins = 12L)
    table <- as.data.frame(card)
    expect_true("age:home" %in% table$feature)
    limits <- sort(unique(c(-1e6, table$lower, table$lower2)))[-1L]
    grid <- list(
      income = c(limits, NA, -999), age = c(limits, NA),
      band = c(levels(loans$band), NA), home = c(levels(loans$home), NA, "boat")
    )
    rows <- expand.grid(grid, stringsAsFactors = FALSE)
    odds <- array(log_odds(card, rows), lengths(grid))
    along <- seq_along(limits)
    expect_gte(min(apply(odds[along, , , ], 2:4, diff)), 0)
    expect_gte(min(apply(odds[, along, , ], c(1L, 3:4), diff)), 0)
    expect_lte(max(apply(odds[, , 1:4, ], c(1:2, 4L), diff)), 0)
  }
  expect_output(print(card), "Monotone in `income`")
})

test_that("points that are fitted against a constraint still keep it", {
  card <- nb_scorecard(model)
  table <- as.data.frame(card)
  reversed <- transform(loans, y = factor(y, labels = c("good", "bad")))
  steps <- which(table$feature == "income" & !is.na(table$lower))
  held <- steps[3L]
  table$points[-held] <- NA
  again <- expect_silent(nb_scorecard(card, reversed, table = table))
  points <- as.data.frame(again)$points
  expect_identical(points[held], table$points[held])
  expect_false(is.unsorted(points[steps]))
  expect_lt(diff(range(points[steps])), 5L)
})

test_that("an edit that breaks a constraint says so", {
  card <- nb_scorecard(model)
  table <- as.data.frame(card)
  expect_silent(nb_scorecard(card, table = table))
  table$points[table$feature == "income"][1L] <- 99L
  edited <- with_one_warning(
    nb_scorecard(card, table = table), "no longer monotone in `income`\\."
  )
  expect_false("income" %in% names(edited$settings$monotone))
})

test_that("a special value has its own line, and is in no step of a pair", {
  rows <- loans
  rich <- rows$income > 55 & rows$home == "own"
  rows$y[which(rich)[c(TRUE, FALSE)]] <- "bad"
  card <- nb_scorecard(
    semi_naive_bayes(y ~ income * home, rows, special = list(income = -999))
  )
  table <- as.data.frame(card)
  lines <- table[table$level %in% "-999", ]
  expect_setequal(lines$feature, c("income", "income:home"))
  expect_equal(lines$rows[1L], sum(rows$income %in% -999))
  awkward <- awkward_loans(card)
  expect_equal(points_of(card, awkward), points_by_hand(table, awkward))
  expect_identical(as.data.frame(nb_scorecard(card, table = table)), table)
  line <- max(which(table$level %in% "-999"))
  expect_nb_error(
    nb_scorecard(card, table = within(table, points[line] <- 5L)),
    "gives a special value points in a pair"
  )
  expect_nb_error(
    nb_scorecard(card, table = within(table, level[bin == "[-999]"] <- "-9")),
    "Make them agree"
  )
})
