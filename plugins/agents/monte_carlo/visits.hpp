// Which of an episode's visits to a state, or to a state and action, are learned from.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <rlhost/parameters.hpp>
#include <rlhost/task.hpp>

namespace monte_carlo {

class Visits {
 public:
  void declare(rlhost::Parameters& p) {
    p.choice("visits", which_, {"first", "every"}, "Which visits in an episode are learned from");
  }

  void prepare(rlhost::Task& task, std::int64_t cells) {
    if (which_ == Which::first) last_seen_.resize(task.reserve(cells));
  }

  /// Whether a visit now is one to learn from.
  [[nodiscard]] bool counts(std::int64_t cell) const {
    return which_ == Which::every || last_seen_[cell] != episode_;
  }
  /// Says that too, and notes the visit.
  bool visit(std::int64_t cell) {
    return which_ == Which::every || std::exchange(last_seen_[cell], episode_) != episode_;
  }

  void forget() { ++episode_; }

 private:
  enum class Which { first, every };

  Which which_ = Which::first;
  std::int64_t episode_ = 1;
  std::vector<std::int64_t> last_seen_;
};

}  // namespace monte_carlo
