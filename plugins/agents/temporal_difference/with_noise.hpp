// Exploration by normal noise, for a one-step method whose update does not choose an action. It is
// a class apart, so that the method's usual path carries no trace of it.
#pragma once

#include <rlhost/simd.hpp>

namespace temporal_difference {

template <class Method>
struct Noisy : Method {
  rlhost::simd::LaneRate deviation{};
  rlhost::simd::Array perturbed{};

  void prepare(rlhost::Task& task) {
    Method::prepare(task);
    if (this->noise.by_visit()) task.reserve(task.states());
  }

  void allocate(rlhost::simd::Storage& storage) {
    Method::allocate(storage);
    deviation = {this->noise, storage, this->states};
    perturbed = storage.array(this->actions);
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    const auto state = lanes.state();
    const auto sigma = deviation(lanes, state);
    for (int a = 0; a < perturbed.size; ++a) {
      perturbed.set(lanes, a, this->q.cell(lanes, state, a).get() + sigma * lanes.normal());
    }
    lanes.store(this->acted_in, state);
    const auto action = rlhost::epsilon_greedy(
        perturbed.row(lanes), lanes.legal(), this->exploration(lanes, state), lanes.random_bits());
    lanes.store(this->acted_value, this->q.cell(lanes, state, action).get());
    return action;
  }

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    Method::learn(lanes);
    deviation.count(lanes, lanes.load(this->acted_in));
  }
};

/// The method as an agent type, whose parameters pick the class that does the work.
template <class Method>
struct WithNoise : Method {
  [[nodiscard]] rlhost::AgentHandle configure(const rlhost::Task& task) const {
    if (this->noisy()) return rlhost::lane_learner(Noisy<Method>{*this}, task);
    return rlhost::lane_learner<Method>(*this, task);
  }
};

}  // namespace temporal_difference
