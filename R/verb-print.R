#' Print or summarise a model
#'
#' `print()` shows the prior and each feature's table. A model too large for
#' that shows its first parameters, and [tables()] gives the rest. A calibrated
#' or semi-naive model shows its constraints, and the terms of greatest
#' [nb_importance()].
#'
#' `summary()` says what decides a prediction. It ranks the terms, and gives the
#' value at which each leading one favours a class most.
#'
#' @param x,object A model of class `nbayes`.
#' @param n A whole number: how many of the leading terms to describe.
#' @param ... Passed to [print()], such as `digits` (a whole number).
#' @return `print()` gives the model, invisibly. `summary()` gives a list with
#'   the `call`, `laplace`, `classes`, `rows`, `features`, `likelihoods` (the
#'   number of features with each) and `prior`. Its `terms` is a data frame with
#'   a row for each of the `n` leading features and pairs:
#'
#'   * `term`: its name.
#'   * `form`: its likelihood. In a calibrated or semi-naive model it is
#'     `"curve"`, `"table"`, `"slope"` or `"pair"`.
#'   * `missing`: the share of the training rows that lack it, if that is known.
#'   * `importance`: in bits, as in [nb_importance()].
#'   * `value`, `class`, `evidence` and `log_odds`: its strongest line of
#'     [nb_effects()]. With two classes that is the line of greatest `log_odds`,
#'     which is what prints. With more it is that of greatest `evidence`.
#' @examples
#' model <- naive_bayes(prog ~ science + ses, data = students)
#' print(model, digits = 3)
#' summary(model)
#' summary(calibrated_naive_bayes(prog ~ . - id - train, data = students))
#' @export
print.nbayes <- function(x, ...) {
  model <- open_statistics(x, "x")
  if (has_fitted_terms(model)) {
    print(model_overview(model), ...)
    print_importance(model)
  } else if (!model_spelling(model)$print(model, ...)) {
    print(model_overview(model), ...)
    print_first_parameters(model, ...)
  }
  invisible(x)
}

most_classes_shown <- 6L

print_first_parameters <- function(model, digits = 4L, ...) {
  rows <- parameter_rows(model, utils::head(model$inputs$names, 10L))
  values <-
    utils::head(labelled_values(rows, model), c(10L, most_classes_shown))
  dimnames(values) <- lapply(dimnames(values), shorten_label, 24L)
  cat("\nFirst parameters (tables() and coef() give them all):\n")
  print(values, digits = digits, ...)
}

print_importance <- function(model) {
  best <- lapply(rank_features(model), utils::head, 8L)
  cat("\nTerms that count most (summary() and nb_effects() say how):\n")
  table <- data.frame(
    term = label_text(best$feature, 64L), bits = format_digits(best$importance)
  )
  print_columns(table, left = "term")
}

#' @rdname print.nbayes
#' @export
summary.nbayes <- function(object, n = 20L, ...) {
  model <- open_statistics(object, "object")
  summary <- model_overview(model)
  summary$terms <- leading_terms(model, check_count(n, "n"))
  summary
}

# What print() and summary() both start with.
model_overview <- function(model) {
  count_by <- function(key) c(table(factor(key, unique(key))))
  fitted <- has_fitted_terms(model)
  title <- switch(toString(model$settings$style),
    nb_scorecard = "Scorecard",
    semi_naive_bayes = "Semi-naive Bayes model",
    if (fitted) "Calibrated naive Bayes model" else "Naive Bayes model"
  )
  summary <- list(
    call = model$call, laplace = shown_laplace(model),
    classes = length(model$classes), rows = as_whole(sum(model$class_weights)),
    features = length(model$inputs$names),
    likelihoods = count_by(over_terms(plain_view(model), `[[`, "likelihood")),
    forms = count_by(term_forms(model)),
    prior = stats::setNames(class_prior(model), model$classes),
    title = title, fitted = fitted, odds = has_two_classes(model),
    monotone = model$settings[["monotone"]],
    special = model$settings[["special"]], origin = model[["origin"]],
    clusters = model[["clusters"]]
  )
  structure(summary, class = "summary.nbayes")
}

# A fitted term no longer has the form of the likelihood that it started from.
fitted_forms <- c(
  quadratic = "curve", piecewise = "curve", lookup = "table", linear = "slope"
)

# by_term(group, ...) has one value, or one for each of the group's terms. The
# result is named by term.
over_terms <- function(model, by_term, ...) {
  unlist(lapply(unname(model$groups), function(group) {
    values <- rep_len(by_term(group, ...), length(group$features))
    stats::setNames(values, group$features)
  }))
}

