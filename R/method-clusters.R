# Which rows are one case, for every fold in the package. The header cases.h in
# src/core/metrics has the rule.

# Two vectors by row. `case` is the first row of the row's case, or NA for a row
# that does not count. `count` is the number of separate cases that it stands
# for: the rows of a case share 1, and a row weighted by a frequency has more.
find_cases <- function(sources, labels) {
  in_core(core_find_cases(sources, labels, threading()))
}

# The core's CodedRows, as yet with no codes. The `weights` of a class add up to
# its `effective` number of cases; they are those of the `labels` times `scale`.
case_rows <- function(sources, labels) {
  cases <- find_cases(sources, labels)
  live <- labels$totals > 0
  by_class <- function(values) {
    new_labels(labels$class, labels$classes, values)$totals
  }
  given <- (labels$weights %||% 1) * (cases$count > 0)
  count <- by_class(cases$count)
  # Kish's formula, which a few huge weights must not bring down to nothing.
  share <- given / max(given)
  effective <- by_class(share)^2 / by_class(share^2 / (cases$count + 1e-300))
  effective <- replace(pmax(effective, count / 4, na.rm = TRUE), !live, 0)
  scale <- replace(effective / labels$totals, !live, 0)
  class <- pmax(cumsum(live)[labels$class], 1L, na.rm = TRUE)
  list(
    class = class, classes = sum(live), weights = given * scale[live][class],
    case = cases$case, count = cases$count, cases = count[live],
    effective = effective[live], live = live, scale = scale, labels = labels
  )
}
