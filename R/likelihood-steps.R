# The steps of a scorecard's numbers. By feature, `size` values `at` stand for
# its steps and special values, and `counts` is classes x values.

steps_likelihood <- function() {
  list(
    label = "Steps",
    kind = new_kind(
      NULL, "counts",
      name = "steps", input = "numbers", is_whole = is_whole_steps,
      observed = function(stats) {
        unname(t(rowsum(t(stats$counts), step_owner(stats))))
      }
    ),
    estimate = function(stats, settings, features) stats,
    support = function(stats, share) {
      list(
        feature = step_owner(stats), values = stats$at,
        mass = drop(share %*% stats$counts)
      )
    }
  )
}

step_owner <- function(stats) rep(seq_along(stats$size), stats$size)

is_whole_steps <- function(stats, classes, features) {
  is_whole_cells(stats, classes, features) && all(stats$size > 0L) &&
    is.double(stats[["at"]]) && length(stats$at) == sum(stats$size)
}
