// A file contains, in order: the digest of the rest, the format version, the job's signature, the
// number of merged blocks, their result, and then the index and result of each pending block.
#include "framework/scheduling/checkpoint.hpp"

#include <format>

#include <nlohmann/json.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/base/digest.hpp"
#include "framework/base/format_version.hpp"
#include "framework/base/services.hpp"
#include "framework/preparation/provenance.hpp"
#include "framework/scheduling/serialization.hpp"

namespace rlhost::framework {

std::optional<JobProgress> Checkpoint::load(const PreparedJob& job) const {
  const std::filesystem::path file = get_path(job);
  if (!std::filesystem::exists(file)) return std::nullopt;
  const auto discard = [&](const char* cause) {
    log_warning(std::format("{} {}, so {} starts again", file.string(), cause, job.label));
    return std::nullopt;
  };
  const std::string bytes = read_file(file);
  ByteReader in(bytes);
  constexpr std::size_t digest_size = sizeof(std::uint64_t);
  if (bytes.size() < digest_size ||
      in.read<std::uint64_t>() != compute_digest(std::string_view(bytes).substr(digest_size)))
    return discard("is corrupt");
  require_version(file.string(), in.read<std::int64_t>());
  if (in.read<std::uint64_t>() != compute_signature(job))
    return discard("was written with another block size or other grading");
  JobProgress progress;
  progress.merged_count = in.read<std::int64_t>();
  progress.merged = in.read<BlockResult>();
  while (!in.is_at_end()) {
    const auto index = in.read<std::int64_t>();
    progress.pending.emplace(index, in.read<BlockResult>());
  }
  return progress;
}

void Checkpoint::write(const PreparedJob& job, const JobProgress& progress) const {
  std::string bytes = serialize(std::int64_t{result_format_version}, compute_signature(job),
                                progress.merged_count, progress.merged);
  for (const auto& [index, result] : progress.pending) bytes += serialize(index, result);
  (AtomicFileWriter(get_path(job)) << serialize(compute_digest(bytes)) << bytes).commit();
}

}  // namespace rlhost::framework
