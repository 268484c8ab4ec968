# Applications whose risk has a curve, a factor, a pair, and missing and special
# values that tell. `noise` tells nothing.
loan_rows <- function(rows = 4000L, seed = 1L,
                      homes = c("own", "rent", "kin")) {
  withr::local_seed(seed)
  income <- round(stats::rlnorm(rows, 4, 0.5), 1L)
  age <- sample(18:70, rows, TRUE)
  home <- sample(length(homes), rows, TRUE)
  state <- sample(c("known", "missing", "special"), rows, TRUE, c(8, 1, 1))
  own <- c(missing = -0.8, special = 0.2)[state]
  odds <- 1 + home %% 3L / 2 + (age - 40) / 10 * (home %% 2L) +
    ifelse(state == "known", 1.5 * (log(income) - 4), own)
  income[state == "missing"] <- NA
  income[state == "special"] <- -999
  good <- stats::runif(rows) < stats::plogis(odds)
  data.frame(
    y = factor(good, labels = c("bad", "good")),
    income, age, home = factor(homes[home], homes), noise = stats::runif(rows)
  )
}

# Values on every limit of a card, beside missing, special and unseen ones.
awkward_loans <- function(card) {
  table <- as.data.frame(card)
  limits <- unique(c(table$lower, table$lower2))
  numbers <- c(limits, limits - 1e-9, Inf, NaN, -999, 1e300, -1e300)
  homes <- c(levels(card$data$x$home), "boat", NA)
  rows <- expand.grid(income = numbers, home = homes, stringsAsFactors = FALSE)
  rows$age <- rev(rows$income)
  rows$noise <- rows$income / 100
  rows
}

# The rules of ?nb_scorecard, applied to a table a row at a time.
points_by_hand <- function(table, rows) {
  fits <- function(x, lower, upper, level) {
    if (is.na(x) || is.infinite(x)) {
      return(logical(length(level)))
    }
    named <- level %in% as.character(x)
    if (any(named) || !is.numeric(x)) {
      return(named)
    }
    (lower <= x & x < upper) %in% TRUE
  }
  term_points <- function(lines, row) {
    x <- row[strsplit(lines$feature[1L], ":")[[1L]]]
    found <- fits(x[[1L]], lines$lower, lines$upper, lines$level)
    if (length(x) == 2L) {
      found <- found & fits(x[[2L]], lines$lower2, lines$upper2, lines$level2)
    } else if (!any(found)) {
      unseen <- !is.numeric(x[[1L]]) && !is.na(x[[1L]])
      found <- lines$bin == if (unseen) "(other)" else "(missing)"
    }
    sum(lines$points[found])
  }
  base <- table$feature == "(baseline)"
  terms <- split(table[!base, ], table$feature[!base])
  vapply(seq_len(nrow(rows)), function(i) {
    row <- lapply(rows, `[`, i)
    table$points[base] + sum(vapply(terms, term_points, 0, row))
  }, 0)
}

points_of <- function(card, rows) {
  suppressWarnings(predict(card, rows, type = "points"))
}

loan_card <- function(rows = loan_rows(), ...) {
  nb_scorecard(semi_naive_bayes(y ~ income + age * home + noise, rows, ...))
}

through_floats <- function(x) {
  readBin(writeBin(x, raw(), size = 4L), "double", length(x), size = 4L)
}

# Rates that no float holds exactly, with so many decimals.
rate_rows <- function(digits, rows = 4000L) {
  withr::local_seed(digits)
  rate <- round(stats::runif(rows, 0, 1.5), digits)
  data.frame(y = stats::runif(rows) < stats::plogis(3 * rate - 1), rate)
}
