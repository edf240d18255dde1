// Expands a manifest's agents and sweeps into one entry for each job.
#pragma once

#include <generator>
#include <string>
#include <vector>

#include "framework/experiment/job.hpp"

namespace rlhost::framework {

struct JobEntry {
  JobIdentity identity;
  Node manifest, agent;      ///< Their sweeps read as this job's values.
  std::size_t shared_point;  ///< The index of the point among the sweeps outside `agents`.
};

/// An agent without a `label` is named by its type and the parameters that distinguish it.
std::vector<std::string> make_agent_labels(const std::vector<Node>& agents);

/// Yields the jobs by agent, with the last sweep varying fastest. It is lazy, so that the caller
/// can reject a study that exceeds the memory limit before all of it is expanded.
std::generator<JobEntry> expand_jobs(const Document& manifest);

}  // namespace rlhost::framework
