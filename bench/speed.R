# Times nbayes beside e1071, naivebayes, fastNaiveBayes and scikit-learn, after
# checking that their answers agree. From the repository's root:
#
#   Rscript bench/speed.R                 everything
#   Rscript bench/speed.R dense text      some workloads, `variants` or `fitted`
#   Rscript bench/speed.R save ...        also update vignettes/speed-*.csv
#   Rscript bench/speed.R lib=A lib=B     nbayes alone, from each library
#
# scikit-learn runs if the Python that NBAYES_PYTHON names, or python3, has it.
source("bench/measure.R")
source("bench/speed-workloads.R")
source("bench/speed-sklearn.R")
source("bench/speed-fitted.R")
source("bench/speed-compare.R")
options(width = 120L)

first_rows <- function(x, count) x[seq_len(min(count, nrow(x))), , drop = FALSE]

# The peers read kernel densities off a grid and hold its end values, so those
# are compared by the typical row. Everything else is compared by the worst.
check_agreement <- function(workload, models) {
  x <- first_rows(workload$x, min(workload$contenders$e1071$most_rows, 2000L))
  # fastNaiveBayes underflows to all zeros on a whole document, so drop words.
  if (isS4(x)) x@x[seq_along(x@x) %% 3L > 0L] <- 0
  prob <- Map(
    function(one, model) one$predict(model, x),
    workload$contenders, models
  )
  for (peer in setdiff(names(prob), "nbayes")) {
    gap <- abs(as.matrix(prob[[peer]]) - prob$nbayes)
    agrees <- if (isTRUE(workload$approximate)) {
      stats::quantile(gap, 0.99) < 0.005
    } else {
      max(gap) < 1e-9
    }
    if (!isTRUE(agrees)) stop(peer, " differs from nbayes by ", max(gap))
  }
}

# Our call as it is, on one thread, and without AVX2.
our_runs <- function(run) {
  with_option <- function(...) function() withr::with_options(list(...), run())
  list(
    nbayes = run, one_thread = with_option(nbayes.threads = 1L),
    baseline = with_option(nbayes.baseline = TRUE)
  )
}

time_fit <- function(workload) {
  fits <- lapply(workload$contenders, `[[`, "fit")
  median_seconds(c(our_runs(fits$nbayes), fits[names(fits) != "nbayes"]))
}

time_predict <- function(contenders, models, x) {
  rows <- vapply(contenders, function(one) min(one$most_rows, nrow(x)), 0)
  runs <- Map(function(one, model, count) {
    new <- if (count < nrow(x)) first_rows(x, count) else x
    function() one$predict(model, new)
  }, contenders, models, rows)
  peers <- setdiff(names(runs), "nbayes")
  seconds <- median_seconds(c(our_runs(runs$nbayes), runs[peers]))
  replace(seconds, peers, seconds[peers] * nrow(x) / rows[peers])
}

r_peers <- c("e1071", "naivebayes", "fastNaiveBayes")

time_row <- function(task, seconds, read = NA) {
  columns <- c("nbayes", "one_thread", "baseline", r_peers, "sklearn")
  times <- stats::setNames(as.list(seconds[columns]), columns)
  data.frame(task, times, read)
}

time_workload <- function(name) {
  workload <- make_workload(name)
  contenders <- workload$contenders
  models <- lapply(contenders, function(one) one$fit())
  check_agreement(workload, models)
  python <- time_sklearn(workload, models$nbayes)
  fit <- c(time_fit(workload), sklearn = python[["fit"]])
  if (name == "iris") {
    return(time_row("iris fit", fit))
  }
  predict <- c(
    time_predict(contenders, models, workload$x),
    sklearn = python[["predict"]]
  )
  read <- read_seconds(workload$x)
  rbind(
    time_row(paste(name, "fit"), fit, read),
    time_row(paste(name, "predict"), predict, read),
    if (name == "mixed") {
      time_row("one row", time_predict(contenders, models, workload$x[1L, ]))
    }
  )
}

# Megabytes, each package in a new process.
memory_workload <- function(name) {
  peer <- peak_memory(name, "naivebayes")
  names(peer) <- paste0("naivebayes_", names(peer))
  data.frame(workload = name, t(c(peak_memory(name, "nbayes"), peer[3:4])))
}

