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

# A folds x measures matrix of weighted sums. By default, all rows are one fold.
loss_sums <- function(prob, labels, folds = list(count = 1L)) {
  in_core(core_losses(prob, labels, folds[["fold"]], folds$count))
}

mean_losses <- function(sums) colSums(sums)[-1L] / sum(sums[, "rows"])

overall_measures <- function(scores, prob, labels,
                             sums = loss_sums(prob, labels)) {
  c(mean_losses(sums), auc = mean_auc(rank_rows(scores, prob, labels)))
}

mean_auc <- function(ranks) {
  areas <- ranks$by_class[, "pairwise_auc"]
  if (all(is.na(areas))) NA_real_ else mean(areas, na.rm = TRUE)
}

rank_rows <- function(scores, prob, labels, cutoffs = FALSE) {
  in_core(core_rank(scores, prob, labels, cutoffs, threading()))
}

# The rows' labels. Their `names` are the model's classes, then any others,
# whose rows have this `fate`.
true_labels <- function(model, rows, count, fate = "count as mistakes") {
  y <- if (any(is_blank(model$classes))) rows$y else blanks_to_na(rows$y)
  table <- list(rows = count)
  given <- label_table(table, y, rows$weights, model$inputs, "data")
  totals <- given$labels$totals
  if (sum(totals) == 0) abort("There are no rows with a known class to judge.")
  unknown <- setdiff(levels(given$y)[totals > 0], model$classes)
  if (length(unknown) == sum(totals > 0)) {
    abort(
      "The rows' classes, ", quote_values(unknown), ", are none of the ",
      "model's: ", quote_values(model$classes), ". Code them in the same way."
    )
  }
  if (length(unknown) > 0L) {
    warn(
      "The model does not know the class ", quote_values(unknown),
      ", so those rows ", fate, "."
    )
  }
  names <- c(model$classes, unknown)
  class <- match(levels(given$y), names)[given$y]
  c(new_labels(class, length(names), given$labels$weights), list(names = names))
}

# The fields of nb_evaluate(). `labels` has the classes' `names`, and `rule` is
# check_rule(). A card needs the `scorer` that gave the scores.
evaluate_scores <- function(model, scores, labels, rule, scorer = NULL,
                            prob = finish_scores(scores, "prob")) {
  answers <- finish_scores(scores, "class", rule$cost, rule$cutoff)
  size <- labels$classes
  cells <- fold_labels(
    labels$class, size, as.integer(answers), size, labels$weights
  )
  ranks <- rank_rows(scores, prob, labels, cutoffs = TRUE)
  measures <- c(
    ranks, mean_losses(loss_sums(prob, labels)), list(confusion = cells$totals)
  )
  roles <- two_class_roles(model, labels, scorer)
  if (!is.null(roles)) {
    k <- roles$ranked
    rows <- list(
      side = match(seq_len(size), c(k, roles$rival))[labels$class],
      weight = labels$weights, prob = prob[, k],
      odds = scores[, k] - scores[, roles$rival]
    )
    measures$two_class <-
      two_class_measures(rows, ranks, k, roles, labels$names)
  }
  new_evaluation(measures, labels, model$class_weights, rule$prices)
}

# `measures` has the fields of rank_rows(), the `log_loss` and `brier`, the
# weights of the `confusion` table's cells and any `two_class` measures.
# `shares` are the classes' weights in training.
new_evaluation <- function(measures, labels, shares, cost) {
  confusion <- as.table(matrix(
    as_whole(measures$confusion), labels$classes,
    dimnames = list(truth = labels$names, predicted = labels$names)
  ))
  by_class <- class_rates(confusion, measures$by_class)
  bins <- measures$bins
  bins <- class_frame(bins[bins[, "rows"] > 0, , drop = FALSE], labels$names)
  bins$rows <- as_whole(bins$rows)
  result <- list(
    confusion = confusion, accuracy = sum(diag(confusion)) / sum(labels$totals),
    log_loss = measures$log_loss, brier = measures$brier, by_class = by_class,
    calibration = bins, auc = mean_auc(measures),
    balanced_accuracy = mean(by_class$recall, na.rm = TRUE),
    baseline = baseline_measures(shares / sum(shares), labels$totals),
    cutoffs = class_frame(measures$cutoffs, labels$names)
  )
  result <- c(result, measures$two_class)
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
  rows <- rowSums(confusion)
  answered <- positive_or_na(colSums(confusion))
  place <- seq_along(right)
  data.frame(
    class = class_factor(place, rownames(confusion)),
    rows = as_whole(unname(rows)), precision = right / answered,
    recall = right / positive_or_na(rows),
    f1 = 2 * right / (answered + positive_or_na(rows)),
    auc = unname(areas[, "auc"])[place],
    average_precision = unname(areas[, "average_precision"])[place]
  )
}

baseline_measures <- function(shares, totals) {
  truth <- totals / sum(totals)
  given <- pmax(shares[seq_along(truth)], loss_floor, na.rm = TRUE)
  list(accuracy = truth[which.max(shares)], log_loss = -sum(truth * log(given)))
}
