#ifndef ACCELSCHED_C_STAGES_H
#define ACCELSCHED_C_STAGES_H

#include <accelsched/c/placement.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

/** Runs one application's stages on its executors. See `accelsched::StageScheduler`. */
typedef struct accelsched_stages accelsched_stages;

/** What a stage's tasks need, and the executors that they want to run on. */
typedef struct accelsched_profile {
  /** The `sizeof` of this struct. */
  size_t size;
  /** What the tasks on one executor share. If null, they use the default profile's executors. */
  const accelsched_request* executor;
  /** What one task takes. If null, one CPU. */
  const accelsched_request* task;
  /** What an executor needs for itself, on top of `executor`. */
  accelsched_resources overhead;
} accelsched_profile;

/** How many of a profile's tasks one executor runs at once. */
typedef struct accelsched_slots {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The number of tasks. */
  size_t count;
  /** The resource that runs out first. */
  const char* limited_by;
  /** What the profile wastes, in words. */
  const char* const* warnings;
  /** The length of `warnings`. */
  size_t warning_count;
} accelsched_slots;

/** A group of stages. Pools share the slots first up to `min_share`, and then by `weight`. */
typedef struct accelsched_pool_spec {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The name that stages give it. */
  const char* name;
  /** If set, its stage with the fewest running tasks goes first, and not its oldest. */
  accelsched_bool fair;
  /** Its weight against the other pools; by default 1. */
  int64_t weight;
  /** Below this many running tasks the pool goes first. */
  int64_t min_share;
} accelsched_pool_spec;

/** Where executors come from. */
enum {
  /** The host adds them. None is asked for or given back. */
  ACCELSCHED_SUPPLY_GIVEN,
  /** A fixed number is asked for at the start, and held to the end. */
  ACCELSCHED_SUPPLY_UPFRONT,
  /** They are asked for and given back as tasks come and go. */
  ACCELSCHED_SUPPLY_DYNAMIC
};

/** One application's settings. Start from `accelsched_stages_options_init`. */
typedef struct accelsched_stages_options {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The default profile, for stages that name none. */
  const accelsched_profile* profile;
  /** The placement policy, as for a placer; by default "best-fit". */
  const char* policy;
  /** If set, a stage whose executors are full also uses any that are at least as large. */
  accelsched_bool reuse_compatible;
  /** The pools with settings. Any other is made when a stage first names it. */
  const accelsched_pool_spec* pools;
  /** The length of `pools`. */
  size_t pool_count;
  /** A stage fails when one of its tasks has failed this often. */
  int64_t max_failures;
  /** How long a barrier stage waits for executors. */
  accelsched_ms executor_timeout;

  /** How long a stage waits for a slot on the executor that has its data. */
  accelsched_ms executor_wait;
  /** How long it then waits for one on that host. */
  accelsched_ms host_wait;
  /** How long it then waits for one in that rack. */
  accelsched_ms rack_wait;

  /** So many failures in a row exclude a device or an executor. Zero means never. */
  int64_t exclusion_failures;
  /** So many excluded devices exclude their executor. Zero means never. */
  int64_t exclusion_devices_per_executor;
  /** So many excluded executors exclude their host. Zero means never. */
  int64_t exclusion_executors_per_host;
  /** How long an exclusion after failures lasts. */
  accelsched_ms exclusion_timeout;

  /** One of the `ACCELSCHED_SUPPLY_` constants. */
  int64_t supply;
  /** The executors to ask for at the start. Under upfront allocation, that is all of them. */
  size_t initial_executors;
  /** Dynamic allocation keeps at least this many of the default profile. */
  size_t min_executors;
  /** Dynamic allocation asks for at most this many, over all profiles. */
  size_t max_executors;
  /** Dynamic allocation asks for at most this many for each profile. */
  size_t max_executors_per_profile;
  /** The part of the tasks to find slots for, above 0 and at most 1. */
  double ratio;
  /** If set, what a task leaves, and no waiting task wants, is given back at once. */
  accelsched_bool fine_grained;
  /** If set, the demand grows as in Spark, by 1, 3, 7 and so on, and not all at once. */
  accelsched_bool doubling_ramp;
  /** For the doubling ramp, the wait before the first rise. */
  accelsched_ms backlog_timeout;
  /** For the doubling ramp, the wait between later rises. */
  accelsched_ms sustained_backlog_timeout;
  /** How long an idle executor is kept. If unset, for ever. */
  accelsched_ms idle_timeout;
  /** How long an idle executor with cached data is kept. If unset, for ever. */
  accelsched_ms cached_timeout;
  /** How long an idle executor is kept for output that has been read. If unset, until its graph is
   * over. */
  accelsched_ms shuffle_timeout;
  /** If set, a task's output outlives its executor. */
  accelsched_bool has_shuffle_service;
  /** If set, no answer is remembered. That is far slower, and serves to rule out a stale cache. */
  accelsched_bool disable_caches;
  /** A stage fails when one of its tasks has been running on this many executors that were lost. */
  int64_t max_executor_losses;
  /** A stage fails when one of its tasks has been the first to find an input lost this often. */
  int64_t max_fetch_failures;

  /** If set, a straggler gets a second attempt on another host. */
  accelsched_bool speculation;
  /** The part of a stage's tasks that must have succeeded before any is a straggler. */
  double speculation_quantile;
  /** A straggler has run for more than this many times the median of those. */
  double speculation_multiplier;
  /** It has also run for more than this. */
  accelsched_ms speculation_min_run_time;
} accelsched_stages_options;

