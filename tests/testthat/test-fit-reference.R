# Each step of the fit against plain R, for two classes and for more.

# Two numbers of 20 values each, so that every value is a cell, and a factor.
reference_rows <- function(classes, rows = 240L) {
  y <- gl(classes, 1L, rows)
  number <- function(shift) pmin(pmax(round(rnorm(rows, shift, 4)), -9), 10)
  a <- number(2 * as.integer(y) - 4)
  x <- data.frame(
    a = exp(a / 5), b = number(a * (as.integer(y) - 1.5) / 2),
    g = factor(rbinom(rows, 2L, as.integer(y) / (classes + 1)))
  )
  list(x = x, y = y)
}

# What fit_weighted() has once it has drawn the sample. Every row is one case.
fit_state <- function(data) {
  settings <- calibration_settings(list(), FALSE)
  training <- xy_training(data$x, data$y, NULL, settings)
  model <- bare_model(training, settings, NULL)
  sources <- lapply(model$groups, group_source, training$table, model$inputs)
  rows <- observation_rows(sources, training)
  rows$count[] <- rows$weights[] <- 1
  rows$observations <- rows$effective <- training$labels$totals
  cells <- cut_cells(model, sources, rows)
  rows[c("codes", "cells")] <- cells[c("codes", "size")]
  cells$counts <- grid_counts(rows, single_grids(cells))
  sample <- draw_sample(rows, cells, model, sources, 0L)
  list(settings = settings, rows = rows, cells = cells, sample = sample)
}

# The first term of a part, as rows x classes in the order of the data. Of two
# classes, the first has 0.
held_out_term <- function(part, sample) {
  rows <- length(sample$row)
  columns <- if (sample$classes == 2L) 1L else sample$classes
  values <- readBin(part$held_out, "double", rows * columns, size = 4L)
  values <- matrix(values, rows)[order(sample$row), , drop = FALSE]
  if (columns == 1L) cbind(0, values) else values
}

against_first <- function(scores) unname(scores - scores[, 1L])

# Observed over expected, by class, for rows that are `near` by these weights.
reference_ratio <- function(observed, expected, laplace) {
  log((observed + laplace) / (expected + laplace))
}

# The terms of every row, from all the rows or from all but itself, less the
# mean of the former.
left_out <- function(term, rows) {
  whole <- t(sapply(seq_len(rows), term, TRUE))
  sweep(t(sapply(seq_len(rows), function(i) term(i, -i))), 2L, colMeans(whole))
}

