# A model of numbers x1, x2, ..., whose terms are straight lines through random
# values at `sizes` knots, or else steps.
piecewise_model <- function(sizes, classes = 3L, steps = FALSE) {
  x <- matrix(stats::rnorm(4L * classes * length(sizes)), ncol = length(sizes))
  colnames(x) <- paste0("x", seq_along(sizes))
  model <- unclass(naive_bayes(
    as.data.frame(x), rep(letters[seq_len(classes)], 4L),
    usekernel = TRUE
  ))
  pieces <- lapply(sizes, function(size) {
    knots <- sort(sample(-3000:3000, size)) / 1000
    value <- matrix(round(stats::rnorm(classes * size), 5L), classes)
    slope <- cbind(0, t(diff(t(value)) / diff(knots)), 0) * !steps
    first <- c(1L, seq_len(size))
    list(knots[first], rbind(value[, first], slope, 0 * slope))
  })
  model$groups$kernel$terms <- list(
    shape = "piecewise", limit = rep(3, length(sizes)), size = sizes + 1L,
    knots = unlist(lapply(pieces, `[[`, 1L)),
    coefficients = do.call(cbind, lapply(pieces, `[[`, 2L))
  )
  structure(model, class = "nbayes")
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
    terms <- model$groups$kernel$terms
    rows <- random_rows(model, 320L)
    rows[-1L] <- Map(function(x, knots) {
      edges <- c(knots, -1e300, 1e300, NA, 1e-320)
      replace(x, seq_along(edges), edges)
    }, rows[-1L], split(terms$knots, rep(seq_along(terms$size), terms$size)))
    table <- upload(con, rows)
    expect_scores_as_in_memory(model, table, rows, "log_prob")
    expect_scores_as_in_memory(model, table, rows, "log_joint")
  }
})

test_on_engines("values apart, missing bins and limits score as in memory", {
  model <- hand_model()
  rows <- expand.grid(
    x = c(-999, -5, 0, 1, 1.5, 2, 3, 7, NA), g = c("1", "2", "3", "new", NA),
    w = 1, stringsAsFactors = FALSE
  )
  rows$id <- seq_len(nrow(rows))
  steps <- model
  steps$groups$kernel$terms$coefficients[4L, ] <- 0
  for (model in list(model, steps)) {
    table <- upload(con, rows)
    expect_scores_as_in_memory(model, table, rows, "log_prob")
    expect_scores_as_in_memory(model, table, rows, "log_joint")
  }
  for (absent in c("x", "g")) {
    own <- rows[names(rows) != absent]
    expect_warning(scored <- predict(model, upload(con, own), "prob"), absent)
    expected <- suppressWarnings(predict(model, own, "prob"))
    expect_close(collect_scores(scored), expected, 1e-9)
  }
})

test_on_engines("an infinite number is missing, as a number and as a level", {
  infinity <- sql_dialect(con)$infinity
  table <- from_sql(con, sprintf(
    "SELECT 1 AS id, %1$s AS x, -%1$s AS g, 1 AS w", infinity
  ))
  scores <- collect_scores(predict(hand_model(), table, "log_joint"))
  expect_equal(unname(diff(scores[1L, ])), 20 + 0.4 + 0.009)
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
