test_that("tidy() has the priors and each parameter by class", {
  need_package("generics", "tibble")
  data <- data.frame(
    y = rep(c("a", "b"), c(3L, 2L)), x = c(1, 2, 3, 4, 8),
    g = c("u", "u", "v", "v", "v"), k = c(0L, 1L, 2L, 3L, 5L)
  )
  expect_equal(
    generics::tidy(naive_bayes(y ~ ., data, usepoisson = TRUE)),
    tibble::tibble(
      term = rep(c("(prior)", "x", "g", "k"), c(2L, 4L, 4L, 2L)),
      likelihood = rep(
        c(NA, "gaussian", "categorical", "poisson"), c(2L, 4L, 4L, 2L)
      ),
      parameter = rep(c("prob", "mean", "sd", "u", "v", "lambda"), each = 2L),
      class = rep(c("a", "b"), 6L),
      estimate = c(0.6, 0.4, 2, 6, 1, sqrt(8), 2 / 3, 0, 1 / 3, 1, 1, 4)
    )
  )
})

test_that("tidy() lists every term of a sparse model", {
  need_package("generics", "tibble", "Matrix")
  text <- host_documents(terms = 1200L)
  tidied <- generics::tidy(naive_bayes(text$x, text$y))[-(1:2), ]
  counts <- rowsum(as.matrix(text$x), text$y) + 0.5
  expect_equal(tidied$estimate, c(counts / rowSums(counts)))
  expect_identical(unique(tidied$term), colnames(text$x))
})

test_that("glance() is one row", {
  need_package("generics", "tibble")
  model <- naiveBayes(Survived ~ ., Titanic, laplace = 2)
  expect_equal(
    generics::glance(model),
    tibble::tibble(
      nobs = 2201L, n_classes = 2L, n_features = 3L, laplace = 2,
      calibrated = FALSE
    )
  )
  calibrated <- calibrated_naive_bayes(Species ~ ., iris)
  expect_true(generics::glance(calibrated)$calibrated)
})

test_that("augment() gives what tidymodels gives", {
  need_package("parsnip")
  data <- host_rows()
  fitted <- parsnip::fit(parsnip::naive_Bayes(engine = "nbayes"), y ~ ., data)
  expected <- generics::augment(fitted, data)
  model <- naive_bayes(y ~ ., data)
  expect_equal(generics::augment(model), expected)
  expect_equal(generics::augment(model, data), expected)
  expect_equal(generics::augment(model, newdata = data[1:2, ]), expected[1:2, ])
  expect_equal(generics::augment(model, new_data = data[0L, ]), expected[0L, ])
  expect_equal(generics::augment(model, expected), expected)
  expect_equal(generics::tidy(fitted), generics::tidy(model))
  expect_equal(generics::glance(fitted), generics::glance(model))
})

test_that("augment() takes matrices, single rows and odd classes", {
  need_package("generics", "tibble", "Matrix")
  text <- host_documents()
  y <- factor(text$y, labels = c("", "n\u00e4h"))
  predicted <- c(".pred_class", ".pred_", ".pred_n\u00e4h")
  model <- naive_bayes(text$x, y)
  sparse <- generics::augment(model, text$x)
  expect_named(sparse, predicted)
  expect_identical(sparse$.pred_class, predict(model))
  expect_same_probabilities(sparse[-1L], model, text$x)
  expect_named(generics::augment(model), c(predicted, ".outcome"))

  dense <- generics::augment(model, as.matrix(text$x))
  expect_named(dense, c(predicted, colnames(text$x)))
  expect_equal(generics::augment(model, text$x[2L, ]), dense[2L, ])
})

test_that("augment() warns once, and names what it cannot do", {
  need_package("generics", "tibble")
  data <- host_rows()
  model <- naiveBayes(y ~ ., data)
  expect_length(capture_warnings(generics::augment(model, data[1:3])), 1L)
  expect_error(generics::augment(model), "keep_data", class = "nbayes_error")
  expect_error(
    generics::augment(model, nwedata = data), "Did you mean",
    class = "nbayes_error"
  )
  levels(data$y)[1L] <- "class"
  expect_error(
    generics::augment(naive_bayes(y ~ ., data)), ".pred_class",
    class = "nbayes_error"
  )
})

test_that("the verbs describe a semi-naive model and its pairs", {
  need_package("generics", "tibble")
  data <- host_crossed()
  data$a <- ifelse(data$a > 0, "high", "low")
  model <- semi_naive_bayes(y ~ ., data, pairs = 1)
  tidied <- generics::tidy(model)
  expect_identical(
    unique(tidied$term), c("(prior)", "(baseline)", "a", "g", "z", "a:g")
  )
  expect_identical(unique(tidied$likelihood), c(NA, "table", "curve", "pair"))
  expect_identical(tidied$estimate[-(1:2)], c(t(coef(model))))
  expect_identical(
    as.list(generics::glance(model)[c("n_features", "calibrated")]),
    list(n_features = 3L, calibrated = TRUE)
  )
  expect_identical(generics::augment(model)$.pred_class, data$y)
})

test_that("the verbs take a model of raw text", {
  need_package("generics", "tibble", "stringi", "Matrix")
  mail <- data.frame(
    y = c("spam", "spam", "ham", "ham"), links = c(3, 2, 0, 1),
    body = c("free free", "free lunch", "lunch", "lunch")
  )
  model <- naive_bayes(y ~ nb_words(body) + links, mail, laplace = 1)
  tidied <- generics::tidy(model)
  free <- tidied[tidied$term == "body: free", ]
  expect_identical(free$likelihood, rep("multinomial", 2L))
  expect_equal(free$estimate, c(1 / 4, 4 / 6))
  expect_identical(generics::glance(model)$n_features, 3L)
  augmented <- generics::augment(model, mail)
  expect_identical(augmented$body, mail$body)
  expect_same_probabilities(augmented[2:3], model, mail)
  expect_identical(generics::augment(model)[1:3], augmented[1:3])
  expect_named(generics::augment(model)[-(1:3)], c("y", "links"))
})

test_that("the verbs take a model in klaR's spelling", {
  need_package("generics", "tibble")
  klar <- nbayes::NaiveBayes(Species ~ ., iris, fL = 1)
  plain <- naive_bayes(Species ~ ., iris, laplace = 1)
  for (verb in c(generics::tidy, generics::glance, generics::augment)) {
    expect_identical(verb(klar), verb(plain))
  }
})
