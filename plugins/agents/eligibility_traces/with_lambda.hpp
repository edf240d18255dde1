// The parameter that both views share.
#pragma once

#include <rlhost/parameters.hpp>

namespace eligibility_traces {

template <class Subject>
struct WithLambda : Subject {
  double lambda = 0.5;

  void declare(rlhost::Parameters& p) {
    p.add("lambda", lambda, "The weight λ of longer returns: 0 is one step, 1 is Monte Carlo")
        .range(0, 1);
    Subject::declare(p);
  }
};

}  // namespace eligibility_traces
