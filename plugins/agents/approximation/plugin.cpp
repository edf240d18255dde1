#include "differential_sarsa.hpp"
#include "gradient_monte_carlo.hpp"
#include "lstd.hpp"
#include "semi_gradient_sarsa.hpp"
#include "semi_gradient_td.hpp"
#include "true_online_sarsa.hpp"

RLHOST_PLUGIN(approximation::GradientMonteCarlo, approximation::SemiGradientTd, approximation::Lstd,
              approximation::SemiGradientSarsa, approximation::TrueOnlineSarsa,
              approximation::DifferentialSarsa)
