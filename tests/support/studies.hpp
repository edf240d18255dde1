// A fixture that runs studies through the CLI and compares their output directories.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/testing.hpp"

namespace rlhost::testing {

class StudyTest : public ::testing::Test, public TemporaryDirectory {
 protected:
  using Json = nlohmann::ordered_json;

  /// Writes m.json, with the faulty plugins loaded.
  void write_manifest(const std::string& members) const {
    write("m.json",
          text(R"({"plugins": [")", get_test_plugin_path("faulty"), "\"], ", members, "}"));
  }

  void expect_success(const std::string& command) const {
    const CommandResult result = run_shell(command);
    EXPECT_EQ(result.status, 0) << command << '\n' << result.error;
  }

  [[nodiscard]] Json read_json(const std::string& file) const { return Json::parse(read(file)); }

  /// Whether two output directories are byte-identical, except for timing.json.
  [[nodiscard]] ::testing::AssertionResult have_identical_files(
      const std::string& first_directory, const std::string& second_directory) const {
    const CommandResult difference =
        run_shell(text("test -s ", first_directory, "/report.html && diff -rq -x timing.json ",
                       first_directory, " ", second_directory));
    return ::testing::AssertionResult(difference.status == 0) << difference.out << difference.error;
  }

  /// The prefix of a command that runs on `rank_count` MPI ranks over shared memory, with the
  /// launcher on the loopback interface. Leak detection is disabled because Open MPI leaks.
  static std::string make_mpirun_prefix(int rank_count) {
    return text(
        "LSAN_OPTIONS=detect_leaks=0 "
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe "
        "--bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n ",
        rank_count, " ");
  }

  /// Returns shell code that polls `condition`, and exits with status 99 after a 60 s timeout.
  static std::string make_wait_command(const std::string& condition) {
    return text("{ n=0; until ", condition,
                "; do [ $((n += 1)) -lt 6000 ] || exit 99; sleep 0.01; done; }");
  }
};

}  // namespace rlhost::testing
