// Policy improvement with lookahead. A greedy step moves the boundary between two actions' regions
// by one state, so on a chain policy iteration would need as many iterations as there are states.
// These steps pass each improvement on to the states that lead to it.
//
// Each works on x, a lower bound on how much the values will rise, which starts at 0. A pair's
// margin is its advantage less its noise, and 0 for the current choice, so that ties cannot cycle.
#pragma once

#include <optional>

#include "../graph/ordering.hpp"
#include "../linear/row_reducer.hpp"
#include "values.hpp"

namespace planners {

/// What remains to be gained by changing a policy.
struct Improvement {
  double max_excess = 0;    ///< The most by which an advantage exceeds its noise.
  bool is_rounding = true;  ///< Whether every excess is comparable with its rounding error.

  void merge(const Improvement& other) {
    max_excess = std::max(max_excess, other.max_excess);
    is_rounding &= other.is_rounding;
  }
};

class PolicyImprover {
 public:
  /// The threshold for the margins, if the iteration ends once no advantage exceeds `threshold`. An
  /// elimination sweep charges it on each of up to n² steps of a random walk. If that added up to
  /// more than `threshold`, each sweep would stop short, and the iteration would be slow to end.
  [[nodiscard]] double get_margin_threshold(const Mdp& mdp, double threshold) const {
    const auto state_count = static_cast<double>(mdp.states);
    const bool eliminates = step_count_ >= greedy_step_count && !is_wide_;
    return eliminates ? threshold / (state_count * state_count) : threshold;
  }

