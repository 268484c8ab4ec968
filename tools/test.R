# Installs nbayes and what its tests need, then tests the installed package.
# Tests of a heavy optional package are skipped unless it is there already.
#
#   Rscript tools/test.R              every test
#   Rscript tools/test.R 'laws|fit'   the test files whose names match

# Rscript writes each space of the script's path as "~+~".
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
root <- dirname(dirname(normalizePath(gsub("~+~", " ", script, fixed = TRUE))))
source(file.path(root, "tools", "setup.R"))
set_up(root, c(
  "testthat", "callr", "withr",
  # The peers, and data to compare them on.
  "e1071", "naivebayes", "mlbench", "kernlab", "modeldata",
  # Sparse matrices, other tables and columns, tidy(), and SQLite.
  "Matrix", "data.table", "bit64", "hms", "generics", "tibble", "RSQLite",
  "dbplyr"
))

explain_skips <- function(absent) {
  if (length(absent) == 0) {
    return(invisible())
  }
  cat(
    "\nTests are skipped where they need an optional package. To run them all,",
    "run this in R, and then this script again:\n",
    sep = "\n"
  )
  call <- paste0("install.packages(c(", toString(dQuote(absent, FALSE)), "))")
  cat(strwrap(call, 78, indent = 2, exdent = 4), "", sep = "\n")
}

# Without this, testthat skips the snapshots.
Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
tests <- as.data.frame(testthat::test_dir(
  file.path(root, "tests", "testthat"),
  filter = if (length(pattern) > 0) paste(pattern, collapse = "|"),
  reporter = "summary", stop_on_failure = FALSE,
  package = "nbayes", load_package = "installed"
))

# The `error` column misses an error that a warning or a clean-up follows.
is_broken <- function(results) {
  kinds <- c("expectation_failure", "expectation_error")
  any(vapply(results, inherits, logical(1), kinds))
}
failed <- tests$error | vapply(tests$result, is_broken, logical(1))
skipped <- tests$skipped & !failed
passed <- !failed & !skipped
if (any(skipped)) explain_skips(lacking(declared_versions(root, "Suggests")))
cat(sprintf(
  "%d passed, %d failed, %d skipped\n", sum(passed), sum(failed), sum(skipped)
))
quit(status = as.integer(any(failed) || !any(passed)))
