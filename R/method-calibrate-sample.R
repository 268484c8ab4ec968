# The rows on which the weights are fitted, each with its inner fold.

# As kFolds in src/core/fit/calibration.h.
inner_folds <- 5L

# The sample shrinks as rows get wider, to hold about `cells` terms. Each class
# gets 20 cases, or down to 5 if so many would take over `crowded` terms.
sample_limits <- c(least = 1000, most = 20000, cells = 2^23, crowded = 2^26)

# The core's Cases. They come first, so that a fit too large is refused at once.
draw_cases <- function(training, sources, pairs) {
  labels <- training$labels
  classes <- sum(labels$totals > 0)
  features <- length(training$inputs$names)
  terms <- sum(vapply(training$groups, count_terms, 0))
  width <- max((terms + min(pairs, choose(features, 2))) * (classes - 1), 1)
  size <- sample_limits[["cells"]] / width
  size <- min(max(size, sample_limits[["least"]]), sample_limits[["most"]])
  least <- min(max(sample_limits[["crowded"]] / width / classes, 5), 20)
  drawn <- in_core(core_draw_cases(sources, labels, size, least, threading()))
  check_cells(
    width * length(drawn$row),
    paste(
      "Fitting weights for", count_of(features, "feature"), "in",
      count_of(classes, "class", "classes")
    ),
    if (classes > features) {
      "Join rare classes, use naive_bayes()"
    } else {
      "Use fewer columns, pass counts as a sparse matrix"
    }
  )
  drawn
}

# The fields that the core reads, for the `live` classes: class, classes,
# weights, fold and offset. Also each case's `row`, the `labels` of all rows,
# and the `cells`. Multiplied by `scale`, the weights of a class's rows add up
# to its `effective` number of cases.
inner_sample <- function(model, sources, labels, drawn) {
  live <- labels$totals > 0
  classes <- sum(live)
  scale <- replace(drawn$effective / labels$totals, !live, 0)
  celled <- Filter(Negate(has_counts), model$groups)
  cells <- join_cells(Map(
    group_cells, celled, sources[names(celled)],
    MoreArgs = list(drawn$row, labels, scale)
  ), length(drawn$row), classes)

  # In the order of their values, the cases get the same folds however the rows
  # and columns were arranged, and in whatever units.
  class <- as.integer(labels$class)[drawn$row]
  keys <- utils::head(order(cells$features, method = "radix"), 30L)
  keys <- lapply(keys, function(j) cells$place[, j])
  order <- do.call(order, c(list(class), keys, method = "radix"))
  cells$place <- cells$place[order, , drop = FALSE]
  weights <- (drawn$weight * scale[class])[order]
  class <- cumsum(live)[class[order]]
  list(
    class = class, classes = classes, weights = weights,
    fold = deal_folds(class, classes, inner_folds, seed = 1L),
    # A rare class is over-sampled, which changes only the prior.
    offset = log(new_labels(class, classes, weights)$totals),
    row = drawn$row[order], cells = cells, labels = labels, live = live,
    scale = scale, effective = drawn$effective[live]
  )
}

# Multiplies the weights of each class's rows.
scale_labels <- function(labels, scale) {
  weights <- (labels$weights %||% 1) * scale[labels$class]
  new_labels(labels$class, labels$classes, replace(weights, is.na(weights), 0))
}

has_counts <- function(group) group_kind(group)$input == "counts"

has_bandwidth <- function(group) !is.null(group$settings$bw)

count_terms <- function(group) {
  if (has_counts(group)) {
    return(2)
  }
  length(group$features) * (1 + 2 * has_bandwidth(group))
}

sampled_source <- function(source, rows) {
  if (isS4(source$data)) {
    return(source_rows(source, rows))
  }
  source$selection <- rows
  source
}

# A group of numbers or levels as the core's Cells, with the names of each
# feature's terms and its bandwidths.
group_cells <- function(group, source, rows, labels, scale) {
  cells <- in_core(core_place_rows(sampled_source(source, rows), threading()))
  counts <- group$stats[["counts"]] %||% in_core(
    core_knot_counts(source, labels, cells$knots, cells$size, threading())
  )
  features <- length(group$features)
  bandwidth <- matrix(0, length(scale), features)
  term <- group$likelihood
  if (has_bandwidth(group)) {
    bandwidth <- effective_bandwidth(group, scale)
    term <- c(term, "gaussian", "rank")
  }
  c(cells, list(
    counts = (counts * scale)[scale > 0, ], bandwidth = bandwidth[scale > 0, ],
    features = group$features, group = rep(group$id, features),
    terms = rep(length(term), features), term = rep(term, features)
  ))
}

# The plain model's rule, for the effective number of rows. A class that is
# nearly constant gets the floor of one that is.
effective_bandwidth <- function(group, scale) {
  stats <- group$stats
  spread <- class_spread(stats, group$features)
  spread$n <- spread$n * scale
  least <- silverman_factor(spread$n) * min(group$settings$adjust, 1) *
    each_class(
      constant_class_share * sample_sd(overall_moments(stats)), length(scale)
    )
  pmax(kernel_bandwidth(spread, stats$iqr, stats$ratio, group$settings), least)
}

join_cells <- function(groups, rows, classes) {
  empty <- list(
    size = integer(), knots = double(), place = double(), counts = double(),
    bandwidth = double(), features = character(), group = character(),
    terms = integer(), term = character()
  )
  cells <- lapply(names(empty), joined, items = c(list(empty), groups))
  names(cells) <- names(empty)
  dim(cells$place) <- c(rows, length(cells$size))
  dim(cells$counts) <- c(classes, length(cells$knots))
  cells$owner <- rep(seq_along(cells$size), cells$size)
  cells
}

# Accuracy and log loss, with the classes back at their shares of all rows.
sample_scores <- function(prob, sample) {
  totals <- sample$labels$totals[sample$live]
  ratio <- totals / sum(totals) / exp(sample$offset)
  prob <- prob * each_class(ratio, nrow(prob))
  sample$weights <- sample$weights * ratio[sample$class]
  in_core(core_losses(prob / rowSums(prob), sample))[c("accuracy", "log_loss")]
}
