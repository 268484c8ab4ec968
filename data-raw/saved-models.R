# Saves a model of each likelihood, and of each other kind, with their
# predictions. Run it from the repository's root, once for each new format
# version. The files of a released format never change.
library(nbayes)
set.seed(1)

students$note <- paste(students$ses, students$female, students$math %/% 10)
train <- students[students$train, ]
new <- utils::head(students[!students$train, ], 12L)
new$math[1L] <- NA
scores <- c("read", "write", "math", "science")
counts <- function(data) pmax(as.matrix(data[scores]) %/% 5L - 9L, 0L)

models <- list(
  gaussian = naiveBayes(prog ~ scale(read) + log(write) + math, train),
  categorical = naive_bayes(prog ~ ses + female, train, laplace = 1),
  kernel = naive_bayes(prog ~ math + ses, train, usekernel = TRUE, n = 16L),
  calibrated = calibrated_naive_bayes(prog ~ read + math + ses, train, n = 16L),
  semi = semi_naive_bayes(prog ~ read + math * ses, train),
  card = nb_scorecard(
    semi_naive_bayes(prog == "academic" ~ read + math * ses, train),
    good = "TRUE"
  ),
  klar = NaiveBayes(prog ~ read + ses, train, fL = 1),
  words = naive_bayes(prog ~ nb_words(note, ngrams = 2) + read, train),
  bernoulli = bernoulli_naive_bayes(counts(train), train$prog),
  poisson = poisson_naive_bayes(counts(train), train$prog),
  multinomial = multinomial_naive_bayes(counts(train), train$prog),
  complement = complement_naive_bayes(counts(train), train$prog)
)

version <- paste0("format-", models$gaussian$format_version)
folder <- file.path("tests", "testthat", "fixtures", version)
stopifnot(dir.create(folder, recursive = TRUE))
for (name in names(models)) {
  model <- models[[name]]
  by_formula <- !is.null(model$inputs$recipe)
  newdata <- if (by_formula) new else counts(new)
  y <- if (name == "card") factor(train$prog == "academic") else train$prog
  saved <- list(
    model = model, x = if (by_formula) train else counts(train), y = y,
    newdata = newdata, prob = predict(model, newdata, type = "prob")
  )
  saveRDS(saved, file.path(folder, paste0(name, ".rds")), compress = "xz")
}
