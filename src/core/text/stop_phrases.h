// Takes stop phrases, such as "new york" or "e-mail", out of a stream of words.
#ifndef NBAYES_CORE_TEXT_STOP_PHRASES_H_
#define NBAYES_CORE_TEXT_STOP_PHRASES_H_

#include <algorithm>
#include <utility>
#include <vector>

#include "core/runtime/base.h"

namespace nbayes {

class StopPhrases {
 public:
  void add(std::vector<int> words) {
    longest_ = std::max(longest_, length(words));
    const int first = words[0];
    if (first >= length(by_first_)) by_first_.resize(first + 1);
    by_first_[first].push_back(std::move(words));
  }
  bool empty() const { return by_first_.empty(); }

  // Replaces the next `items` of the stream by those that are in no phrase.
  // word_of(item) is negative for the end of a document. The last items wait
  // for the next call, if a phrase may yet begin among them.
  template <typename WordOf>
  void strike(std::vector<int>& items, const WordOf& word_of) {
    waiting_.insert(waiting_.end(), items.begin(), items.end());
    items.clear();
    const Index count = length(waiting_);
    Index ready = count;
    while (ready > 0 && count - ready < longest_ - 1 &&
           word_of(waiting_[ready - 1]) >= 0) {
      --ready;
    }
    for (Index i = 0; i < ready; ++i) {
      const int word = word_of(waiting_[i]);
      if (word >= 0 && word < length(by_first_)) {
        for (const std::vector<int>& phrase : by_first_[word]) {
          const bool found = length(phrase) <= count - i &&
                             std::equal(phrase.begin(), phrase.end(),
                                        &waiting_[i], [&](int own, int item) {
                                          return own == word_of(item);
                                        });
          if (found) struck_ = std::max(struck_, length(phrase));
        }
      }
      if (struck_ == 0) {
        items.push_back(waiting_[i]);
      } else {
        --struck_;
      }
    }
    waiting_.erase(waiting_.begin(), waiting_.begin() + ready);
  }

 private:
  std::vector<std::vector<std::vector<int>>> by_first_;
  Index longest_ = 0;
  std::vector<int> waiting_;
  Index struck_ = 0;  // How many more items lie in a phrase that has begun.
};

}  // namespace nbayes

#endif  // NBAYES_CORE_TEXT_STOP_PHRASES_H_
