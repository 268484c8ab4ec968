tidypredict_rows <- function() {
  data <- host_rows()
  data$count <- rep_len(c(0L, 2L, 1L, 4L, 0L), 150L)
  data$flag <- data$noise > 0.3
  data$constant <- 1
  data$flat <- ifelse(data$y == "a", 0.5, data$noise)
  data
}

test_that("tidypredict's formulas give the model's probabilities", {
  need_package("tidypredict", "dplyr")
  data <- tidypredict_rows()
  models <- list(
    naive_bayes(y ~ ., data, prior = c(0.2, 0.7, 0.1)),
    naive_bayes(y ~ ., data, laplace = 1, usepoisson = TRUE, keep_data = FALSE),
    naive_bayes(y ~ ., data, likelihood = c(count = "categorical")),
    naive_bayes(y ~ ., data[data$y != "b", ], laplace = 1),
    nbayes::NaiveBayes(y ~ strong + group + count + flag + flat, data, fL = 1)
  )
  new <- data
  new$strong[1:2] <- c(NA, 1e4)
  new$flag[3L] <- NA
  for (model in models) {
    formulas <- tidypredict::tidypredict_fit(model)
    prob <- sapply(formulas, eval, new, asNamespace("dplyr"))
    expect_same_probabilities(prob, model, new)
  }
})

test_that("tidypredict is refused what it would misread", {
  need_package("tidypredict")
  data <- tidypredict_rows()
  data$day <- as.Date("2020-01-01") + 1:150
  data$gaps <- addNA(factor(rep_len(c("u", NA), 150L)))
  data$empty <- NA_real_
  data$never <- as.integer(data$y == "a") * data$count
  fit <- function(...) suppressWarnings(naive_bayes(..., data = data))
  models <- list(
    weights = calibrated_naive_bayes(y ~ strong, data, usekernel = FALSE),
    weights = semi_naive_bayes(y ~ strong + noise, data),
    kernel = fit(y ~ strong, usekernel = TRUE),
    bernoulli = fit(y ~ count, likelihood = "bernoulli"),
    multinomial = fit(y ~ count + noise, likelihood = "multinomial"),
    fields = nbayes::naiveBayes(y ~ strong, data),
    fields = gaussian_naive_bayes(as.matrix(data["strong"]), data$y),
    fields = nbayes::NaiveBayes(y ~ strong, data, keep_data = FALSE),
    fields = nbayes::NaiveBayes(y ~ count, data, likelihood = "categorical"),
    level = fit(y ~ gaps),
    log = fit(y ~ log(noise)), day = fit(y ~ day),
    missing = fit(y ~ strong + empty), zero = fit(y ~ never, usepoisson = TRUE),
    zero = naive_bayes(rep(c("u", "v"), c(1999L, 1L)), gl(2L, 1000L))
  )
  for (i in seq_along(models)) {
    for (read in c(tidypredict::tidypredict_fit, tidypredict::parse_model)) {
      expect_error(
        read(models[[i]]), paste0(names(models)[i], ".*nb_sql"),
        class = "nbayes_error"
      )
    }
  }
})
