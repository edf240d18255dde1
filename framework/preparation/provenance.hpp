// Identifies the inputs of a study, so that results of different studies are never merged.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

/// Returns the plugins and files that a manifest depends on, as a list of {"file", "digest"}.
Json list_inputs(const Document& manifest);

/// Returns one phrase per difference in the manifest or the inputs. A moved file is unchanged.
std::vector<std::string> describe_changes(const Json& old_manifest, const Json& old_inputs,
                                          const Json& manifest, const Json& inputs);

/// Hashes the decisions of the preparation step, which may depend on the memory limit.
std::uint64_t compute_signature(const PreparedJob& job);
/// Hashes the manifest's name, its inputs and the signatures of its jobs.
std::uint64_t compute_signature(const PreparedExperiment& experiment);

}  // namespace rlhost::framework
