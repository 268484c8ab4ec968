#include "core/score/fill.h"

#include <algorithm>
#include <cmath>

namespace nbayes {
namespace {

bool is_below(Index index, Index count) { return index >= 0 && index < count; }

bool is_whole(const FillInput& input, const std::vector<Group>& groups,
              Index classes) {
  if (!is_below(input.group, length(groups))) return false;
  const Group& group = groups[input.group];
  return (std::holds_alternative<PiecewiseTerms>(group.terms.shape) ||
          std::holds_alternative<LookupTerms>(group.terms.shape)) &&
         is_below(input.feature, group.table.features()) &&
         is_below(input.high, classes) && is_below(input.low, classes);
}

bool is_whole(const FillTarget& target, Index inputs, Index classes) {
  const auto is_input = [&](Index input) { return is_below(input, inputs); };
  return is_input(target.input) && length(target.from) <= kMostPredictors &&
         std::all_of(target.from.begin(), target.from.end(), is_input) &&
         length(target.slope) == classes &&
         length(target.weights) == length(target.from) * target.patterns() &&
         length(target.constant) == classes * target.patterns();
}

}  // namespace

void FillTarget::add(const Summaries& summaries, Index row,
                     ScoreTile scores) const {
  const Index count = length(from);
  Index pattern = 0;
  for (Index a = 0; a < count; ++a) {
    pattern |= static_cast<Index>(!std::isnan(summaries[a][row])) << a;
  }
  double predicted = 0;
  for (Index a = 0; a < count; ++a) {
    if ((pattern >> a & 1) == 0) continue;
    predicted += weights[pattern * count + a] * summaries[a][row];
  }
  for (Index k = 0; k < scores.classes; ++k) {
    scores.of_class(k)[row] +=
        constant[pattern * scores.classes + k] + slope[k] * predicted;
  }
}

void Fill::check(const std::vector<Group>& groups, Index classes) const {
  constexpr const char* kDamaged =
      "The model is damaged: its fill does not match its terms. Fit it again.";
  for (const FillInput& input : inputs) {
    require(is_whole(input, groups, classes), kDamaged);
  }
  for (const FillTarget& target : targets) {
    require(is_whole(target, length(inputs), classes), kDamaged);
  }
}

FillReader::FillReader(const std::vector<Group>& groups, Index classes,
                       Index most_rows, const VectorOps& ops)
    : groups_(groups),
      classes_(classes),
      scorer_(classes, most_rows, ops),
      numbers_(most_rows),
      codes_(most_rows),
      presence_(most_rows) {}

const Presence* FillReader::presence(const FillInput& input, Index begin,
                                     Index rows) {
  const Group& group = groups_[input.group];
  const Index j = input.feature;
  Presence* found = nullptr;
  const auto note = [&](Index row, Presence presence) {
    if (found == nullptr) {
      found = presence_.data();
      std::fill_n(found, rows, Presence::kKnown);
    }
    found[row] = presence;
  };
  const auto* lookup = std::get_if<LookupTerms>(&group.terms.shape);
  if (lookup == nullptr) {
    const double* x = group.table.read(j, begin, rows, numbers_.data());
    for (Index i = 0; i < rows; ++i) {
      if (!std::isfinite(x[i])) note(i, Presence::kMissing);
    }
    return found;
  }
  const LevelCodes codes = group.table.read_levels(
      j, begin, rows, lookup->first[j + 1] - lookup->first[j], codes_.data());
  const Index classes = classes_;
  const double* table = lookup->table.data + lookup->first[j] * classes;
  const Index high = input.high;
  const Index low = input.low;
  for (Index i = 0; i < rows; ++i) {
    const Index level = codes.level(i);
    if (level < 0) {
      note(i, codes.is_missing(i) ? Presence::kMissing : Presence::kUnseen);
    } else if (table[level * classes + high] == table[level * classes + low]) {
      note(i, Presence::kUnseen);
    }
  }
  return found;
}

ScoreTile FillReader::terms(const FillInput& input, Index begin, Index rows) {
  const Group& group = groups_[input.group];
  const ScoreTile tile = scorer_.start_tile(rows, {});
  scorer_.add(group.terms, input.feature, group.table, input.feature, begin,
              tile);
  return tile;
}

std::vector<double> FillReader::summary(const FillInput& input, Index begin,
                                        Index rows) {
  const ScoreTile tile = terms(input, begin, rows);
  const Presence* found = presence(input, begin, rows);
  std::vector<double> result(rows, kNaN);
  for (Index i = 0; i < rows; ++i) {
    if (found != nullptr && found[i] != Presence::kKnown) continue;
    result[i] = tile.of_class(input.high)[i] - tile.of_class(input.low)[i];
  }
  return result;
}

void add_fill(const Fill& fill, FillReader& reader, Index begin,
              ScoreTile scores) {
  // Summaries are computed only once a row of the tile needs them.
  std::vector<std::vector<double>> summaries;
  std::vector<Index> rows;
  for (const FillTarget& target : fill.targets) {
    const Presence* found =
        reader.presence(fill.inputs[target.input], begin, scores.rows);
    rows.clear();
    for (Index i = 0; found != nullptr && i < scores.rows; ++i) {
      if (found[i] == Presence::kUnseen ||
          (found[i] == Presence::kMissing && target.missing)) {
        rows.push_back(i);
      }
    }
    if (rows.empty()) continue;
    summaries.resize(fill.inputs.size());
    FillTarget::Summaries own{};
    for (Index a = 0; a < length(target.from); ++a) {
      std::vector<double>& summary = summaries[target.from[a]];
      if (summary.empty()) {
        summary =
            reader.summary(fill.inputs[target.from[a]], begin, scores.rows);
      }
      own[a] = summary.data();
    }
    for (const Index row : rows) target.add(own, row, scores);
  }
}

}  // namespace nbayes
