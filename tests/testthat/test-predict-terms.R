two_programs <- function() droplevels(students[students$prog != "general", ])

expect_terms_add_up <- function(model, rows, ...) {
  terms <- suppressWarnings(predict(model, rows, type = "terms", ...))
  joint <- suppressWarnings(predict(model, rows, type = "log_joint", ...))
  testthat::expect_equal(
    rowSums(terms) + attr(terms, "constant"), joint[, ncol(joint)] - joint[, 1L]
  )
  invisible(terms)
}

test_that("a plain model's terms are its log likelihood ratios", {
  data <- two_programs()
  model <- naive_bayes(prog ~ math + ses, data)
  rows <- transform(data[1:4, ], math = replace(math, 2L, NA))
  terms <- expect_terms_add_up(model, rows)
  shares <- proportions(table(data$ses, data$prog), 2L)
  density <- lapply(split(data$math, data$prog), function(x) {
    dnorm(rows$math, mean(x), sd(x), log = TRUE)
  })
  wanted <- cbind(
    math = replace(density$vocational - density$academic, 2L, 0),
    ses = unname(log(shares[, 2L] / shares[, 1L]))[rows$ses]
  )
  odds <- unname(diff(log(c(table(data$prog)))))
  expect_equal(terms, structure(wanted, constant = odds))
  expect_terms_add_up(model, rows, prior = c(0.1, 0.9), eps = 0.02)
  expect_identical(dim(predict(model, rows[0L, ], type = "terms")), c(0L, 2L))
  expect_identical(dim(fitted(model, type = "terms")), c(nrow(data), 2L))
})

test_that("a fitted model has a column for each feature and pair", {
  rows <- data.frame(x = c(1, 2, NA), w = 1, g = c("2", "9", NA))
  terms <- expect_terms_add_up(hand_model(), rows)
  wanted <- cbind(
    x = c(1, 30, 20), w = 0, g = c(0.2, 0, 0.4), `x:g` = c(0.001, 0, 0.009)
  )
  expect_equal(terms, structure(wanted, constant = 0))

  data <- two_programs()
  model <- semi_naive_bayes(prog ~ read + write + math * ses, data)
  expect_terms_add_up(model, transform(data, math = replace(math, 1:9, NA)))
})

test_that("a text is one term", {
  need_package(c("stringi", "Matrix"))
  mail <- data.frame(
    y = c("ham", "ham", "spam", "spam"), size = c(1, 2, 4, 7),
    body = c("see you soon", "you and me", "free free cash", "cash for you")
  )
  for (name in c("multinomial", "bernoulli")) {
    model <-
      naive_bayes(y ~ nb_words(body) + size, mail, likelihood = c(body = name))
    rows <- transform(mail, body = replace(body, 2L, NA))
    terms <- expect_terms_add_up(model, rows)
    expect_setequal(colnames(terms), c("size", "nb_words(body)"))
    expect_equal(unname(terms[2L, "nb_words(body)"]), 0)
  }
})

test_that("only two classes have log odds", {
  three <- naive_bayes(prog ~ math, students)
  expect_nb_error(predict(three, type = "terms"), "two classes.* has 3")
  two <- suppressWarnings(naive_bayes(prog ~ math, subset(
    students, prog != levels(prog)[2L]
  )))
  expect_terms_add_up(two, students[1:3, ])
})

test_that("a card's terms and explanations are in points", {
  data <- two_programs()
  model <- calibrated_naive_bayes(prog ~ math + read + ses, data)
  rows <- transform(data[1:20, ], math = replace(math, 2L, NA))
  for (good in levels(data$prog)) {
    card <- nb_scorecard(model, good = good)
    score <- predict(card, rows, type = "points")
    terms <- predict(card, rows, type = "terms")
    expect_true(all(terms == round(terms)))
    expect_equal(rowSums(terms) + attr(terms, "constant"), score)
    why <- nb_explain(card, rows)
    own <- why[why$class == "academic", ]
    expect_equal(own$points, c(rbind(attr(terms, "constant"), t(terms))))
    top <- nb_explain(card, rows, top = 1L)
    expect_equal(c(unname(rowsum(top$points, top$row))), 2 * score)
    math <- sprintf("math +%d +\\Q%+d\\E", rows$math[1L], terms[1L, "math"])
    first <- paste0("(?s)Row 1: ", score[1L], " points.*", math, ".*Row 2")
    expect_output(print(why), first, perl = TRUE)
    text <- drawn_text(drawing(plot(why)))
    expect_true(all(c("Points", score[1L]) %in% text))
  }
  expect_nb_error(predict(card, rows, "terms", prior = 1:2), "`prior`")
  expect_null(nb_explain(model, rows)$points)
})
