# Reads one column of any type as numbers or as levels. Fitting, updating and
# predicting all come through here.

# The codes of core_column_kinds(). "other" needs a closer look.
column_kinds <- c(
  other = 1L, double = 2L, integer = 3L, logical = 4L, factor = 5L, text = 6L
)

# A bare vector or a factor. `labelled` says how to read haven's labelled
# vectors: as "labels", as "numbers", or by labels if every value has one.
plain_column <- function(column, name, rows, labelled = "either") {
  if (inherits(column, "POSIXlt")) column <- as.POSIXct(column)
  check_column_shape(column, name, rows)
  if (inherits(column, "integer64")) {
    check_installed("bit64", "to read an integer64 column")
    # bit64 warns of rounding past 16 digits, which no measurement has.
    column <- suppressWarnings(as.double(column))
  } else if (inherits(column, "haven_labelled")) {
    column <- read_labelled(column, labelled)
  }
  if (is.factor(column)) {
    dim(column) <- NULL
    return(column)
  }
  as.vector(unclass(column))
}

check_column_shape <- function(column, name, rows) {
  if (is.list(column)) {
    abort(
      "Column `", name, "` is a list column. Give it one value per row, for ",
      "example with unlist(), or leave it out."
    )
  }
  if (!typeof(column) %in% c("double", "integer", "logical", "character")) {
    abort(
      "Column `", name, "` is of type ", typeof(column),
      ". Convert it to numbers or to a factor, or leave it out."
    )
  }
  if (NCOL(column) != 1L) {
    abort(
      "Column `", name, "` is a matrix of ", count_of(NCOL(column), "column"),
      ". Give each its own column in the data, or pass the matrix as `x`."
    )
  }
  if (length(column) != rows) {
    abort(
      "Column `", name, "` has ", count_of(length(column), "value"),
      ", but the data has ", count_of(rows, "row"), "."
    )
  }
}

read_labelled <- function(column, labelled) {
  values <- as.vector(unclass(column))
  range <- attr(column, "na_range") %||% c(NA, NA)
  declared_missing <- function(x) {
    in_range <- x >= range[1L] & x <= range[2L]
    x %in% attr(column, "na_values") | (in_range & !is.na(in_range))
  }
  values[declared_missing(values)] <- NA
  labels <- sort(attr(column, "labels", exact = TRUE))
  labels <- labels[!declared_missing(labels)]
  unlabelled <- sort(unique(values[!values %in% labels]))
  by_label <- labelled == "labels" ||
    (labelled == "either" && length(unlabelled) == 0L)
  if (!by_label) {
    return(values)
  }
  names <- c(names(labels), value_labels(unlabelled))
  factor(match(values, c(labels, unlabelled)), seq_along(names), names)
}

instant_seconds <- c(Date = 86400, POSIXct = 1)
duration_seconds <- c(
  secs = 1, mins = 60, hours = 3600, days = 86400, weeks = 604800
)

time_unit <- function(column) {
  if (inherits(column, "Date")) {
    "Date"
  } else if (inherits(column, "POSIXt")) {
    "POSIXct"
  } else if (inherits(column, "difftime")) {
    units(column)
  } else {
    NA_character_
  }
}

# The column as numbers in the training `unit`, which is NA for plain numbers.
number_column <- function(column, name, rows, unit) {
  values <- plain_column(column, name, rows, labelled = "numbers")
  if (is.factor(values) || is.character(values)) {
    values <- numbers_from_labels(values, name)
  }
  given <- time_unit(column)
  if (is.na(unit) || is.na(given) || given == unit) {
    return(values)
  }
  instant <- c(given, unit) %in% names(instant_seconds)
  if (instant[1L] != instant[2L]) {
    kinds <- ifelse(instant, "dates", "durations")
    abort(
      "Column `", name, "` holds ", kinds[1L], ", but the model was fitted on ",
      kinds[2L], "."
    )
  }
  seconds <- c(instant_seconds, duration_seconds)
  values * seconds[[given]] / seconds[[unit]]
}

# A factor whose labels are all numbers is those numbers. Text never is, unless
# it is all missing.
numbers_from_labels <- function(column, name) {
  coded <- coded_column(column, name)
  numbers <- suppressWarnings(as.numeric(coded$labels))
  used <- code_counts(coded) > 0L & !is.na(coded$labels) &
    !is_blank(coded$labels)
  odd <- used & is.na(numbers) & !is.nan(numbers)
  if (any(odd) || any(used) && !is.factor(column)) {
    abort(
      "Column `", name, "` must hold numbers, but it holds ",
      if (is.factor(column)) "a factor" else "text", ", such as ",
      quote_values(coded$labels[c(which(odd), which(used))[1L]]),
      ". Convert it to numbers, or model it as \"categorical\"."
    )
  }
  numbers[coded$codes]
}

