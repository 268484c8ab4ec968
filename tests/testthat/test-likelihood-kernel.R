# The worst error of the log density, as a share of 0.005 * (1 + z^2).
kernel_error <- function(values, ...) {
  y <- rep(c("a", "b"), length.out = length(values))
  model <- naive_bayes(data.frame(x = values), y, usekernel = TRUE, ...)
  sorted <- sort(values)
  gaps <- utils::head(order(-diff(sorted)), 20L)
  worst <- function(class) {
    own <- values[y == class]
    bw <- model$tables$x[[class]]$bw
    at <- c(
      sample(values, 150L, TRUE) + stats::rnorm(150L, 0, 2 * bw),
      sorted[gaps] + outer(diff(sorted)[gaps], c(0.02, 0.3, 0.49, 0.5, 0.8)),
      outer(c(-1, 1), bw * c(1, 3, 10, 40, 70, 300, 1e5)) + range(own)
    )
    z <- vapply(at, function(x) min(abs(x - own)), 0) / bw
    fitted <- predict(model, data.frame(x = at), type = "log_joint")[, class]
    exact <- exact_log_kernel(at, own, bw) + log(mean(y == class))
    max(abs(fitted - exact) / (0.005 * (1 + z^2)))
  }
  max(worst("a"), worst("b"))
}

test_that("the log density is within its bound of the exact sum", {
  withr::local_seed(1L)
  samples <- list(
    normal = stats::rnorm(20000L), tiny = stats::rnorm(6L),
    cauchy = stats::rcauchy(20000L), lognormal = stats::rlnorm(5000L, 0, 4),
    uniform = stats::runif(20000L), offset = 1e9 + stats::rnorm(2000L),
    gap = c(stats::rnorm(900L), stats::rnorm(100L, 1e6)),
    mostly_zero = c(numeric(9000L), stats::rexp(1000L, 0.01)),
    counts = stats::rpois(5000L, 3), small = stats::rt(3000L, 2) * 1e-60
  )
  for (name in names(samples)) {
    expect_lte(kernel_error(samples[[name]]), 1, label = name)
  }
  expect_lte(kernel_error(samples$cauchy, adjust = 0.05), 1)
  expect_lte(kernel_error(samples$normal, adjust = 20), 1)
  expect_lte(kernel_error(samples$uniform, bw = 1e-5), 1)
  expect_lte(kernel_error(samples$offset, bw = "SJ"), 1)
})

test_that("bandwidths are those of stats, with whole weights as rows", {
  withr::local_seed(2L)
  for (rows in c(2L, 3L, 10L, 700L)) {
    x <- stats::rt(rows, 3)
    times <- sample(1:4, rows, TRUE)
    bandwidth <- function(...) {
      nonparametric_naive_bayes(x, rep("a", rows), ...)$dens[[1L]]$a$bw
    }
    expect_equal(bandwidth(), stats::bw.nrd0(x), tolerance = 1e-12)
    expect_equal(bandwidth(weights = times), stats::bw.nrd0(rep(x, times)))
  }
  for (rule in c("nrd", "SJ", "SJ-dpi", "ucv", "bcv")) {
    expected <- function(x) suppressWarnings(stats::density(x, rule, 1.5)$bw)
    suppressWarnings(classes = "nbayes_warning", {
      expect_equal(bandwidth(bw = rule, adjust = 1.5), expected(x))
      expect_equal(
        bandwidth(bw = rule, adjust = 1.5, weights = times),
        expected(rep(x, times))
      )
    })
  }
  expect_equal(bandwidth(bw = 0.3, adjust = 2), 0.6)
  expect_equal(
    bandwidth(width = 2, window = "biweight"),
    stats::density(x, width = 2, window = "biweight")$bw
  )
})

test_that("a merge keeps a raw-value rule's ratio to the default", {
  x <- withr::with_seed(3L, stats::rnorm(300L))
  part <- nonparametric_naive_bayes(x, rep("a", 300L), bw = "SJ")
  expect_equal(
    nb_merge(part, part)$dens[[1L]]$a$bw,
    stats::bw.SJ(x) / stats::bw.nrd0(x) * stats::bw.nrd0(c(x, x)),
    tolerance = 0.01
  )
})

test_that("compact kernels match density(), with a stand-in at zero", {
  x <- withr::with_seed(4L, c(stats::rnorm(60L), 30))
  kernels <- eval(formals(stats::density.default)$kernel)[-1L]
  for (kernel in kernels) {
    model <- nonparametric_naive_bayes(x, rep("a", 61L), kernel = kernel)
    peer <- stats::density(x, kernel = kernel, n = 2^17)
    at <- seq(-1, 1, length.out = 41L)
    density <- function(at, ...) exp(predict(model, at, "log_joint", ...)[, 1L])
    error <- abs(density(at) / stats::approx(peer$x, peer$y, at)$y - 1)
    # density()'s grid blurs the rectangular kernel's jumps.
    expect_lt(stats::quantile(error, 0.9), 0.003)
    half_row <- 0.5 / 61 / (sqrt(12) * peer$bw)
    expect_equal(density(c(-20, 15, 1e9)), rep(min(0.001, half_row), 3L))
    expect_equal(density(15, threshold = 0.2), 0.2, ignore_attr = TRUE)
  }
})

test_that("the tables hold density objects on the grid that was asked for", {
  model <- naive_bayes(
    Species ~ Sepal.Width, iris,
    usekernel = TRUE, n = 64, from = 2, cut = 1
  )
  ours <- model$tables$Sepal.Width$setosa
  values <- iris$Sepal.Width[1:50]
  expect_s3_class(ours, "density")
  expect_equal(ours$x, stats::density(values, n = 64, from = 2, cut = 1)$x)
  expect_near(ours$y, exp(exact_log_kernel(ours$x, values, ours$bw)), 0.002)
})

test_that("a class with little data gets a bandwidth in the column's units", {
  data <- data.frame(
    y = c("a", "a", "a", "b", "b", "b", "c", "d"),
    x = c(1, 2, 4, 7, 7, 7, 3, NA)
  )
  model <- suppressWarnings(naive_bayes(y ~ x, data, usekernel = TRUE))
  all <- data$x[1:7]
  pooled <- sqrt(stats::var(c(1, 2, 4)) * 2 / 4)
  expect_equal(unlist(coef(model)), c(
    a = stats::bw.nrd0(c(1, 2, 4)), b = 0.9 * 0.05 * stats::sd(all) * 3^-0.2,
    c = 0.9 * pooled, d = stats::bw.nrd0(all)
  ))
  expect_near(
    predict(model, 5, type = "log_joint")[[1L, "d"]],
    exact_log_kernel(5, all, stats::bw.nrd0(all)) + log(1 / 8), 0.005
  )
})
