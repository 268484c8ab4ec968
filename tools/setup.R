# What demo.R and test.R share. Base R only: nothing else is installed yet.

# Moves to the user's own library when R's first one is not writable.
use_writable_library <- function() {
  if (file.access(.libPaths()[1], mode = 2) == 0) {
    return(invisible())
  }
  own <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(own, recursive = TRUE, showWarnings = FALSE)
  if (file.access(own, mode = 2) != 0) {
    stop(
      "Cannot write to the library ", own, ". Set the environment variable ",
      "R_LIBS_USER to a folder of your own.",
      call. = FALSE
    )
  }
  .libPaths(c(own, .libPaths()))
}

# The least version of each package that DESCRIPTION names in `fields`.
declared_versions <- function(root, fields) {
  listed <- read.dcf(file.path(root, "DESCRIPTION"), fields)
  entries <- trimws(unlist(strsplit(listed[!is.na(listed)], ",")))
  versions <- ifelse(
    grepl(">=", entries), gsub(".*>=|[ )]", "", entries), "0.0"
  )
  stats::setNames(versions, sub("[ (].*", "", entries))
}

# Loads nothing, since a loaded package cannot be replaced by a newer one.
lacking <- function(versions) {
  suffices <- function(package, least) {
    nzchar(system.file(package = package)) &&
      utils::packageVersion(package) >= least
  }
  unique(names(versions)[!mapply(suffices, names(versions), versions)])
}

install_lacking <- function(versions) {
  packages <- lacking(versions)
  if (length(packages) == 0) {
    return(invisible())
  }
  message("Installing ", toString(packages), " into ", .libPaths()[1])
  if ("@CRAN@" %in% getOption("repos", "@CRAN@")) {
    utils::chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  # testthat needs fs, which needs the system's libuv headers unless it is told
  # to build its own copy, with CMake.
  if (nzchar(Sys.which("cmake"))) Sys.setenv(USE_BUNDLED_LIBUV = "1")
  utils::install.packages(packages)
  failed <- lacking(versions)
  if (length(failed) > 0) {
    stop(
      "Could not install ", toString(failed), ". The cause is printed above.",
      call. = FALSE
    )
  }
}

# Installs the package at `root`, what it needs, and the `suggested` packages.
set_up <- function(root, suggested = character()) {
  use_writable_library()
  if (!nzchar(Sys.getenv("MAKEFLAGS"))) Sys.setenv(MAKEFLAGS = "-j2")
  install_lacking(c(
    declared_versions(root, c("Imports", "LinkingTo")),
    declared_versions(root, "Suggests")[suggested]
  ))
  message("Installing nbayes into ", .libPaths()[1])
  status <- tools::Rcmd(
    c("INSTALL", "-l", shQuote(.libPaths()[1]), shQuote(root))
  )
  if (status != 0) {
    stop("Could not install nbayes. The cause is printed above.", call. = FALSE)
  }
}
