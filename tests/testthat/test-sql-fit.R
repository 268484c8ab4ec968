test_on_engines("every likelihood fits as in memory, weighted or not", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  fit <- function(data, ...) {
    naive_bayes(y ~ . - id - w, data, likelihood = mixed_likelihoods, ...)
  }
  expect_same_fit(fit(table), fit(rows))
  remote <- fit(table, weights = w, laplace = 1)
  local <- fit(rows, weights = w, laplace = 1)
  expect_same_fit(remote, local)
  expect_same_prob(remote, local, rows, 1e-8)
  expect_same_fit(
    naive_bayes(y ~ u + v, table, likelihood = "complement"),
    naive_bayes(y ~ u + v, rows, likelihood = "complement")
  )
  expect_same_fit(naiveBayes(y ~ g, table), naiveBayes(y ~ g, rows))
})

test_on_engines("a filtered and joined table fits, and is left unchanged", {
  rows <- mixed_rows()
  sizes <- data.frame(g = c("a", "b", "c"), size = c(1.5, 4, 9))
  table <- upload(con, rows)
  joined <- dplyr::filter(table, id > 50) |>
    dplyr::inner_join(upload(con, sizes), "g")
  tables <- DBI::dbListTables(con)
  expect_same_fit(
    naive_bayes(y ~ x + size + g, joined),
    naive_bayes(y ~ x + size + g, merge(rows[rows$id > 50, ], sizes))
  )
  expect_identical(DBI::dbListTables(con), tables)
  after <- as.data.frame(dplyr::collect(dplyr::arrange(table, id)))
  expect_equal(after, rows)
})

test_on_engines("the model updates, merges and prints as any other", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  fit <- function(data) {
    naive_bayes(y ~ . - id, data, weights = w, likelihood = mixed_likelihoods)
  }
  first <- dplyr::filter(table, id <= 200)
  early <- fit(first)
  late <- rows[rows$id > 200, ]
  expect_same_fit(nb_merge(early, fit(late)), fit(rows))
  expect_same_fit(nb_update(early, late), fit(rows))
  expect_same_fit(nb_update(fit(late), first), fit(rows))
  rows$w <- rows$w * ifelse(rows$id > 200, 0.5, 1)
  expect_same_fit(nb_update(fit(late), first, decay = 0.5), fit(rows))
  expect_output(print(early), "3 classes")
  expect_null(early$data)
  expect_error(
    nb_update(naive_bayes(rows["x"], rows$y), table), "fitted by formula",
    class = "nbayes_error"
  )
})

test_on_engines("selected features are all that a table needs", {
  rows <- mixed_rows()
  few <- nb_select(naive_bayes(y ~ x + log(z) + g + u, rows), c("log(z)", "g"))
  table <- upload(con, rows[c("id", "y", "z", "g")])
  expect_scores_as_in_memory(few, table, rows)
  expect_same_fit(
    nb_update(few, table), naive_bayes(y ~ log(z) + g, rbind(rows, rows))
  )
})

test_on_engines("variances survive a large offset and distant classes", {
  set.seed(2)
  rows <- data.frame(y = rep(c("a", "b", "c"), 100), noise = stats::rnorm(300))
  rows$far <- 1e9 + rows$noise
  rows$apart <- rows$noise + c(0, 1e9, -1e7)
  rows$constant <- 0.1
  rows$partly <- ifelse(rows$y == "a", 0.7, rows$noise)
  rows$tiny <- replace(rows$noise, 1L, 1e-200)
  rows$w <- stats::runif(300, 1, 2)
  table <- upload(con, rows)
  rows <- as.data.frame(dplyr::collect(table))
  remote <- naive_bayes(y ~ ., table, weights = w)
  local <- naive_bayes(y ~ ., rows, weights = w)
  expect_same_fit(remote, local)
  sd <- naive_bayes(y ~ far, table)$tables$far["sd", ]
  expect_close(sd, c(tapply(rows$far - 1e9, rows$y, stats::sd)), 1e-10)
  peaks <- function(model) model$groups$gaussian$terms$peak
  expect_close(peaks(remote), peaks(local), 1e-8)
})

