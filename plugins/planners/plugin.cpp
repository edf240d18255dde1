#include "auto.hpp"
#include "textbook/backward_induction.hpp"
#include "textbook/policy_evaluation.hpp"
#include "textbook/policy_iteration.hpp"
#include "textbook/value_iteration.hpp"

RLHOST_PLUGIN(planners::Auto, planners::ValueIteration, planners::PolicyIteration,
              planners::ModifiedPolicyIteration, planners::BackwardInduction,
              planners::PolicyEvaluation)
