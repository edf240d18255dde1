// Writes the CSV files of an output directory.
#pragma once

#include <cstdint>
#include <filesystem>

#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

void write_curves(const StudyResult& study, const std::filesystem::path& file);

/// Writes a row for each run, with a column for each statistic.
void write_runs(const StudyResult& study, const std::filesystem::path& file);

/// Writes a planner's value and action for each state.
void write_values(const PreparedJob& job, const std::filesystem::path& file);

/// Writes a planner's value for each state-action pair, and whether the action is greedy.
void write_action_values(const PreparedJob& job, const std::filesystem::path& file);

/// Writes the Markov reward process of the policy that a planner evaluated.
void write_reward_process(const PreparedJob& job, const std::filesystem::path& file);

/// Replays run `run` of each job, and writes a row for each step.
void write_trace(const StudyResult& study, std::int64_t run, const std::filesystem::path& file);

}  // namespace rlhost::framework
