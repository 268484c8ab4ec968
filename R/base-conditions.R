abort <- function(...) {
  stop(errorCondition(paste0(...), class = "nbayes_error"))
}

warn <- function(..., class = NULL) {
  warning(warningCondition(paste0(...), class = c(class, "nbayes_warning")))
}

`%||%` <- function(value, default) if (is.null(value)) default else value

# "a, b and c", or "a, b, c and 7 more".
enumerate <- function(items, total = length(items), most = 5L, last = "and") {
  shown <- utils::head(items, most)
  if (total > length(shown)) {
    shown <- c(shown, paste(format_count(total - length(shown)), "more"))
  }
  count <- length(shown)
  if (count < 2L) {
    return(paste(shown, collapse = ""))
  }
  paste(paste(shown[-count], collapse = ", "), last, shown[count])
}

quote_names <- function(names, mark = "`", most = 5L, last = "and") {
  shown <- encodeString(as.character(utils::head(names, most)))
  quoted <- paste0(mark, shorten(shown), mark, recycle0 = TRUE)
  enumerate(quoted, length(names), most, last)
}

quote_values <- function(values, ...) quote_names(values, mark = "\"", ...)

shorten <- function(text, width = 60L) {
  long <- nchar(text) > width
  text[long] <- paste0(substr(text[long], 1L, width - 3L), "...")
  text
}

shorten_label <- function(labels, width) shorten(encodeString(labels), width)

format_count <- function(count) {
  format(count, big.mark = ",", scientific = FALSE, trim = TRUE)
}

count_of <- function(count, noun, nouns = paste0(noun, "s")) {
  paste(format_count(count), if (count == 1) noun else nouns)
}

# "column `a`", or "columns `a` and `b`".
name_columns <- function(names) {
  paste(if (length(names) == 1L) "column" else "columns", quote_names(names))
}

# What a user passed, for the "not ..." of a message.
describe <- function(value) {
  if (is.null(value)) {
    "NULL"
  } else if (is.object(value) || !is.atomic(value)) {
    paste("an object of class", quote_values(class(value)[1L]))
  } else if (length(value) != 1L) {
    article <- if (is.integer(value)) "an" else "a"
    paste(article, typeof(value), "vector of length", length(value))
  } else if (is.character(value)) {
    quote_values(value)
  } else {
    format(value)
  }
}

# `...` may name the parts.
abort_damaged <- function(...) {
  parts <- if (...length() > 0L) paste0(...) else "some of its parts"
  abort(
    "The model is damaged: ", parts, " are absent or do not fit together. ",
    "Fit it again."
  )
}