  /// Computes the margins. The result is for the noise at `stop_threshold`.
  Improvement compute_margins(const Mdp& mdp, const PreciseValues& values, const Choices& choices,
                              double margin_threshold, double stop_threshold) {
    mdp.work->charge(2 * mdp.get_sweep_work());
    margins_.resize(mdp.pairs());
    const auto compute_chunk = [&](Index begin, Index end) {
      Improvement found;
      for (Index s = begin; s < end; ++s) {
        for (const Index pair : mdp.get_pairs(s)) {
          margins_[pair] = 0;
          if (mdp.get_rank(s, pair) == choices[s]) continue;
          const PreciseAdvantage advantage = compute_advantage(mdp, values, s, pair);
          margins_[pair] = advantage.value - advantage.get_noise(values[s], margin_threshold);
          const double excess = advantage.value - advantage.get_noise(values[s], stop_threshold);
          found.merge({excess, excess <= 1000 * advantage.error});
        }
      }
      return found;
    };
    return parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), compute_chunk);
  }

  /// Improves the policy for which the margins were last computed.
  void improve(const Mdp& mdp, Choices& choices) {
    const Index evaluation_work = mdp.work->get_total() - work_at_last_step_;
    take_step(mdp, choices, evaluation_work);
    work_at_last_step_ = mdp.work->get_total();
  }

 private:
  /// Many models need only a few greedy steps, which are cheaper than finding an order.
  static constexpr int greedy_step_count = 2;

  void take_step(const Mdp& mdp, Choices& choices, Index evaluation_work) {
    // An elimination sweep takes x to be 0 in later states, which biases its choice among near
    // ties. So a greedy step follows each.
    const bool follows_elimination = ++step_count_ % 2 == 0 && !is_wide_;
    if (step_count_ <= greedy_step_count || follows_elimination)
      return improve_greedily(mdp, choices);
    if (!order_) order_.emplace(build_state_graph(mdp));
    LevelOrder& order = *order_;
    order.reverse();
    if (!is_wide_) {
      if (improve_by_elimination(mdp, order, choices)) return;
      is_wide_ = true;
      mdp.work->log_handover("the model is too wide for elimination sweeps; trying Gauss-Seidel");
    }
    // Half as much work as the evaluation took: more would cost more than the iterations it saves.
    improve_by_gauss_seidel(mdp, order, choices,
                            std::clamp<Index>(evaluation_work / mdp.get_sweep_work() / 2, 4, 64));
  }

  /// Selects the pair with the largest rise. The current choice wins within rounding.
  template <class GetRise>
  static double choose_pair(const Mdp& mdp, Index s, std::int32_t& choice,
                            const GetRise& get_rise) {
    const Index current = mdp.first_pair[s] + choice;
    double best = get_rise(current);
    for (const Index pair : mdp.get_pairs(s)) {
      if (pair == current) continue;
      const double rise = get_rise(pair);
      if (!(rise > best + 1e-9 * std::abs(best))) continue;
      best = rise;
      choice = mdp.get_rank(s, pair);
    }
    return best;
  }

  void improve_greedily(const Mdp& mdp, Choices& choices) const {
    for (Index s = 0; s < mdp.states; ++s) {
      if (!mdp.terminal(s))
        choose_pair(mdp, s, choices[s], [&](Index pair) { return margins_[pair]; });
    }
  }

  /// Value iteration on x, in place and in alternating directions.
  void improve_by_gauss_seidel(const Mdp& mdp, LevelOrder& order, Choices& choices,
                               Index sweep_count) {
    Vector rises(mdp.states + 1, 0.0);
    for (Index sweep = 0; sweep < sweep_count; ++sweep) {
      mdp.work->charge(mdp.get_sweep_work());
      if (sweep > 0) order.reverse();
      for (const State s : order.nodes) {
        if (mdp.terminal(s)) continue;
        rises[s] = choose_pair(mdp, s, choices[s], [&](Index pair) {
          double inflow = 0, move_probability = 0;
          for (const Index i : mdp.get_outcomes(pair)) {
            const double probability = mdp.next[i] == s ? 0 : mdp.probability[i];
            inflow += probability * rises[mdp.next[i]];
            move_probability += probability;
          }
          const double pivot = mdp.discount_gap + mdp.discount * move_probability;
          return pivot > 0 ? (margins_[pair] + mdp.discount * inflow) / pivot : -infinity;
        });
      }
    }
  }

  /// Eliminates the states in order, and chooses each one's action given the exact response of all
  /// earlier states (Brennan and Schwartz, 1977). One sweep moves a boundary any distance. Returns
  /// false, and leaves `choices` alone, if the rows fill in.
  bool improve_by_elimination(const Mdp& mdp, const LevelOrder& order, Choices& choices) const {
    constexpr Index max_work_ratio = 32;  // To the work of a plain sweep.
    const std::vector<State> position = invert_order(order.nodes);
    RowReducer<double> reducer(mdp.states);
    ReducedRow<double> row;
    Vector rises;  // By position, if x is 0 in all later states.
    rises.reserve(mdp.states);
    Choices improved = choices;
    Index remaining_work = 10'000;
    for (const State s : order.nodes) {
      const auto reduce_pair = [&](Index pair) {
        double deficit = mdp.discount_gap;
        for (const Index i : mdp.get_outcomes(pair)) {
          if (mdp.terminal(mdp.next[i])) {
            deficit += mdp.discount * mdp.probability[i];
          } else {
            reducer.add(position[mdp.next[i]], mdp.discount * mdp.probability[i]);
          }
        }
        reducer.reduce(deficit, row);
        mdp.work->charge(2 * row.work);
        remaining_work += max_work_ratio * std::ssize(mdp.get_successors(pair)) - row.work;
        double inflow = margins_[pair];
        for (const Entry<double>& entry : row.lower) inflow += entry.weight * rises[entry.column];
        return inflow / (row.pivot += min_pivot);
      };
      if (mdp.terminal(s)) {
        reducer.reduce(1, row);
        rises.push_back(0);
      } else {
        choose_pair(mdp, s, improved[s], reduce_pair);
        rises.push_back(reduce_pair(mdp.first_pair[s] + improved[s]));
      }
      reducer.append(row);
      if (remaining_work < 0) return false;
    }
    choices = std::move(improved);
    return true;
  }

  static Graph build_state_graph(const Mdp& mdp) {
    mdp.work->charge(6 * mdp.get_sweep_work());
    return build_undirected_graph(mdp.states, [&](const auto& add) {
      std::vector<State> last_source(mdp.states, -1);
      for (State s = 0; s < mdp.states; ++s) {
        for (const State next : mdp.get_state_successors(s)) {
          if (!mdp.terminal(next) && std::exchange(last_source[next], s) != s) add(s, next);
        }
      }
    });
  }

  Vector margins_;
  std::optional<LevelOrder> order_;
  Index step_count_ = 0, work_at_last_step_ = 0;
  bool is_wide_ = false;
};

}  // namespace planners
