// A model's rows, grouped by state and action, and the checks that concern more than one row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include <rlhost/host.hpp>

#include "row.hpp"
#include "typo_detection.hpp"

namespace table {

struct Row {
  double probability, reward;
  int state, action, next_state;
  std::uint32_t line : 31;
  std::uint32_t terminated : 1;
};

/// States are numbered as they first appear in the column `state`; those without rows come last.
struct Transitions {
  std::vector<Row> rows;
  std::vector<int> first_pair;  ///< [states + 1]
  std::vector<int> action;      ///< [pairs] ascending within a state
  std::vector<int> first_row;   ///< [pairs + 1]

  [[nodiscard]] std::span<const int> get_actions(int state) const {
    return {action.data() + first_pair[state], action.data() + first_pair[state + 1]};
  }
  [[nodiscard]] std::span<const Row> get_rows(std::int64_t pair) const {
    return {rows.data() + first_row[pair], rows.data() + first_row[pair + 1]};
  }
  [[nodiscard]] std::span<const Row> get_rows(int state, int legal_action) const {
    const std::span<const int> actions = get_actions(state);
    const auto found = std::ranges::lower_bound(actions, legal_action);
    return get_rows(first_pair[state] + (found - actions.begin()));
  }
};

struct NamedTransitions {
  Transitions transitions;
  std::vector<std::string> states, actions;
};

/// Collects rows in any order.
class RowCollector {
 public:
  RowCollector(Source row_source, const rlhost::Host& host_services)
      : source(std::move(row_source)), host(host_services) {}

  /// Reserves memory for `rows` rows. Throws Invalid if they exceed the limits.
  void reserve_rows(std::int64_t rows) {
    if (rows >= INT32_MAX)
      source.throw_invalid(INT32_MAX, "the model has ", rows, " lines; the limit is 2^31 - 2");
    // The estimate covers the rows, a copy for sorting, and the model that is built from them.
    constexpr double bytes_per_row = 2 * sizeof(Row) + 12;
    host.require_memory(bytes_per_row * static_cast<double>(rows),
                        rlhost::text("reading the ", rows, " lines of ", source.file));
    rows_.reserve(rows);
  }

