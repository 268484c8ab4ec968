card <- loan_card()
table <- as.data.frame(card)
awkward <- awkward_loans(card)

through_file <- function(table, write, read, ...) {
  file <- withr::local_tempfile()
  write(table, file)
  read(file, ...)
}

# What a spreadsheet makes of each cell of a CSV file that it opens and saves.
through_spreadsheet <- function(table) {
  cells <- through_file(
    table, utils::write.csv, utils::read.csv,
    colClasses = "character", na.strings = character()
  )
  cells[] <- lapply(cells, function(text) {
    number <- suppressWarnings(as.double(text))
    text[grepl("^[-+=@]", text) & !is.finite(number)] <- "#NAME?"
    text[grepl("^([0-9]+|Mar)[-/:][0-9]+$", text)] <- "02-Jan"
    text[tolower(text) == "true"] <- "WAHR"
    replace(text, is.finite(number), number[is.finite(number)])
  })
  through_file(cells, utils::write.csv, utils::read.csv)
}

expect_same_card <- function(card, table, rows) {
  back <- nb_scorecard(card, table = table)
  expect_identical(as.data.frame(back), as.data.frame(card))
  expect_identical(points_of(back, rows), points_of(card, rows))
}

test_that("odd labels come back as they left, however the table travels", {
  need_package("readr")
  homes <- c(
    "=x", "1-2", "007", "7", "TRUE", "false", "NA", "", " a", "(missing)",
    "(other)", "[007]", "'=x", "-1", "Mar-1", "a & b", "@a", "1e5", "a,\"b\";"
  )
  for (levels in split(homes, seq_along(homes) %/% 7L)) {
    rows <- loan_rows(homes = levels)
    names(rows)[2L] <- "=income"
    odd <- nb_scorecard(semi_naive_bayes(y ~ `=income` + age * home, rows))
    lines <- as.data.frame(odd)
    expect_true("age:home" %in% lines$feature)
    text <- unlist(Filter(is.character, lines))
    expect_identical(
      setdiff(grep("^[-+=@]", text, value = TRUE), "-1"), character()
    )
    trips <- list(
      lines[rev(seq_len(nrow(lines))), rev(names(lines))], rbind(NA, lines, NA),
      through_file(lines, utils::write.csv, utils::read.csv),
      through_file(
        lines, utils::write.csv, utils::read.csv, stringsAsFactors = TRUE
      ),
      through_file(lines, utils::write.csv2, utils::read.csv2),
      through_file(
        lines, readr::write_csv, readr::read_csv, col_types = list()
      ),
      through_spreadsheet(lines)
    )
    for (trip in trips) expect_same_card(odd, trip, rows)
  }
})

test_that("levels that are all numbers survive being read as numbers", {
  rows <- loan_rows(homes = c("100000", "2", "0.50"))
  coded <- loan_card(rows)
  lines <- as.data.frame(coded)
  expect_same_card(
    coded, through_file(lines, utils::write.csv, utils::read.csv), rows
  )
})

test_that("an edited table scores as it reads", {
  edited <- table[table$feature != "age", ]
  line <- which(edited$feature == "income")[2L]
  split <- edited[c(line, line), ]
  split$upper[1L] <- split$lower[2L] <- split$upper[1L] - 0.05
  split$points <- c(-70L, 70L)
  special <- transform(
    split[1L, ], bin = "", lower = NA, upper = NA, level = "1.5"
  )
  boat <- edited[edited$level %in% "own", ]
  boat <- transform(boat, level = "boat", points = 33L)
  edited <- rbind(edited[-line, ], split, special, boat)
  edited$points[edited$bin == "(other)"] <- -25L
  edited$points[edited$bin == "(missing)"] <- 11L
  new <- nb_scorecard(card, table = edited)
  rows <- rbind(awkward_loans(new), list(1.5, "tent", 30, 0))
  expect_equal(points_of(new, rows), points_by_hand(edited, rows))
  expect_equal(points_of(new, rows), points_by_hand(as.data.frame(new), rows))
  odds <- 50 * 2^((points_of(new, rows) - 600) / 20)
  expect_near(log_odds(new, rows), log(odds), 1e-10)
  lines <- as.data.frame(new)
  income <- loan_rows()$income
  expect_equal(
    lines$rows[lines$points == 70L],
    sum(income >= split$lower[2L] & income < split$upper[2L], na.rm = TRUE)
  )
  without <- nb_scorecard(card, table = table[table$feature != "income", ])
  expect_silent(predict(without, loan_rows()[-2L]))
})

test_that("a card without rows takes new points, but not new bins", {
  rows <- loan_rows()
  bare <- nb_scorecard(naive_bayes(y ~ age, rows, keep_data = FALSE), rows)
  lines <- transform(as.data.frame(bare), points = points + 1L)
  expect_identical(as.data.frame(nb_scorecard(bare, table = lines)), lines)
  lines$upper[2L] <- lines$lower[3L] <- 18.5
  expect_nb_error(
    nb_scorecard(bare, table = lines), "changes the bins of `age`"
  )
  expect_identical(
    as.data.frame(nb_scorecard(bare, rows, table = lines))$rows[2L],
    sum(rows$age == 18L)
  )
})

