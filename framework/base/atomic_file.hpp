// Writes a file atomically, by renaming a temporary file.
#pragma once

#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rlhost::framework {

class AtomicFileWriter {
 public:
  /// The suffix of the temporary file.
  static constexpr const char* partial_suffix = ".partial";

  explicit AtomicFileWriter(std::filesystem::path file);
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;
  ~AtomicFileWriter();

  AtomicFileWriter& operator<<(std::string_view text);
  AtomicFileWriter& operator<<(char character) { return *this << std::string_view(&character, 1); }

  /// Writes the shortest representation that round-trips, or nothing for NaN.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  AtomicFileWriter& operator<<(Number number) {
    constexpr std::size_t max_length = 32;
    if constexpr (std::is_floating_point_v<Number>) {
      if (std::isnan(number)) return *this;
      if (std::abs(number) < 1e15 &&
          number == static_cast<Number>(static_cast<long long>(number))) {
        return *this << static_cast<long long>(number);
      }
    }
    if (buffer_.size() - buffered_size_ < max_length) flush();
    char* const begin = &buffer_[buffered_size_];
    buffered_size_ += std::to_chars(begin, begin + max_length, number).ptr - begin;
    return *this;
  }

  /// Renames the temporary file. Without this call, the destructor removes it.
  void commit();

 private:
  void flush();
  void check_stream();

  std::filesystem::path file_, temporary_file_;
  std::ofstream stream_;
  std::vector<char> buffer_;
  std::size_t buffered_size_ = 0;
};

void write_file(const std::filesystem::path& file, std::string_view contents);

/// Quotes a CSV cell, and escapes text that a spreadsheet would evaluate as a formula.
std::string escape_csv_cell(std::string_view text);

}  // namespace rlhost::framework
