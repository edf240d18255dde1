#include "double_q_learning.hpp"
#include "expected_sarsa.hpp"
#include "n_step.hpp"
#include "q_learning.hpp"
#include "sarsa.hpp"
#include "self_play.hpp"
#include "with_noise.hpp"

RLHOST_PLUGIN(temporal_difference::WithNoise<temporal_difference::QLearning>,
              temporal_difference::Sarsa,
              temporal_difference::WithNoise<temporal_difference::ExpectedSarsa>,
              temporal_difference::DoubleQLearning, temporal_difference::TdPrediction,
              temporal_difference::SelfPlay)
