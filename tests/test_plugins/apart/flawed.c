/* An environment, a learner and a planner that are correct unless the parameter `fault` names a
 * defect to inject. They use the C ABI directly, because the SDK prevents many of these defects.
 *
 * walk: cells 0 to 3, of which the last is terminal. "go" advances with probability 1/2. "rest"
 * stays, has reward 1 with probability 1/2, and is illegal in cell 2. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include <rlhost/abi_layout.h>

enum { MAX_LANES = 64, MAX_STATES = 4, MAX_ACTIONS = 3, REST = 0, GO = 1, GOAL = 3 };

typedef struct Configured {
  char fault[32];
  int64_t actions;
  double discount;
  rlhost_description description;
  rlhost_environment environment;
  rlhost_agent agent;
} Configured;

typedef struct Lane {
  uint64_t stream;
  int64_t state, action;
  double q[MAX_STATES][MAX_ACTIONS];
} Lane;

typedef struct Runs {
  const Configured* type;
  Lane lanes[MAX_LANES];
  rlhost_environment_runs environment;
  rlhost_agent_runs agent;
} Runs;

static int has_fault(const Configured* type, const char* fault) {
  return type->fault[0] == fault[0] && strcmp(type->fault, fault) == 0;
}

static Configured* create_configured(const rlhost_value* values) {
  Configured* type = calloc(1, sizeof *type);
  if (type == NULL) abort();
  snprintf(type->fault, sizeof type->fault, "%s", values[0].text);
  return type;
}

static rlhost_status reject(rlhost_error* error, const char* reason) {
  snprintf(error->message, sizeof error->message, "%s", reason);
  return RLHOST_INVALID;
}

/* ---- Lanes and their random streams, shared by the environment and the learner ---- */

static uint64_t global_streams[MAX_LANES];

static double draw_uniform(Runs* runs, int64_t lane) {
  if (has_fault(runs->type, "rand")) return rand() / (RAND_MAX + 1.0);
  uint64_t* stream = has_fault(runs->type, "global_stream")   ? &global_streams[lane]
                     : has_fault(runs->type, "shared_stream") ? &runs->lanes[0].stream
                                                              : &runs->lanes[lane].stream;
  *stream = *stream * 6364136223846793005U + 1442695040888963407U;
  const double sample = (double)(*stream >> 11) * 0x1p-53;
  if (!has_fault(runs->type, "static_scratch")) return sample;
  static volatile double scratch;
  scratch = sample;
  static _Thread_local int draw_count;
  /* The sleep lets another thread overwrite `scratch`, even on a loaded machine. */
  if (draw_count++ < 200) thrd_sleep(&(struct timespec){.tv_nsec = 500000}, NULL);
  return scratch;
}

static Runs* create_runs(const Configured* type, int64_t lanes, const uint64_t* seeds) {
  Runs* runs = calloc(1, sizeof *runs);
  if (runs == NULL) abort();
  runs->type = type;
  for (int64_t lane = 0; lane < lanes; ++lane) {
    runs->lanes[lane].stream = has_fault(type, "seed_ignored") ? 1 : seeds[lane];
    if (has_fault(type, "global_stream")) global_streams[lane] = seeds[lane];
  }
  return runs;
}

static void swap_lanes(void* self, int64_t a, int64_t b) {
  Runs* runs = self;
  const Lane first = runs->lanes[a];
  const Lane second = runs->lanes[b];
  runs->lanes[a] = second;
  runs->lanes[b] = first;
  if (!has_fault(runs->type, "swap_omits_stream")) return;
  runs->lanes[a].stream = first.stream;
  runs->lanes[b].stream = second.stream;
}

/* ---- The environment ---- */

static void set_state(Runs* runs, const rlhost_batch* batch, int64_t lane, int64_t state,
                      int status) {
  batch->state[lane] = runs->lanes[lane].state = state;
  batch->legal[lane] = state < 2 ? 3 : (has_fault(runs->type, "no_legal_action") ? 0 : 2);
  if (state == GOAL && has_fault(runs->type, "state_out_of_range")) batch->state[lane] = GOAL + 1;
  if (status != 0 || !has_fault(runs->type, "stale_status")) batch->status[lane] = status;
}

static rlhost_status reset(void* self, const rlhost_batch* batch, const int64_t* lanes,
                           int64_t count, rlhost_error* error) {
  (void)error;
  for (int64_t i = 0; i < count; ++i)
    set_state(self, batch, has_fault(((Runs*)self)->type, "resets_wrong_lane") ? i : lanes[i], 0,
              RLHOST_FIRST);
  return RLHOST_OK;
}

