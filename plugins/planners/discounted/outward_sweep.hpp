// A first guess for a model whose episodes travel a long way to a goal.
//
// States are layered by their distance from the goal. Value flows mostly outwards, so a layer
// hardly depends on those far beyond it. Gauss-Seidel sweeps therefore cover only a window of
// layers, which gains one on the outside at each sweep, and evicts those on the inside that have
// stopped changing. The window stays in cache, and a state needs as many backups as it is wide, not
// as the way is long.
#pragma once

#include <deque>

#include "../core/answer.hpp"
#include "../graph/ordering.hpp"

namespace planners {

/// Terminal states, the end and absorbing states, and then the rest by their distance from those.
inline Lists<State> find_goal_layers(const Mdp& mdp) {
  Lists<State> layers;
  for (State s = 0; s < mdp.states; ++s) {
    const auto next = mdp.get_state_successors(s);
    if (std::all_of(next.begin(), next.end(), [s](State t) { return t == s; }))
      layers.items.push_back(s);
  }
  if (layers.items.empty() && !mdp.can_end()) return layers;
  mdp.work->charge(3 * mdp.get_sweep_work());
  layers.items.reserve(mdp.states + 1);
  layers.items.push_back(static_cast<State>(mdp.states));
  layers.end_list();
  std::vector<State> mark;
  const Graph predecessors = Graph::collect(mdp.states + 1, [&](const auto& add) {
    mark.assign(mdp.states + 1, -1);
    for (State s = 0; s < mdp.states; ++s) {
      for (const State next : mdp.get_state_successors(s)) {
        if (std::exchange(mark[next], s) != s) add(next, s);
      }
    }
  });
  constexpr State visited = -2;
  for (const State s : layers.items) mark[s] = visited;
  for (Index i = 0; i < std::ssize(layers.items); ++i) {
    if (i == layers.first.back()) layers.end_list();
    for (const State s : predecessors[layers.items[i]]) {
      if (std::exchange(mark[s], visited) != visited) layers.items.push_back(s);
    }
  }
  return layers;
}

/// A copy of one layer's rows. States are numbered by their position in the layers, so that the
/// window is contiguous, and each row is solved for its own state.
class Layer {
 public:
  Layer(const Mdp& mdp, std::span<const State> states, const std::vector<State>& position)
      : first_position_(position[states[0]]), chosen_rows_(states.size()) {
    first_rows_.reserve(states.size() + 1);
    rows_.reserve(states.size() * (mdp.pairs() / mdp.states + 1) + 1);
    entries_.reserve(states.size() * (mdp.outcomes() / mdp.states + 1));
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (i + prefetch_distance < states.size())
        prefetch_element(mdp.first_pair, states[i + prefetch_distance]);
      if (i + prefetch_distance / 2 < states.size()) {
        prefetch_element(mdp.first_outcome, mdp.first_pair[states[i + prefetch_distance / 2]]);
        prefetch_element(mdp.reward, mdp.first_pair[states[i + prefetch_distance / 2]]);
      }
      if (i + 4 < states.size())
        mdp.prefetch_outcomes(mdp.first_outcome[mdp.first_pair[states[i + 4]]], 16);
      first_rows_.push_back(std::ssize(rows_));
      for (const Index pair : mdp.get_pairs(states[i])) add_row(mdp, states[i], pair, position);
    }
    first_rows_.push_back(std::ssize(rows_));
    rows_.push_back({0, 0, std::ssize(entries_)});
  }

  /// Backs up every action. Returns whether no value changed by more than `target` and rounding.
  bool maximise(Vector& values, double target) {
    bool is_converged = true;
    for (std::size_t i = 0; i < chosen_rows_.size(); ++i) {
      double best = -infinity;
      Index chosen = first_rows_[i];
      for (Index row = first_rows_[i]; row < first_rows_[i + 1]; ++row) {
        const double value = back_up(row, values);
        chosen = value > best ? row : chosen;
        best = std::max(best, value);
      }
      chosen_rows_[i] = chosen;
      const double previous = std::exchange(values[first_position_ + i], best);
      is_converged &= std::abs(best - previous) <= target + 4 * epsilon * std::abs(previous);
    }
    return is_converged;
  }

  /// Backs up only the actions that were last chosen.
  void evaluate(Vector& values) const {
    for (std::size_t i = 0; i < chosen_rows_.size(); ++i)
      values[first_position_ + i] = back_up(chosen_rows_[i], values);
  }

  [[nodiscard]] std::int32_t get_choice(std::size_t i) const {
    return static_cast<std::int32_t>(chosen_rows_[i] - first_rows_[i]);
  }

