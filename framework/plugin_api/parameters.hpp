// Validates a manifest's values against the parameters that a plugin declares.
#pragma once

#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/value.hpp>

#include "framework/base/node.hpp"
#include "framework/plugin_api/call.hpp"

namespace rlhost::framework {

std::vector<rlhost_parameter> list_parameters(const rlhost_parameter* const* parameters);

/// Whether every declaration, at any depth, has `kinds` and a required name, and is not recursive.
bool is_well_formed(const rlhost_parameter* const* parameters);

/// Returns the `name` of each type or parameter.
template <class Type>
std::vector<std::string> get_type_names(const std::vector<Type>& types) {
  return {std::from_range, types | std::views::transform(&Type::name)};
}

Json get_default_value(const rlhost_parameter& parameter);

/// Returns a description such as "a number from 0 to 1, or null".
std::string describe_accepted_values(const rlhost_parameter& parameter);

/// The validated values of a type's parameters.
class Arguments {
 public:
  /// A key is looked up in each of the `params` objects in order, and otherwise defaults.
  Arguments(const std::string& type, const rlhost_parameter* const* parameters,
            std::vector<Node> params);

  [[nodiscard]] const rlhost_value* values() const { return values_; }
  /// The value of its RLHOST_POLICY parameter, unless that is null.
  [[nodiscard]] const std::optional<Node>& policy() const { return policy_; }
  /// A cache key, which is equal for equal types and values.
  [[nodiscard]] const std::string& key() const { return key_; }

  /// Rethrows a plugin error at the parameter that it names, or else at `fallback`.
  [[noreturn]] void fail(const PluginError& error, const Node& fallback,
                         const std::string& prefix = "") const;

 private:
  [[nodiscard]] Node find_argument(const std::string& name) const;

  std::vector<Node> params_;
  detail::Arena arena_;
  const rlhost_value* values_ = nullptr;
  std::optional<Node> policy_;
  std::string key_;
};

}  // namespace rlhost::framework
