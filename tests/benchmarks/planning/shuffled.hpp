// Any model, with its states numbered at random.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <rlhost/model.hpp>
#include <rlhost/random.hpp>

#include "tests/plugins/planners/growing_model.hpp"

class Shuffled : public planner_tests::GrowingModel {
 public:
  explicit Shuffled(const rlhost::Model& model) {
    std::vector<std::int32_t> old_number(model.states);
    std::iota(old_number.begin(), old_number.end(), 0);
    rlhost::Random random = rlhost::Random::seeded(0);
    for (std::int64_t s = 1; s < model.states; ++s) {
      std::swap(old_number[s], old_number[random.below(s + 1)]);
    }
    std::vector<std::int32_t> new_number(model.states + 1, static_cast<std::int32_t>(model.states));
    for (std::int32_t s = 0; s < model.states; ++s) new_number[old_number[s]] = s;
    std::vector<std::pair<std::int32_t, double>> row;
    for (const std::int32_t s : old_number) {
      for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
        row.clear();
        for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
          row.emplace_back(new_number[model.next[i]], model.probability[i]);
        }
        std::sort(row.begin(), row.end());
        for (const auto& [successor, chance] : row) add_outcome(successor, chance);
        close_pair(model.action[pair], model.reward[pair]);
      }
      close_state();
    }
    close_model();
  }
};
