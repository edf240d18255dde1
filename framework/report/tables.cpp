#include <algorithm>
#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/report/downsampling.hpp"
#include "framework/report/lazy_json.hpp"
#include "framework/report/readers.hpp"

namespace rlhost::framework {
namespace {

using JsonMembers = LazyJson::Members;
using IndexList = std::vector<std::int64_t>;

Json parse_lazy_json(const LazyJson& value) {
  try {
    return parse_json(value.text(), "a value");
  } catch (const InputError& error) {
    throw CorruptFileError(error.what());
  }
}

/// Returns whether any plot has `value` for `key`, either directly or in an array.
bool any_plot_has(const Json& plots, const char* key, const Json& value) {
  return std::ranges::any_of(plots, [&](const Json& plot) {
    // A value that is not an array iterates as a single element.
    return plot.contains(key) && std::count(plot[key].begin(), plot[key].end(), value) > 0;
  });
}

/// Limits the snapshots of each kind. Early ones are sampled more densely, as they change most.
std::vector<JsonMembers> select_snapshots(const LazyJson& list, const Json& plots) {
  constexpr std::size_t max_count_per_kind = 11;
  std::vector<JsonMembers> all;
  std::map<std::string_view, std::vector<std::size_t>> by_kind;
  for (const LazyJson& item : list.parse_array()) {
    all.push_back(item.parse_object());
    by_kind[all.back()["kind"].text()].push_back(all.size() - 1);
  }
  std::set<std::size_t> chosen;
  for (const auto& [kind, series] : by_kind) {
    for (std::size_t i = 0; i < std::min(series.size(), max_count_per_kind); ++i) {
      const std::size_t last = max_count_per_kind - 1;
      const std::size_t spread = (series.size() - 1) * i * i * i / (last * last * last);
      chosen.insert(series[kind == R"("final")" ? i : std::max(i, spread)]);
    }
    for (const std::size_t index : series) {
      const JsonMembers& snapshot = all[index];
      if (kind != R"("final")" && snapshot.contains("time") &&
          any_plot_has(plots, "snapshots", snapshot["time"].parse_integer()))
        chosen.insert(index);
    }
  }
  std::vector<JsonMembers> snapshots;
  for (const std::size_t index : chosen) snapshots.push_back(std::move(all[index]));
  return snapshots;
}

class ReportTableReader {
 public:
  ReportTableReader(std::string_view source, const Json& plots, ArrayPool& arrays)
      : plots_(plots),
        arrays_(arrays),
        file_(LazyJson(source).parse_object()),
        environment_(file_["environment"].parse_object()),
        actions_(parse_lazy_json(environment_["actions"])),
        all_states_(file_["states"].parse_integers()),
        first_pair_(file_["first_pair"].parse_integers()) {
    if (all_states_.empty() || first_pair_.size() != all_states_.size() + 1 ||
        first_pair_[0] != 0 || !std::ranges::is_sorted(first_pair_) ||
        first_pair_.back() > std::ssize(source))
      throw CorruptFileError("`first_pair` is inconsistent with `states`");
    if (std::ranges::min(all_states_) < 0) throw CorruptFileError("`states` has a negative index");
    if (environment_.contains("grid")) grid_ = parse_lazy_json(environment_["grid"]);
    read_factors();
    const bool real_actions = environment_.contains("real_actions");
    for (const char* name : {"action_values", "visits", "policy"}) {
      const bool by_default =
          name == std::string_view("visits") && any_plot_has(plots, "type", "actions");
      if (all_states_.size() == 1 || real_actions || by_default || any_plot_has(plots, "of", name))
        pair_tables_.push_back(name);
    }
  }

  Json read(std::size_t file_count) {
    const std::vector<JsonMembers> snapshots = select_snapshots(file_["snapshots"], plots_);
    select_states(snapshots, static_cast<double>(file_count));
    std::vector<double> pair_counts;
    for (const std::int64_t s : states_)
      pair_counts.push_back(static_cast<double>(first_pair_[s + 1] - first_pair_[s]));
    Json table{{"actions", actions_},
               {"stored_states", all_states_.size()},
               {"pair_counts", arrays_.add(pair_counts)},
               {"pair_action", arrays_.add(pair_action_)}};
    for (std::size_t f = 0; f < factors_.size(); ++f) table["factors"].push_back(pack_factor(f));
    if (environment_.contains("real_actions")) table["real_actions"] = true;
    if (!grid_.is_null()) table["grid"] = downsample_grid();
    for (const JsonMembers& snapshot : snapshots)
      table["snapshots"].push_back(pack_snapshot(snapshot));
    return table;
  }

