# Opens a stored model: migrates it to the current format, and checks it.

# The model as a bare list. The core checks the score terms before it uses them.
open_model <- function(object, argument = "model") {
  if (!inherits(object, "nbayes") || !is.list(object)) {
    abort(
      "`", argument, "` must be a model fitted by nbayes, not ",
      describe(object), "."
    )
  }
  model <- unclass(object)
  version <- model[["format_version"]]
  if (!is_number(version) || version < 1) abort_damaged()
  if (version > current_format) {
    abort(
      "The model has format version ", version, ", but this nbayes reads up ",
      "to version ", current_format, ". Update the package."
    )
  }
  if (!core_is_whole(model) || !is_whole_recipe(model$inputs[["recipe"]])) {
    abort_damaged()
  }
  # Format 3 spells words differently, and otherwise only adds optional fields.
  if (version == 2L) model$inputs <- with_former_words(model$inputs)
  if (version == 1L) migrate_format_1(model) else model
}

# Format 1 had one group per likelihood, and left the rest to the `style`.
migrate_format_1 <- function(model) {
  settings <- model$settings
  style <- settings$style
  if (!is_string(style)) abort_damaged()
  settings$every_column <- endsWith(style, "_naive_bayes")
  settings$row_names <- grepl("^(multinomial|bernoulli)_", style)
  settings$peer <- switch(style,
    naive_bayes = "naivebayes",
    naiveBayes = "e1071",
    "special"
  )
  model$groups <- lapply(model$groups, function(group) {
    new <- new_group(group$likelihood, group$features, settings)
    group$stats <- migrate_bins(group$stats, new$settings)
    c(new, group[c("stats", "unobserved", "terms")])
  })
  model$settings <- settings
  model$format_version <- current_format
  model
}

is_whole_recipe <- function(recipe) {
  is_term <- function(term) {
    is.list(term) && is.call(term[["call"]]) &&
      is_string(term[["prefix"]] %||% "")
  }
  derived <- if (is.list(recipe)) recipe[["derived"]] else recipe
  length(derived) == 0L || is.list(derived) &&
    is.environment(recipe[["scope"]]) && all(vapply(derived, is_term, NA))
}

# As open_model(), for the verbs that also read the statistics and settings.
open_statistics <- function(object, argument = "model") {
  check_statistics(open_model(object, argument))
}

check_statistics <- function(model) {
  classes <- length(model$classes)
  whole <- vapply(model$groups, function(group) {
    needed <- group_likelihood(group)$settings
    group_kind(group)$is_whole(group$stats, classes, length(group$features)) &&
      is_whole_settings(group[["settings"]], needed) &&
      are_weights(group$class_weights %||% model$class_weights, classes)
  }, NA)
  settings <- model$settings
  flags <- c("usekernel", "usepoisson", "every_column", "keep_data")
  whole <- all(
    whole, identical(names(whole), joined(model$groups, "id")),
    vapply(settings[flags], function(x) isTRUE(x) || isFALSE(x), NA),
    is.character(settings$likelihood %||% ""),
    are_weights(model$class_weights, classes),
    are_weights(settings$prior %||% model$class_weights, classes)
  )
  if (!whole) abort_damaged()
  model
}

are_weights <- function(values, count) {
  is.numeric(values) && length(values) == count && isTRUE(all(values >= 0))
}

# A group's settings must still pass the checks that the user's arguments did.
is_whole_settings <- function(settings, needed) {
  if (length(needed) == 0L || !is.list(settings)) {
    return(is.list(settings))
  }
  grid <- settings[["grid"]]
  is.list(grid %||% list()) && tryCatch(
    {
      given <- c(settings[names(settings) %in% kernel_arguments], grid)
      checked <- new_settings(laplace = settings[["laplace"]], extra = given)
      identical(checked[needed], settings) && all(lengths(settings) > 0L)
    },
    nbayes_error = function(condition) FALSE,
    nbayes_warning = function(condition) FALSE
  )
}

# A model whose statistics alone decide it, for a `verb` that changes them.
open_plain <- function(object, verb) {
  model <- open_statistics(object)
  if (is_calibrated(model)) {
    abort(
      fitted_subject(model), " cannot be ", verb, ": its terms were fitted ",
      "on all its rows and features together, and do not add up as counts do. ",
      "Fit it again."
    )
  }
  model
}
