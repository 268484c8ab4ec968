test_that("densities are drawn by class, times the prior or not", {
  model <- naive_bayes(prog ~ science, students, keep_data = FALSE)
  science <- students$science[students$prog == "general"]
  for (prob in c("marginal", "conditional")) {
    page <- drawing(plot(model, prob = prob))
    lines <- drawn_lines(page)
    expect_length(lines, 3L)
    scale <- if (prob == "marginal") 45 / 200 else 1
    expect_equal(
      lines[[2L]]$y, scale * dnorm(lines[[2L]]$x, mean(science), sd(science))
    )
    expect_true(all(c("science", levels(students$prog)) %in% drawn_text(page)))
  }
})

test_that("bars are the joint probabilities, under labels of any length", {
  joint <- proportions(table(students$prog, students$ses))
  bars <- drawn_bars(drawing(plot(naive_bayes(prog ~ ses, students))))
  expect_equal(bars$right, c(t(joint)))

  data <- students
  levels(data$ses) <- paste(levels(data$ses), strrep("and so on ", 9L))
  model <- naive_bayes(prog ~ ses, data)
  page <- drawing(plot(model))
  expect_equal(drawn_bars(page)$right, c(t(joint)))
  expect_whole_labels(page, levels(data$ses))
  expect_keeps_par(plot(model))
})

test_that("every likelihood draws for 1, 2, 3 and 12 classes", {
  data <- count_data()
  for (name in names(likelihoods())) {
    pages <- if (name %in% c("multinomial", "complement")) 1L else 4L
    for (classes in c(1L, 2L, 3L, 12L)) {
      y <- rep_len(month.name[seq_len(classes)], 150L)
      model <- naive_bayes(data$x, y, likelihood = name)
      expect_identical(expect_silent(count_pages(plot(model))), pages)
      expect_true(all(y %in% drawn_text(drawing(plot(model, "u")))))
    }
  }
})

test_that("long tails are cut, unless `xlim` is given", {
  x <- c(qnorm(ppoints(399L)), 1e5)
  model <- naive_bayes(data.frame(x), rep(1:2, 200L), usekernel = TRUE)
  page <- drawing(plot(model, prob = "conditional"))
  line <- drawn_lines(page)[[2L]]
  expect_lt(max(abs(line$x)), 5)
  own <- x[c(FALSE, TRUE)]
  exact <- vapply(line$x, function(at) mean(dnorm(at, own, bw.nrd0(own))), 0)
  expect_lt(max(abs(line$y - exact)), 0.005)
  expect_true("x (the middle 98%)" %in% drawn_text(page))
  line <- drawn_lines(drawing(plot(model, xlim = c(-20, 20))))[[1L]]
  expect_identical(range(line$x), c(-20, 20))
})

test_that("many levels and features are cut, and the cut is named", {
  g <- rep(sprintf("level %02d", 1:40), 1:40)
  y <- rep_len(1:2, length(g))
  text <- drawn_text(drawing(plot(naive_bayes(data.frame(g), y))))
  expect_setequal(grep("^level", text, value = TRUE), paste("level", 21:40))
  expect_true("g (the 20 most common of 40)" %in% text)

  x <- outer(c(1, 2, 4, 3), 1:60)
  expect_message(pages <- count_pages(plot(naive_bayes(x, y[1:4]))), "first 50")
  expect_identical(pages, 50L)
})

test_that("text shows the terms that separate the classes, not the commonest", {
  need_package("Matrix")
  withr::local_seed(1L)
  y <- gl(2L, 1L, 400L)
  rates <- rbind(
    rep(c(30, 0.5, 0.05), c(20L, 8L, 8L)), rep(c(31, 0.05, 0.5), c(20L, 8L, 8L))
  )
  x <- matrix(rpois(400L * 36L, rates[y, ]), 400L)
  colnames(x) <- c(paste0("stop", 1:20), paste0("word", 1:16))
  for (name in c("multinomial", "complement", "bernoulli", "poisson")) {
    model <- naive_bayes(as_sparse(x), y, likelihood = name)
    text <- drawn_text(drawing(plot(model)))
    expect_setequal(intersect(text, colnames(x)), paste0("word", 1:16))
  }
  model <- multinomial_naive_bayes(x, y)
  bars <- drawn_bars(drawing(plot(model, c("stop1", "word1"), prob = "cond")))
  shares <- proportions(rowsum(x, y) + 0.5, 1L)
  expect_equal(bars$right, c(t(shares[, c("stop1", "word1")])))
})

test_that("many classes get a row each, and only the largest are drawn", {
  sizes <- rep(c(2L, 4L), c(760L, 40L))
  y <- rep(sprintf("c%03d", 1:800), sizes)
  data <- data.frame(x = seq_along(y), g = rep_len(c("u", "v"), length(y)))
  for (kernel in c(FALSE, TRUE)) {
    model <- naive_bayes(data, y, usekernel = kernel)
    for (feature in names(data)) {
      text <- drawn_text(drawing(plot(model, feature)))
      expect_identical(
        grep("^c[0-9]", text, value = TRUE), paste0("c", 761:800)
      )
      expect_match(text, "the 40 largest of 800 classes", all = FALSE)
    }
  }
  ridges <- drawn(drawing(plot(naive_bayes(data, y), "x")), "polygon")
  peaks <- vapply(
    ridges, function(ridge) ridge[[1L]][which.min(ridge[[2L]])], 0
  )
  expect_equal(peaks, c(tapply(data$x, y, mean))[761:800], ignore_attr = TRUE)
  expect_keeps_par(plot(model))
})

