# A scorer is all that it takes to score rows: the `classes`, the `offset` that
# each one's score starts from, the score `terms` of each group, and any
# `imputation`.

new_scorer <- function(classes, offset, terms, imputation = NULL) {
  list(
    classes = classes, offset = offset, terms = terms, imputation = imputation
  )
}

# The stored terms are those of the default `threshold` and `eps`.
model_scorer <- function(model, threshold = NULL, eps = 0, prior = NULL) {
  terms <- lapply(model$groups, `[[`, "terms")
  if (!is.null(threshold) || !(is_number(eps) && eps == 0)) {
    threshold <- check_number(threshold %||% peer_threshold, "threshold")
    eps <- check_number(eps, "eps")
    if (has_fitted_terms(model)) {
      warn(
        fitted_subject(model), " has no probability of zero, so ",
        "`threshold` and `eps` were not used."
      )
    } else {
      terms <-
        lapply(check_statistics(model)$groups, group_terms, threshold, eps)
    }
  }
  log_prior <- if (is.null(prior)) {
    model$log_prior
  } else {
    log(class_prior(model, check_prior(prior, model$classes)))
  }
  offset <- log_prior + model$intercept
  new_scorer(model$classes, offset, terms, model[["imputation"]])
}

# The codes of Prediction::Type in src/core/score/score.h.
prediction_types <- c(
  class = 0L, prob = 1L, raw = 1L, log_prob = 2L, log_joint = 3L
)

# on_blank(count) hears of the rows in which no feature had a value or a count.
score_sources <- function(scorer, sources, type, cost = NULL, row_names = NULL,
                          cutoff = NULL, on_blank = NULL) {
  request <- list(
    offset = scorer$offset, classes = scorer$classes,
    type = prediction_types[[type]], cost = cost, row_names = row_names,
    cutoff = cutoff, count_blank = !is.null(on_blank),
    imputation = scorer$imputation
  )
  terms <- scorer$terms
  infinite <- NULL
  for (g in seq_along(sources)) {
    source <- sources[[g]]
    infinite <- c(infinite, source$infinite)
    if (length(source$missing_rows) > 0L && !is.null(terms[[g]]$base)) {
      # A sparse row that is missing has scored as zeros. This takes that back.
      terms <- c(terms, list(missing_block_terms(terms[[g]], source)))
      code <- replace(rep(NA_integer_, source$rows), source$missing_rows, 1L)
      sources <- c(sources, list(new_source(list(code), source$rows, 1L)))
    }
  }
  scored <- in_core(core_score(terms, sources, request, threading()))
  findings <- scored[[2L]]
  if (!is.null(findings) || !is.null(infinite)) {
    abort_negative(found_features(findings, found_negative, sources))
    infinite <- c(found_features(findings, found_infinite, sources), infinite)
    warn_infinite(unique(infinite))
  }
  if (scored[[3L]] > 0) on_blank(scored[[3L]])
  scored[[1L]]
}

# The rows x classes log joint scores of a feature table.
joint_scores <- function(model, table) {
  sources <- lapply(model$groups, group_source, table, model$inputs)
  score_sources(model_scorer(model), sources, "log_joint")
}

# What score_sources() gives for a few rows that need no conversion and earn no
# warning, or else NULL. It spares a service R's work for each column.
score_ready_rows <- function(model, scorer, newdata, type, cost = NULL,
                             cutoff = NULL) {
  if (length(model$inputs$recipe$derived) == 0L) {
    request <- c(scorer, list(
      type = prediction_types[[type]], cost = cost, cutoff = cutoff,
      count_blank = TRUE
    ))
    core_score_ready(model$groups, newdata, request, threading())
  }
}

# A row's total count is its score in a model of one class with slopes of 1.
row_totals <- function(source) {
  slope <- matrix(1, 1L, length(source$position))
  counter <- new_scorer("total", 0, list(list(shape = "linear", slope = slope)))
  # Infinite counts have had their warning.
  c(suppressWarnings(score_sources(counter, list(source), "log_joint")))
}

missing_block_terms <- function(terms, source) {
  zeros <- terms$base %*% !is.na(source$position)
  list(shape = "lookup", size = 1L, table = -zeros)
}

# `findings` has the columns group, feature and found.
found_features <- function(findings, bit, sources) {
  if (is.null(findings)) {
    return(NULL)
  }
  findings <- findings[bitwAnd(findings[, 3L], bit) > 0L, , drop = FALSE]
  unlist(lapply(seq_along(sources), function(g) {
    sources[[g]]$features[findings[findings[, 1L] == g, 2L]]
  }))
}
