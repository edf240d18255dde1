// A user-defined finite MDP, as rows of state, action, next_state, probability, reward and
// terminated.
//
// The actions of a state are those that it has rows for, and a state without rows is terminal. Rows
// may come in any order, and a successor may be listed twice. Unreachable states are kept. A model
// in matrix form is given as `arrays` instead.
#pragma once

#include <filesystem>
#include <optional>

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#include <rlhost/environment.hpp>

#include "array_model.hpp"
#include "csv.hpp"
#include "json.hpp"

namespace table {

/// A state name, which may be given as a number.
struct StateChoice {
  std::optional<std::string> name;
};

}  // namespace table

template <>
struct rlhost::ParameterType<table::StateChoice> {
  static Declaration describe(const table::StateChoice& /*initial*/) {
    return {.kinds = RLHOST_TEXT | RLHOST_REAL | RLHOST_NULL};
  }
  static void assign(table::StateChoice& member, const rlhost_value& value) {
    if (value.kind == RLHOST_NULL) return;
    member.name = value.kind == RLHOST_TEXT ? value.text : table::format_number(value.number);
  }
};

namespace table {

struct Table {
  static constexpr auto name = "table";
  static constexpr auto help =
      "A user-defined model, from a CSV or JSON file, from rows or from arrays";

  using State = int;

  rlhost::Path path;
  std::optional<std::vector<rlhost::Value>> rows;
  std::optional<Arrays> arrays;
  StateChoice start_choice;

  std::shared_ptr<const Matrix> matrix;  ///< Set if `arrays` is given; `transitions` is then empty.
  Transitions transitions;
  int start_state = 0;

  void declare(rlhost::Parameters& p) {
    p.add("path", path, "The model's file: JSON if its name ends in .json, and otherwise CSV");
    p.add("rows", rows,
          "Instead of `path`, a list of [state, action, next_state, probability, reward], each "
          "optionally followed by terminated");
    p.add("arrays", arrays, "Instead of `path`, a matrix with a row for each state and action");
    p.add("start", start_choice, "The state in which episodes start; by default the first listed");
  }

  rlhost::Description describe(const rlhost::Host& host) {
    if (arrays) return describe_arrays(*arrays, host);
    NamedTransitions model = load_rows(host);
    transitions = std::move(model.transitions);
    if (start_choice.name) start_state = find_start(*start_choice.name, model.states);
    const bool is_episodic = std::ranges::any_of(
        transitions.rows, [&](const Row& row) { return row.probability > 0 && ends_episode(row); });
    rlhost::Description description{
        .continuing = !is_episodic,
        .all_states = true,
        .all_legal = are_all_actions_legal(std::ssize(model.states), std::ssize(model.actions))};
    description.factors.emplace_back("state", std::move(model.states));
    description.actions = std::move(model.actions);
    return description;
  }

  [[nodiscard]] std::span<const int> legal_actions(int state_index) const {
    return matrix ? matrix->get_actions(state_index) : transitions.get_actions(state_index);
  }

  void start(rlhost::Outcomes<int>& out) const {
    if (!matrix) return out.add(1, start_state);
    for (const auto& [start_index, start_probability] : matrix->start)
      out.add(start_probability, start_index);
  }

  [[nodiscard]] std::shared_ptr<const rlhost::Model> model() const {
    return matrix ? std::make_shared<ArrayModel>(matrix) : nullptr;
  }

  void outcomes(int state_index, int action_index, rlhost::Outcomes<int>& out) const {
    if (matrix) {
      return matrix->for_each_outcome(
          matrix->get_row(state_index, action_index), [&](const Matrix::Outcome& o) {
            out.add(o.probability, o.next_state, o.reward, o.terminated);
          });
    }
    for (const Row& row : transitions.get_rows(state_index, action_index)) {
      out.add(row.probability, row.next_state, row.reward, row.terminated != 0);
    }
  }

 private:
  rlhost::Description describe_arrays(const Arrays& given, const rlhost::Host& host) {
    if (rows || !path.text.empty())
      throw rlhost::Invalid("arrays", "give only one of `path`, `rows` and `arrays`");
    matrix = std::make_shared<Matrix>(given, start_choice.name, host);
    return {.factors = {{"state", matrix->states}},
            .actions = rlhost::numbered(0, matrix->actions - 1),
            .continuing = !matrix->is_episodic,
            .all_states = true,
            .all_legal = matrix->all_legal};
  }

  NamedTransitions load_rows(const rlhost::Host& host) {
    if (rows.has_value() != path.text.empty()) {
      throw rlhost::Invalid("path",
                            "give the model either as a file in `path` or inline in `rows`");
    }
    RowCollector collector({path.text}, host);
    if (rows) {
      read_inline_rows(*rows, collector);
      rows.reset();
    } else {
      const boost::interprocess::mapped_region file = map_file();
      const std::string_view text(static_cast<const char*>(file.get_address()), file.get_size());
      if (normalise_word(path.text).ends_with(".json")) {
        JsonReader(text, collector).read();
      } else {
        CsvReader(collector).read(text);
      }
    }
    return std::move(collector).finish();
  }

  [[nodiscard]] boost::interprocess::mapped_region map_file() const {
    namespace ipc = boost::interprocess;
    const std::filesystem::path file(std::u8string(path.text.begin(), path.text.end()));
    try {
      if (std::filesystem::file_size(file) > 0) {
        return {ipc::file_mapping(file.string().c_str(), ipc::read_only), ipc::read_only};
      }
    } catch (const std::exception& error) {
      throw rlhost::Invalid("path", "cannot read " + path.text + ": " + error.what());
    }
    throw rlhost::Invalid("path", path.text + " is empty");
  }

  [[nodiscard]] int find_start(const std::string& start_name,
                               const std::vector<std::string>& names) const {
    auto found = std::ranges::find(names, start_name);
    if (const std::optional<double> number = parse_plain_number(start_name);
        number && found == names.end()) {
      found = std::ranges::find_if(
          names, [&](const std::string& text) { return parse_plain_number(text) == number; });
    }
    if (found == names.end()) {
      throw rlhost::Invalid("start", "the model has no state " + quote(start_name) +
                                         "; its first state is " + quote(names[0]));
    }
    const auto index = static_cast<int>(found - names.begin());
    if (legal_actions(index).empty()) {
      throw rlhost::Invalid("start",
                            "the state " + quote(start_name) + " has no rows, so it is terminal");
    }
    return index;
  }

  [[nodiscard]] bool ends_episode(const Row& row) const {
    return row.terminated != 0 || legal_actions(row.next_state).empty();
  }

  [[nodiscard]] bool are_all_actions_legal(std::int64_t states, std::int64_t actions) const {
    for (int s = 0; s < states; ++s) {
      if (!legal_actions(s).empty() && std::ssize(legal_actions(s)) < actions) return false;
    }
    return true;
  }
};

}  // namespace table
