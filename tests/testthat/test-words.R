need_package("Matrix")

test_that("words, pairs, presence and stop words are counted", {
  text <- c(a = "The cat, the CAT's hat.", b = "", c = "hat \U1F3A9 3.5")
  expect_identical(
    as.matrix(nb_words(text)),
    rbind(
      a = c("3.5" = 0, cat = 1, "cat's" = 1, hat = 1, the = 2), b = 0,
      c = c(1, 0, 0, 1, 0)
    )
  )
  pairs <- nb_words(c("x the y x y", "x"), 2, binary = TRUE, stopwords = "THE")
  expect_identical(
    as.matrix(pairs),
    cbind(x = c(1, 1), "x y" = c(1, 0), y = c(1, 0), "y x" = c(1, 0))
  )
  expect_identical(nb_words(factor(unname(text))), nb_words(unname(text)))
  expect_identical(nb_words("a b", 20), nb_words("a b", 2))
})

test_that("spellings that a reader takes for one word are one term", {
  spellings <- list(
    "don't" = paste0("DON", c("\u2019", "\u02bc", "\u00b4", "\uff07"), "T"),
    office = c(
      "of\u00adfice", "\u200eoffice\u200f", "\ufeffoffice", "off\ufeffice",
      "o\ufb03ce", "\uff4fffice", "Office\u2122"
    ),
    strasse = c("Stra\u00dfe", "STRASSE")
  )
  for (word in names(spellings)) {
    text <- c(word, spellings[[word]])
    expect_identical(colnames(nb_words(text)), word)
    expect_true(all(nb_words(text) == 1))
    for (stop in text) expect_length(nb_words(text, stopwords = stop), 0L)
  }
})

test_that("a stop word of several words drops them where they meet", {
  stops <- c("e-mail", "New  York", "in fact", "in", "etc.", "?", NA)
  text <- c("An e-mail in New\nYork, in fact", "new", "york fact mail etc")
  expect_identical(
    nb_words(text, 2, stopwords = stops),
    nb_words(c("an", "new", "york fact mail"), 2)
  )
  overlapping <- nb_words("a b c d", stopwords = c("a b", "b c"))
  expect_identical(colnames(overlapping), "d")
  # Long enough for phrases to lie across the parts that are counted in turn.
  long <- strrep("x1 new york city x2 ", 2e5)
  expect_identical(
    nb_words(long, 2, stopwords = "new york city"),
    nb_words(strrep("x1 x2 ", 2e5), 2)
  )
})

test_that("the counts are those of stringi's words, on any Unicode", {
  withr::local_seed(14)
  anything <- c(rep(32L, 9000L), 1:0xd7ff, 0xe000:0x1ffff)
  # Joiners, marks and spaces are where a cut at white space can go wrong.
  glue <- c("", " ", "\t", "\u3000", "\u200d", "\u2139", "\ufeff", "\u0e31")
  samples <- list(
    random_text(3000L), random_text(500L, anything),
    do.call(paste0, expand.grid(rep(list(glue), 5L), stringsAsFactors = FALSE))
  )
  for (text in samples) expect_identical(nb_words(text), reference_words(text))
  text <- random_text(500L)
  for (binary in c(FALSE, TRUE)) {
    expect_identical(
      nb_words(text, 3, binary, c("a", "\u00e9")),
      reference_words(text, 3L, binary, c("a", "\u00e9"))
    )
  }
})

test_that("long documents, long words and text with no spaces are counted", {
  withr::local_seed(15)
  words <- c(random_text(3000L, 97:122, 8L), random_text(300L))
  text <- c(
    paste(sample(words, 5e5, TRUE), collapse = " "), strrep("X", 3e6),
    strrep("\u4eca\u5929\u5929\u6c14\u5f88\u597d\u3002", 2e4)
  )
  wanted <- reference_words(text, 2L)
  for (threads in 1:2) {
    withr::local_options(nbayes.threads = threads)
    expect_true(identical(nb_words(text, 2), wanted))
  }
})

