// The source location of a model's rows, and text utilities for parsing them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <boost/locale/encoding_utf.hpp>

#include <rlhost/error.hpp>

namespace table {

/// Quotes text for a message, truncating it if it is long and dropping invalid UTF-8.
inline std::string quote(std::string_view text) {
  constexpr std::size_t max_length = 60;
  std::string excerpt =
      boost::locale::conv::utf_to_utf<char>(std::string(text.substr(0, max_length)));
  std::ranges::replace_if(excerpt, [](unsigned char c) { return c < ' '; }, ' ');
  return rlhost::text("'", excerpt, text.size() > max_length ? "...'" : "'");
}

inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Returns the text in lower case, without whitespace, '_' and '-'.
inline std::string normalise_word(std::string_view text) {
  std::string normalised;
  for (const char c : text) {
    if (!std::string_view(" \t\r\n_-").contains(c)) normalised += to_lower(c);
  }
  return normalised;
}

/// A file, whose lines count from 1, or the parameter `rows`, whose items count as lines.
struct Source {
  std::string file;

  [[nodiscard]] std::string format_line(std::int64_t line) const {
    return rlhost::text(file.empty() ? "row " : "line ", line);
  }
  [[nodiscard]] std::string format_location(std::int64_t line) const {
    return (file.empty() ? "" : file + ", ") + format_line(line);
  }

  template <class... Parts>
  [[noreturn, gnu::noinline]] void throw_invalid(std::int64_t line,
                                                 const Parts&... message_parts) const {
    throw rlhost::Invalid(file.empty() ? "rows" : "path",
                          rlhost::text(format_location(line), ": ", message_parts...));
  }

  void require_utf8(std::int64_t line, std::string_view text) const {
    if (std::ranges::all_of(text, [](signed char c) { return c > 0; })) return;
    if (boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size()) != text ||
        text.contains('\0')) {
      throw_invalid(
          line,
          "this is not UTF-8 text; save the file with that encoding (in a spreadsheet, as "
          "\"CSV UTF-8\")");
    }
  }
};

}  // namespace table
