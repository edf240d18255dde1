#include "off_policy.hpp"
#include "on_policy.hpp"

RLHOST_PLUGIN(monte_carlo::Prediction, monte_carlo::Control, monte_carlo::OffPolicy)
