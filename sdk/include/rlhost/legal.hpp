// Masks of legal actions, in the layout of a batch: a bit for each action, lowest first.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <rlhost/abi.h>
#include <rlhost/description.hpp>

namespace rlhost {

/// The actions allowed in one observation.
struct Legal {
  int actions = 0;
  const std::uint64_t* mask = nullptr;  ///< Null if every action is legal.

  [[nodiscard]] bool all() const { return mask == nullptr; }
  [[nodiscard]] bool operator()(int action) const {
    return all() || ((mask[action / 64] >> (action % 64)) & 1) != 0;
  }
};

inline Legal get_legal_actions(const Spaces& spaces, const rlhost_batch& batch, std::int64_t lane) {
  return {spaces.actions(), spaces.masked() ? batch.legal + lane * spaces.legal_words() : nullptr};
}

namespace detail {

/// Writes the mask at `index` in an array of masks. The constructor clears it.
class LegalMaskWriter {
 public:
  LegalMaskWriter(std::uint64_t* masks, std::int64_t index, int word_count)
      : mask_(masks + index * word_count) {
    std::fill_n(mask_, word_count, 0);
  }

  void allow(int action) { mask_[action / 64] |= std::uint64_t{1} << (action % 64); }
  void allow(std::span<const int> actions) {
    for (const int action : actions) allow(action);
  }

 private:
  std::uint64_t* mask_;
};

}  // namespace detail
}  // namespace rlhost
