# Saves text models of format 2 whose words today's release spells differently,
# with their predictions. It needs nbayes 0.2.0, and the file never changes.
library(nbayes)
stopifnot(packageVersion("nbayes") == "0.2.0")

train <- data.frame(y = gl(2L, 3L), text = c(
  "I don\u2019t like the Stra\u00dfe", "don\u2019t send e-mail",
  "\u03bb\u03cc\u03b3\u03bf\u03c2 \ufb01ne", "I like the park",
  "send flowers", "good mail"
))
new <- data.frame(text = c(
  "don\u2019t", "Stra\u00dfe e-mail", "\u03bb\u03cc\u03b3\u03bf\u03c2",
  "\ufb01ne park"
))
by_formula <- naive_bayes(y ~ nb_words(text, stopwords = "e-mail"), train)
by_counts <- naive_bayes(nb_words(train$text), train$y)
saveRDS(
  list(
    train = train, new = new, by_formula = by_formula, by_counts = by_counts,
    formula_prob = predict(by_formula, new, type = "prob"),
    counts_prob = predict(by_counts, nb_words(new$text), type = "prob")
  ),
  file.path("tests", "testthat", "fixtures", "spelling.rds"),
  compress = "xz"
)
