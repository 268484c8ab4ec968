# The evidence of each value of some rows, for nb_explain().

explanation_fields <- c("row", "feature", "value", "class", "evidence")
item_fields <- c("row", "group", "feature", "values", "evidence")

# How many values a full explanation lists.
count_values <- function(group, source, folded) {
  position <- folded_source(group, source, folded)$position
  used <- position[which(position > 0L)]
  zeros <- function(j) sum(table_columns(source, j)[[1L]] == 0, na.rm = TRUE)
  nonzero <- if (isS4(source$data)) {
    as.double(diff(source$data@p)[used])
  } else {
    source$rows - vapply(used, zeros, 0)
  }
  as.double(source$rows) * sum(!folded) + sum(nonzero)
}

# A source with a feature for each of the `folded` ones, which are numbers.
folded_source <- function(group, source, folded) {
  column <- group$terms[["first"]][folded] %||% folded
  new_source(source$data, source$rows, source$position[column])
}

# The listed values of all groups: their `row`, `group`, `feature` in it,
# `values` and `evidence`, which like the `baseline` has a column per class.
row_evidence <- function(model, scorer, sources, folded) {
  groups <- lapply(seq_along(sources), function(g) {
    group <- model$groups[[g]]
    found <- group_evidence(group, sources[[g]], folded[[g]], model)
    for (imputed in if (is_binned(group)) imputed_scores(scorer, sources)) {
      found <- add_imputed_evidence(found, imputed, model$class_weights)
    }
    c(found, list(group = rep(g, length(found$row))))
  })
  offset <- each_class(unname(scorer$offset), sources[[1L]]$rows)
  found <- bind_items(groups, item_fields)
  found$baseline <- Reduce(`+`, lapply(groups, `[[`, "absent"), offset)
  found
}

# As read(sources), with each row's `top` values and the sum of the `others`.
# They fall in evidence for the `class` against its rival, with a tie going to
# the earlier value. It goes a block of rows at a time, of `width` values each.
leading_evidence <- function(read, sources, log_prob, top, width, class) {
  rows <- seq_len(nrow(log_prob))
  best <- rep_len(class %||% max.col(log_prob, "first"), length(rows))
  log_prob[cbind(rows, best)] <- -Inf
  rival <- max.col(log_prob, "first")
  blocks <- index_blocks(rows, max(width * ncol(log_prob) / 2, 1))
  bind_items(lapply(blocks, function(block) {
    all <- length(blocks) == 1L
    found <- read(if (all) sources else lapply(sources, source_rows, block))
    chosen <- in_core(core_leading_values(
      found$evidence, found$row, best[block], rival[block], top
    ))
    found$row <- block[found$row]
    leading <- take_values(found[item_fields], chosen$kept)
    c(leading, list(others = chosen$others, baseline = found$baseline))
  }))
}

# As listed_values(), for the values that are not 0.
nonzero_values <- function(source) {
  features <- which(source$position > 0L)
  nonzero <- function(values) which(is.na(values) | values != 0)
  data <- source$data
  if (!isS4(data)) {
    columns <- lapply(features, function(j) {
      values <- source_values(source, j)
      row <- nonzero(values)
      list(row = row, feature = rep(j, length(row)), values = values[row])
    })
    return(bind_items(c(list(listed_values(source, integer())), columns)))
  }
  first <- data@p[source$position[features]]
  size <- data@p[source$position[features] + 1L] - first
  stored <- sequence(size, from = first + 1L)
  take_values(list(
    row = data@i[stored] + 1L, feature = rep(features, size),
    values = data@x[stored]
  ), nonzero(data@x[stored]))
}

# One group's listed values with their evidence, a column per class. `absent`
# is the evidence of each row's folded zeros.
group_evidence <- function(group, source, folded, model) {
  listed <- listed_values(source, which(!folded))
  evidence <- function(...) value_evidence(group, model, ...)
  absent <- matrix(0, source$rows, length(model$classes))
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

# An imputed term adds to its feature's evidence. An absent column of sparse
# data is not listed, so its imputed term goes with the zeros.
add_imputed_evidence <- function(found, imputed, class_weights) {
  own <- which(found$feature == imputed$feature)
  if (length(own) == 0L) {
    found$absent <- found$absent + as_evidence(imputed$scores, class_weights)
    return(found)
  }
  added <- imputed$scores[found$row[own], , drop = FALSE]
  found$evidence[own, ] <-
    as_evidence(found$evidence[own, ] + added, class_weights)
  found
}

# The sum of `zero`, the evidence of each feature's 0, over the features that a
# row does not list.
absent_evidence <- function(zero, listed, rows) {
  # Taking a huge number away from a total would take the small ones with it.
  huge <- which(row_max(abs(zero)) > 1e4)
  small <- t(zero)
  small[, huge] <- 0
  present <- sum_by(small[, listed$feature, drop = FALSE], listed$row, rows)
  absent <- rowSums(small) - present
  members <- split_rows(match(listed$feature, huge), length(huge))
  for (i in seq_along(huge)) {
    lacks <- setdiff(seq_len(rows), listed$row[members[[i]]])
    absent[, lacks] <- absent[, lacks] + zero[huge[i], ]
  }
  t(absent)
}
