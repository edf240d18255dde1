// The work that precedes the runs: training and solving for policies, planners and graders.
#pragma once

#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

PreparedExperiment prepare_experiment(const ExperimentSpec& spec,
                                      const FailureHandling& handling = {});

}  // namespace rlhost::framework
