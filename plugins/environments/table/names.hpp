// Interns the names of states or actions, and assigns indices in order of first appearance.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rlhost/error.hpp>

namespace table {

/// A name with its hash, which the parser threads compute in parallel.
struct Name {
  explicit Name(std::string_view name)
      : text(name), hash(static_cast<std::uint32_t>(std::hash<std::string_view>()(name))) {}
  std::string_view text;
  std::uint32_t hash;
};

/// An open-addressing hash table. A large model makes a random look-up for each row, so a look-up
/// touches only two memory locations, which can be prefetched: a slot and an entry.
class NameTable {
 public:
  [[nodiscard]] int size() const { return size_; }

  /// Returns the name's index, and whether it is new.
  std::pair<int, bool> insert(Name name) {
    std::size_t slot_index = get_slot_index(name.hash);
    for (; slots_[slot_index].entry != empty_entry; slot_index = get_slot_index(slot_index + 1)) {
      const Slot slot = slots_[slot_index];
      if (slot.hash == name.hash && get_text(slot.entry) == name.text) {
        return {static_cast<int>(entries_[slot.entry]), false};
      }
    }
    const std::size_t entry = entries_.size();
    if (get_entry_end(entry, name.text.size()) >= empty_entry)
      throw rlhost::Invalid("the state or action names exceed the limit of 16 GB");
    slots_[slot_index] = {name.hash, static_cast<std::uint32_t>(entry)};
    entries_.resize(get_entry_end(entry, name.text.size()));
    entries_[entry] = size_++;
    entries_[entry + 1] = static_cast<std::uint32_t>(name.text.size());
    std::memcpy(&entries_[entry + 2], name.text.data(), name.text.size());
    if (size_ > std::ssize(slots_) / 2) grow();
    return {size_ - 1, true};
  }

  // Unless these are inlined, GCC treats them as free of side effects and removes the calls.
  [[gnu::always_inline]] void prefetch_slot(Name name) const {
    __builtin_prefetch(&slots_[get_slot_index(name.hash)]);
  }
  [[gnu::always_inline]] void prefetch_entry(Name name) const {
    const std::uint32_t entry = slots_[get_slot_index(name.hash)].entry;
    if (entry != empty_entry) __builtin_prefetch(&entries_[entry]);
  }

  /// Returns the names, each at the position that `position` gives for its index.
  template <class Position>
  [[nodiscard]] std::vector<std::string> list_names(Position position) const {
    std::vector<std::string> names(size_);
    for (std::size_t entry = 0; entry < entries_.size();
         entry = get_entry_end(entry, entries_[entry + 1])) {
      names[position(entries_[entry])] = get_text(entry);
    }
    return names;
  }

 private:
  static constexpr std::uint32_t empty_entry = UINT32_MAX;
  struct Slot {
    std::uint32_t hash = 0, entry = empty_entry;
  };

  static std::size_t get_entry_end(std::size_t entry, std::size_t length) {
    return entry + 3 + length / 4;
  }
  [[nodiscard]] std::string_view get_text(std::size_t entry) const {
    return {reinterpret_cast<const char*>(&entries_[entry + 2]), entries_[entry + 1]};
  }
  [[nodiscard]] std::size_t get_slot_index(std::size_t hash) const {
    return hash & (slots_.size() - 1);
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.entry == empty_entry) continue;
      std::size_t slot_index = get_slot_index(slot.hash);
      while (slots_[slot_index].entry != empty_entry) slot_index = get_slot_index(slot_index + 1);
      slots_[slot_index] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::vector<std::uint32_t> entries_;  // For each name: its index, its length and its bytes.
  int size_ = 0;
};

}  // namespace table
