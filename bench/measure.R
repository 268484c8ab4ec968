# How the benchmarks measure time and memory. The memory figures need Linux.

seconds_per_call <- function(run, calls) {
  gc()
  start <- Sys.time()
  for (i in seq_len(calls)) run()
  as.double(Sys.time() - start, units = "secs") / calls
}

# The runs take turns, so that a change in the machine's load reaches them all.
# A quick one is repeated for 0.2 s a turn, and so pays for its own garbage.
# There are 7 turns, but 3 for a run of over 2 s, and 1 for one of over 15 s.
median_seconds <- function(runs) {
  first <- vapply(runs, seconds_per_call, 0, 1L)
  seconds <- matrix(first, length(runs), 7L, dimnames = list(names(runs)))
  for (turn in 2:7) {
    due <- first < if (turn %in% c(4L, 7L)) 15 else 2
    seconds[, turn] <- NA
    seconds[due, turn] <-
      as.double(Map(seconds_per_call, runs[due], ceiling(0.2 / first[due])))
  }
  apply(seconds, 1L, stats::median, na.rm = TRUE)
}

# The floor: one thread reads each byte of the input once.
read_seconds <- function(x) {
  add_up <- Rcpp::cppFunction("
    double add_up(Rcpp::List parts) {
      unsigned long long sums[4] = {};
      for (SEXP part : parts) {
        const bool real = TYPEOF(part) == REALSXP;
        const R_xlen_t words = Rf_xlength(part) / (real ? 1 : 2);
        auto word = static_cast<const unsigned long long*>(DATAPTR_RO(part));
        for (R_xlen_t i = 0; i + 4 <= words; i += 4) {
          for (int j = 0; j < 4; ++j) sums[j] += word[i + j];
        }
      }
      return sums[0] + sums[1] + sums[2] + sums[3];
    }")
  parts <- if (isS4(x)) list(x@i, x@x) else if (is.list(x)) x else list(x)
  unname(median_seconds(list(function() add_up(parts))))
}

process_megabytes <- function(field) {
  line <- grep(paste0("^", field), readLines("/proc/self/status"), value = TRUE)
  as.double(gsub("[^0-9]", "", line)) / 1024
}

# How far the process grows during a call, garbage and C++ buffers included.
peak_growth <- function(run) {
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- process_megabytes("VmRSS")
  run()
  process_megabytes("VmHWM") - before
}

# In a new process whose allocator returns what is freed, so that a call cannot
# hide in memory that an earlier one left behind.
peak_memory <- function(name, package) {
  callr::r(function(name, package) {
    source("bench/measure.R")
    source("bench/speed-workloads.R")
    workload <- make_workload(name)
    one <- workload$contenders[[package]]
    # A small run first, which loads the package's code.
    small <- make_workload(name, scale = 0.01)
    warm <- small$contenders[[package]]
    warm$predict(warm$fit(), small$x)

    model <- prob <- NULL
    fit <- peak_growth(function() model <<- one$fit())
    predict <- peak_growth(function() prob <<- one$predict(model, workload$x))
    class <- if (package == "nbayes") {
      peak_growth(function() stats::predict(model, workload$x))
    }
    megabytes <- function(x) as.double(utils::object.size(x)) / 2^20
    c(
      input = megabytes(workload$x), result = megabytes(prob), fit = fit,
      predict = predict, class = class
    )
  }, list(name, package), env = c(MALLOC_MMAP_THRESHOLD_ = "65536"))
}

print_machine <- function(packages) {
  processor <- grep("^model name", readLines("/proc/cpuinfo"), value = TRUE)
  versions <- vapply(packages, getNamespaceVersion, "")
  writeLines(c(
    paste(length(processor), "cores of", sub(".*: ", "", processor[1L])),
    paste0(R.version.string, "; ", toString(paste(packages, versions)))
  ))
}
