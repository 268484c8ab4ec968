# Which rows are independent. An *observation* is a row with its copies, and a
# *cluster* is the observations of one subject. src/core/clusters has the rules.

# Vectors by row, which are NA or 0 for a row that does not count:
#   observation, cluster  the first row of each
#   count                 the observations that the row stands for. Copies share
#                         1, and a row weighted by a frequency has more
# Unless the rows are `grouped`, each observation is a cluster. They are if the
# user gave `groups`, or if some features name subjects: those are `named_by`.
find_clusters <- function(sources, labels, groups = NULL) {
  found <- in_core(core_find_clusters(sources, labels, threading()))
  if (is.null(groups)) {
    found$named_by <- joined(sources, "features")[found$named_by]
    return(c(found, list(grouped = length(found$named_by) > 0L)))
  }
  idle <- found$count == 0
  cluster <- match(groups, replace(groups, idle, NA))
  list(
    observation = replace(seq_along(groups), idle, NA),
    count = replace(pmax(found$count, 1), idle, 0),
    cluster = replace(cluster, is.na(labels$class), NA), grouped = TRUE
  )
}

# What print() says of the clusters, or NULL.
describe_clusters <- function(clusters) {
  if (clusters$grouped) {
    count <- sum(tabulate(clusters$cluster) > 0L)
    list(count = count, named_by = clusters$named_by)
  }
}

# The core's BinnedRows, as yet with no codes. The `weights` of a class add up
# to its `effective` number of independent observations, which is its total in
# the `labels` times `scale`. Grouped rows have the fields of design_effects().
observation_rows <- function(sources, training) {
  labels <- training$labels
  clusters <- find_clusters(sources, labels, training[["clusters"]])
  live <- labels$totals > 0
  by_class <- function(values) {
    new_labels(labels$class, labels$classes, values)$totals
  }
  given <- (labels$weights %||% 1) * (clusters$count > 0)
  count <- by_class(clusters$count)
  # Kish's formula, which a few huge weights must not bring down to nothing.
  share <- given / max(given)
  effective <-
    by_class(share)^2 / by_class(share^2 / (clusters$count + 1e-300))
  effective <- replace(pmax(effective, count / 4, na.rm = TRUE), !live, 0)
  class <- pmax(cumsum(live)[labels$class], 1L, na.rm = TRUE)
  rows <- list(
    class = class, classes = sum(live), live = live, labels = labels,
    weights = given * (effective / labels$totals)[live][class],
    observation = clusters$observation, count = clusters$count,
    observations = count[live], clusters = describe_clusters(clusters)
  )
  if (clusters$grouped) {
    rows <- c(rows, design_effects(sources, training, clusters))
    rows <- discount_rows(rows, rows$weights, rows$excess)
    effective <- by_class(rows$weights)
  }
  scale <- replace(effective / labels$totals, !live, 0)
  c(rows, list(effective = effective[live], scale = scale))
}

# For a feature's effect, m observations of a cluster are worth
# m / (1 + (m - 1) r_y r_x) independent ones, where r_y and r_x are the
# intra-class correlations of the class and of the feature. By row, `excess` is
# (m - 1) r_y r_x for the greatest r_x. By binned feature, `correlation` is its
# own r_x as a share of that.
design_effects <- function(sources, training, clusters) {
  cluster <- replace(clusters$cluster, is.na(clusters$cluster), 1L)
  size <- sum_by(clusters$count, cluster)[cluster]
  within <- intraclass(cluster, clusters$count)
  counted <- vapply(training$groups[names(sources)], has_counts, NA)
  features <- Map(function(source, counted) {
    # A text has too many columns to measure, and is taken for its author's.
    if (counted && isS4(source$data)) {
      return(1)
    }
    kind <- if (is.null(source$levels)) "of_numbers" else "of_levels"
    vapply(seq_along(source$features), function(j) {
      within[[kind]](source_values(source, j))
    }, 0)
  }, sources, counted)
  greatest <- max(unlist(features), 1e-300)
  class <- within$of_levels(as.integer(training$labels$class))
  list(
    cluster = cluster, excess = pmax(size - 1, 0) * class * greatest,
    correlation = as.double(unlist(features[!counted])) / greatest
  )
}

