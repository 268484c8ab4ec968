test_that("new classes and levels can arrive in later chunks", {
  data <- transform(students, prog = as.character(prog), ses = paste(ses))
  data <- data[order(data$prog, data$ses, decreasing = TRUE), ]
  chunks <- split(data, rep(1:5, each = 40L))
  fit <- function(rows) {
    naive_bayes(
      prog ~ ses + read + log(math) + write, rows,
      laplace = 1, likelihood = c(write = "poisson")
    )
  }
  whole <- fit(data)
  suppressWarnings(classes = "nbayes_warning", {
    updated <- Reduce(nb_update, chunks[-1L], fit(chunks[[1L]]))
    merged <- do.call(nb_merge, lapply(chunks, fit))
  })
  for (model in list(updated, merged)) {
    expect_equal(model$tables, whole$tables, tolerance = 1e-10)
    expect_near(probabilities(model, data), probabilities(whole))
    expect_identical(nobs(model), 200L)
    expect_null(model$data)
  }
})

test_that("a term that a chunk lacks was 0 in it", {
  need_package("Matrix")
  data <- random_data("poisson", 90L, columns = 5L, missing = 0)
  x <- as.matrix(data$x)
  x[1:45, 5L] <- 0
  x[46:90, 1L] <- 0
  for (name in setdiff(all_likelihoods, "categorical")) {
    fit <- function(rows, columns) {
      naive_bayes(as_sparse(x[rows, columns]), data$y[rows], likelihood = name)
    }
    early <- fit(1:45, 1:4)
    grown <- list(
      nb_merge(early, fit(46:90, 5:2)),
      nb_update(early, as_sparse(x[46:90, 5:2]), data$y[46:90])
    )
    for (model in grown) {
      expect_near(probabilities(model, x), probabilities(fit(1:90, 1:5)), 1e-9)
    }
  }
})

test_that("a column that starts all NA takes its type from later rows", {
  toy <- toy_data()
  first <- transform(toy, x = NA)
  expected <- coef(naive_bayes(y ~ ., rbind(first, toy)))
  blank <- naive_bayes(y ~ ., first)
  filled <- naive_bayes(y ~ ., toy)
  expect_equal(coef(nb_update(blank, toy)), expected)
  expect_equal(coef(nb_update(filled, data = first)), expected)
  expect_equal(coef(nb_merge(blank, filled)), expected)
})

test_that("an update takes weights, tables and empty chunks", {
  cells <- as.data.frame(Titanic)
  whole <- naive_bayes(Survived ~ ., Titanic)
  men <- cells[cells$Sex == "Male", ]
  half <- naive_bayes(Survived ~ ., men, weights = Freq)
  women <- cells[cells$Sex == "Female", ]
  expect_equal(coef(nb_update(half, women)), coef(whole))
  expect_equal(coef(nb_update(half, women, weights = women$Freq)), coef(whole))
  expect_identical(nobs(nb_update(whole, Titanic)), 4402L)
  expect_equal(coef(nb_update(whole, cells[0L, ])), coef(whole))
})

test_that("a long run of updates keeps its digits and its bins", {
  x <- withr::with_seed(2L, data.frame(v = 1e9 + stats::rnorm(6000L)))
  x$k <- x$v
  y <- rep(c("a", "b"), 3000L)
  fit <- function(rows) {
    naive_bayes(x[rows, ], y[rows], likelihood = c(k = "kernel"))
  }
  add <- function(model, rows) nb_update(model, x[rows, ], y[rows])
  chunks <- split(1:6000, rep(1:30, each = 200L))
  model <- Reduce(add, chunks[-1L], fit(chunks[[1L]]))
  expect_near(model$tables$v[["sd", "a"]], sd(x$v[y == "a"] - 1e9), 1e-6)
  expect_near(probabilities(model, x), probabilities(fit(1:6000)), 0.01)
})

test_that("later models must agree on a column that the first never saw", {
  toy <- toy_data()
  fit <- function(values) naive_bayes(y ~ ., replace(toy, "x", list(values)))
  waits <- lapply(c("days", "hours"), function(units) {
    fit(as.difftime(toy$x, units = units))
  })
  expect_nb_error(
    nb_merge(c(list(fit(NA)), waits)), "2 and 3 .* `x` \\(days against hours"
  )
  blank <- fit(as.difftime(NA * toy$x, units = "secs"))
  whole <- naive_bayes(y ~ ., rbind(
    transform(toy, x = as.difftime(x, units = "days")),
    transform(toy, x = as.difftime(NA * x, units = "days"))
  ))
  new <- transform(toy, x = as.difftime(x, units = "days"))
  merged <- nb_merge(blank, waits[[1L]])
  expect_near(probabilities(merged, new), probabilities(whole, new))
})
