# Times the nbayes of several libraries on the same workloads. Each has a
# process of its own, and they take turns.

# Runs in a library's process, and leaves its calls there as `runs`.
prepare_runs <- function(library, name) {
  loadNamespace("nbayes", lib.loc = library)
  source("bench/measure.R")
  source("bench/speed-workloads.R")
  workload <- make_workload(name)
  ours <- workload$contenders$nbayes
  model <- ours$fit()
  row <- workload$x[1L, ]
  runs <- list(
    fit = ours$fit, predict = function() ours$predict(model, workload$x)
  )
  if (name == "mixed") runs[["one row"]] <- function() ours$predict(model, row)
  assign("runs", runs, globalenv())
  list(
    first = vapply(runs, seconds_per_call, 0, 1L),
    prob = utils::head(runs$predict(), 10000L)
  )
}

# Each library's median milliseconds, and how far its probabilities are from
# those of the first.
compare_workload <- function(name, libraries) {
  sessions <- lapply(libraries, function(library) callr::r_session$new())
  on.exit(for (session in sessions) session$close())
  prepared <- Map(function(session, library) {
    session$run(prepare_runs, list(library, name))
  }, sessions, libraries)
  calls <- ceiling(0.2 / prepared[[1L]]$first)
  turn <- function(session) {
    session$run(function(calls) {
      mapply(seconds_per_call, get("runs", globalenv()), calls)
    }, list(calls))
  }
  seconds <- replicate(7L, vapply(sessions, turn, calls))
  times <- 1000 * apply(seconds, 1:2, stats::median)
  colnames(times) <- make.unique(basename(libraries))
  gaps <- vapply(prepared, function(own) {
    max(abs(own$prob - prepared[[1L]]$prob))
  }, 0)
  data.frame(
    task = paste(name, names(calls)), times, largest_gap = max(gaps),
    row.names = NULL, check.names = FALSE
  )
}
