#ifndef ACCELSCHED_C_SCHEDULER_H
#define ACCELSCHED_C_SCHEDULER_H

#include <accelsched/c/placement.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

/** Queues, backfill and preemption over a cluster of its own. See `accelsched::Scheduler`. */
typedef struct accelsched_scheduler accelsched_scheduler;

/** The settings of a scheduler. Start from `accelsched_scheduler_options_init`. */
typedef struct accelsched_scheduler_options {
  /** The `sizeof` of this struct. */
  size_t size;
  /** Which jobs go first: "fifo" (the default), "priority", "sjf", "balanced", "fair" or
   * "multifactor". */
  const char* order;
  /** For the fair order, how fast past use is forgotten. If unset, only present use counts. */
  accelsched_ms fair_half_life;
  /** The placement policy, as for a placer; by default "lookahead". */
  const char* policy;
  /** The labels that name network domains, widest first. */
  const char* const* levels;
  /** The length of `levels`. */
  size_t level_count;
  /** How many blocked jobs the scheduler looks at before it stops. */
  size_t backfill_depth;
  /** How many of those get a start time that no later job may put off. */
  size_t backfill_reservations;
  /** If set, a job may preempt less urgent ones. */
  accelsched_bool preempt_for_priority;
  /** If set, a queue below its guarantee may preempt queues above theirs. */
  accelsched_bool preempt_for_guarantees;
  /** How long a run is safe from preemption after it starts. */
  accelsched_ms min_run_time;
  /** The time from a reclaim to its deadline, for a job that names none. */
  accelsched_ms grace;
  /** If set, a run that passes its time limit is reclaimed and abandoned. */
  accelsched_bool enforce_limits;
  /** Unless it is unset, a run that is not reported as started within this time has failed. */
  accelsched_ms start_timeout;
  /** How long a gang under repair may stay below its minimum before it is requeued. */
  accelsched_ms repair_timeout;
  /** If set, the reclaims that follow a lowered limit are enforced. */
  accelsched_bool enforce_quota_changes;
  /** If set, what jobs hold but do not use is lent to best-effort jobs. */
  accelsched_bool lending;
  /** When an unanswered offer is rescinded. If unset, never. */
  accelsched_ms offer_timeout;
  /** The defragmentation policy: "off" (the default), "demand" or "periodic". */
  const char* defrag;
  /** If set, no answer is remembered. That is far slower, and serves to rule out a stale cache. */
  accelsched_bool disable_caches;
  /** How often one job may be stopped for others before it is left to finish. */
  size_t max_stops_per_job;
  /** If set, a queue may preempt one with a larger weighted share. */
  accelsched_bool preempt_for_fair_share;
  /** Unless it is unset, a job gains one priority for each such time that it waits. */
  accelsched_ms ageing;
  /** If set, members keep their room after a stop until the host reports them as vacated. */
  accelsched_bool confirm_stops;
  /** If above 0, a job may pass a blocked one on trial, until it has been stopped this often. */
  uint64_t backfill_trials;
  /** A run's trial ends once it has lasted this long, unless it is on a booked node. */
  accelsched_ms backfill_trial_period;
} accelsched_scheduler_options;

/** What becomes of a job that fails, or loses a member with its node or device. */
enum {
  /** All of it stops, and it waits again in its old place. */
  ACCELSCHED_ON_FAILURE_REQUEUE,
  /** The other members run on, and the lost ones are replaced; failing that, it is requeued. */
  ACCELSCHED_ON_FAILURE_REPAIR,
  /** All of it stops, and it is gone. */
  ACCELSCHED_ON_FAILURE_GIVE_UP,
  /** The other members run on, and none is replaced. */
  ACCELSCHED_ON_FAILURE_CARRY_ON
};

