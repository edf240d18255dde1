// Parses the command line, and converts exceptions to messages and exit statuses.
#include <iostream>

#include <CLI/CLI.hpp>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/supervisor/supervisor.hpp"
#include "framework/worker_state/shared_state.hpp"
#include "host/cli/commands.hpp"

namespace rlhost::cli {
namespace {

using namespace framework;

constexpr int failure_status = 1;
constexpr int input_error_status = 2;

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag(
        "--version", "rlhost " RLHOST_VERSION " (ABI " + std::to_string(RLHOST_ABI_VERSION) + ")");
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 for success, 2 for an input error, 1 for any other failure.");

    add_command("run", "Run the experiments that manifests describe", run_manifests);
    add_positional("MANIFEST", options_.manifests, "One or more JSON files");
    add_set_option("PATH=JSON", "Override a manifest value, as in agents[0].params.epsilon=0.2");
    add_output_options("The output directory; by default a new one under results/");
    subcommand_->add_flag("--resume", options_.resume, "Resume a study from its checkpoint")
        ->excludes("--force");
    add_option("--relative-to", "DIR", options_.relative_to,
               "The base directory of relative paths; by default the manifest's");
    add_option("--trace", "RUN", options_.trace, "Write every step of this run to trace.csv");

    add_command("replay", "Execute one run again in a single process, for a debugger", replay_job);
    remove_option("--time-limit");
    add_positional("DIR-OR-MANIFEST", options_.target, "An output directory or a manifest");
    add_option("--label", "LABEL", options_.label, "The label of the agent and sweep point");
    add_option("--run", "RUN", options_.first_run, "The run index, from 0")
        ->check(CLI::Range(0LL, 1LL << 53));
    add_option("--runs", "N", options_.run_count, "Execute N runs from --run in one batch")
        ->check(CLI::Range(1, 64));

    add_command("play", "Step an environment interactively or with a policy", play_environment);
    add_problem_options("The planner or search agent that acts, such as auto or uct",
                        "The random seed; by default a new one each time");
    add_option("--policy", "P", options_.policy,
               "The policy that acts: uniform, a name, a saved .json file, or JSON");
    const CLI::Range count_range(1, 1'000'000'000);
    add_option("--episodes", "N", options_.episodes, "By default 1, or unlimited if interactive")
        ->check(count_range);
    add_option("--steps", "N", options_.steps, "Truncate episodes at N steps")->check(count_range);

    add_command("solve", "Solve one model exactly, or evaluate a policy on it", solve_problem);
    add_problem_options("The planner; by default auto", "The seed of a random environment");
    add_option("--policy", "P", options_.policy,
               "Evaluate this policy: uniform, a name, a saved .json file, or JSON");
    add_output_options("Also write the values, the policy and a report to this directory");

    add_command("report", "Regenerate a report from stored results", regenerate_report);
    add_positional("DIR", options_.target, "An output directory");
    add_option("--figures", "MANIFEST", options_.figures,
               "Take the figures and texts from this manifest instead of the stored one");

    add_command("check", "Test a plugin against the ABI's contract", check_plugin);
    for (const char* name : {"--plugin", "--time-limit"}) remove_option(name);
    add_positional("LIBRARY", options_.target, "The plugin's shared library");
    add_option("--type", "TYPE", options_.type, "Check only this type");
    add_set_option("PARAM=JSON", "Set a parameter of each type that has it");
    add_option("--only", "CHECK,...", options_.only, "Run only these checks")->delimiter(',');
    add_option("--skip", "CHECK,...", options_.skip, "Skip these checks")->delimiter(',');
    add_option("--time-limit", "SECONDS", options_.time_limit, "Timeout per check; by default 60")
        ->check(CLI::Range(1, 1'000'000));
    add_option("--worker", "KIND.CHECK", options_.worker,
               "Run one check in this process, for a debugger");

    add_command("list", "List the installed environments and agents", list_types);
    subcommand_->add_flag("--json", options_.json, "Print JSON, including the skipped libraries");
    add_command("describe", "Show a type's parameters", describe_type);
    add_positional("TYPE", options_.target, "An environment or an agent");
    add_command("schema", "Print a JSON Schema of the manifest, for an editor", print_schema);

    add_command("new", "Create a plugin project in ./NAME", create_project);
    add_positional("KIND", options_.kind, "The kind of the new type")
        ->check(CLI::IsMember({"environment", "agent"}));
    add_positional("NAME", options_.target, "The name of the new type, such as inventory");
  }

