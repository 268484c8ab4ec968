# Regression imputation of a term whose value is unknown, for the formula in
# src/core/score/imputation.h. A feature's *summary* is its term for one class
# less that for another. It is regressed on other summaries within the classes,
# which is how a linear discriminant is refitted without a feature, and leaves
# alone those that are independent as naive Bayes assumes.

# A few slopes need no more observations than this.
imputation_sample <- 1500
# Only the features with the largest terms take part, which bounds the work.
most_imputed <- 64L
# As in the core. Each one more doubles the patterns of known predictors.
most_predictors <- 4L
# A spread in log odds below this changes no decision.
least_imputed <- 0.1
# A predictor's chi-squared must pass that of the best of many by this much.
predictor_margin <- 10
# As a share of each variance. It lets copies of a column share a slope.
imputation_ridge <- 1e-5
# If this share of the rows lack a feature, the fit has learnt to do without it.
often_missing <- 0.05
# It has also allowed for one, such as an ID, that is known in less than this.
least_known <- 0.25
# In observations of each class, since a shift may rest on a row or two.
shift_prior_weight <- 2
# A shift is slow to settle only where the classes separate, and it hardly acts.
shift_steps <- 10L

# The model with its imputation, estimated on part of the fit's `sample`.
add_imputation <- function(model, training, sample) {
  group <- model$groups[["binned"]]
  share <- proportions(model$class_weights)
  bins <- if (!is.null(group)) single_bins(model, sample$scale)
  inputs <- if (!is.null(bins)) imputation_inputs(bins, share)
  if (length(inputs$term) == 0L) {
    return(model)
  }
  few <- take_evenly(seq_along(sample$row), imputation_sample)
  rows <- sample$row[few]
  class <- as.integer(training$labels$class)[rows]
  weights <- sample$weights[few]
  totals <- share * sum(weights)
  weights <- weights * (totals / sum_by(weights, class, length(share)))[class]
  sources <- lapply(model$groups, function(group) {
    source_rows(group_source(group, training$table, model$inputs), rows)
  })
  summaries <- read_summaries(group, sources$binned, inputs)
  within <- within_classes(summaries, class, weights, share)
  # Through another's imputation, a monotone feature could act the wrong way.
  barred <- group$features[inputs$term] %in% names(model$settings$monotone)
  predictors <- choose_predictors(within, barred)
  # Only a factor can have a value that is unseen.
  imputed <- which(inputs$imputes_missing | inputs$is_factor)
  targets <- lapply(imputed, function(j) {
    from <- predictors[[j]]
    slopes <- pattern_slopes(within$covariance, from, j)
    constant <- if (length(from) > 0L) {
      inputs$slope[, j] * within$midpoints[, c(j, from)] %*% rbind(1, -slopes)
    } else {
      # But for a constant, such a term is a log likelihood ratio.
      own <- inputs$bins[[j]]
      scores <- t(bins$table[, own, drop = FALSE] + log(share))
      counts <- proportions(bins$share[own]) * sum(totals)
      -cbind(class_shifts(scores, counts, totals))
    }
    list(
      input = j, missing = inputs$imputes_missing[j], from = from,
      slope = inputs$slope[, j], weights = slopes, constant = constant
    )
  })
  targets <- back_to_prior(targets, model$intercept * (share > 0))
  # More digits would only lengthen the SQL.
  targets <- rapply(targets, round, c("numeric", "matrix"), NULL, "replace", 5L)
  model$imputation <- needed_imputation(inputs, targets)
  shift_missing_terms(model, sources, summaries, inputs, weights)
}

