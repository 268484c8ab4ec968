bits_of <- function(model, features = model$inputs$names) {
  ranking <- nb_importance(model)
  ranking$importance[match(features, ranking$feature)]
}

# `joint` has a row per value and a column per class.
mutual_information <- function(joint) {
  joint <- joint / sum(joint)
  independent <- outer(rowSums(joint), colSums(joint))
  sum((joint * log2(joint / independent))[joint > 0])
}

mean_divergence <- function(prob, prior) {
  mean(rowSums(prob * log2(sweep(prob, 2L, prior, `/`)), na.rm = TRUE))
}

test_that("a factor's importance is its mutual information with the class", {
  model <- naive_bayes(prog ~ female + ses, students, keep_data = FALSE)
  expected <- c(
    mutual_information(table(students$female, students$prog)),
    mutual_information(table(students$ses, students$prog))
  )
  expect_equal(bits_of(model), expected, tolerance = 1e-10)
  expect_identical(nb_importance(model)$feature, c("ses", "female"))
  expect_named(nb_importance(model), c("feature", "importance", "class"))
})

test_that("many levels count for what they tell of new rows", {
  withr::local_seed(1)
  shop <- gl(50L, 40L)
  y <- runif(2000L) < rep(c(0.2, 0.8), 25L)[shop]
  x <- data.frame(shop, id = gl(2000L, 1L), twos = gl(1000L, 1L, 2000L))
  x$twos <- sample(x$twos)
  bits <- bits_of(suppressWarnings(naive_bayes(x, y)))
  expect_equal(bits[1L], mutual_information(table(shop, y)) - 0.025 / log(2))
  expect_near(bits[2:3], c(0, 0))
})

test_that("a given prior reweights the classes", {
  prior <- c(0.1, 0.2, 0.7)
  model <- naive_bayes(prog ~ ses, students, prior = prior)
  within <- proportions(table(students$ses, students$prog), 2L)
  expect_equal(bits_of(model), mutual_information(within %*% diag(prior)))
})

test_that("without rows, Gaussians are integrated with a common variance", {
  model <- naive_bayes(Species ~ ., iris, keep_data = FALSE)
  expected <- vapply(iris[1:4], function(x) {
    grid <- seq(min(x) - 3, max(x) + 3, by = 0.002)
    sd <- sqrt(mean(tapply(x, iris$Species, var)))
    mutual_information(outer(grid, tapply(x, iris$Species, mean), dnorm, sd))
  }, 0)
  expect_lt(max(abs(bits_of(model) / expected - 1)), 0.005)
})

test_that("without rows, Poisson importance sums over the counts", {
  data <- count_data()
  x <- cbind(data$x, big = data$x[, "u"] * 20 + 5000, rare = 1:150 == 3)
  expected <- apply(x[, 1:5], 2L, function(counts) {
    rates <- tapply(counts, data$y, mean)
    values <- qpois(1e-12, min(rates)):qpois(1 - 1e-12, max(rates))
    mutual_information(outer(values, rates, dpois) %*% diag(table(data$y)))
  })
  bits <-
    bits_of(naive_bayes(x, data$y, likelihood = "poisson", keep_data = FALSE))
  expect_lt(max(abs(bits[1:5] / expected - 1)), 0.001)
  expect_gt(bits[6L], 0)
})

test_that("a number has the information of its bins, less a penalty", {
  withr::local_seed(1)
  y <- gl(2L, 250L)
  # The classes differ in shape, and have one mean.
  a <- c(rpois(250L, 6), 12 * rep(0:1, 125L))
  x <- data.frame(a, b = c(rep(1:5, 50L), rep(2:4, c(50L, 150L, 50L))))
  expected <- vapply(x, function(own) {
    joint <- table(floor((rank(own) - 0.5) / 50), y)
    freedom <- sum(joint > 0) - nrow(joint) - 1
    max(mutual_information(joint) - freedom / (500 * log(2)), 0)
  }, 0, USE.NAMES = FALSE)
  for (name in c("gaussian", "poisson", "kernel")) {
    model <- naive_bayes(x, y, likelihood = name, keep_data = name != "kernel")
    expect_equal(bits_of(model), expected)
  }
})

