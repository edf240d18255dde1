#include "framework/base/error.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

namespace rlhost::framework {
namespace {

/// Returns the case-insensitive Damerau-Levenshtein (optimal string alignment) distance.
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  const auto is_equal = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> older_row;
  auto previous_row = std::views::iota(0uz, b.size() + 1) | std::ranges::to<std::vector>();
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::vector<std::size_t> row(b.size() + 1, i);
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {previous_row[j] + 1, row[j - 1] + 1, previous_row[j - 1] + (is_equal(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && is_equal(i, j - 1) && is_equal(i - 1, j))
        row[j] = std::min(row[j], older_row[j - 2] + 1);
    }
    older_row = std::exchange(previous_row, std::move(row));
  }
  return previous_row.back();
}

}  // namespace

std::string format_suggestion(std::string_view given, const std::vector<std::string>& names) {
  constexpr std::size_t max_name_length = 100;
  constexpr std::size_t max_listed_count = 60;
  given = given.substr(0, max_name_length);
  const std::string* nearest = nullptr;
  std::size_t min_distance = given.size() / 3 + 2;
  for (const std::string& name : names) {
    const bool is_prefix = given.size() >= 3 && name.starts_with(given);
    const std::size_t distance =
        std::min(compute_edit_distance(given, name), is_prefix ? 2 : SIZE_MAX);
    if (distance < min_distance && distance < std::max(given.size(), name.size())) {
      min_distance = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) return std::format("; did you mean '{}'?", *nearest);
  if (names.empty()) return "; there are none";
  return names.size() <= max_listed_count ? "; the choices are " + join_strings(names) : "";
}

std::string join_strings(const std::vector<std::string>& parts, std::string_view separator) {
  return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

std::string to_lower_case(std::string word) {
  for (char& letter : word)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

std::vector<std::string> to_strings(const char* const* list) {
  std::vector<std::string> items;
  for (; list != nullptr && *list != nullptr; ++list) items.emplace_back(*list);
  return items;
}

}  // namespace rlhost::framework
