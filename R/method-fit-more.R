# Corrects a sample's tables on all the rows of a table that stays in a
# database.
#
# `training$more_rows` is list(scans, sum_cells). sum_cells(model, terms) takes
# a list of one or two axes for each term. It gives each term's classes x cells
# sums over every row of weight x [class is k] as `counts`, of weight x p as
# `expected`, and of weight x p(1 - p) as `information`.

# The sample shows how the terms move together, so one scan serves many steps.
rounds_per_scan <- 6L
# After a scan that moves no cell's log odds this far, the next would move them
# by about the square of it.
settled_change <- 0.1

fit_more_rows <- function(tables, model, cells, rows, training) {
  live <- rows$live
  totals <- model$class_weights[live]
  # The sums are in the table's weights, and the priors in cases.
  cases <- (training$more_rows$rows %||% sum(totals)) *
    sum(rows$effective) / sum(rows$count > 0)
  unit <- cases / sum(totals)
  whole <- rows
  whole$weights <- rows$weights * (unit * totals / rows$effective)[rows$class]
  model$log_prior <- log(class_prior(model, NULL))
  problem <- list(
    prob = softmax_rows(rbind(log(totals) + model$intercept[live])),
    new_pairs = 0L, rounds = rounds_per_scan, after_round = function() NULL
  )
  terms <- grid_axes(tables$grids, cells, model)
  for (scan in seq_len(training$more_rows$scans)) {
    found <- training$more_rows$sum_cells(
      write_tables(model, tables, cells, rows), terms
    )
    sums <- function(field) {
      do.call(cbind, lapply(found, `[[`, field))[live, , drop = FALSE]
    }
    residual <- unit * (sums("counts") - sums("expected"))
    information <- unit * sums("information")
    # As in the core, a surprise counts towards the variance.
    variance <- pmax(information, (information + abs(residual)) / 2)
    columns <- function(x) if (nrow(x) == 2L) x[2L, ] else x
    problem[c("start", "residual", "variance")] <-
      list(as_columns(tables$table), columns(residual), columns(variance))
    fitted <- run_tables(whole, tables$grids, problem)
    change <- max(abs(as_columns(fitted$table) - problem$start), 0)
    tables[names(fitted)] <- fitted
    tables$counts <- sums("counts") * rows$scale[live]
    if (change < settled_change) break
  }
  tables
}

# For each grid, the axes whose bins are its cells.
grid_axes <- function(grids, cells, model) {
  single <- function(j, own) {
    if (!cells$number[j]) {
      return(list(levels = cell_levels(cells, j, model), missing = TRUE))
    }
    line <- own[cells$on_line[own]]
    list(
      breaks = cell_breaks(cells, line[-length(line)], line[-1L]),
      apart = utils::head(cells$at[setdiff(own, line)], -1L), missing = TRUE
    )
  }
  features <- seq_along(cells$size)
  paired <- seq_along(grids$scales$size)[-features]
  axes <- c(
    Map(single, features, split_rows(cells$owner, length(features))),
    lapply(paired, scale_axis, grids$scales, cells, model)
  )
  names(axes) <- cells$features[grids$scales$feature]
  Map(function(first, second) axes[c(first, second)], grids$first, grids$second)
}
