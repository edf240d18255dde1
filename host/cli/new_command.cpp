// rlhost new
#include <algorithm>
#include <array>
#include <iostream>

#include "framework/base/atomic_file.hpp"
#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"
#include "framework/base/process.hpp"
#include "host/cli/commands.hpp"

namespace rlhost::cli {
namespace {

namespace fs = std::filesystem;
using namespace framework;
using namespace std::string_view_literals;

/// A file of sdk/starters. A file with an empty `kind` belongs to every project.
struct StarterFile {
  std::string_view kind, name, contents;
};
constexpr std::array starter_files{
#include "starters.inc"
};

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Windows reserves these file names for devices, with any extension.
bool is_windows_device_name(const std::string& name) {
  const bool is_port = name.starts_with("com") || name.starts_with("lpt");
  return name == "con" || name == "prn" || name == "aux" || name == "nul" ||
         (is_port && name.size() == 4 && is_digit(name[3]));
}

/// The name appears in paths, C++, CMake and JSON, so it is limited to what needs no quoting.
void validate_name(const std::string& name, const Catalogue& catalogue) {
  constexpr std::size_t max_length = 64;
  const auto reject = [&](const std::string& cause) {
    throw InputError(std::format("the name '{}' {}", name.substr(0, max_length), cause));
  };
  const auto is_identifier = [](const std::string& word) {
    const auto is_allowed = [](char c) { return is_lower(c) || is_digit(c) || c == '_'; };
    return !word.empty() && is_lower(word[0]) && std::ranges::all_of(word, is_allowed);
  };
  if (name.size() > max_length)
    reject(std::format("is too long: it may have {} characters, not {}", max_length, name.size()));
  if (!is_identifier(name)) {
    std::string suggestion = to_lower_case(name);
    std::ranges::replace_if(suggestion, [](char c) { return c == '-' || c == ' '; }, '_');
    reject("must have only lower-case letters, digits and underscores, and begin with a letter" +
           (is_identifier(suggestion) ? std::format("; try '{}'", suggestion) : ""));
  }
  if (is_windows_device_name(name)) reject("is a reserved file name on Windows");
  const auto reject_if_defined = [&](const auto& types) {
    for (const auto& type : types) {
      if (type.name == name) reject("is taken by a type in " + type.library.string());
    }
  };
  reject_if_defined(catalogue.environments());
  reject_if_defined(catalogue.agents());
}

/// Converts to CamelCase, which cannot collide with a C++ keyword.
std::string make_class_name(const std::string& name) {
  std::string camel_case;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_word_start = is_lower(name[i]) && (i == 0 || name[i - 1] == '_');
    if (name[i] != '_')
      camel_case += is_word_start ? static_cast<char>(name[i] - 'a' + 'A') : name[i];
  }
  // An upper-case name may be a macro, and the starters have members named State and Action.
  const bool is_reserved =
      std::ranges::none_of(camel_case, is_lower) || camel_case == "State" || camel_case == "Action";
  return is_reserved ? "My" + camel_case : camel_case;
}

/// Replaces "starter" with `name`, and "Starter" with its class name.
std::string substitute_name(std::string_view source, const std::string& name) {
  constexpr std::string_view placeholder = "starter";
  std::string result;
  while (!source.empty()) {
    const bool is_class = source.starts_with("Starter");
    const bool is_placeholder = is_class || source.starts_with(placeholder);
    result += is_class ? make_class_name(name) : is_placeholder ? name : std::string(1, source[0]);
    source.remove_prefix(is_placeholder ? placeholder.size() : 1);
  }
  return result;
}

}  // namespace

int create_project(const Options& options) {
  const std::string& name = options.target;
  validate_name(name, load_catalogue(options));
  std::error_code error;
  if (!fs::create_directory(name, error)) {
    throw InputError(!error || error == std::errc::file_exists
                         ? name + " exists already; choose another name, or move it"
                         : std::format("cannot create directory {}: {}", name, error.message()));
  }
  try {
    for (const auto& [kind, file, contents] : starter_files) {
      if (kind.empty() || kind == options.kind)
        write_file(fs::path(name) / substitute_name(file, name), substitute_name(contents, name));
    }
  } catch (...) {
    fs::remove_all(name, error);
    throw;
  }
  std::println(std::cout,
               "Wrote {0}/, with the {1} in {0}.cpp. To build, test and run it:\n\n"
               "  cd {0}\n"
               "  cmake -B build -G Ninja -Drlhost_ROOT={2}\n"
               "  cmake --build build\n"
               "  ctest --test-dir build\n"
               "  rlhost run {0}.json",
               name, options.kind, quote_for_shell(get_install_prefix().generic_string()));
  return 0;
}

}  // namespace rlhost::cli
