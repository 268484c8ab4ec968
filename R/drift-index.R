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
  before <- cumsum(share[thin]) - share[thin]
  pool <- floor(count * before / sum(share[thin]))
  labels <- levels(line$bin)
  labels[thin] <- stats::ave(labels[thin], pool, FUN = function(own) {
    paste0(own[1L], " and ", format_count(length(own) - 1L), " more")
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

# The entries of all the lines, end to end, with the counts of either side.
# `bin` numbers the bins of all the lines, and `label` names each entry's.
drift_entries <- function(lines, reference, newdata) {
  pooled <- Map(pool_thin_levels, lines, reference, newdata)
  bins <- lapply(pooled, `[[`, "bin")
  size <- lengths(bins, use.names = FALSE)
  count <- vapply(bins, nlevels, 0L, USE.NAMES = FALSE)
  flat <- function(x) unlist(x, use.names = FALSE)
  list(
    features = names(lines), line = rep(seq_along(lines), size),
    bin = flat(lapply(bins, as.integer)) + rep(cumsum(count) - count, size),
    label = flat(lapply(bins, as.character)),
    unseen = joined(lines, "unseen") * flat(newdata),
    missing = joined(lines, "missing") * flat(newdata),
    reference = flat(reference), newdata = joined(pooled, "new")
  )
}

# The mean change in the points of each of a card's terms, and in their sum.
points_changes <- function(lines, reference, newdata) {
  changes <- mapply(function(line, old, new) {
    sum(line$points * (proportions(new) - proportions(old)))
  }, lines, reference, newdata, USE.NAMES = FALSE)
  replace(changes, length(changes), sum(changes))
}

# As drift_entries(), for the terms of a sparse matrix, followed by `entries`. A
# term is absent, present, present more often than ever in training, or missing.
with_term_entries <- function(entries, model, reference, newdata, training) {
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
    c(counts)
  }
  line <- rep(seq_along(features), each = 4L)
  entries$line <- entries$line + length(features)
  entries$bin <- entries$bin + 3L * length(features)
  each <- function(...) rep(c(...), length(features))
  new <- count(newdata)
  terms <- list(
    features = features, line = line, bin = 3L * line - each(2L, 1L, 1L, 0L),
    label = each("0", "> 0", "> 0", missing_label),
    unseen = each(FALSE, FALSE, TRUE, FALSE) * new,
    missing = each(FALSE, FALSE, FALSE, TRUE) * new,
    reference = count(reference), newdata = new
  )
  Map(c, terms, entries)
}

# The share of a text's words that the model does not know, by line.
unseen_words <- function(model, rows) {
  texts <- Filter(function(group) !is.null(group[["block"]]), model$groups)
  vapply(texts, function(group) {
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

# The result of nb_drift(), from drift_entries().
drift_table <- function(entries) {
  counts <- cbind(entries$reference, entries$newdata)
  rows <- colSums(counts[entries$line == 1L, , drop = FALSE])
  shares <- counts / rep(rows, each = nrow(counts))
  by_line <- function(x, line = entries$line) c(rowsum(x, line))
  first <- match(sort(unique(entries$bin)), entries$bin)
  binned <- unname(rowsum(shares, entries$bin))
  used <- rowSums(binned) > 0
  first <- first[used]
  binned <- binned[used, , drop = FALSE]
  # The stand-in must stay well below the share that it is compared with.
  filled <- ifelse(binned > 0, binned, pmin(empty_share, binned[, 2:1] / 10))
  parts <- (filled[, 2L] - filled[, 1L]) * log(filled[, 2L] / filled[, 1L])
  structure(
    new_data_frame(list(
      feature = entries$features, psi = by_line(parts, entries$line[first]),
      missing = by_line(entries$missing) / rows[2L],
      unseen = by_line(entries$unseen) / rows[2L]
    )),
    bins = new_data_frame(list(
      feature = entries$features[entries$line[first]],
      bin = entries$label[first], reference = binned[, 1L],
      newdata = binned[, 2L]
    )),
    rows = c(reference = rows[1L], newdata = rows[2L]),
    class = c("nbayes_drift", "data.frame")
  )
}