/** How a job is to be treated. Start from `accelsched_job_terms_init`. */
typedef struct accelsched_job_terms {
  /** The `sizeof` of this struct. */
  size_t size;
  /** A path such as "eng/vision". The empty one is the root. */
  const char* queue;
  /** Higher is more urgent. It must fit 32 bits. */
  int64_t priority;
  /** The longest that it expects to run, or unset. */
  accelsched_ms limit;
  /** The earliest time at which it may start, or unset. */
  accelsched_ms not_before;
  /** One of the `ACCELSCHED_ON_FAILURE_` constants. */
  int64_t on_failure;
  /** How many failures of its own it survives. A lost node or device is not one. */
  int64_t max_retries;
  /** Whether it may be stopped for other jobs; by default it may. */
  accelsched_bool preemptible;
  /** How long it is safe from preemption after it starts. If unset, as in the options. */
  accelsched_ms min_run_time;
  /** How long it needs to stop. If unset, as in the options. */
  accelsched_ms grace;
  /** How often it saves its work, or unset. This bounds what stopping it loses. */
  accelsched_ms checkpoint_interval;
  /** If set, it runs on revocable resources when there are no firm ones for it. */
  accelsched_bool best_effort;
  /** Whether what it leaves unused may be lent; by default it may. */
  accelsched_bool lends;
  /** If set, a second submission with this key returns the first one's id while that job lives. */
  const char* key;
  /** Jobs that must succeed first. If one is cancelled or given up, so is this one. */
  const accelsched_id* after;
  /** The length of `after`. */
  size_t after_count;
  /** If set, it keeps its place in line, but has no firm run stopped for it. */
  accelsched_bool never_preempts;
  /** If set, it does not start until it is released. */
  accelsched_bool held;
} accelsched_job_terms;

/** A queue's share and quotas. */
typedef struct accelsched_queue_spec {
  /** The `sizeof` of this struct. */
  size_t size;
  /** A path such as "eng/vision". The queues above it are made as needed. */
  const char* name;
  /** Its weight against its siblings; by default 1. */
  double weight;
  /** Below these amounts the queue goes first. */
  const accelsched_amount* guarantee;
  /** The length of `guarantee`. */
  size_t guarantee_count;
  /** The most that it may hold. What is not listed has no limit. */
  const accelsched_amount* limit;
  /** The length of `limit`. */
  size_t limit_count;
  /** If set, it uses no more than its guarantee, and nothing revocable. */
  accelsched_bool never_borrows;
  /** If set, others may not use its guarantee while it does not. */
  accelsched_bool never_lends;
} accelsched_queue_spec;

/** Names that no node has, as a result. Each is misspelt, or its nodes have yet to come. */
typedef struct accelsched_unknown_names {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The names as they were given. One that several have given is listed for each. */
  const char* const* names;
  /** For each name, a sentence that says who gave it, and what may have been meant. */
  const char* const* messages;
  /** The length of both lists. */
  size_t count;
} accelsched_unknown_names;

/** Whole nodes, kept for one queue or for maintenance. Start from
 * `accelsched_reservation_spec_init`. */
typedef struct accelsched_reservation_spec {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The name that explanations give it. */
  const char* name;
  /** If set, nobody may use the nodes: `queue`, `count`, `each` and `lends` must stay unset. */
  accelsched_bool is_maintenance;
  /** The queue that may use the nodes, with those below it. */
  const char* queue;
  /** Particular nodes to reserve. */
  const accelsched_id* nodes;
  /** The length of `nodes`. */
  size_t node_count;
  /** How many more nodes the scheduler is to pick: those that come free soonest. */
  size_t count;
  /** What each picked node must be able to hold; null for anything. */
  const accelsched_request* each;
  /** When it begins. If unset, now. */
  accelsched_ms start;
  /** When it ends. If unset, when it is cancelled. */
  accelsched_ms end;
  /** Whether other jobs that are still there at the start must leave; by default they must. */
  accelsched_bool evicts;
  /** If set, best-effort jobs may use the nodes while the queue does not. */
  accelsched_bool lends;
} accelsched_reservation_spec;

/** What a member really uses at one moment. */
typedef struct accelsched_use_sample {
  /** The `sizeof` of this struct. */
  size_t size;
  /** Its use of CPUs, memory and other amounts. */
  const accelsched_amount* resources;
  /** The length of `resources`. */
  size_t resource_count;
  /** The position of each device, and the share of it in use. */
  const accelsched_grant* devices;
  /** The length of `devices`. */
  size_t device_count;
} accelsched_use_sample;

/** One attempt at running a job. Events name it, so that a late one cannot reach the next
 * attempt. */
typedef struct accelsched_run {
  /** The job's id. */
  accelsched_id job;
  /** Counted from 1, and from a random number once the job has lived through a restore. */
  uint64_t attempt;
} accelsched_run;

/** The states of a job. */
enum {
  /** It is in its queue. */
  ACCELSCHED_JOB_WAITING,
  /** It holds resources. */
  ACCELSCHED_JOB_RUNNING,
  /** It is over. */
  ACCELSCHED_JOB_GONE
};

/** Tells the host to launch members. Their resources are held already. */
typedef struct accelsched_start {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The run that they belong to. */
  accelsched_run run;
  /** Where they are to run. */
  const accelsched_members* members;
  /** The id of each member's allocation. */
  const accelsched_id* allocations;
  /** Whether they join a run that is under way. */
  accelsched_bool joins;
  /** Whether the run is on borrowed resources, which firm work can take back. */
  accelsched_bool revocable;
  /** Whether the run starts ahead of its turn, and may be stopped for a job ahead of it. */
  accelsched_bool on_trial;
} accelsched_start;

