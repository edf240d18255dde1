// The command line of planner_stress.
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <span>
#include <stdexcept>

#include "process_pool.hpp"

namespace {

using namespace planner_tests::structured;

std::string format_usage() {
  std::string usage =
      "usage: planner_stress LIBRARY FIRST_INDEX COUNT [FAMILY] [--verbose] [--jobs=N] "
      "[--timeout=SECONDS]\nfamilies:";
  for (const std::string_view name : get_family_names()) usage += " " + std::string(name);
  return usage;
}

int parse_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 0) {
    throw std::invalid_argument("expected a non-negative integer, got '" + std::string(text) + "'");
  }
  return count;
}

/// `arguments` follow LIBRARY.
RunOptions parse_options(std::span<char*> arguments) {
  RunOptions options{.first_index = parse_count(arguments[0]),
                     .case_count = parse_count(arguments[1])};
  for (const std::string_view argument : arguments.subspan(2)) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument == "--verbose") {
      options.is_verbose = true;
    } else if (argument.starts_with("--jobs=")) {
      options.process_count = parse_count(value);
    } else if (argument.starts_with("--timeout=")) {
      options.timeout_seconds = parse_count(value);
    } else if (std::ranges::contains(get_family_names(), argument)) {
      options.family = argument;
    } else {
      throw std::invalid_argument("unknown argument '" + std::string(argument) + "'");
    }
  }
  return options;
}

}  // namespace

int main(int argument_count, char** arguments) {
  try {
    if (argument_count < 4) throw std::invalid_argument("expected at least 3 arguments");
    const RunOptions options = parse_options({arguments + 2, arguments + argument_count});
    const Summary summary = run_cases(PlannerLibrary(arguments[1], options.is_verbose), options);
    print_line("\n" + summary.format_table());
    const std::vector<std::string> failures = summary.get_failures();
    for (const std::string& failure : failures) print_line("FAILED: " + failure);
    return failures.empty() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n%s\n", error.what(), format_usage().c_str());
    return 2;
  }
}
