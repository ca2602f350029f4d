#ifndef ACCELSCHED_C_SCHEDULER_H
#define ACCELSCHED_C_SCHEDULER_H

#include <accelsched/c/placement.h>

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */

typedef struct accelsched_scheduler accelsched_scheduler;

/* Start from `accelsched_scheduler_options_init`. */
typedef struct accelsched_scheduler_options {
  size_t size;
  /* "fifo" (the default), "priority", "sjf", "balanced" or "fair". */
  const char* order;
  accelsched_ms fair_half_life;
  const char* policy;
  const char* const* levels;
  size_t level_count;
  size_t backfill_depth;
  size_t backfill_reservations;
  accelsched_bool preempt_for_priority;
  accelsched_bool preempt_for_guarantees;
  accelsched_ms min_run_time;
  accelsched_ms grace;
  accelsched_bool enforce_limits;
  accelsched_ms start_timeout;
  accelsched_ms repair_timeout;
  accelsched_bool enforce_quota_changes;
  accelsched_bool lending;
  accelsched_ms offer_timeout;
  /* "off" (the default), "demand" or "periodic". */
  const char* defrag;
} accelsched_scheduler_options;

enum {
  ACCELSCHED_ON_FAILURE_REQUEUE,
  ACCELSCHED_ON_FAILURE_REPAIR,
  ACCELSCHED_ON_FAILURE_GIVE_UP,
  ACCELSCHED_ON_FAILURE_CARRY_ON
};

/* Start from `accelsched_job_terms_init`. */
typedef struct accelsched_job_terms {
  size_t size;
  const char* queue;
  int64_t priority;
  accelsched_ms limit;
  accelsched_ms not_before;
  int64_t on_failure;
  int64_t max_retries;
  accelsched_bool preemptible;
  accelsched_ms min_run_time;
  accelsched_ms grace;
  accelsched_ms checkpoint_interval;
  accelsched_bool best_effort;
  accelsched_bool lends;
  const char* key;
} accelsched_job_terms;

typedef struct accelsched_queue_spec {
  size_t size;
  const char* name;
  double weight; /* by default 1 */
  const accelsched_amount* guarantee;
  size_t guarantee_count;
  const accelsched_amount* limit;
  size_t limit_count;
  accelsched_bool never_borrows;
  accelsched_bool never_lends;
} accelsched_queue_spec;

/* Start from `accelsched_reservation_spec_init`. */
typedef struct accelsched_reservation_spec {
  size_t size;
  const char* name;
  /* If set, the nodes are kept for nobody: `queue`, `count`, `each` and `lends` must stay unset. */
  accelsched_bool is_maintenance;
  const char* queue;
  const accelsched_id* nodes;
  size_t node_count;
  size_t count;
  const accelsched_request* each;
  accelsched_ms start;
  accelsched_ms end;
  accelsched_bool evicts;
  accelsched_bool lends;
} accelsched_reservation_spec;

typedef struct accelsched_use_sample {
  size_t size;
  const accelsched_amount* resources;
  size_t resource_count;
  const accelsched_grant* devices;
  size_t device_count;
} accelsched_use_sample;

typedef struct accelsched_run {
  accelsched_id job;
  uint64_t attempt;
} accelsched_run;

enum { ACCELSCHED_JOB_WAITING, ACCELSCHED_JOB_RUNNING, ACCELSCHED_JOB_GONE };

typedef struct accelsched_start {
  size_t size;
  accelsched_run run;
  const accelsched_members* members;
  const accelsched_id* allocations; /* one for each member */
  accelsched_bool joins;
  accelsched_bool revocable;
} accelsched_start;

typedef struct accelsched_stop {
  size_t size;
  accelsched_run run;
  const accelsched_id* allocations;
  size_t allocation_count;
  const char* cause; /* "priority", "node_lost", ... */
  int64_t leaves_job;
} accelsched_stop;

typedef struct accelsched_reclaim {
  size_t size;
  accelsched_id id;
  accelsched_run run;
  const accelsched_id* allocations;
  size_t allocation_count;
  accelsched_bool whole;
  const char* cause;
  accelsched_ms deadline;
  accelsched_bool enforced;
  accelsched_id for_job;
} accelsched_reclaim;

typedef struct accelsched_offer {
  size_t size;
  accelsched_id id;
  accelsched_id framework;
  const accelsched_placement* firm;
  const accelsched_placement* revocable;
  accelsched_ms expires;
  accelsched_ms closes;
} accelsched_offer;

typedef struct accelsched_decisions {
  size_t size;
  const accelsched_stop* const* stops;
  size_t stop_count;
  const accelsched_start* const* starts;
  size_t start_count;
  const accelsched_reclaim* const* reclaims;
  size_t reclaim_count;
  const accelsched_id* withdrawn;
  size_t withdrawn_count;
  const accelsched_id* rescinded;
  size_t rescinded_count;
  const accelsched_offer* const* offers;
  size_t offer_count;
  accelsched_ms next_call;
} accelsched_decisions;

typedef struct accelsched_job_status {
  size_t size;
  int64_t state;
  const accelsched_members* members;
  /* Why it is waiting, in words and numbers; empty if it is not. */
  const char* why;
  accelsched_ms estimated_start;
  uint64_t attempt; /* of its run; zero unless it is running */
} accelsched_job_status;

