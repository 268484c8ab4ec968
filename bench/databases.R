# Times fits on Parquet files, inside an engine.
#
#   Rscript bench/databases.R duckdb plain|semi [rows]
#   .ci/databases Rscript bench/databases.R spark plain|semi [rows]
#
# `plain` is a Gaussian fit on 10 features, against the engine's own way. Its
# 100 million rows for DuckDB take 8 GB of temporary disk. `semi` is a
# semi-naive fit on two numbers that interact and a factor of 4,000 levels. At
# its default size it writes its line of vignettes/database-fits.csv.
library(nbayes)
source(".ci/databases-connect.R")
source("bench/measure.R")

features <- paste0("x", 1:10)

# Queries of %.0f rows. `truth` is the probability that y is 1.
queries <- list(
  plain = paste0(
    "SELECT CAST(range %% 3 AS INTEGER) AS y, ",
    toString(paste("RANDOM() + (range %% 3) / 10 AS", features)),
    " FROM range(%.0f)"
  ),
  semi = "
    SELECT CAST(RANDOM() < truth AS INTEGER) AS y, a, b, 's' || code AS shop,
      CAST(truth AS FLOAT) AS truth
    FROM (
      SELECT *, 1 / (1 + EXP(1 - SIN(3 * a) - a * b - SIN(code))) AS truth
      FROM (
        SELECT 2 * RANDOM() - 1 AS a, 2 * RANDOM() - 1 AS b,
          CAST(FLOOR(4000 * RANDOM()) AS INTEGER) AS code
        FROM range(%.0f)))"
)

# In a process of its own, so that its memory does not count.
write_parquet <- function(query, rows) {
  folder <- tempfile()
  dir.create(folder)
  callr::r(function(query, folder) {
    con <- DBI::dbConnect(duckdb::duckdb(config = list(threads = "2")))
    for (file in file.path(folder, c("1.parquet", "2.parquet"))) {
      DBI::dbExecute(con, sprintf("COPY (%s) TO '%s'", query, file))
    }
  }, list(sprintf(query, rows / 2), folder))
  folder
}

open_parquet <- function(con, folder) {
  if (inherits(con, "spark_connection")) {
    return(sparklyr::spark_read_parquet(con, "events", folder, memory = FALSE))
  }
  DBI::dbExecute(con, sprintf(
    "CREATE VIEW events AS SELECT * FROM '%s/*.parquet'", folder
  ))
  dplyr::tbl(con, "events")
}

# The contenders take turns, after one run each to warm up.
race <- function(contenders, runs = 5L) {
  seconds <- replicate(runs + 1L, vapply(contenders, function(run) {
    system.time(suppressMessages(run()))[["elapsed"]]
  }, 0))
  medians <- apply(seconds[, -1L], 1L, stats::median)
  print(round(cbind(
    first_s = seconds[, 1L], median_s = medians, ratio = medians / medians[1L]
  ), 2L))
}

fitted_sd <- function(model) {
  vapply(model$tables, function(table) table["sd", ], numeric(3L))
}

bench_duckdb <- function(con, events) {
  by_hand <- function() {
    DBI::dbGetQuery(con, sprintf(
      "SELECT y, COUNT(*), %s, %s FROM events GROUP BY y ORDER BY y",
      toString(sprintf("AVG(%s)", features)),
      toString(sprintf("STDDEV_SAMP(%1$s) AS %1$s", features))
    ))
  }
  fit <- function() naive_bayes(y ~ ., events)
  race(list("hand-written query" = by_hand, nbayes = fit))
  gap <- fitted_sd(suppressMessages(fit())) - as.matrix(by_hand()[features])
  cat("Largest difference in an sd:", format(max(abs(gap))), "\n")
  cat(sprintf(
    "Peak memory of the R process, DuckDB included: %.0f MB\n",
    process_megabytes("VmHWM")
  ))
}

bench_spark <- function(con, events) {
  # sparklyr's wrapper does not offer the Gaussian model.
  estimator <- con |>
    sparklyr::invoke_new("org.apache.spark.ml.classification.NaiveBayes") |>
    sparklyr::invoke("setModelType", "gaussian") |>
    sparklyr::invoke("setLabelCol", "y")
  vectors <- sparklyr::ft_vector_assembler(events, features, "features") |>
    sparklyr::spark_dataframe()
  spark_ml <- function() sparklyr::invoke(estimator, "fit", vectors)
  fit <- function() naive_bayes(y ~ ., events)
  race(list("Spark ML" = spark_ml, nbayes = fit))
  means <- suppressMessages(fit())$tables |>
    vapply(function(table) table["mean", ], numeric(3L))
  theta <- spark_ml() |>
    sparklyr::invoke("theta") |>
    sparklyr::invoke("toArray")
  gap <- means - unlist(theta)
  cat("Largest difference in a mean:", format(max(abs(gap))), "\n")
}

# The scans are counted from the fit's messages, which start after five seconds.
bench_semi <- function(engine, events, rows) {
  scans <- NA
  note_scan <- function(condition) {
    scans <<- as.integer(strsplit(conditionMessage(condition), " ")[[1L]][2L])
  }
  gc(reset = TRUE)
  seconds <- system.time(model <- withCallingHandlers(
    semi_naive_bayes(y ~ a + b + shop, events),
    message = note_scan
  ))[["elapsed"]]
  heap <- gc()
  process <- process_megabytes("VmHWM")
  print(model)
  con <- DBI::dbConnect(duckdb::duckdb(config = list(threads = "2")))
  on.exit(DBI::dbDisconnect(con))
  new <- DBI::dbGetQuery(con, sprintf(queries$semi, 5e5))
  truth <- cbind(1 - new$truth, new$truth)
  excess <- truth * (log(truth) - predict(model, new, "log_prob"))
  data.frame(
    engine, rows,
    seconds = round(seconds), scans,
    heap_mb = round(sum(heap[, ncol(heap)])), process_mb = round(process),
    excess_log_loss = signif(sum(excess) / nrow(new), 2L)
  )
}

save_line <- function(line, file = "vignettes/database-fits.csv") {
  lines <- if (file.exists(file)) utils::read.csv(file)
  lines <- rbind(lines[lines$engine != line$engine, ], line)
  utils::write.csv(lines[order(lines$engine), ], file, row.names = FALSE)
}

arguments <- commandArgs(trailingOnly = TRUE)
engines <- c(duckdb = "DuckDB", spark = "Spark")
engine <- engines[[match.arg(c(arguments, "duckdb")[1L], names(engines))]]
kind <- match.arg(c(arguments[-1L], "plain")[1L], names(queries))
usual_rows <- list(
  plain = c(DuckDB = 1e8, Spark = 2e7), semi = c(DuckDB = 1e8, Spark = 1e7)
)
rows <- as.double(c(arguments[-(1:2)], usual_rows[[kind]][engine])[1L])
cat(sprintf("%s, %s, %.0f rows\n", engine, kind, rows))
folder <- write_parquet(queries[[kind]], rows)
con <- connectors[[engine]]()
events <- open_parquet(con, folder)
if (kind == "plain") {
  switch(engine, DuckDB = bench_duckdb, Spark = bench_spark)(con, events)
} else {
  print(line <- bench_semi(engine, events, rows))
  if (rows == usual_rows$semi[[engine]]) save_line(line)
}
DBI::dbDisconnect(con)
