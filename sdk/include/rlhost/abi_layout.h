/* The size of every struct in abi.h and the offset of every member, on 64-bit targets. Including
 * this file, in C or C++, asserts that the compiler produces this layout.
 *
 * No offset may ever change. A size may grow if the struct begins with `size`. The SDK copies a
 * whole rlhost_batch on every step: if that struct grows, those copies must first read its size. */
#ifndef RLHOST_ABI_LAYOUT_H
#define RLHOST_ABI_LAYOUT_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <assert.h>
#include <stddef.h>

#include <rlhost/abi.h>

/* clang-format off */
#define SIZE(bytes) static_assert(sizeof(RLHOST_T) == (bytes), "a struct has another size");
#define AT(member, bytes) static_assert(offsetof(RLHOST_T, member) == (bytes), #member " has moved");

#define RLHOST_T rlhost_error
SIZE(1152) AT(size, 0) AT(parameter, 8) AT(message, 128)
#undef RLHOST_T

#define RLHOST_T rlhost_host
SIZE(40) AT(size, 0) AT(memory_limit, 8) AT(log, 16) AT(parallel_for, 24) AT(interrupted, 32)
#undef RLHOST_T

#define RLHOST_T rlhost_value
SIZE(48) AT(kind, 0) AT(key, 8) AT(number, 16) AT(text, 24) AT(count, 32) AT(items, 40)
#undef RLHOST_T

#define RLHOST_T rlhost_parameter
SIZE(120) AT(size, 0) AT(name, 8) AT(help, 16) AT(kinds, 24) AT(default_value, 32) AT(minimum, 80)
AT(maximum, 88) AT(choices, 96) AT(element, 104) AT(fields, 112)
#undef RLHOST_T

#define RLHOST_T rlhost_factor
SIZE(32) AT(name, 0) AT(first, 8) AT(count, 16) AT(labels, 24)
#undef RLHOST_T

#define RLHOST_T rlhost_interval
SIZE(24) AT(name, 0) AT(low, 8) AT(high, 16)
#undef RLHOST_T

#define RLHOST_T rlhost_criterion
SIZE(24) AT(discount, 0) AT(horizon, 8) AT(average, 16)
#undef RLHOST_T

#define RLHOST_T rlhost_description
SIZE(112) AT(size, 0) AT(traits, 8) AT(factor_count, 16) AT(factors, 24) AT(vector_size, 32)
AT(vector, 40) AT(actions, 48) AT(real_action_size, 56) AT(real_action, 64) AT(criterion, 72)
AT(step_limit, 96) AT(metrics, 104)
#undef RLHOST_T

#define RLHOST_T rlhost_batch
SIZE(96) AT(size, 0) AT(lanes, 8) AT(state, 16) AT(vector, 24) AT(legal, 32) AT(player, 40)
AT(reward, 48) AT(status, 56) AT(metrics, 64) AT(action, 72) AT(real_action, 80) AT(simulator, 88)
#undef RLHOST_T

#define RLHOST_T rlhost_environment_runs
SIZE(48) AT(size, 0) AT(self, 8) AT(release, 16) AT(swap, 24) AT(reset, 32) AT(step, 40)
#undef RLHOST_T

#define RLHOST_T rlhost_environment
SIZE(48) AT(size, 0) AT(self, 8) AT(release, 16) AT(description, 24) AT(create, 32)
AT(extension, 40)
#undef RLHOST_T

#define RLHOST_T rlhost_simulation
SIZE(56) AT(size, 0) AT(self, 8) AT(release, 16) AT(batch, 24) AT(seed, 32) AT(restore, 40)
AT(step, 48)
#undef RLHOST_T

#define RLHOST_T rlhost_simulator
SIZE(24) AT(size, 0) AT(self, 8) AT(open, 16)
#undef RLHOST_T

#define RLHOST_T rlhost_model
SIZE(120) AT(size, 0) AT(self, 8) AT(release, 16) AT(states, 24) AT(observation, 32) AT(start, 40)
AT(start_reward, 48) AT(first_pair, 56) AT(action, 64) AT(reward, 72) AT(first_outcome, 80)
AT(next, 88) AT(probability, 96) AT(reward_square, 104) AT(outcome_reward, 112)
#undef RLHOST_T

