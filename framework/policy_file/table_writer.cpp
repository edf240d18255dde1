#include <cctype>

#include <nlohmann/json.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/base/error.hpp"
#include "framework/base/format_version.hpp"
#include "framework/grading/grader.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/rollout/episode_runner.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {
namespace {

/// Streams the file, because its arrays can be too large to hold in memory as Json values.
class TableFileWriter {
 public:
  TableFileWriter(const std::filesystem::path& file, const Json& members) : out_(file) {
    open_object(members);
  }

  template <class Number>
  void write_array(const char* key, std::span<const Number> numbers) {
    if (numbers.empty()) return;
    out_ << ",\n" << dump_json(key) << ':';
    char separator = '[';
    for (const Number number : numbers) {
      out_ << std::exchange(separator, ',');
      if (std::isfinite(static_cast<double>(number))) {
        out_ << number;
      } else {
        out_ << dump_json(to_json_number(static_cast<double>(number)));
      }
    }
    out_ << ']';
  }

  /// Begins the next item of `snapshots`. Later calls to write_array add to that item.
  void begin_snapshot(const Json& members, const StateTables& tables) {
    out_ << (std::exchange(in_snapshot_, true) ? "},\n" : ",\n\"snapshots\":[");
    open_object(members);
    StateTables::for_each_member(
        [&](const char* name, auto member) { write_array<double>(name, tables.*member); });
  }

  void commit() { (out_ << "}]}\n").commit(); }

 private:
  void open_object(const Json& members) {
    const std::string json = dump_json(members);
    out_ << json.substr(0, json.size() - 1);
  }

  AtomicFileWriter out_;
  bool in_snapshot_ = false;
};

Json describe_environment(const Environment& environment) {
  const Spaces& spaces = environment.spaces();
  Json json{{"type", environment.name()}, {"actions", to_strings(spaces.description().actions)}};
  for (const rlhost_factor& factor : spaces.factors()) {
    Json& entry = json["factors"].emplace_back(
        Json{{"name", factor.name}, {"first", factor.first}, {"count", factor.count}});
    if (detail::get_list_length(factor.labels) > 0) entry["labels"] = to_strings(factor.labels);
  }
  if (uses_sample_grid(spaces)) {
    const rlhost_interval* bounds = spaces.vector().data();
    for (const rlhost_factor& factor : make_sample_factors(spaces)) {
      json["factors"].push_back({{"name", factor.name},
                                 {"first", factor.first},
                                 {"count", factor.count},
                                 {"bounds", {bounds->low, bounds->high}}});
      ++bounds;
    }
  }
  for (const rlhost_interval& coordinate : spaces.real_action()) {
    json["actions"].push_back(coordinate.name);
    json["real_actions"] = true;
  }
  if (const auto& grid = environment.grid) {
    json["grid"] = {{"row_factor", grid->row_factor},
                    {"column_factor", grid->column_factor},
                    {"map", to_strings(grid->map)}};
    for (std::int64_t a = 0; grid->moves != nullptr && a < spaces.actions(); ++a)
      json["grid"]["moves"].push_back({grid->moves[2 * a], grid->moves[2 * a + 1]});
  }
  return json;
}

Json describe_trajectories(const std::vector<Trajectory>& trajectories) {
  Json list = Json::array();
  for (const auto& [states, finished] : trajectories)
    list.push_back({{"states", states}, {"finished", finished}});
  return list;
}

void write_solution(const PreparedJob& job, TableFileWriter& writer) {
  const Solution& solution = *job.solution;
  const Model& model = *solution.model;
  const SharedPolicy policy = get_planner_policy(*job.agent, job.solution);
  std::vector<Trajectory> trajectories;
  if (job.environment().grid) {
    EpisodeRunner runner(job.problem(), derive_stream_seed(job.seed, 0, StreamRole::environment));
    trajectories = runner.sample_trajectories(
        *policy, derive_stream_seed(job.seed, 0, StreamRole::test_policy));
  }
  writer.begin_snapshot(
      {{"kind", "final"},
       {"evaluated", solution.evaluated},
       {"paths", describe_trajectories(trajectories)}},
      {.values = {solution.values.begin(), solution.values.begin() + model.states},
       .action_values = solution.action_values,
       .policy = solution.evaluated ? solution.evaluated_policy : solution.make_policy_table(),
       .visits = {}});
  writer.write_array<std::uint8_t>("tied", solution.tied);
  writer.write_array<double>("gains", solution.gains);
  for (const Solution::Column& column : solution.columns)
    writer.begin_snapshot({{"kind", "column"}, {"name", column.name}}, {column.values, {}, {}, {}});
  for (const Solution::Iterate& iterate : solution.iterates) {
    writer.begin_snapshot({{"kind", "iterate"}, {"time", iterate.iteration}},
                          {iterate.values, {}, {}, {}});
    writer.write_array<std::int32_t>("actions", iterate.actions);
  }
}

void write_learned_tables(const JobResult& result, TableFileWriter& writer) {
  const PreparedJob& job = result.job;
  for (const Snapshot& snapshot : result.snapshots) {
    const char* kind = snapshot.time < job.budget.count ? "checkpoint" : "final";
    writer.begin_snapshot({{"kind", kind},
                           {"run", snapshot.run},
                           {"time", snapshot.time},
                           {"paths", describe_trajectories(snapshot.trajectories)}},
                          snapshot.tables);
  }
  if (job.run_count > 1 && result.summed_run_count > 0)
    writer.begin_snapshot({{"kind", "mean"}, {"runs", result.summed_run_count}},
                          result.compute_mean_tables());
  if (!result.is_graded || job.grader->reference->solution().model != job.states) return;
  const Solution& exact = job.grader->reference->solution();
  writer.begin_snapshot(
      {{"kind", "exact"}, {"evaluated", exact.evaluated}},
      {{exact.values.begin(), exact.values.begin() + exact.model->states}, {}, {}, {}});
  if (!exact.evaluated) writer.write_array<std::uint8_t>("tied", exact.tied);
}

}  // namespace

bool has_table_file(const JobResult& result) {
  return result.job.solution != nullptr || !result.snapshots.empty() || result.summed_run_count > 0;
}

std::string get_table_file_name(const JobIdentity& job) {
  constexpr std::size_t max_label_length = 60;
  std::string stem = std::format("{}-", job.position);
  for (const char character : job.label.substr(0, max_label_length)) {
    const bool is_allowed = std::isalnum(static_cast<unsigned char>(character)) != 0 ||
                            character == '_' || character == '.';
    if (is_allowed || stem.back() != '-') stem += is_allowed ? character : '-';
  }
  if (stem.back() == '-') stem.pop_back();
  return std::format("tables/{}.json", stem);
}

void write_table_file(const JobResult& result, const std::filesystem::path& file) {
  const PreparedJob& job = result.job;
  const Model& model = *job.states;
  TableFileWriter writer(file, {{"format_version", result_format_version},
                                {"label", job.label},
                                {"environment", describe_environment(job.environment())}});
  writer.write_array<std::int64_t>("states", {model.observation, model.observation + model.states});
  writer.write_array<std::int64_t>("first_pair",
                                   {model.first_pair, model.first_pair + model.states + 1});
  writer.write_array<std::int32_t>("pair_action", {model.action, model.action + model.pairs()});
  if (job.solution != nullptr) {
    write_solution(job, writer);
  } else {
    write_learned_tables(result, writer);
  }
  writer.commit();
}

}  // namespace rlhost::framework
