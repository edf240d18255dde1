// The interface of a fixed policy. solving/ and rollout/ hold the implementations.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

#include <rlhost/model.hpp>
#include <rlhost/random.hpp>

namespace rlhost::framework {

/// In every member, `time` is the number of steps taken in the episode.
class Policy {
 public:
  virtual ~Policy() = default;
  /// Writes the probability of every action for a lane's observation.
  virtual void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                                 double* out) const = 0;
  /// Writes only those of a state's pairs, which is faster where few of many actions are legal.
  /// Returns false if the caller must use get_probabilities.
  [[nodiscard]] virtual bool get_pair_probabilities(const Model& /*model*/, std::int64_t /*state*/,
                                                    std::int64_t /*time*/,
                                                    std::span<double> /*out*/) const {
    return false;
  }
  /// Writes a real-valued action.
  virtual void sample_action(const rlhost_batch& /*batch*/, std::int64_t /*lane*/,
                             std::int64_t /*time*/, Random& /*random*/, double* /*out*/) const {
    throw std::runtime_error("a policy over discrete actions cannot sample a real-valued action");
  }
  [[nodiscard]] virtual bool is_time_dependent() const { return false; }
  /// Does any solving or training now, while the thread pool is idle, instead of on first use.
  virtual void prepare() const {}
};

using SharedPolicy = std::shared_ptr<const Policy>;

}  // namespace rlhost::framework
