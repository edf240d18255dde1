#include "reference_learners.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <unordered_map>
#include <utility>

#include <rlhost/random.hpp>

namespace rlhost::testing::reference {
namespace {

using Numbers = std::vector<double>;

struct Outcome {
  std::int64_t next;
  double reward;
};

/// Returns an index below `count`. The last one takes any rounding error of the sum.
std::int64_t sample_index(const double* probabilities, std::int64_t count, Random& random) {
  double remainder = random.uniform();
  std::int64_t index = 0;
  while (index + 1 < count && (remainder -= probabilities[index]) >= 0) ++index;
  return index;
}

std::int64_t sample_start(const Model& model, Random& random) {
  return sample_index(model.start, model.states + 1, random);
}

Outcome sample_outcome(const Model& model, std::int64_t pair, Random& random) {
  const std::int64_t first = model.first_outcome[pair];
  const std::int64_t index = first + sample_index(model.probability + first,
                                                  model.first_outcome[pair + 1] - first, random);
  return {model.next[index], model.outcome_reward[index]};
}

/// The entries of `table`, which has one for each pair, that belong to `state`.
std::span<const double> get_row(const Model& model, const Numbers& table, std::int64_t state) {
  return {table.data() + model.first_pair[state], table.data() + model.first_pair[state + 1]};
}

double get_maximum(const Model& model, const Numbers& q, std::int64_t state) {
  return model.terminal(state) ? 0 : std::ranges::max(get_row(model, q, state));
}

/// The ε-greedy choice of an index into `values`.
std::int64_t choose_action(std::span<const double> values, double epsilon, Random& random) {
  if (random.bernoulli(epsilon)) return random.below(std::ssize(values));
  std::int64_t best = 0;
  int tie_count = 1;
  for (std::int64_t action = 1; action < std::ssize(values); ++action) {
    if (values[action] > values[best]) {
      best = action;
      tie_count = 1;
    } else if (values[action] == values[best] && random.below(++tie_count) == 0) {
      best = action;
    }
  }
  return best;
}

std::int64_t choose_pair(const Model& model, const Numbers& q, std::int64_t state, double epsilon,
                         Random& random) {
  return model.first_pair[state] + choose_action(get_row(model, q, state), epsilon, random);
}

double compute_backup(const Model& model, std::int64_t pair, const Numbers& v, double discount) {
  double sum = 0;
  for (std::int64_t i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i)
    sum += model.probability[i] * v[model.next[i]];
  return model.reward[pair] + discount * sum;
}

/// The expected sum of the first `horizon` discounted rewards of the policy that is greedy in `q`.
double evaluate_greedy_policy(const Model& model, const Numbers& q, double discount, int horizon) {
  struct Choice {
    std::int64_t state, pair;
    double probability;
  };
  std::vector<Choice> policy;
  for (std::int64_t state = 0; state < model.states; ++state) {
    const double maximum = get_maximum(model, q, state);
    const auto tie_count = std::ranges::count(get_row(model, q, state), maximum);
    for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
      if (q[pair] == maximum) policy.push_back({state, pair, 1 / static_cast<double>(tie_count)});
    }
  }
  Numbers v(model.states + 1);
  for (int sweep = 0; sweep < horizon; ++sweep) {
    const Numbers previous = std::exchange(v, Numbers(v.size()));
    for (const auto& [state, pair, probability] : policy)
      v[state] += probability * compute_backup(model, pair, previous, discount);
  }
  return std::inner_product(v.begin(), v.end(), model.start, 0.0);
}

/// Plays one episode of Q-learning, and returns its undiscounted return.
double play_episode(const Model& model, Numbers& q, const Parameters& parameters, Random& random) {
  double total = 0;
  std::int64_t state = sample_start(model, random);
  for (int time = 0; time < parameters.step_limit && !model.terminal(state); ++time) {
    const std::int64_t pair = choose_pair(model, q, state, parameters.epsilon, random);
    const auto [next, reward] = sample_outcome(model, pair, random);
    q[pair] += parameters.step_size *
               (reward + parameters.discount * get_maximum(model, q, next) - q[pair]);
    total += reward;
    state = next;
  }
  return total;
}

/// Dyna-Q or Dyna-Q+ with four moves. The cell with index `cell_count` follows termination.
class DynaAgent {
 public:
  DynaAgent(std::int64_t cell_count, const Parameters& parameters)
      : parameters_(parameters), q_(cell_count + 1) {}

