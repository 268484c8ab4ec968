#include "core/clusters/subjects.h"

#include <algorithm>

#include "core/data/sort.h"

namespace nbayes {
namespace {

// A sample of this many times the root of the rows holds both rows of about
// 2,000 subjects, even if each subject has only two.
constexpr double kSampleFactor = 64;
// A value that holds more than this share of the rows is a code, such as 0 or
// missing, and no subject. Its rows become one cluster, so they must be few.
constexpr double kMostShare = 0.1;
constexpr double kMostCoded = 1.0 / 3;
// One value counts for no more repeats than this, so that it cannot decide.
constexpr double kMostRepeats = 4;
// Rows of one value differ less than this share as often as neighbours do. It
// allows for a rounded number, whose values have about two subjects each.
constexpr double kMostWithin = 0.5;
// Neighbours that differ under this share as often as any rows follow a curve.
constexpr double kLeastBetween = 0.25;
// A few steps in the class are a curve. Subjects change it more often than so.
constexpr double kLeastChanges = 8;
// In standard errors. Every column is tried, and a false alarm is costly.
constexpr double kLeastGap = 5;

// The rows that share a value.
struct Run {
  const Ranked* begin;
  const Ranked* end;

  double size() const { return static_cast<double>(end - begin); }
  // The mean, over its rows, of what their classes have in `by_class`.
  double mean(const std::vector<double>& by_class) const {
    double sum = 0;
    for (const Ranked* at = begin; at != end; ++at) sum += by_class[at->truth];
    return sum / size();
  }
};

std::vector<Run> sorted_runs(std::vector<Ranked>& rows) {
  std::vector<Ranked> spare(rows.size());
  sort_by_key(rows.data(), spare.data(), length(rows));
  std::vector<Run> runs;
  for (const Ranked& row : rows) {
    if (runs.empty() || runs.back().begin->key != row.key) {
      runs.push_back({&row, &row});
    }
    ++runs.back().end;
  }
  return runs;
}

// Counts how often a row with a repeated value differs in class from a row of
// the same value, from one of the next value, and from one drawn at random.
bool names_subjects(const std::vector<Run>& runs, double rows,
                    const std::vector<double>& class_share) {
  double same = 0;
  double next = 0;
  double random = 0;
  double changes = 0;
  double coded = 0;
  std::vector<double> own(class_share.size());
  for (Index v = 0; v < length(runs); ++v) {
    const Run& run = runs[v];
    const double size = run.size();
    const bool is_code = size > kMostShare * rows;
    if (is_code) coded += size;
    if (is_code || size == 1) continue;
    for (const Ranked* at = run.begin; at != run.end; ++at) ++own[at->truth];
    const Run& below = runs[v > 0 ? v - 1 : v + 1];
    const Run& above = runs[v + 1 < length(runs) ? v + 1 : v - 1];
    const double change = 1 - (below.mean(own) + above.mean(own)) / (2 * size);
    const double repeats = std::min(size - 1, kMostRepeats);
    same += repeats * (size - run.mean(own)) / (size - 1);
    next += repeats * change;
    random += repeats * (1 - run.mean(class_share));
    changes += change;
    for (const Ranked* at = run.begin; at != run.end; ++at) own[at->truth] = 0;
  }
  return same < kMostWithin * next && next > kLeastBetween * random &&
         changes >= kLeastChanges && coded <= kMostCoded * rows &&
         next - same > kLeastGap * std::sqrt(next + same);
}

}  // namespace

std::vector<Index> subject_columns(const RowColumns& columns,
                                   const Patterns& exact,
                                   const std::vector<std::uint64_t>& hash,
                                   Workers& workers) {
  const double drawn = 0x1p64 * kSampleFactor / std::sqrt(exact.total() + 1);
  std::vector<Ranked> sample;
  exact.each([&](Index i, Index k) {
    if (static_cast<double>(hash[i]) > drawn) return;
    sample.push_back({0, static_cast<int>(i), static_cast<int>(k)});
  });
  std::vector<double> class_share = exact.size;
  const double total = exact.total();
  for (double& share : class_share) share /= total;
  std::vector<std::uint8_t> names(columns.size());
  const auto test = [&](Index j) {
    if (columns.kind(j) != RowColumns::Kind::kNumber) return;
    std::vector<Ranked> rows = sample;
    for (Ranked& row : rows) {
      const double x = columns.value(j, row.row);
      row.key = descending_key(std::isnan(x) ? kInfinity : x + 0.0);
    }
    names[j] = static_cast<std::uint8_t>(names_subjects(
        sorted_runs(rows), static_cast<double>(rows.size()), class_share));
  };
  workers.run(columns.size(),
              static_cast<double>(20 * length(sample) * columns.size()), test);
  std::vector<Index> found;
  for (Index j = 0; j < columns.size(); ++j) {
    if (names[j] != 0) found.push_back(j);
  }
  return found;
}

void join_subjects(const RowColumns& columns, const std::vector<Index>& key,
                   const Patterns& exact, Workers& workers, int* cluster) {
  std::vector<int> counts(columns.rows());
  std::transform(exact.first.begin(), exact.first.end(), counts.begin(),
                 [](int first) { return static_cast<int>(first >= 0); });
  const Labels one_class{view(counts), {}, 1};
  const Patterns subjects(columns.hash_rows(key, workers), one_class, workers);
  std::transform(subjects.first.begin(), subjects.first.end(), cluster,
                 [](int first) { return first < 0 ? kMissingInt : first + 1; });
}

}  // namespace nbayes
