# What a number tells of the class, from its rows alone. A fitted density would
# take a narrow class, as in a column that is nearly always 0, for a decisive
# one.

# A group that has only moments, as kernel bins of its `wanted` features, which
# show where the rows lie. That takes `training`: list(table, labels), or NULL.
with_kept_bins <- function(group, model, training, wanted = TRUE) {
  if (!group_is(group, "assumed") || is.null(training)) {
    return(group)
  }
  source <- group_source(group, training$table, model$inputs)
  source$position[!wanted] <- NA
  bins <- new_group("kernel", group$features, new_settings())
  collect_group(bins, source, training$labels)
}

# A group's numbers in bins of about equal rows: the `feature` of each bin, and
# the classes x bins `counts`. Without rows, they are the model's record.
number_counts <- function(group, model, training) {
  group <- with_kept_bins(group, model, training)
  if (group_kind(group)$name != "bins") {
    return(model[["number_counts"]][[group$id]])
  }
  stats <- group$stats
  classes <- nrow(stats$n)
  feature <- rep(col(stats$n), stats$size)
  # Weights may be scaled down, but each point stands for a row at least.
  rows <- max(sum(model$class_weights), tabulate(feature))
  count <- histogram_size(rows, sum(model$class_weights > 0))
  bin <- quantile_bins(stats$weight, count, feature, stats$at)
  owner <- replace(integer(), bin, feature)
  cell <- (bin - 1L) * classes + rep(row(stats$n), stats$size)
  counts <- sum_by(stats$weight, cell, classes * length(owner))
  list(feature = owner, rows = rows, counts = matrix(counts, classes))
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
