#' Explain predictions
#'
#' Splits each row's prediction into the evidence that each feature gives for
#' each class. Nothing is sampled or approximated: add up a class's evidence,
#' take the softmax over classes, and you have [predict()]'s probabilities.
#'
#' A value's evidence for a class is `log(P(value | class) / P(value))`, where
#' `P(value)` averages over the classes by their shares of the training rows.
#' It is positive if the value speaks for the class, and 0.69 alone doubles the
#' class's share. A calibrated model's weights are part of its evidence.
#'
#' A missing value, or a level never seen in training, has the value `NA`. In a
#' plain model its evidence is 0. In a calibrated or semi-naive model it is the
#' effect that missing values had in training, plus what stands in for the
#' feature's term: a prediction of it from the features that go with it.
#'
#' The feature `"(baseline)"` holds the log prior, and a calibrated model's
#' intercept. It also holds the terms that a document lacks, so that only those
#' that are present are listed. That applies to the zeros of sparse data, and of
#' multinomial and complement features.
#'
#' With `top`, each row keeps its reasons: the features that add most to the log
#' odds of its predicted class against the runner-up, strongest first. Then come
#' `"(others)"`, the sum of the rest, and `"(baseline)"`. The result stays small
#' however wide the model is, and still adds up. With `class` too, they are the
#' reasons for that class against the most probable other one, whichever is
#' predicted. Use it where a cut-off or a cost decides: an applicant who is
#' refused at a risk of 0.3 needs the reasons for `"bad"`.
#'
#' A pair of a semi-naive model is the feature `"a:b"`, and its value names the
#' cell of the pair's table.
#'
#' `print()` and `plot()` set one class against another. The difference of their
#' evidence is what a feature adds to the log odds.
#'
#' @inheritParams predict.nbayes
#' @param model A model of class `nbayes`.
#' @param newdata A data frame, matrix or sparse matrix, or a named vector or
#'   list for one row. `NULL` explains the training rows.
#' @param ... `nb_explain()` does not use them. For `plot()`, graphical
#'   parameters such as `main`, and `col` for the two classes. `print()` passes
#'   them to [print.data.frame()].
#' @param top A whole number: how many features to keep for each row. `NULL`
#'   keeps all.
#' @param x A result of `nb_explain()`.
#' @param row A whole number: the row of `newdata` to draw. `print()` takes
#'   several, and shows the first three if it is `NULL`.
#' @param n A whole number: how many features to show. The others are summed.
#' @param class,against Strings: the class to give the reasons for, and for
#'   `plot()` the one to set it against. `NULL` takes the most probable classes.
#' @return A data frame of class `nbayes_explanation`, with a line per row,
#'   feature and class:
#'
#'   * `row`: the number of the row in `newdata`.
#'   * `feature`: its name. Without `top`, each row starts with `"(baseline)"`.
#'   * `value`: the feature's value in that row, as text.
#'   * `class`: a factor.
#'   * `evidence`: a natural logarithm.
#'
#'   `print()` and `plot()` give `x`, invisibly. A subset of the lines prints as
#'   a plain data frame.
#' @seealso [nb_importance()] to rank the features over all rows, and
#'   [nb_effects()] for the evidence of every value.
#' @examples
#' model <- naive_bayes(prog ~ science + socst + ses, data = students)
#' why <- nb_explain(model, students[1:2, ])
#' why
#' plot(why, row = 2)
#' head(why)
#' nb_explain(model, students[1:2, ], top = 1)
#' nb_explain(model, students[1:2, ], top = 1, class = "general")
#'
#' # The evidence adds up to the prediction
#' score <- exp(xtabs(evidence ~ row + class, why))
#' proportions(score, 1)
#' predict(model, students[1:2, ], type = "prob")
#' @export
nb_explain <- function(model, newdata = NULL, threshold = NULL, eps = 0, ...,
                       prior = NULL, top = NULL, class = NULL) {
  model <- open_model(model)
  report_unknown(
    dots_names(...), names(formals(nb_explain)),
    if (is.null(newdata)) abort else warn
  )
  check_in_memory(newdata, "nb_explain")
  if (!is.null(top)) top <- check_count(top, "top")
  scorer <- model_scorer(model, threshold, eps, prior)
  if (!is.null(class)) {
    possible <- which(scorer$offset > -Inf)
    class <- find_class(class, model$classes, "class", possible)
  }
  model$groups <- Map(`[[<-`, model$groups, "terms", scorer$terms)
  sources <- model_sources(model, newdata)
  rows <- sources[[1L]]$rows
  folded <- Map(function(group, source) {
    folds_zeros(group, model$inputs$sparse || isS4(source$data))
  }, model$groups, sources)
  values <- sum(unlist(Map(count_values, model$groups, sources, folded)))
  listed <- min(values, rows * (1 + (top %||% Inf)), na.rm = TRUE)
  check_lines(
    length(model$classes) * (rows + listed),
    paste("Explaining", count_of(rows, "row")),
    paste0("Pass fewer rows", if (is.null(top)) " or `top`")
  )
  # Scoring checks the values, with the warnings and errors of predict().
  log_prob <- score_sources(scorer, sources, "log_prob")
  read <- function(sources) row_evidence(model, scorer, sources, folded)
  found <- if (is.null(top) || rows == 0L) {
    read(sources)
  } else {
    leading_evidence(read, sources, log_prob, top, values / rows, class)
  }
  asked <- if (!is.null(class)) model$classes[class]
  structure(new_explanation(found, model), reasons_for = asked)
}

