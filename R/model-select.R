# The summary that the same rows would have given with only `features`.
select_summary <- function(summary, features) {
  groups <- lapply(summary$groups, function(group) {
    narrow_group(group, which(group$features %in% features))
  })
  summary$groups <- Filter(function(x) length(x$features) > 0L, groups)
  summary$inputs <- select_inputs(summary, features)
  summary
}

# The `top` features of a summary of `training`, as nb_importance() ranks them.
most_important <- function(summary, settings, top, training) {
  model <- c(summary, list(settings = settings))
  model$groups <- lapply(model$groups, with_terms)
  utils::head(rank_features(model, training)$feature, top)
}

with_terms <- function(group) replace(group, "terms", list(group_terms(group)))
