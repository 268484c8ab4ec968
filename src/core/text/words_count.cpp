// The text goes by in rounds. In each, threads look up what is known already,
// and the calling thread then adds what is new in the order of the text, so the
// numbering never depends on the threads.
#include <algorithm>
#include <utility>

#include "core/text/stop_phrases.h"
#include "core/text/text_pieces.h"
#include "core/text/words.h"

namespace nbayes {
namespace {

// Stands for the end of a document among pieces and among terms.
constexpr int kEnd = -2;
// Among terms, stop word w stands as kStopped - w until phrases are struck out.
constexpr int kStopped = -3;
// How far ahead of its use a slot is fetched.
constexpr Index kAhead = 12;
constexpr Index kBatch = 512;
constexpr const char* kBadWords = "The words found do not match the text.";

// A document, or some whole pieces of a long one.
struct Passage {
  std::string_view text;
  bool ends_document;
};

// A piece or a word that is yet to be numbered.
struct Snippet {
  Snippet(std::string_view text, Index place) : key(text), position(place) {}

  Dictionary::Key key;
  Index position;
};

struct Task {
  std::vector<Passage> passages;
  std::vector<int> pieces;
  std::vector<Snippet> unknown;
  std::vector<int> words;
};

// Visits each item once its key's slot is on the way to the cache.
template <typename Visit>
void each_fetched(const Dictionary& dictionary,
                  const std::vector<Snippet>& items, const Visit& visit) {
  const Index count = length(items);
  for (Index i = 0; i < count; ++i) {
    if (i + kAhead < count) dictionary.prefetch_key(items[i + kAhead].key);
    visit(items[i]);
  }
}

// Walks through UTF-8 by characters, and counts the lines it passes.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  // The offset in bytes after so many characters.
  std::size_t advance_to(Index characters) {
    require(characters >= passed_, kBadWords);
    for (; passed_ < characters; ++passed_) {
      require(offset_ < text_.size(), kBadWords);
      if (text_[offset_++] == '\n') ++lines_;
      while (offset_ < text_.size() && (text_[offset_] & 0xC0) == 0x80) {
        ++offset_;
      }
    }
    return offset_;
  }
  Index lines() const { return lines_; }

 private:
  std::string_view text_;
  std::size_t offset_ = 0;
  Index passed_ = 0;
  Index lines_ = 0;
};

class Counter {
 public:
  Counter(const std::vector<std::string_view>& documents,
          const WordSettings& settings, const WordFinder& find,
          Workers& workers)
      : documents_(documents),
        settings_(settings),
        find_(find),
        workers_(workers) {
    for (const std::string_view word : settings.stopwords) {
      counts_.words.insert(Dictionary::Key(word));
    }
    for (int word = 0; word < counts_.words.size(); ++word) {
      word_term_.push_back(kStopped - word);
    }
    for (const std::vector<std::string_view>& phrase : settings.stop_phrases) {
      require(!phrase.empty(), "A stop phrase has no words.");
      std::vector<int> words;
      words.reserve(phrase.size());
      for (const std::string_view word : phrase) {
        words.push_back(counts_.words.insert(Dictionary::Key(word)));
      }
      stop_phrases_.add(std::move(words));
    }
    word_term_.resize(counts_.words.size(), kNotFound);
  }

  WordCounts run() && {
    while (document_ < length(documents_)) {
      forget_if_full();
      deal_round();
      each_task([&](Task& task) { find_pieces(task); });
      learn_pieces();
      if (counts_.too_many_terms) break;
      each_task([&](Task& task) { spell_out(task); });
      join_words();
      if (counts_.too_many_terms) break;
      tally();
    }
    return std::move(counts_);
  }

 private:
  template <typename Visit>
  void each_task(const Visit& visit) {
    workers_.run(length(tasks_), 4.0 * static_cast<double>(round_bytes_),
                 [&](Index i) { visit(tasks_[i]); });
  }

  // Text with no spaces has few pieces that come again.
  void forget_if_full() {
    if (pieces_.bytes() <= settings_.remembered_bytes) return;
    pieces_ = Dictionary();
    piece_start_ = {0};
    piece_words_.clear();
  }

  void deal_round() {
    Index used = 0;
    round_bytes_ = 0;
    for (; used < settings_.round_tasks && document_ < length(documents_);
         ++used) {
      if (used == length(tasks_)) tasks_.emplace_back();
      round_bytes_ += deal_task(tasks_[used]);
    }
    tasks_.resize(used);
  }

