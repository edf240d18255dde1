// The states found while enumerating a problem, ranked in ascending order of their index.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace rlhost::detail {

/// The set is a bitmap if the index range is small enough, and a hash table otherwise.
class StateSet {
 public:
  explicit StateSet(std::int64_t index_count)
      : bitmap_(index_count <= max_bitmap_size ? (index_count + 63) / 64 : 0) {}

  [[nodiscard]] bool contains(std::int64_t state) const {
    if (bitmap_.empty()) return ranks_.contains(state);
    return ((bitmap_[state / 64].bits >> (state % 64)) & 1) != 0;
  }

  /// Returns whether the state is new.
  bool insert(std::int64_t state) {
    if (bitmap_.empty()) return ranks_.try_emplace(state).second;
    const bool known = contains(state);
    bitmap_[state / 64].bits |= std::uint64_t{1} << (state % 64);
    return !known;
  }

  /// Assigns each state its rank. `sorted_states` must list the whole set in ascending order.
  void assign_ranks(const std::vector<std::int64_t>& sorted_states) {
    for (auto i = static_cast<std::int32_t>(sorted_states.size()); i-- > 0;) {
      (bitmap_.empty() ? ranks_[sorted_states[i]] : bitmap_[sorted_states[i] / 64].first_rank) = i;
    }
  }

  [[nodiscard]] std::int32_t get_rank(std::int64_t state) const {
    if (bitmap_.empty()) return ranks_.at(state);
    const Word& word = bitmap_[state / 64];
    return word.first_rank + std::popcount(word.bits & ((std::uint64_t{1} << (state % 64)) - 1));
  }

 private:
  static constexpr std::int64_t max_bitmap_size = std::int64_t{1} << 28;
  struct Word {
    std::uint64_t bits = 0;
    std::int32_t first_rank = 0;
  };
  std::vector<Word> bitmap_;
  std::unordered_map<std::int64_t, std::int32_t> ranks_;
};

}  // namespace rlhost::detail
