// Independent implementations of the learners, from Sutton and Barto's pseudocode. They supply the
// expected value of a figure that has no closed form, such as the return after a fixed number of
// episodes. They share only the random number generator and the environments' models with the
// product. Ties are broken at random, and estimates start at 0 unless stated. Section
// numbers are those of the second edition. Every model needs RLHOST_MODEL_MOMENTS.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include <rlhost/model.hpp>

namespace rlhost::testing::reference {

/// Each run's value of each figure, by the product's name for the figure.
using Figures = std::map<std::string, std::vector<double>>;

/// A function reads only the members that its algorithm has.
struct Parameters {
  std::uint64_t seed = 0;
  int runs = 0, episodes = 0, steps = 0, step_limit = std::numeric_limits<int>::max();
  int test_episodes = 0, planning_steps = 0, switch_episode = 0;
  int horizon = 0;  ///< The number of steps over which `greedy_value` is evaluated.
  double discount = 1, epsilon = 0, lambda = 0, kappa = 0, initial_value = 0;
  double step_size = 0, policy_step_size = 0, reward_step_size = 0;
};

/// Section 2.4, on Bernoulli arms. Returns `mean_optimal_action`.
Figures run_epsilon_greedy(const std::vector<double>& probabilities, const Parameters& parameters);

/// Section 6.5. Returns `mean_return`, `test_return` if `test_episodes` is positive, and
/// `greedy_value` if `horizon` is.
Figures run_q_learning(const Model& model, const Parameters& parameters);

/// Dyna-Q of section 8.2 in a maze, or Dyna-Q+ of section 8.3 if `kappa` is positive. The maze is
/// `later_model` after `switch_episode` episodes. Returns the steps, as [episode][run].
std::vector<std::vector<double>> run_dyna_q(const Model& model, const Model& later_model,
                                            const Parameters& parameters);

/// Section 8.7. Returns `updates`, `share_updated_up_to_10` and `greedy_value`.
Figures run_rtdp(const Model& model, const Parameters& parameters);

/// Section 10.3, with a table. Returns `average_reward`, and the gain as `greedy_value`, for
/// which `horizon` must exceed the mixing time.
Figures run_differential_sarsa(const Model& model, const Parameters& parameters);

/// Section 13.6, with tables and a softmax policy. Returns `average_reward`.
Figures run_actor_critic(const Model& model, const Parameters& parameters);

/// The [low, high] of each of cart-pole's coordinates. An infinite one is scaled by x / (1 + |x|).
using CartPoleBounds = std::array<std::array<double, 2>, 4>;

/// True online SARSA(λ) of section 12.7 on Gymnasium's CartPole-v1, with 8 tilings of 4 tiles for
/// each coordinate. Returns `mean_return`.
Figures run_cart_pole_sarsa(const CartPoleBounds& bounds, const Parameters& parameters);

}  // namespace rlhost::testing::reference
