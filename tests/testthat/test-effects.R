# What nb_explain() says of the values of one feature's `lines`, with the scores
# that are `imputed` for them.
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
  imputed <- reference_imputation(model, new, feature)
  cbind(why[why$feature == feature, ], imputed = c(t(imputed)))
}

expect_effects_law <- function(model, row) {
  effects <- nb_effects(model)
  testthat::expect_identical(
    unique(effects$feature), nb_importance(model)$feature
  )
  for (lines in split(as.data.frame(effects), effects$feature)) {
    why <- explained(model, lines, row)
    scores <- matrix(lines$evidence + why$imputed, length(model$classes))
    mean <- log(crossprod(proportions(model$class_weights), exp(scores)))
    wanted <- c(sweep(scores, 2L, mean))
    testthat::expect_equal(why$evidence, wanted, tolerance = 1e-12)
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
      expect_named(effects, c(
        "feature", "value", "number", "class", "evidence", "rows", "log_odds",
        "se"
      ))
      expect_identical(all(is.na(effects$number)), name == "categorical")
      expect_one_screen(effects)
      expect_silent(drawing(plot(effects)))
    }
  })
}

test_that("an explanation adds the imputed term to the effect of missing", {
  model <- hand_model()
  model$imputation <- list(
    term = c(1L, 3L), high = c(2L, 2L), low = c(1L, 1L), targets = list(list(
      input = 1L, missing = TRUE, from = 2L, slope = c(0, 1),
      weights = matrix(c(0, 5), 1L), constant = matrix(c(0, 0, 0, 0.25), 2L)
    ))
  )
  row <- data.frame(x = NA, w = 1, g = "2")
  effects <- subset(nb_effects(model, "x"), is.na(number))
  why <- subset(nb_explain(model, row), feature == "x")
  expect_equal(effects$log_odds, c(-20, 20))
  expect_equal(diff(why$evidence), 20 + 0.25 + 5 * 0.2)
  expect_equal(c(reference_imputation(model, row)), c(0, 1.25))
})

test_that("`log_odds` is that of a class against the rest", {
  counts <- unclass(table(students$prog, students$ses))
  others <- rep(colSums(counts), each = 3L) - counts
  wanted <- log(counts / others) - log(rowSums(counts) / rowSums(others))
  effects <- nb_effects(naive_bayes(prog ~ ses, students))
  expect_equal(effects$log_odds, c(wanted))
  two <- suppressWarnings(
    naive_bayes(prog ~ ses, subset(students, prog != levels(prog)[1L]))
  )
  odds <- matrix(nb_effects(two)$log_odds, 3L)
  weight <- unname(diff(log(proportions(counts[-1L, ], 1L))))
  expect_equal(odds, rbind(NA, -weight, weight))
})

test_that("with case-control weights, effects average 0 as the weights count", {
  withr::local_seed(1L)
  y <- gl(2L, 1000L)
  x <- pmin(pmax(round(rnorm(2000L, 2 * (y == 2L))), -2), 4)
  data <- data.frame(x, g = letters[1L + rbinom(2000L, 2L, c(0.2, 0.7)[y])])
  weights <- c(20, 1)[y]
  model <- calibrated_naive_bayes(data, y, weights = weights)
  terms <- predict(model, data, type = "terms")
  expect_near(unname(apply(terms, 2L, weighted.mean, weights)), c(0, 0), 0.01)
  expect_gt(min(colMeans(terms)), 0.3)
  effects <- subset(nb_effects(model), class == "2")
  for (lines in split(effects, effects$feature)) {
    expect_equal(sum(lines$rows), sum(weights))
    expect_near(weighted.mean(lines$log_odds, lines$rows), 0, 0.01)
  }
})

test_that("a pair's effects equal its explanations, entry by entry", {
  model <- semi_naive_bayes(
    prog ~ math * ses + read:write + ses:female, students
  )
  effects <- expect_effects_law(model, students[1L, ])
  entries <- subset(effects, feature == "ses:female" & class == "general")
  expect_identical(c(table(entries$value, entries$value2)), rep(1L, 6L))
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
  expect_equal(drawn_bars(drawing(plot(effects)))$right, weight)
  expect_output(print(effects), sprintf("%+.2f", weight[1L]), fixed = TRUE)
  turned <- drawing(plot(effects, class = c("vocational", "academic")))
  expect_equal(drawn_bars(turned)$right, -weight)
  one <- drawing(plot(effects, class = "academic"))
  expect_equal(drawn_bars(one)$right, -weight)
  expect_equal(effects$log_odds, c(rbind(-weight, weight)))
  summary <- summary(naive_bayes(prog ~ ses, data))
  expect_equal(summary$terms$log_odds, max(abs(weight)))
  strongest <- sprintf("log odds.*[+]%.2f", max(abs(weight)))
  expect_output(print(summary), strongest)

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