  std::int64_t choose_move(std::int64_t cell, Random& random) const {
    return choose_action(q_[cell], parameters_.epsilon, random);
  }

  void learn_step(std::int64_t cell, std::int64_t move, Outcome outcome, Random& random) {
    // Dyna-Q+ models an untried move as returning to its cell with reward 0.
    for (std::int64_t other = 0; parameters_.kappa > 0 && other < 4; ++other)
      find_or_insert({cell, other, {cell, 0}, 0});
    const Transition observed{cell, move, outcome, ++time_};
    find_or_insert(observed) = observed;
    update_value(observed, 0);
    // Like the product, this draws uniformly from the pairs. The book draws a state first.
    for (int i = 0; i < parameters_.planning_steps; ++i) {
      const Transition& past = transitions_[random.below(transitions_.size())];
      update_value(past, parameters_.kappa * std::sqrt(time_ - past.time));
    }
  }

 private:
  struct Transition {
    std::int64_t cell, move;
    Outcome outcome;
    double time;
  };

  Transition& find_or_insert(const Transition& transition) {
    const auto [entry, inserted] =
        indices_.try_emplace(4 * transition.cell + transition.move, transitions_.size());
    if (inserted) transitions_.push_back(transition);
    return transitions_[entry->second];
  }

  void update_value(const Transition& transition, double bonus) {
    const auto [next, reward] = transition.outcome;
    double& value = q_[transition.cell][transition.move];
    value += parameters_.step_size *
             (reward + bonus + parameters_.discount * std::ranges::max(q_[next]) - value);
  }

  Parameters parameters_;
  std::vector<std::array<double, 4>> q_;
  std::vector<Transition> transitions_;  // The latest of each cell and move.
  std::unordered_map<std::int64_t, std::size_t> indices_;
  double time_ = 0;
};

/// Position, velocity, angle and angular velocity.
using CartPoleState = std::array<double, 4>;

/// Returns whether the episode terminates.
bool step_cart_pole(CartPoleState& state, std::int64_t action) {
  const auto [x, x_dot, theta, theta_dot] = state;
  const double sine = std::sin(theta);
  const double cosine = std::cos(theta);
  const double push = ((action == 1 ? 10 : -10) + 0.05 * theta_dot * theta_dot * sine) / 1.1;
  const double theta_acceleration =
      (9.8 * sine - cosine * push) / (0.5 * (4.0 / 3 - 0.1 * cosine * cosine / 1.1));
  const double x_acceleration = push - 0.05 * theta_acceleration * cosine / 1.1;
  state = {x + 0.02 * x_dot, x_dot + 0.02 * x_acceleration, theta + 0.02 * theta_dot,
           theta_dot + 0.02 * theta_acceleration};
  return std::abs(state[0]) > 2.4 || std::abs(state[2]) > 12 * std::numbers::pi / 180;
}

constexpr int tiling_count = 8;
constexpr int tile_count = tiling_count * 5 * 5 * 5 * 5;  // An offset tiling needs a fifth tile.
using Tiles = std::array<int, tiling_count>;

/// Tiling t is offset by t (1, 3, 5, 7) / 8 of a tile, as in section 9.5.4.
Tiles find_tiles(const CartPoleState& state, const CartPoleBounds& bounds) {
  Tiles tiles{0, 1, 2, 3, 4, 5, 6, 7};
  for (int axis = 0; axis < 4; ++axis) {
    const auto [low, high] = bounds[axis];
    const double x = state[axis];
    const double scaled =
        std::isinf(high) ? (1 + x / (1 + std::abs(x))) / 2 : (x - low) / (high - low);
    const int eighths = std::clamp(static_cast<int>(32 * scaled), 0, 31);
    for (int t = 0; t < tiling_count; ++t)
      tiles[t] = 5 * tiles[t] + (eighths + t * (2 * axis + 1) % 8) / 8;
  }
  return tiles;
}

/// Plays one episode of true online SARSA(λ), and returns its length. `w` is [action][tile].
int play_cart_pole(Numbers& w, const CartPoleBounds& bounds, const Parameters& parameters,
                   Random& random) {
  const auto sum_entries = [](const Numbers& vector, const Tiles& indices, int offset = 0) {
    double sum = 0;
    for (const int i : indices) sum += vector[offset + i];
    return sum;
  };
  CartPoleState state;
  for (double& coordinate : state) coordinate = random.uniform(-0.05, 0.05);
  std::int64_t action = 0;
  // Sets `action`, and returns the indices of the active features of `state` and `action`.
  const auto choose_features = [&] {
    Tiles tiles = find_tiles(state, bounds);
    action = choose_action(std::array{sum_entries(w, tiles), sum_entries(w, tiles, tile_count)},
                           parameters.epsilon, random);
    for (int& tile : tiles) tile += action == 1 ? tile_count : 0;
    return tiles;
  };

  const double alpha = parameters.step_size / tiling_count;
  const double decay = parameters.discount * parameters.lambda;
  Numbers z(w.size());
  std::vector<int> traced;  // The indices at which z is not 0.
  double old_q = 0;
  Tiles x = choose_features();
  for (int length = 1;; ++length) {
    const bool terminated = step_cart_pole(state, action);
    const Tiles next_x = choose_features();
    const double q = sum_entries(w, x);
    const double next_q = terminated ? 0 : sum_entries(w, next_x);
    const double delta = 1 + parameters.discount * next_q - q;
    const double increment = 1 - alpha * decay * sum_entries(z, x);
    for (const int i : traced) z[i] *= decay;
    for (const int i : x) {
      if (z[i] == 0) traced.push_back(i);
      z[i] += increment;
      w[i] -= alpha * (q - old_q);
    }
    for (const int i : traced) w[i] += alpha * (delta + q - old_q) * z[i];
    if (terminated || length == parameters.step_limit) return length;
    old_q = next_q;
    x = next_x;
  }
}

}  // namespace

