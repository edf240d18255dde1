#include "framework/plugin_api/environment.hpp"

#include <algorithm>

#include "framework/base/error.hpp"

namespace rlhost::framework {
namespace {

template <class Item>
bool are_all_named(const Item* items, std::int64_t count) {
  if (count <= 0 || items == nullptr) return count == 0;
  return std::all_of(items, items + count, [](const Item& item) { return item.name != nullptr; });
}

bool has_model_arrays(const Model& model) {
  if (model.start == nullptr || model.first_pair == nullptr || model.first_outcome == nullptr)
    return false;
  return (model.states == 0 || model.observation != nullptr) &&
         (model.pairs() == 0 || (model.action != nullptr && model.reward != nullptr &&
                                 model.next != nullptr && model.probability != nullptr));
}

}  // namespace

Environment::Environment(const EnvironmentType& type, Arguments arguments, Node entry)
    : plugin_id(type.get_plugin_id("environment")),
      name_(type.name),
      arguments_(std::move(arguments)),
      entry_(std::move(entry)) {
  const PluginCallScope scope(plugin_id, CallKind::configure);
  try {
    const rlhost_environment* table = nullptr;
    call_plugin(type.configure, &get_host_services(), arguments_.values(), &table);
    table_ = Owned(table, plugin_id);
  } catch (const PluginError& error) {
    arguments_.fail(error, entry_);
  }
  read_description();
  model_extension_ = get_extension<rlhost_model_extension>(table_, RLHOST_MODEL_EXTENSION);
  start = get_extension<rlhost_start_extension>(table_, RLHOST_START_EXTENSION);
  copy = get_extension<rlhost_copy_extension>(table_, RLHOST_COPY_EXTENSION);
  draw = get_extension<rlhost_draw_extension>(table_, RLHOST_DRAW_EXTENSION);
  policies = get_extension<rlhost_policies_extension>(table_, RLHOST_POLICIES_EXTENSION);
  grid = get_extension<rlhost_grid_extension>(table_, RLHOST_GRID_EXTENSION);
  gauges = get_extension<rlhost_gauges_extension>(table_, RLHOST_GAUGES_EXTENSION);
  check_extensions();
}

void Environment::read_description() {
  require(table_.create != nullptr, "has no create function; is its table's `size` set?");
  const rlhost_description declared = copy_sized_struct(table_.description);
  constexpr std::uint64_t known_traits = (RLHOST_TWO_PLAYERS << 1) - 1;
  if ((declared.traits & ~known_traits) != 0)
    entry_.fail(name_ + " has a trait that only a later rlhost knows");
  require(are_all_named(declared.factors, declared.factor_count) &&
              are_all_named(declared.vector, declared.vector_size) &&
              are_all_named(declared.real_action, declared.real_action_size),
          "declares a null or unnamed entry in `factors`, `vector` or `real_action`");
  spaces_ = Spaces(declared);
  for (const rlhost_factor& factor : spaces_.factors()) {
    const std::int64_t label_count = detail::get_list_length(factor.labels);
    require(label_count == 0 || label_count == factor.count,
            "declares a factor whose number of `labels` differs from its `count`");
  }
  require(spaces_.states() > 0 || !spaces_.vector().empty(), "declares no observations");
  require((spaces_.actions() > 0) == spaces_.real_action().empty(),
          "must declare either named actions or a real action");
  require(declared.criterion.discount >= 0 && declared.criterion.discount <= 1,
          "declares a discount outside [0, 1]");
  require(declared.criterion.horizon >= 0 && declared.step_limit >= 0,
          "declares a negative horizon or step limit");
}

void Environment::check_extensions() const {
  require((!model_extension_ || model_extension_->build != nullptr) &&
              (!start || start->start_from != nullptr) && (!copy || copy->copy != nullptr) &&
              (!draw || draw->draw != nullptr) && (!gauges || gauges->read != nullptr) &&
              (!policies || detail::get_list_length(policies->names) == 0 ||
               (policies->act != nullptr && policies->timed != nullptr)),
          "has an extension with a null function pointer; is its `size` set?");
  require(spaces_.states() > 0 || !(model_extension_ || start || policies),
          "has a model, start or policies extension, but declares no states");
  const std::int64_t factor_count = std::ssize(spaces_.factors());
  const auto is_factor = [&](std::int64_t index) { return index >= 0 && index < factor_count; };
  require(!grid || (is_factor(grid->row_factor) && is_factor(grid->column_factor)),
          "has a grid whose `row_factor` or `column_factor` is not an index into `factors`");
}

EnvironmentRuns Environment::create(std::span<const std::uint64_t> seeds) const {
  const rlhost_environment_runs* runs = nullptr;
  call_plugin(plugin_id, CallKind::create, table_.create, table_.self, std::ssize(seeds),
              seeds.data(), &runs);
  EnvironmentRuns owned(runs, plugin_id);
  require(owned.swap != nullptr && owned.reset != nullptr && owned.step != nullptr,
          "created runs with no swap, reset or step function; is their `size` set?");
  return owned;
}

SharedModel Environment::build_model(void* runs, std::int64_t lane, std::uint64_t options,
                                     std::int64_t byte_limit) const {
  struct Holder {
    Owned<rlhost_model> owned;
    Model view{owned};
  };
  if (!model_extension_) entry_.fail(name_ + " has no model");
  try {
    const rlhost_model* table = nullptr;
    call_plugin(plugin_id, CallKind::model, model_extension_->build, table_.self, runs, lane,
                options, byte_limit, &table);
    const auto holder = std::make_shared<Holder>(Holder{Owned(table, plugin_id)});
    const Model& model = holder->view;
    require(has_model_arrays(model), "built a model with a null array; is its `size` set?");
    if ((options & RLHOST_MODEL_MOMENTS) != 0 && model.pairs() > 0 &&
        (model.reward_square == nullptr || model.outcome_reward == nullptr)) {
      entry_.fail(std::format("the model of {} does not give the variance of its rewards", name_));
    }
    return {holder, &model};
  } catch (const PluginError& error) {
    arguments_.fail(error, entry_);
  }
}

SharedModel Environment::get_initial_model(std::uint64_t seed, std::uint64_t options,
                                           std::int64_t byte_limit) const {
  if (varies()) {
    try {
      return build_model(create({&seed, 1}).self, 0, options, byte_limit);
    } catch (const PluginError& error) {
      arguments_.fail(error, entry_);
    }
  }
  const std::lock_guard lock(mutex_);
  if (model_ == nullptr || (options & ~model_options_) != 0) {
    model_ = build_model(nullptr, 0, options | model_options_, byte_limit);
    model_options_ |= options;
  }
  return model_;
}

SharedModel Environment::get_model(std::uint64_t options) const {
  return get_initial_model(0, options);
}

SharedModel Environment::get_model(const EnvironmentRuns& runs, std::int64_t lane,
                                   std::uint64_t options) const {
  return varies() ? build_model(runs.self, lane, options, get_host_services().memory_limit)
                  : get_model(options);
}

SharedModel Environment::try_get_model(std::uint64_t seed, std::int64_t byte_limit) const {
  if (!has_model() || byte_limit <= failed_byte_limit_) return nullptr;
  try {
    return get_initial_model(seed, 0, byte_limit);
  } catch (const InputError& error) {
    log_debug(error.what());
    failed_byte_limit_ = byte_limit;
    return nullptr;
  }
}

}  // namespace rlhost::framework
