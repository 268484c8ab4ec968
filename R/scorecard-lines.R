# Reads the cells of a scorecard's table. *Lines* are its columns as text, with
# NA for a blank, and the number of each `line`.

table_lines <- function(table) {
  if (!is.data.frame(table)) {
    abort(
      "`table` must be a data frame, such as read.csv() gives, not ",
      describe(table), "."
    )
  }
  names <- tolower(trimws(names(table)))
  needed <- c("feature", "bin", side_columns, "points")
  if (!all(needed %in% names)) {
    abort(
      "`table` lacks ", name_columns(setdiff(needed, names)), ". It has ",
      quote_names(names(table)), ". Its first row must name the columns",
      if (length(names) < 3L) ", and a file with semicolons needs read.csv2()",
      "."
    )
  }
  needed <- c(
    needed, paste0(side_columns, 2L), "exact", "exact2", unname(scale_columns)
  )
  check_unique_names(names, needed, "table")
  lines <- lapply(match(needed, names), function(j) {
    column <- if (is.na(j)) rep(NA, nrow(table)) else table[[j]]
    text <- if (is.numeric(column)) sprintf("%.15g", column) else column
    text <- as.character(text)
    if (!all(validEnc(text))) {
      abort(
        "Line ", which(!validEnc(text))[1L], " of `table` is not valid text. ",
        "Name the file's encoding when you read it."
      )
    }
    replace(trimws(text), is.na(column) | trimws(text) %in% c("", "NA"), NA)
  })
  names(lines) <- needed
  used <- Reduce(`|`, lapply(lines, Negate(is.na)))
  lines <- take_values(c(lines, list(line = seq_along(used))), used)
  check_lines_for(lines, is.na(lines$feature), "has no `feature`.")
  lines$bin[is.na(lines$bin)] <- ""
  if (sum(lines$feature == baseline_name) != 1L) {
    abort(
      "`table` must have one line for the feature \"(baseline)\", but it has ",
      sum(lines$feature == baseline_name), "."
    )
  }
  lines
}

# Stops at the first line that is `wrong`. The rest of the message may be
# vectors with an element per line.
check_lines_for <- function(lines, wrong, ...) {
  first <- which(wrong)[1L]
  if (!is.na(first)) {
    feature <- lines$feature[first]
    abort(
      "Line ", lines$line[first], " of `table`",
      if (!is.na(feature)) paste0(", for ", quote_names(feature), ","), " ",
      rep_len(paste0(...), length(wrong))[first]
    )
  }
}

cell_text <- function(text) {
  ifelse(is.na(text), "a blank", vapply(text, quote_values, ""))
}

# One cell of text makes read.csv2() leave the decimal commas of its column.
read_numbers <- function(lines, column, needed) {
  text <- lines[[column]]
  dotted <- gsub("\u2212", "-", sub(",", ".", text, fixed = TRUE))
  numbers <- suppressWarnings(as.double(dotted))
  check_lines_for(
    lines, needed & is.na(numbers), "has ", cell_text(text), " in `", column,
    "`, which must be a number."
  )
  thousands <- grepl("^[-+]?[1-9][0-9]{0,2},[0-9]{3}$", text)
  labelled <- mapply(`%in%`, dotted, strsplit(lines$bin, "[][(), ]+"))
  check_lines_for(
    lines, needed & thousands & !labelled, "has ", cell_text(text), " in `",
    column, "`. Write ", dotted, " or ", sub(",", "", text, fixed = TRUE), "."
  )
  numbers
}

