#' Write a scorecard as PMML
#'
#' `pmml::pmml(card)` gives a PMML 4.4 `Scorecard`, which a decision engine can
#' run without R. Its outputs are `points`, equal to those of
#' `predict(card, type = "points")`, and up to four reasons, from `reason_1` on.
#' The package's checks score such files with the PMML4S evaluator.
#'
#' Each feature and each pair is a `Characteristic`, and its name is its reason
#' code. Reasons are ranked by how far their points fall below their mean on the
#' card's rows, cut to a whole number. Where that is 0, they are the lowest of
#' `predict(card, type = "terms")`. Evaluators differ in how they order ties,
#' and in what they give when fewer than four fall below.
#'
#' @section Inputs:
#' | In R | In PMML | Scored as missing too |
#' |---|---|---|
#' | Number | `double` | Infinities |
#' | Factor or text | `string`. An unseen level is `"(other)"` | Blanks |
#' | Logical | `boolean` | |
#' | Date | `double`: days since 1970 | |
#' | Date and time | `double`: seconds since 1970, in UTC | |
#' | Duration | `double`, in the units that it was fitted in | |
#'
#' A formula term such as `log(x)` is refused: make it a column of the data. So
#' is a name or level with a tab, a line break or another control character.
#'
#' @param model A scorecard from [nb_scorecard()].
#' @param model_name,app_name Strings: the names of the model and of the program
#'   that wrote it.
#' @param description,copyright,model_version Strings for the header, or `NULL`.
#'   The default description gives the card's scale.
#' @param transforms Must be `NULL`.
#' @param ... Not used.
#' @return An `XMLNode`, which `pmml::save_pmml()` writes to a file.
#' @seealso [nb_sql()] to score in a database.
#' @examplesIf requireNamespace("pmml", quietly = TRUE)
#' card <- nb_scorecard(calibrated_naive_bayes(Survived ~ ., Titanic))
#' file <- tempfile(fileext = ".pmml")
#' pmml::save_pmml(pmml::pmml(card, model_name = "Titanic"), file)
#' writeLines(readLines(file, 12))
#' unlink(file)
#' @name nbayes-pmml
#' @method pmml nbayes
#' @rawNamespace S3method(pmml::pmml,nbayes)
pmml.nbayes <- function(model, # nolint: object_name_linter.
                        model_name = "Scorecard", app_name = "nbayes",
                        description = NULL, copyright = NULL,
                        model_version = NULL, transforms = NULL, ...) {
  # pmml reads e1071's fields itself.
  if (inherits(model, "naiveBayes")) {
    return(NextMethod())
  }
  report_unknown(dots_names(...), names(formals(pmml.nbayes)), abort)
  model <- open_model(model)
  if (is.null(model[["scorecard"]])) {
    abort("Only a scorecard has PMML. Make one with nb_scorecard().")
  }
  check_pmml_inputs(model, transforms)
  terms <- card_terms(model)
  fields <- pmml_fields(terms, model$inputs)
  # The target and the outputs, under names that no field has.
  reasons <- paste0("reason_", seq_len(min(length(terms), most_reason_codes)))
  taken <- c(names(fields), joined(fields, "given"))
  own <- make.unique(c(taken, "score", "points", reasons))[-seq_along(taken)]
  header <- xml_node("Header", c(
    description = description %||% scale_description(model$scorecard),
    copyright = copyright, modelVersion = model_version
  ), list(xml_node("Application", c(name = app_name))))
  dictionary <- xml_node("DataDictionary", NULL, c(
    lapply(fields, data_field), list(field_node("DataField", own[1L], "double"))
  ))
  schema <- xml_node("MiningSchema", NULL, c(
    lapply(names(fields), function(x) xml_node("MiningField", c(name = x))),
    list(xml_node("MiningField", c(name = own[1L], usageType = "target")))
  ))
  scorecard <- xml_node("Scorecard", c(
    modelName = model_name, functionName = "regression",
    initialScore = exact_digits(model$scorecard$baseline + 0),
    useReasonCodes = "true", reasonCodeAlgorithm = "pointsBelow",
    baselineMethod = "mean"
  ), list(
    schema, output_fields(own[2L], own[-(1:2)]), blank_tests(fields),
    xml_node("Characteristics", NULL, lapply(terms, characteristic, fields))
  ))
  version <- c(version = "4.4", xmlns = "http://www.dmg.org/PMML-4_4")
  xml_node("PMML", version, list(header, dictionary, scorecard))
}

