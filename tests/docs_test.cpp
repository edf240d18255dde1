// Runs the examples in the docs, as tests/README.md describes, and checks that the generated pages
// are up to date.
#include <cstdlib>
#include <set>
#include <sstream>

#include <nlohmann/json.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/base/platform.hpp"
#include "framework/plugin_api/parameters.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

namespace fs = std::filesystem;

/// Returns sorted paths, relative to the source directory.
std::vector<std::string> list_files(const std::string& directory_path,
                                    const std::string& extension) {
  std::set<std::string> found;
  for (const auto& entry :
       fs::recursive_directory_iterator(get_source_directory() / directory_path)) {
    if (entry.path().extension() == extension)
      found.insert(entry.path().lexically_relative(get_source_directory()).string());
  }
  return {found.begin(), found.end()};
}

std::vector<std::string> split_lines(const std::string& contents) {
  std::istringstream stream(contents);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

bool matches_pattern(const std::string& output, std::string pattern) {
  for (std::size_t offset = 0; offset != std::string::npos;) {
    const std::size_t wildcard_offset = pattern.find("...");
    offset = output.find(pattern.substr(0, wildcard_offset), offset);
    if (wildcard_offset == std::string::npos || offset == std::string::npos)
      return offset != std::string::npos;
    offset += wildcard_offset;
    pattern.erase(0, wildcard_offset + 3);
  }
  return false;
}

void run_console_block(const TemporaryDirectory& directory, const std::vector<std::string>& block) {
  std::string command;
  std::string output;
  for (std::size_t i = 0; i < block.size(); ++i) {
    if (!block[i].starts_with("$ ")) {
      EXPECT_TRUE(matches_pattern(output, block[i])) << command << "\ndid not print\n"
                                                     << block[i] << "\nbut\n"
                                                     << output;
      continue;
    }
    command = block[i].substr(2);
    while (command.ends_with('\\')) command += '\n' + block.at(++i);
    const CommandResult outcome = directory.run_shell(
        text("RLHOST_SOURCE='", get_source_directory().string(), "'\n", command));
    output = outcome.out + outcome.error;
    EXPECT_EQ(outcome.status, 0) << command << '\n' << output;
  }
}

/// Each guide uses the files of the previous one, so they share a directory.
const std::vector<std::string> guides{"docs/guides/environment.md", "docs/guides/agent.md",
                                      "docs/guides/lanes.md"};

std::vector<std::string> list_standalone_pages() {
  std::vector<std::string> pages = list_files("docs", ".md");
  for (const std::string& guide : guides) std::erase(pages, guide);
  pages.emplace_back("README.md");
  return pages;
}

void check_page(const std::string& name, const TemporaryDirectory& directory) {
  SCOPED_TRACE(name);
  const fs::path page = get_source_directory() / name;
  const std::vector<std::string> lines = split_lines(framework::read_file(page));
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    for (std::size_t offset = line->find("]("); offset != std::string::npos;
         offset = line->find("](", offset + 1)) {
      const std::string target =
          line->substr(offset + 2, line->find_first_of("#)", offset) - offset - 2);
      EXPECT_TRUE(target.starts_with("http") || fs::exists(page.parent_path() / target)) << target;
    }
    if (!line->starts_with("```")) continue;
    const auto end = std::find(line + 1, lines.end(), "```");
    ASSERT_NE(end, lines.end());
    const std::vector<std::string> block(line + 1, end);
    if (const std::size_t title = line->find("title=\""); title != std::string::npos) {
      directory.write(line->substr(title + 7, line->size() - title - 8),
                      framework::join_strings(block, "\n") + '\n');
    }
    if (*line == "```console") run_console_block(directory, block);
    line = end;
  }
}

class Page : public ::testing::TestWithParam<std::string> {};

TEST_P(Page, ExamplesRunAndLinksResolve) {
  const TemporaryDirectory directory;
  fs::create_directory_symlink(get_source_directory() / "manifests",
                               directory.path() / "manifests");
  check_page(GetParam(), directory);
}

INSTANTIATE_TEST_SUITE_P(Docs, Page, ::testing::ValuesIn(list_standalone_pages()));

TEST(Guides, ExamplesRunInOrder) {
  const TemporaryDirectory directory;
  for (const std::string& guide : guides) check_page(guide, directory);
}

