#include "framework/report/downsampling.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace rlhost::framework {
namespace {

/// A screen cannot resolve more values of one factor.
constexpr std::int64_t max_factor_value_count = 5000;

/// Returns the factor whose stride should grow next, or null if each has only one value left.
FactorSampling* choose_factor_to_downsample(std::vector<FactorSampling>& factors) {
  const auto get_priority = [](const FactorSampling& factor) {
    const std::int64_t kept = (factor.count + factor.stride - 1) / factor.stride;
    return std::tuple(kept > 1, kept > (factor.plotted ? 100 : 4), !factor.plotted, kept);
  };
  const auto found = std::ranges::max_element(factors, {}, get_priority);
  return found->stride < found->count ? &*found : nullptr;
}

std::vector<std::int64_t> select_sampled_states(const std::vector<FactorSampling>& factors,
                                                std::span<const std::int64_t> states) {
  std::vector<std::int64_t> kept;
  for (std::int64_t s = 0; s < std::ssize(states); ++s) {
    std::int64_t rest = states[s];
    auto factor = factors.rbegin();
    for (; factor != factors.rend() && factor->keeps(rest % factor->count); ++factor)
      rest /= factor->count;
    if (factor == factors.rend()) kept.push_back(s);
  }
  return kept;
}

}  // namespace

bool FactorSampling::keeps(std::int64_t index) const {
  return stride == 1 || index % stride == phase || std::ranges::contains(pinned, index);
}

std::vector<std::int64_t> downsample_states(std::vector<FactorSampling>& factors,
                                            std::span<const std::int64_t> states,
                                            std::int64_t anchor, double target_count) {
  for (FactorSampling& factor : factors)
    factor.stride = (std::min(factor.count, std::ssize(states)) + max_factor_value_count - 1) /
                    max_factor_value_count;
  const auto estimate_count = [&] {
    auto count = static_cast<double>(states.size());
    for (const FactorSampling& factor : factors)
      count /= static_cast<double>(std::min(factor.stride, factor.count));
    return count;
  };
  // The estimate is too low if states cluster on the lattice or the pinned values, so retry.
  for (double limit = target_count;; limit /= 4) {
    while (choose_factor_to_downsample(factors) != nullptr && estimate_count() > limit) {
      FactorSampling& factor = *choose_factor_to_downsample(factors);
      factor.stride += std::min(1 + factor.stride / 8, factor.count - factor.stride);
    }
    std::int64_t rest = anchor;
    for (FactorSampling& factor : std::views::reverse(factors)) {
      factor.phase = rest % factor.count % factor.stride;
      rest /= factor.count;
    }
    std::vector<std::int64_t> kept = select_sampled_states(factors, states);
    if (static_cast<double>(kept.size()) <= 1.25 * target_count ||
        choose_factor_to_downsample(factors) == nullptr)
      return kept;
  }
}

}  // namespace rlhost::framework
