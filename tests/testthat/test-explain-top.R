# Cuts a full explanation down to each row's reasons, in plain R.
reference_reasons <- function(why, top) {
  classes <- nlevels(why$class)
  rows <- lapply(split(as.data.frame(why), why$row), function(lines) {
    evidence <- matrix(lines$evidence, classes)
    feature <- lines$feature[lines$class == lines$class[1L]]
    ranked <- order(-rowSums(evidence))
    gap <- evidence[ranked[1L], -1L] - evidence[ranked[2L], -1L]
    kept <- 1L + utils::head(order(-gap), top)
    others <- rowSums(evidence[, -c(1L, kept), drop = FALSE])
    data.frame(
      row = lines$row[1L],
      feature = rep(c(feature[kept], "(others)", "(baseline)"), each = classes),
      evidence = c(evidence[, kept], others, evidence[, 1L])
    )
  })
  do.call(rbind, c(rows, make.row.names = FALSE))
}

expect_reasons <- function(model, newdata, top, ...) {
  why <- nb_explain(model, newdata, top = top, ...)
  expected <- reference_reasons(nb_explain(model, newdata, ...), top)
  testthat::expect_equal(as.list(why)[names(expected)], as.list(expected))
  score <- exp(tapply(why$evidence, why[c("row", "class")], sum))
  testthat::expect_equal(
    c(proportions(score, 1L)), c(probabilities(model, newdata, ...))
  )
}

for (name in all_likelihoods) {
  test_that(paste(name, "reasons are the strongest, and still add up"), {
    data <- random_data(name, 120L, columns = 5L)
    new <- data$x[1:20, ]
    model <- naive_bayes(data$x, data$y, likelihood = name)
    expect_reasons(model, new, 2L)
    expect_reasons(model, new, 9L, prior = c(0.1, 0.1, 0.8))
    weighted <- calibrated_naive_bayes(data$x, data$y, likelihood = name)
    expect_reasons(weighted, new, 3L)
    need_package("Matrix")
    if (name != "categorical") expect_reasons(model, as_sparse(new), 2L)
  })
}

test_that("pairs and words are reasons, also where the text is missing", {
  model <- semi_naive_bayes(prog ~ math * ses + read, students)
  expect_reasons(model, students[1:20, ], 2L)
  need_package("stringi")
  mail <- data.frame(
    y = c("ham", "ham", "ham", "spam", "spam", "spam"),
    size = c(1, 2, 3, 4, 7, 2),
    body = c(
      "see you soon", "you and me", NA, "free free cash", "cash for you", ""
    )
  )
  for (name in c("multinomial", "bernoulli")) {
    model <- naive_bayes(
      y ~ nb_words(body) + size, mail, likelihood = c(body = name)
    )
    expect_reasons(model, mail, 2L)
  }
})

test_that("a row's reasons do not depend on the block that it falls in", {
  need_package("Matrix")
  need_package("stringi")
  withr::local_seed(1L)
  data <- data.frame(
    y = gl(150L, 4L), x = rnorm(600L), g = sample(letters, 600L, TRUE)
  )
  data$body <- replicate(600L, paste(sample(state.abb, 30L), collapse = " "))
  data$body[599L] <- NA
  model <- naive_bayes(
    y ~ x + g + nb_words(body), data, likelihood = c(body = "bernoulli")
  )
  all <- nb_explain(model, data, top = 2L)
  last <- nb_explain(model, data[598:600, ], top = 2L)
  expect_equal(
    as.list(all[all$row > 597L, -1L]), as.list(last[-1L]), ignore_attr = TRUE
  )
})

test_that("reasons print and draw, and odd input is met", {
  model <- naive_bayes(prog ~ . - id - train, students)
  why <- nb_explain(model, students, top = 3L)
  expect_one_screen(why)
  steps <- drawn_bars(drawing(plot(why, row = 2L)))
  prob <- sort(predict(model, students[2L, ], "prob"), decreasing = TRUE)
  expect_equal(steps$right[5:6], rep(log(prob[1L] / prob[2L]), 2L))
  expect_identical(nrow(nb_explain(model, students[0L, ], top = 1L)), 0L)
  single <- naive_bayes(students["math"], rep("only", 200L))
  expect_identical(
    nb_explain(single, list(math = 50), top = 1L)$evidence, numeric(3L)
  )
  for (top in list(0, 1.5, NA, "3", 1:2)) {
    expect_nb_error(nb_explain(model, top = top), "`top`")
  }
  withr::local_options(nbayes.max_cells = 1e4)
  expect_nb_error(nb_explain(model), "`top`.*nbayes.max_cells")
  expect_identical(nrow(nb_explain(model, top = 1L)), 1800L)
})

test_that("`class` gives the reasons for a class that is not predicted", {
  model <- naive_bayes(prog ~ ses + math + read + write + science, students)
  rows <- students[1:30, ]
  all <- nb_explain(model, rows)
  evidence <- tapply(all$evidence, all[c("row", "feature", "class")], sum)
  prob <- predict(model, rows, type = "prob")[, -2L]
  why <- nb_explain(model, rows, top = 2L, class = "general")
  for (row in 1:30) {
    other <- colnames(prob)[which.max(prob[row, ])]
    odds <- evidence[row, , "general"] - evidence[row, , other]
    wanted <- setdiff(names(sort(-odds)), "(baseline)")[1:2]
    expect_identical(unique(why$feature[why$row == row])[1:2], wanted)
  }
  sums <- tapply(why$evidence, why[c("row", "class")], sum)
  expect_near(sums, apply(evidence, c(1L, 3L), sum), 1e-12)
  expect_output(print(why, row = 1:3), "Row 1: general.*Row 2: general")
  expect_match(drawn_text(drawing(plot(why))), "Row 1: general", all = FALSE)
  expect_nb_error(nb_explain(model, rows, class = "bad"), "`class`.*general")
})
