// Hash tables that number their keys. Any number of threads may find, as long
// as none adds.
#ifndef NBAYES_CORE_DATA_DICTIONARY_H_
#define NBAYES_CORE_DATA_DICTIONARY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/runtime/base.h"

namespace nbayes {

inline constexpr int kNotFound = -1;

// Open addressing over 64-bit keys, each with a size that is part of the key.
class KeyTable {
 public:
  void prefetch_key(std::uint64_t key) const {
    prefetch(slots_.data(), static_cast<Index>(home(key)));
  }

  // `matches(id)` tells apart the entries that share a key.
  template <typename Matches>
  int find(std::uint64_t key, std::uint32_t size,
           const Matches& matches) const {
    for (std::size_t i = home(key);; i = (i + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[i];
      if (slot.id == kNotFound) return kNotFound;
      if (slot.key == key && slot.size == size && matches(slot.id)) {
        return slot.id;
      }
    }
  }

  int find(std::uint64_t key) const {
    return find(key, 0, [](int /*id*/) { return true; });
  }

  void add(std::uint64_t key, std::uint32_t size, int id) {
    if (2 * ++used_ > slots_.size()) {
      std::vector<Slot> old(2 * slots_.size());
      std::swap(old, slots_);
      ++bits_;
      for (const Slot& slot : old) {
        if (slot.id != kNotFound) place(slot);
      }
    }
    place({key, size, id});
  }

  static std::uint64_t mix(std::uint64_t value) {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    value *= kGoldenRatio;
    return (value ^ (value >> 32)) * kGoldenRatio;
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t size = 0;
    int id = kNotFound;
  };

  std::size_t home(std::uint64_t key) const { return mix(key) >> (64 - bits_); }

  void place(const Slot& slot) {
    std::size_t i = home(slot.key);
    while (slots_[i].id != kNotFound) i = (i + 1) & (slots_.size() - 1);
    slots_[i] = slot;
  }

  int bits_ = 10;  // Roomy, so that a column's few labels seldom collide.
  std::size_t used_ = 0;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << bits_);
};

// Numbers strings from 0 in the order of their arrival, and keeps their bytes.
class Dictionary {
 public:
  // A string of up to 8 bytes is its own key, so finding it reads only a slot.
  struct Key {
    explicit Key(std::string_view string) : text(string) {
      const std::size_t size = text.size();
      const char* at = text.data();
      if (size > 8) {
        for (std::size_t i = 0; i + 8 < size; i += 8) {
          bits = KeyTable::mix(bits ^ load<std::uint64_t>(at + i));
          bits ^= bits >> 29;
        }
        bits ^= load<std::uint64_t>(at + size - 8);
      } else if (size >= 4) {
        bits = std::uint64_t{load<std::uint32_t>(at)} << 32 |
               load<std::uint32_t>(at + size - 4);
      } else if (size > 0) {
        bits = load<std::uint8_t>(at) << 16 |
               load<std::uint8_t>(at + size / 2) << 8 |
               load<std::uint8_t>(at + size - 1);
      }
    }

    std::string_view text;
    std::uint64_t bits = 0;
  };

  void prefetch_key(const Key& key) const { table_.prefetch_key(key.bits); }

  int find(const Key& key) const {
    return table_.find(key.bits, size_of(key), [&](int id) {
      return key.text.size() <= 8 || text(id) == key.text;
    });
  }

  // The string's number, which is new if the string is.
  int insert(const Key& key) {
    const int found = find(key);
    if (found != kNotFound) return found;
    require(size() < INT_MAX, "The text has too many different words.");
    const int id = static_cast<int>(size());
    table_.add(key.bits, size_of(key), id);
    bytes_.append(key.text);
    start_.push_back(bytes_.size());
    return id;
  }

  // Valid until the next insert().
  std::string_view text(Index id) const {
    return {bytes_.data() + start_[id], start_[id + 1] - start_[id]};
  }
  Index size() const { return length(start_) - 1; }
  Index bytes() const { return length(bytes_); }

 private:
  static std::uint32_t size_of(const Key& key) {
    return static_cast<std::uint32_t>(key.text.size());
  }

  KeyTable table_;
  std::string bytes_;
  std::vector<std::size_t> start_{0};
};

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_DICTIONARY_H_
