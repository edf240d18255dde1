/* The rlhost plugin ABI: every type and function that the host and a plugin share.
 *
 * A library exports one function, rlhost_plugin_entry. It gives access to three levels of object:
 *
 *   type        a name and declared parameters; lives as long as the library
 *   configured  a type with parameter values; immutable, so any thread may call it at any time
 *   runs        independent runs of a configured type, one in each lane; calls never overlap
 *
 * One step of a batch is: agent act, environment step, agent learn, then environment reset for the
 * lanes whose episode ended. A lane's results must depend only on its seed.
 *
 * A struct that begins with `size` grows only at its end, and its reader treats missing members as
 * zero; rlhost_batch and rlhost_error are never shorter than declared here. Other structs never
 * change. A feature that an older host must not ignore adds a bit to `traits`, `needs`, `kinds` or
 * `model_options`, which makes that host reject the type.
 *
 * The side that allocates an object frees it. Text is UTF-8. Unless a comment says otherwise,
 * arguments are valid only during the call and function pointers are never NULL; a plugin's
 * `release` may be NULL. No exception may propagate across the ABI. docs/abi.md has the full
 * rules. */
#ifndef RLHOST_ABI_H
#define RLHOST_ABI_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RLHOST_ABI_VERSION 1

#ifdef _WIN32
#define RLHOST_EXPORT __declspec(dllexport)
#else
#define RLHOST_EXPORT __attribute__((visibility("default")))
#endif

/* ---- Errors and host services ---- */

typedef int32_t rlhost_status;
enum {
  RLHOST_OK = 0,
  RLHOST_INVALID = 1,      /* the user's input is invalid */
  RLHOST_FAILED = 2,       /* any other error; runs that failed can only be released */
  RLHOST_SOME_DIVERGED = 3 /* learn only: all lanes were processed, some are RLHOST_DIVERGED */
};

/* Filled by the callee when it returns RLHOST_INVALID or RLHOST_FAILED. */
typedef struct rlhost_error {
  uint64_t size;
  char parameter[120]; /* the name of the invalid parameter, or empty */
  char message[1024];
} rlhost_error;

enum { RLHOST_LOG_DEBUG = 1, RLHOST_LOG_INFO = 2, RLHOST_LOG_WARNING = 3 };

/* The host outlives every object that a plugin creates. Any thread may call its functions. */
typedef struct rlhost_host {
  uint64_t size;
  int64_t memory_limit; /* in bytes; the plugin must reject a job that needs more */
  void (*log)(int32_t level, const char* message);
  /* Calls work(data, i) for each i below count, on the host's threads, in any order. */
  void (*parallel_for)(int64_t count, void (*work)(void* data, int64_t i), void* data);
  /* Returns nonzero if this thread's current call has been cancelled, as after Ctrl-C. A long call
   * polls it, and returns RLHOST_FAILED once cancelled. Only the thread on which the host made the
   * call sees the cancellation. May be NULL. */
  int64_t (*interrupted)(void);
} rlhost_host;

/* ---- Parameters ---- */

enum {
  RLHOST_NULL = 1 << 0,
  RLHOST_BOOLEAN = 1 << 1,
  RLHOST_INTEGER = 1 << 2,
  RLHOST_REAL = 1 << 3,
  RLHOST_TEXT = 1 << 4,
  RLHOST_PATH = 1 << 5, /* declared only: arrives as text, an absolute path to an existing file */
  RLHOST_LIST = 1 << 6,
  RLHOST_OBJECT = 1 << 7,
  RLHOST_POLICY = 1 << 8, /* declared only: the host resolves it into rlhost_task.policy */
  /* Packed arrays, which the host owns and keeps valid until the configured object is released. */
  RLHOST_REAL_ARRAY = 1 << 9, /* of double */
  RLHOST_INT32_ARRAY = 1 << 10,
  RLHOST_INT64_ARRAY = 1 << 11
};

