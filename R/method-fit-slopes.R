# Correlated numbers can err in opposite ways, which hardly shows in the errors
# by cell of either. So their slopes are also judged together, along the
# principal directions of their standard scores.

# Solving takes the cube of the numbers, so only the leading ones take part.
most_joint_numbers <- 64L
# A covariance of so few numbers needs no more cases.
covariance_cases <- 3000
# Along a direction with less than this share of a lone number's variance, the
# steps of single terms are too timid.
narrow_variance <- 0.5
# A direction is corrected if its squared z score passes this, plus what the
# largest of as many directions would have by chance.
slope_bar <- 3

# The `features` that take part, the `scores` of their `cell`s and each one's
# `owner` among them, the cases x features `values`, and the eigen() of their
# covariance where the classes are in doubt. NULL without two numbers.
number_directions <- function(cells, sample, fit) {
  features <- which(cells$number & cells$line > 1L)
  if (length(features) > most_joint_numbers) {
    features <- intersect(pairable_features(cells, fit), features)
    features <- sort(utils::head(features, most_joint_numbers))
  }
  if (length(features) < 2L || sample$classes < 2L) {
    return(NULL)
  }
  cases <- length(sample$row)
  scores <- line_scores(cells)
  first <- (cumsum(cells$size) - cells$size + 1L)[features]
  codes <- matrix(sample$codes, cases)[, features, drop = FALSE]
  values <- matrix(scores[codes + each_class(first, cases)], cases)
  few <- seq(1L, cases, by = ceiling(cases / covariance_cases))
  doubt <- sample$weights[few] * (1 - rowSums(fit$prob[few, , drop = FALSE]^2))
  doubt <- proportions(doubt + 1e-12)
  centred <- values[few, , drop = FALSE]
  centred <- centred - each_class(c(doubt %*% centred), length(few))
  found <- eigen(crossprod(centred * sqrt(doubt)), symmetric = TRUE)
  cell <- which(cells$owner %in% features)
  list(
    features = features, cell = cell, scores = scores[cell], values = values,
    owner = match(cells$owner[cell], features), vectors = found$vectors,
    variances = pmax(found$values, 0)
  )
}

# A Newton step on the slopes, along the narrow directions that the held-out
# errors call for, as a part. NULL if they call for none.
slope_part <- function(directions, sample, fit) {
  narrow <- which(directions$variances < narrow_variance)
  if (length(narrow) == 0L) {
    return(NULL)
  }
  vectors <- directions$vectors[, narrow, drop = FALSE]
  errors <- -sample$weights * fit$prob
  information <- colSums(errors * (fit$prob - 1))
  own <- cbind(seq_along(sample$class), sample$class)
  errors[own] <- errors[own] + sample$weights
  gradient <- crossprod(vectors, crossprod(directions$values, errors))
  precision <- outer(directions$variances[narrow], information) + 1
  bar <- slope_bar + 2 * log(length(narrow) * (sample$classes - 1))
  share <- pmax(1 - bar * precision / (gradient^2 + 1e-300), 0)
  if (all(share == 0)) {
    return(NULL)
  }
  # Every class moves as if the others did not, which doubles the step of two.
  slopes <- vectors %*% (share * gradient / precision) / 2
  scores <- directions$values %*% slopes
  list(
    held_out = in_core(core_score_term(sample, scores))$held_out,
    table = t(slopes[directions$owner, ] * directions$scores),
    feature = "(all)", term = "slopes", naive = FALSE, cell = directions$cell,
    owner = rep(1L, length(directions$cell))
  )
}

# classes x features: the squared error that correlation adds to each slope. It
# is the rise in its variance, and the square of the joint step that is left.
slope_errors <- function(directions, tables, cells) {
  errors <- matrix(0, nrow(tables$table), length(cells$size))
  if (is.null(directions)) {
    return(errors)
  }
  vectors <- directions$vectors
  by_feature <- function(field, times = 1) {
    values <- tables[[field]][, directions$cell, drop = FALSE]
    sum_by(values * each_class(times, nrow(values)), directions$owner)
  }
  information <- by_feature("information")[, 1L]
  gradient <- by_feature("residual", directions$scores) -
    by_feature("information", directions$scores) *
      by_feature("residual") / (information + 1e-300)
  precision <- function(variances) {
    outer(information, variances) + least_prior_sd^-2
  }
  joint <- 1 / precision(directions$variances)
  alone <- 1 / precision(c(vectors^2 %*% directions$variances))
  step <- tcrossprod(gradient %*% vectors * joint, vectors)
  errors[, directions$features] <-
    pmax(tcrossprod(joint, vectors^2) - alone, 0) + step^2
  errors
}
