# The arguments of a calibrated or semi-naive model.

semi_style <- "semi_naive_bayes"

# The arguments that only the fitted methods take. Each names some features.
feature_constraints <- c("monotone", "special")

# R completes no name after `...`. A fit that dropped `group` or `weight` would
# answer another question, so a slip of so many letters in these is an error.
most_slipped_letters <- 2L

check_spelling <- function(given, more = NULL) {
  decisive <- c("weights", "groups", "pairs", feature_constraints, more)
  given <- setdiff(given, c(decisive, fit_arguments))
  if (length(given) > 0L) {
    slips <- utils::adist(given, decisive, ignore.case = TRUE)
    slipped <- rowSums(slips <= most_slipped_letters) > 0L
    report_unknown(given[slipped], decisive, abort)
  }
}

# `arguments` is a list of them, by name.
calibration_settings <- function(arguments, sparse, style = "naive_bayes") {
  check_spelling(names(arguments))
  arguments$laplace <- arguments[["laplace"]] %||% 1
  constraints <- list(
    monotone = check_monotone(arguments[["monotone"]]),
    special = check_special(arguments[["special"]])
  )
  arguments[names(arguments) %in% names(constraints)] <- NULL
  settings <- settings_from(
    arguments,
    style = style, usekernel = !sparse,
    peer = if (style == semi_style) "none" else "naivebayes"
  )
  if (settings$kernel != "gaussian") {
    abort(
      "A model with fitted weights always smooths with the Gaussian kernel, ",
      "not ", quote_values(settings$kernel), ". Leave `kernel` out."
    )
  }
  c(settings, blank_missing = TRUE, constraints[lengths(constraints) > 0L])
}

is_named_once <- function(x) {
  names <- names(x)
  !is.null(names) && all(nzchar(names)) && anyDuplicated(names) == 0L
}

# A direction of 0 is no constraint, as in the boosters.
check_monotone <- function(monotone) {
  if (length(monotone) == 0L) {
    return(NULL)
  }
  if (is.list(monotone) && all(lengths(monotone) == 1L)) {
    monotone <- unlist(monotone)
  }
  if (!is.numeric(monotone) || !is_named_once(monotone)) {
    abort(
      "`monotone` must be numbers that name each feature once, such as ",
      "c(income = 1, debt = -1), not ", describe(monotone), "."
    )
  }
  wrong <- !monotone %in% -1:1
  if (any(wrong)) {
    abort(
      "`monotone` must be 1 (rises) or -1 (falls), but is ",
      monotone[wrong][1L], " for ", quote_names(names(monotone)[wrong][1L]), "."
    )
  }
  stats::setNames(as.double(monotone), names(monotone))[monotone != 0]
}

check_special <- function(special) {
  if (length(special) == 0L) {
    return(NULL)
  }
  if (!is_named_once(special)) {
    abort(
      "`special` must be a list that names each feature once, such as ",
      "list(income = c(-999, -998))."
    )
  }
  Map(function(values, name) {
    if (is.factor(values) || !is.numeric(unclass(values)) ||
      !all(is.finite(values))) {
      abort(
        "`special` must hold finite numbers or dates, but has ",
        describe(values), " for ", quote_names(name), ". A level or a missing ",
        "value has an effect of its own already."
      )
    }
    sort(unique(as.double(values)))
  }, as.list(special), names(special))
}

check_constraints <- function(settings, training) {
  input <- function(name) {
    group <- Find(function(x) name %in% x$features, training$groups)
    if (is.null(group)) "unknown" else group_kind(group)$input
  }
  for (argument in c("monotone", "special")) {
    for (name in names(settings[[argument]])) {
      fault <- switch(input(name),
        unknown = paste0(
          "is not among the features: ", quote_names(training$inputs$names)
        ),
        counts = "is modelled as a count. Change its `likelihood`",
        levels = if (argument == "special") {
          "has levels, each with an effect of its own already"
        } else if (training$inputs$types[name] %in% "text") {
          "is text, which has no order. Make it a factor with ordered levels"
        }
      )
      if (!is.null(fault)) {
        abort(
          "`", argument, "` names ", quote_names(name), ", which ", fault, "."
        )
      }
    }
  }
  classes <- sum(training$labels$totals > 0)
  if (length(settings$monotone) > 0L && classes > 2L) {
    abort(
      "`monotone` needs two classes, but the response has ", classes, ": ",
      quote_values(training$classes), ". Join classes, or leave it out."
    )
  }
}
