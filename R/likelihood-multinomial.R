multinomial_likelihood <- function() {
  list(
    label = "Multinomial", input = "counts", laplace = 0.5, matrices = "sum",
    collect = function(source, labels, settings) collect_sums(source, labels),
    merge = merge_sums,
    estimate = function(stats, settings, features) {
      list(
        prob = term_shares(stats$sum, settings$laplace),
        smoothed = settings$laplace > 1e-100
      )
    },
    terms = function(params, threshold, eps) {
      list(shape = "linear", slope = log_shares(params))
    },
    values = function(params) params["prob"]
  )
}