test_that("a rare class's curve is as tall as a common one's", {
  x <- c(qnorm(ppoints(990L)), 3 + qnorm(ppoints(10L)))
  model <- naive_bayes(data.frame(x), rep(c("common", "rare"), c(990L, 10L)))
  heights <- function(...) {
    vapply(
      drawn_lines(drawing(plot(model, ...))), function(line) max(line$y), 0
    )
  }
  spread <- c(sd(x[1:990]), sd(x[991:1000]))
  expect_equal(heights(), dnorm(0) / spread)
  expect_equal(heights(prob = "marginal"), c(0.99, 0.01) * dnorm(0) / spread)
})

test_that("a model with weights is drawn by what it adds to the score", {
  data <- droplevels(students[students$prog != "general", ])
  model <- semi_naive_bayes(prog ~ math + ses + math:ses, data, pairs = 1L)
  line <- drawn_lines(drawing(plot(model, "math")))[[1L]]
  # With `ses` missing, neither it nor the pair adds anything, unless imputed.
  model$imputation <- NULL
  odds <- log_odds(model, data.frame(math = c(NA, line$x), ses = NA))
  expect_equal(line$y, odds[-1L] - odds[1L])
  expect_identical(count_pages(plot(model)), 3L)
  expect_true(
    all(
      c("math", "ses", "low") %in% drawn_text(drawing(plot(model, "math:ses")))
    )
  )
  expect_length(
    drawn_lines(drawing(plot(model, "math", prob = "marginal"))), 2L
  )
})

test_that("styles for curves do no harm to bars", {
  model <- naive_bayes(prog ~ science + ses, students)
  page <- expect_silent(
    drawing(plot(model, lty = 1:3, lwd = 3, col = 2:4, main = "M"))
  )
  expect_identical(drawn_bars(page)$col, rep(2:4, each = 3L))
})

test_that("odd columns and labels are drawn", {
  data <- data.frame(
    y = factor(c("", "a\nb"), c("", "unused", "a\nb")), one = 7,
    none = NA_real_, day = as.Date("2020-01-01") + 400 * 1:6
  )
  for (kernel in c(FALSE, TRUE)) {
    model <- naive_bayes(y ~ ., data, usekernel = kernel)
    expect_identical(count_pages(plot(model)), 2L)
    text <- drawn_text(drawing(plot(model, "one")))
    expect_true(all(c("one (constant)", "7", "\"\"", "a\\nb") %in% text))
    expect_false("unused" %in% text)
    expect_match(drawn_text(drawing(plot(model, "day"))), "^202.$", all = FALSE)
  }
})

test_that("naivebayes's arguments are taken", {
  model <- naive_bayes(prog ~ science + ses, students)
  legend_x <- function(...) {
    page <- drawing(plot(model, 1L, arg.num = list(...)))
    drawn(page, "text")[[1L]][[1L]]$x[1L]
  }
  expect_lt(legend_x(legend.position = "topleft"), 30)
  expect_gt(legend_x(legend.position = "topright", legend.cex = 0.5), 70)

  mosaic <- list(color = gray.colors(3L), main = "Mine", off = 2, shade = FALSE)
  page <- expect_silent(drawing(plot(model, "ses", arg.cat = mosaic)))
  expect_identical(drawn_bars(page)$col, rep(gray.colors(3L), each = 3L))
  expect_true(all(c("Mine", "ses") %in% drawn_text(page)))
  expect_length(drawn(drawing(plot(model, 1L, legend = FALSE)), "text"), 0L)
  expect_length(drawn(drawing(plot(model, 1L, legend.box = TRUE)), "rect"), 1L)
  drawing(expect_identical(expect_invisible(plot(model)), model))
})

test_that("bad arguments are named", {
  model <- naive_bayes(prog ~ science, students)
  bad <- list(
    which = "nothing", prob = "joint", legend = NA, arg.num = list(2),
    arg.cat = 1, legend.position = "outside", legend.cex = 0
  )
  for (name in names(bad)) {
    expect_error(
      do.call(plot, c(list(model), bad[name])), paste0("`", name, "`"),
      class = "nbayes_error"
    )
  }
})

test_that("a fitted model gets one page, of its leading terms", {
  withr::local_seed(1L)
  y <- gl(2L, 500L)
  x <- matrix(rnorm(9000L, outer(unclass(y), 1:9 %% 3L > 0L)), 1000L)
  colnames(x) <- paste0("v", 1:9)
  text <- drawn_text(drawing(plot(calibrated_naive_bayes(x, y))))
  expect_setequal(intersect(text, colnames(x)), colnames(x)[1:9 %% 3L > 0L])
  expect_match(text, "The first 6 of 9", all = FALSE)
})

test_that("no plot cuts a long label short", {
  data <- students[c("prog", "math", "ses")]
  features <- c(
    "score_in_the_standardised_test_of_mathematics_at_sixteen",
    "Socio-economic status of the family, as the school reports it"
  )
  names(data)[-1L] <- features
  levels(data$prog) <- paste(levels(data$prog), "programme of the third year")
  levels(data[[3L]]) <- paste(levels(data[[3L]]), "by income and by education")
  pair <- paste(features, collapse = ":")
  formula <- reformulate(paste0("`", features, "`", collapse = "*"), "prog")
  model <- semi_naive_bayes(formula, data)
  classes <- levels(data$prog)
  expect_whole_labels(drawing(plot(model)), c(features, pair, classes))
  expect_whole_labels(drawing(plot(model, pair)), levels(data[[3L]]))
  expect_whole_labels(drawing(plot(nb_importance(model))), features)
  expect_whole_labels(drawing(plot(nb_explain(model, data[1L, ]))), features)
  confusion <- drawing(plot(nb_evaluate(model, data), "confusion"))
  expect_whole_labels(confusion, classes)
})
