// Policies that require solving or training. The manifest's parser only describes them.
#pragma once

#include "framework/manifest/component_parser.hpp"

namespace rlhost::framework {

/// The work happens in prepare_experiment, or earlier if a plugin queries the policy.
SharedPolicy make_derived_policy(const DerivedPolicySpec& spec);

}  // namespace rlhost::framework
