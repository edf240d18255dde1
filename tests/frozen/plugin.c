/* A plugin of ABI 1, which made the frozen results. It is in C with a generator of its own, so that
 * its runs are the same in every release and with every compiler.
 *
 * frozen_strip: three cells. "forward" moves on, a step costs 1 to 4, and the last cell ends.
 * frozen_averager: acts at random, and keeps a moving average of each action's reward. About one
 * run in eight says that it has diverged. */
#include <stdlib.h>
#include <string.h>

#include <rlhost/abi.h>

enum { CELLS = 3, ACTIONS = 2, MOST_LANES = 64 };

typedef struct Lane {
  uint64_t seed, random;
  int64_t state;
  double averages[CELLS][ACTIONS];
} Lane;

typedef struct Runs {
  rlhost_environment_runs of_environment;
  rlhost_agent_runs of_agent;
  Lane lanes[MOST_LANES];
} Runs;

static Lane* lane_of(void* runs, int64_t lane) { return &((Runs*)runs)->lanes[lane]; }

static int64_t draw_bits(Lane* lane, int bits) {
  lane->random = lane->random * 6364136223846793005U + 1;
  return (int64_t)(lane->random >> (64 - bits));
}

static void keep(void* self) { (void)self; }

static void swap(void* runs, int64_t a, int64_t b) {
  const Lane first = *lane_of(runs, a);
  *lane_of(runs, a) = *lane_of(runs, b);
  *lane_of(runs, b) = first;
}

static rlhost_status reset(void* runs, const rlhost_batch* batch, const int64_t* lanes,
                           int64_t count, rlhost_error* error) {
  (void)runs, (void)error;
  for (int64_t i = 0; i < count; ++i) {
    batch->state[lanes[i]] = 0;
    batch->status[lanes[i]] = RLHOST_FIRST;
  }
  return RLHOST_OK;
}

static rlhost_status step(void* runs, const rlhost_batch* batch, rlhost_error* error) {
  (void)error;
  for (int64_t i = 0; i < batch->lanes; ++i) {
    batch->state[i] += batch->action[i];
    batch->reward[i] = (double)(-1 - draw_bits(lane_of(runs, i), 2));
    batch->status[i] = batch->state[i] == CELLS - 1 ? RLHOST_TERMINATED : 0;
  }
  return RLHOST_OK;
}

static rlhost_status act(void* runs, const rlhost_batch* batch, rlhost_error* error) {
  (void)error;
  for (int64_t i = 0; i < batch->lanes; ++i) {
    lane_of(runs, i)->state = batch->state[i];
    batch->action[i] = draw_bits(lane_of(runs, i), 1);
  }
  return RLHOST_OK;
}

static rlhost_status learn(void* runs, const rlhost_batch* batch, rlhost_error* error) {
  rlhost_status status = RLHOST_OK;
  (void)error;
  for (int64_t i = 0; i < batch->lanes; ++i) {
    Lane* lane = lane_of(runs, i);
    double* average = &lane->averages[lane->state][batch->action[i]];
    *average = (*average + batch->reward[i]) / 2;
    if (lane->seed % 8 != 0) continue;
    batch->status[i] |= RLHOST_DIVERGED;
    status = RLHOST_SOME_DIVERGED;
  }
  return status;
}

static rlhost_status read_averages(void* runs, int64_t lane, uint64_t table,
                                   const rlhost_batch* observations, double* values,
                                   rlhost_error* error) {
  (void)table, (void)error;
  for (int64_t i = 0; i < observations->lanes * ACTIONS; ++i)
    values[i] = lane_of(runs, lane)->averages[observations->state[i / ACTIONS]][i % ACTIONS];
  return RLHOST_OK;
}

