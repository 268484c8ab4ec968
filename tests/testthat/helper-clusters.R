# Tables whose rows are not all independent.

number_columns <- function(rows, columns) {
  as.data.frame(matrix(rnorm(rows * columns), rows))
}

factor_columns <- function(rows, columns, levels) {
  names <- stats::setNames(nm = paste0("f", seq_len(columns)))
  as.data.frame(lapply(names, function(name) {
    factor(sample(levels, rows, replace = TRUE), seq_len(levels))
  }))
}

# Each row of `subjects` at each visit. `source` is the subject of a row.
visits_of <- function(subjects, visits = 12L) {
  source <- rep(seq_len(nrow(subjects)), each = visits)
  x <- cbind(subjects[source, , drop = FALSE], visit = seq_len(visits))
  list(x = x, y = gl(2L, 1L, nrow(subjects))[source], source = source)
}

# 20 rows of a rare class, up-sampled to match 180 of the other.
upsampled_noise <- function(jittered = 1L, columns = 20L) {
  source <- c(1:180, rep(181:200, 9L))
  x <- number_columns(200L, columns)[source, ]
  for (j in jittered) x[[j]] <- x[[j]] + rnorm(360L, sd = 1e-6)
  list(x = x, y = gl(2L, 180L), source = source)
}

# `a` and `b` are fixed within a subject, and `u`, `v` and `w` are new in each
# row. `odds` gives the log odds from those columns and from a standard normal
# `own` to each subject. If `fixed`, a subject draws its class once.
subject_rows <- function(subjects, each, odds, fixed = FALSE) {
  id <- rep(seq_len(subjects), each = each)
  by_subject <- function(draw) draw(subjects)[id]
  rows <- data.frame(
    id = id, a = by_subject(rnorm), b = by_subject(rnorm),
    u = rnorm(length(id)), v = rnorm(length(id)), w = rnorm(length(id))
  )
  odds <- eval(odds, c(rows, list(own = by_subject(rnorm))))
  draw <- if (fixed) by_subject(runif) else runif(length(id))
  cbind(rows, y = factor(draw < plogis(odds)))
}

# The log loss on new subjects, less that of glm() on the same columns.
loss_over_glm <- function(model, rows, odds, formula = y ~ a + b + u + v + w) {
  new <- subject_rows(10000L, 1L, odds)
  risk <- predict(glm(formula, binomial, rows), new, type = "response")
  nb_evaluate(model, new)$log_loss +
    mean(dbinom(new$y == "TRUE", 1L, risk, log = TRUE))
}
