# Models of every likelihood on one seeded data set of counts, with three
# classes of unequal size.
count_data <- function(rows = 150L) {
  withr::local_seed(11L)
  y <- factor(sample(c("a", "b", "c"), rows, TRUE, c(0.5, 0.3, 0.2)))
  rates <- rbind(c(0.3, 2, 1, 4), c(1, 0.5, 1, 3), c(3, 1, 1, 0.2))
  x <- matrix(pmin(stats::rpois(4L * rows, rates[y, ]), 7), rows)
  colnames(x) <- c("u", "v", "w", "z")
  list(x = x, y = y)
}

# What `code` draws, read from the display list: the arguments of each graphics
# call, named by its C routine. Only the last page is kept.
drawing <- function(code, width = 7, height = 5) {
  grDevices::pdf(NULL, width, height)
  on.exit(grDevices::dev.off())
  grDevices::dev.control("enable")
  force(code)
  calls <- lapply(grDevices::recordPlot()[[1L]], function(x) as.list(x[[2L]]))
  names <- vapply(calls, function(call) {
    if (is.list(call[[1L]])) call[[1L]]$name %||% "" else ""
  }, "")
  stats::setNames(lapply(calls, `[`, -1L), names)
}

drawn <- function(drawing, routine) {
  unname(drawing[names(drawing) == paste0("C_", routine)])
}

drawn_text <- function(drawing) {
  calls <- lapply(c("title", "text", "mtext", "axis"), drawn, drawing = drawing)
  unlist(Filter(is.character, do.call(c, do.call(c, calls))), use.names = FALSE)
}

# Each has `x` and `y`.
drawn_lines <- function(drawing) {
  lines <- Filter(function(call) call[[2L]] == "l", drawn(drawing, "plotXY"))
  lapply(lines, `[[`, 1L)
}

# The first set of rectangles, which comes before those of a legend.
drawn_bars <- function(drawing) {
  call <- drawn(drawing, "rect")[[1L]]
  stats::setNames(
    lapply(call[1:5], c), c("left", "bottom", "right", "top", "col")
  )
}

count_pages <- function(code) {
  pages <- 0L
  hooks <- getHook("plot.new")
  on.exit(setHook("plot.new", hooks, "replace"))
  setHook("plot.new", function() pages <<- pages + 1L)
  drawing(code)
  pages
}

expect_one_screen <- function(x) {
  lines <- utils::capture.output(print(x))
  testthat::expect_lte(length(lines), 32L)
  testthat::expect_lte(max(nchar(lines)), 80L)
}

expect_keeps_par <- function(code) {
  drawing({
    settings <- c("mar", "mfrow", "mgp", "cex", "las", "xpd", "ask")
    before <- graphics::par(settings)
    force(code)
    testthat::expect_identical(graphics::par(settings), before)
  })
}

# Each label is drawn in full, on however many lines.
expect_whole_labels <- function(drawing, labels) {
  joined <- function(text) gsub("\\s", "", text)
  text <- joined(drawn_text(drawing))
  for (label in joined(labels)) {
    testthat::expect_match(text, label, fixed = TRUE, all = FALSE)
  }
}