# A side is its `axis`, and the `bins` on it that each line covers.
read_number_side <- function(lines, columns, name, side, paired) {
  own <- lapply(columns[side_columns], function(column) lines[[column]])
  limited <- !is.na(own$lower) | !is.na(own$upper)
  valued <- !is.na(own$level)
  check_lines_for(
    lines, limited & valued, "has both limits and a `", columns[["level"]], "`."
  )
  missing <- !paired & !limited & !valued & lines$bin == missing_label
  ranged <- !valued & !missing
  # A spreadsheet has no infinity, and may leave a blank or an error for it.
  patterns <- if (side == 1L) {
    c("^\\[-Inf, ", "^\\[[^)]*, Inf\\)")
  } else {
    c(" & \\[-Inf, [^)]*\\)$", ", Inf\\)$")
  }
  limits <- Map(function(column, pattern, end) {
    open <- grepl(pattern, lines$bin) & !grepl("[1-9]", lines[[column]])
    numbers <- read_numbers(lines, column, ranged & !open)
    replace(numbers, open & is.na(numbers), end)
  }, columns[1:2], patterns, c(-Inf, Inf))
  check_lines_for(
    lines, ranged & limits$lower >= limits$upper, "has a `", columns[["lower"]],
    "` that is not below its `", columns[["upper"]], "`."
  )
  breaks <- unlist(take_values(limits, ranged), use.names = FALSE)
  special <- read_special(lines, columns[["level"]], valued, paired)
  axis <- new_axis(
    name, sort(unique(breaks[is.finite(breaks)])),
    special = sort(unique(special[valued]))
  )
  edges <- c(-Inf, axis$breaks, Inf)
  first <- match(limits$lower, edges)
  last <- match(limits$upper, edges) - 1L
  irregular <- match(special, axis$special, length(axis$special) + 1L)
  first[!ranged] <- last[!ranged] <- regular_size(axis) + irregular[!ranged]
  list(axis = axis, bins = Map(seq.int, first, last))
}

read_special <- function(lines, column, valued, paired) {
  special <- read_numbers(lines, column, valued)
  check_lines_for(lines, is.infinite(special), "has an infinite `level`.")
  named <- suppressWarnings(as.double(gsub("^\\[|\\]$", "", lines$bin)))
  check_lines_for(
    lines, !paired & special != named, "has ", cell_text(lines$bin),
    " in `bin`, but ", special, " in `level`. Make them agree."
  )
  special
}

# `known` are the feature's levels, and those `needed` must keep their lines.
# Each level that has a line gets a bin of its own.
read_level_side <- function(lines, columns, name, paired, known, needed) {
  check_lines_for(
    lines, !is.na(lines[[columns[1L]]]) | !is.na(lines[[columns[2L]]]),
    "has limits, but the feature is a factor."
  )
  written <- lines[[columns[["level"]]]]
  listed <- known[match(written, guard_formula(known))]
  level <- ifelse(is.na(listed), written, listed)
  kept <- sub("^\\[(.*)\\]$", "\\1", lines[[columns[["exact"]]]])
  as_number <- function(x) suppressWarnings(as.double(x))
  respelt <- tolower(trimws(listed)) == tolower(trimws(kept)) |
    (as_number(listed) == as_number(kept)) %in% TRUE
  check_lines_for(
    lines, !respelt, "has the level ", cell_text(kept), " in `",
    columns[["exact"]], "`, but ", cell_text(listed), " in `",
    columns[["level"]], "`. Make them agree."
  )
  level[!is.na(kept)] <- kept[!is.na(kept)]
  extra <- match(lines$bin, if (!paired) c(other_label, missing_label))
  check_lines_for(
    lines, is.na(level) & is.na(extra), "has no `", columns[["level"]], "`."
  )
  fresh <- sort(setdiff(level, known))
  lost <- setdiff(needed %||% known, level)
  check_lines_for(
    lines, level %in% fresh & (paired || length(lost) > 0L),
    "has the unknown level ", cell_text(level),
    if (!paired) paste(", and no line has", quote_values(lost)), "."
  )
  levels <- c(known, fresh)
  own <- levels %in% c(level, if (!paired) needed)
  axis <- new_axis(name, levels = levels, bin = cumsum(own) * own)
  bin <- ifelse(is.na(level), sum(own) + extra, axis$bin[match(level, levels)])
  list(axis = axis, bins = as.list(bin))
}