test_that("a damaged table is an error that names the damage", {
  refused <- function(table, pattern) {
    expect_nb_error(nb_scorecard(card, table = table), pattern)
  }
  change <- function(line, column, value) {
    table[[column]][line] <- value
    table
  }
  age <- which(table$feature == "age")
  own <- which(table$level == "own")
  pair <- which(table$feature == "age:home")[1L]
  limit <- table$upper[age[1L]]
  gap <- sprintf(
    "gap in `age`: no line covers \"\\[%s, %s\\)", limit - 0.5, limit
  )
  refused(change(age[1L], "upper", limit - 0.5), gap)
  refused(table[-age[1L], ], "gap in `age`: no line covers \"\\[-Inf")
  refused(table[-max(age), ], "gap in `age`: no line covers \"\\(missing\\)")
  refused(table[-own, ], "gap in `home`: no line covers \"own\"")
  refused(table[-pair, ], "gap in `age:home`")
  overlap <- sprintf("overlap in `age`: lines %d and %d", age[1L], age[2L])
  refused(change(age[1L], "upper", limit + 0.5), overlap)
  refused(rbind(table, table[own, ]), "overlap in `home`")
  refused(rbind(table, table[pair, ]), "overlap in `age:home`")
  refused(change(own, "feature", "house"), "`house`, names an unknown feature")
  refused(change(own, "feature", NA), paste("Line", own, ".* has no `feature`"))
  refused(change(own, "level", "onw"), "level \"onw\", and no line has \"own\"")
  refused(change(own, "lower", 1), "has limits, but the feature is a factor")
  refused(change(own, "lower2", 1), "which only a pair can")
  refused(change(age[2L], "level", "5"), "has both limits and a `level`")
  refused(change(age[2L], "lower", 99), "not below its `upper`")
  refused(change(age[2L], "lower", NA), "has a blank in `lower`")
  refused(change(age[2L], "lower", "1,500"), "Write 1.500 or 1500")
  refused(cbind(table, exact = "[kin]"), "in `exact`, but .* Make them agree")
  refused(change(1L, "good", "fine"), "Line 1 .* \"fine\" in `good`")
  refused(change(1L, "doubling", 0), "has 0 in `doubling`")
  refused(change(own, "points", 1.5), "has 1.5 points. They must be whole")
  refused(change(own, "points", "ten"), "has \"ten\" in `points`")
  refused(table[-1L, ], "one line for the feature \"\\(baseline\\)\"")
  refused(table[1L, ], "no line for any feature")
  refused(table[names(table) != "points"], "lacks column `points`")
  semicolons <- through_file(table[1:2], utils::write.csv2, function(file) {
    data.frame(line = readLines(file))
  })
  refused(semicolons, "semicolons needs read.csv2")
  refused("card.csv", "must be a data frame")
})

test_that("a table holds its scale and its good class", {
  rows <- transform(loan_rows(), y = y == "good")
  model <- calibrated_naive_bayes(y ~ income + age + home, rows)
  own <- nb_scorecard(
    model, points = 750, odds = 35.5, doubling = 60, good = "FALSE"
  )
  lines <- as.data.frame(own)
  few <- rows[1:50, ]
  expect_equal(points_of(own, few), points_by_hand(lines, few))
  trips <- list(
    lines, through_file(lines, utils::write.csv, utils::read.csv),
    through_spreadsheet(lines)
  )
  for (trip in trips) {
    back <- nb_scorecard(model, table = trip)
    expect_identical(probabilities(back, rows), probabilities(own, rows))
  }
  back <- nb_scorecard(nb_scorecard(model), table = lines, doubling = 60)
  expect_identical(probabilities(back, rows), probabilities(own, rows))
  expect_nb_error(
    nb_scorecard(model, table = lines, odds = 50), "`table` are for 35.5"
  )
  bare <- lines[setdiff(names(lines), c("good", "odds"))]
  back <- nb_scorecard(model, table = bare, good = "FALSE", odds = 35.5)
  expect_identical(probabilities(back, rows), probabilities(own, rows))
})

test_that("decimal commas come back beside a spreadsheet's errors", {
  rows <- transform(loan_rows(), income = income / 1000 + 1)
  own <- nb_scorecard(naive_bayes(y ~ income, subset(rows, income > 1)))
  lines <- as.data.frame(own)
  expect_true(any(lines$lower %% 1 > 0, na.rm = TRUE))
  file <- withr::local_tempfile()
  utils::write.csv2(lines, file, row.names = FALSE)
  writeLines(gsub(";-Inf;", ";#NAME?;", readLines(file), fixed = TRUE), file)
  expect_type(utils::read.csv2(file)$lower, "character")
  expect_same_card(own, utils::read.csv2(file), rows)
})

test_that("a table comes back when names begin or end with a space", {
  rows <- loan_rows(2000L)
  names(rows) <- c("y", " income", " age", "home ", "noise")
  card <- nb_scorecard(semi_naive_bayes(y ~ ` income` + ` age` * `home `, rows))
  table <- as.data.frame(card)
  expect_true(any(grepl(":", table$feature, fixed = TRUE)))
  expect_equal(as.data.frame(nb_scorecard(card, table = table)), table)
})
