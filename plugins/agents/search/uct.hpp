// UCT (Kocsis and Szepesvári, 2006; Sutton and Barto, section 8.11). Each move is chosen by
// simulations from where the run stands. A simulation
//
//   selects   in the tree, each action once and then by  argmax Q(s, a) + c W √(ln N(s) / N(s, a))
//   expands   the tree by the first node outside it
//   rolls out to the end of the episode, or to the greatest depth
//   backs up  the discounted return, of which each Q on its way is the mean
//
// W is the range of the returns so far in this search, so that c does not depend on the units of
// the reward. The most visited action is played, and nothing is kept for the next move.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <rlhost/agent.hpp>

#include "rollout.hpp"
#include "tree.hpp"

namespace search {

class Uct {
 public:
  static constexpr auto name = "uct";
  static constexpr auto help = "Monte Carlo tree search in a copy of the environment, at each move";
  static constexpr std::uint64_t needs =
      RLHOST_NEEDS_DISCRETE_ACTIONS | RLHOST_NEEDS_SIMULATOR | RLHOST_SERVES_TWO_PLAYERS;

  void declare(rlhost::Parameters& p) {
    p.add("simulations", simulations_,
          "The simulations for each move; at least one for each action")
        .range(1, 10'000'000);
    p.add("c", c_, "The weight of the confidence bonus, as a share of the range of returns")
        .range(0, 1e100);
    p.add("depth", depth_, "The most steps in a simulation").range(1, 1'000'000);
    rollout_policy_.declare(p);
  }

  void prepare(rlhost::Task& task) {
    spaces_ = task;
    host_ = task.host;
    discount_ = task.discount;
    double weight = 1;
    for (int depth = 1; depth < depth_; ++depth) {
      weight *= discount_;
      if (weight < least_weight) depth_ = depth;
    }
    const int most_visits = std::max(simulations_, task.actions());
    tree_.prepare(task, most_visits);
    rollout_policy_.prepare(task);
    path_.resize(std::min(depth_, most_visits));
    std::vector<OfCount> table(most_visits + 1);
    for (int n = 1; n <= most_visits; ++n)
      table[n] = {1.0 / n, 1 / rlhost::sqrt(n), rlhost::sqrt(rlhost::log<double>(n))};
    of_count_ = std::make_shared<const std::vector<OfCount>>(std::move(table));
  }

  int act(const rlhost::Observation& observation, rlhost::Random& /*random*/) const {
    return best(observation);
  }
  static void learn(const rlhost::Transition& /*step*/, rlhost::Random& /*random*/) {}

  void policy(const rlhost::Observation& observation, std::span<double> out) const {
    std::fill(out.begin(), out.end(), 0.0);
    out[best(observation)] = 1;
  }
  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    for (const Edge& edge : search(observation)) out[edge.action] = side(observation) * edge.mean;
  }

 private:
  /// Rewards that are discounted below this are not simulated.
  static constexpr double least_weight = 1e-4;

  /// 1 / n, 1 / √n and √(ln n)
  struct OfCount {
    double inverse, inverse_root, root_of_log;
  };
  struct Move {
    Edge* edge;
    double reward, side;
  };

  /// The second player minimises the reward.
  static double side(const rlhost::Observation& observation) { return 1 - 2 * observation.player; }

  [[nodiscard]] int best(const rlhost::Observation& observation) const {
    const std::span<const Edge> edges = search(observation);
    return std::max_element(edges.begin(), edges.end(),
                            [](const Edge& a, const Edge& b) {
                              return a.visits != b.visits ? a.visits < b.visits : a.mean < b.mean;
                            })
        ->action;
  }

  /// Returns the root's edges.
  std::span<const Edge> search(const rlhost::Observation& observation) const {
    rlhost::Simulation ahead(spaces_, observation);
    Node& root = tree_.clear();
    tree_.add_edges(root, observation.legal);
    double low = rlhost::infinity;
    double high = -rlhost::infinity;
    for (int i = 0; i < std::max(simulations_, root.edge_count); ++i) {
      if (i > 0) ahead.restart();
      if (i % 256 == 255) host_.check_interrupt();
      const double result = simulate(ahead, root, c_ * (high > low ? high - low : 1));
      low = rlhost::min(result, low);
      high = rlhost::max(result, high);
    }
    return tree_.edges(root);
  }

  /// Returns its return.
  RLHOST_INLINE double simulate(rlhost::Simulation& ahead, Node& root, double bonus) const {
    int depth = 0;
    for (Node* node = &root; node != nullptr;) {
      if (node->edge_count == 0) tree_.add_edges(*node, ahead.observation().legal);
      Edge& edge = select(*node, bonus, ahead.random);
      const double mover = side(ahead.observation());
      path_[depth++] = {&edge, ahead.step(edge.action), mover};
      node = ahead.ended() || depth == depth_ ? nullptr : tree_.child(edge, ahead.observation());
    }

    double result = 0;
    double weight = 1;
    for (int step = depth; step < depth_ && !ahead.ended(); ++step, weight *= discount_)
      result += weight * ahead.step(rollout_policy_.act(ahead.observation(), ahead.random));

    while (depth > 0) {
      const auto [edge, reward, mover] = path_[--depth];
      result = reward + discount_ * result;
      const OfCount& n = (*of_count_)[++edge->visits];
      edge->mean += n.inverse * (mover * result - edge->mean);
      edge->uncertainty = n.inverse_root;
    }
    return result;
  }

  RLHOST_INLINE Edge& select(Node& node, double bonus, rlhost::Random& random) const {
    const std::span<Edge> edges = tree_.edges(node);
    const int n = node.visits++;
    if (n < node.edge_count) {
      // The untried actions come last. Their random order also settles later ties.
      std::swap(edges[n].action, edges[n + random.below(node.edge_count - n)].action);
      return edges[n];
    }
    const double weight = bonus * (*of_count_)[n].root_of_log;
    Edge* chosen = edges.data();
    double highest = -rlhost::infinity;
    for (Edge& edge : edges) {
      const double bound = edge.mean + weight * edge.uncertainty;
      chosen = bound > highest ? &edge : chosen;
      highest = rlhost::max(bound, highest);
    }
    return *chosen;
  }

  int simulations_ = 1000;
  double c_ = 1;
  int depth_ = 100;

  rlhost::Spaces spaces_;
  rlhost::Host host_{nullptr};
  double discount_ = 1;
  std::shared_ptr<const std::vector<OfCount>> of_count_;
  // Working space.
  mutable RolloutPolicy rollout_policy_;
  mutable Tree tree_;
  mutable std::vector<Move> path_;
};

}  // namespace search
