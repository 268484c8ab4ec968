# Labels. Printing cuts a long one, and a plot wraps and shrinks it to fit.

# Names as short, visible text. The middle goes, since it is the end that tells
# apart the terms of a column, or the pairs of a feature.
label_text <- function(labels, width = 28L) {
  text <- encodeString(replace(as.character(labels), labels %in% "", "\"\""))
  long <- nchar(text) > width
  ends <- max(width - 3L, 2L) / 2
  text[long] <- paste0(
    substr(text[long], 1L, ceiling(ends)), "...",
    substring(text[long], nchar(text[long]) - floor(ends) + 1L)
  )
  text
}

short_values <- function(values, width = 23L) {
  long <- grepl("^-?[0-9]+[.][0-9]{5,}(e[-+][0-9]+)?$", values)
  values[long] <- vapply(as.numeric(values[long]), format, "", digits = 4L)
  label_text(replace(values, is.na(values), "NA"), width)
}

# Only what no plot has room for is cut, such as a whole document as a level.
plot_letters <- 150L

plot_text <- function(labels) label_text(labels, plot_letters)

text_inches <- function(text, cex = 1) {
  max(graphics::strwidth(text, "inches", cex = cex), 0)
}

line_inches <- function() graphics::par("cin")[2L] * graphics::par("cex")

count_lines <- function(text) max(lengths(strsplit(text, "\n")), 1L)

# Text this short is never wrapped.
unwrapped_letters <- 14L

# The labels on lines of about `width` letters, broken after a space or a mark.
wrap_text <- function(labels, width) {
  marks <- "[ _:/;,-]|[.](?![0-9])"
  pattern <- sprintf(
    "(?=.{%1$d}.)(.{%2$d,%3$d}(?:%4$s)|.{%1$d})",
    width, width %/% 3L, width - 1L, marks
  )
  gsub(" \n", "\n", gsub(pattern, "\\1\n", labels, perl = TRUE), fixed = TRUE)
}

# list(text, cex): the wrapping at which each label is largest in a box of this
# `width` and `height` in inches, up to the size `most`.
fit_labels <- function(labels, width, height, most = 0.9) {
  longest <- max(nchar(labels), 1L)
  widths <- c(longest, ceiling(1.15 * longest / 2:4))
  tried <- lapply(unique(pmax(widths, unwrapped_letters)), function(letters) {
    text <- wrap_text(labels, as.integer(letters))
    lines <- count_lines(text)
    cex <- min(
      most, width / text_inches(text), 1.12 * height / lines / line_inches()
    )
    # One line reads better than two that are a little larger.
    list(text = text, cex = cex, merit = cex * 0.9^lines)
  })
  tried[[which.max(joined(tried, "merit"))]]
}

# Labels that go one to a row, in under half the width.
row_labels <- function(labels, height = graphics::par("pin")[2L]) {
  fit_labels(labels, 0.45 * graphics::par("fin")[1L], height / length(labels))
}

# A title is centred over the plot, so the right margin limits its width.
title_room <- function() {
  0.85 * (graphics::par("pin")[1L] + 2 * min(graphics::par("mai")[c(2L, 4L)]))
}

title_size <- function(title) min(1.1, title_room() / text_inches(title))

# The `style` of a plot, with its title and axis titles made to fit.
fit_titles <- function(style) {
  if (is_string(style[["main"]])) {
    fitted <- fit_labels(style$main, title_room(), 1.5 * line_inches(), 1.1)
    style$main <- fitted$text
    style$cex.main <- style$cex.main %||% fitted$cex
  }
  room <- c(xlab = title_room() / 0.9, ylab = 1.15 * graphics::par("pin")[2L])
  sizes <- 1
  for (axis in names(Filter(is_string, style[names(room)]))) {
    fitted <- fit_labels(style[[axis]], room[[axis]], 1.3 * line_inches(), 1)
    style[[axis]] <- fitted$text
    sizes <- c(sizes, fitted$cex)
  }
  if (is_string(style[["ylab"]]) && count_lines(style$ylab) > 1L) {
    # The first of its lines would be off the page.
    margins <- graphics::par("mgp")
    style$mgp <- style$mgp %||% replace(margins, 1L, min(margins[1L], 2.2))
  }
  style$cex.lab <- style$cex.lab %||% min(sizes)
  style
}
