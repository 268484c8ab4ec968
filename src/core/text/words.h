// Counts the words of documents. Finding words is left to the caller, who sees
// each distinct piece between spaces once: a small part of most texts.
#ifndef NBAYES_CORE_TEXT_WORDS_H_
#define NBAYES_CORE_TEXT_WORDS_H_

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/dictionary.h"
#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

// Text with as many lines as was given, and the first and last character of
// each word in it, in order and counted from 1. The views last until the next
// call of the finder.
struct FoundWords {
  std::string_view text;
  Span<const int> first;
  Span<const int> last;
};

// Runs on the calling thread, and throws if the lines are not UTF-8.
using WordFinder = std::function<FoundWords(std::string_view lines)>;

struct WordSettings {
  int ngrams = 1;
  bool binary = false;
  std::vector<std::string_view> stopwords;
  std::vector<std::vector<std::string_view>> stop_phrases;
  double most_terms = kInfinity;
  // These bound the memory, and change no result: the text that a thread takes
  // at once, the tasks between calls of the finder, and the pieces remembered.
  Index task_bytes = Index{1} << 16;
  Index round_tasks = 32;
  Index remembered_bytes = Index{1} << 24;
};

// A term is a word, or an earlier term followed by a word.
struct WordTerm {
  int before = kNotFound;
  int word = 0;
};

// A word that occurs only within stop phrases is a term with no counts.
struct WordCounts {
  struct Entry {
    int term;
    int count;
  };

  // Counting stops once there are too many terms.
  bool too_many_terms = false;

  Dictionary words;
  std::vector<WordTerm> terms;
  // The terms of each document in turn, and how many each has.
  std::deque<Entry> entries;
  std::vector<int> sizes;
};

WordCounts count_words(const std::vector<std::string_view>& documents,
                       const WordSettings& settings, const WordFinder& find,
                       Workers& workers);

// The terms in order of their words' bytes.
std::vector<int> sorted_terms(const WordCounts& counts);

// Appends the term's words, with spaces between them.
void append_term(const WordCounts& counts, int term, std::string& text);

// Fills a compressed-column matrix of documents by the terms in `order`.
void write_counts(const WordCounts& counts, const std::vector<int>& order,
                  Span<int> start, Span<int> row, Span<double> value,
                  Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_TEXT_WORDS_H_
