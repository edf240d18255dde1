#include "bernoulli_bandit.hpp"
#include "gaussian_bandit.hpp"

RLHOST_PLUGIN(bandits::BernoulliBandit, bandits::GaussianBandit)
