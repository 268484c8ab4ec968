# Rennie, Shih, Teevan and Karger (2003), without their weight normalisation, as
# in scikit-learn: a class scores by how badly all the other classes fit.
complement_likelihood <- function() {
  utils::modifyList(multinomial_likelihood(), list(
    label = "Complement", rule = TRUE, measure = "Other classes' probability",
    # The classes' terms come from the same rows.
    variance = NULL,
    estimate = function(stats, settings, features) {
      totals <- each_class(colSums(stats$sum), nrow(stats$sum))
      estimate_shares(list(sum = remainder(totals, stats$sum)), settings)
    },
    terms = function(params, threshold, eps) {
      list(shape = "linear", slope = -log_shares(params))
    }
  ))
}
