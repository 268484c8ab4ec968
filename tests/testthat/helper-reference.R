# A slow naive Bayes in plain R, written from the formulas alone. It covers
# well-behaved data: every class has a spread in every numeric column.

softmax_rows <- function(scores) {
  odds <- exp(scores - apply(scores, 1L, max))
  odds / rowSums(odds)
}

exact_log_kernel <- function(x, values, bw) {
  vapply(x, function(at) {
    logs <- stats::dnorm(at, values, bw, log = TRUE)
    max(logs) + log(mean(exp(logs - max(logs))))
  }, 0)
}

floored_log <- function(p, threshold = 0.001) log(ifelse(p == 0, threshold, p))

# The log likelihood of `new` under one class's `values` of one feature.
reference_terms <- list(
  gaussian = function(new, values, laplace) {
    stats::dnorm(new, mean(values), stats::sd(values), log = TRUE)
  },
  kernel = function(new, values, laplace) {
    exact_log_kernel(new, values, stats::bw.nrd0(values))
  },
  categorical = function(new, values, laplace) {
    p <- (table(values) + laplace) /
      (length(values) + laplace * nlevels(values))
    floored_log(as.vector(p[as.character(new)]))
  },
  bernoulli = function(new, values, laplace) {
    rows <- length(values) + 2 * laplace
    same <- ifelse(new != 0, sum(values != 0), sum(values == 0))
    floored_log((same + laplace) / rows)
  },
  poisson = function(new, values, laplace) {
    rate <- (sum(values) + laplace) / length(values)
    logs <- stats::dpois(new, rate, log = TRUE)
    ifelse(logs == -Inf, log(0.001), logs)
  }
)

reference_log_joint <- function(x, y, new, likelihood, laplace) {
  score_class <- function(class) {
    own <- y == class
    if (likelihood %in% c("multinomial", "complement")) {
      complement <- likelihood == "complement"
      counts <- colSums(x[own != complement, , drop = FALSE], na.rm = TRUE)
      logs <- log((counts + laplace) / sum(counts + laplace))
      sums <- colSums(t(as.matrix(new)) * logs, na.rm = TRUE)
      return(if (complement) -sums else sums + log(mean(own)))
    }
    terms <- lapply(names(x), function(name) {
      values <- x[[name]][own & !is.na(x[[name]])]
      term <- reference_terms[[likelihood]](new[[name]], values, laplace)
      replace(term, is.na(new[[name]]), 0)
    })
    Reduce(`+`, terms) + log(mean(own))
  }
  scores <- vapply(levels(y), score_class, numeric(nrow(new)))
  matrix(scores, nrow(new), nlevels(y), dimnames = list(NULL, levels(y)))
}
