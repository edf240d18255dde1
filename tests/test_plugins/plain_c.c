/* An environment and an agent in C, from the ABI header alone.
 *
 * c_corridor: `length` cells. "forward" advances one cell and "back" stays. The reward is -1 per
 * step, and the last cell is terminal.
 * c_constant: always takes `action`. */
#include <stddef.h>
#include <stdlib.h>

#include <rlhost/abi.h>

static void release_noop(void* self) { (void)self; }
static void swap_noop(void* self, int64_t a, int64_t b) { (void)self, (void)a, (void)b; }

/* All per-lane state is in the batch, so one function table serves any number of runs. */
typedef struct Corridor {
  rlhost_factor cell;
  rlhost_description description;
  rlhost_environment environment;
  rlhost_environment_runs runs;
} Corridor;

static rlhost_status corridor_reset(void* self, const rlhost_batch* batch, const int64_t* lanes,
                                    int64_t count, rlhost_error* error) {
  (void)self, (void)error;
  for (int64_t i = 0; i < count; ++i) {
    batch->state[lanes[i]] = 0;
    batch->status[lanes[i]] = RLHOST_FIRST;
  }
  return RLHOST_OK;
}

static rlhost_status corridor_step(void* self, const rlhost_batch* batch, rlhost_error* error) {
  (void)error;
  for (int64_t lane = 0; lane < batch->lanes; ++lane) {
    batch->state[lane] += batch->action[lane];
    batch->reward[lane] = -1;
    batch->status[lane] =
        batch->state[lane] + 1 == ((Corridor*)self)->cell.count ? RLHOST_TERMINATED : 0;
  }
  return RLHOST_OK;
}

static rlhost_status corridor_create(void* self, int64_t lanes, const uint64_t* seeds,
                                     const rlhost_environment_runs** runs, rlhost_error* error) {
  (void)lanes, (void)seeds, (void)error;
  *runs = &((Corridor*)self)->runs;
  return RLHOST_OK;
}

static rlhost_status corridor_configure(const rlhost_host* host, const rlhost_value* values,
                                        const rlhost_environment** environment,
                                        rlhost_error* error) {
  static const char* const actions[] = {"back", "forward", NULL};
  Corridor* self = malloc(sizeof *self);
  (void)host, (void)error;
  if (self == NULL) return RLHOST_FAILED;
  self->cell = (rlhost_factor){.name = "cell", .count = (int64_t)values[0].number};
  self->description = (rlhost_description){.size = sizeof self->description,
                                           .factor_count = 1,
                                           .factors = &self->cell,
                                           .actions = actions,
                                           .criterion = {.discount = 1}};
  self->environment = (rlhost_environment){sizeof self->environment, self, free, &self->description,
                                           corridor_create,          NULL};
  self->runs = (rlhost_environment_runs){sizeof self->runs, self,           release_noop,
                                         swap_noop,         corridor_reset, corridor_step};
  *environment = &self->environment;
  return RLHOST_OK;
}

typedef struct Constant {
  int64_t action;
  rlhost_agent agent;
  rlhost_agent_runs runs;
} Constant;

static rlhost_status constant_act(void* self, const rlhost_batch* batch, rlhost_error* error) {
  (void)error;
  for (int64_t lane = 0; lane < batch->lanes; ++lane)
    batch->action[lane] = ((Constant*)self)->action;
  return RLHOST_OK;
}

static rlhost_status constant_create(void* self, int64_t lanes, const uint64_t* seeds,
                                     const rlhost_agent_runs** runs, rlhost_error* error) {
  (void)lanes, (void)seeds, (void)error;
  *runs = &((Constant*)self)->runs;
  return RLHOST_OK;
}

static rlhost_status constant_configure(const rlhost_host* host, const rlhost_value* values,
                                        const rlhost_task* task, const rlhost_agent** agent,
                                        rlhost_error* error) {
  Constant* self = malloc(sizeof *self);
  (void)host, (void)task, (void)error;
  if (self == NULL) return RLHOST_FAILED;
  self->action = (int64_t)values[0].number;
  /* The struct sizes omit the trailing members, as in a plugin built for an older ABI. */
  self->agent =
      (rlhost_agent){offsetof(rlhost_agent, extension), self, free, 0, 0, constant_create, NULL};
  self->runs = (rlhost_agent_runs){
      offsetof(rlhost_agent_runs, learn), self, release_noop, swap_noop, constant_act, NULL};
  *agent = &self->agent;
  return RLHOST_OK;
}

const rlhost_plugin* rlhost_plugin_entry(void) {
  static const rlhost_parameter length = {.size = sizeof length,
                                          .name = "length",
                                          .help = "Cells",
                                          .kinds = RLHOST_INTEGER,
                                          .default_value = {.kind = RLHOST_INTEGER, .number = 5},
                                          .minimum = 2,
                                          .maximum = 100};
  static const rlhost_parameter action = {.size = sizeof action,
                                          .name = "action",
                                          .help = "Its index",
                                          .kinds = RLHOST_INTEGER,
                                          .default_value = {.kind = RLHOST_INTEGER, .number = 1},
                                          .minimum = -100,
                                          .maximum = 100};
  static const rlhost_parameter* const corridor_parameters[] = {&length, NULL};
  static const rlhost_parameter* const constant_parameters[] = {&action, NULL};
  static const rlhost_environment_type corridor = {sizeof corridor, "c_corridor", "Walk to the end",
                                                   corridor_parameters, corridor_configure};
  static const rlhost_agent_type constant = {sizeof constant,
                                             "c_constant",
                                             "Takes one action",
                                             constant_parameters,
                                             RLHOST_NEEDS_DISCRETE_ACTIONS,
                                             0,
                                             constant_configure};
  static const rlhost_environment_type* const environments[] = {&corridor, NULL};
  static const rlhost_agent_type* const agents[] = {&constant, NULL};
  static const rlhost_plugin plugin = {sizeof plugin, RLHOST_ABI_VERSION, environments, agents};
  return &plugin;
}
