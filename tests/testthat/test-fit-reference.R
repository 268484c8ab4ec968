# The fit against plain R, stage by stage and whole, for two classes and more.

# Two correlated numbers of 12 values, one of them skewed, and a factor. Their
# effects offset each other, so that counting each alone leaves work to do.
reference_rows <- function(classes, rows = 1200L) {
  common <- rnorm(rows)
  number <- function() {
    ceiling(12 * pnorm((common + rnorm(rows, sd = 0.6)) / 1.25))
  }
  a <- number()
  b <- number()
  g <- factor(rbinom(rows, 2L, plogis(common)))
  effect <- 1.5 * (sin(a / 1.3) - sin(b / 1.3)) + (a - b) / 3 +
    (g == 1L) * cos(b / 2)
  odds <- exp(outer(effect, seq(0, classes / 2, length.out = classes)))
  y <- apply(odds, 1L, function(p) sample(classes, 1L, prob = p))
  list(x = data.frame(a = exp(a / 3), b, g), y = factor(y))
}

# What fit_weighted() has once it has drawn the sample, with the `fold` of each
# row. Every row is one observation.
fit_state <- function(data) {
  settings <- calibration_settings(list(), FALSE)
  training <- xy_training(data$x, data$y, NULL, settings)
  training$clusters <- seq_along(data$y)
  model <- bare_model(training, settings, NULL)
  sources <- lapply(model$groups, group_source, training$table, model$inputs)
  rows <- observation_rows(sources, training)
  bins <- cut_bins(model, sources, rows)
  rows[c("codes", "bins")] <- bins[c("codes", "size")]
  sample <- draw_sample(rows, bins, model, sources, 0L)
  list(
    settings = settings, rows = rows, bins = bins, sample = sample,
    fold = sample$fold[order(sample$row)]
  )
}

against_first <- function(scores) unname(scores - scores[, 1L])

# How far the first of a list of base learners is from the reference's.
held_out_gap <- function(learner, wanted, sample) {
  rows <- length(sample$row)
  columns <- if (sample$classes == 2L) 1L else sample$classes
  found <- readBin(learner$held_out, "double", rows * columns, size = 4L)
  found <- matrix(found, rows)[order(sample$row), , drop = FALSE]
  if (columns == 1L) found <- cbind(0, found)
  max(abs(against_first(found) - against_first(wanted$held_out)))
}

