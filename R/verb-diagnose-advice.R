# The next steps that nb_diagnose() suggests.

majority_advice <- function(rows, model) {
  totals <- rows$totals
  class <- as.integer(rows$class)
  right <- class == as.integer(rows$predicted)
  weigh <- function(chosen) sum(chosen * rows$weights, na.rm = TRUE)
  lost <- weigh(!right & class == which.max(totals))
  won <- weigh(right & class != which.max(totals))
  # Two standard errors of the difference, as in McNemar's test.
  noise <- 2 * sqrt(lost + won)
  if (lost - won <= max(noise, 0.02 * (sum(totals) - max(totals)))) {
    return(NULL)
  }
  shares <- (max(totals) + c(won - lost, 0)) / sum(totals)
  shares <- sprintf("%.*f", max(2, ceiling(-log10(diff(shares)))), shares)
  paste0(
    "Accuracy is ", shares[1L], ", worse than the ", shares[2L], " of always ",
    "answering with the majority class, ",
    quote_values(model$classes[which.max(totals)]), ". ",
    if (has_fitted_terms(model) || !is.null(model$settings$prior)) {
      "Check that the prior suits these rows, and see nb_evaluate()."
    } else {
      "Try calibrated_naive_bayes()."
    }
  )
}

# A feature as it is written in a formula.
formula_term <- function(feature, model) {
  derived <- feature %in% names(model$inputs$recipe$derived)
  if (derived) feature else deparse(as.name(feature), backtick = TRUE)
}

# For each continuous feature that is mostly one value, by name, a term to use
# instead. The most tied come first.
tied_features <- function(model, rows, features) {
  sample <- systematic_sample(rows$weights, most_rows_checked)
  continuous <- function(group) group_kind(group)$input == "numbers"
  terms <- shares <- NULL
  # A spike does a fitted term no harm.
  for (group in Filter(continuous, plain_groups(model))) {
    for (j in which(group$features %in% features)) {
      x <- source_values(rows$sources[[group$id]], j)[sample]
      x <- sort(x[is.finite(x)])
      # A value that most rows have is their median.
      usual <- x[ceiling(length(x) / 2)]
      if (length(x) < 20L || !varies(x) || mean(x == usual) < 0.6) next
      sign <- if (usual == x[1L]) ">" else if (usual == max(x)) "<" else "!="
      term <- paste(formula_term(group$features[j], model), sign)
      terms[group$features[j]] <- sprintf("I(%s %s)", term, exact_digits(usual))
      shares <- c(shares, mean(x == usual))
    }
  }
  terms[order(-as.double(shares))]
}

tied_advice <- function(tied) {
  if (length(tied) > 0L) {
    paste0(
      quote_names(names(tied)), if (length(tied) > 1L) " are" else " is",
      " mostly one value, which no curve fits: the other values get far too ",
      "much weight. Use ", enumerate(tied), " instead."
    )
  }
}

# The weight of each class's training rows that lack each column of a group.
# Binned terms make use of missing values, and give NULL.
missing_weights <- function(group, model) {
  block <- group[["block"]]
  seen <- if (is.null(block)) observed_weights(group) else group$class_weights
  if (!is.null(seen)) {
    names <- if (is.null(block)) group$features else block_names(block)[2L]
    lacking <- round(model$class_weights - seen)
    lacking <- matrix(lacking, ncol = length(names))
    colnames(lacking) <- names
    lacking
  }
}

# Fisher's test of each class against the rest. `skipped` were not asked for.
missing_advice <- function(model, skipped) {
  lacking <- do.call(cbind, lapply(model$groups, missing_weights, model))
  if (!any(lacking > 0)) {
    return(NULL)
  }
  lacking <- lacking[, colSums(lacking) > 0, drop = FALSE]
  rows <- round(model$class_weights)
  all <- each_class(colSums(lacking), length(rows))
  inside <- lacking / rows
  outside <- (all - lacking) / (sum(rows) - rows)
  p <- stats::phyper(lacking - 1, all, sum(rows) - all, rows, FALSE)
  names <- colnames(lacking)[col(lacking)]
  terms <- vapply(colnames(lacking), formula_term, "", model)
  terms <- paste0("is.na(", terms, ")")[col(lacking)]
  flagged <- which(is_significant(p) & inside - outside >= 0.05 &
    inside * (1 - outside) >= 3 * outside * (1 - inside) &
    !terms %in% model$inputs$names & !names %in% skipped)
  flagged <- flagged[order((outside - inside)[flagged])]
  first <- flagged[1L]
  if (!is.na(first)) {
    sprintf(
      paste(
        "%s is missing in %.0f%% of class %s and %.0f%% of the other rows,",
        "which the model ignores. Add %s to the formula."
      ),
      quote_names(names[first]), 100 * inside[first],
      quote_values(model$classes[row(lacking)[first]]), 100 * outside[first],
      enumerate(unique(terms[flagged]))
    )
  }
}

# `tied` is from tied_features(): no other likelihood would suit those features.
feature_advice <- function(checks, model, tied) {
  shape_advice <- function(group) {
    own <- group_likelihood(group)
    tests <- if (!is.null(own$advice)) checks[[own$check]]
    flagged <- if (length(tests)) worst_first(tests[tests$flagged, ], "feature")
    flagged <- setdiff(intersect(flagged, group$features), names(tied))
    if (length(flagged) > 0L) sprintf(own$advice, quote_names(flagged))
  }
  c(
    tied_advice(tied),
    correlation_advice(checks$correlations, model) %||% width_advice(model),
    unlist(lapply(plain_view(model)$groups, shape_advice), use.names = FALSE),
    smoothing_advice(model)
  )
}

correlation_advice <- function(correlations, model) {
  pairs <- unique(correlations[correlations$flagged, c("feature", "other")])
  if (nrow(pairs) == 0L) {
    return(NULL)
  }
  paste0(
    quote_names(unlist(pairs[1L, ])), " are related within a class",
    if (nrow(pairs) > 1L) {
      verb <- if (nrow(pairs) > 2L) ", as are" else ", as is"
      paste(verb, count_of(nrow(pairs) - 1L, "other pair"))
    },
    if (has_fitted_terms(model)) {
      paired <- length(pair_features(model)) > 0L
      paste(
        ". This model's", if (paired) "pairs and weights" else "weights",
        "allow for that: see with nb_evaluate() how well they do on new rows."
      )
    } else {
      paste(
        ". The model counts what they share twice, so it is too sure of",
        "itself. Try calibrated_naive_bayes(), or drop one feature of a pair."
      )
    }
  )
}

width_advice <- function(model) {
  features <- length(joined(plain_groups(model), "features"))
  if (features > most_features_checked) {
    paste(
      "No pair that was checked is strongly related, but over",
      format_count(features), "features weak relations add up. If you need",
      "the probabilities as well as the classes, try calibrated_naive_bayes()."
    )
  }
}

smoothing_advice <- function(model) {
  if (isTRUE(model$settings$laplace > 0)) {
    return(NULL)
  }
  seen <- model$class_weights > 0
  features <- unique(unlist(lapply(plain_groups(model), function(group) {
    gaps <- group_likelihood(group)$gaps
    if (!is.null(gaps)) group$features[gaps(group$stats, seen)]
  })))
  if (length(features) > 0L) {
    paste0(
      "Some values of ", quote_names(features), " never occur in some class, ",
      "so they all but rule that class out. Try laplace = 1."
    )
  }
}