/** Tells the host to kill members now. Their resources count as free already, unless it has a
 * `reclaim`. */
typedef struct accelsched_stop {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The run that they belong to. */
  accelsched_run run;
  /** The members to kill. */
  const accelsched_id* allocations;
  /** The length of `allocations`. */
  size_t allocation_count;
  /** Why, as the name of an `accelsched::Cause`: "priority", "node_lost" and so on. */
  const char* cause;
  /** The job's state afterwards: one of the `ACCELSCHED_JOB_` constants. */
  int64_t leaves_job;
  /** Under `confirm_stops`, what to report as vacated once they have gone. Otherwise zero. */
  accelsched_id reclaim;
} accelsched_stop;

/** Asks a job to give resources back by a deadline. Report that with
 * `accelsched_scheduler_vacated`. */
typedef struct accelsched_reclaim {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The reclaim's own id. */
  accelsched_id id;
  /** The run that is asked. */
  accelsched_run run;
  /** The members that are to leave. */
  const accelsched_id* allocations;
  /** The length of `allocations`. */
  size_t allocation_count;
  /** Whether the whole run is to stop. */
  accelsched_bool whole;
  /** Why, as for a stop. */
  const char* cause;
  /** The time by which they are to be gone. */
  accelsched_ms deadline;
  /** Whether a stop follows at the deadline. If not, it is only a request. */
  accelsched_bool enforced;
  /** The job that the room was first wanted for, or zero. */
  accelsched_id for_job;
} accelsched_reclaim;

/** Room on one node, kept for one framework until it answers. */
typedef struct accelsched_offer {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The offer's own id. */
  accelsched_id id;
  /** The framework that it is made to. */
  accelsched_id framework;
  /** The resources that the framework may keep. */
  const accelsched_placement* firm;
  /** The resources that may be taken back. */
  const accelsched_placement* revocable;
  /** When it is rescinded if there has been no answer, or unset. */
  accelsched_ms expires;
  /** Unless it is unset, the node closes then, and a task's limit must end before that. */
  accelsched_ms closes;
} accelsched_offer;

/** What the host is to do, in the order of these fields. */
typedef struct accelsched_decisions {
  /** The `sizeof` of this struct. */
  size_t size;
  /** The members to kill. */
  const accelsched_stop* const* stops;
  /** The length of `stops`. */
  size_t stop_count;
  /** The members to launch. */
  const accelsched_start* const* starts;
  /** The length of `starts`. */
  size_t start_count;
  /** The jobs to ask for resources back. */
  const accelsched_reclaim* const* reclaims;
  /** The length of `reclaims`. */
  size_t reclaim_count;
  /** Reclaims that are no longer needed. Those members may run on. */
  const accelsched_id* withdrawn;
  /** The length of `withdrawn`. */
  size_t withdrawn_count;
  /** Offers that no longer stand. */
  const accelsched_id* rescinded;
  /** The length of `rescinded`. */
  size_t rescinded_count;
  /** New offers to frameworks. */
  const accelsched_offer* const* offers;
  /** The length of `offers`. */
  size_t offer_count;
  /** When to decide again if nothing happens before, or unset. */
  accelsched_ms next_call;
  /** Waiting jobs that are gone, because a job that they were to run after has not succeeded. */
  const accelsched_id* abandoned;
  /** The length of `abandoned`. */
  size_t abandoned_count;
} accelsched_decisions;

