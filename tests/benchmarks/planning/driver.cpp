// Times `auto` on one model at several discounts, and writes the model's arrays and the values to a
// directory, for another solver to solve and compare.
#include <fstream>
#include <iostream>

#include "framework/manifest/manifest.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "shuffled.hpp"

namespace {

using namespace rlhost::framework;

template <class T>
void write_array(const std::filesystem::path& file, const T* array, std::int64_t count) {
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(file, std::ios::binary);
  out.write(reinterpret_cast<const char*>(array), count * static_cast<std::int64_t>(sizeof(T)));
}

void write_model(const std::filesystem::path& output_directory, const rlhost::Model& model) {
  write_array(output_directory / "first_pair", model.first_pair, model.states + 1);
  write_array(output_directory / "reward", model.reward, model.pairs());
  write_array(output_directory / "first_outcome", model.first_outcome, model.pairs() + 1);
  write_array(output_directory / "next", model.next, model.outcomes());
  write_array(output_directory / "probability", model.probability, model.outcomes());
}

/// Uses the same repetition rule as the other solvers: up to five solves, while the total time is
/// below 0.3 s.
Solution solve_with_best_time(const Agent& planner, const SharedModel& model) {
  Solution best = solve(planner, model);
  double total_seconds = best.seconds;
  for (int count = 1; count < 5 && total_seconds < 0.3; ++count) {
    const double seconds = solve(planner, model).seconds;
    best.seconds = std::min(best.seconds, seconds);
    total_seconds += seconds;
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "usage: planning_benchmark TYPE PARAMS natural|shuffled DISCOUNTS DIRECTORY\n";
    return 2;
  }
  const std::string manifest =
      rlhost::text(R"({"environment": {"type": ")", argv[1], R"(", "params": )", argv[2],
                   R"(}, "agents": [{"type": "auto"}], "discount": {"sweep": )", argv[4], "}}");
  Catalogue catalogue = Catalogue::load_installed();
  catalogue.add_library(FAMILIES);
  const ExperimentSpec experiment =
      load_experiment(parse_manifest(manifest, "benchmark"), catalogue);
  SharedModel model = experiment.jobs.at(0).environment().get_model();
  if (std::string_view(argv[3]) == "shuffled") model = std::make_shared<Shuffled>(*model);
  const std::filesystem::path output_directory = argv[5];
  std::string solves_json;
  for (std::size_t i = 0; i < experiment.jobs.size(); ++i) {
    const Solution solution = solve_with_best_time(*experiment.jobs[i].agent, model);
    write_array(output_directory / rlhost::text("values_", i), solution.values.data(),
                model->states);
    solves_json += rlhost::text(i == 0 ? "" : ", ", R"({"seconds": )", solution.seconds,
                                R"(, "error_bound": )", solution.error_bound, "}");
  }
  write_model(output_directory, *model);
  std::cout << R"({"solves": [)" << solves_json << "]}\n";
}
