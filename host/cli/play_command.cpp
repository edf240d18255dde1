// rlhost play
#include <algorithm>
#include <cctype>
#include <chrono>
#include <deque>
#include <iostream>
#include <random>
#include <sstream>
#include <thread>

#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "framework/rollout/agent_tables.hpp"
#include "framework/rollout/episode_runner.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal_output.hpp"

namespace rlhost::cli {
namespace {

using namespace framework;

class PlaySession {
 public:
  PlaySession(const Options& options, const Catalogue& catalogue, const Node& manifest)
      : options_(options),
        agent_entry_(manifest["agents"].items()[0]),
        parser_(catalogue, make_derived_policy),
        problem_(parser_.parse_problem(manifest)),
        spaces_(problem_.spaces()),
        seed_(manifest["seed"].as_integer(0)),
        runner_(problem_, derive_stream_seed(seed_, 0, StreamRole::environment)),
        random_(Random::seeded(derive_stream_seed(seed_, 0, StreamRole::agent))) {
    if (!options.policy.empty()) {
      policy_ = parser_.parse_policy(agent_entry_["params"]["policy"], problem_, seed_);
    } else if (is_automatic()) {
      set_up_agent();
    }
  }

  void run_episodes() {
    const std::int64_t episode_count = options_.episodes.value_or(is_automatic() ? 1 : INT64_MAX);
    if (!is_automatic())
      std::cout << "Type an action, ? for the optimal one, or quit. --seed " << seed_
                << " repeats this game.\n";
    for (std::int64_t episode = 1; episode <= episode_count; ++episode) {
      std::cout << "\nEpisode " << episode << '\n';
      if (!run_episode()) return;
    }
  }

 private:
  [[nodiscard]] bool is_automatic() const {
    return !options_.agent.empty() || !options_.policy.empty();
  }

  /// Returns false if the user quits.
  bool run_episode() {
    constexpr std::int64_t continuing_step_limit = 20;
    const std::int64_t step_limit =
        options_.steps.value_or(!is_automatic()           ? INT64_MAX
                                : problem_.has_episodes() ? 1000
                                                          : continuing_step_limit);
    runner_.reset();
    if (problem_.environment->varies()) solution_ = nullptr;
    print_state();
    while (!runner_.has_ended() && runner_.get_time() < step_limit) {
      if (is_automatic()) {
        step_by_policy();
      } else if (!step_by_user()) {
        return false;
      }
      std::cout << "reward " << format_rounded(runner_.batch().reward[0], 6) << "\n\n";
      print_state();
    }
    std::println(std::cout, "{} after {} step{}, with return {}.",
                 runner_.has_terminated() ? "Ended" : "Truncated", runner_.get_time(),
                 runner_.get_time() == 1 ? "" : "s",
                 format_rounded(runner_.totals().undiscounted_return, 6));
    return true;
  }

  void print_state() const {
    std::istringstream rendering(runner_.stepper().render(0));
    for (std::string line; std::getline(rendering, line);) std::cout << sanitize_text(line) << '\n';
  }

  /// A search agent is queried at every step. A planner is called later, once the model is known.
  void set_up_agent() {
    planner_ = parser_.parse_agent(agent_entry_, problem_, seed_);
    if (planner_->needs(RLHOST_NEEDS_SIMULATOR) && planner_->has_final_policy()) {
      const std::uint64_t seed = random_.bits();
      search_runs_ = planner_->create({&seed, 1});
      policy_ = std::make_shared<FinalPolicy>(*planner_, search_runs_.self, 0);
    } else {
      get_planner();
    }
  }

  const Agent& get_planner() {
    if (planner_ == nullptr) planner_ = parser_.parse_agent(agent_entry_, problem_, seed_);
    if (planner_->plan) return *planner_;
    throw InputError(std::format(
        "--agent: {} is a learner; train it with rlhost run, and give its saved tables to --policy",
        planner_->name()));
  }

  /// Solves the current model if it has not been solved yet.
  SharedPolicy get_optimal_policy() {
    const Agent& planner = get_planner();
    if (solution_ == nullptr) {
      const SharedModel model = problem_.environment->get_model(
          runner_.stepper().runs(), 0, require_extension(planner.plan).model_options);
      solution_ = std::make_shared<const Solution>(solve(planner, model));
    }
    return get_planner_policy(planner, solution_);
  }

  void step_by_policy() {
    if (is_stdout_terminal()) {
      std::cout << std::flush;
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
    }
    runner_.step(policy_ != nullptr ? *policy_ : *get_optimal_policy(), random_);
    const Batch& batch = runner_.batch();
    std::cout << '>';
    if (batch.action != nullptr)
      std::cout << ' ' << sanitize_text(spaces_.action_name(batch.action[0]));
    for (const double x : std::span(batch.real_action, spaces_.real_action().size()))
      std::cout << ' ' << format_rounded(x, 6);
    std::cout << '\n';
  }

