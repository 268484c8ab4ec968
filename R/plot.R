#' Plot each feature's distribution by class
#'
#' Draws one plot per feature: densities for numbers, and bars for levels and
#' small counts. Multinomial and complement terms share one plot of bars. The
#' colours are Okabe and Ito's, which colour-blind readers can tell apart, and
#' lines differ in their dashes too.
#'
#' @param x A model of class `nbayes`.
#' @param which A character or numeric vector of the features to draw. `NULL`
#'   means all, up to the first 50, or the 15 most common terms.
#' @param ask A flag: whether to wait for Enter between plots.
#' @param legend A flag: whether to draw a legend.
#' @param legend.box A flag: whether to frame the legend.
#' @param arg.num,arg.cat Lists of graphical parameters for the densities and
#'   for the bars, such as `col`, `lty` and `main`. `legend.position` and
#'   `legend.cex` place and size the legend.
#' @param prob A string: `"marginal"` scales each class by its prior, so that the
#'   highest curve is the predicted class; `"conditional"` does not.
#' @param ... Graphical parameters for all the plots.
#' @return The model, invisibly.
#' @examples
#' model <- naive_bayes(prog ~ science + ses, data = students)
#' plot(model, "science")
#' plot(model, "ses", prob = "conditional")
#' @export
plot.nbayes <- function(x, which = NULL, ask = FALSE, legend = TRUE,
                        legend.box = FALSE, arg.num = list(), arg.cat = list(),
                        prob = c("marginal", "conditional"), ...) {
  model <- open_statistics(x, "x")
  prob <- check_choice(prob, c("marginal", "conditional"), "prob")
  key <- list(
    show = check_flag(legend, "legend"),
    box = check_flag(legend.box, "legend.box")
  )
  if (!is.list(arg.num) || !is.list(arg.cat)) {
    abort("`arg.num` and `arg.cat` must be lists of graphical parameters.")
  }
  if (check_flag(ask, "ask")) {
    asked <- grDevices::devAskNewPage(TRUE)
    on.exit(grDevices::devAskNewPage(asked))
  }
  shown <- model$class_weights > 0
  scale <- if (prob == "marginal") class_prior(model) else as.double(shown)
  for (curve in feature_curves(model, which)) {
    curve$y <- sweep(curve$y, 2L, scale, `*`)[, shown, drop = FALSE]
    colnames(curve$y) <- model$classes[shown]
    bars <- is.character(curve$x)
    style <- list(
      col = class_colours(sum(shown)), xlab = curve$name,
      ylab = paste0(
        if (bars) "Probability" else "Density",
        if (prob == "marginal") " x prior" else " within class"
      ),
      las = 1L
    )
    given <- utils::modifyList(list(...), if (bars) arg.cat else arg.num)
    names(given)[names(given) == "color"] <- "col"
    draw_curve(curve, utils::modifyList(style, given), key)
  }
  invisible(x)
}

feature_curves <- function(model, which) {
  features <- pick_features(model, which)
  terms <- model$groups$multinomial %||% model$groups$complement
  single <- setdiff(features, terms$features)
  if (is.null(which) && length(single) > 50L) {
    message("Drawing the first 50 features. Choose others with `which`.")
    single <- single[1:50]
  }
  params <- model_parameters(model, features)
  chosen <- feature_likelihoods(model)
  curves <- lapply(single, function(feature) {
    name <- chosen[[match(feature, names(chosen))]]
    j <- match(feature, model$groups[[name]]$features)
    c(likelihood(name)$curve(params[[name]], j), name = feature)
  })
  columns <- which(terms$features %in% features)
  if (length(columns) > 0L) {
    common <- order(-colSums(terms$stats$sum[, columns, drop = FALSE]))
    if (is.null(which)) columns <- columns[utils::head(common, 15L)]
    shares <- t(params[[terms$likelihood]]$prob[, columns, drop = FALSE])
    label <- if (terms$likelihood == "complement") "Term (in the other classes)"
    curves <- c(curves, list(
      list(x = terms$features[columns], y = shares, name = label %||% "Term")
    ))
  }
  Filter(function(curve) length(curve$x) > 0L, curves)
}

draw_curve <- function(curve, style, key) {
  key$position <- style$legend.position %||% "top"
  key$cex <- style$legend.cex %||% 0.9
  key$columns <- if (key$position == "top") min(ncol(curve$y), 4L) else 1L
  style[c("legend.position", "legend.cex")] <- NULL
  # Room above the data for each row of the legend.
  rows <- if (key$show) min(ceiling(ncol(curve$y) / 4), 6) else 0
  style$ylim <- style$ylim %||% c(0, max(curve$y) * (1.06 + 0.12 * rows))
  marks <- if (is.character(curve$x)) draw_bars(curve, style) else draw_lines(curve, style)
  if (key$show) {
    do.call(graphics::legend, c(
      list(
        key$position, legend = shorten_label(colnames(curve$y), 20L),
        ncol = key$columns, cex = key$cex, bty = if (key$box) "o" else "n"
      ),
      marks
    ), quote = TRUE)
  }
}

# These two return the legend's marks.
draw_lines <- function(curve, style) {
  lines <- list(type = "l", lwd = 2, lty = rep_len(1:6, ncol(curve$y)), bty = "l")
  style <- utils::modifyList(lines, style)
  draw <- function(...) graphics::matplot(curve$x, curve$y, ...)
  do.call(draw, style, quote = TRUE)
  style[c("col", "lty", "lwd")]
}

draw_bars <- function(curve, style) {
  common <- sort(utils::head(order(-rowSums(curve$y)), 30L))
  if (length(common) < length(curve$x)) {
    style$xlab <- paste(style$xlab, "(the 30 most common)")
  }
  labels <- shorten_label(curve$x[common], 14L)
  widest <- max(graphics::strwidth(labels, "inches"))
  if (widest * 1.3 * length(labels) > graphics::par("pin")[1L]) {
    # Upright labels take the place of the axis title.
    style <- utils::modifyList(
      list(main = style$xlab, cex.names = min(0.8, 0.75 / widest)), style
    )
    style[c("las", "xlab")] <- list(2L, "")
  }
  style <- utils::modifyList(list(border = NA, names.arg = labels), style)
  heights <- t(curve$y[common, , drop = FALSE])
  draw <- function(...) graphics::barplot(heights, beside = TRUE, ...)
  do.call(draw, style, quote = TRUE)
  list(fill = style$col, border = NA)
}
