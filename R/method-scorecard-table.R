# A scorecard as a table with a line per bin, and the sums behind its lines.

baseline_name <- "(baseline)"

# The columns that hold the card's scale, on the line of the baseline.
scale_columns <- c(
  good = "good", points = "scale_points", odds = "odds", doubling = "doubling"
)

# Gives each term its `sums`: see scorecard_model(). `rows` has a feature
# `table`, its `weights`, and the `class` of each row, without which the card's
# own probabilities share a row out between the classes.
count_scorecard <- function(card, model, rows) {
  cells <- lapply(card$terms, function(term) {
    term_cells(term$axes, rows$table, model$inputs)
  })
  points <- card$baseline
  for (i in seq_along(cells)) {
    points <- points + card$terms[[i]]$points[cells[[i]]]
  }
  prob <- stats::plogis(zero_odds(card) + points * point_value(card))
  if (card$good == model$classes[1L]) prob <- 1 - prob
  second <- if (is.null(rows$class)) prob else rows$class - 1
  parts <- list(1 - second, second, prob * (1 - prob))
  source <- new_source(parts, rows$table$rows, seq_along(parts))
  card$terms <- Map(function(term, cell) {
    labels <- list(
      class = cell, classes = length(term$points), weights = rows$weights
    )
    sums <- in_core(core_sums(source, labels, FALSE, FALSE, threading()))$sum
    replace(term, "sums", list(t(sums)))
  }, card$terms, cells)
  card$observed <- !is.null(rows$class)
  card
}

# With no rows to count, a term can only have the bins that it had.
carry_sums <- function(card, earlier) {
  card$terms <- lapply(card$terms, function(term) {
    same <- Find(function(x) identical(x$axes, term$axes), earlier$terms)
    if (is.null(same)) {
      abort(
        "`table` changes the bins of ", quote_names(term_name(term)), ", and ",
        "the card keeps no rows to count in them. Pass the rows as `data`."
      )
    }
    c(term, same["sums"])
  })
  card$observed <- earlier$observed
  card
}

scorecard_table <- function(model) {
  card <- model$scorecard
  parts <- lapply(card$terms, term_lines, model$inputs$units)
  sides <- c("lower", "upper", "level")
  second <- if (any(vapply(card$terms, is_pair_term, NA))) paste0(sides, 2L)
  column <- function(field, first = NA) c(first, joined(parts, field))
  names <- vapply(card$terms, term_name, "")
  sums <- bind_cells(card$terms, "sums", lapply(parts, `[[`, "cell"))
  is_good <- model$classes == card$good
  good <- c(model$class_weights[is_good], sums[which(is_good), ])
  bad <- c(model$class_weights[!is_good], sums[which(!is_good), ])
  rows <- good + bad
  unknown <- rows == 0 | !card$observed
  # Half a row keeps the logarithm of a bin with one class finite.
  half <- 0.5 * (good == 0 | bad == 0)
  woe <- log((good + half) / good[1L]) - log((bad + half) / bad[1L])
  scale <- stats::setNames(card[names(scale_columns)], scale_columns)
  scale$good <- level_bins(scale$good)
  new_data_frame(c(
    list(
      feature = c(
        baseline_name,
        rep(guard_name(names), lengths(lapply(parts, `[[`, "cell")))
      ),
      bin = column("bin", "(all)")
    ),
    sapply(sides, column, simplify = FALSE),
    list(
      rows = as_whole(round(rows, 6L)), rate = replace(bad / rows, unknown, NA),
      woe = replace(woe, unknown, NA), points = column("points", card$baseline)
    ),
    sapply(second, column, simplify = FALSE),
    lapply(scale, `[`, seq_along(rows))
  ))
}

# A term's lines, with the `cell` of each. `protect` makes the labels safe.
term_lines <- function(term, units, protect = TRUE) {
  paired <- is_pair_term(term)
  units <- units[match(names(term$axes), names(units))] %||% NA
  sides <- Map(side_lines, term$axes, units, paired, protect)
  lines <- sides[[1L]]
  count <- length(lines$cell)
  second <- list(lower = NA_real_, upper = NA_real_, level = NA_character_)
  if (paired) {
    lines <- lapply(lines, rep, each = length(sides[[2L]]$cell))
    second <- lapply(sides[[2L]], rep, times = count)
    lines$bin <- paste(lines$bin, "&", second$bin)
    lines$cell <- lines$cell + side_size(term$axes[[1L]]) * (second$cell - 1L)
  }
  for (field in c("lower", "upper", "level")) {
    lines[[paste0(field, 2L)]] <- rep_len(second[[field]], length(lines$cell))
  }
  c(lines, list(points = term$points[lines$cell]))
}

# The lines of one axis. A pair has none for missing values or unseen levels.
side_lines <- function(axis, unit, paired, protect) {
  own <- own_size(axis)
  lower <- upper <- level <- NULL
  if (is.null(axis$levels)) {
    lower <- c(-Inf, axis$breaks)
    upper <- c(axis$breaks, Inf)
    text <- c("-Inf", limit_text(axis$breaks, unit), "Inf")
    special <- sprintf("%.15g", as.double(axis$special))
    level <- c(rep(NA, own), special)
    bin <- c(
      sprintf("[%s, %s)", text[-(own + 1L)], text[-1L]),
      if (protect) bracket(special) else special
    )
    cell <- c(seq_len(own), own + 1L + seq_along(special))
  } else {
    level <- guard_formula(axis$levels)
    bin <- if (protect) level_bins(axis$levels) else axis$levels
    bin <- c(bin, if (!paired) other_label)
    cell <- c(seq_len(own), if (!paired) own + 2L)
  }
  if (!paired) {
    bin <- c(bin, missing_label)
    cell <- c(cell, own + 1L)
  }
  line <- seq_along(cell)
  list(
    cell = cell, bin = bin, lower = as.double(lower)[line],
    upper = as.double(upper)[line], level = as.character(level)[line]
  )
}

limit_text <- function(limits, unit) {
  if (unit %in% names(instant_seconds) && length(limits) > 0L) {
    return(break_labels(limits, unit))
  }
  sprintf("%.15g", limits)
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

# Brackets keep a label as text in `bin`, whatever becomes of it in `level`.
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
