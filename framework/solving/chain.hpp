// The Markov chain that a policy induces on a model. A policy has one probability per pair.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/model.hpp>

namespace rlhost::framework {

/// Calls visit(next, probability) for each outgoing transition; a successor may be repeated.
template <class Visit>
void for_each_transition(const Model& model, std::span<const double> policy, std::int64_t state,
                         Visit visit) {
  for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
    if (!(policy[pair] > 0)) continue;
    for (std::int64_t i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
      visit(model.next[i], policy[pair] * model.probability[i]);
    }
  }
}

/// Whether an episode from the start distribution terminates with probability 1.
bool is_proper_policy(const Model& model, std::span<const double> policy);

/// Returns the stationary distribution over non-terminal states, with a restart after each episode.
std::vector<double> compute_visit_distribution(const Model& model, std::span<const double> policy);

}  // namespace rlhost::framework
