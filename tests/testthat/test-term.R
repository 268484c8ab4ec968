test_that("a special value takes the place of the curve, and has its own bin", {
  x <- c(1, 2, 2.5, -999, NA, NaN, Inf, -Inf, -998, 7, 3)
  curve <- c(1, 30, 2.5, 10, 20, 20, 20, 20, 0, 3, 3)
  pair <- c(1, 2, 2, 3, 3, 3, 3, 3, 0, 0, 2) / 1000
  model <- hand_model()
  rows <- data.frame(x, w = 1, g = "2")
  expect_equal(log_odds(model, rows), curve + 0.2 + pair)
  long <- data.frame(x = rep(c(2L, -999L, NA, 1L), 300L), w = NA, g = "2")
  wanted <- rep(c(30.202, 10.203, 20.203, 1.201), 300L)
  expect_equal(log_odds(model, long), wanted)
})

test_that("an unseen level is not a missing one, whatever the column's type", {
  model <- hand_model()
  odds <- function(g) log_odds(model, data.frame(x = 1, w = 1, g = g)) - 1
  # Level 3 is known, but is among the pair's others.
  wanted <- c(0.104, 0.3, 0.407, 0)
  labels <- c("1", "3", NA, "9")
  expect_equal(odds(labels), wanted)
  expect_equal(odds(factor(labels)), wanted)
  expect_equal(odds(addNA(labels)), wanted)
  expect_equal(odds(as.integer(labels)), wanted)
  expect_equal(odds(c(1, 3, Inf, 9)), wanted)
  expect_equal(odds(c(TRUE, NA, FALSE)), wanted[-2L])
})

test_that("a sparse matrix gets the special values too", {
  need_package("Matrix")
  dense <- cbind(x = c(0, 2, -999, NA), w = 0, g = c(2, 0, NA, 1))
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  model <- hand_model()
  expect_equal(log_odds(model, sparse), c(0.201, 30, 10.409, 20.106))
  expect_nb_error(log_odds(model, sparse[, -1L]), "lacks column `x`")
  sparse[, "x"] <- NA
  expect_equal(log_odds(model, sparse), c(20.203, 20, 20.409, 20.106))
})

test_that("explanations add up with special values and unseen levels", {
  model <- hand_model()
  rows <- data.frame(x = c(NA, -999, 2, 9), w = 1, g = c("9", NA, "3", "1"))
  why <- suppressWarnings(nb_explain(model, rows))
  odds <- why$evidence[why$class == "b"] - why$evidence[why$class == "a"]
  why <- why[why$class == "b", ]
  expect_equal(unname(c(rowsum(odds, why$row))), log_odds(model, rows))
  expect_equal(odds[why$feature == "g"], c(0, 0.4, 0.3, 0.1))
  expect_identical(
    why$value[why$feature == "x:g"],
    c("(missing), (other)", "-999, (missing)", "[1.5, 3), (other)", ">= 3, 1")
  )
})

test_that("a model's terms come back as they were set, and share their axes", {
  model <- unclass(hand_model())
  terms <- model_terms(model)
  expect_named(terms, c("x", "w", "g", "x:g"))
  expect_identical(set_terms(model, terms), model)
  expect_named(plain_view(model)$groups, c("categorical", "kernel"))
  both <- new_term(c(terms$g$axes, terms$w$axes), matrix(1, 2L, 10L))
  more <- set_terms(model, c(list(both), terms))
  expect_identical(model_terms(more), c(list(`g:w` = both), terms))
  expect_named(more$groups$binned$terms$axes, c("x", "w", "g", "x", "g"))
  expect_identical(model_terms(naive_bayes(prog ~ math, students)), list())
})

test_that("every verb reads terms that no fit makes", {
  withr::local_seed(1L)
  model <- unclass(calibrated_naive_bayes(prog ~ math + ses, students))
  model$imputation <- NULL
  table <- newdata_table(model, students)
  steps <- new_axis("math", c(45, 60), special = 57)
  grouped <- new_axis("ses", levels = levels(students$ses), bin = c(1L, 1L, 0L))
  axes <- list(list(steps), list(grouped), list(grouped, steps))
  terms <- lapply(axes, function(axes) {
    size <- term_size(axes)
    entry <- term_entries(list(axes = axes), table, model$inputs)
    counts <- table(students$prog, factor(entry, seq_len(size)))
    values <- matrix(rnorm(3L * size), 3L)
    new_term(axes, values, counts = matrix(as.double(counts), 3L))
  })
  model <- structure(set_terms(model, terms), class = "nbayes")

  math <- findInterval(students$math, c(45, 60)) + 1L
  math[students$math == 57] <- 4L
  ses <- 1L + (students$ses == "high")
  scores <- model$log_prior + model$intercept + terms[[1L]]$table[, math] +
    terms[[2L]]$table[, ses] + terms[[3L]]$table[, ses + 3L * (math - 1L)]
  prob <- softmax_rows(t(scores))
  expect_near(probabilities(model, students), prob, 1e-12)
  why <- nb_explain(model, students)
  sums <- tapply(why$evidence, why[c("row", "class")], sum)
  expect_near(softmax_rows(sums), prob, 1e-12)

  effects <- subset(nb_effects(model, "ses"), class == "general")
  expect_identical(effects$value, c("low, middle", "(other)", "(missing)"))
  expect_equal(effects$rows, tabulate(ses, 3L))
  expect_identical(effects$se, rep(NA_real_, 3L))
  expect_identical(nrow(coef(model)), 1L + 5L + 3L + 15L)
  expect_setequal(nb_importance(model)$feature, c("math", "ses", "ses:math"))
  expect_setequal(summary(model)$terms$form, c("curve", "table", "pair"))
  expect_identical(count_pages(plot(model)), 4L)
  expect_named(tables(model), c("math", "ses"))
  expect_output(print(nb_diagnose(model)), "math")
})

test_that("damaged terms are refused", {
  refused <- function(path, value) {
    model <- hand_model()
    model$groups$binned$terms[[path]] <- value
    row <- list(x = 1, w = 1, g = "1")
    expect_nb_error(predict(model, row), "damaged")
    expect_nb_error(nb_effects(model), "damaged")
  }
  refused(c("axes", "x", "special"), 2)
  refused(c("axes", "x", "special"), c(NA, 2))
  refused(c("axes", "x", "knots"), c(3, 0))
  refused(c("axes", "x", "knots"), NULL)
  refused(c("axes", "g", "bin"), c(1L, -1L, 3L))
  refused(c("axes", "g", "levels"), "1")
  refused("interpolate", c(TRUE, TRUE, FALSE, FALSE))
  refused("first", c(1L, 2L, 3L, 6L))
  refused("second", c(0L, 0L, 0L, 3L))
  refused("tables", list())
})

test_that("the verbs go by a model's terms, and not by how it was made", {
  model <- hand_model()
  expect_null(model[["calibration"]])
  expect_identical(rownames(coef(model))[1L], "(baseline)")
  expect_output(print(model), "Terms: 2 curves, 1 table, 1 pair")
  expect_nb_error(nb_merge(model), "cannot be merged: its terms")
})