/** One place where one task would like to run, because its data is there. */
typedef struct accelsched_preference {
  /** The task's index in its stage. */
  size_t task;
  /** An executor's name, or null. */
  const char* executor;
  /** A host's name, or null. */
  const char* host;
  /** A rack's name, or null. */
  const char* rack;
} accelsched_preference;

/** Tasks that all need the same. */
typedef struct accelsched_stage {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The name that other stages of its graph know it by. */
  const char* name;
  /** The number of its tasks. */
  size_t tasks;
  /** What they need. If null, the default profile. */
  const accelsched_profile* profile;
  /** The names of the stages in the same graph that must finish first. */
  const char* const* after;
  /** The length of `after`. */
  size_t after_count;
  /** If set, the tasks start together, and start again together if one fails. */
  accelsched_bool barrier;
  /** Where its tasks' data is. A task may have several entries, or none. */
  const accelsched_preference* preferences;
  /** The length of `preferences`. */
  size_t preference_count;
  /** If set, later stages do not read its output from its executors. */
  accelsched_bool stores_output_elsewhere;
  /** The name of its pool. */
  const char* pool;
  /** Stages that were submitted earlier, and must finish first. Each must be retained, or in a
   * graph that is not over. */
  const accelsched_id* inputs;
  /** The length of `inputs`. */
  size_t input_count;
  /** If set, it and its output are kept for later stages until `accelsched_stages_release`. */
  accelsched_bool retained;
} accelsched_stage;

/** An executor that is ready for tasks. */
typedef struct accelsched_executor_spec {
  /** The `sizeof` of this struct. */
  size_t size;
  /** Its name, and as much of its resources and devices as the profile does not say. */
  const accelsched_node_spec* node;
  /** The machine that it runs on; by default, its name. */
  const char* host;
  /** That machine's rack. */
  const char* rack;
  /** How the other tasks of a barrier stage reach it; by default, the host. */
  const char* address;
  /** The fleet of the demand that it answers. Zero is that of the default profile. */
  uint64_t fleet;
} accelsched_executor_spec;

/** What gets no new tasks: a host, an executor, or one of an executor's devices. */
typedef struct accelsched_exclusion {
  /** The `sizeof` of this struct. */
  size_t size;
  /** A host's name, if a whole host is meant. */
  const char* host;
  /** An executor's id, or zero. */
  accelsched_id executor;
  /** Whether only one device of the executor is meant. */
  accelsched_bool has_device;
  /** That device's position in the executor's list. */
  size_t device;
} accelsched_exclusion;

/** A list of exclusions, as a result. */
typedef struct accelsched_exclusions {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The first of them. */
  const accelsched_exclusion* const* exclusions;
  /** The length of `exclusions`. */
  size_t count;
} accelsched_exclusions;

