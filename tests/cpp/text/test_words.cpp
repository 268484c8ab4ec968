// Fuzzes the splitting, hashing and counting of words against a plain loop.
// NBAYES_FUZZ_ROUNDS in the environment makes the run longer.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include "core/text/text_pieces.h"
#include "core/text/words.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

using Strings = std::vector<std::string>;
// The count of each term, by document.
using Cells = std::map<std::string, std::map<int, double>>;

Index draw(Index count) {
  return static_cast<Index>(uniform(1, 0, static_cast<double>(count))[0]);
}

Index fuzz_rounds() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  const char* asked = std::getenv("NBAYES_FUZZ_ROUNDS");
  return asked == nullptr ? 300 : std::stol(asked);
}

// In place of ICU: words lie between white space and commas.
bool separates(char byte) {
  return byte == ' ' || byte == ',' || (byte >= '\t' && byte <= '\r');
}

struct CommaFinder {
  FoundWords operator()(std::string_view lines) {
    text = lines;
    first.clear();
    last.clear();
    int character = 0;
    bool inside = false;
    for (const char byte : text) {
      if ((byte & 0xC0) == 0x80) continue;
      ++character;
      if (!inside && !separates(byte)) {
        first.push_back(character);
        last.push_back(character);
      }
      inside = !separates(byte);
      if (inside) last.back() = character;
    }
    return {text, view(first), view(last)};
  }

  std::string text;
  std::vector<int> first;
  std::vector<int> last;
};

Cells plain_counts(const Strings& documents, const WordSettings& settings) {
  Cells cells;
  for (int row = 0; row < length(documents); ++row) {
    Strings words(1);
    for (const char byte : documents[row]) {
      if (separates(byte)) {
        words.emplace_back();
      } else {
        words.back() += byte;
      }
    }
    Strings dropped(settings.stopwords.begin(), settings.stopwords.end());
    dropped.emplace_back();
    for (const std::string& word : dropped) {
      words.erase(std::remove(words.begin(), words.end(), word), words.end());
    }
    for (Index i = 0; i < length(words); ++i) {
      std::string term;
      for (Index j = i; j < std::min(length(words), i + settings.ngrams); ++j) {
        term += (j > i ? " " : "") + words[j];
        double& count = cells[term][row];
        count = settings.binary ? 1 : count + 1;
      }
    }
  }
  return cells;
}

// Each document has its exact size, so AddressSanitizer sees a read past it.
WordCounts count(const Strings& documents, const WordSettings& settings,
                 Workers& workers, const WordFinder& find = CommaFinder()) {
  std::vector<std::vector<char>> bytes;
  std::vector<std::string_view> views;
  for (const std::string& document : documents) {
    bytes.emplace_back(document.begin(), document.end());
    views.emplace_back(bytes.back().data(), document.size());
  }
  return count_words(views, settings, find, workers);
}

Cells as_cells(const WordCounts& counts, Workers& workers) {
  const std::vector<int> order = sorted_terms(counts);
  std::vector<int> start(order.size() + 1);
  std::vector<int> row(counts.entries.size());
  Reals value(row.size());
  write_counts(counts, order, {start.data(), length(start)},
               {row.data(), length(row)}, {value.data(), length(value)},
               workers);
  Cells cells;
  for (Index j = 0; j < length(order); ++j) {
    std::string term;
    append_term(counts, order[j], term);
    expect(cells.empty() || cells.rbegin()->first < term, "terms out of order");
    std::map<int, double>& column = cells[term];
    for (int i = start[j]; i < start[j + 1]; ++i) {
      expect(i == start[j] || row[i - 1] < row[i], "rows out of order");
      column[row[i]] = value[i];
    }
  }
  return cells;
}

// Few letters make pieces that differ in one byte, at every size of key.
Strings random_documents(Index documents, Index longest) {
  static const Strings parts = {
      "a", "b",    "a",   "b",        "aaaaaaa",      " ",
      " ", "\n",   "\t",  "\xC3\xA9", "\xE3\x80\x80", "\xF0\x9F\x98\x80",
      ",", "\r\n", "   ", "\xCC\x81", "\xE2\x80\x83", "ababab!babababab"};
  Strings result(documents);
  for (std::string& document : result) {
    for (const double part : uniform(draw(longest + 1), 0, 18)) {
      document += parts[static_cast<Index>(part)];
    }
  }
  return result;
}

