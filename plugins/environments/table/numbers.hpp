// Parses numbers in common and spreadsheet notations: 0.25, 1/4, 25%, 0,25, $1,250.00 and (3).
//
// A single separator before three digits, as in 1,250 or 1.250, may be a decimal or a thousands
// separator. It is parsed as a decimal separator, and `check_ambiguity` rejects the model unless
// its other numbers confirm that.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "source.hpp"

namespace table {

/// Parses the whole text as a finite number in C's notation.
inline std::optional<double> parse_plain_number(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [parse_end, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || parse_end != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

class NumberReader {
 public:
  /// If `may_be_large` is false, as for a probability, a single separator is always decimal.
  std::optional<double> read(std::string_view text, bool may_be_large, std::int64_t line) {
    line_ = line;
    may_be_large_ = may_be_large;
    if (const std::optional<double> value = parse_plain_number(text)) {
      if (const std::size_t index = text.find('.'); index != npos)
        record_single_separator(text, index);
      return value;
    }
    const std::size_t slash = text.find('/');
    if (slash == npos) return parse_formatted(text);
    const std::optional<double> numerator = parse_formatted(text.substr(0, slash));
    const std::optional<double> denominator = parse_formatted(text.substr(slash + 1));
    if (!numerator || !denominator || *denominator == 0 ||
        !std::isfinite(*numerator / *denominator))
      return std::nullopt;
    return *numerator / *denominator;
  }

  /// Merges the separator usage of a later part of the file.
  void merge(const NumberReader& later) {
    for (const char c : {'.', ','}) {
      SeparatorUsage& usage = get_usage(c);
      const SeparatorUsage& other = later.usages_[c == ',' ? 1 : 0];
      usage = {usage.decimal || other.decimal, usage.ambiguous ? usage.ambiguous : other.ambiguous};
    }
  }

  /// Throws Invalid if a number is still ambiguous. Without other evidence a point is a decimal
  /// separator, unless `commas_expected`.
  void check_ambiguity(const Source& source, bool commas_expected) {
    for (const char c : {'.', ','}) {
      const SeparatorUsage& usage = get_usage(c);
      const bool is_decimal = usage.decimal || (c == '.' && !commas_expected);
      if (!usage.ambiguous || (is_decimal && !get_usage(get_other_separator(c)).decimal)) continue;
      source.throw_invalid(
          usage.ambiguous->line, "in ", quote(usage.ambiguous->text), " the '", c,
          "' may be a decimal or a thousands separator; save numbers without grouping, or "
          "with a fourth decimal");
    }
  }

 private:
  static constexpr std::size_t npos = std::string_view::npos;
  static constexpr std::string_view digits = "0123456789";

  struct AmbiguousNumber {
    std::int64_t line;
    std::string text;
  };
  struct SeparatorUsage {
    bool decimal = false;  // Whether some number unambiguously uses it as the decimal separator.
    std::optional<AmbiguousNumber> ambiguous;  // The first ambiguous number.
  };

  SeparatorUsage& get_usage(char c) { return usages_[c == ',' ? 1 : 0]; }
  static char get_other_separator(char c) { return c == ',' ? '.' : ','; }

  /// Whether this is a whole number with `c` between groups of three digits.
  static bool is_grouped(std::string_view text, char c) {
    if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0') return false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      if ((text.size() - i) % 4 == 0 ? text[i] != c : digits.find(text[i]) == npos) return false;
    }
    return true;
  }

  void record_single_separator(std::string_view text, std::size_t index) {
    SeparatorUsage& usage = get_usage(text[index]);
    if (!may_be_large_ || !is_grouped(text.substr(text[0] == '-' ? 1 : 0), text[index])) {
      usage.decimal = true;
    } else if (!usage.ambiguous) {
      usage.ambiguous = {line_, std::string(text)};
    }
  }

  /// Removes a prefix or a suffix, and the spaces beside it.
  static bool strip_affixes(std::string_view& text, std::string_view prefix,
                            std::string_view suffix = "") {
    if (!text.starts_with(prefix) || !text.substr(prefix.size()).ends_with(suffix)) return false;
    text = trim(text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()));
    return true;
  }

  std::optional<double> parse_formatted(std::string_view cell) {
    if (cell.find_first_not_of("0123456789,") == npos) return parse_magnitude(std::string(cell));
    std::string normalised(cell);
    for (const std::string_view space : {"\u00a0", "\u202f", "\u2019", "'"}) {
      for (std::size_t index = 0; (index = normalised.find(space, index)) != npos;) {
        normalised.replace(index, space.size(), 1, ' ');
      }
    }
    std::string_view text = trim(normalised);
    const auto strip_sign = [&] {
      return strip_affixes(text, "-") || strip_affixes(text, "\u2212") ||
             strip_affixes(text, "(", ")");
    };
    bool negative = strip_sign();
    for (const std::string_view currency : {"$", "\u20ac", "\u00a3", "\u00a5"}) {
      if (strip_affixes(text, currency) || strip_affixes(text, "", currency)) break;
    }
    negative = negative || (!strip_affixes(text, "+") && strip_sign());
    const bool percent = strip_affixes(text, "", "%");
    if (text.starts_with('-')) return std::nullopt;
    // Shifting the exponent rounds once, so 7% is exactly 0.07.
    const std::optional<double> value = parse_magnitude(std::string(text), percent ? "e-2" : "");
    return value && negative ? -*value : value;
  }

  /// Parses an unsigned number with either decimal separator and optional thousands separators.
  std::optional<double> parse_magnitude(std::string text, std::string_view exponent = "") {
    std::size_t point = text.find_last_of(".,");
    // A repeated separator groups thousands.
    if (point != npos && text.find(text[point]) != point) point = npos;
    const std::size_t group = text.find_first_of("., ");
    if (group != point) {
      const char c = text[group];
      if (!is_grouped(std::string_view(text).substr(0, point), c)) return std::nullopt;
      if (c != ' ') get_usage(get_other_separator(c)).decimal = true;
      if (point != npos && text.find(c, point) != npos) return std::nullopt;
      std::erase(text, c);
    } else if (point != npos) {
      record_single_separator(text, point);
    }
    std::ranges::replace(text, ',', '.');
    return parse_plain_number(text.append(exponent));
  }

  std::array<SeparatorUsage, 2> usages_;
  std::int64_t line_ = 0;
  bool may_be_large_ = false;
};

}  // namespace table
