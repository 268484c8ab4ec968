# The sample on which the weights are fitted. A few hundred need no more rows.

inner_folds <- 5L

# The sample shrinks as rows get wider, to hold about `cells` terms. Each class
# gets 20 rows, or down to 5 if so many would take over `crowded` terms.
sample_limits <- c(least = 1000, most = 20000, cells = 2^24, crowded = 2^26)

# The number to draw from each class's `observations`. Words are held out by
# taking the sampled rows from their counts, so a cluster's must all be drawn.
sample_quota <- function(observations, groups, pairs, clustered = FALSE) {
  terms <- vapply(groups, function(group) {
    each <- if (has_bandwidth(group)) 2 else 1
    if (has_counts(group)) 2 else each * length(group$features)
  }, 0)
  classes <- length(observations)
  pairs <- min(pairs, most_counted_pairs, choose(sum(terms), 2))
  width <- max((sum(terms) + pairs) * (classes - 1), 1)
  limits <- as.list(sample_limits)
  if (clustered && any(vapply(groups, has_counts, NA))) limits$most <- Inf
  size <- min(max(limits$cells / width, limits$least), limits$most)
  least <- min(max(limits$crowded / width / classes, 5), 20)
  # A rare class gets more than its share.
  share <- pmax(observations / sum(observations), 0.25 / classes)
  structure(pmin(round(pmax(size * share, least)), observations), width = width)
}

check_fit_size <- function(training, pairs) {
  labels <- training$labels
  rows <- tabulate(labels$class, labels$classes)[labels$totals > 0]
  quota <- sample_quota(rows, training$groups, pairs)
  features <- length(training$inputs$names)
  binned <- joined(Filter(Negate(has_counts), training$groups), "features")
  check_cells(
    max(
      attr(quota, "width") * sum(quota),
      # Bins are stored for every row, as dense data is already.
      isS4(training$table$data) * as.double(sum(rows)) * length(binned)
    ),
    paste(
      "Fitting weights for", count_of(features, "feature"), "in",
      count_of(length(rows), "class", "classes")
    ),
    if (length(rows) > features) {
      "Join rare classes, use naive_bayes()"
    } else {
      "Use fewer columns, pass counts as a sparse matrix"
    }
  )
}

# A number for each row that follows from its values, and from no order or name
# of rows, columns or levels. A bin is known by its counts, and then, since two
# levels can have the same, by the numbers of its rows. A text is known by its
# likelihood. The copies in an observation share the least of theirs.
row_keys <- function(rows, bins, model, sources) {
  whole <- round(16 * bins$counts + 0.3)
  marks <- colSums(whole^2) + colSums(whole) * 1e3 +
    bins$on_line * sequence(bins$size) * 1e9
  designs <- single_designs(bins)
  keys_from <- function(marks) {
    in_core(core_row_keys(rows, designs, marks %% 2^52))
  }
  keyed <- replace(rows, "weights", list(keys_from(marks) %% 1024 * rows$count))
  keys <- keys_from(marks + round(colSums(design_counts(keyed, designs)) + 0.3))
  for (group in Filter(has_counts, model$groups)) {
    scorer <- new_scorer(model$classes, log(rows$live), list(group$terms))
    best <- row_max(score_sources(scorer, sources[group$id], "log_joint"))
    keys <- keys + 1e6 * sin(1e3 * signif(best, 9L))
  }
  shared <- which(rows$count < 1 & rows$count > 0)
  shared <- shared[order(keys[shared])]
  observation <- rows$observation[shared]
  least <- keys[shared][match(observation, observation)]
  list(replace(keys, shared, least), keys)
}

# Each row's cluster, as its place in an order that follows from the rows'
# `keys`. Clusters of one class are together, so that folds share them evenly.
cluster_places <- function(rows, keys) {
  mean_of <- function(x) {
    counts <- 1 * (rows$count > 0)
    sum_by(x * counts, rows$cluster) / sum_by(counts, rows$cluster)
  }
  class_size <- mean_of(round(rows$observations)[rows$class])
  order(order(class_size, mean_of(floor(keys) %% 2^20)))[rows$cluster]
}

# The core's BinnedRows with an entry per observation, which has its `row` and
# `fold`. They are drawn at even steps in the order of their keys, so the draw
# needs no seed. `offset` is the log of each class's weight there.
draw_sample <- function(rows, bins, model, sources, pairs) {
  clustered <- any(rows[["excess"]] > 0)
  quota <- sample_quota(rows$observations, model$groups, pairs, clustered)
  drawn <- (quota / rows$observations)[rows$class]
  keys <- row_keys(rows, bins, model, sources)
  if (clustered) keys$cluster <- cluster_places(rows, keys[[2L]])
  order <- do.call(order, c(list(rows$class), unname(keys), method = "radix"))
  passed <- cumsum((rows$count * drawn)[order])
  # Off the half, where the shares of an observation's copies could end.
  row <- order[findInterval(seq_len(round(sum(quota))) - 0.4999, passed) + 1L]
  class <- rows$class[row]
  sample <- list(
    class = class, classes = rows$classes, row = row, live = rows$live,
    weights = rows$weights[row] / rows$count[row], scale = rows$scale,
    codes = rows$codes[row, , drop = FALSE], bins = rows$bins,
    fold = (seq_along(class) - match(class, class)) %% inner_folds + 1L,
    labels = new_labels(rows$labels$class, rows$labels$classes, rows$weights)
  )
  if (clustered) {
    place <- keys$cluster[row]
    sample$fold <- (match(place, sort(unique(place))) - 1L) %% inner_folds + 1L
    alone <- sample$weights * (1 + rows$excess[row])
    sample$counting <- list(weights = alone, dispersion = rows$dispersion)
    sample$correlation <- rows$correlation
    # The draw thins each cluster, which lowers its design effect.
    sample <- discount_rows(sample, alone, rows$excess[row] * drawn[row])
  }
  c(sample, list(offset = log(sum_by(sample$weights, class))))
}
