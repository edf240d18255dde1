// Dyna-Q+ (Sutton and Barto, section 8.3): Dyna-Q that plans with the reward R + κ √τ for a pair
// last tried τ real steps ago. An untried action of a visited state is modelled as staying put for
// 0, and as last tried when the run began. The clock runs on across episodes.
#pragma once

#include <span>
#include <vector>

#include "dyna_q.hpp"

namespace dyna {

struct RecencyBonus {
  double kappa = 0.001;

  double clock = 0;
  std::vector<double> last_tried;  ///< For each entry of the model.
  std::vector<bool> visited;

  void declare(rlhost::Parameters& p) {
    p.add("kappa", kappa, "The weight κ of the bonus").range(0, 1e100);
  }

  void prepare(rlhost::Task& task) {
    last_tried = task.action_table();
    visited.resize(task.states());
  }

  /// `row` holds the state's action values.
  void visit(LearnedModel& model, std::int32_t state, std::span<const double> row) {
    if (visited[state]) return;
    visited[state] = true;
    const auto actions = static_cast<std::int32_t>(row.size());
    for (std::int32_t action = 0; action < actions; ++action) {
      if (row[action] != -rlhost::infinity) model.assume(state * actions + action, 0, state);
    }
  }

  void tried(std::int32_t entry) { last_tried[entry] = ++clock; }

  [[nodiscard]] double added_to(double reward, std::int64_t entry) const {
    return reward + kappa * rlhost::sqrt(clock - last_tried[entry]);
  }
};

struct DynaQPlus : Dyna<RecencyBonus> {
  static constexpr auto name = "dyna_q_plus";
  static constexpr auto help = "Dyna-Q with a planning bonus for what has long gone untried";
};

}  // namespace dyna
