# The parts that come from single numbers and factors: see method-fit.R. Each
# has a classes x columns `table`, with each column's `cell` and the term that
# is its `owner`.

# `laplace` adds so much to a cell's observed and expected counts. Half a case
# is Jeffreys' prior.
added_cases <- 0.5
# With fewer cases than this, a missing value has no counted term, and no cell
# has a column of its own in a linear term.
least_cases <- 4.5
# Such a column has variance 1 if half the rows are in the cell. It is no higher
# for a rare cell, which would then decide every row that it holds.
level_height <- 2
# In bandwidths. The levels of a monotone factor are in order, but not smoothed.
level_gap <- 100
# A Gaussian kernel this wide holds a tenth of the ranks, as a decile does.
rank_bandwidth <- 0.1 / sqrt(2 * pi)
# Solving takes the cube of the columns, and a level's column needs its rows.
most_linear_columns <- 250L
most_linear_levels <- 60L
# A covariance is trusted by half when there is this share of a case to a
# column.
linear_prior <- 0.5
# With many features to a case, a weight for each would fit noise. These terms
# have only so many of the best, as if they were independent, where that is a
# small share of all.
screened_columns <- c(4L, 16L, 64L)

counted_parts <- function(cells, sample, settings) {
  part <- function(term, features, position, normal = FALSE) {
    if (!any(features)) {
      return(NULL)
    }
    cell <- which(features[cells$owner])
    grids <- single_grids(cells, which(features), position)
    counts <- cells$counts[, cell, drop = FALSE]
    blank <- is.na(cells$at[cell]) & colSums(counts) < least_cases
    grids$scales$bin[blank] <- -1L
    counts[, blank] <- 0
    rule <- list(normal = normal, laplace = settings$laplace * added_cases)
    counted <- counted_terms(sample, grids, counts, rule)
    counted$table[, blank] <- 0
    list(c(counted, list(
      feature = cells$features[features], term = rep(term, sum(features)),
      naive = TRUE, cell = cell, owner = cumsum(features)[cells$owner[cell]]
    )))
  }
  weight <- colSums(cells$counts) * cells$on_line
  values <- value_positions(cells, settings)
  ranks <- middle_ranks(weight, cells$owner) / rank_bandwidth
  smoothed <- cells$smoothed
  c(
    part("categorical", !cells$number, level_gap * seq_along(weight)),
    part("kernel", smoothed, values),
    part("gaussian", cells$number, values, TRUE), part("rank", smoothed, ranks)
  )
}

# In bandwidths, by the rule of the plain model for the spread within classes.
value_positions <- function(cells, settings) {
  classes <- nrow(cells$counts)
  counts <- cells$counts * each_class(cells$on_line, classes)
  weight <- colSums(counts)
  z <- standard_scores(cells$at, weight, cells$owner)
  by_class <- sum_by(counts, cells$owner) + 1e-300
  cases <- colSums(by_class)
  sums <- sum_by(counts * each_class(z, classes), cells$owner)
  between <- colSums(sums^2 / by_class) / cases
  bandwidth <- silverman_factor(cases / classes) * sqrt(pmax(1 - between, 0.01))
  if (is.numeric(settings$bw)) {
    z <- replace(cells$at, weight == 0, 0)
    bandwidth[] <- settings$bw
  }
  z / (bandwidth * settings$adjust)[cells$owner]
}

linear_parts <- function(cells, sample) {
  if (!any(cells$number) && length(cells$size) < 2L) {
    return(NULL)
  }
  owner <- cells$owner
  weight <- colSums(cells$counts)
  along <- weight * (cells$on_line & cells$number[owner])
  # Any other cell has a column of its own. Of two, one column says all.
  share <- weight / sum_by(weight, owner)[owner]
  used <- sum_by(as.double(weight > 0), owner)[owner]
  alone <- along == 0 & weight > least_cases & share < 1 &
    (cells$number[owner] | used <= most_linear_levels)
  alone[which(alone & used == 2)[duplicated(owner[alone & used == 2])]] <- FALSE
  columns <- min(length(cells$size) + sum(alone) / 2, most_linear_columns)
  shrinkage <- columns / (columns + sum(sample$weights) / linear_prior)
  name <- if (length(cells$size) > 1L) "(all)" else cells$features
  part <- function(term, value, keep = most_linear_columns,
                   shrink = shrinkage) {
    rule <- list(
      value = standard_scores(value, along, owner),
      height = level_height * alone, keep = keep, shrinkage = shrink
    )
    list(c(in_core(core_linear_terms(sample, rule, threading())), list(
      feature = rep(name, length(keep)), term = term, naive = FALSE,
      cell = rep(seq_along(owner), length(keep)),
      owner = each_class(seq_along(keep), length(owner))
    )))
  }
  scores <- line_scores(cells)
  ranks <- pmin(pmax(middle_ranks(along, owner), 1e-4), 1 - 1e-4)
  keep <- screened_columns[screened_columns < length(cells$size) / 8]
  c(
    part("linear", scores),
    if (any(cells$number)) part("linear rank", stats::qnorm(ranks)),
    if (length(keep) > 0L) part(paste("best", keep), scores, keep, 1)
  )
}
