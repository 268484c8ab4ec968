# Turns the columns of a feature table into the source that one group of
# features reads. `position` finds each feature's column, as in new_source().

# `units` names the features that were fitted on dates or durations.
number_source <- function(table, position, features, units) {
  data <- table$data
  if (is.list(data)) {
    unready <- table$kinds == column_kinds[["other"]] |
      table$kinds >= column_kinds[["factor"]]
    for (j in if (any(unready)) which(c(FALSE, unready)[position + 1L])) {
      unit <- unname(units[match(features[j], names(units))]) %||% NA
      data[[position[j]]] <-
        number_column(data[[position[j]]], features[j], table$rows, unit)
    }
  }
  new_source(data, table$rows, position, features)
}

# For fitting: the levels are those that the columns hold. Without `blanks`, a
# blank is missing.
training_level_source <- function(table, position, features, blanks = TRUE) {
  coded <- Map(
    coded_column, level_columns(table, position), features, table$rows,
    USE.NAMES = FALSE
  )
  abort_infinite(features[vapply(coded, has_infinite, NA)])
  levels <- lapply(coded, column_levels, most = max(9999, 0.5 * table$rows))
  if (!blanks) levels <- lapply(levels, function(own) own[!is_blank(own)])
  source <- new_source(
    lapply(coded, `[[`, "codes"), table$rows, seq_along(coded), features,
    maps = Map(level_map, coded, levels), levels = levels
  )
  source$declared <- vapply(coded, `[[`, NA, "declared")
  source$numeric <- !vapply(coded, function(x) is.null(x$numbers), NA)
  source
}

# For scoring: the model's `levels` are given. The field `unseen` lists, by
# feature, the labels that the model does not know, and `infinite` the features
# that hold Inf. A blank that is no level is missing.
known_level_source <- function(table, position, features, levels) {
  columns <- level_columns(table, position)
  present <- !is.na(position)
  position[present] <- which(present)
  source <- new_source(columns, table$rows, position, features, levels = levels)
  ready <- in_core(core_same_levels(columns, levels))
  for (j in which(present & !ready)) {
    coded <- coded_column(columns[[j]], features[j], table$rows)
    map <- level_map(coded, levels[[j]])
    source$data[[j]] <- coded$codes
    source$maps <- source$maps %||% vector("list", length(columns))
    if (has_infinite(coded)) source$infinite <- c(source$infinite, features[j])
    if (anyNA(map)) {
      unknown <- is.na(map) & !is.na(coded$labels)
      unknown[unknown] <- !is_blank(coded$labels[unknown])
      map[unknown] <- unseen_level
      unseen <- unique(coded$labels[unknown & code_counts(coded) > 0L])
      if (length(unseen) > 0L) source$unseen[[features[j]]] <- as.list(unseen)
    }
    source$maps[j] <- list(map)
  }
  source
}

# Levels have no sparse form, so a sparse matrix's columns are filled in.
level_columns <- function(table, position) {
  if (isS4(table$data)) {
    check_cells(
      as.double(table$rows) * sum(!is.na(position)),
      "Reading a sparse matrix as categories",
      "Use `likelihood = \"bernoulli\"` for whether a term occurs"
    )
  }
  table_columns(table, position)
}

# NULL if the codes are the levels already, which spares the core a step.
level_map <- function(coded, levels) {
  if (!identical(coded$labels, levels)) match_levels(coded, levels)
}

has_infinite <- function(coded) isTRUE(coded$infinite)

# One feature's values as the core reads them: numbers, level numbers, or the
# entries of a pair. A level that the model does not know is `unseen`.
source_values <- function(source, j, unseen = NA_integer_) {
  if (!is.null(source[["read_values"]])) {
    return(source$read_values(source, j, unseen))
  }
  position <- source$position[j]
  values <- if (isTRUE(position > 0L)) table_columns(source, position)[[1L]]
  values <- values %||% rep(position, source$rows)
  if (is.null(source$levels)) {
    return(as.double(values))
  }
  codes <- whole_codes(values)
  map <- source$maps[[j]]
  if (is.null(map)) codes else replace(map, map == unseen_level, unseen)[codes]
}

abort_infinite <- function(features) {
  if (length(features) > 0L) {
    abort(
      "Found Inf or -Inf in ", name_columns(features), ". Replace it with NA ",
      "or a finite number; log(0) and division by 0 are the usual causes."
    )
  }
}

abort_negative <- function(features) {
  if (length(features) > 0L) {
    abort(
      "Found a negative count in ", name_columns(features), ". Counts must be ",
      "0 or more; other numbers need the \"gaussian\" or \"kernel\" likelihood."
    )
  }
}