Figures run_epsilon_greedy(const Numbers& probabilities, const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  const auto best_arm = std::ranges::max_element(probabilities) - probabilities.begin();
  Figures figures;
  for (int run = 0; run < parameters.runs; ++run) {
    Numbers q(probabilities.size());
    Numbers pull_counts(probabilities.size());
    for (int step = 0; step < parameters.steps; ++step) {
      const std::int64_t arm = choose_action(q, parameters.epsilon, random);
      const double reward = random.bernoulli(probabilities[arm]) ? 1 : 0;
      q[arm] += (reward - q[arm]) / ++pull_counts[arm];
    }
    figures["mean_optimal_action"].push_back(pull_counts[best_arm] / parameters.steps);
  }
  return figures;
}

Figures run_q_learning(const Model& model, const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  Parameters greedy = parameters;
  greedy.epsilon = greedy.step_size = 0;
  Figures figures;
  for (int run = 0; run < parameters.runs; ++run) {
    Numbers q(model.pairs());
    const auto compute_mean_return = [&](const Parameters& policy, int episodes) {
      double sum = 0;
      for (int i = 0; i < episodes; ++i) sum += play_episode(model, q, policy, random);
      return sum / episodes;
    };
    figures["mean_return"].push_back(compute_mean_return(parameters, parameters.episodes));
    if (parameters.test_episodes > 0) {
      figures["test_return"].push_back(compute_mean_return(greedy, parameters.test_episodes));
    }
    if (parameters.horizon > 0) {
      figures["greedy_value"].push_back(
          evaluate_greedy_policy(model, q, parameters.discount, parameters.horizon));
    }
  }
  return figures;
}

std::vector<Numbers> run_dyna_q(const Model& model, const Model& later_model,
                                const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  const std::int64_t cell_count = 1 + std::max(model.observation[model.states - 1],
                                               later_model.observation[later_model.states - 1]);
  std::vector<Numbers> lengths(parameters.episodes, Numbers(parameters.runs));
  for (int run = 0; run < parameters.runs; ++run) {
    DynaAgent agent(cell_count, parameters);
    for (int episode = 0; episode < parameters.episodes; ++episode) {
      const Model& maze = episode < parameters.switch_episode ? model : later_model;
      int length = 0;
      std::int64_t state = sample_start(maze, random);
      for (; length < parameters.step_limit && !maze.terminal(state); ++length) {
        const std::int64_t cell = maze.observation[state];
        const std::int64_t move = agent.choose_move(cell, random);
        const auto [next, reward] = sample_outcome(maze, maze.first_pair[state] + move, random);
        agent.learn_step(cell, move,
                         {maze.terminal(next) ? cell_count : maze.observation[next], reward},
                         random);
        state = next;
      }
      lengths[episode][run] = length;
    }
  }
  return lengths;
}

