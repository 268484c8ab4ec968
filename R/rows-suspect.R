# Warns of columns that were probably not meant to be fitted as they were. It
# reads the statistics, so it costs nothing per row.

warn_suspect_columns <- function(summary, training) {
  seen <- seq_along(summary$classes)[summary$class_weights > 0]
  total <- sum(summary$class_weights)
  first <- is.null(training[["more"]])
  copies <- NULL
  for (group in summary$groups) {
    kind <- group_kind(group)
    if (kind$input == "levels") {
      types <- training$inputs$types
      text <- types[match(group$features, names(types))] %in% "text"
      declared <- if (is.null(types)) TRUE else !text
      warn_suspect_text(group, max(training$table$rows, total), total, declared)
    } else if (kind$input == "numbers" && isTRUE(training$guessed)) {
      warn_dense_counts(group, training$table)
    }
    if (first && length(seen) > 1L) {
      stats <- group$stats
      if (length(seen) < length(summary$classes)) {
        stats <- kind$select(stats, seen, seq_along(group$features))
      }
      found <- kind$copies(stats, summary$classes[seen])
      copies <- c(copies, group$features[found])
    }
  }
  if (length(copies) > 0L) {
    warn(
      "The labels in ", name_columns(copies), " equal those of the response, ",
      "so the model will look perfect, and be useless on new rows. Leave it ",
      "out of the features."
    )
  }
}

least_term_columns <- 50L

warn_dense_counts <- function(group, table) {
  if (length(group$features) < least_term_columns || isS4(table$data)) {
    return(invisible())
  }
  # Counts that are mostly 0 have a mean between 0 and their sd, and a sum that
  # is whole unless their weights are not.
  all <- overall_moments(group$stats)
  sum <- all$n * all$mean
  likely <- all$mean >= 0 & all$mean <= sample_sd(all) &
    (abs(sum - round(sum)) < 1e-6 | all$n != round(all$n))
  if (sum(likely) < max(least_term_columns, 0.9 * length(likely))) {
    return(invisible())
  }
  features <- take_evenly(group$features[likely], 100L)
  position <- feature_positions(features, table)
  rows <- take_evenly(seq_len(table$rows), 200L)
  values <- unlist(use.names = FALSE, lapply(position, function(j) {
    if (is.list(table$data)) table$data[[j]][rows] else table$data[rows, j]
  }))
  counts <- all(values >= 0 & values == round(values), na.rm = TRUE)
  if (counts && isTRUE(mean(values == 0, na.rm = TRUE) > 0.5)) {
    warn(
      format_count(sum(likely)), " columns hold whole numbers that are mostly ",
      "0, as in a document-term matrix, but were fitted as measurements. Try ",
      "`likelihood = \"multinomial\"`, or name the likelihood that you want."
    )
  }
}

# One warning for the classes with no value in a column, and one for those with
# a single value where a spread is needed. `observed` is by group.
warn_thin_classes <- function(summary, observed) {
  if (min(c(observed, Inf, recursive = TRUE, use.names = FALSE)) >= 2) {
    return(invisible())
  }
  report <- function(is_thin, found, remedy) {
    cells <- do.call(rbind, Map(function(group, n) {
      if (is.null(n)) {
        return(NULL)
      }
      thin <- is_thin(n, group_kind(group)) & summary$class_weights > 0
      thin[, group$unobserved] <- FALSE
      cbind(summary$classes[row(n)[thin]], group$features[col(n)[thin]])
    }, summary$groups, observed))
    if (NROW(cells) > 0L) {
      classes <- unique(cells[, 1L])
      warn(
        if (length(classes) == 1L) "Class " else "Classes ",
        quote_values(classes), if (length(classes) == 1L) " has " else " have ",
        found, " in ", name_columns(unique(cells[, 2L])), ", so ", remedy, "."
      )
    }
  }
  report(
    function(n, kind) n == 0, "no value",
    "the distribution of all classes together is used there"
  )
  report(
    function(n, kind) n > 0 & n < 2 & kind$input == "numbers", "only one value",
    "the spread there is estimated from all the classes"
  )
}