for (classes in c(2L, 4L)) {
  title <- function(text) paste0(text, ", in ", classes, " classes")
  data <- withr::with_seed(classes, reference_rows(classes))
  state <- fit_state(data)
  x <- data$x
  y <- data$y

  test_that(title("a counted learner leaves its own row out"), {
    found <- with(state, counted_learners(bins, sample, settings))
    wanted <- list(
      reference_histogram(x$g, y), reference_histogram(x$a, y),
      reference_gaussian(x$a, y)
    )
    gaps <- mapply(held_out_gap, found, wanted, list(state$sample))
    expect_near(gaps, numeric(3L), 1e-4)
  })

  test_that(title("a pair counts what its two features do not"), {
    # The fit's 20 sweeps leave 0.001 of the centring of correlated features.
    x$g <- rev(x$g)
    state <- fit_state(list(x = x, y = y))
    pair <- rbind(match(c("b", "g"), state$bins$features))
    bandwidth <- 0.24 * (1200 / classes)^-0.2
    paired <- c(pair_designs(pair, state$bins, 12L, 8L, bandwidth), counted = 1)
    found <- with(state, pair_learner(paired, bins, rows, sample, settings))
    wanted <- reference_pair(x[2:3], y)
    expect_lt(held_out_gap(found, wanted, state$sample), 1e-4)
  })

  test_that(title("the linear learner is a discriminant of the other folds"), {
    found <- linear_learners(state$bins, state$sample)[[1L]]
    wanted <- reference_linear(x, y, state$fold)
    expect_lt(held_out_gap(found, wanted, state$sample), 1e-4)
  })

  # Each step is shrunk toward the last. The tolerance is the optimiser's.
  test_that(title("the weights minimise the penalised loss"), {
    withr::local_seed(classes)
    # The first is too sure of the last class, and the others are shy of it.
    wanted <- lapply(c(one = 3, two = 0.3, two = 0.6), function(last) {
      z <- reference_classes(y) + rnorm(1200L * classes)
      list(held_out = z * rep(c(rep(1, classes - 1L), last), each = 1200L))
    })
    learners <- Map(function(own, term) {
      learner <- core_score_term(state$sample, own$held_out[state$sample$row, ])
      c(learner, list(term = term, naive = TRUE))
    }, wanted, names(wanted))
    tied <- tie_weights(learners, state$sample)
    found <- free_weights(tied, state$sample)$weights
    expect_near(found, reference_stacking(wanted, y, 3L)$weights, 0.05)
  })

  test_that(title("a table steps to its mode under the likeliest prior"), {
    withr::local_seed(classes)
    x <- data.frame(x = sample(40L, 2400L, TRUE))
    odds <- exp(outer(sin(x$x / 6), seq_len(classes) / classes) / 2)
    y <- factor(apply(odds, 1L, function(p) sample(classes, 1L, prob = p)))
    state <- fit_state(list(x = x, y = y))
    designs <- single_designs(state$bins, position = state$bins$trend)
    prior <- c(proportions(table(y)))
    start <- matrix(log(prior), 2400L, classes, byrow = TRUE)
    sums <- reference_errors(x, y, start)
    expect_near(
      test_pairs(designs, state$rows, prior)$evidence,
      reference_weigh(reference_smoother(x, sums), sums)$evidence, 1e-3
    )
    problem <- list(
      prob = prior, start = numeric(41L * ncol(sums$residual)), new_pairs = 0L,
      rounds = 3L, after_round = function() NULL
    )
    found <- t(run_backfitting(state$rows, designs, problem)$table)[x$x, ]
    wanted <- reference_backfitting(list(x), y, start, 3L) - start
    expect_near(against_first(found), against_first(wanted), 0.02)
  })

  test_that(title("backfitting finds a jump, a factor's effect and a pair"), {
    withr::local_seed(classes)
    x <- data.frame(a = sample(24L, 2400L, TRUE), g = gl(3L, 800L))
    effect <- 2 * (x$a > 12L) - 1 + (x$g == 1L) * (0.7 + cos(x$a / 4))
    odds <- exp(outer(effect, seq(0, 1, length.out = classes)))
    y <- factor(apply(odds, 1L, function(p) sample(classes, 1L, prob = p)))
    state <- fit_state(list(x = x, y = y))
    place <- match(names(x), state$bins$features)
    designs <- join_designs(
      single_designs(state$bins, place, state$bins$trend),
      pair_designs(rbind(place), state$bins, 24L, 8L, 1)
    )
    size <- design_sizes(designs)
    problem <- list(
      prob = rep(1 / classes, classes), new_pairs = 0L, rounds = 6L,
      start = numeric(sum(size) * length(reference_columns(y))),
      after_round = function() NULL
    )
    table <- t(run_backfitting(state$rows, designs, problem)$table)
    terms <- list(x[1L], x[2L], x)
    found <- Reduce(`+`, Map(function(term, before) {
      table[before + reference_cell(term), ]
    }, terms, cumsum(size) - size))
    wanted <- reference_backfitting(terms, y, 0 * odds, 6L)
    expect_near(against_first(found), against_first(wanted), 0.02)
  })

  # The stacking stops at a gain of 1e-4 a row, and curves lose knots within
  # 0.002 in log odds. Leaving out a stage must miss by far more than those do.
  test_that(title("both models predict as the plain-R fit does"), {
    rows <- cbind(x, y, id = seq_along(y))
    gap <- function(model, ...) {
      max(abs(predict(model, x, "prob") - reference_fit(x, y, state$fold, ...)))
    }
    model <- calibrated_naive_bayes(y ~ a + b + g, rows, groups = id)
    expect_lt(gap(model), 0.005)
    expect_gt(gap(model, rounds = 0L), 0.05)
    expect_gt(gap(model, linear = FALSE), 0.05)
    model <- semi_naive_bayes(y ~ a + b * g, rows, pairs = 0L, groups = id)
    expect_lt(gap(model, pair = c("b", "g")), 0.005)
  })
}
