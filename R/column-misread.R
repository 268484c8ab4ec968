# Numbers and dates that came as text, and so were fitted as categories.

# With any currency, percent sign and separators. Accounts put a negative number
# in brackets.
number_pattern <- paste0(
  "^[\\h\\p{Sc}(+-]*([0-9]+([.,'\\h][0-9]{3}|,[0-9]{2})*([.,][0-9]+)?",
  "|[.,][0-9]+)([eE][+-]?[0-9]+)?[\\h\\p{Sc}%)]*$"
)

date_pattern <- local({
  months <- paste(c(month.name, month.abb, "Sept"), collapse = "|")
  parts <- c(
    YEAR = "(19|20)\\d\\d", YY = "(19|20)?\\d\\d", MM = "(0[1-9]|1[0-2])",
    DD = "(0[1-9]|[12]\\d|3[01])", NAME = paste0("(", months, ")"),
    DAY = "(0?[1-9]|[12]\\d|3[01])(st|nd|rd|th)?", GAP = "[ ,./-]+",
    TIME = "\\d\\d?:\\d\\d"
  )
  # A short year between points needs the padding, or versions would pass.
  spellings <- c(
    "YEAR[./-]DAY[./-]DAY", "YEAR MM DD", "DAY[/-]DAY[/-]YY",
    "DAY[.][ ]?DAY[.][ ]?YEAR", "DD[.]MM[.]YY", "YEAR[/-]MM", "MM[/-]YEAR",
    "DAY (GAP)? NAME (GAP)? YY", "NAME GAP (DAY GAP (TIME\\S+[ ])?)? YY",
    "YEAR GAP NAME (GAP DAY)?"
  )
  pattern <- paste0(
    "(?ix) ^[ ]* ((mon|tue|wed|thu|fri|sat|sun)[a-z]* GAP)? (",
    paste(spellings, collapse = "|"), ") (,?[ T]+ TIME .*)? [ ]*$"
  )
  for (name in names(parts)) {
    pattern <- gsub(name, parts[[name]], pattern, fixed = TRUE)
  }
  pattern
})

# Text is taken for numbers or dates if this share of its rows look like them.
least_misread_share <- 0.75

# Warns, and says which `features` it warned of. `levels` has the `feature`,
# `label` and `count` of each level, and `declared` marks the factors.
warn_misread_text <- function(levels, features, declared) {
  declared <- rep_len(declared, length(features))
  readable <- validEnc(levels$label) & Encoding(levels$label) != "bytes"
  labels <- replace(levels$label, !readable, "?")
  misread <- logical(length(features))
  if (!any(grepl("[0-9]", labels, perl = TRUE))) {
    return(misread)
  }
  rows <- function(count) sum_by(count, levels$feature, length(features))
  least <- least_misread_share * rows(levels$count)
  # The labels, by position of feature, of those that mostly match `pattern`.
  mostly <- function(pattern) {
    matched <- rows(levels$count * grepl(pattern, labels, perl = TRUE))
    found <- which(matched >= least & matched > 0 & !misread)
    split(labels, factor(levels$feature, found))
  }
  for (kind in c("dates", "numbers")) {
    texts <- mostly(if (kind == "dates") date_pattern else number_pattern)
    found <- as.integer(names(texts))
    advise <- if (kind == "dates") date_advice else number_advice
    advice <- Map(advise, texts, declared[found])
    given <- lengths(advice) > 0L
    warn_by_remedy(features[found[given]], kind, advice[given])
    misread[found] <- given
  }
  misread
}

# One warning for the columns that share a remedy, with the first one's cause.
warn_by_remedy <- function(features, kind, advice) {
  remedies <- vapply(advice, `[[`, "", "remedy")
  for (first in which(!duplicated(remedies))) {
    alike <- features[remedies == remedies[first]]
    variable <- deparse1(as.name(alike[1L]), backtick = TRUE)
    warn(
      "The text in ", name_columns(alike), " is mostly ", kind,
      ", but was fitted as categories. ", advice[[first]]$cause,
      sub("<column>", variable, remedies[first], fixed = TRUE)
    )
  }
}

# A factor of this many levels, or fewer, is taken as meant.
most_meant_levels <- 10L

# list(cause, remedy), or NULL for labels that are meant as categories, as those
# that factor() makes of a date are.
date_advice <- function(labels, declared) {
  made <- all(grepl("^\\d{4}-\\d\\d-\\d\\d$", labels))
  few <- length(labels) <= if (declared) most_meant_levels else 2L
  if (few || (declared && made)) {
    return(NULL)
  }
  example <- grep(date_pattern, labels, perl = TRUE, value = TRUE)[1L]
  list(
    cause = paste0("It has values such as ", quote_values(example), ". "),
    remedy = paste(
      "Convert it with as.Date() and its `format`, or as.POSIXct() to keep",
      "times of day."
    )
  )
}

# The same for numbers. A few whole numbers are codes, and a factor of plain
# numbers was made on purpose.
number_advice <- function(labels, declared) {
  odd <- is.na(suppressWarnings(as.numeric(labels)))
  codes <- !any(odd) && !any(grepl(".", labels, fixed = TRUE))
  most <- if (declared) most_meant_levels else if (codes) 5L else 2L
  if (length(labels) <= most || (declared && !any(odd))) {
    return(NULL)
  }
  if (!any(odd)) {
    return(list(remedy = paste(
      "Convert it with as.numeric(<column>), or make it a factor if they are",
      "codes."
    )))
  }
  looks <- grepl(number_pattern, labels, perl = TRUE)
  adorned <- odd & looks
  list(
    cause = paste(
      "A value such as", quote_values(c(labels[adorned], labels[odd])[1L]),
      "kept R from reading it as numbers. "
    ),
    remedy = if (any(adorned)) {
      conversion_advice(labels[looks])
    } else {
      "If it means missing, name it in the `na.strings` of read.csv()."
    }
  )
}

# Code that reads the `numbers`, and the decimal mark that it assumes, since
# "1,200" can be read both ways.
conversion_advice <- function(numbers) {
  has <- function(pattern) any(grepl(pattern, numbers, perl = TRUE))
  comma <- has(",(\\d{1,2}|\\d{4,})\\D*$|\\.\\d{3}[.,]|^\\D*0,")
  brackets <- has("[(]")
  from <- paste0(if (comma) ",", if (brackets) "(")
  to <- paste0(if (comma) ".", if (brackets) "-")
  kept <- paste0(if (!comma) ".", from, if (has("[eE]")) "eE")
  code <- paste0("gsub(\"[^-0-9", kept, "]\", \"\", <column>)")
  if (comma || brackets) {
    code <- sprintf("chartr(\"%s\", \"%s\", %s)", from, to, code)
  }
  paste0(
    "Convert it with as.numeric(", code, "), if its decimal mark is a ",
    if (comma) "comma." else "point."
  )
}