test_that("a difference in mean or in spread has its true information", {
  withr::local_seed(1)
  y <- gl(2L, 10000L)
  x <- list(shift = rnorm(2e4, c(0, 1)[y]), wide = rnorm(2e4, 0, c(1, 2)[y]))
  grid <- seq(-15, 15, by = 0.01)
  expected <- c(
    mutual_information(cbind(dnorm(grid), dnorm(grid, 1))),
    mutual_information(cbind(dnorm(grid), dnorm(grid, 0, 2)))
  )
  expect_near(bits_of(naive_bayes(x, y)), expected, 0.01)
})

test_that("a column that is nearly constant does not look decisive", {
  withr::local_seed(1)
  y <- factor(rep(c("bad", "good"), c(200L, 3800L)))
  x <- data.frame(
    rate = rnorm(4000L, 0.5 * (y == "bad")),
    in_good = replace(numeric(4000L), 301:305, 5000),
    in_bad = replace(numeric(4000L), 1L, 5000),
    far = replace(rnorm(4000L), 2L, 1e6)
  )
  models <- list(
    naive_bayes(x, y), naive_bayes(x, y, keep_data = FALSE),
    naive_bayes(x, y, usekernel = TRUE), calibrated_naive_bayes(x, y),
    naive_bayes(x, y, likelihood = c(in_good = "poisson", in_bad = "poisson"))
  )
  for (model in models) {
    bits <- bits_of(model)
    expect_lt(max(bits[-1L]), bits[1L] / 3)
  }
})

test_that("the top features of lending_club tell the classes apart", {
  need_package("modeldata")
  withr::local_seed(1)
  for (method in c("plain", "calibrated")) {
    result <- nb_cv(
      Class ~ ., modeldata::lending_club,
      method = method, top = 2, folds = 3
    )
    expect_gt(result$results$auc, 0.7)
  }
})

test_that("Bernoulli importance is that of presence, on sparse data too", {
  need_package("Matrix")
  data <- count_data()
  x <- pmax(data$x[, 1:3] - 1, 0)
  expected <- apply(x, 2L, function(own) {
    mutual_information(table(own > 0, data$y))
  })
  for (input in list(x, Matrix::Matrix(x, sparse = TRUE))) {
    model <- naive_bayes(input, data$y, likelihood = "bernoulli")
    expect_equal(bits_of(model), unname(expected))
  }
})

test_that("a term counts once per occurrence, and names the class it marks", {
  data <- count_data()
  prior <- c(proportions(table(data$y)))
  one_word <- `colnames<-`(diag(4L), colnames(data$x))
  for (name in c("multinomial", "complement")) {
    model <- naive_bayes(data$x, data$y, likelihood = name)
    prob <- predict(model, one_word, type = "prob", prior = prior)
    each <- rowSums(prob * log2(sweep(prob, 2L, prior, `/`)))
    expect_equal(bits_of(model), unname(each * colMeans(data$x)))
    ranking <- nb_importance(model)
    marks <- ranking$class[match(c("u", "v"), ranking$feature)]
    expect_identical(as.character(marks), c("c", "a"))
  }
})

test_that("useless features get 0, and missing values count for nothing", {
  data <- data.frame(
    y = factor(rep(c("a", "b"), each = 4L), c("a", "unused", "b")),
    sure = c(1:4, 1001:1004), half = c(1, 2, NA, NA, 1001, 1002, NA, NA),
    constant = 3, absent = NA_real_, same = c("u", "v")
  )
  for (kernel in c(FALSE, TRUE)) {
    bits <- bits_of(naive_bayes(y ~ ., data, usekernel = kernel))
    expect_equal(bits[1:2], c(1, 0.5))
    expect_identical(bits[3:5], c(0, 0, 0))
  }
  expect_identical(bits_of(naive_bayes(data[2L], rep("a", 8L))), 0)
})

