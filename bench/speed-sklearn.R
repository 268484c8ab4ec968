# Hands a workload to scikit-learn, through raw files.

python <- Sys.getenv("NBAYES_PYTHON", "python3")

has_sklearn <- function() {
  status <- suppressWarnings(
    system2(python, c("-c", shQuote("import sklearn")), stderr = FALSE)
  )
  status == 0L
}

# Seconds to fit and to predict, or NA, once its answers agree with `model`'s.
time_sklearn <- function(workload, model) {
  if (is.null(workload$sklearn) || !has_sklearn()) {
    return(c(fit = NA, predict = NA))
  }
  folder <- withr::local_tempdir()
  x <- workload$x
  arrays <- if (isS4(x)) list(x = x@x, i = x@i, p = x@p) else list(x = c(x))
  arrays$y <- as.integer(workload$y)
  for (name in names(arrays)) writeBin(arrays[[name]], file.path(folder, name))
  arguments <- c("bench/speed-sklearn.py", shQuote(folder), workload$sklearn)
  output <- system2(python, arguments, stdout = TRUE)
  cat("scikit-learn", output[1L], "\n")

  ours <- t(stats::predict(model, x[1:2000, ], type = "prob"))
  theirs <- readBin(file.path(folder, "prob"), "double", length(ours))
  # GaussianNB divides by n where R divides by n - 1.
  stopifnot(max(abs(ours - theirs)) < if (isS4(x)) 1e-9 else 1e-4)
  stats::setNames(as.double(output[2:3]), c("fit", "predict"))
}