/** How a job stands. */
typedef struct accelsched_job_status {
  /** The `sizeof` of this struct. */
  size_t size;
  /** One of the `ACCELSCHED_JOB_` constants. */
  int64_t state;
  /** Where it runs. The list is empty unless it is running. */
  const accelsched_members* members;
  /** Why it is waiting, in words and numbers. Empty if it is not. */
  const char* why;
  /** When it is expected to start, or unset. */
  accelsched_ms estimated_start;
  /** The attempt that is running, or zero. */
  uint64_t attempt;
  /** What it needs; null if it is gone. */
  const accelsched_gang* gang;
  /** Its terms; null if it is gone. */
  const accelsched_job_terms* terms;
  /** When it was submitted, or unset. */
  accelsched_ms submitted;
  /** For how long it has been in line, over all its attempts. */
  accelsched_ms waited;
  /** When its present run began, or unset. */
  accelsched_ms started;
  /** Whether that run is on borrowed resources. */
  accelsched_bool is_revocable;
  /** Whether it is someone else's work. */
  accelsched_bool is_foreign;
  /** Whether that run has a stop that the host has yet to confirm. */
  accelsched_bool is_stopping;
  /** That run's open reclaims. */
  const accelsched_reclaim* const* reclaims;
  /** The length of `reclaims`. */
  size_t reclaim_count;
  /** For a gang under repair, how many members each role lacks. Otherwise null. */
  const size_t* missing;
  /** When a gang under repair is requeued, or unset. */
  accelsched_ms repair_by;
  /** The jobs that it is to run after, and that have yet to succeed. */
  const accelsched_id* awaits;
  /** The length of `awaits`. */
  size_t await_count;
  /** Until when it pauses because its starts keep being taken back, or unset. */
  accelsched_ms paused_until;
  /** How many retries it has used up. */
  uint64_t failures;
  /** How often it has been stopped whole for other jobs. */
  uint64_t times_preempted;
  /** When it went, if it is among the last 10,000 to have gone. Otherwise unset. */
  accelsched_ms ended;
  /** Why it was then given up, as for a stop. Empty if it succeeded. */
  const char* end_cause;
  /** Whether its present run is still on trial. */
  accelsched_bool is_on_trial;
} accelsched_job_status;

/** Sets the first `size` bytes of the options to the defaults. */
void accelsched_scheduler_options_init(accelsched_scheduler_options* options, size_t size);
/** Sets the first `size` bytes of the terms to the defaults. */
void accelsched_job_terms_init(accelsched_job_terms* terms, size_t size);
/** Sets the first `size` bytes of the spec to the defaults. */
void accelsched_reservation_spec_init(accelsched_reservation_spec* spec, size_t size);

/** Makes a scheduler with no nodes. Null options are the defaults. */
accelsched_status accelsched_scheduler_create(const accelsched_scheduler_options* options,
                                              accelsched_scheduler** made, accelsched_error* error);
/** Destroys a scheduler. Null is allowed. */
void accelsched_scheduler_destroy(accelsched_scheduler* scheduler);

/** Tells what to do about everything that has been reported. */
accelsched_status accelsched_scheduler_decide(accelsched_scheduler* scheduler, accelsched_ms now,
                                              const accelsched_decisions** decisions,
                                              accelsched_error* error);

/** Queues a job of one task, and writes its id. Null terms are the defaults. */
accelsched_status accelsched_scheduler_submit(accelsched_scheduler* scheduler, accelsched_ms now,
                                              const accelsched_request* task,
                                              const accelsched_job_terms* terms, accelsched_id* job,
                                              accelsched_error* error);
/** Queues a job whose members start together, and writes its id. */
accelsched_status accelsched_scheduler_submit_gang(accelsched_scheduler* scheduler,
                                                   accelsched_ms now, const accelsched_gang* gang,
                                                   const accelsched_job_terms* terms,
                                                   accelsched_id* job, accelsched_error* error);
/** Ends a job. If it is running, a stop comes with the next decisions. */
accelsched_status accelsched_scheduler_cancel(accelsched_scheduler* scheduler, accelsched_ms now,
                                              accelsched_id job, accelsched_error* error);
/** Reports that a run has begun, so that its limit counts from now. This is optional without a
 * start timeout. */
accelsched_status accelsched_scheduler_started(accelsched_scheduler* scheduler, accelsched_ms now,
                                               const accelsched_run* run, accelsched_error* error);
/** Reports that a whole run has ended well. */
accelsched_status accelsched_scheduler_finished(accelsched_scheduler* scheduler, accelsched_ms now,
                                                const accelsched_run* run, accelsched_error* error);
/** Reports that a whole run has failed and stopped. The job's terms say if it is tried again. */
accelsched_status accelsched_scheduler_failed(accelsched_scheduler* scheduler, accelsched_ms now,
                                              const accelsched_run* run, accelsched_error* error);
/** Reports that one member has ended while the others go on. */
accelsched_status accelsched_scheduler_member_finished(accelsched_scheduler* scheduler,
                                                       accelsched_ms now, accelsched_id member,
                                                       accelsched_error* error);
/** Reports that one member has failed. A stop says what else goes with it. */
accelsched_status accelsched_scheduler_member_failed(accelsched_scheduler* scheduler,
                                                     accelsched_ms now, accelsched_id member,
                                                     accelsched_error* error);
/** Reports that a member needs only the resources and grants of `kept` from now on. */
accelsched_status accelsched_scheduler_trim(accelsched_scheduler* scheduler, accelsched_ms now,
                                            accelsched_id member, const accelsched_placement* kept,
                                            accelsched_error* error);
