#ifndef ACCELSCHED_C_STAGES_H
#define ACCELSCHED_C_STAGES_H

#include <accelsched/c/placement.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

typedef struct accelsched_stages accelsched_stages;

typedef struct accelsched_profile {
  size_t size;
  const accelsched_request* executor; /* null for a task-only profile */
  const accelsched_request* task;     /* by default one CPU */
  accelsched_resources overhead;
} accelsched_profile;

typedef struct accelsched_slots {
  size_t size;
  size_t count;
  const char* limited_by;
  const char* const* warnings;
  size_t warning_count;
} accelsched_slots;

typedef struct accelsched_pool_spec {
  size_t size;
  const char* name;
  accelsched_bool fair;
  int64_t weight; /* by default 1 */
  int64_t min_share;
} accelsched_pool_spec;

enum { ACCELSCHED_SUPPLY_GIVEN, ACCELSCHED_SUPPLY_UPFRONT, ACCELSCHED_SUPPLY_DYNAMIC };

/* Start from `accelsched_stages_options_init`. */
typedef struct accelsched_stages_options {
  size_t size;
  const accelsched_profile* profile;
  const char* policy; /* by default "best-fit" */
  accelsched_bool reuse_compatible;
  const accelsched_pool_spec* pools;
  size_t pool_count;
  int64_t max_failures;
  accelsched_ms executor_timeout;

  accelsched_ms executor_wait;
  accelsched_ms host_wait;
  accelsched_ms rack_wait;

  int64_t exclusion_failures;
  int64_t exclusion_devices_per_executor;
  int64_t exclusion_executors_per_host;
  accelsched_ms exclusion_timeout;

  int64_t supply;
  size_t initial_executors; /* under upfront allocation, all of them */
  size_t min_executors;
  size_t max_executors;
  size_t max_executors_per_profile;
  double ratio;
  accelsched_bool fine_grained;
  accelsched_bool doubling_ramp;
  accelsched_ms backlog_timeout;
  accelsched_ms sustained_backlog_timeout;
  accelsched_ms idle_timeout;
  accelsched_ms cached_timeout;
  accelsched_ms shuffle_timeout;
  accelsched_bool has_shuffle_service;
} accelsched_stages_options;

/* One place where one task would like to run. */
typedef struct accelsched_preference {
  size_t task;
  const char* executor;
  const char* host;
  const char* rack;
} accelsched_preference;

typedef struct accelsched_stage {
  size_t size;
  const char* name;
  size_t tasks;
  const accelsched_profile* profile;
  const char* const* after;
  size_t after_count;
  accelsched_bool barrier;
  const accelsched_preference* preferences;
  size_t preference_count;
  accelsched_bool stores_output_elsewhere;
  const char* pool;
} accelsched_stage;

typedef struct accelsched_executor_spec {
  size_t size;
  /* Its name, and as much of its resources and devices as the profile does not say. */
  const accelsched_node_spec* node;
  const char* host;
  const char* rack;
  const char* address;
  uint64_t fleet;
} accelsched_executor_spec;

/* A host; or an executor; or with `has_device`, one of an executor's devices. */
typedef struct accelsched_exclusion {
  size_t size;
  const char* host;
  accelsched_id executor;
  accelsched_bool has_device;
  size_t device;
} accelsched_exclusion;

typedef struct accelsched_exclusions {
  size_t size;
  const accelsched_exclusion* const* exclusions;
  size_t count;
} accelsched_exclusions;

typedef struct accelsched_task {
  accelsched_id stage;
  uint64_t index;
  uint64_t attempt;
} accelsched_task;

/* By task index. */
typedef struct accelsched_barrier {
  size_t size;
  const char* const* peers;
  const accelsched_ranks* ranks;
} accelsched_barrier;

enum {
  ACCELSCHED_LOCALITY_EXECUTOR,
  ACCELSCHED_LOCALITY_HOST,
  ACCELSCHED_LOCALITY_RACK,
  ACCELSCHED_LOCALITY_ANY
};

typedef struct accelsched_launch {
  size_t size;
  accelsched_task task;
  accelsched_id executor;
  const char* executor_name;
  const accelsched_device* const* devices;
  size_t device_count;
  int64_t locality;
  const accelsched_barrier* barrier; /* null unless the stage is one */
} accelsched_launch;

typedef struct accelsched_kill {
  size_t size;
  accelsched_task task;
  accelsched_id executor;
} accelsched_kill;

enum {
  ACCELSCHED_STAGE_FINISHED,
  ACCELSCHED_STAGE_FAILED,
  ACCELSCHED_STAGE_IMPOSSIBLE,
  ACCELSCHED_STAGE_TIMED_OUT,
  ACCELSCHED_STAGE_INPUT_FAILED,
  ACCELSCHED_STAGE_CANCELLED
};