  int execute(const std::vector<std::string>& arguments) {
    try {
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& success) {
      return app_.exit(success);
    } catch (const CLI::ParseError& error) {
      throw InputError(format_parse_error(error));
    }
    if (command_ == nullptr) {
      std::cerr << app_.help();
      return input_error_status;
    }
    // `replay` must crash under the debugger, and `check` handles crashes itself.
    if (command_ != replay_job && command_ != check_plugin && needs_supervisor())
      return supervise(arguments, {time_limit_, command_ == run_manifests});
    const SharedWorkerState* shared_state = get_shared_state();
    set_thread_count(thread_count_ == 0 && shared_state != nullptr ? shared_state->core_count
                                                                   : thread_count_);
    // Only rank 0 logs warnings, because the other MPI ranks would repeat them.
    const bool is_quiet = shared_state != nullptr && shared_state->rank > 0;
    set_log_level(verbose_ ? RLHOST_LOG_DEBUG : is_quiet ? log_errors_only : RLHOST_LOG_INFO);
    return command_(options_);
  }

 private:
  using Command = int (*)(const Options&);

  /// Adds a subcommand with the common options. The calls below apply to the latest subcommand.
  void add_command(const char* name, const char* help, Command command) {
    subcommand_ = app_.add_subcommand(name, help);
    subcommand_->callback([this, command] { command_ = command; });
    add_option("--plugin", "LIBRARY", options_.plugins, "Also load this library");
    add_option("--time-limit", "SECONDS", time_limit_,
               "Timeout per plugin call, or 0 for none; by default 300 s, and none for planning")
        ->check(CLI::Range(0.0, 1e9));
    subcommand_->add_flag("-v,--verbose", verbose_, "Log debug messages");
  }

  /// Each occurrence of the option consumes one argument, even if `value` is a vector.
  CLI::Option* add_option(const char* name, const char* type_name, auto& value, const char* help) {
    return subcommand_->add_option(name, value, help)
        ->type_name(type_name)
        ->allow_extra_args(false);
  }

  CLI::Option* add_positional(const char* name, auto& value, const char* help) {
    return subcommand_->add_option(name, value, help)->required();
  }

  void remove_option(const char* name) {
    subcommand_->remove_option(subcommand_->get_option(name));
  }

  void add_set_option(const char* type_name, const char* help) {
    // A callback receives each value intact; for a vector, CLI11 would split a value in brackets.
    const auto append = [this](const std::string& value) { options_.settings.push_back(value); };
    subcommand_->add_option_function<std::string>("--set", append, help)
        ->type_name(type_name)
        ->trigger_on_parse();
  }

  void add_problem_options(const char* agent_help, const char* seed_help) {
    add_positional("TYPE-OR-FILE", options_.target, "An environment, or a model in CSV or JSON");
    add_set_option("PARAM=JSON", "Set an environment parameter, or agent.PARAM of the planner");
    add_option("--discount", "G", options_.discount, "Maximise the return with this discount");
    add_option("--horizon", "H", options_.horizon, "Maximise the return over this many steps");
    subcommand_->add_flag("--average", options_.average, "Maximise the average reward")
        ->excludes("--discount", "--horizon");
    add_option("--agent", "TYPE", options_.agent, agent_help);
    add_option("--seed", "N", options_.seed, seed_help);
  }

  void add_output_options(const char* directory_help) {
    add_option("--out", "DIR", options_.output_directory, directory_help);
    subcommand_->add_flag("--force", options_.force, "Replace earlier results in that directory");
    subcommand_->add_flag("--json", options_.json, "Print JSON instead of a table");
    add_option("--threads", "N", thread_count_, "By default one per core")
        ->check(CLI::Range(1, 4096));
  }

  /// Suggests the closest subcommand or option if an argument is unknown.
  [[nodiscard]] std::string format_parse_error(const CLI::ParseError& error) const {
    const std::vector<std::string> unknown = app_.remaining(true);
    if (unknown.empty()) return std::string(error.what()) + "; see --help";
    std::vector<std::string> names;
    if (app_.get_subcommands().empty()) {
      for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    } else {
      for (const CLI::Option* option : app_.get_subcommands()[0]->get_options()) {
        if (option->nonpositional()) names.push_back(option->get_name());
      }
    }
    return std::format("unknown argument '{}'{}", unknown[0], format_suggestion(unknown[0], names));
  }

  CLI::App app_{"Runs reinforcement-learning experiments and solves Markov decision processes.",
                "rlhost"};
  CLI::App* subcommand_ = nullptr;
  Options options_;
  Command command_ = nullptr;
  int thread_count_ = 0;
  std::optional<double> time_limit_;
  bool verbose_ = false;
};

int execute_command_line(std::vector<std::string> arguments) {
  try {
    join_supervisor(arguments);
    const int status = CommandLine().execute(arguments);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const InputError& error) {
    log_error(error.what());
    return input_error_status;
  } catch (const std::bad_alloc&) {
    log_error("out of memory");
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  return failure_status;
}

}  // namespace
}  // namespace rlhost::cli

int main(int argument_count, char** arguments) {
  const int status = rlhost::cli::execute_command_line({arguments + 1, arguments + argument_count});
  rlhost::framework::mark_worker_finished();
  return status;
}