  void add(std::span<const NamedRow> rows) {
    constexpr std::size_t prefetch_distance = 8;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i + 2 * prefetch_distance < rows.size()) {
        states_.prefetch_slot(rows[i + 2 * prefetch_distance].state);
        states_.prefetch_slot(rows[i + 2 * prefetch_distance].next_state);
        actions_.prefetch_slot(rows[i + 2 * prefetch_distance].action);
        states_.prefetch_entry(rows[i + prefetch_distance].state);
        states_.prefetch_entry(rows[i + prefetch_distance].next_state);
      }
      const NamedRow& row = rows[i];
      rows_.push_back({row.probability, row.reward, intern_name(states_, row.state, row.line),
                       intern_name(actions_, row.action, row.line),
                       intern_name(states_, row.next_state, row.line),
                       static_cast<std::uint32_t>(row.line), row.terminated});
    }
  }

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  NamedTransitions finish() && {
    NamedTransitions model;
    int nonterminal_count = 0;
    host.parallel_for(2, 1, [&](std::int64_t task, std::int64_t) {
      if (task == 0) nonterminal_count = renumber_states(model.states);
      if (task == 1) model.actions = std::exchange(actions_, {}).list_names(std::identity());
    });
    check_terminal_names(model.states, nonterminal_count);
    sort_rows(model.states.size());
    model.transitions.rows = std::move(rows_);
    build_index(model.transitions, model.states.size());
    check_sums(model);
    return model;
  }

  Source source;
  rlhost::Host host;

 private:
  int intern_name(NameTable& names, Name name, std::int64_t line) const {
    const auto [name_index, is_new] = names.insert(name);
    if (is_new) source.require_utf8(line, name.text);
    return name_index;
  }

  /// Lists the states in their final order. Returns the number of those that have rows.
  int renumber_states(std::vector<std::string>& names) {
    std::vector<int> new_indices(states_.size(), -1);
    int count = 0;
    for (const Row& row : rows_) {
      if (new_indices[row.state] < 0) new_indices[row.state] = count++;
    }
    const int nonterminal_count = count;
    for (int& assigned : new_indices) {
      if (assigned < 0) assigned = count++;
    }
    for (Row& row : rows_) {
      row.state = new_indices[row.state];
      row.next_state = new_indices[row.next_state];
    }
    names = std::exchange(states_, {}).list_names([&](std::size_t old_index) {
      return new_indices[old_index];
    });
    return nonterminal_count;
  }

  void check_terminal_names(std::span<const std::string> names, int nonterminal_count) const {
    std::vector<ImplicitTerminal> terminals;
    for (const std::string& name : names.subspan(nonterminal_count)) terminals.push_back({name});
    if (terminals.empty()) return;
    for (const Row& row : rows_) {
      if (row.next_state < nonterminal_count || row.terminated != 0) continue;
      ImplicitTerminal& terminal = terminals[row.next_state - nonterminal_count];
      if (terminal.row_count++ == 0) terminal.first_line = row.line;
    }
    check_for_typos(std::move(terminals), names.first(nonterminal_count), source, host);
  }

  /// Sorts by state, then action, then line.
  void sort_rows(std::size_t states) {
    const auto by_state = [](const Row& a, const Row& b) { return a.state < b.state; };
    std::vector<int> first(states + 1);
    for (const Row& row : rows_) ++first[row.state + 1];
    std::partial_sum(first.begin(), first.end(), first.begin());
    if (!std::ranges::is_sorted(rows_, by_state)) {
      std::vector<Row> sorted(rows_.size());
      std::vector<int> next = first;
      constexpr std::size_t prefetch_distance = 16;
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        if (i + prefetch_distance < rows_.size())
          __builtin_prefetch(&sorted[next[rows_[i + prefetch_distance].state]]);
        sorted[next[rows_[i].state]++] = rows_[i];
      }
      rows_ = std::move(sorted);
    }
    const auto by_action = [](const Row& a, const Row& b) { return a.action < b.action; };
    host.parallel_for(std::ssize(first) - 1, 1024, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t s = begin; s < end; ++s) {
        const auto from = rows_.begin() + first[s];
        const auto to = rows_.begin() + first[s + 1];
        if (!std::is_sorted(from, to, by_action)) std::stable_sort(from, to, by_action);
      }
    });
  }

  static void build_index(Transitions& t, std::size_t states) {
    t.first_pair.assign(states + 1, 0);
    // Reserved pages use no physical memory until they are written.
    t.action.reserve(t.rows.size());
    t.first_row.reserve(t.rows.size() + 1);
    for (int i = 0; i < std::ssize(t.rows); ++i) {
      const Row& row = t.rows[i];
      if (i > 0 && row.state == t.rows[i - 1].state && row.action == t.action.back()) continue;
      ++t.first_pair[row.state + 1];
      t.action.push_back(row.action);
      t.first_row.push_back(i);
    }
    t.first_row.push_back(static_cast<int>(t.rows.size()));
    std::partial_sum(t.first_pair.begin(), t.first_pair.end(), t.first_pair.begin());
  }

  static double sum_probabilities(std::span<const Row> rows) {
    double sum = 0;
    for (const Row& row : rows) sum += row.probability;
    return sum;
  }
  static bool is_near_one(double sum) { return std::abs(sum - 1) <= 1e-6; }

  /// The SDK rescales the sums that pass. It would also reject the others, but cannot report line
  /// numbers.
  void check_sums(const NamedTransitions& model) const {
    for (std::int64_t pair = 0; pair < std::ssize(model.transitions.action); ++pair) {
      const std::span<const Row> rows = model.transitions.get_rows(pair);
      const double sum = sum_probabilities(rows);
      if (is_near_one(sum)) continue;
      source.throw_invalid(rows[0].line, "the probabilities of ", format_pair(model, rows[0]),
                           " sum to ", std::round(sum * 1e9) / 1e9, ", not 1",
                           format_likely_cause(model, pair));
    }
  }

  static std::string format_pair(const NamedTransitions& model, const Row& row) {
    return rlhost::text("state ", quote(model.states[row.state]), " and action ",
                        quote(model.actions[row.action]));
  }

  [[nodiscard]] std::string format_likely_cause(const NamedTransitions& model,
                                                std::int64_t pair) const {
    const Transitions& t = model.transitions;
    const std::span<const Row> rows = t.get_rows(pair);
    const double sum = sum_probabilities(rows);
    for (std::int64_t other = pair + 1; other < std::ssize(t.action); ++other) {
      const Row& first = t.get_rows(other)[0];
      const double other_sum = sum_probabilities(t.get_rows(other));
      if (is_near_one(other_sum) || !is_near_one(sum + other_sum)) continue;
      if (first.state != rows[0].state && first.action != rows[0].action) continue;
      return rlhost::text(
          "; ", source.format_line(first.line), " has the remaining probability under ",
          format_pair(model, first),
          ", so a name may be spelt in two ways (case, spaces and the encoding of accents count)");
    }
    if (rows.size() == 1) return "";
    if (std::abs(sum - 1) < 0.02)
      return "; if they are rounded, write more digits or fractions such as 1/3";
    return rlhost::text(" (", rows.size(), " rows, the last at ",
                        source.format_line(rows.back().line), ")");
  }

  NameTable states_, actions_;
  std::vector<Row> rows_;
};

}  // namespace table
