#include "core/text/text_pieces.h"

#include "core/runtime/base.h"

namespace nbayes {
namespace {

std::uint8_t byte_at(std::string_view text, std::size_t i) {
  return static_cast<std::uint8_t>(text[i]);
}

bool is_space(std::uint8_t byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

bool is_blank(std::uint8_t byte) { return byte == ' ' || byte == '\t'; }

// Whether one of Unicode's other spaces ends at `end`: U+1680, U+2000 to
// U+200A, U+205F or U+3000. The rules keep a run of spaces together.
bool follows_wide_space(std::string_view text, std::size_t end) {
  if (end < 3 || byte_at(text, end - 1) < 0x80) return false;
  const int bytes = byte_at(text, end - 3) << 16 | byte_at(text, end - 2) << 8 |
                    byte_at(text, end - 1);
  return bytes == 0xE19A80 || (bytes >= 0xE28080 && bytes <= 0xE2808A) ||
         bytes == 0xE2819F || bytes == 0xE38080;
}

// The first byte at or after `i` that is a space or below, or the text's size.
// Taking 8 bytes at once spares most words a branch on their length.
std::size_t next_low_byte(std::string_view text, std::size_t i) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (; i + 8 <= text.size(); i += 8) {
    auto bytes = load<std::uint64_t>(text.data() + i);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
      bytes = __builtin_bswap64(bytes);
    // A borrow can mark more bytes, but none before the first.
    const std::uint64_t low =
        (bytes - kOnes * (' ' + 1)) & ~bytes & kOnes * 128;
    if (low != 0) return i + __builtin_ctzll(low) / 8;
  }
  while (i < text.size() && byte_at(text, i) > ' ') ++i;
  return i;
}

// Whether a piece that reaches the white space at `i` ends there.
bool ends_piece(std::string_view text, std::size_t i) {
  if (text[i] != ' ') return true;
  return !is_blank(byte_at(text, i - 1)) && !follows_wide_space(text, i);
}

}  // namespace

std::size_t piece_end(std::string_view text, std::size_t from) {
  for (std::size_t i = next_low_byte(text, from); i < text.size();
       i = next_low_byte(text, i + 1)) {
    if (is_space(byte_at(text, i)) && i > 0 && ends_piece(text, i)) return i;
  }
  return text.size();
}

std::string_view take_piece(std::string_view& text) {
  std::size_t first = 0;
  while (first < text.size() && is_space(byte_at(text, first))) ++first;
  const std::size_t end = piece_end(text, first);
  // An accent or a joiner belongs to the space before it. Which characters
  // those are is for Unicode's tables to say, but none is ASCII.
  if (first < end && byte_at(text, first) >= 0x80) {
    while (first > 0 && is_blank(byte_at(text, first - 1))) --first;
  }
  const std::string_view piece = text.substr(first, end - first);
  text.remove_prefix(end);
  return piece;
}

}  // namespace nbayes
