check_flag <- function(value, name) {
  single <- (is.logical(value) || is.numeric(value)) && length(value) == 1L
  if (!single || is.na(value) || (value != 0 && value != 1)) {
    abort("`", name, "` must be TRUE or FALSE, not ", describe(value), ".")
  }
  value[[1L]] == 1
}

is_number <- function(value) {
  is.numeric(value) && length(value) == 1L && is.finite(value)
}

is_string <- function(value) {
  is.character(value) && length(value) == 1L && !is.na(value)
}

check_number <- function(value, name, positive = FALSE) {
  if (!is_number(value) || value < 0 || (positive && value == 0)) {
    abort(
      "`", name, "` must be one number, ",
      if (positive) "above 0" else "0 or more", ", not ", describe(value), "."
    )
  }
  as.double(value)
}

check_count <- function(value, name, least = 1L) {
  whole <- is_number(value) && value == trunc(value)
  if (!whole || value < least || value > .Machine$integer.max) {
    abort(
      "`", name, "` must be a whole number, ", least, " or more, not ",
      describe(value), "."
    )
  }
  as.integer(value)
}

# As match.arg(), with a classed error.
check_choice <- function(value, choices, name) {
  if (identical(value, choices)) {
    return(choices[1L])
  }
  single <- is.character(value) && length(value) == 1L
  position <- if (single) pmatch(value, choices) else NA
  if (is.na(position)) {
    abort(
      "`", name, "` must be ", quote_values(choices, most = 10L, last = "or"),
      ", not ", describe(value), "."
    )
  }
  choices[position]
}

# The names of `...`, with "" for those that have none. Nothing is evaluated.
dots_names <- function(...) {
  names(substitute(list(...)))[-1L] %||% character(...length())
}

# A warning by default, because the peers run scripts with stray arguments.
report_unknown <- function(given, known, signal = warn) {
  if (length(given) == 0L) {
    return(invisible())
  }
  named <- given[nzchar(given)]
  labels <- c(
    if (length(named) > 0L) quote_names(named),
    if (length(named) < length(given)) "one without a name"
  )
  known <- setdiff(known, named)
  distance <- utils::adist(named, known, ignore.case = TRUE)
  likely <- known[colSums(distance <= 3L & distance < nchar(named) * 0.8) > 0L]
  signal(
    "Unknown argument", if (length(given) > 1L) "s", ": ", enumerate(labels),
    ". ",
    if (length(likely) > 0L) {
      paste0("Did you mean ", quote_names(likely, last = "or"), "?")
    } else {
      "Remove it, or check its spelling."
    }
  )
}

check_installed <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort(
      "The ", package, " package is needed ", purpose,
      ". Run install.packages(\"", package, "\")."
    )
  }
}

find_class <- function(label, classes, name, allowed = seq_along(classes)) {
  single <- is.atomic(label) && length(label) == 1L
  position <- if (single) match(label, classes)
  if (!isTRUE(position %in% allowed)) {
    abort(
      "`", name, "` must be ", quote_values(classes[allowed], last = "or"),
      ", not ", describe(label), "."
    )
  }
  position
}

# A prior in the order of the classes, named by them, that sums to 1.
check_prior <- function(prior, classes) {
  valid <- is.numeric(prior) && all(is.finite(prior)) && all(prior >= 0)
  if (!valid || sum(prior) == 0) {
    abort(
      "`prior` must hold one probability per class, with none negative or ",
      "missing and not all 0."
    )
  }
  position <- match_classes(names(prior), length(prior), classes, "`prior`")
  stats::setNames(as.vector(prior)[position] / sum(prior), classes)
}

# Where each class stands among `count` entries: by name if they have names.
match_classes <- function(names, count, classes, what) {
  position <- if (is.null(names)) seq_along(classes) else match(classes, names)
  if (count != length(classes) || anyNA(position)) {
    abort(
      what, " must have one entry for each class: ", quote_values(classes),
      ". Found ",
      if (is.null(names)) count else quote_values(names), "."
    )
  }
  position
}

check_in_memory <- function(data, verb) {
  if (inherits(data, "tbl_lazy")) {
    abort(
      "`", verb, "()` needs rows in memory, and does not download a database ",
      "table. Bring the rows, or a sample of them, into R with ",
      "dplyr::collect(). ?nb_sql lists what works inside the database."
    )
  }
}