typedef struct rlhost_value {
  uint64_t kind;
  const char* key;  /* its name, if it is a member of an object */
  double number;    /* booleans, integers (within 2^53) and reals */
  const char* text; /* or the bytes of an array, aligned for its numbers */
  int64_t count;    /* lists, objects and arrays */
  const struct rlhost_value* items;
} rlhost_value;

/* Every list of pointers in this header is NULL-terminated. A NULL list is empty. */
typedef struct rlhost_parameter {
  uint64_t size;
  const char* name;
  const char* help;
  uint64_t kinds; /* a bit mask of the accepted kinds */
  rlhost_value default_value;
  double minimum, maximum;                      /* inclusive: of a number, or a list's length */
  const char* const* choices;                   /* of text; if empty, any text */
  const struct rlhost_parameter* element;       /* of a list; if NULL, any value */
  const struct rlhost_parameter* const* fields; /* of an object */
} rlhost_parameter;

/* ---- Environment descriptions ---- */

/* One coordinate of a state, with the values first .. first + count - 1. */
typedef struct rlhost_factor {
  const char* name;
  int64_t first, count;
  const char* const* labels; /* one for each value, or empty */
} rlhost_factor;

/* One coordinate of a real vector. Bounds may be infinite. */
typedef struct rlhost_interval {
  const char* name;
  double low, high;
} rlhost_interval;

/* The objective: the gain if `average` is set; otherwise the discounted sum of rewards, over
 * `horizon` steps if that is positive. The host terminates episodes at the horizon. */
typedef struct rlhost_criterion {
  double discount;
  int64_t horizon;
  int64_t average;
} rlhost_criterion;

enum {
  RLHOST_CONTINUING = 1 << 0,       /* episodes never terminate */
  RLHOST_MASKED = 1 << 1,           /* some actions are illegal in some states */
  RLHOST_VARIES_BY_RUN = 1 << 2,    /* each run draws its own dynamics */
  RLHOST_VARIES_OVER_TIME = 1 << 3, /* the dynamics change during a run */
  RLHOST_TWO_PLAYERS = 1 << 4       /* the agent moves for both; player 1 minimises the reward */
};

/* An observation is a state index, a real vector, or both. The index is the factors' mixed-radix
 * number, the first factor most significant; not every index need occur. An action is an index into
 * `actions` or, if that list is empty, a real vector. Every real number is finite. A real action
 * must lie within its bounds: the agent clips it, and the host rejects one that is out of bounds.
 * An observation should also lie within its bounds, but only `rlhost check` enforces this, so an
 * agent must tolerate one that does not. */
typedef struct rlhost_description {
  uint64_t size;
  uint64_t traits;
  int64_t factor_count;
  const rlhost_factor* factors;
  int64_t vector_size;
  const rlhost_interval* vector;
  const char* const* actions;
  int64_t real_action_size;
  const rlhost_interval* real_action;
  rlhost_criterion criterion;
  int64_t step_limit;         /* 0 for none */
  const char* const* metrics; /* measured on every step, beside the reward */
} rlhost_description;

/* ---- Stepping ---- */

enum {
  RLHOST_FIRST = 1 << 0,      /* the observation is the first of an episode */
  RLHOST_TERMINATED = 1 << 1, /* the last observation is terminal and has value 0 */
  RLHOST_TRUNCATED = 1 << 2,  /* the episode was truncated: the last observation has a value */
  RLHOST_DIVERGED = 1 << 3    /* added by an agent whose estimates are no longer finite */
};

/* The host owns these arrays, which are indexed by lane and keep their contents between calls.
 * Those that the description does not require are NULL. All elements have 8 bytes, so that one
 * vector register covers the same lanes in each array. */
typedef struct rlhost_batch {
  uint64_t size;
  int64_t lanes; /* the number of active lanes, which are the first of those created */
  /* Written by the environment. */
  int64_t* state;
  double* vector;  /* [lane][vector_size] */
  uint64_t* legal; /* [lane][(actions + 63) / 64], a bit for each action, lowest first */
  int64_t* player;
  double* reward;
  int64_t* status;
  double* const* metrics; /* [metric][lane] */
  /* Written by the agent. */
  int64_t* action;
  double* real_action; /* [lane][real_action_size] */
  /* For an agent with RLHOST_NEEDS_SIMULATOR, when it acts and when its tables are read. */
  const struct rlhost_simulator* simulator;
} rlhost_batch;

