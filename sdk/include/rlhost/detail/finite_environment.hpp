// Adapts a class that lists its outcomes, and derives its simulation, model and extensions.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/environment.hpp>
#include <rlhost/detail/finite_runs.hpp>
#include <rlhost/detail/model_builder.hpp>
#include <rlhost/host.hpp>

namespace rlhost::detail {

class FiniteEnvironment final : public Environment {
 public:
  template <class T>
  FiniteEnvironment(T rules, const Description& description, const Host& host)
      : FiniteEnvironment(description, TypedProblem<T>::masked && !description.all_legal, host) {
    auto problem = std::make_unique<TypedProblem<T>>(std::move(rules), get_spaces());
    if constexpr (RLHOST_HAS(T, policies)) {
      for (auto& policy : problem->rules.policies()) {
        policies_.push_back({policy.name,
                             [act = policy.act, typed_problem = problem.get()](std::int64_t state,
                                                                               std::int64_t time) {
                               return act(typed_problem->decode(state), time);
                             },
                             policy.timed});
      }
      add_policies_extension();
    }
    if constexpr (requires { problem->rules.model(); })
      get_custom_model_ = [typed_problem = problem.get()] { return typed_problem->rules.model(); };
    problem_ = std::move(problem);
  }

  std::unique_ptr<EnvironmentRuns> create(std::span<const std::uint64_t> seeds) override {
    // The sampling table is compiled on first use, because solving does not need it.
    const std::lock_guard lock(mutex_);
    if (!compile_attempted_ &&
        !get_spaces().has_trait(RLHOST_VARIES_BY_RUN | RLHOST_VARIES_OVER_TIME)) {
      sampling_table_ = SamplingTable::compile(*problem_, all_states_, host_);
      compile_attempted_ = true;
    }
    return std::make_unique<FiniteRuns>(*this, *problem_, sampling_table_.get(), seeds);
  }

 private:
  [[gnu::cold]] FiniteEnvironment(const Description& description, bool masked, const Host& host)
      : Environment(description, masked), all_states_(description.all_states), host_(host) {
    if (description.factors.empty() || description.actions.empty() || !description.vector.empty() ||
        !description.gauges.empty()) {
      throw std::logic_error(
          "a class with `outcomes` must declare `factors` and `actions`, and must not declare "
          "`vector` or `gauges`");
    }
    add_copy_extension();
    add_draw_extension();
    add_extension(RLHOST_MODEL_EXTENSION,
                  rlhost_model_extension{sizeof(rlhost_model_extension), build_model});
    add_extension(RLHOST_START_EXTENSION,
                  rlhost_start_extension{sizeof(rlhost_start_extension), start_from});
  }

  static FiniteEnvironment& from_self(void* self) {
    return static_cast<FiniteEnvironment&>(Environment::from_self(self));
  }
  static FiniteRuns& get_runs(void* self) {
    return static_cast<FiniteRuns&>(Runs::from_self(self));
  }

  static rlhost_status build_model(void* self, void* runs, std::int64_t lane, std::uint64_t options,
                                   std::int64_t byte_limit, const rlhost_model** model,
                                   rlhost_error* error) {
    return translate_exceptions(error, [&] {
      const FiniteEnvironment& environment = from_self(self);
      const Problem& problem =
          runs == nullptr ? *environment.problem_ : get_runs(runs).get_problem(lane);
      ModelBuilder builder(problem, environment.all_states_, environment.host_, byte_limit,
                           (options & RLHOST_MODEL_MOMENTS) != 0);
      const bool use_custom_model =
          environment.get_custom_model_ && runs == nullptr && options == 0;
      const std::shared_ptr<const Model> custom_model =
          use_custom_model ? environment.get_custom_model_() : nullptr;
      *model = &(custom_model != nullptr ? builder.adopt(custom_model) : builder.build())
                    .release()
                    ->table;
    });
  }

  static rlhost_status start_from(void* runs, const rlhost_batch* batch, std::int64_t lane,
                                  std::int64_t state, rlhost_error* error) {
    return translate_exceptions(error, [&] { get_runs(runs).start_from(*batch, lane, state); });
  }

  [[gnu::cold]] void add_policies_extension() {
    std::vector<std::string> names;
    std::vector<std::int64_t> timed;
    for (const auto& policy : policies_) {
      names.push_back(policy.name);
      timed.push_back(policy.timed ? 1 : 0);
    }
    const auto act = [](void* self, std::int64_t policy, std::int64_t state, std::int64_t time,
                        std::int64_t* action, rlhost_error* error) {
      return translate_exceptions(
          error, [&] { *action = from_self(self).policies_.at(policy).act(state, time); });
    };
    add_extension(
        RLHOST_POLICIES_EXTENSION,
        rlhost_policies_extension{sizeof(rlhost_policies_extension), arena.store_list(names),
                                  arena.store_array(timed), act});
  }

  bool all_states_;
  Host host_;
  std::unique_ptr<Problem> problem_;
  std::vector<NamedPolicy<std::int64_t>> policies_;
  std::function<std::shared_ptr<const Model>()> get_custom_model_;
  std::mutex mutex_;
  bool compile_attempted_ = false;
  std::unique_ptr<SamplingTable> sampling_table_;
};

}  // namespace rlhost::detail