static rlhost_status step(void* self, const rlhost_batch* batch, rlhost_error* error) {
  Runs* runs = self;
  const Configured* type = runs->type;
  (void)error;
  if (has_fault(type, "crash")) raise(SIGSEGV);
  if (has_fault(type, "exit")) exit(0);
  while (has_fault(type, "hang")) thrd_yield();
  if (has_fault(type, "silent_failure")) return RLHOST_FAILED;
  for (int64_t lane = 0; lane < batch->lanes; ++lane) {
    const int go = batch->action[lane] == GO;
    const int success = draw_uniform(runs, lane) <
                        (has_fault(type, go ? "wrong_probability" : "wrong_reward") ? 0.55 : 0.5);
    const int64_t next = runs->lanes[lane].state + (go && success);
    if (!go || !has_fault(type, "reward_unwritten")) batch->reward[lane] = !go && success;
    set_state(runs, batch, lane, next, next == GOAL ? RLHOST_TERMINATED : 0);
  }
  return RLHOST_OK;
}

static rlhost_status create_walks(void* self, int64_t lanes, const uint64_t* seeds,
                                  const rlhost_environment_runs** out, rlhost_error* error) {
  Runs* runs = create_runs(self, lanes, seeds);
  (void)error;
  runs->environment =
      (rlhost_environment_runs){sizeof runs->environment, runs, free, swap_lanes, reset, step};
  if (has_fault(self, "no_step")) runs->environment.step = NULL;
  *out = &runs->environment;
  return RLHOST_OK;
}

static rlhost_status build_model(void* self, void* runs, int64_t lane, uint64_t options,
                                 int64_t byte_limit, const rlhost_model** out,
                                 rlhost_error* error) {
  static const int64_t observation[] = {0, 1, 2, 3}, first_pair[] = {0, 2, 4, 5, 5};
  static const int64_t first_outcome[] = {0, 1, 3, 4, 6, 8};
  static const int32_t action[] = {REST, GO, REST, GO, GO}, next[] = {0, 0, 1, 1, 1, 2, 2, 3};
  static const double start[] = {1, 0, 0, 0, 0}, reward[] = {0.5, 0, 0.5, 0, 0};
  static const double outcome_reward[] = {0.5, 0, 0, 0.5, 0, 0, 0, 0};
  static const double probability[] = {1, 0.5, 0.5, 1, 0.5, 0.5, 0.5, 0.5};
  static const double unnormalised[] = {1, 0.5, 0.5, 1, 0.5, 0.25, 0.5, 0.5};
  rlhost_model* model = malloc(sizeof *model);
  (void)runs, (void)lane, (void)options, (void)byte_limit, (void)error;
  if (model == NULL) abort();
  *model =
      (rlhost_model){.size = sizeof *model,
                     .self = model,
                     .release = free,
                     .states = GOAL + 1,
                     .observation = observation,
                     .start = start,
                     .first_pair = first_pair,
                     .action = action,
                     .reward = reward,
                     .first_outcome = first_outcome,
                     .next = next,
                     .probability = has_fault(self, "probability_sum") ? unnormalised : probability,
                     .reward_square = has_fault(self, "no_moments") ? NULL : reward,
                     .outcome_reward = outcome_reward};
  *out = model;
  return RLHOST_OK;
}

static rlhost_status start_from(void* runs, const rlhost_batch* batch, int64_t lane, int64_t state,
                                rlhost_error* error) {
  (void)error;
  set_state(runs, batch, lane, has_fault(((Runs*)runs)->type, "start_ignored") ? 0 : state,
            RLHOST_FIRST);
  return RLHOST_OK;
}

static rlhost_status copy_lane(void* to_runs, int64_t to_lane, void* from_runs, int64_t from_lane,
                               rlhost_error* error) {
  Runs* to = to_runs;
  const Lane* from = &((Runs*)from_runs)->lanes[from_lane];
  (void)error;
  if (!has_fault(to->type, "copy_omits_state")) to->lanes[to_lane].state = from->state;
  if (has_fault(to->type, "copy_rounds_state")) to->lanes[to_lane].state &= ~1;
  if (has_fault(to->type, "copy_includes_stream")) to->lanes[to_lane].stream = from->stream;
  return RLHOST_OK;
}