typedef struct rlhost_environment_runs {
  uint64_t size;
  void* self;
  void (*release)(void* self);
  /* Exchanges two lanes' runs. The host uses it to move finished runs behind the active lanes. */
  void (*swap)(void* self, int64_t a, int64_t b);
  /* Starts an episode in each listed lane: writes its observation and the status RLHOST_FIRST. An
   * episode that terminates immediately has RLHOST_TERMINATED instead, with a reward and
   * metrics. */
  rlhost_status (*reset)(void* self, const rlhost_batch* batch, const int64_t* lanes, int64_t count,
                         rlhost_error* error);
  /* Applies each lane's action, which is legal. Writes observation, reward, status and metrics. */
  rlhost_status (*step)(void* self, const rlhost_batch* batch, rlhost_error* error);
} rlhost_environment_runs;

typedef struct rlhost_environment {
  uint64_t size;
  void* self;
  void (*release)(void* self); /* called after its runs and models are released */
  const rlhost_description* description;
  rlhost_status (*create)(void* self, int64_t lanes, const uint64_t* seeds,
                          const rlhost_environment_runs** runs, rlhost_error* error);
  const void* (*extension)(void* self, const char* name); /* may be, or return, NULL */
} rlhost_environment;

/* ---- Simulation, for agents that search ---- */

enum { RLHOST_REAL_RUN = -1 };

/* Copies of one run, in which an agent simulates actions. Their random streams are independent of
 * the run's, so they reveal none of its future draws. Stepping a copy does not change the run. */
typedef struct rlhost_simulation {
  uint64_t size;
  void* self;
  void (*release)(void* self); /* must be called before the call that opened it returns */
  /* The agent writes the actions. It may lower `lanes`, which leaves the later lanes unchanged. */
  rlhost_batch* batch;
  uint64_t seed; /* for the agent's own draws, and different in each simulation */
  /* Copies the lane `from`, or RLHOST_REAL_RUN, to `lane`, including its time in the episode. */
  rlhost_status (*restore)(void* self, int64_t lane, int64_t from, rlhost_error* error);
  /* Steps the active lanes, none of whose episodes may have ended. The horizon terminates an
   * episode, and the step limit truncates it, at the same step as in the real run. */
  rlhost_status (*step)(void* self, rlhost_error* error);
} rlhost_simulation;

/* Gives access to the runs of a batch. During a test these are the test environment's runs. */
typedef struct rlhost_simulator {
  uint64_t size;
  void* self;
  /* Opens `count` copies of the run in one lane of the batch. */
  rlhost_status (*open)(void* self, int64_t lane, int64_t count,
                        const rlhost_simulation** simulation, rlhost_error* error);
} rlhost_simulator;

/* ---- Models and policies ---- */

/* A finite MDP in compressed sparse row form. A pair is a state and one of its legal actions; a
 * state with no pairs is terminal. The successor numbered `states` is the end of the episode. A
 * pair's successors ascend, and their probabilities are positive and sum to 1 within rounding. */
typedef struct rlhost_model {
  uint64_t size;
  void* self;
  void (*release)(void* self);
  int64_t states;
  const int64_t* observation;   /* [states] the state index that agents see, ascending */
  const double* start;          /* [states + 1] last: the probability of terminating at reset */
  double start_reward;          /* the expected reward of the reset */
  const int64_t* first_pair;    /* [states + 1] */
  const int32_t* action;        /* [pairs] ascending within a state */
  const double* reward;         /* [pairs] expected */
  const int64_t* first_outcome; /* [pairs + 1] */
  const int32_t* next;          /* [outcomes] */
  const double* probability;    /* [outcomes] */
  /* With RLHOST_MODEL_MOMENTS only. */
  const double* reward_square;  /* [pairs] the expected square of the reward */
  const double* outcome_reward; /* [outcomes] the expected reward, given the successor */
} rlhost_model;

