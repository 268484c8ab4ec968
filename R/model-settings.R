# The user's choices, checked once and stored with the model. `extra` is the
# fitting function's `...`, as a list. The function sets these itself:
#   style         its name
#   peer          whose fields and printing the model takes: see present()
#   every_column  whether `likelihood` is for all columns, which are then terms
#   row_names     whether predictions keep the row names of a matrix
new_settings <- function(style = "naive_bayes", prior = NULL, laplace = NULL,
                         usekernel = FALSE, usepoisson = FALSE,
                         likelihood = NULL, keep_data = TRUE, extra = list(),
                         peer = "naivebayes", every_column = FALSE,
                         row_names = FALSE) {
  # The peers take laplace = TRUE as 1.
  if (is.logical(laplace) && !anyNA(laplace)) laplace <- as.double(laplace)
  settings <- list(
    style = style, prior = prior,
    laplace = if (!is.null(laplace)) check_number(laplace, "laplace"),
    usekernel = check_flag(usekernel, "usekernel"),
    usepoisson = check_flag(usepoisson, "usepoisson"),
    likelihood = check_likelihood(likelihood),
    keep_data = check_flag(keep_data, "keep_data"), peer = peer,
    every_column = every_column, row_names = row_names
  )
  c(settings, kernel_settings(extra, settings))
}

fit_arguments <- c(
  "prior", "laplace", "usekernel", "usepoisson", "likelihood", "keep_data"
)

formula_arguments <- c("formula", "data", "subset", "na.action")

kernel_settings <- function(extra, settings) {
  if (length(extra) == 0L) {
    return(default_kernel_settings())
  }
  given <- names(extra) %||% character(length(extra))
  check_misplaced(extra)
  report_unknown(
    given[!given %in% c(kernel_arguments, formula_arguments)],
    c(fit_arguments, formula_arguments, "weights", "bw", "adjust", "kernel")
  )
  reads_bw <- function(name) "bw" %in% likelihood(name)$settings
  if (settings$usekernel || any(vapply(settings$likelihood, reads_bw, NA))) {
    return(check_kernel_arguments(extra))
  }
  # Scripts keep arguments from other models, such as svm()'s kernel = "linear".
  tryCatch(check_kernel_arguments(extra), nbayes_error = function(condition) {
    warn(
      conditionMessage(condition), " No column has a kernel density, so it ",
      "was not used."
    )
    default_kernel_settings()
  })
}

# The package's own arguments, where they do not belong. Those that would have
# changed the model are errors.
check_misplaced <- function(extra) {
  if (identical(extra[["na.action"]], stats::na.pass)) extra$na.action <- NULL
  given <- names(extra)[lengths(extra) > 0L]
  for (name in given[given %in% names(argument_homes)]) {
    abort("`", name, "` ", argument_homes[[name]], ".")
  }
  if ("data" %in% given) {
    warn(
      "`data` goes with a formula, and was not used: the features are `x` and ",
      "the classes `y`."
    )
  }
}

argument_homes <- local({
  rows <- "goes with a formula. With `x` and `y`, pass only the rows to use"
  fitted <- "needs calibrated_naive_bayes() or semi_naive_bayes()"
  c(
    formula = "goes first, with `data` in place of `x` and `y`",
    subset = rows, na.action = rows, monotone = fitted, special = fitted,
    groups = fitted, pairs = "needs semi_naive_bayes()"
  )
})

# Checking them again would take a tenth of a small fit's time.
default_kernel_settings <- local({
  checked <- NULL
  function() checked %||% (checked <<- check_kernel_arguments(list()))
})

# The same from one list of arguments, for functions that take them in `...`.
settings_from <- function(arguments, ...) {
  fixed <- list(...)
  known <- (names(arguments) %||% character(length(arguments))) %in%
    fit_arguments
  fixed[names(arguments)[known]] <- arguments[known]
  do.call(new_settings, c(fixed, list(extra = arguments[!known])), quote = TRUE)
}

check_likelihood <- function(likelihood) {
  if (is.null(likelihood)) {
    return(NULL)
  }
  if (is.list(likelihood)) likelihood <- unlist(likelihood)
  columns <- names(likelihood)
  by_column <- !is.null(columns) && all(nzchar(columns)) &&
    anyDuplicated(columns) == 0L
  single <- is.null(columns) && length(likelihood) == 1L
  if (!is.character(likelihood) || !(single || by_column)) {
    abort(
      "`likelihood` must be one name, or a vector with each column named ",
      "once, such as c(age = \"kernel\", visits = \"poisson\")."
    )
  }
  distinct <- unique(unname(likelihood))
  full <- vapply(distinct, check_choice, "", names(likelihoods()), "likelihood")
  stats::setNames(full[match(likelihood, distinct)], columns)
}

# The call as the model keeps it. do.call() writes whole data sets into a call,
# and a formula object brings its environment, so both are taken out.
stored_call <- function(call, name) {
  call[[1L]] <- as.name(name)
  for (i in seq_along(call)[-1L]) {
    argument <- call[[i]]
    if (is.language(argument)) {
      if (is.object(argument)) call[[i]] <- `attributes<-`(argument, NULL)
    } else if (!is_small_constant(argument)) {
      call[[i]] <- as.name(paste0("<", class(argument)[1L], ">"))
    }
  }
  call
}

is_small_constant <- function(value) {
  is.null(value) ||
    (is.vector(value) && is.atomic(value) && length(value) <= 20L)
}
