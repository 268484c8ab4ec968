#include "core/metrics/near_copies.h"

#include <array>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

namespace nbayes {
namespace {

// Enough to meet near copies that are a fifth of the rows, or all of one class.
constexpr Index kProbes = 48;
// Fewer probes than this with twins are an accident.
constexpr Index kLeastVoters = 4;
constexpr double kLeastAgreement = 0.95;

// Values are compared by 15 bits of their hash, in strips of rows whose sums
// stay in registers.
using Print = std::int16_t;
using Prints = Print __attribute__((vector_size(16)));
using Strip = std::array<Prints, 8>;
constexpr Index kLanes = sizeof(Prints) / sizeof(Print);
constexpr Index kStripRows = sizeof(Strip) / sizeof(Print);
constexpr Index kTileRows = CaseColumns::kTileRows;
// A sum of rarities, each of up to 10 bits, must fit in a Print.
constexpr Index kMostColumns = 3000;

Prints in_lanes(Print x) { return Prints{x, x, x, x, x, x, x, x}; }

Print print_of(std::uint64_t bits) {
  return static_cast<Print>(((bits ^ (bits >> 32U)) * 0x9E3779B97F4A7C15) >>
                            49U);
}

// The rows of a probe's class that share a given amount with it.
struct Neighbours {
  double count = 0;
  Index example = 0;
};

struct Probe {
  Index row = 0;
  // The most that a row of another class shares with it.
  Print chance = 0;
  std::map<Print, Neighbours> by_shared;

  int lead() const {
    return by_shared.empty() ? 0 : by_shared.rbegin()->first - chance;
  }
};

// Half are drawn from all the rows, and half evenly from the classes.
std::vector<Probe> draw_probes(const Labels& distinct,
                               const std::vector<std::uint64_t>& hash) {
  std::vector<double> size(distinct.classes);
  for (Index i = 0; i < length(hash); ++i) {
    if (distinct.class_of(i) >= 0) ++size[distinct.class_of(i)];
  }
  const double rows = std::accumulate(size.begin(), size.end(), 0.0);
  std::vector<double> wait(size.size());
  for (Index k = 0; k < distinct.classes; ++k) {
    wait[k] = 1 / (1 / rows + 1 / (size[k] * static_cast<double>(size.size())));
  }
  std::set<std::tuple<double, Index>> first;
  double last = kInfinity;
  for (Index i = 0; i < length(hash); ++i) {
    const Index k = distinct.class_of(i);
    if (k < 0) continue;
    const double turn = static_cast<double>(hash[i] >> 11U) * wait[k];
    if (turn > last) continue;
    first.emplace(turn, i);
    if (length(first) > kProbes) {
      last = std::get<0>(first.extract(std::prev(first.end())).value());
    }
  }
  std::vector<Probe> probes;
  probes.reserve(first.size());
  for (const auto& [turn, row] : first) probes.push_back({row, 0, {}});
  return probes;
}

// What the probes look for, in every lane.
struct Wanted {
  std::vector<Prints> prints;  // Columns x probes.
  std::vector<Prints> worth;   // By column.
};

// A column's rarity is in bits, from how often two probes agree in it.
Wanted wanted_by(const std::vector<Probe>& probes, const CaseColumns& columns,
                 Sharing sharing) {
  const Index width = std::min(columns.size(), kMostColumns);
  const Index pairs = length(probes) * (length(probes) - 1) / 2;
  Wanted wanted{std::vector<Prints>(width * probes.size()), {}};
  for (Index j = 0; j < width; ++j) {
    std::vector<Print> met;
    Index agreeing = 1;
    for (const Probe& probe : probes) {
      const Print print = print_of(columns.bits(j, probe.row));
      agreeing += std::count(met.begin(), met.end(), print);
      wanted.prints[length(met) * width + j] = in_lanes(print);
      met.push_back(print);
    }
    const int bits = std::ilogb(ceil_div(pairs, agreeing));
    wanted.worth.push_back(
        in_lanes(static_cast<Print>(sharing == Sharing::kByCount ? 1 : bits)));
  }
  return wanted;
}

// The prints of a strip of rows in each column in turn, for each strip.
void read_prints(const CaseColumns& columns, Index width, Index begin,
                 Index count, std::vector<Strip>& prints) {
  std::array<double, kTileRows> buffer{};
  std::array<Print, kTileRows> own{};
  for (Index j = 0; j < width; ++j) {
    const double* x = columns.read(j, begin, count, buffer.data());
    for (Index i = 0; i < count; ++i) own[i] = print_of(value_bits(x[i]));
    for (Index s = 0; s * kStripRows < count; ++s) {
      std::memcpy(&prints[s * width + j], &own[s * kStripRows], sizeof(Strip));
    }
  }
}

// What each row of a strip shares with a probe.
Strip shared_with(const Strip* prints, const Prints* wanted,
                  const std::vector<Prints>& worth) {
  Strip sum{};
  for (Index j = 0; j < length(worth); ++j) {
#pragma GCC unroll 8
    for (std::size_t v = 0; v < sum.size(); ++v) {
      sum[v] += worth[j] & (prints[j][v] == wanted[j]);
    }
  }
  return sum;
}

bool any_above(const Strip& shared, Print least) {
  Prints above{};
#pragma GCC unroll 8
  for (const Prints run : shared) above |= run > in_lanes(least);
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &above, sizeof above);
  return (halves[0] | halves[1]) != 0;
}

void meet_rows(const CaseColumns& columns, const Labels& distinct,
               const std::vector<std::uint64_t>& hash, const Wanted& wanted,
               std::vector<Probe>& probes, Workers& workers) {
  const auto meet = [&](Probe& probe, Index row, Print shared) {
    const Index k = distinct.class_of(row);
    if (shared <= probe.chance || k < 0 || row == probe.row) return;
    if (k != distinct.class_of(probe.row)) {
      probe.chance = shared;
      return;
    }
    Neighbours& alike = probe.by_shared[shared];
    if (++alike.count == 1 || hash[row] < hash[alike.example]) {
      alike.example = row;
    }
  };
  const Index width = length(wanted.worth);
  // Each thread takes some of the probes past all the rows.
  const Index parts = std::min<Index>(workers.threads(), length(probes));
  const auto meet_part = [&](Index part) {
    std::vector<Strip> prints(width * kTileRows / kStripRows);
    for (Index begin = 0; begin < columns.rows(); begin += kStripRows) {
      const Index left = columns.rows() - begin;
      if (begin % kTileRows == 0) {
        workers.checkpoint();
        read_prints(columns, width, begin, std::min(kTileRows, left), prints);
      }
      const Strip* own = &prints[begin % kTileRows / kStripRows * width];
      for (Index p = part; p < length(probes); p += parts) {
        const Strip shared =
            shared_with(own, &wanted.prints[p * width], wanted.worth);
        if (!any_above(shared, probes[p].chance)) continue;
        for (Index i = 0; i < std::min(kStripRows, left); ++i) {
          meet(probes[p], begin + i, shared[i / kLanes][i % kLanes]);
        }
      }
    }
  };
  workers.run(parts, static_cast<double>(columns.rows() * width), meet_part);
}

// Adds to each column the share of the probe's twins that agree in it. Those
// that lead chance by less than half as much as the nearest are no twins.
void add_votes(const CaseColumns& columns, const Probe& probe,
               std::vector<double>& votes) {
  const auto twins = probe.by_shared.upper_bound(
      static_cast<Print>(probe.chance + probe.lead() / 2));
  double count = 0;
  for (auto at = twins; at != probe.by_shared.end(); ++at) {
    count += at->second.count;
  }
  for (auto at = twins; at != probe.by_shared.end(); ++at) {
    for (Index j = 0; j < columns.size(); ++j) {
      if (columns.bits(j, probe.row) == columns.bits(j, at->second.example)) {
        votes[j] += at->second.count / count;
      }
    }
  }
}

}  // namespace

