# Assembles a model from a summary. CONTRIBUTING.md describes the format.

current_format <- 4L

# The bare model. `data` is list(x, y) or NULL. The parameters ride along for
# present(), since kernels are slow to estimate. The caller makes the terms of
# the groups whose ids are `left`.
new_model <- function(summary, settings, call = NULL, data = NULL,
                      left = NULL) {
  if (!is.null(settings$prior)) {
    settings$prior <- check_prior(settings$prior, summary$classes)
  }
  observed <- params <- summary$groups
  for (group in summary$groups) {
    id <- group$id
    own <- group_likelihood(group)
    observed[id] <- list(own$kind$observed(group$stats))
    group$unobserved <- unobserved_features(group, observed[[id]])
    if (!any(id == left)) {
      params[[id]] <- own$estimate(group$stats, group$settings, group$features)
      group$terms <- own$terms(params[[id]], NULL, 0)
      if (!is.null(own$review)) own$review(params[[id]])
    }
    summary$groups[[id]] <- group
  }
  warn_thin_classes(summary, observed)
  model <- list(
    data = data, call = call, format_version = current_format,
    classes = summary$classes, class_weights = summary$class_weights,
    log_prior = scoring_prior(summary, settings$prior),
    intercept = numeric(length(summary$classes)), inputs = summary$inputs,
    settings = settings, groups = summary$groups
  )
  model$fingerprint <- fingerprint(data)
  attr(model, "params") <- params
  model
}

fit_training <- function(training, settings, call) {
  summary <- summarise_training(training)
  new_model(summary, settings, call, training$data)
}

# The prior by class. A class with no rows has none, whatever was asked.
class_prior <- function(model, prior = model$settings$prior) {
  weights <- model$class_weights
  prior <- if (is.null(prior)) weights else unname(prior) * (weights > 0)
  if (sum(prior) == 0) {
    abort("`prior` gives all its probability to classes that have no rows.")
  }
  prior / sum(prior)
}

# A scoring rule takes no prior, unless the user gives one.
scoring_prior <- function(summary, prior) {
  if (is.null(prior) && group_is(summary$groups[[1L]], "rule")) {
    return(log(summary$class_weights > 0))
  }
  log(class_prior(summary, prior))
}

# The smoothing that the user gave, or else the most that a group uses.
shown_laplace <- function(model) {
  most <- 0
  for (group in c(model[["distributions"]], model$groups)) {
    most <- max(most, group$settings$laplace)
  }
  model$settings$laplace %||% most
}

# The parameters of the groups that hold any of `features`.
model_parameters <- function(model, features = model$inputs$names) {
  is_needed <- function(group) any(features %in% group$features)
  lapply(Filter(is_needed, model$groups), group_parameters)
}
