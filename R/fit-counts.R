# The base learners of counts, such as words. Each has its held-out `scores`,
# the `id` of its group, and a function write(group, weights) that puts
# its weights by class into that group.

# A count group's columns add up to one term, and words get a second.
count_learners <- function(group, source, sample) {
  live <- sample$live
  classes <- length(live)
  sampled <- source_rows(source, sample$row)
  class <- replace(which(live)[sample$class], sampled$missing_rows, NA)
  group$stats <- collect_group(group, source, sample$labels)$stats
  by_fold <- group
  folded <-
    fold_labels(class, classes, sample$fold, inner_folds, sample$weights)
  by_fold$stats <- group_kind(group)$collect(sampled, folded)
  scores <- matrix(0, length(class), classes)
  for (fold in unique(sample$fold)) {
    rest <- group
    rest$stats <- Map(remainder, group$stats, fold_part(by_fold, fold, classes))
    scorer <- new_scorer(
      character(classes), numeric(classes), list(centred_terms(rest, live))
    )
    rows <- which(sample$fold == fold)
    scores[rows, ] <-
      score_sources(scorer, list(source_rows(sampled, rows)), "log_joint")
  }
  learner <- function(term, scores, naive, write) {
    scores <- scores[, live, drop = FALSE]
    list(
      held_out = in_core(core_score_term(sample, scores))$held_out,
      feature = NA_character_, term = term, naive = naive, scores = scores,
      id = group$id, write = write
    )
  }
  terms <- centred_terms(group, live)
  write_counts <- function(group, weights) {
    weigh <- function(x) if (is.matrix(x)) x * c(weights) else x
    replace(group, "terms", list(lapply(terms, weigh)))
  }
  words <- if (group_is(group, "suits_words")) {
    fit_word_weights(group, source, sample$labels, sample)
  }
  write_words <- function(group, weights) {
    own <- group$terms[[words$field]]
    group$terms[[words$field]] <- own + words$slope * c(weights)
    group
  }
  c(
    list(learner(group$likelihood, scores, TRUE, write_counts)),
    if (!is.null(words)) {
      list(learner("words", words$scores, FALSE, write_words))
    }
  )
}

# A count group's terms, centred across the `live` classes and over the rows. A
# word that was met once or never gets 0: smoothing alone would decide its term,
# and such words are most of a vocabulary.
centred_terms <- function(group, live) {
  met <- colSums(group$stats$sum)
  used <- met > 1.5 * min(met[met > 0], 1)
  used <- used | !any(used)
  group$stats <- group_kind(group)$select(group$stats, seq_along(live), used)
  group$features <- group$features[used]
  terms <- group_terms(group)
  tables <- vapply(terms, is.matrix, NA)
  terms[tables] <- lapply(terms[tables], function(x) {
    (x - each_class(colMeans(x[live, , drop = FALSE]), nrow(x))) * live
  })
  if (!is.null(terms$base)) {
    rate <- colSums(group$stats$sum) / pmax(colSums(group$stats$n), 1e-300)
    terms$base <-
      -(terms$slope %||% terms$step) * each_class(rate, length(live))
  }
  terms[tables] <- lapply(terms[tables], function(x) {
    full <- matrix(0, nrow(x), length(used))
    full[, used] <- x
    full
  })
  terms
}
