#include "core/runtime/base.h"

namespace nbayes {

void fail(const char* message) { throw std::invalid_argument(message); }

}  // namespace nbayes
