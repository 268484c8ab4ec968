# From the user's `folds` to the rows that each fold holds out.

# list(fold, count): each row's fold, from 1 on. Two kinds have more fields:
#   row, train  for splits that are no partition of the rows. `fold` goes with
#               the held-out `row`, which may repeat, and `train` lists the rows
#               that each fold is fitted on.
#   row, share  for rows whose weights are frequencies. `fold` goes with a
#               `share` of the weight of `row`.
# `columns` are the formula's variables, as the user gave them.
assign_folds <- function(folds, training, clusters, columns = NULL) {
  if (inherits(folds, "rsplit")) folds <- list(splits = list(folds))
  if (is.list(folds) && inherits(folds[["splits"]][1L][[1L]], "rsplit")) {
    folds <- resampled_folds(folds[["splits"]], training, columns)
    return(warn_split_clusters(folds, clusters))
  }
  labels <- training$labels
  if (length(folds) == 1L) {
    count <- check_count(folds, "folds", least = 2L)
    return(draw_folds(count, labels, clusters))
  }
  drawn <- attr(folds, "drawn")
  if (!is.null(drawn)) {
    again <- draw_folds(drawn[["count"]], labels, clusters, drawn[["seed"]])
    if (identical(first_folds(again, length(labels$class)), folds)) {
      return(again)
    }
  }
  warn_split_clusters(given_folds(folds, labels), clusters)
}

# Observations are dealt one by one, until they outnumber the rows by so many.
most_dealt <- 2e6

# The rows of a cluster go to one fold. Unless rows are grouped, one that stands
# for several observations is shared among the folds as those would be.
draw_folds <- function(count, labels, clusters,
                       seed = sample.int(.Machine$integer.max, 1L)) {
  rows <- seq_along(clusters$cluster)
  size <- tabulate(clusters$cluster, length(rows))
  # At each cluster's first row, how many times it is dealt.
  draws <- 1 * (size > 0L)
  if (!clusters$grouped) draws <- draws * pmax.int(round(clusters$count), 1)
  several <- which(draws > 1)
  most <- max(most_dealt %/% length(several), count)
  draws[several] <- pmin(draws[several], most)
  known <- max(sum(tabulate(labels$class, labels$classes)), sum(draws))
  if (count > known) {
    abort(
      "`folds` is ", format_count(count), ", but there ",
      if (known == 1L) "is" else "are", " only ", count_of(known, "row"),
      ". Use fewer folds."
    )
  }
  if (sum(draws) < 2) {
    abort(
      "`folds` needs rows to hold out, but all those that count are copies of ",
      "one row, or are in one of the `groups`."
    )
  }
  dealt <- as.integer(min(count, sum(draws)))
  class <- as.integer(labels$class)
  row <- rep(rows, draws)
  stratum <- if (clusters$grouped) rarest_classes(clusters, labels) else class
  units <- list(class = stratum[row], classes = labels$classes)
  units$weights <- 1 * size[row]
  fold <- in_core(core_deal_folds(units, dealt, seed))
  folds <- list(fold = fold[cumsum(draws)[clusters$cluster]], count = dealt)
  # A row of weight 0 may be in no cluster, but it is still predicted.
  idle <- which(is.na(clusters$cluster) & !is.na(class))
  folds$fold[idle] <- rep_len(seq_len(dealt), length(idle))
  shared <- draws[row] > 1
  if (!any(shared)) {
    return(folds)
  }
  pieces <- rle(sort((row[shared] - 1) * dealt + fold[shared] - 1))
  whole <- which(draws <= 1 & !is.na(class))
  row <- as.integer(pieces$values %/% dealt + 1)
  list(
    fold = c(folds$fold[whole], as.integer(pieces$values %% dealt + 1)),
    count = dealt, row = c(whole, row),
    share = c(rep(1, length(whole)), pieces$lengths / draws[row]),
    drawn = c(count = count, seed = seed)
  )
}

# At each cluster's first row, the rarest class that the cluster holds.
rarest_classes <- function(clusters, labels) {
  class <- as.integer(labels$class)
  rows <- which(clusters$count > 0)
  rows <- rows[order(-labels$totals[class[rows]])]
  replace(class, clusters$cluster[rows], class[rows])
}

# The first fold of each row. One id cannot tell how a row was shared among
# folds, so the ids then carry what it takes to draw them again.
first_folds <- function(folds, rows) {
  if (is.null(folds$row)) {
    return(folds$fold)
  }
  structure(folds$fold[match(seq_len(rows), folds$row)], drawn = folds$drawn)
}

# The user's folds stand, since only the user knows what new rows will be like.
warn_split_clusters <- function(folds, clusters) {
  cluster <- clusters$cluster[folds$row %||% TRUE]
  known <- if (is.null(folds$train)) {
    cluster %in% cluster[which(folds$fold != folds$fold[cluster])]
  } else {
    held <- split(cluster, folds$fold)
    unsplit(Map(function(own, train) {
      own %in% clusters$cluster[train]
    }, held, folds$train), folds$fold)
  }
  share <- mean(known[!is.na(cluster)])
  if (share > 0.2) {
    warn(
      "In these `folds`, ", round(100 * share), "% of the held-out rows have ",
      if (clusters$grouped) "a row of their group" else "a copy",
      " among the rows that are fitted, which flatters the scores. Give a ",
      "number of folds, which keeps such rows together."
    )
  }
  folds
}

