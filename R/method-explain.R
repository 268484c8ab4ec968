# The evidence of each value of some rows, for nb_explain().

explanation_fields <- c("row", "feature", "value", "class", "evidence")

# How many values a full explanation lists.
count_values <- function(group, source, folded) {
  as.double(source$rows) * sum(!folded) +
    count_nonzero(folded_source(group, source, folded))
}

# A source with a feature for each of the `folded` ones, which are numbers.
folded_source <- function(group, source, folded) {
  column <- group$terms[["first"]][folded] %||% folded
  new_source(source$data, source$rows, source$position[column])
}

count_nonzero <- function(source) {
  used <- source$position[which(source$position > 0L)]
  if (isS4(source$data)) {
    return(sum(as.double(diff(source$data@p)[used])))
  }
  sum(vapply(used, function(j) {
    source$rows - sum(table_columns(source, j)[[1L]] == 0, na.rm = TRUE)
  }, 0))
}

# The listed values of all groups: their `row`, `group`, `feature` in it,
# `values` and `evidence`, which like the `baseline` has a column per class.
row_evidence <- function(model, scorer, sources, folded) {
  parts <- lapply(seq_along(sources), function(g) {
    group <- model$groups[[g]]
    part <- group_evidence(group, sources[[g]], folded[[g]], model)
    for (imputed in if (is_binned(group)) imputed_scores(scorer, sources)) {
      part <- add_imputed_evidence(part, imputed, model$class_weights)
    }
    part
  })
  rows <- sources[[1L]]$rows
  offset <- matrix(each_class(scorer$offset, rows), rows, length(scorer$offset))
  found <- bind_parts(parts, c("row", "feature", "values", "evidence"))
  found$group <- rep(seq_along(parts), lengths(lapply(parts, `[[`, "row")))
  found$baseline <- Reduce(function(sum, part) sum + part$absent, parts, offset)
  found
}

# As read(sources), with each row's `top` values in order and the sum of the
# `others`. It goes a block of rows at a time, each of about `width` values.
leading_evidence <- function(read, sources, log_prob, top, width, class) {
  rows <- seq_len(nrow(log_prob))
  best <- rep_len(class %||% max.col(log_prob, "first"), length(rows))
  log_prob[cbind(rows, best)] <- -Inf
  second <- max.col(log_prob, "first")
  blocks <- index_blocks(rows, max(width * ncol(log_prob) / 2, 1))
  parts <- lapply(blocks, function(block) {
    all <- length(blocks) == 1L
    found <- read(if (all) sources else lapply(sources, source_rows, block))
    chosen <- leading_values(found, best[block], second[block], top)
    kept <- chosen$kept
    found$row <- block[found$row]
    c(lapply(found[c("row", "group", "feature", "values")], `[`, kept), list(
      evidence = found$evidence[kept, , drop = FALSE], others = chosen$others,
      baseline = found$baseline
    ))
  })
  bind_parts(parts, names(parts[[1L]]))
}

# The positions of each row's `top` values, in falling order of evidence for
# `best` less that for `second`, with a tie going to the earlier value.
leading_values <- function(found, best, second, top) {
  evidence <- found$evidence
  row <- found$row
  of_class <- function(k) evidence[seq_along(row) + (k[row] - 1) * length(row)]
  ranked <- order(row, of_class(second) - of_class(best))
  kept <- ranked[sequence(tabulate(row)) <= top]
  evidence[kept, ] <- 0
  list(kept = kept, others = t(sum_by(t(evidence), row, length(best))))
}

# As listed_values(), for the values that are not 0.
nonzero_values <- function(source) {
  if (isS4(source$data)) {
    return(sparse_values(source))
  }
  features <- which(source$position > 0L)
  columns <- lapply(features, function(j) {
    values <- source_values(source, j)
    listed <- which(is.na(values) | values != 0)
    list(row = listed, values = values[listed])
  })
  row <- lapply(columns, `[[`, "row")
  list(
    row = as.integer(unlist(row)), feature = rep(features, lengths(row)),
    values = joined(columns, "values") %||% double()
  )
}

sparse_values <- function(source) {
  data <- source$data
  features <- which(source$position > 0L)
  first <- data@p[source$position[features]]
  size <- data@p[source$position[features] + 1L] - first
  stored <- sequence(size, from = first + 1L)
  values <- data@x[stored]
  listed <- is.na(values) | values != 0
  list(
    row = data@i[stored][listed] + 1L, feature = rep(features, size)[listed],
    values = values[listed]
  )
}

# One group's listed values with their evidence, a column per class. `absent`
# is the evidence of each row's folded zeros.
group_evidence <- function(group, source, folded, model) {
  listed <- listed_values(source, which(!folded))
  evidence <- function(...) value_evidence(group, model, ...)
  absent <- 0
  if (any(folded)) {
    own <- folded_source(group, source, folded)
    nonzero <- nonzero_values(own)
    # A feature that is missing throughout has no zeros, nor has a missing text.
    zero <- evidence(which(folded), 0 * own$position)
    absent <- absent_evidence(zero, nonzero, source$rows)
    absent[source$missing_rows, ] <- 0
    nonzero$feature <- which(folded)[nonzero$feature]
    listed <- Map(c, nonzero, listed)
  }
  c(listed, list(
    evidence = evidence(listed$feature, listed$values), absent = absent
  ))
}

# An imputed term is part of its feature's evidence. An absent column of sparse
# data is not listed, so its imputed term goes with the zeros.
add_imputed_evidence <- function(part, imputed, class_weights) {
  own <- which(part$feature == imputed$feature)
  if (length(own) == 0L) {
    part$absent <- part$absent + as_evidence(imputed$scores, class_weights)
    return(part)
  }
  terms <- part$evidence[own, , drop = FALSE] + imputed$scores[part$row[own], ]
  part$evidence[own, ] <- as_evidence(terms, class_weights)
  part
}

# The sum of `zero`, the evidence of each feature's 0, over the features that a
# row does not list.
absent_evidence <- function(zero, entries, rows) {
  # Taking a huge number away from a total would take the small ones with it.
  huge <- row_max(abs(zero)) > 1e4
  total <- colSums(zero[!huge, , drop = FALSE])
  absent <- matrix(each_class(total, rows), rows, ncol(zero))
  plain <- !huge[entries$feature]
  row <- entries$row[plain]
  found <- unique(row)
  absent[found, ] <- absent[found, ] -
    rowsum(zero[entries$feature[plain], , drop = FALSE], row, reorder = FALSE)
  listed <- split(
    entries$row[!plain], factor(entries$feature[!plain], which(huge))
  )
  for (j in which(huge)) {
    lacks <- setdiff(seq_len(rows), listed[[as.character(j)]])
    absent[lacks, ] <- absent[lacks, ] + each_class(zero[j, ], length(lacks))
  }
  absent
}
