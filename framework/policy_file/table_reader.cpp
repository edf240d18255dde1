#include <algorithm>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/format_version.hpp"
#include "framework/policy_file/table_file.hpp"

namespace rlhost::framework {
namespace {

/// The caller adds the file name and the source location to the message.
struct TableFileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::int64_t read_json_integer(const Json& number) {
  if (!number.is_number_integer())
    throw TableFileError(
        std::format("it is corrupt: expected an integer, not {}", format_brief(number)));
  return number.get<std::int64_t>();
}

/// Returns the index in `current` of each saved name, or -1 if it is absent.
std::vector<std::int64_t> match_names(const Json& saved, const std::vector<std::string>& current) {
  std::unordered_map<std::string_view, std::int64_t> index;
  for (std::size_t i = 0; i < current.size(); ++i) index.emplace(current[i], i);
  std::vector<std::int64_t> matches;
  for (const Json& name : saved) {
    const auto found = index.find(name.get_ref<const std::string&>());
    matches.push_back(found == index.end() ? -1 : found->second);
  }
  return matches;
}

/// Maps the file's state indices to the environment's.
class SavedStateMapper {
 public:
  SavedStateMapper(const Json& saved, const Spaces& spaces) : spaces_(spaces) {
    std::vector<std::string> names, current;
    for (const Json& factor : saved) {
      if (factor.contains("bounds"))
        throw TableFileError("it has samples over real observations, which are only for plots");
      names.push_back(factor.at("name"));
    }
    for (const rlhost_factor& factor : spaces.factors()) current.emplace_back(factor.name);
    if (names != current)
      throw TableFileError(std::format("its states are ({}), and the environment's are ({})",
                                       join_strings(names), join_strings(current)));
    for (std::size_t f = 0; f < current.size(); ++f) {
      SavedFactor& factor = factors_.emplace_back(SavedFactor{
          read_json_integer(saved[f].at("first")), read_json_integer(saved[f].at("count"))});
      if (factor.count < 1 || std::abs(static_cast<double>(factor.first)) > 0x1p53)
        throw TableFileError(std::format("it is corrupt: factor '{}' has `first` {} and `count` {}",
                                         current[f], factor.first, factor.count));
      if (saved[f].contains("labels"))
        factor.matches = match_names(saved[f]["labels"], to_strings(spaces.factors()[f].labels));
    }
  }

  /// Returns -1 if the environment has no such state.
  [[nodiscard]] std::int64_t operator()(std::int64_t saved) const {
    std::int64_t state = 0;
    std::int64_t stride = 1;
    for (std::size_t f = factors_.size(); f-- > 0 && saved >= 0;) {
      const rlhost_factor& current = spaces_.factors()[f];
      const SavedFactor& factor = factors_[f];
      const std::int64_t digit = saved % factor.count;
      const std::int64_t mapped =
          factor.matches.empty() ? as_index(as_word(digit) + as_word(factor.first - current.first))
                                 : factor.matches.at(digit);
      if (mapped < 0 || mapped >= current.count) return -1;
      state += mapped * stride;
      stride *= current.count;
      saved /= factor.count;
    }
    return saved == 0 ? state : -1;
  }

 private:
  struct SavedFactor {
    std::int64_t first, count;
    std::vector<std::int64_t> matches{};
  };
  const Spaces& spaces_;
  std::vector<SavedFactor> factors_;
};

/// Returns the elements at `old_indices`, for each stage of `old_size` elements in the array.
std::vector<double> gather_saved_values(const Json& snapshot, const char* name,
                                        const std::vector<std::int64_t>& old_indices,
                                        std::size_t old_size) {
  std::vector<double> values;
  if (!snapshot.contains(name)) return values;
  const Json& saved = snapshot[name];
  if (saved.size() % old_size != 0)
    throw TableFileError(std::format("it is corrupt: `{}` has length {}, not a multiple of {}",
                                     name, saved.size(), old_size));
  for (std::size_t stage = 0; stage < saved.size(); stage += old_size) {
    for (const std::int64_t index : old_indices)
      values.push_back(from_json_number(saved.at(stage + index)));
  }
  return values;
}

SavedTables convert_saved_tables(const Json& file, const Spaces& spaces) {
  const Json& snapshots = file["snapshots"];
  const auto final =
      std::ranges::find_if(snapshots, [](const Json& s) { return s.at("kind") == "final"; });
  if (final == snapshots.end())
    throw TableFileError("it has no final snapshot, because its run diverged");
  const SavedStateMapper map_state(file.at("environment").at("factors"), spaces);
  const std::vector<std::int64_t> action_indices =
      match_names(file["environment"].at("actions"), to_strings(spaces.description().actions));

  // Each match is a new index and an old one, so sorting orders them by the new index.
  using Matches = std::vector<std::pair<std::int64_t, std::int64_t>>;
  Matches states;
  for (std::size_t old = 0; old < file.at("states").size(); ++old) {
    if (const std::int64_t state = map_state(read_json_integer(file["states"][old])); state >= 0)
      states.emplace_back(state, old);
  }
  std::ranges::sort(states);
  std::vector<std::int64_t> observation, first_pair{0}, old_states, old_pairs;
  std::vector<std::int32_t> actions;
  const Json& saved_first = file.at("first_pair");
  const Json& saved_action = file.at("pair_action");
  for (const auto& [state, old] : states) {
    Matches pairs;
    for (std::int64_t pair = read_json_integer(saved_first.at(old));
         pair < read_json_integer(saved_first.at(old + 1)); ++pair) {
      const std::int64_t action = action_indices.at(read_json_integer(saved_action.at(pair)));
      if (action >= 0) pairs.emplace_back(action, pair);
    }
    std::ranges::sort(pairs);
    for (const auto& [action, pair] : pairs) {
      actions.push_back(static_cast<std::int32_t>(action));
      old_pairs.push_back(pair);
    }
    observation.push_back(state);
    old_states.push_back(old);
    first_pair.push_back(std::ssize(actions));
  }
  if (actions.empty())
    throw TableFileError("none of its states and actions is in this environment");
  StateTables tables{gather_saved_values(*final, "values", old_states, file["states"].size()),
                     gather_saved_values(*final, "action_values", old_pairs, saved_action.size()),
                     gather_saved_values(*final, "policy", old_pairs, saved_action.size()),
                     {}};
  for (const double probability : tables.policy) {
    if (!(probability >= 0 && probability <= 1))
      throw TableFileError(
          std::format("it is corrupt: `policy` has {}, outside [0, 1]", probability));
  }
  return {make_state_list(std::move(observation), std::move(first_pair), std::move(actions)),
          std::move(tables)};
}

}  // namespace

SavedTables read_table_file(const Node& name, const Spaces& spaces) {
  const std::string file = name.as_existing_file().string();
  try {
    const Json saved = parse_json(read_file(file), file);
    if (saved.contains("format_version"))
      require_version(std::format("{}: {}", name.get_source_location(), file),
                      saved["format_version"]);
    if (!saved.contains("format_version") || !saved.contains("snapshots"))
      throw TableFileError("it is not a table file: it lacks `format_version` or `snapshots`");
    return convert_saved_tables(saved, spaces);
  } catch (const TableFileError& error) {
    name.fail(std::format("{} cannot be used: {}", file, error.what()));
  } catch (const Json::exception& error) {
    name.fail(std::format("{} is corrupt: {}", file, error.what()));
  } catch (const std::out_of_range&) {
    name.fail(file + " is corrupt: an index is out of range");
  }
}

}  // namespace rlhost::framework
