# The table of likelihoods, and the interface that each one fills. Matrices are
# classes x features throughout.
#
# `label`       Its name in printed output.
# `kind`        Its kind of statistics: see stats-kind.R.
# `settings`    The names of the settings that it reads.
# `estimate`    function(stats, settings, features): the parameters.
# `terms`       function(params, threshold, eps): score terms of one of the
#               shapes in src/core/score/terms.h. `threshold` is NULL unless the
#               user gave one, or an `eps`.
# `values`      function(params): a named list of matrices, for coef() and
#               tables. Or `tables`, a function(params, columns) that gives one
#               table per feature, with a column per class.
# `curve`       function(params, j, stats, xlim): list(x, y, note) for plot(),
#               with a column of `y` per class. A character `x` is drawn as
#               bars.
# `support`     function(stats, share): list(feature, values, mass), the values
#               that occur, where a row of class k has the mass share[k].
#
# These are optional:
#
# `laplace`     The smoothing that applies when the user gives none, if not 0.
# `shared`      TRUE if the features are the terms of one distribution. They are
#               drawn together, under the axis label `measure`.
# `rule`        TRUE for a scoring rule, which takes no prior and mixes with
#               none.
# `suits_words` TRUE if naming it for all columns applies to nb_words() too.
# `check`       The test that nb_diagnose() runs, with the `advice` if it fails.
# `review`      function(params): stops if a new model's would be wrong.
# `assumed`     TRUE if the `support` is that of a fitted distribution, and not
#               of the rows.
# `variance`    function(group, feature, values): the sampling variance of the
#               terms, as values x classes, for nb_effects().
# `gaps`        function(stats, seen): the features with a value that one of the
#               `seen` classes never had.
# `source`      function(group, table, inputs): reads its own features.
likelihoods <- function() {
  list(
    gaussian = gaussian_likelihood,
    categorical = categorical_likelihood,
    kernel = kernel_likelihood,
    bernoulli = bernoulli_likelihood,
    poisson = poisson_likelihood,
    multinomial = multinomial_likelihood,
    complement = complement_likelihood
  )
}

# Building one takes as long as a tenth of a small fit.
built_likelihoods <- new.env(parent = emptyenv())

likelihood <- function(name) {
  if (is.null(built_likelihoods[[name]])) {
    # `likelihood =` cannot name the group of a fitted model's terms.
    all <- c(likelihoods(), binned = binned_likelihood)
    built_likelihoods[[name]] <- (all[[name]] %||% abort_damaged())()
  }
  built_likelihoods[[name]]
}

# A group is one likelihood over many features. `block` names the formula term,
# such as nb_words(x), whose columns they are. Its `stats` come later.
new_group <- function(name, features, settings, block = NULL) {
  own <- likelihood(name)
  settings$laplace <- settings$laplace %||% own$laplace %||% 0
  list(
    id = block %||% name, likelihood = name, features = features,
    settings = settings[own$settings], block = block
  )
}

group_likelihood <- function(group) likelihood(group$likelihood)

group_kind <- function(group) likelihood(group$likelihood)$kind

# Whether the group's likelihood has the optional field `flag`.
group_is <- function(group, flag) !is.null(likelihood(group$likelihood)[[flag]])

group_parameters <- function(group) {
  group_likelihood(group)$estimate(group$stats, group$settings, group$features)
}

group_terms <- function(group, threshold = NULL, eps = 0) {
  group_likelihood(group)$terms(group_parameters(group), threshold, eps)
}

# The classes x features weight of a group's values, or NULL.
observed_weights <- function(group) group_kind(group)$observed(group$stats)

# The positions of the features that were missing in every row.
unobserved_features <- function(group, observed = observed_weights(group)) {
  if (length(observed) == 0L || min(observed) > 0) {
    return(integer())
  }
  which(colSums(observed) == 0)
}