term_forms <- function(model) {
  over_terms(model, function(group) {
    terms <- group$terms
    if (is_binned(group)) {
      coded <- is_coded(terms, seq_along(group$features))
      return(c("curve", "table", "pair")[1L + coded + (terms$second > 0L)])
    }
    if (is_fitted(group)) fitted_forms[[terms$shape]] else group$likelihood
  })
}

leading_terms <- function(model, n) {
  best <- lapply(rank_features(model), utils::head, n)
  forms <- term_forms(model)
  place <- match(best$feature, names(forms))
  missing <- over_terms(model, function(group) {
    # Sums of weights differ by rounding, which is no missing value.
    round(missing_shares(group, sum(model$class_weights)), 10L) + 0
  })
  effects <- effects_table(model, best$feature)
  scale <- if (has_two_classes(model)) "log_odds" else "evidence"
  strongest <- order(-effects[[scale]])
  line <- strongest[match(best$feature, effects$feature[strongest])]
  data.frame(
    term = best$feature, form = unname(forms[place]),
    missing = unname(missing[place]), importance = best$importance,
    value = effect_labels(effects)[line], class = effects$class[line],
    evidence = effects$evidence[line], log_odds = effects$log_odds[line]
  )
}

has_two_classes <- function(model) sum(model$class_weights > 0) == 2L

missing_shares <- function(group, total) {
  if (is_binned(group)) {
    last_share <- function(counts) sum(counts[, ncol(counts)]) / total
    shares <- vapply(group$stats$counts, last_share, 0)
    return(replace(shares, group$terms$second > 0L, NA))
  }
  observed <- observed_weights(group)
  if (is.null(observed)) NA_real_ else 1 - colSums(observed) / total
}

#' @export
print.summary.nbayes <- function(x, ...) {
  cat(
    x$title, ": ", count_of(x$rows, "row"), ", ",
    count_of(x$classes, "class", "classes"), ", ",
    count_of(x$features, "feature"), "\n",
    "Call: ", paste(format_call(x$call), collapse = "\n"), "\n",
    paste0(if (x$fitted) fitted_lines(x) else plain_lines(x), "\n"),
    "\nPrior probabilities",
    if (x$classes > most_classes_shown) {
      paste0(" (the first ", most_classes_shown, ")")
    },
    ":\n",
    sep = ""
  )
  prior <- utils::head(x$prior, most_classes_shown)
  print(stats::setNames(prior, shorten_label(names(prior), 24L)), ...)
  if (!is.null(x[["terms"]])) {
    print_leading_terms(x$terms, sum(x$forms), isTRUE(x$odds))
  }
  invisible(x)
}

plain_lines <- function(x) {
  c(
    paste("Likelihoods:", toString(paste(
      format_count(x$likelihoods), names(x$likelihoods)
    ))),
    paste("Laplace smoothing:", format(x$laplace))
  )
}

fitted_lines <- function(x) {
  listing <- function(title, names, notes) {
    items <- toString(paste0(label_text(names), " (", notes, ")"))
    if (length(names) > 0L) strwrap(paste(title, items), 78L, exdent = 2L)
  }
  c(
    origin_line(x$origin), cluster_lines(x$clusters),
    paste("Terms:", toString(mapply(count_of, x$forms, names(x$forms)))),
    listing(
      "Monotone:", names(x$monotone), ifelse(x$monotone > 0, "rises", "falls")
    ),
    listing(
      "Special values:", names(x$special), vapply(x$special, toString, "")
    )
  )
}

print_leading_terms <- function(terms, total, odds) {
  cat(
    "\n", if (nrow(terms) < total) {
      paste("The leading", nrow(terms), "of", count_of(total, "term"))
    } else {
      "Terms"
    },
    if (odds) {
      ", and the most that each adds to a class's log odds:\n"
    } else {
      ", and the strongest evidence that each gives:\n"
    },
    sep = ""
  )
  blank <- function(text, where) replace(text, where, "")
  by <- if (odds) terms$log_odds else terms$evidence
  idle <- is.na(by) | by == 0
  lacking <- !is.na(terms$missing) & terms$missing > 0
  missing <- sprintf("%.1f%%", 100 * terms$missing)
  table <- data.frame(
    term = label_text(terms$term, 18L), form = terms$form,
    missing = blank(replace(missing, missing == "0.0%", "<0.1%"), !lacking),
    bits = format_digits(terms$importance),
    at = blank(short_values(terms$value, 24L - 8L * any(lacking)), idle),
    favours = blank(label_text(terms$class, 10L), idle),
    by = blank(format_digits(by, "+"), idle)
  )
  if (!any(lacking)) table$missing <- NULL
  print_columns(table, left = c("term", "form", "at", "favours"))
}
