#include "framework/results/csv_files.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "framework/base/atomic_file.hpp"
#include "framework/base/error.hpp"
#include "framework/results/statistics.hpp"
#include "framework/rollout/block.hpp"
#include "framework/solving/chain.hpp"

namespace rlhost::framework {
namespace {

std::string format_state_cell(const PreparedJob& job, std::int64_t state) {
  return escape_csv_cell(
      job.problem().spaces().state_name(job.solution->model->observation[state]));
}

std::string format_vector_cell(const double* values, std::size_t size) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < size; ++i) parts.push_back(text(values[i]));
  return size == 1 ? parts[0] : std::format("[{}]", join_strings(parts, " "));
}

class TraceWriter final : public StepObserver {
 public:
  TraceWriter(const PreparedJob& job, AtomicFileWriter& out)
      : spaces_(job.problem().spaces()), label_(escape_csv_cell(job.label)), out_(out) {}

  void on_action(const rlhost_batch& batch) override {
    ++step_;
    state_and_action_ = format_observation(batch) + ',' +
                        (batch.action != nullptr
                             ? escape_csv_cell(spaces_.action_name(batch.action[0]))
                             : format_vector_cell(batch.real_action, spaces_.real_action().size()));
  }

  void on_transition(const rlhost_batch& batch) override {
    const bool terminated = has(batch.status[0], RLHOST_TERMINATED);
    const bool truncated = !terminated && has(batch.status[0], RLHOST_TRUNCATED);
    const bool stepped = !state_and_action_.empty();
    out_ << label_ << ',' << episode_ << ',' << step_ << ',' << (stepped ? state_and_action_ : ",")
         << ',' << batch.reward[0] << ',' << (stepped ? format_observation(batch) : "")
         << (terminated ? ",1," : ",0,") << (truncated ? "1\n" : "0\n");
    state_and_action_.clear();
    if (terminated || truncated) ++episode_;
  }

 private:
  [[nodiscard]] std::string format_observation(const rlhost_batch& batch) const {
    return batch.state != nullptr ? escape_csv_cell(spaces_.state_name(batch.state[0]))
                                  : format_vector_cell(batch.vector, spaces_.vector().size());
  }

  const Spaces& spaces_;
  std::string label_, state_and_action_;
  AtomicFileWriter& out_;
  std::int64_t episode_ = 1, step_ = 0;
};

}  // namespace

void write_curves(const StudyResult& study, const std::filesystem::path& file) {
  AtomicFileWriter out(file);
  out << "label,curve," << study.results[0].job.budget.unit() << ",runs,mean,sd,ci95\n";
  for (const JobResult& result : study.results) {
    for (const Curve& curve : result.curves) {
      const std::string key = escape_csv_cell(result.job.label) + ',' + escape_csv_cell(curve.name);
      for (const auto& [x, point] : std::views::zip(curve.x, curve.points)) {
        out << key << ',' << x << ',' << point.count << ',' << (point.count > 0 ? point.mean : NAN)
            << ',' << (point.count > 1 ? std::sqrt(point.squares / (point.count - 1)) : NAN) << ','
            << compute_half_width(point) << '\n';
      }
    }
  }
  out.commit();
}

void write_runs(const StudyResult& study, const std::filesystem::path& file) {
  std::vector<std::string> names;
  for (const BlockResult& result : study.results) {
    for (const RunStatistic& statistic : result.statistics) {
      if (!std::ranges::contains(names, statistic.name)) names.push_back(statistic.name);
    }
  }
  AtomicFileWriter out(file);
  out << "label,run";
  for (const std::string& name : names) out << ',' << escape_csv_cell(name);
  out << '\n';
  for (const JobResult& result : study.results) {
    const std::string label = escape_csv_cell(result.job.label);
    std::vector<const RunStatistic*> columns;
    for (const std::string& name : names) columns.push_back(result.find_statistic(name));
    for (std::int64_t run = 0; run < result.run_count; ++run) {
      out << label << ',' << run;
      for (const RunStatistic* column : columns)
        out << ',' << (column == nullptr ? NAN : column->values[run]);
      out << '\n';
    }
  }
  out.commit();
}

void write_values(const PreparedJob& job, const std::filesystem::path& file) {
  const Solution& solution = *job.solution;
  const Spaces& spaces = job.problem().spaces();
  AtomicFileWriter out(file);
  out << "state,value,action" << (solution.gains.empty() ? "" : ",gain");
  for (const Solution::Column& column : solution.columns)
    out << ',' << escape_csv_cell(column.name);
  out << '\n';
  for (std::int64_t s = 0; s < solution.model->states; ++s) {
    out << format_state_cell(job, s) << ',' << solution.values[s] << ',';
    if (solution.actions[s] >= 0) out << escape_csv_cell(spaces.action_name(solution.actions[s]));
    if (!solution.gains.empty()) out << ',' << solution.gains[s];
    for (const Solution::Column& column : solution.columns) out << ',' << column.values[s];
    out << '\n';
  }
  out.commit();
}

void write_action_values(const PreparedJob& job, const std::filesystem::path& file) {
  const Solution& solution = *job.solution;
  const Model& model = *solution.model;
  std::vector<std::string> actions = to_strings(job.problem().spaces().description().actions);
  for (std::string& action : actions) action = escape_csv_cell(action);
  AtomicFileWriter out(file);
  out << "state,action,value,best\n";
  for (std::int64_t s = 0; s < model.states; ++s) {
    const std::string state = format_state_cell(job, s);
    for (std::int64_t pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
      out << state << ',' << actions[model.action[pair]] << ',' << solution.action_values[pair]
          << (solution.tied[pair] != 0 ? ",1\n" : ",0\n");
    }
  }
  out.commit();
}

void write_reward_process(const PreparedJob& job, const std::filesystem::path& file) {
  const Model& model = *job.solution->model;
  const std::vector<double>& policy = job.solution->evaluated_policy;
  AtomicFileWriter out(file);
  out << "state,action,next_state,probability,reward,terminated\n";
  std::map<std::int64_t, double> probabilities;
  for (std::int64_t s = 0; s < model.states; ++s) {
    double reward = 0;
    for (std::int64_t pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair)
      reward += policy[pair] * model.reward[pair];
    probabilities.clear();
    for_each_transition(model, policy, s, [&](std::int64_t next, double probability) {
      probabilities[next] += probability;
    });
    const std::string state = format_state_cell(job, s);
    for (const auto& [next, probability] : probabilities) {
      const bool terminates = next == model.states;
      out << state << ",policy," << (terminates ? state : format_state_cell(job, next)) << ','
          << min(probability, 1) << ',' << reward << (terminates ? ",1\n" : ",0\n");
    }
  }
  out.commit();
}

void write_trace(const StudyResult& study, std::int64_t run, const std::filesystem::path& file) {
  AtomicFileWriter out(file);
  out << "label,episode,step,state,action,reward,next_state,terminated,truncated\n";
  for (const JobResult& result : study.results) {
    if (run >= result.run_count) continue;
    TraceWriter writer(result.job, out);
    replay_runs(result.job, run, 1, &writer);
  }
  out.commit();
}

}  // namespace rlhost::framework