/** One attempt at one task. Events name it, so that a late one cannot reach the next attempt. */
typedef struct accelsched_task {
  /** The id of its stage. */
  accelsched_id stage;
  /** Its number in the stage, from 0. */
  uint64_t index;
  /** Counted from 1. */
  uint64_t attempt;
} accelsched_task;

/** What the tasks of a barrier stage know of each other. Both lists go by task index. */
typedef struct accelsched_barrier {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The address of each task's executor. There are as many as there are ranks. */
  const char* const* peers;
  /** The rank of each task. */
  const accelsched_ranks* ranks;
} accelsched_barrier;

/** How near a task runs to its data. */
enum {
  /** On an executor that has the data. */
  ACCELSCHED_LOCALITY_EXECUTOR,
  /** On a host that has it. */
  ACCELSCHED_LOCALITY_HOST,
  /** In a rack that has it. */
  ACCELSCHED_LOCALITY_RACK,
  /** Further away, or the task has no preference. */
  ACCELSCHED_LOCALITY_ANY
};

/** Tells the host to run a task. Its resources are held already. */
typedef struct accelsched_launch {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The task, as later events must name it. */
  accelsched_task task;
  /** The id of the executor to run it on. */
  accelsched_id executor;
  /** That executor's name. */
  const char* executor_name;
  /** The devices that the task has all or part of. */
  const accelsched_device* const* devices;
  /** The length of `devices`. */
  size_t device_count;
  /** One of the `ACCELSCHED_LOCALITY_` constants. */
  int64_t locality;
  /** Its peers. Null unless the stage is a barrier. */
  const accelsched_barrier* barrier;
  /** The name of its stage. */
  const char* stage_name;
  /** Whether an earlier attempt is still running. The first to succeed wins. */
  accelsched_bool is_speculative;
} accelsched_launch;

/** Tells the host to stop a task now. Its resources count as free already. */
typedef struct accelsched_kill {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The task to stop. */
  accelsched_task task;
  /** The id of the executor that it runs on. */
  accelsched_id executor;
} accelsched_kill;

/** The ways in which a stage ends. */
enum {
  /** All of its tasks succeeded. */
  ACCELSCHED_STAGE_FINISHED,
  /** It used up `max_failures`, `max_executor_losses` or `max_fetch_failures`. */
  ACCELSCHED_STAGE_FAILED,
  /** It is a barrier stage that can never fit. */
  ACCELSCHED_STAGE_IMPOSSIBLE,
  /** Its executors did not come. */
  ACCELSCHED_STAGE_TIMED_OUT,
  /** A stage that it comes after did not finish. */
  ACCELSCHED_STAGE_INPUT_FAILED,
  /** The host cancelled it. */
  ACCELSCHED_STAGE_CANCELLED
};

/** Tells the host that a stage is over. Each stage gets one. */
typedef struct accelsched_stage_end {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The stage's id. */
  accelsched_id stage;
  /** One of the `ACCELSCHED_STAGE_` constants. */
  int64_t result;
  /** The cause, with its numbers. Empty if the stage finished. */
  const char* message;
} accelsched_stage_end;

/** Tells the host that an executor holds no more than this from now on. */
typedef struct accelsched_shrink {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The executor's id. */
  accelsched_id executor;
  /** What it keeps, with its overhead. */
  accelsched_resources resources;
  /** The part that it keeps of each of its devices. */
  const double* shares;
  /** The length of `shares`. */
  size_t share_count;
} accelsched_shrink;

/** Tells the host to stop an executor. The scheduler has forgotten it already. */
typedef struct accelsched_release {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The id that it had. */
  accelsched_id executor;
  /** Its name. */
  const char* name;
} accelsched_release;

