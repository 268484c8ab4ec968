# Lints the files that are named as arguments.
files <- commandArgs(trailingOnly = TRUE)
invisible(loadNamespace("lintr"))

lint_files <- function(files) {
  lints <- parallel::mclapply(files, lintr::lint)
  stopifnot(vapply(lints, inherits, NA, "lints"))
  unlist(lapply(lints, unclass), recursive = FALSE)
}

# The package first, so that it cannot lean on what tests and benchmarks share.
own <- startsWith(files, "R/")
lints <- lint_files(files[own])
library(testthat)
shared <- "^tests/testthat/helper-|^bench/(measure|held-out.*|speed-.*)[.]R$"
for (file in grep(shared, files, value = TRUE)) source(file)
lints <- c(lints, lint_files(files[!own]))
for (lint in lints) print(lint)
cat(length(lints), "lints in", length(files), "files\n")

# R keeps the last of two definitions without a word.
top_level <- unlist(lapply(files[own], function(file) as.list(parse(file))))
defined <- lapply(Filter(is.call, top_level), `[[`, 2L)
for (name in defined[duplicated(defined)]) cat(name, "is defined twice\n")
quit(status = as.integer(length(lints) > 0L || anyDuplicated(defined) > 0L))
