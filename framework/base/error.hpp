// The exception for invalid input, and string utilities for error messages.
#pragma once

#include <format>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace rlhost::framework {

/// The command exits with status 2 for this exception, and with 1 for any other.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Returns "; did you mean 'x'?" if a name is close to `given`, else "; the choices are a, b, c".
std::string format_suggestion(std::string_view given, const std::vector<std::string>& names);

std::string join_strings(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Converts ASCII letters only.
std::string to_lower_case(std::string word);

/// Copies a null-terminated array of strings. `list` may be null.
std::vector<std::string> to_strings(const char* const* list);

}  // namespace rlhost::framework
