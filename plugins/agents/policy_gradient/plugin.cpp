#include "actor_critic.hpp"
#include "reinforce.hpp"

RLHOST_PLUGIN(policy_gradient::Reinforce, policy_gradient::ActorCritic)