  Index deal_task(Task& task) {
    task.passages.clear();
    Index bytes = 0;
    while (bytes < settings_.task_bytes && document_ < length(documents_)) {
      const std::string_view text = documents_[document_];
      const std::size_t end = piece_end(text, offset_ + settings_.task_bytes);
      const bool last = end == text.size();
      task.passages.push_back({text.substr(offset_, end - offset_), last});
      bytes += length(task.passages.back().text) + 1;
      offset_ = last ? 0 : end;
      if (last) ++document_;
    }
    return bytes;
  }

  void find_pieces(Task& task) const {
    task.pieces.clear();
    task.unknown.clear();
    // A small buffer stays in the cache.
    std::vector<Snippet> waiting;
    const auto look_up = [&] {
      each_fetched(pieces_, waiting, [&](const Snippet& piece) {
        task.pieces[piece.position] = pieces_.find(piece.key);
        if (task.pieces[piece.position] < 0) task.unknown.push_back(piece);
      });
      waiting.clear();
    };
    for (const Passage& passage : task.passages) {
      std::string_view rest = passage.text;
      for (auto piece = take_piece(rest); !piece.empty();
           piece = take_piece(rest)) {
        waiting.emplace_back(piece, length(task.pieces));
        task.pieces.push_back(kNotFound);
        if (length(waiting) == kBatch) look_up();
      }
      if (passage.ends_document) task.pieces.push_back(kEnd);
    }
    look_up();
  }

  void learn_pieces() {
    const Index known = pieces_.size();
    std::string lines;
    for (Task& task : tasks_) {
      each_fetched(pieces_, task.unknown, [&](const Snippet& piece) {
        const Index before = pieces_.size();
        task.pieces[piece.position] = pieces_.insert(piece.key);
        if (pieces_.size() == before) return;
        lines.append(1, '\n').append(piece.key.text);
      });
    }
    if (!lines.empty()) learn_words(find_(lines), known);
  }

  // The piece `known + i` follows line break `i`, counted from 0.
  void learn_words(const FoundWords& found, Index known) {
    require(found.first.size == found.last.size, kBadWords);
    Cursor cursor(found.text);
    std::vector<Snippet> words;
    for (Index i = 0; i < found.first.size && !counts_.too_many_terms; ++i) {
      const std::size_t begin = cursor.advance_to(Index{found.first[i]} - 1);
      const Index piece = known + cursor.lines() - 1;
      const std::size_t end = cursor.advance_to(found.last[i]);
      require(piece >= known && piece < pieces_.size(), kBadWords);
      words.emplace_back(found.text.substr(begin, end - begin), piece);
      if (length(words) < kBatch && i + 1 < found.first.size) continue;
      each_fetched(counts_.words, words,
                   [&](const Snippet& word) { add_word(word); });
      words.clear();
      workers_.checkpoint();
    }
    piece_start_.resize(pieces_.size() + 1, length(piece_words_));
  }

  // The word's `position` is the number of its piece.
  void add_word(const Snippet& found) {
    if (counts_.too_many_terms) return;
    piece_start_.resize(found.position + 1, length(piece_words_));
    const int word = counts_.words.insert(found.key);
    word_term_.resize(counts_.words.size(), kNotFound);
    int& term = word_term_[word];
    if (term == kNotFound) term = new_term({kNotFound, word});
    if (term >= 0 || !stop_phrases_.empty()) piece_words_.push_back(term);
  }

  int new_term(WordTerm term) {
    const Index id = length(counts_.terms);
    require(id < INT_MAX - 1, "The text has too many different terms.");
    counts_.terms.push_back(term);
    counts_.too_many_terms = static_cast<double>(id + 1) > settings_.most_terms;
    return static_cast<int>(id);
  }

  void spell_out(Task& task) const {
    task.words.clear();
    const Index count = length(task.pieces);
    for (Index at = 0; at < count; ++at) {
      if (at + 2 * kAhead < count) {
        prefetch(piece_start_.data(), task.pieces[at + 2 * kAhead]);
        prefetch(piece_words_.data(),
                 piece_start_[std::max(task.pieces[at + kAhead], 0)]);
      }
      const int piece = task.pieces[at];
      if (piece == kEnd) {
        task.words.push_back(kEnd);
        continue;
      }
      for (Index i = piece_start_[piece]; i < piece_start_[piece + 1]; ++i) {
        task.words.push_back(piece_words_[i]);
      }
    }
  }