test_that("NA is marked as missing, and nothing gives an empty matrix", {
  counts <- nb_words(c(NA, "NA", ""))
  expect_identical(as.matrix(counts), cbind(na = c(0, 1, 0)))
  expect_identical(attr(counts, "na_rows"), 1L)
  expect_identical(attr(nb_words(addNA(c("a", NA))), "na_rows"), 2L)
  expect_identical(dim(nb_words(c(NA, NA))), c(2L, 0L))
  expect_identical(dim(nb_words(c("?!", " "))), c(2L, 0L))
  expect_identical(dim(nb_words(character())), c(0L, 0L))
})

test_that("encodings and locales do not change the words", {
  text <- "CAF\u00c9 I a.b c:d"
  wanted <- reference_words(text, stopwords = "\u00e0")
  unmarked <- rawToChar(charToRaw(text))
  forms <- list(
    iconv(text, "UTF-8", "latin1"), "CAFE\u0301 I a.b c:d",
    `Encoding<-`(text, "bytes")
  )
  for (form in forms) expect_identical(nb_words(form), wanted)
  latin <- iconv("Caf\u00e9", "UTF-8", "latin1")
  expect_identical(
    nb_words(text, stopwords = latin), wanted[, -3L, drop = FALSE]
  )

  before <- suppressMessages(stringi::stri_locale_set("tr"))
  # stringi warns of the C locale.
  withr::defer(
    suppressWarnings(suppressMessages(stringi::stri_locale_set(before)))
  )
  expect_identical(nb_words(text), wanted)
  in_c <- withr::with_locale(c(LC_CTYPE = "C"), nb_words(c(text, unmarked)))
  expect_identical(in_c, reference_words(c(text, text)))
})

test_that("bad input is refused, naming the cause", {
  broken <- `Encoding<-`("caf\xe9 au lait", "UTF-8")
  mail <- data.frame(y = 1:2, body = c("fine", "good", broken, broken))
  expect_nb_error(nb_words(mail$body), "Row 3 of `mail\\$body` is not valid")
  expect_nb_error(naive_bayes(y ~ nb_words(body), mail), "^Row 3 of `body`")
  # Overlong, a surrogate, past U+10FFFF and cut short. Latin-1 is no fault.
  latin <- `Encoding<-`("caf\xe9", "latin1")
  for (bad in c("\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82")) {
    expect_nb_error(nb_words(c(latin, `Encoding<-`(bad, "UTF-8"))), "^Row 2 ")
  }
  expect_nb_error(naive_bayes(y ~ nb_words(y + 1), mail), "`y \\+ 1` must be")
  expect_nb_error(naive_bayes(y ~ nb_words(bdy), mail), "bdy.*has.*`body`")
  expect_nb_error(naive_bayes(y ~ nb_words(text), mail), "has a column of that")
  expect_nb_error(naive_bayes(y ~ nb_words(body, n2 = 1), mail), "unused arg")
  expect_nb_error(nb_words(mail), "`mail` must be.*data.frame")
  expect_nb_error(nb_words("a", ngrams = 1:2), "`ngrams`")
  expect_nb_error(nb_words("a", ngrams = 1e6), "`ngrams` can be at most 20")
  expect_nb_error(nb_words("a", binary = NA), "`binary`")
  expect_nb_error(nb_words("a", stopwords = TRUE), "`stopwords`")
  expect_nb_error(nb_words("a", stopwords = broken), "`stopwords`")
  piles <- paste0("x", strrep("\u0301\u0323", c(500L, 1e6L)))
  expect_identical(nb_words(piles[1L]), reference_words(piles[1L]))
  expect_nb_error(nb_words(piles), "Row 2 of `piles` has over 1,000 accents")
  parted <- paste0("x", strrep("\u0301\u200d\u0323", 1e5))
  expect_nb_error(nb_words(parted), "over 1,000 accents")
  withr::local_options(nbayes.max_cells = 26)
  expect_identical(ncol(nb_words(letters)), 26L)
  expect_nb_error(nb_words(toString(letters), 2), "more than 26 different")
})
