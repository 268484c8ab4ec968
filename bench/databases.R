# Times a Gaussian fit on 10 features in Parquet, against the engine's own way.
#
#   Rscript bench/databases.R duckdb [rows]
#   .ci/databases Rscript bench/databases.R spark [rows]
#
# The default of 100 million rows for DuckDB takes 8 GB of temporary disk.
library(nbayes)
source(".ci/databases-connect.R")
source("bench/measure.R")

features <- paste0("x", 1:10)

# In a process of its own, so that its memory does not count.
write_parquet <- function(rows, features) {
  folder <- tempfile()
  dir.create(folder)
  callr::r(function(rows, features, folder) {
    con <- DBI::dbConnect(duckdb::duckdb())
    columns <- paste("RANDOM() + (range % 3) / 10 AS", features)
    for (part in 1:2) {
      DBI::dbExecute(con, sprintf(
        "COPY (SELECT CAST(range %% 3 AS INTEGER) AS y, %s FROM range(%.0f))
         TO '%s/%d.parquet'", toString(columns), rows / 2, folder, part
      ))
    }
  }, list(rows, features, folder))
  folder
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

bench_duckdb <- function(con, folder) {
  on.exit(DBI::dbDisconnect(con))
  DBI::dbExecute(con, sprintf(
    "CREATE VIEW events AS SELECT * FROM '%s/*.parquet'", folder
  ))
  events <- dplyr::tbl(con, "events")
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

bench_spark <- function(con, folder) {
  on.exit(DBI::dbDisconnect(con))
  events <- sparklyr::spark_read_parquet(con, "events", folder, memory = FALSE)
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

arguments <- commandArgs(trailingOnly = TRUE)
engine <- match.arg(c(arguments, "duckdb")[1L], c("duckdb", "spark"))
rows <- as.double(c(arguments[-1L], c(duckdb = 1e8, spark = 2e7)[engine])[1L])
cat(sprintf("%s, %.0f rows x %d features\n", engine, rows, length(features)))
folder <- write_parquet(rows, features)
switch(engine,
  duckdb = bench_duckdb(connectors$DuckDB(), folder),
  spark = bench_spark(connectors$Spark(), folder)
)