static rlhost_status draw(void* runs, const rlhost_batch* batch, int64_t lane, const char** text,
                          rlhost_error* error) {
  (void)batch, (void)error;
  if (has_fault(((Runs*)runs)->type, "reading_draws")) draw_uniform(runs, lane);
  *text = "a walk";
  return RLHOST_OK;
}

static rlhost_status get_policy_action(void* self, int64_t policy, int64_t state, int64_t time,
                                       int64_t* action, rlhost_error* error) {
  (void)policy, (void)state, (void)time, (void)error;
  *action = has_fault(self, "illegal_policy") ? REST : GO;
  return RLHOST_OK;
}

static const void* get_walk_extension(void* self, const char* name) {
  static const char* const names[] = {"hurry", NULL};
  static const int64_t timed[] = {0};
  static const rlhost_model_extension model = {sizeof model, build_model};
  static const rlhost_start_extension start = {sizeof start, start_from};
  static const rlhost_copy_extension copy_extension = {sizeof copy_extension, copy_lane, NULL};
  static const rlhost_draw_extension draw_extension = {sizeof draw_extension, draw};
  static const rlhost_policies_extension policies = {sizeof policies, names, timed,
                                                     get_policy_action};
  const size_t compared_length =
      has_fault(self, "extension_by_prefix") ? strlen(RLHOST_MODEL_EXTENSION) : 99;
  if (strncmp(name, RLHOST_MODEL_EXTENSION, compared_length) == 0) return &model;
  if (strcmp(name, RLHOST_START_EXTENSION) == 0) return &start;
  if (strcmp(name, RLHOST_COPY_EXTENSION) == 0) return &copy_extension;
  if (strcmp(name, RLHOST_DRAW_EXTENSION) == 0) return &draw_extension;
  return strcmp(name, RLHOST_POLICIES_EXTENSION) == 0 ? &policies : NULL;
}

static rlhost_status configure_walk(const rlhost_host* host, const rlhost_value* values,
                                    const rlhost_environment** out, rlhost_error* error) {
  static const rlhost_factor cell = {"cell", 0, GOAL + 1, NULL};
  static const char* const actions[] = {"rest", "go", NULL};
  static const char* const duplicates[] = {"go", "go", NULL};
  (void)host;
  if (strcmp(values[0].text, "requires_file") == 0) return reject(error, "a file is required");
  Configured* type = create_configured(values);
  type->description = (rlhost_description){
      .size = sizeof type->description,
      .traits = RLHOST_MASKED | (has_fault(type, "declared_continuing") ? RLHOST_CONTINUING : 0),
      .factor_count = 1,
      .factors = &cell,
      .actions = has_fault(type, "duplicate_actions") ? duplicates : actions,
      .criterion = {.discount = 0.9}};
  type->environment = (rlhost_environment){
      sizeof type->environment, type, free, &type->description, create_walks, get_walk_extension};
  *out = &type->environment;
  return RLHOST_OK;
}

/* ---- The learner: Q-learning ---- */

static int is_legal(const rlhost_batch* batch, int64_t lane, int64_t action) {
  return batch->legal == NULL || (batch->legal[lane] >> action & 1) != 0;
}

/* Returns the first greedy action in the table of `lane`, for the observation in lane `query`. */
static int64_t find_greedy_action(const Runs* runs, int64_t lane, const rlhost_batch* batch,
                                  int64_t query, int ignore_mask) {
  const double* q = runs->lanes[lane].q[batch->state[query]];
  int64_t best = -1;
  for (int64_t a = 0; a < runs->type->actions; ++a) {
    if ((ignore_mask || is_legal(batch, query, a)) && (best < 0 || q[a] > q[best])) best = a;
  }
  return best;
}

static rlhost_status act(void* self, const rlhost_batch* batch, rlhost_error* error) {
  Runs* runs = self;
  (void)error;
  for (int64_t lane = 0; lane < batch->lanes; ++lane) {
    int64_t action = (int64_t)(draw_uniform(runs, lane) * 5 * (double)runs->type->actions);
    if (action >= runs->type->actions ||
        (!is_legal(batch, lane, action) && !has_fault(runs->type, "ignores_mask"))) {
      action = find_greedy_action(runs, lane, batch, lane, 0);
    }
    runs->lanes[lane].state = batch->state[lane];
    runs->lanes[lane].action = batch->action[lane] = action;
  }
  return RLHOST_OK;
}

