test_on_engines("every shape of term and every type scores as in memory", {
  rows <- mixed_rows()
  # A rate of 0, where log(x!) does not cancel.
  rows$visits[rows$y == "a"] <- 0L
  model <- naive_bayes(
    y ~ . - id - w, rows,
    likelihood = c(z = "kernel", mixed_likelihoods)
  )
  rows$x[1:4] <- c(1e6, -1e200, 1e-200, 0)
  rows$z[5:8] <- c(-50, 1e4, 1e200, 1e-200)
  rows$g[9L] <- "never seen"
  rows$code[10L] <- 7L
  rows$visits[11L] <- 5000L
  rows[12L, 3:10] <- NA
  table <- upload(con, rows)
  for (type in c("class", "prob", "log_prob", "log_joint")) {
    expect_scores_as_in_memory(model, table, rows, type)
  }
  expect_scores_as_in_memory(
    model, table, rows, "prob",
    threshold = 0.01, eps = 0.02, prior = c(c = 0.7, b = 0.3, a = 0)
  )
  cost <- matrix(c(0, 1, 9, 2, 0, 1, 1, 5, 0), 3L)
  expect_scores_as_in_memory(model, table, rows, "class", cost = cost)
  expect_scores_as_in_memory(model, table, rows, "class", cutoff = c(c = 0.05))
})

test_on_engines("a cut-off holds from its own value up", {
  rows <- data.frame(id = 1:4, y = c("a", "b"), g = c("u", "u", "v", "v"))
  model <- naive_bayes(y ~ g, rows)
  table <- upload(con, rows)
  classes <- function(at) {
    unique(c(collect_scores(predict(model, table, cutoff = at))))
  }
  expect_identical(classes(c(b = 0.5)), "b")
  expect_identical(classes(c(a = 0.51)), "b")
})

test_on_engines("pairs score as in memory, at their breaks and with gaps", {
  rows <- mixed_rows()
  rows$flag <- rows$u > 1
  model <- semi_naive_bayes(y ~ x:log(z) + x:g + g:flag + visits, rows)
  expect_gte(nrow(model$pairs), 3L)
  breaks <- model_terms(model)[["x:g"]]$axes$x$breaks
  rows$x[seq_along(breaks)] <- breaks
  rows$g[20L] <- "never seen"
  rows$z[21:22] <- c(0, 1e200)
  name <- basename(tempfile("t"))
  table <- upload(con, rows, name)
  expect_scores_as_in_memory(model, table, rows, "log_prob")
  query <- deploy(model, engine, name, cutoff = c(c = 0.1))
  expected <- suppressWarnings(predict(model, rows, cutoff = c(c = 0.1)))
  expect_identical(run_text(con, query)$.pred_class, as.character(expected))
})

test_on_engines("calibrated, complement and compact kernel models score", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  models <- list(
    calibrated_naive_bayes(y ~ x + z + g + visits, rows),
    naive_bayes(y ~ u + v, rows, likelihood = "complement"),
    naive_bayes(y ~ x, rows[1:60, ], usekernel = TRUE, kernel = "epanechnikov"),
    naive_bayes(y ~ x + w, transform(rows, w = 1), usekernel = TRUE),
    naive_bayes(y ~ visits, rows, usepoisson = TRUE),
    naive_bayes(y ~ x, rows[rows$y == "a", ])
  )
  for (model in models) expect_scores_as_in_memory(model, table, rows)
})

test_on_engines("the result is lazy, and keeps the input's columns", {
  rows <- mixed_rows()
  model <- naive_bayes(y ~ x + g, rows)
  rows$nb_13 <- rows$.pred_class <- "old"
  table <- upload(con, rows)
  queries <- record_queries(scored <- predict(model, table))
  expect_true(all(is.na(queries$task)))
  expect_lte(sum(queries$rows), 1L)
  expect_s3_class(scored, "tbl_lazy")
  kept <- setdiff(names(rows), ".pred_class")
  expect_identical(colnames(scored), c(kept, ".pred_class"))
  expect_scores_as_in_memory(model, scored, rows, "class")
  right <- dplyr::collect(dplyr::filter(scored, .pred_class == y))
  expected <- rows[predict(model, rows) == rows$y, kept]
  expect_equal(
    as.data.frame(right)[order(right$id), kept], expected,
    ignore_attr = TRUE
  )
})

