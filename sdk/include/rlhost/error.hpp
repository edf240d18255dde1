// Errors that plugin code throws, and their translation into a status and a message.
#pragma once

#include <array>
#include <charconv>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <rlhost/abi.h>

namespace rlhost {

/// An error in the user's input. The host adds the file and the JSON path.
class Invalid : public std::runtime_error {
 public:
  explicit Invalid(const std::string& message) : std::runtime_error(message) {}
  Invalid(std::string parameter, const std::string& message)
      : std::runtime_error(message), parameter_(std::move(parameter)) {}
  [[nodiscard]] const std::string& parameter() const { return parameter_; }

 private:
  std::string parameter_;
};

/// Thrown from `learn` when a run's estimates are no longer finite. Other runs continue.
struct Diverged {};

namespace detail {

/// Out of line, so that each instantiation of `text` compiles to one call per part.
template <class Part>
[[gnu::noinline]] void append_text(std::string& joined, const Part& part) {
  if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
    std::array<char, 32> digits{};
    joined.append(digits.data(), std::to_chars(digits.begin(), digits.end(), part).ptr);
  } else {
    joined += part;
  }
}

}  // namespace detail

/// Concatenates strings and numbers into a message.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  (detail::append_text<std::decay_t<const Parts>>(joined, parts), ...);
  return joined;
}

/// Formats a byte count for a message, such as "1.5 GB".
inline std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  std::array<char, 32> buffer{};
  std::snprintf(buffer.data(), buffer.size(), "%.3g %s", bytes, units[unit]);
  return buffer.data();
}

namespace detail {

/// Translates the current exception into a status and `error`. It must be called inside a catch
/// block.
[[gnu::noinline]] inline rlhost_status report_exception(rlhost_error* error) noexcept {
  const auto report = [&](rlhost_status status, const char* message, const char* parameter = "") {
    std::snprintf(error->message, sizeof error->message, "%s", message);
    std::snprintf(error->parameter, sizeof error->parameter, "%s", parameter);
    return status;
  };
  try {
    throw;
  } catch (const Invalid& invalid) {
    return report(RLHOST_INVALID, invalid.what(), invalid.parameter().c_str());
  } catch (const std::bad_alloc&) {
    return report(RLHOST_FAILED, "out of memory");
  } catch (const std::exception& exception) {
    return report(RLHOST_FAILED, exception.what());
  } catch (...) {
    return report(RLHOST_FAILED, "threw an exception that is not derived from std::exception");
  }
}

/// Runs the body of an ABI function, and converts any exception into a status.
template <class Body>
[[gnu::always_inline]] inline rlhost_status translate_exceptions(rlhost_error* error,
                                                                 Body&& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return RLHOST_OK;
    } else {
      return body();
    }
  } catch (...) {
    return report_exception(error);
  }
}

}  // namespace detail
}  // namespace rlhost