/** The executors to ask a cluster manager for. It replaces the fleet's earlier demand. */
typedef struct accelsched_demand {
  /** The `sizeof` of this struct. */
  size_t size;
  /** Names the executors of all the profiles that ask for the same container. */
  uint64_t fleet;
  /** The amounts for one executor, with its overhead. */
  accelsched_resources resources;
  /** The devices for one executor. */
  const accelsched_device_request* const* devices;
  /** The length of `devices`. */
  size_t device_count;
  /** The conditions on an executor's node. */
  const accelsched_label_rule* labels;
  /** The length of `labels`. */
  size_t label_count;
  /** The part of `resources` that is not for tasks. */
  accelsched_resources overhead;
  /** How many executors the fleet should have in all. */
  size_t target;
  /** How many of those it lacks. */
  size_t missing;
  /** How many of the missing ones are needed before a barrier stage can start. */
  size_t together;
  /** The conditions that `labels` cannot express. */
  accelsched_label_term more_labels;
  /** The taints that an executor tolerates. */
  const char* const* tolerations;
  /** The length of `tolerations`. */
  size_t toleration_count;
} accelsched_demand;

/** What the host is to do, in the order of these fields. */
typedef struct accelsched_stage_decisions {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The tasks to stop. */
  const accelsched_kill* const* kills;
  /** The length of `kills`. */
  size_t kill_count;
  /** The tasks to run. */
  const accelsched_launch* const* launches;
  /** The length of `launches`. */
  size_t launch_count;
  /** The stages that are over. */
  const accelsched_stage_end* const* ends;
  /** The length of `ends`. */
  size_t end_count;
  /** The executors that give something back. */
  const accelsched_shrink* const* shrinks;
  /** The length of `shrinks`. */
  size_t shrink_count;
  /** The executors to stop. */
  const accelsched_release* const* releases;
  /** The length of `releases`. */
  size_t release_count;
  /** The demands that have changed. */
  const accelsched_demand* const* demands;
  /** The length of `demands`. */
  size_t demand_count;
  /** When to decide again if nothing happens before, or unset. */
  accelsched_ms next_call;
} accelsched_stage_decisions;

/** What a stage's waiting tasks wait for. */
enum {
  /** No task is waiting. */
  ACCELSCHED_AWAITS_NOTHING,
  /** An earlier stage has yet to finish. */
  ACCELSCHED_AWAITS_INPUTS,
  /** The executors that it may use could not run it even if they were idle. */
  ACCELSCHED_AWAITS_EXECUTORS,
  /** They are busy, or stages ahead of it come first. */
  ACCELSCHED_AWAITS_SLOTS,
  /** There is room, but not near its data. */
  ACCELSCHED_AWAITS_LOCALITY
};

/** How a stage stands. */
typedef struct accelsched_stage_status {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The number of its tasks that have yet to run. */
  size_t waiting;
  /** The number that are running. */
  size_t running;
  /** The number that have succeeded. */
  size_t finished;
  /** One of the `ACCELSCHED_AWAITS_` constants. */
  int64_t awaits;
  /** The number of running tasks that have a second attempt. */
  size_t speculative;
  /** Whether it has ended. It may still run again for a later stage. */
  accelsched_bool has_ended;
  /** If so, one of the `ACCELSCHED_STAGE_` constants. */
  int64_t result;
} accelsched_stage_status;

/** Tells how many of a profile's tasks one of its executors runs at once. */
accelsched_status accelsched_profile_slots(const accelsched_profile* profile,
                                           const accelsched_slots** slots, accelsched_error* error);

/** Sets the first `size` bytes of the options to the defaults. */
void accelsched_stages_options_init(accelsched_stages_options* options, size_t size);

/** Makes a stage scheduler with no executors. Null options are the defaults. */
accelsched_status accelsched_stages_create(const accelsched_stages_options* options,
                                           accelsched_stages** made, accelsched_error* error);
/** Destroys a stage scheduler. Null is allowed. */
void accelsched_stages_destroy(accelsched_stages* stages);

/** Tells what to do about everything that has been reported. */
accelsched_status accelsched_stages_decide(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_stage_decisions** decisions,
                                           accelsched_error* error);

/** Submits one graph of stages, all or none. It writes an id for each to `ids`, which must have
 * room for `count`. */
accelsched_status accelsched_stages_submit(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_stage* graph, size_t count,
                                           accelsched_id* ids, accelsched_error* error);
/** Ends a stage and kills its tasks. The stages that need its output end too. */
accelsched_status accelsched_stages_cancel(accelsched_stages* stages, accelsched_ms now,
                                           accelsched_id stage, accelsched_error* error);