Figures run_rtdp(const Model& model, const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  Figures figures;
  for (int run = 0; run < parameters.runs; ++run) {
    Numbers v(model.states + 1);
    Numbers q(model.pairs());
    std::vector<int> update_counts(model.states);
    const auto compute_row = [&](std::int64_t state) {
      for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair)
        q[pair] = compute_backup(model, pair, v, parameters.discount);
    };
    for (int episode = 0; episode < parameters.episodes; ++episode) {
      for (std::int64_t state = sample_start(model, random); !model.terminal(state);) {
        compute_row(state);
        v[state] = get_maximum(model, q, state);
        ++update_counts[state];
        state = sample_outcome(model, choose_pair(model, q, state, 0, random), random).next;
      }
    }
    double update_count = 0;
    double state_count = 0;
    double rare_state_count = 0;
    for (std::int64_t state = 0; state < model.states; ++state) {
      if (model.terminal(state)) continue;
      compute_row(state);
      update_count += update_counts[state];
      ++state_count;
      if (update_counts[state] <= 10) ++rare_state_count;
    }
    figures["updates"].push_back(update_count);
    figures["share_updated_up_to_10"].push_back(rare_state_count / state_count);
    figures["greedy_value"].push_back(
        evaluate_greedy_policy(model, q, parameters.discount, parameters.horizon));
  }
  return figures;
}

Figures run_differential_sarsa(const Model& model, const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  Figures figures;
  for (int run = 0; run < parameters.runs; ++run) {
    Numbers q(model.pairs());
    double average_reward = 0;
    std::int64_t pair =
        choose_pair(model, q, sample_start(model, random), parameters.epsilon, random);
    for (int step = 0; step < parameters.steps; ++step) {
      const auto [next, reward] = sample_outcome(model, pair, random);
      const std::int64_t next_pair = choose_pair(model, q, next, parameters.epsilon, random);
      const double delta = reward - average_reward + q[next_pair] - q[pair];
      average_reward += parameters.reward_step_size * delta;
      q[pair] += parameters.step_size * delta;
      pair = next_pair;
    }
    figures["average_reward"].push_back(average_reward);
    // The gain is the expected reward of a step after the chain has mixed.
    figures["greedy_value"].push_back(evaluate_greedy_policy(model, q, 1, parameters.horizon + 1) -
                                      evaluate_greedy_policy(model, q, 1, parameters.horizon));
  }
  return figures;
}

Figures run_actor_critic(const Model& model, const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  Figures figures;
  for (int run = 0; run < parameters.runs; ++run) {
    Numbers v(model.states);
    Numbers v_trace(model.states);
    Numbers preferences(model.pairs());
    Numbers preference_trace(model.pairs());
    Numbers policy(model.pairs());
    double average_reward = 0;
    std::int64_t state = sample_start(model, random);
    for (int step = 0; step < parameters.steps; ++step) {
      const std::int64_t first = model.first_pair[state];
      const std::int64_t end = model.first_pair[state + 1];
      double sum = 0;
      for (std::int64_t i = first; i < end; ++i) sum += policy[i] = std::exp(preferences[i]);
      for (std::int64_t i = first; i < end; ++i) policy[i] /= sum;
      const std::int64_t pair = first + sample_index(&policy[first], end - first, random);
      const auto [next, reward] = sample_outcome(model, pair, random);

      const double delta = reward - average_reward + v[next] - v[state];
      average_reward += parameters.reward_step_size * delta;
      for (std::int64_t i = 0; i < model.states; ++i) {
        v_trace[i] = parameters.lambda * v_trace[i] + (i == state ? 1 : 0);
        v[i] += parameters.step_size * delta * v_trace[i];
      }
      for (std::int64_t i = 0; i < model.pairs(); ++i) {
        const double score = i >= first && i < end ? (i == pair ? 1 : 0) - policy[i] : 0;
        preference_trace[i] = parameters.lambda * preference_trace[i] + score;
        preferences[i] += parameters.policy_step_size * delta * preference_trace[i];
      }
      state = next;
    }
    figures["average_reward"].push_back(average_reward);
  }
  return figures;
}

Figures run_cart_pole_sarsa(const CartPoleBounds& bounds, const Parameters& parameters) {
  Random random = Random::seeded(parameters.seed);
  Figures figures;
  for (int run = 0; run < parameters.runs; ++run) {
    Numbers w(2 * tile_count, parameters.initial_value / tiling_count);
    double sum = 0;
    for (int episode = 0; episode < parameters.episodes; ++episode)
      sum += play_cart_pole(w, bounds, parameters, random);
    figures["mean_return"].push_back(sum / parameters.episodes);
  }
  return figures;
}

}  // namespace rlhost::testing::reference