typedef struct accelsched_stage_end {
  size_t size;
  accelsched_id stage;
  int64_t result;
  const char* message;
} accelsched_stage_end;

typedef struct accelsched_shrink {
  size_t size;
  accelsched_id executor;
  accelsched_resources resources;
  const double* shares;
  size_t share_count;
} accelsched_shrink;

typedef struct accelsched_release {
  size_t size;
  accelsched_id executor;
  const char* name;
} accelsched_release;

typedef struct accelsched_demand {
  size_t size;
  uint64_t fleet;
  /* For one executor, with the overhead. */
  accelsched_resources resources;
  const accelsched_device_request* const* devices;
  size_t device_count;
  const accelsched_label_rule* labels;
  size_t label_count;
  accelsched_resources overhead;
  size_t target;
  size_t missing;
  size_t together;
} accelsched_demand;

typedef struct accelsched_stage_decisions {
  size_t size;
  const accelsched_kill* const* kills;
  size_t kill_count;
  const accelsched_launch* const* launches;
  size_t launch_count;
  const accelsched_stage_end* const* ends;
  size_t end_count;
  const accelsched_shrink* const* shrinks;
  size_t shrink_count;
  const accelsched_release* const* releases;
  size_t release_count;
  const accelsched_demand* const* demands;
  size_t demand_count;
  accelsched_ms next_call;
} accelsched_stage_decisions;

enum {
  ACCELSCHED_AWAITS_NOTHING,
  ACCELSCHED_AWAITS_INPUTS,
  ACCELSCHED_AWAITS_EXECUTORS,
  ACCELSCHED_AWAITS_SLOTS,
  ACCELSCHED_AWAITS_LOCALITY
};

typedef struct accelsched_stage_status {
  size_t size;
  size_t waiting;
  size_t running;
  size_t finished;
  int64_t awaits;
} accelsched_stage_status;

accelsched_status accelsched_profile_slots(const accelsched_profile* profile,
                                           const accelsched_slots** slots, accelsched_error* error);

/* Sets the first `size` bytes to the defaults. */
void accelsched_stages_options_init(accelsched_stages_options* options, size_t size);

accelsched_status accelsched_stages_create(const accelsched_stages_options* options,
                                           accelsched_stages** made, accelsched_error* error);
void accelsched_stages_destroy(accelsched_stages* stages);

accelsched_status accelsched_stages_decide(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_stage_decisions** decisions,
                                           accelsched_error* error);

/* One graph. Writes an id for each of its stages. */
accelsched_status accelsched_stages_submit(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_stage* graph, size_t count,
                                           accelsched_id* ids, accelsched_error* error);
accelsched_status accelsched_stages_cancel(accelsched_stages* stages, accelsched_ms now,
                                           accelsched_id stage, accelsched_error* error);
accelsched_status accelsched_stages_finished(accelsched_stages* stages, accelsched_ms now,
                                             const accelsched_task* task, accelsched_error* error);
accelsched_status accelsched_stages_failed(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_task* task, accelsched_error* error);
accelsched_status accelsched_stages_interrupted(accelsched_stages* stages, accelsched_ms now,
                                                const accelsched_task* task,
                                                accelsched_error* error);

accelsched_status accelsched_stages_fleet_of(accelsched_stages* stages,
                                             const accelsched_profile* profile, uint64_t* fleet,
                                             accelsched_error* error);
accelsched_status accelsched_stages_add_executor(accelsched_stages* stages, accelsched_ms now,
                                                 const accelsched_executor_spec* spec,
                                                 accelsched_id* executor, accelsched_error* error);
accelsched_status accelsched_stages_lose_executor(accelsched_stages* stages, accelsched_ms now,
                                                  accelsched_id executor, accelsched_error* error);
accelsched_status accelsched_stages_set_cached(accelsched_stages* stages, accelsched_ms now,
                                               accelsched_id executor,
                                               accelsched_bool has_cached_data,
                                               accelsched_error* error);
accelsched_status accelsched_stages_exclude(accelsched_stages* stages, accelsched_ms now,
                                            const accelsched_exclusion* what,
                                            accelsched_error* error);
accelsched_status accelsched_stages_readmit(accelsched_stages* stages, accelsched_ms now,
                                            const accelsched_exclusion* what,
                                            accelsched_error* error);

accelsched_status accelsched_stages_exclusions(const accelsched_stages* stages,
                                               const accelsched_exclusions** exclusions,
                                               accelsched_error* error);
accelsched_status accelsched_stages_status(accelsched_stages* stages, accelsched_id stage,
                                           const accelsched_stage_status** status,
                                           accelsched_error* error);
/* For the calls that take a const cluster. It belongs to the scheduler. */
const accelsched_cluster* accelsched_stages_executors(const accelsched_stages* stages);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
