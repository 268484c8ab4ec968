# How often the 95% bands of nb_effects() hold the truth, for twelve kinds of
# term in one calibrated model. From the repository's root:
#   Rscript bench/bands.R
library(nbayes)

truth <- list(
  line = function(x) 0.8 * x, wave = function(x) sin(2 * x),
  bowl = function(x) 0.4 * x^2, step = function(x) 1.2 * (x > 0.3),
  none = function(x) 0 * x, skewed = function(x) 0.5 * log(x),
  price = function(x) 0.7 * x, loan = function(x) -0.4 * x,
  group = function(x) c(a = -0.6, b = 0, c = 0.4, d = 0.9)[x],
  twin = function(x) c(a = 0.2, b = 0, c = -0.3, d = 0)[x],
  many = function(x) sin(match(x, letters)) / 2,
  rare = function(x) 1 * (x == "b")
)

# `loan` goes with `price`, and `twin` with `group`.
draw_features <- function(rows) {
  normal <- function() stats::rnorm(rows)
  level <- function(odds) sample(letters[seq_along(odds)], rows, TRUE, odds)
  price <- normal()
  group <- level(4:1)
  data.frame(
    line = normal(), wave = normal(), bowl = normal(),
    step = stats::runif(rows, -1, 1), none = normal(), skewed = exp(normal()),
    price, loan = 0.85 * price + 0.53 * normal(), group,
    twin = ifelse(stats::runif(rows) < 0.85, group, level(rep(1, 4L))),
    many = level(rep(1, 26L)), rare = level(c(95, 5))
  )
}

coverage <- function(rows) {
  x <- draw_features(rows)
  terms <- Map(function(term, values) term(values), truth, x)
  y <- stats::runif(rows) < stats::plogis(Reduce(`+`, terms) - 1)
  effects <- nb_effects(calibrated_naive_bayes(x, y))
  vapply(names(truth), function(name) {
    own <- effects[effects$feature == name & effects$class == "TRUE", ]
    values <- if (is.character(x[[name]])) own$value else own$number
    error <- own$log_odds - truth[[name]](values) + mean(terms[[name]])
    mean(abs(error) < stats::qnorm(0.975) * own$se)
  }, 0)
}

set.seed(1)
sizes <- c(`300` = 300, `3000` = 3000, `30000` = 30000)
found <- sapply(sizes, function(rows) rowMeans(replicate(40L, coverage(rows))))
print(round(found, 2L))
