// From the counts of each document to a matrix with its terms in order.
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/text/words.h"

namespace nbayes {
namespace {

// Each word's place in order of bytes.
std::vector<int> word_ranks(const Dictionary& words) {
  // Most comparisons end within the first bytes, which lie beside the number.
  std::vector<std::pair<std::uint64_t, int>> order(words.size());
  for (int word = 0; word < words.size(); ++word) {
    const std::string_view text = words.text(word);
    std::uint64_t head = 0;
    for (std::size_t i = 0; i < 8; ++i) {
      head = head << 8 |
             (i < text.size() ? static_cast<std::uint8_t>(text[i]) : 0U);
    }
    order[word] = {head, word};
  }
  std::sort(order.begin(), order.end(), [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    return words.text(a.second) < words.text(b.second);
  });
  std::vector<int> rank(order.size());
  for (int i = 0; i < length(order); ++i) rank[order[i].second] = i;
  return rank;
}

}  // namespace

// The terms form a tree, each under the term before its last word. It is walked
// depth first.
std::vector<int> sorted_terms(const WordCounts& counts) {
  const std::vector<int> rank = word_ranks(counts.words);
  const Index count = length(counts.terms);
  // The children of term t lie from start[t + 1] to start[t + 2].
  std::vector<int> start(count + 3);
  for (const WordTerm& term : counts.terms) ++start[term.before + 3];
  std::partial_sum(start.begin(), start.end(), start.begin());
  std::vector<std::pair<int, int>> children(count);
  for (int id = 0; id < count; ++id) {
    const WordTerm& term = counts.terms[id];
    children[start[term.before + 2]++] = {rank[term.word], id};
  }
  std::vector<int> order;
  order.reserve(count);
  for (std::vector<int> pending{kNotFound}; !pending.empty();) {
    const int term = pending.back();
    pending.pop_back();
    if (term != kNotFound) order.push_back(term);
    const auto first = children.begin() + start[term + 1];
    auto last = children.begin() + start[term + 2];
    std::sort(first, last);
    while (last != first) pending.push_back((--last)->second);
  }
  return order;
}

void append_term(const WordCounts& counts, int term, std::string& text) {
  // Backwards, since a term knows its last word.
  const Index begin = length(text);
  for (int id = term; id != kNotFound; id = counts.terms[id].before) {
    const std::string_view word = counts.words.text(counts.terms[id].word);
    if (id != term) text.push_back(' ');
    text.append(word.rbegin(), word.rend());
  }
  std::reverse(text.begin() + begin, text.end());
}

void write_counts(const WordCounts& counts, const std::vector<int>& order,
                  Span<int> start, Span<int> row, Span<double> value,
                  Workers& workers) {
  const Index terms = length(counts.terms);
  const Index entries = length(counts.entries);
  require(length(order) == terms && start.size == terms + 1 &&
              row.size == entries && value.size == entries,
          "The matrix does not fit the counts.");
  // Each part of the documents writes its own stretch of every column.
  const Index parts = entries < 4 * terms ? 1 : std::min(workers.threads(), 4);
  const Index per_part = ceil_div(length(counts.sizes), parts);
  const auto each_entry = [&](const auto& visit) {
    workers.run(parts, 4.0 * static_cast<double>(entries), [&](Index part) {
      const Index first = std::min(length(counts.sizes), part * per_part);
      const Index last = std::min(length(counts.sizes), first + per_part);
      auto entry = counts.entries.begin() +
                   std::accumulate(counts.sizes.begin(),
                                   counts.sizes.begin() + first, Index{0});
      for (Index document = first; document < last; ++document) {
        for (int i = 0; i < counts.sizes[document]; ++i) {
          visit(part * terms + entry->term, document, entry->count);
          ++entry;
        }
        if (document % 1024 == 0) workers.checkpoint();
      }
    });
  };
  std::vector<int> next(parts * terms);
  each_entry([&](Index cell, Index, int) { ++next[cell]; });
  int filled = 0;
  for (Index j = 0; j < terms; ++j) {
    start[j] = filled;
    for (Index part = 0; part < parts; ++part) {
      filled += std::exchange(next[part * terms + order[j]], filled);
    }
  }
  start[terms] = filled;
  each_entry([&](Index cell, Index document, int count) {
    row[next[cell]] = static_cast<int>(document);
    value[next[cell]++] = count;
  });
}

}  // namespace nbayes
