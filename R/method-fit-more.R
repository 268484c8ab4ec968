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
# too little to pay for it.
settled_change <- 0.1

fit_more_rows <- function(tables, model, cells, rows, training) {
  live <- rows$live
  totals <- model$class_weights[live]
  whole <-
    scale_to_table(rows, totals, training$more_rows$rows %||% sum(totals))
  model$log_prior <- log(class_prior(model, NULL))
  problem <- list(
    prob = softmax_rows(rbind(log(totals) + model$intercept[live])),
    start = as_columns(tables$table), new_pairs = 0L, rounds = rounds_per_scan,
    after_round = function() NULL
  )
  terms <- grid_axes(tables$grids, cells, model)
  columns <- function(x) if (nrow(x) == 2L) x[2L, ] else x
  rate <- 1
  for (scan in seq_len(training$more_rows$scans)) {
    found <- training$more_rows$sum_cells(
      write_tables(model, tables, cells, rows), terms
    )
    sums <- function(field) {
      do.call(cbind, lapply(found, `[[`, field))[live, , drop = FALSE]
    }
    scaled <- function(x) {
      over_dispersion(whole$unit * x, whole$dispersion, tables$grids)
    }
    residual <- scaled(sums("counts") - sums("expected"))
    information <- scaled(sums("information"))
    # As in the core, a surprise counts towards the variance.
    information <- pmax(information, (information + abs(residual)) / 2)
    now <- list(
      table = tables$table, residual = residual, information = information
    )
    if (scan > 1L) {
      share <- best_share(before, now)
      now <- part_way(before, now, share)
      rate <- rate * share
    }
    problem[c("at", "residual", "variance")] <- list(
      as_columns(now$table), columns(now$residual), columns(now$information)
    )
    fitted <- run_tables(whole, tables$grids, problem)
    tables[names(now)] <- part_way(now, fitted[names(now)], rate)
    tables$counts <- sums("counts") * rows$scale[live]
    if (all(abs(tables$table - now$table) < settled_change)) break
    before <- now
  }
  tables
}

# A sample that is small for its cells misjudges how the terms move together, so
# a step can go too far. The slopes of the log likelihood at its two ends say
# how much of it to keep, and later steps are shortened alike.
best_share <- function(before, now) {
  step <- now$table - before$table
  first <- max(sum(step * before$residual), 0)
  last <- sum(step * now$residual)
  if (last >= 0) 1 else first / (first - last)
}

part_way <- function(from, to, share) {
  Map(function(a, b) a + share * (b - a), from, to)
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
