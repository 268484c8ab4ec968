# A scorecard as a table with a line per bin.

baseline_name <- "(baseline)"

# The columns that hold the card's scale, on the line of the baseline.
scale_columns <- c(
  good = "good", points = "scale_points", odds = "odds", doubling = "doubling"
)

side_columns <- c("lower", "upper", "level")

# The label of a group names so many of its levels.
named_levels <- 6L

scorecard_table <- function(model) {
  card <- model$scorecard
  terms <- card_terms(model)
  parts <- lapply(terms, term_lines, model$inputs$units)
  column <- function(field, first = NA) c(first, joined(parts, field))
  counts <- Map(function(term, lines, name) {
    card$level_counts[[name]] %||% term$counts[, lines$entry, drop = FALSE]
  }, terms, parts, names(terms))
  counts <- cbind(model$class_weights, do.call(cbind, counts))
  size <- lengths(lapply(parts, `[[`, "entry"))
  if (ncol(counts) != sum(size) + 1L) abort_damaged()
  good <- counts[model$classes == card$good, ]
  bad <- counts[model$classes != card$good, ]
  rows <- good + bad
  unknown <- rows == 0 | !card$observed
  # Half a row keeps the logarithm of a bin with one class finite.
  half <- 0.5 * (good == 0 | bad == 0)
  woe <- log((good + half) / good[1L]) - log((bad + half) / bad[1L])
  scale <- stats::setNames(card[names(scale_columns)], scale_columns)
  scale$good <- level_bins(scale$good)
  extra <- c(
    if (any(vapply(terms, is_pair_term, NA))) paste0(side_columns, 2L),
    Filter(function(field) !all(is.na(column(field))), c("exact", "exact2"))
  )
  new_data_frame(c(
    list(
      feature = c(baseline_name, rep(guard_name(names(terms)), size)),
      bin = column("bin", "(all)")
    ),
    sapply(side_columns, column, simplify = FALSE),
    list(
      rows = as_whole(round(rows, 6L)), rate = replace(bad / rows, unknown, NA),
      woe = replace(woe, unknown, NA),
      points = as.integer(column("points", card$baseline))
    ),
    sapply(extra, column, simplify = FALSE),
    lapply(scale, `[`, seq_along(rows))
  ))
}

# The classes x lines counts of each of a draft's terms whose levels share bins.
level_counts <- function(draft, model, rows) {
  is_shared <- function(axis) anyDuplicated(axis$bin, incomparables = 0L) > 0L
  shared <- Filter(function(x) any(vapply(x$axes, is_shared, NA)), draft$terms)
  names(shared) <- vapply(shared, term_name, "")
  lapply(shared, function(term) {
    term$axes <- lapply(term$axes, function(axis) {
      if (has_levels(axis)) {
        axis$bin[listed_levels(axis)] <- seq_len(sum(axis$bin > 0L))
      }
      axis
    })
    entry <- term_entries(term, rows$table, model$inputs)
    code <- 2L * (entry - 1L) + (rows$class %||% 1L)
    counts <- new_labels(code, 2L * term_size(term$axes), rows$weights)$totals
    matrix(counts, 2L)[, term_lines(term, NULL)$entry, drop = FALSE]
  })
}

# The positions of the levels that have lines, in the order of those.
listed_levels <- function(axis) {
  order(replace(axis$bin, axis$bin == 0L, NA), na.last = NA)
}

# A term's lines, with the `entry` of each. `protect` makes the labels safe.
term_lines <- function(term, units, protect = TRUE) {
  paired <- is_pair_term(term)
  units <- units[match(names(term$axes), names(units))] %||% NA
  sides <- Map(side_lines, term$axes, units, paired, protect)
  lines <- sides[[1L]]
  second <- take_values(lines, NA * lines$entry)
  if (paired) {
    second <- lapply(sides[[2L]], rep, times = length(lines$entry))
    lines <- lapply(lines, rep, each = length(sides[[2L]]$entry))
    lines$bin <- paste(lines$bin, "&", second$bin, recycle0 = TRUE)
    lines$entry <- bin_entries(term$axes, cbind(lines$entry, second$entry))
  }
  lines[paste0(names(second), 2L)] <- second
  c(lines, list(points = term$points[lines$entry]))
}

# As term_lines(), for people: one line for each bin.
shown_lines <- function(term, units) {
  lines <- term_lines(term, units, protect = FALSE)
  take_values(lines, !duplicated(lines$entry))
}

# The lines of one axis. A pair has none for missing values or other levels.
side_lines <- function(axis, unit, paired, protect) {
  regular <- regular_size(axis)
  lower <- upper <- exact <- NULL
  if (has_levels(axis)) {
    listed <- listed_levels(axis)
    entry <- axis$bin[listed]
    own <- axis$levels[listed]
    level <- guard_formula(own)
    exact <- replace(level_bins(own), level_bins(own) == own, NA)
    bin <- group_labels(if (protect) level_bins(own) else own, entry)[entry]
  } else {
    lower <- c(-Inf, axis$breaks)
    upper <- c(axis$breaks, Inf)
    text <- number_labels(axis$breaks)
    dated <- unit %in% names(instant_seconds) && regular > 1L
    if (dated) text <- break_labels(axis$breaks, unit)
    special <- number_labels(axis$special)
    level <- c(rep(NA, regular), special)
    bin <- c(
      sprintf("[%s, %s)", c("-Inf", text), c(text, "Inf")),
      if (protect) bracket(special) else special
    )
    entry <- seq_along(bin)
  }
  if (!paired) {
    bin <- c(bin, if (has_levels(axis)) other_label, missing_label)
    entry <- c(entry, seq(max(entry, 0L) + 1L, axis_size(axis)))
  }
  line <- seq_along(entry)
  list(
    entry = entry, bin = bin, lower = as.double(lower)[line],
    upper = as.double(upper)[line], level = as.character(level)[line],
    exact = as.character(exact)[line]
  )
}

group_labels <- function(levels, group) {
  make.unique(vapply(split(levels, group), function(own) {
    more <- length(own) - named_levels
    paste0(
      toString(utils::head(own, named_levels)),
      if (more > 0L) paste(" and", more, "more")
    )
  }, "", USE.NAMES = FALSE))
}

# Text that a spreadsheet or a CSV reader may take for something else, or that
# looks like a label of ours.
is_fragile <- function(text) {
  months <- paste(month.abb, collapse = "|")
  grepl(paste(
    "^$", "^\\s", "\\s$", "^[-+=@#'%\\p{Sc}]", "^[.,]?\\d", "^\\(.*\\)$",
    "^\\[.*\\]$", "^(true|false|na|nan|inf|infinity)$",
    paste0("^(", months, ")[a-z]*\\W*\\d"),
    sep = "|"
  ), text, ignore.case = TRUE, perl = TRUE)
}

bracket <- function(text) paste0("[", text, "]", recycle0 = TRUE)

# Brackets keep a label as text, whatever becomes of it in `level`.
level_bins <- function(levels) {
  fragile <- is_fragile(levels) | levels %in% c("T", "F")
  replace(levels, fragile, bracket(levels[fragile]))
}

guard <- function(text, where) replace(text, where, paste0("'", text[where]))

# A spreadsheet would run these.
guard_formula <- function(text) {
  number <- grepl("^-?[0-9.]+(e[-+]?[0-9]+)?$", text)
  guard(text, grepl("^\\s*[-+=@]", text) & !number)
}

guard_name <- function(names) {
  guard(names, is_fragile(names) & !grepl("^[1-9][0-9]{0,4}$", names))
}
