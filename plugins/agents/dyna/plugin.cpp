#include "dyna_q.hpp"
#include "dyna_q_plus.hpp"
#include "prioritized_sweeping.hpp"
#include "rtdp.hpp"

RLHOST_PLUGIN(dyna::DynaQ, dyna::DynaQPlus, dyna::PrioritizedSweeping, dyna::Rtdp)
