// Installs this build, relocates the installation, and uses it as a downstream project does.
#include "framework/base/platform.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

/// Installs into "first" and renames that to "moved here", so any dependency on the install prefix
/// fails.
void install_and_relocate(const TemporaryDirectory& directory, const std::string& options = "") {
  const CommandResult installed =
      directory.run_shell(text("cmake --install '", framework::get_install_prefix().string(),
                               "' --prefix \"$PWD/first\" ", options, " && mv first 'moved here'"));
  ASSERT_EQ(installed.status, 0) << installed.error;
}

/// Builds a project with a C plugin. `sdk_cmake_code` makes the SDK available to it.
CommandResult build_plugin(const TemporaryDirectory& directory, const std::string& sdk_cmake_code,
                           const std::string& options = "") {
  directory.write("mine/CMakeLists.txt",
                  text("cmake_minimum_required(VERSION 4.4)\nproject(mine C)\n", sdk_cmake_code,
                       "\nrlhost_add_plugin(mine \"", get_source_directory().string(),
                       "/tests/test_plugins/plain_c.c\")\n"));
  return directory.run_shell(
      text("cmake -S mine -B build -G Ninja ", options, " && ninja -C build"));
}

TEST(Install, RuntimeComponentRunsAManifestAndWritesItsReport) {
  const TemporaryDirectory directory;
  install_and_relocate(directory, "--component runtime");
  const CommandResult result = directory.run_shell(
      "ln -s 'moved here/bin/rlhost' linked && ./linked run --out moved "
      "'moved here/share/rlhost/manifests/machine_repair/when_to_service.json' && "
      "rlhost run --out built '" +
      get_source_directory().string() + "/manifests/machine_repair/when_to_service.json'");
  ASSERT_EQ(result.status, 0) << result.error;
  EXPECT_EQ(directory.read("moved/summary.json"), directory.read("built/summary.json"));
  EXPECT_TRUE(directory.read("moved/report.html").find("Plotly, Inc.") != std::string::npos);
  EXPECT_TRUE(contains(directory.read("moved here/share/rlhost/NOTICES.txt"), "Plotly"));
  EXPECT_FALSE(std::filesystem::exists(directory.path() / "moved here/include"));
}

TEST(Install, ManualLinksResolve) {
  const TemporaryDirectory directory;
  install_and_relocate(directory);
  const CommandResult links = directory.run_shell(R"sh(cd 'moved here/share/rlhost' &&
    grep -roE --include='*.md' '\]\([^)#:]+[)#]' . | sed -E 's|[^/]*:\]\((.*).|\1|' | xargs ls -d)sh");
  EXPECT_EQ(links.status, 0) << links.error;
  EXPECT_TRUE(contains(links.out, "sdk/include/rlhost/learner.hpp"));
}

TEST(Install, HasNoThirdPartySharedLibraryDependencies) {
  const TemporaryDirectory directory;
  install_and_relocate(directory, "--component runtime");
  const CommandResult needed =
      directory.run_shell("cd 'moved here' && readelf -d bin/rlhost lib/rlhost/*.so | grep NEEDED");
  EXPECT_TRUE(contains(needed.out, "libstdc++"));
  for (const char* library : {"hwy", "spdlog", "fmt", "boost"})
    EXPECT_FALSE(contains(needed.out, library));
}

TEST(Install, PackageBuildsAndRunsAPluginWithoutTheSourceOrBuildTree) {
  const TemporaryDirectory directory;
  install_and_relocate(directory);
  const CommandResult result = build_plugin(directory, R"(
    find_package(rlhost 1.0 REQUIRED)
    enable_language(CXX)
    add_library(lanes OBJECT lanes.cpp)
    file(WRITE lanes.cpp "#if !__has_include(<rlhost/simd.hpp>)\n#error\n#endif\n")
    target_link_libraries(lanes rlhost::simd)
    add_custom_target(list ALL rlhost::rlhost list --plugin $<TARGET_FILE:mine>))",
                                            "-DCMAKE_PREFIX_PATH=\"$PWD/moved here\"");
  ASSERT_EQ(result.status, 0) << result.out << result.error;
  EXPECT_TRUE(contains(result.out, "cliff_walking"));
  const std::string commands = directory.read("build/build.ninja");
  EXPECT_TRUE(contains(commands, "moved here/include"));
  EXPECT_TRUE(contains(commands, "moved here/bin/rlhost"));
  EXPECT_EQ(commands.find((get_source_directory() / "sdk").string()), std::string::npos);
}

TEST(Install, FindPackageFindsTheBuildTreeOnThePath) {
  const TemporaryDirectory directory;
  const CommandResult result = build_plugin(directory, "find_package(rlhost REQUIRED)");
  EXPECT_EQ(result.status, 0) << result.out << result.error;
}

TEST(Install, FetchContentNeedsNoInstalledPackage) {
  const TemporaryDirectory directory;
  const CommandResult result = build_plugin(
      directory,
      text("include(FetchContent)\nFetchContent_Declare(rlhost SOURCE_DIR \"",
           get_source_directory().string(), "\")\nFetchContent_MakeAvailable(rlhost)"),
      "-DCMAKE_FIND_ROOT_PATH=\"$PWD/nothing\" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY");
  EXPECT_EQ(result.status, 0) << result.out << result.error;
  EXPECT_TRUE(contains(directory.read("build/CMakeCache.txt"), "hwy_DIR-NOTFOUND"));
}

}  // namespace
}  // namespace rlhost::testing