WordSettings random_settings() {
  WordSettings settings;
  settings.ngrams = static_cast<int>(1 + draw(4));
  settings.binary = draw(2) == 0;
  if (draw(2) == 0) settings.stopwords = {"a", "\xC3\xA9", "a", "never"};
  settings.task_bytes = 1 + draw(60);
  settings.round_tasks = 1 + draw(4);
  settings.remembered_bytes = draw(500);
  return settings;
}

const Test counts_match("words are counted as a plain loop does", [] {
  Workers workers = threaded_workers();
  for (Index round = 0; round < fuzz_rounds(); ++round) {
    const Strings documents = random_documents(draw(8), 60);
    const WordSettings settings = random_settings();
    expect(as_cells(count(documents, settings, workers), workers) ==
               plain_counts(documents, settings),
           "counts");
  }
});

const Test threads_agree("threads do not change the counts of words", [] {
  Strings documents = random_documents(1500, 40);
  documents.push_back(random_documents(1, 40000)[0]);
  for (int i = 0; i < 3000; ++i) documents.push_back(documents[i % 100]);
  WordSettings settings;
  settings.task_bytes = 4000;
  for (settings.ngrams = 1; settings.ngrams <= 2; ++settings.ngrams) {
    const Cells wanted = plain_counts(documents, settings);
    for (const int threads : {1, 3}) {
      Workers workers(threads, fastest_ops(), [] {});
      expect(as_cells(count(documents, settings, workers), workers) == wanted,
             "counts");
    }
  }
});

const Test damaged_bytes("bytes that are not UTF-8 reach the finder", [] {
  Workers workers = threaded_workers();
  for (Index round = 0; round < 10 * fuzz_rounds(); ++round) {
    Strings documents = random_documents(1 + draw(4), 10);
    std::string& last = documents.back().append("\xFF");
    last.insert(draw(length(last)), 1, static_cast<char>(draw(256)));
    const auto refuse = [](std::string_view lines) {
      require(lines.find('\xFF') == std::string_view::npos, "not UTF-8");
      return FoundWords{};
    };
    expect_rejected("not UTF-8", [&] {
      count_words({documents.begin(), documents.end()}, random_settings(),
                  refuse, workers);
    });
  }
});

const Test term_limit("counting stops at the limit of terms", [] {
  Workers workers = threaded_workers();
  for (Index round = 0; round < fuzz_rounds(); ++round) {
    const Strings documents = random_documents(4, 40);
    WordSettings settings = random_settings();
    const Index most = draw(60);
    settings.most_terms = static_cast<double>(most);
    const WordCounts counts = count(documents, settings, workers);
    const Index terms = length(plain_counts(documents, settings));
    expect(counts.too_many_terms == (terms > most), "refusal");
    expect(length(counts.terms) == std::min(terms, most + 1), "terms held");
  }
});

const Test bad_positions("positions outside the text are refused", [] {
  Workers workers = threaded_workers();
  const std::vector<std::pair<std::vector<int>, std::vector<int>>> cases = {
      {{2}, {9}},       {{0}, {2}}, {{1}, {2}}, {{kMissingInt}, {2}},
      {{3, 2}, {3, 2}}, {{2}, {}},  {{3}, {1}}};
  for (const auto& positions : cases) {
    expect_rejected("do not match", [&] {
      count({"ab"}, {}, workers, [&](std::string_view lines) {
        return FoundWords{lines, view(positions.first), view(positions.second)};
      });
    });
  }
});

const Test shared_keys("strings with one key are told apart", [] {
  // The last 8 bytes enter the key by exclusive or, so they can cancel a
  // change.
  const std::string first = "01234567abcdefgh";
  std::string second = "76543210abcdefgh";
  const Dictionary::Key unfit(second);
  const std::uint64_t tail = load<std::uint64_t>(&unfit.text[8]) ^ unfit.bits ^
                             Dictionary::Key(first).bits;
  std::memcpy(&second[8], &tail, sizeof tail);
  expect(Dictionary::Key(first).bits == Dictionary::Key(second).bits, "keys");
  Dictionary dictionary;
  expect(dictionary.insert(Dictionary::Key(first)) == 0, "first");
  expect(dictionary.insert(Dictionary::Key(second)) == 1, "second");
  expect(dictionary.find(Dictionary::Key(second)) == 1, "found");
});

}  // namespace
}  // namespace nbayes::testing
