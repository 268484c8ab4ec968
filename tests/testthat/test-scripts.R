# Scripts as people write them.
toy <- toy_data()

test_that("a response among the features is fitted, and named", {
  x <- cbind(toy, text = as.character(toy$y), code = as.integer(toy$y))
  model <- with_one_warning(naiveBayes(toy, toy$y), "`y` equal those of")
  expect_identical(names(model$tables), names(toy))
  with_one_warning(naiveBayes(toy[, 1L] ~ ., toy), "`y` equal those of")
  with_one_warning(naive_bayes(y ~ x + text, x), "`text` equal those of")
  with_one_warning(naive_bayes(x["code"], x$code), "`code` equal those of")
  with_one_warning(NaiveBayes(toy, toy$y), "`y` equal those of")
  # A feature may well tell the classes apart.
  expect_silent(naive_bayes(y ~ toupper(y), toy))
})

test_that("`data` beside x and y is reported as unused", {
  expected <- probabilities(naive_bayes(toy[-1L], toy$y))
  for (fit in c(naiveBayes, naive_bayes, NaiveBayes)) {
    model <- with_one_warning(
      fit(toy[-1L], toy$y, data = toy), "`data` goes with a formula"
    )
    expect_identical(probabilities(model, toy), expected)
  }
})

test_that("an argument that would have changed the model is never dropped", {
  x <- toy[-1L]
  fits <- c(
    naiveBayes, naive_bayes, NaiveBayes, calibrated_naive_bayes,
    semi_naive_bayes, nb_cv
  )
  for (fit in fits) {
    expect_nb_error(fit(x, toy$y, subset = 1:6), "`subset` goes with a formula")
    expect_nb_error(fit(x, toy$y, na.action = na.omit), "`na.action` goes")
  }
  expect_silent(naive_bayes(x, toy$y, subset = NULL, na.action = na.pass))
  expect_nb_error(naive_bayes(x, toy$y, monotone = c(x = 1)), "calibrated")
  expect_nb_error(calibrated_naive_bayes(y ~ ., toy, pairs = 2), "semi_naive")
})

test_that("a kernel argument from another model is reported as unused", {
  model <- with_one_warning(
    naiveBayes(y ~ x, toy, kernel = "linear"), "`kernel`.*not used"
  )
  expect_identical(
    probabilities(model, toy), probabilities(naiveBayes(y ~ x, toy), toy)
  )
  expect_nb_error(
    naiveBayes(y ~ x, toy, kernel = "linear", usekernel = TRUE), "`kernel`"
  )
})

test_that("a dense document-term matrix gets Gaussians, and a hint", {
  withr::local_seed(1L)
  y <- gl(2L, 1L, 300L)
  counts <- matrix(stats::rpois(300L * 50L, 0.2), 300L)
  colnames(counts) <- paste0("w", 1:50)
  asked <- expect_silent(naive_bayes(counts, y, likelihood = "gaussian"))
  for (x in list(counts, counts + 0, as.data.frame(counts))) {
    model <- with_one_warning(naive_bayes(x, y), "50 columns.*\"multinomial\"")
    expect_near(probabilities(model), probabilities(asked))
  }
  others <- list(counts[, -1L], counts + 1, counts / 3, -counts)
  for (x in others) expect_silent(naive_bayes(x, y))
  expect_silent(gaussian_naive_bayes(counts, y))
})

test_that("nothing done to a data.table changes a model", {
  need_package("data.table")
  fits <- alist(
    naive_bayes(Species ~ ., table), naiveBayes(Species ~ ., table),
    naive_bayes(Species ~ log(Sepal.Width), table),
    NaiveBayes(Species ~ ., table), nb_cv(Species ~ ., table),
    naive_bayes(table, table$Species), naive_bayes(iris[1:4], table$Species),
    naive_bayes(table$Sepal.Width, table$Species),
    naive_bayes(list(width = table$Sepal.Width), table$Species),
    naive_bayes(table$Species ~ table$Sepal.Width),
    naive_bayes(Species ~ ., table, keep_data = FALSE),
    naive_bayes(Species ~ ., table, weights = Sepal.Length),
    calibrated_naive_bayes(Species ~ ., table),
    semi_naive_bayes(Species ~ ., table),
    nb_update(naive_bayes(Species ~ ., iris), table)
  )
  for (fit in fits) {
    table <- data.table::as.data.table(iris)
    model <- suppressWarnings(eval(fit))
    before <- serialize(model, NULL)
    data.table::setkeyv(table, "Sepal.Width")
    data.table::set(table, 1:9, "Petal.Width", 0)
    data.table::setattr(table$Species, "levels", c("a", "b", "c"))
    data.table::setnames(table, toupper(names(table)))
    data.table::setcolorder(table, 5:1)
    after <- serialize(model, NULL)
    expect_true(identical(after, before), label = deparse1(fit))
  }
})

test_that("a slip in an argument that decides the fit is refused", {
  x <- toy[-1L]
  each <- seq_len(nrow(x))
  for (fit in c(calibrated_naive_bayes, semi_naive_bayes, nb_cv)) {
    expect_nb_error(fit(x, toy$y, group = each), "Did you mean `groups`")
    expect_nb_error(fit(y ~ ., toy, weight = each), "Did you mean `weights`")
    expect_nb_error(fit(x, toy$y, monotonic = c(x = 1)), "mean `monotone`")
  }
  expect_nb_error(nb_cv(x, toy$y, fold = 3L), "Did you mean `folds`")
  # A stray argument of another package, or one in a peer's script, still runs.
  with_one_warning(semi_naive_bayes(x, toy$y, verbose = FALSE), "`verbose`")
  with_one_warning(naive_bayes(x, toy$y, weight = each), "`weight`")
})
