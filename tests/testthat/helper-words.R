# Documents by terms, from stringi's words of each whole document.
reference_words <- function(x, ngrams = 1L, binary = FALSE, stopwords = NULL) {
  plain <- "\u2018\u2019\u02bc\u2032\u00b4`\u2122\u2120"
  plain <- stringi::stri_trans_char(x, plain, "''''''  ")
  folded <- stringi::stri_trans_nfkc_casefold(plain)
  words <- stringi::stri_extract_all_words(folded, locale = "en")
  terms <- lapply(words, function(word) {
    word <- word[!is.na(word) & !word %in% stopwords]
    runs <- lapply(seq_len(min(ngrams, length(word))), function(n) {
      last <- seq.int(n, length(word))
      do.call(paste, lapply(n - seq_len(n), function(back) word[last - back]))
    })
    if (binary) unique(unlist(runs)) else unlist(runs)
  })
  all <- as.character(unlist(terms))
  vocabulary <- sort(unique(all), method = "radix")
  Matrix::sparseMatrix(
    i = rep(seq_along(x), lengths(terms)), j = match(all, vocabulary),
    x = rep(1, length(all)), dims = c(length(x), length(vocabulary)),
    dimnames = list(NULL, vocabulary)
  )
}

# Code points of every class in Unicode's rules for words, for composing and for
# case, then of the scripts that ICU breaks by dictionary.
tricky_characters <- c(
  rep(32L, 12L), 9:13, 1L, 0x85, 0xa0, 0x1680, 0x2003, 0x2007, 0x2028, 0x202f,
  0x205f, 0x3000, utf8ToInt("abcIJAe019.,:;'\"_-@!"), 0xb7, 0x2019, 0xad,
  0x200b:0x200d, 0x200d, 0x2060, 0xfeff, 0xfe0f, 0x301, 0x30c, 0x323, 0x345,
  0xe9, 0xdf, 0x130, 0x131, 0x3a3, 0x3b1, 0x416, 0x5d0, 0x5f4, 0x627, 0x661,
  0x600, 0x915, 0x93f, 0x1100, 0x1161, 0x11a8, 0xac00, 0x2139, 0x24c2, 0x212b,
  0x1f1e9, 0x1f1ea, 0x1f44d, 0x1f3fd, 0x1f469, 0x10400,
  0x4e2d, 0x6587, 0x65e5, 0x672c, 0x3042, 0x304b, 0x3099, 0x30ab, 0x30bf,
  0xe01, 0xe32, 0xe23, 0xe31, 0xe48
)

random_text <- function(count, points = tricky_characters, longest = 30L) {
  replicate(count, intToUtf8(sample(points, sample(0:longest, 1L), TRUE)))
}
