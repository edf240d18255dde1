// Calls across the plugin ABI: struct size differences, ownership and error translation.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <rlhost/abi.h>
#include <rlhost/detail/sized.hpp>

#include "framework/worker_state/activity.hpp"

namespace rlhost::framework {

using detail::copy_sized_struct;

/// Owns a plugin object, and releases it on destruction.
template <class Table>
class Owned : public Table {
 public:
  Owned() : Table{} {}
  explicit Owned(const Table* table, PluginId plugin_id = 0)
      : Table(copy_sized_struct(table)), plugin_id(plugin_id) {}
  Owned(Owned&& other) noexcept
      : Table(std::exchange<Table>(other, {})), plugin_id(other.plugin_id) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap<Table>(*this, other);
    std::swap(plugin_id, other.plugin_id);
    return *this;
  }
  ~Owned() {
    if (this->release == nullptr) return;
    const PluginCallScope scope(plugin_id, CallKind::release);
    this->release(this->self);
  }

  PluginId plugin_id = 0;  ///< The type that created the object.
};

/// Returns an extension of a configured environment or agent, or null if it is not implemented.
template <class Table>
const void* find_extension(const Table& object, const char* name) {
  return object.extension == nullptr ? nullptr : object.extension(object.self, name);
}
template <class Extension, class Table>
std::optional<Extension> get_extension(const Table& object, const char* name) {
  const void* found = find_extension(object, name);
  if (found == nullptr) return std::nullopt;
  return copy_sized_struct(static_cast<const Extension*>(found));
}

/// For an extension whose presence was validated when the plugin was configured.
template <class Extension>
const Extension& require_extension(const std::optional<Extension>& extension) {
  if (!extension) throw std::logic_error("a required extension of the plugin is missing");
  return *extension;
}

/// Throws "the plugin is faulty: <type> <message>" unless `is_valid`.
inline void require_valid_plugin(const std::string& type, bool is_valid, const char* message) {
  if (!is_valid) throw std::runtime_error("the plugin is faulty: " + type + " " + message);
}

/// An error that a plugin reported. The handler adds the source location in the manifest.
class PluginError : public std::runtime_error {
 public:
  PluginError(rlhost_status status, const rlhost_error& error)
      : std::runtime_error(error.message[0] == '\0'
                               ? "it returned the status " + std::to_string(status) +
                                     " and no message"
                               : read_c_string(error.message, sizeof error.message)),
        is_input_error(status == RLHOST_INVALID),
        parameter(read_c_string(error.parameter, sizeof error.parameter)) {}

  bool is_input_error;  ///< Whether the status was RLHOST_INVALID.
  std::string parameter;
  ActiveCallTag call = get_thread_call_tag();

 private:
  static std::string read_c_string(const char* buffer, std::size_t size) {
    return {buffer, std::find(buffer, buffer + size, '\0')};
  }
};

struct ErrorBuffer : rlhost_error {
  ErrorBuffer() {  // NOLINT(*-member-init): zeroing 1 kB on every call is measurable.
    size = sizeof(rlhost_error);
    parameter[0] = message[0] = '\0';
  }
  void check(rlhost_status status) const {
    if (status != RLHOST_OK) [[unlikely]]
      fail(status);
  }
  [[noreturn, gnu::noinline]] void fail(rlhost_status status) const {
    throw PluginError(status, *this);
  }
};

/// Calls an ABI function whose last argument is an error, and throws PluginError if it fails.
template <class Function, class... Arguments>
void call_plugin(Function* function, Arguments... arguments) {
  ErrorBuffer error;
  error.check(function(arguments..., &error));
}

/// Also records the active call for the supervisor.
template <class Function, class... Arguments>
void call_plugin(PluginId plugin_id, CallKind kind, Function* function, Arguments... arguments) {
  const PluginCallScope scope(plugin_id, kind);
  call_plugin(function, arguments...);
}

}  // namespace rlhost::framework