# The features with the largest terms. Each has the two classes, `high` and
# `low`, that it sets furthest apart, and each class's `slope` on that summary.
imputation_inputs <- function(bins, share) {
  owner <- bins$owner
  by_class <- function(values) each_class(values, length(share))
  weight <- by_class(bins$share) * (share > 0)
  mean_of <- function(x) t(sum_by(x * weight, owner))
  table <- bins$table - by_class(drop(share %*% bins$table))
  term_of <- function(k) by_class(table[cbind(k[owner], seq_along(owner))])
  high <- max.col(mean_of(table^2), "first")
  gaps <- mean_of((table - term_of(high))^2)
  low <- max.col(gaps, "first")
  variance <- row_max(gaps)
  slope <- mean_of(table * (term_of(high) - term_of(low))) / variance
  # Rounded, so that the order of a sum does not decide at the threshold.
  lacking <- round(sum_by(bins$missing, owner), 9L)
  variance[round(sum_by(bins$share, owner), 9L) < least_known] <- 0
  count <- min(sum(variance > least_imputed^2), most_imputed)
  kept <- order(-variance)[seq_len(count)]
  features <- c(bins$features, list(
    high = high, low = low, bins = split_rows(owner, length(high)),
    imputes_missing = lacking < often_missing
  ))
  c(take_values(features, kept), list(slope = t(slope[kept, , drop = FALSE])))
}

# The columns' `covariance` within the classes, and its degrees of `freedom`. An
# unknown value counts as its class's mean. A linear discriminant's constant
# comes from the `midpoints` between each class's mean and that of all.
within_classes <- function(z, class, weights, share) {
  known <- !is.na(z)
  z[!known] <- 0
  means <- matrix(0, length(share), ncol(z))
  means[sort(unique(class)), ] <-
    rowsum(z * weights, class) / (rowsum(known * weights, class) + 1e-300)
  gaps <- (z - means[class, , drop = FALSE]) * known
  covariance <- crossprod(gaps * sqrt(proportions(weights)))
  diag(covariance) <- (1 + imputation_ridge) * diag(covariance) + 1e-12
  list(
    covariance = covariance, freedom = sum(weights) - sum(share > 0),
    midpoints = (means + each_class(drop(share %*% means), length(share))) / 2
  )
}

# For each column, the others that are most correlated with it, if beyond doubt.
choose_predictors <- function(within, barred) {
  squared <- stats::cov2cor(within$covariance)^2
  size <- ncol(squared)
  explained <- squared * each_class(diag(within$covariance), size)
  threshold <- 2 * log(size) + predictor_margin
  allowed <- within$freedom > threshold * pmax(1 / squared - 1, 1) &
    explained > least_imputed^2 & !barred
  diag(allowed) <- FALSE
  ranked <- matrix(row(squared)[order(col(squared), !allowed, -squared)], size)
  count <- pmin(colSums(allowed), most_predictors)
  lapply(seq_len(size), function(j) ranked[seq_len(count[j]), j])
}

# The predictors x patterns slopes of `target` on each subset of `from`, by the
# sweep operator. Each column of `swept` is one pattern's matrix.
pattern_slopes <- function(covariance, from, target) {
  size <- length(from) + 1L
  i <- rep(seq_len(size), size)
  j <- rep(seq_len(size), each = size)
  swept <- matrix(covariance[c(from, target), c(from, target)])
  for (a in seq_along(from)) {
    pivot_row <- swept[i == a, , drop = FALSE]
    pivot_row <- pivot_row / each_class(pivot_row[a, ], size)
    more <- swept - swept[which(j == a)[i], ] * pivot_row[j, ]
    more[i == a, ] <- pivot_row
    swept <- cbind(swept, more, deparse.level = 0L)
  }
  slopes <- swept[j == size & i < size, , drop = FALSE]
  is_known <- (col(slopes) - 1L) %/% 2^(row(slopes) - 1L) %% 2L
  slopes * is_known
}

# The shifts of the rows x classes `scores` that give each class its `wanted`
# weight, by iterative scaling.
class_shifts <- function(scores, weights, wanted) {
  joint <- softmax_rows(scores)
  odds <- rep(1, ncol(scores))
  for (step in seq_len(shift_steps)) {
    exposure <- drop(crossprod(joint, weights / joint %*% odds))
    odds <- (wanted + shift_prior_weight) / (exposure + shift_prior_weight)
  }
  log(odds)
}