/** Says that no further stage will come after a retained one. */
accelsched_status accelsched_stages_release(accelsched_stages* stages, accelsched_ms now,
                                            accelsched_id stage, accelsched_error* error);
/** Reports that a task has succeeded. */
accelsched_status accelsched_stages_finished(accelsched_stages* stages, accelsched_ms now,
                                             const accelsched_task* task, accelsched_error* error);
/** Reports that a task has failed. This counts toward `max_failures` and toward exclusion. */
accelsched_status accelsched_stages_failed(accelsched_stages* stages, accelsched_ms now,
                                           const accelsched_task* task, accelsched_error* error);
/** Reports that a task has stopped through no fault. It runs again, and nothing is counted. */
accelsched_status accelsched_stages_interrupted(accelsched_stages* stages, accelsched_ms now,
                                                const accelsched_task* task,
                                                accelsched_error* error);

/** Reports that `reader` could not fetch what `writer` made. That output is made again, with all
 * that was stored beside it, and the reader runs again afterwards. An attempt of 0 in `writer`
 * means its latest. */
accelsched_status accelsched_stages_fetch_failed(accelsched_stages* stages, accelsched_ms now,
                                                 const accelsched_task* reader,
                                                 const accelsched_task* writer,
                                                 accelsched_error* error);
/** Reports that all output on a host is lost, even that in its shuffle service. */
accelsched_status accelsched_stages_lose_output(accelsched_stages* stages, accelsched_ms now,
                                                const char* host, accelsched_error* error);
/** Reports that an executor's output is now on another; or, if `to` is zero, in storage that
 * outlives executors. */
accelsched_status accelsched_stages_move_output(accelsched_stages* stages, accelsched_ms now,
                                                accelsched_id from, accelsched_id to,
                                                accelsched_error* error);

/** Writes the fleet that runs a profile's tasks, for adding executors that were not asked for. */
accelsched_status accelsched_stages_fleet_of(accelsched_stages* stages,
                                             const accelsched_profile* profile, uint64_t* fleet,
                                             accelsched_error* error);
/** Reports an executor that is ready for tasks, and writes its id. */
accelsched_status accelsched_stages_add_executor(accelsched_stages* stages, accelsched_ms now,
                                                 const accelsched_executor_spec* spec,
                                                 accelsched_id* executor, accelsched_error* error);
/** Reports that an executor has gone. Its tasks run again, up to `max_executor_losses`. */
accelsched_status accelsched_stages_lose_executor(accelsched_stages* stages, accelsched_ms now,
                                                  accelsched_id executor, accelsched_error* error);
/** Reports that an executor is to go. It takes no new task, and its loss will count against none.
 */
accelsched_status accelsched_stages_decommission(accelsched_stages* stages, accelsched_ms now,
                                                 accelsched_id executor, accelsched_error* error);
/** Reports whether an executor holds cached data, to which `cached_timeout` applies. */
accelsched_status accelsched_stages_set_cached(accelsched_stages* stages, accelsched_ms now,
                                               accelsched_id executor,
                                               accelsched_bool has_cached_data,
                                               accelsched_error* error);
/** Keeps new tasks off a host, an executor or a device. Running tasks go on. */
accelsched_status accelsched_stages_exclude(accelsched_stages* stages, accelsched_ms now,
                                            const accelsched_exclusion* what,
                                            accelsched_error* error);
/** Ends an exclusion, whether the host or failures brought it about. */
accelsched_status accelsched_stages_readmit(accelsched_stages* stages, accelsched_ms now,
                                            const accelsched_exclusion* what,
                                            accelsched_error* error);

/** Lists all that is excluded. */
accelsched_status accelsched_stages_exclusions(const accelsched_stages* stages,
                                               const accelsched_exclusions** exclusions,
                                               accelsched_error* error);
/** Tells how a stage stands, as of the last decisions, even after its graph is over. */
accelsched_status accelsched_stages_status(accelsched_stages* stages, accelsched_id stage,
                                           const accelsched_stage_status** status,
                                           accelsched_error* error);
/** The executors as the nodes of a cluster, for the calls that take a const one. It belongs to the
 * scheduler. */
const accelsched_cluster* accelsched_stages_executors(const accelsched_stages* stages);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