test_on_engines("a tie goes to the first class, and a negative count to NULL", {
  rows <- data.frame(y = c("b", "b", "a", "a"), k = c(1L, 3L, 1L, 3L))
  model <- naive_bayes(y ~ k, rows, usepoisson = TRUE)
  table <- upload(con, data.frame(id = 1:2, k = c(2L, -1L)))
  expect_identical(collect_scores(predict(model, table))[, 1L], c("a", NA))
  expect_equal(collect_scores(predict(model, table, "prob"))[, "a"], c(0.5, NA))
})

test_on_engines("columns are matched as in memory", {
  rows <- mixed_rows()
  table <- upload(con, rows[c("id", "x", "u")])
  expect_warning(
    scored <- predict(naive_bayes(y ~ x + log(z), rows), table, "prob"),
    "lacks column `z`"
  )
  expected <- predict(naive_bayes(y ~ x, rows), rows, "prob")
  expect_close(collect_scores(scored), expected, 1e-9)
  terms <- bernoulli_naive_bayes(as.matrix(rows[c("u", "seen")]), rows$y)
  expect_scores_as_in_memory(terms, table, rows["u"])
  expect_error(
    predict(naive_bayes(y ~ z, rows), table), "none of the model's columns",
    class = "nbayes_error"
  )
  expect_error(
    predict(naive_bayes(y ~ x, rows), upload(con, data.frame(x = "1"))),
    "must hold numbers",
    class = "nbayes_error"
  )
})

test_on_engines("200 features and 10 classes score", {
  set.seed(7)
  y <- rep(1:10, 8)
  rows <- data.frame(id = 1:80, y, matrix(stats::rnorm(80 * 200, y / 20), 80))
  kernels <- stats::setNames(rep("kernel", 10L), paste0("X", 1:10))
  model <- naive_bayes(y ~ . - id, rows, likelihood = kernels)
  table <- upload(con, rows)
  expect_scores_as_in_memory(model, table, rows, "log_prob")
})

test_on_engines("nb_sql() is the same query, as one SELECT", {
  rows <- mixed_rows()
  model <- naive_bayes(y ~ x + z + g, rows, likelihood = c(z = "kernel"))
  name <- basename(tempfile("t"))
  table <- upload(con, rows, name)
  query <- nb_sql(model, con, name, "prob", prior = c(1, 1, 2))
  expect_match(query, "^SELECT [^;]*$")
  expect_close(
    collect_scores(DBI::dbGetQuery(con, as.character(query))),
    predict(model, rows, "prob", prior = c(1, 1, 2)), 1e-9
  )
  expect_identical(
    nb_sql(model, con, table), dbplyr::remote_query(predict(model, table))
  )
  expect_error(nb_sql(model, con, rows), "the name of", class = "nbayes_error")
  expect_error(nb_sql(model, con, "absent"), "absent", class = "nbayes_error")
})

test_on_engines("fitting and scoring need no write access", {
  file <- withr::local_tempfile()
  writer <- DBI::dbConnect(RSQLite::SQLite(), file)
  DBI::dbWriteTable(writer, "flowers", iris)
  DBI::dbDisconnect(writer)
  reader <- DBI::dbConnect(RSQLite::SQLite(), file, flags = RSQLite::SQLITE_RO)
  withr::defer(DBI::dbDisconnect(reader))
  DBI::dbExecute(reader, "PRAGMA query_only = ON")
  flowers <- dplyr::tbl(reader, "flowers")
  model <- naive_bayes(Species ~ ., flowers, usekernel = TRUE)
  scored <- DBI::dbGetQuery(reader, nb_sql(model, reader, "flowers"))
  expect_identical(scored$.pred_class, as.character(predict(model, iris)))
}, engines = "SQLite")

test_on_engines("a result name that the engine would change is an error", {
  long <- strrep("n", 60L)
  classes <- if (engine == "PostgreSQL") c("a", long) else c("a", "A")
  rows <- data.frame(id = 1:6, y = classes, x = c(1, 5, 2, 7, 3, 9))
  model <- naive_bayes(factor(y) ~ x, rows)
  table <- upload(con, rows)
  expect_error(predict(model, table, "prob"), "Rename", class = "nbayes_error")
  expect_scores_as_in_memory(model, table, rows, "class")
})

