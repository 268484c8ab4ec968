#include "core/clusters/folds.h"

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <tuple>
#include <vector>

namespace nbayes {

void deal_folds(const Labels& labels, int folds, std::uint32_t seed,
                int* fold) {
  require(folds > 0, "There must be a fold.");
  const Index rows = labels.code.size;
  // The rows of one class and size draw their folds from one deck.
  struct Deck {
    std::vector<int> cards;
    Index drawn = 0;
  };
  std::vector<std::map<double, Deck, std::greater<>>> decks(labels.classes);
  for (Index i = 0; i < rows; ++i) {
    const Index k = labels.class_of(i);
    if (k >= 0) decks[k][labels.weight_of(i)].cards.push_back(0);
  }
  // A fold's size in the class, its size in all, and its number.
  using Load = std::tuple<double, double, int>;
  std::vector<Load> loads(folds);
  for (int f = 0; f < folds; ++f) loads[f] = {0, 0, f + 1};
  for (auto& by_size : decks) {
    for (Load& load : loads) std::get<0>(load) = 0;
    std::make_heap(loads.begin(), loads.end(), std::greater<>());
    for (auto& [size, deck] : by_size) {
      for (int& card : deck.cards) {
        std::pop_heap(loads.begin(), loads.end(), std::greater<>());
        auto& [in_class, in_all, number] = loads.back();
        in_class += size;
        in_all += size;
        card = number;
        std::push_heap(loads.begin(), loads.end(), std::greater<>());
      }
    }
  }
  // std::shuffle() differs between libraries, and a seed must not.
  std::mt19937 random(seed);
  for (Index i = 0; i < rows; ++i) {
    const Index k = labels.class_of(i);
    fold[i] = kMissingInt;
    if (k < 0) continue;
    auto& [cards, drawn] = decks[k][labels.weight_of(i)];
    const auto left = static_cast<std::uint64_t>(length(cards) - drawn);
    int& card = cards[drawn + static_cast<Index>((random() * left) >> 32U)];
    fold[i] = card;
    card = cards[drawn++];
  }
}

}  // namespace nbayes
