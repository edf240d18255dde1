// TD(λ) and SARSA(λ) with eligibility traces (Sutton and Barto, sections 12.2 and 12.7):
//
//   z(S) ← z(S) + α,  or z(S) ← α for replacing traces
//   δ = R + γ V' − V(S)
//   V ← V + δ z,  z ← γ λ z
//
// The step size is inside the trace, so that each visit keeps the α of its own schedule. A step
// takes time in proportion to the traces that have not yet faded, whatever the size of the table.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/tabular.hpp"
#include "with_lambda.hpp"

namespace eligibility_traces {

template <class Subject>
class BackwardView : public WithLambda<Subject> {
 public:
  using Subject::discount;
  using Subject::values;
  using WithLambda<Subject>::lambda;

  void declare(rlhost::Parameters& p) {
    WithLambda<Subject>::declare(p);
    p.choice("traces", kind_, {"accumulating", "replacing"}, "What a visit does to a trace");
  }

  /// V' depends on the next action, so a step is learned from when its successor is known.
  void learn(const rlhost::Transition& step, rlhost::Random& random) {
    const std::int64_t cell = Subject::cell(step);
    if (waiting_) back_up(*waiting_, values[cell]);
    waiting_ = {cell, step.reward};
    if (step.ended()) {
      back_up(*waiting_, Subject::final_value(step, random));
      waiting_.reset();
      traces_.clear();
    }
    Subject::count(step);
  }

 private:
  enum class Kind { accumulating, replacing };
  struct Step {
    std::int64_t cell;
    double reward;
  };
  struct Trace {
    std::int64_t cell;
    double z;
  };

  /// A trace is dropped below this share of the step size.
  static constexpr double faded = 1e-12;

  void back_up(Step step, double next_value) {
    const double delta = step.reward + discount * next_value - values[step.cell];
    const double alpha = values.next_step_size(step.cell);
    const double decay = discount * lambda;
    bool finite = true;
    double own = alpha;
    std::size_t kept = 0;
    const auto apply = [&](Trace trace) {
      values[trace.cell] += delta * trace.z;
      finite = finite && std::isfinite(values[trace.cell]);
      if (decay * trace.z > faded * alpha) traces_[kept++] = {trace.cell, decay * trace.z};
    };
    for (const Trace trace : traces_) {
      if (trace.cell != step.cell) {
        apply(trace);
      } else if (kind_ == Kind::accumulating) {
        own += trace.z;
      }
    }
    traces_.resize(kept + 1);
    apply({step.cell, own});
    traces_.resize(kept);
    if (!finite) throw rlhost::Diverged();
  }

  Kind kind_ = Kind::accumulating;
  std::optional<Step> waiting_;
  std::vector<Trace> traces_;
};

struct TdLambda : BackwardView<common::Prediction> {
  static constexpr auto name = "td_lambda";
  static constexpr auto help = "Estimates a policy's values with eligibility traces";
};

struct SarsaLambda : BackwardView<common::Control> {
  static constexpr auto name = "sarsa_lambda";
  static constexpr auto help = "Improves an ε-greedy policy with eligibility traces";
};

}  // namespace eligibility_traces
