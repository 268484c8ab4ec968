# Times nb_importance(), nb_explain() and nb_diagnose() on large inputs.
# Run with: Rscript bench/explain.R
library(nbayes)
set.seed(1)

report <- function(label, code) {
  cat(sprintf("%-58s %6.2f s\n", label, system.time(code)[["elapsed"]]))
}

words <- Matrix::rsparsematrix(
  1e4, 1e6,
  nnz = 3e6, rand.x = function(n) rpois(n, 1) + 1
)
topics <- sample(3L, nrow(words), TRUE)
some <- words[1:1000, ]
for (likelihood in c("multinomial", "bernoulli", "poisson", "gaussian")) {
  model <- naive_bayes(words, topics, likelihood = likelihood)
  label <- paste("1,000,000", likelihood, "terms, 3 classes:")
  report(paste(label, "importance"), nb_importance(model))
  report(paste(label, "explain 1,000"), nb_explain(model, some))
}

classes <- sample(5L, 1e6, TRUE)
numbers <- as.data.frame(matrix(rnorm(2e7, classes), ncol = 20L))
some <- numbers[1:10000, ]
model <- naive_bayes(numbers, classes)
label <- "1,000,000 x 20, 5 classes:"
report(paste(label, "importance"), nb_importance(model))
report(paste(label, "explain 10,000"), nb_explain(model, some))
report(paste(label, "diagnose"), nb_diagnose(model))