 private:
  struct Factor {
    Json name;
    std::int64_t first, index_stride;  ///< The stride is its weight in a state's index.
    std::vector<LazyJson> labels{};
    std::vector<double> bounds{};  ///< Only a sampled real coordinate has bounds.
  };

  void read_factors() {
    for (const LazyJson& item : environment_["factors"].parse_array()) {
      const JsonMembers stored = item.parse_object();
      const Json name = parse_lazy_json(stored["name"]);
      const std::int64_t first = stored["first"].parse_integer();
      const std::int64_t count = stored["count"].parse_integer();
      Factor& factor = factors_.emplace_back(name, first, 1);
      samplings_.push_back({.count = count});
      if (stored.contains("labels")) factor.labels = stored["labels"].parse_array();
      if (stored.contains("bounds"))
        factor.bounds = stored["bounds"].parse_numbers(IndexList{0, 1});
      if (std::abs(static_cast<double>(first)) > 0x1p53)
        throw CorruptFileError(std::format("a factor's `first` is {}, beyond 2^53", first));
      if (count < (stored.contains("bounds") ? 2 : 1) || count > INT64_MAX / 2 ||
          (stored.contains("labels") && std::ssize(factor.labels) != count))
        throw CorruptFileError(std::format("a factor has an invalid `count` of {}", count));
    }
    if (factors_.empty()) throw CorruptFileError("`factors` is empty");
    for (std::size_t f = factors_.size() - 1; f > 0; --f) {
      if (__builtin_mul_overflow(factors_[f].index_stride, samplings_[f].count,
                                 &factors_[f - 1].index_stride))
        throw CorruptFileError("the product of the factors' counts overflows 64 bits");
    }
    for (const char* key : {"row_factor", "column_factor"}) {
      if (!grid_.is_null() &&
          (!grid_.at(key).is_number_unsigned() || grid_[key].get<std::size_t>() >= factors_.size()))
        throw CorruptFileError(
            std::format("`grid` refers to factor {}, but `factors` has {} entries",
                        format_brief(grid_[key]), factors_.size()));
    }
  }

  [[nodiscard]] bool is_map_axis(std::size_t f) const {
    return !grid_.is_null() && (grid_["row_factor"] == f || grid_["column_factor"] == f);
  }

  [[nodiscard]] std::int64_t get_value_index(std::int64_t state, std::size_t f) const {
    return state / factors_[f].index_stride % samplings_[f].count;
  }

  /// Marks factor `f` as plotted if it is an axis, and pins the values that the plots request.
  void configure_sampling(std::size_t f) {
    const Factor& factor = factors_[f];
    FactorSampling& sampling = samplings_[f];
    const auto is_larger = [&](const FactorSampling& other) {
      return other.count > sampling.count || (other.count == sampling.count && &other < &sampling);
    };
    sampling.plotted =
        grid_.is_null() ? std::ranges::count_if(samplings_, is_larger) < 2 : is_map_axis(f);
    for (const char* key : {"x", "y", "by", "panels"})
      sampling.plotted = sampling.plotted || any_plot_has(plots_, key, factor.name);
    for (const Json& plot : plots_) {
      const std::string name = factor.name;
      if (!plot.contains("at") || !plot["at"].contains(name)) continue;
      const Json& value = plot["at"][name];
      const std::string label = dump_json(value.is_string() ? value : Json(dump_json(value)));
      const auto found = std::ranges::find(factor.labels, label, &LazyJson::text);
      if (found != factor.labels.end()) {
        sampling.pinned.push_back(found - factor.labels.begin());
      } else if (value.is_number() && factor.bounds.empty() &&
                 std::abs(value.get<double>()) <= 0x1p53) {
        sampling.pinned.push_back(value.get<std::int64_t>() - factor.first);
      }
    }
  }