  void strike_phrases(std::vector<int>& terms) {
    stop_phrases_.strike(terms, [&](int term) {
      return term >= 0 ? counts_.terms[term].word : kStopped - term;
    });
    terms.erase(std::remove_if(terms.begin(), terms.end(),
                               [](int term) { return term <= kStopped; }),
                terms.end());
  }

  // runs_[n][i] is the term of the n + 1 words that end at word i. Place 0
  // carries the last place of the round before.
  void join_words() {
    for (std::vector<int>& run : runs_) run = {run.back()};
    for (Task& task : tasks_) {
      if (!stop_phrases_.empty()) strike_phrases(task.words);
      runs_[0].insert(runs_[0].end(), task.words.begin(), task.words.end());
    }
    for (Index n = 1; n < settings_.ngrams && !counts_.too_many_terms; ++n) {
      if (n == length(runs_)) {
        const std::vector<int>& longest = runs_.back();
        if (*std::max_element(longest.begin(), longest.end()) == kEnd) break;
        runs_.push_back({kEnd});
      }
      lengthen(runs_[n - 1], runs_[n]);
    }
  }

  void lengthen(const std::vector<int>& shorter, std::vector<int>& run) {
    const std::vector<int>& words = runs_[0];
    const Index count = length(words);
    run.resize(count);
    const auto key = [&](Index i) {
      return std::uint64_t{static_cast<std::uint32_t>(shorter[i - 1])} << 32 |
             static_cast<std::uint32_t>(words[i]);
    };
    const auto find_known = [&](Index before) {
      const Index i = before + 1;
      if (i + kAhead < count) phrases_.prefetch_key(key(i + kAhead));
      const bool broken = shorter[before] == kEnd || words[i] == kEnd;
      run[i] = broken ? kEnd : phrases_.find(key(i));
    };
    workers_.run_each(count - 1, settings_.task_bytes,
                      20.0 * static_cast<double>(count), find_known);
    for (Index i = 1; i < count && !counts_.too_many_terms; ++i) {
      if (i + kAhead < count && run[i + kAhead] == kNotFound) {
        phrases_.prefetch_key(key(i + kAhead));
      }
      if (run[i] == kNotFound) run[i] = phrases_.find(key(i));
      if (run[i] != kNotFound) continue;
      run[i] = new_term({shorter[i - 1], counts_.terms[words[i]].word});
      phrases_.add(key(i), 0, run[i]);
    }
  }

  void tally() {
    seen_.resize(counts_.terms.size());
    for (Index i = 1; i < length(runs_[0]); ++i) {
      if (runs_[0][i] == kEnd) end_document();
      for (const std::vector<int>& run : runs_) {
        if (run[i] == kEnd) break;
        if (seen_[run[i]]++ == 0) present_.push_back(run[i]);
      }
    }
  }

  void end_document() {
    for (const int term : present_) {
      counts_.entries.push_back({term, settings_.binary ? 1 : seen_[term]});
      seen_[term] = 0;
    }
    require(length(counts_.entries) <= INT_MAX,
            "The text has more counts than a sparse matrix can hold. Fit a "
            "part of the rows, and add the others with nb_update().");
    counts_.sizes.push_back(static_cast<int>(present_.size()));
    present_.clear();
  }

  const std::vector<std::string_view>& documents_;
  const WordSettings& settings_;
  const WordFinder& find_;
  Workers& workers_;

  Index document_ = 0;
  std::size_t offset_ = 0;
  Index round_bytes_ = 0;
  std::vector<Task> tasks_;

  // Each piece's words, as terms. A stop word has no term.
  Dictionary pieces_;
  std::vector<Index> piece_start_{0};
  std::vector<int> piece_words_;
  std::vector<int> word_term_;
  StopPhrases stop_phrases_;
  KeyTable phrases_;
  std::vector<std::vector<int>> runs_{std::vector<int>{kEnd}};

  // The counts in the document under way, and the terms that have one.
  std::vector<int> seen_;
  std::vector<int> present_;
  WordCounts counts_;
};

}  // namespace

WordCounts count_words(const std::vector<std::string_view>& documents,
                       const WordSettings& settings, const WordFinder& find,
                       Workers& workers) {
  require(length(documents) <= INT_MAX, "There are too many documents.");
  require(settings.task_bytes > 0 && settings.round_tasks > 0,
          "A round must take some text.");
  return Counter(documents, settings, find, workers).run();
}

}  // namespace nbayes
