#include "backward_view.hpp"
#include "forward_view.hpp"

RLHOST_PLUGIN(eligibility_traces::LambdaReturnPrediction, eligibility_traces::LambdaReturnControl,
              eligibility_traces::TdLambda, eligibility_traces::SarsaLambda)
