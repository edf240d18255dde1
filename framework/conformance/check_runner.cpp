#include "framework/conformance/check_runner.hpp"

#include <algorithm>
#include <iostream>
#include <mutex>
#include <span>
#include <sstream>

#include <rlhost/host.hpp>

#include "framework/base/error.hpp"
#include "framework/base/process.hpp"
#include "framework/base/services.hpp"
#include "framework/conformance/checks.hpp"

namespace rlhost::framework::conformance {
namespace {

struct Check {
  std::string_view name;
  void (*run)(const PluginUnderTest&);
  /// An earlier check whose failure this one would only repeat.
  std::string_view prerequisite{};
};

template <void (*check)(const TestCase&)>
void for_each_case(const PluginUnderTest& plugin) {
  for (const TestCase& test_case : plugin.make_cases()) {
    report_current_case(test_case.description);
    check(test_case);
  }
}

constexpr std::array environment_checks{
    Check{"declarations", check_declarations},
    Check{"model", for_each_case<check_model>, "declarations"},
    Check{"steps", for_each_case<check_steps>, "model"},
    Check{"observations", for_each_case<check_observations>, "steps"},
    Check{"actions", for_each_case<check_legal_actions>, "observations"},
    Check{"determinism", check_determinism, "actions"},
    Check{"instances", check_instances, "determinism"},
    Check{"lanes", for_each_case<check_lanes>, "instances"},
    Check{"swap", for_each_case<check_swap>, "lanes"},
    Check{"threads", for_each_case<check_threads>, "instances"},
    Check{"reading", for_each_case<check_reading>, "determinism"},
    Check{"start", for_each_case<check_start>, "actions"},
    Check{"sampling", for_each_case<check_sampling>, "start"},
    Check{"rewards", for_each_case<check_rewards>, "sampling"},
    Check{"copy", for_each_case<check_copy>, "lanes"},
    Check{"policies", for_each_case<check_policies>, "actions"}};

constexpr std::array learner_checks{
    Check{"declarations", check_declarations},
    Check{"actions", for_each_case<check_agent_actions>, "declarations"},
    Check{"tables", check_tables, "actions"},
    Check{"determinism", check_determinism, "tables"},
    Check{"instances", check_instances, "determinism"},
    Check{"lanes", for_each_case<check_lanes>, "instances"},
    Check{"swap", for_each_case<check_swap>, "lanes"},
    Check{"threads", for_each_case<check_threads>, "instances"},
    Check{"reading", for_each_case<check_reading>, "determinism"},
    Check{"termination", check_termination, "tables"},
    Check{"learning", check_learning, "termination"},
    Check{"truncation", check_truncation, "learning"},
    Check{"masks", check_masks, "learning"}};

constexpr std::array planner_checks{Check{"declarations", check_declarations},
                                    Check{"planning", check_planning, "declarations"},
                                    Check{"determinism", check_planner_determinism, "planning"}};

std::span<const Check> get_checks(std::string_view kind) {
  if (kind == "environment") return environment_checks;
  if (kind == "learner") return learner_checks;
  return planner_checks;
}

/// The prefix distinguishes a worker's messages from anything that the plugin prints.
constexpr std::string_view message_prefix = "rlhost-check:";
constexpr const char* loading_task = "loading";

void send_to_parent(const char* tag, std::string payload = "") {
  std::ranges::replace(payload, '\n', ' ');
  std::cout << '\n' << message_prefix << tag << ' ' << payload << '\n' << std::flush;
}

std::pair<std::string, std::string> split_first_word(const std::string& line) {
  const std::size_t space = std::min(line.find(' '), line.size());
  return {line.substr(0, space), line.substr(std::min(space + 1, line.size()))};
}

void execute_task(const CheckRequest& request, const std::string& task) {
  Catalogue catalogue;
  catalogue.add_library(request.library);
  const auto plugins = select_plugins(catalogue, request.type, request.settings);
  if (task == loading_task) validate_settings(plugins, request.settings);
  for (const PluginUnderTest& plugin : plugins) {
    if (task == loading_task) send_to_parent("type", text(plugin.kind(), " ", plugin.name()));
    for (const Check& check : get_checks(plugin.kind())) {
      if (task == std::format("{}.{}", plugin.kind(), check.name)) return check.run(plugin);
    }
  }
  if (task != loading_task) throw InputError(std::format("--worker: unknown check '{}'", task));
}

std::string get_likely_crash_cause(const Process::ExitInfo& exit, const CheckResult& result) {
  if (exit.status) return "a call of exit, or a sanitizer error";
  if (result.check_name == loading_task)
    return "a corrupt file, a static initialiser, or a list without its terminating NULL";
  std::string cause = "an index out of range, a use after free, or a failed assertion";
  if (result.case_description.empty()) return cause;
  return cause + "; or the agent uses an array that this problem lacks and `needs` omits";
}

struct CheckRunner {
  const CheckRequest& request;
  const std::filesystem::path& executable;

  /// Returns the selected types without results, or else one report of the failure to load.
  [[nodiscard]] std::vector<TypeReport> load_types() const {
    std::vector<TypeReport> types;
    const CheckResult result = run_worker(loading_task, loading_task, request.type, &types);
    if (result.status == CheckStatus::rejected) throw InputError(result.message);
    if (result.status == CheckStatus::failed) return {{request.library, "library", {result}}};
    return types;
  }

