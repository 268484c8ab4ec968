# Which rows are one case, for every fold in the package. The header cases.h in
# src/core/metrics has the rule.

# Two vectors by row. `case` is the first row of the row's case, or NA for a row
# that does not count. `count` is the number of separate cases that it stands
# for: the rows of a case share 1, and a row weighted by a frequency has more.
find_cases <- function(sources, labels) {
  in_core(core_find_cases(sources, labels, threading()))
}
