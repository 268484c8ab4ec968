// A model's groups and its fill, as the core reads them.
#ifndef NBAYES_BINDINGS_FILL_H_
#define NBAYES_BINDINGS_FILL_H_

#include <vector>

#include "bindings/convert.h"
#include "core/score/fill.h"

namespace nbayes {

// From a list of terms and one of their sources.
std::vector<Group> as_groups(SEXP terms, SEXP sources);
// NULL gives an empty one.
Fill as_fill(SEXP fill);

}  // namespace nbayes

#endif  // NBAYES_BINDINGS_FILL_H_
