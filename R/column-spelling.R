# One spelling for what a reader takes to be one word.

# What people type or editors put for an apostrophe.
apostrophes <- "[\u2018\u2019\u02bc\u2032\u00b4`]"

fold_text <- function(text) {
  text <- stringi::stri_replace_all_charclass(text, apostrophes, "'")
  # Folding would make letters of a trade mark, and join them to its brand.
  text <- stringi::stri_replace_all_charclass(text, "[\u2122\u2120]", " ")
  stringi::stri_trans_nfkc_casefold(text)
}

# The words of each stop word, which may have none or several.
stop_phrases <- function(stopwords) {
  folded <- fold_text(stopwords[!is.na(stopwords)])
  stringi::stri_extract_all_words(folded, omit_no_match = TRUE, locale = "en")
}

# The spelling of a saved model of format 2.
former_fold <- function(text) {
  stringi::stri_trans_tolower(stringi::stri_trans_nfc(text), "en")
}
