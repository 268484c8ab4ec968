# Chooses a card's bins: those that lose least of the model's terms.
#
# A *rule* has the `least` rows of a step or group, and by feature the most
# `bins` and the `price` of one in log likelihood.

# A step may start at about this many quantiles for each of `bins`.
limits_per_bin <- 5L

# A level with fewer rows says little, and a column of IDs has no others. It
# goes to "(other)", unless it has `min_share` and a sixth of so many rows.
level_rows <- 30

# The search for groups takes time in the square of the levels.
most_card_levels <- 500L

# A reader can follow a few small tables.
most_card_pairs <- 6L
card_pair_bins <- 4L

# The axes of each term that earns its place, singles first.
choose_bins <- function(model, rows, sample, bins, min_share) {
  fine <- fine_axes(model, rows, sample, bins, min_share)
  rule <- list(
    bins = bins, least = min_share * sum(sample$weights) * (1 - 1e-9),
    price = bin_price(model, sample, length(fine), bins)
  )
  singles <- lapply(fine, cut_feature, model, sample, rule)
  pairs <- lapply(leading_pairs(model), function(features) {
    cut_pair(fine[features], model, sample, rule)
  })
  gain <- joined(pairs, "gain") %||% numeric()
  pairs <- pairs[utils::head(order(-gain), min(sum(gain > 0), most_card_pairs))]
  paired <- unlist(lapply(pairs, function(pair) names(pair$axes)))
  gain <- joined(singles, "gain")
  # A model needs a feature, even if none tells anything.
  kept <- replace(gain > 0 | names(fine) %in% paired, which.max(gain), TRUE)
  lapply(unname(c(singles[kept], pairs)), `[[`, "axes")
}

# The last of k steps on a straight line gains 2 / k^3 of what the line tells.
# At this price a feature of average strength affords five of eight steps, and
# the features of a small model afford more. A card's bins have been paid for.
bin_price <- function(model, sample, features, bins) {
  entropy <- function(p) -p * log(p + 1e-300) - (1 - p) * log(1 - p + 1e-300)
  prob <- stats::plogis(sample$odds)
  share <- stats::weighted.mean(prob, sample$weights)
  known <- sum(sample$weights * (entropy(share) - entropy(prob)))
  if (!is.null(model[["scorecard"]])) known <- known / 1e4
  pmax((pmax(bins, 8L) / 2)^-3 * known / max(features, 12L), 1e-9)
}

# By feature, the `axis` with every bin that a step or group may start at, and
# the weight of the `rows` in each regular one.
fine_axes <- function(model, rows, sample, bins, min_share) {
  unobserved <- lapply(model$groups, function(x) x$features[x$unobserved])
  levels <- card_levels(model)
  levels <- levels[setdiff(names(levels), unlist(unobserved))]
  if (length(levels) == 0L) abort("No feature of the model ever had a value.")
  Map(function(name, levels) {
    axis <- if (is.null(levels)) {
      fine_steps(name, model, sample, limits_per_bin * max(bins[[name]], 8L))
    } else {
      new_axis(name, levels = levels)
    }
    bin <- axis_bins(list(axis), rows$table, model$inputs)
    count <- new_labels(bin, axis_size(axis), rows$weights)$totals
    own <- count[seq_len(regular_size(axis))]
    if (is.null(levels)) {
      return(list(axis = axis, rows = own))
    }
    usual <- level_rows * sample$dispersion
    enough <- max(min(usual, min_share * sum(count)), usual / 6)
    kept <- own >= enough & own > sum(count) / most_card_levels
    # "(other)" has no place along a monotone factor.
    run <- if (card_directions(list(axis), model) == 0L) {
      cumsum(kept) * kept
    } else {
      ceiling(seq_along(own) * min(most_card_levels / length(own), 1))
    }
    list(axis = joined_axis(axis, run), rows = sum_by(own, run + 1L)[-1L])
  }, names(levels), levels)
}