 private:
  struct Row {
    double reward, deficit;
    Index first_entry;
  };
  struct Successor {
    double weight;
    State position;
  };

  void add_row(const Mdp& mdp, State s, Index pair, const std::vector<State>& position) {
    double pivot = mdp.discount_gap;
    for (const Index i : mdp.get_outcomes(pair))
      pivot += mdp.next[i] == s ? 0 : mdp.discount * mdp.probability[i];
    const double scale = 1 / pivot;
    rows_.push_back({mdp.reward[pair] * scale, mdp.discount_gap * scale, std::ssize(entries_)});
    for (const Index i : mdp.get_outcomes(pair)) {
      if (mdp.next[i] != s)
        entries_.push_back({mdp.discount * mdp.probability[i] * scale, position[mdp.next[i]]});
    }
  }

  /// A move to a state that has no value yet counts as staying.
  [[nodiscard, gnu::always_inline]] double back_up(Index row, const Vector& values) const {
    const std::span successors(entries_.data() + rows_[row].first_entry,
                               entries_.data() + rows_[row + 1].first_entry);
    double sum = rows_[row].reward;
    for (const auto& [weight, position] : successors) sum += weight * values[position];
    if (!std::isnan(sum)) [[likely]]
      return sum;
    sum = rows_[row].reward;
    double pivot = rows_[row].deficit;
    for (const auto& [weight, position] : successors) {
      if (std::isnan(values[position])) continue;
      sum += weight * values[position];
      pivot += weight;
    }
    return sum / pivot;
  }

  Index first_position_;
  std::vector<Index> first_rows_, chosen_rows_;
  std::vector<Row> rows_;
  std::vector<Successor> entries_;
};

/// Replaces the answer's values and choices, aiming at residuals within `target`. Returns false,
/// and leaves them alone, if the model is not of this kind.
inline bool sweep_outwards(const Mdp& mdp, Answer& answer, double target) {
  constexpr Index min_window = 4, max_window = 64;
  // Choices settle long before values do.
  constexpr Index maximisation_interval = 4;
  if (mdp.states <= 128) return false;
  const Lists<State> layers = find_goal_layers(mdp);
  if (layers.size() < max_window / 4 || std::ssize(layers.items) <= mdp.states) return false;
  const char* method = mdp.work->begin_method("sweeps outwards from the goal");
  const std::vector<State> position = invert_order(layers.items);
  Vector values(mdp.states + 1, undefined);  // By position.
  Choices choices = answer.choices;
  for (const State s : layers[0]) {
    double& value = values[position[s]] = 0;
    if (mdp.terminal(s)) continue;
    const Index best = mdp.find_max_reward_pair(s);
    choices[s] = mdp.get_rank(s, best);
    value = mdp.reward[best] / mdp.discount_gap;
  }

  std::deque<Layer> window;  // From layer `inner` outwards.
  Index unconverged_count = 0;
  for (Index inner = 1, outer = 1; inner < layers.size(); ++outer) {
    const Index window_size =
        layers.first[std::min(outer + 1, layers.size())] - layers.first[inner];
    const Index sweep_work = window_size * (mdp.get_sweep_work() / mdp.states);
    if (!mdp.can_afford(16 * static_cast<double>(sweep_work))) return false;
    mdp.work->charge(sweep_work / 2);
    if (outer < layers.size()) window.emplace_back(mdp, layers[outer], position);
    for (Index index = inner; index <= std::min(outer, layers.size() - 1); ++index) {
      Layer& layer = window[index - inner];
      const Index age = outer - index;
      const bool may_evict = index == inner && age >= min_window;
      if (!may_evict && age > 2 && age % maximisation_interval != 0) {
        layer.evaluate(values);
        continue;
      }
      const bool is_converged = layer.maximise(values, target);
      if (!may_evict || (!is_converged && age < max_window)) continue;
      if (!is_converged && ++unconverged_count > 8 + inner / 2) return false;
      for (std::size_t i = 0; i < layers[inner].size(); ++i)
        choices[layers[inner][i]] = layer.get_choice(i);
      window.pop_front();
      ++inner;
    }
  }
  if (!are_all_finite(values)) return false;
  mdp.work->count_iteration();
  answer.method = method;
  for (Index s = 0; s <= mdp.states; ++s) answer.values.relative[s] = values[position[s]];
  answer.values.offset = 0;
  // Copied, because a Policy may be a view of the existing storage.
  std::ranges::copy(choices, answer.choices.begin());
  return true;
}

}  // namespace planners
