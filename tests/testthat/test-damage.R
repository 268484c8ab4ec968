# Every leaf of a nested list, as a vector of positions.
leaf_paths <- function(x, path = integer()) {
  if (!is.list(x) || length(x) == 0L) {
    return(list(path))
  }
  inner <- lapply(seq_along(x), function(i) leaf_paths(x[[i]], c(path, i)))
  c(if (length(path) > 0L) list(path), do.call(c, inner))
}

with_first <- function(value) {
  function(x) if (is.numeric(x) && length(x) > 0L) replace(x, 1L, value) else x
}

damages <- list(
  function(x) NULL, function(x) "text", function(x) list(1),
  function(x) if (is.vector(x) || is.array(x)) x[-1L],
  function(x) if (is.vector(x) || is.array(x)) c(x, x),
  with_first(NA), with_first(-5L), with_first(.Machine$integer.max),
  with_first(Inf)
)

damage <- function(model, path, change) {
  bare <- unclass(model)
  bare[[path]] <- change(bare[[path]])
  structure(bare, class = class(model))
}

# "refused" for an error of ours, or whether the probabilities are well formed.
outcome <- function(code) {
  tryCatch(
    {
      prob <- suppressWarnings(code)
      if (isTRUE(all(abs(rowSums(prob) - 1) < 1e-9))) "fine" else "nonsense"
    },
    nbayes_error = function(condition) "refused",
    error = conditionMessage
  )
}

# The outcomes of `verbs`, for each damage to each leaf of the model's `parts`.
damaged_outcomes <- function(model, parts, verbs) {
  own <- match(parts, names(model))
  paths <- Filter(function(path) path[1L] %in% own, leaf_paths(unclass(model)))
  unique(unlist(lapply(paths, function(path) {
    lapply(damages, function(change) {
      broken <- damage(model, path, change)
      lapply(verbs, function(verb) outcome(verb(broken)))
    })
  })))
}

test_that("damage outside the groups is refused, or does no harm", {
  toy <- toy_data()
  model <- naive_bayes(y ~ log(x) + g, toy, prior = 1:2, keep_data = FALSE)
  parts <- c(
    "format_version", "classes", "class_weights", "log_prior", "intercept",
    "inputs", "settings", "data"
  )
  outcomes <- damaged_outcomes(model, parts, c(
    function(broken) probabilities(broken, toy),
    function(broken) probabilities(nb_merge(broken, model), toy),
    function(broken) probabilities(nb_select(broken, top = 1L), toy)
  ))
  expect_setequal(outcomes, c("refused", "fine"))
})

test_that("a damaged semi-naive model is refused, or still works", {
  model <- semi_naive_bayes(prog ~ math + ses + math:ses, students)
  outcomes <- damaged_outcomes(model, "groups", c(
    function(broken) probabilities(broken, students[1:5, ])
  ))
  expect_setequal(outcomes, c("refused", "fine"))
})

test_that("a damaged model of format 3 is refused, or still works", {
  parts <- c(semi = "groups", card = "scorecard")
  for (name in names(parts)) {
    saved <- readRDS(test_path("fixtures", "format-3", paste0(name, ".rds")))
    outcomes <- damaged_outcomes(saved$model, parts[[name]], c(
      function(broken) probabilities(broken, saved$newdata)
    ))
    expect_setequal(outcomes, c("refused", "fine"))
  }
})

for (name in all_likelihoods) {
  test_that(paste("a damaged", name, "model is refused, or still works"), {
    data <- random_data(name, 30L, columns = 2L)
    model <- naive_bayes(data$x, data$y, likelihood = name, keep_data = FALSE)
    outcomes <- damaged_outcomes(model, "groups", c(
      function(broken) probabilities(broken, data$x),
      function(broken) probabilities(nb_merge(broken, model), data$x)
    ))
    expect_setequal(outcomes, c("refused", "fine"))
  })

  test_that(paste("short score terms of", name, "are called damage"), {
    data <- random_data(name, 30L)
    model <- naive_bayes(data$x, data$y, likelihood = name)
    terms <- model$groups[[1L]]$terms
    for (part in names(Filter(is.numeric, terms))) {
      broken <- model
      broken$groups[[1L]]$terms[[part]] <- terms[[part]][-1L]
      expect_nb_error(predict(broken), "damaged")
    }
  })
}

test_that("a newer format, or none, is refused", {
  model <- naive_bayes(y ~ ., toy_data())
  model$format_version <- 5L
  for (verb in c(predict, print, coef, nb_merge)) {
    expect_nb_error(verb(model), "version 5.*Update")
  }
  expect_nb_error(predict(structure(list(), class = "nbayes")), "damaged")
})

test_that("a malformed sparse matrix is an error", {
  need_package("Matrix")
  data <- random_data("poisson", 30L, missing = 0)
  sound <- as_sparse(data$x)
  breaks <- list(
    i = with_first(1000L), i = with_first(-1L), i = rev, i = function(x) x[-1L],
    p = with_first(2L), p = rev, p = function(x) x * 100L,
    p = function(x) x[-1L], x = function(x) x[-1L], x = as.character,
    Dim = function(x) x + 0:1, Dimnames = function(x) list("one", x[[2L]])
  )
  for (name in c("multinomial", "gaussian", "kernel", "categorical")) {
    model <- naive_bayes(sound, data$y, likelihood = name)
    for (i in seq_along(breaks)) {
      slot <- names(breaks)[i]
      broken <- sound
      attr(broken, slot) <- breaks[[i]](attr(sound, slot))
      expect_nb_error(predict(model, broken), "malformed")
      expect_nb_error(
        naive_bayes(broken, data$y, likelihood = name), "malformed"
      )
    }
  }
  triplets <- methods::as(sound, "TsparseMatrix")
  triplets@j[1L] <- 1000L
  expect_nb_error(naive_bayes(triplets, data$y), "malformed")
})

test_that("a malformed factor or data frame is an error", {
  toy <- toy_data()
  model <- naive_bayes(y ~ ., toy)
  stray <- function(x) structure(replace(unclass(x), 1L, 9L), class = "factor")
  expect_nb_error(predict(model, replace(toy, "g", list(stray(toy$g)))), "code")
  expect_nb_error(naive_bayes(list(g = stray(toy$g)), toy$y), "code")
  ragged <- structure(
    list(x = 1:3, g = toy$g),
    class = "data.frame", row.names = 1:8
  )
  expect_nb_error(predict(model, ragged), "`x` has 3 values")
})
