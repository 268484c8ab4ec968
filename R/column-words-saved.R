# Models of format 2 hold terms that were only composed and put in lower case,
# so that a curly apostrophe or a ligature made a term of its own.

# A model's `inputs`, marked so that new text is spelt as its terms are.
with_former_words <- function(inputs) {
  if (inputs$sparse) inputs$former_words <- TRUE
  for (name in text_terms(inputs$recipe)) {
    inputs$recipe$derived[[name]]$call$former <- TRUE
  }
  inputs
}

text_terms <- function(recipe) {
  is_text <- function(term) !is.null(term$prefix) && is_words_call(term$call)
  names(Filter(is_text, recipe$derived))
}

# The column `names` of counts that nb_words() gives today, as a model that was
# fitted on its former counts spells them in `terms`.
former_names <- function(names, terms) {
  absent <- terms[which(!stringi::stri_enc_isascii(terms))]
  absent <- absent[validUTF8(absent) & !absent %in% names]
  if (length(absent) == 0L) {
    return(names)
  }
  place <- match(fold_text(absent), replace(names, names %in% terms, NA))
  found <- !is.na(place)
  # Counts from elsewhere have their own spelling.
  from_words <- any(found) && identical(former_fold(absent), absent) &&
    identical(fold_text(names), names)
  if (from_words) replace(names, place[found], absent[found]) else names
}

# The models, with one spelling for each text. Today's serves for an older model
# if it would have given the same terms.
with_common_words <- function(models) {
  for (name in text_terms(models[[1L]]$inputs$recipe)) {
    terms <- lapply(models, function(x) x$inputs$recipe$derived[[name]])
    former <- vapply(terms, function(term) isTRUE(term$call$former), NA)
    for (i in if (!all(former)) which(former)) {
      words <- models[[i]]$groups[[name]]$features
      words <- substring(words, nchar(terms[[i]]$prefix) + 1L)
      stops <- former_fold(as.character(terms[[i]]$call$stopwords))
      if (!identical(fold_text(words), words) ||
        !identical(stop_phrases(stops), as.list(stops))) {
        abort(
          "Model ", i, " is from a release that spelt some words of ",
          quote_names(name), " differently, so it cannot be merged with a ",
          "newer one. Fit it again, or add the new rows with nb_update()."
        )
      }
      models[[i]]$inputs$recipe$derived[[name]]$call$former <- NULL
    }
  }
  models
}
