as_float <- function(x) {
  readBin(writeBin(x, raw(), size = 4L), "double", length(x), size = 4L)
}

test_that("a number is in a regular bin, a special one or the missing one", {
  axis <- new_axis("x", c(0, 1.5), special = c(-9, 1))
  x <- c(-1, 0, 1.4, 1.5, 1e308, -9, 1, NA, NaN, Inf, -Inf)
  expect_identical(value_bins(axis, x), c(1:2, 2:3, 3:6, rep(6L, 3L)))
  expect_identical(c(regular_size(axis), axis_size(axis)), c(3L, 6L))
  expect_identical(value_bins(axis, bin_values(axis)), 1:6)
  expect_identical(
    bin_labels(axis), c("< 0", "[0, 1.5)", ">= 1.5", "-9", "1", "(missing)")
  )
  expect_identical(bin_labels(new_axis("x")), c("any", "(missing)"))
  expect_identical(
    bin_labels(new_axis("day", 1.5, special = 0), "Date")[c(1L, 3L)],
    c("< 1970-01-03", "1970-01-01")
  )
  expect_identical(
    break_labels(1e9 + c(0.12, 0.31), NA), c("1000000000.1", "1000000000.3")
  )
})

test_that("a special value survives four-byte floats, and takes no others", {
  axis <- new_axis("x", special = c(0.35, 1.1, 99999999))
  expect_identical(value_bins(axis, as_float(c(0.35, 1.1))), 2:3)
  expect_identical(value_bins(axis, c(0.3500001, 1e8, 99999999)), c(1L, 1L, 4L))
  close <- c(0.3, 0.1 + 0.2)
  expect_identical(value_bins(new_axis("x", special = close), close), 2:3)
})

test_that("levels may share a bin, or be among the others", {
  axis <- new_axis("g", levels = letters[1:4], bin = c(2L, 1L, 2L, 0L))
  expect_identical(value_bins(axis, c(1:4, 0L, NA)), c(2L, 1:3, 3:4))
  expect_identical(value_bins(axis, bin_values(axis)), 1:4)
  expect_identical(bin_labels(axis), c("b", "a, c", "(other)", "(missing)"))
  table <- as_feature_table(data.frame(g = c("c", "d", "new", NA)), "data")
  expect_identical(c(axis_bins(list(axis), table, list())), c(2:3, 3:4))
})

test_that("an axis or a term whose parts do not fit is refused", {
  wrong_axes <- list(
    list(breaks = 2:1), list(breaks = NA), list(breaks = 1, knots = 0),
    list(breaks = 1, knots = 2:1), list(special = Inf), list(levels = 1:2),
    list(levels = "a", bin = 1:2), list(levels = "a", bin = -1L)
  )
  for (fields in wrong_axes) {
    expect_nb_error(do.call(new_axis, c("x", fields)), "the bins of `x`")
  }
  axes <- list(new_axis("x", 0))
  table <- matrix(0, 2L, 3L)
  expect_identical(new_term(axes, table)$counts, table)
  expect_nb_error(new_term(axes, table[, -1L]), "the tables of `x`")
  expect_nb_error(new_term(axes, table + NA), "the tables of `x`")
  expect_nb_error(new_term(axes, table, TRUE), "the tables of `x`")
  expect_nb_error(new_term(axes, table, counts = table - 1), "the tables")
  expect_nb_error(new_term(axes, table, variance = t(table)), "the tables")
})

test_that("a curve joins its knots, however large or close they are", {
  heights <- c(1, -2, 4, 0.5)
  for (knots in list(c(-1, 0, 0.1, 7), c(-1e308, -1, 1e307, 1.7e308))) {
    axis <- new_axis("x", knots[-1L], knots)
    term <- new_term(list(axis), rbind(c(heights, 9), 0, -c(heights, 9)), TRUE)
    x <- c(knots, knots[-1L] / 4 + 0.75 * knots[-4L], 1.05 * range(knots), NA)
    wanted <- c(heights, heights[-1L] / 4 + 0.75 * heights[-4L], 1, 0.5, 9)
    expect_equal(term_at(term, x), unname(cbind(wanted, 0, -wanted)))
  }
  tied <- new_term(list(new_axis("x", 1, c(1, 1))), rbind(c(2, 2, 0)), TRUE)
  expect_identical(c(term_at(tied, c(0, 1, 2))), c(2, 2, 2))
})
