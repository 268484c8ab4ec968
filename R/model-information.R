# What a number tells of the class, from its rows alone. A fitted density would
# take a narrow class, as in a column that is nearly always 0, for a decisive
# one.

# A group's numbers in bins of about equal rows: the `feature` of each bin, and
# the classes x bins `counts`. They come from a kernel's statistics, from
# `training`, which is list(table, labels) or NULL, or from the model's record.
# `count` is the most bins, or NULL for as many as the rows bear.
number_counts <- function(group, model, training, count = NULL) {
  if (group_is(group, "assumed") && !is.null(training)) {
    source <- group_source(group, training$table, model$inputs)
    group <- new_group("kernel", group$features, new_settings())
    group <- collect_group(group, source, training$labels)
  }
  if (group_kind(group)$name != "bins") {
    return(model[["number_counts"]][[group$id]])
  }
  stats <- group$stats
  points <- list(
    feature = rep(col(stats$n), stats$size), value = stats$at,
    class = rep(row(stats$n), stats$size), weight = stats$weight
  )
  quantile_counts(points, model$class_weights, count)
}

# The model with a record of those counts, for one that keeps no rows.
with_number_counts <- function(model, x, y, weights) {
  groups <- Filter(function(x) group_is(x, "assumed"), plain_groups(model))
  if (length(groups) > 0L) {
    y <- match(as.character(y), model$classes)
    weights <- check_weights(weights, length(y))
    rows <- list(data = list(x = x, y = y, weights = weights))
    training <- kept_labels(c(rows, model[c("classes", "inputs", "groups")]))
    model$number_counts <- lapply(groups, number_counts, model, training)
  }
  model
}

# `points` has the `feature`, `value`, `class` and `weight` of each.
quantile_counts <- function(points, class_weights, count = NULL) {
  classes <- length(class_weights)
  if (length(points$value) == 0L) {
    return(list(feature = integer(), counts = matrix(0, classes, 0L)))
  }
  points <- take_values(points, order(points$feature, points$value))
  # Weights may be scaled down, but each point stands for a row at least.
  rows <- max(sum(class_weights), tabulate(points$feature))
  count <- count %||% histogram_size(rows, sum(class_weights > 0))
  starts <- function(x) c(TRUE, diff(points$feature) != 0L | diff(x) != 0)
  tie <- cumsum(starts(points$value))
  totals <- sum_by(points$weight, points$feature)
  share <- sum_by(points$weight / totals[points$feature], tie)
  # Each feature's shares add up to 1, and equal values go by their middle.
  # Rounding must not decide the bin of a middle that lies on a boundary.
  first <- starts(floor((cumsum(share) - share / 2) * count + 1e-6)[tie])
  cell <- (cumsum(first) - 1L) * classes + points$class
  list(
    feature = points$feature[first], rows = rows,
    counts = matrix(sum_by(points$weight, cell, classes * sum(first)), classes)
  )
}

# Terrell and Scott's rule, raised to a multiple of the classes so that equally
# common ones can be told apart without fail.
histogram_size <- function(rows, classes) {
  size <- ceiling((2 * rows)^(1 / 3))
  if (classes > size) size else classes * ceiling(size / classes)
}

# The mutual information of each feature's bins and the class, in nats, less
# Akaike's penalty, so that it holds for new rows. `share` is as in
# rank_features().
binned_information <- function(bins, features, prior, share) {
  feature <- bins$feature
  if (length(feature) == 0L) {
    return(numeric(features))
  }
  totals <- sum_by(bins$counts, feature)
  own <- totals[, feature, drop = FALSE]
  within <- pool_empty(bins$counts, own == 0) / pool_empty(own, own == 0)
  nats <- drop(share %*% bins$counts) *
    divergence(t(log_threshold(within)), prior)
  freedom <- sum_by(colSums(bins$counts > 0) - 1, feature) -
    (colSums(totals > 0) - 1) * (colSums(totals) > 0)
  nats <- pmax(sum_by(nats, feature) - pmax(freedom, 0) / bins$rows, 0)
  c(nats, numeric(features - length(nats)))
}

# Akaike's penalty for each factor that has more levels than a number has bins.
# A level cannot lose more than all that it could tell, as that of an ID does.
level_penalty <- function(stats, class_weights, prior, share) {
  classes <- sum(prior > 0)
  rows <- colSums(stats$counts)
  owner <- level_owner(stats$levels)
  by_feature <- function(values) sum_by(values, owner, length(stats$levels))
  nats <- pmin((classes - 1) / (rows + 1e-300), class_entropy(prior))
  # Weights may be scaled down, so a few levels are never many.
  most <- max(histogram_size(sum(class_weights), classes), most_meant_levels)
  many <- by_feature(rows > 0) > most
  many * by_feature(drop(share %*% stats$counts) * nats)
}

class_entropy <- function(prior) -sum(prior * log(prior + (prior == 0)))

# A group's numbers as Gaussians with one variance, the mean of the classes'.
# Moments cannot tell a class that is wider from one that has a few far values.
with_common_spread <- function(group) {
  stats <- group$stats[c("n", "mean", "squares")]
  freedom <- pmax(stats$n - 1, 0)
  variance <- colSums(sample_sd(stats)^2) / pmax(colSums(freedom > 0), 1)
  stats$squares <-
    pmax(freedom, stats$n > 0) * each_class(variance, nrow(freedom))
  group <- new_group("gaussian", group$features, list())
  group$stats <- stats
  group$terms <- group_terms(group)
  group
}

# Of each row's posterior from the prior, in nats.
divergence <- function(terms, prior) {
  terms <- terms[, prior > 0, drop = FALSE]
  prior <- prior[prior > 0]
  terms <- terms - row_max(terms)
  ratio <- exp(terms)
  total <- drop(ratio %*% prior)
  nats <- drop((ratio * terms) %*% prior) / total - log(total)
  replace(nats, nats < 1e-14, 0)
}
