// Tables of values, policies and visits, and the list of states that indexes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <rlhost/model.hpp>

#include "framework/plugin_api/batch.hpp"
#include "framework/plugin_api/environment.hpp"
#include "framework/plugin_api/policy.hpp"

namespace rlhost::framework {

/// A Model in which only the states and their pairs need to be set.
using StateList = SharedModel;

/// Takes ownership of the arrays that abi.h describes for a model.
StateList make_state_list(std::vector<std::int64_t> observation,
                          std::vector<std::int64_t> first_pair, std::vector<std::int32_t> action);

/// Returns the number of actions, or of coordinates of a real action.
int get_pair_count_per_state(const Spaces& spaces);

/// Lists every state index with every action, for an environment that has no model.
StateList make_full_state_list(std::int64_t state_count, int action_count);

/// Writes a listed state, with its legal actions, into a lane.
void write_observation(const Model& list, std::int64_t state, const Spaces& spaces, Batch& batch,
                       std::int64_t lane);

/// A learner's estimates or a planner's solution. An unavailable table is empty.
struct StateTables {
  std::vector<double> values;         ///< [state]
  std::vector<double> action_values;  ///< [pair]
  std::vector<double> policy;         ///< [pair], or [stage][pair] over a horizon; or real actions
  std::vector<double> visits;         ///< [pair]

  /// Calls visit(name, member pointer) for each table.
  template <class Visit>
  static void for_each_member(Visit visit) {
    visit("values", &StateTables::values);
    visit("action_values", &StateTables::action_values);
    visit("policy", &StateTables::policy);
    visit("visits", &StateTables::visits);
  }

  void add(const StateTables& other);
};

/// Wraps [stage][pair] probabilities. An unlisted state throws an InputError that names `source`.
SharedPolicy make_table_policy(StateList list, std::vector<double> probabilities,
                               const Spaces& spaces, std::string source);

// If observations are one or two bounded real numbers, a learner's tables are sampled on a uniform
// grid, whose points act as states. Such tables can be plotted, but not run or loaded.

/// False if the legal actions or the player vary, because a point does not determine them.
bool uses_sample_grid(const Spaces& spaces);

/// Returns one factor per coordinate, which indexes the points from the lower to the upper bound.
std::vector<rlhost_factor> make_sample_factors(const Spaces& spaces);

/// Lists every point. Its pairs are the actions, or the coordinates of a real action.
StateList make_sample_states(const Spaces& spaces);

/// Writes the coordinates of a point.
void get_sample_coordinates(const Spaces& spaces, std::int64_t point, double* vector);

}  // namespace rlhost::framework
