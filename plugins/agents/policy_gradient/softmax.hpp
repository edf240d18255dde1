// A policy over discrete actions (Sutton and Barto, section 13.1), from a preference h for each:
//
//   π(a) = exp h(a) / Σ exp h(b), over the legal actions      ∂ ln π(A) / ∂h(a) = [a = A] − π(a)
#pragma once

#include <span>

#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace policy_gradient {

struct Softmax {
  static constexpr bool discrete = true;

  static int outputs(const rlhost::Spaces& spaces) { return spaces.actions(); }

  /// Turns each h into exp h, up to a common factor. Returns what makes probabilities of those.
  RLHOST_INLINE static double exponentiate(std::span<double> h, const rlhost::Legal& legal) {
    for (int a = 0; !legal.all() && a < std::ssize(h); ++a) {
      if (!legal(a)) h[a] = -rlhost::infinity;
    }
    double highest = -rlhost::infinity;
    for (const double preference : h) highest = rlhost::max(preference, highest);
    double total = 0;
    for (double& preference : h) total += preference = rlhost::exp(preference - highest);
    return 1 / total;
  }

  /// Turns preferences into probabilities.
  static void probabilities(std::span<double> h, const rlhost::Legal& legal) {
    const double share = exponentiate(h, legal);
    for (double& preference : h) preference *= share;
  }

  /// Draws an action, and turns the preferences into its score ∂ ln π / ∂h.
  RLHOST_INLINE static int draw(std::span<double> h, const rlhost::Legal& legal,
                                rlhost::Random& random) {
    const double share = exponentiate(h, legal);
    // Counting, as a search would be mispredicted. Rounding may leave the sum short of the draw.
    const double drawn = random.uniform();
    double sum = 0;
    int action = 0;
    for (double& pi : h) {
      pi *= share;
      action += (sum += pi) <= drawn ? 1 : 0;
      pi = -pi;
    }
    while (action == std::ssize(h) || h[action] == 0) [[unlikely]]
      --action;
    h[action] += 1;
    return action;
  }
};

}  // namespace policy_gradient
