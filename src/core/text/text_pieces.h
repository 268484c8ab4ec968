// Cuts UTF-8 text at white space, into pieces whose words under Unicode's rules
// are the same alone, on a line of their own, as they are in place.
#ifndef NBAYES_CORE_TEXT_TEXT_PIECES_H_
#define NBAYES_CORE_TEXT_TEXT_PIECES_H_

#include <cstddef>
#include <string_view>

namespace nbayes {

// The first place at or after `from` where a piece ends, or the text's size.
std::size_t piece_end(std::string_view text, std::size_t from);

// Takes the first piece off `text`. It is empty once there is none, and never
// holds a line break.
std::string_view take_piece(std::string_view& text);

}  // namespace nbayes

#endif  // NBAYES_CORE_TEXT_TEXT_PIECES_H_