# Lenders commonly give a refusal up to four reasons.
most_reason_codes <- 4L

check_pmml_inputs <- function(model, transforms) {
  derived <- names(model$inputs$recipe$derived)
  derived <- intersect(derived, model$inputs$names)
  if (length(derived) > 0L || !is.null(transforms)) {
    abort(
      "A scorecard in PMML reads plain columns, so it cannot have ",
      quote_names(c(derived, if (!is.null(transforms)) "transforms")),
      ". Compute the values as columns of the data, and fit on those."
    )
  }
}

scale_description <- function(card) {
  sprintf(
    "%.15g points mean odds of %.15g to 1 on %s, and %.15g more double them.",
    card$points, card$odds, encodeString(card$good), card$doubling
  )
}

# By feature: its `name`, PMML `type` and `unit`. A string has the name of the
# derived field that says whether it is `given`, and is not missing or blank.
pmml_fields <- function(terms, inputs) {
  axes <- do.call(c, unname(lapply(terms, `[[`, "axes")))
  axes <- axes[!duplicated(names(axes))]
  given <- make.unique(c(names(axes), paste(names(axes), "is given")))
  Map(function(axis, given) {
    name <- axis$feature
    type <- pmml_type(axis, inputs$types[match(name, names(inputs$types))])
    list(
      name = name, type = type, unit = feature_unit(inputs, name),
      given = if (type == "string") given
    )
  }, axes, given[-seq_along(axes)])
}

# `fitted` is the column's type in training, if that was a data frame.
pmml_type <- function(axis, fitted) {
  codes <- suppressWarnings(as.double(axis$levels))
  numeric <- all(fitted %in% c("double", "integer"), abs(codes) < exact_limit)
  if (!has_levels(axis) || isTRUE(numeric)) {
    return("double")
  }
  if (isTRUE(fitted == "logical")) "boolean" else "string"
}

# An element that declares a field. `...` are more attributes.
field_node <- function(element, name, type, ..., children = NULL) {
  optype <- if (type == "double") "continuous" else "categorical"
  own <- c(name = name, optype = optype, dataType = type, ...)
  xml_node(element, own, children)
}

# No value is listed as valid, since an unseen one would then be an error.
data_field <- function(field) {
  unit <- switch(as.character(field$unit),
    Date = "days since 1970", POSIXct = "seconds since 1970", field$unit
  )
  if (field$type != "double") {
    return(field_node("DataField", field$name, field$type))
  }
  field_node(
    "DataField", field$name, "double",
    displayName = if (!is.na(unit)) paste0(field$name, ", in ", unit),
    children = list(xml_node("Value", c(value = "NaN", property = "missing")))
  )
}

output_fields <- function(points, reasons) {
  output <- function(...) field_node("OutputField", ...)
  points <- output(points, "double", feature = "predictedValue")
  rank <- seq_along(reasons)
  reasons <- Map(output, reasons, "string", feature = "reasonCode", rank = rank)
  xml_node("Output", NULL, c(list(points), reasons))
}

# The derived fields, if any. Each holds where is_blank() does not.
blank_tests <- function(fields) {
  strings <- Filter(function(field) field$type == "string", fields)
  tests <- lapply(strings, function(field) {
    call <- c("function" = "matches", mapMissingTo = "false")
    test <- xml_node("Apply", call, list(
      xml_node("FieldRef", c(field = field$name)),
      xml_node("Constant", c(dataType = "string"), list("[^ \\t]"))
    ))
    field_node("DerivedField", field$given, "boolean", children = list(test))
  })
  if (length(tests) > 0L) xml_node("LocalTransformations", NULL, tests)
}