test_on_engines("the scans do not grow with the features, and fetch no rows", {
  set.seed(3)
  n <- 300L
  rows <- data.frame(
    y = rep(1:2, n / 2), x = matrix(stats::runif(n * 12L), n),
    k = matrix(stats::rbinom(n * 12L, 5L, 0.5), n),
    g = matrix(sample(c("p", "q"), n * 12L, TRUE), n)
  )
  table <- upload(con, rows)
  scans <- function(count) {
    names <- paste0(rep(c("x.", "k.", "g."), each = count), seq_len(count))
    kernels <- stats::setNames(rep("kernel", count), names[count + 1:count])
    queries <- record_queries(
      naive_bayes(stats::reformulate(names, "y"), table, likelihood = kernels)
    )
    queries[!is.na(queries$task) & queries$task != "column types", ]
  }
  few <- scans(1L)
  # 2 classes, then 2 x 2 levels, and 2 x 6 bins at most.
  expect_identical(few$rows[1:2], c(2L, 4L))
  expect_lte(few$rows[3L], 12L)
  many <- scans(12L)
  expect_identical(c(nrow(few), nrow(many)), c(3L, 3L))
  expect_match(many$query, "^SELECT ")
})

test_on_engines("features past the column limit are fitted in batches", {
  set.seed(4)
  rows <- data.frame(id = 1:12, y = 1:2, matrix(stats::rnorm(12 * 1010), 12))
  table <- upload(con, rows)
  model <- naive_bayes(y ~ . - id, table)
  expect_same_fit(model, naive_bayes(y ~ . - id, rows))
  expect_scores_as_in_memory(model, table, rows, "log_joint")
}, engines = c("SQLite", "PostgreSQL"))

test_on_engines("subset and na.action choose the rows", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  least <- 0.5
  fit <- function(data) {
    naive_bayes(
      y ~ x + g, data,
      subset = z > least & g != "d", na.action = stats::na.omit, weights = w * 2
    )
  }
  expect_same_fit(fit(table), fit(rows))
})

test_on_engines("bad training data is named", {
  rows <- mixed_rows()
  table <- upload(con, rows)
  fails <- function(pattern, formula, ..., data = table) {
    expect_error(
      naive_bayes(formula, data, ...), pattern,
      class = "nbayes_error"
    )
  }
  fails("Inf or -Inf in column `log\\(u\\)`", y ~ x + log(u))
  fails("Inf or -Inf", y ~ I(1 / u), likelihood = "poisson")
  fails("negative count in column `x`", y ~ x, likelihood = "bernoulli")
  fails("`g` must hold numbers", y ~ g, likelihood = c(g = "gaussian"))
  fails("`weights` must be finite", y ~ z, weights = x)
  fails("total under 2", y ~ z, weights = w / 1000)
  fails("no order", y ~ z, weights = rows$w)
  fails("no rows to fit", y ~ x + g, data = dplyr::filter(table, id < 0))
  fails("no column for `height`", y ~ height)
  fails("is a classifier", x ~ z)
  fails("na.pass or na.omit", y ~ x, na.action = stats::na.fail)
  fails("needs the raw values", y ~ x, usekernel = TRUE, bw = "SJ")
  expect_warning(naive_bayes(g ~ x, table), "Dropped 20 rows")
  withr::local_options(nbayes.max_cells = 350)
  fails("most.*column `id`", y ~ g + id, likelihood = c(id = "categorical"))
  fails("response `id` has 4 or more", id ~ x)
})

test_on_engines("Parquet, CSV and Arrow data fit as in memory", {
  need_package("arrow")
  rows <- mixed_rows()
  files <- withr::local_tempfile(fileext = c(".parquet", ".csv"))
  arrow::write_parquet(rows, files[1L])
  utils::write.csv(rows, files[2L], row.names = FALSE, na = "")
  paths <- DBI::dbQuoteString(con, files)
  tables <- c(
    lapply(paths, function(path) from_sql(con, "SELECT * FROM", path)),
    list(arrow::to_duckdb(arrow::open_dataset(files[1L]), con))
  )
  local <- naive_bayes(y ~ x + z + g, rows)
  for (table in tables) {
    expect_same_fit(naive_bayes(y ~ x + z + g, table), local)
    expect_scores_as_in_memory(local, table, rows)
  }
}, engines = "DuckDB")

test_on_engines("weights that name a NULL are no weights", {
  rows <- mixed_rows()
  none <- NULL
  expect_same_fit(
    naive_bayes(y ~ x + g, upload(con, rows), weights = none),
    naive_bayes(y ~ x + g, rows)
  )
}, engines = "SQLite")