/* A fixed policy. Any thread may call it. */
typedef struct rlhost_policy {
  uint64_t size;
  void* self;
  int64_t timed; /* whether it depends on `time`, the steps taken in the episode */
  /* For discrete actions: writes [actions] probabilities for the observation in one lane. */
  rlhost_status (*probabilities)(void* self, const rlhost_batch* batch, int64_t lane, int64_t time,
                                 double* out, rlhost_error* error);
  /* For real actions: writes one action. All of its randomness derives from `seed`. */
  rlhost_status (*draw)(void* self, const rlhost_batch* batch, int64_t lane, int64_t time,
                        uint64_t seed, double* out, rlhost_error* error);
} rlhost_policy;

/* ---- Agents ---- */

enum {
  RLHOST_NEEDS_STATES = 1 << 0,
  RLHOST_NEEDS_VECTOR = 1 << 1,
  RLHOST_NEEDS_ONE_STATE = 1 << 2,
  RLHOST_NEEDS_DISCRETE_ACTIONS = 1 << 3,
  RLHOST_NEEDS_REAL_ACTIONS = 1 << 4,
  RLHOST_NEEDS_EPISODES = 1 << 5, /* episodes must terminate */
  RLHOST_NEEDS_MODEL = 1 << 6,
  RLHOST_NEEDS_TWO_PLAYERS = 1 << 7,      /* agents without it are rejected for such games */
  RLHOST_NEEDS_EXPLORING_STARTS = 1 << 8, /* episodes start in a uniformly drawn state */
  RLHOST_NEEDS_SIMULATOR = 1 << 9,        /* in rlhost_batch; requires RLHOST_COPY_EXTENSION */
  RLHOST_SERVES_TWO_PLAYERS = 1 << 10     /* a capability: it supports one or two players */
};

/* The task outlives the agent that it configures. */
typedef struct rlhost_task {
  uint64_t size;
  const rlhost_description* description;
  rlhost_criterion criterion;
  int64_t step_limit;
  const rlhost_model* model;   /* for a learner with RLHOST_NEEDS_MODEL */
  const rlhost_policy* policy; /* for a learner whose RLHOST_POLICY parameter is not null */
} rlhost_task;

typedef struct rlhost_agent_runs {
  uint64_t size;
  void* self;
  void (*release)(void* self);
  void (*swap)(void* self, int64_t a, int64_t b);
  /* Writes a legal action for each lane's observation. */
  rlhost_status (*act)(void* self, const rlhost_batch* batch, rlhost_error* error);
  /* Receives the results of the actions, including an episode's last observation. May be NULL. */
  rlhost_status (*learn)(void* self, const rlhost_batch* batch, rlhost_error* error);
} rlhost_agent_runs;

typedef struct rlhost_agent {
  uint64_t size;
  void* self;
  void (*release)(void* self); /* called after its runs are released */
  uint64_t needs;              /* the needs that its parameters add to those of its type */
  int64_t bytes_per_run;       /* an estimate, from which the host chooses the lane count */
  /* NULL for an agent that only plans. */
  rlhost_status (*create)(void* self, int64_t lanes, const uint64_t* seeds,
                          const rlhost_agent_runs** runs, rlhost_error* error);
  const void* (*extension)(void* self, const char* name); /* may be, or return, NULL */
} rlhost_agent;

/* ---- Extensions. `self` is the configured object's, and `runs` is the `self` of its runs. ---- */

/* Environment: the enumerated model of one lane. `runs` is NULL unless the dynamics vary. */
#define RLHOST_MODEL_EXTENSION "rlhost.model/1"
enum { RLHOST_MODEL_MOMENTS = 1 << 0 };
typedef struct rlhost_model_extension {
  uint64_t size;
  /* A model of more than `byte_limit` bytes is RLHOST_INVALID. */
  rlhost_status (*build)(void* self, void* runs, int64_t lane, uint64_t options, int64_t byte_limit,
                         const rlhost_model** model, rlhost_error* error);
} rlhost_model_extension;

