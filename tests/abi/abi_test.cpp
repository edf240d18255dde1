// Tests ABI compatibility across toolchains and across versions.
#include <set>

#include "framework/base/platform.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

std::string shell_quote(const std::string& argument) { return "'" + argument + "'"; }

/// Runs a study, and returns the contents of its CSV files.
std::string run_and_read_results(const std::string& manifest, const std::string& options = "",
                                 const std::string& variables = "") {
  const TemporaryDirectory directory;
  directory.write("m.json", manifest);
  const CommandResult outcome = directory.run_shell(
      text(variables, " rlhost run m.json --out out ", options, " >&2 && cat out/*.csv"));
  EXPECT_EQ(outcome.status, 0) << outcome.error;
  EXPECT_GT(outcome.out.size(), 100U);
  return outcome.out;
}

TEST(Exports, EveryBundledPluginExportsOnlyTheEntryPoint) {
  const auto installed = framework::Catalogue::load_installed();
  std::set<std::filesystem::path> libraries;
  for (const auto& type : installed.environments()) libraries.insert(type.library);
  for (const auto& type : installed.agents()) libraries.insert(type.library);
  ASSERT_FALSE(libraries.empty());
#ifdef RLHOST_HAS_CLANG
  libraries.insert(get_test_plugin_path("abi/clang/portable"));
#endif
  for (const std::filesystem::path& library : libraries) {
    const std::string command =
        text(shell_quote(RLHOST_NM), " -D --defined-only ", shell_quote(library.string()));
    EXPECT_EQ(TemporaryDirectory().run_shell(command + " | cut -d ' ' -f 3").out,
              "rlhost_plugin_entry\n")
        << library;
  }
}

class Clang : public ::testing::Test {
 protected:
  void SetUp() override {
#ifndef RLHOST_HAS_CLANG
    GTEST_SKIP() << "clang and libc++ were not found";
#endif
  }
  static std::string make_plugin_option(const std::string& name) {
    return "--plugin " + shell_quote(get_test_plugin_path(name));
  }
};

TEST_F(Clang, LibcxxPluginGivesIdenticalResults) {
  ASSERT_TRUE(contains(framework::read_file(get_test_plugin_path("abi/clang/portable")), "NSt3__1"))
      << "abi/clang/portable was not built with libc++";
  const char* manifest = R"({"environment": {"type": "orchard"}, "runs": 20, "steps": 2000,
      "agents": [{"type": "noisy_q"}, {"type": "q_learning"}, {"type": "auto"}]})";
  EXPECT_TRUE(run_and_read_results(manifest, make_plugin_option("abi/clang/portable")) ==
              run_and_read_results(manifest, make_plugin_option("abi/portable")));
}

TEST_F(Clang, CPluginGivesIdenticalResults) {
  const char* manifest = R"({"environment": {"type": "walk"}, "runs": 20, "steps": 2000,
      "agents": [{"type": "learner"}, {"type": "q_learning"}, {"type": "planner"}]})";
  EXPECT_TRUE(run_and_read_results(manifest, make_plugin_option("abi/clang/flawed")) ==
              run_and_read_results(manifest, make_plugin_option("apart/flawed")));
}

TEST_F(Clang, PassesEveryCheck) {
  const CommandResult outcome = TemporaryDirectory().run_shell(
      "rlhost check " + shell_quote(get_test_plugin_path("abi/clang/portable")));
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST_F(Clang, ExceptionsAreReportedAsErrors) {
  for (const auto& [failure, status, message] :
       {std::tuple{"invalid", 2, "params.failure: rejected with trees = 6"},
        {"threads", 2, "failed in chunk 3"},
        {"library", 1, "failed in configure: basic_string"}}) {
    const CommandResult outcome = TemporaryDirectory().run_shell(
        text("rlhost solve orchard --threads 2 --set failure=", failure, " ",
             make_plugin_option("abi/clang/portable")));
    EXPECT_EQ(outcome.status, status);
    EXPECT_TRUE(contains(outcome.error, message));
  }
}

struct PluginPair {
  const char *environment, *agent, *params = "{}";

  [[nodiscard]] std::string make_manifest(bool resized) const {
    return text(R"({"runs": 9, "steps": 300, "environment": {"type": ")",
                resized ? "resized_environment" : environment, R"("}, "agents": [{"type": ")",
                resized ? "resized_agent" : agent, R"(", "label": "A", "params": )", params, "}]}");
  }
  /// Returns the environment variables that resized.cpp reads.
  [[nodiscard]] std::string make_variables(const char* tables) const {
    const auto format_type = [](const auto& types, const std::string& name) {
      const auto type = std::ranges::find_if(types, [&](const auto& t) { return t.name == name; });
      return shell_quote(type->library.string() + " " + name);
    };
    return text("TABLES=", tables,
                " ENVIRONMENT=", format_type(get_catalogue().environments(), environment),
                " AGENT=", format_type(get_catalogue().agents(), agent));
  }
};

std::string make_resized_plugin_option() {
  return "--plugin " + shell_quote(get_test_plugin_path("abi/resized"));
}

TEST(AbiVersions, ShorterOrLongerStructsGiveIdenticalResults) {
  for (const PluginPair& pair :
       {PluginPair{"cliff_walking", "q_learning", R"({"epsilon": {"initial": 0.5, "decay": 0.9}})"},
        {"cliff_walking", "rtdp"},
        {"blackjack", "lstd", R"({"features": {"type": "tiles", "tiles": [2]}})"},
        {"corner_grid", "policy_evaluation"},
        {"gambler", "uct", R"({"simulations": 1, "depth": 2})"},
        {"gaussian_bandit", "ucb"},
        {"c_corridor", "c_constant"}}) {
    SCOPED_TRACE(pair.agent);
    const std::string expected = run_and_read_results(
        pair.make_manifest(false), "--plugin " + shell_quote(get_test_plugin_path("plain_c")));
    for (const char* tables : {"older", "newer"})
      EXPECT_TRUE(run_and_read_results(pair.make_manifest(true), make_resized_plugin_option(),
                                       pair.make_variables(tables)) == expected)
          << tables;
  }
}

TEST(AbiVersions, UnknownFlagsAreRejected) {
  for (const auto& [unknown_flag, agent, message] :
       {std::tuple{"trait", "sarsa",
                   "resized_environment has a trait that only a later rlhost knows"},
        {"need", "sarsa", "it needs something that only a later rlhost offers"},
        {"kind", "sarsa",
         "resized_agent takes a kind of value here that only a later rlhost knows"},
        {"option", "auto", "it needs a kind of model that only a later rlhost offers"}}) {
    const PluginPair pair{"corner_grid", agent};
    const TemporaryDirectory directory;
    directory.write("m.json", pair.make_manifest(true));
    const CommandResult outcome =
        directory.run_shell(text(pair.make_variables("newer"), " UNKNOWN_FLAG=", unknown_flag,
                                 " rlhost run m.json ", make_resized_plugin_option()));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.error, message));
  }
}

TEST(AbiVersions, ModelWithoutRequestedMomentsIsRejected) {
  const CommandResult outcome = TemporaryDirectory().run_shell(
      "rlhost solve walk --set fault=no_moments --agent policy_evaluation --set agent.moments=true "
      "--plugin " +
      shell_quote(get_test_plugin_path("apart/flawed")));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.error, "does not give the variance of its rewards"));
}

}  // namespace
}  // namespace rlhost::testing
