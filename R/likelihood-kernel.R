kernel_likelihood <- function() {
  list(
    label = "KDE", kind = bin_kind(),
    settings = c("bw", "adjust", "kernel", "grid"),
    estimate = estimate_kernels, terms = kernel_terms,
    values = function(params) list(bw = params$bandwidth),
    tables = kernel_densities, curve = kernel_curve, check = "normality",
    review = check_fine_bins, variance = kernel_variance,
    support = function(stats, share) {
      list(
        feature = rep(col(stats$n), stats$size), values = stats$at,
        mass = stats$weight * rep(share[row(stats$n)], stats$size)
      )
    }
  )
}

estimate_kernels <- function(stats, settings, features) {
  spread <- class_spread(stats, features)
  bins <- pool_empty_bins(stats, settings)
  iqr <- bins$iqr * (spread$own | stats$n == 0)
  bandwidth <- kernel_bandwidth(spread, iqr, stats$ratio, settings)
  bandwidth[, !spread$active] <- NA
  pieces <- in_core(core_kernel_pieces(
    bins, bandwidth, match(settings$kernel, kernel_names), max_cells(),
    threading()
  ))
  if (is.null(pieces$knots)) {
    abort_too_large(3 * nrow(bandwidth) * pieces$size, features)
  }
  last <- cumsum(bins$size)
  list(
    pieces = c(list(shape = "piecewise", limit = spread$limit), pieces),
    knots_before = cumsum(pieces$size) - pieces$size,
    bandwidth = bandwidth, n = spread$n, mean = spread$mean, step = stats$step,
    lowest = array(bins$at[last - bins$size + 1L], dim(bandwidth)),
    highest = array(c(NA, bins$at)[last + 1L], dim(bandwidth)),
    features = features, grid = settings$grid, kernel = settings$kernel
  )
}

# No bins of bounded size serve every later bandwidth.
check_fine_bins <- function(params) {
  coarse <- which(colSums(params$step > params$bandwidth / 4) > 0)
  if (length(coarse) > 0L) {
    abort(
      "The rows together need a far narrower kernel in ",
      name_columns(params$features[coarse]), " than some of them were binned ",
      "for, so their parts cannot give the model of one fit. Fit all the rows ",
      "at once, shuffle them before they are split, or fix `bw`."
    )
  }
}

kernel_terms <- function(params, threshold, eps) {
  terms <- params$pieces
  if (params$kernel != "gaussian") {
    zero <- which(terms$coefficients == -Inf)
    piece <- (zero - 1) %/% nrow(terms$coefficients) + 1
    terms$coefficients[zero] <- log_threshold(
      threshold %||% rep(kernel_stand_ins(params), terms$size)[piece]
    )
  }
  terms$floor <- density_floor(threshold, eps)
  terms
}

# What stands in, by feature, for the density out of a compact kernel's reach:
# at most that of half a row among all rows, under the widest kernel. The lowest
# peak of a kernel with sd 1 is the rectangle's, 1 / sqrt(12).
kernel_stand_ins <- function(params) {
  widest <- apply(params$bandwidth, 2L, max)
  half_row <- 0.5 / colSums(params$n) / (sqrt(12) * widest)
  pmin(peer_threshold, half_row, na.rm = TRUE)
}

# A density rests on the rows within a window of this many bandwidths: one over
# the integral of the squared kernel, which differs little between kernels.
kernel_window <- 2 * sqrt(pi)

kernel_variance <- function(group, feature, values) {
  stats <- group$stats
  spread <- class_spread(stats, group$features)
  iqr <- stats$iqr * spread$own
  bandwidth <- kernel_bandwidth(spread, iqr, stats$ratio, group$settings)
  density <- t(exp(term_values(group, nrow(stats$n), feature, values)))
  rows <- spread$n[, feature, drop = FALSE]
  near <- kernel_window * bandwidth[, feature, drop = FALSE] * rows * density
  variance <- share_variance(near, rows)
  variance[!spread$active[feature], ] <- 0
  variance
}

# Per feature, one object per class like those of stats::density().
kernel_densities <- function(params, columns) {
  grid <- params$grid
  classes <- seq_len(nrow(params$bandwidth))
  check_cells(
    2 * grid$n * length(classes) * length(columns),
    "The tables of kernel densities", "Give a smaller `n`"
  )
  lapply(columns, function(j) {
    lapply(classes, function(k) {
      bw <- params$bandwidth[k, j]
      reach <- if (is.na(bw)) 0 else grid$cut * bw
      ends <- c(
        grid$from %||% (params$lowest[k, j] - reach),
        grid$to %||% (params$highest[k, j] + reach)
      )
      ends[is.na(ends)] <- 0
      x <- as.double(seq.int(ends[1L], ends[2L], length.out = grid$n))
      density <- list(
        x = x, y = class_density_at(params, k, j, x), bw = bw,
        n = as_whole(params$n[k, j]), call = quote(density(x)),
        data.name = params$features[j], has.na = FALSE
      )
      class(density) <- "density"
      density
    })
  })
}

# One class's density, without the cost of scoring all the others.
class_density_at <- function(params, k, j, x) {
  pieces <- params$pieces
  before <- params$knots_before[j]
  knots <- pieces$knots[before + seq_len(pieces$size[j])]
  piece <- pmax(findInterval(x, knots), 1L)
  rows <- k + nrow(params$bandwidth) * 0:2
  coefficients <- pieces$coefficients[rows, before + piece, drop = FALSE]
  t <- x - knots[piece]
  exp(coefficients[1L, ] + t * (coefficients[2L, ] + t * coefficients[3L, ]))
}

kernel_curve <- function(params, j, stats, xlim = NULL) {
  if (is.na(params$bandwidth[1L, j])) {
    return(constant_curve(params$mean[, j]))
  }
  x <- sort(joined(kernel_densities(params, j)[[1L]], "x"))
  middle <- if (is.null(xlim)) narrow_middle(stats, params, j, diff(range(x)))
  xlim <- unclass(xlim) %||% middle
  if (!is.null(xlim)) {
    even <- seq(xlim[1L], xlim[2L], length.out = 512L)
    x <- sort(c(x[x > min(xlim) & x < max(xlim)], even))
  }
  classes <- seq_len(nrow(params$bandwidth))
  y <- vapply(classes, function(k) class_density_at(params, k, j, x), x)
  list(x = x, y = y, note = if (!is.null(middle)) "(the middle 98%)")
}

# The range to draw if a few far values would squeeze the others into a spike.
narrow_middle <- function(stats, params, j, span) {
  own <- which(rep(col(stats$size), stats$size) == j)
  own <- own[order(stats$at[own])]
  below <- cumsum(stats$weight[own]) / sum(stats$weight[own])
  middle <- stats$at[own][findInterval(c(0.01, 0.99), below) + 1L] +
    c(-3, 3) * stats::median(params$bandwidth[, j])
  chosen <- !is.null(params$grid$from) || !is.null(params$grid$to)
  if (!chosen && diff(middle) <= span / 2) middle
}
