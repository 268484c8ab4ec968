# Tables whose rows are not all separate cases. Their classes are noise.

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