for (classes in c(2L, 4L)) {
  title <- function(text) paste0(text, ", in ", classes, " classes")

  test_that(title("a counted term leaves its own row out"), {
    withr::local_seed(classes)
    data <- reference_rows(classes)
    state <- fit_state(data)
    parts <- counted_parts(state$cells, state$sample, state$settings)
    names(parts) <- vapply(parts, function(part) part$term[1L], "")
    a <- data$x$a
    y <- data$y
    within <- sqrt(mean((a - stats::ave(a, y))^2))
    kernel <- function(z) exp(-outer(z, z, `-`)^2 / 2)
    near <- list(
      categorical = outer(data$x$g, data$x$g, `==`),
      kernel = kernel(a / (0.9 * within * (240 / classes)^-0.2)),
      rank = kernel((rank(a) - 0.5) / 240 / (0.1 / sqrt(2 * pi)))
    )
    for (name in names(near)) {
      wanted <- left_out(function(i, rest) {
        observed <- c(rowsum(near[[name]][i, rest] + 0, y[rest]))
        expected <- sum(observed) * c(proportions(table(y[rest])))
        reference_ratio(observed, expected, 0.5)
      }, 240L)
      found <- held_out_term(parts[[name]], state$sample)
      expect_near(against_first(found), against_first(wanted), 1e-3)
    }
  })

  test_that(title("a pair counts what its two features do not"), {
    withr::local_seed(classes)
    data <- reference_rows(classes)
    data$x <- data.frame(g = data$x$g, h = cut(data$x$b, c(-10, -2, 2, 10)))
    state <- fit_state(data)
    paired <- pair_grids(cbind(1L, 2L), state$cells, 8L, 8L, NULL)
    part <- with(state, pair_part(
      c(paired, counted = 1L), cells, rows, sample, settings
    ))
    wanted <- left_out(function(i, rest) {
      count <- function(same) c(rowsum(same[rest] + 0, data$y[rest]))
      same <- lapply(data$x, function(x) x == x[i])
      total <- count(rep(TRUE, 240L))
      expected <- count(same$g) * count(same$h) / total
      added <- 0.5 + 10 * expected / total
      reference_ratio(count(same$g & same$h), expected, added)
    }, 240L)
    found <- held_out_term(part, state$sample)
    expect_near(against_first(found), against_first(wanted), 1e-4)
  })

  test_that(title("the linear term is a discriminant of the other folds"), {
    withr::local_seed(classes)
    data <- reference_rows(classes)
    state <- fit_state(data)
    fold <- state$sample$fold[order(state$sample$row)]
    standard <- function(v) (v - mean(v)) / sqrt(mean((v - mean(v))^2))
    z <- cbind(
      sapply(data$x[1:2], function(v) standard(pmin(standard(v), 3))),
      2 * outer(data$x$g, levels(data$x$g), `==`)
    )
    wanted <- matrix(0, 240L, classes)
    for (k in 1:5) {
      y <- data$y[fold != k]
      own <- z[fold != k, ]
      means <- rowsum(own, y) / c(table(y))
      within <- crossprod(own - means[y, ]) / length(y)
      apart <- row(within) != col(within)
      within[apart] <- within[apart] * (1 - 4.5 / (4.5 + 2 * 240))
      slopes <- solve(within + diag(0.005 + c(0, 0, 0.5, 0.5, 0.5)), t(means))
      wanted[fold == k, ] <- sweep(z[fold == k, ], 2L, colMeans(own)) %*% slopes
    }
    part <- linear_parts(state$cells, state$sample)[[1L]]
    found <- held_out_term(part, state$sample)
    expect_near(against_first(found), against_first(wanted), 1e-4)
  })

  # Each stage is shrunk toward the last. The tolerance is the optimiser's.
  test_that(title("the weights minimise the penalised loss"), {
    withr::local_seed(classes)
    data <- reference_rows(classes, 2400L)
    state <- fit_state(data)
    # The first term is too sure of the last class, and the second is shy of it.
    scores <- lapply(c(3, 0.3), function(last) {
      z <- outer(as.integer(data$y), seq_len(classes), `==`) +
        rnorm(2400L * classes)
      z * rep(c(rep(1, classes - 1L), last), each = 2400L)
    })
    parts <- Map(function(z, term) {
      part <- core_score_term(state$sample, z[state$sample$row, ])
      c(part, list(term = term, naive = TRUE))
    }, scores, c("first", "second"))
    best <- function(centre, penalty) {
      loss <- function(p) {
        weights <- matrix(p[seq_along(centre)], 2L, classes)
        total <- t(
          t(scores[[1L]]) * weights[1L, ] + t(scores[[2L]]) * weights[2L, ] +
            p[-seq_along(centre)]
        )
        sum(log(rowSums(exp(total))) - total[cbind(1:2400, data$y)]) +
          penalty * sum((p[seq_along(centre)] - centre)^2) +
          0.02 * sum(p[-seq_along(centre)]^2)
      }
      start <- c(centre, numeric(classes))
      stats::optim(start, loss, method = "L-BFGS-B")$par[seq_along(centre)]
    }
    tied <- best(c(0, 0), 0.5)
    wanted <- best(rep(tied, if (classes > 2L) classes else 1L), 5)
    found <- fit_weights(parts, state$sample)$weights
    expect_near(c(found), c(matrix(wanted, 2L, classes)), 0.05)
  })

  test_that(title("a table steps to its mode under the likeliest prior"), {
    withr::local_seed(classes)
    x <- sample(40L, 2400L, TRUE)
    odds <- exp(outer(sin(1:40 / 6), seq_len(classes) / classes) / 2)
    y <- apply(odds[x, ], 1L, function(p) sample(classes, 1L, prob = p))
    state <- fit_state(list(x = data.frame(x), y = factor(y)))
    grids <- single_grids(state$cells)
    prior <- c(proportions(table(y)))
    used <- if (classes == 2L) 2L else seq_len(classes)
    sums <- function(table) {
      p <- proportions(exp(t(table[, x] + log(prior))), 1L)
      error <- outer(y, seq_len(classes), `==`) - p
      list(
        residual = rowsum(error, x)[, used, drop = FALSE],
        variance = rowsum(p * (1 - p) + error^2, x)[, used, drop = FALSE] / 2
      )
    }
    start <- sums(matrix(0, classes, 40L))
    # No cell is far enough out to get an effect of its own.
    expect_lt(max(start$residual^2 / start$variance), 4 + 2 * log(40))
    waves <- sqrt(2) * cos(pi * outer(1:40 - 0.5, 1:39) / 40)
    mass <- proportions(rowSums(start$variance))
    waves <- sweep(waves, 2L, colSums(waves * mass))
    score <- crossprod(waves, start$residual)
    information <- crossprod(waves^2, start$variance)
    tried <-
      expand.grid(scale = 0.1 / max(information) * 3^(0:9), power = 2^(0:2))
    variances <- Map(function(s, p) s / (1:39)^p, tried$scale, tried$power)
    evidence <- vapply(variances, function(v) {
      sum(score^2 * v / (1 + v * information) - log1p(v * information)) / 2
    }, 0)
    found <- core_table_evidence(state$rows, grids, prior, threading())
    expect_near(found, max(evidence), 1e-3)

    variance <- variances[[which.max(evidence)]] * (1 - 1 / max(evidence))
    wanted <- matrix(0, classes, 40L)
    rate <- if (classes == 2L) 0.7 else 0.5
    basis <- cbind(1, waves)
    for (step in 1:3) {
      now <- sums(wanted)
      for (k in seq_along(used)) {
        v <- now$variance[, k]
        mode <- basis %*% solve(
          crossprod(basis, v * basis) + diag(c(0, 1 / variance)),
          crossprod(basis, now$residual[, k] + v * wanted[used[k], ])
        )
        wanted[used[k], ] <- (1 - rate) * wanted[used[k], ] + rate * mode
      }
    }
    problem <- list(
      prob = prior, start = numeric(41L * length(used)), new_pairs = 0L,
      rounds = 3L, after_round = function() NULL
    )
    found <- run_tables(state$rows, grids, problem)$table[, 1:40]
    expect_near(against_first(t(found)), against_first(t(wanted)), 0.02)
  })
}
