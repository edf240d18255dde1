// Reads and writes a study's finished blocks. Each job has one file, which is replaced atomically.
#pragma once

#include <filesystem>
#include <optional>

#include "framework/scheduling/block_scheduler.hpp"

namespace rlhost::framework {

class Checkpoint {
 public:
  static constexpr const char* suffix = ".blocks";

  explicit Checkpoint(std::filesystem::path directory) : directory_(std::move(directory)) {}

  /// Returns nothing if the file is missing, is corrupt, or has another job's signature.
  [[nodiscard]] std::optional<JobProgress> load(const PreparedJob& job) const;
  void write(const PreparedJob& job, const JobProgress& progress) const;

 private:
  [[nodiscard]] std::filesystem::path get_path(const JobIdentity& job) const {
    return directory_ / (std::to_string(job.position) + suffix);
  }

  std::filesystem::path directory_;
};

}  // namespace rlhost::framework
