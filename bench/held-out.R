# What the benchmarks of accuracy share.

# A package that is not installed is downloaded, for its data alone.
package_table <- function(name, package) {
  place <- new.env()
  if (nzchar(system.file(package = package))) {
    utils::data(list = name, package = package, envir = place)
  } else {
    if ("@CRAN@" %in% getOption("repos", "@CRAN@")) {
      utils::chooseCRANmirror(ind = 1L, local.only = TRUE)
    }
    source <- utils::download.packages(package, tempdir(), quiet = TRUE)[, 2L]
    utils::untar(source, exdir = tempdir())
    folder <- file.path(tempdir(), package, "data")
    load(list.files(folder, paste0("^", name, "[.]"), full.names = TRUE), place)
  }
  as.data.frame(place[[name]])
}

read_data_set <- function(about, prepare = identity) {
  data <- prepare(package_table(about$name, about$package))
  data <- data[!is.na(data[[about$response]]), ]
  dropped <- c(about$response, strsplit(about$drop, ",")[[1L]])
  list(
    x = data[setdiff(names(data), dropped)],
    y = factor(data[[about$response]], ordered = FALSE)
  )
}

deal_five <- function(y) {
  set.seed(1)
  stats::ave(seq_along(y), y, FUN = function(i) sample(rep_len(1:5, length(i))))
}

nbayes_prob <- function(fit, ...) {
  function(x, y, new) stats::predict(fit(x, y, ...), new, type = "prob")
}

processor_time <- function(run) {
  sum(system.time(run, gcFirst = FALSE)[c("user.self", "sys.self")])
}

# On these of five stratified `folds`.
score_on_folds <- function(contender, x, y, folds) {
  fold <- deal_five(y)
  prob <- matrix(NA_real_, length(y), nlevels(y))
  seconds <- 0
  # A contender pays for its own garbage, and not for the last one's.
  gc()
  for (k in folds) {
    out <- fold == k
    rows <- list(x[!out, ], droplevels(y[!out]), x[out, ])
    seconds <- seconds + processor_time(
      found <- suppressWarnings(do.call(contender, rows))
    )
    prob[out, ] <- 0
    prob[out, levels(y) %in% levels(rows[[2L]])] <- found
  }
  scored <- which(!is.na(prob[, 1L]))
  truth <- as.integer(y)[scored]
  data.frame(
    accuracy = mean(max.col(prob[scored, ], "first") == truth),
    log_loss = -mean(log(pmax(prob[cbind(scored, truth)], 1e-15))),
    seconds = seconds
  )
}

# folds(rows) gives the folds to score in a data set of that size.
score_data_sets <- function(sets, read, contenders, folds) {
  do.call(rbind, lapply(split(sets, seq_len(nrow(sets))), function(about) {
    data <- read(about)
    rows <- nrow(data$x)
    scores <- lapply(contenders, score_on_folds, data$x, data$y, folds(rows))
    data.frame(
      part = about$part, data = c(about$label, about$name)[1L], rows = rows,
      features = ncol(data$x), classes = nlevels(data$y),
      method = names(contenders), round(do.call(rbind, scores), 4L),
      row.names = NULL
    )
  }))
}

print_scores <- function(scores) {
  for (part in split(scores, factor(scores$part, unique(scores$part)))) {
    for (measure in c("accuracy", "log_loss", "seconds")) {
      table <- tapply(part[[measure]], lapply(
        part[c("data", "method")], function(x) factor(x, unique(x))
      ), sum)
      cat("\n", measure, ", ", part$part[1L], " data sets\n", sep = "")
      print(round(rbind(table, mean = colMeans(table)), 3L))
    }
  }
}

save_figures <- function(figures, name) {
  path <- paste0("vignettes/accuracy-", name, ".csv")
  utils::write.csv(figures, path, row.names = FALSE, quote = FALSE)
  figures
}