test_on_engines("unknown values are imputed as in memory", {
  set.seed(8)
  y <- rep(1:3, 200L)
  shape <- rbind(0, c(2, -2, 1, 0), c(0, 2, 0, -2))[y, ] / 10
  lengths <- stats::rnorm(600L) + shape + stats::rnorm(2400L, sd = 0.1)
  rows <- data.frame(id = 1:600, y, lengths)
  rows$X4 <- as.character(cut(rows$X4, c(-Inf, -4:4 / 2, Inf)))
  model <- calibrated_naive_bayes(y ~ . - id, rows)
  expect_gt(length(model$imputation$targets), 1L)
  rows <- rows[1:100, ]
  rows[3:6][matrix(stats::runif(400L) < 0.3, 100L)] <- NA
  rows$X4[1:20] <- "new"
  table <- upload(con, rows)
  expect_scores_as_in_memory(model, table, rows, "log_prob")
  expect_scores_as_in_memory(model, table, rows, "log_joint")
  table <- dplyr::select(table, -X1, -X4)
  expect_nb_error(predict(model, table, "prob"), "lacks columns `X1` and `X4`")
})

test_on_engines("a late row with text for a number gets no answer", {
  rows <- mixed_rows(1100L)
  model <- naive_bayes(y ~ x + log(z), rows)
  table <- upload(con, rows, "mixed")
  DBI::dbExecute(con, "UPDATE mixed SET x = 'n/a' WHERE id = 1050")
  DBI::dbExecute(con, "UPDATE mixed SET z = '' WHERE id = 1060")
  expected <- replace(as.character(predict(model, rows)), c(1050L, 1060L), NA)
  queries <- list(nb_sql(model, con, table), deploy(model, engine, "mixed"))
  for (query in queries) {
    found <- run_text(con, select_query(c("id", "`.pred_class`"), query))
    expect_identical(found$.pred_class, expected)
  }
}, engines = "SQLite")

test_on_engines("each term gets a column, of log odds or of points", {
  rows <- mixed_rows()
  rows <- rows[rows$y != "a", ]
  rows$`x'; --` <- rows$x + rows$v / 5
  fitted <- semi_naive_bayes(y ~ z + x * g + `x'; --`, rows[!is.na(rows$x), ])
  expect_gt(length(fitted$imputation$targets), 0L)
  models <- list(
    fitted, nb_scorecard(fitted, good = "b"),
    naive_bayes(y ~ . - id - w, rows, likelihood = mixed_likelihoods)
  )
  rows$g[1:2] <- c("new", "")
  name <- basename(tempfile("t"))
  table <- upload(con, rows, name)
  for (model in models) {
    expect_terms_as_in_memory(model, predict(model, table, "terms"), rows)
    query <- deploy(model, engine, name, "terms")
    expect_terms_as_in_memory(model, run_text(con, query), rows)
  }
  expect_error(
    predict(naive_bayes(y ~ x, mixed_rows()), table, "terms"), "two classes",
    class = "nbayes_error"
  )
})

test_on_engines("many terms get their columns, as far as the engine allows", {
  set.seed(9)
  rows <- data.frame(id = 1:6, y = 1:2, matrix(stats::rnorm(6L * 600L), 6L))
  model <- naive_bayes(y ~ . - id, rows)
  table <- upload(con, rows, "wide")
  expect_terms_as_in_memory(model, predict(model, table, "terms"), rows)
  query <- deploy(model, engine, "wide", "terms")
  expect_terms_as_in_memory(model, run_text(con, query), rows)
  others <- toString(paste0("0 AS z", 1:900))
  wider <- from_sql(con, "SELECT *,", others, "FROM wide")
  expect_error(
    predict(model, wider, "terms"), "would have 2,102 columns",
    class = "nbayes_error"
  )
}, engines = c("SQLite", "PostgreSQL"))

test_on_engines("a term's name that the engine would change is an error", {
  rows <- data.frame(id = 1:6, y = c("a", "b"), x = c(1, 5, 2, 7, 3, 9))
  if (engine == "PostgreSQL") {
    names(rows)[3L] <- strrep("x", 58L)
  } else {
    rows$.TERM_X <- 0
  }
  expect_error(
    predict(naive_bayes(y ~ ., rows[2:3]), upload(con, rows), "terms"),
    "Rename the features",
    class = "nbayes_error"
  )
})
