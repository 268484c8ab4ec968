# The linear base learner, whose columns are each number's standard score and an
# indicator of every other bin.

# An indicator has variance 1 if half the rows are in its bin. It is no higher
# for a rare bin, which would then decide every row that it holds.
indicator_height <- 2
# A number whose normal scores have less correlation with its values is skewed,
# and has a column of those too. A uniform number's is 0.98.
skewed_below <- 0.96
# A factor with more levels has no indicators: the sample lacks the rows.
most_linear_levels <- 60L

linear_learners <- function(bins, sample) {
  if (!any(bins$number) && length(bins$size) < 2L) {
    return(NULL)
  }
  owner <- bins$owner
  along <- colSums(bins$counts) * bins$curve
  ranks <- pmin(pmax(middle_ranks(along, owner), 1e-4), 1 - 1e-4)
  normal <- standard_scores(stats::qnorm(ranks), along, owner)
  correlation <- sum_by(along * bins$trend * normal, owner) /
    (sum_by(along, owner) + 1e-300)
  columns <- list(
    value = c(bins$trend, normal * (correlation < skewed_below)[owner]),
    height = indicator_height * has_indicator(bins)
  )
  list(c(in_core(core_linear_learner(sample, columns, threading())), list(
    feature = if (length(bins$size) > 1L) "(all)" else bins$features,
    term = "linear", naive = FALSE, cell = seq_along(along),
    owner = rep(1L, length(along))
  )))
}

has_indicator <- function(bins) {
  owner <- bins$owner
  weight <- colSums(bins$counts)
  used <- sum_by(as.double(weight > 0), owner)[owner]
  has <- !bins$curve & weight > least_rows & used > 1 &
    (bins$number[owner] | used <= most_linear_levels)
  # Of two bins, one says all.
  binary <- which(has & used == 2)
  replace(has, binary[duplicated(owner[binary])], FALSE)
}
