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

test_that("bars are the joint probabilities, upright or on their sides", {
  joint <- proportions(table(students$prog, students$ses))
  bars <- drawn_bars(drawing(plot(naive_bayes(prog ~ ses, students))))
  expect_equal(bars$top, c(joint))

  data <- students
  levels(data$ses) <- paste(levels(data$ses), strrep("and so on ", 9L))
  model <- naive_bayes(prog ~ ses, data)
  page <- drawing(plot(model))
  expect_equal(drawn_bars(page)$right, c(t(joint)))
  expect_lte(max(nchar(drawn_text(page))), 28L)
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

test_that("many levels, terms and features are cut, and the cut is named", {
  g <- rep(sprintf("level %02d", 1:40), 1:40)
  y <- rep_len(1:2, length(g))
  text <- drawn_text(drawing(plot(naive_bayes(data.frame(g), y))))
  expect_setequal(grep("^level", text, value = TRUE), paste("level", 21:40))
  expect_true("g (the 20 most common of 40)" %in% text)

  x <- outer(c(1, 2, 4, 3), 1:60)
  text <- drawn_text(drawing(plot(multinomial_naive_bayes(x, y[1:4]))))
  expect_setequal(grep("^V", text, value = TRUE), paste0("V", 46:60))
  expect_message(pages <- count_pages(plot(naive_bayes(x, y[1:4]))), "first 50")
  expect_identical(pages, 50L)
})

test_that("the legend of many classes names some, in their own colours", {
  y <- rep(sprintf("c%03d", 1:100), 2L)
  page <- drawing(plot(naive_bayes(data.frame(x = 1:200), y)))
  named <- grep("^c[0-9]", drawn_text(page), value = TRUE)
  expect_length(named, 12L)
  expect_identical(
    drawn(page, "segments")[[1L]]$col, class_colours(100L)[match(named, y)]
  )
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
  expect_identical(drawn_bars(page)$col, gray.colors(3L))
  expect_true("Mine" %in% drawn_text(page))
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
