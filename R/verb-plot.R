#' Plot each feature by class
#'
#' Draws one plot per feature: densities for numbers, and bars for levels and
#' small counts. The terms of text share one plot of bars. The colours are Okabe
#' and Ito's, which colour-blind readers can tell apart. Lines differ in their
#' dashes too.
#'
#' A calibrated or semi-naive model predicts from additive terms and not from
#' these distributions, so its plots show the terms, as [nb_effects()] does: the
#' leading ones on one page, or each of `which` on its own. `prob` asks for the
#' distributions.
#'
#' With over 8 classes, each gets a labelled row in place of a colour: a ridge
#' for a number, and shaded cells for levels and terms. Of over 40 classes, the
#' 40 largest are drawn.
#'
#' Of many levels, the most common are drawn. A kernel density with long tails
#' is drawn over the middle 98% of the values, unless `xlim` is given. The plot
#' says what it leaves out.
#'
#' @param x A model of class `nbayes`.
#' @param which A character or numeric vector of the features to draw. `NULL`
#'   means all, up to the first 50, and the terms that best separate the
#'   classes. For a calibrated or semi-naive model it means the leading terms.
#' @param ask A flag: whether to wait for Enter between plots.
#' @param legend A flag: whether to draw a legend.
#' @param legend.box A flag: whether to frame the legend.
#' @param arg.num,arg.cat Lists of graphical parameters for the densities and
#'   for the bars, such as `col`, `lty` and `main`. `legend.position`, a keyword
#'   of [legend()], and `legend.cex` place and size the legend.
#' @param prob A string: `"marginal"` scales each class by its prior, so that
#'   the highest curve is the predicted class; `"conditional"` does not.
#'   Left out, it is `"marginal"`, unless that would flatten a class with under
#'   a fifth of the largest prior. The plot says which.
#' @param ... Graphical parameters for all the plots.
#' @return The model, invisibly.
#' @examples
#' model <- naive_bayes(prog ~ science + ses, data = students)
#' plot(model, "science")
#' plot(model, "ses", prob = "conditional")
#' plot(calibrated_naive_bayes(prog ~ science + ses, students), "science")
#' @export
plot.nbayes <- function(x, which = NULL, ask = FALSE, legend = TRUE,
                        legend.box = FALSE, arg.num = list(), arg.cat = list(),
                        prob = c("marginal", "conditional"), ...) {
  model <- open_statistics(x, "x")
  # A fitted term's distributions are not what it adds to the score.
  plain <- joined(plain_groups(model), "features")
  if (!missing(prob)) plain <- model$inputs$names
  scales <- c("marginal", "conditional")
  prob <- if (!missing(prob)) check_choice(prob, scales, "prob")
  legend <- check_flag(legend, "legend")
  legend.box <- check_flag(legend.box, "legend.box")
  for_lines <- plot_arguments(list(...), arg.num, "arg.num")
  for_bars <- plot_arguments(list(...), arg.cat, "arg.cat")
  styles <- function(panel) if (is.character(panel$x)) for_bars else for_lines
  all <- is.null(which)
  if (all && length(plain) == 0L) {
    draw_leading_terms(model, function(panel) styles(panel)$given, legend)
    return(invisible(x))
  }
  features <- drawn_features(model, which)
  plain <- intersect(features, plain)
  xlim <- for_lines$given$xlim
  panels <- distribution_panels(plain_view(model), plain, prob, all, xlim)
  added <- setdiff(features, plain)
  if (length(added) > 0L) {
    view <- effects_view(effects_table(model, added, TRUE), most_class_rows)
    panels <- c(panels, effect_panels(view, Inf))
  }
  if (check_flag(ask, "ask")) {
    asked <- grDevices::devAskNewPage(TRUE)
    on.exit(grDevices::devAskNewPage(asked))
  }
  for (panel in panels) {
    style <- styles(panel)
    key <- new_key(panel$classes, style$position, style$cex, legend.box)
    draw_panel(panel, style$given, if (legend) key)
  }
  invisible(x)
}

legend_positions <- c(
  "top", "topright", "topleft", "bottom", "bottomright", "bottomleft", "right",
  "left", "center"
)

# The legend's `position` and `cex`, and the other parameters that were `given`.
# naivebayes hands `arg.cat` to mosaicplot(), whose `color` is our `col` and
# whose layout arguments mean nothing for bars.
plot_arguments <- function(common, own, name) {
  if (!is.list(own) || sum(nzchar(names(own))) < length(own)) {
    abort("`", name, "` must be a list of named graphical parameters.")
  }
  given <- utils::modifyList(common, own)
  if (!is.logical(given$color)) given$col <- given$color %||% given[["col"]]
  given[c("color", "off", "dir", "shade", "margin", "sort")] <- NULL
  position <- given$legend.position %||% "top"
  cex <- given$legend.cex %||% 0.9
  given[c("legend.position", "legend.cex")] <- NULL
  list(
    position = check_choice(position, legend_positions, "legend.position"),
    cex = check_number(cex, "legend.cex", positive = TRUE), given = given
  )
}