test_that("calibration shares a feature's importance among its copies", {
  withr::local_seed(1L)
  y <- rep(0:1, 500L)
  data <- data.frame(y, alone = rnorm(1000L, y), a = rnorm(1000L, y))
  data$b <- data$c <- data$a
  plain <- bits_of(naive_bayes(y ~ ., data), c("alone", "a"))
  weighted <- bits_of(calibrated_naive_bayes(y ~ ., data), c("alone", "a"))
  expect_gt(plain[2L], 0.7 * plain[1L])
  expect_lt(weighted[2L], 0.4 * weighted[1L])
})

test_that("a vocabulary of several blocks is ranked, and shown by class", {
  need_package("Matrix")
  terms <- 6e5
  x <- Matrix::sparseMatrix(
    c(rep(1L, 30L), 2L, 2L), c(1:30, 31L, terms),
    x = c(rep(9, 30L), 2, 500)
  )
  ranking <- nb_importance(naive_bayes(x, c("a", "b")))
  expect_identical(nrow(ranking), as.integer(terms))
  expect_identical(ranking$feature[1L], "V600000")
  expect_identical(sum(ranking$importance > 0), 32L)
  expect_one_screen(ranking)
  expect_output(print(ranking, n = 4L), "V1 .* a\\s+V2 .* V600000 .* V31 .* b")
})

test_that("the plot has a bar per feature, as long as its importance", {
  ranking <- nb_importance(naive_bayes(Species ~ ., iris))
  page <- drawing(plot(ranking, n = 3L, main = "Mine", col = "red"))
  expect_identical(drawn_bars(page)$right, ranking$importance[1:3])
  expect_identical(drawn_bars(page)$col, "red")
  expect_true(all(c("Mine", ranking$feature[1:3]) %in% drawn_text(page)))
  expect_keeps_par(plot(ranking))

  data <- count_data()
  terms <- nb_importance(multinomial_naive_bayes(data$x, data$y))
  expect_identical(
    drawn_bars(drawing(plot(terms)))$col, class_colours(3L)[terms$class]
  )
})

test_that("subsets print, and bad arguments are named", {
  ranking <- nb_importance(naive_bayes(Species ~ ., iris))
  expect_output(print(ranking[1:2]), "1 +Petal")
  expect_error(plot(ranking[0L, ]), "one row", class = "nbayes_error")
  expect_error(print(ranking, n = 0), "`n`", class = "nbayes_error")
  expect_error(nb_importance(iris), "`model`", class = "nbayes_error")
})

test_that("a feature of a wide model has the importance that it has alone", {
  withr::local_seed(1)
  y <- gl(2L, 20L)
  x <- matrix(rnorm(40L * 20000L, c(0, 0.5)[y]), 40L)
  wide <- nb_importance(naive_bayes(x, y))
  alone <- nb_importance(naive_bayes(x[, 1:20], y))
  found <- match(alone$feature, wide$feature)
  expect_near(wide$importance[found], alone$importance, 0.001)
})

test_that("a text has one importance, near what its documents tell", {
  need_package("stringi")
  withr::local_seed(1)
  y <- gl(2L, 2000L)
  words <- paste0("w", 1:40)
  for (lift in c(1.3, 3)) {
    chance <- cbind(rep(c(lift, 1), 20L), rep(c(1, lift), 20L))
    body <- vapply(unclass(y), function(k) {
      paste(sample(words, rpois(1L, 12), TRUE, chance[, k]), collapse = " ")
    }, "")
    mail <- data.frame(y, body, size = rnorm(4000L, 0.5 * unclass(y)))
    model <- naive_bayes(y ~ size + nb_words(body), mail)
    ranking <- nb_importance(model)
    expect_identical(ranking$feature[1L], "nb_words(body)")
    expect_identical(nrow(ranking), 42L)
    prob <- allow_empty(probabilities(model, transform(mail, size = NA)))
    bits <- mean(rowSums(prob * log2(2 * prob)))
    expect_near(ranking$importance[1L], bits, 0.06)
  }
  text <- drawn_text(drawing(plot(nb_effects(model))))
  expect_match(grep("nb_words|size", text, value = TRUE)[1L], "nb_words")
  expect_setequal(nb_effects(model, "body")$feature, paste("body:", words))
})
