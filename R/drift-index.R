# Counts rows in the entries of drift_lines(), and makes the index of them.

# The usual stand-in for the share of an empty bin, whose logarithm is infinite.
empty_share <- 1e-4

# For each line, the weight of the rows in each of its entries.
count_entries <- function(model, lines, rows) {
  if (!is.null(rows$remote)) {
    axes <- lapply(lines, `[[`, "axes")
    score <- axes[[length(axes)]][[1L]]
    return(fetch_bin_counts(rows$remote, model, axes[-length(axes)], score))
  }
  lapply(lines, function(line) {
    entry <- if (is.null(line$scores)) {
      term_entries(line, rows$table, model$inputs)
    } else {
      value_bins(line$axes[[1L]], score_values(model, line$scores, rows))
    }
    new_labels(entry, length(line$bin), rows$weights)$totals
  })
}

# A level is thin if the smaller sample can expect fewer rows of it. The index
# of many thin levels is mostly chance.
thin_level_rows <- 20

# A line's `bin`, with a factor's thin levels in about ten bins of neighbours,
# and the counts of `new` rows to bin. A card has its own bins.
pool_thin_levels <- function(line, old, new) {
  own <- seq_along(if (is.null(line$points)) line$axes[[1L]]$levels)
  rows <- min(sum(old), sum(new))
  share <- (old + new)[own] / sum(old, new)
  thin <- which(share > 0 & share * rows < thin_level_rows)
  if (sum(share > 0) <= 10L || length(thin) < 2L) {
    return(list(bin = line$bin, new = new))
  }
  count <- max(floor(sum(share[thin]) / max(0.1, thin_level_rows / rows)), 1)
  pool <- quantile_bins(share[thin], count)
  labels <- levels(line$bin)
  labels[thin] <- stats::ave(labels[thin], pool, FUN = function(own) {
    more <- length(own) - 1L
    if (more > 0L) paste(own[1L], "and", format_count(more), "more") else own
  })
  # Labels that were seen once foretell the share of new ones (Good-Turing). So
  # many are counted with them.
  once <- thin[old[thin] == 1]
  foretold <- length(once) / sum(old) * sum(new)
  other <- length(own) + 1L
  usual <- min(new[other], foretold + 3 * sqrt(2 * foretold * sum(new) / rows))
  new[once] <- new[once] + usual / length(once)
  new[other] <- new[other] - usual
  list(bin = factor(labels, unique(labels)), new = new)
}

# A *tally* has by bin a `label`, and the rows of the `reference` and `newdata`.
# By line it has the `size` in bins, the new rows that are `unseen`, and the
# mean change in `points`.
tally_line <- function(line, old, new) {
  pooled <- pool_thin_levels(line, old, new)
  size <- nlevels(pooled$bin)
  list(
    size = size, label = levels(pooled$bin),
    reference = sum_by(old, pooled$bin, size),
    newdata = sum_by(pooled$new, pooled$bin, size),
    unseen = sum(new[line$unseen]),
    points = sum(line$points * (proportions(new) - proportions(old)))
  )
}

# The tally of the terms of a sparse matrix. A term is absent, present, present
# more often than ever in training, or missing.
tally_counts <- function(model, reference, newdata, training) {
  features <- model$inputs$names
  stored <- function(table) {
    if (!isS4(table$data)) {
      table$data <- as_dgc_matrix(Matrix::Matrix(
        do.call(cbind, table_columns(table, seq_along(table$names))) + 0,
        sparse = TRUE
      ), "newdata")
    }
    x <- table$data
    feature <- rep(match(table$names, features), diff(x@p))
    list(feature = feature, row = x@i + 1L, value = x@x)
  }
  trained <- stored(training)
  order <- order(trained$value, trained$feature, na.last = NA)
  most <- numeric(length(features))
  most[trained$feature[order]] <- trained$value[order]
  count <- function(rows) {
    own <- stored(rows$table)
    weights <- rows$weights %||% rep(1, rows$table$rows)
    kind <- 1L + (own$value != 0) + (own$value > most[own$feature])
    entry <- 4L * (own$feature - 1L) + replace(kind, !is.finite(own$value), 4L)
    counts <- new_labels(entry, 4L * length(features), weights[own$row])$totals
    dim(counts) <- c(4L, length(features))
    counts[4L, ] <- counts[4L, ] + sum(weights[rows$table$missing])
    counts[1L, ] <- pmax(sum(weights) - colSums(counts[-1L, , drop = FALSE]), 0)
    counts
  }
  binned <- function(counts) c(rowsum(counts, c(1L, 2L, 2L, 3L)))
  new <- count(newdata)
  list(
    size = rep(3L, length(features)),
    label = rep(c("0", "> 0", missing_label), length(features)),
    reference = binned(count(reference)), newdata = binned(new),
    unseen = new[3L, ]
  )
}

# The share of a text's words that the model does not know, by line.
unseen_words <- function(model, rows) {
  vapply(text_groups(model$groups), function(group) {
    block <- group_table(group, rows$table)
    counts <- if (!is.null(block)) block$data@x
    if (length(counts) == 0L) {
      return(0)
    }
    counts <- counts * (rows$weights[block$data@i + 1L] %||% 1)
    known <- rep(block$names %in% group$features, diff(block$data@p))
    sum(counts[!known]) / sum(counts)
  }, 0)
}

# The result of nb_drift(), from the `tallies` of the `features`.
drift_table <- function(features, tallies) {
  field <- function(name) joined(tallies, name)
  line <- rep(seq_along(features), field("size"))
  counts <- cbind(reference = field("reference"), newdata = field("newdata"))
  rows <- colSums(counts[line == 1L, , drop = FALSE])
  used <- rowSums(counts) > 0
  shares <- unname(sweep(counts[used, , drop = FALSE], 2L, rows, `/`))
  # The stand-in must stay well below the share that it is compared with.
  filled <- ifelse(shares > 0, shares, pmin(empty_share, shares[, 2:1] / 10))
  parts <- (filled[, 2L] - filled[, 1L]) * log(filled[, 2L] / filled[, 1L])
  structure(
    new_data_frame(list(
      feature = features, psi = sum_by(parts, line[used]),
      missing = counts[cumsum(field("size")), 2L] / rows[[2L]],
      unseen = field("unseen") / rows[[2L]]
    )),
    bins = new_data_frame(list(
      feature = features[line[used]], bin = field("label")[used],
      reference = shares[, 1L], newdata = shares[, 2L]
    )),
    rows = rows, class = c("nbayes_drift", "data.frame")
  )
}
