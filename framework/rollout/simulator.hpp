// Implements rlhost_simulator, which gives a searching agent copies of the runs in a batch.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "framework/plugin_api/stepper.hpp"

namespace rlhost::framework {

class Simulator {
 public:
  /// Sets `batch.simulator` for its lifetime, if the environment can be copied. It derives
  /// independent streams from the runs' environment `seeds`. Without `get_lane`, a
  /// copy starts an episode in the lane's state, which requires the start extension.
  Simulator(const Problem& problem, std::span<const std::uint64_t> seeds, rlhost_batch& batch,
            std::function<LaneRef(std::int64_t)> get_lane);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  void swap_lanes(std::int64_t a, std::int64_t b);

 private:
  class Simulation;
  struct Lane;

  const rlhost_simulation* open_simulation(std::int64_t lane, std::int64_t copy_count);

  const Problem& problem_;
  rlhost_batch& batch_;
  std::function<LaneRef(std::int64_t)> get_lane_;
  std::vector<Lane> lanes_;
  rlhost_simulator table_;
};

}  // namespace rlhost::framework
