# Peak memory of a fit that reads a CSV file in chunks, at 10 and 100 chunks.
# From the repository's root: Rscript bench/chunks.R
source("bench/speed-workloads.R")

chunk_rows <- 50000L

write_chunks <- function(file, chunks) {
  workload <- make_workload("mixed", scale = chunk_rows / 1e6)
  chunk <- cbind(workload$x, y = workload$y)
  for (i in seq_len(chunks)) {
    numbers <- paste0("x", 1:10)
    chunk[numbers] <- lapply(workload$x[numbers], jitter, amount = 0.1)
    readr::write_csv(chunk, file, append = i > 1L, progress = FALSE)
  }
}

fit_in_chunks <- function(file, chunk_rows, usekernel) {
  source("bench/measure.R")
  model <- NULL
  peak <- 0
  add <- function(chunk, position) {
    model <<- if (is.null(model)) {
      nbayes::naive_bayes(y ~ ., chunk,
        usekernel = usekernel, keep_data = FALSE
      )
    } else {
      nbayes::nb_update(model, chunk)
    }
    # Not the pages of the file, which readr maps and the system can drop.
    peak <<- max(peak, process_megabytes("RssAnon"))
  }
  readr::read_csv_chunked(file, add,
    chunk_size = chunk_rows,
    col_types = readr::cols(), progress = FALSE
  )
  c(
    rows = stats::nobs(model), file_mb = file.size(file) / 2^20,
    peak_mb = peak,
    model_kb = length(serialize(model, NULL)) / 2^10
  )
}

for (chunks in c(10L, 100L)) {
  file <- tempfile(fileext = ".csv")
  write_chunks(file, chunks)
  cat("\n", chunks, " chunks\n", sep = "")
  print(round(t(vapply(c(gaussian = FALSE, kernel = TRUE), function(kernel) {
    callr::r(fit_in_chunks, list(file, chunk_rows, kernel))
  }, numeric(4L)))))
  unlink(file)
}
