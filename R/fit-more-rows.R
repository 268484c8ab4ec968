# Corrects a sample's tables on all the rows of a table that stays in a
# database.
#
# `more` is list(rows, scans, sum_residuals). sum_residuals(model) gives each
# term's classes x entries sums over every row: of weight x [class is k] as
# `counts`, of weight x p as `expected`, and of weight x p(1 - p) as
# `information`.

# The sample shows how the terms move together, so one scan serves many steps.
rounds_per_scan <- 6L
# After a scan that moves no cell's log odds this far, the next would move them
# too little to pay for it.
settled_change <- 0.1

fit_more_rows <- function(fitted, model, bins, rows, more) {
  totals <- model$class_weights[rows$live]
  whole <- scale_to_table(rows, totals, more$rows %||% sum(totals))
  model$log_prior <- log(class_prior(model, NULL))
  problem <- list(
    prob = softmax_rows(rbind(log(totals) + model$intercept[rows$live])),
    start = as_columns(fitted$table), new_pairs = 0L, rounds = rounds_per_scan,
    after_round = function() NULL
  )
  scaled <- function(sums) {
    over_dispersion(whole$unit * sums, whole$dispersion, fitted$designs)
  }
  columns <- function(x) if (nrow(x) == 2L) x[2L, ] else x
  rate <- 1
  for (scan in seq_len(more$scans)) {
    sums <- scan_rows(fitted, model, bins, rows$live, more)
    residual <- scaled(sums$counts - sums$expected)
    information <- scaled(sums$information)
    # As in the core, a surprise counts towards the variance.
    information <- pmax(information, (information + abs(residual)) / 2)
    now <- list(
      table = fitted$table, residual = residual, information = information
    )
    if (scan > 1L) {
      share <- best_share(before, now)
      now <- interpolate_fits(before, now, share)
      rate <- rate * share
    }
    problem[c("at", "residual", "variance")] <- list(
      as_columns(now$table), columns(now$residual), columns(now$information)
    )
    after <- run_backfitting(whole, fitted$designs, problem)
    fitted[names(now)] <- interpolate_fits(now, after[names(now)], rate)
    fitted$counts <- sums$counts
    if (all(abs(fitted$table - now$table) < settled_change)) break
    before <- now
  }
  fitted
}

# The engine's sums, as classes x cells.
scan_rows <- function(fitted, model, bins, live, more) {
  made <- lay_out_terms(fitted, bins, live)
  model$intercept <- model$intercept + made$means
  terms <- split_terms(made$axes, made$interpolate, made$sums, made$size)
  found <- more$sum_residuals(set_terms(model, terms))
  cell <- made$cell
  fields <- c("counts", "expected", "information")
  sapply(fields, simplify = FALSE, function(field) {
    sums <- side_by_side(found, field)[live, !is.na(cell), drop = FALSE]
    sum_by(sums, cell[!is.na(cell)], ncol(fitted$table))
  })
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

interpolate_fits <- function(from, to, share) {
  Map(function(a, b) a + share * (b - a), from, to)
}
