// The tools for plugin authors: project templates, compile-time diagnostics and the manifest
// schema.
#include <algorithm>
#include <sstream>

#include "framework/base/json.hpp"
#include "framework/base/platform.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// Returns the text after `marker` in each line of `contents` that contains it.
Lines extract_suffixes(const std::string& marker, const std::string& contents) {
  std::istringstream stream(contents);
  Lines found;
  for (std::string line; std::getline(stream, line);) {
    if (const std::size_t offset = line.find(marker); offset != std::string::npos)
      found.push_back(line.substr(offset + marker.size()));
  }
  return found;
}

// The guides create their projects from the build tree, so this test uses an installation.
TEST(New, PrintedCommandsBuildTestAndRunTheGeneratedProjects) {
  const TemporaryDirectory directory;
  const std::string build = framework::get_install_prefix().string();
  ASSERT_EQ(directory.run_shell(text("cmake --install '", build, "' --prefix 'my tools'")).status,
            0);
  // A C++ keyword, and a name whose generated class would collide with one of its members.
  for (const auto& [kind, name] : {std::pair("environment", "state"), {"agent", "class"}}) {
    const auto created = directory.run_shell(text("'my tools/bin/rlhost' new ", kind, " ", name));
    ASSERT_EQ(created.status, 0) << created.error;
    const auto result =
        directory.run_shell("CXXFLAGS='-Wextra -Werror' && export CXXFLAGS && " +
                            framework::join_strings(extract_suffixes("  ", created.out), " && "));
    ASSERT_EQ(result.status, 0) << result.out << result.error;
    EXPECT_TRUE(contains(result.out, "100% tests passed out of 2"));
    EXPECT_TRUE(
        contains(directory.read(text(name, "/build/CMakeCache.txt")), "my tools/lib/cmake"));
    EXPECT_TRUE(contains(directory.read(text(name, "/build/schema.json")), text('"', name, '"')));
    EXPECT_TRUE(fs::exists(directory.path() / name / "results" / name / "report.html"));
  }
  const auto quoted =
      directory.run_shell(R"(mv 'my tools' "it's \$here" && it*/bin/rlhost new agent other)");
  EXPECT_TRUE(contains(quoted.out, R"(/it'\''s $here')"));
}

TEST(New, RejectsAnInvalidNameAndModifiesNoFile) {
  const TemporaryDirectory directory;
  directory.write("mine/notes.txt", "precious");
  directory.write("file", "precious");
  for (const auto& [arguments, message] :
       {std::pair("agent mine", "mine exists already"),
        {"agent file", "file exists already"},
        {"agent My-Agent", "try 'my_agent'"},
        {"agent 2048", "begin with a letter"},
        {"agent ../up", "only lower-case letters"},
        {"agent ''", "begin with a letter"},
        {"agent com1", "on Windows"},
        {"agent gambler", "is taken by a type in"},
        {"environment sarsa", "is taken by a type in"},
        {"environment a$(printf %064d 0)", "may have 64 characters"},
        {"planner other", "environment,agent"}}) {
    const auto result = directory.run_shell(text("rlhost new ", arguments));
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_TRUE(contains(result.error, message));
  }
  EXPECT_EQ(directory.run_shell("ls . mine && cat file mine/*").out,
            ".:\nfile\nmine\n\nmine:\nnotes.txt\npreciousprecious");
}

void expect_one_error_per_invalid_class(const std::string& compiler) {
  const std::string source = get_source_directory().string();
  const std::string file = source + "/tests/host/invalid_plugins.inc";
  std::string diagnostics =
      TemporaryDirectory()
          .run_shell(text(compiler, " -std=c++23 -fsyntax-only -Wall -Wextra -Wpedantic -xc++ '",
                          file, "' -I'", source, "/sdk/include' -I'", source,
                          "/sdk/simd/include' -idirafter '" RLHOST_HIGHWAY "'"))
          .error;
  std::erase(diagnostics, '\\');  // Clang escapes quotes.
  const Lines expected = extract_suffixes("// error: ", framework::read_file(file));
  const Lines errors = extract_suffixes(" error: ", diagnostics);
  for (const std::string& message : expected) {
    const auto matches_message = [&](const std::string& line) {
      return line.contains("rlhost: " + message);
    };
    EXPECT_EQ(std::count_if(errors.begin(), errors.end(), matches_message), 1) << message;
  }
  EXPECT_EQ(errors.size(), expected.size()) << framework::join_strings(errors, "\n");
  EXPECT_EQ(extract_suffixes(" warning: ", diagnostics), Lines());
  constexpr std::size_t max_lines_per_error = 24;
  EXPECT_LE(std::count(diagnostics.begin(), diagnostics.end(), '\n'),
            max_lines_per_error * expected.size());
}

TEST(Diagnostics, GccReportsOneErrorPerInvalidClass) {
  if (!fs::exists(RLHOST_GCC)) GTEST_SKIP() << "g++ is not installed";
  expect_one_error_per_invalid_class("'" RLHOST_GCC "'");
}

TEST(Diagnostics, ClangReportsOneErrorPerInvalidClass) {
  if (!fs::exists(RLHOST_CLANG)) GTEST_SKIP() << "clang++ is not installed";
  expect_one_error_per_invalid_class("'" RLHOST_CLANG "' -ferror-limit=0");
}

/// Returns the files that Python's jsonschema accepts. It also validates the schema itself.
Lines get_schema_valid_files(const TemporaryDirectory& directory, const Lines& files,
                             const std::string& options = "") {
  const auto result = directory.run_shell(
      text("rlhost schema ", options,
           " > schema.json && '" RLHOST_SCHEMA_PYTHON "' -m jsonschema --output pretty -i '",
           framework::join_strings(files, "' -i '"), "' schema.json"));
  Lines names = extract_suffixes("===[SUCCESS]===(", result.out);
  for (std::string& name : names) name.erase(name.rfind(")==="));
  EXPECT_FALSE(names.empty()) << result.error;
  return names;
}

TEST(Schema, AcceptsEveryBundledManifest) {
  Lines files;
  for (const auto& entry : fs::recursive_directory_iterator(get_source_directory() / "manifests")) {
    if (entry.path().extension() == ".json") files.push_back(entry.path().string());
  }
  EXPECT_EQ(get_schema_valid_files(TemporaryDirectory(), files), files);
}

TEST(Schema, AgreesWithTheHost) {
  const auto make_manifest = [](const std::string& params, const std::string& extra_members = "",
                                const std::string& agent = "sarsa",
                                const std::string& environment = R"({"type": "cliff_walking"})") {
    return text(R"({"environment": )", environment, R"(, "agents": [{"type": ")", agent,
                R"(", "params": {)", params, R"(}}], "steps": 1e1)", extra_members, "}");
  };
  const auto make_policy_manifest = [&](const std::string& policy) {
    return make_manifest(R"("policy": )" + policy, "", "td_prediction");
  };
  const auto make_environment_manifest = [&](const std::string& environment) {
    return make_manifest("", "", "sarsa", environment);
  };
  const Lines valid_manifests{
      make_manifest("", R"(, "$schema": "schema.json", "title": null, "episodes": null)"),
      make_manifest(R"("epsilon": {"sweep": [0, "1/n", {"decay": 0.9, "per": "episode"}]})"),
      make_manifest(R"("step_size": {"initial": {"sweep": [0.1, 1]}})",
                    R"(, "horizon": {"sweep": [null, 5]})"),
      make_manifest("",
                    R"(, "evaluation": {"params": {"fall": -5}, "episodes": 1, "step_limit": 5})"),
      make_manifest("",
                    R"(, "grading": false, "figures": ["auto", {"type": "curve", "y": "reward"}])"),
      make_policy_manifest(
          R"({"agent": {"type": "auto", "params": {"tolerance": 0.1}}, "epsilon": 0.1})"),
      make_environment_manifest(R"({"sweep": [{"type": "maze"}, {"type": "windy_grid"}]})"),
      make_environment_manifest(R"({"type": "toy_counter", "params": {"length": 3}})")};
  const Lines invalid_manifests{
      make_manifest("", R"(, "run": 5)"),
      make_manifest("", R"(, "runs": 0)"),
      make_manifest("", R"(, "runs": 1.5)"),
      make_manifest("", R"(, "episodes": 5)"),
      make_manifest("", R"(, "discount": 1.1)"),
      make_manifest("", R"(, "keep": {"sweep": [1, 2]})"),
      make_manifest("", R"(, "grading": {"weights": "visit"})"),
      make_manifest("", R"(, "evaluation": {"params": {"falls": -5}})"),
      make_manifest("", R"(, "evaluation": {"every": 5, "at": [1]})"),
      make_manifest("", R"(, "objective": {"maximize": "mean_reward"})"),
      make_manifest("", R"(, "figures": [{"type": "curve"}])"),
      make_manifest("", R"(, "figures": [{"type": "bars", "smooth": 3}])"),
      make_manifest("", R"(, "figures": [{"type": "pie"}])"),
      make_manifest("", "", "sarssa"),
      make_manifest(R"("alpha": 0.1)"),
      make_manifest(R"("epsilon": 2)"),
      make_manifest(R"("epsilon": "0.1")"),
      make_manifest(R"("epsilon": [0.1, 0.2])"),
      make_manifest(R"("epsilon": {"sweep": []})"),
      make_manifest(R"("epsilon": {"sweep": [0.1, 2]})"),
      make_manifest(R"("epsilon": {"per": "epoch"})"),
      make_manifest(R"("n": 2.5)"),
      make_policy_manifest(R"({"name": "uniform", "file": "saved.json"})"),
      make_policy_manifest(R"({"agent": {"type": "auto", "params": {"epsilon": 0.1}}})"),
      make_environment_manifest(R"("cliff_walking")"),
      make_environment_manifest(R"({"type": "sarsa"})"),
      make_environment_manifest(R"({"type": "windy_grid", "params": {"start": [1, 2, 3]}})"),
      make_environment_manifest(R"({"type": "toy_counter", "params": {"length": true}})")};

  const TemporaryDirectory directory;
  Lines files;
  for (const Lines* list : {&valid_manifests, &invalid_manifests}) {
    for (const std::string& source : *list) {
      EXPECT_EQ(get_manifest_error(source).empty(), list == &valid_manifests)
          << source << '\n'
          << get_manifest_error(source);
      files.push_back(directory.write(text(files.size(), ".json"), source));
    }
  }
  Lines accepted_manifests;
  for (const std::string& file :
       get_schema_valid_files(directory, files, "--plugin " + get_test_plugin_path("toys")))
    accepted_manifests.push_back(framework::read_file(file));
  EXPECT_EQ(accepted_manifests, valid_manifests);
}

TEST(Schema, AcceptsItsOwnDefaultValues) {
  const TemporaryDirectory directory;
  directory.write("defaults.py", R"(
import json, sys, jsonschema
schema = json.load(sys.stdin)
checked = 0
for definition in schema["definitions"].values():
    for name, member in definition.get("properties", {}).items():
        if "default" in member:
            rule = {"definitions": schema["definitions"], **member}
            if not jsonschema.Draft7Validator(rule).is_valid(member["default"]):
                print("refused:", name, member["default"])
            checked += 1
print("many" if checked > 100 else "few")
)");
  const auto result = directory.run_shell("rlhost schema | '" RLHOST_SCHEMA_PYTHON "' defaults.py");
  EXPECT_EQ(result.out, "many\n") << result.error;
}

}  // namespace
}  // namespace rlhost::testing
