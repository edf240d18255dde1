// A model that is written in order: outcomes make a pair, and pairs make a state.
#pragma once

#include <cstdint>
#include <vector>

#include <rlhost/model.hpp>

namespace planner_tests {

class GrowingModel : public rlhost::Model {
 public:
  GrowingModel() = default;
  GrowingModel(const GrowingModel&) = delete;
  GrowingModel& operator=(const GrowingModel&) = delete;

 protected:
  void add_outcome(std::int32_t successor, double chance) {
    next_.push_back(successor);
    probability_.push_back(chance);
  }
  void close_pair(std::int32_t its_action, double its_reward) {
    action_.push_back(its_action);
    reward_.push_back(its_reward);
    first_outcome_.push_back(std::ssize(next_));
  }
  void close_state() {
    observation_.push_back(states++);
    first_pair_.push_back(std::ssize(reward_));
  }
  /// Episodes start in the first state.
  void close_model() {
    start_.assign(states + 1, 0);
    start_[0] = 1;
    size = sizeof(rlhost_model);
    observation = observation_.data();
    start = start_.data();
    first_pair = first_pair_.data();
    action = action_.data();
    reward = reward_.data();
    first_outcome = first_outcome_.data();
    next = next_.data();
    probability = probability_.data();
  }

 private:
  std::vector<std::int64_t> observation_, first_pair_{0}, first_outcome_{0};
  std::vector<std::int32_t> action_, next_;
  std::vector<double> start_, reward_, probability_;
};

}  // namespace planner_tests