/* Environment: an alternative to reset that starts an episode in a given non-terminal state of the
 * model. */
#define RLHOST_START_EXTENSION "rlhost.start/1"
typedef struct rlhost_start_extension {
  uint64_t size;
  rlhost_status (*start_from)(void* runs, const rlhost_batch* batch, int64_t lane, int64_t state,
                              rlhost_error* error);
} rlhost_start_extension;

/* Environment: save and restore. Copies a lane, but not its random stream, between runs of the
 * same configured environment. The caller copies the lane of the batch. */
#define RLHOST_COPY_EXTENSION "rlhost.copy/1"
typedef struct rlhost_copy_extension {
  uint64_t size;
  rlhost_status (*copy)(void* to_runs, int64_t to_lane, void* from_runs, int64_t from_lane,
                        rlhost_error* error);
  /* Resamples, from the lane's stream, the state that the observations so far have not revealed,
   * such as a face-down card. The host calls it on each copy of a real run that it gives to an
   * agent. If it is NULL, a search can observe the hidden state. */
  rlhost_status (*redraw_hidden)(void* runs, int64_t lane, rlhost_error* error);
} rlhost_copy_extension;

/* Environment: a lane as lines of text, valid until the next call on these runs. */
#define RLHOST_DRAW_EXTENSION "rlhost.draw/1"
typedef struct rlhost_draw_extension {
  uint64_t size;
  rlhost_status (*draw)(void* runs, const rlhost_batch* batch, int64_t lane, const char** text,
                        rlhost_error* error);
} rlhost_draw_extension;

/* Environment: named, deterministic reference policies. */
#define RLHOST_POLICIES_EXTENSION "rlhost.policies/1"
typedef struct rlhost_policies_extension {
  uint64_t size;
  const char* const* names;
  const int64_t* timed; /* for each, whether it depends on the time */
  rlhost_status (*act)(void* self, int64_t policy, int64_t state, int64_t time, int64_t* action,
                       rlhost_error* error);
} rlhost_policies_extension;

/* Environment: two factors are a position on a map, for plots. */
#define RLHOST_GRID_EXTENSION "rlhost.grid/1"
typedef struct rlhost_grid_extension {
  uint64_t size;
  int64_t row_factor, column_factor;
  const char* const* map; /* a character for each cell: '.' is open, '#' a wall, others are marks */
  const int64_t* moves;   /* [action][rows down, columns right], or NULL if actions are not moves */
} rlhost_grid_extension;

/* Environment or agent: named numbers read from a lane on request, such as the arms' means or the
 * updates made so far. */
#define RLHOST_GAUGES_EXTENSION "rlhost.gauges/1"
typedef struct rlhost_gauges_extension {
  uint64_t size;
  const char* const* names;
  rlhost_status (*read)(void* runs, int64_t lane, double* values, rlhost_error* error);
} rlhost_gauges_extension;

/* Agent: one lane's learned tables, evaluated on a batch of observations. Reading has no side
 * effects. The host derives missing state values and the greedy policy from the action values. */
#define RLHOST_TABLES_EXTENSION "rlhost.tables/1"
enum {
  RLHOST_STATE_VALUES = 1 << 0,  /* [observation] */
  RLHOST_ACTION_VALUES = 1 << 1, /* [observation][action]; illegal actions are ignored */
  RLHOST_FINAL_POLICY = 1 << 2,  /* [observation][action] probabilities when not exploring */
  RLHOST_VISITS = 1 << 3,        /* [observation][action] */
  RLHOST_FINAL_ACTION = 1 << 4   /* [observation][real_action_size] the action when not exploring */
};
typedef struct rlhost_tables_extension {
  uint64_t size;
  uint64_t readable, writable;
  int64_t predicts; /* whether the values are those of rlhost_task.policy, and not of the optimum */
  rlhost_status (*read)(void* runs, int64_t lane, uint64_t table, const rlhost_batch* observations,
                        double* values, rlhost_error* error);
  /* Called only before the first step. Either function may be NULL if it supports no table. */
  rlhost_status (*write)(void* runs, int64_t lane, uint64_t table, const rlhost_batch* observations,
                         const double* values, rlhost_error* error);
} rlhost_tables_extension;

