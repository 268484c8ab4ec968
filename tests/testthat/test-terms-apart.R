test_that("a value apart takes the place of the curve, and has its own cell", {
  x <- c(1, 2, 2.5, -999, NA, NaN, Inf, -Inf, -998, 7, 3)
  curve <- c(1, 30, 2.5, 10, 20, 20, 20, 20, 0, 3, 3)
  pair <- c(1, 2, 2, 3, 3, 3, 3, 3, 0, 0, 2) / 1000
  model <- hand_model()
  rows <- data.frame(x, w = 1, g = "2")
  expect_equal(log_odds(model, rows), curve + 0.2 + pair)
  long <- data.frame(x = rep(c(2L, -999L, NA, 1L), 300L), w = NA, g = "2")
  wanted <- rep(c(30.202, 10.203, 20.203, 1.201), 300L)
  expect_equal(log_odds(model, long), wanted)
  expect_equal(log_odds(model, data.frame(w = 1, g = "2")), 20.203)
})

test_that("an unseen level is not a missing one, whatever the column's type", {
  model <- hand_model()
  odds <- function(g) log_odds(model, data.frame(x = 1, w = 1, g = g)) - 1
  # Level 3 is known, but is not on the pair's axis.
  wanted <- c(0.104, 0.3, 0.407, 0)
  labels <- c("1", "3", NA, "9")
  expect_equal(odds(labels), wanted)
  expect_equal(odds(factor(labels)), wanted)
  expect_equal(odds(addNA(labels)), wanted)
  expect_equal(odds(as.integer(labels)), wanted)
  expect_equal(odds(c(1, 3, Inf, 9)), wanted)
  expect_equal(odds(c(TRUE, NA, FALSE)), wanted[-2L])
  expect_equal(log_odds(model, data.frame(x = 1, w = 1)), 1.407)
})

test_that("a sparse matrix gets the terms apart too", {
  need_package("Matrix")
  dense <- cbind(x = c(0, 2, -999, NA), w = 0, g = c(2, 0, NA, 1))
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  model <- hand_model()
  expect_equal(log_odds(model, sparse), c(0.201, 30, 10.409, 20.106))
  expect_equal(log_odds(model, sparse[, -1L]), c(20.203, 20, 20.409, 20.106))
})

test_that("explanations add up with values apart and unseen levels", {
  model <- hand_model()
  rows <- data.frame(x = c(NA, -999, 2, 9), w = 1, g = c("9", NA, "3", "1"))
  why <- suppressWarnings(nb_explain(model, rows))
  odds <- why$evidence[why$class == "b"] - why$evidence[why$class == "a"]
  why <- why[why$class == "b", ]
  expect_equal(unname(c(rowsum(odds, why$row))), log_odds(model, rows))
  expect_equal(odds[why$feature == "g"], c(0, 0.4, 0.3, 0.1))
  expect_identical(
    why$value[why$feature == "x:g"], c(NA, "(missing), (missing)", NA, NA)
  )
})

test_that("damaged values apart and damaged axes are refused", {
  refused <- function(id, path, value) {
    model <- hand_model()
    model$groups[[id]]$terms[[path]] <- value
    expect_nb_error(predict(model, list(x = 1, w = 1, g = "1")), "damaged")
  }
  refused("kernel", c("apart", "size"), 3L)
  refused("kernel", c("apart", "size"), c(3L, 1L))
  refused("kernel", c("apart", "values"), c(1, 2))
  refused("kernel", c("apart", "table"), matrix(0, 2L, 2L))
  refused("categorical", c("apart", "values"), "a")
  refused("pairs", c("axes", "x", "missing"), FALSE)
  refused("pairs", c("axes", "x", "limits"), 1)
  refused("pairs", c("axes", "x", "limits"), c(2, 1))
})
