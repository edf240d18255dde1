// Validates a whole manifest against the plugins and the memory limit, and returns its jobs.
#pragma once

#include <string>

#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

/// The manifest's own plugins are added to this copy of the catalogue.
ExperimentSpec load_experiment(const Document& manifest, Catalogue catalogue,
                               const FailureHandling& handling = {});

/// Configures no plugin for any other job. `label` may be empty if there is only one job.
ExperimentSpec load_single_job(const Document& manifest, Catalogue catalogue,
                               const std::string& label);

}  // namespace rlhost::framework
