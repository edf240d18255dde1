// Downsamples a large table for a report. It keeps every k-th value of some factors, so that the
// remaining states form a lattice that can be plotted.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rlhost::framework {

struct FactorSampling {
  std::int64_t count = 1;
  bool plotted = false;                ///< Plotted factors are the last to be downsampled heavily.
  std::vector<std::int64_t> pinned{};  ///< The indices of values that are always kept.
  std::int64_t stride = 1, phase = 0;

  [[nodiscard]] bool keeps(std::int64_t index) const;
};

/// Sets the strides, and returns the indices in `states` to keep. They include the state `anchor`,
/// and their count is at most about `target_count`.
std::vector<std::int64_t> downsample_states(std::vector<FactorSampling>& factors,
                                            std::span<const std::int64_t> states,
                                            std::int64_t anchor, double target_count);

}  // namespace rlhost::framework
