// Carries failures of grading from the blocks to the job's `grading_note`.
//
// The layout of a BlockResult is part of the checkpoint format. A failure is therefore stored as a
// curve with a reserved name and one point that counts its runs, which is merged, checkpointed and
// sent between ranks like any other curve.
#pragma once

#include <string>

#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

/// Counts one run. `description` completes "3 of 10 runs ...".
void record_ungraded_run(BlockResult& result, const std::string& description);

/// Records that a block was not graded, because grading the job kills the worker.
void record_grading_crash(BlockResult& result, const std::string& cause);

/// Moves the records from the merged blocks to the note. After a crash it removes all the job's
/// grades, because which blocks were graded before the crash depends on scheduling.
JobResult make_job_result(PreparedJob job, BlockResult merged);

}  // namespace rlhost::framework