  void select_states(const std::vector<JsonMembers>& snapshots, double file_count) {
    constexpr double max_page_bytes = 3e6;
    constexpr double max_state_count = 300 * 300;
    const double pairs =
        static_cast<double>(first_pair_.back()) / static_cast<double>(all_states_.size());
    // A study's files nearly always have the same state list, which the page stores only once.
    const double shared_bytes = 2 * static_cast<double>(factors_.size()) + 1 + pairs;
    double file_bytes = 0;
    for (const JsonMembers& snapshot : snapshots) {
      for (const char* name : {"values", "gains"}) file_bytes += snapshot.contains(name) ? 4 : 0;
      for (const char* name : {"policy", "tied", "actions"})
        file_bytes += snapshot.contains(name) ? pairs : 0;
      for (const char* name : pair_tables_) file_bytes += snapshot.contains(name) ? 4 * pairs : 0;
    }
    const double budget = max_page_bytes / (shared_bytes + file_count * file_bytes);
    for (std::size_t f = 0; f < factors_.size(); ++f) configure_sampling(f);
    const auto after_anchor = std::upper_bound(first_pair_.begin(), first_pair_.end() - 1, 0);
    states_ = downsample_states(samplings_, all_states_,
                                all_states_[after_anchor - first_pair_.begin() - 1],
                                std::clamp(budget, 1.0, max_state_count));
    for (const std::int64_t s : states_) {
      for (std::int64_t pair = first_pair_[s]; pair < first_pair_[s + 1]; ++pair)
        pairs_.push_back(pair);
    }
    if (!pairs_.empty()) pair_action_ = file_["pair_action"].parse_numbers(pairs_);
    for (const double action : pair_action_) {
      if (!(action >= 0 && action < static_cast<double>(actions_.size())))
        throw CorruptFileError(std::format("`pair_action` has {}, which is out of range", action));
    }
  }

  /// Returns the kept states' value indices for factor `f`. A map axis includes all-wall lines.
  [[nodiscard]] IndexList get_kept_indices(std::size_t f) const {
    IndexList kept;
    if (is_map_axis(f)) {
      const Json& map = grid_.at("map");
      const std::size_t size =
          grid_["row_factor"] == f ? map.size() : std::string(map.at(0)).size();
      if (std::cmp_not_equal(size, samplings_[f].count))
        throw CorruptFileError(
            std::format("`map` has size {}, expected {}", size, samplings_[f].count));
      for (std::int64_t i = 0; i < samplings_[f].count; ++i) {
        if (samplings_[f].keeps(i)) kept.push_back(i);
      }
      return kept;
    }
    std::set<std::int64_t> distinct;
    for (const std::int64_t s : states_) distinct.insert(get_value_index(all_states_[s], f));
    return {distinct.begin(), distinct.end()};
  }

  Json pack_factor(std::size_t f) {
    const Factor& factor = factors_[f];
    const IndexList kept = get_kept_indices(f);
    std::vector<double> values, value_indices;
    Json json{{"name", factor.name}, {"first", factor.first}, {"stride", samplings_[f].stride}};
    if (!factor.bounds.empty()) json["sampled"] = true;
    for (const std::int64_t i : kept) {
      const auto index = static_cast<double>(i);
      values.push_back(factor.bounds.empty()
                           ? static_cast<double>(factor.first) + index
                           : std::lerp(factor.bounds[0], factor.bounds[1],
                                       index / static_cast<double>(samplings_[f].count - 1)));
      if (!factor.labels.empty())
        json["labels"].push_back(std::string(parse_lazy_json(factor.labels[i])));
    }
    for (const std::int64_t s : states_) {
      const auto found = std::ranges::lower_bound(kept, get_value_index(all_states_[s], f));
      value_indices.push_back(static_cast<double>(found - kept.begin()));
    }
    json.update({{"values", arrays_.add(values)}, {"of_state", arrays_.add(value_indices)}});
    return json;
  }

