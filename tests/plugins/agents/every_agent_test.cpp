// What must hold for whichever agents and environments are installed.
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <set>

#include "framework/manifest/manifest.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "small_models.hpp"

// A sanitizer brings its own malloc.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define RLHOST_COUNTS_ALLOCATIONS
namespace {
std::atomic<std::int64_t> allocations = 0;
}
extern "C" void* __libc_malloc(std::size_t size);  // NOLINT(*-reserved-identifier,*-naming)
/// Both operator new and Eigen come here, from the plugins too.
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif

namespace rlhost::testing {
namespace {

const framework::Catalogue& load_installed() {
  static const auto without_test_plugins = framework::Catalogue::load_installed();
  return without_test_plugins;
}

struct Variant {
  std::string type;
  std::string params{};  ///< Members of a JSON object.
};

/// Real observations, and no states.
const Variant real_valued{"two_halves"};

/// Each environment as it comes, and with each other named choice of a parameter.
std::vector<Variant> variants() {
  std::vector<Variant> all{real_valued};
  for (const framework::EnvironmentType& type : load_installed().environments()) {
    // A table is the one environment that has no problem by default.
    all.push_back(
        {type.name, type.name == std::string("table") ? text(R"("rows": )", narrowing) : ""});
    for (const rlhost_parameter& parameter : framework::list_parameters(type.parameters)) {
      for (const std::string& choice : framework::to_strings(parameter.choices)) {
        if (parameter.default_value.kind == RLHOST_TEXT && choice == parameter.default_value.text)
          continue;
        all.push_back({type.name, text('"', parameter.name, R"(": ")", choice, '"')});
      }
    }
  }
  return all;
}

std::string manifest(const Variant& environment, const std::vector<std::string>& agents,
                     const std::string& params = "{}") {
  std::vector<std::string> entries;
  entries.reserve(agents.size());
  for (const std::string& agent : agents) {
    // By default it simulates up to 100,000 steps for each move.
    const std::string own = agent == "uct" ? R"({"simulations": 20, "depth": 4})" : params;
    entries.push_back(text(R"({"type": ")", agent, R"(", "params": )", own, "}"));
  }
  return text(R"({"environment": {"type": ")", environment.type, R"(", "params": {)",
              environment.params, R"(}}, "steps": 300, "runs": 2, "grading": false, "agents": [)",
              framework::join_strings(entries), "]}");
}

/// Why a manifest is refused before it runs; empty if it is accepted.
std::string objection(const std::string& json) {
  try {
    load_experiment(framework::parse_manifest(json, "test.json"), get_catalogue());
    return "";
  } catch (const framework::InputError& error) {
    return error.what();
  }
}

TEST(EveryAgent, WorksOnEachEnvironmentOrIsRefusedWithAReason) {
  const std::vector<std::string> agents = get_type_names(load_installed().agents());
  std::set<std::string> idle(agents.begin(), agents.end());
  for (const Variant& environment : variants()) {
    SCOPED_TRACE(environment.type + " " + environment.params);
    std::vector<std::string> accepted;
    for (const std::string& agent : agents) {
      const std::string message = objection(manifest(environment, {agent}));
      if (message.empty()) {
        accepted.push_back(agent);
        continue;
      }
      // It names the pair or the parameter to change, and goes on to say why.
      EXPECT_TRUE(contains(message, text(agent, " cannot work with ", environment.type, ": ")) ||
                  contains(message, "agents[0].params."))
          << message;
      EXPECT_FALSE(message.ends_with(": ")) << message;
    }
    if (accepted.empty()) continue;
    // In one study, so that they share the environment's model.
    const Study study = run(manifest(environment, accepted));
    EXPECT_EQ(study.describe_failures(), std::vector<std::string>());
    for (const std::string& agent : accepted) {
      EXPECT_EQ(study.get_result(agent).get_statistic("steps"), std::vector<double>(2, 300))
          << agent;
      EXPECT_TRUE(std::isfinite(compute_mean(study.get_result(agent).get_statistic("mean_reward"))))
          << agent;
      idle.erase(agent);
    }
  }
  EXPECT_FALSE(agents.empty());
  EXPECT_EQ(idle, std::set<std::string>()) << "these agents work with nothing";
}

#ifdef RLHOST_COUNTS_ALLOCATIONS
/// Returns false if the pair is refused.
bool check_allocations(const Variant& environment, const std::string& agent,
                       const std::string& params = "{}") {
  SCOPED_TRACE(text(agent, " with ", params, " on ", environment.type));
  const std::string json = manifest(environment, {agent}, params);
  if (!objection(json).empty()) return false;
  std::vector<std::int64_t> counts{allocations};
  for (const char* steps : {"steps=10000", "steps=30000"}) {
    run(json, {steps, "runs=1"});
    counts.push_back(allocations);
  }
  EXPECT_GT(counts[1], counts[0]) << "nothing is being counted";
  // A buffer that doubles allocates a few more times, and one for each step or episode thousands.
  EXPECT_LT((counts[2] - counts[1]) - (counts[1] - counts[0]), 50);
  return true;
}

TEST(EveryAgent, AllocatesNothingForEachStep) {
  // Short episodes first, so that an allocation for each of them shows too.
  std::vector<Variant> environments = variants();
  environments.insert(environments.begin(), {"blackjack"});
  for (const framework::AgentType& agent : load_installed().agents()) {
    if (agent.planner != 0) continue;
    EXPECT_TRUE(std::any_of(environments.begin(), environments.end(), [&](const Variant& variant) {
      return check_allocations(variant, agent.name);
    })) << agent.name;
  }
  EXPECT_TRUE(check_allocations({"corner_grid"}, "sarsa", R"({"n": 1000})"));
}

TEST(EveryAgent, AllocatesNothingForEachStepWithAnyFeaturesOrNetwork) {
  for (const char* features : {"aggregation", "tiles", "raw", "polynomial", "fourier"}) {
    const std::string params =
        text(R"({"features": {"type": ")", features, R"(", "order": 2, "tiles": [2]}})");
    EXPECT_TRUE(check_allocations(real_valued, "semi_gradient_sarsa", params));
    EXPECT_TRUE(check_allocations({"blackjack"}, "lstd", params));
  }
  EXPECT_TRUE(check_allocations({"blackjack"}, "semi_gradient_sarsa", R"({"hidden": [8, 8]})"));
}
#endif

}  // namespace
}  // namespace rlhost::testing