# How many values a full explanation lists.
count_values <- function(group, source, folded) {
  if (!folded) {
    return(as.double(source$rows) * length(group$features))
  }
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
    part <- group_evidence(model$groups[[g]], sources[[g]], folded[[g]], model)
    for (filled in fill_terms(scorer, sources, g)) {
      part <- add_fill_evidence(part, filled, model$class_weights)
    }
    part
  })
  rows <- sources[[1L]]$rows
  offset <- matrix(each_class(scorer$offset, rows), rows, length(scorer$offset))
  found <- bind_evidence(parts, c("row", "feature", "values", "evidence"))
  found$group <- rep(seq_along(parts), lengths(lapply(parts, `[[`, "row")))
  found$baseline <- Reduce(function(sum, part) sum + part$absent, parts, offset)
  found
}

bind_evidence <- function(parts, fields) {
  sapply(fields, simplify = FALSE, function(field) {
    pieces <- unname(lapply(parts, `[[`, field))
    do.call(if (is.matrix(pieces[[1L]])) rbind else c, pieces)
  })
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
    chosen <- in_core(core_leading_evidence(
      found$evidence, found$row, best[block], second[block], top
    ))
    kept <- chosen$kept
    found$row <- block[found$row]
    c(lapply(found[c("row", "group", "feature", "values")], `[`, kept), list(
      evidence = found$evidence[kept, , drop = FALSE], others = chosen$others,
      baseline = found$baseline
    ))
  })
  bind_evidence(parts, names(parts[[1L]]))
}

# The values of a source as list(row, feature, values), feature by feature.
source_entries <- function(source, count, folded) {
  if (folded && isS4(source$data)) {
    return(sparse_entries(source))
  }
  features <- if (folded) which(source$position > 0L) else seq_len(count)
  rows <- seq_len(source$rows)
  columns <- lapply(features, function(j) {
    values <- source_values(source, j, unseen_level)
    if (!folded) {
      return(list(row = rows, values = values))
    }
    listed <- which(is.na(values) | values != 0)
    list(row = listed, values = values[listed])
  })
  row <- lapply(columns, `[[`, "row")
  list(
    row = as.integer(unlist(row)), feature = rep(features, lengths(row)),
    values = joined(columns, "values") %||% double()
  )
}

sparse_entries <- function(source) {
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
  entries <- source_entries(source, length(group$features), folded)
  evidence <- function(...) value_evidence(group, model, ...)
  absent <- 0
  if (folded) {
    # A feature that is missing throughout has no zeros, nor has a missing text.
    zeros <- 0 * source$position
    absent <- absent_evidence(
      evidence(seq_along(zeros), zeros), entries, source$rows
    )
    absent[source$missing_rows, ] <- 0
  }
  c(entries, list(
    evidence = evidence(entries$feature, entries$values), absent = absent
  ))
}

# A fill is part of its feature's evidence. An absent column of sparse data is
# not listed, so its fill goes with the zeros.
add_fill_evidence <- function(part, filled, class_weights) {
  own <- which(part$feature == filled$feature)
  if (length(own) == 0L) {
    part$absent <- part$absent + as_evidence(filled$terms, class_weights)
    return(part)
  }
  terms <- part$evidence[own, , drop = FALSE] + filled$terms[part$row[own], ]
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

new_explanation <- function(found, model) {
  features <- scored_features(model)
  place <- integer(length(found$row))
  value <- character(length(place))
  members <- split_rows(found$group, length(model$groups))
  for (g in seq_along(members)) {
    group <- model$groups[[g]]
    own <- members[[g]]
    place[own] <- match(group$features, features)[found$feature[own]]
    value[own] <- value_text(
      group, found$feature[own], found$values[own], model$inputs$units
    )
  }
  rows <- nrow(found$baseline)
  total <- function(name, evidence) {
    list(
      row = seq_len(rows), feature = rep(name, rows),
      value = rep(NA_character_, rows), evidence = evidence
    )
  }
  top <- !is.null(found$others)
  parts <- list(
    list(
      row = found$row, feature = features[place], value = value,
      evidence = found$evidence
    ),
    if (top) total("(others)", found$others),
    total("(baseline)", found$baseline)
  )
  row <- joined(parts, "row")
  order <- if (top) order(row) else order(row, c(place, integer(rows)))
  structure(
    evidence_lines(parts, c("row", "feature", "value"), order, model$classes),
    class = c("nbayes_explanation", "data.frame"), top = if (top) TRUE
  )
}
