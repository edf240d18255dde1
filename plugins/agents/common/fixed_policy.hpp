// The policy that the host gives a learner, asked about each state once for all runs and threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <rlhost/math.hpp>
#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace common {

/// Copies share what is remembered.
class FixedPolicy {
 public:
  void prepare(const rlhost::Task& task) {
    policy_ = task.policy;
    actions_ = task.actions();
    asked_.resize(task.actions());
    // Otherwise the state index does not settle the answer.
    const bool by_state = !policy_.timed() && task.vector().empty();
    if (by_state && task.states() <= most_pairs / task.actions()) {
      memory_ = std::make_shared<Memory>(task.states(), task.actions());
      entries_ = memory_->entries.data();
    }
  }

  /// Of each action, `time` steps into the episode. Valid until the next call.
  std::span<const double> probabilities(const rlhost::Observation& observation, std::int64_t time) {
    if (entry(observation.state) < irregular) return ask(observation, time);
    return {&memory_->probabilities[observation.state * asked_.size()], asked_.size()};
  }

  RLHOST_INLINE int draw(const rlhost::Observation& observation, std::int64_t time,
                         rlhost::Random& random) {
    const std::uint64_t known = entry(observation.state);
    if (known <= irregular) [[unlikely]]
      return draw_slowly(observation, time, random);
    return draw_from(known, random.bits());
  }

  /// `draw` for a learner that follows the policy on every step, which lets it keep the time.
  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    time_ = observation.first ? 0 : time_ + 1;
    return draw(observation, time_, random);
  }

 private:
  static constexpr std::int64_t most_pairs = 1 << 24;
  // What is known of a state. Most policies take a favourite action, or with some chance any
  // action at all. Such an entry has the chance in its high bits, and `favourite + a` in the rest.
  static constexpr std::uint64_t unknown = 0, claimed = 1, irregular = 2, favourite = 3;
  static constexpr int action_bits = 24;
  static constexpr std::uint64_t action_mask = (1 << action_bits) - 1;

  struct Memory {
    Memory(std::int64_t states, int actions) : entries(states), probabilities(states * actions) {}
    std::vector<std::atomic<std::uint64_t>> entries;
    std::vector<double> probabilities;
  };

  [[nodiscard]] std::uint64_t entry(std::int64_t state) const {
    return entries_ == nullptr ? unknown : entries_[state].load(std::memory_order_acquire);
  }

  static std::uint64_t entry_for(std::span<const double> probabilities) {
    const auto [least, most] = std::minmax_element(probabilities.begin(), probabilities.end());
    const auto alike = std::count(probabilities.begin(), probabilities.end(), *least);
    if (alike + 1 < std::ssize(probabilities) || probabilities.size() + favourite > action_mask) {
      return irregular;
    }
    const double chance =
        rlhost::min(*least * static_cast<double>(probabilities.size()), 1 - 0x1p-53);
    return (static_cast<std::uint64_t>(chance * 0x1p64) & ~action_mask) + favourite +
           (most - probabilities.begin());
  }

  /// Without a branch, which would be mispredicted.
  [[nodiscard]] RLHOST_INLINE int draw_from(std::uint64_t known, std::uint64_t bits) const {
    const auto any = static_cast<int>(rlhost::index_from(bits, actions_));
    const auto liked = static_cast<int>((known & action_mask) - favourite);
    const std::int64_t below = rlhost::as_index((bits >> action_bits) - (known >> action_bits));
    return liked + ((any - liked) & static_cast<int>(below >> 63));
  }

  /// Draws as `draw` will, so that a run does not depend on what other runs have asked.
  [[gnu::noinline]] int draw_slowly(rlhost::Observation observation, std::int64_t time,
                                    rlhost::Random& random) {
    const bool is_irregular = entries_ == nullptr || entry(observation.state) == irregular;
    const std::span<const double> chances = probabilities(observation, time);
    const std::uint64_t known = is_irregular ? irregular : entry_for(chances);
    return known == irregular ? random.categorical(chances) : draw_from(known, random.bits());
  }

  [[gnu::noinline]] std::span<const double> ask(const rlhost::Observation& observation,
                                                std::int64_t time) {
    policy_.probabilities(observation, time, asked_);
    std::uint64_t expected = unknown;
    if (entries_ != nullptr &&
        entries_[observation.state].compare_exchange_strong(expected, claimed)) {
      std::copy(asked_.begin(), asked_.end(),
                &memory_->probabilities[observation.state * asked_.size()]);
      entries_[observation.state].store(entry_for(asked_), std::memory_order_release);
    }
    return asked_;
  }

  std::atomic<std::uint64_t>* entries_ = nullptr;
  std::int64_t time_ = 0, actions_ = 0;
  rlhost::GivenPolicy policy_;
  std::shared_ptr<Memory> memory_;
  std::vector<double> asked_;
};

}  // namespace common
