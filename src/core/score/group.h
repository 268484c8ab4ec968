// Terms beside the data that they score, and what scoring finds in that data.
#ifndef NBAYES_CORE_SCORE_GROUP_H_
#define NBAYES_CORE_SCORE_GROUP_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "core/data/table.h"
#include "core/score/terms.h"

namespace nbayes {

struct Group {
  Terms terms;
  Table table;
};

// A feature whose values held something that the caller must report.
struct Finding {
  Index group;
  Index feature;
  int found;  // kFoundInfinite and kFoundNegative.
};

// The kFound bits of every feature, which any thread may add to.
class FoundBits {
 public:
  explicit FoundBits(const std::vector<Group>& groups);
  void add(Index group, Index feature, int found) {
    if (found != 0) bits_[group][feature] |= static_cast<std::uint8_t>(found);
  }
  std::vector<Finding> findings() const;

 private:
  std::vector<std::vector<std::atomic<std::uint8_t>>> bits_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_GROUP_H_
