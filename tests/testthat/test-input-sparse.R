counts <- random_data("multinomial", 60L, columns = 8L, missing = 0)
words <- as.matrix(counts$x)
y <- counts$y

test_that("every sparse class equals the dense matrix", {
  need_package("Matrix", "quanteda", "tm")
  sparse <- as_sparse(words)
  terms <- tm::as.DocumentTermMatrix(sparse, weighting = tm::weightTf)
  forms <- list(
    sparse, methods::as(sparse, "TsparseMatrix"),
    methods::as(sparse, "RsparseMatrix"), quanteda::as.dfm(sparse), terms,
    tm::as.TermDocumentMatrix(terms)
  )
  expected <- probabilities(naive_bayes(words, y, likelihood = "multinomial"))
  for (x in forms) {
    model <- naive_bayes(x, y)
    expect_near(probabilities(model, x), expected)
    expect_near(probabilities(model), expected)
  }
})

test_that("logical, pattern and symmetric matrices are read as numbers", {
  need_package("Matrix")
  present <- as_sparse(words) > 0
  expected <- probabilities(bernoulli_naive_bayes(words, y))
  for (x in list(present, methods::as(present, "nMatrix"), words > 0)) {
    expect_near(probabilities(bernoulli_naive_bayes(x, y), x), expected)
  }
  square <- Matrix::crossprod(as_sparse(words))
  expect_near(
    probabilities(naive_bayes(square, y[1:8])),
    probabilities(multinomial_naive_bayes(as.matrix(square), y[1:8]))
  )
})

test_that("terms match by name: a new one is ignored, an absent one is 0", {
  need_package("Matrix")
  new <- cbind(words[, 8:3], unknown = 5)
  zeroed <- words
  zeroed[, 1:2] <- 0
  for (name in c("bernoulli", "poisson", "multinomial", "complement")) {
    model <- naive_bayes(as_sparse(words), y, likelihood = name)
    for (x in list(new, as_sparse(new))) {
      result <- expect_silent(probabilities(model, x))
      expect_near(result, probabilities(model, zeroed))
    }
  }
})

test_that("bad cells of a sparse matrix are treated as in a dense one", {
  need_package("Matrix")
  for (name in c("gaussian", "bernoulli", "multinomial")) {
    model <- naive_bayes(words, y, likelihood = name)
    infinite <- as_sparse(replace(words, 2L, -Inf))
    expect_near(
      with_one_warning(probabilities(model, infinite), "`x1`"),
      probabilities(model, replace(words, 2L, NA))
    )
    expect_nb_error(naive_bayes(infinite, y, likelihood = name), "Inf.*`x1`")
  }
  negative <- as_sparse(replace(words, 61L, -1))
  expect_nb_error(naive_bayes(negative, y), "negative.*`x2`")
  expect_nb_error(predict(model, negative), "negative.*`x2`")
})

test_that("fractional counts and a zero laplace give probabilities", {
  x <- rbind(c(0.5, 0), c(1.5, 0), c(0, 2), c(1, 1))
  model <- multinomial_naive_bayes(x, c("a", "a", "b", "b"), laplace = 0)
  new <- rbind(c(1, 0), c(0.5, 0), c(3, 1))
  expect_equal(probabilities(model, new)[, "a"], c(0.8, 2 / 3, 0))
})

test_that("a million terms fit, score and print without a dense copy", {
  need_package("Matrix")
  terms <- 1000000L
  rows <- 50000L
  class <- rep(1:2, rows / 2L)
  x <- Matrix::sparseMatrix(
    seq_len(rows), c(1L, terms)[class],
    x = 1, dims = c(rows, terms)
  )
  model <- naive_bayes(x, class)
  expect_identical(as.integer(predict(model, x)), class)
  expect_length(model$tables, 0L)
  expect_lt(length(utils::capture.output(print(model))), 25L)
  expect_equal(tables(model, terms)[[2L]], 25000.5 / (25000 + terms / 2))
})
