test_that("a forked child can use threads after its parent has", {
  need_package("parallel")
  skip_on_os("windows")
  data <- random_data("gaussian", 100000L)
  score <- function() probabilities(naive_bayes(data$x, data$y))
  in_parent <- score()
  # One child, whose two threads are all that CRAN allows.
  in_child <- parallel::mccollect(parallel::mcparallel(score()))
  expect_identical(in_child[[1L]], in_parent)
})

test_that("an interrupt stops a long call, and R carries on", {
  need_package("callr")
  skip_on_cran()
  ready <- withr::local_tempfile()
  child <- callr::r_bg(function(ready) {
    y <- rep(1:2000, 2L)
    model <- nbayes::naive_bayes(matrix(stats::rnorm(4e5), 4000L), y)
    # One column, read as a hundred: an hour of work in little memory.
    long <- stats::setNames(rep(list(numeric(5e7)), 100L), model$inputs$names)
    stopped <- tryCatch(
      {
        file.create(ready)
        stats::predict(model, long)
      },
      interrupt = function(condition) "interrupted"
    )
    list(stopped, length(stats::predict(model)))
  }, list(ready))
  withr::defer(child$kill())
  while (!file.exists(ready) && child$is_alive()) Sys.sleep(0.05)
  Sys.sleep(1)
  child$interrupt()
  child$wait(60000)
  expect_identical(child$get_result(), list("interrupted", 4000L))
})

test_that("the baseline switch chooses the portable code", {
  withr::local_options(nbayes.baseline = TRUE)
  expect_identical(core_instruction_set(threading()), "baseline")
})
