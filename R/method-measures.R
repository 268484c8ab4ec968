# Measures of predictions against true classes, for nb_evaluate() and nb_cv().
# `scores` are log joint scores. `labels` may have more classes than they do.

measure_names <- c(
  accuracy = "Accuracy", log_loss = "Log loss", brier = "Brier", auc = "AUC",
  ks = "KS", balanced_accuracy = "Balanced accuracy", cost = "Cost"
)

# What score_sources() would have given, from its log joint scores.
finish_scores <- function(scores, type, cost = NULL, cutoff = NULL) {
  request <- list(
    classes = colnames(scores), type = prediction_types[[type]], cost = cost,
    cutoff = cutoff
  )
  in_core(core_finish(scores, request, threading()))
}

# Scores and probabilities by row, and the copies of a confusion table.
check_evaluation_size <- function(rows, classes) {
  check_result_size(rows, classes, 2 * rows + 4 * classes)
}

overall_measures <- function(scores, prob, labels) {
  c(
    in_core(core_losses(prob, labels)) / sum(labels$totals),
    auc = mean_auc(rank_rows(scores, prob, labels))
  )
}

mean_auc <- function(ranks) {
  areas <- ranks$by_class[, "pairwise_auc"]
  if (all(is.na(areas))) NA_real_ else mean(areas, na.rm = TRUE)
}

rank_rows <- function(scores, prob, labels, cutoffs = FALSE) {
  in_core(core_rank(scores, prob, labels, cutoffs, threading()))
}

# The fields of nb_evaluate(). `labels` has the classes' `names`, and `shares`
# are the classes' weights in training.
evaluate_scores <- function(scores, labels, shares, cost, cutoff) {
  prob <- finish_scores(scores, "prob")
  # With a cut-off, `cost` only prices the answers.
  answers <- finish_scores(scores, "class", if (is.null(cutoff)) cost, cutoff)
  size <- labels$classes
  cells <- fold_labels(
    labels$class, size, as.integer(answers), size, labels$weights
  )
  measures <- list(
    confusion = cells$totals, losses = in_core(core_losses(prob, labels)),
    ranks = rank_rows(scores, prob, labels, cutoffs = TRUE),
    bins = probability_bins(prob, labels)
  )
  new_evaluation(measures, labels, shares, cost)
}

probability_bins <- function(prob, labels) {
  in_core(core_probability_bins(prob, labels, 10L))
}

# `measures` has the weights of the `confusion` table's cells, the sums of the
# `losses`, the `ranks` of rank_rows() and the probability_bins().
new_evaluation <- function(measures, labels, shares, cost) {
  confusion <- as.table(matrix(
    as_whole(measures$confusion), labels$classes,
    dimnames = list(truth = labels$names, predicted = labels$names)
  ))
  ranks <- measures$ranks
  losses <- as.list(measures$losses / sum(labels$totals))
  by_class <- class_rates(confusion, ranks$by_class)
  bins <- measures$bins
  bins <- class_frame(bins[bins[, "rows"] > 0, , drop = FALSE], labels$names)
  bins$rows <- as_whole(bins$rows)
  result <- list(
    confusion = confusion, accuracy = sum(diag(confusion)) / sum(labels$totals),
    log_loss = losses$log_loss, brier = losses$brier, by_class = by_class,
    calibration = bins, auc = mean_auc(ranks),
    balanced_accuracy = mean(by_class$recall, na.rm = TRUE),
    baseline = baseline_measures(shares / sum(shares), labels$totals),
    cutoffs = class_frame(ranks$cutoffs, labels$names)
  )
  if (sum(shares > 0) == 2L) {
    result$ks <- unname(ranks$by_class[which.max(shares > 0), "ks"])
  }
  if (!is.null(cost)) {
    priced <- nrow(cost) == nrow(confusion)
    result$cost <- if (priced) sum(cost * proportions(confusion)) else NA_real_
  }
  structure(result, class = "nbayes_evaluation")
}

# A matrix with class numbers in its first column, as a data frame.
class_frame <- function(cells, classes) {
  frame <- as.data.frame(cells)
  frame$class <- class_factor(frame$class, classes)
  frame
}

class_rates <- function(confusion, areas) {
  right <- unname(diag(confusion))
  known <- function(total) unname(replace(total, total == 0, NA))
  rows <- rowSums(confusion)
  answered <- known(colSums(confusion))
  place <- seq_along(right)
  data.frame(
    class = class_factor(place, rownames(confusion)),
    rows = as_whole(unname(rows)), precision = right / answered,
    recall = right / known(rows), f1 = 2 * right / (answered + known(rows)),
    auc = unname(areas[, "auc"])[place],
    average_precision = unname(areas[, "average_precision"])[place]
  )
}

baseline_measures <- function(shares, totals) {
  truth <- totals / sum(totals)
  # As in the core, a class that is ruled out has a probability of 1e-15.
  given <- pmax(shares[seq_along(truth)], 1e-15, na.rm = TRUE)
  list(accuracy = truth[which.max(shares)], log_loss = -sum(truth * log(given)))
}
