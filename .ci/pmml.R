# Runs the PMML tests on PMML4S. The argument is the environment that has it.
home <- commandArgs(trailingOnly = TRUE)
jars <- Sys.glob(file.path(home, "lib/python*/site-packages/pypmml/jars/*.jar"))
program <- normalizePath(".ci/ScorePmml.java")

# A value as its type's letter and its text in hexadecimal, which needs no
# quoting.
encode <- function(x) {
  type <- if (is.character(x)) "s" else if (is.logical(x)) "b" else "d"
  text <- if (type == "d") sub("Inf", "Infinity", sprintf("%.17g", x)) else x
  absent <- is.na(x) & !(type == "d" & text == "NaN")
  hex <- function(own) paste(charToRaw(enc2utf8(own)), collapse = "")
  ifelse(absent, "-", paste0(type, vapply(as.character(text), hex, "")))
}

score_with_pmml4s <- function(file, rows) {
  lines <- do.call(paste, unname(lapply(rows, encode)))
  output <- system2(
    file.path(home, "bin/java"),
    shQuote(c(
      "-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1",
      "-cp", paste(jars, collapse = ":"), program, file
    )),
    input = c(paste(encode(names(rows)), collapse = " "), lines), stdout = TRUE
  )
  stopifnot(length(output) == nrow(rows))
  utils::read.delim(
    text = output,
    header = FALSE, quote = "", na.strings = "null", encoding = "UTF-8"
  )
}

options(nbayes.test_pmml_evaluator = score_with_pmml4s)
Sys.setenv(NBAYES_REQUIRE_ALL = "true", NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = "^adapter-pmml$", package = "nbayes", load_package = "installed",
  reporter = "check"
))
stopifnot(!results$skipped, results$warning == 0L)
