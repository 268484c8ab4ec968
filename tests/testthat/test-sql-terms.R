# A model of these terms, whose axes are on the columns of `train`.
model_of_terms <- function(terms, train) {
  classes <- letters[seq_len(nrow(terms[[1L]]$table))]
  y <- rep_len(classes, nrow(train))
  model <- open_model(suppressWarnings(naive_bayes(train, y)))
  structure(set_terms(model, terms), class = "nbayes")
}

# A model of numbers x1, x2, ..., whose terms are straight lines through random
# values at `sizes` knots, or else steps.
piecewise_model <- function(sizes, classes = 3L, steps = FALSE) {
  x <- matrix(stats::rnorm(4L * classes * length(sizes)), ncol = length(sizes))
  colnames(x) <- paste0("x", seq_along(sizes))
  terms <- Map(function(feature, size) {
    knots <- sort(sample(-3000:3000, size)) / 1000
    table <- matrix(round(stats::rnorm(classes * (size + 1L)), 5L), classes)
    new_term(list(new_axis(feature, knots[-1L], knots)), table, !steps)
  }, colnames(x), sizes)
  model_of_terms(terms, as.data.frame(x))
}

random_rows <- function(model, n) {
  names <- model$inputs$names
  x <- matrix(stats::rnorm(n * length(names)), n, dimnames = list(NULL, names))
  data.frame(id = seq_len(n), x)
}

test_on_engines("lines and steps score as in memory, at and between knots", {
  set.seed(1)
  for (steps in c(FALSE, TRUE)) {
    model <- piecewise_model(c(2L, 3L, 7:10, 16:18, 33L, 300L), steps = steps)
    rows <- random_rows(model, 320L)
    rows[-1L] <- Map(function(x, term) {
      edges <- c(term$axes[[1L]]$knots, -1e300, 1e300, NA, 1e-320)
      replace(x, seq_along(edges), edges)
    }, rows[-1L], model_terms(model))
    table <- upload(con, rows)
    expect_scores_as_in_memory(model, table, rows, "log_prob")
    expect_scores_as_in_memory(model, table, rows, "log_joint")
  }
})

# Only the second class has terms, so they add up to its log odds. x runs from 0
# at 0 to 3 at 3.
special_model <- function(interpolate, labels = c("1", "2", "3", "4")) {
  second <- function(...) rbind(0, c(...))
  x <- new_axis("x", 1.5, c(0, 3), special = c(-999, 0.35))
  g <- new_axis("g", levels = labels, bin = c(2L, 1L, 2L, 0L))
  terms <- list(
    new_term(list(x), second(0, 3, 10, 20, 30), interpolate),
    new_term(list(g), second(1:4 / 10)),
    new_term(list(x, g), second(1:20 / 1000))
  )
  model_of_terms(terms, data.frame(x = c(0, 1, 2, 3), g = labels))
}

test_on_engines("special, shared, other and missing bins get their entries", {
  x <- c(-5, 1, 1.5, 7, -999, -999 - 1e-9, 0.35 * (1 + 2^-24), 0.3500001, NA)
  g <- c("1", "2", "3", "4", "new", "", " \t", NA)
  at <- expand.grid(x = seq_along(x), g = seq_along(g))
  table <- upload(con, data.frame(id = 1:72, x = x[at$x], g = g[at$g]))
  x_bin <- c(1, 1, 2, 2, 3, 1, 4, 1, 5)[at$x]
  g_bin <- c(2, 1, 2, 3, 3, 4, 4, 4)[at$g]
  rest <- g_bin / 10 + (x_bin + 5 * (g_bin - 1)) / 1000
  step <- c(0, 3, 10, 20, 30)[x_bin]
  line <- c(0, 1, 1.5, 3, 10, 0, 20, 0.3500001, 30)[at$x]
  expect_close(remote_log_odds(special_model(FALSE), table), step + rest, 1e-9)
  expect_close(remote_log_odds(special_model(TRUE), table), line + rest, 1e-9)
})

test_on_engines("a blank that a saved model has as a level is that level", {
  rows <- data.frame(id = 1:3, x = 0, g = c("", " ", "\t"))
  model <- special_model(TRUE, c("", "2", "3", " "))
  expected <- c(0.2 + 0.006, 0.3 + 0.011, 0.4 + 0.016)
  expect_equal(remote_log_odds(model, upload(con, rows)), expected)
})

test_on_engines("an infinite number is missing, as a number and as a level", {
  infinity <- sql_dialect(con)$infinity
  table <-
    from_sql(con, sprintf("SELECT 1 AS id, %1$s AS x, -%1$s AS g", infinity))
  expect_equal(remote_log_odds(special_model(TRUE), table), 30 + 0.4 + 0.02)
})

curve_model <- function(knots, values) {
  axis <- new_axis("x", knots[-1L], knots)
  term <- new_term(list(axis), rbind(0, c(values, 0)), TRUE)
  model_of_terms(list(term), data.frame(x = c(1, 2, 3, 5)))
}

test_on_engines("a curve may jump at a knot, at its ends too", {
  model <- curve_model(c(0, 0, 1, 1, 2, 2), c(5, 0, 1, 3, 4, 9))
  rows <- data.frame(id = 1:7, x = c(-1, 0, 0.5, 1, 1.5, 2, 3))
  expected <- c(5, 0, 0.5, 3, 3.5, 4, 9)
  expect_equal(remote_log_odds(model, upload(con, rows)), expected)
})

