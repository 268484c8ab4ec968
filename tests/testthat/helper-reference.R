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

# The log likelihood of `new` under one class's `values` of one feature. `all`
# are the values of every class.
reference_terms <- list(
  gaussian = function(new, values, laplace, all) {
    stats::dnorm(new, mean(values), stats::sd(values), log = TRUE)
  },
  kernel = function(new, values, laplace, all) {
    exact_log_kernel(new, values, stats::bw.nrd0(values))
  },
  categorical = function(new, values, laplace, all) {
    at <- function(counts) as.vector(counts[as.character(new)])
    p <- (at(table(values)) + laplace) /
      (length(values) + laplace * nlevels(values))
    log(or_stand_in(p, length(values), at(table(all)) / length(all)))
  },
  bernoulli = function(new, values, laplace, all) {
    same <- function(x) ifelse(new != 0, sum(x != 0), sum(x == 0))
    p <- (same(values) + laplace) / (length(values) + 2 * laplace)
    log(or_stand_in(p, length(values), same(all) / length(all)))
  },
  poisson = function(new, values, laplace, all) {
    rate <- (sum(values) + laplace) / length(values)
    new * log(or_stand_in(rate, length(values), mean(all))) - rate -
      lfactorial(new)
  }
)

or_stand_in <- function(p, rows, share) {
  ifelse(p > 0, p, ifelse(share > 0, pmin(0.001, 0.5 / rows, share), 0.001))
}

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
      all <- x[[name]][!is.na(x[[name]])]
      term <- reference_terms[[likelihood]](new[[name]], values, laplace, all)
      replace(term, is.na(new[[name]]), 0)
    })
    Reduce(`+`, terms) + log(mean(own))
  }
  scores <- vapply(levels(y), score_class, numeric(nrow(new)))
  matrix(scores, nrow(new), nlevels(y), dimnames = list(NULL, levels(y)))
}
