# A fitting function may dress its models in a peer's fields, class and
# printing. It names the peer in `settings$peer`, and gives a method of
# spelling(), which is list(fields, print, reads):
#
# `fields`  function(model, params): views of the model. Scoring never reads
#           them.
# `print`   function(model, ...): TRUE once it has printed a small enough model.
# `reads`   The likelihoods that the peer's own code can read, for which the
#           model takes the class `settings$style`.
#
# It may add a `class` of its own, and `omits_data` to have no empty `$data`.
spelling <- function(peer) UseMethod("spelling")

spelling.default <- function(peer) {
  list(fields = function(...) NULL, print = function(...) FALSE)
}

model_spelling <- function(model) {
  peer <- list()
  if (is_string(model$settings$peer)) class(peer) <- model$settings$peer
  spelling(peer)
}

# A peer's class promises that the peer's own code scores the model rightly,
# from its tables and the columns as they come.
is_readable <- function(model, spelling) {
  inputs <- model$inputs
  all(names(model$groups) %in% spelling$reads) && !has_fitted_terms(model) &&
    length(c(inputs$recipe$derived, inputs$units)) == 0L &&
    (is.null(model$settings$likelihood) || follows_types(model))
}

# The peers tell a column's likelihood from its type, and have kernels for all
# numbers or for none.
follows_types <- function(model) {
  groups <- model$groups
  types <- model$inputs$types
  categories <- names(types)[types %in% c("factor", "text", "logical")]
  model$settings$every_column || (
    setequal(groups$categorical$features, categories) &&
      all(types[groups$poisson$features] %in% "integer") &&
      (is.null(groups$gaussian) || is.null(groups$kernel)))
}

# A bare model as the user gets it.
present <- function(model) {
  spelling <- model_spelling(model)
  fields <- spelling$fields(plain_view(model), attr(model, "params"))
  listed <- fields[["tables"]] %||% fields[["dens"]]
  readable <- is_readable(model, spelling) &&
    (is.null(listed) || length(listed) == length(model$inputs$names))
  data <- if (!is.null(model$data) || !isTRUE(spelling$omits_data)) {
    model["data"]
  }
  object <- c(data, fields, model[names(model) != "data"])
  class(object) <-
    c(spelling$class, "nbayes", if (readable) model$settings$style)
  object
}
