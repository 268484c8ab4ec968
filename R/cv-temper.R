# The fitted model with all its evidence multiplied by `share`.
temper_model <- function(model, share) {
  scaled <- function(terms) {
    tables <- vapply(terms, is.matrix, NA)
    terms[tables] <- lapply(terms[tables], `*`, share)
    if (!is.null(terms[["tables"]])) terms$tables <- scaled(terms$tables)
    terms
  }
  for (id in names(model$groups)) {
    model$groups[[id]]$terms <- scaled(model$groups[[id]]$terms)
  }
  for (i in seq_along(model[["imputation"]]$targets)) {
    target <- model$imputation$targets[[i]]
    model$imputation$targets[[i]]$constant <- share * target$constant
  }
  model$intercept <- share * model$intercept
  model$calibration$weights <- share * model$calibration$weights
  model$calibration$temperature <- share * model$calibration$temperature
  # The fit's own folds had the same features, so their scores flatter it.
  model$calibration$scores <- NULL
  if (!is.null(model[["pairs"]])) model$pairs <- rank_pairs(model)
  model
}