static Runs* make_runs(int64_t lanes, const uint64_t* seeds) {
  Runs* runs = lanes <= MOST_LANES ? calloc(1, sizeof *runs) : NULL;
  if (runs == NULL) return NULL;
  runs->of_environment =
      (rlhost_environment_runs){sizeof runs->of_environment, runs, free, swap, reset, step};
  runs->of_agent = (rlhost_agent_runs){sizeof runs->of_agent, runs, free, swap, act, learn};
  for (int64_t i = 0; i < lanes; ++i) runs->lanes[i].seed = runs->lanes[i].random = seeds[i];
  return runs;
}

static rlhost_status create_strips(void* self, int64_t lanes, const uint64_t* seeds,
                                   const rlhost_environment_runs** made, rlhost_error* error) {
  const Runs* runs = make_runs(lanes, seeds);
  (void)self, (void)error;
  if (runs == NULL) return RLHOST_FAILED;
  *made = &runs->of_environment;
  return RLHOST_OK;
}

static rlhost_status create_averagers(void* self, int64_t lanes, const uint64_t* seeds,
                                      const rlhost_agent_runs** made, rlhost_error* error) {
  const Runs* runs = make_runs(lanes, seeds);
  (void)self, (void)error;
  if (runs == NULL) return RLHOST_FAILED;
  *made = &runs->of_agent;
  return RLHOST_OK;
}

static const void* strip_extension(void* self, const char* name) {
  static const char* const map[] = {"S.G", NULL};
  static const rlhost_grid_extension grid = {.size = sizeof grid, .column_factor = 1, .map = map};
  (void)self;
  return strcmp(name, RLHOST_GRID_EXTENSION) == 0 ? &grid : NULL;
}

static const void* averager_extension(void* self, const char* name) {
  static const rlhost_tables_extension tables = {
      .size = sizeof tables, .readable = RLHOST_ACTION_VALUES, .read = read_averages};
  (void)self;
  return strcmp(name, RLHOST_TABLES_EXTENSION) == 0 ? &tables : NULL;
}

static rlhost_status configure_strip(const rlhost_host* host, const rlhost_value* values,
                                     const rlhost_environment** made, rlhost_error* error) {
  static const rlhost_factor factors[] = {{.name = "row", .count = 1},
                                          {.name = "column", .count = CELLS}};
  static const char* const actions[] = {"wait", "forward", NULL};
  static const rlhost_description description = {.size = sizeof description,
                                                 .factor_count = 2,
                                                 .factors = factors,
                                                 .actions = actions,
                                                 .criterion = {.discount = 0.5},
                                                 .step_limit = 6};
  static const rlhost_environment strip = {.size = sizeof strip,
                                           .release = keep,
                                           .description = &description,
                                           .create = create_strips,
                                           .extension = strip_extension};
  (void)host, (void)values, (void)error;
  *made = &strip;
  return RLHOST_OK;
}

static rlhost_status configure_averager(const rlhost_host* host, const rlhost_value* values,
                                        const rlhost_task* task, const rlhost_agent** made,
                                        rlhost_error* error) {
  static const rlhost_agent averager = {.size = sizeof averager,
                                        .release = keep,
                                        .create = create_averagers,
                                        .extension = averager_extension};
  (void)host, (void)values, (void)task, (void)error;
  *made = &averager;
  return RLHOST_OK;
}

const rlhost_plugin* rlhost_plugin_entry(void) {
  static const rlhost_environment_type strip = {.size = sizeof strip,
                                                .name = "frozen_strip",
                                                .help = "Three cells",
                                                .configure = configure_strip};
  static const rlhost_agent_type averager = {.size = sizeof averager,
                                             .name = "frozen_averager",
                                             .help = "Averages rewards",
                                             .configure = configure_averager};
  static const rlhost_environment_type* const environments[] = {&strip, NULL};
  static const rlhost_agent_type* const agents[] = {&averager, NULL};
  static const rlhost_plugin plugin = {sizeof plugin, RLHOST_ABI_VERSION, environments, agents};
  return &plugin;
}