#define RLHOST_T rlhost_policy
SIZE(40) AT(size, 0) AT(self, 8) AT(timed, 16) AT(probabilities, 24) AT(draw, 32)
#undef RLHOST_T

#define RLHOST_T rlhost_task
SIZE(64) AT(size, 0) AT(description, 8) AT(criterion, 16) AT(step_limit, 40) AT(model, 48)
AT(policy, 56)
#undef RLHOST_T

#define RLHOST_T rlhost_agent_runs
SIZE(48) AT(size, 0) AT(self, 8) AT(release, 16) AT(swap, 24) AT(act, 32) AT(learn, 40)
#undef RLHOST_T

#define RLHOST_T rlhost_agent
SIZE(56) AT(size, 0) AT(self, 8) AT(release, 16) AT(needs, 24) AT(bytes_per_run, 32) AT(create, 40)
AT(extension, 48)
#undef RLHOST_T

#define RLHOST_T rlhost_model_extension
SIZE(16) AT(size, 0) AT(build, 8)
#undef RLHOST_T

#define RLHOST_T rlhost_start_extension
SIZE(16) AT(size, 0) AT(start_from, 8)
#undef RLHOST_T

#define RLHOST_T rlhost_copy_extension
SIZE(24) AT(size, 0) AT(copy, 8) AT(redraw_hidden, 16)
#undef RLHOST_T

#define RLHOST_T rlhost_draw_extension
SIZE(16) AT(size, 0) AT(draw, 8)
#undef RLHOST_T

#define RLHOST_T rlhost_policies_extension
SIZE(32) AT(size, 0) AT(names, 8) AT(timed, 16) AT(act, 24)
#undef RLHOST_T

#define RLHOST_T rlhost_grid_extension
SIZE(40) AT(size, 0) AT(row_factor, 8) AT(column_factor, 16) AT(map, 24) AT(moves, 32)
#undef RLHOST_T

#define RLHOST_T rlhost_gauges_extension
SIZE(24) AT(size, 0) AT(names, 8) AT(read, 16)
#undef RLHOST_T

#define RLHOST_T rlhost_tables_extension
SIZE(48) AT(size, 0) AT(readable, 8) AT(writable, 16) AT(predicts, 24) AT(read, 32) AT(write, 40)
#undef RLHOST_T

#define RLHOST_T rlhost_solution
SIZE(184) AT(size, 0) AT(values, 8) AT(actions, 16) AT(action_values, 24) AT(tied, 32) AT(gains, 40)
AT(error_bound, 48) AT(converged, 56) AT(evaluated, 64) AT(iterations, 72) AT(method, 80)
AT(self, 144) AT(iterate, 152) AT(column, 160) AT(work, 168) AT(progress, 176)
#undef RLHOST_T

#define RLHOST_T rlhost_plan_request
SIZE(64) AT(size, 0) AT(model, 8) AT(criterion, 16) AT(policy, 40) AT(policy_stages, 48)
AT(work_limit, 56)
#undef RLHOST_T

#define RLHOST_T rlhost_plan_extension
SIZE(24) AT(size, 0) AT(model_options, 8) AT(plan, 16)
#undef RLHOST_T

#define RLHOST_T rlhost_environment_type
SIZE(40) AT(size, 0) AT(name, 8) AT(help, 16) AT(parameters, 24) AT(configure, 32)
#undef RLHOST_T

#define RLHOST_T rlhost_agent_type
SIZE(56) AT(size, 0) AT(name, 8) AT(help, 16) AT(parameters, 24) AT(needs, 32) AT(planner, 40)
AT(configure, 48)
#undef RLHOST_T

#define RLHOST_T rlhost_plugin
SIZE(32) AT(size, 0) AT(abi_version, 8) AT(environments, 16) AT(agents, 24)
#undef RLHOST_T

#undef AT
#undef SIZE
/* clang-format on */
/* NOLINTEND(modernize-*) */

#endif
