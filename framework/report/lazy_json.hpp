// Parses only those parts of a large result file that a report needs.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace rlhost::framework {

/// The caller adds the file name to the message.
struct CorruptFileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The text of a JSON value, which is parsed on demand. Parsing may throw CorruptFileError.
class LazyJson {
 public:
  struct Members {
    std::map<std::string_view, std::string_view> values;

    [[nodiscard]] bool contains(std::string_view key) const { return values.contains(key); }
    LazyJson operator[](std::string_view key) const;
  };

  explicit LazyJson(std::string_view text) : text_(text) {}

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Members parse_object() const;
  [[nodiscard]] std::vector<LazyJson> parse_array() const;
  [[nodiscard]] std::int64_t parse_integer() const;
  [[nodiscard]] std::vector<std::int64_t> parse_integers() const;
  /// Parses the elements at `indices`, which must ascend. null is NaN, and "inf" is infinity.
  [[nodiscard]] std::vector<double> parse_numbers(std::span<const std::int64_t> indices) const;

 private:
  std::string_view text_;
};

/// Returns NaN if `text` is empty. Throws CorruptFileError if it is not a number.
double parse_csv_number(std::string_view text);

}  // namespace rlhost::framework