  [[nodiscard]] Json downsample_grid() const {
    Json grid = grid_;
    grid["map"].clear();
    const IndexList columns = get_kept_indices(grid_["column_factor"]);
    for (const std::int64_t row : get_kept_indices(grid_["row_factor"])) {
      const std::string cells = grid_["map"][row];
      if (std::ssize(cells) <= columns.back()) throw CorruptFileError("`map` has a short row");
      std::string kept;
      for (const std::int64_t column : columns) kept += cells[column];
      grid["map"].push_back(kept);
    }
    return grid;
  }

  /// Adds an array that flags each kept pair whose `score` is positive and maximal in its state.
  template <class Score>
  std::size_t add_argmax_flags(Score score) {
    std::vector<double> best(pairs_.size());
    std::size_t begin = 0;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      const std::size_t end = begin + first_pair_[states_[i] + 1] - first_pair_[states_[i]];
      double max_score = 0;
      for (std::size_t pair = begin; pair < end; ++pair)
        max_score = std::max(max_score, score(i, pair));
      for (; begin < end; ++begin)
        best[begin] = max_score > 0 && score(i, begin) == max_score ? 1 : 0;
    }
    return arrays_.add(best);
  }

  std::size_t add_max_weight_flags(const LazyJson& by_pair) {
    const std::vector<double> weights = by_pair.parse_numbers(pairs_);
    return add_argmax_flags([&](std::size_t /*state*/, std::size_t pair) { return weights[pair]; });
  }

  Json pack_snapshot(const JsonMembers& stored) {
    Json json = Json::object();
    for (const char* key : {"kind", "name", "run", "runs", "time", "evaluated"}) {
      if (stored.contains(key)) json[key] = parse_lazy_json(stored[key]);
    }
    for (const char* name : {"values", "gains"}) {
      if (stored.contains(name)) json[name] = arrays_.add(stored[name].parse_numbers(states_));
    }
    for (const char* name : pair_tables_) {
      if (stored.contains(name)) json[name] = arrays_.add(stored[name].parse_numbers(pairs_));
    }
    const bool evaluated = json.value("evaluated", false);
    if (stored.contains("tied"))
      json[evaluated ? "greedy" : "best"] = add_max_weight_flags(stored["tied"]);
    if (stored.contains("policy") && !json.contains("best") &&
        !environment_.contains("real_actions"))
      json["best"] = add_max_weight_flags(stored["policy"]);
    if (stored.contains("actions")) {
      const std::vector<double> actions = stored["actions"].parse_numbers(states_);
      json["best"] = add_argmax_flags([&](std::size_t state, std::size_t pair) {
        return pair_action_[pair] == actions[state] ? 1.0 : 0.0;
      });
    }
    if (stored.contains("paths") && !grid_.is_null()) {
      for (const LazyJson& path : stored["paths"].parse_array())
        json["paths"].push_back(pack_path(path.parse_object()));
    }
    return json;
  }

  Json pack_path(const JsonMembers& stored) {
    // An unfinished trajectory usually shows its cycle well within this length.
    constexpr std::size_t max_unfinished_length = 100;
    IndexList states = stored["states"].parse_integers();
    Json json{{"finished", parse_lazy_json(stored["finished"]) == true}, {"states", states.size()}};
    if (json["finished"] == false) states.resize(std::min(states.size(), max_unfinished_length));
    for (const std::string axis : {"row", "column"}) {
      const std::size_t f = grid_[axis + "_factor"];
      std::vector<double> cells;
      for (const std::int64_t state : states)
        cells.push_back(static_cast<double>(get_value_index(state, f)));
      json[axis + 's'] = arrays_.add(cells);
    }
    return json;
  }

  const Json& plots_;
  ArrayPool& arrays_;
  JsonMembers file_, environment_;
  Json actions_, grid_;
  IndexList all_states_, first_pair_;
  std::vector<Factor> factors_;
  std::vector<FactorSampling> samplings_;
  std::vector<const char*> pair_tables_;  // The names of the per-pair arrays that are plotted.
  IndexList states_, pairs_;              // The indices that downsampling keeps.
  std::vector<double> pair_action_;
};

}  // namespace

Json read_tables(std::string_view source, const Json& plots, std::size_t file_count,
                 ArrayPool& arrays) {
  return ReportTableReader(source, plots, arrays).read(file_count);
}

}  // namespace rlhost::framework