/* Each sets the first `size` bytes to the defaults. */
void accelsched_scheduler_options_init(accelsched_scheduler_options* options, size_t size);
void accelsched_job_terms_init(accelsched_job_terms* terms, size_t size);
void accelsched_reservation_spec_init(accelsched_reservation_spec* spec, size_t size);

accelsched_status accelsched_scheduler_create(const accelsched_scheduler_options* options,
                                              accelsched_scheduler** made, accelsched_error* error);
void accelsched_scheduler_destroy(accelsched_scheduler* scheduler);

accelsched_status accelsched_scheduler_decide(accelsched_scheduler* scheduler, accelsched_ms now,
                                              const accelsched_decisions** decisions,
                                              accelsched_error* error);

accelsched_status accelsched_scheduler_submit(accelsched_scheduler* scheduler, accelsched_ms now,
                                              const accelsched_request* task,
                                              const accelsched_job_terms* terms, accelsched_id* job,
                                              accelsched_error* error);
accelsched_status accelsched_scheduler_submit_gang(accelsched_scheduler* scheduler,
                                                   accelsched_ms now, const accelsched_gang* gang,
                                                   const accelsched_job_terms* terms,
                                                   accelsched_id* job, accelsched_error* error);
accelsched_status accelsched_scheduler_cancel(accelsched_scheduler* scheduler, accelsched_ms now,
                                              accelsched_id job, accelsched_error* error);
accelsched_status accelsched_scheduler_started(accelsched_scheduler* scheduler, accelsched_ms now,
                                               const accelsched_run* run, accelsched_error* error);
accelsched_status accelsched_scheduler_finished(accelsched_scheduler* scheduler, accelsched_ms now,
                                                const accelsched_run* run, accelsched_error* error);
accelsched_status accelsched_scheduler_failed(accelsched_scheduler* scheduler, accelsched_ms now,
                                              const accelsched_run* run, accelsched_error* error);
accelsched_status accelsched_scheduler_member_finished(accelsched_scheduler* scheduler,
                                                       accelsched_ms now, accelsched_id member,
                                                       accelsched_error* error);
accelsched_status accelsched_scheduler_member_failed(accelsched_scheduler* scheduler,
                                                     accelsched_ms now, accelsched_id member,
                                                     accelsched_error* error);
accelsched_status accelsched_scheduler_trim(accelsched_scheduler* scheduler, accelsched_ms now,
                                            accelsched_id member, const accelsched_placement* kept,
                                            accelsched_error* error);
accelsched_status accelsched_scheduler_report_use(accelsched_scheduler* scheduler,
                                                  accelsched_ms now, accelsched_id member,
                                                  const accelsched_use_sample* sample,
                                                  accelsched_error* error);
accelsched_status accelsched_scheduler_answer(accelsched_scheduler* scheduler, accelsched_ms now,
                                              accelsched_id reclaim, accelsched_bool accepts,
                                              accelsched_error* error);
accelsched_status accelsched_scheduler_vacated(accelsched_scheduler* scheduler, accelsched_ms now,
                                               accelsched_id reclaim, accelsched_error* error);

accelsched_status accelsched_scheduler_add_node(accelsched_scheduler* scheduler,
                                                const accelsched_node_spec* spec,
                                                accelsched_id* node, accelsched_error* error);
accelsched_status accelsched_scheduler_resize_node(accelsched_scheduler* scheduler,
                                                   accelsched_ms now, accelsched_id node,
                                                   const accelsched_node_spec* spec,
                                                   accelsched_error* error);
accelsched_status accelsched_scheduler_refresh(accelsched_scheduler* scheduler, accelsched_ms now,
                                               accelsched_id node,
                                               const accelsched_inventory* inventory,
                                               accelsched_error* error);
accelsched_status accelsched_scheduler_set_cordoned(accelsched_scheduler* scheduler,
                                                    accelsched_id node, accelsched_bool cordoned,
                                                    accelsched_error* error);
accelsched_status accelsched_scheduler_lose_node(accelsched_scheduler* scheduler, accelsched_ms now,
                                                 accelsched_id node, accelsched_error* error);
accelsched_status accelsched_scheduler_fail_device(accelsched_scheduler* scheduler,
                                                   accelsched_ms now, accelsched_id node,
                                                   size_t position, accelsched_error* error);
accelsched_status accelsched_scheduler_restore_device(accelsched_scheduler* scheduler,
                                                      accelsched_id node, size_t position,
                                                      accelsched_error* error);

accelsched_status accelsched_scheduler_set_queue(accelsched_scheduler* scheduler,
                                                 const accelsched_queue_spec* spec,
                                                 accelsched_error* error);
accelsched_status accelsched_scheduler_reserve(accelsched_scheduler* scheduler, accelsched_ms now,
                                               const accelsched_reservation_spec* spec,
                                               accelsched_id* reservation, accelsched_error* error);
accelsched_status accelsched_scheduler_cancel_reservation(accelsched_scheduler* scheduler,
                                                          accelsched_id reservation,
                                                          accelsched_error* error);

accelsched_status accelsched_scheduler_job_status(accelsched_scheduler* scheduler,
                                                  accelsched_id job,
                                                  const accelsched_job_status** status,
                                                  accelsched_error* error);
/* For the calls that take a const cluster. It belongs to the scheduler. */
const accelsched_cluster* accelsched_scheduler_cluster(const accelsched_scheduler* scheduler);

/* NOLINTEND(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
}
#endif
#endif