# A row that lacks every feature should get the prior. Classes that separate do
# not fix the `intercept`, so the constants for no known predictor make up what
# it is off, each by its share of their size.
back_to_prior <- function(targets, intercept) {
  alone <- vapply(targets, function(target) target$constant[, 1L], intercept)
  alone <- matrix(alone, length(intercept))
  size <- colSums(abs(alone)) * (lengths(lapply(targets, `[[`, "from")) > 0L)
  Map(function(target, share) {
    off <- intercept + rowSums(alone)
    target$constant[, 1L] <- target$constant[, 1L] - share * off
    target
  }, targets, size / (sum(size) + 1e-300))
}

# The targets that matter, and the inputs that they read. NULL if none does.
needed_imputation <- function(inputs, targets) {
  targets <- Filter(function(target) {
    length(target$from) > 0L || diff(range(target$constant)) > least_imputed
  }, targets)
  read <- union(joined(targets, "input"), joined(targets, "from"))
  targets <- lapply(targets, function(target) {
    target$input <- match(target$input, read)
    target$from <- match(target$from, read)
    target
  })
  inputs <- take_values(inputs[c("term", "high", "low")], read)
  if (length(targets) > 0L) c(inputs, list(targets = targets))
}

# The fit gave missing values their effect with no imputation. This shifts it,
# so that the rows that lacked a value keep the classes that the fit expected.
shift_missing_terms <- function(model, sources, summaries, inputs, weights) {
  lacked <- which(inputs$imputes_missing & is.na(colSums(summaries)))
  if (length(lacked) == 0L || is.null(model[["imputation"]])) {
    return(model)
  }
  scorer <- model_scorer(model, prior = proportions(model$class_weights))
  scores <- score_sources(scorer, sources, "log_joint")
  scorer$imputation <- NULL
  expected <- score_sources(scorer, sources, "prob") * weights
  for (j in lacked) {
    own <- which(is.na(summaries[, j]))
    wanted <- colSums(expected[own, , drop = FALSE])
    shift <- class_shifts(scores[own, , drop = FALSE], weights[own], wanted)
    scores[own, ] <- scores[own, ] + each_class(shift, length(own))
    table <- model$groups$binned$terms$tables[[inputs$term[j]]]
    table[, ncol(table)] <- table[, ncol(table)] + round(shift, 5L)
    model$groups$binned$terms$tables[[inputs$term[j]]] <- table
  }
  model
}

# The single terms' bins: their classes x bins `table`, their `owner` among the
# `features`, and their `share` of the training weight where the value is known,
# or else where it is `missing`. A level of one observation is neither, since a
# new row would not have it. `scale` turns a class's weight into observations.
single_bins <- function(model, scale) {
  group <- model$groups$binned
  term <- which(group$terms$second == 0L)
  is_factor <- is_coded(group$terms, term)
  size <- lengths(group$terms$tables[term]) %/% length(scale)
  owner <- rep(seq_along(term), size)
  counts <- matrix(unlist(group$stats$counts[term]), length(scale))
  share <- colSums(counts) / sum(model$class_weights)
  missing <- sequence(size) == size[owner]
  lone <- is_factor[owner] & drop(scale %*% counts) < 1.5
  list(
    table = matrix(unlist(group$terms$tables[term]), length(scale)),
    owner = owner, share = share * !(missing | lone), missing = share * missing,
    features = list(term = term, is_factor = is_factor)
  )
}

# The rows x inputs summaries, with NA where a value is missing.
read_summaries <- function(group, source, inputs) {
  values <- unlist(lapply(inputs$term, source_values, source = source))
  # They are the terms of a model with one class.
  tables <- group$terms$tables
  group$terms$tables <- lapply(tables, `[`, 1L, TRUE, drop = FALSE)
  group$terms$tables[inputs$term] <- Map(function(table, high, low) {
    rbind(table[high, ] - table[low, ])
  }, tables[inputs$term], inputs$high, inputs$low)
  term <- rep(inputs$term, each = source$rows)
  summaries <- term_values(group, 1L, term, values)
  matrix(replace(summaries, is.na(values), NA), source$rows)
}