  void run_checks(TypeReport& type) const {
    std::vector<CheckResult>& results = type.results;
    for (const Check& check : get_checks(type.kind)) {
      const std::string name(check.name);
      if (!request.only.empty() && !std::ranges::contains(request.only, name)) continue;
      const auto earlier = std::ranges::find(results, check.prerequisite, &CheckResult::check_name);
      if (earlier != results.end() && earlier->status >= CheckStatus::blocked) {
        const std::string reason = earlier->status == CheckStatus::blocked
                                       ? earlier->message
                                       : std::format("`{}` must pass first", check.prerequisite);
        results.push_back({name, CheckStatus::blocked, reason});
      } else if (std::ranges::contains(request.skip, name)) {
        results.push_back({name, CheckStatus::skipped, "excluded by --skip"});
      } else {
        results.push_back(run_worker(name, type.kind + "." + name, type.name));
      }
    }
  }

  /// Runs `task` in a child process. The types that it reports are appended to `types`.
  CheckResult run_worker(const std::string& check_name, const std::string& task,
                         const std::string& type, std::vector<TypeReport>* types = nullptr) const {
    static constexpr std::array status_tags{
        std::pair{"passed", CheckStatus::passed}, std::pair{"skipped", CheckStatus::skipped},
        std::pair{"rejected", CheckStatus::rejected}, std::pair{"failed", CheckStatus::failed}};
    constexpr std::size_t max_tail_lines = 5;
    std::vector<std::string> arguments{"check", "--worker=" + task};
    if (!type.empty()) arguments.push_back("--type=" + type);
    for (const std::string& setting : request.settings) arguments.push_back("--set=" + setting);
    arguments.insert(arguments.end(), {"--", request.library});
    Process worker(executable, arguments, Process::OutputMode::captured);
    const auto finished = worker.wait(request.timeout);
    const Process::ExitInfo exit = finished ? *finished : worker.kill();

    CheckResult result{check_name};
    bool has_status = false;
    std::vector<std::string> tail;
    std::istringstream lines(exit.output);
    for (std::string line; std::getline(lines, line);) {
      if (line.ends_with('\r')) line.pop_back();
      if (!line.starts_with(message_prefix)) {
        if (!line.empty()) tail.push_back(line.substr(0, 200));
        if (tail.size() > max_tail_lines) tail.erase(tail.begin());
        continue;
      }
      const auto [tag, payload] = split_first_word(line.substr(message_prefix.size()));
      if (tag == "type" && types != nullptr)
        types->push_back({split_first_word(payload).second, split_first_word(payload).first});
      if (tag == "on") result.case_description = payload;
      if (tag == "cause") result.likely_cause = payload;
      for (const auto& [status_tag, status] : status_tags) {
        if (tag != status_tag) continue;
        has_status = true;
        result.status = status;
        result.message = payload;
      }
    }
    if (has_status && exit.status == 0) return result;

    result.status = CheckStatus::failed;
    result.message = finished ? "its process " + exit.cause
                              : std::format("timed out after {} s", request.timeout.count());
    result.likely_cause = finished ? get_likely_crash_cause(exit, result)
                                   : "an infinite loop; if it is only slow, raise --time-limit";
    result.output_tail = std::move(tail);
    return result;
  }
};

void validate_check_names(const char* option, const std::vector<std::string>& names) {
  std::vector<std::string> known;
  for (const char* kind : {"environment", "learner", "planner"}) {
    for (const Check& check : get_checks(kind)) {
      if (!std::ranges::contains(known, check.name)) known.emplace_back(check.name);
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::contains(known, name)) continue;
    throw InputError(
        std::format("{}: unknown check '{}'{}", option, name, format_suggestion(name, known)));
  }
}

}  // namespace

void report_current_case(const std::string& description) { send_to_parent("on", description); }

void run_worker_task(const CheckRequest& request, const std::string& task) {
  try {
    execute_task(request, task);
    send_to_parent("passed");
  } catch (const CheckFailed& failure) {
    send_to_parent("cause", failure.likely_cause);
    send_to_parent("failed", failure.message);
  } catch (const CheckSkipped& skipped) {
    send_to_parent("skipped", skipped.reason);
  } catch (const ConfigurationRejected& rejection) {
    send_to_parent("rejected", rejection.reason);
  } catch (const std::exception& error) {
    if (task == loading_task) return send_to_parent("rejected", error.what());
    send_to_parent("cause", "a bug in the plugin, which received only input that the ABI allows");
    send_to_parent("failed", error.what());
  }
}

void check_library(const CheckRequest& request, const std::filesystem::path& executable,
                   const std::function<void(const TypeReport&)>& report) {
  validate_check_names("--only", request.only);
  validate_check_names("--skip", request.skip);
  const CheckRunner runner{request, executable};
  std::vector<TypeReport> types = runner.load_types();
  if (!types.front().results.empty()) return report(types.front());

  std::mutex mutex;
  std::vector<bool> done(types.size());
  std::size_t next_index = 0;
  Host(&get_host_services()).parallel_for(std::ssize(types), 1, [&](std::int64_t i, std::int64_t) {
    runner.run_checks(types[i]);
    const std::lock_guard lock(mutex);
    done[i] = true;
    for (; next_index < types.size() && done[next_index]; ++next_index) report(types[next_index]);
  });
}

}  // namespace rlhost::framework::conformance
