# Warns of text columns that were probably not meant as categories. It reads
# the level counts, so it costs nothing per row.

# `rows` is the number of training rows, and `total` their weight. `declared`
# says which features were not plain text.
warn_suspect_text <- function(group, rows, total, declared = FALSE) {
  stats <- group$stats
  size <- lengths(stats$levels)
  labels <- as.character(unlist(stats$levels, use.names = FALSE))
  count <- colSums(stats$counts)
  used <- count > 0 & !is.na(labels)
  levels <- list(
    feature = rep(seq_along(size), size)[used], label = labels[used],
    count = count[used] * rows / total
  )
  distinct <- tabulate(levels$feature, length(size))
  observed <- sum_by(levels$count, levels$feature, length(size))

  misread <- warn_misread_text(levels, group$features, declared)
  unique_like <- observed >= 8 & distinct >= 0.9 * observed & !misread
  if (any(unique_like)) {
    warn(
      "Nearly every row has a new value in ",
      name_columns(group$features[unique_like]), ", as in an ID, a name or ",
      "free text. It was fitted as categories, which tell nothing of new ",
      "rows. Leave it out, or count the words of free text with nb_words() in ",
      "the formula."
    )
  }
  kept <- !unique_like[levels$feature]
  warn_near_duplicates(lapply(levels, `[`, kept), group$features)
}

# What is left of labels without their case, their spacing, and punctuation that
# has no meaning. It has one in "A+", "C#", "-1" and "1.5".
plain_labels <- function(labels) {
  other <- grepl("[^ -~]", labels, perl = TRUE, useBytes = TRUE)
  if (any(other)) labels[other] <- one_spelling(enc2utf8(labels[other]))
  idle <- c(
    opening = "^[ \"']+", closing = "(?<=[^ .,;:!?\"'])[ .,;:!?\"']+$",
    joining = "(?<=\\p{L})[ .,'_/-]+(?=\\p{L})", doubled = " (?= )"
  )
  tolower(gsub(paste(idle, collapse = "|"), "", labels, perl = TRUE))
}

# Without invisible characters, or Unicode's choice of spellings.
one_spelling <- function(labels) {
  labels <- stringi::stri_trans_nfkc_casefold(labels)
  labels <- gsub("[\\h\\v]", " ", labels, perl = TRUE)
  chartr("\u2018\u2019\u201c\u201d\u3002\u2013", "''\"\".-", labels)
}

# The labels that are plainly the same as an earlier one of their `feature`:
# their positions, and the first such `pair`. NULL for none.
near_duplicates <- function(labels, feature = rep(1L, length(labels))) {
  valid <- which(validEnc(labels) & Encoding(labels) != "bytes")
  plain <- plain_labels(labels[valid])
  key <- match(plain, plain) + feature[valid] * as.double(length(plain))
  repeated <- which(duplicated(key))
  if (length(repeated) > 0L) {
    pair <- valid[c(match(key[repeated[1L]], key), repeated[1L])]
    list(position = valid[repeated], pair = labels[pair])
  }
}

warn_near_duplicates <- function(levels, features) {
  found <- near_duplicates(levels$label, levels$feature)
  if (!is.null(found)) {
    warn(
      "Labels differ only in case, spaces, punctuation or Unicode form in ",
      name_columns(features[unique(levels$feature[found$position])]),
      ", such as ", quote_values(found$pair), ". They were fitted as ",
      "different labels; if they mean the same, join them, for example with ",
      "trimws() and tolower(), or stringi::stri_trans_nfkc()."
    )
  }
}

warn_near_duplicate_classes <- function(classes, response) {
  found <- near_duplicates(classes)
  if (!is.null(found)) {
    warn(
      "The response `", response, "` has the classes ",
      quote_values(found$pair), ", which look like one class typed in two ",
      "ways. Join them, for example with trimws() and tolower(), or use ",
      "factor() if they are different."
    )
  }
}
