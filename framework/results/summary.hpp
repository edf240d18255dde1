// Builds the contents of summary.json and timing.json.
#pragma once

#include "framework/base/json.hpp"
#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

/// The result does not depend on the clock, the thread count or the processor.
Json summarise_study(const StudyResult& study);

Json summarise_timings(const StudyResult& study);

/// Returns the summary's `objective`, `best` and `comparisons`.
Json compare_results(const StudyResult& study);

Json summarise_solution(const Solution& solution);

}  // namespace rlhost::framework
