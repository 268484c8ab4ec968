# The evidence that nb_explain() gives to the values of one feature's `lines`.
explained <- function(model, lines, row) {
  first <- lines[lines$class == lines$class[1L], ]
  feature <- first$feature[1L]
  new <- row[rep(1L, nrow(first)), , drop = FALSE]
  read <- function(value, number) {
    if (all(is.na(number))) replace(value, value == "(missing)", NA) else number
  }
  columns <- strsplit(feature, ":", fixed = TRUE)[[1L]]
  new[[columns[1L]]] <- read(first$value, first$number)
  for (second in columns[-1L]) {
    new[[second]] <- read(first$value2, first$number2)
  }
  why <- nb_explain(model, new)
  why[why$feature == feature, ]
}

expect_effects_law <- function(model, row) {
  model$fill <- NULL
  effects <- nb_effects(model)
  testthat::expect_identical(
    unique(effects$feature), nb_importance(model)$feature
  )
  for (lines in split(as.data.frame(effects), effects$feature)) {
    why <- explained(model, lines, row)
    testthat::expect_equal(lines$evidence, why$evidence, tolerance = 1e-12)
    testthat::expect_identical(lines$class, why$class)
    if (anyNA(lines$value2 %||% NA)) {
      value <- replace(why$value, is.na(why$value), "(missing)")
      testthat::expect_identical(lines$value, value)
    }
  }
  invisible(effects)
}

for (name in all_likelihoods) {
  test_that(paste(name, "effects equal the explanations of their values"), {
    data <- random_data(name, 150L)
    for (fit in list(naive_bayes, calibrated_naive_bayes)) {
      model <- fit(data$x, data$y, likelihood = name, keep_data = FALSE)
      effects <- expect_effects_law(model, data$x[1L, ])
      expect_named(
        effects,
        c("feature", "value", "number", "class", "evidence", "rows", "se")
      )
      expect_identical(all(is.na(effects$number)), name == "categorical")
      expect_one_screen(effects)
      expect_silent(drawing(plot(effects)))
    }
  })
}

test_that("a pair's effects equal its explanations, cell by cell", {
  model <- semi_naive_bayes(
    prog ~ math * ses + read:write + ses:female, students
  )
  effects <- expect_effects_law(model, students[1L, ])
  cells <- subset(effects, feature == "ses:female" & class == "general")
  expect_identical(c(table(cells$value, cells$value2)), rep(1L, 6L))
  expect_true(all(is.na(effects$value2[effects$feature == "math"])))
  expect_one_screen(effects)
  text <- drawn_text(drawing(plot(nb_effects(model, "ses:female"))))
  expect_true(all(c("ses", "female", "middle", "male") %in% text))
  expect_keeps_par(plot(effects))
})

test_that("two classes give the weight of evidence", {
  data <- droplevels(students[students$prog != "general", ])
  model <- naive_bayes(prog ~ ses + math, data)
  shares <- proportions(table(data$ses, data$prog), 2L)
  weight <- unname(log(shares[, "vocational"] / shares[, "academic"]))
  effects <- nb_effects(model, "ses")
  expect_equal(drawn_bars(drawing(plot(effects)))$top, weight)
  expect_output(print(effects), sprintf("%+.2f", weight[1L]), fixed = TRUE)
  turned <- drawing(plot(effects, class = c("vocational", "academic")))
  expect_equal(drawn_bars(turned)$top, -weight)

  lines <- drawn_lines(drawing(plot(nb_effects(model, "math"))))
  expect_length(lines, 1L)
  density <- lapply(split(data$math, data$prog), function(x) {
    dnorm(lines[[1L]]$x, mean(x), sd(x), log = TRUE)
  })
  expect_equal(lines[[1L]]$y, density$vocational - density$academic)
})

test_that("the values cover a rare class, a tied column and a short list", {
  y <- rep(c("common", "rare"), c(2000L, 10L))
  data <- data.frame(
    far = c(qnorm(ppoints(2000L)), 50 + qnorm(ppoints(10L))),
    tied = c(1:30, numeric(1980L)), few = rep_len(c(1.5, 2, 7), 2010L),
    day = as.Date("2020-01-01") + rep_len(0:40, 2010L), none = NA_real_
  )
  effects <- nb_effects(naive_bayes(data, y, usekernel = TRUE))
  numbers <- lapply(split(effects$number, effects$feature), unique)
  expect_true(min(numbers$far) < -1.9 && max(numbers$far) > 51)
  expect_equal(range(numbers$tied), c(0, 30))
  expect_identical(numbers$few, c(1.5, 2, 7))
  expect_null(numbers$none)
  days <- nb_effects(naive_bayes(data["day"], y))
  expect_equal(as.numeric(as.Date(days$value)), days$number)
})

test_that("words have one effect each, and share a panel", {
  need_package("stringi")
  mail <- data.frame(
    y = c("ham", "ham", "spam", "spam"), size = c(1, 2, 4, 7),
    body = c("see you soon", "you and me", "free free cash", "cash for you")
  )
  model <- naive_bayes(y ~ nb_words(body) + size, mail)
  free <- nb_effects(model, "body: free")
  # Each class has 6 words, of a vocabulary of 8.
  expect_equal(diff(free$evidence), log(2.5 / 0.5))
  expect_identical(count_pages(plot(nb_effects(model))), 2L)
  why <- nb_explain(model, list(body = "Free gift", size = 3))
  expect_equal(why$evidence[why$feature == "body: free"], free$evidence)
  expect_true("body: free = 1" %in% drawn_text(drawing(plot(why))))
})

test_that("wide models and many classes fit a screen and a page", {
  data <- random_data("gaussian", 180L, classes = 60L, columns = 30L)
  effects <- nb_effects(naive_bayes(data$x, data$y))
  expect_one_screen(effects)
  text <- drawn_text(drawing(plot(effects)))
  expect_true(all(c("c0001", "The first 2 of 30") %in% text))
  expect_match(text, "the 40 largest of 60 classes", all = FALSE)
  expect_length(
    drawn_lines(drawing(plot(effects, 1L, levels(data$y)[1:3]))), 3L
  )
  expect_keeps_par(plot(effects))
  expect_output(print(head(effects)), "evidence")
})

test_that("what is wrong is named", {
  model <- naive_bayes(prog ~ ses + math, students)
  expect_nb_error(nb_effects(model, c("ses", "maths")), "not `maths`")
  expect_nb_error(nb_effects(students), "`model`")
  effects <- nb_effects(model)
  expect_nb_error(plot(effects, class = "none"), "\"none\"")
  expect_nb_error(plot(effects[effects$class == "general", ]), "every class")
  expect_nb_error(print(effects, n = 0), "`n`")
  withr::local_options(nbayes.max_cells = 100)
  expect_nb_error(nb_effects(model), "nbayes.max_cells")
  expect_identical(nrow(nb_effects(model, "ses")), 9L)
})