given_folds <- function(folds, labels) {
  rows <- length(labels$class)
  if (!is.atomic(folds) || length(folds) != rows) {
    abort(
      "`folds` must be a number of folds, a resampling object of rsample, or ",
      "a fold id for each of the ", count_of(rows, "row"), " in use, not ",
      describe(folds), "."
    )
  }
  lacking <- which(is.na(folds) & !is.na(labels$class))
  if (length(lacking) > 0L) {
    abort("`folds` is missing for row ", lacking[1L], ". Give it a fold.")
  }
  folds[is.na(labels$class)] <- NA
  ids <- sort(unique(folds))
  fold <- match(folds, ids)
  if (sum(new_labels(fold, length(ids), labels$weights)$totals > 0) < 2L) {
    abort("`folds` puts all the rows that count in one fold. Use at least two.")
  }
  list(fold = fold, count = length(ids))
}

resampled_folds <- function(splits, training, columns) {
  check_installed("rsample", "to read these `folds`")
  check_split_rows(splits[[1L]]$data, training, columns)
  labels <- training$labels
  rows <- training$table$rows
  train <- lapply(splits, as.integer, data = "analysis")
  held <- lapply(splits, as.integer, data = "assessment")
  leaky <- which(mapply(function(a, b) any(b %in% a), train, held))
  if (length(leaky) > 0L) {
    abort(
      "Split ", leaky[1L], " of `folds` is judged on rows that it is fitted ",
      "on. Leave it out."
    )
  }
  row <- unlist(held)
  fold <- rep(seq_along(held), lengths(held))
  is_all <- function(taken) all(tabulate(taken, rows) == 1L)
  if (is_all(row) && all(mapply(function(a, b) is_all(c(a, b)), train, held))) {
    return(given_folds(fold[order(row)], labels))
  }
  known <- !is.na(labels$class[row])
  if (sum((labels$weights[row] %||% 1) * known) == 0) {
    abort("`folds` holds out no row with a known class. Make them again.")
  }
  used <- unique(fold[known])
  list(
    fold = match(fold[known], used), count = length(used), row = row[known],
    train = train[used]
  )
}

check_split_rows <- function(data, training, columns) {
  rows <- training$table$rows
  made_for <- if (NROW(data) != rows) {
    count_of(NROW(data), "row")
  } else if (!has_same_rows(data, training, columns)) {
    "other rows, or another order of them"
  }
  if (!is.null(made_for)) {
    abort(
      "`folds` was made for ", made_for, ". Make it from the ",
      count_of(rows, "row"), " in use, after `subset` and `na.action`."
    )
  }
}

# So many columns are enough to tell the order of the rows.
most_compared_columns <- 12L

# Whether every feature that `data` holds lies in the same order there. The
# response is compared only if it holds none, since a permutation test moves the
# response on purpose.
has_same_rows <- function(data, training, columns) {
  theirs <- table_vectors(as_feature_table(data, "folds"), Inf)
  compare <- function(x, name) {
    sorted <- function(x) sort(x, method = "radix")
    same_values <- function(other) identical(sorted(other), sorted(x))
    like <- theirs[names(theirs) == name]
    if (length(like) == 0L) like <- Filter(same_values, theirs)
    orders <- lapply(like, order, method = "radix")
    if (length(like) > 0L) {
      any(vapply(orders, identical, NA, order(x, method = "radix")))
    }
  }
  own <- c(
    table_vectors(list(data = as.list(columns), names = names(columns))),
    table_vectors(training$table)
  )
  own <- own[lengths(own) == NROW(data) & !duplicated(names(own))]
  same <- unlist(Map(compare, own, names(own)))
  all(same %||% compare(as.character(training$y), ""))
}

# A table's columns as bare vectors, by name.
table_vectors <- function(table, most = most_compared_columns) {
  position <- seq_len(min(count_columns(table), most))
  columns <- stats::setNames(
    table_columns(table, position), complete_names(table)[position]
  )
  lapply(Filter(is.atomic, columns), function(x) {
    x <- as.vector(unclass(if (is.factor(x)) as.character(x) else x))
    if (is.numeric(x)) as.double(x) else x
  })
}

# A fold that holds out one row leaves its class the rarer, so a model of
# noise would rank every row wrongly. Where most folds lack a class, all take
# their prior from the classes' weights in all the rows, which this gives.
common_totals <- function(folds, labels) {
  if (!is.null(folds$train)) {
    return(NULL)
  }
  size <- c(labels$classes, folds$count)
  held <- fold_labels(
    labels$class, size[1L], folds$fold, size[2L], labels$weights
  )
  held <- matrix(held$totals > 0, size[1L])
  # A class too rare to be in every fold does not make them small.
  common <- labels$totals >= max(labels$totals) / 10
  if (mean(colSums(!held[common, , drop = FALSE]) > 0) > 0.5) labels$totals
}

# The log prior of a fold's model, or of its summary with `settings`.
fold_prior <- function(model, totals) {
  if (!is.null(totals)) {
    model$class_weights <- totals * (model$class_weights > 0)
  }
  if (has_fitted_terms(model)) {
    return(log(class_prior(model)))
  }
  scoring_prior(model, model$settings$prior)
}
