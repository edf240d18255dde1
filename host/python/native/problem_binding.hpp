// Describes, solves and exports the problem of a manifest.
#pragma once

#include <bit>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>
#include <pybind11/stl.h>

#include "framework/base/error.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/plugin_api/array_values.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "framework/results/summary.hpp"
#include "host/python/native/python_support.hpp"

namespace rlhost::python {

class ProblemBinding {
 public:
  /// The environment borrows `arrays` as the members of its parameter `arrays`.
  ProblemBinding(const framework::Catalogue& catalogue, const std::string& name,
                 const std::string& manifest, const py::dict& arrays)
      : catalogue_(catalogue), manifest_(framework::parse_manifest(manifest, name)) {
    for (const auto& [key, value] : arrays) {
      py::array array = py::array::ensure(value, py::array::c_style);
      if (!array) throw py::type_error("expected an array");
      if (std::bit_cast<std::uintptr_t>(array.data()) % alignof(double) != 0)
        array = array.attr("copy")();
      borrowed_arrays_.append(array);
      (*manifest_.root)["environment"]["params"]["arrays"][key.cast<std::string>()] =
          framework::borrow_array(array.data(), array.size(),
                                  array.dtype().attr("str").cast<std::string>());
    }
    run_without_gil([&] { problem_ = make_parser().parse_problem(root()); });
  }

  [[nodiscard]] const framework::Problem& problem() const { return problem_; }

  [[nodiscard]] py::dict describe() const {
    using namespace py::literals;
    const Spaces& spaces = problem_.spaces();
    py::list factors;
    for (const rlhost_factor& factor : spaces.factors()) {
      factors.append(py::dict("name"_a = factor.name, "first"_a = factor.first,
                              "count"_a = factor.count,
                              "labels"_a = framework::to_strings(factor.labels)));
    }
    return py::dict("states"_a = spaces.states(), "factors"_a = factors,
                    "actions"_a = framework::to_strings(spaces.description().actions),
                    "vector"_a = export_intervals(spaces.vector()),
                    "real_action"_a = export_intervals(spaces.real_action()),
                    "step_limit"_a = problem_.step_limit);
  }

  /// Uses the manifest's first agent. `policy` has the probabilities [state index][action].
  [[nodiscard]] py::dict solve(const std::optional<DenseArray<double>>& policy) const {
    std::shared_ptr<const framework::Agent> agent;
    const auto solution = std::make_shared<framework::Solution>();
    run_without_gil([&] {
      agent = parse_planner();
      const framework::SharedModel model =
          framework::get_planner_model(*agent, get_environment_seed());
      *solution = policy ? evaluate_policy(*agent, model, as_span(*policy))
                         : framework::solve(*agent, model);
    });
    const auto error = solution->find_error(problem_.spaces());
    py::dict result = export_pairs(*solution->model);
    result["failure"] = error ? agent->name() + ": " + *error : "";
    result["summary"] = framework::dump_json(framework::summarise_solution(*solution));
    result["seconds"] = solution->seconds;
    result["values"] = move_to_array(solution->values);
    result["actions"] = move_to_array(solution->actions);
    result["action_values"] = move_to_array(solution->action_values);
    result["tied"] = move_to_array(solution->tied);
    result["gains"] = move_to_array(solution->gains);
    py::dict columns;
    for (auto& [name, values] : solution->columns) columns[name.c_str()] = move_to_array(values);
    result["columns"] = columns;
    return result;
  }

  /// Returns copies of the arrays of rlhost_model.
  [[nodiscard]] py::dict export_model() const {
    framework::SharedModel model;
    run_without_gil(
        [&] { model = problem_.environment->get_initial_model(get_environment_seed()); });
    py::dict arrays = export_pairs(*model);
    arrays["start"] = copy_to_array(model->start, model->states + 1);
    arrays["start_reward"] = model->start_reward;
    arrays["reward"] = copy_to_array(model->reward, model->pairs());
    arrays["first_outcome"] = copy_to_array(model->first_outcome, model->pairs() + 1);
    arrays["next"] = copy_to_array(model->next, model->outcomes());
    arrays["probability"] = copy_to_array(model->probability, model->outcomes());
    return arrays;
  }

 private:
  [[nodiscard]] framework::Node root() const { return framework::Node(manifest_); }
  [[nodiscard]] framework::ComponentParser make_parser() const {
    return {catalogue_, framework::make_derived_policy};
  }
  [[nodiscard]] std::uint64_t get_seed() const { return root()["seed"].as_integer(0); }
  [[nodiscard]] std::uint64_t get_environment_seed() const {
    return framework::derive_stream_seed(get_seed(), 0, framework::StreamRole::environment);
  }

  [[nodiscard]] std::shared_ptr<const framework::Agent> parse_planner() const {
    const framework::Node entry = root()["agents"].items().at(0);
    if (catalogue_.get_agent(entry["type"]).planner == 0)
      entry["type"].fail(entry["type"].as_string() + " is a learner; train it with rlhost.run");
    return make_parser().parse_agent(entry, problem_, get_seed());
  }

  [[nodiscard]] framework::Solution evaluate_policy(const framework::Agent& agent,
                                                    const framework::SharedModel& model,
                                                    std::span<const double> probabilities) const {
    const Spaces& spaces = problem_.spaces();
    if (std::ssize(probabilities) / spaces.actions() != spaces.states())
      root().fail("the policy needs a row for each state");
    const framework::SharedPolicy policy = framework::make_table_policy(
        framework::make_full_state_list(spaces.states(), spaces.actions()),
        {probabilities.begin(), probabilities.end()}, spaces, "the policy");
    framework::Solution solution =
        framework::solve(agent, model, framework::tabulate_policy(*policy, spaces, *model, 1));
    if (!solution.evaluated) agent.entry().fail(agent.name() + " does not evaluate policies");
    return solution;
  }

  static py::dict export_pairs(const Model& model) {
    py::dict arrays;
    arrays["states"] = copy_to_array(model.observation, model.states);
    arrays["first_pair"] = copy_to_array(model.first_pair, model.states + 1);
    arrays["pair_action"] = copy_to_array(model.action, model.pairs());
    return arrays;
  }

  static py::list export_intervals(std::span<const rlhost_interval> list) {
    py::list items;
    for (const auto& [name, low, high] : list) items.append(py::make_tuple(name, low, high));
    return items;
  }

  py::list borrowed_arrays_;  // It is declared first, so that it outlives the environment.
  const framework::Catalogue& catalogue_;
  framework::Document manifest_;
  framework::Problem problem_;
};

}  // namespace rlhost::python
