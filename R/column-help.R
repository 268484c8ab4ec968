#' What each kind of data gets
#'
#' Every fitting function, [predict.nbayes()] and [nb_update()] read data by the
#' same rules.
#'
#' @section Tables:
#' * Data frames, tibbles, data.tables and matrices give the same result.
#' * Columns match by name, in any order. Extra columns have no effect. Without
#'   names they match by position, if their numbers agree. A name still matches
#'   once [data.frame()] has changed it, from `"a b"` to `"a.b"` or from none to
#'   `"X1"`.
#' * A named vector or list is one row of new data.
#' * If new data lacks a column, a plain model leaves that feature out, with a
#'   warning. For a calibrated or semi-naive model or a scorecard it is an
#'   error, since a missing value has an effect there. Give a column of `NA` to
#'   say that the values are unknown.
#' * Duplicate names, list columns and matrix columns are errors.
#'
#' @section Sparse matrices and terms:
#' * Any sparse matrix of the Matrix package, quanteda's `dfm` and tm's
#'   `DocumentTermMatrix` are read with no dense copy. A `dgCMatrix` is not
#'   copied at all.
#' * Under the multinomial, complement, Bernoulli or Poisson likelihood, the
#'   columns of a matrix are a vocabulary, as in a document-term matrix. In new
#'   data, for every model, an unknown column is ignored and an absent one
#'   counts 0. There is a warning only if none is known.
#' * `likelihood = "categorical"` makes a dense copy. `"bernoulli"` models
#'   whether a term occurs, and does not.
#' * A negative count is an error.
#'
#' @section Columns:
#' * Factors, text and logicals are categorical, and match by label. A factor of
#'   0, 1 and 2 can be given as numbers later, and numbers as a factor of
#'   numbers, but not as text.
#' * `Date`, `POSIXct`, `difftime` and `integer64` are numbers, and new data is
#'   converted to the training units. As categories, long codes keep every
#'   digit.
#' * A `haven_labelled` column is categorical if every value has a label, and
#'   numeric otherwise. SPSS's declared missing values are `NA`, and no level.
#' * Text that is mostly numbers or dates, that has a new value in nearly every
#'   row, or whose labels differ only in case, spaces, punctuation or Unicode
#'   form is fitted as it is, with a warning that says what to do. Free text
#'   needs [nb_words()].
#' * The labels of text are sorted as [factor()] sorts them, unless they number
#'   10,000 or more and over half the rows.
#'
#' @section Missing values:
#' * A plain model skips `NA` and `NaN` for their own feature only. The other
#'   models learn an effect for them.
#' * A blank is a label that is empty, or only spaces and tabs. `read.csv()`
#'   keeps it and readr makes it `NA`, so calibrated and semi-naive models and
#'   scorecards take it as missing, in the response too. A plain model fits it
#'   as a level, as other packages do. In new data it is missing unless the
#'   model has that level. A term such as `I(x == "")` sees the blank itself.
#' * `Inf` is an error when fitting. When predicting it is missing, with a
#'   warning.
#' * A level never seen in training gets a warning. A plain model skips it, and
#'   [calibrated_naive_bayes()] and [nb_scorecard()] say what theirs do.
#' * A row with a missing response is dropped, with a warning.
#'
#' @section The response:
#' A factor, or a character, logical or numeric vector. Numbers with fractions
#' and over 20 distinct values are an error, since they call for a regression.
#' Text classes that look like one class typed in two ways stay apart, with a
#' warning.
#'
#' @section Formulas:
#' A term such as `log(x)`, `factor(k)`, `scale(x)`, `cut(x, 3)` or
#' `I(x > median(x))` is evaluated on new data with the training data's centre,
#' scale, breaks or median, and so is the response. The model keeps the user's
#' own functions and constants that such terms name, and nothing else of the
#' formula's environment. A term whose value would still depend on the other
#' rows is an error: `rank(x)`, or a function that takes a median inside.
#'
#' [nb_update()] refuses a term that learnt such values from the earlier rows,
#' unless they only shift and scale a Gaussian or kernel feature.
#'
#' @name nbayes-input
#' @examples
#' model <- naive_bayes(prog ~ science + ses, data = students)
#' predict(model, list(ses = "low", science = NA), type = "prob")
NULL
