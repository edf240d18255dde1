// The functions that Boost and the standard library make portable.
#include "framework/base/platform.hpp"

#include <cfenv>
#include <cstdlib>
#include <sstream>

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#include "framework/base/error.hpp"

namespace rlhost::framework {
namespace {

/// Extracts the dlerror text from Boost's message.
std::string get_loader_message(const std::system_error& error) {
  const std::string message = error.what();
  constexpr std::string_view prefix = "dlerror: ";
  if (!message.contains(prefix)) return error.code().message();
  const std::size_t begin = message.find(prefix) + prefix.size();
  return message.substr(begin, message.rfind("): ") - begin);
}

boost::dll::shared_library load_library(const std::filesystem::path& library) {
  // With these flags, an undefined symbol fails at load time on Linux, and dependencies are found
  // in the library's directory on Windows.
  const auto mode =
      boost::dll::load_mode::rtld_now | boost::dll::load_mode::load_with_altered_search_path;
  try {
    return boost::dll::shared_library(library, mode);
  } catch (const std::system_error& error) {
    throw std::runtime_error(get_loader_message(error));
  }
}

}  // namespace

std::filesystem::path get_executable_path() { return boost::dll::program_location(); }

std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::filesystem::path> get_path_list(const char* variable) {
  std::istringstream list(get_environment_variable(variable));
  std::vector<std::filesystem::path> directories;
  for (std::string directory; std::getline(list, directory, path_list_separator);) {
    if (!directory.empty()) directories.emplace_back(directory);
  }
  return directories;
}

void* load_symbol(const std::filesystem::path& library, const char* symbol) {
  // A library linked with -ffast-math changes the floating-point mode as it loads.
  std::fenv_t mode;
  std::fegetenv(&mode);
  auto loaded = load_library(library);
  std::fesetenv(&mode);
  if (!loaded.has(symbol)) return nullptr;
  // The library stays loaded even at exit, as threads and static objects may point into it.
  static auto* const libraries = new std::vector<boost::dll::shared_library>();
  return &libraries->emplace_back(std::move(loaded)).get<char>(symbol);
}

MappedFile::MappedFile(const std::filesystem::path& file) {
  namespace ipc = boost::interprocess;
  try {
    if (std::filesystem::file_size(file) == 0) return;
    const ipc::file_mapping source(file.string().c_str(), ipc::read_only);
    const auto region = std::make_shared<ipc::mapped_region>(source, ipc::read_only);
    text_ = {static_cast<const char*>(region->get_address()), region->get_size()};
    mapping_ = region;
  } catch (const std::filesystem::filesystem_error& error) {
    throw InputError(file.string() + ": " + error.code().message());
  } catch (const ipc::interprocess_exception& error) {
    throw InputError(file.string() + ": " + error.what());
  }
}

}  // namespace rlhost::framework
