// What R can call. Rcpp::compileAttributes() reads no subfolder, so the
// functions of bindings/ are declared here.
#ifndef NBAYES_EXPORTS_H_
#define NBAYES_EXPORTS_H_

#include <Rcpp/Lightest>

// bindings/clusters.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_deal_folds(SEXP labels, SEXP folds, SEXP seed);
// [[Rcpp::export(rng = false)]]
SEXP core_find_clusters(SEXP sources, SEXP labels, SEXP threading);

// bindings/data.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_column_kinds(SEXP columns, SEXP rows);
// [[Rcpp::export(rng = false)]]
SEXP core_same_levels(SEXP columns, SEXP levels);
// [[Rcpp::export(rng = false)]]
SEXP core_encode_text(SEXP text);
// [[Rcpp::export(rng = false)]]
double core_fingerprint(SEXP data, SEXP most_values);

// bindings/stats.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_sum_by(SEXP values, SEXP group);
// [[Rcpp::export(rng = false)]]
SEXP core_moments(SEXP source, SEXP labels, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_sums(SEXP source, SEXP labels, bool binary, bool count_missing,
               SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_level_counts(SEXP source, SEXP labels, SEXP levels, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_shares(Rcpp::NumericMatrix sums, double laplace, SEXP totals,
                 SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_log_shares(Rcpp::NumericMatrix sums, double laplace, SEXP log_totals,
                     double lowest, SEXP threading);

// bindings/density.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_bins(SEXP source, SEXP labels, SEXP lattice, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_kernel_pieces(SEXP bins, SEXP bandwidth, SEXP kernel,
                        double max_cells, SEXP threading);

// bindings/score.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_score(SEXP terms, SEXP sources, SEXP request, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_finish(const Rcpp::NumericMatrix& scores, SEXP request,
                 SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_score_folds(const Rcpp::List& models, const Rcpp::List& sources,
                      SEXP fold, SEXP classes, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_imputed_scores(SEXP scorer, SEXP sources);
// [[Rcpp::export(rng = false)]]
SEXP core_score_values(SEXP terms, SEXP size, SEXP feature, SEXP source,
                       SEXP threading);
// [[Rcpp::export(rng = false)]]
bool core_is_axis(SEXP axis);
// [[Rcpp::export(rng = false)]]
SEXP core_axis_bins(SEXP axes, SEXP source, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_leading_values(const Rcpp::NumericMatrix& evidence, SEXP rows,
                         SEXP best, SEXP second, int top);
// [[Rcpp::export(rng = false)]]
SEXP core_instruction_set(SEXP threading);

// bindings/model.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_is_whole(SEXP model);
// [[Rcpp::export(rng = false)]]
SEXP core_score_ready(SEXP groups, SEXP columns, SEXP request, SEXP threading);

// bindings/text.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_count_words(SEXP text, SEXP settings, SEXP locate, SEXP threading);

// bindings/metrics.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_losses(SEXP prob, SEXP labels, SEXP fold, int folds);
// [[Rcpp::export(rng = false)]]
SEXP core_rank(SEXP scores, SEXP prob, SEXP labels, bool with_cutoffs,
               SEXP threading);

// bindings/fit.cpp

// [[Rcpp::export(rng = false)]]
SEXP core_word_weights(SEXP source, SEXP labels, SEXP plan, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_cut_bins(SEXP sources, SEXP weights, SEXP rules, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_count_cells(SEXP rows, SEXP designs, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_row_keys(SEXP rows, SEXP designs, SEXP marks);
// [[Rcpp::export(rng = false)]]
SEXP core_counted_terms(SEXP sample, SEXP designs, SEXP counts, SEXP rule,
                        SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_linear_learner(SEXP sample, SEXP rule, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_score_term(SEXP sample, SEXP scores);
// [[Rcpp::export(rng = false)]]
SEXP core_tie_terms(SEXP sample, SEXP held_out, SEXP tie, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_stacking_loss(SEXP sample, SEXP held_out, SEXP parameters, bool full,
                        SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_table_evidence(SEXP rows, SEXP designs, SEXP prob, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_backfit(SEXP rows, SEXP designs, SEXP problem, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_fit_points(SEXP rows, SEXP designs, SEXP prior, SEXP threading);
// [[Rcpp::export(rng = false)]]
SEXP core_squared_errors(SEXP problem, SEXP threading);

#endif  // NBAYES_EXPORTS_H_
