# Skips a test whose optional packages are absent. CI sets NBAYES_REQUIRE_ALL,
# under which that is a failure: a skipped test proves nothing.
need_package <- function(...) {
  for (package in c(...)) {
    if (suppressMessages(requireNamespace(package, quietly = TRUE))) next
    if (identical(Sys.getenv("NBAYES_REQUIRE_ALL"), "true")) {
      stop("The optional package ", package, " is not installed.")
    }
    testthat::skip(paste(package, "is not installed"))
  }
}

# A data set of an optional package.
package_data <- function(name, package) {
  need_package(package)
  place <- new.env()
  utils::data(list = name, package = package, envir = place)
  as.data.frame(place[[name]])
}
