// unguarded MANIFEST DIR THREADS: `rlhost run` without the supervisor and checkpoints.
#include <nlohmann/json.hpp>

#include "framework/base/services.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "framework/results/summary.hpp"
#include "framework/study/output_directory.hpp"
#include "framework/study/run_study.hpp"

int main(int argc, char** argv) {
  using namespace rlhost::framework;
  if (argc != 4) return 2;
  set_thread_count(std::stoi(argv[3]));
  ProgressMonitor monitor;
  const StudyResult study =
      run_study(load_experiment(read_manifest(argv[1]), Catalogue::load_installed()), monitor);
  OutputDirectory::open(argv[2], true).write_results(study, summarise_study(study));
}