/** Reports what a member's own work uses. This may lead to loans, or revoke them. */
accelsched_status accelsched_scheduler_report_use(accelsched_scheduler* scheduler,
                                                  accelsched_ms now, accelsched_id member,
                                                  const accelsched_use_sample* sample,
                                                  accelsched_error* error);
/** Passes on a job's answer to a reclaim. Declining ends only one that is not enforced. */
accelsched_status accelsched_scheduler_answer(accelsched_scheduler* scheduler, accelsched_ms now,
                                              accelsched_id reclaim, accelsched_bool accepts,
                                              accelsched_error* error);
/** Reports that the members that a reclaim names have stopped. */
accelsched_status accelsched_scheduler_vacated(accelsched_scheduler* scheduler, accelsched_ms now,
                                               accelsched_id reclaim, accelsched_error* error);

/** Adds a node, and writes its id. */
accelsched_status accelsched_scheduler_add_node(accelsched_scheduler* scheduler,
                                                const accelsched_node_spec* spec,
                                                accelsched_id* node, accelsched_error* error);
/** Replaces a node's resources, devices and labels; its name must stay. */
accelsched_status accelsched_scheduler_resize_node(accelsched_scheduler* scheduler,
                                                   accelsched_ms now, accelsched_id node,
                                                   const accelsched_node_spec* spec,
                                                   accelsched_error* error);
/** Brings a node's GPUs up to date. Work on those that have failed or gone is stopped. */
accelsched_status accelsched_scheduler_refresh(accelsched_scheduler* scheduler, accelsched_ms now,
                                               accelsched_id node,
                                               const accelsched_inventory* inventory,
                                               accelsched_error* error);
/** Closes a node to new work, or opens it again. Running work stays. */
accelsched_status accelsched_scheduler_set_cordoned(accelsched_scheduler* scheduler,
                                                    accelsched_id node, accelsched_bool cordoned,
                                                    accelsched_error* error);
/** Removes a node. The jobs that were on it are treated as their terms say. */
accelsched_status accelsched_scheduler_lose_node(accelsched_scheduler* scheduler, accelsched_ms now,
                                                 accelsched_id node, accelsched_error* error);
/** Marks a device as failed. The jobs that were on it are treated as their terms say. */
accelsched_status accelsched_scheduler_fail_device(accelsched_scheduler* scheduler,
                                                   accelsched_ms now, accelsched_id node,
                                                   size_t position, accelsched_error* error);
/** Keeps new work off a device. Its work runs on. */
accelsched_status accelsched_scheduler_cordon_device(accelsched_scheduler* scheduler,
                                                     accelsched_id node, size_t position,
                                                     accelsched_error* error);
/** Lets a failed or cordoned device take work again. */
accelsched_status accelsched_scheduler_restore_device(accelsched_scheduler* scheduler,
                                                      accelsched_id node, size_t position,
                                                      accelsched_error* error);

/** Makes a queue, or replaces its settings. */
accelsched_status accelsched_scheduler_set_queue(accelsched_scheduler* scheduler,
                                                 const accelsched_queue_spec* spec,
                                                 accelsched_error* error);
/** Makes a reservation or a maintenance window, and writes its id. A reservation is refused if its
 * nodes are reserved for some of that time already. */
accelsched_status accelsched_scheduler_reserve(accelsched_scheduler* scheduler, accelsched_ms now,
                                               const accelsched_reservation_spec* spec,
                                               accelsched_id* reservation, accelsched_error* error);
/** Ends a reservation or a maintenance window. */
accelsched_status accelsched_scheduler_cancel_reservation(accelsched_scheduler* scheduler,
                                                          accelsched_id reservation,
                                                          accelsched_error* error);

/** Tells how a job stands, and why it waits. This may look at every node. */
accelsched_status accelsched_scheduler_job_status(accelsched_scheduler* scheduler,
                                                  accelsched_id job,
                                                  const accelsched_job_status** status,
                                                  accelsched_error* error);
/** Lists the names in the options, quotas and present jobs that no node has, such as a quota's
 * resource or a job's model. This looks at every node and job. */
accelsched_status accelsched_scheduler_unknown_names(accelsched_scheduler* scheduler,
                                                     const accelsched_unknown_names** unknown,
                                                     accelsched_error* error);
/** The scheduler's cluster, for the calls that take a const one. It belongs to the scheduler. */
const accelsched_cluster* accelsched_scheduler_cluster(const accelsched_scheduler* scheduler);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
