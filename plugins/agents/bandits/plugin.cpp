#include "epsilon_greedy.hpp"
#include "gradient_bandit.hpp"
#include "thompson_sampling.hpp"
#include "ucb.hpp"

RLHOST_PLUGIN(bandit_agents::EpsilonGreedy, bandit_agents::Ucb, bandit_agents::GradientBandit,
              bandit_agents::ThompsonSampling)
