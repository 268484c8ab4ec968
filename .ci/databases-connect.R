# Connections to the engines that .ci/databases starts.

connect_spark <- function() {
  master <- Sys.getenv("NBAYES_SPARK")
  stopifnot(startsWith(master, "spark://127.0.0.1:"))
  config <- sparklyr::spark_config()
  config$sparklyr.gateway.address <- "127.0.0.1"
  config$sparklyr.gateway.port <- as.integer(Sys.getenv("NBAYES_SPARK_GATEWAY"))
  config$sparklyr.gateway.routing <- FALSE
  config$sparklyr.connect.enablehivesupport <- FALSE
  config$sparklyr.connect.timeout <- 300
  # The gateway opens its port for a moment to try it, and drops any caller.
  config$sparklyr.gateway.wait <- 3
  con <- sparklyr::spark_connect(master, config = config)
  # The driver counts as one.
  executors <- function() {
    context <- sparklyr::spark_context(con)
    length(sparklyr::invoke(context, "getExecutorMemoryStatus")) - 1L
  }
  for (second in 1:300) if (executors() < 2L) Sys.sleep(1)
  stopifnot(executors() == 2L)
  con
}

connectors <- list(
  SQLite = function() DBI::dbConnect(RSQLite::SQLite(), ":memory:"),
  DuckDB = function() {
    DBI::dbConnect(duckdb::duckdb(config = list(threads = "2")))
  },
  PostgreSQL = function(...) {
    stopifnot(Sys.getenv("PGHOST") == "127.0.0.1")
    DBI::dbConnect(RPostgres::Postgres(), ...)
  },
  Spark = connect_spark
)
