// The dependency rules of docs/architecture.md, whose table gives the order of the layers.
#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
/// Maps each source file to what it includes. Paths are relative to the project.
using IncludeGraph = std::map<std::string, Names>;

/// Returns the text between `prefix` and the next of `terminators`, for each line that has both.
Names extract_fields(std::istream& lines, const std::string& prefix, const char* terminators) {
  Names fields;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(prefix)) continue;
    const std::size_t begin = prefix.size() + 1;
    fields.push_back(line.substr(begin, line.find_first_of(terminators, begin) - begin));
  }
  return fields;
}

Names read_layers() {
  const std::string page = framework::read_file(get_source_directory() / "docs/architecture.md");
  const std::size_t begin = page.find("\n## Layers");
  std::istringstream section(page.substr(begin, page.find("\n## ", begin + 1) - begin));
  Names layers = extract_fields(section, "| ", "/");
  // The header rows have no directory.
  std::erase_if(layers, [](const std::string& layer) { return layer.contains('|'); });
  return layers;
}

IncludeGraph read_includes() {
  IncludeGraph graph;
  for (const char* root : {"sdk", "plugins", "framework", "host"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(get_source_directory() / root)) {
      if (!std::set<fs::path>{".h", ".hpp", ".cpp"}.contains(file.extension())) continue;
      std::ifstream lines(file);
      Names& includes = graph[file.lexically_relative(get_source_directory()).string()];
      for (const std::string& name : extract_fields(lines, "#include ", "\">")) {
        const fs::path sibling = (file.parent_path() / name).lexically_normal();
        includes.push_back(fs::is_regular_file(sibling)
                               ? sibling.lexically_relative(get_source_directory()).string()
                               : name);
      }
    }
  }
  return graph;
}

std::string get_component(const fs::path& file, int depth) {
  return std::ranges::next(file.begin(), depth, file.end())->string();
}

/// The SDK and the plugins have the lowest rank, and the host has the highest.
std::int64_t get_rank(const std::string& file, const Names& layers) {
  if (file.starts_with("host/")) return std::ssize(layers);
  if (!file.starts_with("framework/")) return -1;
  return std::ranges::find(layers, get_component(file, 1)) - layers.begin();
}

Names find_upward_includes(const IncludeGraph& graph, const Names& layers) {
  Names violations;
  for (const auto& [file, includes] : graph) {
    for (const std::string& header : includes) {
      const bool leaks_plugin = header.starts_with("plugins/") && !file.starts_with("plugins/");
      const bool parser_runs =
          file.starts_with("framework/manifest/") && header.starts_with("framework/rollout/");
      if (get_rank(header, layers) > get_rank(file, layers) || leaks_plugin || parser_runs)
        violations.push_back(file + " includes " + header);
    }
  }
  return violations;
}

/// Removes files that include no remaining file, so only those that reach a cycle are left.
Names find_files_on_cycles(IncludeGraph graph) {
  const auto is_leaf = [&](const auto& node) {
    return std::ranges::none_of(node.second, [&](auto& header) { return graph.contains(header); });
  };
  while (std::erase_if(graph, is_leaf) > 0) {
  }
  return std::views::keys(graph) | std::ranges::to<Names>();
}

TEST(Layers, TheManualListsEveryDirectoryOfTheFramework) {
  std::set<std::string> directories;
  for (const auto& [file, includes] : read_includes()) {
    if (file.starts_with("framework/")) directories.insert(get_component(file, 1));
  }
  EXPECT_EQ(directories, read_layers() | std::ranges::to<std::set>());
}

TEST(Layers, NoFileIncludesALaterLayer) {
  EXPECT_EQ(find_upward_includes(read_includes(), read_layers()), Names());
}

TEST(Layers, NoIncludesFormACycle) { EXPECT_EQ(find_files_on_cycles(read_includes()), Names()); }

TEST(Layers, ViolationsAreDetected) {
  const Names layers = read_layers();
  for (const auto& [file, header] :
       {std::pair{"framework/base/a.cpp", "framework/worker_state/b.hpp"},
        {"framework/manifest/a.cpp", "framework/rollout/block.hpp"},
        {"framework/conformance/a.cpp", "host/cli/b.hpp"},
        {"host/cli/a.cpp", "plugins/agents/b.hpp"},
        {"sdk/include/a.hpp", "framework/base/b.hpp"}})
    EXPECT_EQ(find_upward_includes({{file, {header}}}, layers).size(), 1U) << file;
  EXPECT_EQ(find_files_on_cycles({{"a", {"b"}}, {"b", {"a", "c"}}, {"c", {}}}), (Names{"a", "b"}));
}

}  // namespace
}  // namespace rlhost::testing
