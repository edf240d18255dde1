// Reads and writes table files, which are also saved policies. docs/results.md gives the format.
#pragma once

#include <filesystem>
#include <string>

#include "framework/base/node.hpp"
#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

bool has_table_file(const JobResult& result);

/// The name is relative to the output directory.
std::string get_table_file_name(const JobIdentity& job);

void write_table_file(const JobResult& result, const std::filesystem::path& file);

/// Reads the final tables from the file that `name` specifies. States are matched by factor values
/// and actions by name; those that are not in `spaces` are omitted.
SavedTables read_table_file(const Node& name, const Spaces& spaces);

}  // namespace rlhost::framework