# The column as list(codes, labels): integer or logical codes, and the label of
# each code. Labels may repeat. `declared` says that they count even if unused,
# and `numbers` holds their values if they are numbers.
coded_column <- function(column, name, rows = NROW(column)) {
  if (!is.na(time_unit(column))) column <- as.character(column)
  if (inherits(column, "integer64")) {
    return(long_codes(column, name, rows))
  }
  if (is.object(column) && !is.factor(column) || !is.null(dim(column))) {
    column <- plain_column(column, name, rows, labelled = "labels")
  }
  check_column_shape(column, name, rows)
  if (is.factor(column)) {
    list(codes = column, labels = as.character(levels(column)), declared = TRUE)
  } else if (is.logical(column)) {
    list(codes = column, labels = c("FALSE", "TRUE"), declared = TRUE)
  } else if (is.character(column)) {
    codes <- core_encode_text(column)
    list(codes = codes, labels = levels(codes), declared = FALSE)
  } else {
    numbers <- sort(unique(column))
    numbers <- numbers[is.finite(numbers)]
    list(
      codes = match(column, numbers), labels = value_labels(numbers),
      declared = FALSE, numbers = numbers, infinite = any(is.infinite(column))
    )
  }
}

# read.csv() keeps a field of only spaces and tabs, and readr makes it NA.
is_blank <- function(labels) {
  grepl("^[ \t]*\\z", labels, perl = TRUE, useBytes = TRUE)
}

blanks_to_na <- function(column) {
  if (is.factor(column)) {
    blank <- is_blank(levels(column))
    if (any(blank)) levels(column)[blank] <- NA
  } else if (is.character(column)) {
    column[is_blank(column)] <- NA
  }
  column
}

# A double holds every whole number below this.
exact_limit <- 2^53

# As factor() labels them, except that long codes keep all their digits.
value_labels <- function(values) {
  labels <- as.character(values)
  if (is.double(values)) {
    long <- which(abs(values) >= 1e15 & abs(values) < 2^64)
    rounded <- as.numeric(labels[long]) != values[long]
    long <- long[rounded | abs(values[long]) >= exact_limit]
    labels[long] <- sprintf("%.0f", values[long])
  }
  labels
}

# Codes that would fall together as doubles are told apart by their digits.
long_codes <- function(column, name, rows) {
  present <- !is.na(plain_column(column, name, rows))
  distinct <- sort(unique(column[present]))
  numbers <- plain_column(distinct, name, length(distinct))
  long <- abs(numbers) >= exact_limit
  list(
    codes = bit64::match(column, distinct), declared = FALSE, numbers = numbers,
    labels = replace(value_labels(numbers), long, as.character(distinct)[long])
  )
}

# The distinct labels, in the order that factor() would give them. Sorting by
# the locale is far from linear, so over `most` labels stay as they came.
column_levels <- function(coded, most = Inf) {
  labels <- unique(coded$labels)
  is_text <- !coded$declared && is.null(coded$numbers)
  if (is_text && length(labels) <= most) sort(labels) else labels
}

# How often each code occurs.
code_counts <- function(coded) {
  codes <- if (is.logical(coded$codes)) coded$codes + 1L else coded$codes
  tabulate(codes, length(coded$labels))
}

# Codes as positions among their labels, also where they are logical.
whole_codes <- function(codes) as.integer(codes) + is.logical(codes)

match_levels <- function(coded, levels) {
  map <- match(coded$labels, levels)
  numbers <- if (is.logical(coded$codes)) 0:1 else coded$numbers
  if (anyNA(map) && !is.null(numbers)) {
    # 1e+05 and 100000 are one label, as are TRUE and 1.
    values <- suppressWarnings(as.numeric(levels))
    if (identical(levels, c("FALSE", "TRUE"))) values <- 0:1
    # Long codes match by their digits alone.
    values[abs(values) >= exact_limit & !grepl("e", levels, fixed = TRUE)] <- NA
    map[is.na(map)] <- match(numbers[is.na(map)], values)
  }
  map
}
