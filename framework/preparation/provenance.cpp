#include "framework/preparation/provenance.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/digest.hpp"
#include "framework/grading/grader.hpp"
#include "framework/rollout/block.hpp"

namespace rlhost::framework {
namespace {

/// Maps a file path to its digest.
using FileDigests = std::map<std::string, std::string>;

FileDigests parse_file_digests(const Json& inputs) {
  FileDigests digests;
  for (const Json& input : inputs) digests.emplace(input.at("file"), input.at("digest"));
  return digests;
}

struct ManifestDiff {
  FileDigests old_files, files;
  std::vector<std::string> list{};

  void add_values(const Json& before, const Json& after, const std::string& path) {
    if (before.is_object() && after.is_object()) {
      add_members(before, after, path);
    } else if (before.is_array() && after.is_array() && before.size() == after.size()) {
      for (std::size_t i = 0; i < before.size(); ++i)
        add_values(before[i], after[i], std::format("{}[{}]", path, i));
    } else if (before.is_string() && after.is_string() && old_files.contains(before) &&
               files.contains(after)) {
      if (old_files[before] != files[after]) list.push_back(std::string(after) + " has changed");
    } else if (before != after) {
      const std::string from = before.is_null() ? "unset" : format_brief(before);
      const std::string to = after.is_null() ? "unset" : format_brief(after);
      list.push_back(std::format("{} was {} and is now {}", path, from, to));
    }
  }

  void add_members(const Json& before, const Json& after, const std::string& path) {
    const std::size_t initial_count = list.size();
    const std::string prefix = path.empty() ? "" : path + '.';
    for (const auto& [key, value] : before.items())
      add_values(value, after.value(key, Json()), prefix + key);
    for (const auto& [key, value] : after.items()) {
      if (!before.contains(key)) add_values({}, value, prefix + key);
    }
    // The order of sweeps determines the order of the results.
    const bool keys_differ = get_object_keys(before) != get_object_keys(after);
    if (list.size() == initial_count && keys_differ && dump_json(after).contains(R"("sweep":)"))
      list.push_back("the keys of " + (path.empty() ? "the manifest" : path) + " have changed");
  }

  /// Adds the changed plugin libraries, which no manifest value refers to.
  void add_files() {
    for (const auto& file : files) {
      const auto has_same_digest = [&](const auto& old) { return old.second == file.second; };
      const auto has_same_name = [&](const auto& old) {
        return std::filesystem::path(old.first).filename() ==
               std::filesystem::path(file.first).filename();
      };
      if (std::ranges::any_of(old_files, has_same_digest)) continue;
      const bool was_used = std::ranges::any_of(old_files, has_same_name);
      list.push_back(file.first + (was_used ? " has changed" : " was not used before"));
    }
  }
};

}  // namespace

Json list_inputs(const Document& manifest) {
  Json list = Json::array();
  for (const std::filesystem::path& file : *manifest.inputs)
    list.push_back(
        {{"file", file.string()}, {"digest", std::to_string(compute_file_digest(file))}});
  return list;
}

std::vector<std::string> describe_changes(const Json& old_manifest, const Json& old_inputs,
                                          const Json& manifest, const Json& inputs) {
  const auto normalise = [](const Json& root) {
    Json stored = Json::parse(dump_json(root));
    if (!stored.is_object()) return stored;
    stored.erase("plugins");  // Those that are used are among the inputs.
    stored.erase("finding");  // It changes no result, and --set drops it.
    return stored;
  };
  ManifestDiff diff{parse_file_digests(old_inputs),
                    parse_file_digests(Json::parse(dump_json(inputs)))};
  diff.add_values(normalise(old_manifest), normalise(manifest), "");
  if (diff.list.empty()) diff.add_files();
  return diff.list;
}

std::uint64_t compute_signature(const PreparedJob& job) {
  return compute_digest(std::format("{} {} {} {} {}", job.label, job.run_count, get_block_size(job),
                                    job.grader == nullptr ? 0 : job.grader->run_count,
                                    job.states == nullptr ? 0 : job.states->pairs()));
}

std::uint64_t compute_signature(const PreparedExperiment& experiment) {
  std::set<std::uint64_t> inputs;
  for (const std::filesystem::path& file : *experiment.manifest.inputs)
    inputs.insert(compute_file_digest(file));
  std::string signature = experiment.manifest.name;
  for (const std::uint64_t input : inputs) signature += std::format(" {}", input);
  for (const PreparedJob& job : experiment.jobs)
    signature += std::format(" {}", compute_signature(job));
  return compute_digest(signature);
}

}  // namespace rlhost::framework
