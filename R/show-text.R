# Printing that the verbs share.

# Numbers with a common number of decimals, and 3 digits for the largest.
format_digits <- function(x, flag = "") {
  largest <- max(abs(x[is.finite(x)]), 0)
  if (largest >= 1e6 || (largest > 0 && largest < 1e-5)) {
    return(formatC(x, digits = 3L, format = "g", flag = flag))
  }
  decimals <- if (largest > 0) max(2 - floor(log10(largest)), 2) else 0
  formatC(x, digits = decimals, format = "f", flag = flag)
}

# Prints columns of text, with those named in `left` aligned to the left.
print_columns <- function(table, left, ...) {
  for (name in intersect(left, names(table))) {
    padded <- format(c(name, table[[name]]))
    table[[name]] <- padded[-1L]
    names(table)[names(table) == name] <- padded[1L]
  }
  print(table, row.names = FALSE, ...)
}

format_call <- function(call) {
  lines <- deparse(call, width.cutoff = 65L, nlines = 4L)
  if (length(lines) > 3L) c(lines[1:2], "    ...") else lines
}

# The value of each line of effects, or both values if it is a pair's.
effect_labels <- function(effects) {
  labels <- effects$value
  paired <- which(!is.na(effects[["value2"]]))
  labels[paired] <- paste0(labels[paired], ", ", effects$value2[paired])
  labels
}

# Which rows of a database a model was fitted on, or NULL.
origin_line <- function(origin) {
  if (is.null(origin)) {
    return(NULL)
  }
  paste0(
    "From ", origin$engine, ": ",
    if (origin$sample < origin$rows) {
      paste0("a sample of ", format_count(origin$sample), ", then sums over ")
    },
    "all ", count_of(origin$rows, "row")
  )
}

# How the rows were grouped, or NULL: see describe_clusters().
cluster_lines <- function(clusters) {
  if (is.null(clusters)) {
    return(NULL)
  }
  if (is.null(clusters$named_by)) {
    return(paste("Groups:", format_count(clusters$count)))
  }
  strwrap(width = 78L, exdent = 2L, paste0(
    "Groups: rows that are equal in ", quote_names(clusters$named_by),
    " share a class, and were taken for ", count_of(clusters$count, "subject"),
    ". To overrule this, give `groups`: the true ones, or the row numbers."
  ))
}