static rlhost_status learn(void* self, const rlhost_batch* batch, rlhost_error* error) {
  Runs* runs = self;
  const Configured* type = runs->type;
  const int64_t terminal_flags =
      has_fault(type, "bootstraps_terminal") ? 0
      : has_fault(type, "truncation_terminates") || has_fault(type, "truncation_without_tables")
          ? RLHOST_TERMINATED | RLHOST_TRUNCATED
          : RLHOST_TERMINATED;
  const int never_bootstraps = has_fault(type, "never_bootstraps");
  const int ignore_mask = has_fault(type, "illegal_in_maximum");
  (void)error;
  for (int64_t lane = 0; lane < batch->lanes; ++lane) {
    Lane* run = &runs->lanes[lane];
    double target = batch->reward[lane];
    if ((batch->status[lane] & terminal_flags) == 0 && !never_bootstraps)
      target +=
          type->discount *
          run->q[batch->state[lane]][find_greedy_action(runs, lane, batch, lane, ignore_mask)];
    run->q[run->state][run->action] += 0.1 * (target - run->q[run->state][run->action]);
  }
  return RLHOST_OK;
}

static rlhost_status read_table(void* self, int64_t lane, uint64_t table,
                                const rlhost_batch* queries, double* values, rlhost_error* error) {
  Runs* runs = self;
  const double probability_sum = has_fault(runs->type, "policy_sum") ? 0.9 : 1;
  (void)error;
  if (has_fault(runs->type, "reading_draws")) draw_uniform(runs, lane);
  for (int64_t i = 0; i < queries->lanes; ++i) {
    for (int64_t a = 0; a < runs->type->actions; ++a) {
      *values++ = table == RLHOST_ACTION_VALUES
                      ? runs->lanes[lane].q[queries->state[i]][a]
                      : probability_sum * (a == find_greedy_action(runs, lane, queries, i, 0));
    }
  }
  return RLHOST_OK;
}

static rlhost_status write_table(void* self, int64_t lane, uint64_t table,
                                 const rlhost_batch* queries, const double* values,
                                 rlhost_error* error) {
  Runs* runs = self;
  (void)table, (void)error;
  for (int64_t i = 0; i < queries->lanes; ++i) {
    for (int64_t a = 0; a < runs->type->actions; ++a)
      runs->lanes[has_fault(runs->type, "writes_lane_0") ? 0 : lane].q[queries->state[i]][a] =
          *values++;
  }
  return RLHOST_OK;
}

static const void* get_learner_extension(void* self, const char* name) {
  static const rlhost_tables_extension tables = {
      .size = sizeof tables,
      .readable = RLHOST_ACTION_VALUES | RLHOST_FINAL_POLICY,
      .writable = RLHOST_ACTION_VALUES,
      .read = read_table,
      .write = write_table};
  if (has_fault(self, "no_tables") || has_fault(self, "truncation_without_tables")) return NULL;
  return strcmp(name, RLHOST_TABLES_EXTENSION) == 0 ? &tables : NULL;
}

static rlhost_status create_learners(void* self, int64_t lanes, const uint64_t* seeds,
                                     const rlhost_agent_runs** out, rlhost_error* error) {
  Runs* runs = create_runs(self, lanes, seeds);
  (void)error;
  runs->agent = (rlhost_agent_runs){sizeof runs->agent, runs, free, swap_lanes, act, learn};
  if (has_fault(self, "no_swap")) runs->agent.swap = NULL;
  *out = &runs->agent;
  return RLHOST_OK;
}

static rlhost_status configure_learner(const rlhost_host* host, const rlhost_value* values,
                                       const rlhost_task* task, const rlhost_agent** out,
                                       rlhost_error* error) {
  const char* const* actions = task->description->actions;
  (void)host;
  if (strcmp(values[0].text, "rejects_all") == 0 ||
      (strcmp(values[0].text, "accepts_only_walk") == 0 && strcmp(actions[0], "rest") != 0)) {
    return reject(error, "the problem is not supported");
  }
  Configured* type = create_configured(values);
  while (actions[type->actions] != NULL) ++type->actions;
  type->discount = task->criterion.discount;
  type->agent = (rlhost_agent){sizeof type->agent,   type, free, 0, sizeof(Lane), create_learners,
                               get_learner_extension};
  *out = &type->agent;
  return RLHOST_OK;
}

/* ---- The planner: value iteration ---- */

