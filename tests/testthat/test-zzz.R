test_that("library(nbayes) loads no host", {
  need_package("callr")
  loaded <- in_new_process({
    before <- loadedNamespaces()
    library(nbayes)
    nb_caret()
    setdiff(loadedNamespaces(), before)
  })
  base <- rownames(utils::installed.packages(priority = "base"))
  expect_identical(setdiff(loaded, c(base, "Rcpp", "codetools")), "nbayes")
})

test_that("the hosts work in both load orders, attached or not", {
  hosts <- c("generics", "parsnip", "mlr3")
  need_package(hosts, "callr")
  expected <- predict(naive_bayes(Species ~ ., iris), iris)
  for (order in list(c("nbayes", hosts), c(hosts, "nbayes"))) {
    result <- in_new_process(order = order, {
      for (name in order) loadNamespace(name)
      spec <- parsnip::naive_Bayes(engine = "nbayes")
      fitted <- parsnip::fit(spec, Species ~ ., iris)
      task <- mlr3::tsk("iris")
      list(
        parsnip = predict(fitted, iris)$.pred_class,
        mlr3 = mlr3::lrn("classif.nbayes")$train(task)$predict(task)$response,
        generics = generics::augment(fitted$fit, iris)$.pred_class,
        discrim = isNamespaceLoaded("discrim")
      )
    })
    expect_identical(unname(result[hosts]), rep(list(expected), 3L))
    expect_false(result$discrim)
  }
})

test_that("the engine lives beside discrim's, and broom finds the verbs", {
  need_package("discrim", "naivebayes", "broom", "callr")
  others <- c("discrim", "naivebayes", "broom")
  for (order in list(c("nbayes", others), c(others, "nbayes"))) {
    result <- in_new_process(order = order, {
      for (name in order) library(name, character.only = TRUE)
      fits <- lapply(c("nbayes", "naivebayes"), function(engine) {
        spec <- set_engine(naive_Bayes(), engine, usekernel = FALSE)
        fit(spec, Species ~ ., iris)
      })
      list(
        engines = show_engines("naive_Bayes")$engine,
        classes = lapply(fits, function(fitted) class(fitted$fit)[1L]),
        prob = lapply(fits, predict, iris, "prob"),
        rows = broom::glance(fits[[1L]]$fit)$nobs
      )
    })
    expect_setequal(result$engines, c("nbayes", "klaR", "naivebayes"))
    expect_identical(result$classes, list("nbayes", "naive_bayes"))
    expect_equal(result$prob[[1L]], result$prob[[2L]])
    expect_identical(result$rows, 150L)
  }
})

test_that("unloading leaves nothing behind, and reloading adds nothing twice", {
  need_package("parsnip", "mlr3", "callr")
  states <- in_new_process({
    events <- lapply(c("parsnip", "mlr3"), packageEvent, "onLoad")
    for (event in events) setHook(event, function(...) NULL)
    state <- function() {
      c(
        hooks = length(unlist(lapply(events, getHook))),
        learner = "classif.nbayes" %in% mlr3::mlr_learners$keys(),
        library = "nbayes" %in% names(getLoadedDLLs()),
        engines = nrow(parsnip::get_from_env("naive_Bayes_fit"))
      )
    }
    library(nbayes)
    first <- state()
    unloadNamespace("nbayes")
    unloaded <- state()
    spec <- parsnip::naive_Bayes(engine = "nbayes")
    prob <- predict(parsnip::fit(spec, Species ~ ., iris), iris, "prob")
    again <- state()
    unloadNamespace("mlr3")
    list(first, unloaded, again, state(), prob = prob)
  })
  loaded <- c(hooks = 4L, learner = 1L, library = 1L, engines = 1L)
  unloaded <- c(hooks = 2L, learner = 0L, library = 0L, engines = 1L)
  expect_identical(unname(states[1:4]), list(loaded, unloaded, loaded, loaded))
  expect_same_probabilities(states$prob, naive_bayes(Species ~ ., iris), iris)
})

test_that("packages built on mlr3 can still unload", {
  need_package("mlr3misc", "callr")
  # They clear their hooks by asking every hook on mlr3 for its package.
  left <- in_new_process({
    library(nbayes)
    callback <- function(...) NULL
    environment(callback) <- asNamespace("splines")
    mlr3misc::register_namespace_callback("splines", "mlr3", callback)
    unloadNamespace("splines")
    length(getHook(packageEvent("mlr3", "onLoad")))
  })
  expect_identical(left, 1L)
})
