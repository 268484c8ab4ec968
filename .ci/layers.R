# A file may use its own layer and those below, and no files form a cycle.
# A file of R/ uses another when it refers to a name that the other defines,
# and a file of src/ when it includes the other.

# Patterns of file names, lowest layer first.
r_layers <- c(
  "RcppExports[.]", "base-", "column-", "term-", "stats-", "likelihood-",
  "likelihoods[.]", "rows-|sql-", "model-",
  "fit-|cv-|scorecard-|drift-|method-", "show-", "verb-",
  "compat-|adapter-|zzz[.]"
)
cpp_layers <- c(
  paste0("core/", c(
    "runtime", "data", "stats", "density", "score", "text", "metrics",
    "clusters", "fit"
  ), "/"),
  "bindings/|exports$", "RcppExports$"
)

layer_of <- function(file, layers) {
  match(TRUE, vapply(paste0("^(", layers, ")"), grepl, NA, file))
}

defined_names <- function(code) {
  assigns <- function(e) is.call(e) && identical(e[[1L]], quote(`<-`))
  targets <- lapply(Filter(assigns, code), `[[`, 2L)
  as.character(Filter(is.name, targets))
}

# Wrapped in a function, a file's own definitions count as local.
free_names <- function(code) {
  codetools::findGlobals(as.function(list(as.call(c(quote(`{`), code)))))
}

# One row for each name that the file `from` takes from the file `to`.
r_uses <- function(sources) {
  code <- lapply(sources, function(lines) as.list(str2expression(lines)))
  by_file <- function(find, role) {
    found <- lapply(code, find)
    file <- rep(names(code), lengths(found))
    rows <- data.frame(as.character(unlist(found)), file)
    stats::setNames(rows, c("name", role))
  }
  merge(by_file(free_names, "from"), by_file(defined_names, "to"))
}

# A header and the source of the same name are one unit.
unit_of <- function(file) sub("[.](h|cpp)$", "", file)

# One row for each header that the unit `from` includes from the unit `to`. R's
# own headers count as the bindings', so the core cannot include them.
cpp_uses <- function(sources) {
  include <- '^ *# *include *("([^"]+)"|<(R[a-zA-Z_]*[./][^>]*)>).*'
  found <- lapply(sources, grep, pattern = include, value = TRUE)
  lines <- as.character(unlist(found))
  own <- sub(include, "\\2", lines)
  uses <- data.frame(
    name = sub(include, "\\2\\3", lines),
    from = rep(unit_of(names(sources)), lengths(found)),
    to = ifelse(nzchar(own), unit_of(own), "bindings/R")
  )
  uses[uses$from != uses$to, ]
}

# Drops every use that starts or ends a chain, until only cycles are left.
in_cycles <- function(uses) {
  inner <- uses$from %in% uses$to & uses$to %in% uses$from
  if (all(inner)) uses else in_cycles(uses[inner, ])
}

find_faults <- function(files, uses, layers) {
  layer <- vapply(union(files, uses$to), layer_of, 1L, layers)
  uses <- uses[order(uses$from, uses$to), ]
  rise <- layer[uses$to] - layer[uses$from]
  describe <- function(kind, uses) {
    sprintf("%s: %s uses %s from %s", kind, uses$from, uses$name, uses$to)
  }
  # A cycle across layers has an upward use in it, which is the one to mend.
  c(
    sprintf("No layer: %s", names(layer)[is.na(layer)]),
    describe("Upward", uses[which(rise > 0L), ]),
    describe("Cycle", in_cycles(uses[which(rise == 0L), ]))
  )
}

# `sources` holds the lines of each file, under its name.
r_faults <- function(sources) {
  find_faults(names(sources), r_uses(sources), r_layers)
}

cpp_faults <- function(sources) {
  find_faults(unit_of(names(sources)), cpp_uses(sources), cpp_layers)
}

# The check must find each kind of fault, and nothing in sound code.
faults_of <- function(...) r_faults(list(...))
stopifnot(
  length(faults_of(
    "base-a.R" = "low <- function(high) high()",
    "verb-a.R" = "high <- function() low(side)",
    "verb-b.R" = "side <- 1"
  )) == 0L,
  identical(
    faults_of(
      "base-a.R" = "low <- function(x) lapply(x, high)",
      "verb-a.R" = "high <- function(x) x"
    ),
    "Upward: base-a.R uses high from verb-a.R"
  ),
  identical(
    faults_of(
      "sql-a.R" = "a <- function() b()", "sql-b.R" = "b <- function(x = d) x",
      "rows-d.R" = "d <- list(a)", "rows-e.R" = "e <- function() a()"
    ),
    paste("Cycle:", c(
      "rows-d.R uses a from sql-a.R", "sql-a.R uses b from sql-b.R",
      "sql-b.R uses d from rows-d.R"
    ))
  ),
  identical(faults_of("utils.R" = "a <- 1"), "No layer: utils.R")
)

includes <- function(...) {
  cpp_faults(lapply(list(...), function(header) paste("#include", header)))
}
stopifnot(
  length(includes(
    "core/data/a.cpp" = c('"core/data/a.h"', '"core/runtime/b.h"', "<vector>"),
    "bindings/c.cpp" = c('"core/data/a.h"', "<Rcpp/Lightest>")
  )) == 0L,
  identical(
    includes("core/data/a.h" = '"core/fit/b.h"'),
    "Upward: core/data/a uses core/fit/b.h from core/fit/b"
  ),
  identical(
    includes("core/fit/a.h" = "<Rinternals.h>"),
    "Upward: core/fit/a uses Rinternals.h from bindings/R"
  ),
  identical(
    includes(
      "core/score/a.cpp" = '"core/score/b.h"',
      "core/score/b.h" = '"core/score/a.h"'
    ),
    paste("Cycle:", c(
      "core/score/a uses core/score/b.h from core/score/b",
      "core/score/b uses core/score/a.h from core/score/a"
    ))
  ),
  identical(
    includes("core/utils.h" = '"../fit/b.h"'),
    paste("No layer:", c("core/utils", "../fit/b"))
  )
)

read_sources <- function(folder, pattern) {
  files <- list.files(folder, pattern, recursive = TRUE)
  stopifnot(length(files) > 0L)
  sources <- lapply(file.path(folder, files), readLines, encoding = "UTF-8")
  stats::setNames(sources, files)
}

r_sources <- read_sources("R", "[.]R$")
cpp_sources <- read_sources("src", "[.](h|cpp)$")
faults <- c(r_faults(r_sources), cpp_faults(cpp_sources))
writeLines(faults)
files <- length(r_sources) + length(cpp_sources)
cat(length(faults), "faults in", files, "files\n")
quit(status = as.integer(length(faults) > 0L))
