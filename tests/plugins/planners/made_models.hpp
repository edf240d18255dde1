// Models written row by row, and a way to hand one straight to a planner.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/model.hpp>

#include "growing_model.hpp"
#include "tests/support/testing.hpp"

namespace planner_tests {

using rlhost::framework::Solution;
using Vector = std::vector<double>;

struct Pair {
  double reward = 0;
  std::map<int, double> weights;  ///< Of each successor. The number of states is the end.
};

/// The pairs of each state. Episodes start in the first.
using Rows = std::vector<std::vector<Pair>>;

inline constexpr rlhost_criterion total{1, 0, 0}, average{1, 0, 1};
constexpr rlhost_criterion discounted(double discount) { return {discount, 0, 0}; }

class MadeModel : public GrowingModel {
 public:
  explicit MadeModel(const Rows& rows) {
    for (const std::vector<Pair>& pairs : rows) {
      for (std::int32_t rank = 0; rank < std::ssize(pairs); ++rank) {
        double sum = 0;
        for (const auto& [state, weight] : pairs[rank].weights) sum += weight;
        for (const auto& [state, weight] : pairs[rank].weights) add_outcome(state, weight / sum);
        close_pair(rank, pairs[rank].reward);
      }
      close_state();
    }
    close_model();
  }
};

/// A planner under a criterion, which takes any model.
class Planner {
 public:
  Planner(const std::string& type, const std::string& params, const rlhost_criterion& criterion) {
    rlhost::testing::Settings settings{"agents[0].type=" + type, "agents[0].params=" + params};
    settings.push_back(criterion.average != 0 ? "average=true"
                                              : rlhost::text("discount=", criterion.discount));
    if (criterion.horizon > 0) settings.push_back(rlhost::text("horizon=", criterion.horizon));
    const std::string manifest =
        R"({"environment": {"type": "table", "params": {"rows": [[0, 0, 0, 1, 0]]}}, "agents": [{}]})";
    agent_ = rlhost::testing::run(manifest, settings).results.at(0).job.agent;
  }

  /// The answer refers to the model.
  Solution operator()(const rlhost::Model& model, const Vector& policy = {}) const {
    return solve(*agent_, {std::shared_ptr<void>(), &model}, policy);
  }

 private:
  std::shared_ptr<const rlhost::framework::Agent> agent_;
};

/// A line of states. Each step pays `reward`, and goes up or down with these weights; going up from
/// the last ends the episode.
inline Rows line(int states, double up, double down, double reward) {
  Rows rows;
  for (int s = 0; s < states; ++s)
    rows.push_back({{reward, {{s + 1, up}, {std::max(s - 1, 0), down}}}});
  return rows;
}

}  // namespace planner_tests
