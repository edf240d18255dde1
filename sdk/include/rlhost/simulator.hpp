// An environment that keeps its own state and is stepped: for problems with no finite model, or
// whose observations hide the state. The configured object is copied for each run.
//
// Required members:
//   Description describe();                    may take a `const Host&`
//   void reset(Random&);                       may return a Step, if the episode ends at the reset
//   Step step(int action, Random&);            or (std::span<const double> action, Random&)
//   std::int64_t state() const;                if it declares factors
//   void observe(std::span<double>) const;     if it declares a vector
// Optional members:
//   void begin_run(Random&);
//   bool legal(int action) const;
//   int player() const;
//   void measure(std::span<double>) const;     the metrics of the last step
//   void gauges(std::span<double>) const;
//   std::string draw() const;
//   void redraw_hidden(Random&);               resamples the state that is not yet observed, so
//                                              that an agent searching in a copy cannot see it
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/environment.hpp>
#include <rlhost/legal.hpp>
#include <rlhost/random.hpp>

namespace rlhost {

struct Step {
  double reward = 0;
  bool terminated = false;
  bool truncated = false;
};

namespace detail {

template <class T>
class SimulatorRuns final : public EnvironmentRuns {
 public:
  SimulatorRuns(const T& prototype, const Spaces& spaces, std::size_t gauge_count,
                std::span<const std::uint64_t> seeds)
      : spaces_(spaces),
        gauge_count_(gauge_count),
        metrics_(get_list_length(spaces.description().metrics)) {
    table.step = forward_step<SimulatorRuns, &SimulatorRuns::step>;
    lanes_.reserve(seeds.size());
    for (const std::uint64_t seed : seeds) {
      Lane& lane = lanes_.emplace_back(Lane{prototype, Random::seeded(seed)});
      if constexpr (RLHOST_HAS(T, begin_run)) lane.simulator.begin_run(lane.random);
    }
  }

  void swap(std::int64_t a, std::int64_t b) noexcept override { std::swap(lanes_[a], lanes_[b]); }

  void copy(std::int64_t to, const EnvironmentRuns& source, std::int64_t from) override {
    lanes_[to].simulator = static_cast<const SimulatorRuns&>(source).lanes_[from].simulator;
  }

  void redraw_hidden(std::int64_t lane) override {
    if constexpr (RLHOST_HAS(T, redraw_hidden))
      lanes_[lane].simulator.redraw_hidden(lanes_[lane].random);
  }

  std::string draw(const rlhost_batch& /*batch*/, std::int64_t lane) override {
    if constexpr (RLHOST_HAS(T, draw)) return lanes_[lane].simulator.draw();
    return {};
  }

  void read_gauges(std::int64_t lane, double* values) const override {
    if constexpr (RLHOST_HAS(T, gauges)) lanes_[lane].simulator.gauges({values, gauge_count_});
  }

  void reset(const rlhost_batch& batch, std::span<const std::int64_t> lanes) override {
    for (const std::int64_t lane : lanes) {
      auto& [simulator, random] = lanes_[lane];
      batch.status[lane] = RLHOST_FIRST;
      if constexpr (std::is_void_v<decltype(simulator.reset(random))>) {
        simulator.reset(random);
      } else {
        const Step step = simulator.reset(random);
        if (step.terminated) write_step(batch, lane, step);
      }
      write_observation(batch, lane);
    }
  }

 private:
  struct Lane {
    T simulator;
    Random random;
  };

  void step(const rlhost_batch& batch) {
    const rlhost_batch b = batch;  // The stores below cannot alias a local copy.
    for (std::int64_t lane = 0; lane < b.lanes; ++lane) {
      auto& [simulator, random] = lanes_[lane];
      if constexpr (requires(T instance, Random stream) {
                      instance.step(std::span<const double>(), stream);
                    }) {
        const std::size_t size = spaces_.real_action().size();
        write_step(b, lane, simulator.step({b.real_action + lane * size, size}, random));
      } else {
        write_step(b, lane, simulator.step(static_cast<int>(b.action[lane]), random));
      }
      write_observation(b, lane);
    }
  }

  RLHOST_INLINE void write_step(const rlhost_batch& batch, std::int64_t lane, const Step& step) {
    batch.reward[lane] = step.reward;
    batch.status[lane] =
        (step.terminated ? RLHOST_TERMINATED : 0) | (step.truncated ? RLHOST_TRUNCATED : 0);
    if constexpr (RLHOST_HAS(T, measure)) {
      lanes_[lane].simulator.measure(metrics_);
      for (std::size_t m = 0; m < metrics_.size(); ++m) batch.metrics[m][lane] = metrics_[m];
    }
  }

  RLHOST_INLINE void write_observation(const rlhost_batch& batch, std::int64_t lane) const {
    const T& simulator = lanes_[lane].simulator;
    if constexpr (RLHOST_HAS(T, state)) batch.state[lane] = simulator.state();
    if constexpr (RLHOST_HAS(T, observe)) {
      const std::size_t size = spaces_.vector().size();
      simulator.observe({batch.vector + lane * size, size});
    }
    if constexpr (RLHOST_HAS(T, player)) {
      if (batch.player != nullptr) batch.player[lane] = simulator.player();
    }
    if constexpr (RLHOST_HAS(T, legal)) {
      LegalMaskWriter mask(batch.legal, lane, spaces_.legal_words());
      for (int action = 0; action < spaces_.actions(); ++action) {
        if (simulator.legal(action)) mask.allow(action);
      }
    }
  }

  Spaces spaces_;
  std::size_t gauge_count_;
  std::vector<Lane> lanes_;
  std::vector<double> metrics_;
};

template <class T>
class SimulatorEnvironment final : public Environment {
 public:
  SimulatorEnvironment(T prototype, const Description& description)
      : Environment(description, RLHOST_HAS(T, legal)),
        prototype_(std::move(prototype)),
        gauge_count_(description.gauges.size()) {
    constexpr bool has_state = RLHOST_HAS(T, state);
    constexpr bool has_vector = RLHOST_HAS(T, observe);
    if (has_state == description.factors.empty() || has_vector == description.vector.empty()) {
      throw std::logic_error(
          "the class must have `state` if and only if it declares `factors`, and `observe` if and "
          "only if it declares `vector`");
    }
    add_copy_extension(RLHOST_HAS(T, redraw_hidden));
    if constexpr (RLHOST_HAS(T, draw)) add_draw_extension();
  }

  std::unique_ptr<EnvironmentRuns> create(std::span<const std::uint64_t> seeds) override {
    return std::make_unique<SimulatorRuns<T>>(prototype_, get_spaces(), gauge_count_, seeds);
  }

 private:
  T prototype_;
  std::size_t gauge_count_;
};

}  // namespace detail
}  // namespace rlhost