# The groups whose features are drawn together, as terms. `all` says that the
# user did not choose the features.
drawn_together <- function(model, all = TRUE) {
  Filter(function(group) {
    group_is(group, "shared") || (all && group_kind(group)$input == "counts" &&
      sum(folds_zeros(group, model$inputs$sparse)) > 16L)
  }, model$groups)
}

# One page, on which a text counts as one term.
draw_leading_terms <- function(model, styles, legend) {
  ranked <- rank_with_texts(model)$feature
  shared <- c(text_groups(model$groups), drawn_together(model))
  words <- joined(shared, "features")
  single <- setdiff(ranked, c(words, joined(model$groups, "block")))
  features <- intersect(ranked, c(utils::head(single, most_page_panels), words))
  effects <- effects_table(model, features, detail = TRUE)
  if (nrow(effects) == 0L) {
    return()
  }
  view <- effects_view(structure(effects, leading = ranked), most_class_rows)
  more <- max(length(single) - most_page_panels, 0L)
  draw_effects_page(view, page_room(view), styles, legend, more)
}

drawn_features <- function(model, which) {
  features <- pick_scored(model, which, "which")
  single <- setdiff(features, joined(drawn_together(model), "features"))
  if (is.null(which) && length(single) > 50L) {
    message("Drawing the first 50 features. Choose others with `which`.")
    features <- setdiff(features, single[-(1:50)])
  }
  features
}

distribution_panels <- function(model, features, prob, all, xlim) {
  shown <- largest_classes(model$class_weights, most_class_rows)
  prior <- class_prior(model)[shown]
  # Times its prior, a rare class's curve would be flat.
  rare <- is.null(prob) && min(prior) < max(prior) / 5
  marginal <- !rare && !identical(prob, "conditional")
  scale <- if (marginal) "x prior" else "within class"
  ids <- by_feature(model)
  ids <- ids[match(features, names(ids))]
  text <- drawn_together(model, all)
  text <- text[intersect(ids, names(text))]
  single <- ids[!ids %in% names(text)]
  panels <- c(
    lapply(seq_along(single), function(i) {
      curve_panel(model$groups[[single[[i]]]], names(single)[i], shown, xlim)
    }),
    lapply(text, term_panel, model, features, shown, all)
  )
  lapply(Filter(function(panel) length(panel$x) > 0L, panels), function(panel) {
    if (marginal) panel$y <- sweep(panel$y, 2L, prior, `*`)
    if (is.character(panel$x) && length(panel$x) > 20L) {
      common <- order(-rowSums(panel$y))[seq_len(most_labels(length(shown)))]
      panel <- keep_values(panel, sort(common), "most common")
    }
    panel$measure <- paste(panel$measure, scale)
    c(panel, list(
      classes = model$classes[shown], colours = class_colours(length(shown)),
      note = classes_note(length(shown), sum(model$class_weights > 0)),
      unit = unname(model$inputs$units[panel$feature])
    ))
  })
}

# NULL for a feature that was missing throughout.
curve_panel <- function(group, feature, shown, xlim) {
  j <- match(feature, group$features)
  # Each class is drawn at the points of all, so the others must go first.
  group$stats <- group_kind(group)$select(group$stats, shown, j)
  group$features <- feature
  if (length(unobserved_features(group)) > 0L) {
    return(NULL)
  }
  own <- group_likelihood(group)
  curve <- own$curve(group_parameters(group), 1L, group$stats, xlim)
  note <- if (length(curve$x) == 1L) "(constant)" else curve$note
  smooth <- own$kind$input == "numbers" && is.numeric(curve$x)
  list(
    x = curve$x, y = curve$y, feature = feature,
    measure = if (smooth) "Density" else "Probability",
    name = paste(c(plot_text(feature), note), collapse = " ")
  )
}

term_panel <- function(group, model, features, shown, all) {
  own <- group_likelihood(group)
  # A likelihood's last values are those of a term that occurs.
  y <- rev(own$values(group_parameters(group)))[[1L]]
  panel <- list(
    x = group$features, y = t(y[shown, , drop = FALSE]), name = "Term",
    measure = own$measure %||% "Mean per row"
  )
  if (!all || length(panel$x) <= 16L) {
    return(keep_values(panel, which(panel$x %in% features)))
  }
  model$groups <- list(group)
  ranked <- match(rank_features(model)$feature, panel$x)
  evidence <- value_evidence(group, model, ranked, rep(1, length(ranked)))
  kept <- ranked[telling_terms(evidence[, shown, drop = FALSE], 16L)]
  keep_values(panel, kept, "most telling")
}