# A card can only join the steps that it has.
fine_steps <- function(name, model, sample, count) {
  special <- sort(as.double(model$settings$special[[name]]))
  axes <- card_group(model)$terms$axes
  if (!is.null(axes)) {
    breaks <- joined(axes[names(axes) == name], "breaks")
    return(new_axis(name, sort(unique(breaks)), special = special))
  }
  values <- sample$values[[name]]
  order <- which(is_ordinary(values, special))
  order <- order[order(values[order])]
  unit <- unname(model$inputs$units[name]) %||% NA
  breaks <- candidate_limits(values[order], sample$weights[order], count, unit)
  new_axis(name, breaks, special = special)
}

# The axis in at most `most` steps or groups of like `effect`. That and
# `weights` are by regular bin of the `fine` axis.
cut_axis <- function(fine, effect, weights, most, rule, model) {
  axis <- fine$axis
  order <- seq_along(effect)
  if (length(order) < 2L) {
    return(axis)
  }
  if (has_levels(axis) && card_directions(list(axis), model) == 0L) {
    order <- order(effect)
  }
  run <- best_runs(effect[order], weights[order], fine$rows[order], most, rule)
  run <- run[order(order)]
  joined_axis(axis, match(run, unique(run)))
}

# The `axes` of a feature's term, and its `gain` less the price of its bins.
cut_feature <- function(fine, model, sample, rule) {
  name <- fine$axis$feature
  rule$price <- rule$price[[name]]
  axes <- axes_of(fine$axis)
  own <- lapply(effect_sums(axes, model, sample), `[`, seq_along(fine$rows))
  effect <- own$sums / pmax(own$weights, 1e-300)
  axes[[1L]] <-
    cut_axis(fine, effect, own$weights, rule$bins[[name]], rule, model)
  own <- effect_sums(axes, model, sample)
  used <- own$weights > 0
  told <- sum(own$sums[used]^2 / own$weights[used]) -
    sum(own$sums)^2 / sum(own$weights)
  list(axes = axes, gain = told / 2 - rule$price * max(sum(used) - 1L, 1L))
}

# The features of the pairs whose terms vary most.
leading_pairs <- function(model) {
  pairs <- Filter(is_pair_term, model_terms(model))
  spread <- vapply(pairs, function(term) {
    term_spread(drop(c(-1, 1) %*% term$table[model$live, ]), term$counts)
  }, 0)
  pairs <- pairs[utils::head(order(-spread), 2L * most_card_pairs)]
  lapply(unname(pairs), function(term) names(term$axes))
}

# As cut_feature(). Each side is cut along the leading singular vector of the
# pair's effect.
cut_pair <- function(fine, model, sample, rule) {
  axes <- lapply(fine, `[[`, "axis")
  if (min(lengths(lapply(fine, `[[`, "rows"))) < 2L) {
    return(list(gain = 0))
  }
  grid <- pair_grid(axes, model, sample)
  parts <- svd(grid$scaled, 1L, 1L)
  price <- max(rule$price[names(fine)])
  rule$price <- price * card_pair_bins
  axes <- Map(function(side, vector, weights) {
    most <- min(rule$bins[[side$axis$feature]], card_pair_bins)
    effect <- parts$d[1L] * c(vector) / sqrt(weights)
    cut_axis(side, effect, weights, most, rule, model)
  }, fine, parts[c("u", "v")], grid$margins)
  scaled <- pair_grid(axes, model, sample)$scaled
  list(axes = axes, gain = sum(scaled^2) / 2 - price * length(scaled))
}

# A pair's effect on its regular bins, less what either feature explains alone.
# It is `scaled` by the weights of the `margins`, so its squares give its gain.
pair_grid <- function(axes, model, sample) {
  own <- lapply(effect_sums(axes, model, sample), function(x) {
    matrix(x[regular_entries(axes)], regular_size(axes[[1L]]))
  })
  margins <- list(rowSums(own$weights) + 1e-9, colSums(own$weights) + 1e-9)
  total <- sum(margins[[1L]])
  sums <- own$sums - own$weights * rowSums(own$sums) / margins[[1L]]
  sums <- sums - t(t(own$weights) * colSums(sums) / margins[[2L]])
  list(
    scaled = sums * sqrt(total / outer(margins[[1L]], margins[[2L]])),
    margins = margins
  )
}
