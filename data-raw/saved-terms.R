# Saves fitted models of format 3 that use all its kinds of bin, with their
# predictions. It needs nbayes 0.3.0, and its file never changes.
library(nbayes)
stopifnot(packageVersion("nbayes") == "0.3.0")
set.seed(1)

rows <- 1200L
train <- data.frame(
  x = round(stats::rnorm(rows), 1L), code = round(stats::runif(rows, 0, 9)),
  day = as.Date("2020-01-01") + sample(60L, rows, TRUE),
  g = sample(c("u", "v", "w"), rows, TRUE)
)
train$twin <- round(train$x + stats::rnorm(rows, sd = 0.4), 1L)
season <- cos(as.numeric(train$day) / 5)
odds <- train$x * (1 + season) + season + (train$g == "u") * (train$code - 4)
train$y <- ifelse(stats::runif(rows) < stats::plogis(odds), "bad", "good")
train$x[1:100] <- NA
train$code[101:200] <- -9
train$g[201:250] <- NA

new <- train[seq(1L, rows, by = 20L), names(train) != "y"]
new$x[21:23] <- c(50, -50, 0.123)
new$day[24:29] <- range(train$day) + rep(c(-1, 0, 1), each = 2L)
new$g[30L] <- "new"
new$code[31L] <- NA
new$twin[c(1L, 32L)] <- NA

semi <- semi_naive_bayes(
  y ~ x * day + twin + code * g, train,
  pairs = 0L, special = list(code = -9), keep_data = FALSE
)
card <- nb_scorecard(semi, train, good = "good")
table <- as.data.frame(card)
table$points[table$bin == "(other)"] <- -7L
card <- nb_scorecard(card, table = table)
stopifnot(
  !is.null(semi$fill), !is.null(semi$groups$pairs$terms$axes$day$limits),
  !is.null(card$groups$pairs), any(table$bin == "(other)")
)

saved <- lapply(list(semi = semi, card = card), function(model) {
  prob <- suppressWarnings(predict(model, new, type = "prob"))
  list(model = model, newdata = new, prob = prob)
})
saveRDS(saved, "tests/testthat/fixtures/terms-3.rds", compress = "xz")
