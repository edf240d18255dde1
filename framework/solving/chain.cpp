#include "framework/solving/chain.hpp"

#include <cmath>
#include <utility>

#include "framework/base/services.hpp"

namespace rlhost::framework {

bool is_proper_policy(const Model& model, std::span<const double> policy) {
  // A forward search finds the reachable states, and a backward search those that can terminate.
  struct Edge {
    std::int64_t from, previous_edge;
  };
  std::vector<Edge> edges;
  std::vector<std::int64_t> last_edge_into(model.states + 1, -1);
  std::vector<std::uint8_t> is_reached(model.states + 1), can_terminate(model.states + 1);
  std::vector<std::int64_t> reached;
  const auto reach = [&](std::int64_t state) {
    if (std::exchange(is_reached[state], 1) == 0) reached.push_back(state);
  };
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (model.start[s] > 0) reach(s);
  }
  std::vector<std::int64_t> terminating;
  for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const std::int64_t state = reached[i];
    if (model.terminal(state)) {
      terminating.push_back(state);
      continue;
    }
    for_each_transition(model, policy, state, [&](std::int64_t next, double /*probability*/) {
      edges.push_back({state, last_edge_into[next]});
      last_edge_into[next] = std::ssize(edges) - 1;
      reach(next);
    });
  }
  for (std::size_t i = 0; i < terminating.size(); ++i) {
    for (std::int64_t edge = last_edge_into[terminating[i]]; edge >= 0;
         edge = edges[edge].previous_edge) {
      const std::int64_t from = edges[edge].from;
      if (std::exchange(can_terminate[from], 1) == 0) terminating.push_back(from);
    }
  }
  return terminating.size() == reached.size();
}

std::vector<double> compute_visit_distribution(const Model& model, std::span<const double> policy) {
  constexpr int max_sweep_count = 100'000;
  constexpr double tolerance = 1e-12;
  std::vector<double> distribution(model.start, model.start + model.states + 1);
  std::vector<double> next;
  double change = 1;
  for (int sweep = 0; sweep < max_sweep_count && change > tolerance; ++sweep) {
    // The lazy chain (I + P) / 2 converges even if P is periodic.
    next = distribution;
    double restart_mass = 0;
    for (std::int64_t s = 0; s <= model.states; ++s) {
      if (model.terminal(s)) {
        restart_mass += distribution[s];
      } else if (distribution[s] > 0) {
        for_each_transition(model, policy, s,
                            [&](std::int64_t to, double p) { next[to] += p * distribution[s]; });
      }
    }
    change = 0;
    for (std::int64_t s = 0; s <= model.states; ++s) {
      const double probability = (next[s] + restart_mass * model.start[s]) / 2;
      change += std::abs(probability - distribution[s]);
      distribution[s] = probability;
    }
  }
  if (change > tolerance)
    log_warning("the visit distribution did not converge, so the RMS weights are approximate");
  double nonterminal_mass = 0;
  for (std::int64_t s = 0; s <= model.states; ++s)
    nonterminal_mass += distribution[s] = model.terminal(s) ? 0 : distribution[s];
  distribution.pop_back();
  for (double& probability : distribution) probability /= nonterminal_mass;
  return distribution;
}

}  // namespace rlhost::framework
