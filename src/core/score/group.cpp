#include "core/score/group.h"

namespace nbayes {

FoundBits::FoundBits(const std::vector<Group>& groups) {
  for (const Group& group : groups) bits_.emplace_back(group.table.features());
}

std::vector<Finding> FoundBits::findings() const {
  std::vector<Finding> result;
  for (Index g = 0; g < length(bits_); ++g) {
    for (Index j = 0; j < length(bits_[g]); ++j) {
      const int found = bits_[g][j];
      if (found != 0) result.push_back({g, j, found});
    }
  }
  return result;
}

}  // namespace nbayes
