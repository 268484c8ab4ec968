#' Count the words of texts
#'
#' In a formula, `nb_words()` turns a column of raw text into a count per word,
#' beside any other columns. On its own it gives the counts as a sparse matrix,
#' from which the fitting functions make the same model. It needs the Matrix
#' package.
#'
#' @section Words:
#' Spellings that a reader takes for one word are one term. Unicode's NFKC case
#' folding undoes capitals, ligatures and wide letters, and removes what cannot
#' be seen, such as soft hyphens and direction marks. Every apostrophe becomes
#' the straight one.
#'
#' Text is then broken into words by stringi under ICU's rules for English,
#' whatever the locale. These cover every script, and find the words of Chinese,
#' Japanese and Thai by dictionary. Numbers are words; punctuation and emoji are
#' not.
#'
#' Text in a declared encoding is converted. Other text that is not valid UTF-8
#' is an error, which names the first such row. So is a letter with over 1,000
#' accents. Counting stops with an error once there are more terms than
#' `options(nbayes.max_cells)`.
#'
#' Time is in proportion to the text. Memory follows the vocabulary, the counts
#' that are not 0, and the longest stretch without white space.
#'
#' @section In a formula:
#' Each `nb_words()` term gets a multinomial distribution of its own.
#' `likelihood`, named by the column, can make it `"bernoulli"` or
#' `"complement"`. The model learns the vocabulary, and keeps the values of the
#' other arguments but no text. In new data an unknown word is ignored. `NA` is
#' a missing value, as is a blank, except in a plain model.
#'
#' Features are named like `body: free`. If two terms read one column, the whole
#' term stands before the colon. Text cannot be counted inside a database.
#'
#' @param x A character vector or a factor: one document per element.
#' @param ngrams A whole number up to 20: the most neighbouring words that make
#'   one term. 2 counts words and pairs of words, joined by a space.
#' @param binary A flag: whether a term counts once per document.
#' @param stopwords A character vector of words or phrases to leave out, or
#'   `NULL`. They are read as the text is, so `"E-mail"` drops an "e" that
#'   "mail" follows. They are dropped before the pairs are formed.
#'
#' @return A `dgCMatrix` of documents by terms, with the terms in the order of
#'   their Unicode code points. A document that is `NA` has no counts, and the
#'   attribute `"na_rows"` then lists such rows, which a model takes as missing.
#' @seealso `vignette("text")`
#' @examplesIf requireNamespace("Matrix")
#' mail <- data.frame(
#'   spam = c(TRUE, TRUE, FALSE, FALSE),
#'   body = c("Win a FREE prize!", "Free money", "Lunch at noon?", "At home")
#' )
#' nb_words(mail$body, stopwords = c("a", "at"))
#'
#' model <- naive_bayes(spam ~ nb_words(body, ngrams = 2), mail)
#' predict(model, data.frame(body = "A free lunch"), type = "prob")
#' @export
nb_words <- function(x, ngrams = 1, binary = FALSE, stopwords = NULL) {
  counts <- count_words(x, ngrams, binary, stopwords, "", substitute(x))
  counts@Dimnames[1L] <- list(names(x))
  missing <- attr(counts, "missing")
  structure(counts, missing = NULL, na_rows = if (length(missing) > 0L) missing)
}

is_words_call <- function(call) {
  head <- call[[1L]]
  if (is_call_to(head, c("::", ":::"))) head <- head[[3L]]
  identical(head, quote(nb_words))
}

# The names of the columns whose words the `calls` count.
text_columns <- function(calls) {
  unlist(lapply(Filter(is_words_call, calls), all.vars), use.names = FALSE)
}

without_blank_texts <- function(columns, calls) {
  read <- names(columns) %in% text_columns(calls)
  replace(columns, read, lapply(columns[read], blanks_to_na))
}

# A call of nb_words() with its settings as values, so that a saved model does
# not need the package or the file that its stop words came from.
settle_words_call <- function(call, scope) {
  label <- deparse1(call)
  matching <- as.call(list(match.call, nb_words, enquote(call), envir = scope))
  call <- evaluate_expression(matching, NULL, scope, label)
  for (name in setdiff(names(call)[-1L], "x")) {
    call[name] <- list(evaluate_expression(call[[name]], NULL, scope, label))
  }
  call
}

# The terms' names grow with the square of `ngrams`, and longer runs of words
# recur only in copies of a text.
most_ngrams <- 20L

