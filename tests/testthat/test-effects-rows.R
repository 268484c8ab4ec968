# One line for each value of a feature.
value_lines <- function(model, feature) {
  effects <- nb_effects(model, feature)
  as.data.frame(effects)[as.integer(effects$class) == 1L, ]
}

coded_rows <- function() {
  withr::local_seed(1L)
  x <- rnorm(2000L, 50, 10)
  y <- runif(2000L) < plogis((x - 50) / 10)
  g <- sample(c("a", "b", NA), 2000L, TRUE)
  data.frame(x = replace(x, 1:160, rep(c(-9999, NA), c(100L, 60L))), g, y)
}

test_that("values follow the rows, and codes and missing values have lines", {
  data <- coded_rows()
  x <- data$x[-(1:160)]
  models <- list(
    naive_bayes(y ~ ., data), naive_bayes(y ~ ., data, usekernel = TRUE),
    calibrated_naive_bayes(y ~ ., data)
  )
  for (model in models) {
    lines <- value_lines(model, "x")
    expect_identical(tail(lines$value, 2L), c("-9999", "(missing)"))
    expect_equal(tail(lines$rows, 2L), c(100, 60))
    curve <- head(lines, -2L)
    expect_gte(nrow(curve), 25L)
    expect_near(range(curve$number), unname(quantile(x, c(0.01, 0.99))), 2)
    nearest <- max.col(-abs(outer(x, curve$number, `-`)), "first")
    # The model has its rows in bins, which it does not split.
    term <- model_terms(model)$x
    regular <- if (!is.null(term)) seq_len(regular_size(term$axes$x))
    most <- max(20, if (!is.null(term)) colSums(term$counts)[regular])
    wanted <- tabulate(nearest, nrow(curve))
    expect_near(cumsum(curve$rows), cumsum(wanted), most)
    expect_equal(sum(lines$rows), 2000)
    expect_equal(value_lines(model, "g")$rows, as.vector(table(addNA(data$g))))

    page <- drawing(plot(nb_effects(model, "x")))
    expect_identical(drawn_lines(page)[[1L]]$x, curve$number)
    expect_true(all(c("-9999", "(missing)", "100", "60") %in% drawn_text(page)))
  }
})

test_that("rows are weights, and unknown where only moments are kept", {
  data <- data.frame(x = c(1, 2, 2, 5, 5, NA), y = c("a", "b"), w = 2:7)
  model <- naive_bayes(y ~ x, data, weights = w)
  expect_equal(value_lines(model, "x")$rows, c(2, 7, 11, 7))
  model <- naive_bayes(y ~ x, data, weights = w, keep_data = FALSE)
  expect_identical(unique(value_lines(model, "x")$rows), c(NA, 7))
})

test_that("a class with no rows changes no value that is listed", {
  x <- data.frame(x = c(0, 1, 1, 2, 4, 5, 7, 3))
  y <- factor(rep(c("a", "b"), each = 4L), c("none", "a", "b"))
  for (name in c("gaussian", "poisson")) {
    listed <- function(y) {
      model <- suppressWarnings(
        naive_bayes(x, y, likelihood = name, keep_data = FALSE)
      )
      effects <- expect_no_warning(nb_effects(model))
      as.list(effects[effects$class == "b", c("number", "log_odds", "se")])
    }
    expect_equal(listed(y)[1:3], listed(droplevels(y))[1:3])
  }
})

test_that("a long tail does not round the bulk of the values away", {
  x <- qlnorm(ppoints(2000L), sdlog = 4)
  model <- naive_bayes(data.frame(x), rep(1:2, 1000L), usekernel = TRUE)
  expect_gte(sum(value_lines(model, "x")$number < 10), 6L)
})

test_that("the plot shows the band, and the few rows behind a rare value", {
  data <- data.frame(
    late = rep(0:2, c(944L, 50L, 6L)), g = rep(c("u", "v"), c(944L, 56L)),
    y = rep(c("a", "a", "b"), length.out = 1000L)
  )
  model <- naive_bayes(y ~ ., data, usekernel = TRUE)
  for (feature in c("late", "g")) {
    effects <- nb_effects(model, feature)
    odds <- c(diff(matrix(effects$evidence, 2L)))
    reach <- qnorm(0.975) * effects$se[effects$class == "b"]
    page <- drawing(plot(effects))
    if (feature == "g") {
      ends <- unname(unlist(drawn(page, "segments")[[2L]][c(1L, 3L)]))
      expect_equal(ends, c(odds - reach, odds + reach))
    } else {
      ends <- drawn(page, "polygon")[[1L]][[2L]]
      expect_equal(ends, c(odds - reach, rev(odds + reach)))
    }
    expect_true(all(table(data[[feature]]) %in% drawn_text(page)))
  }
  expect_output(print(effects), "se +rows.* 944.* 56")
})
