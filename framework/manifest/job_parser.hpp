// Parses one agent at one point of the sweeps.
#pragma once

#include "framework/manifest/component_parser.hpp"
#include "framework/manifest/sweeps.hpp"
#include "framework/worker_state/crash_history.hpp"

namespace rlhost::framework {

JobSpec parse_job(const JobEntry& entry, ComponentParser& parser,
                  const CrashHistory& crash_history);

}  // namespace rlhost::framework