/* A planner's result, written to arrays that the host owns. There is a stage for each step of a
 * horizon, and one otherwise. Under the average criterion the values are biases. At discount 1 a
 * value is infinite or NaN where no finite one exists. */
typedef struct rlhost_solution {
  uint64_t size;
  double* values;        /* [stage][state] */
  int32_t* actions;      /* [stage][state] a policy that attains the values; -1 if terminal */
  double* action_values; /* [pair] in the first stage */
  uint8_t* tied;         /* [pair] whether the action is optimal within `error_bound` */
  double* gains;         /* [state] under the average criterion, else NULL */
  double error_bound;    /* on every finite value, or on every gain */
  int64_t converged;
  int64_t evaluated; /* whether the values are those of the request's policy, and not optimal */
  int64_t iterations;
  char method[64];
  /* Optional output, copied by the host: an iterate, and a further named number for each state. */
  void* self;
  void (*iterate)(void* self, int64_t iteration, const double* values, const int32_t* actions);
  void (*column)(void* self, const char* name, const double* values);
  /* Optional output: the work done, in the unit of the request's `work_limit`. */
  int64_t work;
  /* May be NULL. Reports the current method, iteration and error bound (infinite if there is none
   * yet) of a long solve. Only the thread that runs `plan` may call it. */
  void (*progress)(void* self, const char* method, int64_t iteration, double error_bound);
} rlhost_solution;

typedef struct rlhost_plan_request {
  uint64_t size;
  const rlhost_model* model;
  rlhost_criterion criterion;
  /* [policy_stages][pair] probabilities, or NULL. A planner may evaluate this policy, when
   * `actions` and `tied` are greedy on its values, or start from it. */
  const double* policy;
  int64_t policy_stages; /* 1, or the horizon */
  /* If positive, the planner should stop soon after this much work, with the bound that it has
   * reached. The unit is one outcome of the model read in a backup, or arithmetic of equal cost. */
  int64_t work_limit;
} rlhost_plan_request;

/* Agent: solves models. A planner's RLHOST_POLICY parameter arrives as the request's policy. */
#define RLHOST_PLAN_EXTENSION "rlhost.plan/1"
typedef struct rlhost_plan_extension {
  uint64_t size;
  uint64_t model_options; /* the options with which its models must be built */
  rlhost_status (*plan)(void* self, const rlhost_plan_request* request, rlhost_solution* solution,
                        rlhost_error* error);
} rlhost_plan_extension;

/* ---- The library ---- */

/* `values` has an item for each declared parameter, in order, checked and with defaults filled. */
typedef struct rlhost_environment_type {
  uint64_t size;
  const char* name;
  const char* help; /* its first line is a summary */
  const rlhost_parameter* const* parameters;
  rlhost_status (*configure)(const rlhost_host* host, const rlhost_value* values,
                             const rlhost_environment** environment, rlhost_error* error);
} rlhost_environment_type;

typedef struct rlhost_agent_type {
  uint64_t size;
  const char* name;
  const char* help;
  const rlhost_parameter* const* parameters;
  uint64_t needs;
  int64_t planner; /* whether it only plans: its task then has no model and no policy */
  rlhost_status (*configure)(const rlhost_host* host, const rlhost_value* values,
                             const rlhost_task* task, const rlhost_agent** agent,
                             rlhost_error* error);
} rlhost_agent_type;

typedef struct rlhost_plugin {
  uint64_t size;
  uint64_t abi_version;
  const rlhost_environment_type* const* environments;
  const rlhost_agent_type* const* agents;
} rlhost_plugin;

/* Returns the same table on every call, or NULL on failure. A library is never unloaded. */
RLHOST_EXPORT const rlhost_plugin* rlhost_plugin_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
