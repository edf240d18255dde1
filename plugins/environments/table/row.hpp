// The columns of a model, and the parsing of one row's cells, independent of the file format.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "names.hpp"
#include "numbers.hpp"
#include "source.hpp"

namespace table {

enum Column { state, action, next_state, probability, reward, terminated };
inline constexpr int column_count = 6;
inline constexpr int required_column_count = 5;
inline constexpr std::array<std::string_view, column_count> column_names{
    "state", "action", "next_state", "probability", "reward", "terminated"};
inline constexpr std::string_view column_list =
    "state, action, next_state, probability, reward and, optionally, terminated";

inline std::optional<Column> find_column(std::string_view title) {
  static constexpr std::array<std::pair<std::string_view, Column>, 11> spellings{
      {{"state", state},
       {"idstatefrom", state},
       {"action", action},
       {"idaction", action},
       {"nextstate", next_state},
       {"idstateto", next_state},
       {"probability", probability},
       {"reward", reward},
       {"terminated", terminated},
       {"terminal", terminated},
       {"done", terminated}}};
  const std::string normalised = normalise_word(title);
  for (const auto& [spelling, column] : spellings) {
    if (normalised == spelling) return column;
  }
  return std::nullopt;
}

/// A row's cells, indexed by Column. An absent cell is empty.
using Cells = std::array<std::string_view, column_count>;

/// A row whose names still point into its cells.
struct NamedRow {
  Name state, action, next_state;
  double probability, reward;
  std::int64_t line;
  bool terminated;
};

inline bool read_flag(std::string_view cell, const Source& source, std::int64_t line) {
  if (cell.empty() || cell == "0" || cell == "1") return cell == "1";
  const std::string word = !cell.contains('-') ? normalise_word(cell) : "";
  for (const std::string_view true_word : {"true", "t", "yes", "y", "1", "1.0"}) {
    if (word == true_word) return true;
  }
  for (const std::string_view false_word : {"false", "f", "no", "n", "0", "0.0"}) {
    if (word == false_word) return false;
  }
  source.throw_invalid(line, "terminated is ", quote(cell), "; write true or false, or 1 or 0");
}

inline NamedRow read_row(const Cells& cells, NumberReader& numbers, const Source& source,
                         std::int64_t line) {
  for (int column = 0; column < required_column_count; ++column) {
    if (cells[column].empty())
      source.throw_invalid(line, "the ", column_names[column], " is missing");
  }
  const auto read_number = [&](Column column) {
    if (const auto value = numbers.read(cells[column], column == reward, line)) return *value;
    source.require_utf8(line, cells[column]);
    source.throw_invalid(line, "the ", column_names[column], " is ", quote(cells[column]),
                         ", which is not a finite number such as 0.25 or 1/4");
  };
  const NamedRow row{Name(cells[state]),
                     Name(cells[action]),
                     Name(cells[next_state]),
                     read_number(probability),
                     read_number(reward),
                     line,
                     read_flag(cells[terminated], source, line)};
  if (row.probability < 0)
    source.throw_invalid(line, "the probability ", row.probability, " is negative");
  return row;
}

}  // namespace table
