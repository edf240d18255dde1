// Detects misspelt next_state names. A state without rows is terminal, so such a typo would
// silently end episodes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <rlhost/host.hpp>

#include "numbers.hpp"
#include "source.hpp"

namespace table {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Returns a key that is equal for names that differ only in case, in spaces or in a number's
/// notation.
inline std::string normalise_state_name(std::string_view name) {
  // Longer runs of digits are identifiers, which a double cannot tell apart.
  constexpr double max_exact_integer = 0x1p53;
  if (const auto value = parse_plain_number(trim(name));
      value && std::abs(*value) < max_exact_integer) {
    return rlhost::text(*value);
  }
  constexpr std::string_view no_break_space = "\u00a0";
  std::string normalised;
  for (bool after_space = false; !name.empty(); name.remove_prefix(1)) {
    const bool no_break = name.starts_with(no_break_space);
    if (no_break) name.remove_prefix(1);
    const bool space = no_break || name[0] == ' ' || name[0] == '\t';
    // "1 12" is not "11 2".
    if (after_space && is_digit(name[0]) && !normalised.empty() && is_digit(normalised.back()))
      normalised += ' ';
    if (!space) normalised += to_lower(name[0]);
    after_space = space;
  }
  return normalised;
}

/// Whether the names differ by one insertion, deletion, substitution or transposition. Edits of
/// only digits, and names shorter than three characters, are excluded because such names are
/// normally distinct.
inline bool is_edit_distance_one(std::string_view a, std::string_view b) {
  if (std::max(a.size(), b.size()) < 3) return false;
  const auto prefix_length = std::ranges::mismatch(a, b).in1 - a.begin();
  a.remove_prefix(prefix_length);
  b.remove_prefix(prefix_length);
  const auto suffix_length =
      std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  a.remove_suffix(suffix_length);
  b.remove_suffix(suffix_length);
  const auto is_numeric = [](std::string_view part) { return std::ranges::all_of(part, is_digit); };
  const auto is_at_most_one_character = [](std::string_view part) {
    return part.size() <= 4 &&
           std::ranges::count_if(part, [](char c) { return (c & 0xc0) != 0x80; }) <= 1;
  };
  const bool transposed = a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0] &&
                          !is_digit(a[0]) && !is_digit(a[1]);
  return (transposed || (is_at_most_one_character(a) && is_at_most_one_character(b))) &&
         !(is_numeric(a) && is_numeric(b));
}

/// A state without rows, and the rows that lead to it without setting `terminated`.
struct ImplicitTerminal {
  std::string_view name;
  std::int64_t row_count = 0, first_line = 0;
};

/// Rejects an implicit terminal state whose normalised name equals that of a state with rows, and
/// warns if their edit distance is one.
inline void check_for_typos(std::vector<ImplicitTerminal> terminals,
                            std::span<const std::string> nonterminal_names, const Source& source,
                            const rlhost::Host& host) {
  std::erase_if(terminals,
                [](const ImplicitTerminal& terminal) { return terminal.row_count == 0; });
  if (terminals.empty()) return;
  // Each candidate is compared with every state, so only the rarest names are checked: a typo is
  // seldom repeated.
  constexpr std::size_t max_candidate_count = 32;
  std::stable_sort(terminals.begin(), terminals.end(),
                   [](const ImplicitTerminal& a, const ImplicitTerminal& b) {
                     return a.row_count < b.row_count;
                   });
  std::unordered_map<std::string, const ImplicitTerminal*> by_normalised_name;
  std::vector<std::pair<std::string, const ImplicitTerminal*>> candidates;
  for (const ImplicitTerminal& terminal : terminals) {
    by_normalised_name.try_emplace(normalise_state_name(terminal.name), &terminal);
    if (candidates.size() < max_candidate_count && !parse_plain_number(terminal.name))
      candidates.emplace_back(normalise_state_name(terminal.name), &terminal);
  }
  int remaining_warnings = 5;
  for (const std::string& name : nonterminal_names) {
    const std::string normalised = normalise_state_name(name);
    if (const auto duplicate = by_normalised_name.find(normalised);
        duplicate != by_normalised_name.end()) {
      source.throw_invalid(
          duplicate->second->first_line, "the next_state ", quote(duplicate->second->name),
          " has no rows, but ", quote(name),
          " has; use the same spelling or, if the episode ends there, set terminated");
    }
    const auto similar = std::ranges::find_if(candidates, [&](const auto& candidate) {
      return is_edit_distance_one(candidate.first, normalised);
    });
    if (similar == candidates.end()) continue;
    host.warn(rlhost::text(source.format_location(similar->second->first_line), ": the next_state ",
                           quote(similar->second->name),
                           " has no rows, so it ends the episode; did you mean ", quote(name),
                           "? If not, set terminated"));
    candidates.erase(similar);
    if (--remaining_warnings == 0) candidates.clear();
  }
}

}  // namespace table