# Functions that give a column's intra-class correlation: the mean product of
# the deviations of two observations of a cluster, over their mean square. Each
# observation counts once, however large its cluster.
intraclass <- function(cluster, count) {
  cluster <- cumsum(tabulate(cluster) > 0L)[cluster]
  size <- sum_by(count, cluster)
  # The counts of one observation's copies add up to 1 only nearly.
  per_other <- (size > 1.5) / pmax(size - 1, 0.5)
  weights <- count * cbind(per_other, size > 1.5)[cluster, , drop = FALSE]
  idle <- which(count == 0)
  # From the square of each cluster's summed deviations, and those of the rows.
  ratio <- function(of_sums, squares) {
    own <- crossprod(squares, weights)
    products <- sum(per_other * of_sums) - own[1L]
    # A smaller variance, of values that are at most 1, is only rounding.
    if (own[2L] > 1e-24 * sum(size)) min(max(products / own[2L], 0), 1) else 0
  }
  list(
    # Clusters may differ in mean or in spread, and this gives the larger.
    of_numbers = function(x) {
      unknown <- union(which(!is.finite(x)), idle)
      known <- sum(count) - sum(count[unknown]) + 1e-300
      centred <- function(x) replace(x - sum(count * x) / known, unknown, 0)
      of <- function(z) ratio(sum_by(count * z, cluster)^2, z^2)
      x[unknown] <- 0
      x <- centred(x / max(max(x), -min(x), 1e-300))
      max(of(x), of(centred(abs(x))))
    },
    # Of the indicators of the levels, pooled. Missing is one more.
    of_levels = function(level) {
      level <- replace(level + 1L, is.na(level), 1L)
      share <- proportions(sum_by(count, level))
      centring <- sum(share^2) - 2 * share[level]
      cell <- cluster + length(size) * (level - 1)
      cell <- match(cell, cell)
      alike <- sum_by(count, cell)[cell] + size[cluster] * centring
      ratio(sum_by(count * alike, cluster), 1 + centring)
    }
  )
}

# The rows, with their `weights` divided by their design effects. That is too
# much for a feature that varies within clusters, so each feature has a
# `dispersion` of up to 1, by which its sums are divided.
discount_rows <- function(rows, weights, excess) {
  rows$weights <- weights / (1 + excess)
  kept <- stats::weighted.mean(1 / (1 + excess), rows$weights)
  rows$dispersion <- kept + (1 - kept) * rows$correlation
  rows
}

# Classes x cells `sums`, each over the dispersion of its design. As in the
# core, a pair has the greater of its two.
over_dispersion <- function(sums, dispersion, designs) {
  if (is.null(dispersion)) {
    return(sums)
  }
  own <- c(0, dispersion[designs$margins$feature])
  own <- pmax(own[designs$first + 1L], own[designs$second + 1L])
  sums / rep(own, nrow(sums) * design_sizes(designs))
}

# The terms of `designs`, from the `counts` of all the rows. Once those are over
# their dispersion, a whole observation is what a row and its cluster add to the
# row's own class and cell, on average. So that much is held out.
counted_terms <- function(sample, designs, counts, rule) {
  sample$weights <- sample$counting$weights %||% sample$weights
  counts <- over_dispersion(counts, sample$counting$dispersion, designs)
  in_core(core_counted_terms(sample, designs, counts, rule, threading()))
}

# The rows of a sample, weighted to stand for a table with these class `totals`
# and `size` rows. `unit` turns the table's weights into the same scale. The
# sample has thinned each cluster, so its design effects are too small.
scale_to_table <- function(rows, totals, size) {
  growth <- size / sum(rows$count > 0)
  if (!is.null(rows$excess)) {
    alone <- rows$weights * (1 + rows$excess)
    # The engine's sums weigh the rows of large and small clusters alike.
    excess <- growth * stats::weighted.mean(rows$excess, alone)
    rows <- discount_rows(rows, alone, rep(excess, length(alone)))
    rows$effective <- sum_by(rows$weights, rows$class)
  }
  rows$unit <- growth * sum(rows$effective) / sum(totals)
  scale <- rows$unit * totals / rows$effective
  replace(rows, "weights", list(rows$weights * scale[rows$class]))
}