# As nb_words(), but it gives a block whose features' names begin with `prefix`.
# `former` asks for the words of a saved model: see column-words-saved.R.
count_words <- function(x, ngrams = 1, binary = FALSE, stopwords = NULL, prefix,
                        expression = substitute(x), former = FALSE) {
  check_installed("Matrix", "to count the words of a text")
  name <- quote_names(deparse(expression, nlines = 1L))
  x <- as_text(x, name)
  # The C locale gives no meaning to bytes past ASCII, so take them as UTF-8.
  legacy <- !l10n_info()[["UTF-8"]] &&
    !Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")
  stopwords <- as_text(stopwords %||% character(), "`stopwords`")
  converted <- c("latin1", if (legacy) "unknown")
  other <- Encoding(stopwords) %in% converted
  stopwords[other] <- enc2utf8(stopwords[other])
  if (!all(validUTF8(stopwords))) abort("`stopwords` is not valid UTF-8.")
  Encoding(stopwords) <- "UTF-8"
  ngrams <- check_count(ngrams, "ngrams")
  if (ngrams > most_ngrams && !former) {
    abort(
      "`ngrams` can be at most ", most_ngrams, ", not ", format_count(ngrams),
      ". It is the number of words in the longest term; 2 or 3 is usual."
    )
  }
  fold <- if (former) former_fold else fold_text
  stops <- if (former) as.list(fold(stopwords)) else stop_phrases(stopwords)
  settings <- list(
    ngrams = ngrams, binary = check_flag(binary, "binary"),
    stopwords = as.character(stops[lengths(stops) == 1L]),
    phrases = stops[lengths(stops) > 1L], most_terms = max_cells(),
    prefix = prefix, legacy = legacy
  )
  locate <- function(lines) {
    if (!validUTF8(lines)) {
      row <- which(!validUTF8(x) & !Encoding(x) %in% converted)[1L]
      abort(
        "Row ", format_count(row), " of ", name, " is not valid UTF-8. Name ",
        "the file's encoding when you read it, or convert the text, as with ",
        "iconv(x, \"latin1\", \"UTF-8\")."
      )
    }
    locate_words(lines, fold, x, name)
  }
  found <- in_core(core_count_words(x, settings, locate, threading()))
  if (is.null(found$terms)) {
    abort(
      "The text in ", name, " has more than ", format_count(max_cells()),
      " different terms, the limit of options(nbayes.max_cells). Lower ",
      "`ngrams`, use fewer rows, or raise the limit."
    )
  }
  counts <- methods::new(
    methods::getClass("dgCMatrix", where = asNamespace("Matrix")),
    Dim = c(length(x), length(found$terms)), Dimnames = list(NULL, found$terms),
    i = found$i, p = found$p, x = found$x
  )
  # A word may have occurred only within stop phrases.
  if (length(settings$phrases) > 0L) {
    counts <- counts[, diff(found$p) > 0L, drop = FALSE]
  }
  structure(counts, missing = which(is.na(x)))
}

as_text <- function(x, name) {
  blank <- (is.logical(x) || is.numeric(x)) && all(is.na(x))
  if (is.factor(x) || blank) x <- replace(as.character(x), is.na(x), NA)
  if (!is.character(x) || NCOL(x) != 1L) {
    abort(
      name, " must be a vector of text or a factor, not ", describe(x), ".",
      if (is.function(x)) " Check that the data has a column of that name."
    )
  }
  as.vector(unclass(x))
}

# The core calls this with the pieces of text that it has not met, one a line.
locate_words <- function(lines, fold, x, name) {
  # ICU sorts a letter's marks in quadratic time, which one spam could exploit.
  piled <- function(text) {
    # Folding takes out the ignorable characters that lie between marks.
    text <- stringi::stri_replace_all_charclass(text, "\\p{DI}", "")
    mark <- "[\\p{M}\uff9e\uff9f]"
    grepl(sprintf("(?<!%s)%1$s{1001}", mark), text, perl = TRUE)
  }
  # Each mark takes two bytes or more, so most text needs no search.
  if (nchar(lines, "bytes") - nchar(lines) > 1000L && piled(lines)) {
    row <- which(piled(iconv(x, "UTF-8", "UTF-8", "?")))[1L]
    abort(
      "Row ", format_count(row), " of ", name, " has over 1,000 accents on ",
      "one letter, as no language does. Remove them, or set the row to NA."
    )
  }
  text <- fold(lines)
  found <- stringi::stri_locate_all_words(text, TRUE, locale = "en")
  list(text = text, positions = found[[1L]])
}
