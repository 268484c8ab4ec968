#include "core/score/imputation.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace nbayes {
namespace {

// The predictors' summaries by row, NaN where they are not known.
using Summaries = std::array<const double*, kMostPredictors>;

bool is_below(Index index, Index count) { return index >= 0 && index < count; }

const Group& binned_group(const std::vector<Group>& groups) {
  const auto found =
      std::find_if(groups.begin(), groups.end(), [](const Group& group) {
        return std::holds_alternative<BinnedTerms>(group.terms.shape);
      });
  require(found != groups.end(),
          "The model is damaged: it has no terms to impute. Fit it again.");
  return *found;
}

bool is_whole(const ImputationTarget& target, Index inputs, Index classes) {
  const auto is_input = [&](Index input) { return is_below(input, inputs); };
  return is_input(target.input) && length(target.from) <= kMostPredictors &&
         std::all_of(target.from.begin(), target.from.end(), is_input) &&
         target.slope.size == classes &&
         target.weights.size == length(target.from) * target.patterns() &&
         target.constant.size == classes * target.patterns();
}

void impute_row(const ImputationTarget& target, const Summaries& summaries,
                Index row, ScoreTile scores) {
  const Index count = length(target.from);
  Index pattern = 0;
  for (Index a = 0; a < count; ++a) {
    pattern |= static_cast<Index>(!std::isnan(summaries[a][row])) << a;
  }
  double predicted = 0;
  for (Index a = 0; a < count; ++a) {
    if ((pattern >> a & 1) == 0) continue;
    predicted += target.weights[pattern * count + a] * summaries[a][row];
  }
  for (Index k = 0; k < scores.classes; ++k) {
    scores.of_class(k)[row] += target.constant[pattern * scores.classes + k] +
                               target.slope[k] * predicted;
  }
}

// Reads the inputs for one tile of rows.
struct InputReader {
  const BinnedTerms& terms;
  const Table& table;
  Index begin;
  Index rows;
  Index classes;
  BinnedScorer scorer{};
  std::vector<double> numbers = std::vector<double>(rows);
  std::vector<int> bins = std::vector<int>(rows);

  // The rows in which the input is unseen or, if asked, `missing`.
  std::vector<Index> unknown_rows(const ImputationInput& input, bool missing) {
    const Term& term = terms.terms[input.term];
    const Axis& axis = terms.axes[term.first];
    std::vector<Index> found;
    if (axis.numeric) {
      const double* x = table.read(term.first, begin, rows, numbers.data());
      for (Index i = 0; missing && i < rows; ++i) {
        if (!std::isfinite(x[i])) found.push_back(i);
      }
      return found;
    }
    bin_rows(axis, table, term.first, begin, rows, bins.data());
    for (Index i = 0; i < rows; ++i) {
      const double* entry = &term.table[bins[i] * classes];
      const bool unseen =
          bins[i] == axis.regular || entry[input.high] == entry[input.low];
      if (bins[i] == axis.missing_bin() ? missing : unseen) found.push_back(i);
    }
    return found;
  }

  std::vector<double> summary(const ImputationInput& input) {
    const Term& term = terms.terms[input.term];
    std::vector<double> added(rows * classes);
    const ScoreTile tile{added.data(), rows, classes, rows};
    scorer.add_term(terms, term, table, term.first, begin, tile);
    std::vector<double> result(rows);
    for (Index i = 0; i < rows; ++i) {
      result[i] = tile.of_class(input.high)[i] - tile.of_class(input.low)[i];
    }
    for (const Index row : unknown_rows(input, true)) result[row] = kNaN;
    return result;
  }
};

}  // namespace

void Imputation::check(const std::vector<Group>& groups, Index classes) const {
  constexpr const char* kDamaged =
      "The model is damaged: its imputation does not match its terms. Fit it "
      "again.";
  for (const ImputationInput& input : inputs) {
    const auto& own = std::get<BinnedTerms>(binned_group(groups).terms.shape);
    require(is_below(input.term, length(own.terms)) &&
                !own.terms[input.term].is_pair() &&
                is_below(input.high, classes) && is_below(input.low, classes),
            kDamaged);
  }
  for (const ImputationTarget& target : targets) {
    require(is_whole(target, length(inputs), classes), kDamaged);
  }
}

void Imputation::add(const std::vector<Group>& groups, Index begin,
                     ScoreTile scores) const {
  if (targets.empty()) return;
  const Group& group = binned_group(groups);
  InputReader reader{std::get<BinnedTerms>(group.terms.shape), group.table,
                     begin, scores.rows, scores.classes};
  // Summaries are computed only once a row of the tile needs them.
  std::vector<std::vector<double>> summaries;
  for (const ImputationTarget& target : targets) {
    const std::vector<Index> rows =
        reader.unknown_rows(inputs[target.input], target.missing);
    if (rows.empty()) continue;
    summaries.resize(inputs.size());
    Summaries own{};
    for (Index a = 0; a < length(target.from); ++a) {
      std::vector<double>& summary = summaries[target.from[a]];
      if (summary.empty()) summary = reader.summary(inputs[target.from[a]]);
      own[a] = summary.data();
    }
    for (const Index row : rows) impute_row(target, own, row, scores);
  }
}

}  // namespace nbayes
