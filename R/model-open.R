# Opens a stored model: migrates it to the current format, and checks it.

# The model as a bare list. The core checks the score terms before it uses them.
# The terms of an older format get their `variance` only on request.
open_model <- function(object, argument = "model", variance = FALSE) {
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
  whole <- core_is_whole(model) && is_whole_recipe(model$inputs[["recipe"]])
  if (!whole || !is.list(model[["data"]] %||% list())) abort_damaged()
  if (version < current_format) migrate_model(model, variance) else model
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
  check_statistics(open_model(object, argument, variance = TRUE))
}

check_statistics <- function(model) {
  classes <- length(model$classes)
  model_terms(model)
  plain <- model[["distributions"]] %||% list()
  if (!is.list(plain) || !all(vapply(plain, is_group, NA))) abort_damaged()
  whole <- vapply(plain_view(model)$groups, function(group) {
    needed <- group_likelihood(group)$settings
    group_kind(group)$is_whole(group$stats, classes, length(group$features)) &&
      is_whole_settings(group[["settings"]], needed) &&
      are_weights(group$class_weights %||% model$class_weights, classes)
  }, NA)
  settings <- model$settings
  flags <- c("usekernel", "usepoisson", "every_column", "keep_data")
  whole <- all(
    whole, identical(names(model$groups), joined(model$groups, "id")),
    vapply(settings[flags], function(x) isTRUE(x) || isFALSE(x), NA),
    is.character(settings$likelihood %||% ""),
    are_weights(model$class_weights, classes),
    are_weights(settings$prior %||% model$class_weights, classes)
  )
  if (!whole) abort_damaged()
  model
}

is_group <- function(group) {
  is.list(group) && is_string(group[["likelihood"]]) &&
    is.character(group[["features"]]) && is.list(group[["stats"]])
}

are_weights <- function(values, count) {
  is.numeric(values) && length(values) == count &&
    all(is.finite(values) & values >= 0)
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
  if (has_fitted_terms(model)) {
    abort(
      fitted_subject(model), " cannot be ", verb, ": its terms were fitted ",
      "on all its rows and features together, and do not add up as counts do. ",
      "Fit it again."
    )
  }
  model
}
