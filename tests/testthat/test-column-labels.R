two_classes <- gl(2L, 4L, labels = c("a", "b"))
sides <- c(1L, 1L, 1L, 2L, 1L, 2L, 2L, 2L)

chance_of_b <- function(model, ...) {
  unname(predict(model, list(...), type = "prob")[, "b"])
}

test_that("long codes are categories of their own", {
  need_package("bit64")
  long <- bit64::as.integer64
  codes <- list(
    c(4000000000000001, 4000000000000002),
    long(c("4000000000000001", "4000000000000002")),
    long(c("9007199254740992", "9007199254740993")),
    long(c("-9000000000000000002", "-9000000000000000001")),
    long(c("100000", "9000000000000000001"))
  )
  for (code in codes) {
    data <- data.frame(y = two_classes, k = code[sides])
    model <- naive_bayes(y ~ k, data[8:1, ], likelihood = "categorical")
    expect_identical(
      sub("1e+05", "100000", rownames(model$tables$k), fixed = TRUE),
      as.character(long(code))
    )
    expect_equal(chance_of_b(model, k = code[c(2L, NA, 1L)]), c(3, 2, 1) / 4)
    expect_equal(chance_of_b(model, k = code[1L]), 0.25)
    expect_length(naive_bayes(k ~ y, data)$classes, 2L)
  }
  expect_equal(chance_of_b(model, k = 100000L), 0.25)
  expect_warning(
    expect_equal(chance_of_b(model, k = code[2L] + 1L), 0.5), "never seen"
  )
})

test_that("a label for declared missing values is no level", {
  need_package("haven")
  labels <- c(no = 1, yes = 2, refused = 99)
  values <- c(sides[-8L], 99)
  columns <- list(
    haven::labelled_spss(values, labels, na_range = c(90, 99)),
    haven::labelled_spss(values, labels, na_range = c(90, Inf)),
    haven::labelled_spss(values, labels, na_values = 99),
    haven::labelled_spss(
      as.character(values), c(no = "1", yes = "2", refused = "99"),
      na_values = "99"
    )
  )
  for (k in columns) {
    model <- naive_bayes(data.frame(k), two_classes, laplace = 1)
    expect_equal(unname(model$tables$k[, "b"]), c(2, 3) / 5)
    expect_identical(rownames(model$tables$k), c("no", "yes"))
    as_response <- suppressWarnings(naive_bayes(data.frame(two_classes), k))
    expect_identical(as_response$classes, c("no", "yes"))
  }
  k <- haven::labelled(4e15 + sides, c(no = 4e15 + 1, yes = 4e15 + 2))
  model <- naive_bayes(data.frame(k), two_classes)
  expect_equal(chance_of_b(model, k = k[3:4]), c(0.25, 0.75))
})

test_that("one label spelled in two ways gets a warning", {
  fit <- function(labels) naive_bayes(list(k = labels[sides]), two_classes)
  same <- list(
    c("caf\u00e9", "cafe\u0301"), c("\uff39\uff25\uff33", "yes"),
    c("yes", "yes."), c("no, ", "no"), c("New  York", "New York"),
    c("New\u00a0York", "New York"), c("\ufeffyes", "yes"),
    c("don\u2019t", "don't"), c("\ud55c", "\u1112\u1161\u11ab"),
    c("\u30ac", "\uff76\uff9e"), c("\ufb01ne", "fine"), c("a\tb", "a b"),
    c("U.S.A.", "USA"), c("e-mail", "email"), c("New_York", "New York"),
    c("'yes'", "yes"), c("\u201cno\u201d", "no?"),
    c(iconv("caf\u00e9", "UTF-8", "latin1"), "CAFE\u0301")
  )
  for (labels in same) {
    expect_warning(
      model <- fit(labels), "differ only in .* column `k`",
      class = "nbayes_warning"
    )
    expect_equal(chance_of_b(model, k = labels), c(0.25, 0.75))
    expect_warning(
      naive_bayes(list(x = 1:8), labels[sides]), "typed in two ways"
    )
  }
  different <- list(
    c("C", "C#"), c("A+", "A-"), c("B", "B+"), c("", "."), c(".", "..."),
    c("1.5", "15"), c("si", "s\u00ed"), c("cafe\u0301", "caf\u00e8"),
    c("1-2", "12"), c("-1", "1"), c("<=50K", ">50K"),
    c("\u0915", "\u0915\u093f"), c("", "e\u0301")
  )
  for (labels in different) expect_silent(fit(labels))
})

test_that("a column of free text points to nb_words()", {
  notes <- list(note = paste("note", letters[1:8]))
  expect_warning(naive_bayes(notes, two_classes), "nb_words()", fixed = TRUE)
})

test_that("a factor of numbers is those numbers", {
  z <- c(0, 0, 0, 10, 0, 10, 2, 10)
  given <- factor(c("10", "2.0", NA, "0"), c("10", "unused", "2.0", "0"))
  for (name in c("gaussian", "kernel", "poisson", "bernoulli")) {
    model <- naive_bayes(list(z = z), two_classes, likelihood = name)
    wanted <- chance_of_b(model, z = c(10, 2, NA, 0))
    expect_identical(chance_of_b(model, z = given), wanted)
    expect_identical(chance_of_b(model, z = addNA(given)), wanted)
  }
  expect_error(
    chance_of_b(model, z = factor(c("1", "n/a"))), "`z` .* such as \"n/a\"",
    class = "nbayes_error"
  )
  expect_error(chance_of_b(model, z = "1"), "holds text")
  expect_error(chance_of_b(model, z = c("966.3", "1,120.8")), "1,120.8")
})

