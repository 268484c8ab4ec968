# A scorecard's scale: list(points, odds, doubling, good).

# With less, the commoner class of the next sample may be the other one.
least_good_share <- 0.6

# Each part comes from the arguments that were `given`, or else the `lines` of a
# table, an earlier card, or the `defaults`.
card_scale <- function(given, defaults, lines, model) {
  given <- checked_scale(given, model)
  written <- if (!is.null(lines)) read_scale(lines, model)
  for (part in intersect(names(given), names(written))) {
    if (!isTRUE(all.equal(given[[part]], written[[part]])) &&
      !all(is.na(lines$points))) {
      abort(
        "`", part, "` is ", describe(given[[part]]), ", but the points in ",
        "`table` are for ", describe(written[[part]]), ". Leave the argument ",
        "out, or change the column `", scale_columns[[part]], "`."
      )
    }
  }
  scale <- c(given, written, model[["scorecard"]], defaults)
  scale <- scale[names(scale_columns)]
  scale$good <- scale$good %||% commoner_class(model)
  scale
}

checked_scale <- function(scale, model) {
  Map(function(value, part) {
    if (part == "good") {
      return(model$classes[find_class(value, model$classes, part, model$live)])
    }
    if (part == "points" && !is_number(value)) {
      abort("`points` must be one number, not ", describe(value), ".")
    }
    if (part != "points") check_number(value, part, positive = TRUE)
    as.double(value)
  }, scale, names(scale))
}

commoner_class <- function(model) {
  share <- proportions(model$class_weights)
  if (round(max(share), 9L) < least_good_share) {
    abort(
      "Give `good`, the class that more points speak for: ",
      quote_values(model$classes[model$live], last = "or"), ". Neither has ",
      100 * least_good_share, "% of the rows."
    )
  }
  model$classes[which.max(share)]
}

# The parts of the scale that the baseline of a table has.
read_scale <- function(lines, model) {
  base <- take_values(lines, lines$feature == baseline_name)
  columns <- Filter(function(column) !is.na(base[[column]]), scale_columns)
  lapply(columns, function(column) {
    if (column == "good") {
      classes <- model$classes[model$live]
      found <- c(classes, classes)[
        match(base$good, c(level_bins(classes), classes))
      ]
      check_lines_for(
        base, is.na(found), "has ", cell_text(base$good), " in `good`, which ",
        "must be ", quote_values(classes, last = "or"), "."
      )
      return(found)
    }
    number <- read_numbers(base, column, TRUE)
    least <- if (column == "scale_points") -Inf else 0
    check_lines_for(
      base, number <= least | number == Inf, "has ", number, " in `", column,
      "`, which must be finite", if (least == 0) " and above 0", "."
    )
    number
  })
}