variants <- utils::read.table(header = TRUE, text = "
  workload change                  arguments
  dense    'a tenth of the rows'    scale=0.1
  dense    'a tenth of the columns' columns=5L
  dense    '50 classes, not 5'      classes=50L
  dense    '100 classes, not 5'     classes=100L
  dense    '5% missing'             missing=0.05
  mixed    'a tenth of the rows'    scale=0.1
  mixed    '100 classes, not 5'     classes=100L
  mixed    'character columns'      text=TRUE
  mixed    '5% missing'             missing=0.05
  kernel   'a tenth of the rows'    scale=0.1
  kernel   '50 classes, not 5'      classes=50L
  kernel   '5% missing'             missing=0.05
  text     'a tenth of the rows'    scale=0.1
  text     '100 classes, not 20'    classes=100L
  wide     'a tenth of the columns' scale=0.1
")

fit_and_predict <- function(workload) {
  ours <- workload$contenders$nbayes
  model <- ours$fit()
  list(fit = ours$fit, predict = function() ours$predict(model, workload$x))
}

# Each variant's time over that of the plain workload, taken in turns with it.
time_variants <- function(rows) {
  plain <- fit_and_predict(make_workload(rows$workload[1L]))
  ratios <- vapply(rows$arguments, function(arguments) {
    arguments <- eval(str2lang(paste0("list(", arguments, ")")))
    changed <- do.call(make_workload, c(rows$workload[1L], arguments))
    seconds <- median_seconds(c(fit_and_predict(changed), plain))
    seconds[1:2] / seconds[3:4]
  }, numeric(2L))
  data.frame(rows[c("workload", "change")], t(ratios), row.names = NULL)
}

ratios <- function(times) {
  peer <- do.call(pmin, c(times[r_peers], na.rm = TRUE))
  data.frame(
    task = times$task, fastest_r_peer = peer / times$nbayes,
    one_thread = peer / times$one_thread, baseline = peer / times$baseline,
    sklearn = times$sklearn / times$nbayes
  )
}

# Replaces the rows that were measured, and keeps the others.
save_rows <- function(table, file) {
  saved <- if (file.exists(file)) utils::read.csv(file) else table
  key <- function(rows) do.call(paste, Filter(is.character, rows))
  saved[match(key(table), key(saved)), ] <- table
  utils::write.csv(saved, file, row.names = FALSE)
}

report <- function(title, table, file = NULL) {
  numbers <- vapply(table, is.numeric, NA)
  table[numbers] <- signif(table[numbers], 3L)
  cat("\n", title, "\n", sep = "")
  print(format(table, scientific = FALSE, drop0trailing = TRUE),
    row.names = FALSE
  )
  if (!is.null(file) && "save" %in% commandArgs(trailingOnly = TRUE)) {
    save_rows(table, file.path("vignettes", file))
  }
}

run_each <- function(items, run) do.call(rbind, lapply(items, run))

parts <- setdiff(commandArgs(trailingOnly = TRUE), "save")
libraries <- sub("^lib=", "", grep("^lib=", parts, value = TRUE))
parts <- grep("^lib=", parts, value = TRUE, invert = TRUE)
all_parts <- c(names(workloads), "variants", "fitted")
if (length(parts) == 0L) parts <- all_parts
stopifnot(parts %in% all_parts)
chosen <- intersect(parts, names(workloads))
if (length(libraries) > 0L) {
  compared <- run_each(chosen, function(name) compare_workload(name, libraries))
  report("Median milliseconds", compared)
  quit()
}
print_machine(c(
  "nbayes", if (length(chosen) > 0L) r_peers,
  if ("fitted" %in% parts) "lightgbm"
))
if (length(chosen) > 0L) {
  times <- run_each(chosen, time_workload)
  report("Median seconds", times, "speed-times.csv")
  report("The other's time over ours", ratios(times))
}
if (any(chosen != "iris")) {
  memory <- run_each(setdiff(chosen, "iris"), memory_workload)
  report("Megabytes; a call's are its peak growth", memory, "speed-memory.csv")
}
if ("variants" %in% parts) {
  by_workload <- split(variants, variants$workload)[unique(variants$workload)]
  growth <- run_each(by_workload, time_variants)
  report("Time over that of the plain workload", growth, "speed-variants.csv")
}
if ("fitted" %in% parts) {
  report("Median seconds to predict", time_fitted(), "speed-fitted.csv")
}