test_that("versions are not taken for misread numbers or dates", {
  fit <- function(labels) naive_bayes(list(k = rep(labels, 2L)), two_classes)
  expect_silent(fit(paste0("1.2.", 10:13)))
  expect_silent(fit(paste0("1.2.", 1:4)))
  for (end in c(".234.567,5", ",23,456", " 234", "'234.50")) {
    expect_warning(fit(paste0(1:4, end)), "mostly numbers")
  }
})

# The one warning of a fit on a column `k` with these labels.
text_warning <- function(labels) {
  k <- rep(labels, each = 2L)
  warnings <- capture_warnings(naive_bayes(list(k = k), gl(2L, 1L, length(k))))
  expect_length(warnings, 1L)
  warnings
}

test_that("the advice for numbers as text gives the numbers", {
  written <- list(
    c("8.90%", "1200%", "-0.5%"), c("$8.90", "$1,200", "-$0.50"),
    c("\u00a38.90", "\u00a31,200.00", "(\u00a30.50)"),
    c("8,9", "1200", "-0,5"), c("8,90 %", "1 200 %", "-0,5 %"),
    c("8,90\u00a0\u20ac", "1.200,00\u00a0\u20ac", "-0,50\u00a0\u20ac"),
    c("8.9", "1'200", "-.5"), c("8.9", "1.2E3", "-0.5")
  )
  for (k in written) {
    advice <- str2lang(sub(".*Convert it with ([^\n]*\\)).*", "\\1", {
      text_warning(k)
    }))
    expect_equal(eval(advice), c(8.9, 1200, -0.5))
  }
  expect_match(text_warning(c(1:4, "n/a")), "\"n/a\" .* `na.strings`")
})

test_that("each column of numbers as text gets its own advice", {
  data <- list(rate = paste0(1:4, ",5%"), price = paste0("$", 1:4, ",200"))
  data <- lapply(data, rep, 2L)
  warnings <- capture_warnings(naive_bayes(data, two_classes))
  expect_match(warnings[1L], "`rate` .* decimal mark is a comma")
  expect_match(warnings[2L], "`price` .* decimal mark is a point")
})

test_that("dates as text get a warning, however they are spelled", {
  withr::local_locale(c(LC_TIME = "C"))
  days <- as.POSIXct("2021-01-05 14:30", "UTC") + 86400 * 40 * 0:11
  formats <- c(
    "%F", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y",
    "%d.%m.%y", "%d-%m-%Y", "%d-%b-%y", "%d%b%Y", "%e %B %Y", "%B %d, %Y",
    "%b %dth %Y", "%A, %d. %B %Y", "%b-%Y", "%b-%y", "%Y-%m", "%m/%Y", "%F %T",
    "%FT%TZ", "%FT%T%z", "%m/%d/%Y %I:%M %p", "%a %b %d %T %Y", "%Y-%b-%d"
  )
  for (format in formats) {
    expect_match(text_warning(format(days, format)), "dates.*as.Date\\(\\)")
  }
  expect_match(text_warning(c("1/5/2021", "2/14/2021", "12/1/2021")), "dates")
  expect_match(text_warning(c(format(days), "unknown")), "dates")
  expect_match(text_warning(factor(format(days, "%d/%m/%Y"))), "dates")

  fit <- function(k) naive_bayes(list(k = rep(k, 2L)), gl(2L, length(k)))
  # factor() of a date is made on purpose.
  expect_silent(fit(factor(as.Date(days))))
  for (k in list(month.abb, c("18-25", "26-35", "36-45"), paste0("mar", 1:4))) {
    expect_silent(fit(k))
  }
})

test_that("a dfm as categories is a sparse matrix as categories", {
  need_package("quanteda")
  texts <- c("a b", "a", "a a", "b", "a", "b b", "b", "a b")
  dfm <- quanteda::dfm(quanteda::tokens(texts))
  fit <- function(x) naive_bayes(x, two_classes, likelihood = "categorical")
  dense <- as.matrix(dfm)
  wanted <- predict(fit(dense), dense, "prob")
  expect_equal(predict(fit(dfm), dfm, "prob"), wanted)
  expect_identical(predict(fit(dfm)), predict(fit(dense)))
  withr::local_options(nbayes.max_cells = 15)
  expect_error(fit(dfm), "\"bernoulli\"", class = "nbayes_error")
})

test_that("a column of IDs gives the model of its factor, unsorted", {
  withr::local_seed(1)
  data <- data.frame(y = gl(2L, 1L, 12000L), id = paste0("n", sample(12000L)))
  model <- with_one_warning(naive_bayes(y ~ id, data, laplace = 1), "nb_words")
  expect_identical(rownames(model$tables$id), data$id)
  expect_near(probabilities(model)[, 1L], rep(c(2, 1) / 3, 6000L))
})
