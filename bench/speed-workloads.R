# The workloads of bench/speed.R. Each gives its data and, per package, a `fit`
# and a `predict` function. `scale` shrinks the data.

draw_classes <- function(rows, classes) {
  factor(sample.int(classes, rows, TRUE), seq_len(classes))
}

draw_numbers <- function(y, columns, shift = 0.2) {
  x <- lapply(seq_len(columns), function(j) {
    stats::rnorm(length(y), stats::rnorm(nlevels(y), 0, shift)[y])
  })
  stats::setNames(x, paste0("x", seq_len(columns)))
}

draw_factors <- function(y, columns) {
  x <- lapply(seq_len(columns), function(j) {
    code <- sample.int(10L, length(y), TRUE)
    telling <- stats::runif(length(y)) < 0.1
    code[telling] <- (as.integer(y)[telling] + j) %% 10L + 1L
    factor(letters[code], letters[1:10])
  })
  stats::setNames(x, paste0("g", seq_len(columns)))
}

blank_some <- function(x, share) {
  x[sample.int(length(x), share * length(x))] <- NA
  x
}

predict_prob <- function(model, x) stats::predict(model, x, type = "prob")
predict_raw <- function(model, x) stats::predict(model, x, type = "raw")

# e1071 scores row by row, so it gets 2,000 rows and its time is scaled up.
e1071_contender <- function(fit) {
  list(fit = fit, predict = predict_raw, most_rows = 2000L)
}

dense_workload <- function(scale = 1, classes = 5L, columns = 50L,
                           missing = 0) {
  y <- draw_classes(1e6 * scale, classes)
  x <- do.call(cbind, draw_numbers(y, columns))
  if (missing > 0) x <- blank_some(x, missing)
  list(x = x, y = y, sklearn = "GaussianNB", contenders = list(
    nbayes = list(
      fit = function() nbayes::gaussian_naive_bayes(x, y),
      predict = predict_prob
    ),
    e1071 = e1071_contender(function() e1071::naiveBayes(x, y)),
    naivebayes = list(
      fit = function() naivebayes::gaussian_naive_bayes(x, y),
      predict = predict_prob
    ),
    fastNaiveBayes = list(
      fit = function() fastNaiveBayes::fnb.gaussian(x, y), predict = predict_raw
    )
  ))
}

formula_workload <- function(x, y, usekernel = FALSE) {
  x <- as.data.frame(x)
  data <- cbind(x, y = y)
  fitted_by <- function(fit) {
    list(
      fit = function() fit(y ~ ., data, usekernel = usekernel),
      predict = predict_prob
    )
  }
  contenders <- list(
    nbayes = fitted_by(nbayes::naive_bayes),
    e1071 = if (!usekernel) {
      e1071_contender(function() e1071::naiveBayes(y ~ ., data))
    },
    naivebayes = fitted_by(naivebayes::naive_bayes)
  )
  list(x = x, y = y, contenders = Filter(Negate(is.null), contenders))
}

mixed_workload <- function(scale = 1, classes = 5L, missing = 0, text = FALSE) {
  y <- draw_classes(1e6 * scale, classes)
  factors <- draw_factors(y, 10L)
  if (text) factors <- lapply(factors, as.character)
  x <- c(draw_numbers(y, 10L), factors)
  if (missing > 0) x <- lapply(x, blank_some, missing)
  formula_workload(x, y)
}

kernel_workload <- function(scale = 1, classes = 5L, missing = 0) {
  y <- draw_classes(1e6 * scale, classes)
  x <- draw_numbers(y, 10L)
  if (missing > 0) x <- lapply(x, blank_some, missing)
  c(formula_workload(x, y, usekernel = TRUE), list(approximate = TRUE))
}

text_workload <- function(scale = 1, classes = 20L) {
  rows <- 2e5 * scale
  terms <- 50000L
  y <- draw_classes(rows, classes)
  row <- rep(seq_len(rows), each = 100L)
  term <- sample.int(terms, length(row), TRUE, prob = 1 / seq_len(terms))
  # A few draws move by class, so that there is something to learn.
  telling <- which(stats::runif(length(row)) < 0.02)
  term[telling] <- (term[telling] + as.integer(y)[row[telling]]) %% terms + 1L
  x <- Matrix::sparseMatrix(
    row, term,
    x = 1, dims = c(rows, terms),
    dimnames = list(NULL, paste0("t", seq_len(terms)))
  )
  list(x = x, y = y, sklearn = "MultinomialNB", contenders = list(
    nbayes = list(
      fit = function() nbayes::multinomial_naive_bayes(x, y),
      predict = predict_prob
    ),
    naivebayes = list(
      fit = function() naivebayes::multinomial_naive_bayes(x, y),
      predict = predict_prob
    ),
    fastNaiveBayes = list(
      fit = function() fastNaiveBayes::fnb.multinomial(x, y, laplace = 0.5),
      predict = predict_raw
    )
  ))
}

# Here `scale` shrinks the columns.
wide_workload <- function(scale = 1) {
  y <- draw_classes(500L, 2L)
  workload <- formula_workload(draw_numbers(y, 5000 * scale, 0.01), y)
  workload$contenders$e1071$most_rows <- 20L
  workload
}

iris_workload <- function() formula_workload(iris[1:4], iris$Species)

workloads <- list(
  dense = dense_workload, mixed = mixed_workload, kernel = kernel_workload,
  text = text_workload, wide = wide_workload, iris = iris_workload
)

make_workload <- function(name, ...) {
  set.seed(1)
  workloads[[name]](...)
}