  void print_optimal_action() {
    try {
      const int action = runner_.sample_discrete_action(*get_optimal_policy(), random_);
      std::cout << "The optimal action is " << sanitize_text(spaces_.action_name(action));
      const std::int64_t stage = problem_.criterion.horizon > 0 ? runner_.get_time() : 0;
      const double value = solution_->values[stage * solution_->model->states +
                                             solution_->model->find(runner_.batch().state[0])];
      if (problem_.criterion.average == 0) std::cout << ", with value " << format_rounded(value, 6);
      std::cout << ".\n";
    } catch (const InputError& error) {
      const std::string message = error.what();
      std::cout << "No optimal action is known: " << message.substr(message.rfind(": ") + 2)
                << ".\n";
    }
  }

  /// Returns the legal actions that match `token`, ignoring case: by name, or else by prefix.
  [[nodiscard]] std::vector<int> match_actions(const std::string& token) const {
    std::vector<int> exact_matches;
    std::vector<int> prefix_matches;
    const std::string lower_token = to_lower_case(token);
    // A number is never a prefix, because "1" must not match "10".
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
    const bool can_be_prefix = token.empty() || std::ranges::any_of(token, is_letter);
    for (int action = 0; action < spaces_.actions(); ++action) {
      const std::string name = spaces_.action_name(action);
      const bool is_legal = runner_.batch().get_legal_actions(0)(action);
      if (name == token) return is_legal ? std::vector{action} : std::vector<int>();
      if (!is_legal || !to_lower_case(name).starts_with(lower_token)) continue;
      if (name.size() == token.size()) exact_matches.push_back(action);
      if (can_be_prefix) prefix_matches.push_back(action);
    }
    return exact_matches.empty() ? prefix_matches : exact_matches;
  }

  [[nodiscard]] std::string format_legal_actions() const {
    std::vector<std::string> names;
    for (const int action : match_actions("")) names.emplace_back(spaces_.action_name(action));
    for (const rlhost_interval& x : spaces_.real_action())
      names.push_back(std::format("{} from {} to {}", x.name, x.low, x.high));
    return sanitize_text(join_strings(names));
  }

  /// A line that matches no action is split at spaces. Returns "" at the end of the input.
  std::string read_token() {
    for (std::string line; pending_tokens_.empty();) {
      std::cout << format_legal_actions() << " > " << std::flush;
      if (!std::getline(std::cin, line)) return "";
      line.erase(line.find_last_not_of(" \t\r") + 1).erase(0, line.find_first_not_of(" \t"));
      if (!is_stdin_terminal()) std::cout << sanitize_text(line) << '\n';
      if (!line.empty() && (spaces_.actions() == 0 || !match_actions(line).empty())) return line;
      std::istringstream tokens(line);
      for (std::string token; tokens >> token;) pending_tokens_.push_back(token);
    }
    std::string token = pending_tokens_.front();
    pending_tokens_.pop_front();
    return token;
  }

  /// Returns false, without stepping, unless `token` specifies exactly one legal action.
  bool try_step(const std::string& token) {
    if (spaces_.actions() > 0) {
      const std::vector<int> actions = match_actions(token);
      if (actions.size() == 1) runner_.step(actions[0]);
      return actions.size() == 1;
    }
    std::istringstream numbers(token);
    std::vector<double> action;
    for (const rlhost_interval& x : spaces_.real_action()) {
      if (!(numbers >> action.emplace_back()) || action.back() < x.low || action.back() > x.high)
        return false;
    }
    runner_.step(action);
    return true;
  }

  /// Returns false if the user quits.
  bool step_by_user() {
    while (true) {
      const std::string token = read_token();
      if (!token.empty() && try_step(token)) return true;
      if (token.empty() || to_lower_case(token) == "quit" || to_lower_case(token) == "q") {
        std::cout << '\n';
        return false;
      }
      if (token == "?") {
        print_optimal_action();
      } else {
        pending_tokens_.clear();
        std::println(std::cout, "'{}' {}.", sanitize_text(token),
                     match_actions(token).empty() ? "is not a legal action" : "is ambiguous");
      }
    }
  }

  const Options& options_;
  Node agent_entry_;
  ComponentParser parser_;
  Problem problem_;
  const Spaces& spaces_;
  std::uint64_t seed_;
  EpisodeRunner runner_;
  Random random_;
  SharedPolicy policy_;
  std::shared_ptr<const Agent> planner_;
  AgentRuns search_runs_;
  SharedSolution solution_;
  std::deque<std::string> pending_tokens_;
};

}  // namespace

int play_environment(const Options& options) {
  if (!options.agent.empty() && !options.policy.empty())
    throw InputError("--agent and --policy are mutually exclusive");
  const Catalogue catalogue = load_catalogue(options);
  Document manifest = make_target_manifest(options, catalogue);
  // The default seed is random, so that each session differs.
  constexpr unsigned seed_count = 1'000'000;
  if (options.seed.empty())
    apply_setting(manifest, std::format("seed={}", std::random_device()() % seed_count));
  PlaySession(options, catalogue, Node(manifest)).run_episodes();
  return 0;
}

}  // namespace rlhost::cli