test_that("a knot is written only where the curve bends", {
  query <- function(...) deploy(curve_model(...), "duckdb", "t", "prob")
  knots <- 0:300 / 7
  values <- stats::approx(knots[c(1, 71, 301)], c(0.1, 2.3, -1), knots)$y
  short <- query(knots[c(1, 71, 301)], c(0.1, 2.3, -1))
  expect_identical(query(knots, values), short)
  values[200L] <- values[200L] + 1e-10
  term <- model_terms(curve_model(knots, values))$x
  expect_identical(kinks(term), c(1L, 71L, 199:201, 301L))
})

test_on_engines("a factor of many levels scores as in memory", {
  set.seed(2)
  labels <- paste0(c("a", "B", "_", "a ", "\u00e9/", "\U0001F600"), 1:240)
  labels <- c(labels, "caf\u00e9", "\u4e2d", "", "x\\", "y'")
  rows <- data.frame(
    id = 1:900, y = c("a", "b", "c"), g = sample(labels, 900L, TRUE),
    code = sample(-90:90, 900L, TRUE)
  )
  model <- naive_bayes(
    y ~ g + code, rows,
    laplace = 1, likelihood = c(code = "categorical")
  )
  rows$g[1:5] <- c("a", "zzz", NA, "\u00e9", "\U0001F601")
  rows$code[5:7] <- c(-99L, 99L, NA)
  expect_scores_as_in_memory(model, upload(con, rows), rows)
})

test_on_engines("a table with few columns to spare scores all the same", {
  set.seed(3)
  model <- piecewise_model(rep(10L, 4L))
  rows <- random_rows(model, 30L)
  table <- remote_table(upload(con, rows), "newdata")
  for (columns in c(28L, 19L)) {
    table$db$columns <- columns
    added <- prediction_columns(
      model, model_scorer(model), table, list(type = "prob")
    )
    results <- sql_as(added$sql, sql_name(table$db, added$names))
    scored <- run_text(con, plan_query(added$plan, c("id", results)))
    expect_close(collect_scores(scored), predict(model, rows, "prob"), 1e-9)
  }
})

test_on_engines("more features than a layer has room for score", {
  set.seed(4)
  model <- piecewise_model(rep(12L, 450L), classes = 2L)
  rows <- random_rows(model, 3L)
  expect_scores_as_in_memory(model, upload(con, rows), rows, "log_prob")
}, engines = c("SQLite", "PostgreSQL"))

test_that("curves take under 40 bytes of SQL a knot, and steps a few KB", {
  set.seed(5)
  curves <- piecewise_model(rep(200L, 10L))
  steps <- piecewise_model(rep(7L, 12L), classes = 2L, steps = TRUE)
  for (engine in c("SQLite", "DuckDB", "PostgreSQL", "Spark")) {
    expect_lt(nchar(deploy(curves, engine, "t", "prob")), 40 * 2000)
    expect_lt(nchar(deploy(steps, engine, "t", "prob")), 8000)
  }
})

test_on_engines("a number is written in digits that give it back", {
  set.seed(6)
  x <- c(
    round(stats::rnorm(300L), 3L), stats::rnorm(100L) * 10^(-49:50), 0, 2^-30,
    0.1 + 0.2, 1e15, 123456789012345678
  )
  db <- sql_dialect(con)
  upload(con, data.frame(id = seq_along(x), x), name <- basename(tempfile("t")))
  literals <- sql_case(seq_along(x), sql_number(db, x), "id")
  found <- run_text(con, paste(
    "SELECT id,", literals, "AS a,", sql_element(db, x, "id"), "AS b FROM", name
  ))
  expect_identical(found$a, x)
  expect_identical(found$b, x)
  expect_identical(
    exact_digits(c(25, 0.1, 0.1 + 0.2)), c("25", "0.1", "0.30000000000000004")
  )
})

test_on_engines("a wide model gives the JIT nothing to compile", {
  set.seed(7)
  y <- rep(1:10, 2000L)
  rows <- data.frame(y, matrix(stats::rnorm(20000L * 30L), 20000L))
  table <- upload(con, rows, name <- basename(tempfile("t")))
  DBI::dbExecute(con, paste("ANALYZE", name))
  query <- nb_sql(naive_bayes(y ~ ., rows), con, table, "prob")
  plan <- DBI::dbGetQuery(con, paste("EXPLAIN", query))[[1L]]
  expect_false(any(startsWith(plan, "JIT")))
  # Without such a node, each row would prepare its expressions again.
  expect_true(any(grepl("SubPlan", plan, fixed = TRUE)))
  expect_identical(DBI::dbGetQuery(con, "SHOW jit")[[1L]], "on")
}, engines = "PostgreSQL")

test_that("a damaged model gives no query", {
  model <- unclass(special_model(TRUE))
  short <- model
  short$groups$binned$terms$tables[[2L]] <- rbind(1:4 / 10)
  model$imputation <- list(term = 9L, high = 2L, low = 1L, targets = list())
  for (broken in list(short, model)) {
    expect_error(
      deploy(structure(broken, class = "nbayes"), "duckdb", "t"), "damaged",
      class = "nbayes_error"
    )
  }
})