std::vector<Index> columns_of_twins(const CaseColumns& columns,
                                    const Labels& distinct,
                                    const std::vector<std::uint64_t>& hash,
                                    Sharing sharing, Workers& workers) {
  std::vector<Probe> probes = draw_probes(distinct, hash);
  if (length(probes) < kLeastVoters || columns.size() < 2) return {};
  const Wanted wanted = wanted_by(probes, columns, sharing);
  // Among columns of about one rarity, it would find what the count finds.
  const auto [least, most] =
      std::minmax_element(wanted.worth.begin(), wanted.worth.end(),
                          [](Prints a, Prints b) { return a[0] < b[0]; });
  if (sharing == Sharing::kByRarity && (*most)[0] < 2 * (*least)[0]) return {};
  meet_rows(columns, distinct, hash, wanted, probes, workers);
  std::stable_sort(
      probes.begin(), probes.end(),
      [](const Probe& a, const Probe& b) { return a.lead() > b.lead(); });
  const int clear_lead = probes[kLeastVoters - 1].lead();
  if (clear_lead <= 0) return {};
  std::vector<double> votes(columns.size());
  double voters = 0;
  for (const Probe& probe : probes) {
    if (2 * probe.lead() <= clear_lead) break;
    add_votes(columns, probe, votes);
    ++voters;
  }
  std::vector<Index> agreed;
  for (Index j = 0; j < columns.size(); ++j) {
    if (votes[j] >= kLeastAgreement * voters) agreed.push_back(j);
  }
  return agreed;
}

}  // namespace nbayes
