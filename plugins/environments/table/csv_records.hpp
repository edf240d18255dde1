// Splits CSV text into records and cells (RFC 4180), with any separator and any kind of line end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "source.hpp"

namespace table {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The text must not begin between the two characters of a CRLF.
inline std::int64_t count_line_ends(std::string_view text) {
  std::int64_t count = std::ranges::count(text, '\n');
  for (auto index = text.find('\r'); index != std::string_view::npos;
       index = text.find('\r', index + 1)) {
    if (index + 1 == text.size() || text[index + 1] != '\n') ++count;
  }
  return count;
}

class CsvRecordReader {
 public:
  CsvRecordReader(std::string_view text, char separator, std::int64_t first_line)
      : cursor_(text.data()),
        end_(cursor_ + text.size()),
        separator_(separator),
        next_line_(first_line) {}

  /// Advances to the next non-blank record. Returns false at the end of the text.
  bool read_next() {
    while (cursor_ != end_) {
      line = next_line_;
      cells.clear();
      error = nullptr;
      comment = *cursor_ == '#';
      cells.push_back(read_cell());
      while (cursor_ != end_ && *cursor_ == separator_) {
        ++cursor_;
        cells.push_back(read_cell());
      }
      if (cursor_ != end_) cursor_ += std::string_view(cursor_, end_).starts_with("\r\n") ? 2 : 1;
      ++next_line_;
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      if (!cells.empty() || error != nullptr) return true;
    }
    return false;
  }

  [[nodiscard]] std::string_view get_remaining_text() const { return {cursor_, end_}; }
  [[nodiscard]] std::int64_t get_next_line() const { return next_line_; }

  /// The record's cells, trimmed and without trailing empty cells. They are valid as long as this
  /// object and the text are.
  std::vector<std::string_view> cells;
  std::int64_t line = 0;
  bool comment = false;         ///< Whether the record begins with '#'.
  const char* error = nullptr;  ///< The record's quoting error, or null.

 private:
  std::string_view read_cell() {
    while (cursor_ != end_ && *cursor_ == ' ') ++cursor_;
    if (cursor_ == end_ || *cursor_ != '"') return read_unquoted();
    const std::string_view content = read_quoted();
    if (!read_unquoted().empty())
      error = "text follows a closing quote; inside quotes, write \" as \"\"";
    return content;
  }

  std::string_view read_unquoted() {
    const char* begin = cursor_;
    cursor_ =
        std::find_if(cursor_, end_, [s = separator_](char c) { return c == s || is_line_end(c); });
    return trim({begin, cursor_});
  }

  std::string_view read_quoted() {
    const char* begin = ++cursor_;
    bool has_escapes = false;
    while ((cursor_ = std::find(cursor_, end_, '"')) != end_ && cursor_ + 1 != end_ &&
           cursor_[1] == '"') {
      has_escapes = true;
      cursor_ += 2;
    }
    const std::string_view content(begin, cursor_);
    next_line_ += count_line_ends(content);
    if (cursor_ == end_) {
      error = "a quote is never closed";
    } else {
      ++cursor_;
    }
    if (!has_escapes) return content;
    std::string& unescaped = unescaped_.emplace_back();
    for (std::size_t i = 0; i < content.size(); i += content[i] == '"' ? 2 : 1)
      unescaped += content[i];
    return unescaped;
  }

  const char* cursor_;
  const char* end_;
  char separator_;
  std::int64_t next_line_;
  std::deque<std::string> unescaped_;
};

/// Returns the length of the shortest prefix of whole records that has at least `size` bytes.
inline std::size_t find_record_boundary(std::string_view text, std::size_t size, char separator) {
  if (text.size() <= size) return text.size();
  const std::size_t line_end = std::min(text.find_first_of("\r\n", size), text.size() - 1);
  // Only a quoted cell can hold a line end, so without quotes the records need not be read.
  if (!text.substr(0, line_end).contains('"')) {
    return line_end + (text.substr(line_end).starts_with("\r\n") ? 2 : 1);
  }
  CsvRecordReader records(text, separator, 0);
  while (text.size() - records.get_remaining_text().size() < size && records.read_next()) {
  }
  return text.size() - records.get_remaining_text().size();
}

}  // namespace table
