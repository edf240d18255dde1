#include "framework/worker_state/activity.hpp"

#include <mutex>

#include "framework/worker_state/shared_state.hpp"

namespace rlhost::framework {
namespace {

SharedWorkerState* shared_state = nullptr;

auto& get_plugin_names() {
  static decltype(SharedWorkerState::plugin_names) local_names;
  return shared_state != nullptr ? shared_state->plugin_names : local_names;
}

ThreadActivity& get_thread_activity() {
  thread_local ThreadActivity unsupervised{};
  thread_local ThreadActivity* const activity =
      shared_state == nullptr ? &unsupervised : &shared_state->threads.add();
  return *activity;
}

}  // namespace

SharedWorkerState* get_shared_state() { return shared_state; }
void set_shared_state(SharedWorkerState& state) { shared_state = &state; }

PluginId register_plugin_name(const std::string& name) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto& names = get_plugin_names();
  PluginId plugin_id = 1;
  for (const auto& registered : names.items()) {
    if (registered.str() == name) return plugin_id;
    ++plugin_id;
  }
  if (names.is_full()) return 0;
  names.add().assign(name);
  return plugin_id;
}

std::string get_plugin_name(PluginId plugin_id) {
  const auto names = get_plugin_names().items();
  const bool is_registered = plugin_id >= 1 && plugin_id <= names.size();
  return is_registered ? names[plugin_id - 1].str() : "rlhost or a plugin";
}

std::string format_crash_message(ActiveCallTag tag, const std::string& cause) {
  static constexpr std::array calls{"",          " in configure",    " while building its model",
                                    " in plan",  " while loading",   " in create",
                                    " in reset", " in step",         " in act",
                                    " in learn", " in an extension", " in swap or release",
                                    " in plan"};
  const auto kind = static_cast<std::size_t>(get_call_kind(tag));
  return get_plugin_name(get_plugin_id(tag)) + ' ' + cause +
         (kind < calls.size() ? calls[kind] : "");
}

CallTagSlot& get_thread_call_tag() { return get_thread_activity().call_tag; }

// The fences stop the compiler from reordering the stores with the calls that they describe.
WorkItemScope::WorkItemScope(const WorkItem& work) : outer_(get_thread_activity().work) {
  get_thread_activity().work = work;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

WorkItemScope::~WorkItemScope() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  get_thread_activity().work = outer_;
}

}  // namespace rlhost::framework