/// Everything from the page's first level-2 heading onwards is generated.
void expect_generated_sections(const std::string& name, const std::string& sections) {
  const fs::path page = get_source_directory() / name;
  const std::string current = framework::read_file(page);
  const std::string expected = current.substr(0, current.find("\n## ")) + sections;
  if (std::getenv("RLHOST_UPDATE_DOCS") != nullptr) framework::write_file(page, expected);
  EXPECT_TRUE(framework::read_file(page) == expected) << "run this suite with RLHOST_UPDATE_DOCS=1";
}

TEST(Experiments, PageListsEveryManifestWithItsQuestionAndFinding) {
  std::string expected;
  fs::path directory_path;
  for (const fs::path file : list_files("manifests", ".json")) {
    const framework::Json manifest =
        framework::parse_json(framework::read_file(get_source_directory() / file), file.string());
    if (file.parent_path() != directory_path) {
      directory_path = file.parent_path();
      expected += text("\n## ", directory_path.filename().string(),
                       "\n\n| Manifest | Question | Finding |\n| --- | --- | --- |\n");
    }
    expected += text("| [", file.stem().string(), "](../", file.string(), ") | ",
                     manifest.at("question").get<std::string>(), " | ",
                     manifest.at("finding").get<std::string>(), " |\n");
  }
  expect_generated_sections("docs/experiments.md", expected);
}

/// Escapes Markdown's special characters, and replaces newlines with spaces.
std::string escape_markdown(const std::string& raw) {
  std::string result;
  for (const char c : raw) {
    if (std::string_view("|*<").contains(c)) result += '\\';
    result += c == '\n' ? ' ' : c;
  }
  return result;
}

/// An object's row is followed by its fields' rows. Rates are excepted, as all have the same
/// fields.
std::string format_parameter_rows(const rlhost_parameter* const* parameters,
                                  const std::string& prefix) {
  std::string rows;
  for (const rlhost_parameter& parameter : framework::list_parameters(parameters)) {
    const std::string name = prefix + parameter.name;
    const bool is_object = (parameter.kinds & RLHOST_OBJECT) != 0;
    const bool is_rate = is_object && (parameter.kinds & RLHOST_REAL) != 0;
    rlhost_parameter scalar = parameter;
    if (is_rate) scalar.kinds &= RLHOST_REAL | RLHOST_NULL;
    const framework::Json default_value = framework::get_default_value(parameter);
    rows += text(
        "| `", name, "` | ",
        default_value.is_object() ? "" : text('`', framework::format_brief(default_value), '`'),
        " | ", escape_markdown(parameter.help), " | ",
        escape_markdown(framework::describe_accepted_values(scalar)),
        is_rate ? ", or a [schedule](manifests.md#rates)" : "", " |\n");
    if (!is_rate) rows += format_parameter_rows(parameter.fields, name + ".");
  }
  return rows;
}

template <class Type, class Predicate>
std::string format_reference_section(const char* title, const std::vector<Type>& types,
                                     Predicate is_included) {
  std::string links;
  std::string entries;
  for (const Type& type : types) {
    const bool is_bundled =
        type.library.parent_path() == framework::get_install_prefix() / "lib/rlhost";
    if (!is_bundled || !is_included(type)) continue;
    const std::string rows = format_parameter_rows(type.parameters, "");
    links += text(links.empty() ? "" : ",\n", "[`", type.name, "`](#", type.name, ")");
    entries += text("\n### ", type.name, "\n\n", escape_markdown(type.help), ".",
                    rows.empty() ? " It has no parameters.\n"
                                 : "\n\n| Parameter | Default | Meaning | Takes |\n"
                                   "| --- | --- | --- | --- |\n",
                    rows);
  }
  return text("\n## ", title, "\n\n", links, "\n", entries);
}

TEST(Parameters, PageMatchesTheBundledPluginDeclarations) {
  const auto& agents = get_catalogue().agents();
  expect_generated_sections(
      "docs/parameters.md",
      format_reference_section("Environments", get_catalogue().environments(), [](auto&) {
        return true;
      }) + format_reference_section("Learners", agents, [](auto& type) {
        return type.planner == 0;
      }) + format_reference_section("Planners", agents, [](auto& type) {
        return type.planner != 0;
      }));
}

}  // namespace
}  // namespace rlhost::testing