static rlhost_status plan(void* self, const rlhost_plan_request* request, rlhost_solution* out,
                          rlhost_error* error) {
  static double persistent_values[MAX_STATES + 1];
  double local_values[MAX_STATES + 1] = {0};
  double* v = has_fault(self, "warm_start") && request->model->states > 1 ? persistent_values
                                                                          : local_values;
  const rlhost_model* m = request->model;
  const double discount = request->criterion.discount;
  (void)error;
  do {
    double change = 0;
    for (int64_t s = 0; s < m->states; ++s) {
      double maximum = m->first_pair[s] == m->first_pair[s + 1] ? 0 : -INFINITY;
      for (int64_t pair = m->first_pair[s]; pair < m->first_pair[s + 1]; ++pair) {
        double q = m->reward[pair];
        for (int64_t i = m->first_outcome[pair]; i < m->first_outcome[pair + 1]; ++i)
          q += discount * m->probability[i] * v[m->next[i]];
        out->action_values[pair] = q;
        if (q <= maximum) continue;
        maximum = q;
        out->actions[s] = has_fault(self, "action_is_rank") ? (int32_t)(pair - m->first_pair[s])
                                                            : m->action[pair];
      }
      if (fabs(maximum - v[s]) > change) change = fabs(maximum - v[s]);
      out->values[s] = v[s] = maximum;
    }
    out->error_bound = has_fault(self, "bound_is_last_change") ? change : change / (1 - discount);
    ++out->iterations;
  } while (out->error_bound > 1e-6);
  out->converged = 1;
  return RLHOST_OK;
}

static const void* get_planner_extension(void* self, const char* name) {
  static const rlhost_plan_extension plan_extension = {sizeof plan_extension, 0, plan};
  (void)self;
  return strcmp(name, RLHOST_PLAN_EXTENSION) == 0 ? &plan_extension : NULL;
}

static rlhost_status configure_planner(const rlhost_host* host, const rlhost_value* values,
                                       const rlhost_task* task, const rlhost_agent** out,
                                       rlhost_error* error) {
  (void)host;
  if (task->criterion.discount == 1 || task->criterion.horizon > 0)
    return reject(error, "discount < 1 and horizon = 0 are required");
  Configured* type = create_configured(values);
  type->agent = (rlhost_agent){sizeof type->agent, type, free, 0, 0, NULL, get_planner_extension};
  *out = &type->agent;
  return RLHOST_OK;
}

const rlhost_plugin* rlhost_plugin_entry(void) {
  enum { TABULAR = RLHOST_NEEDS_STATES | RLHOST_NEEDS_DISCRETE_ACTIONS };
  static const rlhost_parameter fault = {.size = sizeof fault,
                                         .name = "fault",
                                         .help = "The defect to inject",
                                         .kinds = RLHOST_TEXT,
                                         .default_value = {.kind = RLHOST_TEXT, .text = ""}};
  static rlhost_parameter rate = {.size = sizeof rate,
                                  .name = "rate",
                                  .help = "Its default is out of range",
                                  .kinds = RLHOST_REAL,
                                  .default_value = {.kind = RLHOST_REAL, .number = 2},
                                  .maximum = 1};
  static const rlhost_parameter* const valid[] = {&fault, NULL};
  static const rlhost_parameter* const invalid[] = {&fault, &rate, NULL};
  static const rlhost_environment_type walk = {sizeof walk, "walk", "Walks", valid, configure_walk};
  static const rlhost_agent_type types[] = {
      {sizeof *types, "learner", "Learns", valid, TABULAR, 0, configure_learner},
      {sizeof *types, "bad_default", "Learns", invalid, TABULAR, 0, configure_learner},
      {sizeof *types, "undeclared_need", "Learns", valid, RLHOST_NEEDS_DISCRETE_ACTIONS, 0,
       configure_learner},
      {sizeof *types, "planner", "Plans", valid, TABULAR | RLHOST_NEEDS_MODEL, 1,
       configure_planner},
      {sizeof *types, "planner_as_learner", "Plans", valid, TABULAR, 0, configure_planner}};
  static const rlhost_environment_type* const environments[] = {&walk, NULL};
  static const rlhost_agent_type* const agents[] = {types,     types + 1, types + 2,
                                                    types + 3, types + 4, NULL};
  static rlhost_plugin plugin = {sizeof plugin, RLHOST_ABI_VERSION, environments, agents};
  const char* entry = getenv("FLAWED_ENTRY");
  if (entry == NULL) return &plugin;
  if (strcmp(entry, "no_size") == 0) plugin.size = 0;
  if (strcmp(entry, "recursive_parameter") == 0) rate.element = &rate;
  if (strcmp(entry, "abort") == 0) fputs("fatal error\n", stderr), abort();
  return &plugin;
}
