# The plain model of `data`, with random tables for these pairs.
with_pairs <- function(model, pairs = c("a:g", "b:a", "g:b"),
                       levels = c("u", "v", "w")) {
  withr::local_seed(1)
  axes <- list(
    a = new_axis("a", c(-1, 0, 0.5)), b = new_axis("b", c(2, 4)),
    g = new_axis("g", levels = levels)
  )
  terms <- lapply(strsplit(pairs, ":"), function(names) {
    table <- matrix(stats::rnorm(2L * term_size(axes[names])), 2L)
    new_term(axes[names], table)
  })
  structure(set_terms(unclass(model), terms), class = "nbayes")
}

pair_rows <- function(rows = 1100L) {
  withr::local_seed(2)
  data <- data.frame(
    y = gl(2L, 1L, rows), a = round(stats::rnorm(rows), 1L),
    b = stats::rpois(rows, 3), g = sample(c("u", "v", "w"), rows, TRUE)
  )
  data$a[3L] <- NA
  data$b[4L] <- NA
  data$g[5L] <- NA
  data
}

# The entry of each row in a:g, b:a and g:b.
plain_entries <- function(data) {
  number <- function(x, breaks) {
    replace(findInterval(x, breaks), !is.finite(x), length(breaks) + 1L)
  }
  a <- number(data$a, c(-1, 0, 0.5))
  b <- number(data$b, c(2, 4))
  g <- replace(match(data$g, c("u", "v", "w"), 4L) - 1L, is.na(data$g), 4L)
  1L + cbind(`a:g` = a + 5L * g, `b:a` = b + 4L * a, `g:b` = g + 5L * b)
}

plain_pair_scores <- function(model, data) {
  terms <- model_terms(model)
  entries <- plain_entries(data)
  Reduce(`+`, lapply(names(terms), function(name) {
    t(terms[[name]]$table)[entries[, name], ]
  }))
}

pair_scores <- function(model, plain, data) {
  joint <- function(x) unname(predict(x, data, "log_joint"))
  suppressWarnings(joint(model) - joint(plain))
}

test_that("a pair adds its table's entry, for any value", {
  data <- pair_rows()
  plain <- naive_bayes(y ~ ., data)
  model <- with_pairs(plain)
  expect_named(model$groups$binned$terms$axes, c("a", "b", "g"))
  odd <- data[4:1]
  odd$a[6L] <- Inf
  odd$g <- factor(replace(odd$g, 7L, "new"), c("w", "new", "u", "v"))
  for (rows in list(data, odd)) {
    expect_equal(
      pair_scores(model, plain, rows), plain_pair_scores(model, rows)
    )
  }
  expect_identical(dim(predict(model, data[0L, ], "prob")), c(0L, 2L))
  # Each cause is reported once.
  warnings <- function(x) capture_warnings(predict(x, odd))
  expect_length(warnings(model), 2L)
  expect_identical(warnings(model), warnings(plain))
})

test_that("pairs read dense and sparse matrices", {
  need_package("Matrix")
  data <- pair_rows()
  expect_matrices <- function(plain, model, x) {
    wanted <- plain_pair_scores(model, data)
    expect_equal(pair_scores(model, plain, x), wanted)
    sparse <- Matrix::Matrix(x, sparse = TRUE)
    expect_equal(pair_scores(model, plain, sparse), wanted)
  }
  x <- cbind(b = data$b, a = data$a)
  plain <- naive_bayes(x, data$y)
  expect_matrices(plain, with_pairs(plain, "b:a"), x)
  x <- cbind(x, g = match(data$g, c("u", "v", "w")))
  plain <- naive_bayes(x, data$y, likelihood = c(g = "categorical"))
  expect_matrices(plain, with_pairs(plain, levels = c("1", "2", "3")), x)
})

test_that("each row's entry has its scores and its labels", {
  data <- pair_rows()
  model <- unclass(with_pairs(naive_bayes(y ~ ., data)))
  terms <- model_terms(model)
  table <- newdata_table(model, data)
  entries <- sapply(terms, term_entries, table, model$inputs)
  expect_identical(entries, plain_entries(data))
  source <- source_rows(model_sources(model, data)$binned, 9:4)
  expect_identical(source_values(source, 3L), entries[9:4, 3L])
  expect_identical(
    term_scores(terms$`b:a`, table, model$inputs),
    t(terms$`b:a`$table)[entries[, 2L], ]
  )
  labels <- entry_labels(terms$`a:g`$axes)
  bins <- c("< -1", "[-1, 0)", "[0, 0.5)", ">= 0.5", "(missing)")
  expect_identical(labels$value, rep(bins, 5L))
  expect_identical(labels$number[1:5], c(-1.5, -0.5, 0.25, 0.75, NA))
  expect_identical(labels$value2[entries[-5L, 1L]], data$g[-5L])
})
